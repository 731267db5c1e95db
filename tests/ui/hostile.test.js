// Data is always text: on the page, in the page's own queries, and in a spreadsheet.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { EX } from "./support/data.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

const MARKUP = "<img src=x onerror=window.attacked=1><script>window.attacked=1</script>";
const SCRIPT_IRI = "javascript:window.attacked=1";
const ODD = 'a\u0001\t"b" } \\u0022 ?blank_b1\n';
const data = `
  ex:trap a <${SCRIPT_IRI}>, sh:SPARQLExecutable ; rdfs:label "${MARKUP}" ; rdfs:comment "${MARKUP}" ; sh:select "${MARKUP}" ;
    ex:sum "=1+1" ; ex:odd ${JSON.stringify(ODD)} {| ex:note "${MARKUP}" |} ; ex:at "POINT(1 2)"^^geo:wktLiteral ; ex:size 1, 2 .
  <${SCRIPT_IRI}> rdfs:label "${MARKUP}" ; rdfs:subClassOf ex:Thing .`;

testEverywhere("markup stays text in every view", { data, rules: "rdfs" }, async ({ page, open, button, see, cells, settled }) => {
  async function harmless() {
    await see(MARKUP.slice(0, 20));
    await settled();
    assert.equal(await page.locator('body :is(img:not(.brand *), script, a:not([href^="#"]))').count(), 0);
    assert.equal(await page.evaluate(() => window.attacked), undefined);
  }
  for (const [view, parameters] of [["overview"], ["schema"], ["examples"], ["search", { q: MARKUP }], ["explore", { iri: `${EX}trap` }], ["resource", { iri: `${EX}trap` }]]) {
    await open(view, parameters);
    await becomes(() => page.title(), new RegExp(view, "i"));
    await harmless();
  }
  assert.deepEqual([await page.locator(".error").count(), await page.locator(".annotation").count()], [0, 1]);
  await button("inferred").click();
  await page.locator(".proof").waitFor();
  await harmless();

  await open("query", { q: "SELECT ?o { ex:trap ?p ?o }", name: MARKUP });
  await becomes(async () => (await cells(1)).filter((text) => text === ODD).length, 1);
  await harmless();
  await open("query", { q: "SELECT ?label ?size ?at { ex:trap rdfs:label ?label ; ex:size ?size ; ex:at ?at }" });
  await button("Chart").click();
  await page.locator("canvas").hover();
  await button("Map").click();
  await page.locator(".map .feature").last().hover();
  await becomes(() => page.locator(".leaflet-tooltip").textContent(), MARKUP);
  await harmless();
});

test("an address cannot write into a query", { data }, async ({ open, see, posts }) => {
  const iri = "urn:a> } #";
  for (const [view, parameters] of [["resource", { iri }], ["class", { iri }], ["explore", { iri }], ["explore", { iri: `${EX}trap`, to: `${EX}Thing`, except: "urn:a>}#" }]]) {
    await open("upload");
    await see("Upload RDF");
    await open(view, parameters);
    await see("is not an IRI");
  }
  assert.ok(!posts("sparql").some((request) => new URLSearchParams(request.postData()).get("query").includes("urn:a>")));
});

test("no cell of a spreadsheet is a formula", { data }, async ({ page, open, choose }) => {
  await open("query", { q: "SELECT ?o { ex:trap ex:sum ?o }" });
  const [download] = await Promise.all([page.waitForEvent("download"), choose("Download", "CSV for spreadsheets")]);
  assert.match(readFileSync(await download.path(), "utf8"), /^"?'=1\+1/m);
});

test("the policy allows only the server's own files, and no string as markup", async ({ server }) => {
  const policy = (await fetch(server.url)).headers.get("Content-Security-Policy");
  assert.match(policy, /^default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';.*require-trusted-types-for 'script'$/);
});
