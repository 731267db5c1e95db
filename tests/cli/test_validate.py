#!/usr/bin/python3
"""trivet validate: its sources, its reports, and the shapes that it refuses."""
import json
import os
import re
import subprocess
import unittest
from pathlib import Path

from program import PROGRAM, ProgramTest

PREFIXES = """PREFIX : <http://e/> PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX owl: <http://www.w3.org/2002/07/owl#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
"""
BOOK = ":S sh:targetClass :Book ; "
SHORT = BOOK + "sh:property [ sh:path :pages ; sh:maxInclusive 300 ] ."
RESULTS = """SELECT ?focus ?value ?message { ?r sh:focusNode ?focus ; sh:resultMessage ?message
    OPTIONAL { ?r sh:value ?value } } ORDER BY ?focus ?value ?message"""

ILL_FORMED = {
    "sh:property [ sh:minCount 1 ]": "has no sh:path",
    "sh:property [ sh:path :p ; sh:minCount 'one' ]":
        '[ sh:path :p ] in :S is ill-formed: sh:minCount must be an integer, not "one"',
    "sh:property [ sh:path :p, :q ]": "sh:path may have one value, and has 2",
    "sh:property [ sh:path 'p' ]": "a path must be an IRI",
    "sh:property [ sh:path (:p) ]": "two or more",
    "sh:property [ sh:path _:p ] . _:p sh:inversePath _:p": "contains itself",
    "sh:minCount 1": "sh:minCount needs a sh:path",
    "sh:datatype xsd:int, xsd:long": "may have one value",
    "sh:class 'Book'": "must be an IRI",
    "sh:nodeKind sh:Iri": "none of the six",
    "sh:pattern '('": "regular expression",
    "sh:pattern 'a' ; sh:flags 'z'": "flags",
    "sh:in :emma": "must be a list",
    "sh:in _:l . _:l rdf:first 1 ; rdf:rest _:l": "has no end",
    "sh:or (1)": "each member of sh:or must be a shape",
    "sh:property [ sh:path [ sh:inversePath :p ; sh:zeroOrMorPath :q ] ]": "no other property",
    "sh:closed 'true'": "true or false",
    "sh:deactivated 'no'": "true or false",
    "sh:severity 1": "sh:severity must be an IRI",
    "sh:nodeKind sh:IRI ; sh:message :text": "sh:message must be a string",
    "sh:targetSubjectsOf 'p'": "must be an IRI",
    "sh:sparql [ sh:select 'SELECT $this {' ]": "line 1, column 15 of sh:select",
    "sh:sparql [ sh:select 'ASK {}' ]": "another form",
    "sh:sparql [ sh:select 'SELECT $this { $this $PATH ?o }' ]": "$PATH may only",
    "sh:sparql [ sh:select 'SELECT $this { $this :p ?o MINUS { ?o :p 1 } }' ]": "MINUS",
    "sh:sparql [ sh:select 'SELECT $this { SERVICE <urn:x:y> {} }' ]": "SERVICE",
    "sh:sparql [ sh:select 'SELECT $this { { SELECT ?o { $this :p ?o } } }' ]": "leaves out $this",
    "sh:sparql [ sh:select 'SELECT $this { $this a x:y }' ; sh:prefixes [ sh:declare "
    "[ sh:prefix 'x' ; sh:namespace 'x:1' ], [ sh:prefix 'x' ; sh:namespace 'x:2' ] ] ]": "x:",
    "sh:sparql [ sh:select 'SELECT $this {}' ; sh:prefixes [ sh:declare "
    "[ sh:prefix 'x' ; sh:namespace 'x:> #' ] ] ]": "absolute IRI",
}
UNSUPPORTED = {
    "sh:js [ sh:jsFunctionName 'f' ]": "sh:js is not supported",
    "sh:expression true": "sh:expression is not supported",
    "sh:property [ sh:path :p ; sh:mincount 1 ]": "did you mean sh:minCount?",
    "sh:select 'SELECT $this {}'": "write sh:sparql [ sh:select",
    "sh:property [ sh:path :p ; sh:ask 'ASK {}' ]": "sh:ask is no property of a shape",
    "sh:parameter [ sh:path :n ] ; sh:select 'SELECT $this {}'": "sh:select is no property",
    "sh:reifierShape :T": "sh:reifierShape is no property",
    "sh:name 'S' . :T sh:targetclass :Book": "did you mean sh:targetClass?",
    "sh:name 'S' . :Book a sh:Nodeshape, rdfs:Class": "did you mean sh:NodeShape?",
    ":n 1 . :C a sh:ConstraintComponnt ; sh:parameter [ sh:path :n ]":
        "did you mean sh:ConstraintComponent?",
    ":n 1 . :C a sh:ConstraintComponent ; "
    "sh:parameter [ sh:path :n ], [ sh:path :m ; sh:optinal true ]": "did you mean sh:optional?",
    "<https://www.w3.org/ns/shacl#class> :C": "the namespace of SHACL is",
    "sh:target [ a sh:JSTarget ]": "sh:target",
    "sh:sparql [ sh:select 'SELECT $this { FILTER :f($this) }' ]": "unknown function",
    "sh:sparql [ sh:select 'SELECT $this FROM :g {}' ]": "FROM",
    ":n 1 . :C a sh:ConstraintComponent ; sh:parameter [ sh:path :n ] ; "
    "sh:validator [ a sh:JSValidator ]": "no validator in SPARQL",
    "sh:name 'S' . [] sh:entailment <http://www.w3.org/ns/entailment/RDFS>": "sh:entailment",
    "sh:name 'S' . [] owl:imports :more": "import :more, which was not given",
}


