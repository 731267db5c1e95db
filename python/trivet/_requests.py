"""Preparing and running queries and updates."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, TypeAlias, TypedDict

from trivet._c_terms import Scopes, new_scope, to_c_terms
from trivet._connection import Call, Handle
from trivet._native import Pointer, checked, ffi, lib
from trivet._table import ArrowStream, Table, table_from_arrow, table_from_records
from trivet.errors import InvalidError
from trivet.result import Result
from trivet.terms import IRI

Bindings: TypeAlias = Mapping[str, object]
Values: TypeAlias = ArrowStream | Iterable[Mapping[str, object]]
Graphs: TypeAlias = str | IRI | Sequence[str | IRI]

FORMS = ["SELECT", "ASK", "CONSTRUCT", "DESCRIBE"]
MODES = ["auto", "relational", "native"]


class RunOptions(TypedDict, total=False):
    timeout: float | None
    """In seconds."""
    union_default_graph: bool
    default_graphs: Graphs
    """This and the next replace FROM and FROM NAMED."""
    named_graphs: Graphs
    inference: bool
    """False leaves out the conclusions of the store's rules."""
    mode: Literal["auto", "relational", "native"]
    threads: int


class QueryOptions(RunOptions, total=False):
    values: Values
    """A data frame, a result, or dictionaries: the VALUES at the start of the WHERE clause."""
    iris: str | Sequence[str]
    """The columns of those whose text is IRIs."""
    own_blank_nodes: bool
    """Says that the labels of blank nodes in a data frame came from this store."""
    base: str


class OptionalBindings(dict[str, object]):
    """Bindings of which a request may lack some variables."""


def refuse_unknown(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(
            f"there is no option {unknown.pop()!r}; there are: {', '.join(known.__annotations__)}"
        )


def listed(names: Graphs) -> list[str]:
    return [str(name) for name in ([names] if isinstance(names, str | IRI) else names)]


def run_options(call: Call, options: RunOptions) -> Pointer:
    mode, remotes = options.get("mode", "auto"), call.connection.remotes
    if mode not in MODES:
        raise InvalidError(f"the mode is one of {', '.join(MODES)}")
    fields = {
        "mode": MODES.index(mode),
        "timeout": options.get("timeout") or 0,
        "threads": options.get("threads", 0),
        "union_default_graph": options.get("union_default_graph", False),
        "default_graphs": call.strings(listed(options.get("default_graphs", ()))),
        "named_graphs": call.strings(listed(options.get("named_graphs", ()))),
        "allow_any_remote": remotes is True,
        "allowed_remotes": call.strings(() if isinstance(remotes, bool) else remotes),
        "txn": call.txn,
        "interrupt": call.interrupt,
    }
    return ffi.new("trivet_run_options *", fields)


def _values(call: Call, options: QueryOptions) -> tuple[Table | None, bool]:
    """The table, and whether its blank nodes are known to be this store's."""
    values, iris = options.get("values"), listed(options.get("iris", ()))
    if values is None or isinstance(values, Table):
        return values, True
    if isinstance(values, Result):
        scopes = values._table.scopes
        is_own = call.scopes.hold(scopes.store, scopes.transaction)
        return table_from_arrow(call, values, iris) if iris else values._table, is_own
    if isinstance(values, ArrowStream):
        return table_from_arrow(call, values, iris), options.get("own_blank_nodes", False)
    return table_from_records(call, values, iris), True


@contextmanager
def prepared(
    call: Call,
    text: str,
    bindings: Bindings | None,
    options: QueryOptions,
    expect: int = lib.TRIVET_EXPECT_QUERY,
    **more: object,
) -> Iterator[Pointer]:
    """`more` has fields of trivet_statement_options."""
    refuse_unknown(options, QueryOptions)
    table, own_blank_nodes = _values(call, options)
    if table:
        more.update(values=table.out[0], own_blank_nodes=own_blank_nodes)
    preparing = ffi.new(
        "trivet_prepare_options *", (expect, call.string(options.get("base")), call.store)
    )
    with call.handle("trivet_statement", lib.trivet_statement_free) as statement:
        call.on_store(
            lib.trivet_prepare_with,
            *call.text(text),
            preparing,
            ffi.new("trivet_statement_options *", more),
            statement.out,
        )
        lib.trivet_statement_set_inference(statement.pointer, options.get("inference", True))
        for name, value in (bindings or {}).items():
            variable, term = call.string(name.lstrip("?$")), to_c_terms([value], call.scopes, call)
            if value is None:
                raise InvalidError(f"?{name} is bound to None, which would match anything")
            try:
                checked(lib.trivet_statement_bind, statement.pointer, variable, term)
            except InvalidError as error:
                if not (isinstance(bindings, OptionalBindings) and "no variable" in error.message):
                    raise
        yield statement.pointer


def new_result(call: Call) -> Handle:
    return call.handle("trivet_result", lib.trivet_result_close)


def start_query(
    call: Call, result: Handle, text: str, bindings: Bindings | None, options: QueryOptions
) -> str:
    """Returns the query's form."""
    with prepared(call, text, bindings, options) as statement:
        call.on_store(lib.trivet_query, statement, run_options(call, options), result.out)
        return FORMS[int(lib.trivet_statement_form(statement))]


def result_scopes(call: Call) -> Scopes:
    return call.scopes._replace(query=new_scope())


def take_rows(result: Handle, scopes: Scopes, most: int = 0) -> Table:
    table = Table(scopes)
    checked(lib.trivet_result_to_table, result.pointer, most, table.out)
    return table
