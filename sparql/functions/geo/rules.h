/* GeoSPARQL's query rewrite rules, by which each of its relations is a predicate too. */
#ifndef SPARQL_FUNCTIONS_GEO_RULES_H
#define SPARQL_FUNCTIONS_GEO_RULES_H

#include "sparql/algebra/function_registry.h"

/* A rule_finder. */
predicate_rule geo_rule_for(span predicate);

#endif
