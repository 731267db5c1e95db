"""Running the trivet program under caps, and the numbered batches of data that tests feed it."""
import collections
import os
import re
import resource
import subprocess
import tempfile
import time
import unittest
import urllib.request
from pathlib import Path

PROGRAM = os.path.abspath(os.environ["TRIVET"])
PATIENCE = 120  # Seconds before a test gives up on what must happen; never a measurement.
MB = 1 << 20

os.environ.pop("TRIVET_TOKEN", None)

Outcome = collections.namedtuple("Outcome", "status out err cpu_seconds peak_bytes")


def run(*words, cpu_seconds=PATIENCE, file_bytes=resource.RLIM_INFINITY, **environment):
    """The kernel enforces the caps, so a program that passes one ends with a signal or an error."""
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (cpu_seconds, cpu_seconds))
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))

    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        process = subprocess.Popen([PROGRAM, *map(str, words)], stdin=subprocess.DEVNULL,
                                   stdout=out, stderr=err, preexec_fn=cap,
                                   env={**os.environ, **environment})
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        texts = [os.pread(file.fileno(), MB, 0).decode(errors="replace") for file in (out, err)]
    return Outcome(process.returncode, *texts, usage.ru_utime + usage.ru_stime,
                   usage.ru_maxrss * 1024)


def must(*words, **caps):
    outcome = run(*words, **caps)
    assert outcome.status == 0, f"{words} ended with {outcome.status}: {outcome.err[-4000:]}"
    return outcome


def write_parts(path, *parts):
    """Each part is a text or yields texts. A child's peak memory counts from its parent's, so a
    large file is never held whole."""
    with open(path, "w") as file:
        for part in parts:
            file.writelines([part] if isinstance(part, str) else part)
    return path


def batch(number, size):
    """N-Triples whose predicate names the batch, and whose objects are terms of its own."""
    return (f'<urn:s{i}> <urn:batch:{number}> "{i} of {number}" .\n' for i in range(size))


def batches_in(store):
    """The size of each batch, in a store that passes its check."""
    must("check", store)
    counts = must("query", store, "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o "
                  "FILTER(STRENDS(?o, STRAFTER(STR(?p), 'batch:'))) } GROUP BY ?p").out
    return {int(number): int(size) for number, size in re.findall(r"batch:(\d+)>\t(\d+)", counts)}


def wait_for_text(process, log, pattern):
    deadline = time.monotonic() + PATIENCE
    while not (match := re.search(pattern, log.read_text())):
        assert process.poll() is None and time.monotonic() < deadline, log.read_text()
        time.sleep(0.005)
    return match


class Server:
    """`trivet serve --writable` on a free loopback port, killed when its block ends."""

    def __init__(self, store):
        with tempfile.NamedTemporaryFile() as log:
            self.process = subprocess.Popen([PROGRAM, "serve", store, "--writable", "--port", "0"],
                                            stderr=log)
            self.url = wait_for_text(self.process, Path(log.name), r" at (http://\S+)/sparql")[1]
        self.client = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def insert(self, number, size):
        body = f"INSERT DATA {{ {''.join(batch(number, size))} }}".encode()
        headers = {"Content-Type": "application/sparql-update"}
        self.client.open(urllib.request.Request(self.url + "/update", body, headers),
                         timeout=PATIENCE).close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


class FolderTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def batch_file(self, number, size):
        return write_parts(self.folder / f"{number}.nt", batch(number, size))

    def assertRefused(self, outcome, cause):
        self.assertEqual(outcome.status, 1, outcome.err[-2000:])
        self.assertRegex(outcome.err, cause)
        self.assertNotIn("Sanitizer", outcome.err)
