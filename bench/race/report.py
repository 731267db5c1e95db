"""Judges the answers of a race, and prints its table."""
import collections
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field

from engines import PEERS, Load
from timing import FLOOR, Run

Runs = dict[str, dict[str, Run]]  # by engine, then by query


@dataclass
class Summary:
    """What --json writes. Each dictionary is by engine, and any inside it by query."""
    triples: int
    loads: dict[str, Load]
    times: dict[str, dict[str, float]] = field(default_factory=dict)
    missed: dict[str, list[str]] = field(default_factory=dict)
    unchecked: list[str] = field(default_factory=list)
    speedup: dict[str, float] = field(default_factory=dict)
    answers: dict[str, dict[str, str]] = field(default_factory=dict)


def print_row(title: str, cells: Iterable[str]) -> None:
    print(f"{title:24}" + "".join(f"{cell:>22}" for cell in cells), flush=True)


def accepted(answers: Iterable[str], recorded: str | None) -> tuple[set[str], bool]:
    """The answers that count as right, and whether anything confirms them."""
    if recorded:
        return {recorded}, True
    votes = collections.Counter(answer for answer in answers if answer)
    most = max(votes.values(), default=0)
    leaders = {answer for answer, count in votes.items() if count == most}
    return leaders, len(leaders) == 1 and most > 1


def report_query(summary: Summary, name: str, runs: dict[str, Run], recorded: str | None,
                 timeout: float) -> None:
    right, confirmed = accepted((run.answer for run in runs.values()), recorded)
    if not confirmed:
        summary.unchecked.append(name)
    cells = []
    for engine, run in runs.items():
        summary.answers[engine][name] = run.answer
        if run.seconds is not None and run.answer in right:
            summary.times[engine][name] = max(run.seconds, FLOOR)
            note = "" if confirmed else "unchecked "
        else:
            summary.times[engine][name] = timeout
            summary.missed[engine].append(name)
            note = "wrong "
        cells.append("failed" if run.seconds is None else f"{note}{run.seconds * 1e3:,.1f} ms")
    print_row(name, cells)


def report_speedup(summary: Summary, ours: str) -> None:
    peers = [engine for engine in summary.times if engine in PEERS]
    gains = {name: min(summary.times[peer][name] for peer in peers) / seconds
             for name, seconds in summary.times[ours].items()
             if any(name not in summary.missed[peer] for peer in peers)}
    if gains:
        summary.speedup[ours] = statistics.geometric_mean(gains.values())
        slower = ", ".join(f"{name} {gain:.2f}x" for name, gain in gains.items() if gain < 1)
        print(f"{ours}: {summary.speedup[ours]:.2f}x the fastest peer of each query; "
              f"slower on: {slower or 'none'}")


def report(loads: dict[str, Load], runs: Runs, recorded: dict[str, str], triples: int,
           timeout: float) -> Summary:
    summary = Summary(triples, loads)
    for engine in runs:
        summary.times[engine], summary.missed[engine], summary.answers[engine] = {}, [], {}
    print_row(f"{triples:,} triples", runs)
    print_row("load, triples/s", (f"{triples / x.seconds:,.0f}" for x in loads.values()))
    print_row("load, peak MB", (f"{x.peak_mb:,.0f}" for x in loads.values()))
    print_row("disk, bytes/triple", (f"{x.disk_mb * 1e6 / triples:.1f}" for x in loads.values()))
    for name in next(iter(runs.values())):
        report_query(summary, name, {engine: runs[engine][name] for engine in runs},
                     recorded.get(name), timeout)
    means = (statistics.geometric_mean(times.values()) for times in summary.times.values())
    print_row("geometric mean", (f"{mean * 1e3:,.1f} ms" for mean in means))
    print_row("failed or wrong", (str(len(names)) for names in summary.missed.values()))
    for engine in runs:
        if engine not in PEERS:
            report_speedup(summary, engine)
    return summary
