// What the page needs to know about SPARQL text. Only the server parses it.
import { prefixes } from "./prefixes.js";

const NOT_CODE = /"""[^]*?"""|'''[^]*?'''|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|<[^\s<>"{}|^`]*>|\\.|#.*/g;
const DECLARATION = /\bPREFIX\s+([^\s:]*):\s*(?:<([^\s<>]*)>)?/gi;

/**
 * The text without its comments and strings.
 * @param {string} text
 */
function withoutProse(text) {
  return text.replace(NOT_CODE, (found) => (found[0] === "<" ? found : " "));
}

/**
 * The first keyword after the declarations, in capitals.
 * @param {string} text
 */
export function formOf(text) {
  const code = withoutProse(text).replace(DECLARATION, " ").replace(/\bBASE\s*<[^\s<>]*>/gi, " ");
  return /^\s*([a-z]*)/i.exec(code)?.[1].toUpperCase() ?? "";
}

/** @param {string} text */
export function isUpdate(text) {
  return /^(INSERT|DELETE|WITH|LOAD|CLEAR|DROP|CREATE|ADD|MOVE|COPY)/.test(formOf(text));
}

/**
 * @param {string} text
 * @returns {Map<string, string>}
 */
export function declaredPrefixes(text) {
  return new Map([...withoutProse(text).matchAll(DECLARATION)].map((found) => [found[1], found[2] ?? "<>"]));
}

/**
 * PREFIX lines for the known prefixes that the text uses without declaring them.
 * @param {string} text
 */
export function missingDeclarations(text) {
  const declared = declaredPrefixes(text);
  const code = text.replace(NOT_CODE, " ").replace(/<[a-z]+:\S*/g, " ");
  const used = new Set([...code.matchAll(/(?<![\w?$:@%-])([a-z][\w-]*)?:/gi)].map((found) => found[1] ?? ""));
  const missing = [...used].filter((name) => prefixes.has(name) && !declared.has(name));
  return missing.map((name) => `PREFIX ${name}: <${prefixes.get(name)}>\n`).join("");
}

/**
 * The columns of a result that hold triples, if it has such.
 * @param {string} text
 * @param {string[]} columns
 */
export function tripleColumns(text, columns) {
  const found = ["subject", "predicate", "object"].map((role) => {
    const ofPath = new RegExp(`:${role}>?\\s+[?$](\\w+)`).exec(text)?.[1];
    return columns.findIndex((name) => (ofPath ? name === ofPath : name === role || name === role[0]));
  });
  return found.includes(-1) ? undefined : found;
}
