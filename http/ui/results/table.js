// A table of results that has elements only for the rows in view.
import { within } from "../base/async.js";
import { fill, html } from "../base/dom.js";
import { counted, spellCount } from "../base/format.js";
import { showsLabels } from "../base/preferences.js";
import { parseTerm } from "../rdf/terms.js";
import { compareKeys, sortKey } from "../rdf/values.js";
import { info } from "../store/info.js";
import { labelsOf } from "../store/labels.js";
import { termsOf } from "../store/server.js";
import { inferenceMark } from "../widgets/proof.js";
import { showTerm, termText } from "../widgets/term.js";

const ROW_HEIGHT = 30; // As in the style sheet.
const ROWS_BEYOND_VIEW = 15;
const CELL_LENGTH = 300;
const MAX_WIDTH = 52;
const MEASURED_ROWS = 60;
const LABEL_PATIENCE_MS = 300;
const MAX_SORTED_BY_LABEL = 10_000;

/** @typedef {import("./presentations.js").Answer} Answer */
/** @typedef {import("../rdf/terms.js").Term} Term */

/** @param {Term[]} terms */
const irisAmong = (terms) => new Set(terms.filter(({ kind }) => kind === "iri").map(({ value }) => value));

/**
 * Widths in characters, from the first rows and their labels.
 * @param {Answer} answer
 */
async function columnWidths({ columns, lines, declared }) {
  const rows = lines.slice(0, MEASURED_ROWS).map(termsOf);
  const labels = await within(LABEL_PATIENCE_MS, labelsOf(irisAmong(rows.flat())));
  /** @param {Term} term */
  const suffixLength = ({ kind, value, datatype, language }) =>
    kind === "iri" ? (labels?.get(value)?.length ?? 0) + 1 : datatype ? 12 : language ? 5 : 0;
  /** @param {Term} term */
  const width = (term) => termText(term, declared).length + suffixLength(term);
  return columns.map((name, column) => Math.min(Math.max(name.length + 3, ...rows.map((row) => 0.9 * width(row[column]))), MAX_WIDTH) + 4);
}

/**
 * The lines in the order of what a column shows, and what the user should know about that order.
 * @param {Answer} answer
 * @param {number} column
 * @param {number} direction 1 or -1.
 */
async function sorted({ lines, declared, isCut }, column, direction) {
  const terms = lines.map((line) => parseTerm(line.split("\t")[column]));
  const iris = showsLabels() ? irisAmong(terms) : new Set();
  const labels = await labelsOf(iris.size <= MAX_SORTED_BY_LABEL ? iris : []);
  const keys = terms.map((term) => sortKey(term, (term.kind === "iri" && labels.get(term.value)) || termText(term, declared)));
  const notes = [
    isCut && `Only the ${counted(lines.length, "row")} that were fetched are sorted. To sort all solutions, use ORDER BY.`,
    iris.size > MAX_SORTED_BY_LABEL && "So many resources are sorted by IRI, not by label.",
  ];
  const order = [...lines.keys()].sort((a, b) => compareKeys(keys[a], keys[b], direction));
  return { lines: order.map((index) => lines[index]), note: notes.filter(Boolean).join(" ") };
}

/** @param {Answer} answer */
export async function resultTable(answer) {
  const { columns, numeric, declared } = answer;
  const marked = info.store.rules ? answer.triple : undefined;
  let { lines } = answer;
  let scrolled = 0;
  /** @type {Map<number, HTMLElement>} */
  const shown = new Map();
  const [above, below] = [0, 1].map(() => html("tr", { "aria-hidden": "true" }));
  const body = html("tbody", {}, above, below);
  const whole = html("pre", { class: "whole-value", tabindex: 0, hidden: true });
  const note = html("p", { class: "sort-note", role: "status" });

  /**
   * @param {Term} term
   * @param {number} column
   */
  function cell(term, column) {
    const reveal = (/** @type {Event} */ event) => {
      const { scrollWidth, clientWidth } = /** @type {HTMLElement} */ (event.currentTarget);
      fill(whole, term.value).hidden = term.kind === "iri" || (scrollWidth <= clientWidth && !term.value.includes("\n"));
    };
    const isLong = term.kind === "literal" && term.value.length > MAX_WIDTH;
    return html("td", { class: numeric.includes(column) && "figure", tabindex: isLong && 0, click: reveal, focus: reveal },
      showTerm(term, { declared, length: CELL_LENGTH }));
  }

  /** @param {number} index */
  function row(index) {
    const terms = columns.length ? termsOf(lines[index]) : [];
    return html("tr", { "aria-rowindex": index + 2 },
      html("td", { class: "figure muted" }, spellCount(index + 1)),
      ...terms.map(cell),
      html("td", {}, marked && inferenceMark(marked.map((column) => terms[column]))));
  }

  // Rows that stay in view are left in place, so that the keyboard's focus stays with them.
  function render() {
    const first = Math.max(Math.floor(scrolled / ROW_HEIGHT) - ROWS_BEYOND_VIEW, 0);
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

  let sortings = 0;
  /** @param {number} column */
  async function sort(column) {
    const order = heads[column].ariaSort === "ascending" ? "descending" : "ascending";
    const own = ++sortings;
    const outcome = await sorted(answer, column, order === "ascending" ? 1 : -1);
    if (own !== sortings) return;
    heads.forEach((head, index) => (head.ariaSort = index === column ? order : null));
    lines = outcome.lines;
    fill(note, outcome.note);
    shown.clear();
    fill(body, above, below);
    scroller.scrollTop = scrolled = 0;
    render();
  }

  const heads = columns.map((name, column) =>
    html("th", { class: numeric.includes(column) && "figure" },
      html("button", { title: "Sort by this column", click: () => sort(column) }, name)));
  const widths = [spellCount(lines.length).length + 4, ...(await columnWidths(answer))];
  const headRow = html("tr", {}, html("th", { class: "figure" }, "#"), ...heads, html("td"));
  widths.forEach((width, index) => (headRow.cells[index].style.width = `${width}ch`));
  const table = html("table", { "aria-rowcount": lines.length + 1 }, html("thead", {}, headRow), body);
  table.style.minWidth = `${widths.reduce((sum, width) => sum + width, marked ? 12 : 0)}ch`;
  const scroller = html("div", { class: "results", tabindex: 0, role: "region", "aria-label": "Results" }, table);
  scroller.onscroll = () => {
    if (scroller.isConnected) scrolled = scroller.scrollTop;
    render();
  };
  // An element forgets its place while another view or tab is shown.
  new ResizeObserver(() => (scroller.scrollTop = scrolled)).observe(scroller);
  render();
  return html("div", {}, note, scroller, whole);
}
