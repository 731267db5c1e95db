// The classes of the asserted data and the properties between them, from the server's VoID.
import { VOID } from "../rdf/namespaces.js";
import { cachedPerVersion } from "./info.js";
import { graphOf } from "./queries.js";
import { fetchResult } from "./server.js";

const VOID_EXT = "http://ldf.fi/void-ext#";
const MAX_TRIPLES = 2_000_000;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("./vocabulary.js").Entry} Entry */
/** @typedef {Entry & {classes: Entry[], datatypes: Entry[]}} SchemaProperty With the kinds of its objects. */
/** @typedef {Entry & {properties: SchemaProperty[]}} SchemaClass */

/** @type {() => Promise<SchemaClass[]>} Everything is in the order of its counts. */
export const schema = cachedPerVersion(async () => {
  const graph = graphOf(await fetchResult(".well-known/void?infer=false", { limit: MAX_TRIPLES }));
  if (graph.partial) throw new Error("The schema is too large to show here. “trivet stats --schema” prints it.");
  /**
   * @param {Term} parent
   * @param {string} key The IRI of the property that names a partition, from which that of the partition follows.
   * @param {string} counter
   */
  const partitions = (parent, key, counter = "triples") =>
    graph.objects(parent, `${key}Partition`)
      .map((node) => ({ node, iri: graph.object(node, key)?.value ?? "", count: Number(graph.object(node, VOID + counter)?.value) }))
      .sort((a, b) => b.count - a.count);

  return partitions(graph.instancesOf(`${VOID}Dataset`)[0], `${VOID}class`, "entities").map((type) => ({
    ...type,
    properties: partitions(type.node, `${VOID}property`).map((property) => ({
      ...property,
      classes: partitions(property.node, `${VOID}class`),
      datatypes: partitions(property.node, `${VOID_EXT}datatype`),
    })),
  }));
});
