/* Chooses the terms and prefixes by which IRIs are written (JSON-LD 1.1 Processing Algorithms,
 * sections 4.3, 4.4 and 6.2). */
#ifndef RDF_JSONLD_INVERSE_CONTEXT_H
#define RDF_JSONLD_INVERSE_CONTEXT_H

#include "rdf/jsonld/item.h"

/* A context's terms by their IRIs. */
typedef struct {
    const jsonld_context *context;
    string_table iris;             /* Its arena holds the rest too. */
    const term_definition **terms; /* By IRI, and then shortest first. */
    size_t *starts;                /* Of each IRI's terms. One more follows the last IRI's. */
    span base_folder;              /* What "./" resolves to, if the context has a base. */
    struct prefix_size *prefix_sizes;
    size_t prefix_size_count;
    span keywords[JSONLD_KEYWORD_COUNT]; /* How each is spelled. */
} inverse_context;

/* NULL without memory. */
inverse_context *inverse_context_new(const jsonld_context *context, budget *b);
void inverse_context_free(inverse_context *inverse);

/* The value that a key is wanted for. */
typedef struct {
    const jsonld_item *item;
    bool is_reverse;
    /* The key that takes a whole list, or a whole JSON literal, has been used for another. */
    bool has_had_list, has_had_json;
} keyed_value;

/* The best term for the IRI, or NULL. `value` is NULL where the IRI is no key. */
const term_definition *inverse_select_term(const inverse_context *inverse, span iri,
                                           const keyed_value *value);

/* The shortest spelling that is not a term. `relative_to` says where it stands, as in
 * context_expand_iri. Fails if the IRI would be taken for a compact one. */
trivet_status inverse_shorten(const inverse_context *inverse, span iri, unsigned relative_to,
                              arena *a, span *out, trivet_error *err);

#endif
