// Finding resources, and reading them.
import assert from "node:assert/strict";
import { DATA, EX } from "./support/data.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

const valuesOf = (name) => `.property:has(> .predicate [title$="${name}"]) > div > ul > li`;
const searchBox = (page) => page.getByRole("combobox", { name: /Find/ });

test("the overview leads to a query", async ({ page, open, see, cells }) => {
  await open("overview");
  await page.getByRole("link", { name: /Person\s*4/ }).click();
  await see("4 rows in");
  await becomes(async () => (await cells(2)).sort(), ["Ada", "Bob", "Cy", "Dee"]);
});

test("every view of an empty store says so", { data: "" }, async ({ open, see }) => {
  for (const [view, text] of [["overview", "This store is empty"], ["schema", "Nothing in the store has a class"], ["examples", "has no examples"], ["search", "Nothing is called"]]) {
    await open(view, { q: "anything" });
    await see(text);
  }
});

testEverywhere("any view searches by label, and by the text index", { textIndex: true }, async ({ page, open, texts }) => {
  for (const view of ["overview", "query", "schema"]) {
    await open(view);
    await page.locator("main h1", { hasText: new RegExp(view, "i") }).waitFor();
    await page.keyboard.press("Control+k");
    await page.keyboard.type("zurna"); // Only the index finds "Zürnau" by this.
    await becomes(() => texts("[role=option] .hit .label"), ["Zurnow Cross"]);
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("Enter");
    await becomes(() => texts("h1"), ["Zurnow Cross"]);
  }
});

const SIGNS = 'ex:euro rdfs:label "€"@en . ex:process skos:notation "GO:0008150" .';

for (const textIndex of [true, false]) {
  test(`search finds labels, synonyms and IRIs ${textIndex ? "with" : "without"} the index`, { textIndex, data: `${DATA} ${SIGNS}` }, async ({ page, open, see, texts }) => {
    await open("overview");
    for (const [typed, found] of [["CROSS zurn", ["ex:t1"]], ["old as", ["ex:t2"]], ["n1999", ["ex:n1999"]], ['(ada: "* \\', ["ex:ada"]], ["ada AND", []],
      ["€", ["ex:euro"]], ["GO:0008150", ["ex:process"]]]) {
      await searchBox(page).fill(typed);
      await page.keyboard.press("Enter");
      await see(`Search for “${typed}”`);
      await see(found.length ? "best match" : "Nothing is called that");
      assert.deepEqual(await texts(".hits .hit .name"), found);
    }
    await searchBox(page).fill("ex:bob");
    await page.keyboard.press("Enter");
    await becomes(() => texts("h1"), ["Bob"]);
  });
}

test("labels are in the user's language, then English, then untagged, then any", {
  context: { locale: "de-CH" },
  data: `ex:a rdfs:label "own"@de, "English"@en, "plain", "autre"@fr . ex:b skos:prefLabel "plain", "autre"@fr ; schema:name "English"@en-GB .
    ex:c rdfs:label "autre"@fr ; schema:name "plain" . ex:d skos:prefLabel "autre"@fr ; rdfs:label " " . ex:e <http://xmlns.com/foaf/0.1/title> "Dr" .
    ex:f rdfs:label "general"@de, "regional"@de-CH . GRAPH ex:graph { ex:g rdfs:label "in a named graph" }`,
}, async ({ open, cells }) => {
  await open("query", { q: "SELECT * { VALUES ?x { ex:a ex:b ex:c ex:d ex:e ex:f ex:g } }" });
  await becomes(() => cells(1), ["own", "English", "plain", "autre", "ex:e", "regional", "in a named graph"]);
});

test("the IRI is one gesture away", async ({ page, open, button, texts }) => {
  await open("resource", { iri: `${EX}ada` });
  await becomes(() => texts(valuesOf("knows")), ["Bob", "Dee"]);
  assert.equal(await page.getByTitle(`${EX}bob`).innerText(), "Bob");
  await button("IRIs").click();
  assert.deepEqual(await texts(valuesOf("knows")), ["ex:bob", "ex:dee"]);
});

test("a changed label is shown after an update", async ({ open, run, cells, see, server }) => {
  await open("query", { q: "SELECT ?x { ?x ex:population 300 }" });
  await becomes(() => cells(1), ["Ashby"]);
  await server.call("update", { update: 'DELETE WHERE { ex:t2 skos:prefLabel ?l } ; INSERT DATA { ex:t2 skos:prefLabel "Elmby" }' });
  await run("SELECT ?x { ?x ex:population 300 }");
  await see("Elmby");
});

