"""Python functions that SPARQL can call. The library calls them on any of its threads."""

import inspect
import itertools
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any

from trivet._c_terms import Scopes, from_c_term, new_scope, to_c_terms
from trivet._connection import Call, Connection
from trivet._native import Arguments, Pointer, ffi, lib
from trivet.terms import Literal

ARGUMENTS_MAX = 64
MESSAGE_BYTES = 200


class Function:
    """The context of the callbacks. A state in C holds the key of one in `states`."""

    def __init__(
        self, connection: Connection, iri: str, target: Callable[..., Any], takes_terms: bool
    ) -> None:
        self.connection = connection
        self.iri = iri
        self.target = target
        self.takes_terms = takes_terms
        self.states: dict[int, Any] = {}
        self.keys = itertools.count(1)
        self.outputs = 1
        self.own_scope = new_scope()
        self.handle = ffi.new_handle(self)

    @property
    def scopes(self) -> Scopes:
        return Scopes(self.connection.scope, self.own_scope)

    def arguments(self, cells: Pointer, count: int) -> list[object]:
        terms = [from_c_term(cells[at], self.scopes) for at in range(count)]
        return [t.value if isinstance(t, Literal) and not self.takes_terms else t for t in terms]

    def give(self, call: Pointer, value: object) -> None:
        kept = Arguments()
        lib.trivet_call_return(call, to_c_terms([value], self.scopes, kept))

    def begin_state(self, state: Pointer, value: object) -> None:
        key = ffi.cast("uint64_t *", state)[0] = next(self.keys)
        self.states[key] = value


def _key(state: Pointer) -> int:
    return int(ffi.cast("uint64_t *", state)[0])


def _function_of(call: Pointer) -> Function:
    function: Function = ffi.from_handle(lib.trivet_call_context(call))
    return function


def _fail(_: object, failure: BaseException, traceback: TracebackType) -> None:
    """Fails the query whose callback has raised. Unlike a try block, this also gets a Ctrl-C that
    strikes as the callback is entered."""
    call = traceback.tb_frame.f_locals["call"]
    message = repr(failure).encode(errors="replace")[:MESSAGE_BYTES].decode(errors="ignore")
    _function_of(call).connection.failures.append((message, failure))
    lib.trivet_call_fail(call, message.encode())


def _callback(parameters: str) -> Callable[[Callable[..., None]], Pointer]:
    return lambda body: ffi.callback(f"void(trivet_call *, {parameters})", body, onerror=_fail)


@_callback("const trivet_term *, size_t")
def _call_scalar(call: Pointer, cells: Pointer, count: int) -> None:
    function = _function_of(call)
    with function.connection.calling_back():
        function.give(call, function.target(*function.arguments(cells, count)))


@_callback("void *, const trivet_term *")
def _step(call: Pointer, state: Pointer, cell: Pointer) -> None:
    function = _function_of(call)
    with function.connection.calling_back():
        if not _key(state):
            function.begin_state(state, function.target())
        function.states[_key(state)].step(*function.arguments(cell, 1))


@_callback("void *")
def _finalize(call: Pointer, state: Pointer) -> None:
    function = _function_of(call)
    with function.connection.calling_back():
        group = function.states.pop(_key(state)) if _key(state) else function.target()
        function.give(call, group.finalize())


@_callback("void *, const trivet_term *, size_t")
def _start_rows(call: Pointer, state: Pointer, cells: Pointer, count: int) -> None:
    function = _function_of(call)
    with function.connection.calling_back():
        function.begin_state(state, iter(function.target(*function.arguments(cells, count))))


@_callback("void *")
def _next_row(call: Pointer, state: Pointer) -> None:
    function = _function_of(call)
    with function.connection.calling_back():
        rows: Iterator[Any] = function.states[_key(state)]
        for row in itertools.islice(rows, 1):
            values = row if isinstance(row, tuple | list) else [row]
            if len(values) != function.outputs:
                raise ValueError(f"a row has {len(values)} values for {function.outputs} outputs")
            for value in values:
                function.give(call, value)


@ffi.callback("void(void *, void *)")  # type: ignore[untyped-decorator]
def _stop_rows(context: Pointer, state: Pointer) -> None:
    function = ffi.from_handle(context)
    with function.connection.calling_back():
        function.states.pop(_key(state), None)


def _arity(target: Callable[..., Any]) -> dict[str, int]:
    try:
        parameters = inspect.signature(target).parameters.values()
    except ValueError:  # Some built-in functions have no signature.
        return {"min_arguments": 0, "max_arguments": ARGUMENTS_MAX}
    placed = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    takes_more = any(p.kind == p.VAR_POSITIONAL for p in parameters)
    return {
        "min_arguments": sum(p.default is p.empty for p in placed),
        "max_arguments": ARGUMENTS_MAX if takes_more else len(placed),
    }


def _add(call: Call, kind: str, function: Function, fields: dict[str, Any]) -> None:
    fields |= {"iri": call.string(function.iri), "context": function.handle}
    description = ffi.new(f"trivet_{kind}_function *", fields)
    call.on_store(getattr(lib, f"trivet_store_add_{kind}"), description)


def add_scalar(call: Call, function: Function, deterministic: bool) -> None:
    fields = {"call": _call_scalar, "is_deterministic": deterministic}
    _add(call, "scalar", function, fields | _arity(function.target))


def add_aggregate(call: Call, function: Function) -> None:
    fields = {"state_size": ffi.sizeof("uint64_t"), "add": _step, "finish": _finalize}
    _add(call, "aggregate", function, fields)


def add_table(call: Call, function: Function, outputs: int) -> None:
    function.outputs = outputs
    fields = {"state_size": ffi.sizeof("uint64_t"), "outputs": outputs}
    callbacks = {"start": _start_rows, "next": _next_row, "stop": _stop_rows}
    _add(call, "table", function, fields | callbacks | _arity(function.target))
