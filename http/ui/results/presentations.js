// The ways in which a result can be shown, going by what its columns hold.
import { resultDrawing } from "../drawing/drawing.js";
import { numberOf } from "../rdf/values.js";
import { declaredPrefixes, modifierOf, tripleColumns, yieldsGraph } from "../sparql/text.js";
import { termsOf } from "../store/server.js";
import { geometryFinder } from "./geometry.js";
import { resultTable } from "./table.js";

const SAMPLED_ROWS = 1000;
const MAX_DRAWN_UNASKED = 150;

/**
 * A result, with what its presentations want to know.
 * @typedef {object} Answer
 * @property {string[]} columns
 * @property {string[]} lines
 * @property {import("../rdf/terms.js").Term[][]} sample Some of its rows, from the first to the last.
 * @property {number[]} numeric The columns that hold numbers.
 * @property {number[] | undefined} triple The columns of a subject, a predicate and an object.
 * @property {boolean} isCut The query may have more solutions than these.
 * @property {Map<string, string>} declared The query's prefixes.
 */

/**
 * @param {import("../store/server.js").Result} result
 * @param {string} query
 * @param {AbortSignal} signal Aborted when the result is no longer shown.
 */
export function presentationsOf({ columns, lines, partial }, query, signal) {
  const stride = Math.ceil(lines.length / SAMPLED_ROWS);
  const sample = lines.filter((_, index) => index % stride === 0).map(termsOf);
  const numeric = [...columns.keys()].filter((column) => {
    const bound = sample.map((row) => row[column]).filter(({ kind }) => kind !== "unbound");
    return bound.length && bound.every(({ kind }) => kind === "number") && bound.some((term) => Number.isFinite(numberOf(term)));
  });
  const triple = tripleColumns(query, columns);
  const declared = declaredPrefixes(query);
  const isCut = partial || lines.length >= (modifierOf("LIMIT", query) ?? Infinity) || Boolean(modifierOf("OFFSET", query));
  /** @type {Answer} */
  const answer = { columns, lines, sample, numeric, triple, declared, isCut };
  const geometriesIn = geometryFinder(answer);

  /** @type {import("../query/outcome.js").Presentation[]} */
  const presentations = [{ title: "Table", render: () => resultTable(answer) }];
  if (triple) {
    const triples = () => lines.map(termsOf).map((row) => triple.map((column) => row[column]));
    presentations.push({ title: "Graph", render: () => resultDrawing(triples(), declared) });
  }
  // Their libraries are fetched only when they are needed.
  if (sample.some((row) => geometriesIn(row).length))
    presentations.push({ title: "Map", render: async () => (await import("./map.js")).resultMap(answer, signal) });
  if (numeric.length && lines.length > 1)
    presentations.push({ title: "Chart", render: async () => (await import("./chart.js")).resultChart(answer, signal) });

  const isDrawing = (yieldsGraph(query) || query.includes("urn:trivet:shortest-path")) && lines.length <= MAX_DRAWN_UNASKED;
  return { presentations, preferred: isDrawing ? "Graph" : "Table" };
}
