// Prefixes: the store's own first, then well-known ones, then ones made up for its vocabulary.
import { NAMESPACES } from "./namespaces.js";

const WELL_KNOWN = {
  ...NAMESPACES,
  skos: "http://www.w3.org/2004/02/skos/core#",
  prov: "http://www.w3.org/ns/prov#",
  org: "http://www.w3.org/ns/org#",
  dcat: "http://www.w3.org/ns/dcat#",
  foaf: "http://xmlns.com/foaf/0.1/",
  dc: "http://purl.org/dc/elements/1.1/",
  dcterms: "http://purl.org/dc/terms/",
  crm: "http://www.cidoc-crm.org/cidoc-crm/",
  wd: "http://www.wikidata.org/entity/",
  wdt: "http://www.wikidata.org/prop/direct/",
  dbr: "http://dbpedia.org/resource/",
  dbo: "http://dbpedia.org/ontology/",
  alg: "urn:trivet:algorithm:",
};
/** Those without slashes, and a blank node's. Any other word before a colon is part of a label, as in GO:0008150. */
const SCHEMES = ["urn", "mailto", "tag", "tel", "did", "info", "_"];
const BLAND_WORDS = /^(https?|www|org|com|net|io|ns|id|core|terms?|vocab|vocabulary|ontology|schema|def|rdf|owl)$/;
const LOCAL_NAME = /^([\w\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff][\w.\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02ff-]*(?<!\.))?$/;

/** @type {Map<string, string>} Name to namespace. */
export const prefixes = new Map();
/** @type {Map<string, string>} Namespace to name. */
const names = new Map();

/**
 * @param {string} name
 * @param {string} namespace
 */
function add(name, namespace) {
  if (prefixes.has(name)) return;
  prefixes.set(name, namespace);
  if (!names.has(namespace)) names.set(namespace, name);
}

/** @param {Record<string, string>} stored */
export function setPrefixes(stored) {
  prefixes.clear();
  names.clear();
  for (const [name, namespace] of [...Object.entries(stored), ...Object.entries(WELL_KNOWN)]) add(name, namespace);
}

/** @param {string} iri */
export function split(iri) {
  const cut = Math.max(iri.lastIndexOf("#"), iri.lastIndexOf("/"), iri.lastIndexOf(":")) + 1;
  return { namespace: iri.slice(0, cut), local: iri.slice(cut) };
}

/**
 * Names the IRI's namespace, if nothing does yet, after the last telling word in it.
 * @param {string} iri
 */
export function inventPrefix(iri) {
  const { namespace } = split(iri);
  if (names.has(namespace)) return;
  const words = namespace.toLowerCase().match(/[a-z][a-z0-9]+/g) ?? [];
  const word = words.findLast((w) => !BLAND_WORDS.test(w)) ?? "ns";
  let name = word;
  for (let n = 2; prefixes.has(name); n++) name = word + n;
  add(name, namespace);
}

/**
 * The IRI as a prefixed name, if it can be one.
 * @param {string} iri
 * @param {Map<string, string>} [declared] A query's own prefixes, which come first.
 */
export function shorten(iri, declared) {
  for (const [name, namespace] of declared ?? []) {
    const local = iri.slice(namespace.length);
    if (namespace && iri.startsWith(namespace) && LOCAL_NAME.test(local)) return `${name}:${local}`;
  }
  const { namespace, local } = split(iri);
  const name = names.get(namespace);
  return name !== undefined && !declared?.has(name) && LOCAL_NAME.test(local) ? `${name}:${local}` : undefined;
}

/**
 * For a title: the prefixed name, or else the end of the IRI's path.
 * @param {string} iri
 * @param {Map<string, string>} [declared]
 */
export function briefName(iri, declared) {
  return shorten(iri, declared) ?? iri.slice(iri.lastIndexOf("/", iri.length - 2) + 1);
}

/**
 * The IRI that the user means by <iri>, a prefixed name or a bare IRI; undefined for mere words.
 * @param {string} typed
 */
export function expand(typed) {
  const text = typed.trim();
  if (/^<.*>$/.test(text)) return text.slice(1, -1);
  const [, name, local] = /^([\w.+-]*):(\S*)$/.exec(text) ?? [];
  if (name === undefined) return undefined;
  if (local.startsWith("/") || (SCHEMES.includes(name) && !prefixes.has(name))) return text;
  return prefixes.has(name) ? prefixes.get(name) + local.replace(/\\(.)/g, "$1") : undefined;
}
