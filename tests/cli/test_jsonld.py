"""JSON-LD through the program: contexts on disk and on loopback servers, writing and framing."""
import gzip
import json
import unittest
import zipfile

from test_remote import RemoteTest

CONTEXT = {"@context": {"@vocab": "http://e/", "id": "@id", "knows": {"@type": "@id"}}}
CONTEXT_TEXT = json.dumps(CONTEXT).encode()
NAMED = '<http://e/a> <http://e/name> "A" .\n'
LIBRARY = """@prefix : <http://e/> .
:shelf a :Shelf ; :holds :emma, :kokoro ; :order (:kokoro :emma) .
:emma a :Book ; :title "Emma" ; :pages 474 ; :by [ :name "Austen" ] .
:kokoro a :Book ; :title "こころ"@ja, "Kokoro"@en .
"""
AWKWARD = r"""@prefix : <http://e/> . @prefix geo: <http://g/> . @prefix GO: <http://o/GO_> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
:a :p geo:x, <geo:48,16>, GO:1, 007, 1.0e0, 1.5E0, true, "x"@ar--rtl, "\u0000\"" ;
   a "literal", _:type ; :list (), (1 (2) ()), (3) ;
   :json "{\"a\":1}"^^rdf:JSON, "[ 1 ]"^^rdf:JSON, "[2]"^^rdf:JSON, "{"^^rdf:JSON .
_:loop rdf:first _:loop ; rdf:rest rdf:nil .
:b :p _:shared . :c :p _:shared . _:shared rdf:first 1 ; rdf:rest rdf:nil .
:g { :a :p (4), _:shared } :g :p 5 . _:g { :a :p 6 } :empty { }
"""


def document(context):
    return json.dumps({"@context": context, "id": "http://e/a", "name": "A"})


