# Brick's buildings come without its ontology. This adds the inverses that Brick declares, and a
# hierarchy by name: a Zone_Air_Temperature_Sensor is an Air_Temperature_Sensor, and so on to Sensor.
PREFIX brick: <https://brickschema.org/schema/Brick#>

INSERT DATA {
  brick:hasPart owl:inverseOf brick:isPartOf ; a owl:TransitiveProperty .
  brick:feeds owl:inverseOf brick:isFedBy ; a owl:AsymmetricProperty .
  brick:hasPoint owl:inverseOf brick:isPointOf ; rdfs:range brick:Point .
  brick:hasLocation owl:inverseOf brick:isLocationOf ; rdfs:range brick:Location .
} ;

INSERT { ?lower a owl:Class ; rdfs:subClassOf ?upper } WHERE {
  { SELECT DISTINCT (STRAFTER(STR(?class), STR(brick:)) AS ?name) { [] a ?class } }
  VALUES (?fewer ?more) { (0 1) (1 2) (2 3) (3 4) (4 5) (5 6) }
  FILTER(REGEX(?name, CONCAT("^([^_]+_){", STR(?more), "}")))
  BIND(IRI(CONCAT(STR(brick:), REPLACE(?name, CONCAT("^([^_]+_){", STR(?fewer), "}(.)"), "$2"))) AS ?lower)
  BIND(IRI(CONCAT(STR(brick:), REPLACE(?name, CONCAT("^([^_]+_){", STR(?more), "}(.)"), "$2"))) AS ?upper)
}
