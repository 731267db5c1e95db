// One resource: what it is, where it is, its edges, and what is said about statements on it.
import { card, errorBox, html, linkTo } from "../base/dom.js";
import { briefName } from "../rdf/prefixes.js";
import { resourceNamed, termRef } from "../rdf/terms.js";
import { GEOMETRY_TYPES, pointAt } from "../results/geometry.js";
import { select } from "../store/queries.js";
import { linkToUses } from "../store/starters.js";
import { describe, hasAnnotations } from "../store/statements.js";
import { classes, hasProperty } from "../store/vocabulary.js";
import { longList } from "../widgets/list.js";
import { showAnnotation } from "../widgets/nested.js";
import { showName, showTriple } from "../widgets/term.js";
import { copy } from "../widgets/toast.js";
import { edgeCard } from "./edges.js";

const MAX_GEOMETRIES = 100;
const MAX_CLAIMS = 200;

/** @typedef {import("../rdf/terms.js").Term} Term */

/**
 * @param {Term} resource
 * @param {AbortSignal} signal
 */
async function mapCard(resource, signal) {
  const ref = termRef(resource);
  const rows = await select(`SELECT ?geometry ?lat ?long {
    ${ref} (geo:hasGeometry|geo:hasDefaultGeometry|wgs:location|schema:geo|sdo:geo)? ?place .
    { ?place ?p ?geometry FILTER (DATATYPE(?geometry) IN (${GEOMETRY_TYPES})) }
    UNION
    { VALUES (?north ?east) { (wgs:lat wgs:long) (schema:latitude schema:longitude) (sdo:latitude sdo:longitude) }
      ?place ?north ?lat ; ?east ?long }
  } LIMIT ${MAX_GEOMETRIES}`, { signal });
  const geometries = rows.flatMap(({ geometry, lat, long }) => (geometry.source ? geometry : pointAt(lat, long)));
  if (!geometries.length) return "";
  const { featureMap } = await import("../results/map.js");
  const map = await featureMap(geometries.map((geometry) => ({ geometry })), signal);
  return html("section", { class: "card flush small", "aria-label": "Location" }, map);
}

/**
 * Statements about the resource that are described and not asserted, and so are not among its edges.
 * @param {Term} resource
 * @param {AbortSignal} signal
 */
async function claimsCard(resource, signal) {
  if (!(await hasAnnotations())) return "";
  const ref = termRef(resource);
  const rows = await select(`SELECT DISTINCT ?reifier ?s ?p ?o {
    { ?reifier rdf:reifies <<( ${ref} ?p ?o )>> BIND (${ref} AS ?s) }
    UNION
    { ?reifier rdf:reifies <<( ?s ?p ${ref} )>> BIND (${ref} AS ?o) }
    FILTER NOT EXISTS { ?s ?p ?o }
  } LIMIT ${MAX_CLAIMS}`, { signal });
  if (!rows.length) return "";
  const graph = await describe(rows.map(({ reifier }) => reifier), signal);
  return card("Described but not asserted",
    longList(html("ul", { class: "entries" }), rows, 10, ({ reifier, s, p, o }) =>
      html("li", {}, html("span", { class: "triple-term" }, showTriple([s, p, o])), showAnnotation(reifier, graph))),
    rows.length === MAX_CLAIMS && html("small", {}, `Only the first ${MAX_CLAIMS} are listed.`));
}

/**
 * Links to the queries that fit a class or a property.
 * @param {string} iri
 */
async function vocabularyLinks(iri) {
  const isClass = (await classes()).some((entry) => entry.iri === iri);
  /** @type {(text: string, href: string) => HTMLElement} */
  const link = (text, href) => html("a", { class: "button", href }, text);
  return [
    ...(isClass ? [link("Instances", linkTo("class", { iri })), link("Schema", linkTo("schema", { iri }))] : []),
    ...((await hasProperty(iri)) ? [link("Uses", linkToUses(iri))] : []),
  ];
}

/**
 * A card that takes no room unless it turns out to have content.
 * @param {Promise<HTMLElement | "">} content
 */
function optional(content) {
  const place = html("div", { hidden: true, "aria-busy": "true" });
  content.catch(errorBox).then((element) => place.replaceWith(element));
  return place;
}

/** @type {import("../router.js").View} */
export function resourceView(parameters, signal) {
  const resource = resourceNamed(parameters.get("iri") ?? "");
  const iri = resource.value;
  const isBlank = resource.kind === "blank";
  const actions = html("div", { class: "toolbar" },
    html("a", { class: "button", href: linkTo("explore", { iri }) }, "Draw"),
    !isBlank && html("button", { click: () => copy(iri, "The IRI") }, "Copy IRI"));
  vocabularyLinks(iri).then((links) => actions.prepend(...links), () => {});
  return html("div", { class: "stack" },
    html("div", { class: "heading" },
      html("div", {}, html("h1", {}, isBlank ? "A blank node" : showName(iri, briefName(iri))), html("code", { class: "muted" }, iri)),
      actions),
    html("div", { class: "columns resource" },
      edgeCard("Outgoing", { resource, isOutgoing: true, signal }),
      html("div", { class: "stack" },
        optional(mapCard(resource, signal)),
        optional(claimsCard(resource, signal)),
        edgeCard("Incoming", { resource, isOutgoing: false, signal }))));
}
