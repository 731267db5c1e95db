// Checking the data: against SHACL shapes, and for what contradicts the store's rules.
import { warnOnLeaving } from "../base/async.js";
import { card, errorBox, fill, html, later, muted, titledView } from "../base/dom.js";
import { recall, remember } from "../base/storage.js";
import { missingDeclarations } from "../sparql/text.js";
import { info, refresh, version } from "../store/info.js";
import { graphOf } from "../store/queries.js";
import { fetchResult, filesAsBody, request } from "../store/server.js";
import { showProof } from "../widgets/proof.js";
import { showReport } from "./report.js";

const MAX_REPORT_TRIPLES = 500_000;
const SAMPLE = "[] sh:targetClass ex:Person ;\n   sh:property [ sh:path ex:name ; sh:minCount 1 ] .";

const outdated = html("p", { class: "notice", role: "status", hidden: true }, "The data or the shapes have changed since this report.");
/** @type {string | undefined} The store's version, while a report is on show. */
let validatedVersion;

/** Each window keeps its own text, and a new one starts from the last that was typed. */
function shapesField() {
  const field = html("textarea", { rows: 7, spellcheck: "false", placeholder: SAMPLE },
    recall("shapes", recall("shapes", ""), "sessionStorage"));
  let warning = new AbortController();
  field.oninput = () => {
    remember("shapes", field.value, "sessionStorage");
    warning.abort();
    if (!remember("shapes", field.value)) warnOnLeaving((warning = new AbortController()).signal);
  };
  return field;
}

function shapesForm() {
  /** @type {AbortController | undefined} */
  let running;
  const text = shapesField();
  const files = html("input", { type: "file", multiple: true });
  const lenient = html("input", { type: "checkbox" });
  const cancel = html("button", { type: "button", class: "danger", hidden: true, click: () => running?.abort() }, "Cancel");
  const outcome = html("div");

  /** @param {Event} event */
  async function validate(event) {
    event.preventDefault();
    if (running) return;
    const { signal } = (running = new AbortController());
    // On one line with the text, so that an error names the line that the user sees.
    const typed = missingDeclarations(text.value).replaceAll("\n", " ") + text.value;
    const shapes = [...(files.files ?? []), ...(typed.trim() ? [new File([typed], "shapes.ttl")] : [])];
    const body = shapes.length ? filesAsBody(shapes) : undefined;
    const url = `shacl?lenient=${lenient.checked}&union-default-graph=true`;
    cancel.hidden = false;
    fill(outcome, muted("Validating…"));
    outdated.hidden = true;
    try {
      await refresh(signal);
      validatedVersion = version;
      const report = await fetchResult(url, { body, signal, limit: MAX_REPORT_TRIPLES });
      fill(outcome, showReport(graphOf(report)));
    } catch (error) {
      validatedVersion = undefined;
      fill(outcome, signal.aborted ? muted("Cancelled.") : errorBox(error));
    }
    cancel.hidden = true;
    running = undefined;
  }

  return html("div", { class: "stack" },
    html("form", { class: "card fields", submit: validate, input: () => (outdated.hidden = !validatedVersion) },
      muted("Checks all graphs together against SHACL shapes. With neither text nor files, the shapes are those in the store."),
      html("label", {}, "Shapes in Turtle", text),
      html("label", {}, "Files of shapes", files),
      html("div", { class: "toolbar" },
        html("button", { class: "primary" }, "Validate"), cancel, html("label", {}, lenient, "Leave out shapes that cannot be checked"))),
    outdated, outcome);
}

/** @param {AbortSignal} signal */
async function contradictions(signal) {
  const { steps, more } = await (await request("contradictions", { signal })).json();
  return steps.length ? html("div", {}, showProof(steps), more && muted("There are more.")) : muted("The store’s rules find none.");
}

/** @type {HTMLElement | undefined} It is kept, so that the report outlasts a look at its resources. */
let form;

/** @type {import("../router.js").View} */
export function validationView(_, signal) {
  if (validatedVersion && validatedVersion !== version) outdated.hidden = false;
  return titledView("Validate", (form ??= shapesForm()), info.store.rules > 0 && card("Contradictions", later(contradictions(signal))));
}
