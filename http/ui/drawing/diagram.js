// Nodes and arrows with captions, which can be moved and zoomed. D3 reads the gestures.
import "../lib/d3.js";
import { html, svg } from "../base/dom.js";
import { clip } from "../base/format.js";
import { labelOf } from "../store/labels.js";
import { viewControls } from "../widgets/view-controls.js";
import { boxOf, routeArrows, settle, startingPlace } from "./layout.js";

const BEND = 44;
const CAPTION_LENGTH = 24;
const MARGIN = 30;
/** Text is hard to read below this, so only the Fit button and the user zoom out further. */
const LEGIBLE_SCALE = 0.7;

/** @typedef {{text: string, iri?: string, note?: string}} Caption The IRI's label takes the place of the text. */
/** @typedef {import("./layout.js").Disc & {element: SVGGElement}} DiagramNode */
/** @typedef {{source: DiagramNode, target: DiagramNode, bend: number, captionLength: number} & EdgeElements} DiagramEdge */
/** @typedef {{element: SVGGElement, line: Element, text: Element}} EdgeElements */

/** @param {string} name Both of its ends tell it from others. */
const clipMiddle = (name) => (name.length > CAPTION_LENGTH ? `${name.slice(0, 9)}…${name.slice(10 - CAPTION_LENGTH)}` : name);

/**
 * Undefined if the edge does not touch the node.
 * @param {DiagramEdge} edge
 * @param {DiagramNode} node
 */
const otherEnd = ({ source, target }, node) => (source === node ? target : target === node ? source : undefined);

/**
 * The middle of a window on a range: as near to the place that is wanted as it gets without leaving the range.
 * @param {number} wanted
 * @param {[number, number]} range
 * @param {number} size
 */
function middleOfWindow(wanted, [from, to], size) {
  return to - from <= size ? (from + to) / 2 : Math.min(Math.max(wanted, from + size / 2), to - size / 2);
}

