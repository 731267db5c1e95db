/* PageRank, one strongly connected component at a time.
 *
 * A walk that cannot go on restarts as any other does, so the ranks are in proportion to the
 * solution of rank = restarts + damping * what the predecessors pass on. Components are solved in
 * topological order, so a vertex that is on no cycle is visited once.
 *
 * A larger component is solved by power iteration, in which all that enters it counts as restarts.
 * Each vertex pulls from its predecessors, so threads write to nothing in common. Totals are added
 * up by morsel and then in order, so threads do not change them. */
#include <float.h>
#include <math.h>

#include "indexes/hierarchy/components.h"
#include "sparql/functions/algorithms/kernels/kernels.h"

enum { MORSEL_VERTICES = 2048, RELAXED_ITERATION = 4 };

typedef struct {
    double change; /* In the ranks, since the last iteration. */
    double lost;   /* The rank that the next step takes out of the component. */
} totals;

/* A share is the rank that a vertex passes on for each unit of weight. */
typedef struct {
    const kernel_context *kernel;
    const digraph *predecessors;
    const pagerank_settings *settings;
    size_t unchecked_steps;

    double *ranks;
    double *inflows;         /* From restarts, and then from earlier components too. */
    double *inverse_weights; /* Of the edges that leave a vertex; 0 if there are none. */
    double *losses;          /* The chance that a step from the vertex leaves its component. */
    double *final_shares;    /* 0 until the vertex's component is solved. */

    /* The component in hand. While it is iterated, its inflows and its ranks each add up to 1. */
    const uint32_t *members;
    size_t member_count;
    double *shares, *next_shares; /* 0 outside it. */
    double inertia;               /* The part of the old ranks that this iteration keeps. */
    totals last, *morsels;
} solver;

static inline double
incoming_rank(const digraph *g, const double *shares, size_t vertex)
{
    double sum = 0;
    uint32_t i = g->first[vertex], end = g->first[vertex + 1];
    if (g->weights)
        for (; i < end; i++)
            sum += shares[g->successors[i]] * g->weights[i];
    else
        for (; i < end; i++)
            sum += shares[g->successors[i]];
    return sum;
}

/* Power iteration */

static void
update_ranks(void *context, unsigned worker, size_t first, size_t end)
{
    (void)worker;
    const solver *s = context;
    double damping = s->settings->damping, restarting = s->last.lost, inertia = s->inertia;
    totals sum = {0};
    for (size_t i = first; i < end; i++) {
        uint32_t v = s->members[i];
        double rank =
            damping * incoming_rank(s->predecessors, s->shares, v) + restarting * s->inflows[v];
        sum.change += fabs(rank - s->ranks[v]);
        rank += inertia * (s->ranks[v] - rank);
        sum.lost += rank * s->losses[v];
        s->ranks[v] = rank;
        s->next_shares[v] = rank * s->inverse_weights[v];
    }
    s->morsels[first / MORSEL_VERTICES] = sum;
}

static trivet_status
iterate(solver *s, double inertia, trivet_error *err)
{
    s->inertia = inertia;
    if (s->member_count > MORSEL_VERTICES)
        TRY(kernel_for_each_morsel(s->kernel, s->member_count, MORSEL_VERTICES, update_ranks, s,
                                   err));
    else
        update_ranks(s, 0, 0, s->member_count);
    s->last = (totals){0};
    for (size_t i = 0; i * MORSEL_VERTICES < s->member_count; i++) {
        s->last.change += s->morsels[i].change;
        s->last.lost += s->morsels[i].lost;
    }
    double *spare = s->shares;
    s->shares = s->next_shares;
    s->next_shares = spare;
    return TRIVET_OK;
}

/* Most components are too small for a check of their own. */
static trivet_status
count_steps(solver *s, trivet_error *err)
{
    if ((s->unchecked_steps += s->member_count) < MORSEL_VERTICES)
        return TRIVET_OK;
    s->unchecked_steps = 0;
    return watch_check(s->kernel->watch, err);
}

static trivet_status
iterate_until_stable(solver *s, trivet_error *err)
{
    /* Nothing has been passed on yet, so this just sets the ranks to the inflows. */
    s->last.lost = 1;
    TRY(iterate(s, 0, err));

    /* But for rounding, the change stays below this bound, which ends the loop in any case. */
    double bound = 2, damping = s->settings->damping;
    for (uint64_t done = 0; done < s->settings->max_iterations; done++) {
        TRY(count_steps(s, err));
        /* In a bipartite graph, rank swings between the two sides, and the swing shrinks only by
         * the damping. One iteration with this inertia cancels it. */
        bool relaxed = done == RELAXED_ITERATION;
        TRY(iterate(s, relaxed ? damping / (1 + damping) : 0, err));
        bound *= relaxed ? 1 : damping;
        if (MIN(s->last.change, bound) <= s->settings->tolerance)
            break;
    }
    return TRIVET_OK;
}

