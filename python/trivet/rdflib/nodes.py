"""rdflib's nodes as Trivet's terms, and back.

rdflib takes more than RDF does: relative IRIs, literals as subjects, blank nodes as predicates.
Reasoners such as owlrl rely on that. Such a node is stored as an IRI that spells it out.
"""

import json
import re
from collections.abc import Iterable
from urllib.parse import quote, unquote

import rdflib
from rdflib.term import Node

import trivet

STAND_IN = "urn:trivet:rdflib:"
DIRECTIONS = "https://www.w3.org/ns/i18n#"
NEED_A_LANGUAGE = [f"{rdflib.RDF}langString", f"{rdflib.RDF}dirLangString"]
ABSOLUTE_IRI = re.compile(r'[A-Za-z][A-Za-z0-9+.-]*:[^\x00-\x20<>"{}|^`\\]*')


def _stand_in(kind: str, *parts: str | None) -> trivet.IRI:
    spelled = json.dumps(parts, ensure_ascii=False, separators=(",", ":"))
    return trivet.IRI(f"{STAND_IN}{kind}:{quote(spelled, safe=':/,')}")


def to_iri(text: str) -> trivet.IRI:
    is_plain = ABSOLUTE_IRI.fullmatch(text) and not text.startswith(STAND_IN)
    return trivet.IRI(text) if is_plain else _stand_in("iri", text)


def _to_datatype(iri: str) -> str:
    return (_stand_in("iri", iri) if iri in NEED_A_LANGUAGE else to_iri(iri)).value


def _literal(text: str, datatype: str | None, language: str | None) -> rdflib.Literal:
    return rdflib.Literal(text, language, datatype and rdflib.URIRef(datatype), normalize=False)


def _from_iri(text: str) -> Node:
    if not text.startswith(STAND_IN):
        return rdflib.URIRef(text)
    kind, _, spelled = text.removeprefix(STAND_IN).partition(":")
    makers = {"iri": rdflib.URIRef, "blank": rdflib.BNode, "literal": _literal}
    try:
        node: Node = makers[kind](*json.loads(unquote(spelled)))  # type: ignore[operator]
    except (KeyError, TypeError, ValueError):
        return rdflib.URIRef(text)
    return node


class Nodes:
    """A store numbers its blank nodes itself, so this remembers rdflib's names for them."""

    def __init__(self, store: trivet.Store) -> None:
        self._store = store
        self._terms: dict[Node, trivet.Term] = {}
        self._blank_names: dict[trivet.BlankNode, Node] = {}

    def store_blanks(self, nodes: Iterable[Node]) -> None:
        new = {n: None for n in nodes if isinstance(n, rdflib.BNode) and not self._known(n)}
        for node, term in zip(
            new, self._store.new_blank_nodes(len(new)) if new else [], strict=True
        ):
            if not self._known(node):  # Another thread may have been first.
                self._terms[node], self._blank_names[term] = term, node

    def _known(self, node: Node) -> trivet.Term | None:
        connection = self._store._connection
        scope = connection.scope
        if isinstance(node, rdflib.BNode) and str(node).startswith(scope, 1):
            return trivet.BlankNode(node[1 + len(scope) :], scope)
        term = self._terms.get(node)
        is_gone = isinstance(term, trivet.BlankNode) and term.transaction in connection.rolled_back
        return None if is_gone else term

    def to_object(self, node: Node) -> trivet.Term:
        if known := self._known(node):
            return known
        if isinstance(node, rdflib.Literal):
            datatype = _to_datatype(str(node.datatype)) if node.datatype else None
            return trivet.Literal(str(node), datatype, node.language)
        return self.to_predicate(node)

    def to_subject(self, node: Node) -> trivet.Term:
        known = self._known(node)
        return known if isinstance(known, trivet.BlankNode) else self.to_predicate(node)

    def to_graph(self, node: Node) -> trivet.Term:
        """Only a load can name a graph by a blank node."""
        known = None if node in self._terms else self._known(node)
        return known or self.to_predicate(node)

    def to_predicate(self, node: Node) -> trivet.IRI:
        if isinstance(node, rdflib.URIRef):
            return to_iri(str(node))
        if isinstance(node, rdflib.BNode):
            return _stand_in("blank", str(node))
        if isinstance(node, rdflib.Literal):
            return _stand_in(
                "literal", str(node), node.datatype, node.language and node.language.lower()
            )
        raise TypeError(f"Trivet cannot store {node!r}, which belongs to Notation3")

    def to_node(self, term: trivet.Term) -> Node:
        if isinstance(term, trivet.IRI):
            return _from_iri(term.value)
        if isinstance(term, trivet.BlankNode):
            name = self._blank_names.get(term)
            is_named = name is not None and self._known(name) == term
            return name if name and is_named else rdflib.BNode(f"N{term.scope}{term.label}")
        if isinstance(term, trivet.Literal) and not term.direction:
            return _literal(
                term.text, term.datatype and str(_from_iri(term.datatype)), term.language
            )
        # rdflib has nothing for these two of RDF 1.2.
        if isinstance(term, trivet.Literal):
            node = _literal(term.text, f"{DIRECTIONS}{term.language}_{term.direction}", None)
        else:
            node = _literal(str(term), f"{STAND_IN}triple", None)
        self._terms[node] = term
        return node
