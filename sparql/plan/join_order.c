/* Chooses the order of a join's inputs.
 *
 * A greedy search comes first, and its plan's cost shows how much planning is worthwhile. Sampling
 * and the exhaustive search each follow only if they cost a small part of that. */
#include "sparql/plan/join_graph.h"

enum {
    MAX_INPUTS = 4000,   /* Operators recurse once for each. */
    MAX_EXHAUSTIVE = 13, /* 3^n splits */
    ALWAYS_EXHAUSTIVE = 4,
    PLANNING_SHARE = 5, /* Each refinement may take a fifth of the query's time. */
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
join_either_way(join_graph *g, const input_set *a, const input_set *b)
{
    input_set *whole = b ? join_graph_unite(g, a, b) : NULL;
    if (whole) {
        join_graph_offer(g, whole, a, b);
        join_graph_offer(g, whole, b, a);
    }
    return whole;
}

/* An input that would multiply the rows is first joined with those that only add columns to it.
 * They may bring the rest of a composite key, or of a comparison such as that with an interval. */
static const input_set *
with_its_attributes(join_graph *g, const input_set *so_far, const input_set *next)
{
    enum { MULTIPLIES = 8 };
    if (!next || !next->plans.count ||
        join_graph_rows(g, so_far, next) <= MULTIPLIES * (so_far->rows + next->rows))
        return next;
    for (size_t i = 0; next && i < g->count; i++) {
        const input_set *each = &g->inputs[i].alone;
        if (!bit_is_set(so_far->members, i) && !bit_is_set(next->members, i) && each->plans.count &&
            var_set_overlaps(next->possible, each->possible) &&
            join_graph_rows(g, next, each) <= 2 * MAX(next->rows, each->rows))
            next = join_either_way(g, next, each);
    }
    return next;
}

static const input_set *
grow_greedily(join_graph *g, const input_set *so_far, bool is_bushy)
{
    while (so_far && so_far->size < g->count && keep_going(g->planner)) {
        const input_set *next = next_input(g, so_far);
        so_far = join_either_way(g, so_far, is_bushy ? with_its_attributes(g, so_far, next) : next);
    }
    return planner_ok(g->planner) ? so_far : NULL;
}

static const input_set *
search_greedily(join_graph *g, bool is_bushy)
{
    const input_set *start = NULL;
    for (size_t i = 0; i < g->count; i++) {
        const input_set *each = &g->inputs[i].alone;
        if (each->correlated)
            return grow_greedily(g, each, is_bushy);
        if (each->plans.count && (!start || each->rows < start->rows))
            start = each;
    }
    return grow_greedily(g, start, is_bushy);
}

/* A cross product is worth a look only when one side is tiny. */
static bool
worth_joining(const join_graph *g, const input_set *left, const input_set *right)
{
    if (!left || !right || !left->plans.count)
        return false;
    const input_set *small = left->correlated ? right : left; /* A seed must be on the left. */
    return join_graph_connects(g, left, right) || (small->size == 1 && small->rows <= 2);
}

/* sets[mask] is the set of the inputs whose bits the mask has, or NULL if it has no plan. Returns
 * how many joins it considered. */
static unsigned
plan_subset(join_graph *g, input_set **sets, unsigned mask)
{
    input_set *whole = NULL;
    unsigned considered = 0;
    for (unsigned part = (mask - 1) & mask; part; part = (part - 1) & mask) {
        const input_set *left = sets[part], *right = sets[mask & ~part];
        if (!worth_joining(g, left, right))
            continue;
        if (!whole && !(whole = join_graph_unite(g, left, right)))
            break;
        considered++;
        join_graph_offer(g, whole, left, right);
        if (right->size > 1 && whole->possible.count == left->possible.count + 1)
            join_graph_offer_intersection(g, whole, left);
    }
    sets[mask] = whole && whole->plans.count ? whole : NULL;
    return considered;
}

/* Dynamic programming over the subsets. Returns NULL once it has spent the allowance, or a quarter
 * of the memory that was left. */
static const input_set *
search_exhaustively(join_graph *g, double allowance)
{
    if (g->count <= ALWAYS_EXHAUSTIVE)
        allowance = INFINITY;
    if (g->count > MAX_EXHAUSTIVE || (allowance -= pow(3, (double)g->count) * COST_SPLIT) < 0)
        return NULL;
    const budget *memory = g->planner->arena->budget;
    size_t reserve = g->count > ALWAYS_EXHAUSTIVE ? budget_available(memory) / 4 * 3 : 0;
    unsigned all = (1U << g->count) - 1;
    input_set **sets = arena_array(g->planner->arena, input_set *, all + 1);
    for (unsigned mask = 1; sets && mask <= all; mask++) {
        if (allowance < 0 || budget_available(memory) < reserve ||
            (mask % 64 == 0 && !keep_going(g->planner)))
            return NULL;
        if (mask & (mask - 1))
            allowance -= plan_subset(g, sets, mask) * COST_CONSIDER_JOIN;
        else
            sets[mask] = &g->inputs[__builtin_ctz(mask)].alone;
    }
    return sets ? sets[all] : NULL;
}

static double
allowance_for(const join_graph *g, const input_set *best)
{
    const plan *cheapest = best ? choices_best(&best->plans) : NULL;
    double cost = cheapest ? choices_expected_cost(&best->plans, cheapest) : 0;
    return MIN(cost, g->planner->settings->cost_max) / PLANNING_SHARE;
}

static const input_set *
search(join_graph *g, double goal)
{
    const input_set *best = search_greedily(g, g->compares_inputs);
    if (!best || !best->plans.count || g->count == 1)
        return best;
    if (goal < best->rows) {
        g->fraction = MAX(MAX(goal, 1) / best->rows,
                          g->compares_inputs || g->planner->negations ? LEAST_FRACTION_TESTED : 0);
        best = search_greedily(g, g->compares_inputs);
    }
    if (allowance_for(g, best) > COST_WORTH_SAMPLING) {
        /* A plan that looks cheap may do so only because its estimates are wrong. */
        g->sampling_allowance = MAX(allowance_for(g, best), 2 * SAMPLE_SIZE * COST_SAMPLE);
        best = search_greedily(g, g->compares_inputs);
        g->sampling_allowance = allowance_for(g, best);
    }
    const input_set *better = search_exhaustively(g, allowance_for(g, best));
    if (better)
        return better;
    if (g->compares_inputs || allowance_for(g, best) < COST_PLANNING)
        return best;
    const input_set *bushy = search_greedily(g, true);
    const plan *rival = bushy ? choices_best(&bushy->plans) : NULL;
    return rival && choices_is_better(&best->plans, rival, choices_best(&best->plans)) ? bushy
                                                                                       : best;
}

choices
plan_join(planner *p, const relation *join, plan *seed, double goal)
{
    if (join->count > MAX_INPUTS)
        planner_check(p,
                      error_set(p->err, TRIVET_LIMIT, "a join has over %d patterns", MAX_INPUTS));
    join_graph g;
    if (!keep_going(p) || !join_graph_init(&g, p, join, seed))
        return (choices){0};
    const input_set *best = search(&g, goal);
    if (best && best->plans.count)
        return best->plans;
    if (planner_ok(p) && !seed)
        planner_check(
            p,
            error_set(p->err, TRIVET_INVALID,
                      "a SERVICE or a function needs a variable that nothing can bind before it"));
    return (choices){0};
}
