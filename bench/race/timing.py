"""Times queries, and reduces their answers to a form that engines can agree on."""
import csv
import hashlib
import io
import re
import statistics
from dataclasses import dataclass

from engines import Engine

FLOOR = 0.001  # in a mean, shorter times count as this
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass
class Run:
    seconds: float | None  # None: failed or timed out
    answer: str


def digest(body: bytes, ordered: bool) -> str:
    """Row count and a hash of the rows, blind to how a number is spelled."""
    def cell(text: str) -> str:
        return f"{float(text):.9g}" if NUMBER.fullmatch(text) else text
    rows = ["\t".join(map(cell, row)) for row in csv.reader(io.StringIO(body.decode()))][1:]
    if not ordered:
        rows.sort()
    text = "\n".join(rows)
    return f"{len(rows)}:{hashlib.sha1(text.encode()).hexdigest()[:8]}"


def time_query(engine: Engine, query: str, timeout: float) -> Run:
    first = engine.ask(query, timeout)
    if first is None:
        return Run(None, "")
    times: list[float] = []
    while len(times) < 5 and sum(times) < 3 and first.seconds < 10:
        again = engine.ask(query, timeout)
        if again is None:
            return Run(None, "")
        times.append(again.seconds)
    return Run(statistics.median(times or [first.seconds]), digest(first.body, "ORDER BY" in query))


def time_all(engine: Engine, queries: dict[str, str], timeout: float) -> dict[str, Run]:
    runs: dict[str, Run] = {}
    while len(runs) < len(queries):
        with engine.serving():
            for name in [n for n in queries if n not in runs]:
                runs[name] = time_query(engine, queries[name], timeout)
                if runs[name].seconds is None:
                    break  # restart, so that a query still running cannot slow the next
    return runs
