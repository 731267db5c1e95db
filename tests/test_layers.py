#!/usr/bin/python3
"""Each folder includes only from itself and from the layers before it."""
import os
import re
import unittest
from pathlib import Path

SOURCE = Path(os.environ["TRIVET_SOURCE"])

# The folders of one layer do not include each other. A subfolder that is not listed belongs to its
# parent.
LAYERS = [
    ["base"],
    ["rdf"],
    ["store/blocks"],
    ["store/sqlite", "store/bucket"],
    ["store/tree"],
    ["store/dictionary"],
    ["store/quads"],
    ["store"],
    ["store/adjacency", "store/maintenance"],
    ["loaders"],
    ["indexes"],
    ["sparql/algebra"],
    ["sparql/parse", "sparql/plan"],
    ["sparql/exec"],
    ["sparql/functions", "sparql/remote", "sparql/results"],
    ["sparql/update", "sparql/diagnose"],
    ["sparql/diff"],
    ["reasoning", "shacl"],
    ["api"],
    ["http"],
    ["cli"],
]
RANKS = {folder: rank for rank, layer in enumerate(LAYERS) for folder in layer}

# What is behind a seam is named only by the lists in api/.
IMPLEMENTATIONS = {"store/sqlite", "store/bucket", "sparql/functions"}
# These reach a store through trivet.h alone.
CLIENTS = {"http": {"base", "rdf"}, "cli": {"base", "rdf", "http"}}
# Where a library's header may be included.
LIBRARIES = {"sqlite3.h": {"store/sqlite"}, "rasqal.h": {"sparql/parse"}}


def folder_of(path):
    return next((str(parent) for parent in Path(path).parents if str(parent) in RANKS), None)


def may_include(folder, header):
    other = folder_of(header)
    if header in LIBRARIES:
        return folder in LIBRARIES[header]
    if other in (None, folder):
        return True
    if folder in CLIENTS:
        return other in CLIENTS[folder]
    return RANKS[other] < RANKS[folder] and (other not in IMPLEMENTATIONS or folder == "api")


class Layers(unittest.TestCase):
    def test_the_sources_keep_to_their_layers(self):
        tops = {folder.partition("/")[0] for folder in RANKS}
        files = [path.relative_to(SOURCE)
                 for top in tops for path in (SOURCE / top).rglob("*.[ch]")]
        self.assertGreater(len(files), 100)
        self.assertEqual([path for path in files if not folder_of(path)], [])
        self.assertEqual([f"{path}: {header}" for path in files
                          for header in re.findall(r'#include ["<](.+)[">]',
                                                   (SOURCE / path).read_text())
                          if not may_include(folder_of(path), header)], [])

    def test_the_rules_forbid_what_they_should(self):
        self.assertTrue(may_include("store/quads", "store/tree/key.h"))
        for folder, header in [("store/tree", "store/store.h"), ("store", "store/sqlite/vfs.h"),
                               ("store/adjacency", "store/maintenance/maintenance.h"),
                               ("cli", "loaders/bulk/run.h"), ("store/blocks", "sqlite3.h")]:
            self.assertFalse(may_include(folder, header))


if __name__ == "__main__":
    unittest.main()
