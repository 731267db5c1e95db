// What updates and uploads share.
import { warnOnLeaving } from "../base/async.js";
import { html } from "../base/dom.js";
import { counted, spellCount } from "../base/format.js";
import { info, refresh } from "./info.js";
import { Refusal, request } from "./server.js";

export const READ_ONLY = "This server is read-only. Start it with --writable to allow changes.";

/** @typedef {{read?: number, added: number, removed: number, warnings?: string[]}} Changes */

/** The write was sent and no answer came, so the store may have changed. */
export class UnknownOutcome extends Error {}

/**
 * Sends a write once. The right to write is settled first, so that no write is sent again for a token.
 * @param {() => Promise<Changes>} send
 * @param {AbortSignal} signal
 */
export async function write(send, signal) {
  try {
    await refresh(signal);
    if (!info.writable) throw new Error(READ_ONLY);
    if (info.hasToken) await request("queries", { signal }); // It takes the same token, and changes nothing.
    signal.throwIfAborted();
  } catch (error) {
    throw new Error(`${signal.aborted ? "Cancelled." : /** @type {Error} */ (error).message} Nothing was sent.`, { cause: error });
  }

  const sending = new AbortController();
  warnOnLeaving(sending.signal);
  try {
    return await send();
  } catch (error) {
    // A higher status may come from a proxy that has given up waiting, which does not undo the write.
    if (error instanceof Refusal && error.status < 500) throw new Error(`${error.message}\nNothing was changed.`, { cause: error });
    const interruption = signal.aborted ? "Cancelled" : "The connection broke";
    const cause = error instanceof Refusal ? error.message : `${interruption} before the server answered.`;
    throw new UnknownOutcome(`${cause}\nThe change was made either whole or not at all: look before you repeat it.`);
  } finally {
    sending.abort();
    await refresh().catch(() => {});
  }
}

/** @param {Changes} changes */
export function showChanges({ read, added, removed, warnings = [] }) {
  const text = read === undefined
    ? `Added ${counted(added, "statement")} and removed ${spellCount(removed)}.`
    : `Read ${counted(read, "statement")} and added ${spellCount(added)}.`;
  return html("div", { class: "changes" },
    html("p", {}, html("strong", {}, text), added + removed ? "" : " The store is as it was."),
    ...warnings.map((warning) => html("p", { class: "notice" }, warning)));
}
