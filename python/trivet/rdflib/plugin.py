"""rdflib's Store interface."""

import functools
import multiprocessing.util
import re
import sys
from collections.abc import Callable, Generator, Iterator, Mapping
from types import FrameType
from typing import Any

import rdflib
import rdflib.query
import rdflib.store
from rdflib.graph import DATASET_DEFAULT_GRAPH_ID
from rdflib.plugins.stores.memory import Memory

import trivet
from trivet._requests import OptionalBindings, QueryOptions
from trivet.rdflib.nodes import to_iri
from trivet.rdflib.session import Graphs, Pattern, Session, Triple
from trivet.store import DEFAULT_GRAPH
from trivet.terms import IRI, BlankNode, Term

UNION = "__UNION__"
# rdflib may have the function or take the syntax, and otherwise raises what programs expect.
FOR_RDFLIB = (trivet.UnsupportedError, trivet.ParseError)
PREFIX_NAME = re.compile(r"([^\W\d_]([\w.-]*[\w-])?)?")


def _caller(depth: int) -> FrameType:
    """Who has called the caller. rdflib tells a store too little in two places."""
    return sys._getframe(depth + 1)


class TrivetStore(rdflib.store.Store):
    """It is temporary, unless it is given a trivet.Store or is opened at a location."""

    context_aware = True
    graph_aware = True
    formula_aware = True  # Or rdflib would read no Notation3, even without formulas.

    def __init__(
        self,
        configuration: str | None = None,
        identifier: rdflib.term.Identifier | None = None,
        *,
        store: trivet.Store | None = None,
    ) -> None:
        maker = _caller(1).f_locals.get("self")
        is_made_by_name = _caller(1).f_code is rdflib.Graph.__init__.__code__
        self._maker: rdflib.Graph | None = maker if is_made_by_name else None
        self._namespaces = Memory()
        self._own_store: trivet.Store | None = None
        self._use(store or trivet.Store())
        super().__init__(configuration, identifier)

    def _use(self, store: trivet.Store) -> None:
        self._session = Session(store)
        # Unlike weakref's, this also runs when a worker of multiprocessing ends.
        multiprocessing.util.Finalize(self, self._session.flush, exitpriority=0)
        for prefix, namespace in store.prefixes().items():
            self.bind(prefix, rdflib.URIRef(namespace), override=False)

    @functools.cached_property
    def _default_name(self) -> Any:
        """Graph(store="Trivet") gives itself a random name, under which nobody would find its
        triples again. So it stands for the default graph."""
        maker, self._maker = self._maker, None
        if isinstance(maker, rdflib.ConjunctiveGraph):
            maker = None if isinstance(maker, rdflib.Dataset) else maker.default_context
        is_unnamed = maker is not None and isinstance(maker.identifier, rdflib.BNode)
        return maker.identifier if maker is not None and is_unnamed else DATASET_DEFAULT_GRAPH_ID

    @property
    def trivet(self) -> trivet.Store:
        """The store underneath, for data frames, fast loads, reasoning and the rest."""
        return self._session.store

    # Opening and closing

    def open(self, configuration: Any, create: bool = False) -> int:
        try:
            if not create:
                trivet.Store(configuration, read_only=True).close()
        except trivet.NotFoundError:
            return rdflib.store.NO_STORE
        opened = trivet.Store(configuration)
        self.close()
        self._own_store = opened
        self._use(opened)
        return rdflib.store.VALID_STORE

    def commit(self) -> None:
        self._session.flush()

    def close(self, commit_pending_transaction: bool = False) -> None:
        self._session.flush()
        if self._own_store:
            self._own_store.close()

    def destroy(self, configuration: str) -> None:
        """Empties the store at that location."""
        self._session.flush()
        with trivet.Store(configuration) as store:
            store.update("DROP ALL")

    # Triples and graphs

    def _graph_named(self, name: Any) -> Term:
        return DEFAULT_GRAPH if name == self._default_name else self._session.nodes.to_graph(name)

    def _graph_of(self, context: rdflib.Graph | None) -> Term | None:
        return None if context is None else self._graph_named(context.identifier)

    def _contexts(self, find: Callable[[], Graphs]) -> Generator[rdflib.Graph, None, None]:
        for graph in find():
            is_default = graph == DEFAULT_GRAPH
            name: Any = self._default_name if is_default else self._session.nodes.to_node(graph)
            yield rdflib.Graph(self, name)

    def add(self, triple: Triple, context: rdflib.Graph, quoted: bool = False) -> None:
        if quoted:
            raise TypeError("Trivet cannot store the formulas of Notation3")
        super().add(triple, context, quoted)
        self._session.add(triple, self._graph_of(context) or DEFAULT_GRAPH)

    def remove(self, triple: Pattern, context: rdflib.Graph | None = None) -> None:
        super().remove(triple, context)
        self._session.remove(triple, self._graph_of(context))

    def triples(
        self, triple_pattern: Pattern, context: rdflib.Graph | None = None
    ) -> Iterator[tuple[Triple, Iterator[rdflib.Graph]]]:
        for triple, find_graphs in self._session.triples(triple_pattern, self._graph_of(context)):
            yield triple, self._contexts(find_graphs)

    def __len__(self, context: rdflib.Graph | None = None) -> int:
        return self._session.count(self._graph_of(context))

    def contexts(self, triple: Triple | None = None) -> Generator[rdflib.Graph, None, None]:
        if triple and any(node is not None for node in triple):
            return self._contexts(functools.partial(self._session.graphs_with, triple))
        return self._contexts(self._session.graphs)

    def add_graph(self, graph: rdflib.Graph) -> None:
        name = self._graph_of(graph)
        if isinstance(name, IRI) and name != DEFAULT_GRAPH and not self.trivet.read_only:
            self.trivet.update(f"CREATE SILENT GRAPH {name.to_ntriples()}")

    def remove_graph(self, graph: rdflib.Graph) -> None:
        # Some parsers begin by removing the default graph, which they take for their own.
        if _caller(2).f_globals["__name__"].startswith("rdflib.plugins.parsers."):
            return
        if isinstance(name := self._graph_of(graph), IRI):
            self.trivet.update(f"DROP SILENT GRAPH {name.to_ntriples()}")
        else:
            self.remove((None, None, None), graph)

    # Namespaces, which last as long as this object

    def bind(self, prefix: str, namespace: rdflib.URIRef, override: bool = True) -> None:
        self._namespaces.bind(prefix, namespace, override)

    def prefix(self, namespace: rdflib.URIRef) -> str | None:
        return self._namespaces.prefix(namespace)

    def namespace(self, prefix: str) -> rdflib.URIRef | None:
        return self._namespaces.namespace(prefix)

    def namespaces(self) -> Iterator[tuple[str, rdflib.URIRef]]:
        return self._namespaces.namespaces()

    # SPARQL. NotImplementedError makes rdflib evaluate the request itself, over triples().

    def _request(
        self, text: object, namespaces: Mapping[str, Any], name: Any, more: Mapping[str, Any]
    ) -> tuple[str, IRI | None, QueryOptions]:
        """The text with its prefixes, its default graph if that is a named one, and options."""
        graph = DEFAULT_GRAPH if name == UNION else self._graph_named(name)
        if (
            not isinstance(text, str)
            or not isinstance(graph, IRI)
            or DATASET_DEFAULT_GRAPH_ID in text
        ):
            raise NotImplementedError
        declarations = "".join(
            f"PREFIX {prefix}: {to_iri(str(iri)).to_ntriples()} "
            for prefix, iri in namespaces.items()
            if f"{prefix}:" in text and PREFIX_NAME.fullmatch(prefix)
        )
        options: QueryOptions = {"base": more["base"]} if more.get("base") else {}
        return declarations + text, None if graph == DEFAULT_GRAPH else graph, options

    def _bindings(self, given: Mapping[str, Any]) -> OptionalBindings:
        self._session.flush()
        to_term = self._session.nodes.to_object
        return OptionalBindings({str(v): to_term(n) for v, n in given.items() if n is not None})

    def query(
        self,
        query: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **kwargs: Any,
    ) -> rdflib.query.Result:
        text, graph, options = self._request(query, initNs, queryGraph, kwargs)
        options |= {"default_graphs": graph or (), "union_default_graph": queryGraph == UNION}
        try:
            found = self.trivet.query(text, self._bindings(initBindings), **options)
        except FOR_RDFLIB as error:
            raise NotImplementedError from error
        result = rdflib.query.Result(found.form)
        to_node: Callable[[Term], Any] = self._session.nodes.to_node
        if found.form == "ASK":
            result.askAnswer = bool(found)
        elif found.form == "SELECT":
            result.vars = variables = list(map(rdflib.Variable, found.columns))
            result.bindings = (
                {name: to_node(term) for name, term in zip(variables, row, strict=True) if term}
                for row in found
            )
        else:
            result.graph = rdflib.Graph()
            result.graph += (tuple(map(to_node, row)) for row in found)
        return result

    def update(
        self,
        update: Any,
        initNs: Mapping[str, Any],
        initBindings: Mapping[str, Any],
        queryGraph: Any,
        **kwargs: Any,
    ) -> None:
        text, graph, options = self._request(update, initNs, queryGraph, kwargs)
        bindings = self._bindings(initBindings)
        # On a union, rdflib deletes from every graph.
        if queryGraph == UNION or any(isinstance(t, BlankNode) for t in bindings.values()):
            raise NotImplementedError
        try:
            self.trivet.update(text, bindings, graph=graph, **options)
        except FOR_RDFLIB as error:
            raise NotImplementedError from error
