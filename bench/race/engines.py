"""How each engine is loaded, served on loopback and asked."""
import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from workload import HERE, HOME

Command = list[str | int | Path]


@dataclass
class Load:
    seconds: float
    peak_mb: float
    disk_mb: float


class Reply(NamedTuple):
    seconds: float
    body: bytes


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def peak_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1e3


class Engine:
    extra = ""  # appended to the query string

    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, 0

    def load_command(self, data: Path) -> Command:
        raise NotImplementedError

    def serve_command(self) -> Command:
        raise NotImplementedError

    def disk_mb(self) -> float:
        return sum(f.stat().st_blocks for f in self.folder.rglob("*") if f.is_file()) * 512 / 1e6

    def load(self, data: Path) -> Load:
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, self.load_command(data))],
                              capture_output=True, text=True)
        seconds = time.perf_counter() - start
        if done.returncode:
            sys.exit(f"load failed:\n{done.stderr[-2000:]}")
        return Load(seconds, int(done.stderr.split()[-1]) / 1e3, self.disk_mb())

    def ensure_loaded(self, data: Path, fresh: bool) -> Load:
        """The store and its figures are kept for the next run."""
        record = self.folder.with_suffix(".json")
        if fresh or not record.exists():
            record.unlink(missing_ok=True)
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            record.write_text(json.dumps(asdict(self.load(data))))
        return Load(**json.loads(record.read_text()))

    @contextlib.contextmanager
    def serving(self) -> Iterator[subprocess.Popen[bytes]]:
        self.port = free_port()
        command = list(map(str, self.serve_command()))
        server = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL,
                                  stderr=subprocess.DEVNULL)
        try:
            deadline = time.monotonic() + 120
            while self.ask("SELECT ?s { ?s ?p ?o } LIMIT 1", 10) is None:
                if server.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"did not start: {' '.join(command)}")
                time.sleep(0.2)
            yield server
        finally:
            server.kill()
            server.wait()

    def target(self, query: str) -> str:
        return f"/sparql?query={quote(query)}{self.extra}"

    def ask(self, query: str, timeout: float) -> Reply | None:
        link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout)
        try:
            link.connect()
            start = time.perf_counter()
            link.request("GET", self.target(query), headers={"Accept": "text/csv"})
            response = link.getresponse()
            body = response.read()
            return Reply(time.perf_counter() - start, body) if response.status == 200 else None
        except (OSError, http.client.HTTPException):
            return None
        finally:
            link.close()


class Trivet(Engine):
    def __init__(self, folder: Path, program: str, flags: Sequence[str],
                 load_flags: Sequence[str] = ()) -> None:
        super().__init__(folder)
        self.program, self.flags, self.load_flags = program, flags, load_flags
        self.store = folder / "bench.db"

    def load_command(self, data: Path) -> Command:
        return [self.program, "load", self.store, data, *self.load_flags]

    def serve_command(self) -> Command:
        return [self.program, "serve", self.store, "--port", self.port, *self.flags]


class Oxigraph(Engine):
    script = [HOME / "oxigraph-env/bin/python", HERE / "peers/oxigraph.py"]

    def load_command(self, data: Path) -> Command:
        return [*self.script, "load", self.folder / "db", data]

    def serve_command(self) -> Command:
        return [*self.script, "serve", self.folder / "db", self.port]


class Jena(Engine):
    JARS = """jena-arq jena-base jena-cmds jena-core jena-dboe-base jena-dboe-index
        jena-dboe-storage jena-dboe-trans-data jena-dboe-transaction jena-iri jena-shacl jena-tdb
        jena-tdb2 commons-cli commons-codec commons-compress commons-csv commons-io commons-lang3
        dexx.collection gson guava httpclient httpclient-cache httpcore jackson-annotations
        jackson-core jackson-databind jcl-over-slf4j jsonld-java protobuf slf4j-api slf4j-nop
        thrift titanium-json-ld jakarta.json-api""".split()
    classes = [*(f"/usr/share/java/{jar}.jar" for jar in JARS),
               f"{HOME}/jena-resources/org/apache/jena/ext"]
    java = ["java", "-Xmx6g", "-cp", ":".join(classes)]

    def load_command(self, data: Path) -> Command:
        return [*self.java, "tdb2.tdbloader", "--loader=parallel", "--loc", self.folder / "db",
                data]

    def serve_command(self) -> Command:
        return [*self.java, HERE / "peers/JenaEndpoint.java", self.folder / "db", self.port]


class Virtuoso(Engine):
    extra = "&default-graph-uri=urn:bench"

    def serve_command(self) -> Command:
        self.sql_port = free_port()
        settings = (HERE / "peers/virtuoso.ini").read_text()
        (self.folder / "virtuoso.ini").write_text(
            settings.format(sql_port=self.sql_port, http_port=self.port, cores=os.cpu_count()))
        for lock in ("virtuoso.lck", "v.lck"):
            (self.folder / lock).unlink(missing_ok=True)
        return ["virtuoso-t", "+foreground", "+configfile", "virtuoso.ini"]

    def load(self, data: Path) -> Load:
        link = self.folder / data.name
        os.link(data, link)
        script = f"exec=ld_dir('.', '{data.name}', 'urn:bench'); rdf_loader_run(); checkpoint;"
        with self.serving() as server:
            start = time.perf_counter()
            subprocess.run(["isql-vt", f"127.0.0.1:{self.sql_port}", "dba", "dba", script],
                           check=True, capture_output=True)
            seconds, peak = time.perf_counter() - start, peak_mb(server.pid)
        link.unlink()
        return Load(seconds, peak, self.disk_mb())


PEERS: dict[str, Callable[[Path], Engine]] = {
    "virtuoso": Virtuoso, "oxigraph": Oxigraph, "jena": Jena}


def time_warm_call(program: str, runs: int, *operands: str | Path) -> float:
    """Runs bench/warm_call, from the build folder of the program."""
    timer = Path(program).parent / "bench/warm_call"
    return float(subprocess.check_output([timer, str(runs), *operands]))
