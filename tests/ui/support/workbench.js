// Tests that drive the page as a user would. Each has a store, a server and a browser profile of its
// own, and fails if the page throws, breaks its policy, or calls any other address.
import assert from "node:assert/strict";
import { after, test as nodeTest } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { launch } from "./browsers.js";
import { TOKEN, startServer } from "./server.js";

const PATIENCE_MS = 30_000; // Before a test gives up on what must happen; never a measurement.

const browsers = new Map();
after(() => Promise.allSettled([...browsers.values()].map(async (browser) => (await browser).close())));

/** Retries the assertions until they hold. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(20)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** Waits until what is read equals, or matches, what is expected. */
export const becomes = (read, expected) =>
  eventually(async () => (expected instanceof RegExp ? assert.match(await read(), expected) : assert.deepEqual(await read(), expected)));

/** The things that a user does and sees. */
export function userOf(page, url) {
  const user = {
    page,
    open: (view, parameters = {}) => page.goto(`${url}#${view}?${new URLSearchParams(parameters)}`),
    back: () => page.evaluate(() => history.back()),
    forward: () => page.evaluate(() => history.forward()),
    see: (text) => page.getByText(text).filter({ visible: true }).first().waitFor(),
    button: (name) => page.getByRole("button", { name, exact: true }),
    link: (name) => page.getByRole("link", { name, exact: true }),
    region: (name) => page.getByRole("region", { name, exact: true }),
    /** As the user sees them: of an IRI, the label or the name, whichever is shown. */
    texts: async (selector) => (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim()),
    /** A column of the result's table, from 1. */
    cells: (column) => page.locator(`.results tbody td:nth-child(${column + 1})`).evaluateAll((cells) =>
      cells.map((cell) => (cell.querySelector(".named > :first-child, bdi") ?? cell).textContent)),
    editorText: () => page.locator(".CodeMirror").evaluate((element) => element.CodeMirror.getValue()),
    tabNames: () => user.texts(".tab-bar li > button:not(.close)"),
    /** Replaces the editor's text, as pasting would. */
    write: (text) => page.locator(".CodeMirror").evaluate(({ CodeMirror: editor }, text) => {
      editor.setValue(text);
      editor.focus();
      editor.execCommand("goDocEnd");
    }, text),
    async run(text) {
      await user.write(text);
      await user.button("Run").click();
    },
    async choose(menu, choice) {
      await page.locator("summary", { hasText: menu }).click();
      await page.getByRole("button", { name: choice }).first().click();
    },
    async giveToken(token = TOKEN) {
      await page.locator("#token-input").fill(token);
      await page.keyboard.press("Enter");
    },
    /** Presses Tab until the element has the focus. */
    async tabTo(locator) {
      await locator.waitFor();
      for (let presses = 0; !(await locator.evaluate((element) => element === document.activeElement)); presses++) {
        assert.ok(presses < 150, `the keyboard does not reach ${locator}`);
        await page.keyboard.press("Tab");
      }
    },
    settled: () => becomes(() => page.locator("[aria-busy]").count(), 0),
  };
  return user;
}

async function drive(t, { browser = "chromium", context: contextOptions, ...store }, scenario) {
  if (!browsers.has(browser)) browsers.set(browser, launch[browser]());
  const context = await (await browsers.get(browser)).newContext({ locale: "en-GB", ...contextOptions });
  t.after(() => context.close());
  const server = await startServer(store);
  t.after(() => server.stop());

  const complaints = [];
  const requests = [];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("weberror", (event) => complaints.push(event.error().stack));
  context.on("console", (message) => {
    if (message.type() === "error" && !/status of 4|net::ERR_/.test(message.text())) complaints.push(message.text());
  });
  context.on("request", (request) => {
    if (request.url().replace(/^blob:.*/, server.url).startsWith(server.url)) requests.push(request);
    else complaints.push(`a request for ${request.url()}`);
  });
  /** The POSTs to a route so far. */
  const posts = (route) => requests.filter((request) => request.method() === "POST" && request.url().startsWith(server.url + route));
  await scenario({ ...userOf(await context.newPage(), server.url), server, posts });
  assert.deepEqual(complaints, []);
}

/** In Chromium. The options are those of `startServer`, and `context` for the browser's. */
export function test(name, options, scenario) {
  nodeTest(name, { timeout: 10 * PATIENCE_MS }, (t) => (scenario ? drive(t, options, scenario) : drive(t, {}, options)));
}

/** Also in Firefox, and behind a proxy with a path prefix. */
export function testEverywhere(name, options, scenario) {
  if (!scenario) return testEverywhere(name, {}, options);
  test(name, options, scenario);
  test(`${name} (Firefox)`, { ...options, browser: "firefox" }, scenario);
  test(`${name} (behind a proxy)`, { ...options, behindProxy: true }, scenario);
}
