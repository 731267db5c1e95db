// The example queries that the data describes with SHACL's vocabulary, as SIB publishes them.
import { RDF, SH } from "../rdf/namespaces.js";
import { isIri } from "../rdf/terms.js";
import { missingDeclarations } from "../sparql/text.js";
import { cachedPerVersion } from "./info.js";
import { languageRank } from "./labels.js";
import { select } from "./queries.js";
import { classes } from "./vocabulary.js";

const SPEX = "https://purl.expasy.org/sparql-examples/ontology#";
const TYPES = [
  ...["", "Select", "Ask", "Construct", "Update"].map((form) => `${SH}SPARQL${form}Executable`),
  `${SPEX}SPARQLDescribeExecutable`,
];
const IS_EXAMPLE = `{ SELECT DISTINCT ?example { VALUES ?type { ${TYPES.map((iri) => `<${iri}>`).join(" ")} } ?example a ?type } }`;
/** @type {Record<string, string>} */
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&", "&nbsp;": " " };

/** @typedef {{resource: import("../rdf/terms.js").Term, description: string, keywords: string[], text: string}} Example */

export const hasExamples = async () => (await classes()).some(({ iri }) => TYPES.includes(iri));

/**
 * A description in HTML loses its tags. What is left is still shown as text.
 * @param {import("../rdf/terms.js").Term} literal
 */
function plainText({ value, datatype }) {
  if (datatype !== `${RDF}HTML`) return value;
  return value.replace(/<\/?[a-z][^<>]*>/gi, "").replace(/&\w+;/g, (entity) => ENTITIES[entity] ?? entity);
}

/** @type {() => Promise<Example[]>} */
export const examples = cachedPerVersion(async () => {
  const [texts, ...details] = await Promise.all([
    `?example sh:select|sh:ask|sh:construct|sh:update|<${SPEX}describe> ?text } ORDER BY ?example`,
    `VALUES (?p ?rank) { (rdfs:comment 1) (rdfs:label 2) } ?example ?p ?description } ORDER BY ?rank (${languageRank("?description")})`,
    "?example sdo:keywords|schema:keywords ?keyword }",
    "?example sh:prefixes/owl:imports*/sh:declare [ sh:prefix ?name ; sh:namespace ?namespace ] }",
  ].map((rest) => select(`SELECT * { ${IS_EXAMPLE} ${rest}`, { limit: 1_000_000 })));
  const [descriptions, keywords, declarations] = details.map((rows) => Map.groupBy(rows, ({ example }) => example.source));

  return texts.map(({ example, text }) => {
    const description = descriptions.get(example.source)?.[0].description;
    const prefixes = (declarations.get(example.source) ?? []).filter(({ namespace }) => isIri(namespace.value));
    return {
      resource: example,
      description: description ? plainText(description) : "",
      keywords: (keywords.get(example.source) ?? []).map(({ keyword }) => keyword.value),
      text: missingDeclarations(text.value, new Map(prefixes.map(({ name, namespace }) => [name.value, namespace.value]))) + text.value,
    };
  });
});
