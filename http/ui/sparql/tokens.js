// Splits SPARQL into tokens. It takes any text, as what is being typed is seldom whole.

/** @typedef {keyof typeof TOKENS} TokenType */
/** @typedef {{type: TokenType, text: string, start: number, end: number}} Token */

const TOKENS = {
  comment: /#[^\r\n]*/u,
  string: /"""(?:\\[^]|[^\\])*?(?:"""|$)|'''(?:\\[^]|[^\\])*?(?:'''|$)|"[^"\\\n]*(?:\\.[^"\\\n]*)*"?|'[^'\\\n]*(?:\\.[^'\\\n]*)*'?/u,
  iri: /<[^\0- <>"{}|^`]*>/u,
  unfinishedIri: /<[a-z][^\s<>"{}|^`(),]*/u,
  variable: /[?$][\p{L}\p{N}_]+/u,
  name: /(?:[\p{L}_][\p{L}\p{N}_.-]*)?:(?:\.*(?:[\p{L}\p{M}\p{N}_:%-]|\\.))*/u,
  number: /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/u,
  word: /[\p{L}_][\p{L}\p{M}\p{N}_]*/u,
  language: /@[\w-]*/u,
  symbol: /<<\(|\)>>|<<|>>|\{\||\|\}|\^\^|\S/u,
};
const TYPES = /** @type {TokenType[]} */ (Object.keys(TOKENS));
const ANY_TOKEN = new RegExp(Object.values(TOKENS).map(({ source }) => `(${source})`).join("|"), "gu");

/**
 * @param {string} text
 * @returns {Generator<Token>}
 */
export function* tokenize(text) {
  for (const found of text.matchAll(ANY_TOKEN)) {
    const type = TYPES[found.indexOf(found[0], 1) - 1];
    yield { type, text: found[0], start: found.index, end: found.index + found[0].length };
  }
}

/**
 * The tokens without the comments.
 * @param {string} text
 */
export const codeOf = (text) => [...tokenize(text)].filter(({ type }) => type !== "comment");

/**
 * The token in capitals if it is a word, and else the empty string.
 * @param {Token | undefined} token
 */
export const keywordOf = (token) => (token?.type === "word" ? token.text.toUpperCase() : "");
