/* Writes quads as one JSON-LD document: compacted, framed or expanded. All the quads are added
 * first, since a node's triples must stand together and the context depends on the IRIs in use. */
#ifndef RDF_JSONLD_WRITER_H
#define RDF_JSONLD_WRITER_H

#include "rdf/jsonld/expand.h"
#include "rdf/prefix_map.h"

typedef struct {
    trivet_jsonld_layout layout;
    const prefix_map *prefixes; /* Make the context, if the layout has none. */
    context_fetcher fetcher;
    /* Is told of each part of the frame that has no effect. May be NULL. */
    void (*on_dropped)(void *context, const trivet_error *what);
    void *on_dropped_context;
    budget *budget;
    const watch *watch;
} jsonld_writer_options;

typedef struct jsonld_writer jsonld_writer;

/* Reads the layout's context and frame. What the options point to, but for the layout's texts, must
 * outlive the writer. Free it after a failure too. */
trivet_status jsonld_writer_open(const jsonld_writer_options *options, jsonld_writer **out,
                                 trivet_error *err);
/* The graph is TRIVET_UNBOUND for the default graph. */
trivet_status jsonld_writer_add(jsonld_writer *w, const term *subject, const term *predicate,
                                const term *object, const term *graph, trivet_error *err);
trivet_status jsonld_writer_add_empty_graph(jsonld_writer *w, const term *name, trivet_error *err);
/* Appends the next part of the document. Returns TRIVET_DONE with the last. */
trivet_status jsonld_writer_write(jsonld_writer *w, buffer *out, trivet_error *err);
void jsonld_writer_free(jsonld_writer *w);

#endif
