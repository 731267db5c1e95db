#include "sparql/functions/algorithms/kernels/graph.h"

#include <stdlib.h>

#include "base/parallel.h"

static int
compare_weights(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static trivet_status
sort_parallel_edges(digraph *g, const watch *w, trivet_error *err)
{
    for (uint32_t v = 0; v < g->count; v++) {
        TRY(digraph_check_watch(w, v, err));
        for (uint32_t start = g->first[v], end = start; start < g->first[v + 1]; start = end) {
            while (end < g->first[v + 1] && g->successors[end] == g->successors[start])
                end++;
            if (end - start > 1)
                qsort(g->weights + start, end - start, sizeof *g->weights, compare_weights);
        }
    }
    return TRIVET_OK;
}

trivet_status
edge_array_list_predecessors(const edge_array *g, arena *a, const watch *w, digraph *out,
                             trivet_error *err)
{
    arena scratch = {.budget = a->budget};
    digraph forward;
    trivet_status status = digraph_from_edges(&scratch, g->vertex_count, g->edges, g->weights,
                                              g->count, false, w, &forward, err);
    if (status == TRIVET_OK)
        status = digraph_transpose(a, &forward, w, out, err);
    arena_free(&scratch);
    return status == TRIVET_OK && g->weights ? sort_parallel_edges(out, w, err) : status;
}

trivet_status
group_members_list(const kernel_context *k, const uint32_t *group_of_vertex, uint32_t vertex_count,
                   uint32_t group_count, digraph *out, trivet_error *err)
{
    digraph_edge *pairs = mem_alloc(k->scratch->budget, vertex_count * sizeof *pairs);
    if (!pairs)
        return out_of_memory(k->scratch->budget, err);
    /* A list is filled from its end. */
    for (uint32_t v = 0; v < vertex_count; v++)
        pairs[vertex_count - 1 - v] = (digraph_edge){group_of_vertex[v], v};
    trivet_status status = digraph_from_edges(k->scratch, group_count, pairs, NULL, vertex_count,
                                              false, k->watch, out, err);
    mem_free(pairs);
    return status;
}

typedef struct {
    const watch *watch;
    size_t count, morsel_size;
    morsel_task task;
    void *context;
    atomic_size_t next;
} morsel_queue;

static trivet_status
take_morsels(void *context, unsigned worker, trivet_error *err)
{
    morsel_queue *q = context;
    for (size_t first; (first = atomic_fetch_add(&q->next, q->morsel_size)) < q->count;) {
        TRY(watch_check(q->watch, err));
        q->task(q->context, worker, first, MIN(first + q->morsel_size, q->count));
    }
    return TRIVET_OK;
}

trivet_status
kernel_for_each_morsel(const kernel_context *k, size_t count, size_t morsel_size, morsel_task task,
                       void *context, trivet_error *err)
{
    morsel_queue q = {k->watch, count, morsel_size, task, context, 0};
    size_t morsels = (count + morsel_size - 1) / morsel_size;
    return parallel_run((unsigned)MIN(k->threads, morsels), take_morsels, &q, err);
}

kernel_context
kernel_fit_threads(const kernel_context *k, size_t morsels, size_t bytes_each)
{
    size_t affordable = budget_available(k->scratch->budget) / 4 / (bytes_each + 1);
    size_t threads = MIN(k->threads, MIN(morsels, affordable));
    return (kernel_context){k->scratch, k->watch, (unsigned)MAX(threads, 1)};
}
