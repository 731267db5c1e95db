#!/usr/bin/python3
"""load --replace and --graph-per-file, trivet diff, and sorted Turtle."""
import difflib
import re
import subprocess
import sys
import unittest
from pathlib import Path

from program import PROGRAM, ProgramTest

PREFIX = "@prefix : <http://e/> .\n"
SORTED = PREFIX + r'''
:Shape
    a :NodeShape ;
    :comment """Two "lines",
and a \\.""" ;
    :empty (),
        [] ;
    :in ( 1 ( 2 ) [ :p 3 ] ) ;
    :property [
        :count 1 ;
        :path :name
    ], [
        :in (
            :a-rather-long-name
            :another-rather-long-name
            :and-a-third-long-name
        ) ;
        :path [ :inverse :child ]
    ] .

[]
    a :Axiom ;
    :about :Shape .
'''
ANNOTATED = PREFIX + '''
:ann
    :knows :bob {| :since 2020 |} ~ :claim,
        [ :name "Cy" ] {|
            :since 2021 ;
            :source :ann {| :sure true |}
        |} ;
    :says << :bob :age 7 >> .

<< :ann :age 9 >>
    :source :bob .

:claim
    :by :bob .
'''


def items(values):
    return f"( {' '.join(map(str, values))} )"


def restrictions(count, odd=None):
    return "".join(f":c{i // 3} :sub [ a :R ; :on :p{i % 7} ; :all [ :or ( :x :y{i % 2} "
                   f"{':odd' * (i == odd)} ) ] ] .\n" for i in range(count))


def ring(*sizes):
    return "".join(f"_:hub :has _:r{r}n{i} . _:r{r}n{i} :next _:r{r}n{(i + 1) % size} .\n"
                   for r, size in enumerate(sizes) for i in range(size))


def people(odd=None):
    return "".join(f'_:p{i} :name "N{i}" ; :age {i % 9 + (i == odd)} ; '
                   f':knows _:p{(i + 1) % 200}, _:p{(i * 7 + 2) % 200} .\n' for i in range(200))


# Two versions, and how many triples the edit adds and removes.
EDITS = [
    (f":s :p {items(range(300))} .", f":s :p {items([*range(99), -1, *range(99, 300)])} .", 3, 1),
    (f":s :p {items([0] * 300)} .", f":s :p {items([0] * 99 + [1] + [0] * 200)} .", 1, 1),
    (f":s :p {items(range(90))} . :t :p {items(range(90))} .",
     f":s :p {items([0, -1, *range(1, 90)])} . :t :p {items([0, -1, *range(1, 90)])} .", 6, 2),
    (restrictions(300), restrictions(300, odd=150), 3, 1),
    (restrictions(300), restrictions(299), 0, 9),
    (people(), people(odd=50), 1, 1),
    (":s :p [ :q 1 ], [ :q 1 ], [ :q 1 ; :r 2 ] .", ":s :p [ :q 1 ], [ :q 1 ; :r 2 ] .", 0, 2),
]


