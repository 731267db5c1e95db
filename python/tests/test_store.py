import gzip
import http.server
import io
import pickle
import sqlite3
import threading
from pathlib import Path

import pytest
from conftest import ENDLESS, EX, PEOPLE, PREFIXES, iri, texts

import trivet

NAMES = "SELECT ?name { ?s :name ?name } ORDER BY STR(?name)"


def test_a_file_keeps_what_was_written():
    Path("people.ttl").write_text(PREFIXES + PEOPLE)
    with trivet.Store(Path("people.db")) as store:
        assert store.load("people.ttl") == (7, 0)
        assert store.update('DELETE DATA { :ada :name "Ada" }') == (0, 1)
    with trivet.Store("people.db", read_only=True) as store:
        assert texts(store.query(NAMES)) == [("Bo",), ("Cy",)]
        assert store.stats()["default_triples"] == 6
        with pytest.raises(trivet.ForbiddenError):
            store.update("CLEAR ALL")


def test_a_wrong_location_is_named_and_nothing_is_made():
    with pytest.raises(trivet.NotFoundError, match=r"absent\.db"):
        trivet.Store("absent.db", read_only=True)
    with pytest.raises(trivet.InvalidError, match=r"trivet\.load"):
        trivet.Store("people.ttl")
    with pytest.raises(ValueError, match=r"(?i)nul"):
        trivet.Store("a.db\0b")
    assert list(Path().iterdir()) == []


def test_every_kind_of_source_gives_the_same(store):
    document = PREFIXES + PEOPLE
    Path("people.ttl.gz").write_bytes(gzip.compress(document.encode()))
    with gzip.open("people.ttl.gz") as unpacking:
        for source in "people.ttl.gz", io.StringIO(document), unpacking:
            assert trivet.load(source).dump(canonical=True) == store.dump(canonical=True)
    assert trivet.load(data="").dump() == ""
    with pytest.raises(TypeError, match="as data"):
        trivet.load(document.encode())


def test_an_error_has_its_cause_and_its_place(store):
    Path("bad.ttl").write_text("<a:a> <a:b> <a:c> .\n<a:a> <a:b> .")
    with pytest.raises(trivet.ParseError) as raised:
        store.load("bad.ttl")
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.source, error.line, error.column) == ("bad.ttl", 2, 13)
    assert str(error).startswith("bad.ttl, line 2, column 13: ")
    assert not store.query("ASK { <a:a> ?p ?o }")
    with pytest.raises(trivet.ParseError) as raised:
        store.query("SELECT *\n{ ?s ?p }")
    assert (raised.value.line, raised.value.column) == (2, 9)
    with pytest.raises(trivet.ParseError, match="the option base"):
        store.load(data="<a> <b> <c> .", format="turtle")
    with pytest.raises(trivet.TimeLimitError):
        store.query(ENDLESS, timeout=0.01)
    with pytest.raises(TypeError, match="there are: timeout"):
        store.query(NAMES, time_out=1)


def test_what_is_skipped_or_dropped_is_a_warning_at_the_callers_line(store):
    with pytest.warns(trivet.TrivetWarning) as warned:
        changes = store.load(data="<a:a> <a:b> <a:c> .\n" + "<a:a> .\n" * 30, skip_errors=True)
    assert changes.added == 1
    assert {warning.filename for warning in warned} == {__file__}
    assert "10 more" in str(warned[-1].message)
    with pytest.warns(trivet.TrivetWarning, match="colour"):
        store.load(data='{"@id": "a:a", "a:b": 1, "colour": 2}')


def test_the_network_is_not_used_unless_allowed(store):
    with pytest.raises(trivet.ForbiddenError):
        store.query("SELECT * { SERVICE <http://service.invalid/> { ?s ?p ?o } }")
    Path("context.json").write_text('{"@context": {"name": "a:name"}}')
    mapped = trivet.Store(context_map={"http://context.invalid/": "context.json"})
    assert mapped.load(data='{"@context": "http://context.invalid/", "name": 1}').added == 1


def test_a_bound_value_stays_a_value(store):
    query = "SELECT ?s { ?s ?p ?value }"
    assert texts(store.query(query, {"value": 1815})) == [("ada",)]
    assert texts(store.query(query, {"value": trivet.Literal("Bo", language="SV")})) == [("bo",)]
    assert not store.query(query, {"value": '"Ada" } UNION { ?s ?p ?o'})
    (blank,) = store.query(query, {"value": "Cy"})[0]
    assert texts(store.query(query, {"?value": blank})) == [("ada",)]
    for bindings, words in ({"valeu": 1}, "no variable"), ({"value": None}, "match anything"):
        with pytest.raises(trivet.InvalidError, match=words):
            store.query(query, bindings)


