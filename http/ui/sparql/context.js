// What may be written at a place in a query, and what the rest of the query says about it.
// This follows the grammar only as far as completion needs, and passes over what does not fit.
import { RDF } from "../rdf/namespaces.js";
import { prefixes } from "../rdf/prefixes.js";
import { isIri } from "../rdf/terms.js";
import { declarationsIn } from "./text.js";
import { keywordOf } from "./tokens.js";

/**
 * What is expected next.
 * @typedef {"form" | "projection" | "modifier"} ClausePosition Before the form, before its pattern, and after that.
 * @typedef {"subject" | "predicate" | "object" | "separator"} TriplePosition
 * @typedef {"expression" | "constraint" | "graph" | "variables" | "value" | "step" | "datatype" | "nothing"} OtherPosition
 * @typedef {ClausePosition | TriplePosition | OtherPosition} Position
 */
/**
 * The state inside one pair of brackets. A term is spelled as in a query that has no prefixes, and
 * is undefined if it is unknown.
 * @typedef {object} Frame
 * @property {Position} position
 * @property {string} [subject]
 * @property {string} [predicate] Of a path, its last step.
 * @property {boolean} [isPath]
 * @property {boolean} [isGroup] It has braces around it.
 * @property {boolean} [isTemplate] Only triples may stand in it; of a clause, in its next group.
 * @property {boolean} [isQuoted] Its triple need not be asserted.
 */
/** @typedef {{terms: string[], scope: Frame | undefined}} Pattern The scope is the group around it. */
/** @typedef {Frame & {previous: string, patterns: string[][]}} Context With the patterns that hold there. */
/** @typedef {import("./tokens.js").Token} Token */

export const TYPE = `<${RDF}type>`;
const CLOSERS = ["}", ")", "]", ">>", ")>>", "|}"];
const CLAUSE_POSITIONS = ["form", "projection", "modifier"];
/** @type {Record<string, Position>} */
const AFTER_KEYWORD = {
  SELECT: "projection", FILTER: "constraint", BIND: "constraint", VALUES: "variables", GRAPH: "graph", SERVICE: "graph",
  OPTIONAL: "nothing", MINUS: "nothing", UNION: "nothing", LATERAL: "nothing",
};
/** @type {Record<string, Position>} */
const AFTER_PUNCTUATION = { ".": "subject", ";": "predicate", ",": "object" };

class Reader {
  /** @type {Frame[]} */
  frames = [{ position: "form" }];
  /** @type {Pattern[]} */
  patterns = [];
  #fresh = 0;
  #declared;

  /** @param {Map<string, string>} declared */
  constructor(declared) {
    this.#declared = declared;
  }

  get frame() {
    return this.frames[this.frames.length - 1];
  }

  /** @param {Token} token */
  read(token) {
    const { position } = this.frame;
    if (token.text === "{") this.#openGroup();
    else if (CLOSERS.includes(token.text)) this.#close(token.text);
    else if (CLAUSE_POSITIONS.includes(position)) this.#readInClause(token);
    else if (["subject", "predicate", "object", "separator"].includes(position)) this.#readInTriples(token);
    else if (token.text === "(") this.#openParenthesis();
  }

  /** @param {string | undefined} term */
  readTerm(term) {
    const { frame } = this;
    if (frame.position === "subject") {
      Object.assign(frame, { subject: term, position: "predicate", isPath: false });
    } else if (frame.position === "predicate") {
      Object.assign(frame, { predicate: term, position: "object" });
    } else if (frame.position === "object") {
      if (frame.subject && frame.predicate && term && !frame.isPath && !frame.isQuoted)
        this.patterns.push({ terms: [frame.subject, frame.predicate, term], scope: this.frames.findLast(({ isGroup }) => isGroup) });
      frame.position = "separator";
    }
  }

