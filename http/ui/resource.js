// One resource: its outgoing and incoming edges by property, each paged.
import { clip, counted, errorBox, fill, html, later, linkTo, spellCount } from "./dom.js";
import { briefName, expand } from "./prefixes.js";
import { select } from "./server.js";
import { neighbourhoodQuery, pathQuery } from "./starters.js";
import { anywhere, classes, labelsOf, properties } from "./store.js";
import { iriRef, showTerm, termText } from "./terms.js";

const PAGE = 10;
const MAX_INNER = 20; // Of a blank node's edges.
const PROPERTIES_AT_ONCE = 40;
const MAX_SORTED = 20_000; // More values than this come in the store's own order.

/** @typedef {import("./terms.js").Term} Term */
/** @typedef {(property: string) => string} Pattern Gives the triple pattern that binds ?x. */

/**
 * A blank node cannot be asked for by name, so what it holds is shown in its place.
 * @param {string} pattern
 * @param {Term[]} values
 * @param {AbortSignal} signal
 */
async function blankNodeContents(pattern, values, signal) {
  if (!values.some(({ kind }) => kind === "blank")) return [];
  return select(`SELECT ?x ?p ?o { ${anywhere(`${pattern} . ?x ?p ?o FILTER isBlank(?x)`)} } LIMIT 2000`, signal);
}

/**
 * @param {Term} value
 * @param {Term[][]} contents Of blank nodes.
 */
function showValue(value, contents) {
  const own = contents.filter(([x]) => x.source === value.source);
  if (!own.length) return html("li", {}, showTerm(value));
  return html("li", {}, html("ul", { class: "inner" },
    ...own.slice(0, MAX_INNER).map(([, p, o]) => html("li", {}, showTerm(p), " ", showTerm(o))),
    own.length > MAX_INNER && html("li", { class: "muted" }, "and more")));
}

/**
 * @param {Term} property
 * @param {number} count
 * @param {string} pattern
 * @param {AbortSignal} signal
 */
function propertyRow(property, count, pattern, signal) {
  let offset = 0;
  const list = html("ul");
  const range = html("span", { class: "muted" });
  const previous = html("button", { "aria-label": "Previous page", click: () => turn(-PAGE) }, "‹");
  const next = html("button", { "aria-label": "Next page", click: () => turn(PAGE) }, "›");

  /** @param {number} start */
  async function load(start) {
    const order = count > MAX_SORTED ? "" : "ORDER BY ?x";
    const rows = await select(`SELECT DISTINCT ?x { ${anywhere(pattern)} } ${order} LIMIT ${PAGE} OFFSET ${start}`, signal);
    const values = rows.map(([x]) => x);
    const contents = await blankNodeContents(pattern, values, signal);
    if (start !== offset) return;
    const items = values.map((value) => showValue(value, contents));
    fill(list, ...items);
    const labels = await labelsOf(values.filter(({ kind }) => kind === "iri").map(({ value }) => value));
    values.forEach((value, i) => {
      const label = value.kind === "iri" && labels.get(value.value);
      if (label) fill(items[i], fill(showTerm(value), html("bdi", {}, clip(label, 200))), " ", html("small", {}, termText(value)));
    });
  }

  /** @param {number} step */
  function turn(step) {
    offset += step;
    previous.disabled = offset === 0;
    next.disabled = offset + PAGE >= count;
    fill(range, `${spellCount(offset + 1)}–${spellCount(Math.min(offset + PAGE, count))} of ${spellCount(count)}`);
    load(offset).catch((error) => fill(list, errorBox(error)));
  }

  turn(0);
  return html("div", { class: "property" }, html("dt", {}, showTerm(property)),
    html("dd", {}, list, count > PAGE && html("div", { class: "pager" }, previous, next, range)));
}

/**
 * @param {string} title
 * @param {Pattern} pattern
 * @param {AbortSignal} signal
 */
function edgeCard(title, pattern, signal) {
  const total = html("small");
  const query = `SELECT ?p (COUNT(DISTINCT ?x) AS ?n) { ${anywhere(pattern("?p"))} } GROUP BY ?p ORDER BY (?p != <http://www.w3.org/1999/02/22-rdf-syntax-ns#type>) ?p`;
  // The vocabulary brings the prefixes, but is not worth waiting long for.
  const prefixed = Promise.race([Promise.allSettled([properties(), classes()]), new Promise((done) => setTimeout(done, 500))]);
  const content = Promise.all([select(query, signal), prefixed]).then(([groups]) => {
    if (!groups.length) return html("p", { class: "muted" }, "None.");
    fill(total, counted(groups.reduce((sum, [, n]) => sum + Number(n.value), 0), "edge"));
    const list = html("dl");
    const showMore = () => {
      const batch = groups.splice(0, PROPERTIES_AT_ONCE);
      list.append(...batch.map(([p, n]) => propertyRow(p, Number(n.value), pattern(iriRef(p.value)), signal)));
      more.hidden = !groups.length;
    };
    const more = html("button", { class: "quiet", click: showMore }, "Show more properties");
    showMore();
    return html("div", {}, list, more);
  });
  return html("section", { class: "card", "aria-label": title }, html("h2", {}, title, total), later(content));
}

/** @param {string} iri */
function pathForm(iri) {
  const input = html("input", { required: true, placeholder: "Another IRI", "aria-label": "Other end of the path" });
  input.oninput = () => input.setCustomValidity("");
  const submit = (/** @type {Event} */ event) => {
    event.preventDefault();
    try {
      location.hash = linkTo("query", { q: pathQuery(iri, expand(input.value) ?? input.value) });
    } catch (error) {
      input.setCustomValidity(/** @type {Error} */ (error).message);
      input.reportValidity();
    }
  };
  return html("form", { submit }, input, html("button", {}, "Shortest path"));
}

/**
 * @param {string} iri
 * @param {AbortSignal} signal Aborted when the user leaves the view.
 */
export function resourceView(iri, signal) {
  const ref = iriRef(iri);
  const title = html("h1", {}, briefName(iri));
  labelsOf([iri]).then((labels) => labels.has(iri) && fill(title, labels.get(iri)));
  return html("div", { class: "stack" },
    html("div", { class: "heading" },
      html("div", {}, title, html("code", { class: "muted" }, iri)),
      html("div", { class: "toolbar" }, html("a", { class: "button", href: linkTo("query", { q: neighbourhoodQuery(iri) }) }, "Draw"), pathForm(iri))),
    html("div", { class: "columns" },
      edgeCard("Outgoing", (property) => `${ref} ${property} ?x`, signal),
      edgeCard("Incoming", (property) => `?x ${property} ${ref}`, signal)));
}
