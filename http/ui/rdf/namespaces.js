// The vocabularies that the workbench itself reads.

export const RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
export const RDFS = "http://www.w3.org/2000/01/rdf-schema#";
export const XSD = "http://www.w3.org/2001/XMLSchema#";
export const OWL = "http://www.w3.org/2002/07/owl#";
export const SH = "http://www.w3.org/ns/shacl#";
export const VOID = "http://rdfs.org/ns/void#";
export const GEO = "http://www.opengis.net/ont/geosparql#";

/** The workbench's own queries may use these, whatever the store means by the same names. */
export const NAMESPACES = {
  rdf: RDF,
  rdfs: RDFS,
  xsd: XSD,
  owl: OWL,
  sh: SH,
  void: VOID,
  geo: GEO,
  geof: "http://www.opengis.net/def/function/geosparql/",
  wgs: "http://www.w3.org/2003/01/geo/wgs84_pos#",
  schema: "http://schema.org/",
  sdo: "https://schema.org/",
  text: "http://jena.apache.org/text#",
  sp: "urn:trivet:shortest-path:",
};
