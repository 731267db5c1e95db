// The names that the data gives to its resources.
import { batched } from "../base/async.js";
import { split } from "../rdf/prefixes.js";
import { iriRef, isIri, quoted } from "../rdf/terms.js";
import { cachedPerVersion } from "./info.js";
import { select } from "./queries.js";
import { properties } from "./vocabulary.js";

const LABELS_AT_ONCE = 500;
const MAX_LENGTH = 200;
/** The local names of the properties that give a label, whatever their namespace, the best first. */
const LABELS = "preflabel label name title preferredlabel preferredname displayname fullname scientificname headline".split(" ");
const SYNONYMS = "altlabel alternatename alternative hiddenlabel commonname hasexactsynonym abbreviation notation symbol".split(" ");
/** These give "Dr" and the like. */
const HONORIFICS = ["http://xmlns.com/foaf/0.1/title", "http://www.w3.org/2006/vcard/ns#title"];

/** The user's languages, each followed by its more general form, and then English. */
export const LANGUAGES = [...new Set([...navigator.languages, "en"].flatMap((tag) => [tag, tag.split("-")[0]]))];

/**
 * An expression that is 0 for a literal in the best language. Untagged ones follow LANGUAGES, and
 * all others are last.
 * @param {string} variable
 */
export function languageRank(variable) {
  const tests = [...LANGUAGES.map((tag) => `LANGMATCHES(LANG(${variable}), ${quoted(tag)})`), `LANG(${variable}) = ""`];
  return tests.reduceRight((otherwise, test, rank) => `IF(${test}, ${rank}, ${otherwise})`, String(tests.length));
}

/** @param {import("../rdf/terms.js").Term[]} literals Translations of one text. */
export function inBestLanguage(literals) {
  const choices = [...LANGUAGES, ""].map((tag) => tag.toLowerCase());
  return choices.flatMap((tag) => literals.filter(({ language = "" }) => `${language}-`.startsWith(`${tag}-`))).at(0) ?? literals.at(0);
}

/** @param {string[]} localNames */
async function propertiesCalled(localNames) {
  const all = (await properties()).map(({ iri }) => iri).filter((iri) => !HONORIFICS.includes(iri));
  return localNames.flatMap((name) => all.filter((iri) => split(iri).local.toLowerCase() === name));
}

export const labelProperties = cachedPerVersion(() => propertiesCalled(LABELS));
export const searchedProperties = cachedPerVersion(() => propertiesCalled([...LABELS, ...SYNONYMS]));

/** @param {string[]} iris */
async function fetchLabels(iris) {
  const naming = await labelProperties();
  if (!naming.length) return [];
  // A resource may have labels in hundreds of languages, so the server picks one. Each gets its two
  // ranks in front, in four digits each, which makes the best label the least.
  const rows = await select(`SELECT ?s (SUBSTR(MIN(?ranked), 9, ${MAX_LENGTH}) AS ?best) {
    VALUES ?s { ${iris.filter(isIri).map(iriRef).join(" ")} }
    VALUES (?p ?rank) { ${naming.map((iri, rank) => `(${iriRef(iri)} "${1000 + rank}")`).join(" ")} }
    ?s ?p ?label FILTER (isLiteral(?label) && REGEX(STR(?label), "\\\\S"))
    BIND (CONCAT(STR(1000 + ${languageRank("?label")}), ?rank, STR(?label)) AS ?ranked)
  } GROUP BY ?s`);
  const labels = new Map(rows.map(({ s, best }) => [s.value, best.value]));
  return iris.map((iri) => labels.get(iri));
}

const cachedLabel = cachedPerVersion(batched(LABELS_AT_ONCE, fetchLabels));

/**
 * Never rejected, as the IRI will do in place of its label.
 * @param {string} iri
 * @returns {Promise<string | undefined>}
 */
export const labelOf = (iri) => cachedLabel(iri).catch(() => undefined);

/**
 * @param {Iterable<string>} iris
 * @returns {Promise<Map<string, string | undefined>>}
 */
export async function labelsOf(iris) {
  const distinct = [...new Set(iris)];
  const labels = await Promise.all(distinct.map(labelOf));
  return new Map(distinct.map((iri, index) => [iri, labels[index]]));
}
