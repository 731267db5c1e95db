// Queries that the workbench writes for the user, to be read and then changed.
import { split } from "./prefixes.js";
import { select } from "./server.js";
import { LANGUAGE, anywhere, labelProperties } from "./store.js";
import { iriRef, nameFor, quoted } from "./terms.js";

const SAMPLE_SIZE = 200;
const MAX_COLUMNS = 5;

/**
 * @param {string} columns
 * @param {string} pattern
 */
export function sampleQuery(columns, pattern) {
  return `SELECT ${columns} WHERE {\n  ${pattern}\n}\nLIMIT 100`;
}

/**
 * Instances of a class, with a column for each of the properties that most of them have once.
 * @param {string} iri
 */
export async function classQuery(iri) {
  const naming = await labelProperties();
  const usage = await select(`SELECT ?p ?tagged (COUNT(*) AS ?values) (COUNT(DISTINCT ?s) AS ?owners) {
    { SELECT ?s { ${anywhere(`?s a ${iriRef(iri)}`)} } LIMIT ${SAMPLE_SIZE} }
    ${anywhere("?s ?p ?o")}
    BIND (isLiteral(?o) && LANG(?o) != "" AS ?tagged)
    FILTER (!isBlank(?o) && (!?tagged || LANG(?o) = ${quoted(LANGUAGE)}))
  } GROUP BY ?p ?tagged ORDER BY DESC(?owners) DESC(AVG(IF(isLiteral(?o), 1, 0))) ?p`);
  const single = usage.filter(([p, , values, owners]) => Number(values.value) < 1.1 * Number(owners.value) && nameFor(p.value) !== "rdf:type");
  single.sort(([a], [b]) => Number(naming.includes(b.value)) - Number(naming.includes(a.value)));

  const columns = new Map([["?thing", `?thing a ${nameFor(iri)}`]]);
  for (const [p, tagged] of single) {
    const column = `?${split(p.value).local.replace(/\W/g, "_") || "value"}`;
    const filter = tagged.value === "true" ? ` FILTER (LANG(${column}) = ${quoted(LANGUAGE)})` : "";
    if (columns.size <= MAX_COLUMNS && !columns.has(column) && column !== "?graph")
      columns.set(column, `OPTIONAL { ?thing ${nameFor(p.value)} ${column}${filter} }`);
  }
  return sampleQuery("*", anywhere([...columns.values()].join("\n  ")));
}

/** @param {string} words */
export async function searchQuery(words) {
  const naming = (await labelProperties()).slice(0, 6).map(nameFor);
  return `SELECT DISTINCT ?thing (STR(?label) AS ?name) WHERE {
  ${anywhere(`?thing ${naming.join("|") || "?property"} ?label`)}
  FILTER CONTAINS(LCASE(?label), ${quoted(words.toLowerCase())})
}
ORDER BY STRLEN(?name)
LIMIT 200`;
}

/** @param {string} iri */
export function neighbourhoodQuery(iri) {
  const name = nameFor(iri);
  return `CONSTRUCT { ${name} ?p ?o . ?s ?q ${name} } WHERE {
  { SELECT * { ${anywhere(`${name} ?p ?o`)} } ORDER BY (isLiteral(?o)) (isBlank(?o)) LIMIT 12 }
  UNION
  { SELECT * { ${anywhere(`?s ?q ${name}`)} } LIMIT 6 }
}`;
}

/**
 * @param {string} from
 * @param {string} to
 */
export function pathQuery(from, to) {
  const service = `SERVICE <urn:trivet:shortest-path> {
    [] sp:from ${nameFor(from)} ; sp:to ${nameFor(to)} ;
       sp:direction "both" ; sp:except rdf:type ;
       sp:step ?step ; sp:subject ?s ; sp:predicate ?p ; sp:object ?o .
  }`;
  return `SELECT ?step ?s ?p ?o WHERE {\n  ${anywhere(service)}\n}\nORDER BY ?step`;
}
