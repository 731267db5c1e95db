// Drawings of neighbours, of results, of paths and of the schema.
import assert from "node:assert/strict";
import { EX } from "./support/data.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

const nodeNames = (page) => page.locator(".node").evaluateAll((nodes) => nodes.map((node) => node.querySelector("tspan").textContent).sort());
const click = (node) => node.locator("circle").click();

/** The pairs of captions that cover each other. */
const overlaps = (page) => page.locator(".diagram text").evaluateAll((captions) => {
  const boxes = captions.map((caption) => ({ text: caption.textContent, box: caption.getBoundingClientRect() })).filter(({ box }) => box.width);
  return boxes.flatMap((a, index) => boxes.slice(index + 1)
    .filter((b) => Math.min(a.box.right - b.box.left, b.box.right - a.box.left, a.box.bottom - b.box.top, b.box.bottom - a.box.top) > 4)
    .map((b) => [a.text, b.text]));
});

test("thousands of edges are one node, which opens a few at a time", async ({ page, open, button, see }) => {
  await open("explore", { iri: `${EX}Number` });
  await becomes(() => nodeNames(page), ["2,000", "ex:Number"]);
  await click(button("2,000 incoming edges of rdf:type"));
  await see("8 of these 2,000 edges are drawn");
  await click(button("2,000 incoming edges of rdf:type"));
  await see("16 of these 2,000 edges are drawn");
  assert.equal(new Set(await nodeNames(page)).size, 18);
  assert.deepEqual(await overlaps(page), []);
});

test("a large result is grouped too", async ({ page, open, button, see }) => {
  await open("query", { q: "CONSTRUCT WHERE { ?n a ex:Number ; ex:value ?v }" });
  await button("Graph").click();
  await see("0 of 4,000 triples are drawn");
  await click(button("2,000 incoming edges of rdf:type"));
  await becomes(() => page.locator(".node").count(), 2 + 8 + 8);
});

test("nodes are opened, dragged and removed, and Back returns to the drawing", async ({ page, open, button, see, back }) => {
  await open("explore", { iri: `${EX}cy` });
  await becomes(() => nodeNames(page), ["Bob", "Cy", "Dee", "ex:Person"]);
  await click(button("Bob"));
  await becomes(() => nodeNames(page), ["Ada", "Bob", "Cy", "Dee", "ex:Person"]);

  const circle = button("Dee").locator("circle");
  await circle.hover();
  const before = await circle.boundingBox();
  await page.mouse.down();
  await page.mouse.move(before.x + before.width / 2 - 60, before.y + before.height / 2, { steps: 3 });
  await page.mouse.up();
  assert.equal(Math.round(before.x - (await circle.boundingBox()).x), 60);

  await page.locator(".details").getByRole("link", { name: "Bob" }).click();
  await see("Outgoing");
  await back();
  await button("Remove").click();
  await becomes(() => nodeNames(page), ["Cy", "Dee", "ex:Person"]);
});

testEverywhere("two resources are picked by name, and the paths between them shown", async ({ page, open, button, see, texts }) => {
  await open("explore");
  await page.getByLabel("From", { exact: true }).fill("ada");
  await page.getByLabel("To", { exact: true }).fill("ex:cy");
  await button("Draw").click();
  await see("2 shortest paths of 2 steps");
  await becomes(async () => (await texts(".paths li")).sort(), ["Ada —ex:knows→ Bob —ex:knows→ Cy", "Ada —ex:knows→ Dee —ex:knows→ Cy"]);
  assert.deepEqual(await nodeNames(page), ["Ada", "Bob", "Cy", "Dee"]);

  await page.locator(".choices a", { hasText: "ex:knows" }).click();
  await becomes(() => texts(".verdict"), ["There is no path from Ada to Cy without rdf:type or ex:knows."]);
  await page.locator(".choices a", { hasText: "rdf:type" }).click();
  await becomes(() => texts(".paths li"), ["Ada —rdf:type→ ex:Person ←rdf:type— Cy"]);
});

test("the ends of a path are picked in the drawing", async ({ open, button, link, see }) => {
  await open("explore", { iri: `${EX}bob` });
  await click(button("Cy"));
  await button("Dee").waitFor();
  await button("Paths from here").click();
  await click(button("Ada"));
  await link("Paths to here").click();
  await see("2 shortest paths of 2 steps");
});

test("there is a clear word when there is no path", async ({ page, open, button, see, texts }) => {
  await open("explore", { iri: `${EX}cy`, to: `${EX}ada`, directed: "" });
  await becomes(() => texts(".verdict"), ["There is no path from Cy to Ada that follows the arrows without rdf:type."]);
  await open("explore", { iri: `${EX}cy`, to: `${EX}cy` });
  await see("Both ends are the same resource.");
  await open("explore", { iri: `${EX}cy`, to: `${EX}nobody` });
  await see("is not the subject or object of any statement");
  await page.getByLabel("To", { exact: true }).fill("no such name");
  await button("Draw").click();
  await see("Nothing is called “no such name”.");
});

test("the schema has the classes and the properties between them, with counts", async ({ page, open, button, texts, link, see }) => {
  await open("schema");
  await button("Number 2,000").waitFor();
  assert.deepEqual((await page.locator(".edge text").allTextContents()).sort(), ["knows 4", "livesIn 1", "someValuesFrom 1", "subClassOf 2"]);
  assert.deepEqual(await overlaps(page), []);
  await click(button("Person 4"));
  assert.ok((await texts(".usage li")).includes("ex:livesIn 1 → ex:Town"));
  await link("Its neighbours").click();
  await becomes(() => nodeNames(page), ["Person", "Town"]);
  await link("ex:knows").click();
  await see("4 rows in");
});

test("a drawing that Back returns to says that the store has changed", async ({ page, open, back, button, see, server }) => {
  await open("explore", { iri: `${EX}dee` });
  await becomes(() => nodeNames(page), ["Ada", "Cy", "Dee", "ex:Person"]);
  await open("upload");
  await see("Upload RDF");
  await server.call("update", { update: "DELETE DATA { ex:dee ex:knows ex:cy }" });
  await back();
  await button("Draw it again").click();
  await becomes(() => nodeNames(page), ["Ada", "Dee", "ex:Person"]);
});
