import random
import subprocess
import sys

import owlrl
import pytest
import rdflib
from conftest import EX, PEOPLE, PREFIXES
from rdflib import RDF, XSD, BNode, Dataset, Graph, Literal, URIRef, Variable
from rdflib.compare import isomorphic
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.sparql import prepareQuery
from rdflib.plugins.sparql.operators import register_custom_function

import trivet
from trivet.rdflib import TrivetStore

ex = rdflib.Namespace(EX)
NODES = [
    ex.a,
    ex.b,
    ex.c,
    BNode("x"),
    BNode("b0"),
    URIRef("relative"),
    URIRef("urn:trivet:rdflib:x"),
]
LITERALS = [
    Literal(1),
    Literal("01", datatype=XSD.integer, normalize=False),
    Literal("1"),
    Literal(""),
    Literal('"\n\0', lang="en-GB"),
    Literal("x", datatype=ex.type),
    Literal("x", datatype=RDF.langString),
]
GRAPHS = [DATASET_DEFAULT_GRAPH_ID, ex.g, ex.h, BNode("g")]


def random_triple(chance):
    odd = chance.random() < 0.1
    return (
        chance.choice(NODES + LITERALS * odd),
        chance.choice([ex.p, ex.q, RDF.type] + NODES * odd),
        chance.choice(NODES + LITERALS),
    )


def random_step(chance):
    """Two functions of a dataset: a change, and a question."""
    triple, name = random_triple(chance), chance.choice(GRAPHS)
    pattern = tuple(node if chance.random() < 0.5 else None for node in triple)
    batch = [random_triple(chance) for _ in range(chance.randrange(8))]
    moving = "DELETE { ?s ?p ?o } INSERT { ?s <a:moved> ?o } WHERE { ?s ?p ?o }"
    writes = [
        lambda data: data.graph(name).add(triple),
        lambda data: data.addN((*each, data.graph(name)) for each in batch),
        lambda data: data.addN((*each, data.graph(name)) for each in batch),
        lambda data: data.graph(name).set(triple),
        lambda data: data.remove((*pattern, name)),
        lambda data: data.remove(triple),
        lambda data: data.remove(pattern),
        lambda data: data.remove_graph(name),
        lambda data: data.graph(name).update(moving, initBindings={"p": ex.p}),
        lambda data: [data.graph(name).remove(each) for each in data.graph(name).triples(pattern)],
    ]
    reads = [
        lambda data: set(data.triples(pattern)),
        lambda data: set(data.get_context(name).triples(pattern)),
        lambda data: {graph.identifier for graph in data.graphs(triple)},
        lambda data: (triple in data, len(data), len(data.get_context(name))),
        lambda data: set(
            data.graph(name).query("SELECT ?s ?o { ?s ?p ?o }", initBindings={"p": ex.q})
        ),
        lambda data: set(data.graph(name).objects(triple[0], ex.p * "+")),
    ]
    return chance.choice(writes), chance.choice(reads)


@pytest.mark.parametrize("seed", range(30))
def test_it_agrees_with_the_memory_store(seed):
    chance = random.Random(seed)
    ours, theirs = (Dataset(store, default_union=bool(seed % 2)) for store in ("Trivet", "Memory"))
    for number in range(150):
        write, read = random_step(chance)
        write(ours), write(theirs)
        if chance.random() < 0.6:
            assert read(ours) == read(theirs), number
        if number % 10 == 9:
            assert set(ours.quads()) == set(theirs.quads()), number
            assert set(ours.graphs()) == set(theirs.graphs()), number
    ours.store.trivet.check()


def test_an_unnamed_graph_is_the_default_graph():
    assert Graph("Trivet").open("a.db") == rdflib.store.NO_STORE
    program = f"""import rdflib
graph = rdflib.Graph("Trivet")
graph.open("a.db", create=True)
graph.parse(data={PREFIXES + PEOPLE!r})"""
    subprocess.run([sys.executable, "-c", program], check=True)
    assert trivet.Store("a.db").stats()["default_triples"] == 7
    graph = Graph("Trivet")
    graph.open("a.db")
    assert graph.query("ASK { ?s ?p 1815 }")
    assert isomorphic(graph, Graph().parse(data=PREFIXES + PEOPLE))
    blank = graph.value(None, ex.name, Literal("Cy"))
    graph.add((blank, ex.born, Literal(1928)))
    assert graph.store.trivet.query(f"ASK {{ [ <{EX}name> 'Cy' ; <{EX}born> 1928 ] }}")
    assert len(Graph(graph.store)) == 0
    graph.close()
    with pytest.raises(trivet.ClosedError):
        len(graph)
    with pytest.raises(trivet.ClosedError):
        graph.add((ex.a, ex.b, ex.c))


@pytest.mark.parametrize("format", ["trig", "nquads", "json-ld"])
def test_a_blank_graph_in_a_document_is_not_the_default_graph(format):
    document = trivet.load(data="_:g { <a:a> <a:b> 1 } <a:a> <a:b> 2 .").dump(format=format)
    data = Dataset("Trivet")
    data.parse(data=document, format=format)
    assert list(data.default_graph.objects()) == [Literal(2)]
    assert len(set(data.quads())) == 2


