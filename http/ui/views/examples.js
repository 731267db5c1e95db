// The list of the store's example queries.
import { code, fill, html, later, linkTo, muted, titledView } from "../base/dom.js";
import { clip, counted, fold } from "../base/format.js";
import { briefName } from "../rdf/prefixes.js";
import { callsRemoteService, formOf } from "../sparql/text.js";
import { examples } from "../store/examples.js";
import { longList } from "../widgets/list.js";
import { pageOf } from "../widgets/term.js";

const AT_FIRST = 30;

/** @typedef {import("../store/examples.js").Example} Example */

/** @param {Example} example */
function showExample({ resource, description, keywords, text }) {
  const title = description || briefName(resource.value);
  const tags = [formOf(text), callsRemoteService(text) && "federated", ...keywords];
  return html("li", {},
    html("a", { href: linkTo("query", { q: text, name: clip(title, 40) }) }, clip(title, 600)),
    html("div", { class: "tags" },
      ...tags.map((tag) => tag && html("span", {}, tag)),
      html("a", { href: pageOf(resource) }, briefName(resource.value))));
}

/** @param {Example[]} all */
function filteredList(all) {
  if (!all.length)
    return muted("The store has no examples. Each is a ", code("sh:SPARQLExecutable"), " with its text in ", code("sh:select"), ".");
  const searched = all.map(({ description, keywords, text }) => fold([description, ...keywords, text].join(" ")));
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter the examples", input: show });
  const count = html("span", { class: "status", role: "status" });
  const place = html("div");

  function show() {
    const words = fold(filter.value).split(/\s+/);
    const found = all.filter((_, index) => words.every((word) => searched[index].includes(word)));
    fill(count, counted(found.length, "example"));
    fill(place, longList(html("ul", { class: "entries" }), found, AT_FIRST, showExample));
  }

  show();
  return html("div", { class: "stack" }, html("div", { class: "toolbar" }, filter, count), place);
}

export function examplesView() {
  return titledView("Example queries", html("div", { class: "card" }, later(examples().then(filteredList))));
}
