#!/usr/bin/python3 -B
"""The subcommands as a user meets them: output, messages, exit statuses and files left behind."""
import fcntl
import json
import re
import unittest

from program import BOOKS, ENDLESS, PATIENCE, ProgramTest

TITLES = "SELECT ?t { ?b :title ?t ; :pages ?n } ORDER BY ?n"


class Usage(ProgramTest):
    def test_every_command_has_help_with_an_example(self):
        commands = re.findall(r"^  (\w+)  ", self.trivet("--help").stdout, re.M)
        self.assertLessEqual({"load", "query", "update", "parse", "dump", "stats", "shell"},
                             set(commands))
        for name in commands:
            self.assertRegex(self.trivet(name, "--help").stdout, rf"Example:\n  .*trivet {name} ")

    def test_wrong_usage_is_named_and_creates_nothing(self):
        for words, said in [
            ([], "Usage:"),
            (["qeury"], "did you mean 'query'"),
            (["load", "db"], "needs DB FILE..."),
            (["load", "db", "books.ttl", "--grpah", "x:g"], "did you mean '--graph'"),
            (["load", "db", "books.ttl", "--format", "csv"], "ntriples, nquads, turtle"),
            (["load", "db", "books.ttl", "--memory", "lots"], "such as 128M"),
            (["load", "db", "books.ttl", "--memory", "512"], "such as 128M"),
            (["query", "db", "--format", "jsno"], "did you mean 'json'"),
            (["query", "db", "--timeout"], "needs a value"),
            (["query", "db", "--timeout", "-1"], "takes seconds"),
            (["query", "db", "--explain=yes"], "takes no value"),
            (["query", "db", "SELECT", "*"], "quotes"),
            (["query", "-"], "both the data and the query"),
            (["update", "db", "CLEAR ALL", "--file", "f"], "given twice"),
            (["\033[2J"], "\\u001B[2J"),
        ]:
            with self.subTest(words):
                self.assertIn(said, self.trivet(*words, status=2).stderr)
        self.assertEqual(self.files(), ["books.ttl"])


