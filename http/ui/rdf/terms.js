// RDF terms: reading them from results, and writing them into queries.
import { XSD } from "./namespaces.js";
import { shorten } from "./prefixes.js";

/**
 * @typedef {object} Term
 * @property {"iri" | "blank" | "literal" | "number" | "triple" | "unbound"} kind
 * @property {string} value
 * @property {string} source As the server spelled it, which identifies it.
 * @property {string} [language]
 * @property {string} [datatype] Only if the source names it.
 */
/** @typedef {Term[]} Triple Its subject, predicate and object. */

const NUMERIC = /^(decimal|double|float|((non)?(Positive|Negative)|unsigned)?(integer|long|int|short|byte))$/i;
const STORED_BLANK = /^_:b\d+$/; // Those that a query makes have other labels.

/**
 * @param {string} source A term in Turtle's notation, without prefixes.
 * @returns {Term}
 */
export function parseTerm(source) {
  if (!source) return { kind: "unbound", value: "", source };
  if (source.startsWith("<<(")) return { kind: "triple", value: source, source };
  if (source[0] === "<") return { kind: "iri", value: source.slice(1, -1), source };
  if (source[0] === "_") return { kind: "blank", value: source, source };
  if (source[0] !== '"') return { kind: /\d/.test(source) ? "number" : "literal", value: source, source };
  const end = source.lastIndexOf('"') + 1;
  const value = JSON.parse(source.slice(0, end)); // The server uses only the escapes that JSON has too.
  if (source[end] === "@") return { kind: "literal", value, source, language: source.slice(end + 1) };
  const datatype = source[end] ? source.slice(end + 3, -1) : undefined;
  const isNumber = datatype?.startsWith(XSD) && NUMERIC.test(datatype.slice(XSD.length));
  return { kind: isNumber ? "number" : "literal", value, source, datatype };
}

/**
 * @param {Term} term A triple term, in which only the object can hold a space.
 * @returns {Triple}
 */
export function partsOf(term) {
  const [, ...parts] = /^<<\( (\S+) (\S+) (.*) \)>>$/s.exec(term.source) ?? [];
  return parts.map(parseTerm);
}

/**
 * Whether the store can be asked about the term as a subject.
 * @param {Term} term
 */
export const isResource = (term) => term.kind === "iri" || STORED_BLANK.test(term.source);

/**
 * @param {string} name An IRI, or the label of a stored blank node.
 * @returns {Term}
 */
export const resourceNamed = (name) => parseTerm(STORED_BLANK.test(name) ? name : iriRef(name));

/** @param {string} text */
export const isIri = (text) => /^[a-z][a-z0-9+.-]*:[^\0- <>"{}|^`\\]*$/i.test(text);

/**
 * The only way in which an IRI that is not from a result gets into a query.
 * @param {string} iri
 */
export function iriRef(iri) {
  if (!isIri(iri)) throw new Error(`“${iri}” is not an IRI.`);
  return `<${iri}>`;
}

/**
 * A prefixed name if there is one, for a query that the user will see.
 * @param {string} iri
 * @param {Map<string, string>} [declared] That query's prefixes.
 */
export function nameFor(iri, declared) {
  return shorten(iri, declared) ?? iriRef(iri);
}

/**
 * The only way in which text gets into a query.
 * @param {string} text
 */
export function quoted(text) {
  return JSON.stringify(text);
}

/**
 * A term of a result, for a query of the workbench's own. SPARQL cannot name a blank node, so one
 * becomes a variable, which `blankBindings` gives its value.
 * @param {Term} term
 * @returns {string}
 */
export function termRef(term) {
  if (term.kind === "triple") return `<<( ${partsOf(term).map(termRef).join(" ")} )>>`;
  return term.kind === "blank" ? `?blank_${term.source.slice(2)}` : term.source;
}

/**
 * The request parameters that bind the variables that `termRef` made.
 * @param {string} query
 */
export function blankBindings(query) {
  return Object.fromEntries([...query.matchAll(/\?blank_(b\d+)/g)].map(([, label]) => [`$blank_${label}`, `_:${label}`]));
}
