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
  const place = html("div", {}, html("p", { class: "muted loading" }, "Loading…"));
  content.then(
    (child) => fill(place, child),
    (error) => fill(place, errorBox(error)),
  );
  return place;
}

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
  const cells = columns.map((c) => (Array.isArray(c) ? html("th", { class: c[1] }, c[0]) : html("th", {}, c)));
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

/** @param {number} count */
export function spellCount(count) {
  return count >= 1e15 ? count.toExponential(1) : Math.round(count).toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${spellCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} ms */
export function spellTime(ms) {
  if (ms >= 1000) return `${(ms / 1000).toFixed(2)} s`;
  return `${ms.toFixed(ms >= 100 ? 0 : ms >= 1 ? 1 : 2)} ms`;
}

/** @param {number} bytes */
export function spellBytes(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${(bytes / 1024 ** power).toFixed(power ? 1 : 0)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/**
 * @param {string} text
 * @param {number} length
 */
export function clip(text, length) {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}