class Writing(ProgramTest):
    def test_load_counts_what_is_new(self):
        self.assertIn("6 triples, 6 new", self.trivet("load", "db", "books.ttl").stderr)
        again = self.trivet("load", "db", "-", "--format", "ttl", given=BOOKS + ":a :b :c .")
        self.assertIn("7 triples, 1 new", again.stderr)
        self.assertEqual(again.stdout, "")

    def test_trig_keeps_empty_graphs(self):
        names = [f"<http://e/g{i:03}>" for i in range(600)]
        dump = "dump", "db", "--format", "trig"
        for data in "", "<x:s> <x:p> 1 . <x:full> { <x:s> <x:p> 2 } <x:full> { }":
            self.write("in.trig", "PREFIX : <http://e/> GRAPH :g000 { # None.\n } {} [] {} "
                       + "".join(name + " {}\n" for name in names[1:]) + data)
            self.trivet("load", "db", "in.trig")
            self.trivet("load", "copy", "-", given=self.trivet(*dump).stdout)
            self.trivet("check", "copy")
            graphs = self.trivet("query", "copy", "SELECT ?g { GRAPH ?g {} } ORDER BY ?g").stdout
            self.assertEqual(graphs.split()[1:], names + ["<x:full>"] * bool(data))
        self.assertNotIn("{", self.trivet(*dump, "--default-graph").stdout)

    def test_a_folder_loads_as_an_archive_does(self):
        for name in "in/sub", "in/.git":
            (self.folder / name).mkdir(parents=True)
        for name, text in [("b.skos", "<x:b> <x:p> [] ."), ("licenses", "<x:c> <x:p> <x:o> ."),
                           ("a.ttl", "<x:a> <x:p> <#o> ."), ("SOURCE", "From a friend."),
                           ("README.md", "# Data\n\n<b>Ours</b>.\n"), ("LICENSE", "[MIT](x)"),
                           ("COPYING", "<p>Free.</p>"), (".git/old.ttl", "<x:old> <x:p> 1 .")]:
            self.write("in/" + name, text)
        for link, target in [("b.ttl", "../b.skos"), ("up", ".."), ("z.ttl", "../../books.ttl")]:
            (self.folder / "in/sub" / link).symlink_to(target)
        for store, new in ("in/db", 9), ("in/db", 1), ("in/other.db", 9):
            said = self.trivet("load", store, "in/").stderr
            self.assertIn(f"Read 9 triples, {new} new", said)
            self.assertEqual(re.findall(r"(\S+): left out", said), ["in/.git", "in/SOURCE"])
        dump = self.trivet("dump", "in/other.db").stdout
        self.assertEqual(re.findall("^<x:(.)>", dump, re.M), ["a", "b", "c"])
        self.assertIn("/in/a.ttl#o>", dump)
        self.assertEqual(self.trivet("query", "in", "ASK { <x:c> ?p ?o }").stdout, "true\n")

        (self.folder / "in/gone.ttl").symlink_to("nowhere")
        self.assertIn("in/gone.ttl: no such file", self.trivet("load", "db", "in", status=1).stderr)
        self.trivet("load", "db", "in", "--skip-errors")
        (self.folder / "empty").mkdir()
        self.assertIn("no file in the folder",
                      self.trivet("load", "empty/db", "empty", status=1).stderr)

    def test_an_rdf_file_of_any_name_is_a_source_but_no_store(self):
        for name in "terms.skos", "terms":
            self.write(name, BOOKS)
            self.assertEqual(self.trivet("query", name, "ASK { :emma a :Book }").stdout, "true\n")
            self.trivet("load", name, "books.ttl", status=1)
            self.assertEqual((self.folder / name).read_text(encoding="utf-8"), BOOKS)

    def test_failures_leave_no_new_store_and_keep_an_old_one(self):
        self.write("bad.nt", "<x:s> <x:p> <x:o> .\n<x:s> <x:p> oops .\n")
        self.assertRegex(self.trivet("load", "db", "books.ttl", "bad.nt", status=1).stderr,
                         r"^bad\.nt:2:13: ")
        self.trivet("update", "db", "INSERT DATA {", status=1)
        for command in (["query", "db", "ASK {}"], ["dump", "db"], ["stats", "db"],
                        ["shell", "db"], ["load", "new.ttl", "books.ttl"]):
            self.trivet(*command, status=1)
        self.assertEqual(self.files(), ["bad.nt", "books.ttl"])

        self.write("empty.nt", "")
        self.trivet("load", "db", "empty.nt")
        self.trivet("load", "db", "bad.nt", status=1)
        self.assertEqual(self.trivet("dump", "db").stdout, "")
        self.assertRegex(self.trivet("load", "db", "bad.nt", "--skip-errors").stderr,
                         r"bad\.nt:2:13: .*\n.*skipped 1 error")
        self.assertEqual(self.trivet("dump", "db").stdout, "<x:s> <x:p> <x:o> .\n")

    def test_an_interrupted_load_leaves_nothing(self):
        process = self.start("load", "db", "-", "--format", "ntriples")
        process.stdin.write(b"<x:s> <x:p> <x:o> .\n" * 10000)  # More than a pipe holds.
        process.stdin.flush()
        process.terminate()
        self.assertEqual(process.wait(PATIENCE), 1)
        self.assertEqual(self.files(), ["books.ttl"])

    def test_update_creates_counts_and_loads_files(self):
        done = self.trivet("update", "db", "INSERT DATA { <x:s> rdfs:label 1, 2 }")
        self.assertEqual(done.stdout, "Added 2 quads, removed 0.\n")
        self.write("more.ru", "DELETE WHERE { ?s ?p 1 }; LOAD <books.ttl>")
        done = self.trivet("update", "db", "--file", "more.ru")
        self.assertEqual(done.stdout, "Added 6 quads, removed 1.\n")

    def test_a_second_writer_says_that_it_waits(self):
        self.trivet("load", "db", "books.ttl")
        with open(self.folder / "db-lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            writer = self.start("update", "db", "CLEAR ALL")
            self.assertIn(b"waiting for another writer", writer.stderr.readline())
        self.assertEqual(writer.wait(PATIENCE), 0)

    def test_named_graphs_are_pointed_out_and_never_dropped(self):
        hint = "--union-default-graph"
        self.assertIn(hint, self.trivet("load", "db", "books.ttl", "--graph", "x:g").stderr)
        self.assertIn(hint, self.trivet("query", "db", TITLES).stderr)
        merged = self.trivet("query", "db", "ASK { ?s ?p ?o }", hint)
        self.assertEqual((merged.stdout, merged.stderr), ("true\n", ""))
        self.assertIn("trig", self.trivet("dump", "db", "--format", "turtle", status=1).stderr)
        self.assertEqual(self.trivet("dump", "db").stdout.count(" <x:g> .\n"), 6)
        self.assertIn(":pages 474", self.trivet("dump", "db", "--graph", "x:g", "--format",
                                                "turtle").stdout)

    def test_the_hint_is_only_for_queries_that_read_the_default_graph(self):
        self.trivet("load", "db", "books.ttl", "--graph", "x:g")
        for query, reads in [
                ("ASK { GRAPH ?g { ?s ?p ?o FILTER EXISTS { ?s a [] } } }", False),
                ("ASK FROM <x:g> { ?s ?p ?o }", False), ("SELECT (1 AS ?n) {}", False),
                ("ASK { SERVICE SILENT <x:s> { ?s ?p ?o } }", False),
                ("ASK { GRAPH ?g { ?s ?p ?o } FILTER(!EXISTS { ?s a [] }) }", True),
                ("ASK { ?s <x:p>+ ?o }", True), ("DESCRIBE <x:s>", True)]:
            for done in self.trivet("query", "db", query), self.trivet("shell", "db", given=query):
                self.assertEqual("default graph is empty" in done.stderr, reads, query)


class Reading(ProgramTest):
    def test_an_invalid_constant_regular_expression_names_its_cause(self):
        for call, cause in [
                ("REGEX(?o, '(a')", "missing closing parenthesis"),
                ("REGEX(?o, '[a')", "not closed"), ("REGEX(?o, '*a')", "nothing to repeat"),
                ("REGEX(?o, '[z-a]')", "out of order"), (r"REGEX(?o, '\\p{IsNo}')", "block"),
                (r"REGEX(?o, '\\Z')", "no such escape"), ("REGEX(?o, 'a'@en)", "plain string"),
                ("REGEX(?o, STR(?s), 'g')", 'flags "g"'), ("REGEX(?o, ?given)", '"a{" is invalid'),
                ("REPLACE(?o, 'a', 'b', 'z')", 'flags "z"'), ("REPLACE(?o, ')', '')", "unmatched"),
                ("REPLACE(?o, 'a*', '')", "empty string"), ("REPLACE(?o, 'a', '$')", "replacement"),
                ("EXISTS { ?s ?p ?o FILTER REGEX(?o, '(') }", "parenthesis")]:
            query = f"SELECT ?given {{ ?s <x:unused> ?o FILTER({call}) }}"
            done = self.trivet("query", "books.ttl", query, "--bind", "given='a{'", status=1)
            self.assertIn(cause, done.stderr)
        update = "DELETE { ?s ?p ?o } WHERE { FILTER(!REGEX('', '(')) }"
        self.assertIn("parenthesis", self.trivet("update", "db", update, status=1).stderr)

    def test_an_invalid_regular_expression_in_the_data_drops_only_its_row(self):
        query = ("SELECT ?re { VALUES ?re { '(' 'a' } FILTER REGEX('a(', ?re)"
                 " FILTER REGEX('(', '(', 'q') SERVICE SILENT <x:s> { FILTER REGEX('', '(?x)') } }")
        self.assertEqual(self.trivet("query", "books.ttl", query).stdout, '?re\n"a"\n')

    def test_a_query_comes_inline_from_a_file_or_from_a_pipe(self):
        self.write("q.rq", "\ufeff" + TITLES + "\r\n")
        for words, given in [([TITLES], ""), (["--file", "q.rq"], ""), ([], TITLES)]:
            self.assertEqual(self.trivet("query", "books.ttl", *words, given=given).stdout,
                             '?t\n"こころ"@ja\n"Emma"\n')
        self.assertEqual(self.files(), ["books.ttl", "q.rq"])
        self.assertIn("--file q.rq", self.trivet("query", "books.ttl", "q.rq", status=1).stderr)

    def test_the_base_reaches_an_rdf_source(self):
        done = self.trivet("query", "-", "ASK { <s> <p> <http://b/o> }", "--base", "http://b/",
                           given="<s> <p> <o> .")
        self.assertEqual(done.stdout, "true\n")

    def test_bind_takes_terms(self):
        done = self.trivet("query", "books.ttl", TITLES, "--bind", "b=:emma", "--bind", "?n=474")
        self.assertEqual(done.stdout, '?t\n"Emma"\n')
        done = self.trivet("query", "books.ttl", TITLES, "--bind", "t=Emma", status=1)
        self.assertIn("Emma is not a term", done.stderr)

    def test_a_syntax_error_shows_its_line_with_a_caret(self):
        self.write("q.rq", 'SELECT * {\r\n\t?s ?p "日本\033" oops:x }')
        lines = self.trivet("parse", "q.rq", status=1).stderr.splitlines()
        self.assertRegex(lines[0], r"^q\.rq:2:14: ")
        self.assertEqual(lines[1:], ['   ?s ?p "日本\\u001B" oops:x }', " " * 22 + "^"])

    def test_parse_is_strict_and_goes_by_the_name(self):
        self.write("u.ru", "CLEAR ALL")
        self.write("u.rq", "CLEAR ALL")
        self.assertRegex(self.trivet("parse", "u.ru").stdout, "(?i)clear")
        self.trivet("parse", "u.rq", status=1)
        self.trivet("parse", "-", given="ASK { ?s rdf:type ?o }", status=1)

    def test_plans_replace_the_result(self):
        self.assertNotIn("Emma", self.trivet("query", "books.ttl", TITLES, "--explain").stdout)
        self.assertIn("2 rows in", self.trivet("query", "books.ttl", TITLES, "--profile").stdout)
        done = self.trivet("query", "books.ttl", TITLES, "--profile", "--format", "json")
        self.assertEqual(json.loads(done.stdout)["rows"], 2)

    def test_stats_counts_classes_and_properties(self):
        self.assertRegex(self.trivet("stats", "books.ttl").stdout,
                         r"(?s)Triples +6\n.*:Book +│ +2\n.*:pages +│ +2\n")
        stats = json.loads(self.trivet("stats", "books.ttl", "--format", "json").stdout)
        self.assertEqual(stats["default_triples"], 6)
        self.assertEqual(len(stats["properties"]["results"]["bindings"]), 3)

    def test_index_builds_lists_and_drops(self):
        self.trivet("load", "db", "books.ttl")
        self.trivet("index", "db", "text")
        self.assertEqual(self.trivet("index", "db").stdout, "text\n")
        stats = json.loads(self.trivet("stats", "db", "--format", "json").stdout)
        self.assertEqual(stats["indexes"], ["text"])
        self.assertIn("text", self.trivet("index", "db", "words", status=1).stderr)
        self.trivet("index", "db", "--drop", status=2)
        self.trivet("index", "db", "text", "--drop")
        self.assertEqual(self.trivet("index", "db").stdout, "")

    def test_the_time_limit_fails_the_query(self):
        done = self.trivet("query", "books.ttl", ENDLESS, "--timeout", "0.05", status=1)
        self.assertIn("time limit", done.stderr)


class Output(ProgramTest):
    def test_a_closed_pipe_ends_quietly(self):
        patterns = " ".join(f"?s{i} ?p{i} ?o{i} ." for i in range(12))
        process = self.start("query", "books.ttl", f"SELECT * {{ {patterns} }}")
        process.stdout.readline()
        process.stdout.close()
        self.assertEqual((process.stderr.read(), process.wait(PATIENCE)), (b"", 0))

    def test_a_failed_write_is_an_error(self):
        with open("/dev/full", "w") as full:
            for words in (["query", "books.ttl", TITLES], ["--help"]):
                self.assertEqual(self.trivet(*words, stdout=full, status=1).stderr.count(
                    "No space left"), 1)

    def test_a_terminal_gets_a_table_that_fits(self):
        query = ("query", "books.ttl", "SELECT * { ?s ?p ?o BIND('\033[2J and so on' AS ?x) }")
        status, shown = self.terminal(*query, columns=44).finish()
        self.assertEqual(status, 0)
        self.assertIn("6 rows", shown)
        self.assertNotIn("\033", shown)
        self.assertLessEqual(max(map(len, shown.splitlines())), 44)
        self.assertIn("\033[1m", self.terminal(*query, NO_COLOR="").finish()[1])


class RdfStar(ProgramTest):
    def test_load_gives_the_note_for_small_and_large_files(self):
        for padding in 0, 3 << 20:
            self.write("star.ttl", "<< <e:a> <e:b> <e:c> >> <e:p> 1 .\n#" + "x" * padding)
            done = self.trivet("update", "db", f"LOAD <{self.folder.as_uri()}/star.ttl>")
            self.assertRegex(done.stderr, r"^\S*star.ttl:1:22: note: .*RDF-star.*\n$")

    def test_a_query_is_told_the_new_syntax(self):
        for group in "BIND(<< :a :b :c >> AS ?t)", "VALUES ?t { << :a :b :c >> }":
            done = self.trivet("query", "books.ttl", f"ASK {{ {group} }}", status=1)
            self.assertIn("writes a triple term as <<( s p o )>>", done.stderr)


if __name__ == "__main__":
    unittest.main()
