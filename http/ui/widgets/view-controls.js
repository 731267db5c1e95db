// The buttons in the corner of a drawing or a map.
import { html } from "../base/dom.js";

const STEP = 1.4;

/**
 * @param {(factor: number) => unknown} zoom
 * @param {() => void} fit
 */
export function viewControls(zoom, fit) {
  return html("div", { class: "view-controls" },
    html("button", { "aria-label": "Zoom in", click: () => zoom(STEP) }, "+"),
    html("button", { "aria-label": "Zoom out", click: () => zoom(1 / STEP) }, "−"),
    html("button", { click: fit }, "Fit"));
}
