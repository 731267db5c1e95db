// The classes, properties and graphs that the store has, the most frequent first.
import { inventPrefix } from "../rdf/prefixes.js";
import { cachedPerVersion } from "./info.js";
import { select } from "./queries.js";

export const MAX_VOCABULARY = 5000;

/** @typedef {{iri: string, count: number}} Entry */

/**
 * The IRIs that ?x takes in a pattern, the most frequent first.
 * @param {string} pattern
 * @param {import("./queries.js").Options} [options]
 * @returns {Promise<Entry[]>}
 */
export async function tally(pattern, options) {
  const rows = await select(`SELECT ?x (COUNT(*) AS ?n) { ${pattern} } GROUP BY ?x ORDER BY DESC(?n) ?x LIMIT ${MAX_VOCABULARY}`, options);
  return rows.filter(({ x }) => x.kind === "iri").map(({ x, n }) => ({ iri: x.value, count: Number(n.value) }));
}

/** @param {Entry[]} entries */
function withPrefixes(entries) {
  for (const { iri } of entries) inventPrefix(iri);
  return entries;
}

export const classes = cachedPerVersion(() => tally("?s a ?x").then(withPrefixes));
export const properties = cachedPerVersion(() => tally("?s ?x ?o").then(withPrefixes));
export const graphs = cachedPerVersion(() => tally("GRAPH ?x { ?s ?p ?o }"));

/** @param {string} iri */
export const hasProperty = async (iri) => (await properties()).some((entry) => entry.iri === iri);
