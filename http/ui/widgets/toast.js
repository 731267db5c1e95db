// Short messages at the foot of the window, about things that have no place in the view.
import { byId, html } from "../base/dom.js";

const SHOWN_MS = 5000;

/**
 * A message that stays until it is removed.
 * @param {import("../base/dom.js").Child[]} content
 */
export function lastingToast(...content) {
  return byId("toasts").appendChild(html("div", { class: "toast" }, ...content));
}

/** @param {string} text */
export function toast(text) {
  const element = lastingToast(text);
  setTimeout(() => element.remove(), SHOWN_MS);
}

/**
 * A message that stays until it is dismissed.
 * @param {import("../base/dom.js").Child[]} content
 */
export function alertToast(...content) {
  const element = lastingToast(...content, html("button", { click: () => element.remove() }, "Close"));
}

/**
 * A page that is not served over HTTPS may have no clipboard, so the user gets the text to copy.
 * @param {string} text
 * @param {string} what
 */
export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${what} has been copied.`);
  } catch {
    const field = html("input", { readonly: true, value: text, "aria-label": what });
    alertToast("Copy this:", field);
    field.focus();
    field.select();
  }
}
