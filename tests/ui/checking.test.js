// Inferences and their proofs, contradictions, and validation.
import assert from "node:assert/strict";
import { DATA, EX, PREFIXES } from "./support/data.js";
import { becomes, test, userOf } from "./support/workbench.js";

const SHAPES = `ex:Shape sh:targetClass ex:Person ;
  sh:property [ sh:path [ sh:inversePath ex:knows ] ; sh:minCount 1 ] , [ sh:path ex:livesIn ; sh:class ex:City ; sh:severity sh:Warning ] .`;

test("an inferred fact is marked, and opens its proof", { rules: "rdfs" }, async ({ page, open, texts, button, region }) => {
  await open("resource", { iri: `${EX}cy` });
  await becomes(() => region("Outgoing").locator(".property").first().locator("li").allInnerTexts(), ["ex:Person", "ex:Agentinferred"]);
  await button("inferred").click();
  await becomes(() => texts(".proof li"), ["ex:Person rdfs:subClassOf ex:Agent asserted", "Cy a ex:Person asserted", "Cy a ex:Agent by rule rdfs9 from 1, 2"]);
  await page.getByRole("dialog").getByRole("link", { name: "ex:Person" }).first().click();
  await becomes(() => texts("h1"), ["ex:Person"]);
  assert.equal(await page.getByRole("dialog").count(), 0);
});

test("tables and drawings mark inferences, also of blank nodes", { rules: "rdfs", data: `${DATA} ex:address rdfs:range ex:Address .` },
  async ({ page, open, button, see, run, cells }) => {
    await open("query", { q: "CONSTRUCT { ?s a ?o . ex:made ex:up ?s } { { ex:ada ex:address ?s } UNION { ?s ex:name 'Cy' } ?s a ?o }" });
    await becomes(() => page.locator(".edge.inferred").count(), 2);
    await button("Table").click();
    await becomes(() => button("inferred").count(), 2);
    await page.getByRole("row", { name: /Address/ }).getByRole("button").click();
    await see("by rule rdfs3");
    await page.keyboard.press("Escape");

    await page.getByLabel("Inferred", { exact: true }).uncheck();
    await see("Inferred has been switched since");
    await run("SELECT ?type { ex:cy a ?type }");
    await becomes(() => cells(1), ["ex:Person"]);
    await page.reload();
    await becomes(() => cells(1), ["ex:Person"]);

    await open("explore", { iri: `${EX}Agent` });
    await becomes(() => page.locator(".edge.inferred text").allTextContents(), ["type"]); // The group of four.
  });

test("contradictions are listed with their proofs", { rules: "owl-rl" }, async ({ open, see, server, page }) => {
  await open("validate");
  await see("The store’s rules find none.");
  await server.call("update", { update: "INSERT DATA { ex:Agent owl:disjointWith ex:Town . ex:cy a ex:Town }" });
  await page.reload();
  await see("A contradiction");
  await see("by rule cax-dw");
});

test("a validation report links to its resources", async ({ page, open, button, see, texts, region, back }) => {
  await open("validate");
  await page.getByLabel("Shapes in Turtle").fill(SHAPES);
  await button("Validate").click();
  await see("The data does not conform: 1 violation, 1 warning.");
  await becomes(() => texts(".failures li"), ["Ada", "Ada has Zurnow Cross"]);
  assert.match((await texts(".entries h2"))[0], /^Violation \^ex:knows: Must have at least 1 value/);
  await region("Report").getByRole("link", { name: "Zurnow Cross" }).click();
  await becomes(() => texts("h1"), ["Zurnow Cross"]);
  await back();
  await see("The data does not conform");
  await page.reload();
  assert.equal(await page.getByLabel("Shapes in Turtle").inputValue(), SHAPES);
});

test("shapes come from files or from the store, and bad ones get their error", async ({ page, open, button, see, server, region }) => {
  await open("validate");
  await button("Validate").click();
  await see("Nothing was validated.");
  await server.call("update", { update: "INSERT DATA { GRAPH ex:shapes { ex:S sh:targetClass ex:Town ; sh:nodeKind sh:IRI } }" });
  await page.reload();
  await button("Validate").click();
  await see("The data conforms.");

  await page.getByLabel("Files of shapes").setInputFiles({ name: "mine.ttl", mimeType: "text/plain", buffer: Buffer.from(PREFIXES + SHAPES) });
  await button("Validate").click();
  await see("1 violation");
  await page.getByLabel("Shapes in Turtle").fill("ex:a ex:b ex:c .\nex:a ex:b .");
  await button("Validate").click();
  await see("shapes.ttl: line 2");
  assert.equal(await region("Report").count(), 0);
});

test("a report says when its shapes or its data have changed", async ({ page, open, button, link, see, server }) => {
  const notice = page.getByText("changed since this report");
  const validate = async () => {
    await button("Validate").click();
    await see("Missing");
    assert.ok(await notice.isHidden());
  };
  await open("validate");
  await page.getByLabel("Shapes in Turtle").fill('[] sh:targetNode ex:ada ; sh:class ex:Town ; sh:message "Fehlt"@de, "Missing"@en, "Absent"@fr .');
  await validate();
  await page.getByLabel("Shapes in Turtle").press("Space");
  await notice.waitFor();
  await validate();
  await server.call("update", { update: "INSERT DATA { ex:ada a ex:Town }" });
  await link("Overview").click();
  await see("statements");
  await link("Validate").click();
  await notice.waitFor();
});

test("each window keeps its own shapes", async ({ page, open, server }) => {
  const other = userOf(await page.context().newPage(), server.url);
  for (const [user, text] of [[{ page, open }, "# mine"], [other, "# theirs"]]) {
    await user.open("validate");
    await user.page.getByLabel("Shapes in Turtle").fill(text);
  }
  await page.reload();
  assert.equal(await page.getByLabel("Shapes in Turtle").inputValue(), "# mine");
});
