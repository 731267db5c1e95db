/* A frame (JSON-LD 1.1 Framing), expanded into the patterns that nodes and values are tried on. */
#ifndef RDF_JSONLD_FRAME_PATTERN_H
#define RDF_JSONLD_FRAME_PATTERN_H

#include "rdf/jsonld/expand.h"

/* The values that one keyword allows. With neither a wildcard nor any text, it allows only none. */
typedef struct {
    bool is_stated, is_wildcard;
    span *texts;
    size_t count, capacity;
} frame_choices;

typedef enum { EMBED_ONCE, EMBED_ALWAYS, EMBED_NEVER } frame_embed;

typedef struct frame_property {
    span iri;
    bool is_reverse;
    const struct frame_pattern *pattern; /* NULL for [], which matches no value. */
    struct frame_property *next;
} frame_property;

typedef struct frame_pattern {
    frame_embed embed;
    bool is_explicit, requires_all, omits_default, has_default;
    item_list defaults; /* Empty for null. */
    span default_type;
    frame_choices ids, types, values, languages;
    frame_property *properties;
    const struct frame_pattern *list, *graph, *included;
} frame_pattern;

extern const frame_pattern frame_wildcard; /* {}, which is all zeros. */

typedef struct {
    const frame_pattern *root;
    bool frames_default_graph; /* And not the merge of all graphs. */
    bool enters_graphs, has_reverse;
} frame;

/* The patterns are in the expander's arena, and point into the JSON. */
trivet_status frame_read(expander *e, const jsonld_context *active, const json_node *json,
                         frame *out);

#endif
