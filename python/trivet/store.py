"""A store, and all that can be done with one."""

import inspect
import os
import weakref
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeVar, Unpack, cast, overload

from trivet import _functions, _requests, _writing, loading
from trivet._c_terms import STORED_LABEL, new_scope
from trivet._connection import Call, Connection, Handle, Transaction, new_interrupt
from trivet._native import (
    FilePath,
    Pointer,
    checked,
    collect_note,
    ffi,
    from_c_string,
    from_c_text,
    lib,
)
from trivet._requests import Bindings, QueryOptions, RunOptions, Values, run_options
from trivet._table import table_from_rows
from trivet._writing import Destination, DumpOptions
from trivet.errors import InvalidError
from trivet.loading import LoadOptions, Source
from trivet.report import Report
from trivet.result import Result, Row
from trivet.terms import IRI, BlankNode, Term, as_term

Target = TypeVar("Target", bound=Callable[..., Any])

DEFAULT_GRAPH = IRI("urn:x-arq:DefaultGraph")
STANDARD_RULES = ("rdfs", "owl-rl")
FIRST_BATCH, LARGEST_BATCH = 16, 4096


class Changes(NamedTuple):
    """How many triples and quads a write has really added and removed."""

    added: int
    removed: int


@ffi.callback("void(void *, trivet_text, trivet_text)")  # type: ignore[untyped-decorator]
def _collect_prefix(prefixes: Pointer, name: Pointer, iri: Pointer) -> None:
    ffi.from_handle(prefixes).setdefault(from_c_text(name), from_c_text(iri))


@ffi.callback("void(void *, const char *)")  # type: ignore[untyped-decorator]
def _collect_string(strings: Pointer, string: Pointer) -> None:
    ffi.from_handle(strings).append(from_c_string(string))


