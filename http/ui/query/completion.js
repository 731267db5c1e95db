// The editor's list of completions: when it opens, and what a choice replaces.
import { html } from "../base/dom.js";
import { clip } from "../base/format.js";
import { contextBetween } from "../sparql/context.js";
import { declarationsIn } from "../sparql/text.js";
import { tokenize } from "../sparql/tokens.js";
import { suggest } from "./suggestions.js";

const COMPLETED = ["word", "name", "variable", "unfinishedIri"];
/** A longer text is data, and reading it at each key would make typing slow. */
const MAX_LENGTH = 200_000;

let asking = new AbortController();
/** The text for which the list on show was made. */
let listedFor = "";

/**
 * The token that is being typed, which may be empty, and the code around it. Undefined in a string,
 * a comment or a number.
 * @param {CodeMirror.Editor} editor
 */
function placeOfCursor(editor) {
  const text = editor.getValue();
  if (text.length > MAX_LENGTH) return undefined;
  const cursor = editor.indexFromPos(editor.getCursor());
  const tokens = [...tokenize(text)];
  const touched = tokens.find(({ start, end }) => start < cursor && cursor <= end);
  const isBareVariable = touched?.text === "?" && /[\s({]/.test(text[cursor - 2]);
  const isTyped = touched && (COMPLETED.includes(touched.type) || isBareVariable || (touched.type === "iri" && cursor < touched.end));
  if (touched && !isTyped && (touched.type !== "symbol" || cursor < touched.end)) return undefined;

  const { start, end } = isTyped ? touched : { start: cursor, end: cursor };
  const code = tokens.filter(({ type }) => type !== "comment");
  return {
    text, start, end, typed: text.slice(start, cursor),
    before: code.filter((token) => token.end <= start),
    after: code.filter((token) => token.start >= end),
  };
}

/**
 * Replaces the whole token, also what is after the cursor.
 * @param {CodeMirror.Editor} editor
 * @param {string} choice
 */
function insert(editor, choice) {
  const place = placeOfCursor(editor);
  if (!place) return;
  const { text, start, end } = place;
  // Spaces keep it from merging with its neighbours.
  const spaced = (text[start - 1] === "." ? " " : "") + choice + (/^\.*[\p{L}\p{N}_:%-]/u.test(text.slice(end, end + 4)) ? " " : "");
  editor.replaceRange(spaced, editor.posFromIndex(start), editor.posFromIndex(end), "complete");
  editor.focus(); // After a click, CodeMirror does this too late for a quick typist.
}

/** @param {CodeMirror.Editor} editor */
async function hint(editor) {
  asking.abort();
  const { signal } = (asking = new AbortController());
  const cursor = editor.getCursor();
  const place = placeOfCursor(editor);
  if (!place) return { list: [], from: cursor, to: cursor };
  const { typed, start, before, after } = place;
  const code = [...before, ...after];
  const variables = [...new Set(code.filter(({ type }) => type === "variable").map(({ text }) => text))];
  const found = await suggest(typed, contextBetween(before, after), { variables, declared: declarationsIn(code) }, signal);
  if (!signal.aborted) listedFor = place.text;

  // No list is shown for a finished word, as an open list captures the Enter key.
  const isKeyword = !typed.includes(":");
  const isFinished = typed === "a" || found.some(({ text }) => text === typed || (isKeyword && text.toLowerCase() === typed.toLowerCase()));
  const list = (isFinished ? [] : found).map(({ text, label = "", detail }) => ({
    text,
    hint: () => insert(editor, text),
    render(/** @type {HTMLElement} */ item) {
      item.append(html("code", {}, text), html("bdi", {}, clip(label, 60)), html("small", {}, detail));
      item.parentElement?.setAttribute("aria-label", "Completions");
    },
  }));
  return { list, from: editor.posFromIndex(start), to: cursor };
}

/**
 * A fast typist gets ahead of the list. The key then has its usual meaning, and replaces nothing.
 * @param {CodeMirror.Editor} editor
 * @param {CodeMirror.CompletionHandle} list
 */
function pickIfCurrent(editor, list) {
  if (editor.getValue() === listedFor) return list.pick();
  list.close();
  return CodeMirror.Pass;
}

/** @param {CodeMirror.Editor} editor */
export function complete(editor) {
  editor.showHint({ hint, completeSingle: false, extraKeys: { Enter: pickIfCurrent, Tab: pickIfCurrent } });
}

/**
 * Opens the list unasked, where a name is likely to be wanted.
 * @param {CodeMirror.Editor} editor
 */
export function completeIfUseful(editor) {
  const place = placeOfCursor(editor);
  if (place && (/^\p{L}.|:/u.test(place.typed) || /\sa $/.test(place.text.slice(Math.max(place.end - 3, 0), place.end)))) complete(editor);
}
