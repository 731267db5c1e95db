"""A validator that follows the definitions of SHACL Core, one node at a time.

Terms are Turtle text. A path is an IRI or (operator, part, ...). A shape has a path or None,
targets and constraints; each of those is (parameter, value).
"""
import re
from collections import Counter
from typing import NamedTuple


class Shape(NamedTuple):
    path: object
    targets: list
    constraints: list


def kind(term):
    return "IRI" if term[0] == ":" else "BlankNode" if term[0] == "_" else "Literal"


def language(term):
    return term.partition('"@')[2]


def datatype(term):
    if kind(term) != "Literal":
        return None
    if term[0] != '"':
        return "xsd:decimal" if "." in term else "xsd:integer"
    return "rdf:langString" if language(term) else "xsd:string"


def text(term):
    if kind(term) != "Literal":
        return "http://e/" + term[1:] if kind(term) == "IRI" else None
    return term.split('"')[1] if term[0] == '"' else term


def compare(a, b):
    """The sign of a - b, or None if the two have no order."""
    if {datatype(a), datatype(b)} <= {"xsd:integer", "xsd:decimal"}:
        a, b = float(a), float(b)
    elif a[0] == b[0] == '"' and language(a) == language(b):
        a, b = text(a), text(b)
    else:
        return None
    return (a > b) - (a < b)


SIGNS = {"minExclusive": (1,), "minInclusive": (0, 1), "maxExclusive": (-1,),
         "maxInclusive": (-1, 0), "lessThan": (-1,), "lessThanOrEquals": (-1, 0)}