def test_rows_answer_to_places_and_names(store):
    result = store.query(
        "SELECT ?s (COUNT(*) AS ?count) ?no { ?s ?p ?o } GROUP BY ?s ?no ORDER BY ?count"
    )
    row = result[-1]
    assert (len(result), result.columns) == (3, ("s", "count", "no"))
    assert row.s == row["s"] == row[0] == iri("ada")
    assert row.count.value == 4
    assert row.to_dict() == {"s": EX + "ada", "count": 4, "no": None}
    assert list(result) == result[:] == pickle.loads(pickle.dumps(list(result)))
    assert store.query("ASK { :ada ?p ?o }")
    assert store.query("CONSTRUCT WHERE { ?s :born 1901 }")[0].subject == iri("bo")


def test_a_stream_reads_the_snapshot_of_its_start(store):
    store.add([(iri("n"), iri("is"), n) for n in range(5000)])
    rows = store.stream("SELECT ?n { :n :is ?n }")
    store.update("CLEAR ALL")
    assert sorted(row.n.value for row in rows) == list(range(5000))
    assert (
        len(next(trivet.load(data=PREFIXES + PEOPLE).stream("SELECT * { ?a ?b ?c . ?d ?e ?f }")))
        == 6
    )


def test_a_transaction_is_all_or_nothing(store):
    with pytest.raises(KeyError), store.transaction():
        store.update("CLEAR ALL")
        assert not store.query(NAMES)
        raise KeyError
    with store.transaction():
        for row in store.stream("SELECT ?s { ?s :born ?year }"):
            store.add([(row.s, iri("name"), "Old")])
        store.load(data="<a:a> <a:b> <a:c> .")
        for would_wait in store.compact, store.transaction().__enter__:
            with pytest.raises(trivet.InvalidError, match="inside a transaction"):
                would_wait()
    assert len(store.query(NAMES)) == 5
    with pytest.raises(trivet.InvalidError, match="has failed"), store.transaction():
        store.update("CLEAR ALL")
        with pytest.raises(trivet.ParseError):
            store.load(data="oops .")
    assert len(store.query(NAMES)) == 5


def test_quads_come_and_go_with_their_blank_nodes(store):
    (blank,) = store.new_blank_nodes(1)
    claim = trivet.Triple(blank, iri("says"), trivet.Literal('"\n', None, "ar", "rtl"))
    quads = [(blank, iri("doubts"), claim, iri("g"))]
    assert store.add(quads) == (1, 0)
    assert list(store.query("SELECT ?s ?p ?o ?g { GRAPH ?g { ?s ?p ?o } }")) == quads
    store.check()
    assert store.remove(quads) == (0, 1)
    for illegal in ("text", iri("p"), 1), (iri("s"), blank, 1), (iri("s"), iri("p"), 1, blank):
        with pytest.raises(trivet.InvalidError):
            store.add([illegal])


def test_a_blank_node_is_never_taken_for_another(store):
    query = "SELECT * { ?s ?p ?o }"
    other = trivet.load(data="[] <a:b> 1 .")
    for foreign in other.query(query)[0].s, store.query("SELECT (BNODE() AS ?s) {}")[0].s:
        with pytest.raises(trivet.InvalidError, match="not a node of this store"):
            store.add([(foreign, iri("p"), 1)])
    names, own = "SELECT ?name { ?s :name ?name }", store.query("SELECT ?s { ?s :name 'Cy' }")
    for values in other.query(query), own.to_arrow():
        with pytest.raises(trivet.InvalidError, match="blank node"):
            store.query(names, values=values, iris="s")
    for values in own, own.to_arrow():
        assert texts(store.query(names, values=values, iris="s", own_blank_nodes=True)) == [("Cy",)]
    with pytest.raises(KeyError), store.transaction():
        undone = store.new_blank_nodes(1)
        raise KeyError
    with pytest.raises(trivet.InvalidError, match="rolled back"):
        store.add([(*undone, iri("p"), 1)])
    (blank,) = store.new_blank_nodes(1)
    with pytest.raises(trivet.InvalidError, match="no blank node"):
        store.add([(trivet.BlankNode("b999", blank.scope), iri("p"), 1)])


def test_compacting_ends_the_use_of_blank_nodes():
    with trivet.Store("a.db") as store:
        (blank,) = store.new_blank_nodes(1)
        rows = store.stream("SELECT * {}")
        with pytest.raises(trivet.InvalidError, match="stream"):
            store.compact()
        list(rows)
        store.compact()
        with pytest.raises(trivet.InvalidError, match="compacted"):
            store.add([(blank, iri("p"), 1)])


