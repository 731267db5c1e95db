// Queries that the workbench writes for the user, to be read and then changed.
import { linkTo } from "../base/dom.js";
import { RDF } from "../rdf/namespaces.js";
import { split } from "../rdf/prefixes.js";
import { iriRef, nameFor, quoted } from "../rdf/terms.js";
import { hasHiddenGraphs, info } from "./info.js";
import { LANGUAGES, labelProperties } from "./labels.js";
import { select } from "./queries.js";

const SAMPLE_SIZE = 200;
const MAX_COLUMNS = 5;
const ALL_GRAPHS = "FROM <urn:x-arq:DefaultGraph> FROM <urn:x-arq:UnionGraph>";

/**
 * A pattern that matches in whichever graphs hold the data.
 * @param {string} pattern
 */
export function anywhere(pattern) {
  if (!hasHiddenGraphs()) return pattern;
  const named = `GRAPH ?graph { ${pattern} }`;
  return info.store.defaultTriples ? `{ ${pattern} } UNION { ${named} }` : named;
}

/**
 * @param {string} columns
 * @param {string} pattern
 */
export function sampleQuery(columns, pattern) {
  return `SELECT ${columns} WHERE {\n  ${pattern}\n}\nLIMIT 100`;
}

/**
 * A link that opens a sample of the pattern's solutions.
 * @param {string} name For its tab.
 * @param {string} pattern
 */
export const linkToSample = (name, pattern) => linkTo("query", { q: sampleQuery("*", pattern), name });

/** @param {string} iri */
export const linkToUses = (iri) => linkToSample(split(iri).local, anywhere(`?subject ${nameFor(iri)} ?value`));

/**
 * Instances of a class, with a column for each of the properties that most of them have once.
 * @param {string} iri
 * @param {AbortSignal} signal
 */
export async function classQuery(iri, signal) {
  const naming = await labelProperties();
  const usage = await select(`SELECT ?p ?language (COUNT(*) AS ?values) (COUNT(DISTINCT ?s) AS ?owners) {
    { SELECT ?s { ?s a ${iriRef(iri)} } LIMIT ${SAMPLE_SIZE} }
    ?s ?p ?o
    BIND (COALESCE(LANG(?o), "") AS ?language)
    FILTER (!isBlank(?o) && ?language IN (${["", ...LANGUAGES].map(quoted).join(", ")}))
  } GROUP BY ?p ?language ORDER BY DESC(?owners) DESC(AVG(IF(isLiteral(?o), 1, 0))) ?p`, { signal });
  const single = usage.filter(({ p, values, owners }) => Number(values.value) < 1.1 * Number(owners.value) && p.value !== `${RDF}type`);
  single.sort((a, b) => Number(naming.includes(b.p.value)) - Number(naming.includes(a.p.value)));

  const columns = new Map([["?thing", `?thing a ${nameFor(iri)}`]]);
  for (const { p, language } of single) {
    const column = `?${split(p.value).local.replace(/\W/g, "_") || "value"}`;
    const filter = language.value && ` FILTER (LANG(${column}) = ${quoted(language.value)})`;
    if (columns.size <= MAX_COLUMNS && !columns.has(column))
      columns.set(column, `OPTIONAL { ?thing ${nameFor(p.value)} ${column}${filter} }`);
  }
  // An instance's statements may be in several graphs.
  return sampleQuery(hasHiddenGraphs() ? `*\n${ALL_GRAPHS}` : "*", [...columns.values()].join("\n  "));
}
