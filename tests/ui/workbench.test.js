// Drives the workbench in headless Chromium against a real server on loopback.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, afterEach, before, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";

const TOKEN = "s3cret";
const MARKUP = "<img src=x onerror=window.attacked=1><script>window.attacked=1</script>";
const SCRIPT_IRI = "javascript:window.attacked=1";
// The people are made up.
const DATA = `@prefix ex: <http://example.org/> .
  ex:ada a ex:Person ; ex:name "Ada" ; ex:knows ex:bob ; ex:address [ ex:town "Leeds" ] .
  ex:bob a ex:Person ; ex:name "Bob" ; ex:knows ex:cy .
  ex:cy a ex:Person ; ex:name "Cy" .
  ex:trap a <${SCRIPT_IRI}> ; ex:name "${MARKUP}" ; ex:sum "=1+1" ; ex:odd "a\\u0001\\t\\"b\\"\\n" .
  ${Array.from({ length: 1000 }, (_, i) => `ex:n${i} a ex:Number ; ex:value ${i} .`).join("\n")}`;
const RUNAWAY = "SELECT * { [] ex:value ?a . [] ex:value ?b . [] ex:value ?c . [] ex:value ?d FILTER (?a + ?b + ?c + ?d < 0) }";

let folder, server, url, browser, page, complaints;

before(async () => {
  folder = mkdtempSync(join(tmpdir(), "trivet-ui-"));
  const store = join(folder, "test.db");
  execFileSync(process.env.TRIVET, ["load", store, "-", "--format", "turtle"], { input: DATA, stdio: "pipe" });
  server = spawn(process.env.TRIVET, ["serve", store, "--port", "0", "--writable", "--quiet"], { env: { TRIVET_TOKEN: TOKEN } });
  const [announcement] = await once(createInterface({ input: server.stderr }), "line");
  url = /(http:\S+\/)sparql/.exec(announcement)[1];
  browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
  });
});

after(async () => {
  await browser?.close();
  server.kill();
  await once(server, "exit");
  rmSync(folder, { recursive: true });
});

beforeEach(async () => {
  page = await browser.newPage();
  complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => message.type() === "error" && !message.text().includes("status of 4") && complaints.push(message.text()));
  page.on("request", (request) => request.url().includes(url.slice(0, -1)) || complaints.push(request.url()));
});

afterEach(async () => {
  await page.close();
  assert.deepEqual(complaints, []);
});

const button = (name) => page.getByRole("button", { name, exact: true });
const see = (text) => page.getByText(text).first().waitFor();
const open = (view, parameters) => page.goto(`${url}#${view}?${new URLSearchParams(parameters)}`);
const editorText = () => page.evaluate(() => document.querySelector(".CodeMirror").CodeMirror.getValue());
const cells = (column) => page.locator(`.results td:nth-child(${column + 1})`).allTextContents();
const jobs = async () => (await fetch(`${url}queries`, { headers: { Authorization: `Bearer ${TOKEN}` } })).json();
const ask = async (query) => (await (await fetch(`${url}sparql?${new URLSearchParams({ query })}`)).json()).boolean;

async function until(condition) {
  for (let tries = 0; !(await condition()); tries++) {
    assert.ok(tries < 1000, "it never happened");
    await sleep(20);
  }
}

async function type(text) {
  await open("query", {});
  await page.locator(".CodeMirror").click();
  await page.keyboard.press("Control+A");
  await page.keyboard.type(text);
}

async function giveToken() {
  await page.locator("#token-input").fill(TOKEN);
  await page.keyboard.press("Enter");
}

test("the overview leads to a query", async () => {
  await page.goto(url);
  await page.getByRole("link", { name: /ex:Person\s*3/ }).click();
  await see("3 rows in");
  assert.deepEqual((await cells(1)).sort(), ["ex:ada", "ex:bob", "ex:cy"]);
  assert.deepEqual((await cells(2)).sort(), ["Ada", "Bob", "Cy"]);
});

test("a typed query gets its prefix, runs, is linked and is remembered", async () => {
  await type("SELECT ?n { ex:ada ex:name ?n }");
  await page.keyboard.press("Control+Enter");
  await see("1 row in");
  assert.deepEqual(await cells(1), ["Ada"]);
  assert.equal(await editorText(), "PREFIX ex: <http://example.org/>\nSELECT ?n { ex:ada ex:name ?n }");
  await page.reload();
  await see("1 row in");

  await open("query", { q: "ASK { ex:ada ex:knows ex:cy }" });
  await page.getByText("No", { exact: true }).waitFor();
  await page.getByText("History").click();
  await page.getByRole("button", { name: /SELECT \?n/ }).click();
  assert.match(await editorText(), /SELECT \?n/);
});

test("an error is marked where it is", async () => {
  await open("query", { q: 'SELECT * {\n  ?s ?p "😀" oops }' });
  await see("line 2, column 13");
  assert.equal((await page.locator(".error-mark").allTextContents()).join(""), "oops");
});

test("completion offers the most frequent first", async () => {
  const offered = () => page.locator(".CodeMirror-hint span").allTextContents();
  await type("SELECT * { ?s a ex:");
  await until(async () => (await offered()).join() === "ex:Number,ex:Person");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" ; ex:");
  await until(async () => (await offered()).slice(0, 3).join() === "ex:value,ex:name,ex:knows");
  assert.match(await editorText(), /a ex:Number ; ex:$/);
});

test("a large result is cut short openly, and scrolls to its end", async () => {
  await open("query", { q: "SELECT ?a ?b { [] ex:value ?a . [] ex:value ?b }" });
  await see("Only the first 100,000 rows");
  await page.locator(".results").evaluate((element) => (element.scrollTop = element.scrollHeight));
  await page.getByRole("cell", { name: "100,000" }).waitFor();
  assert.ok((await page.locator(".results tr").count()) < 200);
});

