// No text is ever lost.
import assert from "node:assert/strict";
import { EX } from "./support/data.js";
import { becomes, test, testEverywhere, userOf } from "./support/workbench.js";

const DRAFT = "SELECT ?half { # written";
const NAMES = `PREFIX ex: <${EX}>\nSELECT ?n { ex:ada ex:name ?n }`;

testEverywhere("what is typed outlasts a reload, a link and an example", async ({ page, open, write, editorText, tabNames, see, link, button }) => {
  await open("query");
  await write("");
  await page.keyboard.type(DRAFT);
  await page.reload();
  await becomes(editorText, DRAFT);

  await open("query", { q: NAMES, name: "Shared" });
  await see("1 row in");
  await link("Examples").click();
  await link("Towns by size").click();
  await see("2 rows in");
  await page.reload();
  await becomes(tabNames, ["Query 1", "Shared", "Towns by size"]);
  await button("Query 1").click();
  await becomes(editorText, DRAFT);
});

testEverywhere("Back and Forward return to the text, the tab and the rows", async ({ open, back, forward, run, write, editorText, cells, see, page, posts }) => {
  await open("query", { q: NAMES });
  await becomes(() => cells(1), ["Ada"]);
  await run("SELECT ?s { ?s ex:knows ex:bob }");
  await page.locator(".results a").waitFor();
  await write(DRAFT);
  await page.locator(".results a").click();
  await see("Mill Lane");

  const runs = () => posts("sparql").filter((request) => request.postData()?.includes("knows+ex")).length;
  const before = runs();
  await back();
  await becomes(editorText, DRAFT);
  await see("The text has been edited since");
  assert.deepEqual(await cells(1), ["Ada"]);
  assert.equal(runs(), before);
  await back();
  await becomes(editorText, NAMES);
  await forward();
  await becomes(editorText, DRAFT);
  await forward();
  await see("Mill Lane");
});

test("Back returns to a page as it was left", async ({ page, open, back, see, link }) => {
  await open("resource", { iri: `${EX}Number` });
  await page.getByRole("button", { name: "Show more (1,988 left)" }).click();
  await see("1,938 left");
  await link("ex:n1050").scrollIntoViewIfNeeded();
  const scrolled = await page.evaluate(() => scrollY);
  assert.ok(scrolled > 0);
  await link("ex:n1050").click();
  await see("ex:value");
  await back();
  await see("1,938 left");
  await becomes(() => page.evaluate(() => scrollY), scrolled);
  assert.equal(await page.locator(":focus").textContent(), "ex:n1050");
});

test("tabs are named, closed and opened again", async ({ page, open, write, button, choose, tabNames, editorText, back }) => {
  await open("query");
  await write(DRAFT);
  await button("Query 1").dblclick();
  await page.keyboard.type("Draft\n");
  await button("New tab").click();
  await becomes(tabNames, ["Draft", "Query 1"]);
  await button("Close Draft").click();
  await becomes(tabNames, ["Query 1"]);
  await page.reload();
  await choose("History", "Tab “Draft”, closed");
  await becomes(editorText, DRAFT);

  await choose("Tabs", "Close the other tabs");
  await becomes(tabNames, ["Draft"]);
  await back();
  await becomes(tabNames, ["Draft", "Query 1"]);
});

test("a query gets its prefix, is remembered, and is shared by a link", { context: { permissions: ["clipboard-read", "clipboard-write"] } },
  async ({ page, open, write, run, see, editorText, choose, button, tabNames }) => {
    await open("query");
    await write("");
    await page.keyboard.type("SELECT ?n { ex:ada ex:name ?n }");
    await page.keyboard.press("Control+Enter");
    await see("1 row in");
    assert.equal(await editorText(), NAMES);
    await button("Share").click();
    await see("has been copied");
    const shared = new URL(await page.evaluate(() => navigator.clipboard.readText()));
    assert.equal(new URLSearchParams(shared.hash.slice("#query".length)).get("q"), NAMES);

    await run("ASK { ex:ada ex:knows ex:bob }");
    await see("Yes");
    await choose("History", "SELECT ?n");
    assert.equal(await editorText(), NAMES);
    assert.deepEqual(await tabNames(), ["Query 1", "Query 2"]);
  });

test("two windows keep each other's tabs", async ({ page, open, write, button, tabNames, server }) => {
  await open("query");
  await write("# first");
  const other = userOf(await page.context().newPage(), server.url);
  await other.open("query", { q: NAMES, name: "Second" });
  await becomes(tabNames, ["Query 1", "Second"]);
  await write("# first, changed");
  await other.button("Query 1").click();
  await becomes(other.editorText, "# first, changed");
  await other.button("Close Query 1").click();
  await button("Query 1").waitFor({ state: "detached" });
});

test("the draft, history and links of version 0.1.0 still work", async ({ page, open, editorText, choose, tabNames, see }) => {
  await open("overview");
  await page.evaluate(([draft, text]) => {
    localStorage.setItem("trivet.draft", JSON.stringify(draft));
    localStorage.setItem("trivet.history", JSON.stringify([{ text, time: 1e12 }]));
  }, [DRAFT, NAMES]);
  await page.reload();
  await open("query");
  await becomes(editorText, DRAFT);
  await choose("History", "SELECT ?n");
  assert.equal(await editorText(), NAMES);
  await page.reload();
  await becomes(tabNames, ["Query 1", "Query 2"]);
  await open("class", { iri: `${EX}Town` });
  await see("2 rows in");
});

test("a tab that the browser cannot store says so", async ({ page, open, write, see }) => {
  await open("query");
  await write(`# ${"too long\n# ".repeat(600_000)}`);
  await see("this tab is not saved");
  await write(DRAFT);
  await page.getByText("this tab is not saved").waitFor({ state: "hidden" });
});

test("the text stays within reach when the server has gone", async ({ open, write, link, button, see, editorText, server }) => {
  await open("query");
  await write(NAMES);
  await link("Overview").click();
  await see("ex:Person");
  await server.stop();
  await link("Query").click();
  await button("Run").click();
  await see("The server does not answer");
  assert.equal(await editorText(), NAMES);
});
