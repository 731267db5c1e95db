// The updates that may have been applied. They are stored, as a reload or Back shows their text again.
import { recall, remember } from "../base/storage.js";

const MAX_SENT = 100;

/** @type {Set<number>} This window's, in case the browser stores nothing. */
const sentHere = new Set();

/** @returns {number[]} */
const stored = () => recall("sent-updates", []);

/**
 * An update may be too long to store a second time.
 * @param {string} text
 */
function hashOf(text) {
  let hash = 0;
  for (const character of text.trim()) hash = Math.imul(hash ^ Number(character.codePointAt(0)), 16777619);
  return hash;
}

/** @param {string} text */
export function wasSent(text) {
  const hash = hashOf(text);
  return sentHere.has(hash) || stored().includes(hash);
}

/**
 * @param {string} text
 * @param {boolean} isSent
 */
export function markSent(text, isSent) {
  const hash = hashOf(text);
  const others = stored().filter((other) => other !== hash);
  if (!isSent) sentHere.delete(hash);
  if (!remember("sent-updates", isSent ? [hash, ...others].slice(0, MAX_SENT) : others) && isSent) sentHere.add(hash);
}
