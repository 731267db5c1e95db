// Every view with axe-core, in a narrow window, and by the keyboard alone.
import assert from "node:assert/strict";
import axe from "axe-core";
import { EX } from "./support/data.js";
import { TOKEN } from "./support/server.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

const query = (q) => ({ open }) => open("query", { q });
const press = (name) => ({ button }) => button(name).first().click();

/** Each state of the page: the steps that lead to it from the one before, and something that it shows. */
const STATES = [
  ["overview", [({ open }) => open("overview")], ".ranking .label, .ranking .name"],
  ["suggestions", [({ page }) => page.getByRole("combobox").fill("as")], "[role=option] .types *"],
  ["search", [({ page }) => page.keyboard.press("Enter")], ".hits"],
  ["resource", [({ open }) => open("resource", { iri: `${EX}ada` })], "button.inferred"],
  ["proof", [press("inferred")], ".proof li"],
  ["place", [({ open }) => open("resource", { iri: `${EX}t1` })], ".map .feature"],
  ["restrictions", [({ open }) => open("resource", { iri: `${EX}Lease` })], ".expression"],
  ["neighbours", [({ open }) => open("explore", { iri: `${EX}bob` })], ".details .inner li"],
  ["paths", [({ open }) => open("explore", { iri: `${EX}ada`, to: `${EX}cy` })], ".paths"],
  ["schema", [({ open }) => open("schema", { iri: `${EX}Person` })], ".usage li"],
  ["examples", [({ open }) => open("examples")], ".tags"],
  ["report", [({ open }) => open("validate"), ({ page }) => page.locator("textarea").fill("[] sh:targetClass ex:Town ; sh:class ex:City ."), press("Validate")], ".failures li"],
  ["upload", [({ open }) => open("upload")], "input[placeholder^=https]"],
  ["table", [query(`SELECT ?town ?size ?at { ?town ex:population ?size ; geo:hasGeometry/geo:asWKT ?at }${"\n# A long query.".repeat(30)}`)], ".results a"],
  ["map", [press("Map"), press("Next row")], ".details dl"],
  ["chart", [press("Chart")], "canvas"],
  ["plan", [press("Plan")], ".plan"],
  ["comparison", [press("Compare")], ".timings"],
  ["history", [({ page }) => page.getByText("History").click()], ".past"],
  ["drawing", [query("DESCRIBE ex:ada")], ".node"],
  ["why empty", [query("SELECT * { ?s a ex:person }")], ".correction"],
  ["error", [query("SELECT * { ?s a ex:")], ".error-mark"],
  ["completion", [({ page }) => page.keyboard.press("Control+End"), ({ page }) => page.keyboard.press("Control+Space")], ".CodeMirror-hint"],
  ["token", [({ run }) => run("CLEAR ALL")], "dialog[open]"],
];

async function* eachState(user) {
  for (const [name, steps, selector] of STATES) {
    for (const step of steps) await step(user);
    await user.page.locator(selector).first().waitFor();
    await user.settled();
    yield name;
  }
}

const NARROW = { width: 400, height: 800 };

for (const [setting, options] of Object.entries({
  "light": {},
  "dark": { context: { colorScheme: "dark" } },
  "400 px wide": { context: { viewport: NARROW } },
  "dark and 400 px wide, behind a proxy": { context: { colorScheme: "dark", viewport: NARROW }, behindProxy: true },
  "Firefox": { browser: "firefox" },
})) {
  test(`every view passes axe-core and fits the window (${setting})`, { rules: "rdfs", ...options }, async (user) => {
    const { page } = user;
    const faults = [];
    await page.addInitScript(axe.source);
    for await (const state of eachState(user)) {
      const { violations } = await page.evaluate(() => window.axe.run({ preload: false, resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      faults.push(...serious.map(({ id, nodes }) => `${state}: ${id} at ${nodes[0].html.slice(0, 150)}: ${nodes[0].failureSummary}`));
      const strays = await page.locator("html, .menu[open] > div, .popup, .CodeMirror-hints, dialog").evaluateAll((elements) => elements.filter((element) => {
        const { left, right } = element.getBoundingClientRect();
        return left < 0 || Math.max(right, element.scrollWidth) > innerWidth;
      }).map(({ className, tagName }) => className || tagName));
      faults.push(...strays.map((name) => `${state}: ${name} is wider than the window`));
    }
    assert.deepEqual(faults, []);
  });
}

testEverywhere("the keyboard leaves the editor, and works its tabs, menus and results", async ({ page, open, see, button, tabTo, tabNames, cells, texts }) => {
  const { keyboard } = page;
  await open("query", { q: "SELECT ?town ?size ?at { ?town ex:population ?size ; geo:hasGeometry/geo:asWKT ?at }" });
  await see("2 rows in");
  await keyboard.press("Tab");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Run");
  await keyboard.press("Shift+Tab");
  await keyboard.press("Shift+Tab");
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "Tabs");
  for (const key of ["Enter", "ArrowDown", "Enter"]) await keyboard.press(key);
  await keyboard.type("Towns");
  await keyboard.press("Enter");
  assert.deepEqual(await tabNames(), ["Towns"]);

  await tabTo(button("size"));
  await keyboard.press("Enter");
  await becomes(() => cells(2), ["300", "1200"]);
  for (let presses = 0; presses < 4; presses++) await keyboard.press("Shift+Tab");
  await keyboard.press("Enter");
  await tabTo(button("Next row"));
  await keyboard.press("Enter");
  await becomes(async () => (await texts(".details dd")).length, 2);
});

test("the keyboard works the other views", { rules: "rdfs" }, async ({ page, open, see, button, link, tabTo, texts }) => {
  const { keyboard } = page;
  const activate = async (locator) => {
    await tabTo(locator);
    await keyboard.press("Enter");
  };
  await open("overview");
  await see("ex:Person");
  await keyboard.press("/");
  await keyboard.type("ex:cy\n");
  await activate(button("inferred"));
  await see("by rule rdfs9");
  await keyboard.press("Escape");

  await activate(link("Draw"));
  await tabTo(button("Cy"));
  for (const key of ["ArrowLeft", "Enter"]) await keyboard.press(key);
  await button("Ada").waitFor();
  await activate(button("Paths from here"));
  await see("Now choose the node at the other end");

  await activate(link("Schema"));
  await activate(button("Number 2,000"));
  await activate(link("2,000 instances"));
  await see("100 rows in");

  await open("validate");
  await tabTo(page.getByLabel("Shapes in Turtle"));
  await keyboard.type("[] sh:targetNode ex:cy ; sh:class ex:Town .");
  await activate(button("Validate"));
  await activate(link("Cy"));
  await becomes(() => texts("h1"), ["Cy"]);

  await activate(link("Examples"));
  await activate(link("Towns by size"));
  await see("2 rows in");

  await activate(link("Upload"));
  const choosing = page.waitForEvent("filechooser");
  await tabTo(page.getByLabel("Files", { exact: true }));
  await keyboard.press("Space");
  await (await choosing).setFiles({ name: "a.nt", mimeType: "text/plain", buffer: Buffer.from("<urn:a> <urn:b> <urn:c> .\n") });
  await activate(button("Upload"));
  await page.getByRole("dialog").waitFor();
  await keyboard.type(`${TOKEN}\n`);
  await see("Read 1 statement and added 1.");
});