class Validate(ProgramTest):
    def validate(self, shapes, *words, status=3, data=None):
        self.write("shapes.ttl", PREFIXES + shapes)
        if data is not None:
            self.write("books.ttl", PREFIXES + data)
        return self.trivet("validate", "books.ttl", "--shapes", "shapes.ttl", *words, status=status)

    def results(self, shapes, *words, data=None):
        report = self.validate(shapes, "--format", "turtle", *words, data=data).stdout
        rows = self.trivet("query", "-", RESULTS, "--format", "csv", given=report).stdout
        return rows.replace("http://e/", "").splitlines()[1:]

    def test_the_example_of_the_manual(self):
        manual = Path(os.environ["TRIVET_SOURCE"], "docs/shacl.md").read_text()
        commands, shown = re.search(r"```sh\n(.*?)```\n\n```text\n(.*?)```", manual, re.S).groups()
        done = subprocess.run(["bash", "-c", f'trivet() {{ "{PROGRAM}" "$@"; }}\n{commands}'],
                              cwd=self.folder, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (3, shown, ""))

    def test_the_report_comes_in_each_format(self):
        self.assertEqual(self.results(SHORT), ["emma,474,Must be at most 300."])
        nodes = json.loads(self.validate(SHORT, "--format", "jsonld").stdout)["@graph"]
        self.assertEqual([node["sh:focusNode"] for node in nodes if "sh:value" in node],
                         [{"@id": "http://e/emma"}])
        self.assertEqual(self.validate(SHORT, "--quiet").stdout, "")
        self.validate(SHORT, "--format", "csv", status=2)
        done = self.validate(SHORT.replace("300", "500"), status=0)
        self.assertEqual((done.stdout, done.stderr),
                         ("Conforms. Validated 2 focus nodes of 1 shape.\n", ""))

    def test_a_warning_fails_unless_it_is_allowed(self):
        shapes = SHORT.replace("300", "300 ; sh:severity sh:Warning")
        self.assertIn("Warning: Must be at most 300.", self.validate(shapes).stdout)
        self.validate(shapes, "--allow-warnings", status=0)
        self.validate(SHORT, "--allow-warnings")

    def test_faults_of_the_shapes_are_refused_unless_lenient(self):
        for part, cause in {**ILL_FORMED, **UNSUPPORTED}.items():
            with self.subTest(part):
                done = self.validate(f"{BOOK}{part} .", status=1)
                self.assertIn(cause, done.stderr)
                self.assertEqual(done.stdout, "")
                self.assertEqual("is ill-formed" in done.stderr, part in ILL_FORMED)
                done = self.validate(f"{BOOK}{part} .", "--lenient", status=0)
                self.assertIn(cause, done.stderr)
                self.assertRegex(done.stdout, "left out|nothing was validated")

    def test_what_cannot_change_the_verdict_is_a_warning(self):
        for more, warning in {":Unused sh:minCount 1 .": "no target leads to have 1 fault",
                              ":S sh:rule [ a sh:TripleRule ] .": "1 rule",
                              ":Novel rdfs:subClassOf :Book ; a sh:NodeShape .": "only the data's",
                              ":Book a rdfs:Class ; sh:class :C .": "does not target its instances",
                              ":C sh:validator [ sh:ask 'ASK {}' ] .": "validator is not run",
                              ":S sh:node ([ sh:class :C ]) .": "( ... ) in :S: a list stands",
                              ":S sh:node :Misspelt .": "say nothing of this shape"}.items():
            self.assertIn(warning, self.validate(f"{BOOK} sh:nodeKind sh:IRI . {more}",
                                                 status=0).stderr)
        self.assertIn("import :more", self.validate(SHORT + " [] owl:imports :more .").stderr)
        self.assertIn("without 1 of its imports, such as :more",
                      self.validate(SHORT, data="[] owl:imports :more .", status=0).stderr)

    def test_imports_are_given_as_further_files(self):
        self.write("more.ttl", PREFIXES + ":more a owl:Ontology . " + SHORT)
        done = self.validate("[] owl:imports :more, sh: .", "--shapes", "more.ttl")
        self.assertEqual(done.stderr, "")

    def test_it_says_when_nothing_was_validated(self):
        for shapes, words, cause in ((":S sh:class :C .", [], "no shape has a target"),
                                     (":S sh:targetClass :Film .", [], "match no node"),
                                     (SHORT, ["--focus", ":nobody"], "no shape targets the nodes")):
            done = self.validate(shapes, *words, status=0)
            self.assertIn(cause, done.stderr)
            self.assertIn("nothing was validated", done.stdout)
            self.assertIn(cause, self.validate(shapes, *words, "--format", "nt", status=0).stdout)

    def test_the_data_and_the_shapes_may_be_graphs_of_a_store(self):
        self.write("shapes.ttl", PREFIXES + SHORT)
        self.trivet("load", "db", "books.ttl", "--graph", "x:books")
        self.trivet("load", "db", "shapes.ttl", "--graph", "x:shapes")
        stored = ("validate", "db", "--shapes-graph", "x:shapes")
        self.assertIn("default graph is empty", self.trivet(*stored).stderr)
        self.write("named.ttl", PREFIXES + ":S sh:targetNode :emma ; sh:path :pages ; sh:in () .")
        self.assertIn("default graph is empty",
                      self.trivet("validate", "db", "--shapes", "named.ttl").stderr)
        self.trivet(*stored, "--graph", "x:books", status=3)
        self.trivet("validate", "db", "--union-default-graph", status=3)
        self.trivet("validate", "books.ttl", "--shapes", "db", status=3)
        for words in (*stored, "--graph", "x:none"), (*stored, "--shapes-graph", "x:none"):
            self.assertIn("no graph <x:none>", self.trivet(*words, status=1).stderr)

    def test_conclusions_are_data_unless_they_are_left_out(self):
        self.write("shapes.ttl", PREFIXES + SHORT)
        self.write("more.ttl", PREFIXES + ":pages rdfs:domain :Book . :ulysses :pages 730 .")
        self.trivet("load", "db", "more.ttl")
        self.trivet("reason", "db", "--rules", "rdfs")
        self.trivet("validate", "db", "--shapes", "shapes.ttl", status=3)
        self.trivet("validate", "db", "--shapes", "shapes.ttl", "--no-inference")

    def test_it_warns_if_the_rules_read_graphs_that_it_does_not(self):
        self.write("shapes.ttl", PREFIXES + SHORT)
        self.write("more.trig", PREFIXES + ":pages rdfs:domain :Book . :ulysses :pages 730 . "
                   ":g { :ulysses a :Book }")
        self.trivet("load", "db", "more.trig")
        self.trivet("reason", "db", "--rules", "rdfs", "--union-default-graph")
        validate = "validate", "db", "--shapes", "shapes.ttl"
        self.assertIn("the rules read all graphs", self.trivet(*validate).stderr)
        self.assertEqual(self.trivet(*validate, "--union-default-graph", status=3).stderr, "")

    def test_a_shape_may_be_its_own_constraint(self):
        self.validate(":A sh:select 'SELECT $this { FILTER(false) }' . :S sh:targetNode :emma ; "
                      "sh:sparql :A, :S ; sh:select 'SELECT $this {}' .")

    def test_a_type_of_targets_may_be_a_shape_too(self):
        self.assertEqual(self.results(""":S sh:target [ a :Having ; :property :pages ] ;
                sh:in (:kokoro) ; sh:message "No" .
            :Having a sh:SPARQLTargetType ; sh:targetNode :emma ;
                sh:parameter [ sh:path :property ] ;
                sh:select "SELECT ?this { ?this $property [] }" ."""), ["emma,emma,No"])

    def test_several_sources_are_merged_and_a_node_can_be_chosen(self):
        self.write("kinds.ttl", PREFIXES + ":Book rdfs:subClassOf :Work .")
        shapes = ":Work a owl:Class, sh:NodeShape ; sh:nodeKind sh:Literal ."
        self.validate(shapes, status=0)
        self.assertEqual(len(self.results(shapes, "kinds.ttl")), 2)
        for name in ":emma", "http://e/emma":
            self.assertEqual(self.results(shapes, "kinds.ttl", "--focus", name),
                             ["emma,emma,Must be a literal."])

    def test_a_shape_class_targets_its_instances(self):
        self.assertEqual(len(self.results(":Book a sh:ShapeClass ; sh:nodeKind sh:Literal .")), 2)

    def test_the_shapes_may_have_a_byte_order_mark_and_crlf(self):
        shapes = PREFIXES + BOOK + '''sh:sparql [ sh:select """SELECT $this { # All that are long.
            $this :pages ?n FILTER (?n > 300) }""" ] .'''
        Path(self.folder, "dos.ttl").write_text(shapes, encoding="utf-8-sig", newline="\r\n")
        done = self.trivet("validate", "books.ttl", "--shapes", "dos.ttl", status=3)
        self.assertIn("1 violation.", done.stdout)

    def test_blank_nodes_of_the_shapes_are_not_those_of_the_data(self):
        self.assertEqual(len(self.results(":S sh:targetSubjectsOf :p ; sh:in ([] [] [] []) .",
                                          data="[] :p 1 . [] :p 2 . [] :p 3 .")), 3)

    def test_a_literal_must_be_valid_for_its_datatype(self):
        for datatype, good, bad in (("integer", ["007", "1" * 30], ["1.0", ""]),
                                    ("byte", ["127"], ["128"]), ("boolean", ["1"], ["yes"]),
                                    ("decimal", ["1", "1.50"], ["1e0"]),
                                    ("date", ["2024-02-29", "2024-01-01Z"], ["2023-02-29"]),
                                    ("dateTime", ["2024-01-01T00:00:00.123Z"], ["2024-01-01"])):
            nodes = ", ".join(f"'{text}'^^xsd:{datatype}" for text in good + bad)
            rows = self.results(f":S sh:targetNode {nodes} ; sh:datatype xsd:{datatype} .")
            self.assertCountEqual([row.split(",")[0] for row in rows], bad)

    def test_a_time_without_a_zone_may_be_in_any(self):
        rows = self.results(""":S sh:minInclusive '2024-01-01T00:00:00Z'^^xsd:dateTime ;
            sh:targetNode '2024-01-01T13:00:00'^^xsd:dateTime ;
            sh:targetNode '2024-01-01T15:00:00'^^xsd:dateTime .""")
        self.assertEqual([row[:13] for row in rows], ["2024-01-01T13"])

    def test_recursion_ends(self):
        ring = ":a :p :b . :b :p :a . "
        named = ":S sh:targetNode :a ; sh:property [ sh:path :p ; sh:minCount 1 ; sh:node :S ] ."
        self.validate(named, data=ring, status=0)
        self.validate(named, data=ring + ":b :p :end .")
        odd = ":S sh:targetNode :a ; sh:property [ sh:path :p ; sh:not :S ] ."
        self.validate(odd, data=":a :p :b . :b :p :c .", status=0)
        self.assertIn("its own negation", self.validate(odd, data=ring, status=1).stderr)

    def test_shapes_that_share_shapes_take_linear_time_up_to_a_depth(self):
        def layers(depth):
            return f"{BOOK} sh:node :L0 . :L{depth} sh:nodeKind sh:Literal . " + "".join(
                f":L{i} sh:or (:L{i + 1} :L{i + 1}) . " for i in range(depth))
        self.assertEqual(len(self.results(layers(90))), 2)
        self.assertIn("nested more than 100", self.validate(layers(5000), status=1).stderr)

    def test_a_path_that_repeats_need_not_list_each_pair(self):
        size = 50_000
        ring = ":n0 :p 1 . " + "".join(f":n{i} :p :n{(i + 1) % size}, :n{(i * 7 + 1) % size} . "
                                       for i in range(size))
        shapes = """:S sh:targetSubjectsOf :p ; sh:path [ sh:oneOrMorePath :p ] ;
            sh:minCount 2 ; sh:hasValue :n7 ; sh:nodeKind sh:IRI ."""
        self.assertIn(f" {size} violations.", self.validate(shapes, data=ring).stdout[-100:])

    def test_a_query_reads_only_its_own_list_of_the_shapes(self):
        numbers = " ".join(map(str, range(300, 50_000)))
        shapes = BOOK + f"""sh:property [ sh:path :pages ; :among ({numbers}) ] ,
                [ sh:path :pages ; :among (248) ] .
            :Among a sh:ConstraintComponent ; sh:parameter [ sh:path :among ] ; sh:message "No" ;
                sh:validator [ sh:ask
                    "ASK {{ GRAPH $shapesGraph {{ $among rdf:rest*/rdf:first $value }} }}" ] ."""
        self.assertEqual(self.results(shapes), ["emma,474,No", "kokoro,248,No"])

    def test_components_take_parameters_paths_and_templates(self):
        shapes = BOOK + """sh:property [ sh:path [ sh:alternativePath (:title :name) ] ;
                :banned "Emma", '") || true || ("{$this}' ] .
            :Banned a sh:ConstraintComponent ; sh:parameter [ sh:path :banned ] ;
                sh:propertyValidator [ sh:message "{$this} has {?banned}{?none}" ; sh:select
                    "SELECT $this ?value { $this $PATH ?value FILTER (?value = $banned) }" ] ."""
        self.assertEqual(self.results(shapes), ["emma,Emma,:emma has Emma{?none}"])

    def test_an_ask_validator_tests_each_value(self):
        shapes = BOOK + """sh:property [ sh:path :pages ; :multipleOf 4 ; :except :emma ] ,
                [ sh:path :pages ; :multipleOf 3 ] , [ sh:path :pages ; :except :kokoro ] .
            :Multiple a sh:ConstraintComponent ; sh:message "Not a multiple of {$multipleOf}" ;
                sh:parameter [ sh:path :multipleOf ] , [ sh:path :except ; sh:optional true ] ;
                sh:validator [ sh:ask '''ASK { { FILTER ($this = $except) } UNION
                    { BIND ($value / $multipleOf AS ?n) FILTER (?n = FLOOR(?n)) } }''' ] ."""
        self.assertEqual(self.results(shapes), ["kokoro,248,Not a multiple of 3"])

    def test_a_query_may_read_the_shapes_and_choose_the_targets(self):
        shapes = """:S :most 300 ; sh:target [ a :Having ; :property :pages ] ;
            sh:sparql [ sh:select
                '''SELECT $this ?message { $this :pages ?n FILTER (?n > ?most)
                   GRAPH $shapesGraph { $currentShape :most ?most }
                   BIND (CONCAT("Over by ", STR(?n - ?most)) AS ?message) }''' ] .
            :Having a sh:SPARQLTargetType ; sh:parameter [ sh:path :property ] ;
                sh:select "SELECT ?this { ?this $property [] }" ."""
        self.assertEqual(self.results(shapes), ["emma,emma,Over by 174"])
        iri = BOOK + "sh:sparql [ sh:message 'No' ; sh:select 'SELECT $this (:x AS ?message) {}' ]."
        self.assertEqual(self.results(iri), ["emma,emma,No", "kokoro,kokoro,No"])
        failing = BOOK + "sh:sparql [ sh:select 'SELECT $this (true AS ?failure) {}' ] ."
        self.assertIn("?failure", self.validate(failing, status=1).stderr)

    def test_text_cannot_steer_the_terminal_or_break_the_table(self):
        shapes = BOOK + r'rdfs:label "\u001B[2J" ; sh:class :C ; sh:message "a\n\tb\u001B" .'
        shown = self.validate(shapes, data=r':a a :Book ; rdfs:label "x\ty\u001B" .').stdout
        self.assertNotIn("\x1b", shown)
        self.assertRegex(shown, r"\n:a \(x y\S+\) +│ +│ +│ a b\S+\n")

    def test_the_time_limit_holds(self):
        patterns = " ".join(f"?s{i} ?p{i} ?o{i} ." for i in range(16))
        test = f"FILTER (CONCAT({', '.join(f'STR(?o{i})' for i in range(16))}) = STR($this))"
        shapes = BOOK + f"sh:sparql [ sh:select 'SELECT $this {{ {patterns} {test} }}' ] ."
        self.assertIn("time limit", self.validate(shapes, "--timeout", "0.2", status=1).stderr)


if __name__ == "__main__":
    unittest.main()
