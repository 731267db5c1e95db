"""The outcome of a validation."""

import functools
from collections import defaultdict
from dataclasses import dataclass

from trivet._table import table_from_rows
from trivet.result import Result
from trivet.terms import Term

SH = "http://www.w3.org/ns/shacl#"
COLUMNS = {
    "focus": "focusNode",
    "path": "resultPath",
    "value": "value",
    "message": "resultMessage",
    "severity": "resultSeverity",
    "constraint": "sourceConstraintComponent",
    "shape": "sourceShape",
}


@dataclass(frozen=True)
class Report:
    """It is true if the data conforms."""

    conforms: bool
    violations: int
    warnings: int
    infos: int
    graph: Result
    """The triples of the standard report."""

    @functools.cached_property
    def results(self) -> Result:
        """A row for each result, with one of its messages."""
        nodes: dict[Term, dict[str, Term]] = defaultdict(dict)
        for subject, predicate, object_ in self.graph:
            nodes[subject].setdefault(predicate.value.removeprefix(SH), object_)
        rows = [
            [*map(node.get, COLUMNS.values())] for node in nodes.values() if "focusNode" in node
        ]
        scopes = self.graph._table.scopes
        table = table_from_rows(scopes._replace(rolled_back=()), list(COLUMNS), rows)
        return Result(table, "SELECT")

    def __bool__(self) -> bool:
        return self.conforms

    def __repr__(self) -> str:
        return "Conforms." if self.conforms else f"Does not conform:\n{self.results!r}"

    def _repr_html_(self) -> str | None:
        return None if self.conforms else f"<p>Does not conform:</p>{self.results._repr_html_()}"