class Validator:
    def __init__(self, triples, shapes):
        self.triples, self.shapes = triples, shapes
        self.nodes = {term for s, _, o in triples for term in (s, o)} | {
            value for shape in shapes.values() for name, value in shape.targets
            if name == "targetNode"}
        # The well-founded model, as an alternating fixed point.
        self.failing, previous = set(), None
        while self.failing != previous:
            previous = self.failing
            self.perhaps_failing = self.least_failures(self.failing)
            self.failing = self.least_failures(self.perhaps_failing)

    def least_failures(self, under_negation):
        failing, previous = set(), None
        while failing != previous:
            previous = failing
            failing = {(name, node) for name in self.shapes for node in self.nodes
                       if any(self.failures(name, node, previous, under_negation))}
        return failing

    def follow(self, node, path, backwards=False):
        if isinstance(path, str):
            return {s if backwards else o for s, p, o in self.triples
                    if p == path and node == (o if backwards else s)}
        operator, *parts = path
        if operator == "inversePath":
            return self.follow(node, parts[0], not backwards)
        if operator == "alternativePath":
            return {end for part in parts for end in self.follow(node, part, backwards)}
        if operator == "sequence":
            ends = {node}
            for part in reversed(parts) if backwards else parts:
                ends = {end for start in ends for end in self.follow(start, part, backwards)}
            return ends
        ends, previous = self.follow(node, parts[0], backwards), None
        while operator != "zeroOrOnePath" and ends != previous:
            previous = ends
            ends = ends | {end for start in ends for end in self.follow(start, parts[0], backwards)}
        return ends if operator == "oneOrMorePath" else ends | {node}

    def is_instance(self, node, of):
        return of in self.follow(node, ("sequence", "rdf:type",
                                        ("zeroOrMorePath", "rdfs:subClassOf")))

    def focus_nodes(self, shape):
        tests = {"targetNode": lambda node, value: node == value, "targetClass": self.is_instance,
                 "targetSubjectsOf": self.follow,
                 "targetObjectsOf": lambda node, value: self.follow(node, value, True)}
        return {node for node in self.nodes
                if any(tests[name](node, value) for name, value in shape.targets)}

    def value_nodes(self, shape, focus):
        return self.follow(focus, shape.path) if shape.path else {focus}

    def passes(self, name, value, node, failing, under_negation):
        members = value if isinstance(value, list) else [value]
        met = sum((member, node) not in failing for member in members)
        met_under_negation = sum((member, node) not in under_negation for member in members)
        return {
            "class": lambda: self.is_instance(node, value),
            "datatype": lambda: datatype(node) == value,
            "nodeKind": lambda: kind(node) in value,
            "minLength": lambda: text(node) is not None and len(text(node)) >= int(value),
            "maxLength": lambda: text(node) is not None and len(text(node)) <= int(value),
            "pattern": lambda: text(node) is not None and re.search(text(value), text(node)),
            "languageIn": lambda: language(node).partition("-")[0] in map(text, value),
            "in": lambda: node in value,
            "node": lambda: met, "property": lambda: met, "or": lambda: met,
            "and": lambda: met == len(members),
            "not": lambda: not met_under_negation,
            "xone": lambda: met and met_under_negation <= 1,
        }.get(name, lambda: compare(node, value) in SIGNS[name])()

    def count_qualified(self, name, values, failing, under_negation):
        own = dict(self.shapes[name].constraints)
        siblings = {
            dict(self.shapes[other].constraints).get("qualifiedValueShape")
            for parent in self.shapes.values() if ("property", name) in parent.constraints
            for parameter, other in parent.constraints
            if parameter == "property" and "qualifiedValueShapesDisjoint" in own
        } - {None, own["qualifiedValueShape"]}
        return sum((own["qualifiedValueShape"], node) not in failing
                   and all((sibling, node) in under_negation for sibling in siblings)
                   for node in values)

    def failures(self, shape_name, focus, failing, under_negation):
        """Yields (parameter, value node) for each result; the value node may be None."""
        shape = self.shapes[shape_name]
        values = self.value_nodes(shape, focus)
        for name, value in shape.constraints:
            if name in ("qualifiedValueShape", "qualifiedValueShapesDisjoint"):
                continue
            others = self.follow(focus, value) if isinstance(value, str) else None
            allowed = [self.shapes[other].path for parameter, other in shape.constraints
                       if parameter == "property"]
            yield from ((name, node) for node in {
                "minCount": lambda: [None] * (len(values) < int(value)),
                "maxCount": lambda: [None] * (len(values) > int(value)),
                "hasValue": lambda: [None] * (value not in values),
                "qualifiedMinCount": lambda: [None] * (int(value) > self.count_qualified(
                    shape_name, values, failing, under_negation)),
                "qualifiedMaxCount": lambda: [None] * (int(value) < self.count_qualified(
                    shape_name, values, under_negation, failing)),
                "uniqueLang": lambda: [None for tag, count in Counter(map(language, values)).items()
                                       if tag and count > 1],
                "equals": lambda: values ^ others,
                "disjoint": lambda: values & others,
                "closed": lambda: [o for s, p, o in self.triples
                                   if s in values and p not in allowed],
                **dict.fromkeys(("lessThan", "lessThanOrEquals"), lambda: [
                    a for a in values for b in others if compare(a, b) not in SIGNS[name]]),
            }.get(name, lambda: [node for node in values if not self.passes(
                name, value, node, failing, under_negation)])())

    def results(self, name, focus, seen):
        """Yields (shape, focus node, parameter, value node). `seen` may be None."""
        if seen is not None:
            if (name, focus) in seen:
                return
            seen.add((name, focus))
        for parameter, node in self.failures(name, focus, self.failing, self.failing):
            if parameter != "property":
                yield name, focus, parameter.lower(), node
        for parameter, other in self.shapes[name].constraints:
            for node in self.value_nodes(self.shapes[name], focus):
                if parameter == "property":
                    yield from self.results(other, node, seen)

    def report(self, recursive):
        seen = set() if recursive else None
        return Counter(result for name, shape in self.shapes.items()
                       for focus in self.focus_nodes(shape)
                       for result in self.results(name, focus, seen))
