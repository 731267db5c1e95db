/* What the graph algorithms share. They work on numbered vertices, and know neither RDF nor SPARQL.
 *
 * Each gives the same result on any number of threads, and whatever the order of the edges. */
#ifndef SPARQL_FUNCTIONS_ALGORITHMS_KERNELS_GRAPH_H
#define SPARQL_FUNCTIONS_ALGORITHMS_KERNELS_GRAPH_H

#include "indexes/hierarchy/digraph.h"

/* Edges may repeat, and may be loops. */
typedef struct {
    uint32_t vertex_count;
    size_t count;
    digraph_edge *edges;
    double *weights; /* Finite and not negative. NULL: each is 1. */
} edge_array;

static inline double
weight_at(const double *weights, size_t edge)
{
    return weights ? weights[edge] : 1;
}

/* Lists each vertex's predecessors, in an order that does not depend on that of the edges, so that
 * sums over them are always rounded alike. */
trivet_status edge_array_list_predecessors(const edge_array *g, arena *a, const watch *w,
                                           digraph *out, trivet_error *err);

typedef struct {
    arena *scratch; /* The caller frees it once it has read the result. */
    const watch *watch;
    unsigned threads;
} kernel_context;

/* Gives each group its vertices as successors, ascending. */
trivet_status group_members_list(const kernel_context *k, const uint32_t *group_of_vertex,
                                 uint32_t vertex_count, uint32_t group_count, digraph *out,
                                 trivet_error *err);

/* Handles the items from `first` to `end - 1`. Workers are numbered below the context's threads. */
typedef void (*morsel_task)(void *context, unsigned worker, size_t first, size_t end);

/* Divides the items among the threads, in morsels of one size, and checks the watch for each. */
trivet_status kernel_for_each_morsel(const kernel_context *k, size_t count, size_t morsel_size,
                                     morsel_task task, void *context, trivet_error *err);
/* The context with as many threads as these morsels can use, if each needs that much memory. */
kernel_context kernel_fit_threads(const kernel_context *k, size_t morsels, size_t bytes_each);

static inline trivet_status
kernel_memory_status(const kernel_context *k, trivet_error *err)
{
    return k->scratch->failed ? out_of_memory(k->scratch->budget, err) : TRIVET_OK;
}

#endif
