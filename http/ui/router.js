// Shows the view that the address names. The views of the last few entries in the browser's history
// are kept, so that Back and Forward return to them as they were left.
import { within } from "./base/async.js";
import { byId, errorBox, fill, html, later, linkTo, titledView } from "./base/dom.js";
import { QueryView } from "./query/view.js";
import { briefName } from "./rdf/prefixes.js";
import { info, refresh, version } from "./store/info.js";
import { labelOf } from "./store/labels.js";
import { classQuery } from "./store/starters.js";
import { classes, properties } from "./store/vocabulary.js";
import { examplesView } from "./views/examples.js";
import { exploreView } from "./views/explore.js";
import { overviewView } from "./views/overview.js";
import { resourceView } from "./views/resource.js";
import { schemaView } from "./views/schema.js";
import { searchView } from "./views/search.js";
import { uploadView } from "./views/upload.js";
import { validationView } from "./views/validation.js";

const MAX_KEPT = 20;
const VOCABULARY_PATIENCE_MS = 500;

/** @typedef {(parameters: URLSearchParams, signal: AbortSignal) => HTMLElement} View The signal is aborted when the view is dropped. */
/** @typedef {{element: HTMLElement, lifetime: AbortController, version: string, scrollY: number, focused?: Element | null}} Visit */

/** @type {QueryView | undefined} */
let queryView;

/**
 * A view is kept until the store changes, unless it is kept `always`, as the user's own work, or
 * `never`, because it keeps its own state.
 * @type {Map<string, {title: string, view: View, kept?: "always" | "never"}>}
 */
const ROUTES = new Map([
  ["overview", { title: "Overview", view: overviewView }],
  ["query", { title: "Query", view: () => (queryView ??= new QueryView()).element, kept: "never" }],
  ["class", { title: "Query", view: redirectToClassQuery, kept: "never" }],
  ["resource", { title: "Resource", view: resourceView }],
  ["search", { title: "Search", view: searchView }],
  ["explore", { title: "Explore", view: exploreView, kept: "always" }],
  ["schema", { title: "Schema", view: schemaView }],
  ["examples", { title: "Examples", view: examplesView }],
  ["validate", { title: "Validate", view: validationView, kept: "never" }],
  ["upload", { title: "Upload", view: uploadView, kept: "never" }],
]);

/** @type {Map<number, Visit>} By the number in the history's entry, the one that was shown last at the end. */
const visits = new Map();
/** @type {Visit | undefined} */
let current;
let navigations = 0;

/** @type {View} */
function redirectToClassQuery(parameters, signal) {
  const iri = parameters.get("iri") ?? "";
  const address = location.hash;
  return later(Promise.all([classQuery(iri, signal), labelOf(iri)]).then(([q, label]) => {
    if (location.hash === address) location.replace(linkTo("query", { q, name: label ?? briefName(iri) }));
    return null;
  }));
}

/**
 * @param {string} name
 * @param {URLSearchParams} parameters
 */
function visit(name, parameters) {
  const { view, kept, title } = ROUTES.get(name) ?? { title: "Overview", view: overviewView };
  const key = history.state?.visit ?? Math.random();
  history.replaceState({ ...history.state, visit: key }, "");
  const earlier = visits.get(key);
  const isReusable = earlier && kept !== "never" && (kept === "always" || earlier.version === version);
  if (!isReusable) earlier?.lifetime.abort();
  const lifetime = new AbortController();
  const shown = isReusable ? earlier : { element: view(parameters, lifetime.signal), lifetime, version, scrollY: earlier?.scrollY ?? 0 };
  visits.delete(key);
  visits.set(key, shown);
  for (const [oldKey, old] of [...visits].slice(0, -MAX_KEPT)) {
    old.lifetime.abort();
    visits.delete(oldKey);
  }

  const iri = parameters.get("iri");
  document.title = `${iri ? `${briefName(iri)} · ` : ""}${title} · Trivet`;
  return shown;
}

/** @param {() => void} show Makes the view of the current address. */
function outdatedNotice(show) {
  const click = () => {
    history.replaceState(null, "");
    show();
  };
  return html("p", { class: "notice outdated-view", role: "status" },
    "The store has changed since this was drawn. ", html("button", { class: "link", click }, "Draw it again"));
}

/** @param {() => void} onInfo Called when the server's settings are known. */
export async function navigate(onInfo) {
  const own = ++navigations;
  const place = byId("view");
  const [, name, rest] = /^#?([^?]*)(.*)$/.exec(location.hash || "#overview") ?? [];
  const parameters = new URLSearchParams(rest);
  if (current) Object.assign(current, { scrollY, focused: document.activeElement });
  current = undefined;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  place.ariaBusy = "true";
  try {
    // If the server has gone, the editor and the kept views are still worth showing.
    await refresh().catch((error) => info ?? Promise.reject(error));
    // The vocabulary brings the prefixes, but is not worth a long wait.
    await within(VOCABULARY_PATIENCE_MS, Promise.all([properties(), classes()]));
    if (own !== navigations) return;
    onInfo();
    current = visit(name, parameters);
    if (current.version !== version) fill(place, outdatedNotice(() => navigate(onInfo)), current.element);
    else if (place.firstChild !== current.element) fill(place, current.element);
    const { focused } = current;
    if (own > 1) (focused instanceof HTMLElement && place.contains(focused) ? focused : place).focus({ preventScroll: true });
    if (name === "query") queryView?.open(parameters);
    scrollTo(0, current.scrollY);
  } catch (error) {
    if (own !== navigations) return;
    const retry = html("button", { click: () => navigate(onInfo) }, "Try again");
    fill(place, titledView("This cannot be shown", errorBox(error), html("p", {}, retry)));
  }
  place.ariaBusy = null;
}
