#include "indexes/hierarchy/hierarchy.h"

#include "indexes/hierarchy/bit_parallel.h"
#include "indexes/hierarchy/components.h"
#include "indexes/hierarchy/labels.h"

/* How many intervals labelling may merge, for each vertex and edge of the graph. */
#define LABEL_WORK 24

struct hierarchy {
    arena arena;
    uint32_t vertex_count;
    bool reversed; /* The components and labels are those of the graph with its edges reversed. */
    components components;
    labels labels;
    bool has_labels;
};

/* Labels are smallest when most edges are in the spanning forest, which has one edge for each
 * vertex that any edge leads to. So a tree is labelled from its root, whichever way its edges
 * point. */
static bool
is_better_reversed(arena *scratch, uint32_t count, const digraph_edge *edges, size_t edge_count)
{
    bool *is_source = arena_array(scratch, bool, (size_t)count + 1);
    bool *is_target = arena_array(scratch, bool, (size_t)count + 1);
    if (scratch->failed)
        return false;
    for (size_t i = 0; i < edge_count; i++)
        is_source[edges[i].from] = is_target[edges[i].to] = true;
    int64_t excess = 0;
    for (uint32_t v = 0; v < count; v++)
        excess += is_source[v] - is_target[v];
    return excess > 0;
}

static trivet_status
find_components(hierarchy *h, const digraph_edge *edges, size_t edge_count, const watch *w,
                trivet_error *err)
{
    arena scratch = {.budget = h->arena.budget};
    digraph graph;
    h->reversed = is_better_reversed(&scratch, h->vertex_count, edges, edge_count);
    trivet_status status = digraph_from_edges(&scratch, h->vertex_count, edges, NULL, edge_count,
                                              h->reversed, w, &graph, err);
    if (status == TRIVET_OK)
        status = components_find(&graph, true, &h->arena, w, &h->components, err);
    arena_free(&scratch);
    return status;
}

trivet_status
hierarchy_build(uint32_t vertex_count, const digraph_edge *edges, size_t edge_count, budget *b,
                const watch *w, hierarchy **out, trivet_error *err)
{
    hierarchy *h = mem_alloc(b, sizeof *h);
    if (!h)
        return out_of_memory(b, err);
    *h = (hierarchy){.arena.budget = b, .vertex_count = vertex_count};
    trivet_status status = find_components(h, edges, edge_count, w, err);
    if (status == TRIVET_OK) {
        size_t most_work = LABEL_WORK * (vertex_count + edge_count);
        status = labels_build(&h->components.dag, most_work, b, w, &h->labels, err);
        h->has_labels = status == TRIVET_OK;
        if (status == TRIVET_DONE || status == TRIVET_NO_MEMORY)
            status = TRIVET_OK;
    }
    if (status == TRIVET_OK)
        *out = h;
    else
        hierarchy_free(h);
    return status;
}

void
hierarchy_free(hierarchy *h)
{
    if (!h)
        return;
    labels_free(&h->labels);
    arena_free(&h->arena);
    mem_free(h);
}

reach_verdict
hierarchy_reaches(const hierarchy *h, uint32_t from, uint32_t to)
{
    uint32_t upper = h->components.of_vertex[h->reversed ? to : from];
    uint32_t lower = h->components.of_vertex[h->reversed ? from : to];
    if (upper <= lower)
        return upper == lower && h->components.cyclic[upper] ? REACH_YES : REACH_NO;
    if (!h->has_labels)
        return REACH_UNKNOWN;
    return labels_reach(&h->labels, upper, lower) ? REACH_YES : REACH_NO;
}

trivet_status
hierarchy_sum(const hierarchy *h, sum_kind kind, bool reflexive, uint64_t *weights, const watch *w,
              trivet_error *err)
{
    const components *c = &h->components;
    budget *b = h->arena.budget;
    uint64_t *sums = mem_calloc(b, (size_t)c->dag.count + 1, sizeof *sums);
    if (!sums)
        return out_of_memory(b, err);
    for (uint32_t v = 0; v < h->vertex_count; v++)
        sums[c->of_vertex[v]] += weights[v];
    bool backward = (kind == SUM_OF_REACHING) != h->reversed;
    trivet_status status = h->has_labels ? labels_sum(&h->labels, backward, sums, b, err)
                                         : bit_parallel_sum(&c->dag, backward, sums, b, w, err);
    for (uint32_t v = 0; status == TRIVET_OK && v < h->vertex_count; v++) {
        uint32_t component = c->of_vertex[v];
        weights[v] = sums[component] - (reflexive || c->cyclic[component] ? 0 : weights[v]);
    }
    mem_free(sums);
    return status;
}
