#!/usr/bin/python3
"""The SPARQL Protocol and the Graph Store Protocol, on the wire."""
import gzip
import unittest
from pathlib import Path
from urllib.parse import urlencode

from harness import NAMES, PREFIX, ServerTest, eventually, read_reply, target

FORM = "application/x-www-form-urlencoded"
MANY = PREFIX + "SELECT * { ?s :value ?a . [] :value ?b FILTER (?b < 20) }"
TRIPLE = "<http://example.org/s> <http://example.org/p> <http://example.org/o> .\n"
QUAD = TRIPLE[:-2] + "<http://example.org/g> .\n"


class Queries(ServerTest):
    flags = ["--writable"]

    def test_the_three_ways_to_ask(self):
        for reply in [
                self.server.get(target(query=NAMES, format="csv", unknown="ignored")),
                self.server.request("POST", "/sparql/?format=csv", urlencode({"query": NAMES}),
                                    Content_Type=FORM + "; charset=UTF-8"),
                self.server.request("POST", "/sparql?", NAMES, Accept="text/csv",
                                    Content_Type="application/sparql-query")]:
            self.assertEqual(reply.text, "name\r\nAda\r\nBob\r\n")
            self.assertEqual(reply.headers["Content-Type"], "text/csv; charset=utf-8")

    def test_several_accept_lines(self):
        with self.server.send(f"GET {target(query=NAMES)} HTTP/1.1\r\nHost: localhost\r\n"
                              "Accept: image/png\r\nAccept: text/csv\r\n\r\n") as connection:
            self.assertEqual(read_reply(connection).text, "name\r\nAda\r\nBob\r\n")

    def test_small_results_have_a_length_and_large_ones_stream(self):
        for query, header in [(NAMES, "Content-Length"), (MANY, "Transfer-Encoding")]:
            plain = self.server.get(target(query=query))
            packed = self.server.get(target(query=query), Accept_Encoding="gzip")
            self.assertIn(header, plain.headers)
            self.assertEqual(packed.headers["Content-Encoding"], "gzip")
            self.assertEqual(sorted(gzip.decompress(packed.body)), sorted(plain.body))
        self.assertEqual(len(plain.json["results"]["bindings"]), 20000)

    def test_nothing_follows_the_headers_of_a_head(self):
        for path in [target(query=MANY), target(query=NAMES), "/nowhere"]:
            with self.server.send(f"HEAD {path} HTTP/1.1\r\nHost: localhost\r\n\r\n"
                                  "GET /health HTTP/1.0\r\n\r\n") as connection:
                with connection.makefile("rb") as stream:
                    head, _, rest = stream.read().partition(b"\r\n\r\n")
            closes = b"connection: close" in head.lower()
            self.assertEqual(rest[:5], b"" if closes else b"HTTP/")

    def test_a_url_of_64_kb(self):
        self.assertEqual(self.server.rows(f'SELECT (STRLEN("{"x" * 65536}") AS ?n) {{}}'),
                         ["65536"])

    def test_a_url_with_10000_parameters(self):
        self.assertEqual(self.server.rows("SELECT (1 AS ?n) {}", x=[""] * 9999), ["1"])
        graphs = [f"urn:g{i}" for i in range(4000)]
        self.assertEqual(self.server.rows("SELECT * { ?s ?p ?o }", named_graph_uri=graphs), [])
        self.assertRefused(self.server.get(target(query="ASK {}", x=[""] * 10000)), 400, "10000")

    def test_absolute_form_targets_name_the_host(self):
        base = target(query="SELECT (<> AS ?base) {}", format="csv")
        for url, host, status, text in [
                ("http://localhost:81" + base, "other.example", 200, "http://localhost:81/sparql"),
                ("HTTPS://[::1]" + base, "localhost", 200, "[::1]/sparql"),
                ("http://localhost?a=/b", "localhost", 200, "<title>"),
                ("http://other.example" + base, "localhost", 403, "other.example"),
                ("http://user@localhost" + base, "localhost", 400, "host name"),
                ("http://" + base, "localhost", 400, "host name")]:
            with self.server.send(f"GET {url} HTTP/1.1\r\nHost: {host}\r\n\r\n") as connection:
                self.assertRefused(read_reply(connection), status, text)

    def test_ascii_may_be_labelled_with_any_charset_that_extends_it(self):
        for charset, word, status in [("ISO-8859-1", "e", 200), ('"windows-1252"', "e", 200),
                                      ("latin1", "e", 200), ("UTF-8", "é", 200),
                                      ("ISO-8859-1", "é", 415), ("UTF-16", "e", 415)]:
            query = f'ASK {{ FILTER("{word}") }}'
            for kind, body in [(FORM, urlencode({"query": query})),
                               ("application/sparql-query", query)]:
                reply = self.server.request("POST", "/sparql", body,
                                            Content_Type=f"{kind}; charset={charset}")
                self.assertEqual(reply.status, status, reply.text)

    def test_dollar_parameters_bind_variables(self):
        query, ada = "SELECT ?s ?name { ?s :name ?name }", "http://example.org/ada"
        for bindings, rows in [({"$s": f"<{ada}>"}, [ada + ",Ada"]),
                               ({"$name": '"Bob"@en', "$unused": "1"},
                                ["http://example.org/bob,Bob"]),
                               ({"$s": ":ada", "$name": '"Bob"@en'}, [])]:
            self.assertEqual(self.server.rows(query, **bindings), rows)
        for value, cause in [(ada, "$s: "),
                             ("1 . } ; DROP ALL ; INSERT DATA { <x:a> <x:b> 1", "$s"),
                             (["1", "2"], "twice"), ("1\0002", "NUL"), ("", "empty")]:
            self.assertRefused(self.server.get(target(query=PREFIX + query, **{"$s": value})),
                               400, cause)

    def test_bindings_confine_an_update(self):
        self.server.update("INSERT DATA { :x :bound 1 . :y :bound 1 }")
        delete = "DELETE WHERE { ?s :bound ?o }"
        self.assertRefused(self.server.update(delete, "/update?$S=:x"), 400, "no variable ?S")
        for subject in [":x", ":y"]:
            self.assertEqual(self.server.update(delete, "/update?$s=" + subject).json["removed"], 1)

    def test_the_endpoint_is_the_base(self):
        self.assertEqual(self.server.rows("SELECT (<#a> AS ?iri) {}"),
                         [self.server.url + "/sparql#a"])

    def test_dataset_parameters(self):
        self.addCleanup(self.server.update, "DROP NAMED")
        self.server.update("INSERT DATA { GRAPH :g { :s :p 1 } GRAPH :h { :s :p 2 } }")
        g, h = "http://example.org/g", "http://example.org/h"
        self.assertEqual(self.server.rows("SELECT ?o { ?s ?p ?o } ORDER BY ?o",
                                          default_graph_uri=[g, h]), ["1", "2"])
        self.assertEqual(self.server.rows("SELECT ?o { GRAPH ?g { ?s ?p ?o } }",
                                          named_graph_uri=h), ["2"])
        everywhere = "SELECT ?o { ?s ?p ?o FILTER EXISTS { GRAPH ?g { ?s ?p ?o } } }"
        self.assertEqual(self.server.rows(everywhere), [])
        merged = self.server.rows(everywhere, union_default_graph="true")
        self.assertLessEqual({"1", "2"}, set(merged))
        reply = self.server.update("INSERT { GRAPH :i { ?s ?p ?o } } WHERE { ?s ?p ?o }",
                                   target(using_graph_uri=g), Accept="image/png")
        self.assertEqual(reply.json, {"added": 1, "removed": 0})

    def test_modes_joins_and_plans(self):
        query = "SELECT ?name { :ada :knows ?x . ?x :name ?name }"
        for choice in [{"mode": "native"}, {"mode": "relational"}, {"join": "hash"}]:
            self.assertEqual(self.server.rows(query, **choice), ["Bob"])
        explained = self.server.get(target(query=PREFIX + query, explain="true")).json
        profiled = self.server.get(target(query=PREFIX + query, profile="true", join="hash"))
        self.assertIn("estimate", explained["plan"])
        self.assertNotIn("rows", explained["plan"])
        self.assertEqual((profiled.json["rows"], profiled.json["plan"]["rows"]), (1, 1))
        self.assertIn("hash", profiled.text.lower())

    def test_why_empty(self):
        ask = {"why-empty": "true"}
        report = self.server.get(target(query=PREFIX + "ASK { ?s :nmae ?n }", **ask)).json
        self.assertEqual((report["verdict"], report["findings"][0]["cause"], report["correction"]),
                         ("explained", "iri", PREFIX + "ASK { ?s :name ?n }"))
        self.assertEqual(self.server.get(target(query=NAMES, **ask)).json,
                         {"verdict": "has-answer", "findings": []})
        self.assertRefused(self.server.update("DROP ALL", "/update?why-empty=true"), 400, "queries")

    def test_compare(self):
        query = PREFIX + "SELECT ?name { :ada :knows ?x . ?x :name ?name }"
        report = self.server.get(target("/compare", query=query)).json
        self.assertEqual([s["rows"] for s in report["strategies"]], [1] * 6)

    def test_errors_name_their_cause(self):
        get, request = self.server.get, self.server.request
        for reply, status, cause in [
                (get(target(query="ASK {\n  ?s ?p }")), 400, "line 2, column 9"),
                (get(target(query=["ASK {}", "ASK {}"])), 400, "only one"),
                (get(target(query="ASK {}", mode="fast")), 400, "relational"),
                (get(target(query="ASK {}", default_graph_uri="g")), 400, "absolute IRI"),
                (get(target(query=NAMES), Accept="text/turtle"), 406, "text/csv"),
                (get(target(update="DROP ALL")), 400, "POST"),
                (self.server.update("DROP ALL", "/update?explain=true"), 400, "queries"),
                (request("POST", "/sparql", NAMES, Content_Type=FORM), 400, "query="),
                (request("POST", "/sparql", NAMES, Content_Type="text/plain"), 415, FORM),
                (request("PUT", "/sparql"), 405, "PUT"),
                (get("/nowhere"), 404, "/sparql")]:
            self.assertRefused(reply, status, cause)
        self.assertEqual(len(self.server.rows(NAMES)), 2)

    def test_the_workbench_has_its_files_and_its_libraries(self):
        for path, kind in [("/", "text/html"), ("/ui/query/view.js", "text/javascript"),
                           ("/ui/lib/d3.js", "text/javascript"), ("/ui/style/base.css", "text/css"),
                           ("/ui/lib/coastlines.shp", "application/octet-stream")]:
            reply = self.server.get(path)
            self.assertEqual((reply.status, reply.headers.get_content_type()), (200, kind))
            self.assertEqual(self.server.get(path, If_None_Match=reply.headers["ETag"]).status, 304)
        for path in "/ui", "/ui/query", "/ui/../assets.c":
            self.assertRefused(self.server.get(path), 404, "no such file")

    def test_a_browser_is_sent_to_the_workbench(self):
        reply = self.server.get("/sparql", Accept="text/html,*/*;q=0.8")
        self.assertEqual((reply.status, reply.headers["Location"]), (303, "./"))


