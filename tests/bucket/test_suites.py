#!/usr/bin/python3
"""The store's own tests and the W3C's query and update suites, with their stores in a bucket."""
import os
import subprocess
import unittest
from pathlib import Path

from object_store import ObjectStore, new_location, skip_unless_installed


class Suites(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.store = cls.enterClassContext(ObjectStore())

    def run_in_bucket(self, program, *words):
        location = new_location()
        done = subprocess.run(
            [Path(os.environ["TRIVET_BUILD"], "tests", program), *words], text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**os.environ, **self.store.environment(), "TRIVET_TEST_BUCKET": location})
        if done.returncode == 77:
            self.skipTest(done.stdout)
        self.assertEqual(done.returncode, 0, done.stdout[-8000:])
        prefix = location.rpartition("/")[2]
        self.assertIn(b"/head</Key>", self.store.ask("GET", f"?list-type=2&prefix={prefix}")[1])

    def test_transactions(self):
        self.run_in_bucket("store/test_transactions")

    def test_deltas(self):
        self.run_in_bucket("store/test_delta")

    def test_dictionary(self):
        self.run_in_bucket("store/test_dictionary")

    def test_derived_indexes(self):
        self.run_in_bucket("store/test_derived_index")

    def test_triple_terms(self):
        self.run_in_bucket("store/test_triple_terms")

    def test_blocks_against_a_model(self):
        self.run_in_bucket("bucket/test_packs")

    def test_w3c(self):
        self.run_in_bucket("w3c/test_manifests", "/sparql")


if __name__ == "__main__":
    skip_unless_installed()
    unittest.main()
