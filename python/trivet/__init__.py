"""Trivet, an RDF store with SPARQL.

store = trivet.load("books.ttl")
frame = store.query("SELECT * { ?book dct:title ?title }").to_pandas()
"""

from trivet.errors import (
    CancelledError,
    ClosedError,
    ConflictError,
    CorruptError,
    Error,
    ForbiddenError,
    InvalidError,
    LimitError,
    MemoryLimitError,
    NotFoundError,
    ParseError,
    RemoteError,
    StorageError,
    TimeLimitError,
    TrivetWarning,
    UnsupportedError,
)
from trivet.loading import Progress
from trivet.report import Report
from trivet.result import Result, Row
from trivet.store import Changes, Store, load
from trivet.terms import IRI, BlankNode, Literal, Term, Triple

__all__ = [
    "IRI",
    "BlankNode",
    "CancelledError",
    "Changes",
    "ClosedError",
    "ConflictError",
    "CorruptError",
    "Error",
    "ForbiddenError",
    "InvalidError",
    "LimitError",
    "Literal",
    "MemoryLimitError",
    "NotFoundError",
    "ParseError",
    "Progress",
    "RemoteError",
    "Report",
    "Result",
    "Row",
    "StorageError",
    "Store",
    "Term",
    "TimeLimitError",
    "Triple",
    "TrivetWarning",
    "UnsupportedError",
    "load",
]
