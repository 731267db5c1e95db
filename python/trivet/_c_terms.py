"""Terms to and from C."""

from collections.abc import Container, Sequence
from typing import NamedTuple
from uuid import uuid4

from trivet._native import Arguments, Pointer, checked, ffi, from_c_text, lib
from trivet.errors import InvalidError
from trivet.terms import IRI, BlankNode, Literal, Term, Triple, as_term

UNBOUND, KIND_IRI, BLANK = lib.TRIVET_UNBOUND, lib.TRIVET_IRI, lib.TRIVET_BLANK
LITERAL, TRIPLE = lib.TRIVET_LITERAL, lib.TRIVET_TRIPLE

STORED_LABEL = "b"


def new_scope() -> str:
    return uuid4().hex


class Scopes(NamedTuple):
    """Where the labels of blank nodes hold: those of stored ones, and those that a query made."""

    store: str
    query: str
    transaction: str | None = None
    rolled_back: Container[str] = ()

    def hold(self, scope: str, transaction: str | None) -> bool:
        return scope in (self.store, self.query) and transaction not in self.rolled_back


def from_c_term(cell: Pointer, scopes: Scopes) -> Term | None:
    kind = cell.kind
    if kind == UNBOUND:
        return None
    text = from_c_text(cell.text)
    if kind == KIND_IRI:
        return IRI(text)
    if kind == LITERAL:
        if not cell.language.size:
            return Literal(text, from_c_text(cell.datatype) or None)
        language, _, direction = from_c_text(cell.language).partition("--")
        return Literal(text, None, language, direction or None)
    if kind == BLANK:
        scope = scopes.store if text.startswith(STORED_LABEL) else scopes.query
        return BlankNode(text, scope, scopes.transaction)
    parts = ffi.new("trivet_term[3]")
    lib.trivet_term_split_triple(ffi.addressof(cell), parts)
    return Triple(*(term for part in parts if (term := from_c_term(part, scopes))))


def _to_c_term(value: object, scopes: Scopes, kept: Arguments) -> Pointer:
    if value is None:
        return (UNBOUND,)
    match term := as_term(value):
        case IRI():
            return KIND_IRI, kept.text(term.value)
        case Literal():
            language = "--".join(filter(None, (term.language, term.direction)))
            if term.direction and not term.language:
                raise InvalidError(f"{term!r} has a direction, but no language")
            return LITERAL, *(
                kept.text(part) for part in (term.text, term.datatype or "", language)
            )
        case BlankNode():
            if not scopes.hold(term.scope, term.transaction):
                raise InvalidError(
                    f"{term} is not a node of this store: another store or a query has made it, "
                    "its transaction was rolled back, or the store has been compacted since"
                )
            return BLANK, kept.text(term.label)
        case Triple():
            made = ffi.new("trivet_term **")
            parts = to_c_terms([term.subject, term.predicate, term.object], scopes, kept)
            checked(lib.trivet_term_new_triple, parts, made)
            return kept.keep(ffi.gc(made[0], lib.trivet_term_free))[0]


def to_c_terms(values: Sequence[object], scopes: Scopes, kept: Arguments) -> Pointer:
    """An array of terms, in which None is unbound."""
    return kept.keep(ffi.new("trivet_term[]", [_to_c_term(v, scopes, kept) for v in values]))
