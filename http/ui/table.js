// A table of results that has elements only for the rows in view.
import { fill, html, spellCount } from "./dom.js";
import { parseTerm, showTerm, termText } from "./terms.js";

const ROW_HEIGHT = 30; // As in the style sheet.
const ROWS_BEYOND_VIEW = 15;
const CELL_LENGTH = 300;

/** @typedef {import("./server.js").Result} Result */

/**
 * Widths in characters, from the first rows.
 * @param {Result} result
 * @param {Map<string, string>} declared
 */
function columnWidths(result, declared) {
  const rows = result.lines.slice(0, 200).map((line) => line.split("\t").map(parseTerm));
  return result.columns.map((name, column) => {
    const lengths = rows.map((row) => termText(row[column], declared).length + (row[column].datatype ? 12 : row[column].language ? 5 : 0));
    return Math.min(Math.max(name.length + 3, 0.85 * Math.max(...lengths)), 48) + 4;
  });
}

/**
 * @param {string[]} lines
 * @param {number} column
 */
function sortedBy(lines, column) {
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const keyed = lines.map((line) => {
    const { kind, value } = parseTerm(line.split("\t")[column]);
    return { line, value, number: kind === "number" && Number.isFinite(Number(value)) ? Number(value) : Infinity };
  });
  return keyed.sort((a, b) => a.number - b.number || compare(a.value, b.value)).map(({ line }) => line);
}

/**
 * @param {Result} result
 * @param {Map<string, string>} declared The query's prefixes.
 */
export function resultTable(result, declared) {
  let lines = result.lines;
  /** @type {Map<number, HTMLElement>} */
  const shown = new Map();
  const [above, below] = [0, 1].map(() => html("tr", { "aria-hidden": "true" }));
  const body = html("tbody", {}, above, below);
  const whole = html("pre", { class: "whole-value", hidden: true });
  const numeric = result.columns.map((_, column) => parseTerm(lines[0]?.split("\t")[column] ?? "").kind === "number");

  /**
   * @param {string} source
   * @param {number} column
   */
  function cell(source, column) {
    const term = parseTerm(source);
    const reveal = (/** @type {Event} */ event) => {
      const { scrollWidth, clientWidth } = /** @type {HTMLElement} */ (event.currentTarget);
      fill(whole, term.value).hidden = scrollWidth <= clientWidth && !term.value.includes("\n");
    };
    const long = term.kind === "literal" && term.value.length > 48;
    return html("td", { class: numeric[column] && "figure", tabindex: long && 0, click: reveal, focus: reveal },
      showTerm(term, declared, CELL_LENGTH));
  }

  /** @param {number} index */
  const row = (index) =>
    html("tr", { "aria-rowindex": index + 2 },
      html("td", { class: "figure muted" }, spellCount(index + 1)),
      ...(result.columns.length ? lines[index].split("\t").map(cell) : []),
      html("td"));

  // Rows that stay in view are left in place, so that the keyboard's focus stays with them.
  function render() {
    const first = Math.max(Math.floor(scroller.scrollTop / ROW_HEIGHT) - ROWS_BEYOND_VIEW, 0);
    const end = Math.min(first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * ROWS_BEYOND_VIEW, lines.length);
    for (const [index, element] of shown) {
      if (index >= first && index < end) continue;
      element.remove();
      shown.delete(index);
    }
    for (let index = first; index < end; index++) {
      if (shown.has(index)) continue;
      const element = row(index);
      (shown.get(index - 1) ?? above).after(element);
      shown.set(index, element);
    }
    above.style.height = `${first * ROW_HEIGHT}px`;
    below.style.height = `${(lines.length - end) * ROW_HEIGHT}px`;
  }

  /** @param {number} column */
  function sort(column) {
    const order = heads[column].ariaSort === "ascending" ? "descending" : "ascending";
    heads.forEach((head, index) => (head.ariaSort = index === column ? order : null));
    lines = order === "ascending" ? sortedBy(lines, column) : lines.toReversed();
    shown.clear();
    fill(body, above, below);
    render();
  }

  const heads = result.columns.map((name, column) =>
    html("th", { class: numeric[column] && "figure" }, html("button", { title: "Sort the rows shown", click: () => sort(column) }, name)));
  const widths = [spellCount(lines.length).length + 4, ...columnWidths(result, declared)];
  const table = html("table", { "aria-rowcount": lines.length + 1 },
    html("thead", {}, html("tr", {}, html("th", { class: "figure" }, "#"), ...heads, html("th"))), body);
  table.querySelectorAll("th").forEach((head, index) => (head.style.width = widths[index] ? `${widths[index]}ch` : ""));
  const scroller = html("div", { class: "results", tabindex: 0, role: "region", "aria-label": "Results", scroll: render }, table);
  render();
  new ResizeObserver(render).observe(scroller);
  return html("div", {}, scroller, whole);
}
