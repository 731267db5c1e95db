"""What a new user does with an installed package: first_steps.py DATA WAY"""
import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

import trivet

COUNT = "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }"
MOVE = """SELECT (<http://www.opengis.net/def/function/geosparql/transform>(
    "POINT(1 1)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>,
    <http://www.opengis.net/def/crs/EPSG/0/3857>) AS ?moved) {}"""
EVERY_LINUX = re.compile(r"lib(c|m|z|expat|resolv|stdc\+\+|gcc_s|pthread|dl|rt|util)\.so|ld-linux")


def command(*words):
    return subprocess.check_output([Path(sys.executable).with_name("trivet"), *words], text=True)


data, way = sys.argv[1:]
store = trivet.Store(f"{way}.db")
added = store.load(data).added
sqlite3.connect(f"{way}.db").close()
assert store.query(COUNT)[0].n.value == added > 0
assert command("query", f"{way}.db", COUNT, "--format", "csv").split() == ["n", str(added)]
assert "111319" in store.query(MOVE)[0].moved.text
assert "111319" in command("query", f"{way}.db", MOVE)
if way == "wheel":
    in_use = [*re.findall(r"/\S+", Path("/proc/self/maps").read_text()),
              *(os.path.realpath(link) for link in Path("/proc/self/fd").iterdir())]
    of_the_system = {path for path in in_use if re.match(r"/usr/.*(\.so|proj\.db)", path)}
    assert not [path for path in of_the_system if not EVERY_LINUX.match(Path(path).name)], in_use
print(f"{way}: loaded and counted {added:,} triples")
