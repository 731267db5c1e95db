// The two switches in the header. The style sheet does most of their work.
import { byId } from "./dom.js";
import { recall, remember } from "./storage.js";

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();
const announce = () => changes.dispatchEvent(new Event("change"));

export const showsLabels = () => !root.classList.contains("without-labels");

/**
 * For what the style sheet cannot reach, such as a canvas.
 * @param {() => void} listener
 * @param {AbortSignal} signal
 */
export function onPreferenceChange(listener, signal) {
  changes.addEventListener("change", listener, { signal });
}

/** @param {boolean} wanted */
function showLabels(wanted) {
  root.classList.toggle("without-labels", !wanted);
  byId("iris-button").ariaPressed = String(!wanted);
}

export function setUpPreferences() {
  root.style.colorScheme = recall("theme", "");
  showLabels(recall("labels", true));
  prefersDark.addEventListener("change", announce);
  byId("theme-button").onclick = () => {
    const isDark = root.style.colorScheme ? root.style.colorScheme === "dark" : prefersDark.matches;
    remember("theme", (root.style.colorScheme = isDark ? "light" : "dark"));
    announce();
  };
  byId("iris-button").onclick = () => {
    showLabels(!showsLabels());
    remember("labels", showsLabels());
    announce();
  };
}
