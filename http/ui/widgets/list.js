// A long list, of which more is shown on request.
import { errorBox, fill, html } from "../base/dom.js";
import { spellCount } from "../base/format.js";

const STEP = 50;

/**
 * Fills the list with its first items, and returns the place of the button that adds more.
 * @param {HTMLElement} list
 * @param {number} count
 * @param {number} atFirst
 * @param {(start: number, end: number) => HTMLElement[] | Promise<HTMLElement[]>} items
 */
export function fillGradually(list, count, atFirst, items) {
  const place = html("div", { class: "more" });
  let shown = 0;

  /** @param {number} end */
  async function showUpTo(end) {
    if (place.ariaBusy) return;
    place.ariaBusy = "true";
    try {
      const added = await items(shown, Math.min(end, count));
      const hadFocus = place.contains(document.activeElement);
      list.append(...added);
      shown = Math.min(end, count);
      fill(place, shown < count && button(`Show more (${spellCount(count - shown)} left)`));
      if (hadFocus && added.length) Object.assign(added[0], { tabIndex: -1 }).focus();
    } catch (error) {
      fill(place, errorBox(error), button("Try again"));
    }
    place.ariaBusy = null;
  }

  /** @param {string} text */
  const button = (text) => html("button", { class: "link", click: () => showUpTo(shown + STEP) }, text);

  // A button for the sake of a few more items would take as much room as they do.
  showUpTo(count <= 1.5 * atFirst ? count : atFirst);
  return place;
}

/**
 * @template Item
 * @param {HTMLElement} list
 * @param {Item[]} items
 * @param {number} atFirst
 * @param {(item: Item) => HTMLElement} show
 */
export function longList(list, items, atFirst, show) {
  const more = fillGradually(list, items.length, atFirst, (start, end) => items.slice(start, end).map((item) => show(item)));
  return html("div", {}, list, more);
}
