// The operator tree, with estimated and actual rows and where the time went.
import { bar, html, scrolling, tableHead } from "../base/dom.js";
import { clip, counted, spellCount, spellTime } from "../base/format.js";
import { shorten } from "../rdf/prefixes.js";

const WORK = /** @type {const} */ (["probes", "blocks", "edges", "comparisons"]);

/**
 * @typedef {object} Operator
 * @property {string} operator
 * @property {string} detail
 * @property {number} estimate
 * @property {Operator[]} inputs
 * @property {number} [rows]
 * @property {number} [ms] Its inputs included.
 * @property {number} [probes]
 * @property {number} [blocks]
 * @property {number} [edges]
 * @property {number} [comparisons]
 */

/** @param {Partial<Record<typeof WORK[number], number>>} counters */
export function spellWork(counters) {
  return WORK.flatMap((name) => (counters[name] ? [counted(counters[name], name.slice(0, -1))] : [])).join(" · ");
}

/**
 * @param {Operator} node
 * @param {number} depth
 * @returns {{node: Operator, depth: number, own: number}[]}
 */
function flatten(node, depth) {
  const own = Math.max((node.ms ?? 0) - node.inputs.reduce((sum, input) => sum + (input.ms ?? 0), 0), 0);
  return [{ node, depth, own }, ...node.inputs.flatMap((input) => flatten(input, depth + 1))];
}

/**
 * @param {Operator} node
 * @param {number} depth
 * @param {Map<string, string>} declared
 */
function describe(node, depth, declared) {
  const detail = node.detail.replace(/<([^\s<>]+)>/g, (whole, iri) => shorten(iri, declared) ?? whole);
  // Left to itself, a browser breaks a line after a variable's question mark.
  const words = clip(detail, 400).split(" ").flatMap((word) => [html("span", {}, word), " "]);
  const element = html("div", { class: depth ? "operator nested" : "operator" },
    html("strong", {}, node.operator), " ", html("code", {}, ...words),
    html("small", {}, spellWork(node)));
  element.style.marginLeft = `${Math.min(depth, 24) * 16}px`;
  return element;
}

/**
 * @param {Operator} plan
 * @param {Map<string, string>} declared The query's prefixes.
 */
export function planTable(plan, declared) {
  const operators = flatten(plan, 0);
  const total = operators.reduce((sum, { own }) => sum + own, 0) || 1;
  const rows = operators.map(({ node, depth, own }) => {
    const surprise = node.rows !== undefined && node.rows > 10 * node.estimate + 100;
    return html("tr", {},
      html("td", {}, describe(node, depth, declared)),
      html("td", { class: "figure muted" }, spellCount(node.estimate)),
      html("td", { class: surprise ? "figure surprise" : "figure", title: surprise && "Over ten times the estimate" },
        node.rows === undefined ? "…" : spellCount(node.rows)),
      html("td", { class: "figure" }, node.ms === undefined ? "…" : spellTime(own)),
      html("td", { class: "share" }, bar(own / total)));
  });
  return scrolling("Plan", html("table", { class: "report plan" },
    tableHead("Operator", ["Estimated", "figure"], ["Rows", "figure"], ["Own time", "figure"], ""),
    html("tbody", {}, ...rows)));
}
