// Requests to the server. Paths are relative, so the page works under a proxy's prefix too.
// Aborting a request closes its connection, which is what stops the query.
import { parseTerm } from "../rdf/terms.js";
import { askForToken, credentials, token } from "./token.js";

const MAX_CHARACTERS = 200_000_000;

/**
 * Rows stay lines of text until they are shown, which keeps a large result cheap.
 * @typedef {object} Result
 * @property {string[]} columns
 * @property {string[]} lines Terms in Turtle's notation, separated by tabs.
 * @property {boolean} partial The server had more.
 */

/** The server, or a proxy before it, has answered with an error. */
export class Refusal extends Error {
  /**
   * @param {number} status
   * @param {string} text The body of the reply.
   */
  constructor(status, text) {
    const isProxyPage = text.trimStart().startsWith("<");
    super((!isProxyPage && text.trim()) || `The server answered with status ${status}.`);
    this.status = status;
  }
}

/**
 * Asks for the token if it is needed, and throws the server's message if it refuses.
 * @param {string} path
 * @param {{body?: URLSearchParams | FormData, accept?: string, signal?: AbortSignal}} options
 * @returns {Promise<Response>}
 */
export async function request(path, options = {}) {
  const { body, accept = "*/*", signal } = options;
  const offered = token;
  const response = await fetch(path, { method: body ? "POST" : "GET", body, headers: { ...credentials(), Accept: accept }, signal })
    .catch((error) => {
      throw signal?.aborted ? error : new Error("The server does not answer. Is it still running?");
    });
  if (response.ok) return response;
  const text = await response.text();
  if (response.status !== 401) throw new Refusal(response.status, text);
  const reason = offered ? "The server refused this token: it is wrong." : "This needs the server’s token.";
  if (token !== offered || (await askForToken(reason))) return request(path, options);
  throw new Refusal(response.status, reason);
}

/**
 * @param {string} path
 * @param {Record<string, string>} form
 * @param {AbortSignal} signal
 */
export async function postForJson(path, form, signal) {
  return (await request(path, { body: new URLSearchParams(form), accept: "application/json", signal })).json();
}

/**
 * A form with files, which the server tells apart by their names, as `trivet load` does.
 * @param {Iterable<File>} files
 */
export function filesAsBody(files) {
  const body = new FormData();
  for (const file of files) body.append("file", file.slice(0, file.size, "application/octet-stream"), file.name);
  return body;
}

/**
 * @param {unknown} error
 * @returns {never}
 */
export function explainBreak(error) {
  // The browser reports a reply without its end as a network error.
  if (!(error instanceof TypeError)) throw error;
  throw new Error("The result broke off: the query passed a limit or the server stopped. The server’s log has the cause.");
}

/**
 * @param {Response} response
 * @param {number} limit
 */
async function readLines(response, limit) {
  const reader = /** @type {ReadableStream} */ (response.body).pipeThrough(new TextDecoderStream()).getReader();
  /** @type {string[]} */
  const lines = [];
  let rest = "";
  let size = 0;
  while (lines.length <= limit && size < MAX_CHARACTERS) {
    const { done, value } = await reader.read().catch(explainBreak);
    if (done) return { lines, partial: false };
    const pieces = value.split("\n");
    pieces[0] = rest + pieces[0];
    rest = pieces.pop() ?? "";
    for (const line of pieces) lines.push(line);
    size += value.length;
  }
  await reader.cancel();
  return { lines: lines.slice(0, limit), partial: true };
}

/**
 * Fetches rows, or triples as rows.
 * @param {string} path
 * @param {{body?: URLSearchParams | FormData, signal?: AbortSignal, limit?: number}} options
 * @returns {Promise<Result>}
 */
export async function fetchResult(path, { body, signal, limit = 100_000 }) {
  const response = await request(path, { body, accept: "text/tab-separated-values, application/n-triples", signal });
  const isGraph = response.headers.get("Content-Type")?.startsWith("application/n-triples");
  const { lines, partial } = await readLines(response, limit + (isGraph ? 0 : 1));
  if (isGraph) {
    const tabbed = lines.map((line) => line.slice(0, -2).replace(" ", "\t").replace(" ", "\t"));
    return { columns: ["subject", "predicate", "object"], lines: tabbed, partial };
  }
  const names = lines[0] ? lines[0].split("\t") : [];
  return { columns: names.map((name) => name.replace(/^\?/, "")), lines: lines.slice(1), partial };
}

/** @param {string} line Of a result. */
export const termsOf = (line) => line.split("\t").map(parseTerm);
