"""The W3C suites that need servers: protocol, graph-store-protocol and service.

Every host and endpoint that a test names is replaced by a loopback server of this program's own.
"""
import collections
import contextlib
import http.client
import io
import os
import re
import socket
import subprocess
import sys
import tempfile
import unittest
import urllib.parse
from pathlib import Path

import rdflib
from rdflib import RDF, RDFS, Graph, Namespace
from rdflib.compare import isomorphic
from rdflib.query import Result

MF = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#")
QT = Namespace("http://www.w3.org/2001/sw/DataAccess/tests/test-query#")
UT = Namespace("http://www.w3.org/2009/sparql/tests/test-update#")
HT = Namespace("http://www.w3.org/2011/http#")
CNT = Namespace("http://www.w3.org/2011/content#")
STATUSES = {"OK": "200", "Created": "201", "NoContent": "204", "NotFound": "404",
            "StatusCode2xx": "2..", "StatusCode3xx": "3..", "StatusCode4xx": "4.."}
SUITES = ["protocol", "graph-store-protocol", "service"]
TRIVET = os.environ["TRIVET"]


def local(iri):
    return Path(urllib.parse.unquote(urllib.parse.urlparse(iri).path))


def trivet(*words, given=""):
    done = subprocess.run([TRIVET, *map(str, words)], input=given.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


@contextlib.contextmanager
def serving(store, *options):
    """Yields the server's host and port."""
    with subprocess.Popen([TRIVET, "serve", store, "--quiet", *options],
                          stderr=subprocess.PIPE, text=True) as server:
        try:
            found = (re.search(r"http://(127\.0\.0\.1:\d+)", line) for line in server.stderr)
            yield next(filter(None, found))[1]
        finally:
            server.terminate()
            complaints = server.stderr.read()
    assert server.returncode == 0, complaints


class Entry(unittest.TestCase):
    def __init__(self, manifest, iri):
        super().__init__()
        self.manifest, self.iri = manifest, iri
        self.action = manifest.value(iri, MF.action)

    def __str__(self):
        return str(self.iri)

    def runTest(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        {MF.ProtocolTest: self.check_conversation,
         MF.GraphStoreProtocolTest: self.check_conversation,
         MF.QueryEvaluationTest: self.check_federation}[self.manifest.value(self.iri, RDF.type)]()

    def items(self, node, predicate):
        return self.manifest.items(self.manifest.value(node, predicate) or RDF.nil)

    def text(self, node, predicate):
        return str(self.manifest.value(node, predicate) or "")

    # The protocols

    def check_conversation(self):
        store = self.folder / "store.db"
        for data in self.manifest.objects(self.iri, UT.graphData):
            trivet("load", store, local(self.text(data, UT.graph)),
                   "--graph", self.text(data, RDFS.label))
        host = self.enterContext(serving(store, "--writable", "--port", "0"))
        theirs = self.text(self.action, HT.connectionAuthority) + "/gsp"
        ours = host + "/store"
        self.rewrites = {theirs: ours, theirs.replace("/", "%2F"): urllib.parse.quote(ours, "")}
        for request in self.items(self.action, HT.requests):
            with contextlib.closing(http.client.HTTPConnection(host, timeout=60)) as connection:
                target = re.sub("^/sparql/", "/sparql", self.text(request, HT.absolutePath))
                target = re.sub("^/gsp", "/store", self.rewrite(target))
                connection.request(self.text(request, HT.methodName), target,
                                   self.body(request), self.headers(request))
                self.check_reply(connection.getresponse(), self.manifest.value(request, HT.resp))

    def rewrite(self, text):
        for old, new in self.rewrites.items():
            text = text.replace(old, new)
        return text

    def headers(self, message):
        return {self.text(header, HT.fieldName).lower(): self.text(header, HT.fieldValue)
                for header in self.items(message, HT.headers)}

    def body(self, message):
        body = self.manifest.value(message, HT.body)
        if body is None:
            return None
        encoding = self.text(body, CNT.characterEncoding)
        return self.rewrite(self.text(body, CNT.chars)).encode(encoding)

    def check_reply(self, reply, wanted):
        content = reply.read()
        statuses = [STATUSES[status.split("#")[-1]]
                    for status in self.manifest.objects(wanted, MF.expectedStatus)]
        self.assertRegex(str(reply.status), "|".join(statuses), content)
        for name, value in self.headers(wanted).items():
            self.assertEqual(reply.headers[name], value)
        if variable := self.text(wanted, MF.expectedLocation):
            self.assertIn("Location", reply.headers)
            self.rewrites[variable] = reply.headers["Location"]

        media_type, form = reply.headers.get_content_type(), self.text(wanted, MF.expectedFormat)
        if form in ("boolean", "tabular"):
            result = Result.parse(io.BytesIO(content), content_type=media_type)
            self.assertEqual(result.type, "ASK" if form == "boolean" else "SELECT")
            if (answer := self.manifest.value(wanted, MF.expectedBoolean)) is not None:
                self.assertEqual(result.askAnswer, answer.value)
        elif form == "RDF":
            Graph().parse(data=content, format=media_type)
        if body := self.body(wanted):
            got, expected = (Graph().parse(data=d, format=media_type) for d in (content, body))
            self.assertTrue(isomorphic(got, expected), content)

    # SERVICE

    def loopback_endpoint(self):
        """A port that stays ours, and refuses connections unless a server is started on it."""
        reserved = self.enterContext(socket.socket())
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{reserved.getsockname()[1]}/sparql"

    def read_rewritten(self, node, predicate):
        file = self.manifest.value(node, predicate)
        text = local(file).read_text() if file else ""
        text = re.sub(r"http://[\w.]+/sparql(?=[<>])", lambda m: self.endpoints[m[0]], text)
        self.assertNotRegex(text, r"(?i)SERVICE\s+(SILENT\s+)?<(?!http://127\.0\.0\.1:)")
        return text

    def store_for(self, node):
        store = self.folder / f"{node}.db"
        trivet("load", store, "-", "--format", "turtle", given=self.read_rewritten(node, QT.data))
        return store

    def check_federation(self):
        self.endpoints = collections.defaultdict(self.loopback_endpoint)
        query = self.read_rewritten(self.action, QT.query)
        stores = {self.endpoints[self.text(remote, QT.endpoint)]: self.store_for(remote)
                  for remote in self.manifest.objects(self.action, QT.serviceData)}
        own_store = self.store_for(self.action)
        allowed = [word for url in self.endpoints.values() for word in ("--allow-remote", url)]
        for url, store in stores.items():
            port = str(urllib.parse.urlparse(url).port)
            self.enterContext(serving(store, "--port", port, *allowed))
        wanted = self.read_rewritten(self.iri, MF.result).encode()
        for mode in ("auto", "relational", "native"):
            got = trivet("query", own_store, query, "--format", "xml", "--mode", mode)
            self.assertCountEqual(solutions(got), solutions(wanted), mode)


def solutions(xml):
    """rdflib respells numbers as it reads them, so they compare by value."""
    assert rdflib.NORMALIZE_LITERALS
    return [dict(row) for row in Result.parse(io.BytesIO(xml), format="xml").bindings]


def entries(file):
    manifest = Graph().parse(file)
    root = manifest.value(None, RDF.type, MF.Manifest)
    for included in manifest.items(manifest.value(root, MF.include) or RDF.nil):
        yield from entries(local(included))
    for iri in manifest.items(manifest.value(root, MF.entries) or RDF.nil):
        yield Entry(manifest, iri)


if __name__ == "__main__":
    if not os.environ.get("W3C_TESTS"):
        print("skipped: set W3C_TESTS to a checkout of w3c/rdf-tests")
        sys.exit(77)
    suites = Path(os.environ["W3C_TESTS"]).resolve() / "sparql/sparql11"
    chosen = [entry for suite in SUITES for entry in entries(suites / suite / "manifest.ttl")
              if all(word in entry.iri for word in sys.argv[1:])]
    outcome = unittest.TextTestRunner().run(unittest.TestSuite(chosen))
    sys.exit(0 if chosen and outcome.wasSuccessful() else 1)
