"""Compares set-ups of trivet that are all served at once. They take each query in turn, so that a
machine's drift falls on all alike. A wrong or missing answer ends the program.
"""
import contextlib
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from engines import Engine, Reply, Trivet
from timing import time_query
from workload import Workload


def is_busy(pid: int) -> bool:
    try:
        return any(task.read_text().rpartition(")")[2].split()[0] in "RD"
                   for task in Path(f"/proc/{pid}/task").glob("*/stat"))
    except (FileNotFoundError, ProcessLookupError):  # a thread has just ended
        return True


def wait_until_idle(pid: int) -> None:
    """A new server builds its adjacency arrays in the background."""
    deadline, idle = time.monotonic() + 120, 0
    while idle < 10:
        if time.monotonic() > deadline:
            sys.exit("the server did not come to rest")
        idle = 0 if is_busy(pid) else idle + 1
        time.sleep(0.03)


@contextlib.contextmanager
def serving_all(engines: Iterable[Trivet]) -> Iterator[None]:
    with contextlib.ExitStack() as servers:
        for engine in engines:
            wait_until_idle(servers.enter_context(engine.serving()).pid)
        yield


def must_answer(engine: Engine, query: str, timeout: float) -> Reply:
    return engine.ask(query, timeout) or sys.exit(f"no answer to:\n{query}")


def time_in_turn(engines: dict[str, Trivet], work: Workload) -> Iterator[tuple[str, list[float]]]:
    """Each query's name, and its seconds on each engine."""
    with serving_all(engines.values()):
        for name, query in work.queries.items():
            times, expected = [], work.answers.get(name)
            for title, engine in engines.items():
                run = time_query(engine, query, work.timeout)
                expected = expected or run.answer
                if run.seconds is None:
                    sys.exit(f"{name} failed with {title}")
                if run.answer != expected:
                    sys.exit(f"{name} with {title}: the answer is {run.answer}, not {expected}")
                times.append(run.seconds)
            yield name, times
