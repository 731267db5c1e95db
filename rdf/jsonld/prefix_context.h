/* Makes a context out of prefixes, for a document that was given none. */
#ifndef RDF_JSONLD_PREFIX_CONTEXT_H
#define RDF_JSONLD_PREFIX_CONTEXT_H

#include "rdf/jsonld/json_tree.h"
#include "rdf/prefix_map.h"

typedef struct {
    const prefix_map *prefixes;
    arena *memory;
    unsigned char *uses; /* By prefix. */
} prefix_context;

trivet_status prefix_context_init(prefix_context *c, const prefix_map *prefixes, arena *memory,
                                  trivet_error *err);
/* Notes an IRI of the document. */
void prefix_context_note(prefix_context *c, span iri);
/* Gives the value of an @context, with all the prefixes or with those that the noted IRIs use. */
trivet_status prefix_context_make(const prefix_context *c, bool only_used, const json_node **out,
                                  trivet_error *err);

#endif
