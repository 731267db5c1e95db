"""Comparisons as Markdown tables."""
from measurements import COUNTERS, STRATEGIES, Comparison, Run


def table(header: list[str], rows: list[list[str]], text_columns: int = 1) -> str:
    rule = ["---"] * text_columns + ["---:"] * (len(header) - text_columns)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *rows])


def time_cell(run: Run, fastest: float) -> str:
    if not run.finished:
        return "timed out"
    digits = 0 if run.ms >= 100 else 1 if run.ms >= 10 else 2 if run.ms >= 1 else 3
    figure = f"{run.ms:,.{digits}f}"
    return f"**{figure}**" if run.ms == fastest else figure


def time_table(heading: str, comparisons: list[Comparison]) -> str:
    """In milliseconds, with the fastest forced strategy in bold."""
    rows = []
    for each in comparisons:
        fastest = min(run.ms for name, run in each.runs.items() if name != "auto")
        rows.append([each.label] + [time_cell(each.runs[name], fastest) for name in STRATEGIES])
    return table([heading, *STRATEGIES], rows)


def work_table(comparisons: list[Comparison]) -> str:
    """A row for each counter that a strategy moves."""
    rows = []
    for name in STRATEGIES:
        runs = [each.runs[name] for each in comparisons]
        rows += [[name, counter] + [f"{'' if run.finished else 'over '}{run.work[counter]:,}"
                                    for run in runs]
                 for counter in COUNTERS
                 if name != "auto" and any(run.work[counter] for run in runs)]
    return table(["strategy", "counter"] + [each.label for each in comparisons], rows, 2)


def array_table(comparisons: list[Comparison]) -> str:
    return table(["triples"] + [each.label for each in comparisons], [
        ["time to build, on all cores (ms)"] + [f"{each.build_ms:,.1f}" for each in comparisons],
        ["memory (MB)"] + [f"{each.array_bytes / 2**20:,.1f}" for each in comparisons],
    ])
