/* The Expansion Algorithm (JSON-LD 1.1 Processing Algorithms, section 5.1). Values become literals
 * at once, and @index is forgotten, as RDF has no place for it. */
#ifndef RDF_JSONLD_EXPAND_H
#define RDF_JSONLD_EXPAND_H

#include "rdf/jsonld/item.h"

/* Why something that a document says is not in its RDF, or a part of a frame has no effect. */
typedef enum {
    DROPPED_KEY,
    DROPPED_IRI,
    DROPPED_LANGUAGE,
    DROPPED_DIRECTION,
    DROPPED_OUTSIDE_NODE,
    DROPPED_PATTERN,
} drop_reason;

typedef struct {
    context_cache *contexts;
    arena *arena;
    trivet_error *err;
    /* May be NULL if nothing is deferred. */
    trivet_status (*read_deferred)(void *context, const json_node *deferred, const json_node **out,
                                   trivet_error *err);
    void (*drop)(void *context, drop_reason reason, span text);
    /* Is told of the context that an outermost object sets. May be NULL. */
    trivet_status (*on_context)(void *context, const jsonld_context *set, trivet_error *err);
    void *context;
    const json_node *fault; /* After a failure: the value at fault. */
} expander;

/* Adds what the element stands for to `out`. A deferred member stays so where its values can be
 * expanded one at a time, and is read otherwise. */
trivet_status jsonld_expand(expander *e, const jsonld_context *active, active_property property,
                            const json_node *element, item_list *out);

/* The rest is for frames, which share some steps. */

typedef struct {
    const jsonld_context *of_members, *of_types;
} object_contexts;

/* Steps 7 to 11. */
trivet_status jsonld_object_contexts(expander *e, const jsonld_context *active,
                                     const term_definition *property, const json_node *object,
                                     bool from_map, object_contexts *out);

#endif
