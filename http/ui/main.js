// The page's frame: which view the address names, the search box, the token and the theme.
import { byId, errorBox, fill, linkTo } from "./dom.js";
import { overviewView } from "./overview.js";
import { expand } from "./prefixes.js";
import { QueryView } from "./query.js";
import { resourceView } from "./resource.js";
import { classQuery, searchQuery } from "./starters.js";
import { recall, remember } from "./storage.js";
import { classes, info, properties, refresh } from "./store.js";
import { askForToken } from "./token.js";
import { uploadView } from "./upload.js";

const place = byId("view");
/** @type {QueryView | undefined} It is kept, so that Back returns to the results. */
let queryView;
let visit = new AbortController();

/**
 * @param {string} name
 * @param {URLSearchParams} parameters
 */
async function showView(name, parameters) {
  if (name === "query") {
    fill(place, (queryView ??= new QueryView()).element);
    queryView.open(parameters.get("q"));
  } else if (name === "class") {
    const { signal } = visit;
    const q = await classQuery(parameters.get("iri") ?? "");
    if (!signal.aborted) location.replace(linkTo("query", { q }));
  } else if (name === "resource") {
    fill(place, resourceView(parameters.get("iri") ?? "", visit.signal));
  } else {
    fill(place, name === "upload" ? uploadView() : overviewView());
  }
}

async function navigate() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [, name, parameters] = /^#?([^?]*)(.*)$/.exec(location.hash || "#overview") ?? [];
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.getAttribute("href") === `#${name}` ? "page" : null;
  try {
    await refresh();
    if (signal.aborted) return;
    byId("upload-link").hidden = !info.writable;
    byId("token-button").hidden = !info.hasToken;
    Promise.allSettled([properties(), classes()]); // Completion and prefixes will want them.
    await showView(name, new URLSearchParams(parameters));
    scrollTo(0, 0);
  } catch (error) {
    fill(place, errorBox(error));
  }
}

/** @param {SubmitEvent} event */
async function find(event) {
  event.preventDefault();
  const words = String(new FormData(/** @type {HTMLFormElement} */ (event.target)).get("words")).trim();
  const iri = expand(words);
  try {
    if (words) location.hash = iri ? linkTo("resource", { iri }) : linkTo("query", { q: await searchQuery(words) });
  } catch (error) {
    fill(place, errorBox(error));
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  remember("theme", (style.colorScheme = dark ? "light" : "dark"));
}

document.documentElement.style.colorScheme = recall("theme", "");
byId("theme-button").onclick = switchTheme;
byId("token-button").onclick = askForToken;
byId("find").onsubmit = find;
addEventListener("hashchange", navigate);
navigate();
