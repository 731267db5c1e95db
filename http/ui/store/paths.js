// The shortest paths between two resources.
import { groupsBy } from "../base/collections.js";
import { iriRef, termRef } from "../rdf/terms.js";
import { match, select } from "./queries.js";

export const MAX_PATHS = 12;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {{triple: import("../rdf/terms.js").Triple, node: Term}[]} Path Each step has the node that it arrives at. */
/** @typedef {{isDirected: boolean, except: string[]}} PathOptions The predicates to leave out. */

/** @param {Term} resource */
export async function isInStore(resource) {
  return (await match(`SELECT ?p { { ${termRef(resource)} ?p ?x } UNION { ?x ?p ${termRef(resource)} } } LIMIT 1`)).length > 0;
}

/**
 * One more than MAX_PATHS if there are more.
 * @param {Term} from
 * @param {Term} to
 * @param {PathOptions} options
 * @param {AbortSignal} signal
 * @returns {Promise<Path[]>}
 */
export async function shortestPaths(from, to, { isDirected, except }, signal) {
  const search = [
    `[] sp:from ${termRef(from)} ; sp:to ${termRef(to)} ; sp:direction "${isDirected ? "forward" : "both"}"`,
    ...except.map((predicate) => `sp:except ${iriRef(predicate)}`),
  ].join(" ; ");
  // There may be astronomically many, and only a LIMIT in steps stops the listing. So the length comes first.
  const [shortest] = await select(`SELECT ?length { SERVICE <urn:trivet:shortest-path> {
    ${search} ; sp:length ?length
  } } LIMIT 1`, { signal });
  if (!shortest) return [];
  const rows = await select(`SELECT * { SERVICE <urn:trivet:shortest-path> {
    ${search} ; sp:all true ; sp:path ?path ; sp:step ?step ; sp:subject ?s ; sp:predicate ?p ; sp:object ?o ; sp:node ?node
  } } LIMIT ${Number(shortest.length.value) * (MAX_PATHS + 1)}`, { signal });
  rows.sort((a, b) => Number(a.step.value) - Number(b.step.value));
  return groupsBy(rows, ({ path }) => path.value).map((steps) => steps.map(({ s, p, o, node }) => ({ triple: [s, p, o], node })));
}
