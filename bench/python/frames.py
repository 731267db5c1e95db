"""Times a million rows from a query to pandas by Trivet, pyoxigraph and rdflib, and a load in
Python and by the command.

usage: frames.py DATA.nt [PEER...]

DATA is the race's, with at least a million triples. The peers are pyoxigraph and rdflib.
"""

import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas

import trivet

ROWS, RUNS = 1_000_000, 5
QUERIES = {
    "any triples": "SELECT ?s ?p ?o { ?s ?p ?o }",
    "a join": """PREFIX : <http://example.org/ns#>
        SELECT ?person ?friend ?name ?born
        { ?person :knows ?via . ?via :knows ?friend . ?friend :name ?name ; :born ?born }""",
}

Route = Callable[[str], Any]


def trivet_routes(data: str) -> dict[str, Route]:
    store = trivet.load(data)
    return {"trivet": lambda query: store.query(query).to_pandas()}


def pyoxigraph_routes(data: str) -> dict[str, Route]:
    import pyoxigraph

    store = pyoxigraph.Store()
    store.bulk_load(path=data)

    def by_rows(query: str) -> Any:
        rows = store.query(query)
        names = [variable.value for variable in rows.variables]
        return pandas.DataFrame([[term.value for term in row] for row in rows], columns=names)

    def by_csv(query: str) -> Any:
        text = store.query(query).serialize(format=pyoxigraph.QueryResultsFormat.CSV)
        return pandas.read_csv(io.BytesIO(text), engine="pyarrow")

    return {"pyoxigraph, by rows": by_rows, "pyoxigraph, by CSV": by_csv}


def rdflib_routes(data: str) -> dict[str, Route]:
    import rdflib

    graph = rdflib.Graph().parse(data)

    def by_rows(query: str) -> Any:
        rows: Any = graph.query(query)
        return pandas.DataFrame([[term.toPython() for term in row] for row in rows])

    return {"rdflib": by_rows}


def timed(action: Callable[[], Any]) -> tuple[float, Any]:
    began = time.perf_counter()
    outcome = action()
    return time.perf_counter() - began, outcome


def compare_frames(data: str, peers: list[str]) -> None:
    engines = {"pyoxigraph": pyoxigraph_routes, "rdflib": rdflib_routes}
    ours: dict[str, float] = {}
    for engine in [trivet_routes, *(engines[peer] for peer in peers)]:
        for name, route in engine(data).items():
            for title, query in QUERIES.items():
                best = float("inf")
                for _ in range(1 if name == "rdflib" else RUNS):
                    seconds, rows = timed(partial(count_rows, route, f"{query} LIMIT {ROWS}"))
                    if rows != ROWS:
                        sys.exit(f"{name} gave {rows} rows for {title}")
                    best = min(best, seconds)
                ratio = best / ours.setdefault(title, best)
                print(f"{title:12} {name:20} {best:7.3f} s {ratio:6.1f} times", flush=True)


def count_rows(route: Route, query: str) -> int:
    return len(route(query))


def compare_loads(data: str) -> None:
    def in_python(path: Path) -> None:
        with trivet.Store(path) as store:
            store.load(data)

    def by_command(path: Path) -> None:
        program = Path(trivet.__file__).with_name("trivet")
        subprocess.run([program, "load", path, data], check=True, capture_output=True)

    best = dict.fromkeys([in_python, by_command], float("inf"))
    for load in [*best] * RUNS:
        with tempfile.TemporaryDirectory() as folder:
            best[load] = min(best[load], timed(partial(load, Path(folder, "store.db")))[0])
    python, command = best.values()
    print(f"load: {python:.3f} s in Python, {command:.3f} s by the command, {python / command:.2f}")


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    compare_loads(sys.argv[1])
    compare_frames(sys.argv[1], sys.argv[2:])
