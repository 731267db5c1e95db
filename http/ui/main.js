// The page's frame: the links to the views, the search box and the switches.
import { byId, linkTo } from "./base/dom.js";
import { setUpPreferences } from "./base/preferences.js";
import { expand } from "./rdf/prefixes.js";
import { navigate } from "./router.js";
import { hasExamples } from "./store/examples.js";
import { info } from "./store/info.js";
import { askForToken } from "./store/token.js";
import { Picker } from "./widgets/picker.js";

function showWhatTheServerOffers() {
  byId("upload-link").hidden = !info.writable;
  byId("token-button").hidden = !info.hasToken;
  hasExamples().then((found) => (byId("examples-link").hidden = !found), () => {});
}

function setUpSearch() {
  /** @param {string} address */
  const go = (address) => {
    picker.close();
    picker.set("");
    location.hash = address;
  };
  const picker = new Picker("Find a name, or open an IRI", "Find a name or IRI", (iri) => go(linkTo("resource", { iri })));
  byId("find").append(picker.element);
  byId("find").onsubmit = (event) => {
    event.preventDefault();
    const q = picker.input.value.trim();
    const iri = expand(q);
    if (q) go(iri ? linkTo("resource", { iri }) : linkTo("search", { q }));
  };
  addEventListener("keydown", (event) => {
    const isTyping = event.target instanceof Element && event.target.matches("input, textarea, select, [contenteditable]");
    if (event.ctrlKey || event.metaKey ? event.key !== "k" : event.key !== "/" || isTyping) return;
    event.preventDefault();
    event.stopPropagation(); // The editor would take the focus back.
    picker.input.focus();
    picker.input.select();
  }, { capture: true });
}

setUpPreferences();
setUpSearch();
byId("token-button").onclick = () => askForToken("");
byId("skip-button").onclick = () => byId("view").focus();
history.scrollRestoration = "manual";
addEventListener("popstate", () => {
  /** @type {HTMLDialogElement} */ (byId("proof-dialog")).close();
  navigate(showWhatTheServerOffers);
});
navigate(showWhatTheServerOffers);
