#!/usr/bin/python3
"""Materializes the same data with Trivet and with a peer, and compares the conclusions and times.

Jena's time is its best run on a graph in memory, in a warm JVM. Trivet has two: a call on the same
terms, by bench/warm_call (make benchmarks), and a whole run of trivet reason, with its start and
its durable commit. The conclusions of rdfs are compared with Jena's, and with --owlrl those of
owl-rl with owlrl's. The exit status is 1 if they differ in a way that has no known cause.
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
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from engines import Jena, time_warm_call
from workload import HERE, generated

Triple = tuple[str, ...]
RDFS, OWL, XSD = (f"<http://www.w3.org/{name}#"
                  for name in ("2000/01/rdf-schema", "2002/07/owl", "2001/XMLSchema"))
OWLRL = """import logging, sys, owlrl, rdflib
logging.disable()
rdflib.NORMALIZE_LITERALS = False
graph = rdflib.Graph().parse(sys.argv[1], format="nt")
# Its scm-spo does not put a property under itself, as two equivalent ones must be.
for pair in list(graph.subject_objects(rdflib.OWL.equivalentProperty)):
    graph += [(each, rdflib.RDFS.subPropertyOf, each) for each in pair]
owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
for triple in [triple for triple in graph if isinstance(triple[0], rdflib.Literal)]:
    graph.remove(triple)  # RDF does not allow it.