test("lists, blank nodes and restrictions are read in place", async ({ open, texts, link }) => {
  await open("resource", { iri: `${EX}ada` });
  await becomes(() => texts(`${valuesOf("steps")} > div > ol > li`), ["wake", "work", "tea cake"]);
  await becomes(() => texts(`${valuesOf("address")} .inner .inner`), ["ex:floor 3"]);

  await open("resource", { iri: `${EX}Lease` });
  await becomes(async () => (await texts(valuesOf("subClassOf"))).sort(), ["ex:covers some (ex:House or ex:Field)", "has party min 2 ex:Agent"]);
  await link("ex:Field").click();
  await becomes(() => texts(valuesOf("first")), ["lease rdfs:subClassOf ex:covers some (ex:House or ex:Field)"]);
});

test("odd blank nodes are shown as they are", {
  data: `ex:a ex:loop _:l ; ex:ring _:r ; ex:more [ a owl:Restriction ; owl:onProperty ex:p ; owl:hasValue 1 ; rdfs:comment "kept" ] ;
      ex:empty () ; ex:long (${Array.from({ length: 500 }, (_, i) => i).join(" ")}) .
    _:l ex:self _:l . _:r rdf:first 1 ; rdf:rest _:r .`,
}, async ({ page, open, texts, see }) => {
  await open("resource", { iri: `${EX}a` });
  await becomes(async () => (await texts(valuesOf("ring"))).join(), /rdf:first 1 rdf:rest _:b\d+/);
  await see("kept");
  await see("the empty list");
  await see("480 left");
  await page.locator(valuesOf("loop")).getByTitle("A blank node").click();
  await see("A blank node");
  await page.getByRole("region", { name: "Incoming" }).getByRole("link", { name: "ex:loop" }).first().waitFor();
});

test("annotations, claims and triple terms are readable", async ({ page, open, texts, link, region }) => {
  await open("resource", { iri: `${EX}bob` });
  await becomes(() => texts(valuesOf("knows")), ["Cy annotation ex:since 2019", "Ada"]);
  await link("Cy").click();
  await becomes(async () => (await region("Described but not asserted").locator(".entries").innerText()).replace(/\s+/g, " "), "Cy ex:knows Ada ex:rumour ex:source the canteen");

  await open("query", { q: "SELECT ?claim { ex:rumour rdf:reifies ?claim }" });
  await becomes(() => texts(".results .triple-term a"), ["Cy", "ex:knows", "Ada"]);
  await page.locator(".results").getByRole("link", { name: "Ada" }).click();
  await becomes(() => texts("h1"), ["Ada"]);
});

test("annotations stand inside blank nodes too, even if they lead back there", {
  data: 'ex:a ex:address _:home . _:home ex:city "Ashby" {| ex:about _:home ; ex:source "a letter" |} .',
}, async ({ open, texts }) => {
  await open("resource", { iri: `${EX}a` });
  await becomes(async () => (await texts(`${valuesOf("address")} .annotation li`)).sort().join(), /^ex:about _:b\d+,ex:source a letter$/);
});

test("a place's page has its map", async ({ page, open }) => {
  await open("resource", { iri: `${EX}t2` });
  await page.locator(".map .feature").waitFor();
  assert.equal(await page.locator(".map .feature").count(), 1);
});

test("named graphs are browsed together", { data: 'GRAPH ex:g { ex:a ex:p ex:b . ex:b a ex:T } GRAPH ex:h { ex:a ex:p ex:b . ex:b ex:p ex:c ; rdfs:label "Bee" }' },
  async ({ open, texts, see, cells }) => {
    await open("class", { iri: `${EX}T` });
    await becomes(() => cells(3), ["ex:c"]);
    await open("resource", { iri: `${EX}a` });
    await becomes(() => texts(valuesOf("/p")), ["Bee"]);
    await open("explore", { iri: `${EX}a`, to: `${EX}c` });
    await see("1 shortest path of 2 steps");
  });

test("stored examples are listed, and a federated one is not run by opening it", async ({ page, open, link, texts, cells, see, back, editorText, posts }) => {
  await open("examples");
  await becomes(() => texts(".entries > li > a"), ["Ask another endpoint", "Towns by size"]);
  await link("Ask another endpoint").click();
  await see("calls another server, and has not been run");
  assert.ok(!posts("sparql").some((request) => request.postData().includes("elsewhere")));

  await back();
  await page.getByLabel("Filter the examples").fill("census");
  await becomes(() => texts(".entries > li > a"), ["Towns by size"]);
  await link("Towns by size").click();
  await becomes(() => cells(1), ["300", "1200"]);
  assert.match(await editorText(), /^PREFIX place: <http:\/\/example.org\/>/);
});
