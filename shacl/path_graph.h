/* All the walks along a path from a set of nodes, as one graph. After several steps, n nodes may
 * each have n values, but this graph is only as large as the triples that the walks use. */
#ifndef SHACL_PATH_GRAPH_H
#define SHACL_PATH_GRAPH_H

#include "indexes/hierarchy/components.h"
#include "shacl/circuit.h"
#include "shacl/lookups.h"

/* A vertex is a node at a state of the path's automaton. The first vertices are the starts. */
typedef struct {
    node_set starts, values; /* The values of all starts together. */
    uint32_t *ends;          /* The vertex of each value. */
    digraph backward;
    const watch *watch;
    components cycles; /* Of `backward`. */
} path_graph;

/* TRIVET_DONE if the graph would take too much of the memory that is left. */
trivet_status path_graph_build(const eval_settings *settings, node_set starts, const path *route,
                               arena *a, path_graph *out, trivet_error *err);

/* Counts for each start, up to `most`, how many it has of the values that are marked with `wanted`.
 * Unless `pairs` is NULL, it gets each start with each value that was counted for it. */
trivet_status path_graph_count(const path_graph *g, const uint32_t *marks, uint32_t wanted,
                               size_t most, arena *a, uint32_t **counts, pair_list *pairs,
                               trivet_error *err);

/* Sets for each start whether any of its values conforms, or else whether all do. */
trivet_status path_graph_any_or_all(const path_graph *g, const verdict *of_values, bool any,
                                    circuit *c, arena *a, verdict *out, trivet_error *err);

#endif
