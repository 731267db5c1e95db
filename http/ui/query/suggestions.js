// What fits at a place in a query: keywords, variables, and those of the store's IRIs that make sense
// there. Each suggestion is a whole token, or several.
import { within } from "../base/async.js";
import { fold, spellCount } from "../base/format.js";
import { XSD } from "../rdf/namespaces.js";
import { shorten } from "../rdf/prefixes.js";
import { iriRef, isIri } from "../rdf/terms.js";
import { TYPE } from "../sparql/context.js";
import { cachedPerVersion } from "../store/info.js";
import { labelsOf } from "../store/labels.js";
import { search } from "../store/search.js";
import { classes, graphs, properties, tally } from "../store/vocabulary.js";

const MAX_SUGGESTIONS = 50;
const SAMPLE_SIZE = 2000;
/** So many of the commonest IRIs are also matched by their labels. */
const MAX_LABELLED = 300;
const LABELS_SEARCHED = 100;
const TIMEOUT_SECONDS = 3;
const PATIENCE_MS = 1000;

const DATATYPES = "string integer decimal double float boolean date dateTime time gYear gYearMonth duration anyURI".split(" ");
const FUNCTIONS = `STR LANG LANGMATCHES DATATYPE BOUND IF COALESCE CONTAINS STRSTARTS STRENDS STRBEFORE STRAFTER STRLEN SUBSTR
  CONCAT LCASE UCASE REGEX REPLACE IRI BNODE STRDT STRLANG ABS ROUND CEIL FLOOR RAND NOW YEAR MONTH DAY sameTerm isIRI isBlank
  isLiteral isNumeric isTRIPLE TRIPLE SUBJECT PREDICATE OBJECT EXISTS`.split(/\s+/).concat("NOT EXISTS");
const AGGREGATES = ["COUNT", "SUM", "AVG", "MIN", "MAX", "SAMPLE", "GROUP_CONCAT"];
const GRAPH_PATTERNS = ["FILTER", "OPTIONAL", "BIND", "VALUES", "GRAPH", "MINUS", "SERVICE", "LATERAL"];

/** @typedef {import("../sparql/context.js").Context} Context */
/** @typedef {{text: string, label?: string, detail?: string}} Suggestion */
/** @typedef {{iri: string, count?: number, label?: string}} Candidate */

