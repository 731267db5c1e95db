"""Reruns the studies of docs/relational-vs-native.md, and rewrites its tables and charts."""
import argparse
import os
import platform
import re
import sys
from pathlib import Path

from measurements import Bench
from studies import FULL, QUICK, STUDIES, Figure

PAGE = "relational-vs-native.md"


def describe_machine(timeout: float) -> Figure:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return Figure("machine", f"Measured on {len(os.sched_getaffinity(0))} cores of "
                  f"{model[1] if model else platform.machine()}, with a time limit of "
                  f"{timeout:g} s for each strategy.\n")


def markdown(figure: Figure) -> str:
    image = f"![Chart of the table below](charts/{figure.name}.svg)\n\n" if figure.chart else ""
    return f"<!-- {figure.name} -->\n{image}{figure.table}<!-- end -->"


def publish(figures: list[Figure], page: str, folder: Path) -> None:
    """Each figure replaces what stands between its markers in the page."""
    (folder / "charts").mkdir(exist_ok=True)
    for figure in figures:
        start = page.index(f"<!-- {figure.name} -->")
        end = page.index("<!-- end -->", start) + len("<!-- end -->")
        page = page[:start] + markdown(figure) + page[end:]
        if figure.chart:
            (folder / "charts" / f"{figure.name}.svg").write_text(figure.chart, encoding="utf-8")
    (folder / PAGE).write_text(page, encoding="utf-8")
    print(f"wrote {folder / PAGE} and {folder / 'charts'}", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trivet", default="./trivet", help="the program")
    parser.add_argument("--work", type=Path, default=Path("experiments-work"), help="for scratch")
    parser.add_argument("--docs", type=Path, default=Path(__file__).resolve().parents[2] / "docs")
    parser.add_argument("--quick", action="store_true",
                        help="use small graphs, and write to the scratch folder instead of docs")
    parser.add_argument("--only", choices=STUDIES, action="append", help="run just this study")
    args = parser.parse_args()

    page = (args.docs / PAGE).read_text(encoding="utf-8")
    scale = QUICK if args.quick else FULL
    args.work.mkdir(parents=True, exist_ok=True)
    bench = Bench(args.trivet, args.work, scale.timeout)
    figures = [describe_machine(scale.timeout)]
    for name in args.only or STUDIES:
        print(name, file=sys.stderr)
        for figure in STUDIES[name](bench, scale):
            print(f"{figure.name}\n\n{figure.table}", flush=True)
            figures.append(figure)
    publish(figures, page, args.work if args.quick else args.docs)


if __name__ == "__main__":
    main()