class Replace(ProgramTest):
    def load(self, *words, **how):
        said = self.trivet("load", "db", "--replace", *words, **how).stderr
        counts = re.search(r"(\d+) added (\d+) removed", said.replace(",", "")).groups()
        return tuple(map(int, counts))

    def quads(self):
        return sorted(self.trivet("dump", "db").stdout.splitlines())

    def test_a_small_edit_changes_little(self):
        for old, new, added, removed in EDITS:
            with self.subTest(old=old[:30]):
                self.load("-", given=PREFIX + old)
                before = self.quads()
                self.assertEqual(self.load("-", given=PREFIX + old), (0, 0))
                self.assertEqual(self.quads(), before)
                self.assertEqual(self.load("-", given=PREFIX + new), (added, removed))
                self.assertEqual(len(set(before) - set(self.quads())), removed)
                self.trivet("diff", "db", "-", given=PREFIX + new)

    def test_only_the_target_graphs_change(self):
        self.load("-", given=PREFIX + ":s :p 1 . :g { :s :p 2 } :h { :s :p 3 } [] { :s :p 4 }")
        self.assertEqual(self.load("-", given=PREFIX + ":g { :s :p 5 }"), (1, 1))
        self.assertEqual(self.load("-", "--graph", "http://e/h", given=""), (0, 1))
        self.assertEqual(self.load("-", given=PREFIX + ":g { }"), (0, 1))
        self.assertEqual(self.load("-", given=""), (0, 1))
        self.assertEqual([quad.split('"')[1] for quad in self.quads()], ["4"])

    def test_a_blank_graph_belongs_to_the_graph_that_mentions_it(self):
        self.load("-", given=PREFIX + ":s :proof _:g . _:g { :s :p 1, 2 }")
        self.assertEqual(self.load("-", given=PREFIX + ":s :proof _:g . _:g { :s :p 1, 3 }"),
                         (1, 1))
        self.assertEqual(self.load("-", given=""), (0, 3))
        self.assertEqual(self.trivet("dump", "db", "--format", "trig", "--stream").stdout, "")

    def test_blank_nodes_that_are_too_many_to_pair_are_replaced_whole(self):
        def text(unit):
            return PREFIX + f":s :kept [] ; :in _:g . _:g {{ :s :unit {unit} }}" + "".join(
                f":s{i} :p [ :value {i} ; :unit {unit} ] {{| :by :me |}} .\n" for i in range(8000))
        self.load("-", given=text(":m"))
        self.assertEqual(self.load("-", "--memory", "16M", given=text(":km")), (40002, 40002))
        self.trivet("diff", "db", "-", given=text(":km"))
        self.assertEqual(self.load("-", given=text(":m")), (8001, 8001))
        self.trivet("check", "db")

    def test_input_that_is_all_left_out_replaces_nothing(self):
        self.load("books.ttl")
        before = self.quads()
        self.write("package.jsonld", '{"name": "no context"}')
        self.write("broken.nt", "<a <b\n")
        for words in ["package.jsonld"], ["broken.nt", "--skip-errors"]:
            self.assertIn("nothing is replaced",
                          self.trivet("load", "db", "--replace", *words, status=1).stderr)
        self.assertEqual(self.quads(), before)

    def test_one_file_that_is_all_left_out_does_not_empty_its_graph(self):
        self.write("a.jsonld", '{"@id": "urn:a", "urn:name": "kept"}')
        self.write("package.jsonld", '{"name": "no context"}')
        words = "load", "db", "--replace", "--graph-per-file", "books.ttl", "a.jsonld"
        for _ in range(2):  # A file that never had a triple loses none.
            self.trivet(*words, "package.jsonld")
        before = self.quads()
        self.write("a.jsonld", '{"@id": "urn:a", "name": "no context"}')
        self.assertIn("a.jsonld> would be emptied", self.trivet(*words, status=1).stderr)
        self.assertEqual(self.quads(), before)

    def test_a_failure_changes_nothing(self):
        self.load("books.ttl")
        before = self.quads()
        self.trivet("load", "db", "--replace", "-", given=PREFIX + ":s :p 1 . :s", status=1)
        self.assertEqual(self.quads(), before)

    def test_each_file_has_its_graph(self):
        (self.folder / "data").mkdir()
        texts = {"a b.ttl": PREFIX + ":s :p [] .", "c.nt": "<e:s> <e:p> _:x .\n", "empty.ttl": ""}
        for name, text in texts.items():
            self.write(f"data/{name}", text)
        self.assertEqual(self.load("data", "--graph-per-file"), (2, 0))
        graphs = self.trivet("query", "db", "SELECT ?g { GRAPH ?g { } } ORDER BY ?g").stdout
        data = self.folder.resolve() / "data"
        self.assertEqual(graphs.split()[1:], [f"<{(data / name).as_uri()}>" for name in texts])
        self.assertEqual(self.load("./data/", "--graph-per-file"), (0, 0))
        self.trivet("diff", "db", "data", "--graph-per-file")
        self.write("data/c.nt", "")
        self.assertRegex(self.trivet("diff", "db", "data", "--graph-per-file", status=3).stdout,
                         r"^- <e:s> <e:p> _:b\d <file:.*/c.nt> .\n$")
        self.assertEqual(self.load("data/c.nt", "--graph-per-file"), (0, 1))
        self.assertEqual(len(self.quads()), 1)
        self.trivet("load", "db", "-", "--graph-per-file", status=1)
        self.trivet("load", "db", "data", "--graph-per-file", "--graph", "e:g", status=2)


