// Small questions about one resource or one statement.
import { RDF } from "../rdf/namespaces.js";
import { isResource, termRef } from "../rdf/terms.js";
import { info } from "./info.js";
import { construct, match, matchAsserted } from "./queries.js";
import { hasProperty } from "./vocabulary.js";

const MAX_REIFIERS = 10;
const MAX_DESCRIBED_TRIPLES = 20_000;
const MAX_NESTING = 8;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("../rdf/terms.js").Triple} Triple */

/** @param {Triple} triple */
const patternOf = (triple) => triple.map(termRef).join(" ");

/**
 * The pattern that binds ?x to the other ends of a resource's edges.
 * @param {{resource: Term, isOutgoing: boolean}} side
 * @param {string} predicate As in a query.
 */
export function edgePattern({ resource, isOutgoing }, predicate) {
  return isOutgoing ? `${termRef(resource)} ${predicate} ?x` : `?x ${predicate} ${termRef(resource)}`;
}

/**
 * A row of a result need not be a triple that a store could hold.
 * @param {Triple} triple
 */
const canBeStored = ([subject, predicate, object]) =>
  isResource(subject) && predicate.kind === "iri" && object.kind !== "unbound" && (object.kind !== "blank" || isResource(object));

/**
 * Whether the store has the triple only because its rules conclude it.
 * @param {Triple} triple
 */
export async function isInferred(triple) {
  if (!info.store.rules || !canBeStored(triple)) return false;
  return !(await matchAsserted(patternOf(triple))).length && (await match(patternOf(triple))).length > 0;
}

export const hasAnnotations = () => hasProperty(`${RDF}reifies`);

/**
 * The nodes that carry the triple's annotations.
 * @param {Triple} triple
 */
export async function reifiersOf(triple) {
  if (!(await hasAnnotations())) return [];
  const rows = await match(`SELECT ?reifier { ?reifier rdf:reifies <<( ${patternOf(triple)} )>> } LIMIT ${MAX_REIFIERS}`);
  return rows.map(({ reifier }) => reifier);
}

/**
 * A few of the resource's asserted classes.
 * @param {Term} resource
 */
export async function typesOf(resource) {
  const rows = await matchAsserted(`SELECT ?type {
    ${termRef(resource)} a ?type FILTER (isIRI(?type) && ?type != owl:NamedIndividual) } ORDER BY ?type LIMIT 3`);
  return rows.map(({ type }) => type);
}

/**
 * What is asserted about the resources, and about the blank nodes that they lead to.
 * @param {Term[]} resources
 * @param {AbortSignal} [signal]
 */
export function describe(resources, signal) {
  return construct(`DESCRIBE ${resources.map(termRef).join(" ")}`, { signal, asserted: true, limit: MAX_DESCRIBED_TRIPLES });
}

/**
 * The statement by which an IRI leads to a blank node, or to the outermost one around it.
 * @param {Term} blank
 * @returns {Promise<Triple | undefined>}
 */
export async function ownerOf(blank) {
  for (let depth = 0, node = blank; depth < MAX_NESTING; depth++) {
    const [row] = await matchAsserted(`SELECT ?s ?p ?head {
      ?s ?p ?head . ?head rdf:rest* ${termRef(node)} FILTER (?p != rdf:rest) } LIMIT 1`);
    if (!row) break;
    if (row.s.kind === "iri") return [row.s, row.p, row.head];
    node = row.s;
  }
  return undefined;
}
