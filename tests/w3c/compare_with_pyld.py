#!/usr/bin/python3
"""Compares the JSON-LD that Trivet writes with PyLD 3.0's, on the inputs of the W3C JSON-LD suite.

usage: compare_with_pyld.py TRIVET SUITE [--show]

Each toRdf input is loaded, and then compacted and framed with its own context by both. Where the
two differ, PyLD itself is the judge: it must read Trivet's document as the data that went in, and
its own document must be faulty in the way that CAUSES states for that input. Any other difference
fails the run. --show prints the documents that differ. Nothing is fetched.
"""
import collections
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from pyld import jsonld

WEB = "https://w3c.github.io/json-ld-api/tests/"
PROGRAM, SUITE, SHOW = sys.argv[1], Path(sys.argv[2]), "--show" in sys.argv
MAP = ["--context-map", f"{WEB}={SUITE}/"]

RAISES, CHANGES_DATA, SAME_DATA = "PyLD raises", "PyLD changes the data", "the data is the same"
CAUSES = [
    ("relative IRIs", {CHANGES_DATA}, "0120 0121 0122 0123 0124 0125 0127"),
    ("base directions", {CHANGES_DATA}, "di01 di02"),
    ("JSON literals", {CHANGES_DATA, RAISES}, "js07 js12 js14 js21"),
    ("type maps", {RAISES}, "c013 m003 m004 m006 m007 m008 m012 m017 m018 m019"),
    ("a term named _", {RAISES}, "e025"),
    ("scoped contexts", {SAME_DATA}, "c013 c014 c036"),
]
outcomes = collections.defaultdict(list)


def load_document(url, _options=None):
    return {"contextUrl": None, "documentUrl": url,
            "document": json.loads((SUITE / url.removeprefix(WEB)).read_bytes())}


OPTIONS = {"documentLoader": load_document, "base": ""}


def run(*words):
    return subprocess.run([PROGRAM, *map(str, words)], capture_output=True, text=True)


def dump(db, *words):
    done = run("dump", db, *words, *MAP)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def spelling(value):
    """Without the order of values and the labels of blank nodes, which same_data checks."""
    if isinstance(value, list):
        return sorted(map(spelling, value), key=repr)
    if isinstance(value, dict):
        return sorted(([spelling(key), spelling(inner)] for key, inner in value.items()
                       if key != "@context"), key=repr)
    return "_:" if isinstance(value, str) and value.startswith("_:") else json.dumps(value)


def without_empty_context(members):
    """PyLD reads an empty scoped context as null, and so fails the suite's own test c036."""
    return {key: value for key, value in members if (key, value) != ("@context", {})}


def expanded_by_pyld(document):
    document = json.loads(json.dumps(document), object_pairs_hook=without_empty_context)
    return json.dumps(jsonld.expand(document, {**OPTIONS, "keepFreeFloatingNodes": True}),
                      sort_keys=True)


def same_data(*documents):
    """PyLD expands the two, and Trivet only compares the graphs."""
    expanded = [expanded_by_pyld(document) for document in documents]
    if expanded[0] == expanded[1]:
        return True
    # A graph shows neither a node that is in no triple nor a direction without a language.
    unseen = [set(re.findall(r'"@id": "(?!_:)[^"]*"|"@direction": "\w+", "@value": "[^"]*"', text))
              for text in expanded]
    if unseen[0] != unseen[1]:
        return False
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "a.jsonld"), Path(folder, "b.jsonld")]
        for file, text in zip(files, expanded):
            file.write_text(text)
        return run("diff", *files).returncode == 0


def judge(name, ours, theirs, data):
    """`data` is what went in, or what the frame chooses of that when it has no context."""
    if theirs is not None and spelling(ours) == spelling(theirs) and same_data(ours, theirs):
        return "agree"
    if not same_data(ours, data):
        return "UNEXPLAINED: Trivet changes the data"
    fault = RAISES if theirs is None else SAME_DATA if same_data(theirs, data) else CHANGES_DATA
    for cause, faults, names in CAUSES:
        if name.split("/")[0] in names.split() and fault in faults:
            return f"{cause}: {fault}"
    return f"UNEXPLAINED: {fault}"


