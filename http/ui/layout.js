// Places the nodes of a graph: edges pull, nodes push, and the steps get smaller until all is still.

const EDGE_LENGTH = 110;
const STRETCH = 1.9; // Labels are wide, and screens are too.
const STEPS = 300;

/** @typedef {{x: number, y: number, pinned?: boolean}} Point */

/**
 * A starting place near another node; successive ones spiral outwards.
 * @param {Point} near
 * @param {number} serial
 */
export function placeNear(near, serial) {
  const angle = serial * Math.PI * (3 - Math.sqrt(5));
  return { x: near.x + Math.cos(angle) * 60, y: near.y + Math.sin(angle) * 60 };
}

/**
 * @param {Point[]} nodes
 * @param {{from: Point, to: Point}[]} edges
 */
export function settle(nodes, edges) {
  const index = new Map(nodes.map((node, i) => [node, i]));
  const links = edges.map(({ from, to }) => [index.get(from) ?? 0, index.get(to) ?? 0]);
  const x = Float64Array.from(nodes, (node) => node.x / STRETCH);
  const y = Float64Array.from(nodes, (node) => node.y);
  for (let step = 0; step < STEPS; step++) {
    const fx = x.map((value) => -0.02 * value);
    const fy = y.map((value) => -0.04 * value);
    /** @type {(a: number, b: number, strength: number) => void} */
    const push = (a, b, strength) => {
      const dx = (x[a] - x[b] || 0.1) * strength;
      const dy = (y[a] - y[b] || 0.1) * strength;
      fx[a] += dx;
      fy[a] += dy;
      fx[b] -= dx;
      fy[b] -= dy;
    };
    for (let a = 0; a < nodes.length; a++)
      for (let b = 0; b < a; b++) push(a, b, 700 / ((x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2 + 1));
    for (const [a, b] of links) push(a, b, -0.4 * (1 - EDGE_LENGTH / (Math.hypot(x[a] - x[b], y[a] - y[b]) + 1)));

    const reach = 40 * (1 - step / STEPS) ** 2;
    nodes.forEach((node, i) => {
      const scale = node.pinned ? 0 : Math.min(reach / (Math.hypot(fx[i], fy[i]) || 1), 1);
      x[i] += fx[i] * scale;
      y[i] += fy[i] * scale;
    });
  }
  nodes.forEach((node, i) => Object.assign(node, { x: x[i] * STRETCH, y: y[i] }));
}
