// The editor's tabs, as the browser keeps them. Each has its own key, so that two windows never
// overwrite each other's.
import { warnOnLeaving } from "../base/async.js";
import { keysStartingWith, recall, remember, watchKeysStartingWith } from "../base/storage.js";

const KEY = "tab.";
const MAX_CLOSED = 100;

/**
 * @typedef {object} Tab
 * @property {string} id
 * @property {string} name
 * @property {string} text
 * @property {boolean} [asserted] Its queries leave out what rules conclude.
 * @property {number} opened The time, which gives the tabs their order.
 * @property {number} [closed] A closed tab is kept, so that it can be opened again.
 */

/** @type {Map<string, Tab>} */
const tabs = new Map();
/** @type {Map<Tab, AbortController>} Those that the browser has refused to store. */
const unsaved = new Map();
let onChange = () => {};

/** @param {() => void} listener Called when a tab has changed, in this window or another. */
export function watchTabs(listener) {
  onChange = listener;
}

export const openTabs = () => [...tabs.values()].filter(({ closed }) => !closed).sort((a, b) => a.opened - b.opened);

/** The latest first, and the empty ones last, so that they are the first to be forgotten. */
export const closedTabs = () => [...tabs.values()].filter(({ closed }) => closed)
  .sort((a, b) => Number(!a.text) - Number(!b.text) || Number(b.closed) - Number(a.closed));

/** @param {string} id */
export const findTab = (id) => tabs.get(id);

/** @param {Tab} tab */
export const isSaved = (tab) => !unsaved.has(tab);

/**
 * @param {Tab} tab
 * @param {Partial<Tab>} changes
 */
export function changeTab(tab, changes) {
  unsaved.get(tab)?.abort();
  unsaved.delete(tab);
  if (!remember(KEY + tab.id, Object.assign(tab, changes))) {
    const warning = new AbortController();
    unsaved.set(tab, warning);
    warnOnLeaving(warning.signal);
  }
  onChange();
}

/**
 * @param {string} text
 * @param {string | null} [name]
 */
export function createTab(text, name) {
  const open = openTabs();
  for (let number = 1; !name; number++) name = open.some((tab) => tab.name === `Query ${number}`) ? "" : `Query ${number}`;
  const id = crypto.getRandomValues(new BigUint64Array(1))[0].toString(36);
  const tab = { id, name, text, opened: Math.max(Date.now(), (open.at(-1)?.opened ?? 0) + 1) };
  tabs.set(id, tab);
  changeTab(tab, {});
  return tab;
}

/** @param {Tab[]} closing */
export function closeTabs(closing) {
  for (const tab of closing) changeTab(tab, { closed: Date.now() });
  for (const { id } of closedTabs().slice(Math.max(MAX_CLOSED, closing.length))) {
    tabs.delete(id);
    remember(KEY + id, undefined);
  }
}

/** @param {string} key */
function load(key) {
  const id = key.slice(KEY.length);
  const stored = recall(key, /** @type {Tab | undefined} */ (undefined));
  const known = tabs.get(id);
  // What another window has removed stays here while it is open, and is stored with its next change.
  if (typeof stored?.text === "string") tabs.set(id, Object.assign(known ?? stored, { closed: undefined, ...stored }));
  else if (known?.closed) tabs.delete(id);
}

keysStartingWith(KEY).forEach(load);
watchKeysStartingWith(KEY, (key) => {
  load(key);
  onChange();
});

// Version 0.1.0 kept one text, as its draft.
const draft = recall("draft", "");
if (draft && isSaved(createTab(draft))) remember("draft", undefined);