/** @param {Context} context */
function keywordsAt({ position, previous, predicate, isGroup, isTemplate }) {
  switch (position) {
    case "form":
      return ["SELECT", "PREFIX", "CONSTRUCT", "ASK", "DESCRIBE", "INSERT", "INSERT DATA", "DELETE", "DELETE DATA", "DELETE WHERE", "BASE"];
    case "projection":
      if (previous === "SELECT") return ["DISTINCT", "REDUCED"];
      if (["WHERE", "DATA", "DISTINCT", "FROM", "INSERT"].includes(previous)) return [];
      return isGroup || isTemplate ? ["WHERE"] : ["WHERE", "FROM"];
    case "modifier":
      return previous === "BY" ? ["ASC", "DESC"] : ["LIMIT", "OFFSET", "ORDER BY", "GROUP BY", "HAVING", "VALUES"];
    case "subject":
    case "separator":
      if (isTemplate || !isGroup) return [];
      return [...GRAPH_PATTERNS, ...(previous === "{" ? ["SELECT"] : previous === "}" ? ["UNION"] : [])];
    case "predicate":
      return previous === ";" && isGroup && !isTemplate ? GRAPH_PATTERNS : [];
    case "constraint":
      return previous === "FILTER" ? FUNCTIONS : previous === "NOT" ? ["EXISTS"] : [];
    case "expression":
      return /^[(,=<>!&|+*/-]$|^DISTINCT$/.test(previous) ? [...FUNCTIONS, ...AGGREGATES, "true", "false"] : [];
    case "object":
      return predicate === TYPE ? [] : ["true", "false"];
    default:
      return [];
  }
}

const cachedTally = cachedPerVersion((pattern) => tally(pattern, { timeout: TIMEOUT_SECONDS }));

/**
 * The properties of the subject: all those of its class, or else those of a sample of what the
 * patterns around it match.
 * @param {Context} context
 * @returns {Promise<Candidate[]>}
 */
async function propertiesAt({ subject = "", patterns, isPath }) {
  const around = patterns.filter((terms) => terms.includes(subject));
  const typing = around.filter(([s, p, o]) => s === subject && p === TYPE && o[0] === "<");
  if (isPath || !(subject[0] === "<" || around.length)) return properties();
  if (subject[0] === "<") return cachedTally(`${subject} ?x ?o`).then((found) => (found.length ? found : properties()));

  // The variable gets one name, so that a class is counted once for all queries.
  const rename = (/** @type {string} */ term) => (term === subject ? "?s" : term);
  const where = (typing.length ? typing : around).map((terms) => terms.map(rename).join(" ")).join(" . ");
  const sample = await within(PATIENCE_MS, cachedTally(`{ SELECT DISTINCT ?s { ${where} } LIMIT ${SAMPLE_SIZE} } ?s ?x ?o`));
  if (!sample?.length) return properties();
  // Counting a large class takes a while. Until that is done, the sample's properties come without counts.
  return (typing.length && (await within(25, cachedTally(`${where} . ?s ?x ?o`)))) || sample.map(({ iri }) => ({ iri }));
}

/**
 * @param {Context} context
 * @returns {Promise<Candidate[]>}
 */
async function candidatesAt(context) {
  const { position, predicate, previous } = context;
  if (position === "predicate" || position === "step") return propertiesAt(context);
  if (position === "datatype") return DATATYPES.map((name) => ({ iri: XSD + name }));
  if (previous === "GRAPH" || previous === "FROM" || previous === "NAMED") return graphs();
  if (position !== "object" || predicate?.[0] !== "<") return [];
  if (predicate === TYPE) return classes();
  const values = await within(PATIENCE_MS, cachedTally(`{ SELECT ?x { ?s ${predicate} ?x } LIMIT ${10 * SAMPLE_SIZE} }`));
  return values?.map(({ iri }) => ({ iri })) ?? [];
}

/** @param {Context} context */
function takesEntity({ position, predicate, previous }) {
  if (position === "expression") return ["=", "(", ","].includes(previous);
  return position === "subject" || position === "value" || previous === "DESCRIBE" || (position === "object" && predicate !== TYPE);
}

/**
 * IRIs by their names and by their labels. An underscore stands for a space in a label.
 * @param {string} typed
 * @param {Context} context
 * @param {Map<string, string>} declared
 * @param {AbortSignal} signal
 * @returns {Promise<Suggestion[]>}
 */
async function irisAt(typed, context, declared, signal) {
  const start = typed[0] === "<" ? "<" : typed.slice(0, typed.indexOf(":") + 1);
  const wanted = fold(typed.slice(start.length));
  const words = wanted.split("_");
  const searches = takesEntity(context) && start !== "<" && wanted.length > 1;
  const [fitting, hits = []] = await Promise.all([
    candidatesAt(context),
    searches ? within(PATIENCE_MS, search(typed.slice(start.length).replaceAll("_", " "), { signal, limit: LABELS_SEARCHED })) : [],
  ]);
  const labels = await within(PATIENCE_MS, labelsOf(fitting.slice(0, MAX_LABELLED).map(({ iri }) => iri)));
  const found = new Map(hits.map(({ iri, text }) => [iri, text]));
  const known = new Set(fitting.map(({ iri }) => iri));
  /** @type {Candidate[]} */
  const candidates = [...fitting, ...hits.filter(({ iri }) => !known.has(iri))];

  const suggestions = candidates.filter(({ iri }) => isIri(iri)).flatMap(({ iri, count }) => {
    const text = (start !== "<" && shorten(iri, declared)) || iriRef(iri);
    const label = labels?.get(iri) ?? found.get(iri);
    const fitsName = fold(text[0] === "<" && !start ? text.replace(/.*[/#]/, "") : text).includes(wanted, start.length);
    const fitsLabel = found.has(iri) || words.every((word) => fold(label ?? "").includes(word));
    const isExact = fold(label ?? "") === words.join(" ");
    return text.startsWith(start) && (fitsName || fitsLabel) ? [{ text, label, detail: count ? spellCount(count) : "", isExact }] : [];
  });
  return wanted ? suggestions.sort((a, b) => Number(b.isExact) - Number(a.isExact)) : suggestions;
}

/**
 * @param {string} typed What has been typed of the token.
 * @param {Context} context
 * @param {{variables: string[], declared: Map<string, string>}} query
 * @param {AbortSignal} signal
 * @returns {Promise<Suggestion[]>}
 */
export async function suggest(typed, context, { variables, declared }, signal) {
  /** @param {string[]} words */
  const starting = (words) => words.filter((word) => word.toLowerCase().startsWith(typed.toLowerCase())).map((text) => ({ text }));
  if (/^[?$]/.test(typed)) return starting(variables);
  const keywords = starting(keywordsAt(context));
  const iris = await irisAt(typed, context, declared, signal).catch(() => []);
  const prefersIris = !typed && ["predicate", "object"].includes(context.position);
  return (prefersIris ? [...iris, ...keywords] : [...keywords, ...iris]).slice(0, MAX_SUGGESTIONS);
}
