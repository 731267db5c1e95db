"""RDF terms. str() gives a term's text, and `value` what it stands for in Python."""

import json
import sys
from dataclasses import dataclass, field
from typing import TypeAlias

from trivet import xsd


@dataclass(frozen=True, slots=True)
class IRI:
    value: str

    def __str__(self) -> str:
        return self.value

    def to_ntriples(self) -> str:
        return f"<{self.value}>"


@dataclass(frozen=True, slots=True)
class BlankNode:
    """A node of one store, or of one result. Store.new_blank_nodes makes new ones."""

    label: str
    scope: str = field(repr=False)
    """Tells the store or the result in which the label holds."""
    transaction: str | None = field(default=None, repr=False, compare=False)
    """The one that it came from. After a rollback, its label may go to another node."""

    def __str__(self) -> str:
        return f"_:{self.label}"

    to_ntriples = __str__

    @property
    def value(self) -> "BlankNode":
        return self


@dataclass(frozen=True, slots=True)
class Literal:
    """A string has no datatype, whether or not it has a language."""

    text: str
    datatype: str | None = None
    language: str | None = None
    direction: str | None = None

    def __post_init__(self) -> None:
        if self.datatype == xsd.XSD + "string":
            object.__setattr__(self, "datatype", None)

    def __str__(self) -> str:
        return self.text

    def to_ntriples(self) -> str:
        quoted = json.dumps(self.text, ensure_ascii=False)
        if self.language:
            return f"{quoted}@{self.language}" + (f"--{self.direction}" if self.direction else "")
        return f"{quoted}^^<{self.datatype}>" if self.datatype else quoted

    @property
    def value(self) -> xsd.Value:
        """A number, a date and so on or, where Python has nothing that is exact, the text."""
        return xsd.read(self.text, self.datatype) if self.datatype else self.text


@dataclass(frozen=True, slots=True)
class Triple:
    """A triple term of RDF 1.2."""

    subject: "Term"
    predicate: "Term"
    object: "Term"

    def __str__(self) -> str:
        parts = (self.subject, self.predicate, self.object)
        return f"<<( {' '.join(part.to_ntriples() for part in parts)} )>>"

    to_ntriples = __str__

    @property
    def value(self) -> "Triple":
        return self


Term: TypeAlias = IRI | BlankNode | Literal | Triple


def as_term(value: object) -> Term:
    """A term as it is, and any other value as a literal."""
    if isinstance(value, IRI | BlankNode | Literal | Triple):
        return value
    # All rdflib's terms are strings, and must not pass for mere text.
    if (rdflib := sys.modules.get("rdflib")) and isinstance(value, rdflib.term.Identifier):
        if isinstance(value, rdflib.Literal):
            return Literal(str(value), value.datatype and str(value.datatype), value.language)
        if isinstance(value, rdflib.URIRef):
            return IRI(str(value))
        raise TypeError(f"{value!r} is not a node of this store")
    text, datatype = xsd.spell(value)
    return Literal(text, xsd.XSD + datatype)
