// One query under each join method and natively: a bar for each, and two plans side by side.
import { bar, fill, html, muted, scrolling, tableHead } from "../base/dom.js";
import { spellBytes, spellCount, spellTime } from "../base/format.js";
import { planTable, spellWork } from "./plan.js";

/**
 * @typedef {object} Strategy
 * @property {string} name
 * @property {"ok" | "timeout" | "no-memory"} status
 * @property {number} ms
 * @property {number} rows
 * @property {boolean} agrees
 * @property {string} [message]
 * @property {number} [probes]
 * @property {import("./plan.js").Operator} [plan]
 */
/** @typedef {{agree: boolean, check: string, arrays: {ms: number, bytes: number, built: boolean}, strategies: Strategy[]}} Comparison */

/** @type {Record<string, string>} */
const TITLES = {
  "nested-loop": "Nested-loop join",
  index: "Index nested-loop join",
  merge: "Merge join",
  hash: "Hash join",
  native: "Native adjacency lists",
  auto: "Automatic choice",
};

/** @param {Strategy} strategy */
const titleOf = (strategy) => TITLES[strategy.name] ?? strategy.name;

/**
 * @param {Strategy} strategy
 * @param {(ms: number) => number} scale
 * @param {number} fastest
 */
function timing(strategy, scale, fastest) {
  const ratio = strategy.ms / fastest;
  const factor = ratio < 10 ? ratio.toFixed(1) : spellCount(ratio);
  const time = spellTime(strategy.ms);
  const finished = strategy.status === "ok";
  return html("tr", {},
    html("th", { scope: "row" }, titleOf(strategy)),
    html("td", { class: "wide" }, bar(finished ? scale(strategy.ms) : 1, finished ? strategy.name : "failed")),
    html("td", { class: "figure" }, finished ? time : strategy.status === "timeout" ? `over ${time}` : "–"),
    html("td", { class: "figure muted" }, finished && (strategy.ms === fastest ? "fastest" : `${factor}×`)),
    html("td", { class: finished && !strategy.agrees ? "figure surprise" : "figure" }, finished && spellCount(strategy.rows)),
    html("td", { class: "muted" }, finished ? spellWork(strategy) : strategy.message));
}

/**
 * @param {Strategy[]} strategies
 * @param {Strategy} initial
 * @param {Map<string, string>} declared
 */
function planPane(strategies, initial, declared) {
  const place = html("div");
  const show = () => {
    const { plan, message } = strategies[choice.selectedIndex];
    fill(place, plan ? planTable(plan, declared) : muted(message ?? "It has no plan."));
  };
  const choice = html("select", { "aria-label": "Plan to show", change: show },
    ...strategies.map((strategy) => html("option", { selected: strategy === initial }, titleOf(strategy))));
  show();
  return html("section", {}, choice, place);
}

/**
 * @param {Comparison} comparison
 * @param {Map<string, string>} declared The query's prefixes.
 */
export function comparisonView({ agree, check, arrays, strategies }, declared) {
  const finished = strategies.filter(({ status }) => status === "ok").sort((a, b) => a.ms - b.ms);
  const [fastest, slowest] = [finished[0]?.ms, finished.at(-1)?.ms].map((ms) => ms || Number.EPSILON);
  // On the scale of a much slower strategy, the other bars would be too short to compare.
  const logarithmic = slowest > 50 * fastest;
  /** @param {number} ms */
  const scale = (ms) => (logarithmic ? Math.log((2 * ms) / fastest) / Math.log((2 * slowest) / fastest) : ms / slowest);
  const bestJoin = finished.find(({ name }) => name !== "native" && name !== "auto") ?? strategies[0];
  const native = strategies.find(({ name }) => name === "native") ?? strategies[0];
  return html("div", { class: "comparison" },
    scrolling("Times", html("table", { class: "report timings" },
      tableHead("Strategy", logarithmic ? "Logarithmic scale" : "", ["Time", "figure"], "", ["Rows", "figure"], "Work"),
      html("tbody", {}, ...strategies.map((strategy) => timing(strategy, scale, fastest))))),
    html("p", { class: agree ? "caption" : "error" },
      check,
      arrays.bytes > 0 && ` The adjacency arrays take ${spellBytes(arrays.bytes)}`,
      arrays.bytes > 0 && (arrays.built ? `; building them took ${spellTime(arrays.ms)}, which is not counted above.` : ".")),
    html("div", { class: "columns" }, planPane(strategies, bestJoin, declared), planPane(strategies, native, declared)));
}
