// The server's settings and the store's size, and what may be kept until the store changes.
import { setPrefixes } from "../rdf/prefixes.js";
import { request } from "./server.js";

/**
 * @typedef {object} Info
 * @property {boolean} writable
 * @property {boolean} hasToken
 * @property {boolean} unionDefaultGraph
 * @property {Record<Count | "bytes" | "commit", number> & {indexes: string[]}} store
 * @property {Record<string, string>} prefixes
 */
/** @typedef {"defaultTriples" | "namedQuads" | "namedGraphs" | "rules" | "inferred" | "predicates" | "terms"} Count */

/** @type {Info} */
export let info;
/** It differs after each commit, and if the server has been started on another store. */
export let version = "";

/** @param {AbortSignal} [signal] */
export async function refresh(signal) {
  const before = version;
  info = await (await request("info", { signal })).json();
  version = `${info.store.commit} ${info.store.terms}`;
  if (version !== before) setPrefixes(info.prefixes);
}

/**
 * Keeps a function's answers until the store changes. Failures are not kept.
 * @template Answer
 * @param {(key: string) => Promise<Answer>} compute
 * @returns {(key?: string) => Promise<Answer>}
 */
export function cachedPerVersion(compute) {
  /** @type {Map<string, Promise<Answer>>} */
  const answers = new Map();
  let cachedVersion = "";
  return (key = "") => {
    if (cachedVersion !== version) answers.clear();
    cachedVersion = version;
    let answer = answers.get(key);
    if (!answer) {
      answers.set(key, (answer = compute(key)));
      answer.catch(() => answers.delete(key));
    }
    return answer;
  };
}

/** Whether a plain pattern misses statements, because they are in named graphs. */
export function hasHiddenGraphs() {
  return info.store.namedQuads > 0 && !info.unionDefaultGraph;
}
