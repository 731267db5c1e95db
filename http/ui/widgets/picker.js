// A field that suggests resources by their labels as the user types.
import { fill, html } from "../base/dom.js";
import { clip, fold } from "../base/format.js";
import { briefName, expand, shorten } from "../rdf/prefixes.js";
import { resourceNamed } from "../rdf/terms.js";
import { labelOf } from "../store/labels.js";
import { search } from "../store/search.js";
import { showName, showTypes } from "./term.js";

const MAX_SUGGESTIONS = 8;
const LABELS_SEARCHED = 100;

let pickers = 0;

/**
 * A resource's name, the text that matched if that is another, and its classes.
 * @param {import("../store/search.js").Hit} hit
 */
export function showHit({ iri, text }) {
  const name = briefName(iri);
  const matched = html("bdi", { class: "muted" });
  labelOf(iri).then((label) => !name.endsWith(text) && fold(label ?? text) !== fold(text) && fill(matched, clip(text, 80)));
  return [html("span", { class: "hit" }, showName(iri, name), matched), showTypes(resourceNamed(iri))];
}

export class Picker {
  /** @type {import("../store/search.js").Hit[]} */
  #hits = [];
  #active = -1;
  #searching = new AbortController();
  /** @type {string | undefined} The resource that the text stands for, until it is edited. */
  #chosen;
  #list;
  #note = html("p", { class: "muted", role: "status" });
  #popup;
  #onChoice;

  /**
   * @param {string} label
   * @param {string} placeholder
   * @param {(iri: string) => void} onChoice
   */
  constructor(label, placeholder, onChoice) {
    const id = `suggestions-${pickers++}`;
    this.#onChoice = onChoice;
    this.#list = html("ul", { id, role: "listbox", "aria-label": "Suggestions" });
    // The focus stays in the field while a suggestion is clicked.
    this.#popup = html("div", { class: "popup", hidden: true, mousedown: (event) => event.preventDefault() }, this.#list, this.#note);
    this.input = html("input", {
      role: "combobox", "aria-label": label, "aria-controls": id, "aria-expanded": "false", "aria-autocomplete": "list",
      placeholder, autocomplete: "off", spellcheck: "false",
      input: () => this.#suggest(), keydown: (event) => this.#onKey(event), blur: () => this.close(),
    });
    this.element = html("div", { class: "picker" }, this.input, this.#popup);
  }

  /** @param {string} iri Empty to clear the field. */
  async set(iri) {
    this.#chosen = iri;
    this.input.title = iri;
    this.input.value = shorten(iri) ?? iri;
    const label = iri && (await labelOf(iri));
    if (label && this.#chosen === iri) this.input.value = label;
  }

  /** The resource that was chosen, or whose IRI was typed, or else the best match. Empty if the field is. */
  async resolve() {
    const text = this.input.value.trim();
    const iri = this.#chosen ?? (text && (expand(text) ?? (await search(text, { limit: LABELS_SEARCHED }))[0]?.iri));
    if (iri === undefined) throw new Error(`Nothing is called “${text}”.`);
    return iri;
  }

  close() {
    this.#searching.abort();
    this.#show([], "");
  }

  async #suggest() {
    const text = this.input.value.trim();
    this.#chosen = undefined;
    this.input.title = "";
    if (!text || expand(text)) return this.close();
    this.#searching.abort();
    const { signal } = (this.#searching = new AbortController());
    this.#activate(-1);
    try {
      const hits = await search(text, { signal, limit: LABELS_SEARCHED });
      if (!signal.aborted) this.#show(hits.slice(0, MAX_SUGGESTIONS), hits.length ? "" : "Nothing is called that.");
    } catch (error) {
      if (!signal.aborted) this.#show([], /** @type {Error} */ (error).message);
    }
  }

  /**
   * @param {import("../store/search.js").Hit[]} hits
   * @param {string} note
   */
  #show(hits, note) {
    // What the arrow keys chose in the last list stays chosen in a later one.
    const active = this.#hits[this.#active]?.iri;
    this.#hits = hits;
    const options = hits.map((hit, index) =>
      html("li", { id: `${this.#list.id}-${index}`, role: "option", click: () => this.#choose(index) }, ...showHit(hit)));
    fill(this.#list, ...options).hidden = !hits.length;
    fill(this.#note, note);
    this.#popup.hidden = !hits.length && !note;
    this.input.ariaExpanded = String(hits.length > 0);
    this.#activate(hits.findIndex(({ iri }) => iri === active));
  }

  /** @param {number} active */
  #activate(active) {
    this.#active = active;
    [...this.#list.children].forEach((option, index) => (option.ariaSelected = String(index === active)));
    this.input.setAttribute("aria-activedescendant", this.#list.children[active]?.id ?? "");
  }

  /** @param {number} index */
  #choose(index) {
    const { iri } = this.#hits[index];
    this.close();
    this.set(iri);
    this.#onChoice(iri);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const count = this.#hits.length;
    if (event.isComposing) return;
    if (event.key === "ArrowDown" && !count) this.#suggest();
    else if (event.key === "ArrowDown") this.#activate((this.#active + 1) % count);
    else if (event.key === "ArrowUp" && count) this.#activate((this.#active > 0 ? this.#active : count) - 1);
    else if (event.key === "Enter" && this.#active >= 0) this.#choose(this.#active);
    else if (event.key === "Escape") this.close();
    else return;
    event.preventDefault();
  }
}
