"""Loading a store and running `trivet compare` on it."""
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from datasets import PREFIX

STRATEGIES = ["nested-loop", "index", "merge", "hash", "native", "auto"]
COUNTERS = ["probes", "blocks", "edges", "comparisons"]


@dataclass
class Run:
    """One strategy on one query. Without `finished`, the figures are as far as it came."""
    finished: bool
    ms: float
    rows: int
    work: dict[str, int]


@dataclass
class Comparison:
    label: str
    runs: dict[str, Run]
    build_ms: float
    array_bytes: int


@dataclass
class Bench:
    trivet: str
    work: Path
    timeout: float

    @contextmanager
    def store(self, lines: Iterable[str]) -> Iterator[Path]:
        with TemporaryDirectory(dir=self.work) as folder:
            data, store = Path(folder, "data.ttl"), Path(folder, "store.db")
            with data.open("w") as file:
                file.write(PREFIX)
                file.writelines(lines)
            subprocess.run([self.trivet, "load", store, data], check=True)
            data.unlink()
            yield store

    def compare(self, store: Path, label: str, query: str) -> Comparison:
        """On one thread, to compare the methods and not how well each is parallelised."""
        print(f"  {label}", file=sys.stderr)
        done = subprocess.run(
            [self.trivet, "compare", store, PREFIX + query, "--format", "json", "--threads", "1",
             "--timeout", str(self.timeout)], check=True, stdout=subprocess.PIPE)
        report = json.loads(done.stdout)
        runs = {
            run["name"]: Run(run["status"] == "ok", run["ms"], run["rows"],
                             {counter: run[counter] for counter in COUNTERS})
            for run in report["strategies"]
        }
        return Comparison(label, runs, report["arrays"]["ms"], report["arrays"]["bytes"])