class Diff(ProgramTest):
    def diff(self, old, new, *options, status=3):
        self.write("old.trig", PREFIX + old)
        self.write("new.trig", PREFIX + new)
        return self.trivet("diff", "old.trig", "new.trig", *options, status=status)

    def test_a_changed_blank_node_is_shown_in_its_place(self):
        done = self.diff(":s :p :b, [ :id :x ; :v :a ] .", ":s :p :a, [ :id :x ; :v :b ] .")
        self.assertEqual(done.stdout.replace("http://e/", ""), """\
- <s> <p> <b> .
+ <s> <p> <a> .
  <s> <p> _:b0 .
  _:b0 <id> <x> .
- _:b0 <v> <a> .
+ _:b0 <v> <b> .
""")
        self.assertEqual(done.stderr, "2 triples added, 2 removed.\n")

    def test_the_exit_status_tells(self):
        self.assertEqual(self.diff(ring(3, 6, 3), ring(3, 3, 6), status=0).stdout, "")
        self.assertEqual(self.diff(ring(6, 6), ring(3, 3, 6), "--quiet").stdout, "")
        self.diff(":s :p 1 .", ":s :p 01 .")
        self.diff(":s :p 1 .", ":s :p", status=1)
        self.trivet("diff", "-", "-", status=2)

    def test_one_graph(self):
        self.trivet("load", "db", "books.ttl", "--graph", "e:books")
        self.trivet("diff", "db", "books.ttl", status=3)
        self.trivet("diff", "db", "books.ttl", "--graph", "e:books")
        self.diff(":s :p 1 . :g { :s :p 1 }", ":s :p 1 .", "--default-graph", status=0)
        self.trivet("diff", "db", "db", "--graph", "e:typo", status=1)

    def test_the_update_makes_the_edit(self):
        for options in [], ["--graph", "e:g"]:
            for old, new, added, removed in EDITS:
                with self.subTest(old=old[:30], options=options):
                    self.trivet("load", "db", "-", "--replace", *options, given=PREFIX + old)
                    update = self.diff(old, new, "--update", *options).stdout
                    self.assertRegex(self.trivet("update", "db", given=update).stdout,
                                     f"Added {added} quads?, removed {removed}.")
                    self.trivet("diff", "db", "new.trig", *options)

    def test_a_large_change_to_linked_blank_nodes_is_made_in_steps(self):
        twins = ", ".join(["[ :r [ :s 1 ], [ :s 1 ] ]"] * 30)
        children = ", ".join(f"[ :v {i % 50} ; :w {i // 50} ]" for i in range(1200))
        edits = [
            (f":s :p [ :q {twins} ] .", ""),
            (f":s :p [ :q {children} ] .", ""),
            (f":s :p {items(range(5000))} .", ""),
            (f":s :p {items([0] * 900)} .",
             f":s :p {items([0] * 450 + ['[ :q () ]'] * 2 + [0] * 448)} ."),
        ]
        for options in [], ["--graph", "e:g"]:
            for old, new in edits:
                with self.subTest(old=old[:30], options=options):
                    self.trivet("load", "db", "-", "--replace", *options, given=PREFIX + old)
                    update = self.diff(old, new + " :k :p 1 .", "--update", *options).stdout
                    self.trivet("update", "db", given=update)
                    self.trivet("diff", "db", "new.trig", *options)
                    self.assertNotIn("marks", self.trivet("dump", "db", "--format", "trig").stdout)

    def test_an_update_cannot_make_a_blank_graph(self):
        done = self.diff("", "[] { :s :p 1 }", "--update", status=1)
        self.assertIn("no SPARQL update", done.stderr)

    def test_it_keeps_to_its_memory(self):
        lines = [f":s{i} :p [ :value {i} ; :unit :m ] ; :label 'item number {i}' .\n"
                 for i in range(30000)]
        done = self.diff("".join(lines[1:]), "".join(reversed(lines[:-1])), "--memory", "20M")
        self.assertRegex(done.stderr, r"^(\d) triples added, \1 removed")
        self.assertEqual(
            self.trivet("dump", "new.trig", "--format", "turtle", "--memory", "8M").stdout,
            self.trivet("dump", "new.trig", "--format", "turtle").stdout)


