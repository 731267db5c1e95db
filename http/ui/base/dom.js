// Building the page. Every string becomes a text node or an attribute value, and never markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes A function is a listener for the event of that name.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces the element's children.
 * @template {Element} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== null && child !== undefined));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {unknown} error */
export function errorBox(error) {
  return html("p", { class: "error", role: "alert" }, error instanceof Error ? error.message : String(error));
}

/**
 * A place that says "Loading" until the content, or its failure, is known.
 * @param {Promise<Child>} content
 */
export function later(content) {
  const place = html("div", { "aria-busy": "true" }, html("p", { class: "muted loading" }, "Loading…"));
  content.catch(errorBox).then((child) => fill(place, child).removeAttribute("aria-busy"));
  return place;
}

/** @param {Child[]} text */
export const muted = (...text) => html("p", { class: "muted" }, ...text);

/** @param {string} text */
export const code = (text) => html("code", {}, text);

/**
 * A view of one column, under its title.
 * @param {string} title
 * @param {Child[]} content
 */
export const titledView = (title, ...content) => html("div", { class: "stack narrow" }, html("h1", {}, title), ...content);

/**
 * @param {string} title
 * @param {Child[]} content
 */
export const card = (title, ...content) => html("section", { class: "card", "aria-label": title }, html("h2", {}, title), ...content);

/**
 * @param {Child[]} items
 * @param {() => Child} separator
 */
export const joined = (items, separator) => items.flatMap((item, index) => (index ? [separator(), item] : [item]));

/**
 * The part of a wide table that fits. The keyboard can scroll to the rest.
 * @param {string} label
 * @param {HTMLTableElement} table
 */
export const scrolling = (label, table) => html("div", { class: "scrolls", tabindex: 0, role: "group", "aria-label": label }, table);

/**
 * @param {number} share From 0 to 1.
 * @param {string} kind
 */
export function bar(share, kind = "") {
  const filled = html("span", { class: kind });
  filled.style.width = `${Math.min(Math.max(share, 0), 1) * 100}%`;
  return html("span", { class: "bar", "aria-hidden": "true" }, filled);
}

/** @param {(string | [string, string])[]} columns A title, or a title and its class. */
export function tableHead(...columns) {
  const cells = columns.map((c) => (Array.isArray(c) ? html("th", { class: c[1] }, c[0]) : html(c ? "th" : "td", {}, c)));
  return html("thead", {}, html("tr", {}, ...cells));
}

/**
 * A link within the workbench.
 * @param {string} view
 * @param {Record<string, string>} parameters
 */
export function linkTo(view, parameters) {
  return `#${view}?${new URLSearchParams(parameters)}`;
}