class Reading(RemoteTest):
    def loaded(self, *words):
        self.trivet("load", "a.db", *words)
        return self.trivet("dump", "a.db").stdout

    def test_a_context_beside_the_file(self):
        self.write("c.jsonld", json.dumps(CONTEXT))
        self.write("a.json", document("c.jsonld"))
        self.assertEqual(self.loaded("a.json"), NAMED)

    def test_a_map_replaces_the_network(self):
        site = self.site()
        self.write("c.jsonld", json.dumps(CONTEXT))
        self.write("a.jsonld", document(site.url + "/v1/c.jsonld"))
        self.write("b.jsonld", document(site.url + "/v1/../c.jsonld"))
        for entry in site.url + "/v1/=./", site.url + "/v1/c.jsonld=c.jsonld":
            self.assertEqual(self.loaded("a.jsonld", "--context-map", entry), NAMED)
        refusal = self.trivet("load", "a.db", "b.jsonld", "--context-map", site.url + "/v1/=./",
                              status=1)
        self.assertIn("out of the folder", refusal.stderr)
        self.assertEqual(site.asked, [])

    def test_a_context_is_fetched_once_and_through_a_link(self):
        site = self.site()
        site.page("/", b"<html>", "text/html",
                  Link='</c>; rel="alternate"; type="application/ld+json"')
        site.page("/c", CONTEXT_TEXT, "application/ld+json")
        with zipfile.ZipFile(self.folder / "a.zip", "w") as archive:
            for number in range(20):
                archive.writestr(f"{number}.jsonld", document(site.url + "/"))
        self.assertEqual(self.loaded("a.zip"), NAMED)
        self.assertEqual([path for path, _ in site.asked], ["/", "/c"])

    def test_a_missing_context_says_what_to_do(self):
        self.write("a.jsonld", document(self.site().url + "/c"))
        said = self.trivet("load", "a.db", "a.jsonld", status=1).stderr
        self.assertRegex(said, r"a.jsonld:1:2: cannot load the context .*404.*--context-map")

    def test_a_bad_context_or_frame_on_disk_is_named_with_its_line(self):
        self.write("bad.json", '{\n"a": 1\n"b": 2}')
        for role in "context", "frame":
            said = self.trivet("dump", "books.ttl", "--" + role, "bad.json", status=1).stderr
            self.assertRegex(said, f"cannot load the {role} <.*bad.json>: line 3: malformed")
            self.assertNotIn("--context-map", said)

    def test_contexts_in_force_have_a_limit(self):
        types = {f"T{n}": {"@id": f"x:{n}", "@context": {"p": "x:p"}} for n in range(1100)}
        self.write("a.jsonld", json.dumps({"@context": types, "@type": list(types)}))
        self.assertIn("1000 contexts", self.trivet("load", "a.db", "a.jsonld", status=1).stderr)

    def test_contexts_that_include_each_other_end(self):
        self.write("a.jsonld", '{"@context": ["a.jsonld", "a.jsonld", "a.jsonld"]}')
        self.assertIn("context overflow", self.trivet("load", "a.db", "a.jsonld", status=1).stderr)

    def test_load_takes_the_context_of_plain_json_from_a_header(self):
        site = self.site()
        site.page("/c", CONTEXT_TEXT, "application/ld+json")
        site.page("/a", b'{"id": "http://e/a", "name": "A"}', "application/json",
                  Link='<c>; rel="http://www.w3.org/ns/json-ld#context"')
        self.trivet("update", "a.db", f"LOAD <{site.url}/a>")
        self.assertEqual(self.trivet("dump", "a.db").stdout, NAMED)

    def test_a_download_may_not_name_a_local_file(self):
        site = self.site()
        self.write("c.jsonld", json.dumps(CONTEXT))
        site.page("/a", document((self.folder / "c.jsonld").as_uri()).encode(),
                  "application/ld+json")
        refusal = self.trivet("update", "a.db", f"LOAD <{site.url}/a>", status=1)
        self.assertIn("only a local file", refusal.stderr)

    def test_plain_json_needs_a_context(self):
        self.write("c.jsonld", json.dumps(CONTEXT))
        self.write("a.json", '[{"id": "http://e/a", "name": "A"}]')
        self.assertIn("--context", self.trivet("load", "a.db", "a.json", status=1).stderr)
        self.assertEqual(self.loaded("a.json", "--context", "c.jsonld"), NAMED)

    def test_losses_are_counted(self):
        self.write("a.jsonld", json.dumps([{"@id": "x:a b", "x:p": 1, "nick": 1}]
                                          + [{"nick": 1}] * 2))
        for words in ("load", "a.db", "a.jsonld"), ("query", "a.jsonld", "ASK {}"), (
                "update", "a.db", f"LOAD <{self.folder.as_uri()}/a.jsonld>"):
            self.assertRegex(self.trivet(*words).stderr,
                             'dropped 3 times: the key "nick".*\n.*dropped 1 time: .*"x:a b"')

    def test_a_large_compressed_graph_may_come_before_its_context(self):
        nodes = [{"id": f"http://e/{number}", "name": "n" * 80} for number in range(30000)]
        text = json.dumps({"@graph": nodes, "id": "http://e/g", **CONTEXT}).encode()
        (self.folder / "a.jsonld.gz").write_bytes(gzip.compress(text, 1))
        (self.folder / "a.jsonld").write_bytes(b"\xef\xbb\xbf" + text)
        for name in "a.jsonld.gz", "a.jsonld":
            counted = self.trivet("query", name, "SELECT (COUNT(*) AS ?n) { GRAPH <http://e/g> "
                                  "{ ?s <http://e/name> ?o } }").stdout
            self.assertEqual(counted.split()[-1], "30000")