graph.serialize(sys.argv[2], format="nt", encoding="utf-8")"""


class Case(NamedTuple):
    name: str
    data: list[Path]
    update: Path | None = None


def cases(people: int, real: Path | None) -> Iterator[Case]:
    yield Case("generated", [generated(people, 1), HERE / "ontologies/generated.ttl"])
    if real:
        buildings = sorted(real.glob("brick-buildings/*.ttl"))
        yield Case("brick", buildings, HERE / "ontologies/brick.ru")
        yield Case("fibo", [real / "fibo/fibo.nt.gz"])


def triples_of(text: str) -> set[Triple]:
    return {tuple(line[:-2].split(" ", 2)) for line in text.split("\n") if line}


def known_causes(common: set[Triple]) -> dict[str, dict[str, Callable[[str, str, str], bool]]]:
    """Why one side may have a triple that the other lacks."""
    hierarchy = RDFS + "subClassOf>", RDFS + "subPropertyOf>"
    equivalence = OWL + "equivalentClass>", OWL + "equivalentProperty>"
    with_literals = {p for _, p, o in common if o[0] == '"'}
    on_literals = ({s for s, p, o in common if p == OWL + "onProperty>" and o in with_literals}
                   & {s for s, p, _ in common if p == OWL + "someValuesFrom>"})
    return {
        "Trivet": {
            "rdfs13, which Jena lacks: a datatype is under rdfs:Literal":
                lambda s, p, o: (p, o) == (RDFS + "subClassOf>", RDFS + "Literal>"),
            "owlrl does not relate a member of a cycle to itself":
                lambda s, p, o: p in hierarchy + equivalence and s == o,
            "owlrl does not take a plain literal for an xsd:string, in owl:someValuesFrom":
                lambda s, p, o: o in on_literals,
        },
        "the peer": {
            "Jena puts any class or property of a hierarchy under itself":
                lambda s, p, o: p in hierarchy and s == o,
            "eq-ref: a term is the same as itself":
                lambda s, p, o: p == OWL + "sameAs>" and s == o,
            "the rules for datatypes":
                lambda s, p, o: o == RDFS + "Datatype>" or s.startswith(XSD) or o in on_literals,
        },
    }


def is_explained(ours: set[Triple], theirs: set[Triple]) -> bool:
    print(f"  {len(ours & theirs):,} triples agree")
    unexplained, known = [], known_causes(ours & theirs)
    for side, extra in ("Trivet", ours - theirs), ("the peer", theirs - ours):
        causes: Counter[str] = Counter()
        for triple in sorted(extra):
            fitting = [name for name, fits in known[side].items() if fits(*triple)]
            causes.update(fitting[:1])
            unexplained += [] if fitting else [f"only in {side}: {' '.join(triple)}"]
        for cause, count in causes.items():
            print(f"  {count:,} only in {side}: {cause}")
    if unexplained:
        print(f"  {len(unexplained):,} differ for no known cause:", *unexplained[:20], sep="\n    ")
    return not unexplained


class Race:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.program = os.path.abspath(shutil.which(options.trivet) or options.trivet)
        self.store, self.data = folder / "data.db", folder / "data.nt"

    def trivet(self, *words: str | Path) -> str:
        return subprocess.run([self.program, *words], check=True, capture_output=True,
                              text=True).stdout

    def prepare(self, case: Case) -> None:
        """Blank nodes become IRIs, so that triples can be compared as text."""
        self.trivet("load", self.store, *case.data)
        if case.update:
            self.trivet("update", self.store, "--file", case.update)
        triples = self.trivet("dump", self.store, "--format", "ntriples")
        self.data.write_text(re.sub(r"(?m)(^|(?<=> ))_:(\w+)(?= <| \.$)", r"<blank:\2>", triples))
        self.store.unlink()
        self.trivet("load", self.store, self.data)

    def reason(self, rules: str) -> float:
        shutil.copy(self.store, self.folder / "copy.db")
        os.sync()
        start = time.perf_counter()
        self.trivet("reason", self.folder / "copy.db", "--rules", rules)
        return time.perf_counter() - start

    def run(self, name: str, rules: str) -> bool:
        closure = self.folder / "closure.nt"
        command = min(self.reason(rules) for _ in range(self.options.runs))
        call = time_warm_call(self.program, self.options.runs, self.data, rules)
        ours = triples_of(self.trivet("dump", self.folder / "copy.db", "--inferred"))
        jena = [*Jena.java, *map(str, [HERE / "peers/JenaReason.java", self.data, rules, closure,
                                       self.options.runs])]
        print(f"{name:10}{rules:7}{len(ours):11,} triples, call{call:8.4f} s,",
              f"command{command:7.3f} s", end="", flush=True)
        try:
            theirs = float(subprocess.check_output(jena, timeout=self.options.timeout))
            print(f", Jena{theirs:8.3f} s, {theirs / call:.1f} and {theirs / command:.1f} times")
        except subprocess.TimeoutExpired:
            print(f", Jena did not finish in {self.options.timeout:.0f} s")
            if rules == "rdfs":
                return True
        if rules == "owl-rl":
            if not self.options.owlrl or name == "generated":
                return True
            subprocess.run([self.options.owlrl, "-c", OWLRL, self.data, closure], check=True)
        # Writers differ in their escapes, so Trivet rewrites the peer's triples.
        return is_explained(ours, triples_of(self.trivet("dump", closure)))


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--trivet", default="build/trivet", help="the program, in its build folder")
    cli.add_argument("--people", type=int, default=10_000, help="10000 makes 1M triples")
    cli.add_argument("--runs", type=int, default=5, help="the best is taken")
    cli.add_argument("--timeout", type=float, default=300, help="seconds to wait for Jena's runs")
    cli.add_argument("--real", type=Path, help="a folder with brick-buildings/ and fibo/")
    cli.add_argument("--owlrl", metavar="PYTHON", help="a Python that has owlrl")
    cli.add_argument("--only", default="", help="a pattern for the runs, such as 'fibo rdfs'")
    options = cli.parse_args()
    agree = True
    for case in cases(options.people, options.real):
        chosen = [rules for rules in ("rdfs", "owl-rl")
                  if re.search(options.only, f"{case.name} {rules}")]
        with tempfile.TemporaryDirectory() as folder:
            race = Race(options, Path(folder))
            if chosen:
                race.prepare(case)
            for rules in chosen:
                agree &= race.run(case.name, rules)
    sys.exit(0 if agree else 1)


if __name__ == "__main__":
    main()
