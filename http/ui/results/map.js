// Geometry on a map, by Leaflet. Leaflet takes a string for markup, so it is only ever given elements,
// and its controls, which are made of such strings, are replaced.
import "../lib/leaflet.js";
import { fill, html } from "../base/dom.js";
import { clip, counted, spellCount } from "../base/format.js";
import { termsOf } from "../store/server.js";
import { showName, showTerm } from "../widgets/term.js";
import { viewControls } from "../widgets/view-controls.js";
import { fetchOutlines } from "./base-map.js";
import { geometryFinder, isGeometry, toGeoJson } from "./geometry.js";

const MAX_FEATURES = 5000;
/** Closer than this, the outlines are too coarse to tell land from sea. */
const MAX_OUTLINE_ZOOM = 7;
const POINT_ZOOM = 4;

/** @typedef {import("../rdf/terms.js").Term} Term */
/** @typedef {{geometry: Term, title?: () => HTMLElement, details?: () => HTMLElement}} Feature */

/**
 * @param {HTMLElement} canvas
 * @param {HTMLElement} scale
 * @param {[number, number][][]} outlines
 */
function baseMap(canvas, scale, outlines) {
  const map = L.map(canvas, {
    zoomControl: false, attributionControl: false, scrollWheelZoom: false, zoomAnimation: false, zoomSnap: 0.5, minZoom: 0, maxZoom: 19,
  });
  map.setView([0, 0], 1);
  // In one shape, an outline inside another is a lake.
  const land = L.polygon(outlines.map((outline) => [outline]), { className: "land", interactive: false, pane: "tilePane" });
  map.on("moveend", () => {
    const showsLand = map.getZoom() <= MAX_OUTLINE_ZOOM;
    canvas.classList.toggle("without-land", !showsLand);
    if (showsLand) land.addTo(map);
    else land.remove();
    const middle = map.getSize().divideBy(2);
    const metres = map.distance(map.containerPointToLatLng(middle), map.containerPointToLatLng(middle.add([1, 0]))) * 2 * middle.x;
    const width = Number(metres.toPrecision(2));
    const spelled = width < 2000 ? `${spellCount(width)} m` : `${spellCount(width / 1000)} km`;
    fill(scale, !showsLand && `About ${spelled} across, which is too close for the coastlines.`);
  });
  // The wheel scrolls the page until the map has been chosen.
  map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
  return map;
}

/**
 * @param {number} drawn
 * @param {number} total
 * @param {Error} [failure]
 */
function spellCoverage(drawn, total, failure) {
  if (drawn === total) return counted(drawn, "geometry", "geometries");
  const unread = Math.min(total, MAX_FEATURES) - drawn;
  const cause = unread ? `; ${spellCount(unread)} could not be read${failure ? `: ${failure.message}` : ""}` : "";
  return `${spellCount(drawn)} of ${spellCount(total)} geometries are drawn${cause}`;
}

/**
 * @param {Feature[]} features
 * @param {AbortSignal} signal Aborted when the map is no longer shown.
 */
export async function featureMap(features, signal) {
  const wanted = features.slice(0, MAX_FEATURES);
  const [{ shapes, failure }, outlines] = await Promise.all([toGeoJson(wanted.map(({ geometry }) => geometry), signal), fetchOutlines()]);
  const canvas = html("div", { class: "map", role: "application", "aria-label": "Map. The arrow keys move it, and plus and minus zoom." });
  const scale = html("span", { class: "muted" });
  const details = html("div", { class: "details", role: "status" });
  const map = baseMap(canvas, scale, outlines);
  signal.addEventListener("abort", () => map.remove());

  let selected = -1;
  const drawn = wanted.filter(({ geometry }) => shapes.has(geometry.source));
  const layers = drawn.map(({ geometry, title }, index) => {
    const layer = L.geoJSON(shapes.get(geometry.source), {
      style: { className: "feature" },
      pointToLayer: (_, at) => L.circleMarker(at, { radius: drawn.length > 500 ? 3.5 : 6, className: "feature" }),
    });
    if (title) layer.bindTooltip(title, { sticky: true });
    return layer.on("click", () => select(index));
  });
  const group = L.featureGroup(layers);
  const highlight = L.geoJSON(undefined, {
    style: { className: "feature selected" }, interactive: false,
    pointToLayer: (_, at) => L.circleMarker(at, { radius: 8, className: "feature selected", interactive: false }),
  }).addTo(map);

  /** @param {number} index */
  function select(index) {
    selected = (index + drawn.length) % drawn.length;
    highlight.clearLayers().addData(/** @type {GeoJSON.Geometry} */ (shapes.get(drawn[selected].geometry.source)));
    const bounds = highlight.getBounds();
    if (!map.getBounds().intersects(bounds)) map.panTo(bounds.getCenter(), { animate: false });
    fill(details, drawn[selected].details?.());
  }

  function fit() {
    const bounds = group.getBounds();
    if (!bounds.isValid()) map.fitWorld({ animate: false });
    else if (bounds.getSouthWest().equals(bounds.getNorthEast())) map.setView(bounds.getCenter(), POINT_ZOOM, { animate: false });
    else map.fitBounds(bounds, { padding: [24, 24], animate: false });
  }

  // The map has no size until it is on the page.
  new ResizeObserver(() => {
    if (!canvas.clientWidth || signal.aborted) return;
    map.invalidateSize();
    if (map.hasLayer(group)) return;
    fit();
    group.addTo(map);
  }).observe(canvas);

  const steps = drawn.length > 0 && drawn[0].details ? [
    html("button", { click: () => select(Math.max(selected, 0) - 1) }, "Previous row"),
    html("button", { click: () => select(selected + 1) }, "Next row"),
  ] : [];
  return html("div", {},
    html("div", { class: "stage" }, canvas, viewControls((factor) => map.setZoom(map.getZoom() + Math.sign(factor - 1)), fit), details),
    html("div", { class: "toolbar" },
      html("span", { class: "status" }, spellCoverage(drawn.length, features.length, failure)), scale,
      html("span", { class: "spring" }), ...steps));
}

/**
 * @param {import("./presentations.js").Answer} answer
 * @param {AbortSignal} signal
 */
export function resultMap(answer, signal) {
  const { columns, lines, declared } = answer;
  const geometriesIn = geometryFinder(answer);
  return featureMap(lines.map(termsOf).flatMap((row) => {
    const cells = row.map((term, column) => ({ name: columns[column], term })).filter(({ term }) => term.source && !isGeometry(term));
    const first = cells.at(0)?.term;
    const title = first && (() => (first.kind === "iri" ? showName(first.value) : html("bdi", {}, clip(first.value, 80))));
    const details = () => html("dl", {},
      ...cells.flatMap(({ name, term }) => [html("dt", {}, name), html("dd", {}, showTerm(term, { declared, length: 200 }))]));
    return geometriesIn(row).map((geometry) => ({ geometry, title, details: first && details }));
  }), signal);
}
