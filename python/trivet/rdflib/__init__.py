"""Trivet as a store of rdflib's: Graph(store="Trivet"), and Dataset(store="Trivet")."""

from trivet.rdflib.plugin import TrivetStore

__all__ = ["TrivetStore"]
