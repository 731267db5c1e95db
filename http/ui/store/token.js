// The server's token, and the dialog that asks for it.
import { byId, fill } from "../base/dom.js";
import { recall, remember } from "../base/storage.js";

export let token = recall("token", "", "sessionStorage");
/** @type {Promise<boolean> | undefined} */
let asking;

/** @returns {Record<string, string>} */
export function credentials() {
  // The first header keeps the browser's own password dialog away.
  return { "X-Requested-With": "workbench", ...(token && { Authorization: `Bearer ${token}` }) };
}

/**
 * Resolves to whether the user gave a token. Requests that are refused together share one dialog.
 * @param {string} reason
 */
export function askForToken(reason) {
  const dialog = /** @type {HTMLDialogElement} */ (byId("token-dialog"));
  const input = /** @type {HTMLInputElement} */ (byId("token-input"));
  return (asking ??= new Promise((resolve) => {
    fill(byId("token-reason"), reason).hidden = !reason;
    input.value = token;
    dialog.returnValue = "";
    dialog.onclose = () => {
      const given = dialog.returnValue === "save";
      if (given) remember("token", (token = input.value.trim()), "sessionStorage");
      asking = undefined;
      resolve(given);
    };
    dialog.showModal();
    input.select();
  }));
}
