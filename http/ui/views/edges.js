// The cards of a resource's page: its outgoing or incoming edges, by property.
import { fill, html, later, muted } from "../base/dom.js";
import { counted } from "../base/format.js";
import { RDF, RDFS } from "../rdf/namespaces.js";
import { split } from "../rdf/prefixes.js";
import { info } from "../store/info.js";
import { labelProperties, languageRank } from "../store/labels.js";
import { select } from "../store/queries.js";
import { describe, edgePattern, ownerOf, reifiersOf } from "../store/statements.js";
import { fillGradually, longList } from "../widgets/list.js";
import { showAnnotation, showInPlace } from "../widgets/nested.js";
import { inferenceMark } from "../widgets/proof.js";
import { showTerm } from "../widgets/term.js";

const PROPERTIES_AT_FIRST = 30;
const VALUES_AT_FIRST = 12;
const LABELS_AT_FIRST = 3; // The rest are mostly translations.
const MAX_SORTED = 20_000; // More values than this come in the store's own order.
const LITERAL_LENGTH = 1500;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("../rdf/terms.js").Triple} Triple */
/** @typedef {import("../rdf/graph.js").Graph} Graph */
/** @typedef {{resource: Term, isOutgoing: boolean, signal: AbortSignal}} Side */
/** @typedef {{predicate: Term, count: number, isLabel: boolean}} Property */

/**
 * @param {Term} value
 * @param {Graph | undefined} graph
 */
function showValue(value, graph) {
  if (value.kind !== "literal" || value.value.length <= LITERAL_LENGTH) return showInPlace(value, graph);
  const place = html("span", {}, showTerm(value, { length: LITERAL_LENGTH / 5 }), " ");
  place.append(html("button", { class: "link", click: () => place.replaceChildren(showTerm(value)) }, "Show all"));
  return place;
}

/**
 * @param {Side} side
 * @param {Triple[]} triples
 */
async function showEnds({ isOutgoing, signal }, triples) {
  const edges = await Promise.all(triples.map(async (triple) => {
    const end = triple[isOutgoing ? 2 : 0];
    // A blank node that points here means little without the resource that it is a part of.
    const [reifiers, owner] = await Promise.all([reifiersOf(triple), !isOutgoing && end.kind === "blank" ? ownerOf(end) : undefined]);
    return { triple, end: owner?.[2] ?? end, reifiers, owner };
  }));
  const described = edges.flatMap(({ end, reifiers }) => (end.kind === "blank" ? [end, ...reifiers] : reifiers));
  const graph = described.length ? await describe(described, signal) : undefined;

  const items = edges.map(({ triple, end, reifiers, owner }) => html("li", {},
    ...(owner ? [showTerm(owner[0]), " ", html("span", { class: "predicate" }, showTerm(owner[1])), " "] : []),
    showValue(end, graph), inferenceMark(triple), ...reifiers.map((reifier) => showAnnotation(reifier, graph))));
  return graph?.partial ? [...items, html("li", { class: "muted" }, "These blank nodes hold more than is shown.")] : items;
}

/**
 * Gives the other ends of a property's edges a range at a time: in the user's language first, and
 * asserted ones before the inferred, which may be many more.
 * @param {Side} side
 * @param {Term} predicate
 * @param {number} count
 * @returns {(start: number, end: number) => Promise<Term[]>}
 */
function endsOf(side, predicate, count) {
  const { signal } = side;
  const order = count > MAX_SORTED ? "" : `ORDER BY (isBlank(?x)) (COALESCE(${languageRank("?x")}, -1)) ?x`;
  const query = `SELECT ?x { ${edgePattern(side, predicate.source)} } ${order}`;
  if (!info.store.rules || count === 1 || count > MAX_SORTED)
    return async (start, end) => (await select(`${query} LIMIT ${end - start} OFFSET ${start}`, { signal })).map(({ x }) => x);
  return async (start, end) => {
    const rows = await Promise.all([true, false].map((asserted) => select(`${query} LIMIT ${end}`, { signal, asserted })));
    return [...new Map(rows.flat().map(({ x }) => [x.source, x])).values()].slice(start, end);
  };
}

/**
 * @param {Side} side
 * @param {Property} property
 */
function showProperty(side, { predicate, count, isLabel }) {
  const { resource, isOutgoing } = side;
  const ends = endsOf(side, predicate, count);
  const list = html("ul");
  const more = fillGradually(list, count, isLabel ? LABELS_AT_FIRST : VALUES_AT_FIRST, async (start, end) =>
    showEnds(side, (await ends(start, end)).map((x) => (isOutgoing ? [resource, predicate, x] : [x, predicate, resource]))));
  return html("li", { class: "property" }, html("div", { class: "predicate" }, showTerm(predicate)), html("div", {}, list, more));
}

/** @param {Property} property Those that tell what the resource is come first. */
function rankOf({ predicate: { value }, isLabel }) {
  const isDefinition = ["definition", "comment", "description"].includes(split(value).local);
  return [value === `${RDF}type`, isLabel, isDefinition, value === `${RDFS}subClassOf`, true].indexOf(true);
}

/**
 * @param {Side} side
 * @returns {Promise<Property[]>}
 */
async function propertiesOf(side) {
  const [rows, naming] = await Promise.all([
    select(`SELECT ?p (COUNT(*) AS ?n) { ${edgePattern(side, "?p")} } GROUP BY ?p ORDER BY ?p`, { signal: side.signal }),
    labelProperties(),
  ]);
  const properties = rows.map(({ p, n }) => ({ predicate: p, count: Number(n.value), isLabel: naming.includes(p.value) }));
  return properties.sort((a, b) => rankOf(a) - rankOf(b));
}

/**
 * @param {string} title
 * @param {Side} side
 */
export function edgeCard(title, side) {
  const total = html("small");
  const content = propertiesOf(side).then((properties) => {
    if (!properties.length) return muted("None.");
    fill(total, counted(properties.reduce((sum, { count }) => sum + count, 0), "edge"));
    return longList(html("ul"), properties, PROPERTIES_AT_FIRST, (property) => showProperty(side, property));
  });
  return html("section", { class: "card", "aria-label": title }, html("h2", {}, title, total), later(content));
}
