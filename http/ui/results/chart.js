// Numbers as bars or lines, by Chart.js. It paints on a canvas, so all labels stay text.
import "../lib/chart.js";
import { groupsBy } from "../base/collections.js";
import { fill, html } from "../base/dom.js";
import { clip, counted, spellCount } from "../base/format.js";
import { onPreferenceChange, showsLabels } from "../base/preferences.js";
import { XSD } from "../rdf/namespaces.js";
import { briefName } from "../rdf/prefixes.js";
import { numberOf, timeOf } from "../rdf/values.js";
import { labelsOf } from "../store/labels.js";
import { termsOf } from "../store/server.js";
import { termText } from "../widgets/term.js";

const MAX_CATEGORIES = 100;
const MAX_POINTS = 20_000;
const BAR_HEIGHT = 22;
const LINE_CHART_HEIGHT = 420;
const MAX_TICKS = 12;
const TIME_UNITS = [86_400_000, 3_600_000, 60_000, 1000];
const SERIES_COLORS = ["--accent", "--amber", "--violet", "--blue", "--red", "--muted"];

/** @typedef {import("./presentations.js").Answer} Answer */
/** @typedef {import("../rdf/terms.js").Term} Term */
/**
 * An axis of values, not of categories.
 * @typedef {object} Scale
 * @property {(term: Term) => number} place
 * @property {(place: number) => string} spell
 * @property {number[]} [units] Ticks are a whole number of one of these apart. The largest is first.
 * @property {string} [title]
 */
/**
 * @typedef {object} Plot
 * @property {string[]} names
 * @property {number[]} places
 * @property {Scale} [scale]
 * @property {{label: string, data: (number | null)[]}[]} series
 * @property {number} rowCount
 * @property {boolean} repeats A series has two values at one place, so no line can join them.
 */

/** @param {number} time */
function spellDate(time) {
  return new Date(time).toJSON()?.replace(/^([+-])0*(?=\d{4})/, "$1").replace(/(T00:00)?:00\.000Z$|\.000Z$|Z$/, "").replace("T", " ") ?? "";
}

/**
 * @param {Answer} answer
 * @param {number} column
 * @returns {Scale | undefined}
 */
function scaleOf({ sample, numeric }, column) {
  const bound = sample.map((row) => row[column]).filter((term) => term?.source);
  if (numeric.includes(column)) return { place: numberOf, spell: (place) => String(Number(place.toPrecision(12))) };
  if (!bound.length || bound.some((term) => Number.isNaN(timeOf(term)))) return undefined;
  if (bound.every(({ datatype }) => datatype === `${XSD}gYear`))
    return { place: ({ value }) => parseInt(value), spell: (year) => (Number.isInteger(year) ? String(year) : "") };
  if (bound.some(({ value }) => value.includes("T"))) return { place: timeOf, spell: spellDate, units: TIME_UNITS, title: "UTC" };
  // A day stays the same day, whatever its zone.
  const place = (/** @type {Term} */ term) => timeOf({ ...term, value: term.value.replace(/[+-]\d\d:\d\d$/, "") });
  return { place, spell: spellDate, units: TIME_UNITS.slice(0, 1) };
}

/**
 * A canvas cannot read the style sheet's variables itself.
 * @param {string} variable
 */
