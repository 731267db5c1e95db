#!/usr/bin/env python3
"""Race trivet against Virtuoso, Oxigraph and Jena TDB2: same file, same queries, same HTTP client.

Engines run one after another on loopback. A query's time is the median of up to five runs after
one warm-up, from request to last CSV byte; times under 1 ms count as 1 ms, and a failure or a wrong
answer as --timeout. An answer that differs from the recorded one (answers-PEOPLE-SEED.json beside
the queries; without it, the one that most engines share) is marked wrong and never counts as the
fastest. One that nothing confirms is marked unchecked. Speed-ups leave out queries that no peer
answered. Peers' stores and load figures are kept between runs (--reload renews them); trivet is
loaded every time. Exits 1 if an answer of trivet's is wrong, missing or unchecked.

install-peers.sh installs the peers. Data and stores go to $TRIVET_BENCH_HOME, by default
~/.cache/trivet-bench.
"""
import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path

from engines import PEERS, Engine, Trivet
from report import report
from timing import time_all
from workload import Workload, add_options, copied, count_lines, generated

OURS = ["trivet", "trivet:auto", "trivet:relational", "trivet:native"]


def parse_options() -> argparse.Namespace:
    cli = argparse.ArgumentParser(description=__doc__,
                                  formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("engines", nargs="*", default=["trivet", *PEERS],
                     help=", ".join([*OURS, *PEERS]))
    add_options(cli, timeout=30)
    cli.add_argument("--data", type=Path,
                     help="an N-Triples file to use in place of the generated graph")
    cli.add_argument("--reload", action="store_true", help="load the peers anew")
    cli.add_argument("--json", type=Path, help="also write the figures here")
    options = cli.parse_args()
    for name in options.engines:
        if name not in OURS and name not in PEERS:
            cli.error(f"unknown engine {name}")
    if options.data and not options.data.is_file():
        cli.error(f"{options.data}: no such file")
    return options


def engine_named(name: str, work: Workload) -> Engine:
    kind, _, mode = name.partition(":")
    if kind in PEERS:
        return PEERS[kind](work.folder / kind)
    return Trivet(work.folder / kind, work.program, work.flags + (["--mode", mode] if mode else []))


def main() -> None:
    options = parse_options()
    data = copied(options.data) if options.data else generated(options.people, options.seed)
    work, triples = Workload(options, data), count_lines(data)
    loads, runs = {}, {}
    for name in options.engines:
        print(f"running {name}", file=sys.stderr)
        engine = engine_named(name, work)
        loads[name] = engine.ensure_loaded(data, fresh=options.reload or name in OURS)
        runs[name] = time_all(engine, work.queries, work.timeout)
    summary = report(loads, runs, work.answers, triples, work.timeout)
    if options.json:
        options.json.write_text(json.dumps(asdict(summary), indent=1))
    sys.exit(any(summary.missed[name] or summary.unchecked for name in runs if name in OURS))


if __name__ == "__main__":
    main()
