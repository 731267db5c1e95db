"""/shacl."""
import gzip
import re
import unittest

from harness import RUNAWAY, Server, ServerTest, TestCase, target, trivet

PREFIXES = "PREFIX : <http://example.org/> PREFIX sh: <http://www.w3.org/ns/shacl#> "
SHAPES = PREFIXES + """:S sh:targetSubjectsOf :name ;
    sh:property [ sh:path :name ; sh:languageIn ("en") ] ."""
TURTLE = "text/turtle"


def post(server, shapes=SHAPES, headers=None, **parameters):
    return server.request("POST", target("/shacl", **parameters), shapes,
                          **{"Content_Type": TURTLE, **(headers or {})})


class Shacl(ServerTest):
    flags = ("--max-body", "1M", "--max-depth", "20")

    def test_a_read_only_server_gives_the_report_in_the_format_asked_for(self):
        reply = post(self.server)
        self.assertEqual((reply.status, reply.headers.get_content_type()), (200, TURTLE))
        self.assertRegex(reply.text, r"(?s)sh:conforms false.*sh:focusNode :ada")
        for kind in "application/n-triples", "application/ld+json", "application/rdf+xml":
            reply = post(self.server, headers={"Accept": kind})
            self.assertEqual(reply.headers.get_content_type(), kind)
            self.assertIn("LanguageInConstraintComponent", reply.text)
        self.assertEqual(post(self.server, headers={"Accept": "image/png"}).status, 406)
        self.assertEqual(self.server.request("DELETE", "/shacl").status, 405)

    def test_a_target_is_validated_alone(self):
        self.assertIn("sh:conforms true", post(self.server, target="http://example.org/bob").text)
        self.assertIn("sh:conforms false", post(self.server, target=":ada").text)
        self.assertIn("nothing was validated", post(self.server, target=":n1").text)
        self.assertRefused(post(self.server, target="no iri"), 400, "focus node")

    def test_bad_shapes_are_refused(self):
        self.assertRefused(post(self.server, "<a> <b>"), 400, "line 1")
        broken = SHAPES + " :S sh:minCount 1 ."
        self.assertRefused(post(self.server, broken), 400, ":S is ill-formed")
        self.assertRegex(post(self.server, broken, lenient="true").text, 'comment "left out: :S')
        self.assertRefused(post(self.server, headers={"Content_Type": "image/png"}), 415, "send")

    def test_the_limits_of_a_query_hold(self):
        self.assertRefused(post(self.server, SHAPES + " " * (1 << 20)), 413, "--max-body")
        packed = gzip.compress((PREFIXES + ":s :p 1" + ",1" * 3_000_000 + " .").encode())
        self.assertRefused(post(self.server, packed, {"Content_Encoding": "gzip"}), 400,
                           "more than 2000000 triples")
        deep = f" :S sh:sparql [ sh:select 'SELECT $this {'{' * 30}{'}' * 30}' ] ."
        self.assertEqual(post(self.server, SHAPES + deep).status, 400)
        endless = RUNAWAY.replace("SELECT *", "SELECT $this")
        self.assertRefused(post(self.server, SHAPES + f" :S sh:sparql [ sh:select '{endless}' ] .",
                                timeout=0.3), 504, "time limit")

    def test_the_shapes_cannot_make_the_server_fetch(self):
        elsewhere = f"{self.server.url}/sparql"
        query = f"SELECT ?this {{ SERVICE <{elsewhere}> {{ ?this ?p ?o }} }}"
        shapes = PREFIXES + f":S sh:target [ sh:select '{query}' ] ."
        self.assertEqual(post(self.server, shapes).status, 403)
        self.assertIn(post(self.server, f'{{"@context": "{elsewhere}"}}',
                           {"Content_Type": "application/ld+json"}).status, (400, 403))
        self.assertNotRegex(self.server.log, "(GET|POST) /sparql")


class OwnServer(TestCase):
    def test_a_graph_is_chosen_as_in_fuseki(self):
        with Server("--writable") as server:
            server.update("INSERT DATA { GRAPH :g { :eve :name 1 } GRAPH :h { :max :name 2 } }")
            for graph, failing in (("default", ["ada"]), ("http://example.org/g", ["eve"]),
                                   ("union", ["eve", "max"])):
                text = post(server, graph=graph).text
                self.assertCountEqual(re.findall(r"sh:focusNode :(\w+)", text), failing)
            self.assertRefused(post(server, graph="x:none"), 404, "no graph <x:none>")
            self.assertRefused(post(server, graph=["x:a", "x:b"]), 400, "more than one")
            self.assertRefused(post(server, graph=""), 400, "absolute IRI")

    def test_a_get_takes_the_shapes_from_the_store(self):
        shape = ":S sh:targetSubjectsOf :name ; sh:nodeKind sh:Literal"
        with Server("--writable") as server:
            def report(**parameters):
                return server.get(target("/shacl", **parameters))

            server.request("POST", "/store?graph=x:shapes", PREFIXES + shape + " .",
                           Content_Type=TURTLE)
            self.assertIn("nothing was validated", report().text)
            self.assertIn("sh:focusNode :ada", report(shapes_graph="x:shapes").text)
            self.assertIn("sh:focusNode :ada", report(union_default_graph="true").text)
            self.assertRefused(report(shapes_graph="x:none"), 404, "no graph <x:none>")

    def test_conclusions_are_data_unless_they_are_left_out(self):
        data = PREFIXES + """:nick <http://www.w3.org/2000/01/rdf-schema#subPropertyOf> :name .
            :eve :nick 1 ."""
        with Server("--writable", data=data) as server:
            trivet("reason", server.source, "--rules", "rdfs", check=True)
            self.assertIn("sh:conforms false", post(server).text)
            self.assertIn("sh:conforms true", post(server, infer="false").text)


if __name__ == "__main__":
    unittest.main()
