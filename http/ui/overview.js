// The first view: what the store holds, with everything one click from a query.
import { bar, fill, html, later, linkTo, spellBytes, spellCount } from "./dom.js";
import { shorten } from "./prefixes.js";
import { sampleQuery } from "./starters.js";
import { MAX_VOCABULARY, anywhere, classes, graphs, hasHiddenGraphs, info, properties } from "./store.js";
import { nameFor } from "./terms.js";

const AT_FIRST = 15;

/** @typedef {import("./store.js").Entry} Entry */

/**
 * @param {string} columns
 * @param {string} pattern
 */
const sample = (columns, pattern) => linkTo("query", { q: sampleQuery(columns, pattern) });

/**
 * @param {string} label
 * @param {string | Node} figure
 */
const tile = (label, figure) => html("div", { class: "tile" }, html("strong", {}, figure), html("span", {}, label));

/**
 * @param {string} title
 * @param {Entry[]} entries
 * @param {(iri: string) => string} link
 */
function ranking(title, entries, link) {
  if (!entries.length) return html("p", { class: "muted" }, "None.");
  const list = html("ol", { class: "ranking" });
  const more = html("button", { class: "quiet", click: () => show(list.childElementCount * 4) }, "Show more");
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${title}`, input: () => show(AT_FIRST) });

  /** @param {Entry} entry */
  const row = ({ iri, count }) =>
    html("li", {}, html("a", { href: link(iri), title: iri },
      html("span", { class: "name" }, shorten(iri) ?? iri),
      bar(count / entries[0].count),
      html("span", { class: "figure" }, spellCount(count))));

  /** @param {number} limit */
  function show(limit) {
    const word = filter.value.trim().toLowerCase();
    const matches = entries.filter(({ iri }) => `${iri} ${shorten(iri) ?? ""}`.toLowerCase().includes(word));
    fill(list, ...matches.slice(0, limit).map(row));
    more.hidden = matches.length <= limit;
  }

  show(AT_FIRST);
  return html("div", {}, entries.length > AT_FIRST && filter, list, more);
}

/**
 * @param {string} title
 * @param {Promise<Entry[]>} entries
 * @param {(iri: string) => string} link
 */
function card(title, entries, link) {
  return html("section", { class: "card listing", "aria-label": title },
    html("h2", {}, title),
    later(entries.then((found) => ranking(title, found, link))));
}

function emptyStore() {
  return html("section", { class: "card" },
    html("h1", {}, "This store is empty"),
    info.writable
      ? html("p", {}, html("a", { href: "#upload" }, "Upload an RDF file"), " to begin.")
      : html("p", {}, "Add data with ", html("code", {}, "trivet load"), " and reload this page."));
}

export function overviewView() {
  const { defaultTriples, namedQuads, namedGraphs, predicates, bytes } = info.store;
  if (!defaultTriples && !namedQuads) return emptyStore();
  const classCount = html("span", {}, "…");
  classes().then(
    ({ length }) => fill(classCount, spellCount(length) + (length < MAX_VOCABULARY ? "" : "+")),
    () => fill(classCount, "?"),
  );
  return html("div", { class: "stack" },
    html("div", { class: "tiles" },
      tile("statements", html("a", { href: sample("*", anywhere("?s ?p ?o")) }, spellCount(defaultTriples + namedQuads))),
      tile("classes", classCount),
      tile("properties", spellCount(predicates)),
      tile("named graphs", spellCount(namedGraphs)),
      tile(info.writable ? "on disk" : "on disk, read-only", spellBytes(bytes))),
    hasHiddenGraphs() && html("p", { class: "notice" },
      defaultTriples ? `${spellCount(namedQuads)} of the statements are` : "All statements are",
      " in named graphs. Reach them with ", html("code", {}, "GRAPH ?g { … }"),
      ", or start the server with ", html("code", {}, "--union-default-graph"), "."),
    html("div", { class: "columns" },
      card("Classes", classes(), (iri) => linkTo("class", { iri })),
      card("Properties", properties(), (iri) => sample("?subject ?value", anywhere(`?subject ${nameFor(iri)} ?value`))),
      namedGraphs > 0 && card("Graphs", graphs(), (iri) => sample("?s ?p ?o", `GRAPH ${nameFor(iri)} { ?s ?p ?o }`))));
}
