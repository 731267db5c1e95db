// What a query's outcome shows.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { RUNAWAY } from "./support/data.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

const PEOPLE = "SELECT ?who { ?who a ex:Person }";
const PLACES = "SELECT ?town ?shape { ?town geo:hasGeometry/geo:asWKT ?shape } ORDER BY ?town";

testEverywhere("no earlier rows stay after an error or a cancel", async ({ page, open, run, button, see, server }) => {
  const rows = page.locator(".results");
  await open("query", { q: PEOPLE });
  await rows.waitFor();
  await run('SELECT * {\n  ?s ?p "😀" oops }');
  await see("line 2, column 13");
  assert.equal((await page.locator(".error-mark").allTextContents()).join(""), "oops");
  assert.equal(await rows.count(), 0);

  await run(PEOPLE);
  await rows.waitFor();
  await run(RUNAWAY);
  await becomes(async () => (await server.jobs()).some(({ text }) => text.includes("?d")), true);
  assert.equal(await rows.count(), 0);
  await button("Cancel").click();
  await see("Cancelled after");
  assert.equal(await page.locator(".output").textContent(), "");
  await becomes(server.jobs, []);
});

test("a query runs on in its tab while another is used", async ({ open, run, button, see, cells }) => {
  await open("query", { q: RUNAWAY, name: "Slow" });
  await button("New tab").click();
  await run("SELECT ?n { ex:ada ex:name ?n }");
  await becomes(() => cells(1), ["Ada"]);
  await button("Slow").click();
  await button("Cancel").click();
  await see("Cancelled after");
  assert.deepEqual(await cells(1), []);
});

test("columns sort by value and by label", async ({ page, open, button, cells }) => {
  await open("query", { q: `SELECT * { VALUES (?number ?date ?town) {
    (10 "2020-01-01T01:00:00+05:00"^^xsd:dateTime ex:t1)
    (UNDEF "2019-12-31T23:00:00Z"^^xsd:dateTime ex:t2)
    (-2 "-0300"^^xsd:gYear UNDEF)
    (9.5e0 "-0050"^^xsd:gYear UNDEF) } }` });
  await button("number").click();
  await becomes(() => cells(1), ["-2", "9.5e0", "10", ""]);
  await button("number").click();
  await becomes(() => cells(1), ["10", "9.5e0", "-2", ""]);
  await button("date").click();
  await becomes(() => cells(2), ["-0300", "-0050", "2020-01-01T01:00:00+05:00", "2019-12-31T23:00:00Z"]);
  await button("town").click();
  await becomes(() => cells(3), ["Ashby", "Zurnow Cross", "", ""]);
  assert.equal(await page.locator(".sort-note").textContent(), "");
});

test("a result that is cut short says so, also when it is sorted", async ({ page, open, run, button, see }) => {
  await open("query", { q: "SELECT ?a ?b { [] ex:value ?a . [] ex:value ?b }" });
  await see("Only the first 100,000 rows");
  await page.locator(".results").evaluate((element) => (element.scrollTop = element.scrollHeight));
  await page.getByRole("cell", { name: "100,000" }).waitFor();
  assert.ok((await page.locator(".results tr").count()) < 200);
  await button("b").click();
  await see("Only the 100,000 rows that were fetched are sorted");

  await run("SELECT ?a { [] ex:value ?a } LIMIT 10");
  await see("10 rows in");
  await button("a").click();
  await see("Only the 10 rows that were fetched are sorted");

  await run("SELECT ?a { [] ex:value ?a } OFFSET 1995");
  await see("5 rows in");
  await button("a").click();
  await see("Only the 5 rows that were fetched are sorted");
});

test("an empty result says why, and its correction runs with one click", async ({ open, see, link, cells, tabNames }) => {
  await open("query", { q: 'SELECT ?n { ?town skos:prefLabel "Ashby" ; ex:population ?n }', name: "Mine" });
  await see('The data has "Ashby"@en, with a language tag.');
  await link("Run the corrected query").click();
  await becomes(() => cells(1), ["300"]);
  assert.deepEqual(await tabNames(), ["Mine", "Corrected"]);
});

test("a No and a count of nothing are explained too", async ({ open, run, see, cells }) => {
  await open("query", { q: "ASK { ex:ada ex:knwos ex:bob }" });
  await see("The data has ex:knows");
  await run("SELECT (COUNT(*) AS ?n) { ?s a ex:person }");
  await see("The data has ex:Person");
  assert.deepEqual(await cells(1), ["0"]);
});

