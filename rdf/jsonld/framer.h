/* The Framing Algorithm (JSON-LD 1.1 Framing, section 4.1). Any node may be embedded in any other,
 * so all of them are held in memory; the result is made one outer node at a time. */
#ifndef RDF_JSONLD_FRAMER_H
#define RDF_JSONLD_FRAMER_H

#include "rdf/jsonld/frame_pattern.h"

#define FRAME_MAX_DEPTH 200 /* Of embedded nodes. */

typedef struct framer framer;

/* The arguments must outlive the framer. NULL without memory. */
framer *framer_new(const frame *f, budget *b, const watch *w);
/* These two are as those of a node_source. */
trivet_status framer_add(framer *f, const term *subject, const term *predicate, const term *object,
                         const term *graph, trivet_error *err);
trivet_status framer_add_empty_graph(framer *f, const term *name, trivet_error *err);
/* Ends the adding, and gives the number of nodes that the frame matches. */
trivet_status framer_finish(framer *f, size_t *matches, trivet_error *err);
/* TRIVET_DONE after the last. */
trivet_status framer_next(framer *f, arena *a, jsonld_item **out, trivet_error *err);
void framer_free(framer *f);

#endif
