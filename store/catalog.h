/* What a snapshot knows about itself: graphs, statistics and prefixes. */
#ifndef STORE_CATALOG_H
#define STORE_CATALOG_H

#include "store/store.h"

typedef struct {
    uint64_t default_triples, named_quads, named_graphs, predicates;
    uint64_t inferred, auxiliary; /* The conclusions, which are not among those triples. */
    uint64_t keys;                /* The size of an index table: all triples and conclusions. */
} store_totals;

store_totals catalog_totals(const txn *t);

/* Over all graphs; zeros for an unknown predicate. */
typedef struct {
    uint64_t quads, subjects, objects;
} predicate_stats;

trivet_status catalog_predicate(txn *t, term_id predicate, predicate_stats *out, trivet_error *err);

trivet_status catalog_graph(txn *t, term_id graph, bool *exists, uint64_t *quads,
                            trivet_error *err);
/* Up to `capacity` names of graphs above `after`, ascending, empty graphs included. */
trivet_status catalog_list_graphs(txn *t, term_id after, term_id *graphs, size_t capacity,
                                  size_t *count, trivet_error *err);
typedef trivet_status (*graph_visitor)(void *context, term_id graph, uint64_t quads,
                                       trivet_error *err);
/* Visits the same graphs. */
trivet_status catalog_each_graph(txn *t, const watch *w, graph_visitor visit, void *context,
                                 trivet_error *err);
/* Does nothing if the graph exists. Inserting a quad creates its graph too. */
trivet_status catalog_create_graph(txn *t, term_id graph, trivet_error *err);
/* Deletes the graph's quads (ID_NONE: the default graph's) and, with `drop`, its name. */
trivet_status catalog_clear_graph(txn *t, term_id graph, bool drop, const watch *w,
                                  uint64_t *removed, trivet_error *err);
/* The same for every named graph, in one pass. */
trivet_status catalog_clear_named_graphs(txn *t, bool drop, const watch *w, uint64_t *removed,
                                         trivet_error *err);
trivet_status catalog_clear_conclusions(txn *t, const watch *w, trivet_error *err);
/* The default graph, or the merge of all graphs, as of now, with or without the inferred triples.
 */
graph_scope catalog_default_graph(const txn *t, bool all_graphs, bool inferred);

/* For a loaded file. A name that files have bound to two IRIs is ambiguous until it is set. */
trivet_status catalog_add_prefix(txn *t, span name, span iri, trivet_error *err);
/* For the user, whose choice no later file changes. */
trivet_status catalog_set_prefix(txn *t, span name, span iri, trivet_error *err);
trivet_status catalog_remove_prefix(txn *t, span name, trivet_error *err);
typedef void (*prefix_visitor)(void *context, span name, span iri, bool ambiguous);
/* With a NULL visitor, it only checks that they can be read. */
trivet_status catalog_each_prefix(txn *t, prefix_visitor visit, void *context, trivet_error *err);

#endif
