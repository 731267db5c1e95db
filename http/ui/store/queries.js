// The workbench's own queries. They read all graphs together, and need not declare the prefixes of
// namespaces.js.
import { batched } from "../base/async.js";
import { Graph } from "../rdf/graph.js";
import { NAMESPACES } from "../rdf/namespaces.js";
import { blankBindings } from "../rdf/terms.js";
import { hasHiddenGraphs } from "./info.js";
import { fetchResult, termsOf } from "./server.js";

const PROLOGUE = Object.entries(NAMESPACES).map(([name, iri]) => `PREFIX ${name}: <${iri}>`).join(" ");
const PATTERNS_AT_ONCE = 50;

/** @typedef {Record<string, import("../rdf/terms.js").Term>} Row */
/**
 * @typedef {object} Options
 * @property {AbortSignal} [signal]
 * @property {boolean} [asserted] Leaves out what rules conclude.
 * @property {number} [timeout] In seconds.
 * @property {number} [limit] The most rows or triples to fetch.
 */

/**
 * @param {string} query
 * @param {Options} options
 */
function run(query, { signal, asserted, timeout, limit }) {
  const body = new URLSearchParams({ query: `${PROLOGUE}\n${query}`, ...blankBindings(query) });
  if (hasHiddenGraphs()) body.set("union-default-graph", "true");
  if (asserted) body.set("infer", "false");
  if (timeout) body.set("timeout", String(timeout));
  return fetchResult("sparql", { body, signal, limit });
}

/**
 * @param {string} query
 * @param {Options} options
 * @returns {Promise<Row[]>}
 */
export async function select(query, options = {}) {
  const { columns, lines } = await run(query, options);
  return lines.map((line) => Object.fromEntries(termsOf(line).map((term, index) => [columns[index], term])));
}

/** @param {import("./server.js").Result} result Of triples. */
export const graphOf = ({ lines, partial }) => new Graph(lines.map(termsOf), partial);

/**
 * @param {string} query A CONSTRUCT or DESCRIBE.
 * @param {Options} options
 */
export const construct = async (query, options = {}) => graphOf(await run(query, options));

/**
 * @param {Options} options
 * @returns {(pattern: string) => Promise<Row[]>}
 */
function matcher(options) {
  return batched(PATTERNS_AT_ONCE, async (patterns) => {
    const branches = patterns.map((pattern, index) => `{ { ${pattern} } BIND (${index} AS ?branch) }`);
    const rows = await select(`SELECT * { ${branches.join(" UNION ")} }`, options);
    return patterns.map((_, index) => rows.filter(({ branch }) => Number(branch.value) === index));
  });
}

/** The few solutions of a pattern or a sub-select. Those asked for together take one request. */
export const match = matcher({});
export const matchAsserted = matcher({ asserted: true });
