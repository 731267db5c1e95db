// What the editor's buttons do. Each action resolves to a message for the status line.
import { html, later } from "../base/dom.js";
import { counted, spellTime } from "../base/format.js";
import { presentationsOf } from "../results/presentations.js";
import { declaredPrefixes, formOf, yieldsGraph } from "../sparql/text.js";
import { refresh } from "../store/info.js";
import { fetchResult, postForJson } from "../store/server.js";
import { showChanges, write } from "../store/write.js";
import { comparisonView } from "./compare.js";
import { planTable } from "./plan.js";
import { explainEmptiness } from "./why-empty.js";

/** @typedef {(form: Record<string, string>, run: import("./outcome.js").Run) => Promise<string>} Action */

/** @type {Action} */
async function ask(form, { signal, elapsed, show }) {
  const { boolean } = await postForJson("sparql", form, signal);
  show(html("div", {}, html("p", { class: "answer" }, boolean ? "Yes" : "No"), !boolean && later(explainEmptiness(form, signal))));
  return `Answered in ${elapsed()}`;
}

/** @type {Action} The server refuses an update that is sent this way. */
export async function query(form, run) {
  const { signal, elapsed, show, offer } = run;
  if (formOf(form.query) === "ASK") return ask(form, run);
  // Another client may have changed the store, and with it the labels.
  const [result] = await Promise.all([fetchResult("sparql", { body: new URLSearchParams(form), signal }), refresh(signal)]);
  const rows = counted(result.lines.length, yieldsGraph(form.query) ? "triple" : "row");
  const summary = result.partial
    ? `Only the first ${rows} are shown, after ${elapsed()}. Download has them all.`
    : `${rows} in ${elapsed()}`;

  const { presentations, preferred } = presentationsOf(result, form.query, signal);
  // A count over no solutions is a row too.
  const mayBeEmptyCount = result.lines.length === 1 && /\bCOUNT\b/i.test(form.query) && /^[0\t]+$/.test(result.lines[0]);
  if (mayBeEmptyCount) show(html("div", {}, await presentations[0].render(), later(explainEmptiness(form, signal))));
  else if (result.lines.length) offer(presentations, preferred);
  else show(later(explainEmptiness(form, signal)));
  return summary;
}

/** @type {Action} */
export async function update({ query }, { signal, elapsed, show }) {
  show(showChanges(await write(() => postForJson("update", { update: query }, signal), signal)));
  return `Applied in ${elapsed()}`;
}

/** @type {Action} */
export async function plan(form, { signal, show }) {
  let report;
  // The estimates come first, so that there is something to read while a slow query runs.
  for (const kind of ["explain", "profile"]) {
    report = await postForJson("sparql", { ...form, [kind]: "true" }, signal);
    show(planTable(report.plan, declaredPrefixes(form.query)));
  }
  return `${counted(report.rows, "row")} in ${spellTime(report.ms)} on the server`;
}

/** @type {Action} */
export async function compare(form, { signal, elapsed, show }) {
  const comparison = await postForJson("compare", form, signal);
  show(comparisonView(comparison, declaredPrefixes(form.query)));
  return `Compared ${comparison.strategies.length} strategies in ${elapsed()}`;
}
