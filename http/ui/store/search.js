// Finding resources by their labels, and by their IRIs where they have none.
import { groupsBy } from "../base/collections.js";
import { fold } from "../base/format.js";
import { split } from "../rdf/prefixes.js";
import { iriRef, quoted } from "../rdf/terms.js";
import { info } from "./info.js";
import { LANGUAGES, searchedProperties } from "./labels.js";
import { select } from "./queries.js";
import { classes, properties } from "./vocabulary.js";

const MAX_WORDS = 12;
const FEW = 5;
/** No index covers IRIs, so they are read only in a store of at most so many terms. */
const MAX_TERMS_TO_SCAN = 500_000;

/** @typedef {{iri: string, text: string, language?: string}} Hit The text is the one that matched. */
/** @typedef {import("./queries.js").Options & {limit: number}} Options */

export const hasTextIndex = () => info.store.indexes.includes("text");

/**
 * Without the punctuation around them, which the text index does not keep.
 * @param {string} typed
 */
const wordsOf = (typed) => (typed.toLowerCase().match(/[\p{L}\p{N}](?:\S*[\p{L}\p{N}\p{M}])?/gu) ?? []).slice(0, MAX_WORDS);

/**
 * Each word may be unfinished, and scores more if it is whole.
 * @param {string[]} words
 */
function indexSearch(words) {
  const isOneLetter = /^\w$/.test(words.join("")); // It would match much of the index.
  const escaped = words.map((word) => word.replace(/[-+!&|()[\]{}"~^*?:/\\]/g, "\\$&"));
  return isOneLetter ? escaped[0] : escaped.map((word) => `(${word} OR ${word}*)`).join(" AND ");
}

/**
 * @param {string} expression
 * @param {string[]} words
 */
const containsAll = (expression, words) => words.map((word) => `CONTAINS(LCASE(${expression}), ${quoted(word)})`).join(" && ");

/**
 * The labels that have the words, and those that are the text itself, which may be a sign such as €.
 * @param {string} text
 * @param {string[]} words
 * @param {Options} options
 * @returns {Promise<Hit[]>}
 */
async function byLabel(text, words, options) {
  const naming = (await searchedProperties()).map(iriRef).join(" ");
  if (!naming) return [];
  const labelled = `VALUES ?p { ${naming} } ?s ?p ?label`;
  const spellings = ["", ...LANGUAGES.map((tag) => `@${tag}`)].map((suffix) => quoted(text) + suffix).join(" ");
  const exact = `SELECT ?s ?label { VALUES ?label { ${spellings} } ${labelled} } LIMIT ${options.limit}`;
  const byWords = hasTextIndex()
    ? `(?s ?score ?label) text:query (${naming} ${quoted(indexSearch(words))} ${options.limit})`
    : `SELECT ?s ?label { ${labelled} FILTER (${containsAll("?label", words)}) } ORDER BY STRLEN(?label) LIMIT ${options.limit}`;
  const rows = await select(words.length ? `SELECT DISTINCT ?s ?label { { ${exact} } UNION { ${byWords} } }` : exact, options);
  return rows.filter(({ s }) => s.kind === "iri").map(({ s, label }) => ({ iri: s.value, text: label.value, language: label.language }));
}

/**
 * @param {string[]} words
 * @param {Options} options
 */
async function subjectsByIri(words, options) {
  const rows = await select(`SELECT ?s {
    { SELECT DISTINCT ?s { ?s ?p ?o } }
    FILTER (${containsAll("STR(?s)", words)}) FILTER (${containsAll('REPLACE(STR(?s), "^.*[/#]", "")', words)})
  } ORDER BY STRLEN(STR(?s)) LIMIT ${options.limit}`, options);
  return rows.map(({ s }) => s.value);
}

/**
 * The best first: what is all of a label, then its start, in the user's language, and short.
 * @param {string} typed
 * @param {Options} options The limit is on labels, of which a resource may have many.
 * @returns {Promise<Hit[]>} One for each resource.
 */
export async function search(typed, options) {
  const words = wordsOf(typed);
  const [labelled, ...vocabulary] = await Promise.all([byLabel(typed.trim(), words, options), classes(), properties()]);
  if (!words.length) return groupsBy(labelled, ({ iri }) => iri).map(([hit]) => hit);
  const scansIris = labelled.length < FEW && info.store.terms <= MAX_TERMS_TO_SCAN;
  const iris = [...vocabulary.flat().map(({ iri }) => iri), ...(scansIris ? await subjectsByIri(words, options) : [])];
  const named = iris.map((iri) => ({ iri, text: split(iri).local }))
    .filter(({ text }) => words.every((word) => text.toLowerCase().includes(word)));

  const wanted = fold(typed.trim());
  // A resource that has the words in many languages is likely to be well known.
  const labelsFound = Map.groupBy(labelled, ({ iri }) => iri);
  const ranked = [...labelled, ...named].map((/** @type {Hit} */ hit) => {
    const text = fold(hit.text);
    const isForeign = Boolean(hit.language) && !LANGUAGES.includes(hit.language?.split("-")[0] ?? "");
    const rank = text === wanted ? Number(isForeign) : 2 + Number(!text.startsWith(wanted)) + 2 * Number(isForeign);
    return { hit, rank, renown: Math.floor(Math.log2(labelsFound.get(hit.iri)?.length ?? 1) / 2) };
  });
  ranked.sort((a, b) => a.rank - b.rank || b.renown - a.renown || a.hit.text.length - b.hit.text.length);
  return groupsBy(ranked, ({ hit }) => hit.iri).map(([best]) => best.hit);
}