class Writing(RemoteTest):
    def setUp(self):
        super().setUp()
        self.write("library.ttl", LIBRARY)

    def written(self, *words):
        return json.loads(self.trivet("query", "library.ttl", "CONSTRUCT WHERE { ?s ?p ?o }",
                                      *words).stdout)

    def framed(self, frame):
        self.write("frame.json", json.dumps({**CONTEXT, **frame}))
        result = self.written("--frame", "frame.json", "--native-types")
        self.assertEqual(result.pop("@context"), CONTEXT["@context"])
        return result

    def test_the_prefixes_in_use_make_the_context(self):
        text = self.trivet("query", "books.ttl", "PREFIX e: <http://e/> PREFIX f: <http://f/> "
                           "CONSTRUCT { e:a e:p 'x' ; a e:T ; e:q e:b ; e:p 'y'@en } {}",
                           "--format", "jsonld").stdout
        self.assertEqual(json.loads(text), {
            "@context": {"e": "http://e/"}, "@id": "e:a", "@type": "e:T",
            "e:p": ["x", {"@value": "y", "@language": "en"}], "e:q": {"@id": "e:b"}})

    def test_a_context_chooses_terms_and_containers(self):
        context = {"@base": "http://e/", "@vocab": "http://e/", "holds": {"@type": "@id"},
                   "order": {"@type": "@id", "@container": "@list"},
                   "title": {"@container": "@language"}}
        nodes = {node["@id"]: node
                 for node in self.written("--context", json.dumps(context))["@graph"]}
        self.assertEqual(nodes["shelf"], {"@id": "shelf", "@type": "Shelf",
                                          "holds": ["emma", "kokoro"], "order": ["kokoro", "emma"]})
        self.assertEqual(nodes["kokoro"]["title"], {"en": "Kokoro", "ja": "こころ"})

    def compacted(self, triples, context):
        result = json.loads(self.trivet("query", "books.ttl", "CONSTRUCT { %s } {}" % triples,
                                        "--context", json.dumps(context)).stdout)
        del result["@context"]
        return result

    def test_iris_are_relative_to_any_base(self):
        for base, iri, wanted in [
                ("http://e", "http://e/a", "a"), ("tag:e/f", "tag:e/a", "a"), ("x:", "x:a", "a"),
                ("http://e/a/../b/c", "http://e/b/d", "d"), ("http://e/a/b", "http://e/c", "../c"),
                ("http://e/a?q", "http://e/a#f", "a#f"), ("http://e/a", "http://e/a#f", "#f"),
                ("http://e/a", "http://f/a", "http://f/a"), ("http://e/", "http://e/id", "./id")]:
            result = self.compacted(f"<{iri}> <y:p> 'a'", {"@base": base, "id": "@id"})
            self.assertEqual(result["id"], wanted)

    def test_a_list_is_not_put_in_a_set(self):
        self.assertEqual(
            self.compacted("<x:a> <x:p> ('a'), 'b'", {"p": {"@id": "x:p", "@container": "@set"}}),
            {"@id": "x:a", "p": ["b"], "x:p": {"@list": ["a"]}})

    def test_a_context_on_the_web_is_named(self):
        site = self.site()
        site.page("/c", CONTEXT_TEXT, "application/ld+json")
        result = self.written("--context", site.url + "/c")
        self.assertEqual(result["@context"], site.url + "/c")
        self.assertEqual(result["@graph"][0]["name"], "Austen")

    def test_awkward_data_reads_back(self):
        self.write("a.trig", AWKWARD)
        self.trivet("load", "a.db", "a.trig")

        def summary(store):
            lines = self.trivet("dump", store).stdout.split("\n")
            trig = self.trivet("dump", store, "--format", "trig", "--stream").stdout
            return (sorted([word[:2] if word.startswith("_:") else word for word in line.split()]
                           for line in lines),
                    "<http://e/empty> { }" in trig)

        greedy = {"@vocab": "http://e/", "@language": "ar", "json": {"@type": "@json"},
                  "list": {"@container": "@list"}, "p": {"@container": "@language"}}
        for number, words in enumerate([["--format", "jsonld"], ["--native-types"], ["--expanded"],
                                        ["--context", json.dumps(greedy)]]):
            self.trivet("load", f"{number}.db", "-",
                        given=self.trivet("dump", "a.db", *words).stdout)
            self.assertEqual(summary(f"{number}.db"), summary("a.db"), words)

    def test_what_cannot_be_written_is_refused(self):
        for template, words, cause in [
                ("<x:a> <x:p> <<( <x:a> <x:p> 1 )>>", ["--format", "jsonld"], "triple term"),
                ("<x:a> <x:p> 1", ["--context", '{"x": "http://x/"}'], "confused with prefix")]:
            done = self.trivet("query", "books.ttl", "CONSTRUCT { %s } {}" % template, *words,
                               status=1)
            self.assertEqual(done.stdout, "")
            self.assertIn(cause, done.stderr)

    def test_a_frame_nests_and_fills_in(self):
        self.assertEqual(self.framed({"@type": "Shelf", "@explicit": True, "holds": {
            "@explicit": True, "@type": "Book", "pages": {"@default": 0}, "by": {}}}), {
            "id": "http://e/shelf", "@type": "Shelf", "holds": [
                {"id": "http://e/emma", "@type": "Book", "pages": 474, "by": {"name": "Austen"}},
                {"id": "http://e/kokoro", "@type": "Book", "pages": 0, "by": None}]})

    def test_a_frame_matches_values_and_follows_edges_backwards(self):
        self.assertEqual(self.framed({"@explicit": True, "title": {"@value": {}, "@language": "en"},
                                      "@reverse": {"holds": {"@embed": "@never"}}}), {
            "id": "http://e/kokoro", "@type": "Book",
            "title": {"@value": "Kokoro", "@language": "en"},
            "@reverse": {"holds": {"id": "http://e/shelf"}}})
        self.assertEqual(self.framed({"by": {"name": "Sōseki"}}), {})

    def test_a_null_takes_only_a_term_that_fits(self):
        context = {**CONTEXT["@context"], "born": {"@type": "x:date"}}
        result = self.written("--frame", json.dumps({
            "@context": context, "@type": "Shelf", "@explicit": True, "born": {}, "knows": {}}))
        self.assertEqual([key for key in result if result[key] is None], ["http://e/born", "knows"])

    def test_a_node_in_a_property_index_stays_an_object(self):
        index = {"@type": "@id", "@container": "@index", "@index": "title"}
        self.write("library.ttl", "@prefix : <http://e/> . :a :holds :b . :b :title 'B' .")
        result = self.written("--frame", json.dumps({
            "@context": {"@vocab": "http://e/", "holds": index}, "holds": {}}))
        self.assertEqual(result["holds"], {"B": {"@id": "http://e/b"}})

    def test_a_frame_sees_graphs_and_the_lists_in_them(self):
        self.write("a.trig", "<x:a> <x:in> <x:g> ."
                   "<x:g> { <x:b> <x:p> ('c') } <x:h> { <x:b> a <x:T> }")
        for frame, wanted in [
                ({"@id": "x:h"}, {"@id": "x:h"}),
                ({"@id": "x:a", "x:in": {"@graph": {}}}, {"@id": "x:a", "x:in": {
                    "@id": "x:g", "@graph": [{"@id": "x:b", "x:p": {"@list": ["c"]}}]}}),
                ({"@graph": {"@type": "x:T"}, "@explicit": True}, {"@graph": [
                    {"@id": "x:a"}, {"@id": "x:g"},
                    {"@id": "x:h", "@graph": [{"@id": "x:b", "@type": "x:T"}]}]})]:
            done = self.trivet("dump", "a.trig", "--frame", json.dumps({"@context": {}, **frame}))
            self.assertEqual(json.loads(done.stdout), wanted)

    def test_what_a_frame_ignores_is_reported(self):
        said = self.trivet("dump", "library.ttl", "--frame",
                           '{"nick": {}, "x:p": ["a", "b"]}').stderr
        self.assertRegex(said, '"nick" is ignored.*\n.*"x:p" has several patterns')

    def test_a_frame_refuses_endless_nesting(self):
        self.write("library.ttl", "".join(f"<x:{n}> <x:p> <x:{n + 1}> .\n" for n in range(300)))
        self.assertIn("200 deep", self.trivet("query", "library.ttl", "CONSTRUCT WHERE {?s ?p ?o}",
                                              "--frame", '{"@id": "x:0"}', status=1).stderr)


del RemoteTest

if __name__ == "__main__":
    unittest.main()
