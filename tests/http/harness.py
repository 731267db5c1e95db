"""A real `trivet serve` on a free loopback port, and plain ways to talk to it."""
import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path
from urllib.parse import urlencode

TRIVET = os.path.abspath(os.environ.get("TRIVET", "build/trivet"))
PATIENCE = 60  # Seconds before a test gives up on what must happen; never a measurement.

# Loopback is reached directly, and a token of the user's has no place in a test.
for name in [n for n in os.environ if n.lower().endswith("_proxy") or n == "TRIVET_TOKEN"]:
    del os.environ[name]

# Made-up people, and 1,000 numbers to multiply.
DATA = """@prefix : <http://example.org/> .
:ada :name "Ada" ; :knows :bob .
:bob :name "Bob"@en .
""" + "".join(f":n{i} :value {i} .\n" for i in range(1000))

PREFIX = "PREFIX : <http://example.org/> "
NAMES = PREFIX + "SELECT ?name { ?s :name ?name } ORDER BY STR(?name)"
# 10^12 rows, and the same with a filter that lets none of them out.
ENDLESS = PREFIX + "SELECT * { [] :value ?a . [] :value ?b . [] :value ?c . [] :value ?d }"
RUNAWAY = ENDLESS[:-1] + "FILTER (?a + ?b + ?c + ?d < 0) }"
# As XML it fails near its end, on a character that XML cannot carry.
FAILS_LATE = (PREFIX + 'SELECT ?a (IF(?a < 999, "", "\\u0001") AS ?text) '
              "{ [] :value ?a . [] :value ?b FILTER (?b < 20) } ORDER BY ?a")


def trivet(*arguments, **options):
    return subprocess.run([TRIVET, *map(str, arguments)], capture_output=True, text=True,
                          timeout=PATIENCE, **options)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise AssertionError("what was awaited never happened")
        time.sleep(0.01)
    return outcome


def target(path="/sparql", **parameters):
    return path + "?" + urlencode({k.replace("_", "-"): v for k, v in parameters.items()}, True)


class Reply:
    def __init__(self, response):
        self.status, self.headers, self.body = response.status, response.headers, response.read()

    @property
    def text(self):
        return self.body.decode()

    @property
    def json(self):
        return json.loads(self.body)


def read_reply(connection):
    response = http.client.HTTPResponse(connection)
    response.begin()
    return Reply(response)


class Server:
    """Serves `data`: as a store if it is writable, else straight from the Turtle file."""

    def __init__(self, *flags, data=DATA, source=None, env=None):
        self.folder = tempfile.TemporaryDirectory()
        file = Path(self.folder.name, "data.ttl")
        file.write_text(data)
        self.source = source or file
        if "--writable" in flags and not source:
            self.source = file.with_suffix(".db")
            trivet("load", self.source, file, check=True)
        self.log_path = Path(self.folder.name, "log")
        with self.log_path.open("w") as log:
            self.process = subprocess.Popen(
                [TRIVET, "serve", self.source, "--port", "0", *map(str, flags)], stderr=log,
                env={**os.environ, **(env or {})})
        self.url, port = eventually(self.announcement).groups()
        self.port = int(port)

    def announcement(self):
        assert self.process.poll() is None, self.log
        return re.search(r" at (https?://\S+:(\d+))/sparql", self.log)

    @property
    def log(self):
        return self.log_path.read_text(errors="replace")

    def stop(self):
        self.process.terminate()
        try:
            assert self.process.wait(PATIENCE) == 0, self.log[-8000:]
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.folder:
            self.stop()

    def connect(self):
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)

    def request(self, method, path, body=None, **headers):
        connection = self.connect()
        try:
            connection.request(method, path, body.encode() if isinstance(body, str) else body,
                               {k.replace("_", "-"): v for k, v in headers.items()})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def get(self, path, **headers):
        return self.request("GET", path, **headers)

    def update(self, text, path="/update", **headers):
        return self.request("POST", path, PREFIX + text, Content_Type="application/sparql-update",
                            **headers)

    def rows(self, query, **parameters):
        reply = self.get(target(query=PREFIX + query, **parameters), Accept="text/csv")
        assert reply.status == 200, reply.text
        return reply.text.splitlines()[1:]

    def send(self, data):
        """A raw connection on which the bytes have been sent."""
        connection = socket.create_connection(("127.0.0.1", self.port), PATIENCE)
        connection.sendall(data.encode() if isinstance(data, str) else data)
        return connection

    def begin(self, query, version="1.1", **parameters):
        """A raw connection with the query under way."""
        return self.send(f"GET {target(query=query, **parameters)} HTTP/{version}\r\n"
                         "Host: localhost\r\n\r\n")

    def jobs(self):
        return self.get("/queries").json

    def metric(self, name):
        return float(re.search(rf"^trivet_{re.escape(name)} (\S+)$", self.get("/metrics").text,
                               re.M)[1])


class TestCase(unittest.TestCase):
    def assertRefused(self, reply, status, cause):
        self.assertEqual(reply.status, status, reply.text)
        self.assertIn(cause, reply.text)


class ServerTest(TestCase):
    """Tests that share one server."""
    flags = ()

    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server(*cls.flags))
