// The row of tabs above the editor.
import { fill, html } from "../base/dom.js";
import { menu } from "../widgets/menu.js";
import { changeTab, openTabs } from "./tabs.js";

/** @typedef {import("./tabs.js").Tab} Tab */
/** @typedef {{select: (tab: Tab) => void, close: (tabs: Tab[]) => void, add: () => void}} Actions */

export class TabBar {
  #list = html("ul", { "aria-label": "Tabs" });
  /** @type {Map<Tab, HTMLElement>} The buttons stay in place, so that the focus stays on them. */
  #buttons = new Map();
  /** @type {Tab | undefined} */
  #current;
  #actions;

  /** @param {Actions} actions */
  constructor(actions) {
    this.#actions = actions;
    this.element = html("div", { class: "tab-bar" }, this.#list,
      html("button", { class: "quiet", "aria-label": "New tab", title: "New tab", click: actions.add }, "+"),
      html("span", { class: "spring" }),
      menu("Tabs", () => [
        { label: "Rename this tab", choose: () => this.#current && this.#rename(this.#current) },
        { label: "Close the other tabs", choose: () => actions.close(openTabs().filter((tab) => tab !== this.#current)) },
      ]));
  }

  /** @param {Tab} current */
  show(current) {
    const open = openTabs();
    if (open.length !== this.#buttons.size || open.some((tab) => !this.#buttons.has(tab))) {
      this.#buttons.clear();
      fill(this.#list, ...open.map((tab) => this.#item(tab)));
    }
    for (const [tab, button] of this.#buttons) {
      if (button.textContent !== tab.name) fill(button, tab.name).title = tab.name;
      button.nextElementSibling?.setAttribute("aria-label", `Close ${tab.name}`);
      button.nextElementSibling?.setAttribute("tabindex", tab === current ? "0" : "-1");
      button.ariaCurrent = tab === current ? "true" : null;
    }
    this.#current = current;
  }

  revealCurrent() {
    this.#list.querySelector("[aria-current]")?.parentElement?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** @param {Tab} tab */
  #item(tab) {
    const button = html("button", {
      click: () => this.#actions.select(tab),
      dblclick: () => this.#rename(tab),
      keydown: (event) => event.key === "F2" && this.#rename(tab),
    });
    this.#buttons.set(tab, button);
    return html("li", {}, button, html("button", { class: "close", click: () => this.#actions.close([tab]) }, "×"));
  }

  /** @param {Tab} tab */
  #rename(tab) {
    const button = /** @type {HTMLElement} */ (this.#buttons.get(tab));
    const field = html("input", { value: tab.name, maxlength: 80, "aria-label": "Name of the tab" });
    field.onblur = () => {
      field.onblur = null;
      field.remove();
      button.hidden = false;
      changeTab(tab, { name: field.value.trim() || tab.name });
    };
    field.onkeydown = (event) => {
      if (event.key === "Escape") field.value = tab.name;
      else if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      button.hidden = false;
      button.focus();
    };
    button.before(field);
    button.hidden = true;
    field.focus();
    field.select();
  }
}
