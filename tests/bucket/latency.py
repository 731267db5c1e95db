#!/usr/bin/python3
"""Measures a store in a bucket against the same store in a file, with 20 ms added to each request.

usage: latency.py DATA QUERY_FOLDER

DATA is an RDF file, which is loaded both ways, or a store, which is copied.
"""
import math
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

from object_store import TRIVET, ObjectStore, Server, new_location
from proxy import Proxy, delayed

ADDED_SECONDS, WARM_RUNS = 0.02, 5


def timed(action, *arguments, **options):
    began = time.monotonic()
    outcome = action(*arguments, **options)
    return time.monotonic() - began, outcome


def trivet(*words):
    return timed(subprocess.check_output, [TRIVET, *words], text=True, stderr=subprocess.STDOUT)


def ask(server, query):
    seconds, reply = timed(server.request, "POST", "/sparql", query.read_text(),
                           Accept="text/csv", Content_Type="application/sparql-query")
    assert reply.status == 200, reply.text
    return max(seconds, 0.001), len(reply.body)


def measure_cold(bucket, queries):
    for query in queries:
        seconds, profile = trivet("query", bucket, "--file", query, "--profile")
        traffic = re.search("Since opening: (.*);", profile)[1]
        print(f"cold {query.stem:20} {seconds:6.2f} s  {traffic}", flush=True)


def measure_warm(file, bucket, queries):
    ratios = []
    with Server("--quiet", source=file) as local, \
            Server("--quiet", "--staleness", "60", source=bucket) as remote:
        for query in queries:
            assert ask(local, query)[1] == ask(remote, query)[1], query
        for query in queries:
            runs = [(ask(local, query)[0], ask(remote, query)[0]) for _ in range(WARM_RUNS)]
            on_file, in_bucket = map(statistics.median, zip(*runs))
            ratios.append(in_bucket / on_file)
            print(f"warm {query.stem:20} file {on_file:.4f} s, bucket {in_bucket:.4f} s")
    mean = math.exp(statistics.mean(map(math.log, ratios)))
    print(f"warm, bucket over file: geometric mean {mean:.2f}, worst {max(ratios):.2f}")


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    data, queries = sys.argv[1], sorted(Path(sys.argv[2]).glob("*.rq"))
    with ObjectStore() as store, Proxy(store.port, delayed(ADDED_SECONDS)) as proxy:
        os.environ.update(store.environment(proxy.port))
        file, bucket = store.folder / "store.db", new_location()
        for db in file, bucket:
            words = ("backup", data, db) if data.endswith(".db") else ("load", db, data)
            print(f"{words[0]} into {db}: {trivet(*words)[0]:.2f} s", flush=True)
        measure_cold(bucket, queries)
        measure_warm(file, bucket, queries)


if __name__ == "__main__":
    main()
