// The data that the tests browse. The people and places are made up.

export const EX = "http://example.org/";

export const PREFIXES = `PREFIX ex: <${EX}>
PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
PREFIX owl: <http://www.w3.org/2002/07/owl#>
PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>
PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
PREFIX sh: <http://www.w3.org/ns/shacl#>
PREFIX geo: <http://www.opengis.net/ont/geosparql#>
PREFIX schema: <https://schema.org/>
`;

export const DATA = `
ex:ada a ex:Person ; ex:name "Ada" ; ex:knows ex:bob, ex:dee ; ex:livesIn ex:t1 ;
  ex:address [ ex:street "Mill Lane" ; ex:flat [ ex:floor 3 ] ] ; ex:steps ("wake" "work" ("tea" "cake")) .
ex:bob a ex:Person ; ex:name "Bob" ; ex:knows ex:cy {| ex:since 2019 |} .
ex:dee a ex:Person ; ex:name "Dee" ; ex:knows ex:cy .
ex:cy a ex:Person ; ex:name "Cy" .
<< ex:cy ex:knows ex:ada ~ ex:rumour >> ex:source "the canteen" .

ex:t1 a ex:Town ; rdfs:label "Zürnau"@de, "Zurnow Cross"@en, "Surnaux"@fr ; ex:population 1200 ;
  geo:hasGeometry [ geo:asWKT "POINT(8.5 47.4)"^^geo:wktLiteral ] .
ex:t2 a ex:Town ; skos:prefLabel "Ashby"@en ; skos:altLabel "Old Ash"@en ; ex:population 300 ;
  geo:hasGeometry [ geo:asWKT "POLYGON((-2 52, 0 52, 0 54, -2 52))"^^geo:wktLiteral ] .

ex:Person rdfs:subClassOf ex:Agent .
ex:Lease a owl:Class ; rdfs:label "lease" ; rdfs:subClassOf
  [ a owl:Restriction ; owl:onProperty ex:party ; owl:minQualifiedCardinality "2"^^xsd:nonNegativeInteger ; owl:onClass ex:Agent ] ,
  [ a owl:Restriction ; owl:onProperty ex:covers ; owl:someValuesFrom [ a owl:Class ; owl:unionOf (ex:House ex:Field) ] ] .
ex:party rdfs:label "has party" .

ex:towns a sh:SPARQLExecutable, sh:SPARQLSelectExecutable ; schema:keywords "census" ;
  rdfs:comment "Towns by <em>size</em>"^^rdf:HTML ;
  sh:prefixes [ sh:declare [ sh:prefix "place" ; sh:namespace "${EX}"^^xsd:anyURI ] ] ;
  sh:select "SELECT ?size { ?town place:population ?size } ORDER BY ?size" .
ex:federated a sh:SPARQLExecutable ; rdfs:comment "Ask another endpoint"@en ;
  sh:ask "ASK { SERVICE <urn:example:elsewhere> { ?s ?p ?o } }" .

${Array.from({ length: 2000 }, (_, i) => `ex:n${i} a ex:Number ; ex:value ${i} .`).join("\n")}`;

/** It runs for far longer than any test, and finds nothing. */
export const RUNAWAY = "SELECT * { [] ex:value ?a . [] ex:value ?b . [] ex:value ?c . [] ex:value ?d FILTER (?a + ?b + ?c + ?d < 0) }";
