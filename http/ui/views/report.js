// A SHACL validation report, with its results grouped by what is wrong.
import { groupsBy } from "../base/collections.js";
import { html, joined, muted } from "../base/dom.js";
import { counted, spellCount } from "../base/format.js";
import { RDFS, SH } from "../rdf/namespaces.js";
import { split } from "../rdf/prefixes.js";
import { inBestLanguage } from "../store/labels.js";
import { longList } from "../widgets/list.js";
import { showTerm } from "../widgets/term.js";

const SEVERITIES = ["Violation", "Warning", "Info"];
const PATH_MODIFIERS = { inversePath: ["^", ""], zeroOrMorePath: ["", "*"], oneOrMorePath: ["", "+"], zeroOrOnePath: ["", "?"] };
const PROBLEMS_AT_FIRST = 20;
const REMARKS_AT_FIRST = 3;
const RESULTS_AT_FIRST = 6;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("../rdf/graph.js").Graph} Graph */
/** @typedef {ReturnType<typeof readResult>} Result */

/**
 * A property path, as SPARQL writes it.
 * @param {Term} path
 * @param {Graph} report
 * @returns {HTMLElement}
 */
function showPath(path, report, isNested = false) {
  if (path.kind !== "blank") return showTerm(path);
  for (const [name, [before, after]] of Object.entries(PATH_MODIFIERS)) {
    const inner = report.object(path, SH + name);
    if (inner) return html("span", {}, before, showPath(inner, report, true), after);
  }
  const choice = report.object(path, `${SH}alternativePath`);
  const parts = (report.list(choice ?? path) ?? []).map((part) => showPath(part, report, true));
  return html("span", {}, isNested && "(", ...joined(parts, () => (choice ? " | " : " / ")), isNested && ")");
}

/**
 * @param {Term} node
 * @param {Graph} report
 */
function readResult(node, report) {
  /** @param {string} name */
  const get = (name) => report.object(node, SH + name);
  return {
    focus: get("focusNode"),
    path: get("resultPath"),
    value: get("value"),
    shape: get("sourceShape"),
    constraint: split(get("sourceConstraintComponent")?.value ?? "").local.replace(/ConstraintComponent$/, ""),
    message: inBestLanguage(report.objects(node, `${SH}resultMessage`))?.value ?? "",
    severity: split(get("resultSeverity")?.value ?? "").local,
  };
}

/**
 * @param {Result[]} results Of one constraint of one shape.
 * @param {Graph} report
 */
function showProblem(results, report) {
  const [{ path, shape, constraint, severity, message }] = results;
  const isOneMessage = results.every((result) => result.message === message);
  return html("li", {},
    html("h2", {},
      html("span", { class: `severity ${severity === "Violation" ? "violation" : ""}` }, severity), " ",
      path && showPath(path, report), path && ": ", (isOneMessage && message) || constraint,
      html("small", {}, counted(results.length, "result"), shape?.kind === "iri" && " of ", shape?.kind === "iri" && showTerm(shape))),
    longList(html("ul", { class: "failures" }), results, RESULTS_AT_FIRST, ({ focus, value, message }) =>
      html("li", {}, focus && showTerm(focus, { length: 200 }),
        ...(value && value.source !== focus?.source ? [html("span", { class: "muted" }, " has "), showTerm(value, { length: 200 })] : []),
        !isOneMessage && html("small", {}, message))));
}

/**
 * @param {Result[]} results
 * @param {string[]} remarks
 * @param {boolean} partial
 */
function verdictOf(results, remarks, partial) {
  if (remarks.some((text) => text.includes("nothing was validated"))) return "Nothing was validated.";
  if (!results.length) return "The data conforms.";
  const tallies = groupsBy(results, ({ severity }) => severity)
    .map((group) => counted(group.length, group[0].severity === "Info" ? "note" : group[0].severity.toLowerCase()));
  return `The data does not conform: ${partial ? "at least " : ""}${tallies.join(", ")}.`;
}

/** @param {Graph} report */
export function showReport(report) {
  const [root] = report.instancesOf(`${SH}ValidationReport`);
  const remarks = report.objects(root, `${RDFS}comment`).map(({ value }) => value);
  // The last result of a report that is cut short may lack its parts.
  const results = report.instancesOf(`${SH}ValidationResult`).map((node) => readResult(node, report)).filter((each) => each.constraint);
  const problems = groupsBy(results, ({ shape, constraint, path }) => [shape?.value, constraint, path?.kind === "iri" && path.value].join())
    .sort((a, b) => SEVERITIES.indexOf(a[0].severity) - SEVERITIES.indexOf(b[0].severity) || b.length - a.length);
  return html("section", { class: "card stack", "aria-label": "Report" },
    html("p", { role: "status" }, html("strong", {}, verdictOf(results, remarks, report.partial))),
    remarks.length > 0 && html("div", { class: "notice" }, longList(html("ul"), remarks, REMARKS_AT_FIRST, (text) => html("li", {}, text))),
    report.partial && muted(`Only the first ${spellCount(results.length)} results are shown. “trivet validate” lists them all.`),
    problems.length > 0 && longList(html("ul", { class: "entries" }), problems, PROBLEMS_AT_FIRST, (each) => showProblem(each, report)));
}
