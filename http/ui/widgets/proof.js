// The mark of an inferred statement, and the proof that it opens.
import { byId, fill, html, later } from "../base/dom.js";
import { parseTerm } from "../rdf/terms.js";
import { request } from "../store/server.js";
import { isInferred } from "../store/statements.js";
import { longList } from "./list.js";
import { showTerm, showTriple } from "./term.js";

/** @typedef {import("../rdf/terms.js").Triple} Triple */
/**
 * A step without a triple is a contradiction.
 * @typedef {{subject?: string, predicate?: string, object?: string, graph?: string, rule?: string, premises?: number[]}} Step
 */

/** @param {Step} step */
function showStep({ subject, predicate = "", object = "", graph, rule, premises = [] }) {
  const reason = rule
    ? ["by rule ", html("code", {}, rule), premises.length ? ` from ${premises.map((index) => index + 1).join(", ")}` : ""]
    : ["asserted", graph && " in ", graph && showTerm(parseTerm(graph))];
  const claim = subject
    ? showTriple([subject, predicate, object].map(parseTerm))
    : html("strong", { class: "contradiction" }, "A contradiction");
  return html("li", { class: rule && "concluded" }, html("div", {}, claim, html("small", {}, ...reason)));
}

/** @param {Step[]} steps */
export const showProof = (steps) => longList(html("ol", { class: "proof" }), steps, 100, showStep);

/** @param {Triple} triple */
export function openProof(triple) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("proof-dialog"));
  const closing = new AbortController();
  const [subject, predicate, object] = triple.map(({ source }) => source);
  const steps = request(`why?${new URLSearchParams({ subject, predicate, object })}`, { signal: closing.signal })
    .then(async (response) => (await response.json()).steps);
  fill(byId("proof"), html("p", {}, showTriple(triple)), later(steps.then(showProof)));
  dialog.onclose = () => closing.abort();
  dialog.showModal();
}

/** @param {Triple} triple */
export function proofButton(triple) {
  return html("button", { class: "inferred", title: "Show the proof", click: () => openProof(triple) }, "inferred");
}

/**
 * A place that gets the mark if the triple turns out to be inferred.
 * @param {Triple} triple
 */
export function inferenceMark(triple) {
  const place = html("span");
  isInferred(triple).then(
    (inferred) => inferred && fill(place, proofButton(triple)),
    (error) => fill(place, html("small", { title: error.message }, "perhaps inferred")),
  );
  return place;
}
