// Triples drawn as a graph. Many edges of one predicate are one node with their count, which opens a
// few at a time.
import { errorBox, fill, html, svg } from "../base/dom.js";
import { counted, spellCount } from "../base/format.js";
import { split } from "../rdf/prefixes.js";
import { isResource } from "../rdf/terms.js";
import { isInferred, typesOf } from "../store/statements.js";
import { openProof } from "../widgets/proof.js";
import { termText } from "../widgets/term.js";
import { nodeDetails } from "./details.js";
import { Diagram } from "./diagram.js";
import { pinInLayers } from "./layout.js";
import { ResultGraph, groupsInStore, isShared } from "./neighbours.js";

const MAX_NODES = 400;
const MAX_NODES_UNASKED = 120;
const GROUPS_AT_ONCE = 20;
const MEMBERS_AT_ONCE = 8;
/** The most edges of one predicate that are drawn one by one: of a stored node, and in a result. */
const MAX_UNGROUPED = 3;
const MAX_UNGROUPED_IN_RESULT = 12;
const COLORS = 6; // As in the style sheet.
const HINT = "Choose a node to add its neighbours. Drag to move, and zoom with Ctrl and the wheel.";

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {import("../rdf/terms.js").Triple} Triple */
/** @typedef {import("./diagram.js").DiagramNode} DiagramNode */
/** @typedef {import("./neighbours.js").EdgeGroup} EdgeGroup */

/** @param {Triple} triple */
const keyOf = (triple) => triple.map(({ source }) => source).join(" ");

/**
 * @param {Term} node
 * @param {EdgeGroup} group
 */
const keyOfGroup = (node, { predicate, isOutgoing }) => `${node.source} ${isOutgoing ? "" : "^"}${predicate.source}`;

/** @param {Term} predicate */
const captionOf = ({ kind, value }) => ({ text: split(value).local || value, iri: kind === "iri" ? value : undefined });

