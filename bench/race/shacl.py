#!/usr/bin/python3
"""Validates the same data with Trivet and with Jena, and compares the reports and the times.

Jena's best run on a graph in memory, in a warm JVM, is set against two times: a call on the same
terms, by bench/warm_call (make benchmarks), and a whole run of trivet validate on a store. "From
files" adds the reading of the data to both, but not the start of the JVM. Each run writes its
report as N-Triples. The exit status is 1 if any reports differ.
"""
import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from engines import Jena, time_warm_call
from workload import HERE, generated

# Blank nodes, and so all but the simplest paths, are compared only by how many there are.
RESULTS = """PREFIX sh: <http://www.w3.org/ns/shacl#>
SELECT ?component ?shape ?focus ?path ?value ?severity {
  [] sh:result ?r . ?r sh:sourceConstraintComponent ?component ; sh:sourceShape ?shape ;
    sh:focusNode ?focus ; sh:resultSeverity ?severity .
  OPTIONAL { ?r sh:resultPath ?path } OPTIONAL { ?r sh:value ?value } }"""


class Case(NamedTuple):
    name: str
    data: list[Path]
    shapes: list[Path]


def cases(people: int, real: Path | None) -> Iterator[Case]:
    own = HERE / "shapes"
    yield Case("generated", [generated(people, 1)], [own / "generated.ttl"])
    if not real:
        return
    yield Case("brick", sorted(real.glob("brick-buildings/*.ttl")), [own / "brick.ttl"])
    yield Case("fibo", [real / "fibo/fibo.nt.gz"], [own / "fibo.ttl"])
    qudt = sorted([*real.glob("qudt/*_NoOWL.ttl.gz"), *real.glob("qudt/SHACL-*.ttl.gz")])
    yield Case("qudt", [*sorted(real.glob("qudt/VOCAB_*.ttl.gz")), *qudt], qudt)
    yield Case("schemaorg", [real / "schemaorg/schemaorg-all-https.nt.gz"], [own / "schemaorg.ttl"])


class Race:
    def __init__(self, program: str, folder: Path, runs: int) -> None:
        self.program, self.folder, self.runs = program, folder, runs

    def trivet(self, output: Path, *words: str | Path) -> float:
        with open(output, "wb") as out:
            start = time.perf_counter()
            done = subprocess.run([self.program, *words], stdout=out, stderr=subprocess.PIPE)
            seconds = time.perf_counter() - start
        if done.returncode not in (0, 3):
            sys.exit(done.stderr.decode())
        return seconds

    def merged(self, name: str, files: list[Path]) -> Path:
        """Loads NAME.db, and gives the same as the one file NAME.nt, which both can read."""
        store, file = self.folder / f"{name}.db", self.folder / f"{name}.nt"
        self.trivet(file, "load", store, *files)
        self.trivet(file, "dump", store, "--format", "ntriples")
        return file

    def results(self, report: Path) -> Counter[str]:
        rows = subprocess.check_output([self.program, "query", report, RESULTS], text=True)
        return Counter(re.sub(r"(^|\t)_:\w+", r"\1[]", row) for row in rows.split("\n")[1:-1])

    def run(self, case: Case) -> bool:
        data, shapes = self.merged("data", case.data), self.merged("shapes", case.shapes)
        ours, theirs = self.folder / "trivet.nt", self.folder / "jena.nt"
        from_files, loaded = (
            min(self.trivet(ours, "validate", source, "--shapes", shapes, "--format", "ntriples")
                for _ in range(self.runs)) for source in (data, data.with_suffix(".db")))
        call = time_warm_call(self.program, self.runs, data, shapes, self.folder / "call.nt")
        jena = [*Jena.java, *map(str, [HERE / "peers/JenaValidate.java", data, shapes, theirs]),
                str(self.runs)]
        jena_from_files, jena_loaded = map(float, subprocess.check_output(jena).split())
        found, wanted = self.results(ours), self.results(theirs)
        print(f"{case.name:10}{found.total():8,} results"
              f"   call{call:7.4f} s, command{loaded:7.3f} s, Jena{jena_loaded:7.3f} s,"
              f" {jena_loaded / call:.1f} and {jena_loaded / loaded:.1f} times"
              f"   from files{from_files:7.3f} s, Jena{jena_from_files:7.3f} s,"
              f"{jena_from_files / from_files:5.1f} times", flush=True)
        for engine, extra in ("Trivet", found - wanted), ("Jena", wanted - found):
            kinds = Counter(tuple(row.split("\t")[:2]) for row in extra.elements())
            for kind, count in kinds.items():
                example = next(row for row in extra if row.startswith("\t".join(kind)))
                print(f"  {count} only from {engine}, such as: {example}")
        return found == wanted


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--trivet", default="build/trivet", help="the program, in its build folder")
    cli.add_argument("--people", type=int, default=10_000, help="10000 makes 1M triples")
    cli.add_argument("--runs", type=int, default=5, help="the best is taken")
    cli.add_argument("--real", type=Path,
                     help="a folder with brick-buildings/, fibo/, qudt/ and schemaorg/")
    cli.add_argument("--only", default="", help="run the cases whose names match this pattern")
    options = cli.parse_args()
    program = os.path.abspath(shutil.which(options.trivet) or options.trivet)
    agree = True
    for case in cases(options.people, options.real):
        if re.search(options.only, case.name):
            with tempfile.TemporaryDirectory() as folder:
                agree &= Race(program, Path(folder), options.runs).run(case)
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
