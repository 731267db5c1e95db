// The values of numbers and dates, and the order that they give to terms.
import { XSD } from "./namespaces.js";

/** @typedef {import("./terms.js").Term} Term */
/** @typedef {{rank: number, value: number, text: string}} SortKey */

const DATE_TYPES = ["dateTime", "dateTimeStamp", "date", "gYearMonth", "gYear"].map((name) => XSD + name);
const DATE = /^(-?\d{4,})(?:-(\d\d)(?!:))?(?:-(\d\d)(?!:))?(?:T(\d\d):(\d\d):([\d.]+))?(?:Z|([+-])(\d\d):(\d\d))?$/;
const DURATION = /^(-?)P(?=.)(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?$/;
/** In seconds, with a year and a month at their mean lengths. */
const DURATION_UNITS = [31_556_952, 2_629_746, 86_400, 3600, 60, 1];
const DAY = 86_400_000;
const DAYS_IN_400_YEARS = 146_097;
const [NUMBERS, DATES, TIMES, DURATIONS, TEXTS, UNBOUND] = [0, 1, 2, 3, 4, 5];
const collator = new Intl.Collator(undefined, { numeric: true });

/**
 * NaN if the term is no number.
 * @param {Term} term
 */
export function numberOf({ kind, value }) {
  return kind === "number" && value ? Number(value.replace("INF", "Infinity")) : NaN;
}

/**
 * Milliseconds since 1970, or NaN if the term is no date. One without a zone is in UTC, as in queries.
 * @param {Term} term
 */
export function timeOf({ datatype = "", value }) {
  const found = DATE_TYPES.includes(datatype) && DATE.exec(value);
  if (!found) return NaN;
  const [year, month = 1, day = 1, hour = 0, minute = 0, second = 0, , zoneHours = 0, zoneMinutes = 0] =
    found.slice(1).map((part) => (part ? Number(part) : undefined));
  const zone = (found[7] === "-" ? -1 : 1) * (zoneHours * 60 + zoneMinutes);
  // Date has a range of years, and misreads the first hundred. The calendar repeats every 400.
  const cycles = Math.floor(Number(year) / 400) - 5;
  return Date.UTC(Number(year) - cycles * 400, month - 1, day, hour, minute - zone) + second * 1000 + cycles * DAYS_IN_400_YEARS * DAY;
}

/** @param {Term} term NaN if it is no duration. */
function secondsOf({ datatype = "", value }) {
  const [, sign, ...parts] = (datatype.startsWith(XSD) && /duration$/i.test(datatype) && DURATION.exec(value)) || [];
  return parts.length ? parts.reduce((sum, part, index) => sum + Number(sign + (part ?? 0)) * DURATION_UNITS[index], 0) : NaN;
}

/**
 * @param {Term} term
 * @param {string} text What is shown for it.
 * @returns {SortKey}
 */
export function sortKey(term, text) {
  const { kind, datatype, value } = term;
  const isNumeral = kind === "literal" && !datatype && /^-?\d+(\.\d+)?$/.test(value); // Many data sets write numbers as strings.
  const values = [
    [NUMBERS, isNumeral ? Number(value) : numberOf(term)],
    [DATES, timeOf(term)],
    [TIMES, datatype === `${XSD}time` ? timeOf({ ...term, datatype: `${XSD}dateTime`, value: `2000-01-01T${value}` }) : NaN],
    [DURATIONS, secondsOf(term)],
  ];
  const [rank, place] = values.find(([, each]) => !Number.isNaN(each)) ?? [kind === "unbound" ? UNBOUND : TEXTS, 0];
  return { rank, value: place, text };
}

/**
 * Orders numbers that have more digits than a double can tell apart.
 * @param {string} a
 * @param {string} b
 */
function compareDigits(a, b) {
  if (a === b || !/^[+-]?\d*\.?\d* [+-]?\d*\.?\d*$/.test(`${a} ${b}`)) return 0;
  const [x, y] = [a, b].map((text) => {
    const [whole, fraction = ""] = text.split(".");
    return BigInt(whole + fraction.padEnd(a.length + b.length, "0"));
  });
  return Number(x > y) - Number(x < y);
}

/**
 * Numbers come first, then dates, times, durations and text. Unbound values are last in both directions.
 * @param {SortKey} a
 * @param {SortKey} b
 * @param {number} direction 1 or -1.
 */
export function compareKeys(a, b, direction) {
  if (a.rank === UNBOUND || b.rank === UNBOUND) return a.rank - b.rank;
  const compareTexts = a.rank === NUMBERS ? compareDigits : collator.compare;
  return direction * (a.rank - b.rank || a.value - b.value || compareTexts(a.text, b.text));
}
