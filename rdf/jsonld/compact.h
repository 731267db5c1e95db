/* The Compaction Algorithm (JSON-LD 1.1 Processing Algorithms, section 6.1), which writes items as
 * text. It takes the steps of expansion in the same order, so what it writes reads back the same.
 */
#ifndef RDF_JSONLD_COMPACT_H
#define RDF_JSONLD_COMPACT_H

#include "base/json.h"
#include "rdf/jsonld/inverse_context.h"

/* Set the fields before the gap, and zero the others. */
typedef struct {
    context_cache *contexts;
    arena *scratch; /* May be reset between nodes. */
    json_output json;
    bool native_types;
    bool expanded; /* Write the expanded form, with an empty context. */

    trivet_error *err;
    string_table known; /* The addresses of the contexts that have an inverse. */
    inverse_context **inverses, *last_inverse;
    size_t capacity;
} compactor;

/* Writes a node's members into an object that the caller has begun. If the node has @graph but no
 * nodes in it, this leaves that array open for the caller, and sets *inside to its context. */
trivet_status compact_node_members(compactor *c, const jsonld_context *active,
                                   const jsonld_item *node, const jsonld_context **inside,
                                   trivet_error *err);
/* Gives the spelling of a keyword. */
trivet_status compact_keyword(compactor *c, const jsonld_context *active, jsonld_keyword keyword,
                              span *out, trivet_error *err);
void compactor_free(compactor *c);

#endif
