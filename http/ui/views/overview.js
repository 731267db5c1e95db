// The first view: what the store holds, with everything one click from a query.
import { bar, card, code, fill, html, later, linkTo, muted } from "../base/dom.js";
import { fold, spellBytes, spellCount } from "../base/format.js";
import { shorten, split } from "../rdf/prefixes.js";
import { nameFor } from "../rdf/terms.js";
import { hasHiddenGraphs, info } from "../store/info.js";
import { labelsOf } from "../store/labels.js";
import { anywhere, linkToSample, linkToUses } from "../store/starters.js";
import { MAX_VOCABULARY, classes, graphs, properties } from "../store/vocabulary.js";
import { longList } from "../widgets/list.js";
import { showName } from "../widgets/term.js";

const AT_FIRST = 15;

/** @typedef {import("../store/vocabulary.js").Entry} Entry */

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
  if (!entries.length) return muted("None.");
  const place = html("div");
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": `Filter ${title}`, input: applyFilter });

  /** @param {Entry} entry */
  const row = ({ iri, count }) =>
    html("li", {}, html("a", { href: link(iri) },
      showName(iri), bar(count / entries[0].count), html("span", { class: "figure" }, spellCount(count))));

  /** @param {Entry[]} shown */
  const show = (shown) =>
    fill(place, shown.length ? longList(html("ol", { class: "ranking" }), shown, AT_FIRST, row) : muted("None matches."));

  async function applyFilter() {
    const labels = await labelsOf(entries.map(({ iri }) => iri));
    const word = fold(filter.value.trim());
    show(entries.filter(({ iri }) => fold([iri, shorten(iri), labels.get(iri)].join(" ")).includes(word)));
  }

  show(entries);
  return html("div", { class: "listing" }, entries.length > AT_FIRST && filter, place);
}

/**
 * @param {string} title
 * @param {Promise<Entry[]>} entries
 * @param {(iri: string) => string} link
 */
const rankingCard = (title, entries, link) => card(title, later(entries.then((found) => ranking(title, found, link))));

function emptyStore() {
  return html("section", { class: "card" },
    html("h1", {}, "This store is empty"),
    info.writable
      ? html("p", {}, html("a", { href: "#upload" }, "Upload an RDF file"), " to begin.")
      : html("p", {}, "Add data with ", code("trivet load"), " and reload this page."));
}

export function overviewView() {
  const { defaultTriples, namedQuads, namedGraphs, rules, inferred, predicates, bytes } = info.store;
  if (!defaultTriples && !namedQuads) return emptyStore();
  const classCount = html("a", { href: "#schema" }, "…");
  classes().then(
    ({ length }) => fill(classCount, spellCount(length) + (length < MAX_VOCABULARY ? "" : "+")),
    () => fill(classCount, "?"),
  );
  return html("div", { class: "stack" },
    html("h1", { class: "unseen" }, "Overview"),
    html("div", { class: "tiles" },
      tile("statements", html("a", { href: linkToSample("Statements", anywhere("?s ?p ?o")) }, spellCount(defaultTriples + namedQuads))),
      rules > 0 && tile("more are inferred", spellCount(inferred)),
      tile("classes", classCount),
      tile("properties", spellCount(predicates)),
      tile("named graphs", spellCount(namedGraphs)),
      tile(info.writable ? "on disk" : "on disk, read-only", spellBytes(bytes))),
    hasHiddenGraphs() && html("p", { class: "notice" },
      defaultTriples ? `${spellCount(namedQuads)} of the statements are` : "All statements are",
      " in named graphs. Reach them with ", code("GRAPH ?g { … }"),
      ", or start the server with ", code("--union-default-graph"), "."),
    html("div", { class: "columns" },
      rankingCard("Classes", classes(), (iri) => linkTo("class", { iri })),
      rankingCard("Properties", properties(), linkToUses),
      namedGraphs > 0 && rankingCard("Graphs", graphs(), (iri) => linkToSample(split(iri).local, `GRAPH ${nameFor(iri)} { ?s ?p ?o }`))));
}
