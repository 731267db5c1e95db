// Times search and completion in the workbench, from a key to its list, against a plain lookup from
// the same page: latency.mjs PROGRAM STORE
// It needs what tests/ui/run.sh installs. The words are cut from the store's own labels.
import { launch } from "../../tests/ui/support/browsers.js";
import { serve } from "../../tests/ui/support/server.js";

const LABELS = 20;
const CLASSES = 8;

/** Runs in the page. Resolves to the milliseconds that each kind of request took. */
async function measure([labelCount, classCount]) {
  const [{ select }, { labelProperties }, { classes }] = await Promise.all(["queries", "labels", "vocabulary"].map((name) => import(`./ui/store/${name}.js`)));
  const naming = (await labelProperties()).map((iri) => `<${iri}>`).join(" ");
  const samples = await select(`SELECT ?s ?label { VALUES ?p { ${naming} } ?s ?p ?label } ORDER BY MD5(STR(?s)) LIMIT ${labelCount}`);
  const types = (await classes()).slice(0, classCount);
  const editor = document.querySelector(".CodeMirror").CodeMirror;
  const field = document.querySelector("#find input");
  const times = {};

  async function time(kind, act) {
    await new Promise((resolve) => setTimeout(resolve, 150)); // A pause in typing.
    const start = performance.now();
    await act();
    (times[kind] ??= []).push(performance.now() - start);
  }

  const appearanceOf = (selector) => new Promise((resolve, reject) => {
    setTimeout(reject, 10_000, new Error(`no ${selector} for “${field.value}” or “${editor.getValue()}”`));
    new MutationObserver((_, observer) => {
      if (!document.querySelector(selector)) return;
      observer.disconnect();
      resolve();
    }).observe(document.body, { childList: true, subtree: true });
  });

  async function search(kind, text) {
    field.value = text;
    await time(kind, () => (field.dispatchEvent(new Event("input")), appearanceOf("#find [role=option]")));
    field.dispatchEvent(new Event("blur"));
  }

  async function complete(kind, text) {
    editor.setValue(text);
    editor.execCommand("goDocEnd");
    await time(kind, () => (editor.triggerOnKeyDown(new KeyboardEvent("keydown", { keyCode: 32, ctrlKey: true })), appearanceOf(".CodeMirror-hint")));
    editor.closeHint();
  }

  for (const { s, label } of samples) {
    const [first, second = ""] = label.value.match(/\p{L}+/gu);
    await time("plain lookup", () => select(`SELECT * { ${s.source} ?p ?o } LIMIT 10`));
    await search("search, two letters", first.slice(0, 2));
    await search("search, a word", first);
    await search("search, a word and a letter", `${first} ${second.slice(0, 1)}`);
    await search("search, a whole label", label.value);
    await complete("completion, an entity", `SELECT * { ?s ?p ${first.slice(0, 4)}`);
  }
  for (const { iri } of types) {
    await complete("completion, a class", "SELECT * { ?s a ");
    await complete("completion, a class's properties", `SELECT * { ?s a <${iri}> ; `);
  }
  return times;
}

const [program, store] = process.argv.slice(2);
const server = await serve(program, store);
const browser = await launch.chromium();
try {
  const page = await browser.newPage();
  await page.goto(`${server.url}#query`);
  await page.locator(".CodeMirror").waitFor();
  const times = await page.evaluate(measure, [LABELS, CLASSES]);
  const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  console.table(Object.fromEntries(Object.entries(times).map(([kind, values]) => [kind, {
    "median ms": Math.round(median(values)),
    "slowest ms": Math.round(Math.max(...values)),
    "median / lookup": Number((median(values) / median(times["plain lookup"])).toFixed(1)),
  }])));
} finally {
  await browser.close();
  await server.stop();
}
