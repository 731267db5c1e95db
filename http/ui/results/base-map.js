// The outlines of the world's land, from the shapefile that is built into the program.
import { request } from "../store/server.js";

// Offsets in bytes, from ESRI's description of the format.
const FILE_LENGTH = 24;
const FILE_HEADER = 100;
const RECORD_HEADER = 8;
const PART_COUNT = 36;
const POINT_COUNT = 40;
const PARTS = 44;

/** @typedef {[number, number][]} Outline Latitudes and longitudes. */

/**
 * @param {DataView} record A polyline or a polygon.
 * @returns {Outline[]}
 */
function readParts(record) {
  const partCount = record.getInt32(PART_COUNT, true);
  const starts = Array.from({ length: partCount }, (_, part) => record.getInt32(PARTS + 4 * part, true));
  const points = Array.from({ length: record.getInt32(POINT_COUNT, true) }, (_, point) => {
    const at = PARTS + 4 * partCount + 16 * point;
    return /** @type {[number, number]} */ ([record.getFloat64(at + 8, true), record.getFloat64(at, true)]);
  });
  return starts.map((start, part) => points.slice(start, starts[part + 1]));
}

/**
 * The file cuts a long coast into pieces, and also where it crosses the 180th meridian.
 * @param {Outline[]} pieces In their order along each coast.
 */
function joinPieces(pieces) {
  /** @type {Outline[]} */
  const outlines = [];
  for (const piece of pieces) {
    const [latitude, longitude] = piece[0];
    const continued = outlines.slice(-2).find((outline) => {
      const end = outline[outline.length - 1];
      return end[1] === longitude && (end[0] === latitude || Math.abs(longitude) === 180);
    });
    if (continued) continued.push(...piece);
    else outlines.push(piece);
  }
  return outlines;
}

export async function fetchOutlines() {
  const file = new DataView(await (await request("ui/lib/coastlines.shp")).arrayBuffer());
  const pieces = [];
  // Lengths are in words of 16 bits.
  for (let at = FILE_HEADER; at < 2 * file.getInt32(FILE_LENGTH); at += RECORD_HEADER + 2 * file.getInt32(at + 4))
    pieces.push(...readParts(new DataView(file.buffer, at + RECORD_HEADER)));
  return joinPieces(pieces);
}
