// A button that opens a list of choices.
import { fill, html, muted } from "../base/dom.js";

/** @typedef {{label: string | Node, choose: () => void}} Choice */

/**
 * @param {string} title
 * @param {() => (Choice | string)[]} entries Called at each opening. A string is a heading.
 */
export function menu(title, entries) {
  const list = html("div");
  const summary = html("summary", {}, title);
  const element = html("details", { class: "menu" }, summary, list);
  const close = () => {
    element.open = false;
    summary.focus();
  };
  /** @param {Choice | string} entry */
  const show = (entry) =>
    typeof entry === "string" ? muted(entry) : html("button", { click: () => (close(), entry.choose()) }, entry.label);

  summary.onclick = () => fill(list, ...entries().map(show));
  element.onkeydown = (event) => {
    const stops = [summary, ...list.querySelectorAll("button")];
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (!step || !element.open) return;
    event.preventDefault();
    stops.at((stops.indexOf(/** @type {HTMLElement} */ (event.target)) + step) % stops.length)?.focus();
  };
  for (const type of ["pointerdown", "focusin"])
    document.addEventListener(type, (event) => event.composedPath().includes(element) || (element.open = false));
  return element;
}