export class Drawing {
  #diagram = new Diagram();
  /** @type {Map<string, DiagramNode>} By term; a literal by its triple, and a group by its node and predicate. */
  #nodes = new Map();
  /** @type {Map<string, {triple: Triple, edge: import("./diagram.js").DiagramEdge, isInferred?: boolean}>} */
  #edges = new Map();
  /** @type {Map<DiagramNode, Promise<EdgeGroup[]>>} What the store has that is not drawn yet. */
  #undrawn = new Map();
  /** @type {Map<string, number>} By class. */
  #colors = new Map();
  /** @type {Term | undefined} */
  #pathStart;
  #declared;
  #status = html("p", { class: "caption", role: "status" }, HINT);
  element = html("div", {}, this.#diagram.element, this.#status);

  /** @param {Map<string, string>} [declared] The query's prefixes. */
  constructor(declared) {
    this.#declared = declared;
  }

  /** @param {Term} resource */
  async drawAround(resource) {
    await this.#open(resource, this.#node(resource));
  }

  /**
   * @param {Term} from
   * @param {import("../store/paths.js").Path[]} paths Of one length, to one end.
   */
  drawPaths(from, paths) {
    const layers = [[from], ...paths[0].map((_, step) => paths.map((path) => path[step].node))]
      .map((terms) => [...new Set(terms.map((term) => this.#node(term)))]);
    for (const [end] of [layers[0], layers[layers.length - 1]]) end.element.classList.add("emphasized");
    for (const { triple } of paths.flat()) this.#addTriple(triple);
    pinInLayers(layers);
    this.#diagram.layOut();
  }

  /** @param {ResultGraph} result */
  async drawResult(result) {
    for (const hub of result.hubs()) {
      if (this.#diagram.nodes.length >= MAX_NODES_UNASKED) break;
      await this.#spread(result, [hub], MAX_NODES_UNASKED);
    }
    this.#diagram.layOut();
    const count = new Set(result.triples.map(keyOf)).size;
    if (this.#edges.size < count)
      fill(this.#status,
        `${spellCount(this.#edges.size)} of ${spellCount(count)} triples are drawn one by one. `,
        "A node with a number opens a group of others.");
  }

  /**
   * Draws the result outwards from these nodes, but not past a group.
   * @param {ResultGraph} result
   * @param {Term[]} queue
   * @param {number} maxNodes
   */
  async #spread(result, queue, maxNodes) {
    for (const term of queue) {
      for (const group of result.groupsOf(term)) {
        if (this.#diagram.nodes.length >= maxNodes) return;
        if (group.count > MAX_UNGROUPED_IN_RESULT) {
          this.#addGroup(term, group, (members) => this.#spread(result, members, this.#diagram.nodes.length + 5 * MEMBERS_AT_ONCE));
          continue;
        }
        for (const triple of await group.page(0, group.count)) {
          const other = triple[group.isOutgoing ? 2 : 0];
          if (isShared(other) && !this.#nodes.has(other.source)) queue.push(other);
          this.#addTriple(triple);
        }
      }
    }
  }

  /**
   * @param {Term} term
   * @param {DiagramNode} [near]
   */
  #node(term, near, key = term.source) {
    const known = this.#nodes.get(key);
    if (known) return known;
    const text = termText(term, this.#declared);
    const caption = term.kind === "iri" ? { text: text.replace(/^https?:\/\/(www\.)?/, ""), iri: term.value } : { text };
    const radius = term.kind === "iri" ? 10 : 5;
    const node = this.#diagram.addNode({ kind: term.kind, caption, radius, near, activate: () => this.#open(term, node) });
    this.#nodes.set(key, node);
    if (term.kind === "iri") typesOf(term).then(([type]) => type && node.element.classList.add(`color-${this.#colorOf(type)}`), () => {});
    return node;
  }

  /** @param {Term} type */
  #colorOf({ value }) {
    if (!this.#colors.has(value)) this.#colors.set(value, this.#colors.size % COLORS);
    return this.#colors.get(value);
  }

  /**
   * @param {Triple} triple
   * @param {{from?: DiagramNode, to?: DiagramNode}} group The end at which a group stands for the node.
   */
  #addTriple(triple, group = {}) {
    const [subject, predicate, object] = triple;
    const key = keyOf(triple);
    if (this.#edges.has(key)) return;
    const from = group.from ?? this.#node(subject, group.to ?? this.#nodes.get(object.source));
    const to = group.to ?? this.#node(object, from, isShared(object) ? object.source : key);
    const edge = this.#diagram.addEdge(from, to, group.from || group.to ? undefined : captionOf(predicate));
    this.#edges.set(key, { triple, edge });
    isInferred(triple).then((inferred) => {
      if (!inferred || !this.#edges.has(key)) return;
      this.#edges.set(key, { triple, edge, isInferred: true });
      edge.element.classList.add("inferred");
      edge.element.onclick = () => openProof(triple);
    }, () => {});
  }

  /**
   * @param {Term} term
   * @param {EdgeGroup} group
   * @param {(members: Term[]) => Promise<void>} [onOpening]
   */
  #addGroup(term, group, onOpening) {
    const { predicate, isOutgoing, count } = group;
    if (this.#nodes.has(keyOfGroup(term, group))) return;
    const owner = this.#node(term);
    let offset = 0;
    const activate = () => this.#change(node, async () => {
      const triples = await group.page(offset, MEMBERS_AT_ONCE);
      offset += MEMBERS_AT_ONCE;
      for (const triple of triples) this.#addTriple(triple, isOutgoing ? { from: node } : { to: node });
      await onOpening?.(triples.map((triple) => triple[isOutgoing ? 2 : 0]).filter(isShared));
      const outlook = offset < count ? " Choose the group again for more." : "";
      return `${spellCount(Math.min(offset, count))} of these ${spellCount(count)} edges are drawn.${outlook}`;
    });
    const radius = 9 + 2 * Math.log10(count);
    const node = this.#diagram.addNode({ kind: "group", caption: { text: spellCount(count) }, radius, near: owner, activate });
    node.element.ariaLabel = `${spellCount(count)} ${isOutgoing ? "outgoing" : "incoming"} edges of ${termText(predicate, this.#declared)}`;
    node.element.append(svg("path", { d: "M-5 0h10M0 -5v10" }));
    this.#nodes.set(keyOfGroup(term, group), node);
    const edge = this.#diagram.addEdge(isOutgoing ? owner : node, isOutgoing ? node : owner, captionOf(predicate));
    if (group.isInferred) edge.element.classList.add("inferred");
  }

  /**
   * @param {DiagramNode} node
   * @param {() => Promise<string>} add Resolves to a message.
   */
  async #change(node, add) {
    const before = this.#diagram.edges.length;
    try {
      fill(this.#status, this.#diagram.nodes.length < MAX_NODES ? await add() : "The drawing is full. Remove nodes to make room.");
    } catch (error) {
      fill(this.#status, errorBox(error));
    }
    if (this.#diagram.edges.length !== before || !before) this.#diagram.layOut(node);
    this.#diagram.select(node);
  }

  /**
   * Shows what is known of the node, and adds its next neighbours.
   * @param {Term} term
   * @param {DiagramNode} node
   */
  async #open(term, node) {
    this.#showDetails(term, node);
    if (!isResource(term)) return;
    await this.#change(node, async () => {
      const loading = this.#undrawn.get(node) ?? groupsInStore(term);
      this.#undrawn.set(node, loading);
      loading.catch(() => this.#undrawn.delete(node));
      const undrawn = await loading;
      const groups = undrawn.splice(0, GROUPS_AT_ONCE);
      const before = this.#diagram.edges.length;
      const pages = await Promise.all(groups.map((group) => (group.count > MAX_UNGROUPED ? [] : group.page(0, group.count))));
      for (const triple of pages.flat()) this.#addTriple(triple);
      for (const group of groups.filter(({ count }) => count > MAX_UNGROUPED)) this.#addGroup(term, group);
      const outlook = undrawn.length ? `Choose it again for ${counted(undrawn.length, "more property", "more properties")}.` : HINT;
      if (!this.#diagram.edges.length) return "It has no edge to or from another resource.";
      return `${counted(this.#diagram.edges.length - before, "edge")} added. ${outlook}`;
    });
  }

  /**
   * @param {Term} term
   * @param {DiagramNode} node
   */
  #showDetails(term, node) {
    const inferred = [...this.#edges.values()].filter((edge) => edge.isInferred).map(({ triple }) => triple)
      .filter(([subject, , object]) => subject.source === term.source || object.source === term.source);
    fill(this.#diagram.details, ...nodeDetails(term, {
      inferred, declared: this.#declared, pathStart: this.#pathStart,
      startPaths: () => this.#startPaths(term, node),
      remove: () => this.#remove(node),
    }));
  }

  /**
   * @param {Term} term
   * @param {DiagramNode} node
   */
  #startPaths(term, node) {
    this.#pathStart = term;
    for (const other of this.#diagram.nodes) other.element.classList.toggle("emphasized", other === node);
    fill(this.#status, "Now choose the node at the other end of the paths.");
  }

  /** @param {DiagramNode} node It takes with it the nodes that have no other neighbour. */
  #remove(node) {
    const diagram = this.#diagram;
    const around = diagram.neighboursOf(node);
    const leaves = around.filter((other) => other !== diagram.nodes[0] && diagram.neighboursOf(other).every((end) => end === node));
    for (const gone of [node, ...leaves]) diagram.remove(gone);
    for (const other of around) this.#undrawn.delete(other);
    for (const [key, each] of this.#nodes) if (!diagram.nodes.includes(each)) this.#nodes.delete(key);
    for (const [key, { edge }] of this.#edges) if (!diagram.edges.includes(edge)) this.#edges.delete(key);
    fill(diagram.details);
    (around.find((other) => diagram.nodes.includes(other)) ?? diagram.nodes[0])?.element.focus();
  }
}

/**
 * @param {Triple[]} rows
 * @param {Map<string, string>} declared The query's prefixes.
 */
export async function resultDrawing(rows, declared) {
  const drawing = new Drawing(declared);
  await drawing.drawResult(new ResultGraph(rows.filter((triple) => triple.every(({ kind }) => kind !== "unbound"))));
  return drawing.element;
}
