"""An S3 server on loopback, with one bucket: SeaweedFS, or MinIO if $MINIO names that program.

Importing this removes from the environment whatever could lead to any other server.
"""
import contextlib
import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
sys.path.append(str(SOURCE / "tests/http"))
from harness import PATIENCE, TRIVET, Server, eventually  # noqa: E402, F401

for name in [n for n in os.environ if n.startswith(("AWS_", "TRIVET_S3", "TRIVET_CACHE"))]:
    del os.environ[name]

WEED = Path(os.environ.get("WEED", SOURCE / "build-seaweedfs/bin/weed"))
MINIO = os.environ.get("MINIO")
BUCKET, KEY, SECRET = "tests", "key-of-the-tests", "secret-of-the-tests"


def skip_unless_installed():
    if not MINIO and not WEED.exists():
        print("skipped: run packaging/install-seaweedfs.sh")
        sys.exit(77)


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                   for _ in range(count)]
        return [s.getsockname()[1] for s in sockets]


def new_location():
    return f"s3://{BUCKET}/{uuid.uuid4().hex}"


class ObjectStore:
    """With `replicated`, there are three volume servers, and each object is on two of them."""

    def __init__(self, replicated=False):
        self.scratch = tempfile.TemporaryDirectory()
        self.folder, self.replicated = Path(self.scratch.name), replicated
        self.processes, self.ports = [], []

    def spawn(self, *words, **environment):
        with (self.folder / "log").open("a") as log:
            self.processes.append(subprocess.Popen(
                list(map(str, words)), cwd=self.folder, stdout=log, stderr=log,
                env={**os.environ, "HOME": str(self.folder), **environment}))

    def start_minio(self):
        self.port, = free_ports(1)
        self.spawn(MINIO, "server", "--address", f"127.0.0.1:{self.port}", self.folder / "data",
                   MINIO_ROOT_USER=KEY, MINIO_ROOT_PASSWORD=SECRET, MINIO_UPDATE="off",
                   MINIO_BROWSER="off", MINIO_DOMAIN="localhost")

    def start_seaweedfs(self):
        (self.folder / "identities.json").write_text(json.dumps({"identities": [{
            "name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
            "actions": ["Admin", "Read", "Write", "List"]}]}))
        self.ports = free_ports(12)
        free = iter(self.ports)
        ports = {f"{part}.port{kind}": next(free)
                 for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")}
        self.port = ports["s3.port"]
        loopback = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
        self.spawn(WEED, "server", "-dir=.", *loopback, "-master.telemetry=false",
                   "-master.volumeSizeLimitMB=1024", "-volume.max=64", "-s3",
                   "-s3.config=identities.json", "-s3.port.iceberg=0", "-s3.domainName=localhost",
                   "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
                   f"-master.defaultReplication=00{self.replicated:d}",
                   *(f"-{name}={port}" for name, port in ports.items()))
        for number in range(2 * self.replicated):
            (self.folder / str(number)).mkdir()
            self.spawn(WEED, "volume", f"-dir={number}", *loopback, "-max=64",
                       f"-port={next(free)}", f"-port.grpc={next(free)}",
                       f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}")

    def is_ready(self):
        assert self.processes[0].poll() is None, (self.folder / "log").read_text()[-4000:]
        time.sleep(0.2)
        # SeaweedFS takes a first write at once, but holds up the next until it is 20 seconds old.
        return (self.ask("PUT", "")[0] in (200, 409)
                and all(self.ask("PUT", key, b"yes")[0] == 200 for key in ("ready", "steady/go")))

    def __enter__(self):
        try:
            self.start_minio() if MINIO else self.start_seaweedfs()
            eventually(self.is_ready)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for process in self.processes:
            process.kill()
            process.wait()
        for port in self.ports:  # No option moves these.
            for left in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
                left.unlink()
        self.scratch.cleanup()

    def environment(self, port=None):
        """For Trivet, to reach this server or a proxy in front of it."""
        return {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port or self.port}",
                "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET,
                "TRIVET_CACHE_DIR": str(self.folder / "cache"), "TRIVET_CACHE_MB": "0"}

    def ask(self, method, path, body=b""):
        """The status and the body."""
        reply = subprocess.run(
            ["curl", "-q", "-s", "-m", str(PATIENCE), "-X", method, "-w", "%{http_code}",
             "--aws-sigv4", "aws:amz:us-east-1:s3", "-u", f"{KEY}:{SECRET}",
             "-H", "x-amz-content-sha256: UNSIGNED-PAYLOAD",
             *(["-H", "Content-Type: application/octet-stream", "--data-binary", "@-"]
               if method == "PUT" else []),
             f"http://127.0.0.1:{self.port}/{BUCKET}/{path}"], input=body, capture_output=True)
        return int(reply.stdout[-3:]), reply.stdout[:-3]

    def packs(self, location):
        """Their keys."""
        prefix = location.removeprefix(f"s3://{BUCKET}/")
        status, listing = self.ask("GET", f"?list-type=2&prefix={prefix}%2Fpacks%2F")
        assert status == 200, listing
        return set(re.findall("<Key>(.*?)</Key>", listing.decode()))
