// Why a query found nothing, and the corrected query if the server has one.
import { html, linkTo, muted } from "../base/dom.js";
import { postForJson } from "../store/server.js";

const TIMEOUT_SECONDS = "15";

/** @typedef {{cause: string, part: string, message: string, line?: number}} Finding */
/** @typedef {{verdict: "explained" | "has-answer" | "out-of-time", findings: Finding[], correction?: string}} Report */

/**
 * The lines that the query does not have are marked.
 * @param {string} correction
 * @param {string} query
 */
function showCorrection(correction, query) {
  const original = new Set(query.split("\n"));
  const lines = correction.split("\n").map((line) => html(original.has(line) ? "span" : "mark", {}, `${line}\n`));
  return html("div", { class: "correction" },
    html("p", {}, "This corrected query has an answer:"),
    html("pre", {}, ...lines),
    html("a", { class: "button primary", href: linkTo("query", { q: correction, name: "Corrected" }) }, "Run the corrected query"));
}

/**
 * Null if the query has solutions after all, as one whose sum is 0 may.
 * @param {Record<string, string>} form
 * @param {AbortSignal} signal
 */
export async function explainEmptiness(form, signal) {
  /** @type {Report} */
  const { verdict, findings, correction } = await postForJson("sparql", { ...form, "why-empty": "true", timeout: TIMEOUT_SECONDS }, signal);
  if (verdict === "has-answer") return null;
  return html("div", { class: "why-empty" },
    html("h2", {}, "Why nothing was found"),
    ...findings.map(({ part, message, line }) =>
      html("div", { class: "finding" }, html("pre", {}, part), html("p", {}, message, line ? html("small", {}, `line ${line}`) : null))),
    verdict === "out-of-time" && muted("The search for the cause ran out of time."),
    correction && showCorrection(correction, form.query));
}
