// Blank nodes shown in place: lists as lists, OWL's class expressions as phrases, and any other by
// its properties.
import { errorBox, html, joined } from "../base/dom.js";
import { OWL, RDF, RDFS } from "../rdf/namespaces.js";
import { describe, reifiersOf } from "../store/statements.js";
import { longList } from "./list.js";
import { pageOf, showTerm } from "./term.js";

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("../rdf/terms.js").Triple} Triple */
/** @typedef {import("../rdf/graph.js").Graph} Graph */
/** @typedef {(term: Term) => HTMLElement} Show */

const MAX_DEPTH = 8;
const AT_FIRST = 20;
const EXPRESSION_TYPES = [`${OWL}Restriction`, `${OWL}Class`, `${RDFS}Datatype`];
// The words are those of OWL's Manchester syntax.
const RESTRICTIONS = {
  someValuesFrom: "some", allValuesFrom: "only", hasValue: "value", minCardinality: "min", maxCardinality: "max", cardinality: "exactly",
};
const QUALIFIED_RESTRICTIONS = { minQualifiedCardinality: "min", maxQualifiedCardinality: "max", qualifiedCardinality: "exactly" };
const UNARY_OPERATORS = { complementOf: "not", inverseOf: "inverse of", oneOf: "one of" };
const CONNECTIVES = { unionOf: "or", intersectionOf: "and" };

/**
 * The terms and words of a class expression. Undefined if the node says anything that they would not.
 * @param {Term} node
 * @param {Graph} graph
 * @returns {(Term | string)[] | undefined}
 */
function classExpression(node, graph) {
  const facts = graph.about(node).filter(([, p, o]) => p.value !== `${RDF}type` || !EXPRESSION_TYPES.includes(o.value));
  /** @param {string[]} names */
  const valuesOf = (...names) => {
    const values = names.flatMap((name) => graph.object(node, OWL + name) ?? []);
    return values.length === names.length && facts.length === names.length ? values : undefined;
  };
  for (const [name, word] of Object.entries(RESTRICTIONS)) {
    const values = valuesOf("onProperty", name);
    if (values) return [values[0], word, values[1]];
  }
  for (const [name, word] of Object.entries(QUALIFIED_RESTRICTIONS)) {
    const values = valuesOf("onProperty", name, "onClass") ?? valuesOf("onProperty", name, "onDataRange");
    if (values) return [values[0], word, values[1], values[2]];
  }
  for (const [name, word] of Object.entries(UNARY_OPERATORS)) {
    const values = valuesOf(name);
    if (values) return [word, values[0]];
  }
  for (const [name, word] of Object.entries(CONNECTIVES)) {
    const values = valuesOf(name);
    const operands = values && graph.list(values[0]);
    if (operands && operands.length > 1) return operands.flatMap((operand) => [word, operand]).slice(1);
  }
  return undefined;
}

/**
 * @param {(Term | string)[]} parts
 * @param {Show} show
 */
function showExpression(parts, show) {
  const shown = parts.map((part) => {
    if (typeof part === "string") return html("em", { class: "keyword" }, part);
    const element = show(part);
    return element.matches(".expression") ? html("span", {}, "(", element, ")") : element;
  });
  return html("span", { class: "expression" }, ...joined(shown, () => " "));
}

/**
 * @param {Triple} triple
 * @param {Set<string>} seen
 */
async function annotationsOf(triple, seen) {
  const reifiers = (await reifiersOf(triple)).filter(({ source }) => !seen.has(source));
  const graph = reifiers.length ? await describe(reifiers) : undefined;
  return reifiers.map((reifier) => showAnnotation(reifier, graph, seen));
}

/**
 * @param {Triple[]} triples About one node.
 * @param {Show} show
 * @param {Set<string>} seen
 */
export function showProperties(triples, show, seen = new Set()) {
  const sorted = triples.toSorted(([, a], [, b]) => Number(b.value === `${RDF}type`) - Number(a.value === `${RDF}type`));
  return longList(html("ul", { class: "inner" }), sorted, AT_FIRST, (triple) => {
    const item = html("li", {}, html("span", { class: "predicate" }, showTerm(triple[1])), " ", show(triple[2]));
    annotationsOf(triple, seen).then((annotations) => item.append(...annotations), (error) => item.append(errorBox(error)));
    return item;
  });
}

/**
 * What is said about a statement, under a link to the node that says it.
 * @param {Term} reifier
 * @param {Graph | undefined} graph
 * @param {Set<string>} seen The nodes around it, which are not shown again.
 * @returns {HTMLElement}
 */
export function showAnnotation(reifier, graph, seen = new Set()) {
  const inner = new Set([...seen, reifier.source]);
  const facts = (graph?.about(reifier) ?? []).filter(([, predicate]) => predicate.value !== `${RDF}reifies`);
  return html("div", { class: "annotation" },
    reifier.kind === "iri" ? showTerm(reifier) : html("a", { class: "blank", href: pageOf(reifier) }, "annotation"),
    showProperties(facts, (value) => showInPlace(value, graph, inner), inner));
}

/**
 * The term, with what the graph says about it if it is a blank node. One that is met again, or lies
 * too deep, is a link to its own page.
 * @param {Term} term
 * @param {Graph | undefined} graph
 * @param {Set<string>} seen
 * @param {number} depth
 * @returns {HTMLElement}
 */
export function showInPlace(term, graph, seen = new Set(), depth = 0) {
  if (term.source === `<${RDF}nil>`) return html("span", { class: "muted", title: term.value }, "the empty list");
  if (term.kind !== "blank" || !graph?.about(term).length || seen.has(term.source) || depth === MAX_DEPTH) return showTerm(term);
  seen.add(term.source);
  /** @type {Show} */
  const show = (inner) => showInPlace(inner, graph, seen, depth + 1);
  const members = graph.list(term);
  if (members) return longList(html("ol", { class: "members" }), members, AT_FIRST, (member) => html("li", {}, show(member)));
  const expression = classExpression(term, graph);
  return expression ? showExpression(expression, show) : showProperties(graph.about(term), show, seen);
}
