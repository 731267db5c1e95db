// What the page needs to know about the text of a request. Only the server parses it.
import { prefixes } from "../rdf/prefixes.js";
import { codeOf, keywordOf, tokenize } from "./tokens.js";

const UPDATES = ["INSERT", "DELETE", "WITH", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "MOVE", "COPY"];

/**
 * The first keyword after the declarations, in capitals.
 * @param {string} text
 */
export function formOf(text) {
  for (const token of tokenize(text)) {
    if (!["", "PREFIX", "BASE", "VERSION"].includes(keywordOf(token))) return keywordOf(token);
  }
  return "";
}

/** @param {string} text */
export const isUpdate = (text) => UPDATES.includes(formOf(text));

/** @param {string} text */
export const yieldsGraph = (text) => ["CONSTRUCT", "DESCRIBE"].includes(formOf(text));

/**
 * Whether the query may make the server call another.
 * @param {string} text
 */
export function callsRemoteService(text) {
  const code = codeOf(text);
  return code.some((token, index) => keywordOf(token) === "SERVICE" && !code[index + 1]?.text.startsWith("<urn:trivet:"));
}

/**
 * The outermost query's LIMIT or OFFSET, if it has one.
 * @param {"LIMIT" | "OFFSET"} keyword
 * @param {string} text
 */
export function modifierOf(keyword, text) {
  const code = codeOf(text);
  let depth = 0;
  const index = code.findIndex((token) => {
    depth += Number(token.text === "{") - Number(token.text === "}");
    return depth === 0 && keywordOf(token) === keyword;
  });
  return index < 0 ? undefined : Number(code[index + 1]?.text);
}

/**
 * @param {import("./tokens.js").Token[]} code
 * @returns {Map<string, string>} The namespace is empty if it has not been typed yet.
 */
export function declarationsIn(code) {
  return new Map(code.flatMap((token, index) => {
    const [name, iri] = [code[index + 1], code[index + 2]];
    if (keywordOf(token) !== "PREFIX" || name?.type !== "name") return [];
    return [[name.text.split(":")[0], iri?.type === "iri" ? iri.text.slice(1, -1) : ""]];
  }));
}

/** @param {string} text */
export const declaredPrefixes = (text) => declarationsIn(codeOf(text));

/**
 * PREFIX lines for the known prefixes that the text uses without declaring them.
 * @param {string} text
 * @param {Map<string, string>} known
 */
export function missingDeclarations(text, known = prefixes) {
  const code = codeOf(text);
  const declared = declarationsIn(code);
  const used = new Set(code.filter(({ type }) => type === "name").map((token) => token.text.split(":")[0]));
  const missing = [...used].filter((name) => known.has(name) && !declared.has(name));
  return missing.map((name) => `PREFIX ${name}: <${known.get(name)}>\n`).join("");
}

/**
 * The columns of a result that hold triples, if it has such.
 * @param {string} text
 * @param {string[]} columns
 */
export function tripleColumns(text, columns) {
  const found = ["subject", "predicate", "object"].map((role) => {
    const ofPath = text.includes("urn:trivet:shortest-path") && new RegExp(`:${role}>?\\s+[?$](\\w+)`).exec(text)?.[1];
    return columns.findIndex((name) => (ofPath ? name === ofPath : name === role || name === role[0]));
  });
  return found.includes(-1) ? undefined : found;
}
