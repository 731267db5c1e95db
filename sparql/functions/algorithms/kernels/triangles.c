/* Each edge is directed towards the end that has more neighbours. Every triangle is then found
 * once, from its corner with the fewest, and no list is longer than the square root of twice the
 * number of edges, however large the hubs are. */
#include "sparql/functions/algorithms/kernels/kernels.h"

enum { MORSEL_VERTICES = 64 };

typedef struct {
    digraph directed;
    /* For each worker and vertex: 0 unless it is a successor of the vertex in hand, and otherwise 1
     * more than the triangles that the two have been found to share. */
    uint32_t *tallies;
    _Atomic uint64_t *triangles;
} counting;

static void
add_triangles(counting *c, uint32_t vertex, uint64_t count)
{
    if (count)
        atomic_fetch_add_explicit(&c->triangles[vertex], count, memory_order_relaxed);
}

static void
count_from_vertex(counting *c, uint32_t *tallies, uint32_t vertex)
{
    const uint32_t *first = c->directed.first, *successors = c->directed.successors;
    const uint32_t *own = successors + first[vertex], *own_end = successors + first[vertex + 1];
    for (const uint32_t *second = own; second < own_end; second++)
        tallies[*second] = 1;
    uint64_t total = 0;
    for (const uint32_t *second = own; second < own_end; second++) {
        uint32_t found = 0;
        for (uint32_t i = first[*second], end = first[*second + 1]; i < end; i++) {
            if (tallies[successors[i]]) {
                tallies[successors[i]]++;
                found++;
            }
        }
        tallies[*second] += found;
        total += found;
    }
    add_triangles(c, vertex, total);
    for (const uint32_t *second = own; second < own_end; second++) {
        add_triangles(c, *second, tallies[*second] - 1);
        tallies[*second] = 0;
    }
}

static void
count_from_vertices(void *context, unsigned worker, size_t first, size_t end)
{
    counting *c = context;
    for (size_t v = first; v < end; v++)
        count_from_vertex(c, c->tallies + (size_t)worker * c->directed.count, (uint32_t)v);
}

/* Lists each pair of neighbours once, and counts each vertex's. */
static trivet_status
list_simple_edges(const edge_array *g, arena *scratch, const watch *w, edge_array *simple,
                  uint32_t *neighbours, trivet_error *err)
{
    for (size_t i = 0; i < g->count; i++) {
        TRY(digraph_check_watch(w, i, err));
        digraph_edge e = g->edges[i];
        simple->edges[i] = (digraph_edge){MIN(e.from, e.to), MAX(e.from, e.to)};
    }
    digraph upward;
    uint32_t *last_seen_from = arena_array(scratch, uint32_t, g->vertex_count); /* Plus 1. */
    if (!last_seen_from)
        return out_of_memory(scratch->budget, err);
    TRY(digraph_from_edges(scratch, g->vertex_count, simple->edges, NULL, g->count, false, w,
                           &upward, err));
    for (uint32_t v = 0; v < upward.count; v++) {
        TRY(digraph_check_watch(w, v, err));
        for (uint32_t i = upward.first[v]; i < upward.first[v + 1]; i++) {
            uint32_t other = upward.successors[i];
            if (other == v || last_seen_from[other] == v + 1)
                continue;
            last_seen_from[other] = v + 1;
            simple->edges[simple->count++] = (digraph_edge){v, other};
            neighbours[v]++;
            neighbours[other]++;
        }
    }
    return TRIVET_OK;
}

static trivet_status
direct_edges(const kernel_context *k, const edge_array *g, arena *scratch, uint32_t *neighbours,
             digraph *out, trivet_error *err)
{
    edge_array simple = {.edges = arena_reserve(scratch, g->count * sizeof *g->edges)};
    if (!simple.edges)
        return out_of_memory(scratch->budget, err);
    TRY(list_simple_edges(g, scratch, k->watch, &simple, neighbours, err));
    for (size_t i = 0; i < simple.count; i++) {
        TRY(digraph_check_watch(k->watch, i, err));
        digraph_edge e = simple.edges[i];
        if (neighbours[e.from] > neighbours[e.to])
            simple.edges[i] = (digraph_edge){e.to, e.from};
    }
    return digraph_from_edges(k->scratch, g->vertex_count, simple.edges, NULL, simple.count, false,
                              k->watch, out, err);
}

trivet_status
triangles_count(const kernel_context *k, const edge_array *g, _Atomic uint64_t **triangles,
                uint32_t **neighbours, trivet_error *err)
{
    size_t count = g->vertex_count;
    counting c = {.triangles = *triangles = arena_array(k->scratch, _Atomic uint64_t, count)};
    *neighbours = arena_array(k->scratch, uint32_t, count);
    TRY(kernel_memory_status(k, err));
    arena scratch = {.budget = k->scratch->budget};
    trivet_status status = direct_edges(k, g, &scratch, *neighbours, &c.directed, err);
    arena_free(&scratch);
    TRY(status);

    kernel_context fitted =
        kernel_fit_threads(k, count / MORSEL_VERTICES, count * sizeof *c.tallies);
    c.tallies = arena_array(k->scratch, uint32_t, count * fitted.threads);
    TRY(kernel_memory_status(k, err));
    return kernel_for_each_morsel(&fitted, count, MORSEL_VERTICES, count_from_vertices, &c, err);
}
