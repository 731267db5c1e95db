#!/usr/bin/python3
"""--why-empty, .why-empty, and the remark that a terminal gets unasked."""
import json
import select
import socket
import unittest

from program import ProgramTest

MISSPELT = "SELECT ?t { ?b :titel ?t }"


class WhyEmpty(ProgramTest):
    def test_the_report_is_text_or_json(self):
        text = self.trivet("query", "books.ttl", MISSPELT, "--why-empty").stdout
        self.assertIn(":titel is not in the store", text)
        self.assertTrue(text.endswith("\nSELECT ?t { ?b :title ?t }\n"), text)
        done = self.trivet("query", "books.ttl", MISSPELT, "--why-empty", "--format", "json")
        self.assertEqual(json.loads(done.stdout)["correction"], "SELECT ?t { ?b :title ?t }")

    def test_a_terminal_gets_the_first_finding_and_a_pipe_nothing(self):
        for query in MISSPELT, "ASK { ?b :titel ?t }", "SELECT (COUNT(*) AS ?n) { ?b :titel ?t }":
            status, shown = self.terminal("query", "books.ttl", query).finish()
            self.assertEqual(status, 0)
            self.assertRegex(shown, "The data has :title.*\n.*--why-empty shows a corrected")
            self.assertEqual(self.trivet("query", "books.ttl", query).stderr, "")
        for query in "SELECT ?t { ?b :title ?t }", "SELECT (0 AS ?n) {}":
            self.assertNotIn("trivet:", self.terminal("query", "books.ttl", query).finish()[1])

    def test_on_a_terminal_the_finding_replaces_the_hint_at_named_graphs(self):
        self.trivet("load", "db", "books.ttl", "--graph", "x:g")
        shown = self.terminal("query", "db", "SELECT * { ?b :title ?t }").finish()[1]
        self.assertIn("in the named graph <x:g>", shown)
        self.assertEqual(shown.count("default graph"), 1)

    def test_the_shell_corrects_the_last_query_with_the_prefixes_that_it_needs(self):
        script = ("PREFIX e: <http://e/> PREFIX unused: <x:>;\n"
                  "ASK { ?b e:titel ?t };\n.why-empty\n")
        self.assertTrue(self.trivet("shell", "books.ttl", given=script).stdout.endswith(
            "\nPREFIX e: <http://e/> \nASK { ?b e:title ?t }\n"))

    def test_triple_terms_are_shown_as_they_were_written(self):
        self.write("a.ttl", "PREFIX : <http://e/> :a :p :o {| :by :x |} . :b :p :o {| :by :y |} . "
                            ":a :q 1 . :z :says <<( :a :q 1 )>> .")
        for group, shown in [
            (":z :says <<( ?s :p ?o )>>", "answer:\n    :z :says <<( ?s :p ?o )>>\nThese"),
            ("<< ?s :p ?o >> :by :y . ?s :q 1", "gives ?s the values :a; the rest gives it :b."),
        ]:
            text = self.trivet("query", "a.ttl", f"ASK {{ {group} }}", "--why-empty").stdout
            self.assertIn(shown, text)
            self.assertNotIn("_:t", text)

    def test_no_service_is_called(self):
        with socket.create_server(("127.0.0.1", 0)) as endpoint:
            service = f"SERVICE <http://127.0.0.1:{endpoint.getsockname()[1]}/> {{ ?b ?p ?o }}"
            for group in (f"?b :title ?t {service}", f"?b :titel ?t {service}",
                          f"?b :title ?t FILTER EXISTS {{ {service} }}",
                          f"{{ ?b :titel ?t }} UNION {{ {service} }}"):
                done = self.trivet("query", "books.ttl", f"ASK {{ {group} }}", "--why-empty")
                self.assertIn("No SERVICE was called", done.stdout)
            self.assertEqual(select.select([endpoint], [], [], 0)[0], [])


if __name__ == "__main__":
    unittest.main()
