// A node's edges, grouped by predicate and direction, from the store or from a result.
import { groupsBy } from "../base/collections.js";
import { info } from "../store/info.js";
import { match, matchAsserted } from "../store/queries.js";
import { edgePattern } from "../store/statements.js";

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("../rdf/terms.js").Triple} Triple */
/**
 * @typedef {object} EdgeGroup
 * @property {Term} predicate
 * @property {boolean} isOutgoing
 * @property {number} count
 * @property {boolean} [isInferred] None of its edges is asserted.
 * @property {(offset: number, limit: number) => Promise<Triple[]>} page
 */

/**
 * @param {Term} resource
 * @param {boolean} isOutgoing
 * @returns {Promise<EdgeGroup[]>}
 */
async function groupsOnSide(resource, isOutgoing) {
  /** @param {string} predicate */
  const pattern = (predicate) => `${edgePattern({ resource, isOutgoing }, predicate)} FILTER (!isLiteral(?x))`;
  const [rows, asserted] = await Promise.all([
    match(`SELECT ?p (COUNT(*) AS ?count) { ${pattern("?p")} } GROUP BY ?p`),
    info.store.rules ? matchAsserted(`SELECT DISTINCT ?p { ${pattern("?p")} }`) : undefined,
  ]);
  return rows.sort((a, b) => a.p.value.localeCompare(b.p.value)).map(({ p, count }) => ({
    predicate: p, isOutgoing, count: Number(count.value),
    isInferred: asserted?.every((row) => row.p.value !== p.value),
    async page(offset, limit) {
      const ends = await match(`SELECT ?x { ${pattern(p.source)} } LIMIT ${limit} OFFSET ${offset}`);
      return ends.map(({ x }) => (isOutgoing ? [resource, p, x] : [x, p, resource]));
    },
  }));
}

/**
 * The edges to other resources. Literals are left out, as they lead nowhere.
 * @param {Term} resource
 */
export async function groupsInStore(resource) {
  return (await Promise.all([groupsOnSide(resource, true), groupsOnSide(resource, false)])).flat();
}

/** @param {Term} term Equal literals do not link the resources that have them. */
export const isShared = ({ kind }) => kind === "iri" || kind === "blank";

export class ResultGraph {
  /** @param {Triple[]} triples */
  constructor(triples) {
    this.triples = triples;
    this.outgoing = Map.groupBy(triples, ([subject]) => subject.source);
    this.incoming = Map.groupBy(triples.filter(([, , object]) => isShared(object)), ([, , object]) => object.source);
  }

  /**
   * @param {Term} node
   * @returns {EdgeGroup[]}
   */
  groupsOf(node) {
    return [this.outgoing, this.incoming].flatMap((index) =>
      groupsBy(index.get(node.source) ?? [], ([, predicate]) => predicate.source).map((triples) => ({
        predicate: triples[0][1], isOutgoing: index === this.outgoing, count: triples.length,
        page: async (offset, limit) => triples.slice(offset, offset + limit),
      })));
  }

  /** The node with the most edges, of each connected part. */
  *hubs() {
    const seen = new Set();
    /** @param {Term} node */
    const edgesOf = ({ source }) => [...(this.outgoing.get(source) ?? []), ...(this.incoming.get(source) ?? [])];
    for (const [start] of this.triples) {
      if (seen.has(start.source)) continue;
      seen.add(start.source);
      let hub = { node: start, degree: 0 };
      const part = [start];
      for (const node of part) {
        const edges = edgesOf(node);
        if (edges.length > hub.degree) hub = { node, degree: edges.length };
        for (const end of edges.flatMap(([subject, , object]) => [subject, object])) {
          if (isShared(end) && !seen.has(end.source)) part.push(end);
          seen.add(end.source);
        }
      }
      yield hub.node;
    }
  }
}