def with_json_as_text(value):
    """PyLD would drop the nulls from a JSON literal even where a frame has no context."""
    if isinstance(value, list):
        return [with_json_as_text(inner) for inner in value]
    if isinstance(value, dict) and value.get("@type") == "@json":
        text = json.dumps(value["@value"], separators=(",", ":"), ensure_ascii=False)
        return {"@value": text, "@type": jsonld.RDF + "JSON"}
    if isinstance(value, dict):
        return {key: with_json_as_text(inner) for key, inner in value.items()}
    return value


def compare(operation, name, ours, nodes, layout):
    try:
        theirs = operation(nodes, layout, OPTIONS)
    except (jsonld.JsonLdError, AttributeError):
        theirs = None
    pattern = {key: value for key, value in layout.items() if key != "@context"}
    data = operation(with_json_as_text(nodes), pattern, OPTIONS) if pattern else nodes
    outcome = judge(name, ours, theirs, data)
    outcomes[operation.__name__, outcome].append(name)
    if SHOW and outcome != "agree":
        print(f"{operation.__name__} {name}\n  trivet {json.dumps(ours, sort_keys=True)}\n"
              f"  pyld   {json.dumps(theirs, sort_keys=True)}")


def frames(nodes):
    yield "all", {"@embed": "@once"}
    yield "never", {"@embed": "@never"}
    for kind in sorted({kind for node in nodes for kind in node.get("@type", [])})[:1]:
        if not kind.startswith("_:"):
            yield "type", {"@type": kind, "@embed": "@always"}
    for key in sorted({key for node in nodes for key in node if key[0] != "@"})[:1]:
        yield "explicit", {"@explicit": True, key: {}, "urn:x:absent": {"@default": 1}}
        yield "none", {key: []}
        if all("@id" in value for node in nodes for value in node.get(key, [])):
            yield "reverse", {"@explicit": True, "@reverse": {key: {"@explicit": True}}}


def check_input(name, source, db):
    document = json.loads(source.read_bytes())
    if not isinstance(document, dict) or "@context" not in document:
        return
    context = {"@context": document["@context"]}
    if run("load", db, source, "--base", WEB + str(source.relative_to(SUITE)), *MAP).returncode:
        return  # The suite expects an error.
    if "--base" in run("dump", db, "--context", json.dumps(context), *MAP).stderr:
        return  # The context relies on the URL of its document.
    nodes = dump(db, "--expanded")
    compare(jsonld.compact, name, dump(db, "--context", json.dumps(context)), nodes, context)
    for label, pattern in frames(nodes):
        frame = {**context, **pattern}
        compare(jsonld.frame, f"{name}/{label}", dump(db, "--frame", json.dumps(frame)), nodes,
                frame)


def check_from_rdf(name, source, expected, db):
    run("load", db, source)
    ours, theirs = dump(db, "--expanded"), json.loads(expected.read_bytes())
    agree = spelling(ours) == spelling(theirs) and same_data(ours, theirs)
    outcome = ("agree" if agree else
               "cells of type rdf:List stay nodes" if name == "0016" else "UNEXPLAINED")
    outcomes["from RDF", outcome].append(name)


def tests_of(kind):
    for test in json.loads((SUITE / f"{kind}-manifest.jsonld").read_bytes())["sequence"]:
        if "json-ld-1.0" not in test.get("option", {}).values():
            with tempfile.TemporaryDirectory() as folder:
                yield test["@id"][2:], test, Path(folder, "a.db")


def main():
    for name, test, db in tests_of("fromRdf"):
        if test.get("option", {}).keys() <= {"specVersion"} and "expect" in test:
            check_from_rdf(name, SUITE / test["input"], SUITE / test["expect"], db)
    for name, test, db in tests_of("toRdf"):
        check_input(name, SUITE / test["input"], db)
    for (kind, outcome), names in sorted(outcomes.items()):
        print(f"{kind}: {len(names)} {outcome}", *(names if outcome != "agree" else []))
    return any(outcome.startswith("UNEXPLAINED") for _, outcome in outcomes)


sys.exit(main())
