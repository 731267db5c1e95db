// Geometry in results. The server turns it into GeoJSON, as it knows every format and reference system.
import { groupsBy } from "../base/collections.js";
import { GEO } from "../rdf/namespaces.js";
import { parseTerm } from "../rdf/terms.js";
import { select } from "../store/queries.js";

const DATATYPES = ["wktLiteral", "gmlLiteral", "geoJSONLiteral"].map((name) => GEO + name);

/** @typedef {import("../rdf/terms.js").Term} Term */

/** A filter's list of the datatypes of geometry. */
export const GEOMETRY_TYPES = DATATYPES.map((iri) => `<${iri}>`).join(", ");

/** @param {Term} term */
export const isGeometry = ({ datatype = "" }) => DATATYPES.includes(datatype);

/**
 * Nothing if one is unbound. Many data sets write degrees as strings, and some count longitude to 360.
 * Other values give a malformed point, so that the map says how many it could not read.
 * @param {Term} latitude
 * @param {Term} longitude
 */
export function pointAt(latitude, longitude) {
  if (!latitude.source || !longitude.source) return [];
  const [y, x] = [latitude, longitude].map(({ value }) => (value.trim() ? Number(value) : NaN));
  const degrees = Math.abs(y) <= 90 && x >= -180 && x <= 360 ? `${x > 180 ? x - 360 : x} ${y}` : "?";
  return [parseTerm(`"POINT(${degrees})"^^<${GEO}wktLiteral>`)];
}

/**
 * Finds a row's geometry literals, and the point in columns with names such as ?lat and ?long.
 * @param {{columns: string[]}} result
 * @returns {(row: Term[]) => Term[]}
 */
export function geometryFinder({ columns }) {
  const names = columns.map((name) => name.replace(/(?<=[a-z])(?=[A-Z])/g, "_"));
  const latitude = names.findIndex((name) => /(^|_)lat(itude)?$/i.test(name));
  const longitude = names.findIndex((name) => /(^|_)(lon|long|lng|longitude)$/i.test(name));
  return (row) => [...row.filter(isGeometry), ...(latitude >= 0 && longitude >= 0 ? pointAt(row[latitude], row[longitude]) : [])];
}

/**
 * @param {Term[]} literals
 * @param {AbortSignal} signal
 * @returns {Promise<{shapes: Map<string, GeoJSON.Geometry>, failure?: Error}>} By source, without those that are malformed.
 */
export async function toGeoJson(literals, signal) {
  /** @type {Map<string, GeoJSON.Geometry>} */
  const shapes = new Map();
  let failure;
  // An unknown reference system fails the whole query, so each system has its own.
  for (const group of groupsBy(literals, ({ value }) => /^\s*<\w+:\S*>|srsName=\S*/.exec(value)?.[0])) {
    const sources = [...new Set(group.map(({ source }) => source))];
    const values = sources.map((source, index) => `(${index} ${source})`).join(" ");
    try {
      const rows = await select(`SELECT ?index ?json {
        VALUES (?index ?literal) { ${values} } BIND (geof:asGeoJSON(?literal) AS ?json) FILTER (!geof:isEmpty(?json)) }`, { signal });
      for (const { index, json } of rows) shapes.set(sources[Number(index.value)], JSON.parse(json.value));
    } catch (error) {
      signal.throwIfAborted();
      failure = /** @type {Error} */ (error);
    }
  }
  return { shapes, failure };
}