/* Components */

static void
set_final_rank(solver *s, uint32_t vertex, double rank)
{
    s->ranks[vertex] = rank;
    s->final_shares[vertex] = rank * s->inverse_weights[vertex];
}

/* In the end a component loses as much rank as flows into it, which gives its ranks their scale. */
static trivet_status
solve_component(solver *s, trivet_error *err)
{
    const uint32_t *first = s->members, *end = first + s->member_count;
    double inflow = 0;
    for (const uint32_t *v = first; v < end; v++) {
        s->inflows[*v] +=
            s->settings->damping * incoming_rank(s->predecessors, s->final_shares, *v);
        inflow += s->inflows[*v];
    }
    if (inflow < DBL_MIN)
        return TRIVET_OK;
    if (s->member_count == 1) {
        set_final_rank(s, *first, inflow / s->losses[*first]);
        return TRIVET_OK;
    }
    for (const uint32_t *v = first; v < end; v++)
        s->inflows[*v] /= inflow;
    TRY(iterate_until_stable(s, err));
    for (const uint32_t *v = first; v < end; v++) {
        set_final_rank(s, *v, s->ranks[*v] * inflow / s->last.lost);
        s->shares[*v] = s->next_shares[*v] = 0;
    }
    return TRIVET_OK;
}

static trivet_status
weigh_outgoing_edges(solver *s, const components *found, trivet_error *err)
{
    const digraph *g = s->predecessors;
    const uint32_t *component_of = found->of_vertex;
    bool has_cycles = found->dag.count < g->count; /* Other than loops. */
    double *all = s->inverse_weights, *staying = s->losses;
    for (uint32_t v = 0; v < g->count; v++) {
        TRY(digraph_check_watch(s->kernel->watch, v, err));
        for (uint32_t i = g->first[v]; i < g->first[v + 1]; i++) {
            uint32_t from = g->successors[i];
            all[from] += weight_at(g->weights, i);
            if (from == v || (has_cycles && component_of[from] == component_of[v]))
                staying[from] += weight_at(g->weights, i);
        }
    }
    for (uint32_t v = 0; v < g->count; v++) {
        s->inverse_weights[v] = all[v] < DBL_MIN ? 0 : 1 / all[v];
        s->losses[v] = 1 - s->settings->damping * (staying[v] * s->inverse_weights[v]);
    }
    return TRIVET_OK;
}

static trivet_status
solve_components(solver *s, const components *found, trivet_error *err)
{
    digraph groups;
    TRY(group_members_list(s->kernel, found->of_vertex, s->predecessors->count, found->dag.count,
                           &groups, err));
    TRY(weigh_outgoing_edges(s, found, err));
    for (uint32_t c = 0; c < groups.count; c++) {
        s->members = groups.successors + groups.first[c];
        s->member_count = groups.first[c + 1] - groups.first[c];
        TRY(count_steps(s, err));
        TRY(solve_component(s, err));
    }
    return TRIVET_OK;
}

trivet_status
pagerank_find(const kernel_context *k, const digraph *predecessors,
              const pagerank_settings *settings, const uint32_t *starts, size_t start_count,
              double **ranks, trivet_error *err)
{
    components found; /* A vertex's predecessors are in its own component or a lower one. */
    TRY(components_find(predecessors, false, k->scratch, k->watch, &found, err));
    size_t count = predecessors->count, iterated = found.dag.count < count ? count : 0;
    solver s = {
        .kernel = k,
        .predecessors = predecessors,
        .settings = settings,
        .ranks = *ranks = arena_array(k->scratch, double, count),
        .inflows = arena_array(k->scratch, double, count),
        .inverse_weights = arena_array(k->scratch, double, count),
        .losses = arena_array(k->scratch, double, count),
        .final_shares = arena_array(k->scratch, double, count),
        .shares = arena_array(k->scratch, double, iterated),
        .next_shares = arena_array(k->scratch, double, iterated),
        .morsels = arena_array(k->scratch, totals, count / MORSEL_VERTICES + 1),
    };
    TRY(kernel_memory_status(k, err));

    /* With so much, no rank passes 1, and so no share overflows. */
    size_t restarts = start_count ? start_count : count;
    for (size_t i = 0; i < restarts; i++)
        s.inflows[start_count ? starts[i] : i] = (1 - settings->damping) / (double)restarts;
    TRY(solve_components(&s, &found, err));

    long double total = 0;
    for (size_t v = 0; v < count; v++)
        total += s.ranks[v];
    for (size_t v = 0; v < count; v++)
        s.ranks[v] /= (double)total;
    return TRIVET_OK;
}