class Store:
    """A file, s3://BUCKET/PREFIX, the URL of a published store or, with no location, a temporary
    store. One that does not exist is created, unless it is opened read-only.

    Any number of threads may share it. `memory` is its budget in bytes. `allow_remote` lets
    SERVICE, LOAD and JSON-LD fetch any URL, or those under the ones given. `context_map` tells
    files from which to read JSON-LD contexts, by URL.
    """

    def __init__(
        self,
        location: FilePath | None = None,
        *,
        read_only: bool = False,
        memory: int = 0,
        allow_remote: bool | Sequence[str] = False,
        context_map: Mapping[str, FilePath] | None = None,
    ) -> None:
        self.location = None if location in (None, ":memory:") else os.fspath(location or "")
        self._connection = connection = Connection(self.location, allow_remote)
        self._close = weakref.finalize(self, connection.close)
        self._functions: list[_functions.Function] = []
        self._notes = ffi.new_handle(connection.notes)
        self._streams: weakref.WeakSet[Generator[Row | None, None, None]] = weakref.WeakSet()
        self.read_only = read_only or (self.location or "").startswith(("http://", "https://"))
        access = lib.TRIVET_READ_ONLY if self.read_only else lib.TRIVET_CREATE
        with connection.call() as call:
            path = call.string(self.location)
            if path and lib.trivet_classify_path(path) == lib.TRIVET_PATH_NAMED_RDF:
                raise InvalidError(f"{self.location} is named as RDF is; read it with trivet.load")
            options = ffi.new("trivet_store_options *", (access, memory))
            checked(lib.trivet_store_open, path, options, connection.out)
            mapped = (f"{url}={os.fspath(file)}" for url, file in (context_map or {}).items())
            jsonld = {
                "context_map": call.strings(mapped),
                "allow_any_remote": allow_remote is True,
                "allowed_remotes": call.strings(
                    () if isinstance(allow_remote, bool) else allow_remote
                ),
                "on_dropped": collect_note,
                "context": self._notes,
            }
            call.on_store(lib.trivet_store_set_jsonld, ffi.new("trivet_jsonld_options *", jsonld))

    def close(self) -> None:
        """Cancels what other threads are doing with the store. Results stay readable."""
        self._connection.close()
        self._close.detach()

    @property
    def closed(self) -> bool:
        return self._connection.is_closed

    def cancel(self) -> None:
        """Makes what other threads are doing with the store raise CancelledError."""
        self._connection.cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"trivet.Store({self.location!r})" if self.location else "trivet.Store()"

    def __reduce__(self) -> str:
        raise TypeError("a store cannot be copied or pickled; open it again by its location")

    # Reading

    def query(
        self, query: str, bindings: Bindings | None = None, **options: Unpack[QueryOptions]
    ) -> Result:
        """Runs a query to its end. Bindings give variables terms or Python's values."""
        with self._connection.call() as call, _requests.new_result(call) as result:
            form = _requests.start_query(call, result, query, bindings, options)
            return Result(_requests.take_rows(result, _requests.result_scopes(call)), form)

    def stream(
        self, query: str, bindings: Bindings | None = None, **options: Unpack[QueryOptions]
    ) -> Iterator[Row]:
        """Gives a query's rows as they are found, from the snapshot of this moment."""
        if self._connection.transaction:  # It could not write until the rows were read.
            return iter(self.query(query, bindings, **options))
        rows = self._stream(query, bindings, options)
        next(rows)
        self._streams.add(rows)
        return cast(Iterator[Row], rows)

    def _stream(
        self, query: str, bindings: Bindings | None, options: QueryOptions
    ) -> Generator[Row | None, None, None]:
        interrupt, most = new_interrupt(), FIRST_BATCH
        with ExitStack() as held:
            with self._connection.call(interrupt) as call:
                result = held.enter_context(_requests.new_result(call))
                form = _requests.start_query(call, result, query, bindings, options)
                scopes = _requests.result_scopes(call)
            yield None  # From here on, dropping the generator frees the result.
            while True:
                with self._connection.call(interrupt):
                    batch = Result(_requests.take_rows(result, scopes, most), form)
                if len(batch) < most:
                    break
                yield from batch
                most = min(most * 4, LARGEST_BATCH)
        yield from batch

    @overload
    def export(
        self,
        query: str,
        destination: None = None,
        format: str | None = None,
        bindings: Bindings | None = None,
        **options: Unpack[QueryOptions],
    ) -> str: ...
    @overload
    def export(
        self,
        query: str,
        destination: Destination,
        format: str | None = None,
        bindings: Bindings | None = None,
        **options: Unpack[QueryOptions],
    ) -> None: ...
    def export(
        self,
        query: str,
        destination: Destination | None = None,
        format: str | None = None,
        bindings: Bindings | None = None,
        **options: Unpack[QueryOptions],
    ) -> str | None:
        """Writes a query's answer to a path or an open file, or returns it as text."""
        with self._connection.call() as call, _requests.new_result(call) as result:
            _requests.start_query(call, result, query, bindings, options)
            return _writing.write(result.pointer, destination, format)

    @overload
    def dump(
        self, destination: None = None, format: str | None = None, **options: Unpack[DumpOptions]
    ) -> str: ...
    @overload
    def dump(
        self, destination: Destination, format: str | None = None, **options: Unpack[DumpOptions]
    ) -> None: ...
    def dump(
        self,
        destination: Destination | None = None,
        format: str | None = None,
        **options: Unpack[DumpOptions],
    ) -> str | None:
        """Writes the store, or one graph, to a path or an open file, or returns it as text."""
        _requests.refuse_unknown(options, DumpOptions)
        graph, inferred = options.get("graph"), options.get("inferred", False)
        canonical = options.get("canonical")
        scope = lib.TRIVET_DUMP_NAMED if graph else lib.TRIVET_DUMP_ALL
        layout = lib.TRIVET_LAYOUT_CANONICAL if canonical else lib.TRIVET_LAYOUT_SORTED
        with self._connection.call() as call, _requests.new_result(call) as result:
            name, running = call.iri(graph), run_options(call, {})
            call.on_store(lib.trivet_dump_with, scope, name, running, inferred, result.out)
            checked(lib.trivet_result_set_layout, result.pointer, layout)
            return _writing.write(result.pointer, destination, format)

    def why_empty(
        self, query: str, bindings: Bindings | None = None, **options: Unpack[QueryOptions]
    ) -> str:
        """Says why a query has no answer, and how to correct it."""
        with (
            self._connection.call() as call,
            _requests.prepared(call, query, bindings, options) as statement,
            call.handle("trivet_diagnosis", lib.trivet_diagnosis_free) as found,
        ):
            call.on_store(lib.trivet_why_empty, statement, run_options(call, options), found.out)
            return from_c_string(lib.trivet_diagnosis_report(found.pointer, ffi.NULL))

    def stats(self) -> dict[str, int]:
        """The figures of trivet_store_stats, as last committed."""
        stats = ffi.new("trivet_store_stats *")
        with self._connection.call() as call:
            call.on_store(lib.trivet_store_get_stats, stats)
        return {name: getattr(stats, name) for name, _ in ffi.typeof(stats).item.fields}

    def prefixes(self) -> dict[str, str]:
        """Those that a query need not declare."""
        found: dict[str, str] = {}
        with self._connection.call() as call:
            call.on_store(lib.trivet_store_each_prefix, _collect_prefix, ffi.new_handle(found))
        return found

    # Writing

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        """Makes all that this thread does with the store one transaction. It commits at the end of
        the block. An exception rolls it back, as does a failed write, even if that is caught."""
        connection = self._connection
        with ExitStack() as held:
            with connection.call(writes=True) as call:
                call.refuse_in_transaction("begin another")
                txn = held.enter_context(Transaction(connection))
                call.on_store(lib.trivet_txn_begin, call.interrupt, txn.out)
            try:
                with connection.within(txn):
                    yield self
                    with connection.call():
                        checked(lib.trivet_txn_commit, txn.pointer)
            except BaseException:
                connection.rolled_back.add(txn.name)
                raise

    def load(self, *sources: Source, **options: Unpack[LoadOptions]) -> Changes:
        """Loads RDF files, folders, archives and open files: all of them, or nothing."""
        with self._connection.call(writes=True) as call:
            changes = loading.load(call, sources, options)
        return Changes(changes.added, changes.removed)

    def _write(
        self,
        call: Call,
        text: str,
        bindings: Bindings | None,
        options: QueryOptions,
        graph: str | IRI | None = None,
        insert: bool = False,
    ) -> Changes:
        changes, notes = ffi.new("trivet_changes *"), ffi.new_handle(call.notes)
        expect = lib.TRIVET_EXPECT_QUERY if insert else lib.TRIVET_EXPECT_UPDATE
        more = {"insert": insert, "default_graph": call.iri(graph)}
        with _requests.prepared(call, text, bindings, options, expect, **more) as statement:
            running = run_options(call, options)
            call.on_store(lib.trivet_update_with, statement, running, collect_note, notes, changes)
        return Changes(changes.added, changes.removed)

    def update(
        self,
        update: str,
        bindings: Bindings | None = None,
        *,
        graph: str | IRI | None = None,
        **options: Unpack[QueryOptions],
    ) -> Changes:
        """Runs an update. `graph` takes the place of its default graph."""
        with self._connection.call(writes=True) as call:
            return self._write(call, update, bindings, options, graph)

    def insert(
        self,
        construct: str,
        bindings: Bindings | None = None,
        *,
        graph: str | IRI | None = None,
        **options: Unpack[QueryOptions],
    ) -> Changes:
        """Adds the triples of a CONSTRUCT query. With `values`, that turns a table into RDF."""
        with self._connection.call(writes=True) as call:
            changes = self._write(call, construct, bindings, options, graph, insert=True)
            if not changes.added:
                call.notes.append(
                    "nothing was added: the triples are there already, a variable of theirs is "
                    "unbound, or text stands where an IRI must"
                )
        return changes

    def _change(self, verb: str, rows: list[Sequence[object]]) -> Changes:
        with self._connection.call(writes=True) as call:
            values = cast(Values, table_from_rows(call.scopes, ["s", "p", "o", "g"], rows))
            update = verb + " { GRAPH ?g { ?s ?p ?o } } WHERE {}"
            return self._write(call, update, None, {"values": values})

    def add(self, quads: Iterable[Sequence[object]]) -> Changes:
        """Adds triples, and quads whose last part names their graph."""
        rows = list(map(_checked_quad, quads))
        for graph in {graph for *_, graph in rows if isinstance(graph, BlankNode)}:
            if not self.query("ASK { GRAPH ?g {} }", {"g": graph}):
                raise InvalidError(f"only a load can make a graph that {graph} names")
        return self._change("INSERT", rows)

    def remove(self, quads: Iterable[Sequence[object]]) -> Changes:
        return self._change("DELETE", list(map(_checked_quad, quads)))

    def new_blank_nodes(self, count: int) -> list[BlankNode]:
        first = ffi.new("uint64_t *")
        with self._connection.call(writes=True) as call:
            call.on_store(lib.trivet_store_new_blank_nodes, call.txn, count, call.interrupt, first)
        numbers = range(first[0], first[0] + count)
        scope, _, transaction, _ = call.scopes
        return [BlankNode(f"{STORED_LABEL}{number}", scope, transaction) for number in numbers]

    def set_prefix(self, name: str, iri: str | None) -> None:
        """None removes it."""
        with self._connection.call(writes=True) as call:
            call.on_store(
                lib.trivet_store_set_prefix, call.txn, call.string(name), call.string(iri)
            )

    # Reasoning and validation

    def reason(
        self,
        *rules: FilePath,
        text: str | None = None,
        union_default_graph: bool = False,
        max_conclusions: int = 0,
    ) -> None:
        """Sets the store's rules: "rdfs", "owl-rl", files, and text. With none, it has none."""
        with self._connection.call(writes=True) as call:
            sources: list[Pointer] = [
                [call.string(name)]
                if name in STANDARD_RULES
                else [call.string(name), call.text(Path(name).read_bytes())]
                for name in rules
            ]
            if text:
                sources.append([call.string("the text"), call.text(text)])
            call.on_store(
                lib.trivet_store_set_rules,
                ffi.new("trivet_rule_source[]", sources),
                len(sources),
                max_conclusions,
                run_options(call, {"union_default_graph": union_default_graph}),
            )

    def why(self, subject: object, predicate: object, object: object) -> str:
        """A proof of the triple, down to asserted ones."""
        with self._connection.call() as call, _new_proof(call) as proof:
            parts = (call.string(as_term(t).to_ntriples()) for t in (subject, predicate, object))
            call.on_store(lib.trivet_why, *parts, run_options(call, {}), proof.out)
            return from_c_string(lib.trivet_proof_report(proof.pointer, ffi.NULL))

    def contradictions(self, most: int = 10) -> str | None:
        """Proofs of those that the rules find, or None."""
        with self._connection.call() as call, _new_proof(call) as proof:
            call.on_store(
                lib.trivet_contradictions, most, run_options(call, {}), proof.out, ffi.NULL
            )
            if not lib.trivet_proof_get_step(proof.pointer, 0):
                return None
            return from_c_string(lib.trivet_proof_report(proof.pointer, ffi.NULL))

    def validate(
        self,
        *shapes: Source,
        data: str | bytes | None = None,
        focus: _requests.Graphs = (),
        **options: Unpack[RunOptions],
    ) -> Report:
        """Validates by the SHACL shapes in files or in `data`, or else by the store's own."""
        _requests.refuse_unknown(options, RunOptions)
        summary = ffi.new("trivet_validation *")
        with (
            Store() as shape_store,
            self._connection.call() as call,
            _requests.new_result(call) as result,
        ):
            if has_shapes := bool(shapes or data):
                shape_store.load(*shapes, data=data)
            settings = {
                "shapes": shape_store._connection.out[0] if has_shapes else ffi.NULL,
                "focus_nodes": call.strings(_requests.listed(focus)),
                "no_inference": not options.get("inference", True),
                "on_warning": _collect_string,
                "context": call.keep(ffi.new_handle(call.notes)),
            }
            validating = ffi.new("trivet_validate_options *", settings)
            running = run_options(call, options)
            call.on_store(lib.trivet_validate, validating, running, summary, result.out)
            graph = _requests.take_rows(result, _requests.result_scopes(call))
        counts = summary.violations, summary.warnings, summary.infos
        return Report(summary.conforms, *counts, Result(graph, "CONSTRUCT"))

    # Python's functions in SPARQL

    def _registrar(
        self, iri: str | IRI, terms: bool, add: Callable[..., None], *more: object
    ) -> Callable[[Target], Target]:
        if not isinstance(iri, str | IRI):
            raise TypeError('give the function its IRI, as in @store.function("http://…")')

        def register(target: Target) -> Target:
            function = _functions.Function(self._connection, str(iri), target, terms)
            self._functions.append(function)
            with self._connection.call() as call:
                add(call, function, *more)
            return target

        return register

    def function(
        self, iri: str | IRI, *, terms: bool = False, deterministic: bool = False
    ) -> Callable[[Target], Target]:
        """Decorates a function for expressions. It gets literals as their values, unless `terms`
        is set. None is an expression error, and an exception fails the query."""
        return self._registrar(iri, terms, _functions.add_scalar, deterministic)

    def aggregate(self, iri: str | IRI, *, terms: bool = False) -> Callable[[Target], Target]:
        """Decorates a class with the methods step(value) and finalize()."""
        return self._registrar(iri, terms, _functions.add_aggregate)

    def table_function(
        self, iri: str | IRI, *, outputs: int = 1, terms: bool = False
    ) -> Callable[[Target], Target]:
        """Decorates a generator of rows, for the pattern (?x ?y) <iri> (a b)."""
        return self._registrar(iri, terms, _functions.add_table, outputs)

    # Upkeep

    def _alone(self, action: str, function: Callable[..., int], *strings: FilePath) -> None:
        with self._connection.call(writes=True) as call:
            call.refuse_in_transaction(action)
            call.on_store(function, *map(call.string, strings), call.interrupt)

    def create_index(self, name: str) -> None:
        """The name is "text" or "geo"."""
        self._alone("create an index", lib.trivet_store_create_index, name)

    def drop_index(self, name: str) -> None:
        self._alone("drop an index", lib.trivet_store_drop_index, name)

    def indexes(self) -> list[str]:
        names: list[str] = []
        with self._connection.call() as call:
            call.on_store(lib.trivet_store_each_index, _collect_string, ffi.new_handle(names))
        return names

    def check(self) -> None:
        """Reads everything, and raises CorruptError for the first fault."""
        self._alone("check the store", lib.trivet_store_check)

    def backup(self, copy: FilePath) -> None:
        """Copies the store, a temporary one too, to a location that does not exist yet."""
        self._alone("make a backup", lib.trivet_store_backup, copy)

    def compact(self) -> None:
        """Shrinks the store. Blank nodes from before can no longer be used with it."""
        if any(inspect.getgeneratorstate(rows) != inspect.GEN_CLOSED for rows in self._streams):
            raise InvalidError("cannot compact the store while a stream of it is being read")
        try:
            self._alone("compact the store", lib.trivet_store_compact)
        finally:
            self._connection.scope = new_scope()


def _new_proof(call: Call) -> Handle:
    return call.handle("trivet_proof", lib.trivet_proof_free)


def _checked_quad(parts: Sequence[object]) -> Sequence[object]:
    """An update would pass over a quad that RDF does not allow."""
    if isinstance(parts, str | Term) or len(parts) not in (3, 4):
        raise InvalidError(f"{parts!r} is no triple or quad; give a list of those")
    subject, predicate, object_ = map(as_term, parts[:3])
    graph = DEFAULT_GRAPH if len(parts) == 3 or parts[3] is None else as_term(parts[3])
    nodes = isinstance(subject, IRI | BlankNode) and isinstance(graph, IRI | BlankNode)
    if not nodes or not isinstance(predicate, IRI):
        raise InvalidError(f"in {parts!r}, only the object can be a literal; use trivet.IRI")
    return subject, predicate, object_, graph


def load(*sources: Source, **options: Unpack[LoadOptions]) -> Store:
    """A temporary store that holds these files."""
    store = Store()
    store.load(*sources, **options)
    return store
