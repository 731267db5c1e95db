#!/usr/bin/python3
"""CPU time and peak memory of very large inputs, at a quarter of their size and in full.

    scaling.py [WORD...]     only the cases whose names hold one of the words

Linear cost shows as a growth of at most about 4. Every answer is checked, and so is the size of a
store under churn; no time is.
"""
import contextlib
import sys
import tempfile
from pathlib import Path

from running import MB, batch, must, run, write_parts

CPU_SECONDS_MAX = 30
failures = []


def step(name, *words, answer=None):
    outcome = run(*words, cpu_seconds=CPU_SECONDS_MAX)
    if outcome.status or (answer is not None and outcome.out.split()[-1] != str(answer)):
        failures.append(f"{name}: status {outcome.status} after {outcome.cpu_seconds:.0f} s: "
                        f"{outcome.out[:200]}{outcome.err[:200]}")
    return name, outcome


def load(name, *parts, suffix="nq"):
    return step(name, "load", "store.db", write_parts(f"data.{suffix}", *parts))


def query(name, *parts, answer=None, mode="auto"):
    return step(name, "query", "store.db", "--mode", mode, "--file",
                write_parts("query.rq", *parts), answer=answer)


def count(name, *parts, answer, mode="auto"):
    return query(name, "SELECT (COUNT(*) AS ?n) { ", *parts, " }", answer=answer, mode=mode)


def update(name, *parts):
    return step(name, "update", "store.db", "--file", write_parts("update.ru", *parts))


def chain(links):
    return (f"<urn:n{i}> <urn:next> <urn:n{i + 1}> .\n" for i in range(links))


def long_literal(megabytes):
    def text():
        return (f"word{i:05} " * 1000 for i in range(100 * megabytes))

    yield load("load", '<urn:s> <urn:p> "', text(), '" .\n')
    yield query("STRLEN of UCASE", "SELECT (STRLEN(UCASE(?o)) AS ?n) { ?s ?p ?o }",
                answer=megabytes * 1000000)
    yield count("REGEX", "?s ?p ?o FILTER(!REGEX(?o, 'word[0-9]+x'))", answer=1)
    yield count("as a constant", '?s ?p "', text(), '"', answer=1)
    yield step("dump", "dump", "store.db")
    yield update("INSERT DATA", 'INSERT DATA { <urn:s> <urn:p> "more ', text(), '" }')


def values_rows(rows):
    load("", chain(100000))
    yield count("join", "?a <urn:next> ?b VALUES (?a ?text) { ",
                (f'(<urn:n{i}> "row {i}") ' for i in range(rows)), "}", answer=rows)
    yield count("with UNDEF", "?a <urn:next> ?b VALUES (?a ?b) { ",
                (f"(<urn:n{i}> UNDEF) (UNDEF <urn:n{i + 1}>) " for i in range(0, rows, 2)), "}",
                answer=rows)
    yield count("as IN", "?a <urn:next> ?b FILTER(?a IN (<urn:none>",
                (f", <urn:n{i}>" for i in range(rows)), "))", answer=rows)


def patterns(size):
    load("", chain(2000), (f"<urn:hub> <urn:p{i}> {i} .\n" for i in range(1000)), suffix="ttl")
    for mode in "relational", "native":
        yield count(f"chain, {mode}", (f"?x{i} <urn:next> ?x{i + 1} . " for i in range(size)),
                    "FILTER(?x0 = <urn:n0>)", answer=1, mode=mode)
    yield count("star", (f"?s <urn:p{i}> ?o{i} . " for i in range(size)), answer=1)
    yield count("OPTIONALs", "?s <urn:p0> 0 ",
                (f"OPTIONAL {{ ?s <urn:p{i}> ?o{i} }} " for i in range(size)), answer=1)


def union_branches(size):
    load("", chain(10001))
    yield count("shared variable", "{}", (f" UNION {{ <urn:n{i}> <urn:next> ?b }}"
                                          for i in range(size)), answer=size + 1)
    yield count("a variable each", "{}", (f" UNION {{ <urn:n{i}> <urn:next> ?b{i} }}"
                                          for i in range(size)), answer=size + 1)
    yield count("joined", "?b <urn:next> ?c { ?b ?b ?b }",
                (f" UNION {{ <urn:n{i}> <urn:next> ?b }}" for i in range(size)), answer=size)


def chain_nodes(links):
    yield load("load", chain(links))
    for mode in "relational", "native":
        yield count(f"path, {mode}", "<urn:n0> <urn:next>+ ?b", answer=links, mode=mode)
    yield count("shortest path", "SERVICE <urn:trivet:shortest-path> { [] ",
                "<urn:trivet:shortest-path:from> <urn:n0> ; <urn:trivet:shortest-path:step> ?i ; ",
                f"<urn:trivet:shortest-path:to> <urn:n{links}> }}", answer=links)


def named_graphs(size):
    yield load("load", (f"<urn:s{i % 1000}> <urn:p> <urn:o{i}> <urn:g{i}> .\n"
                        for i in range(size)))
    yield count("list", "GRAPH ?g {}", answer=size)
    yield count("join in each", "GRAPH ?g { ?s <urn:p> ?o . ?s ?q ?other }", answer=size)
    yield count("OPTIONAL in each", "GRAPH ?g { ?s ?p ?o OPTIONAL { ?o ?q ?s } }", answer=size)
    yield count("path in each", "GRAPH ?g { ?s <urn:p>+ ?o }", answer=size)
    yield count("sub-select in each", "GRAPH ?g { SELECT ?s { ?s ?p ?o } LIMIT 1 }", answer=size)
    yield step("dump", "dump", "store.db", "--format", "trig")
    yield step("check", "check", "store.db")
    yield update("DROP ALL", "DROP ALL")


CASES = [(long_literal, 100), (values_rows, 100000), (patterns, 1000), (union_branches, 10000),
         (chain_nodes, 1000000), (named_graphs, 1000000)]


def in_new_folder(work):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return work()


def measure(case, size):
    small, full = (in_new_folder(lambda: list(case(n))) for n in (size // 4, size))
    print(f"\n{case.__name__.replace('_', ' ')}: {size // 4:,} and {size:,}")
    for (name, a), (_, b) in zip(small, full):
        print(f"  {name:20}{a.cpu_seconds:7.2f} s{b.cpu_seconds:7.2f} s"
              f"  x{b.cpu_seconds / a.cpu_seconds:<5.1f}{a.peak_bytes // MB:6} MB"
              f"{b.peak_bytes // MB:6} MB  x{b.peak_bytes / a.peak_bytes:.1f}", flush=True)


def churn(triples=1000000, rounds=10):
    def megabytes():
        return sum(file.stat().st_size for file in Path().glob("store.db*")) / MB

    write_parts("data.nt", batch(0, triples))
    sizes = []
    for _ in range(rounds):
        must("load", "store.db", "data.nt")
        must("update", "store.db", "DELETE WHERE { ?s <urn:batch:0> ?o }")
        sizes.append(megabytes())
    must("check", "store.db")
    must("compact", "store.db")
    print(f"\nchurn of {triples:,} triples, MB after each round:", *(f"{s:.1f}" for s in sizes),
          f"\n  compacted: {megabytes():.1f}")
    assert sizes[-1] <= 1.05 * sizes[1] and megabytes() < sizes[0] / 10


def is_wanted(case):
    return any(word in case.__name__ for word in sys.argv[1:] or [""])


if __name__ == "__main__":
    for case, size in CASES:
        if is_wanted(case):
            measure(case, size)
    if is_wanted(churn):
        in_new_folder(churn)
    sys.exit("\n".join(failures) or 0)
