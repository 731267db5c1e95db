"""The C library's tables of terms, and their exchange with Arrow by capsules."""

import ctypes
import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, runtime_checkable

from trivet._c_terms import Scopes, from_c_term, to_c_terms
from trivet._connection import Call
from trivet._native import Arguments, Pointer, checked, ffi, from_c_string, lib
from trivet.errors import InvalidError
from trivet.terms import IRI, Term

CAPSULE_NAME = b"arrow_array_stream"

_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
_open_capsule = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def _address(pointer: Pointer) -> int:
    return int(ffi.cast("uintptr_t", pointer))


@runtime_checkable
class ArrowStream(Protocol):
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...


class Table:
    def __init__(self, scopes: Scopes) -> None:
        self.scopes = scopes
        self.out = ffi.gc(ffi.new("trivet_table **"), _free_table)

    @property
    def rows(self) -> int:
        return int(lib.trivet_table_rows(self.out[0]))

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(
            from_c_string(lib.trivet_table_column_name(self.out[0], column))
            for column in range(lib.trivet_table_columns(self.out[0]))
        )

    def read(self, first: int, count: int) -> list[Term | None]:
        """The cells of those rows, row after row."""
        out = ffi.new("trivet_term **")
        try:
            checked(lib.trivet_table_read, self.out[0], first, count, out)
            cells = out[0][0 : count * lib.trivet_table_columns(self.out[0])]
            return [from_c_term(cell, self.scopes) for cell in cells]
        finally:
            lib.trivet_term_free(out[0])

    def to_capsule(self) -> object:
        if not (stream := lib.trivet_python_new_stream()):
            raise MemoryError
        destructor = _address(lib.trivet_python_free_stream)
        capsule: object = _new_capsule(_address(stream), CAPSULE_NAME, destructor)
        checked(lib.trivet_table_to_arrow, self.out[0], stream)
        return capsule


def _free_table(out: Pointer, free: Pointer = lib.trivet_table_free) -> None:
    free(out[0])


def _is_missing(value: object) -> bool:
    """As pandas marks it, in the dictionaries that it makes."""
    is_nan = isinstance(value, float) and math.isnan(value)
    return is_nan or type(value).__name__ in ("NAType", "NaTType")


def table_from_arrow(call: Call, source: Any, iris: Sequence[str]) -> Table:
    # pandas leaves an index out of the stream if its numbers happen to be evenly spaced.
    if (pandas := sys.modules.get("pandas")) and isinstance(source, pandas.DataFrame):
        named = [name for name in source.index.names if name is not None and name not in source]
        source = source.reset_index(named).reset_index(drop=True)
    table, capsule = Table(call.scopes), source.__arrow_c_stream__()
    stream = ffi.cast("struct ArrowArrayStream *", _open_capsule(capsule, CAPSULE_NAME))
    checked(lib.trivet_table_from_arrow, stream, call.strings(iris), call.interrupt, table.out)
    return table


def table_from_rows(
    scopes: Scopes, names: Sequence[str], rows: Sequence[Iterable[object]]
) -> Table:
    table, kept = Table(scopes), Arguments()
    cells = to_c_terms([cell for row in rows for cell in row], scopes, kept)
    checked(lib.trivet_table_new, kept.strings(names), cells, len(rows), table.out)
    return table


def table_from_records(
    call: Call, source: Iterable[Mapping[str, object]], iris: Sequence[str]
) -> Table:
    def cell(record: Mapping[str, object], name: str) -> object:
        if _is_missing(value := record.get(name)):
            return None
        return IRI(str(value)) if name in iris and isinstance(value, str) else value

    records = list(source)
    if not all(isinstance(record, Mapping) for record in records):
        raise TypeError("values are a data frame, a result, or dictionaries with a row in each")
    names = list({name: None for record in records for name in record})
    if not all(isinstance(name, str) for name in names):
        raise InvalidError("a row has a cell whose column has no name")
    if records and (missing := set(iris) - set(names)):
        raise InvalidError(f"there is no column {missing.pop()!r} to take IRIs from")
    return table_from_rows(
        call.scopes, names, [[cell(row, name) for name in names] for row in records]
    )
