"""JSON-LD over HTTP. One server plays the host of a context for another."""
import json
import unittest

from harness import Server, TestCase, target

TYPE = "application/ld+json"
GRAPH = target("/store", graph="http://e/new")
NODE = {"@id": "x:a", "x:p": "b"}


class JsonLd(TestCase):
    def test_a_graph_goes_in_and_comes_out(self):
        with Server("--writable") as server:
            reply = server.request("PUT", GRAPH, json.dumps({**NODE, "nick": 1}), Content_Type=TYPE)
            self.assertEqual((reply.status, reply.json["added"]), (201, 1))
            self.assertIn('"nick"', reply.json["warnings"][0])
            reply = server.get(GRAPH, Accept=TYPE)
            self.assertEqual((reply.headers["Content-Type"], reply.json), (TYPE, NODE))
            expanded = TYPE + ';profile="http://www.w3.org/ns/json-ld#expanded"'
            self.assertEqual(server.get(GRAPH, Accept=expanded).json,
                             [{"@id": "x:a", "x:p": [{"@value": "b"}]}])
            self.assertRefused(server.request("PUT", GRAPH, '{"a": 1}',
                                              Content_Type="application/json"), 400, "JSON, not")
            self.assertRefused(server.request("PUT", GRAPH, '{"@id": "x:g", "@graph": []}',
                                              Content_Type=TYPE), 400, "names a graph")

    def test_a_body_that_is_all_dropped_replaces_nothing(self):
        with Server("--writable") as server:
            server.request("PUT", GRAPH, json.dumps(NODE), Content_Type="application/x-ndjson")
            self.assertRefused(server.request("PUT", GRAPH, '{"error": 404}', Content_Type=TYPE),
                               400, 'the key "error"')
            self.assertEqual(server.get(GRAPH, Accept=TYPE).json, NODE)

    def test_a_layout_chooses_json_ld_if_the_client_takes_it(self):
        with Server() as server:
            for layout in {"frame": "{}"}, {"context": "{}"}, {"native-types": "true"}:
                url = target(query="CONSTRUCT { <x:a> <x:p> 'b' } {}", **layout)
                for accept in ("application/json", "application/json, text/plain, */*",
                               "text/html, */*;q=0.8", "text/turtle, " + TYPE):
                    self.assertEqual(server.get(url, Accept=accept).json, NODE)
                reply = server.get(url, Accept="text/turtle")
                self.assertIn("turtle", reply.headers["Content-Type"])

    def test_a_query_takes_a_frame(self):
        with Server() as server:
            frame = {"@context": {"p": "x:p"}, "@id": "x:a"}
            reply = server.get(target(query="CONSTRUCT { <x:a> <x:p> [ <x:p> 'b' ] } {}",
                                      frame=json.dumps(frame)))
            self.assertEqual(reply.json, {**frame, "p": {"p": "b"}})
            self.assertRefused(server.get(target(query="DESCRIBE <x:a>", frame="{")), 400, "frame")

    def test_only_allowed_contexts_are_fetched(self):
        with Server() as host:
            url = host.url + target(query="CONSTRUCT {} {}", context='{"p": "x:p"}')
            body = json.dumps({"@context": url, "@id": "x:a", "p": "b"})
            with Server("--writable") as server:
                self.assertRefused(server.request("PUT", GRAPH, body, Content_Type=TYPE),
                                   403, "--allow-remote")
                for refused in url, host.source.as_uri():
                    self.assertRefused(server.get(target("/store", context=refused)),
                                       403, "cannot load the context")
            self.assertNotIn("CONSTRUCT", host.log)
            with Server("--writable", "--allow-remote", host.url) as server:
                server.request("PUT", GRAPH, body, Content_Type=TYPE)
                self.assertEqual(server.get(GRAPH, Accept=TYPE).json, NODE)


if __name__ == "__main__":
    unittest.main()
