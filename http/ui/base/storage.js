// What the browser remembers. Storage may be full or switched off, and the page works regardless.

const PREFIX = "trivet.";

/** @typedef {"localStorage" | "sessionStorage"} Where */

/**
 * @template T
 * @param {string} key
 * @param {T} fallback
 * @param {Where} where
 * @returns {T}
 */
export function recall(key, fallback, where = "localStorage") {
  try {
    return JSON.parse(window[where].getItem(PREFIX + key) ?? "null") ?? fallback;
  } catch {
    return fallback;
  }
}

/**
 * Returns whether the browser took the value.
 * @param {string} key
 * @param {unknown} value Undefined removes the key.
 * @param {Where} where
 */
export function remember(key, value, where = "localStorage") {
  try {
    if (value === undefined) window[where].removeItem(PREFIX + key);
    else window[where].setItem(PREFIX + key, JSON.stringify(value));
    return true;
  } catch {
    return false;
  }
}

/** @param {string} start */
export function keysStartingWith(start) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(PREFIX + start)).map((key) => key.slice(PREFIX.length));
  } catch {
    return [];
  }
}

/**
 * Listens for what the workbench's other windows store.
 * @param {string} start
 * @param {(key: string) => void} listener
 */
export function watchKeysStartingWith(start, listener) {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX + start) && listener(key.slice(PREFIX.length)));
}