function colorOf(variable) {
  const probe = document.body.appendChild(html("span"));
  probe.style.color = `var(${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

/**
 * @param {Answer} answer
 * @param {Term[]} terms
 */
async function categoryNames({ declared }, terms) {
  const labels = await labelsOf(showsLabels() ? terms.filter(({ kind }) => kind === "iri").map(({ value }) => value) : []);
  return terms.map((term) =>
    term.kind === "iri" ? (labels.get(term.value) ?? briefName(term.value, declared)) : termText(term, declared));
}

/**
 * @param {Term[][]} rows
 * @param {number[]} columns
 */
const areDistinct = (rows, ...columns) => new Set(rows.map((row) => columns.map((c) => row[c].source).join("\t"))).size === rows.length;

/**
 * A column of a few values that tells apart the rows at one place. Each value then has its own series.
 * @param {Answer} answer
 * @param {Term[][]} rows
 * @param {number} axis
 */
function splitterOf({ columns, numeric }, rows, axis) {
  return [...columns.keys()].find((column) => !numeric.includes(column) && areDistinct(rows, axis, column) &&
    new Set(rows.map((row) => row[column].source)).size <= SERIES_COLORS.length);
}

/**
 * @param {Answer} answer
 * @param {number} axis The column that places the rows, or -1 for their numbers.
 * @param {Scale | undefined} scale
 * @returns {Promise<Plot>}
 */
async function plotOf(answer, axis, scale) {
  /** @param {Term[]} row */
  const placeOf = (row) => scale?.place(row[axis]) ?? 0;
  const rows = answer.lines.slice(0, scale ? MAX_POINTS : MAX_CATEGORIES).map(termsOf)
    .filter((row) => Number.isFinite(placeOf(row)))
    .sort((a, b) => placeOf(a) - placeOf(b));
  const repeats = axis >= 0 && !areDistinct(rows, axis);
  const splitter = repeats ? splitterOf(answer, rows, axis) : undefined;
  const groups = splitter === undefined ? rows.map((row) => [row]) : groupsBy(rows, (row) => row[axis].source);
  const names = axis < 0 ? rows.map((_, index) => String(index + 1)) : await categoryNames(answer, groups.map(([row]) => row[axis]));

  const parts = groupsBy(rows, (row) => splitter !== undefined && row[splitter].source);
  const partNames = splitter === undefined ? [] : await categoryNames(answer, parts.map(([row]) => row[splitter]));
  const measures = answer.numeric.filter((column) => column !== axis);
  const series = parts.map((part) => new Set(part)).flatMap((part, index) => measures.map((column) => ({
    label: [partNames[index], (measures.length > 1 || splitter === undefined) && answer.columns[column]].filter(Boolean).join(", "),
    data: groups.map((group) => group.find((row) => part.has(row))).map((row) => (row ? numberOf(row[column]) : NaN))
      .map((value) => (Number.isFinite(value) ? value : null)),
  })));
  const places = groups.map(([row]) => placeOf(row));
  return { names, places, scale, series, rowCount: rows.length, repeats: repeats && splitter === undefined };
}

/** @param {Plot} plot */
function ticksOf({ names, places, scale }) {
  if (!scale) return { callback: (/** @type {number} */ index) => clip(names[index], innerWidth < 700 ? 16 : 40) };
  const span = places[places.length - 1] - places[0];
  const unit = scale.units && (scale.units.find((size) => 2 * size <= span) ?? scale.units.at(-1));
  return { callback: scale.spell, stepSize: unit && unit * Math.max(Math.ceil(span / unit / (MAX_TICKS - 2)), 1) };
}

/**
 * Bars lie across, which leaves room for their names.
 * @param {Plot} plot
 * @param {boolean} isLine
 */
function configurationOf(plot, isLine) {
  const { names, places, scale, series, repeats } = plot;
  const [color, lineColor] = [colorOf("--muted"), colorOf("--line")];
  const datasets = series.map((each, index) => {
    const own = colorOf(SERIES_COLORS[index % SERIES_COLORS.length]);
    const line = { showLine: !repeats, spanGaps: true, pointRadius: names.length > 100 && !repeats ? 0 : 3 };
    return { ...each, ...line, backgroundColor: own, borderColor: own, borderWidth: isLine ? 2 : 0 };
  });
  const [indexAxis, valueAxis] = isLine ? ["x", "y"] : ["y", "x"];
  const options = {
    indexAxis, color, animation: false, maintainAspectRatio: false,
    interaction: { mode: "nearest", axis: indexAxis, intersect: false },
    scales: {
      [indexAxis]: {
        type: scale ? "linear" : "category", bounds: "data", grid: { display: false, borderColor: lineColor },
        title: { color, text: scale?.title, display: Boolean(scale?.title) },
        ticks: { color, ...ticksOf(plot), autoSkip: isLine, maxTicksLimit: isLine ? MAX_TICKS : undefined, includeBounds: false },
      },
      [valueAxis]: { position: isLine ? "left" : "top", grid: { color: lineColor, drawBorder: false }, ticks: { color } },
    },
    plugins: {
      legend: { align: "end", labels: { boxWidth: 12 } },
      tooltip: { callbacks: { title: (/** @type {{dataIndex: number}[]} */ [item]) => clip(names[item.dataIndex], 80) } },
    },
  };
  const configuration = { type: isLine ? "line" : "bar", data: { labels: scale ? places : names, datasets }, options };
  return /** @type {import("chart.js").ChartConfiguration} */ (configuration);
}

/**
 * @param {Answer} answer
 * @param {AbortSignal} signal Aborted when the chart is no longer shown.
 */
export async function resultChart(answer, signal) {
  const { columns, numeric, lines } = answer;
  const axes = [...columns.keys()].filter((column) => numeric.some((other) => other !== column));
  const firstAxis = axes.find((column) => !numeric.includes(column)) ?? axes[0] ?? -1;
  const type = html("select", { change: draw },
    html("option", { value: "bar" }, "Bars"), html("option", { value: "line", selected: Boolean(scaleOf(answer, firstAxis)) }, "Lines"));
  const axis = html("select", { change: draw },
    ...[...axes, -1].map((column) => html("option", { value: column, selected: column === firstAxis }, columns[column] ?? "row number")));
  const note = html("span", { class: "status" });
  const canvas = html("canvas", { role: "img" });
  const frame = html("div", {}, canvas);
  /** @type {import("chart.js").Chart | undefined} */
  let chart;
  let drawings = 0;

  async function draw() {
    const own = ++drawings;
    const isLine = type.value === "line";
    const column = Number(axis.value);
    const plot = await plotOf(answer, column, isLine ? scaleOf(answer, column) : undefined);
    if (own !== drawings || signal.aborted) return;
    const count = plot.names.length;
    const plotted = plot.series.map(({ label }) => label).join(", ");
    canvas.ariaLabel = `${type.selectedOptions[0].text} of ${plotted} by ${axis.selectedOptions[0].text}. The table has the figures.`;
    fill(note, plot.rowCount < lines.length && `Only ${spellCount(plot.rowCount)} of ${counted(lines.length, "row")} are plotted.`);
    frame.style.height = `${isLine ? LINE_CHART_HEIGHT : 80 + count * Math.max(BAR_HEIGHT, 12 * plot.series.length)}px`;
    chart?.destroy();
    chart = new Chart(canvas, configurationOf(plot, isLine));
  }

  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  onPreferenceChange(draw, signal);
  signal.addEventListener("abort", () => chart?.destroy());
  await draw();
  return html("div", {},
    html("div", { class: "toolbar" }, html("label", {}, "Show", type), html("label", {}, "by", axis), note),
    html("div", { class: "chart" }, frame));
}
