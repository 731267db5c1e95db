import itertools

import pytest
from conftest import EX, texts

import trivet


def test_a_function_gets_values_or_terms(store):
    store.function(EX + "age")(lambda born, now=2000: now - born if born < 1900 else None)
    store.function(EX + "tag", terms=True)(lambda literal: literal.language)
    store.function(EX + "same")(lambda node: node)
    query = "SELECT (:age(?b) AS ?age) (:tag(?n) AS ?tag) { ?s :born ?b ; :name ?n } ORDER BY ?b"
    assert texts(store.query(query)) == [("185", None), (None, "sv")]
    assert len(store.query("SELECT * { ?s :name ?n FILTER(:same(?s) = ?s) }")) == 3
    with pytest.raises(trivet.Error, match="argument"):
        store.query("SELECT (:age() AS ?x) {}")


def test_an_aggregate_has_an_object_for_each_group(store):
    @store.aggregate(EX + "spread")
    class Spread:
        def __init__(self):
            self.values = []

        def step(self, value):
            self.values.append(value)

        def finalize(self):
            return max(self.values) - min(self.values) if self.values else "none"

    query = "SELECT (:spread(?x) AS ?n) { VALUES ?x { 1 5 9 } } GROUP BY (?x > 7) ORDER BY DESC(?n)"
    assert texts(store.query(query)) == [("4",), ("0",)]
    assert texts(store.query("SELECT (:spread(?x) AS ?spread) { ?s :none ?x }")) == [("none",)]


def test_a_table_function_is_a_generator(store):
    store.table_function(EX + "letters", outputs=2)(lambda word: enumerate(word))
    store.table_function(EX + "from")(itertools.count)
    query = "SELECT ?i ?c { :ada :name ?n . (?i ?c) :letters (?n) } ORDER BY ?i"
    assert texts(store.query(query)) == [("0", "A"), ("1", "d"), ("2", "a")]
    assert texts(store.query("SELECT ?n { (?n) :from (7) } LIMIT 2")) == [("7",), ("8",)]
    assert not any(function.states for function in store._functions)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (lambda store: 1 / 0, ZeroDivisionError),
        (lambda store: object(), TypeError),
        (lambda store: store.query("ASK {}"), trivet.InvalidError),
        (lambda store: store.close(), trivet.InvalidError),
    ],
)
def test_an_exception_fails_the_request_and_is_its_cause(store, body, cause):
    store.function(EX + "f")(lambda: body(store))
    with pytest.raises(trivet.InvalidError, match="failed") as raised:
        store.update("INSERT { :a :b 1 } WHERE { FILTER(:f()) }")
    assert type(raised.value.__cause__) is cause
    assert not store.query("ASK { :a :b 1 }")


def test_an_exit_passes_through(store):
    def leave():
        raise SystemExit(3)

    store.function(EX + "leave")(leave)
    with pytest.raises(SystemExit):
        store.query("SELECT (:leave() AS ?x) {}")
