// The order of values in a sorted column.
import { becomes, test } from "./support/workbench.js";

const typed = (text, type) => `"${text}"^^xsd:${type}`;

/** Sorts the terms, which are given in ascending order, from an order that is neither that nor its reverse. */
async function assertAscending({ open, button, cells }, terms) {
  const rows = terms.map((term, rank) => `(${term} ${rank})`);
  const shuffled = [...rows.filter((_, index) => index % 2), ...rows.filter((_, index) => index % 2 === 0)].reverse();
  await open("query", { q: `SELECT ?term ?rank { VALUES (?term ?rank) { ${shuffled.join(" ")} } }` });
  await button("term").click();
  await becomes(() => cells(2), [...terms.keys()].map(String));
}

test("numbers of every type sort by value, past a double's digits too", (user) => assertAscending(user, [
  typed("-INF", "double"), "-9007199254740993", "-9007199254740992", typed("-3", "negativeInteger"), "-.5", "0.1", "0.10000000000000000001",
  typed("2", "unsignedByte"), "1e1", typed("11", "nonNegativeInteger"), "9007199254740992", "9007199254740993", typed("INF", "float"),
]));

test("dates sort by their instant, after numbers and before text", (user) => assertAscending(user, [
  "5", typed("-66000000", "gYear"), typed("-0300", "gYear"), typed("-0044-03-15", "date"), typed("0079-08", "gYearMonth"), typed("1950", "gYear"),
  typed("2020-01-01T01:00:00+05:30", "dateTime"), typed("2019-12-31T23:00:00Z", "dateTimeStamp"), typed("2020-01-01", "date"),
  typed("2020-01-01T00:00:00.5", "dateTime"), typed("2020-05:00", "gYear"), typed("12020-01-01", "date"),
  '"item 9"', '"Item 10"', typed("many", "integer"), typed("soon", "date"), "UNDEF",
]));

test("times, durations and numerals in strings sort by value", (user) => assertAscending(user, [
  '"-10"', '"-3"', '"1.25"', '"1.5"', typed("10:00:00+05:00", "time"), typed("06:00:00Z", "time"),
  typed("-P1D", "duration"), typed("PT90M", "dayTimeDuration"), typed("PT2H", "duration"), typed("P1D", "duration"), typed("P1M", "yearMonthDuration"),
]));