  #openGroup() {
    const { frame } = this;
    const { position, isTemplate } = frame;
    if (frame.isGroup && !CLAUSE_POSITIONS.includes(position)) frame.position = "subject";
    else if (position !== "expression") frame.position = isTemplate ? "projection" : "modifier";
    this.frames.push({ position: position === "variables" ? "value" : "subject", isGroup: true, isTemplate });
  }

  #openParenthesis() {
    const { position } = this.frame;
    if (position === "constraint") this.frame.position = "subject";
    this.frames.push({ position: position === "constraint" ? "expression" : position });
  }

  /** @param {string} closer A brace also closes what was left open inside it. */
  #close(closer) {
    const opened = closer === "}" ? this.frames.findLastIndex(({ isGroup }) => isGroup) : this.frames.length - 1;
    if (opened > 0 && (closer === "}" || !this.frame.isGroup)) this.frames.length = opened;
  }

  /** @param {Token} token */
  #readInClause(token) {
    const { frame } = this;
    const keyword = keywordOf(token);
    if (token.text === "(") this.frames.push({ position: "expression" });
    else if (token.text === ";") Object.assign(frame, { position: "form", isTemplate: false });
    else if (keyword === "WHERE") frame.isTemplate = false;
    else if (keyword === "VALUES") frame.position = "variables";
    else if (["SELECT", "ASK", "DESCRIBE"].includes(keyword)) frame.position = "projection";
    else if (["CONSTRUCT", "INSERT", "DELETE"].includes(keyword)) Object.assign(frame, { position: "projection", isTemplate: true });
  }

  /** @param {Token} token */
  #readInTriples(token) {
    const { frame } = this;
    const { type, text } = token;
    if (keywordOf(token) in AFTER_KEYWORD) {
      frame.position = AFTER_KEYWORD[keywordOf(token)];
    } else if (Object.hasOwn(AFTER_PUNCTUATION, text)) {
      Object.assign(frame, { position: AFTER_PUNCTUATION[text], isPath: text === "," && frame.isPath });
    } else if (type !== "symbol") {
      this.readTerm(this.#spell(token));
    } else if (text === "(") {
      const isPath = frame.position === "predicate";
      this.readTerm(undefined);
      this.frames.push({ position: isPath ? "step" : "value" });
    } else if (["[", "{|", "<<", "<<("].includes(text)) {
      const node = `?node${this.#fresh++}`;
      this.readTerm(node);
      this.frames.push(text[0] === "<" ? { position: "subject", isQuoted: true } : { position: "predicate", subject: node });
    } else if ("/|^!*+?".includes(text) && frame.position !== "separator") {
      frame.isPath = true;
      if ("/|".includes(text)) frame.position = "predicate";
    }
  }

  /**
   * The user's variables are renamed, so that they clash with none of a query around them. A literal
   * becomes a variable too.
   * @param {Token} token
   */
  #spell({ type, text }) {
    if (text === "a") return TYPE;
    if (type === "variable" || text.startsWith("_:")) return `?user_${text.slice(1).replace(/[^\p{L}\p{N}]/gu, "_")}`;
    if (type !== "iri" && type !== "name") return `?node${this.#fresh++}`;
    const [, name = "", local = ""] = /^(.*?):(.*)$/.exec(text) ?? [];
    const iri = type === "iri" ? text.slice(1, -1) : (this.#declared.get(name) ?? prefixes.get(name) ?? " ") + local.replaceAll("\\", "");
    return isIri(iri) ? `<${iri}>` : undefined;
  }
}

/**
 * @param {Token[]} before The code before the place, and after it.
 * @param {Token[]} after
 * @returns {Context}
 */
export function contextBetween(before, after) {
  const reader = new Reader(declarationsIn([...before, ...after]));
  for (const token of before) reader.read(token);
  const frames = [...reader.frames];
  const here = { ...reader.frame, previous: keywordOf(before.at(-1)) || (before.at(-1)?.text ?? "") };
  if (here.previous === "^^") here.position = "datatype";
  else if (["PREFIX", "BASE"].includes(here.previous) || keywordOf(before.at(-2)) === "PREFIX") here.position = "nothing";

  reader.readTerm(undefined);
  for (const token of after) reader.read(token);
  // A template uses the variables of the whole query. Elsewhere, another branch of a UNION says nothing.
  const holding = reader.patterns.filter(({ scope }) =>
    scope && !scope.isTemplate && (frames.includes(scope) || frames.some(({ isGroup, isTemplate }) => isGroup && isTemplate)));
  return { ...here, patterns: holding.map(({ terms }) => terms) };
}
