// Completion in the editor. In these texts, ▮ is the cursor.
import assert from "node:assert/strict";
import { DATA } from "./support/data.js";
import { becomes, test, testEverywhere } from "./support/workbench.js";

const offered = (page) => page.locator(".CodeMirror-hint code").allTextContents();

/** What Ctrl-Space offers, each with the text that choosing it leaves. */
function choicesAt(page, marked) {
  return page.locator(".CodeMirror").evaluate(async ({ CodeMirror: editor }, marked) => {
    function reset() {
      editor.closeHint();
      editor.setValue(marked.replace("▮", ""));
      editor.setCursor(editor.posFromIndex(marked.indexOf("▮")));
    }
    reset();
    editor.triggerOnKeyDown(new KeyboardEvent("keydown", { keyCode: 32, ctrlKey: true }));
    const { list } = await editor.state.completionActive.options.hint(editor);
    return list.map((choice) => {
      reset();
      choice.hint();
      return { choice: choice.text, text: editor.getValue() };
    });
  }, marked);
}

testEverywhere("completion offers classes, then the class's own properties, then entities by label", async ({ page, open, write, editorText, cells }) => {
  await open("query");
  await write("");
  await page.keyboard.type("SELECT ?s { ?s a ex:");
  await becomes(() => offered(page), ["ex:Number", "ex:Person", "ex:Town"]);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  await page.keyboard.type(" ; ex:");
  await becomes(async () => (await offered(page)).sort(), ["ex:address", "ex:knows", "ex:livesIn", "ex:name", "ex:steps"]);
  await page.keyboard.insertText("liv");
  await becomes(() => offered(page), ["ex:livesIn"]);
  await page.keyboard.press("Tab");
  await page.keyboard.type(" zurnow_cr");
  await becomes(() => offered(page), ["ex:t1"]);
  await page.locator(".CodeMirror-hint").click();
  await page.keyboard.type(" }");
  assert.match(await editorText(), /^PREFIX ex: .*\nSELECT \?s \{ \?s a ex:Person ; ex:livesIn ex:t1 \}$/);
  await page.keyboard.press("Control+Enter");
  await becomes(() => cells(1), ["Ada"]);
});

test("Enter does not take a choice that the user has typed past", async ({ page, open, write, editorText }) => {
  await open("query");
  await write("");
  await page.keyboard.type("SELECT * { ?s ?p ad");
  await becomes(() => offered(page), ["ex:ada", "ex:address"]);
  await page.route("**/sparql", () => {}); // The next list never comes.
  await page.keyboard.type("x\n");
  assert.match(await editorText(), /\?p adx\n\s*$/);
});

test("the context is read from the whole query", async ({ page, open }) => {
  await open("query");
  for (const [marked, expected] of [
    ["SELECT * { ?t ex:▮ ?x . ?t a ex:Town }", ["ex:population"]],
    ["SELECT * { ?t a ex:Town OPTIONAL { ?t ex:▮", ["ex:population"]],
    ["SELECT * { { ?t a ex:Town } UNION { ?t a ex:Number ; ex:▮ } }", ["ex:value"]],
    ["SELECT * { ?p ex:livesIn ?t . FILTER (?p != ?t) ?t ex:▮ }", ["ex:population"]],
    ["SELECT * { ?p ex:address [ ex:st▮ ] }", ["ex:street"]],
    ["SELECT * { ex:n7 ex:▮ }", ["ex:value"]],
    ["CONSTRUCT { ?t ex:▮ } WHERE { ?t a ex:Town }", ["ex:population"]],
    ["PREFIX : <http://example.org/> SELECT * { ?t a :Town ; :▮ }", [":population"]],
    ["SELECT * { ?s has_par▮ }", []],
    ["SELECT * { Zürn▮", ["ex:t1"]],
    ["SELECT * { ?s a fals▮", []],
    ["SELECT * { ?town ?p ?o FILTER (?t▮", ["?town"]],
    ["SELECT * { ?s ?p ?o } LI▮", ["LIMIT"]],
    ['SELECT * { ?s ?p "ex:▮', []],
    ["SELECT * { # ex:▮", []],
    ["PREFIX ex▮", []],
  ]) assert.deepEqual((await choicesAt(page, marked)).map(({ choice }) => choice), expected, marked);
});

const AWKWARD = `${DATA} ex:odd a <http://example.org/a(b)>, <http://example.org/dot.>, <http://example.org/-x>, <http://example.org/50%25>, <urn:x:é×> ;
  <http://example.org/p~q> <http://example.org/it's> ; <http://other.example/ns#1st> 1 . <http://example.org/it's> rdfs:label "odd \\"one\\" > }" .`;

test("whatever is chosen parses", { data: AWKWARD }, async ({ page, open, server }) => {
  /** The error, which for a whole query is none. */
  const parse = async (query) => {
    const reply = await server.call("sparql", { query, explain: "true" });
    return reply.ok ? "" : reply.text();
  };
  await open("query");
  for (const marked of [
    "SELECT * { ?s a ▮ }",
    "SELECT * { ex:odd ▮?o }",
    "SELECT * { ?s ?p odd▮ }",
    "SELECT * { ?s ex:kn▮ows_not ?o }",
    "SELECT * { ?s a <http://example.org/▮ }",
    "SELECT * { ?s a <http://example.org/P▮x> }",
    "SELECT * { ?s ?p ?o.odd▮ ?q ?r }",
    'SELECT * { ?s ?p "1"^^xsd:d▮ }',
    "PREFIX ex: <urn:taken:> SELECT * { ?s a Pers▮ }",
    "SELECT * { ?s ?p ?o FILTER (?s = ashb▮) }",
    "SEL▮", "SELECT ▮", "SELECT * ▮", "SELECT * { ?s ?p ?o } ▮", "SELECT * { ?s ?p ?o } ORDER BY ▮", "SELECT * { ▮", "SELECT * { ?s ?p ?o ▮", "SELECT * { FILTER (ST▮",
  ]) {
    const choices = await choicesAt(page, marked);
    assert.ok(choices.length, marked);
    for (const { choice, text } of choices) {
      // If the text stops at the cursor, all that may be wrong is that the rest is missing.
      assert.match(await parse(text), marked.endsWith("▮") ? /^$|found end of text/ : /^$/, text);
      const prefix = /^\w+:/.exec(choice)?.[0];
      assert.ok(text.includes(choice) && (!prefix || text.includes(`PREFIX ${prefix}`)), text);
    }
  }
});
