/* The best plans found so far for one set of rows: one for each order. */
#include "sparql/plan/planner.h"

double
choices_expected_cost(const choices *set, const plan *candidate)
{
    if (candidate->random_cost > 0)
        return candidate->random_cost;
    double fraction = set->fraction > 0 ? MIN(set->fraction, 1) : 1;
    return candidate->startup + fraction * (candidate->cost - candidate->startup);
}

bool
choices_is_better(const choices *set, const plan *a, const plan *b)
{
    if (a->disabled_nodes != b->disabled_nodes)
        return a->disabled_nodes < b->disabled_nodes;
    return choices_expected_cost(set, a) < choices_expected_cost(set, b);
}

plan *
choices_best(const choices *set)
{
    plan *best = NULL;
    for (unsigned i = 0; i < set->count; i++)
        if (!best || choices_is_better(set, set->items[i], best))
            best = set->items[i];
    return best;
}

plan *
plan_keep(planner *p, const plan *model)
{
    plan *kept = arena_copy(p->arena, model, plan_class_of(model)->size);
    if (kept && model->count)
        kept->inputs = arena_copy(p->arena, model->inputs, model->count * sizeof *model->inputs);
    return p->arena->failed ? NULL : kept;
}

plan
plan_over(plan_kind kind, plan **input, double per_row)
{
    const plan *below = *input;
    return (plan){
        .kind = kind,
        .inputs = input,
        .count = 1,
        .rows = below->rows,
        .cost = below->cost + COST_OPEN + below->rows * per_row,
        .startup = below->startup + COST_OPEN,
        .disabled_nodes = below->disabled_nodes,
        .order = below->order,
        .seekable = below->seekable,
        .correlated = below->correlated,
    };
}

/* Returns the index that the candidate should take, or MAX_CHOICES if it is not worth keeping. */
static unsigned
find_place(const choices *set, const plan *candidate)
{
    unsigned rival = set->count;
    for (unsigned i = 0; i < set->count; i++) {
        const plan *kept = set->items[i];
        if ((kept->order == candidate->order || !candidate->order) &&
            !choices_is_better(set, candidate, kept))
            return MAX_CHOICES;
        if (kept->order == candidate->order)
            rival = i;
    }
    if (rival < MAX_CHOICES)
        return rival;
    rival = 0;
    for (unsigned i = 1; i < set->count; i++)
        if (choices_is_better(set, set->items[rival], set->items[i]))
            rival = i;
    return choices_is_better(set, candidate, set->items[rival]) ? rival : MAX_CHOICES;
}

/* Cheap tests go first, so that costly ones see fewer rows. */
condition_list
plan_keep_conditions(planner *p, condition_list conditions)
{
    condition_list kept = {0};
    for (int costly = 0; costly <= 1; costly++)
        for (size_t i = 0; i < conditions.count; i++)
            if ((estimate_expr_cost(conditions.items[i]->test) >= COST_TEST_TEXT) == costly)
                condition_list_add(p->arena, &kept, conditions.items[i]);
    return kept;
}

void
choices_offer(planner *p, choices *set, plan *candidate, const residual *rest)
{
    plan *under_filter = candidate, *under_distinct = under_filter, distinct;
    filter_plan filter;
    if (rest && rest->conditions.count) {
        double per_row = estimate_conditions_cost(rest->conditions);
        filter = (filter_plan){.base = plan_over(PLAN_FILTER, &under_filter, per_row)};
        filter.base.rows = rest->rows;
        under_distinct = &filter.base;
    }
    plan *top = under_distinct;
    if (rest && rest->distinct) {
        distinct = plan_grouping_over(rest->distinct, &under_distinct, rest->distinct_rows);
        top = &distinct;
    }

    if (p->random_state)
        top->random_cost = (double)planner_random(p, 1000000);
    unsigned place = find_place(set, top);
    if (place == MAX_CHOICES)
        return;
    if (under_distinct == &filter.base) {
        under_filter = plan_keep(p, candidate);
        filter.conditions = plan_keep_conditions(p, rest->conditions);
    }
    if (rest && rest->distinct)
        under_distinct = plan_keep(p, under_distinct);
    plan *kept = plan_keep(p, top);
    if (!kept)
        return;
    set->items[place] = kept;
    set->count = MAX(set->count, place + 1);
}
