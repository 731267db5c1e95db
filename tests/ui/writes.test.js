// One action is one request, and a refusal loses nothing.
import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { RUNAWAY } from "./support/data.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

// Each time that these are applied, they add a statement.
const UPDATE = "INSERT DATA { [] <urn:b> <urn:c> }";
const file = (name, content) => ({ name, mimeType: "text/plain", buffer: Buffer.from(content) });
const BLANK = file("blank.nt.gz", gzipSync("_:x <urn:b> <urn:c> .\n"));

const timesApplied = async (server) =>
  Number((await (await server.call("sparql", { query: "SELECT (COUNT(*) AS ?n) { ?s <urn:b> <urn:c> }" })).json()).results.bindings[0].n.value);
const chosenFiles = (page) => page.getByLabel("Files", { exact: true }).evaluate(({ files }) => [...files].map(({ name }) => name));

testEverywhere("an update is sent once, however often Run is pressed", async ({ page, open, run, write, button, see, giveToken, server, posts }) => {
  await open("query");
  await run("INSERT DATA { <urn:a> <urn:a> <urn:a> }");
  await giveToken();
  await see("Added 1 statement and removed 0.");

  await write(UPDATE);
  await page.keyboard.press("Control+Enter");
  await page.keyboard.press("Control+Enter");
  await button("Run").dblclick();
  await see("Added 1 statement and removed 0.");
  await button("Run").click();
  await see("This update has already been sent.");
  assert.deepEqual([await timesApplied(server), posts("update").length], [1, 2]);

  await button("Send it again").click();
  await see("Applied in");
  assert.equal(await timesApplied(server), 2);
});

test("a link never runs an update, and neither does a reload", async ({ page, open, see, button, giveToken, server }) => {
  await open("query", { q: UPDATE });
  await see("has not been run");
  await button("Plan").click();
  await see("Only a query can be planned");
  assert.equal(await timesApplied(server), 0);
  await button("Run").click();
  await giveToken();
  await see("Added 1 statement");
  await page.reload();
  await see("already been sent");

  await open("query", { q: '# SELECT\nVERSION "1.2" PREFIX select: <urn:> DELETE WHERE { ?s select:b ?o }', name: "Disguised" });
  await button("Disguised").waitFor();
  await see("has not been run");
  assert.equal(await timesApplied(server), 1);
});

test("an update that Back returns to is known to have been sent", async ({ open, run, see, back, button, giveToken, cells, server }) => {
  await open("query");
  await run(UPDATE);
  await giveToken();
  await see("Added 1 statement");
  await run("SELECT ?n { ex:ada ex:name ?n }");
  await becomes(() => cells(1), ["Ada"]);
  await back();
  await see("already been sent");
  await button("Run").click();
  assert.deepEqual([await timesApplied(server), await cells(1)], [1, []]);
});

test("an update's result says what changed, and what did not", { rules: "rdfs" }, async ({ open, run, see, giveToken }) => {
  await open("query");
  await run("DELETE DATA { ex:ada a ex:Agent }");
  await giveToken();
  await see("The store is as it was.");
  await see("is inferred, so it stays");
  await run("INSERT DATA { ex:a ex:b }");
  await see("Nothing was changed.");
});

test("a cancelled update is not said to have failed, and is not sent again unasked", async ({ open, run, button, see, giveToken, server, posts }) => {
  await open("query");
  await run(RUNAWAY.replace("SELECT *", "INSERT { ex:a ex:b ?a } WHERE"));
  await giveToken();
  await becomes(async () => (await server.jobs()).some(({ text }) => text.includes("?d")), true);
  await button("Cancel").click();
  await see("either whole or not at all");
  await button("Run").click();
  await see("already been sent");
  assert.equal(posts("update").length, 1);
});

testEverywhere("an upload is sent once, and is all or nothing", async ({ page, open, button, see, giveToken, server, posts }) => {
  await open("upload");
  await page.getByLabel("Files", { exact: true }).setInputFiles([BLANK, file("bad.ttl", "<urn:a> <urn:b> .")]);
  await button("Upload").click();
  await giveToken();
  await see(/bad.ttl: line 1[^]*Nothing was changed/);
  assert.deepEqual([await timesApplied(server), await chosenFiles(page)], [0, ["blank.nt.gz", "bad.ttl"]]);

  await page.getByLabel("Files", { exact: true }).setInputFiles(BLANK);
  await button("Upload").dblclick();
  await see("Read 1 statement and added 1.");
  await button("Upload").click();
  await see("Read 1 statement and added 1.");
  assert.deepEqual([await timesApplied(server), posts("store").length], [1, 2]);
});

testEverywhere("a missing and a wrong token each have their message", async ({ page, open, run, button, see, giveToken, editorText, server, posts }) => {
  await open("query");
  await run(UPDATE);
  await page.getByRole("dialog").getByText("This needs the server’s token.").waitFor();
  await button("Close").click();
  await see("This needs the server’s token. Nothing was sent.");

  await button("Run").click();
  await giveToken("guess");
  await page.getByRole("dialog").getByText("it is wrong").waitFor();
  await button("Close").click();
  await see("it is wrong. Nothing was sent.");
  assert.deepEqual([await editorText(), posts("update").length], [UPDATE, 0]);

  await button("Run").click();
  await giveToken();
  await see("Added 1 statement");
  assert.equal(await timesApplied(server), 1);
});

test("a read-only server says so, and the input stays", { flags: [] }, async ({ page, open, run, button, see, editorText }) => {
  await open("query");
  await run(UPDATE);
  await see(/read-only.*Nothing was sent/);
  assert.equal(await editorText(), UPDATE);

  await open("upload");
  await page.getByLabel("Files", { exact: true }).setInputFiles(BLANK);
  await button("Upload").click();
  await see(/read-only.*Nothing was sent/);
  assert.deepEqual(await chosenFiles(page), ["blank.nt.gz"]);
});

test("a private server's link opens once the token is given", { flags: ["--private"] }, async ({ open, button, see, giveToken }) => {
  await open("query", { q: "SELECT ?n { ex:ada ex:name ?n }" });
  await button("Close").click();
  await button("Try again").click();
  await giveToken();
  await see("1 row in");
});
