// Where a diagram's nodes, arrows and captions go. D3's forces place the nodes.
import "../lib/d3.js";

const EDGE_LENGTH = 85;
const STRETCH = innerWidth < 700 ? 1.15 : 1.8; // Captions are wide, and most screens are too.
const COLUMN_WIDTH = 150;
const ROW_HEIGHT = 56;
const TICKS = 300;
const CHARACTER_WIDTH = 7;
const LINE_HEIGHT = 15;
/** The places along an arrow that are tried for its caption. */
const CAPTION_PLACES = [0.5, 0.6, 0.4, 0.68, 0.32, 0.76, 0.24];

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {radius: number, isPinned?: boolean, captionLength: number, captionLines: number}} Disc */
/** @typedef {{source: Disc, target: Disc, bend: number, captionLength: number}} Arrow */
/** @typedef {{left: number, right: number, top: number, bottom: number}} Box */

/**
 * A starting place; successive ones lie on a spiral, which spreads them evenly.
 * @param {number} serial
 * @param {Point} [near]
 */
export function startingPlace(serial, near) {
  const angle = serial * Math.PI * (3 - Math.sqrt(5));
  const distance = near ? EDGE_LENGTH / 2 : 30 * Math.sqrt(serial);
  return { x: (near?.x ?? 0) + distance * Math.cos(angle) * STRETCH, y: (near?.y ?? 0) + distance * Math.sin(angle) };
}

/**
 * Puts each layer in a column, from left to right.
 * @param {Disc[][]} layers
 */
export function pinInLayers(layers) {
  layers.forEach((layer, column) => layer.forEach((disc, row) =>
    Object.assign(disc, { x: column * COLUMN_WIDTH * STRETCH, y: (row - (layer.length - 1) / 2) * ROW_HEIGHT, isPinned: true })));
}

/**
 * Moves the discs until the forces between them balance.
 * @param {Disc[]} discs
 * @param {Arrow[]} arrows
 * @param {number} spacing How much longer than usual the arrows are.
 */
export function settle(discs, arrows, spacing) {
  const bodies = discs.map(({ x, y, isPinned }) => ({ x: x / STRETCH, y, ...(isPinned && { fx: x / STRETCH, fy: y }) }));
  const degrees = Map.groupBy(arrows.flatMap(({ source, target }) => [source, target]), (disc) => disc);
  const links = arrows.filter(({ source, target, bend }) => source !== target && !bend).map(({ source, target }) => ({
    source: discs.indexOf(source),
    target: discs.indexOf(target),
    // Those of a hub are longer, so that their captions have room.
    length: spacing * EDGE_LENGTH + 5 * Math.min(Math.max(degrees.get(source)?.length ?? 0, degrees.get(target)?.length ?? 0), 30),
  }));
  d3.forceSimulation(bodies)
    .force("link", d3.forceLink(links).distance(({ length }) => length))
    .force("charge", d3.forceManyBody().strength(-350 * spacing ** 2))
    .force("collide", d3.forceCollide(42 * spacing))
    .force("x", d3.forceX().strength(0.05 * spacing))
    .force("y", d3.forceY().strength(0.07 * spacing))
    .stop()
    .tick(TICKS);
  bodies.forEach(({ x, y }, index) => Object.assign(discs[index], { x: x * STRETCH, y }));
}

/**
 * @param {Disc} disc
 * @returns {Box} With its caption, which is under it.
 */
export function boxOf({ x, y, radius, captionLength, captionLines }) {
  const reach = Math.max((captionLength * CHARACTER_WIDTH * 1.1) / 2, radius);
  return { left: x - reach, right: x + reach, top: y - radius, bottom: y + radius + 4 + captionLines * LINE_HEIGHT };
}

/**
 * An SVG path, and the places on it that are fit for a caption.
 * @param {Arrow} arrow
 */
function curveOf({ source, target, bend }) {
  const { x, y, radius } = source;
  if (source === target) {
    const reach = radius + 50 + bend / 2;
    const places = [0, 1, -1].flatMap((side) => [10, 24].map((gap) => ({ x: x + side * reach * 0.6, y: y - reach * 0.75 - gap })));
    return { path: `M${x} ${y}c${-reach} ${-reach} ${reach} ${-reach} ${radius * 0.8} ${-radius * 0.8}`, places };
  }
  const [dx, dy] = [target.x - x, target.y - y];
  const length = Math.hypot(dx, dy) || 1;
  const control = { x: x + dx / 2 - (dy / length) * bend, y: y + dy / 2 + (dx / length) * bend };
  const shortening = (target.radius + 2) / (Math.hypot(target.x - control.x, target.y - control.y) || 1);
  const end = { x: target.x - (target.x - control.x) * shortening, y: target.y - (target.y - control.y) * shortening };
  /** @type {(t: number, axis: "x" | "y") => number} */
  const along = (t, axis) => (1 - t) ** 2 * source[axis] + 2 * t * (1 - t) * control[axis] + t ** 2 * target[axis];
  const places = CAPTION_PLACES.map((t) => ({ x: along(t, "x"), y: along(t, "y") }));
  return { path: `M${x} ${y}Q${control.x} ${control.y} ${end.x} ${end.y}`, places };
}

/**
 * Each arrow's path, and the first place for its caption that covers no other. Earlier arrows choose first.
 * @param {Disc[]} discs
 * @param {Arrow[]} arrows
 */
export function routeArrows(discs, arrows) {
  const taken = discs.map(boxOf);
  return arrows.map((arrow) => {
    const { path, places } = curveOf(arrow);
    const reach = (arrow.captionLength * CHARACTER_WIDTH * 0.9) / 2;
    /** @param {Point} place */
    const boxAt = ({ x, y }) => ({ left: x - reach, right: x + reach, top: y - LINE_HEIGHT / 2, bottom: y + LINE_HEIGHT / 2 });
    /** @param {Box} a */
    const isFree = (a) => taken.every((b) => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top);
    const free = places.find((place) => isFree(boxAt(place)));
    if (free && reach) taken.push(boxAt(free));
    return { path, place: free ?? places[0], isCrowded: !free };
  });
}
