"""The triples and graphs of one open store, in rdflib's terms."""

import functools
import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import TypeAlias

import rdflib
from rdflib.term import Node

import trivet
from trivet.rdflib.nodes import Nodes
from trivet.store import DEFAULT_GRAPH

Triple: TypeAlias = tuple[Node, Node, Node]
Pattern: TypeAlias = tuple[Node | None, Node | None, Node | None]
Graphs: TypeAlias = list[trivet.Term]

PENDING_MAX = 50_000
FIRST_BATCH, LARGEST_BATCH = 8, 4096
GRAPHS_OF_TRIPLES = f"""SELECT DISTINCT ?row ?g {{
    {{ ?s ?p ?o BIND({DEFAULT_GRAPH.to_ntriples()} AS ?g) }} UNION {{ GRAPH ?g {{ ?s ?p ?o }} }}
}}"""


class Session:
    """A graph is a term, DEFAULT_GRAPH, or None for the merge of all."""

    def __init__(self, store: trivet.Store) -> None:
        self.store = store
        self.nodes = Nodes(store)
        self._pending: list[tuple[Triple, trivet.Term]] = []
        self._lock = threading.RLock()
        store._connection.buffers.add(self)

    # Writing

    def _write(self, quads: Sequence[tuple[Triple, trivet.Term]]) -> None:
        self.nodes.store_blanks(node for (s, _, o), _ in quads for node in (s, o))
        self.store.add([(*self._terms(triple).values(), graph) for triple, graph in quads])

    def flush(self) -> None:
        """The store calls this before it is used, and before it closes."""
        if self.store._connection.transaction:
            return
        with self._lock:
            batch, self._pending = self._pending, []
            try:
                if batch:
                    self._write(batch)
            except (KeyboardInterrupt, trivet.CancelledError, trivet.StorageError):
                self._pending = batch  # Any other failure would only come again.
                raise

    def add(self, triple: Triple, graph: trivet.Term) -> None:
        """Outside a transaction it waits for more, as a commit for each would be slow."""
        store = self.store
        store._connection.check_caller(writes=True)
        if store._connection.transaction or store.closed or store.read_only:
            self._write([(triple, graph)])
            return
        for node in triple:  # A node that cannot be stored would spoil those that wait with it.
            if not isinstance(node, rdflib.URIRef | rdflib.BNode | rdflib.Literal):
                raise TypeError(f"Trivet cannot store {node!r}, which belongs to Notation3")
            node.encode()
        with self._lock:
            self._pending.append((triple, graph))
            if len(self._pending) >= PENDING_MAX:
                self.flush()

    def remove(self, pattern: Pattern, graph: trivet.Term | None) -> None:
        self.flush()
        terms, named = self._terms(pattern), "DELETE WHERE { GRAPH ?g { ?s ?p ?o } }"
        if graph in (None, DEFAULT_GRAPH):
            update = "DELETE WHERE { ?s ?p ?o }" + ("" if graph else f"; {named}")
            self.store.update(update, values=[terms])
        else:
            self.store.update(named, values=[terms | {"g": graph}])

    # Reading

    def _terms(self, pattern: Pattern) -> dict[str, trivet.Term]:
        converters = self.nodes.to_subject, self.nodes.to_predicate, self.nodes.to_object
        return {
            variable: convert(node)
            for variable, convert, node in zip("spo", converters, pattern, strict=True)
            if node is not None
        }

    def _rows(self, head: str, pattern: Pattern, graph: trivet.Term | None) -> Iterator[trivet.Row]:
        self.flush()
        bindings, where = self._terms(pattern), "{ ?s ?p ?o }"
        if graph and graph != DEFAULT_GRAPH:
            bindings, where = bindings | {"g": graph}, f"{{ GRAPH ?g {where} }}"
        return self.store.stream(f"SELECT {head} {where}", bindings, union_default_graph=not graph)

    def _graphs_of_each(self, patterns: Sequence[dict[str, trivet.Term]]) -> dict[int, Graphs]:
        found = defaultdict(list)
        values = [{"row": number, **terms} for number, terms in enumerate(patterns)]
        for row, graph in self.store.query(GRAPHS_OF_TRIPLES, values=values):
            found[int(row.text)].append(graph)
        return found

    def triples(
        self, pattern: Pattern, graph: trivet.Term | None
    ) -> Iterator[tuple[Triple, Callable[[], Graphs]]]:
        """Each with a way to learn its graphs, which few callers want, and those for all."""
        rows, most = self._rows("?s ?p ?o", pattern, graph), FIRST_BATCH
        while batch := list(itertools.islice(rows, most)):
            yield from self._with_graphs(batch)
            most = min(most * 4, LARGEST_BATCH)

    def _with_graphs(self, rows: list[trivet.Row]) -> Iterator[tuple[Triple, Callable[[], Graphs]]]:
        found: list[dict[int, Graphs]] = []

        def graphs_of(number: int) -> Graphs:
            if not found:
                found.append(self._graphs_of_each([dict(zip("spo", r, strict=True)) for r in rows]))
            return found[0][number]

        to_node = self.nodes.to_node
        for number, (s, p, o) in enumerate(rows):
            yield (to_node(s), to_node(p), to_node(o)), functools.partial(graphs_of, number)

    def count(self, graph: trivet.Term | None) -> int:
        return int(next(self._rows("(COUNT(*) AS ?n)", (None, None, None), graph)).n.text)

    def graphs_with(self, pattern: Pattern) -> Graphs:
        self.flush()
        return self._graphs_of_each([self._terms(pattern)])[0]

    def graphs(self) -> Graphs:
        named = [row.g for row in self.store.query("SELECT ?g { GRAPH ?g {} }")]
        return [DEFAULT_GRAPH, *named] if self.store.query("ASK { ?s ?p ?o }") else named
