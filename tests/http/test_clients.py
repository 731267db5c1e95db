#!/usr/bin/python3
"""Real clients, unmodified: curl, SPARQLWrapper and rdflib. Also the service description."""
import subprocess
import unittest
from pathlib import Path

import SPARQLWrapper as wrapper
from rdflib import RDF, VOID, XSD, Graph, Literal, Namespace, URIRef
from rdflib.compare import isomorphic
from rdflib.plugins.stores.sparqlstore import SPARQLUpdateStore

from harness import FAILS_LATE, NAMES, PREFIX, Server, ServerTest, trivet

EX = Namespace("http://example.org/")
SD = Namespace("http://www.w3.org/ns/sparql-service-description#")
TOKEN = "s3cret"
FRIENDS = PREFIX + "CONSTRUCT WHERE { ?a :knows ?b }"


class Clients(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.server = cls.enterClassContext(Server("--writable", env={"TRIVET_TOKEN": TOKEN}))
        cls.endpoint = cls.server.url + "/sparql"

    def curl(self, *arguments):
        return subprocess.run(["curl", "-q", "-sS", *arguments], capture_output=True, text=True)

    def test_curl_queries(self):
        run = self.curl(self.endpoint, "--compressed", "-d", "format=csv", "-d",
                        "query=" + PREFIX + "SELECT ?s { ?s :value ?v FILTER (?v=7) }")
        self.assertEqual(run.stdout, "s\nhttp://example.org/n7\n")

    def test_curl_sees_a_broken_reply(self):
        run = self.curl(self.endpoint, "-o", "/dev/null", "-d", "format=xml", "-d",
                        "query=" + FAILS_LATE)
        self.assertEqual(run.returncode, 18, run.stderr)

    def test_curl_uploads(self):
        file = Path(self.server.folder.name, "large.nt")
        file.write_text("# " + "padding" * 200_000 + "\n<urn:s> <urn:p> <urn:o> .\n")
        store = self.server.url + "/store"
        for arguments in [[store + "/a", "-T", file, "-H", "Content-Type: application/n-triples",
                           "--anyauth", "-u", ":" + TOKEN],
                          [store + "/b", "-F", f"file=@{file}", "--oauth2-bearer", TOKEN]]:
            self.assertIn('"added": 1', self.curl(*arguments).stdout)

    def ask_wrapper(self, query, return_format, method=wrapper.GET):
        client = wrapper.SPARQLWrapper(self.endpoint, returnFormat=return_format)
        client.setMethod(method)
        client.setQuery(query)
        return client.queryAndConvert()

    def test_sparqlwrapper_queries(self):
        for method in [wrapper.GET, wrapper.POST]:
            rows = self.ask_wrapper(NAMES, wrapper.JSON, method)["results"]["bindings"]
            self.assertEqual(rows[1]["name"], {"type": "literal", "value": "Bob", "xml:lang": "en"})
        document = self.ask_wrapper(NAMES, wrapper.XML)
        self.assertEqual(len(document.getElementsByTagName("result")), 2)
        self.assertEqual(self.ask_wrapper(NAMES, wrapper.CSV), b"name\r\nAda\r\nBob\r\n")
        self.assertEqual(self.ask_wrapper(NAMES, wrapper.TSV), b'?name\n"Ada"\n"Bob"@en\n')
        for graph in [self.ask_wrapper(FRIENDS, wrapper.XML),
                      Graph().parse(data=self.ask_wrapper(FRIENDS, wrapper.TURTLE), format="ttl"),
                      Graph().parse(data=self.ask_wrapper(FRIENDS, wrapper.N3), format="n3")]:
            self.assertEqual(list(graph), [(EX.ada, EX.knows, EX.bob)])

    def test_sparqlwrapper_updates(self):
        client = wrapper.SPARQLWrapper(self.endpoint)
        client.setMethod(wrapper.POST)
        client.setCredentials("anyone", TOKEN)
        for way in [wrapper.URLENCODED, wrapper.POSTDIRECTLY]:
            client.setRequestMethod(way)
            client.setQuery(PREFIX + f'INSERT DATA {{ :wrapper :sent "{way} é" }}')
            client.query().response.close()
        self.assertEqual(sorted(self.server.rows("SELECT ?o { :wrapper :sent ?o }")),
                         ["postdirectly é", "urlencoded é"])

    def test_rdflib_store(self):
        store = SPARQLUpdateStore(self.endpoint, self.endpoint, auth=("anyone", TOKEN))
        graph = Graph(store, identifier=EX.rdflib)
        values = {Literal('a "quoted"\nline', lang="en"), Literal("2024-02-29", datatype=XSD.date),
                  EX.other}
        for value in values:
            graph.add((EX.s, EX.p, value))
        self.assertEqual(set(graph.objects(EX.s, EX.p)), values)
        self.assertEqual([row.s for row in graph.query("SELECT ?s { ?s ?p ?o }",
                                                       initBindings={"o": EX.other})], [EX.s])
        graph.remove((None, None, EX.other))
        self.assertEqual(len(graph), 2)
        graph.update("DELETE WHERE { ?s ?p ?o }")
        self.assertEqual(len(graph), 0)
        self.assertEqual(len(self.server.rows(NAMES)), 2)


class ServiceDescription(ServerTest):
    """The three W3C tests that come without an action."""
    flags = ["--union-default-graph"]

    def description(self, media_type="text/turtle"):
        reply = self.server.get("/sparql", Accept=media_type)
        return Graph().parse(data=reply.body, format=reply.headers.get_content_type())

    def test_get_returns_rdf(self):
        for media_type in ["*/*", "application/rdf+xml", "text/turtle;q=0.6,text/html;q=0.2"]:
            self.assertTrue(isomorphic(self.description(media_type), self.description()))

    def test_it_names_the_endpoint(self):
        self.assertEqual(list(self.description().objects(None, SD.endpoint)),
                         [URIRef(self.server.url + "/sparql")])

    def test_it_conforms_to_the_schema(self):
        graph = self.description()
        service, = graph.subjects(RDF.type, SD.Service)
        self.assertEqual(set(graph.objects(service, SD.supportedLanguage)),
                         {SD.SPARQL10Query, SD.SPARQL11Query})
        self.assertEqual(set(graph.objects(service, SD.feature)),
                         {SD.EmptyGraphs, SD.UnionDefaultGraph})
        self.assertEqual(set(graph.predicates(service)), {
            RDF.type, SD.endpoint, SD.supportedLanguage, SD.resultFormat, SD.feature,
            SD.defaultEntailmentRegime, SD.defaultDataset})
        dataset = graph.value(service, SD.defaultDataset, any=False)
        self.assertIn((dataset, RDF.type, SD.Dataset), graph)
        self.assertIn((graph.value(dataset, SD.defaultGraph, any=False), RDF.type, SD.Graph), graph)


class Void(unittest.TestCase):
    DATA = """@prefix : <http://example.org/> .
        :ada a :Person ; :name "Ada" ; :wrote :notes . :notes a :Book ."""
    # The parts of VoID from which SIB's editor completes queries.
    LINKS = """PREFIX void: <http://rdfs.org/ns/void#> PREFIX ext: <http://ldf.fi/void-ext#>
        SELECT ?class ?property ?target {
          [] void:class ?class; void:propertyPartition ?part . ?part void:property ?property;
             (void:classPartition/void:class)|(ext:datatypePartition/ext:datatype) ?target }"""

    def test_the_schema_is_at_its_own_address_and_in_the_service_description(self):
        with Server(data=self.DATA) as server:
            for path in ("/sparql", "/.well-known/void"):
                void = Graph().parse(data=server.get(path, Accept="text/turtle").body)
                self.assertCountEqual(map(tuple, void.query(self.LINKS)), [
                    (EX.Person, EX.name, XSD.string), (EX.Person, EX.wrote, EX.Book)])
            dataset = URIRef(server.url + "/.well-known/void#dataset")
            self.assertEqual(void.value(dataset, VOID.sparqlEndpoint),
                             URIRef(server.url + "/sparql"))

    def test_conclusions_can_be_left_out(self):
        data = self.DATA + ":Book <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Work ."
        with Server("--writable", data=data) as server:
            trivet("reason", server.source, "--rules", "rdfs", check=True)
            self.assertIn(":Work", server.get("/.well-known/void").text)
            self.assertNotIn(":Work", server.get("/.well-known/void?infer=false").text)


if __name__ == "__main__":
    unittest.main()
