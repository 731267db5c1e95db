/* The constructors are counting sorts. They count each vertex's edges, turn the counts into the
 * ends of the lists, and fill each list from its end. */
#include "indexes/hierarchy/digraph.h"

#include <assert.h>

static bool
allocate(arena *a, uint32_t count, size_t edge_count, bool weighted, digraph *out)
{
    assert(count < NO_VERTEX && edge_count < UINT32_MAX);
    *out = (digraph){.count = count};
    out->first = arena_array(a, uint32_t, (size_t)count + 1);
    out->successors = arena_reserve(a, (edge_count + 1) * sizeof *out->successors);
    out->weights = weighted ? arena_reserve(a, (edge_count + 1) * sizeof *out->weights) : NULL;
    return out->first && out->successors && (out->weights || !weighted);
}

static void
accumulate_counts(digraph *g)
{
    for (uint32_t v = 0; v < g->count; v++)
        g->first[v + 1] += g->first[v];
}

trivet_status
digraph_from_edges(arena *a, uint32_t count, const digraph_edge *edges, const double *weights,
                   size_t edge_count, bool reversed, const watch *w, digraph *out,
                   trivet_error *err)
{
    if (!allocate(a, count, edge_count, weights != NULL, out))
        return out_of_memory(a->budget, err);
    for (size_t i = 0; i < edge_count; i++) {
        TRY(digraph_check_watch(w, i, err));
        out->first[reversed ? edges[i].to : edges[i].from]++;
    }
    accumulate_counts(out);
    for (size_t i = 0; i < edge_count; i++) {
        TRY(digraph_check_watch(w, i, err));
        digraph_edge edge = reversed ? (digraph_edge){edges[i].to, edges[i].from} : edges[i];
        uint32_t at = --out->first[edge.from];
        out->successors[at] = edge.to;
        if (weights)
            out->weights[at] = weights[i];
    }
    return TRIVET_OK;
}

trivet_status
digraph_transpose(arena *a, const digraph *g, const watch *w, digraph *out, trivet_error *err)
{
    if (!allocate(a, g->count, g->first[g->count], g->weights != NULL, out))
        return out_of_memory(a->budget, err);
    for (uint32_t i = 0; i < g->first[g->count]; i++) {
        TRY(digraph_check_watch(w, i, err));
        out->first[g->successors[i]]++;
    }
    accumulate_counts(out);
    for (uint32_t v = 0; v < g->count; v++) {
        for (uint32_t i = g->first[v]; i < g->first[v + 1]; i++) {
            TRY(digraph_check_watch(w, i, err));
            uint32_t at = --out->first[g->successors[i]];
            out->successors[at] = v;
            if (g->weights)
                out->weights[at] = g->weights[i];
        }
    }
    return TRIVET_OK;
}
