// The History menu: the tabs that were closed, and the requests that were run.
import { html } from "../base/dom.js";
import { clip } from "../base/format.js";
import { recall, remember } from "../base/storage.js";
import { menu } from "../widgets/menu.js";
import { closedTabs } from "./tabs.js";

const MAX_HISTORY = 50;
const MAX_REMEMBERED_LENGTH = 20_000;

/** @returns {{text: string, time: number}[]} The latest first. */
const pastQueries = () => recall("history", []);

/** @param {string} text */
export function addToHistory(text) {
  if (text.length > MAX_REMEMBERED_LENGTH) return;
  const others = pastQueries().filter((entry) => entry.text !== text);
  remember("history", [{ text, time: Date.now() }, ...others].slice(0, MAX_HISTORY));
}

/**
 * @param {(text: string) => void} openText
 * @param {(tab: import("./tabs.js").Tab) => void} openTab
 */
export function historyMenu(openText, openTab) {
  return menu("History", () => {
    const entries = [
      ...closedTabs().filter(({ text }) => text).map((tab) =>
        ({ text: tab.text, time: Number(tab.closed), event: `Tab “${tab.name}”, closed`, choose: () => openTab(tab) })),
      ...pastQueries().map(({ text, time }) => ({ text, time, event: "Run", choose: () => openText(text) })),
    ];
    const choices = entries.sort((a, b) => b.time - a.time).map(({ text, time, event, choose }) => ({
      label: html("span", { class: "past" },
        html("code", {}, clip(text.replace(/^[ \t]*PREFIX\s+\S+\s*<\S*>/gim, "").replace(/\s+/g, " "), 160)),
        html("small", {}, `${event} ${new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`)),
      choose,
    }));
    return choices.length ? choices : ["Nothing yet."];
  });
}