export class Diagram {
  /** @type {DiagramNode[]} */
  nodes = [];
  /** @type {DiagramEdge[]} */
  edges = [];
  /** What is shown about the selected node. */
  details = html("div", { class: "details" });
  #edgeLayer = svg("g", { "aria-hidden": "true" });
  #nodeLayer = svg("g");
  #scene = svg("g", {}, this.#edgeLayer, this.#nodeLayer);
  #canvas = svg("svg", { class: "diagram", role: "group", "aria-label": "Drawing. The arrow keys go from node to node." },
    svg("marker", { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" },
      svg("path", { d: "M0 0 8 4 0 8z" })),
    this.#scene);
  #viewport = d3.select(/** @type {Element} */ (this.#canvas));
  #zoom = d3.zoom()
    .scaleExtent([0.05, 4])
    .extent(() => this.#extent())
    // The wheel alone scrolls the page.
    .filter(() => (d3.event.type === "wheel" ? d3.event.ctrlKey || d3.event.metaKey : !d3.event.button))
    .on("zoom", () => this.#scene.setAttribute("transform", d3.event.transform));
  #spacing;
  #isFitted = false;
  #redrawing = 0;
  element = html("div", { class: "stage" }, this.#canvas,
    viewControls((factor) => this.#zoom.scaleBy(this.#viewport, factor), () => this.#fit(0)), this.details);

  /** @param {number} spacing How much longer than usual the edges are. */
  constructor(spacing = 1) {
    this.#spacing = spacing;
    this.#viewport.call(this.#zoom).on("dblclick.zoom", null);
    this.#canvas.addEventListener("keydown", (event) => this.#onKey(event));
    // The canvas has no size until it is on the page.
    new ResizeObserver(() => this.#isFitted || this.bringIntoView()).observe(this.#canvas);
  }

  /**
   * @param {{kind: string, caption: Caption, radius: number, near?: DiagramNode, activate: (node: DiagramNode) => void}} description
   * @returns {DiagramNode}
   */
  addNode({ kind, caption, radius, near, activate }) {
    const { text, iri, note } = caption;
    const element = svg("g", { class: `node ${kind}`, role: "button", tabindex: this.nodes.length ? -1 : 0 },
      svg("circle", { r: radius, "aria-hidden": "true" }, svg("title", {}, clip(iri ?? text, 500))));
    /** @type {DiagramNode} */
    const node = { element, radius, captionLength: 0, captionLines: note ? 2 : 1, ...startingPlace(this.nodes.length, near) };
    element.append(this.#write({ text, iri }, node, radius + 15));
    if (note) element.append(" ", svg("text", { class: "note", y: radius + 30 }, note));
    element.onclick = () => {
      this.select(node);
      activate(node);
    };
    element.onfocus = () => this.#onFocus(node);
    d3.select(/** @type {Element} */ (element)).call(d3.drag().clickDistance(4).on("drag", () => {
      Object.assign(node, { x: node.x + d3.event.dx, y: node.y + d3.event.dy, isPinned: true });
      this.#draw();
    }));
    this.nodes.push(node);
    this.#nodeLayer.append(element);
    return node;
  }

  /**
   * @param {DiagramNode} source
   * @param {DiagramNode} target
   * @param {Caption} [caption]
   * @returns {DiagramEdge}
   */
  addEdge(source, target, caption) {
    const beside = this.edges.filter((edge) => otherEnd(edge, source) === target);
    const line = svg("path", { "marker-end": "url(#arrow)" });
    const element = svg("g", { class: "edge" }, caption && svg("title", {}, caption.iri ?? caption.text), line);
    // Parallel edges bend to alternate sides of the first, whichever way they point. Loops grow.
    const side = Math.ceil(beside.length / 2) * (beside.length % 2 ? 1 : -1) * (beside[0]?.source === source ? 1 : -1);
    const bend = BEND * (source === target ? beside.length : side);
    const edge = { source, target, bend, captionLength: 0, element, line, text: svg("text") };
    if (caption) edge.text = element.appendChild(this.#write(caption, edge, 4));
    this.edges.push(edge);
    this.#edgeLayer.append(element);
    return edge;
  }

  /** @param {DiagramNode} node */
  neighboursOf(node) {
    return this.edges.flatMap((edge) => otherEnd(edge, node) ?? []);
  }

  /** @param {DiagramNode} node It goes with its edges. */
  remove(node) {
    for (const { element } of [node, ...this.edges.filter((edge) => otherEnd(edge, node))]) element.remove();
    this.edges = this.edges.filter((edge) => !otherEnd(edge, node));
    this.nodes = this.nodes.filter((other) => other !== node);
    if (node.element.tabIndex === 0) this.nodes[0]?.element.setAttribute("tabindex", "0");
  }

  /** @param {DiagramNode} node */
  select(node) {
    for (const other of this.nodes) other.element.classList.toggle("selected", other === node);
    for (const { source, target, element } of this.edges) element.classList.toggle("selected", source === node || target === node);
  }

  /** @param {DiagramNode} [focus] */
  layOut(focus) {
    settle(this.nodes, this.edges, this.#spacing);
    this.#draw();
    this.bringIntoView(focus);
  }

  /** @param {DiagramNode} [focus] It is what is shown if the diagram is too large to read whole. */
  bringIntoView(focus) {
    this.#fit(LEGIBLE_SCALE, focus);
  }

  /**
   * @param {Caption} caption
   * @param {{captionLength: number}} owner
   * @param {number} y
   */
  #write({ text, iri, note = "" }, owner, y) {
    const name = iri ? clipMiddle(text) : clip(text, CAPTION_LENGTH);
    const element = svg("text", { y }, svg("tspan", { class: "name" }, name), note);
    owner.captionLength = name.length + note.length;
    if (iri) labelOf(iri).then((label) => {
      if (!label) return;
      element.prepend(svg("tspan", { class: "label" }, clip(label, CAPTION_LENGTH)));
      owner.captionLength = Math.min(label.length, CAPTION_LENGTH) + note.length;
      cancelAnimationFrame(this.#redrawing);
      this.#redrawing = requestAnimationFrame(() => this.#draw());
    });
    return element;
  }

  /** @returns {[[number, number], [number, number]]} */
  #extent() {
    return [[0, 0], [this.#canvas.clientWidth, this.#canvas.clientHeight]];
  }

  #draw() {
    for (const { element, x, y } of this.nodes) element.setAttribute("transform", `translate(${x} ${y})`);
    routeArrows(this.nodes, this.edges).forEach(({ path, place, isCrowded }, index) => {
      const { element, line, text } = this.edges[index];
      line.setAttribute("d", path);
      text.setAttribute("transform", `translate(${place.x} ${place.y})`);
      element.classList.toggle("crowded", isCrowded);
    });
  }

  /**
   * @param {number} leastScale
   * @param {DiagramNode} [focus]
   */
  #fit(leastScale, focus = this.nodes[0]) {
    const canvas = this.#canvas.getBoundingClientRect();
    const details = this.details.getBoundingClientRect();
    this.#isFitted = canvas.width > 0 && this.nodes.length > 0;
    if (!this.#isFitted) return;
    const width = details.width && details.top < canvas.bottom ? details.left - canvas.left : canvas.width;
    const boxes = this.nodes.map(boxOf);
    const [left, right] = [Math.min(...boxes.map((box) => box.left)) - MARGIN, Math.max(...boxes.map((box) => box.right)) + MARGIN];
    const [top, bottom] = [Math.min(...boxes.map((box) => box.top)) - 2 * MARGIN, Math.max(...boxes.map((box) => box.bottom)) + MARGIN];
    const whole = Math.min(width / (right - left), canvas.height / (bottom - top), 1.1);
    const scale = Math.max(whole, leastScale);
    const x = middleOfWindow(focus.x, [left, right], width / scale);
    const y = middleOfWindow(focus.y, [top, bottom], canvas.height / scale);
    this.#zoom.transform(this.#viewport, d3.zoomIdentity.translate(width / 2, canvas.height / 2).scale(scale).translate(-x, -y));
  }

  /** @param {DiagramNode} node The drawing is one stop for the Tab key, at the node that last had the focus. */
  #onFocus(node) {
    for (const other of this.nodes) other.element.tabIndex = other === node ? 0 : -1;
    const [x, y] = d3.zoomTransform(this.#canvas).apply([node.x, node.y]);
    const [, [width, height]] = this.#extent();
    if (x < 0 || y < 0 || x > width || y > height) this.#zoom.translateTo(this.#viewport, node.x, node.y);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const index = this.nodes.findIndex(({ element }) => element === event.target);
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (index < 0 || event.altKey) return;
    if (step) this.nodes.at((index + step) % this.nodes.length)?.element.focus({ preventScroll: true });
    else if (event.key === "Enter" || event.key === " ") this.nodes[index].element.dispatchEvent(new Event("click"));
    else return;
    event.preventDefault();
  }
}