def test_an_update_can_take_a_named_graph_for_its_default(store):
    store.update(
        "CLEAR DEFAULT ; INSERT DATA { :a :b 1, 2 } ; DELETE WHERE { ?s ?p 1 }", graph=EX + "g"
    )
    assert texts(store.query("SELECT ?g ?o { GRAPH ?g { ?s ?p ?o } }")) == [("g", "2")]
    assert len(store.query(NAMES)) == 3


def test_documents_go_to_files_whole_or_not_at_all(store):
    store.dump("out.ttl")
    assert Path("out.ttl").read_text() == store.dump(format="text/turtle")
    assert trivet.load("out.ttl").dump(canonical=True) == store.dump(canonical=True)
    with pytest.raises(trivet.TimeLimitError):
        store.export(ENDLESS, "out.ttl", "csv", timeout=0.01)
    assert "Ada" in Path("out.ttl").read_text()
    text, binary = io.StringIO(), io.BytesIO()
    for file in text, binary:
        store.export(NAMES, file, "csv")
    assert text.getvalue() == binary.getvalue().decode() == "name\r\nAda\r\nBo\r\nCy\r\n"
    store.backup("copy.db")
    with pytest.raises(trivet.InvalidError, match="not overwritten"):
        store.dump("copy.db", "turtle")
    assert sorted(path.name for path in Path().iterdir()) == ["copy.db", "out.ttl"]


def test_a_temporary_store_can_be_saved(store):
    store.create_index("text")
    store.update('INSERT DATA { :cy :name "Cy Twombly" }')
    store.backup("saved.db")
    with trivet.Store("saved.db") as saved:
        saved.check()
        assert (saved.indexes(), saved.prefixes()[""]) == (["text"], EX)
        assert texts(saved.query("SELECT ?s { ?s :name ?n . ?n <bif:contains> 'twombly' }")) == [
            ("cy",)
        ]


def test_a_published_store_opens_by_its_url(store):
    class QuietFiles(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    store.backup("site/")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), QuietFiles) as web:
        threading.Thread(target=web.serve_forever, args=[0.01]).start()
        try:
            with trivet.Store(f"http://127.0.0.1:{web.server_port}/site/") as published:
                assert list(published.query(NAMES)) == list(store.query(NAMES))
        finally:
            web.shutdown()


def test_geometry_finds_its_libraries(store):
    (row,) = store.query(
        """PREFIX geof: <http://www.opengis.net/def/function/geosparql/>
        SELECT (geof:transform("POINT(0 0)"^^<http://www.opengis.net/ont/geosparql#wktLiteral>,
            <http://www.opengis.net/def/crs/EPSG/0/3857>) AS ?moved) {}"""
    )
    assert "3857" in row.moved.text


def test_reasoning_and_its_proofs(store):
    store.update("INSERT DATA { :knows rdfs:domain :Person . :Person owl:disjointWith :Stone }")
    Path("rules.rq").write_text(f"CONSTRUCT {{ ?b <{EX}knownBy> ?a }} {{ ?a <{EX}knows> ?b }}")
    store.reason("owl-rl", "rules.rq")
    assert store.query("ASK { :ada a :Person . :bo :knownBy :ada }")
    assert not store.query("ASK { :ada a :Person }", inference=False)
    assert "knows" in store.why(iri("bo"), iri("knownBy"), iri("ada"))
    assert store.contradictions() is None
    with pytest.warns(trivet.TrivetWarning, match="ontradict"):
        store.update("INSERT DATA { :ada a :Stone }")
    assert "disjointWith" in store.contradictions()
    store.reason()
    assert "knows" in store.why_empty("SELECT * { ?a :know ?b }")


def test_validation_can_guard_a_transaction(store):
    shapes = f"""{PREFIXES} @prefix sh: <http://www.w3.org/ns/shacl#> .
        [] sh:targetSubjectsOf :born ; sh:property [ sh:path :born ; sh:maxInclusive 2000 ] ."""
    assert store.validate(data=shapes)
    with store.transaction():
        store.update("INSERT DATA { [] :born 2100 ; :name 'Di' }")
        report = store.validate(data=shapes)
    assert (report.conforms, report.violations) == (False, 1)
    assert texts(report.results)[0][1:3] == ("born", "2100")
    names = store.query("SELECT ?name { ?focus :name ?name }", values=report.results)
    assert texts(names) == [("Di",)]
    assert "2000" in report.results[0].message.text


def test_it_lives_beside_sqlite3():
    with trivet.Store("a.db") as store:
        store.update("INSERT DATA { <a:a> <a:b> 1 }")
        for number in range(2, 5):
            peek = sqlite3.connect("a.db")
            assert peek.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            peek.close()
            store.update("INSERT { <a:a> <a:b> ?n } WHERE {}", {"n": number})
        assert trivet.Store("a.db").stats()["default_triples"] == 4
    trivet.Store("a.db").check()
