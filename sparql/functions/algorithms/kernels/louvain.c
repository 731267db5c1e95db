/* The Louvain method. Each level moves vertices between communities, and then contracts each
 * community to one vertex of the next level.
 *
 * Moves can leave a community in unconnected parts. As in the Leiden method, the parts are
 * contracted separately, which never lowers modularity. */
#include "sparql/functions/algorithms/kernels/local_moving.h"
#include "sparql/functions/algorithms/kernels/union_find.h"

enum { MORSEL_VERTICES = 2048 };

typedef struct {
    digraph graph; /* A loop's weight counts both of its ends. */
    double *strengths, total;
    uint32_t *communities;
    set_parent *parts;
} level;

static trivet_status
measure_strengths(const kernel_context *k, level *l, trivet_error *err)
{
    const digraph *g = &l->graph;
    l->strengths = arena_array(k->scratch, double, g->count);
    TRY(kernel_memory_status(k, err));
    for (uint32_t v = 0; v < g->count; v++) {
        TRY(digraph_check_watch(k->watch, v, err));
        for (uint32_t i = g->first[v]; i < g->first[v + 1]; i++)
            l->strengths[v] += weight_at(g->weights, i);
        l->total += l->strengths[v];
    }
    return TRIVET_OK;
}

/* With each vertex as a community. */
static double
modularity_of(const level *l, double resolution)
{
    const digraph *g = &l->graph;
    double modularity = 0;
    for (uint32_t v = 0; v < g->count; v++) {
        double share = l->strengths[v] / l->total;
        modularity -= resolution * share * share;
        for (uint32_t i = g->first[v]; i < g->first[v + 1]; i++)
            if (g->successors[i] == v)
                modularity += weight_at(g->weights, i) / l->total;
    }
    return modularity;
}

static void
unite_within_communities(void *context, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const level *l = context;
    const digraph *g = &l->graph;
    for (uint32_t v = (uint32_t)first; v < end; v++)
        for (uint32_t i = g->first[v]; i < g->first[v + 1]; i++)
            if (g->successors[i] < v && l->communities[g->successors[i]] == l->communities[v])
                sets_unite(l->parts, v, g->successors[i]);
}

/* Makes a community of each connected part, and numbers them from 0. */
static trivet_status
split_communities(const kernel_context *k, level *l, uint32_t *count, trivet_error *err)
{
    l->parts = sets_new(k->scratch, l->graph.count);
    TRY(kernel_memory_status(k, err));
    TRY(kernel_for_each_morsel(k, l->graph.count, MORSEL_VERTICES, unite_within_communities, l,
                               err));
    *count = sets_number(l->parts, l->graph.count, l->communities);
    return TRIVET_OK;
}

static trivet_status
contract(const kernel_context *k, const level *l, uint32_t count, arena *a, digraph *out,
         trivet_error *err)
{
    const digraph *g = &l->graph;
    size_t most_edges = MIN(g->first[g->count], (size_t)count * count);
    *out = (digraph){.count = count,
                     .first = arena_array(a, uint32_t, (size_t)count + 1),
                     .successors = arena_reserve(a, most_edges * sizeof *out->successors),
                     .weights = arena_reserve(a, most_edges * sizeof *out->weights)};
    community_weights sums = community_weights_make(k->scratch, count);
    digraph members;
    if (a->failed || k->scratch->failed)
        return out_of_memory(a->budget, err);
    TRY(group_members_list(k, l->communities, g->count, count, &members, err));
    for (uint32_t c = 0; c < count; c++) {
        for (uint32_t member = members.first[c]; member < members.first[c + 1]; member++) {
            TRY(digraph_check_watch(k->watch, member, err));
            uint32_t v = members.successors[member];
            for (uint32_t i = g->first[v]; i < g->first[v + 1]; i++)
                community_weights_add(&sums, l->communities[g->successors[i]],
                                      weight_at(g->weights, i));
        }
        memcpy(out->successors + out->first[c], sums.communities, sums.count * sizeof(uint32_t));
        memcpy(out->weights + out->first[c], sums.weights, sums.count * sizeof(double));
        out->first[c + 1] = out->first[c] + sums.count;
        community_weights_clear(&sums);
    }
    return TRIVET_OK;
}

/* Replaces *g by the next level's graph, in `next`. TRIVET_DONE if no vertices are merged. */
static trivet_status
run_level(const kernel_context *k, const louvain_settings *settings, digraph *g, arena *next,
          uint32_t **communities, double *modularity, trivet_error *err)
{
    level l = {.graph = *g};
    TRY(measure_strengths(k, &l, err));
    *modularity = 0;
    if (l.total <= 0)
        return TRIVET_DONE;
    uint32_t count;
    TRY(local_moving_run(k, g, l.strengths, l.total, settings, &l.communities, err));
    TRY(split_communities(k, &l, &count, err));
    *communities = l.communities;
    if (count < g->count)
        return contract(k, &l, count, next, g, err);
    *modularity = modularity_of(&l, settings->resolution);
    return TRIVET_DONE;
}

trivet_status
louvain_find(const kernel_context *k, const digraph *g, const louvain_settings *settings,
             uint32_t **communities, double *modularity, trivet_error *err)
{
    uint32_t *found = *communities = arena_array(k->scratch, uint32_t, g->count);
    TRY(kernel_memory_status(k, err));
    for (uint32_t v = 0; v < g->count; v++)
        found[v] = v;

    digraph current = *g;
    arena memory = {.budget = k->scratch->budget}; /* Of the current level. */
    trivet_status status;
    do {
        arena next = {.budget = memory.budget};
        uint32_t *merged;
        status = run_level(&(kernel_context){&memory, k->watch, k->threads}, settings, &current,
                           &next, &merged, modularity, err);
        for (uint32_t v = 0; status == TRIVET_OK && v < g->count; v++)
            found[v] = merged[found[v]];
        arena_free(&memory);
        memory = next;
    } while (status == TRIVET_OK);
    arena_free(&memory);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}
