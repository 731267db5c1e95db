/* JSON's values as RDF literals (JSON-LD 1.1 Processing Algorithms, section 8.6). */
#ifndef RDF_JSONLD_LITERAL_H
#define RDF_JSONLD_LITERAL_H

#include "rdf/jsonld/json_tree.h"
#include "rdf/term.h"

#define RDF_JSON RDF_NS "JSON"

/* The literal for a number, a boolean or a string. `datatype` may be empty. Both functions leave a
 * failure in the arena. */
term jsonld_literal(const json_node *scalar, span datatype, arena *a);
term jsonld_json_literal(const json_node *value, arena *a);

#endif
