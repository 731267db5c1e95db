// Terms on the page. An IRI has its label beside it, and the style sheet shows one or the other.
import { html, joined, linkTo } from "../base/dom.js";
import { clip } from "../base/format.js";
import { RDF } from "../rdf/namespaces.js";
import { shorten } from "../rdf/prefixes.js";
import { isResource, partsOf } from "../rdf/terms.js";
import { labelOf } from "../store/labels.js";
import { typesOf } from "../store/statements.js";

/** @typedef {import("../rdf/terms.js").Term} Term */
/**
 * @typedef {object} Style
 * @property {Map<string, string>} [declared] A query's own prefixes, which come first.
 * @property {number} [length] The most characters of a literal.
 */

/**
 * The term as plain text, without its label.
 * @param {Term} term
 * @param {Map<string, string>} [declared]
 * @returns {string}
 */
export function termText(term, declared) {
  if (term.kind === "triple") {
    const parts = partsOf(term).map((part) => (part.kind === "literal" ? part.source : termText(part, declared)));
    return `<<( ${parts.join(" ")} )>>`;
  }
  return term.kind === "iri" ? (shorten(term.value, declared) ?? term.value) : term.value;
}

/**
 * @param {string} iri
 * @param {string} name What stands for it if it has no label.
 */
export function showName(iri, name = shorten(iri) ?? iri) {
  const breakable = joined(name.split(/(?<=[:/#])(?!\/)/), () => html("wbr"));
  const element = html("span", { class: "named", title: iri }, html("span", { class: "name" }, ...breakable));
  labelOf(iri).then((label) => label && element.prepend(html("bdi", { class: "label" }, label)));
  return element;
}

/** @param {Term} resource */
export const pageOf = (resource) => linkTo("resource", { iri: resource.value });

/**
 * An IRI links to its page in the workbench, and never to the IRI itself.
 * @param {Term} term
 * @param {Style} style
 * @returns {HTMLElement}
 */
export function showTerm(term, style = {}) {
  const { kind, value, language, datatype } = term;
  if (kind === "triple") return html("span", { class: "triple-term" }, showTriple(partsOf(term), style));
  if (kind === "iri") return html("a", { href: pageOf(term) }, showName(value, termText(term, style.declared)));
  if (isResource(term)) return html("a", { class: "blank", href: pageOf(term), title: "A blank node" }, value);
  const suffix = language ? `@${language}` : kind === "literal" && datatype && (shorten(datatype) ?? datatype);
  const dir = /--(ltr|rtl)$/.exec(language ?? "")?.[1] ?? "auto";
  return html("span", { class: kind }, html("bdi", { dir }, clip(value, style.length ?? Infinity)), suffix && html("small", {}, suffix));
}

/**
 * @param {import("../rdf/terms.js").Triple} triple
 * @param {Style} [style]
 */
export function showTriple(triple, style) {
  const parts = triple.map((term) => showTerm(term, style));
  parts[1].classList.add("predicate");
  if (triple[1].value === `${RDF}type`) parts[1].replaceChildren("a");
  return html("span", { class: "triple" }, ...joined(parts, () => " "));
}

/**
 * A place that gets the names of the resource's classes.
 * @param {Term} resource
 */
export function showTypes(resource) {
  const place = html("small", { class: "types" });
  typesOf(resource).then((types) => place.append(...types.map(({ value }) => showName(value))), () => {});
  return place;
}
