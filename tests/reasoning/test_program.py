"""Reasoning as a user meets it: the examples of docs/reasoning.md, the commands and HTTP."""
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

SOURCE = Path(os.environ["TRIVET_SOURCE"])
sys.path += [str(SOURCE / "tests/cli"), str(SOURCE / "tests/http")]
from harness import Server, target  # noqa: E402
from program import PROGRAM, ProgramTest  # noqa: E402

ONTOLOGY = "@prefix : <http://e/> . :Book <http://www.w3.org/2000/01/rdf-schema#subClassOf> :Work ."
WORKS = "SELECT (COUNT(*) AS ?n) { ?s a :Work }"


class Reasoning(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("ontology.ttl", ONTOLOGY)
        self.trivet("load", "b.db", "books.ttl", "ontology.ttl")
        self.trivet("reason", "b.db", "--rules", "rdfs")

    def works(self, *words):
        return int(self.trivet("query", "b.db", WORKS, *words).stdout.split()[1])

    def test_the_examples_of_the_manual(self):
        manual = (SOURCE / "docs/reasoning.md").read_text()
        examples = re.findall(r"```sh\n(.*?)```\n\n```text\n(.*?)```", manual, re.S)
        self.assertTrue(examples)
        for commands, shown in examples:
            script = f'set -e; trivet() {{ "{PROGRAM}" "$@"; }}\n{commands}'
            done = subprocess.run(["bash", "-c", script], cwd=self.folder, capture_output=True,
                                  text=True)
            self.assertEqual((done.returncode, done.stdout), (0, shown), done.stderr)

    def test_conclusions_can_be_left_out(self):
        self.assertEqual((self.works(), self.works("--no-inference")), (2, 0))
        self.assertEqual(self.trivet("dump", "b.db").stdout.count("Work"), 1)
        self.assertEqual(self.trivet("dump", "b.db", "--inferred").stdout.count("Work"), 3)
        self.trivet("load", "plain.db", "books.ttl", "ontology.ttl")
        self.trivet("diff", "b.db", "plain.db")
        self.trivet("reason", "b.db", "--rules", "none")
        self.assertEqual(self.works(), 0)

    def test_loads_copies_and_compaction_keep_them(self):
        self.write("books.ttl", "<http://e/ulysses> a <http://e/Book> .")
        self.trivet("load", "b.db", "books.ttl")
        self.assertEqual(self.works(), 3)
        self.trivet("load", "b.db", "--replace", "books.ttl", "ontology.ttl")
        self.trivet("compact", "b.db")
        self.trivet("backup", "b.db", "copy.db")
        (self.folder / "copy.db").rename(self.folder / "b.db")
        self.trivet("update", "b.db", "INSERT DATA { :emma a :Book }")
        self.assertEqual(self.works(), 2)
        self.trivet("check", "b.db")

    def test_a_mistake_in_a_file_is_shown_and_changes_nothing(self):
        self.write("r.rq", "ASK { ?s ?p ?s } ; CONSTRUCT { ?s a ex:C } { ?s ?p ?o }")
        complaint = self.trivet("reason", "b.db", "--rules", "r.rq", status=1).stderr
        self.assertRegex(complaint, r"^r.rq:1:37: .*ex:")
        self.assertIn("owl-rl", self.trivet("reason", "b.db", "--rules", "owl", status=1).stderr)
        self.assertEqual(self.works(), 2)

    def test_why_tells_what_it_cannot_prove(self):
        self.assertIn("neither", self.trivet("why", "b.db", ":emma", "a", ":Film", status=1).stderr)

    def test_the_endpoint(self):
        with Server("--writable", source=self.folder / "b.db") as server:
            ask = "ASK { :emma a :Work }"
            self.assertTrue(server.get(target(query=ask)).json["boolean"])
            self.assertFalse(server.get(target(query=ask, infer="false")).json["boolean"])
            self.assertNotIn("emma> a <http://e/Work", server.get("/store?default").text)
            self.assertEqual(server.get("/info").json["store"]["inferred"], 2)

            proof = server.get(target("/why", subject=":emma", predicate="a", object=":Work")).json
            self.assertEqual(proof, json.loads(self.trivet("why", "b.db", ":emma", "a", ":Work",
                                                           "--format", "json").stdout))
            self.assertEqual((proof["steps"][2]["rule"], proof["steps"][2]["premises"]),
                             ("rdfs9", [0, 1]))
            self.assertEqual(server.get(target("/why", subject=":emma")).status, 400)
            self.assertEqual(server.get("/contradictions").json, {"steps": []})

            reply = server.request("POST", "/update", "DELETE DATA { :emma a :Work }",
                                   Content_Type="application/sparql-update").json
            self.assertEqual(reply["removed"], 0)
            self.assertIn("by rdfs9", reply["warnings"][0])


if __name__ == "__main__":
    unittest.main()
