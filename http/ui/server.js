// Requests to the server. Paths are relative, so the page works under a proxy's prefix too.
// Aborting a request closes its connection, which is what stops the query.
import { parseTerm } from "./terms.js";
import { askForToken, credentials } from "./token.js";

export const MAX_ROWS = 100_000;
const MAX_CHARACTERS = 200_000_000;

/**
 * Rows stay lines of text until they are shown, which keeps a large result cheap.
 * @typedef {object} Result
 * @property {string[]} columns
 * @property {string[]} lines Terms in Turtle's notation, separated by tabs.
 * @property {boolean} partial The server had more.
 */

/**
 * Asks for the token if it is needed, and throws the server's message if it refuses.
 * @param {string} path
 * @param {{form?: Record<string, string>, accept?: string, signal?: AbortSignal}} options
 * @returns {Promise<Response>}
 */
export async function request(path, options = {}) {
  const response = await fetch(path, {
    method: options.form ? "POST" : "GET",
    body: options.form && new URLSearchParams(options.form),
    headers: { ...credentials(), Accept: options.accept ?? "*/*" },
    signal: options.signal,
  }).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The server does not answer. Is it still running?");
  });
  if (response.ok) return response;
  const message = (await response.text()).trim();
  if (response.status === 401 && (await askForToken())) return request(path, options);
  throw new Error(message || `The server answered ${response.status}.`);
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
    const { done, value } = await reader.read();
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

/** @param {unknown} error */
export function explainBreak(error) {
  // The browser reports a reply without its end as a network error.
  if (!(error instanceof TypeError)) return error;
  return new Error("The result broke off: the query passed a limit or the server stopped. The server’s log has the cause.");
}

/**
 * Runs a query. The server refuses an update that is sent this way.
 * @param {string} query
 * @param {AbortSignal} [signal]
 * @param {Record<string, string>} [settings]
 * @returns {Promise<Result>}
 */
export async function runQuery(query, signal, settings) {
  const accept = "text/tab-separated-values, application/n-triples";
  const response = await request("sparql", { form: { query, ...settings }, accept, signal });
  const isGraph = response.headers.get("Content-Type") === "application/n-triples";
  const { lines, partial } = await readLines(response, MAX_ROWS + (isGraph ? 0 : 1)).catch((error) => {
    throw explainBreak(error);
  });
  if (isGraph) {
    const tabbed = lines.map((line) => line.slice(0, -2).replace(" ", "\t").replace(" ", "\t"));
    return { columns: ["subject", "predicate", "object"], lines: tabbed, partial };
  }
  const names = lines[0] ? lines[0].split("\t") : [];
  return { columns: names.map((name) => name.replace(/^\?/, "")), lines: lines.slice(1), partial };
}

/**
 * The rows of a query of the workbench's own, in which every variable is bound.
 * @param {string} query
 * @param {AbortSignal} [signal]
 */
export async function select(query, signal) {
  return (await runQuery(query, signal)).lines.map((line) => line.split("\t").map(parseTerm));
}