testEverywhere("geometry is drawn on a map", async ({ page, open, button, see, texts }) => {
  await open("query", { q: PLACES });
  await button("Map").click();
  await see("2 geometries");
  await becomes(() => page.locator(".map .feature").count(), 2);
  assert.ok((await page.locator(".map .land").getAttribute("d")).length > 500);
  const [point, polygon] = await Promise.all((await page.locator(".map .feature").all()).map((feature) => feature.boundingBox()));
  assert.ok(polygon.x < point.x && polygon.y < point.y, "the polygon lies north-west of the point");
  await page.locator(".map .feature").first().click();
  await becomes(() => texts(".details dd"), ["Zurnow Cross"]);
  await button("Next row").click();
  await becomes(() => texts(".details dd"), ["Ashby"]);
});

test("a map takes other systems, formats and columns of degrees, and counts what it cannot read", async ({ page, open, button, see }) => {
  await open("query", { q: `SELECT * { VALUES (?shape ?lat ?long) {
    (UNDEF 53.4967 -2.0015)
    ("<http://www.opengis.net/def/crs/EPSG/0/27700> POINT(400000 400000)"^^geo:wktLiteral UNDEF UNDEF)
    ('{"type": "Point", "coordinates": [10, 50]}'^^geo:geoJSONLiteral UNDEF UNDEF)
    (UNDEF 21 202) (UNDEF 95 1) (UNDEF "48,1" "11,5")
    ("POINT(oops"^^geo:wktLiteral UNDEF UNDEF)
    ("<urn:moon> POINT(1 2)"^^geo:wktLiteral UNDEF UNDEF) } }` });
  await button("Map").click();
  await see("4 of 8 geometries are drawn; 4 could not be read");
  await becomes(() => page.locator(".map .feature").count(), 4);
  const [degrees, projected, other] = await page.locator(".map .feature").evaluateAll((paths) => paths.map((path) => path.getAttribute("d")));
  assert.equal(projected, degrees);
  assert.notEqual(other, degrees);
});

test("numbers are drawn as bars or lines", async ({ page, open, run, button }) => {
  const plotted = () => page.locator("canvas").evaluate((canvas) => {
    const { config, data, width } = window.Chart.getChart(canvas);
    return { type: config.type, labels: data.labels, values: data.datasets.map((set) => set.data), isVisible: width > 0 };
  });
  await open("query", { q: "SELECT ?town ?size { ?town ex:population ?size } ORDER BY ?size" });
  await button("Chart").click();
  await becomes(plotted, { type: "bar", labels: ["Ashby", "Zurnow Cross"], values: [[300, 1200]], isVisible: true });
  await page.getByLabel("Show").selectOption("Lines");
  await becomes(async () => (await plotted()).type, "line");

  await run('SELECT * { VALUES (?year ?a ?b) { ("2001"^^xsd:gYear 3 UNDEF) ("1990"^^xsd:gYear 1 2) } }');
  await becomes(plotted, { type: "line", labels: [1990, 2001], values: [[1, 3], [2, null]], isVisible: true });

  await run(`SELECT * { VALUES (?day ?town ?n) {
    ("2020-01-01+02:00"^^xsd:date ex:t1 1) ("2020-01-01+02:00"^^xsd:date ex:t2 10) ("2020-01-03+02:00"^^xsd:date ex:t2 30) } }`);
  await becomes(plotted, { type: "line", labels: [Date.UTC(2020, 0, 1), Date.UTC(2020, 0, 3)], values: [[1, null], [10, 30]], isVisible: true });
  assert.deepEqual(await page.locator("canvas").evaluate((canvas) => {
    const { data, scales } = window.Chart.getChart(canvas);
    return [data.datasets.map(({ label }) => label), scales.x.ticks.map(({ label }) => label)];
  }), [["Zurnow Cross", "Ashby"], ["2020-01-01", "2020-01-02", "2020-01-03"]]);
});

test("plans and comparisons", async ({ page, open, button, see }) => {
  await open("query", { q: "SELECT ?n { ?a ex:knows ?b . ?b ex:name ?n }" });
  await button("Plan").click();
  await see(/4 rows in .* on the server/);
  assert.match(await page.locator(".plan").textContent(), /ex:knows/);
  await button("Compare").click();
  await see("All 6 answers agree");
  assert.equal(await page.locator(".timings .bar").count(), 6);
  assert.equal(await page.locator(".plan").count(), 2);
});

test("a download has the whole result, and leaves the rows in place", async ({ page, open, choose, see }) => {
  await open("query", { q: "SELECT ?a { [] ex:value ?a }", name: "values" });
  const [download] = await Promise.all([page.waitForEvent("download"), choose("Download", "TSV")]);
  assert.equal(download.suggestedFilename(), "values.tsv");
  assert.equal(readFileSync(await download.path(), "utf8").trim().split("\n").length, 2001);
  await see("2,000 rows in");
});
