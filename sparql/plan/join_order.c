/* The order of a join's inputs.
 *
 * A greedy search comes first, and tells how much the query is worth. Sampling and the exhaustive
 * search each follow only if they cost a small part of what the plan in hand would. */
#include "sparql/plan/join_graph.h"

enum {
    MOST_INPUTS = 4000,   /* Operators recurse once for each. */
    MOST_EXHAUSTIVE = 13, /* 3^n splits */
    ALWAYS_EXHAUSTIVE = 4,
    MOST_SAMPLES = 24,
    PLANNING_SHARE = 10, /* Each refinement may take a tenth of the query's time. */
};

static bool
keep_going(planner *p)
{
    return planner_ok(p) && planner_check(p, watch_check(p->settings->watch, p->err));
}

/* The input that keeps the result smallest, among connected ones if there are any. */
static const input_set *
next_input(join_graph *g, const input_set *so_far)
{
    const input_set *best = NULL;
    double best_rows = 0;
    int best_rank = 0;
    for (size_t i = 0; i < g->count; i++) {
        const join_input *input = &g->inputs[i];
        if (bit_is_set(so_far->members, i))
            continue;
        int rank = !var_set_within(input->waits_for, so_far->possible) ? 0
                   : join_graph_connects(g, so_far, &input->alone)     ? 2
                                                                       : 1;
        if (best && rank < best_rank)
            continue;
        double rows = join_graph_rows(g, so_far, &input->alone);
        if (!best || rank > best_rank || rows < best_rows) {
            best = &input->alone;
            best_rows = rows;
            best_rank = rank;
        }
    }
    return best;
}

static const input_set *
grow_greedily(join_graph *g, const input_set *so_far)
{
    while (so_far && so_far->size < g->count && keep_going(g->planner)) {
        const input_set *next = next_input(g, so_far);
        input_set *whole = next ? join_graph_unite(g, so_far, next) : NULL;
        if (whole) {
            join_graph_offer(g, whole, so_far, next);
            join_graph_offer(g, whole, next, so_far);
        }
        so_far = whole;
    }
    return planner_ok(g->planner) ? so_far : NULL;
}

static const input_set *
search_greedily(join_graph *g)
{
    const input_set *start = NULL;
    for (size_t i = 0; i < g->count; i++) {
        const input_set *each = &g->inputs[i].alone;
        if (each->correlated)
            return grow_greedily(g, each);
        if (each->plans.count && (!start || each->rows < start->rows))
            start = each;
    }
    return grow_greedily(g, start);
}

/* A cross product is worth a look only when one side is tiny. */
static bool
worth_joining(const join_graph *g, const input_set *left, const input_set *right)
{
    return left && right && left->plans.count &&
           (join_graph_connects(g, left, right) || (left->size == 1 && left->rows <= 2));
}

/* sets[mask] is the set of the inputs whose bits the mask has, or NULL if it has no plan. */
static void
plan_subset(join_graph *g, input_set **sets, unsigned mask)
{
    input_set *whole = NULL;
    for (unsigned part = (mask - 1) & mask; part; part = (part - 1) & mask) {
        const input_set *left = sets[part], *right = sets[mask & ~part];
        if (!worth_joining(g, left, right))
            continue;
        if (!whole && !(whole = join_graph_unite(g, left, right)))
            return;
        join_graph_offer(g, whole, left, right);
        if (right->size > 1 && whole->possible.count == left->possible.count + 1)
            join_graph_offer_intersection(g, whole, left);
    }
    sets[mask] = whole && whole->plans.count ? whole : NULL;
}

static const input_set *
search_exhaustively(join_graph *g)
{
    unsigned all = (1U << g->count) - 1;
    input_set **sets = arena_array(g->planner->arena, input_set *, all + 1);
    for (unsigned mask = 1; sets && mask <= all; mask++) {
        if (mask % 64 == 0 && !keep_going(g->planner))
            return NULL;
        if (mask & (mask - 1))
            plan_subset(g, sets, mask);
        else
            sets[mask] = &g->inputs[__builtin_ctz(mask)].alone;
    }
    return sets ? sets[all] : NULL;
}

static const input_set *
search(join_graph *g, double goal)
{
    const input_set *best = search_greedily(g);
    if (!best || !best->plans.count || g->count == 1)
        return best;
    const plan *greedy = choices_best(&best->plans);
    double allowance = greedy->cost / PLANNING_SHARE;
    bool revised = goal < best->rows;
    if (revised)
        g->fraction = MAX(goal, 1) / best->rows;

    if (greedy->cost > COST_WORTH_SAMPLING && !revised && g->count > 2) {
        size_t allowed = (size_t)MIN(allowance / COST_SAMPLE, MOST_SAMPLES);
        g->samples = arena_array(g->planner->arena, sampled_pair, allowed);
        g->samples_allowed = g->samples ? allowed : 0;
        revised = true;
    }

    /* Most splits of a large join are not connected, and are passed over quickly. */
    double effort = pow(3, (double)MIN(g->count, MOST_EXHAUSTIVE)) * COST_CONSIDER_JOIN / 10;
    const input_set *better = NULL;
    if (g->count <= ALWAYS_EXHAUSTIVE || (g->count <= MOST_EXHAUSTIVE && effort < allowance))
        better = search_exhaustively(g);
    return better ? better : revised ? search_greedily(g) : best;
}

choices
plan_join(planner *p, relation *const *inputs, size_t count, condition_list conditions, plan *seed,
          double goal)
{
    if (count > MOST_INPUTS)
        planner_check(p,
                      error_set(p->err, TRIVET_LIMIT, "a join has over %d patterns", MOST_INPUTS));
    join_graph g;
    if (!keep_going(p) || !join_graph_init(&g, p, inputs, count, conditions, seed))
        return (choices){0};
    const input_set *best = search(&g, goal);
    if (best && best->plans.count)
        return best->plans;
    if (planner_ok(p) && !seed)
        planner_check(p, error_set(p->err, TRIVET_INVALID,
                                   "a SERVICE needs a variable that nothing can bind before it"));
    return (choices){0};
}
