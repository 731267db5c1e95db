// The panel about the node that is selected in a drawing.
import { html, later, linkTo } from "../base/dom.js";
import { isResource, termRef } from "../rdf/terms.js";
import { LANGUAGES, languageRank } from "../store/labels.js";
import { match } from "../store/queries.js";
import { describe } from "../store/statements.js";
import { showInPlace, showProperties } from "../widgets/nested.js";
import { proofButton } from "../widgets/proof.js";
import { showTerm, showTriple, showTypes } from "../widgets/term.js";

const MAX_LITERALS = 8;

/** @typedef {import("../rdf/terms.js").Term} Term */
/**
 * @typedef {object} Selection
 * @property {import("../rdf/terms.js").Triple[]} inferred Those of the node's drawn edges that are.
 * @property {Map<string, string> | undefined} declared The query's prefixes.
 * @property {Term | undefined} pathStart
 * @property {() => void} startPaths
 * @property {() => void} remove
 */

/**
 * What a blank node holds, or a few of an IRI's literals, in languages that the user reads.
 * @param {Term} resource
 */
async function summaryOf(resource) {
  if (resource.kind === "blank") return showInPlace(resource, await describe([resource]));
  const rows = await match(`SELECT ?p ?o {
    ${termRef(resource)} ?p ?o FILTER (isLiteral(?o) && ${languageRank("?o")} <= ${LANGUAGES.length}) } LIMIT ${MAX_LITERALS}`);
  return showProperties(rows.map(({ p, o }) => [resource, p, o]), (value) => showTerm(value, { length: 140 }));
}

/**
 * @param {Term} term
 * @param {Selection} selection
 */
export function nodeDetails(term, { inferred, declared, pathStart, startPaths, remove }) {
  const isStored = isResource(term);
  const paths = isStored && pathStart && pathStart !== term && linkTo("explore", { iri: pathStart.value, to: term.value });
  return [
    html("h2", {}, showTerm(term, { declared, length: 600 })),
    isStored && showTypes(term),
    html("div", { class: "actions" },
      paths && html("a", { class: "button primary", href: paths }, "Paths to here"),
      isStored && html("button", { click: startPaths }, "Paths from here"),
      html("button", { click: remove }, "Remove")),
    isStored && later(summaryOf(term)),
    ...inferred.map((triple) => html("p", {}, showTriple(triple), " ", proofButton(triple))),
  ];
}