def test_trivet_runs_the_queries(store):
    store.function(EX + "double")(lambda n: 2 * n)
    graph = Graph(TrivetStore(store=store), DATASET_DEFAULT_GRAPH_ID)
    graph.bind("my", ex)
    result = graph.query(
        "SELECT ?x ?no { ?s my:born ?y BIND(my:double(?y) AS ?x) } # ?unused",
        initBindings={"s": ex.ada, "unused": ex.a},
    )
    assert result.bindings == [{Variable("x"): Literal(3630)}]
    assert b"3630" in result.serialize(format="json")
    made = graph.query("CONSTRUCT { [] :year ?y } { ?s :born ?y }").graph
    assert len(set(made.subjects())) == 2
    prepared = prepareQuery("SELECT * { ?s ?p ?o }")
    assert len(graph.query(prepared)) == 7


def test_what_rdflib_lacks_can_be_read_and_removed():
    graph = Graph("Trivet")
    assert graph.store.trivet.load(data="<a:a> <a:b> 'x'@ar--rtl, <<( [] <a:c> 1 )>> .").added == 2
    for triple in graph:
        assert triple in graph
        graph.remove(triple)
    assert len(graph) == 0


@pytest.mark.parametrize("semantics", [owlrl.RDFS_Semantics, owlrl.OWLRL_Semantics])
def test_owlrl_runs_on_it(semantics):
    ontology = """@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
        @prefix owl: <http://www.w3.org/2002/07/owl#> .
        :knows a owl:SymmetricProperty ; rdfs:domain :Person ;
            rdfs:subPropertyOf [ owl:inverseOf :met ] .
        :Person rdfs:subClassOf [ owl:onProperty :kind ; owl:hasValue "human" ] ."""
    theirs, ours = Graph().parse(data=PREFIXES + PEOPLE + ontology), Graph("Trivet")
    ours += theirs
    for graph in ours, theirs:
        owlrl.DeductiveClosure(semantics).expand(graph)
    assert (ex.ada, RDF.type, ex.Person) in ours
    assert set(ours) == set(theirs)


@pytest.mark.parametrize("kind", [Graph, Dataset])
@pytest.mark.parametrize("format", ["nquads", "hext", "n3", "xml", "json-ld"])
def test_parsing_adds_to_what_is_there(kind, format):
    graph = kind("Trivet")
    graph.store.trivet.load(data="<a:a> <a:b> 1 .")
    document = Graph().add((ex.a, ex.b, ex.c)).serialize(format=format.replace("quads", "t"))
    graph.parse(data=document, format=format)
    assert graph.store.trivet.stats()["default_triples"] == 2


def test_another_unnamed_graph_is_a_graph_of_its_own():
    data = Dataset("Trivet")
    other = Graph(data.store).add((ex.a, ex.b, ex.c))
    data.add((ex.a, ex.b, ex.d))
    other.remove((None, None, None))
    assert len(data) == 1


def test_added_triples_reach_the_store_however_it_ends():
    with trivet.Store("a.db") as store:
        graph = Graph(TrivetStore(store=store), ex.g).add((ex.a, ex.b, Literal(1)))
        assert store.stats()["named_quads"] == 1
        graph.add((ex.a, ex.b, Literal(2)))
    program = """import multiprocessing, rdflib
def work():
    global graph
    graph = rdflib.Graph("Trivet", "a:g")
    graph.open("a.db")
    graph.add((graph.identifier,) * 3)
multiprocessing.get_context("fork").Process(target=work).start()"""
    subprocess.run([sys.executable, "-c", program], check=True)
    reader = Dataset(TrivetStore(store=trivet.Store("a.db", read_only=True)))
    with pytest.raises(trivet.ForbiddenError):
        reader.add((ex.a, ex.b, ex.c))
    assert (len(reader), len(list(reader.graphs()))) == (3, 3)


def test_a_rollback_takes_its_triples_and_its_blank_nodes():
    graph = Graph("Trivet").add((ex.a, ex.b, ex.c))
    with pytest.raises(KeyError), graph.store.trivet.transaction():
        graph.add((BNode("one"), ex.b, ex.undone))
        raise KeyError
    kept = {(ex.a, ex.b, ex.c), (BNode("two"), ex.b, ex.c), (BNode("one"), ex.b, ex.d)}
    for triple in sorted(kept, reverse=True):
        assert triple in graph.add(triple)
    assert set(graph) == kept


def test_a_function_registered_with_rdflib_still_works():
    graph = Graph("Trivet").add((ex.a, ex.b, Literal(2)))
    register_custom_function(ex.half, lambda n: Literal(n.value // 2))
    (row,) = graph.query(f"SELECT (<{ex.half}>(?o) AS ?half) {{ ?s ?p ?o }}")
    assert row.half == Literal(1)