def multipart(*parts):
    return b"".join(b'--cut\r\nContent-Disposition: form-data; name="f"; filename="%s"\r\n'
                    b"Content-Type: application/octet-stream\r\n\r\n%s\r\n" % (name.encode(), data)
                    for name, data in parts) + b"--cut--\r\n"


class GraphStore(ServerTest):
    flags = ["--writable"]

    def setUp(self):
        self.assertEqual(self.server.request("DELETE", "/store?dataset").status, 200)

    def write(self, method, path, body, content_type="text/turtle", **headers):
        return self.server.request(method, path, body, Content_Type=content_type, **headers)

    def read(self, path):
        return self.server.get(path, Accept="application/n-quads").text

    def test_the_life_of_a_graph(self):
        direct, indirect = "/store/a%20b", target("/store", graph=self.server.url + "/store/a%20b")
        self.assertEqual(self.server.request("HEAD", direct).status, 404)
        self.assertEqual(self.write("PUT", direct, "<#s> <#p> 1 .").status, 201)
        self.assertIn("/store/a%20b#s>", self.read(indirect))
        self.assertEqual(self.write("PUT", indirect, TRIPLE).json,
                         {"read": 1, "added": 1, "removed": 1})
        self.assertEqual(self.read(direct), TRIPLE)
        self.assertEqual(self.write("POST", direct, TRIPLE + "<s> <p> 2 .").json["added"], 1)
        self.assertEqual(self.write("PUT", direct, "").status, 200)
        self.assertEqual(self.read(direct), "")
        self.assertEqual([self.server.request("DELETE", direct).status for _ in range(2)],
                         [200, 404])

    def test_an_upload_is_warned_of_rdf_star(self):
        reply = self.write("PUT", "/store/star", "<< <s> <p> <o> >> <q> 1 .")
        self.assertIn("RDF-star", reply.json["warnings"][0])

    def test_a_bare_post_makes_a_graph_of_triples_and_adds_quads(self):
        made = self.write("POST", "/store", TRIPLE)
        self.assertEqual(made.status, 201)
        self.assertEqual(self.read(made.headers["Location"].removeprefix(self.server.url)), TRIPLE)
        self.assertEqual(self.write("POST", "/store", QUAD, "application/n-quads").status, 200)
        self.assertEqual(len(self.read("/store").splitlines()), 2)
        self.write("PUT", "/store", TRIPLE, "application/n-quads")
        self.assertEqual(self.read("/store"), TRIPLE)

    def test_multipart_and_compressed_uploads(self):
        body = multipart(("a.TTL", TRIPLE.encode()), ("b.nq.gz", gzip.compress(QUAD.encode())),
                         ("/etc/empty.nt", b""))
        self.assertEqual(self.write("POST", "/store?dataset", body,
                                    "multipart/form-data; boundary=cut").json["added"], 2)
        self.assertEqual(sorted(self.read("/store").splitlines(True)), sorted([TRIPLE, QUAD]))
        self.write("PUT", "/store/z", gzip.compress(TRIPLE.encode()), Content_Encoding="gzip")
        self.assertEqual(self.read("/store/z"), TRIPLE)

    def test_multipart_as_java_and_dotnet_clients_write_it(self):
        body = ("--cut\r\nContent-Disposition: form-data; name=f; filename=a.nt\r\n\r\n"
                f"{TRIPLE}\r\n--cut--\r\nan epilogue\r\n")
        self.write("PUT", "/store/m", body, "multipart/form-data; boundary=cut; charset=UTF-8")
        self.assertEqual(self.read("/store/m"), TRIPLE)

    def test_a_refused_write_changes_nothing(self):
        self.write("PUT", "/store?default", TRIPLE)
        two = multipart(("good.ttl", b"<s> <p> 1 ."), ("bad.ttl", b"\n<s> <p> ."))
        parts = "multipart/form-data; boundary=cut"
        for reply, status, cause in [
                (self.write("PUT", "/store?default", two, parts), 400, "bad.ttl: line 2, column 9"),
                (self.write("PUT", "/store?default", two[:90], parts), 400, "last boundary"),
                (self.write("PUT", "/store?default", QUAD, "application/n-quads"), 400, "graph"),
                (self.write("PUT", "/store?default", TRIPLE, FORM), 415, "text/turtle"),
                (self.write("PUT", "/store", "<s> <p> 1 ."), 400, "?default"),
                (self.write("PUT", "/store?default&graph=urn:g", ""), 400, "more than one"),
                (self.server.request("DELETE", "/store?grpah=urn:g"), 400, "?graph="),
                (self.server.request("DELETE", "/store?graph="), 400, "absolute IRI"),
                (self.server.request("DELETE", "/store/"), 400, "?graph="),
                (self.write("DELETE", "/store", "graph=urn:g", FORM), 400, "?graph="),
                (self.write("POST", "/update?default-graph-uri=urn:g", "update=CLEAR+ALL", FORM),
                 400, "using-graph-uri"),
                (self.write("PUT", target("/store", graph="urn:g>; DROP ALL #"), ""), 400, "IRI")]:
            self.assertRefused(reply, status, cause)
        self.assertEqual(self.read("/store"), TRIPLE)

    def test_a_slow_upload_holds_no_lock_and_an_abandoned_one_leaves_nothing(self):
        with self.server.send("PUT /store/slow HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999"
                              "\r\nContent-Type: text/turtle\r\n\r\n" + TRIPLE):
            self.assertEqual(self.write("PUT", "/store?default", TRIPLE).status, 200)
        eventually(lambda: "PUT /store/slow" in self.server.log)
        self.assertEqual(self.read("/store"), TRIPLE)

    def test_local_files_are_out_of_reach(self):
        file = Path(self.server.folder.name, "data.ttl")
        self.assertEqual(self.server.update(f"LOAD <{file.as_uri()}>").status, 403)
        self.write("POST", "/store?default", multipart((str(file), b"")),
                   "multipart/form-data; boundary=cut")
        self.assertEqual(self.read("/store"), "")


if __name__ == "__main__":
    unittest.main()
