"""The answer to a query."""

import functools
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, ClassVar, overload

from trivet import _notebook
from trivet._table import Table

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

ROWS_AT_A_TIME = 1024
REPR_CHARACTERS = 60


class Row(tuple[Any, ...]):
    """A term for each column, or None where that is unbound: row[0], row["name"] or row.name."""

    __slots__ = ()
    _columns: ClassVar[dict[str, int]]

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(self._columns[key] if isinstance(key, str) else key)

    def __repr__(self) -> str:
        return f"Row({', '.join(f'{name}={self[name]!r}' for name in self._columns)})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _restore_row, (tuple(self._columns), tuple(self))

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def to_dict(self) -> dict[str, Any]:
        """The terms' values, by column."""
        return {name: term and term.value for name, term in zip(self._columns, self, strict=True)}


@functools.lru_cache
def _row_type(columns: tuple[str, ...]) -> type[Row]:
    """Its properties hide the methods of a tuple, so that row.count is the column."""
    places = {name: place for place, name in enumerate(columns)}
    properties = {
        name: property(operator.itemgetter(place))
        for name, place in places.items()
        if not name.startswith("_") and name != "to_dict"
    }
    return type("Row", (Row,), {**properties, "__slots__": (), "_columns": places})


def _restore_row(columns: tuple[str, ...], terms: tuple[Any, ...]) -> Row:
    return _row_type(columns)(terms)


class Result:
    """All the rows of an answer. It needs its store no longer, and can be read again and again.

    A graph has the columns subject, predicate and object. An ASK is true or false, and any other
    result is true if it has rows.
    """

    def __init__(self, table: Table, form: str) -> None:
        self._table = table
        self.form = form
        """SELECT, ASK, CONSTRUCT or DESCRIBE."""
        self.columns = table.columns

    def _rows(self, first: int, count: int) -> list[Row]:
        cells, width, row = (
            self._table.read(first, count),
            len(self.columns),
            _row_type(self.columns),
        )
        return [row(cells[at * width : (at + 1) * width]) for at in range(count)]

    def __len__(self) -> int:
        return self._table.rows

    def __bool__(self) -> bool:
        return self[0][0].value is True if self.form == "ASK" else len(self) > 0

    def __iter__(self) -> Iterator[Row]:
        rows = len(self)
        for first in range(0, rows, ROWS_AT_A_TIME):
            yield from self._rows(first, min(ROWS_AT_A_TIME, rows - first))

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        places = range(len(self))[index]
        if isinstance(places, int):
            return self._rows(places, 1)[0]
        return [self[place] for place in places]

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream of the rows, for any library that reads Arrow."""
        return self._table.to_capsule()

    def to_arrow(self) -> "pyarrow.Table":
        import pyarrow

        return pyarrow.table(self)

    def to_pandas(self) -> "pandas.DataFrame":
        """Its columns keep Arrow's types, since NumPy's would turn integers with gaps to floats."""
        import pandas

        return self.to_arrow().to_pandas(types_mapper=pandas.ArrowDtype)

    def to_polars(self) -> "polars.DataFrame":
        import polars

        return polars.DataFrame(self)

    def _footer(self) -> str:
        shown = f"the first {_notebook.ROWS_SHOWN} of " if len(self) > _notebook.ROWS_SHOWN else ""
        return shown + _notebook.count_of(len(self), "row")

    def __repr__(self) -> str:
        if self.form == "ASK":
            return f"<Result {bool(self)}>"
        lines = [self.columns] + [
            tuple(_notebook.clipped(repr(str(term or ""))[1:-1], REPR_CHARACTERS) for term in row)
            for row in self[: _notebook.ROWS_SHOWN]
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        table = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in lines]
        return "\n".join([*table, f"({self._footer()})"])

    def _repr_html_(self) -> str | None:
        if self.form == "ASK":
            return None
        return _notebook.table_html(self.columns, self[: _notebook.ROWS_SHOWN], self._footer())