class SortedTurtle(ProgramTest):
    def turtle(self, text, name="turtle"):
        return self.trivet("dump", "-", "--format", name, given=text).stdout

    def test_the_layout(self):
        graphs = PREFIX + "\n:s\n    :p 1 .\n\n:empty { }\n\n:g {\n    :s\n        :p [] .\n}\n"
        self.assertEqual(self.turtle(graphs, "trig"), graphs)
        for text in SORTED, ANNOTATED:
            lines = self.trivet("dump", "-", given=text).stdout.splitlines(keepends=True)
            self.assertEqual(self.turtle(PREFIX + "".join(reversed(lines))), text)

    def test_the_order_of_prefixes_does_not_matter(self):
        lines = ["@prefix b: <e:b/> .", "@prefix also: <e:b/> .", "@prefix a: <e:a/> ."]
        self.assertEqual(*(self.turtle("".join(order) + "a:s b:p 1 .")
                           for order in (lines, reversed(lines))))

    def test_a_standard_prefix_is_used_even_if_a_file_has_misspelt_it(self):
        text = "@prefix xsd: <e:typo#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> ."
        self.assertIn('"1999"^^xsd:gYear', self.turtle(text + '<e:s> <e:p> "1999"^^xsd:gYear .'))

    def test_a_query_is_sorted_too_unless_it_streams(self):
        query = ["query", "-", "CONSTRUCT WHERE { ?s ?p ?o }", "--format", "turtle"]
        self.assertEqual(self.trivet(*query, given=SORTED).stdout, SORTED)
        self.assertIn("_:b0", self.trivet(*query, "--stream", given=SORTED).stdout)

    def test_a_small_edit_changes_few_lines(self):
        for old, new, added, removed in EDITS:
            texts = (self.turtle(PREFIX + text).splitlines() for text in (old, new))
            changed = [line for line in difflib.unified_diff(*texts, n=0) if line[0] in "+-"][2:]
            self.assertLessEqual(len(changed), 12, changed)

    def test_deep_nesting_and_cycles_get_labels(self):
        chain = "".join(f"_:n{i} :p _:n{i + 1} .\n" for i in range(5000))
        for text in chain, chain + "_:n5000 :p _:n0 .":
            self.write("out.ttl", self.turtle(PREFIX + text))
            self.trivet("diff", "out.ttl", "-", given=PREFIX + text)

    def test_every_format_goes_out_and_back(self):
        self.write("all.trig", SORTED + restrictions(20) + people() + ":g { :s :p [] }")
        script = Path(__file__).parent.parent / "diff" / "round_trip.py"
        done = subprocess.run([sys.executable, "-B", script, PROGRAM, self.folder / "all.trig"],
                              stdout=subprocess.PIPE, encoding="utf-8")
        self.assertEqual(done.returncode, 0, done.stdout)


if __name__ == "__main__":
    unittest.main()
