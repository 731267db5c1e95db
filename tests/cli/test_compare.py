"""`trivet compare`: what it reports of each strategy."""
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

TRIVET = os.environ.get("TRIVET", "./trivet")
NAMES = ["nested-loop", "index", "merge", "hash", "native", "auto"]
TWO_HOPS = "SELECT ?c { :n1 :p ?b . ?b :p ?c }"


class CompareTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        data, cls.store = Path(folder.name, "data.ttl"), Path(folder.name, "store.db")
        data.write_text("PREFIX : <http://e.org/>\n" + "".join(
            f":n{i} :p :n{2 * i % 200}, :n{(2 * i + 1) % 200} ; :size {i}.1e0 .\n"
            for i in range(200)))
        subprocess.run([TRIVET, "load", cls.store, data], check=True, capture_output=True)

    def compare(self, *args, status=0):
        done = subprocess.run([TRIVET, "compare", self.store, *args], capture_output=True,
                              text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout

    def report(self, *args):
        return json.loads(self.compare(*args, "--format", "json"))

    def test_json(self):
        report = self.report(TWO_HOPS)
        runs = {run["name"]: run for run in report["strategies"]}
        self.assertEqual(list(runs), NAMES)
        self.assertTrue(report["agree"] and report["arrays"]["built"] and report["arrays"]["bytes"])
        for run in runs.values():
            self.assertEqual((run["status"], run["rows"], run["plan"]["rows"]), ("ok", 4, 4))
        self.assertEqual([runs[name]["edges"] for name in NAMES[:4]], [0] * 4)
        self.assertGreaterEqual(runs["native"]["edges"], 4)

    def test_table(self):
        lines = self.compare(TWO_HOPS).splitlines()
        self.assertEqual([line.split()[0] for line in lines[1:7]], NAMES)
        self.assertTrue(all("█" in line for line in lines[1:7]))
        self.assertIn("All 6 answers agree.", lines)

    def test_answers_that_may_vary_agree(self):
        report = self.report("""SELECT ?a (BNODE() AS ?node) (SUM(?size) AS ?sum) (RAND() AS ?r)
                                { ?a :p ?b . ?b :size ?size } GROUP BY ?a""")
        self.assertTrue(report["agree"])
        self.assertIn("RAND", report["check"])

    def test_time_limit_is_for_each_strategy(self):
        endless = "SELECT * { ?a :p ?b . ?c :p ?d . ?e :p ?f . ?g :p ?h . ?i :p ?j }"
        report = self.report(endless, "--timeout", "0.02")
        self.assertEqual([run["status"] for run in report["strategies"]], ["timeout"] * 6)

    def test_update_is_refused(self):
        self.compare("CLEAR ALL", status=1)


if __name__ == "__main__":
    unittest.main()
