#!/usr/bin/python3
"""Input far past a stated limit is refused by name, within caps on CPU time and memory."""
import gzip
import unittest

from running import MB, FolderTest, run, write_parts

CPU_SECONDS, PEAK_BYTES = 20, 600 * MB
FAR = 30000
RDF = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="urn:">'


def numbered(pattern, count=FAR):
    return (pattern.replace("#", str(i)) for i in range(count))


class Limits(FolderTest):
    def refuses(self, cause, *words):
        outcome = run(*words, cpu_seconds=CPU_SECONDS)
        self.assertRefused(outcome, cause)
        self.assertLess(outcome.peak_bytes, PEAK_BYTES)
        self.assertLess(len(outcome.err), 2000)

    def refuses_file(self, cause, name, *parts, flags=()):
        with self.subTest(name):
            path = write_parts(self.folder / name, *parts) if parts else self.folder / name
            self.refuses(cause, "load", self.folder / "store.db", path, *flags)
            self.assertEqual(list(self.folder.glob("store.db*")), [])

    def refuses_query(self, cause, *parts):
        with self.subTest(parts[0][:40]):
            self.refuses(cause, "query", self.batch_file(0, 1), "--file",
                         write_parts(self.folder / "query.rq", *parts))

    def test_nesting_in_data(self):
        self.refuses_file("nest", "nodes.ttl", "<urn:s> <urn:p> ", "[ <urn:p> " * FAR)
        self.refuses_file("nest", "lists.ttl", "<urn:s> <urn:p> ", "(" * FAR)
        self.refuses_file("nest", "elements.rdf", RDF, "<a><p>" * FAR)
        packed = b""
        for _ in range(50):
            packed = gzip.compress(packed)
        (self.folder / "packed.nt.gz").write_bytes(packed)
        self.refuses_file("layers|packed|compress", "packed.nt.gz")

    def test_entity_expansion(self):
        def document(entities, text):
            return f"<!DOCTYPE r:RDF [{entities}]>{RDF}<a><p>{text}</p></a></r:RDF>"

        tenfold = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
        self.refuses_file("entit", "deep.rdf", document('<!ENTITY e0 "ha">' + tenfold, "&e12;"))
        self.refuses_file("entit", "wide.rdf", document(f'<!ENTITY e "{"a" * FAR}">', "&e;" * FAR))

    def test_a_term_of_ten_gigabytes(self):
        filling = gzip.compress(b"a" * (10 * MB))
        for name, start in (("literal.nt.gz", '<urn:s> <urn:p> "'), ("iri.ttl.gz", "<urn:"),
                            ("literal.rdf.gz", RDF + "<a><p>")):
            (self.folder / name).write_bytes(gzip.compress(start.encode()) + filling * 1000)
            self.refuses_file("long", name, flags=["--memory", "16M"])

    def test_nesting_in_queries(self):
        for start, level in (("ASK ", "{"), ("ASK { FILTER ", "("), ("ASK { ?s ", "("),
                             ("ASK { ?s ?p ", "[ ?p "), ("ASK {", " FILTER EXISTS {"),
                             ("ASK ", "{ SELECT * ")):
            self.refuses_query("nest", start + level * FAR)

    def test_the_size_of_queries(self):
        limit = "limit|more than|over"
        self.refuses_query(limit, "ASK { OPTIONAL {}", numbered(" OPTIONAL { ?s ?p ?o# }"), "}")
        self.refuses_query(limit, "ASK { FILTER(1", numbered(" + #"), ") }")
        self.refuses_query(limit, "SELECT", numbered(" ?v#"), " {}")
        self.refuses_query(limit, "SELECT * {} ORDER BY", numbered(" ?v#"))
        self.refuses_query(limit, "ASK { ?s ?p ?o", numbered(" . ?s ?p ?o#"), "}")
        self.refuses_query(limit, "ASK { ?s <urn:p>", numbered("/<urn:p#>"), " ?o }")
        self.refuses_query(limit, "ASK { ?s ?p (", numbered(" #"), ") }")

    def test_a_regular_expression_that_backtracks(self):
        self.refuses_query(r"\(a\+\)\+", f"ASK {{ FILTER REGEX('{'a' * 60}!b', '^(a+)+b') }}")


if __name__ == "__main__":
    unittest.main()
