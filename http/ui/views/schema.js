// A diagram of the classes that the data has, and of the properties between them.
import { groupsBy } from "../base/collections.js";
import { fill, html, joined, later, linkTo, muted } from "../base/dom.js";
import { counted, spellCount } from "../base/format.js";
import { Diagram } from "../drawing/diagram.js";
import { OWL, RDF } from "../rdf/namespaces.js";
import { briefName, split } from "../rdf/prefixes.js";
import { nameFor, resourceNamed } from "../rdf/terms.js";
import { labelsOf } from "../store/labels.js";
import { schema } from "../store/schema.js";
import { anywhere, linkToSample } from "../store/starters.js";
import { longList } from "../widgets/list.js";
import { showName, showTerm } from "../widgets/term.js";

const SIZES = [8, 12, 20, 40];
const LINKS_PER_CLASS = 1.4;
const MAX_TARGETS = 3;
/** Their instances have nothing in common, so they would be linked to everything. */
const BLAND_CLASSES = [`${OWL}NamedIndividual`, `${OWL}Thing`];

/** @typedef {import("../store/schema.js").SchemaClass} SchemaClass */
/** @typedef {{from: string, to: string, property: string, count: number}} Link */

/**
 * The largest first.
 * @param {SchemaClass[]} types
 * @returns {Link[]}
 */
function linksBetween(types) {
  return types.flatMap(({ iri: from, properties }) =>
    properties.filter(({ iri }) => iri !== `${RDF}type`).flatMap(({ iri: property, classes }) =>
      classes.map(({ iri: to, count }) => ({ from, to, property, count })))).sort((a, b) => b.count - a.count);
}

/** @param {SchemaClass} type */
function showClass({ iri, count, properties }) {
  /** @param {import("../store/schema.js").SchemaProperty} property */
  const showProperty = (property) => {
    const targets = [...property.classes, ...property.datatypes].sort((a, b) => b.count - a.count);
    const names = targets.slice(0, MAX_TARGETS).map((target) => showName(target.iri, briefName(target.iri)));
    const uses = linkToSample(split(property.iri).local, anywhere(`?thing a ${nameFor(iri)} ; ${nameFor(property.iri)} ?value`));
    return html("li", {},
      html("a", { href: uses }, showName(property.iri, briefName(property.iri))),
      html("span", { class: "figure" }, spellCount(property.count)),
      html("small", {}, targets.length ? "→ " : "", ...joined(names, () => ", "),
        targets.length > MAX_TARGETS && ` and ${targets.length - MAX_TARGETS} more`));
  };
  return [
    html("h2", {}, showTerm(resourceNamed(iri))),
    html("div", { class: "actions" },
      html("a", { class: "button", href: linkTo("class", { iri }) }, counted(count, "instance")),
      html("a", { class: "button", href: linkTo("schema", { iri }) }, "Its neighbours")),
    longList(html("ul", { class: "usage" }), properties.filter((property) => property.iri !== `${RDF}type`), 30, showProperty),
  ];
}

/**
 * @param {SchemaClass[]} all
 * @param {SchemaClass | undefined} focus The diagram is of its neighbours, and else of the largest classes.
 * @param {number} size
 */
function schemaDiagram(all, focus, size) {
  const links = linksBetween(all).filter(({ from, to }) => !focus || from === focus.iri || to === focus.iri);
  const wanted = focus ? [focus.iri, ...links.flatMap(({ from, to }) => [from, to])] : all.map(({ iri }) => iri);
  const candidates = [...new Set(wanted)].filter((iri) => iri === focus?.iri || !BLAND_CLASSES.includes(iri));
  const types = candidates.slice(0, size).flatMap((iri) => all.find((type) => type.iri === iri) ?? []);

  const diagram = new Diagram(1.5);
  const nodes = new Map(types.map((type) => [type.iri, diagram.addNode({
    kind: "iri class", radius: 8 + 14 * Math.sqrt(type.count / all[0].count),
    caption: { text: split(type.iri).local || type.iri, iri: type.iri, note: spellCount(type.count) },
    activate(node) {
      const wasClosed = !diagram.details.hasChildNodes();
      fill(diagram.details, ...showClass(type));
      if (wasClosed) diagram.bringIntoView(node);
    },
  })]));

  // One arrow stands for all properties from one class to another. Each class keeps its largest.
  const arrows = groupsBy(links.filter(({ from, to }) => nodes.has(from) && nodes.has(to)), ({ from, to }) => `${from} ${to}`);
  const largest = types.map(({ iri }) => arrows.find(([{ from, to }]) => from !== to && (from === iri || to === iri)));
  const drawn = arrows.filter((arrow, index) => focus || index < LINKS_PER_CLASS * size || largest.includes(arrow));
  for (const [{ from, to, property, count }, ...others] of drawn) {
    const [source, target] = [from, to].map((iri) => /** @type {import("../drawing/diagram.js").DiagramNode} */ (nodes.get(iri)));
    const note = ` ${spellCount(count)}${others.length ? ` (+${others.length})` : ""}`;
    diagram.addEdge(source, target, { text: split(property).local || property, iri: property, note });
  }
  diagram.layOut();
  if (focus) diagram.nodes[0].element.dispatchEvent(new Event("click"));

  /** @type {(shown: number, total: number, noun: string) => string} */
  const share = (shown, total, noun) => (shown < total ? `the ${shown} largest of ${spellCount(total)} ${noun}` : `all ${noun}`);
  return html("div", {}, diagram.element, html("p", { class: "caption" },
    `This shows ${share(types.length, candidates.length, focus ? "linked classes" : "classes")}, `,
    `and ${share(drawn.length, arrows.length, "links between them")}. `,
    "An arrow names its commonest property, and (+2) stands for two more. Choose a class for all its properties."));
}

/**
 * @param {SchemaClass[]} all
 * @param {string | null} iri
 */
async function showSchema(all, iri) {
  if (!all.length) return html("div", { class: "card" }, muted("Nothing in the store has a class."));
  const labels = await labelsOf(all.map((type) => type.iri));
  const place = html("div", { class: "card flush tall" });
  const focus = html("select", { change: draw }, html("option", {}, "The largest classes"), ...all.map((type) =>
    html("option", { selected: type.iri === iri }, `${labels.get(type.iri) ?? briefName(type.iri)} (${spellCount(type.count)})`)));
  const size = html("select", { change: draw },
    ...SIZES.map((count) => html("option", { value: count, selected: count === SIZES[1] }, `${count} classes`)));

  function draw() {
    fill(place, schemaDiagram(all, all[focus.selectedIndex - 1], Number(size.value)));
  }

  draw();
  return html("div", { class: "stack" },
    html("div", { class: "toolbar" }, html("label", {}, "Around", focus), html("label", {}, "At most", size)),
    place);
}

/** @type {import("../router.js").View} */
export function schemaView(parameters) {
  return html("div", {}, html("h1", { class: "unseen" }, "Schema"), later(schema().then((all) => showSchema(all, parameters.get("iri")))));
}