test("columns sort by value", async () => {
  await open("query", { q: "SELECT ?x { VALUES ?x { 10 -2 9.5 } }" });
  await button("x").click();
  assert.deepEqual(await cells(1), ["-2", "9.5", "10"]);
});

test("cancel stops the query on the server", async () => {
  await open("query", { q: RUNAWAY });
  await until(async () => (await jobs()).some(({ text }) => text.includes("?d")));
  await button("Cancel").click();
  await see("Cancelled after");
  await until(async () => !(await jobs()).length);
});

test("browsing follows edges both ways, in pages", async () => {
  await open("query", { q: "SELECT ?s { ?s ex:knows ex:bob }" });
  await page.getByRole("link", { name: "ex:ada" }).click();
  await page.getByRole("heading", { name: "Ada" }).waitFor();
  await see("Leeds");
  await page.getByRole("link", { name: "Bob", exact: true }).click();
  await page.getByRole("region", { name: "Incoming" }).getByRole("link", { name: "Ada", exact: true }).waitFor();

  await page.getByRole("searchbox", { name: /Find/ }).fill("ex:Number");
  await page.keyboard.press("Enter");
  await button("Next page").click();
  await see("11–20 of 1,000");
  await see("ex:n108");
});

test("a shortest path is drawn, and its nodes expand", async () => {
  await open("resource", { iri: "http://example.org/ada" });
  await page.getByLabel("Other end of the path").fill("ex:cy");
  await button("Shortest path").click();
  await see("2 rows in");
  assert.equal(await page.locator(".node").count(), 3);
  await button("ex:cy").locator("circle").click();
  await see("2 edges added");
  assert.equal(await page.locator(".node").count(), 5);
});

test("plans and comparisons", async () => {
  await open("query", { q: "SELECT ?n { ?a ex:knows ?b . ?b ex:name ?n }" });
  await button("Plan").click();
  await see(/2 rows in .* on the server/);
  assert.match(await page.locator(".plan").textContent(), /ex:knows/);
  await button("Compare").click();
  await see("All 6 answers agree");
  assert.equal(await page.locator(".timings .bar").count(), 6);
  assert.equal(await page.locator(".plan").count(), 2);
});

test("a link never runs an update, and Run does with the token", async () => {
  const inserted = () => ask("ASK { <urn:a> <urn:b> <urn:c> }");
  await open("query", { q: "INSERT DATA { <urn:a> <urn:b> <urn:c> }" });
  await see("has not been run");
  assert.equal(await inserted(), false);
  await button("Run").click();
  await giveToken();
  await see("Added 1 statement");
  assert.equal(await inserted(), true);

  await open("query", { q: "# SELECT\nPREFIX select: <urn:> DELETE WHERE { select:a ?p ?o }" });
  await see("has not been run");
  assert.equal(await inserted(), true);
});

test("files are uploaded, all or nothing", async () => {
  const file = (name, buffer) => ({ name, mimeType: "text/plain", buffer: Buffer.from(buffer) });
  const good = file("good.nt.gz", gzipSync("<urn:up> <urn:loaded> <urn:it> .\n"));
  await open("upload", {});
  await page.getByLabel("Files", { exact: true }).setInputFiles([good, file("bad.ttl", "<urn:a> <urn:b> .")]);
  await button("Upload").click();
  await giveToken();
  await see("Nothing was added: bad.ttl: line 1");
  assert.equal(await ask("ASK { <urn:up> ?p ?o }"), false);
  await page.getByLabel("Files", { exact: true }).setInputFiles(good);
  await button("Upload").click();
  await see("Read 1 statement and added 1");
  assert.equal(await ask("ASK { <urn:up> ?p ?o }"), true);
});

test("hostile data stays text in every view, and in a spreadsheet", async () => {
  const harmless = async () => {
    assert.equal(await page.locator('main img, main script, main a:not([href^="#"])').count(), 0);
    assert.equal(await page.evaluate(() => window.attacked), undefined);
  };
  await page.goto(url);
  await page.getByTitle(SCRIPT_IRI).waitFor();
  await harmless();
  await open("resource", { iri: "http://example.org/trap" });
  await page.getByRole("heading", { name: MARKUP }).waitFor();
  await page.getByTitle(SCRIPT_IRI).click();
  await see("ex:trap");
  await harmless();
  await open("resource", { iri: "urn:a> } #" });
  await see("is not an IRI");
  await open("query", { q: "CONSTRUCT WHERE { ex:trap ?p ?o }" });
  await button(MARKUP).waitFor();
  await harmless();
  await open("query", { q: "SELECT ?o { ex:trap ?p ?o }" });
  await see("4 rows in");
  for (const text of [MARKUP, 'a\u0001\t"b"\n']) assert.ok((await cells(1)).includes(text));
  await harmless();

  await page.getByText("Download").click();
  const [download] = await Promise.all([page.waitForEvent("download"), button("CSV for spreadsheets").click()]);
  assert.match(readFileSync(await download.path(), "utf8"), /^"?'=1\+1/m);
  assert.match((await fetch(url)).headers.get("Content-Security-Policy"), /default-src 'none'; script-src 'self';/);
});

test("every view fits a narrow window", async () => {
  await page.setViewportSize({ width: 380, height: 700 });
  const views = [["overview", {}, "ex:Person"], ["upload", {}, "Upload RDF"], ["resource", { iri: "http://example.org/ada" }, "Leeds"],
    ["query", { q: "SELECT * { ?s ?p ?o } LIMIT 5" }, "5 rows"]];
  for (const [view, parameters, text] of views) {
    await open(view, parameters);
    await see(text);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), view);
  }
});
