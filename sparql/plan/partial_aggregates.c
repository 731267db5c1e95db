/* Aggregates a row's partners before they are joined with it. A running total such as
 *     SELECT ?a (SUM(?v) AS ?total) { ?a :day ?x . ?b :day ?y ; :value ?v FILTER(?y <= ?x) }
 *     GROUP BY ?a
 * reads the partners ?b only through its aggregates. So they are first grouped by what the join
 * reads of them, here ?y. Each group has a weight, its number of rows, and a partial result of each
 * aggregate. The query's own grouping then combines partial results.
 *
 * It can combine those of many groups just as well. A join by inequalities uses that to give a row
 * a few summaries in place of all its partners; see sparql/exec/join/summaries.h. */
#include "sparql/algebra/new_expr.h"
#include "sparql/algebra/passes.h"
#include "sparql/plan/pairing.h"
#include "sparql/plan/weights.h"

enum { MAX_PARTS = 32, MAX_SPLITS = 24, MIN_GROUP_ROWS = 2 };

typedef struct {
    aggregate spec;
    var_list reads;
    var_id covered_weight; /* Of the groups whose partial results it combines, if any. */
} total;

typedef struct {
    planner *planner;
    const plan *original; /* Of the whole input, for estimates. */
    total *totals;        /* The query's aggregates, with a SUM and a COUNT for each AVG. */
    size_t count;
    var_list weights;
} regrouping;

static relation *regroup(regrouping *g, relation *r, var_list needed);

static var_id
new_variable(planner *p, const char *role)
{
    return variable_pool_add(p->settings->variables, p->arena, role);
}

static void
set_argument(arena *a, total *t, expr *argument)
{
    t->spec.argument = argument;
    t->reads = inspect_variable_set(a, argument);
}

/* Pairings */

static bool
reads_partner(const total *t, const pairing *pair)
{
    return !t->covered_weight && !pairing_left_decides(pair, t->reads);
}

/* Whether only aggregates read the partners, and each of those can be found from partial results.
 */
static bool
can_group_partners(const regrouping *g, const pairing *pair, var_list needed)
{
    const relation *left = pair->left, *right = pair->right;
    if (right->correlated || right->required.count || right->kind == REL_PER_ROW ||
        !pairing_left_decides(pair, needed))
        return false;
    FOR_EACH (t, g->totals, g->count)
        if (reads_partner(t, pair) &&
            (t->spec.distinct || !var_set_within(t->reads, right->possible) ||
             !var_set_common_within(t->reads, left->possible, right->certain)))
            return false;
    return true;
}

/* Returns the partial aggregate, and makes the total combine its results. */
static aggregate
split_total(planner *p, total *t, var_id weight, bool is_inner)
{
    arena *a = p->arena;
    aggregate partial = t->spec;
    partial.result = new_variable(p, "partial");
    expr *combined = new_variable_expr(a, partial.result), *alone = partial.argument;
    if (partial.kind == AGGREGATE_COUNT) {
        t->spec.kind = AGGREGATE_SUM;
        alone = weight_if_counted(a, alone, new_integer_expr(a, SPAN("1")));
    }
    if (!is_inner) /* A row without a partner is aggregated as it is. */
        combined =
            NEW_EXPR(a, IF, NEW_EXPR(a, BOUND, new_variable_expr(a, weight)), combined, alone);
    t->spec.argument = combined;
    t->covered_weight = weight;
    return partial;
}

/* The join is an OPTIONAL in any case, as a step keeps its sides and tests all its conditions at
 * once. `weight` is bound in every right row. */
static relation *
summarizing_join(arena *a, const pairing *pair, var_id weight)
{
    relation step = {REL_OPTIONAL, .conditions = pair->conditions, .combines_partials = true};
    relation *joined = relation_pair(a, step, pair->left, pair->right);
    expr *has_partner = NEW_EXPR(a, BOUND, new_variable_expr(a, weight));
    condition_list filter = {0};
    if (pair->is_inner && !a->failed)
        condition_list_add(a, &filter, condition_new(a, has_partner));
    return relation_filter(a, joined, filter);
}

/* A summary cannot serve a condition with ||, so each of its cases gets a join of its own. */
static relation *
join_each_case(arena *a, const pairing *pair, var_id weight)
{
    pairing cases[MAX_CASES];
    relation *joins[MAX_CASES + 1];
    size_t count = pairing_split_cases(a, pair, cases);
    if (!count)
        return summarizing_join(a, pair, weight);
    for (size_t i = 0; i < count; i++)
        joins[i] = summarizing_join(a, &cases[i], weight);
    relation without_partner = {REL_ANTI_JOIN, .conditions = pair->conditions};
    if (!pair->is_inner)
        joins[count++] = relation_pair(a, without_partner, pair->left, pair->right);
    return relation_new(a, (relation){.kind = REL_UNION}, joins, count);
}

/* Joins the rows with groups of their partners. Returns NULL if that cannot help. */
static relation *
join_with_groups(regrouping *g, const pairing *pair, var_list needed)
{
    planner *p = g->planner;
    arena *a = p->arena;
    var_list tested = condition_list_variables(a, pair->conditions);
    relation group = {.kind = REL_GROUP, .has_keys = true, .aggregate_count = 1};
    group.variables =
        var_set_common(a, pair->right->possible, var_set_union(a, pair->left->possible, tested));
    const plan *partners = choices_best(plan_relation(p, pair->right, INFINITY));
    if (!partners || !(group.aggregates = arena_array(a, aggregate, g->count + 1)) ||
        (!pair->conditions.count && !p->random_state &&
         partners->rows < MIN_GROUP_ROWS * estimate_groups(partners, group.variables)))
        return NULL;

    var_id weight = new_variable(p, "weight");
    g->weights = var_set_with(a, g->weights, weight);
    group.aggregates[0] = (aggregate){.kind = AGGREGATE_COUNT, .result = weight};
    FOR_EACH (t, g->totals, g->count)
        if (reads_partner(t, pair))
            group.aggregates[group.aggregate_count++] = split_total(p, t, weight, pair->is_inner);

    needed = var_set_union(a, var_set_union(a, needed, tested), pair->right->possible);
    pairing grouped = *pair;
    grouped.left = regroup(g, pair->left, needed);
    grouped.right = relation_new(a, group, &pair->right, 1);
    return grouped.left && grouped.right ? join_each_case(a, &grouped, weight) : NULL;
}

/* Splitting an inner join in two */

typedef struct {
    const relation *join;
    var_list needed;
    unsigned tries_left;
    pairing best;
} split_search;

static void
try_splits(const regrouping *g, split_search *s, var_list of_left, var_list of_right)
{
    for (size_t i = 0; i < of_left.count * of_right.count && s->tries_left; i++) {
        var_id x = of_left.items[i / of_right.count], y = of_right.items[i % of_right.count];
        pairing pair;
        s->tries_left -= x != y;
        if (!pairing_of_join(g->planner->arena, g->original, s->join, x, y, &pair) ||
            !can_group_partners(g, &pair, s->needed))
            continue;
        if (!s->best.left || pair.link < s->best.link)
            s->best = pair;
    }
}

/* The two sides may be those of a condition, or those of the group's keys and of an aggregate. */
static relation *
regroup_join(regrouping *g, relation *join, var_list needed)
{
    split_search s = {join, needed, .tries_left = MAX_SPLITS};
    for (size_t i = 0; i < join->conditions.count; i++)
        try_splits(g, &s, join->conditions.items[i]->variables,
                   join->conditions.items[i]->variables);
    FOR_EACH (t, g->totals, g->count)
        try_splits(g, &s, var_set_common(g->planner->arena, needed, join->possible), t->reads);
    relation *joined = s.best.left ? join_with_groups(g, &s.best, needed) : NULL;
    return joined ? joined : join;
}

/* The way down */

/* Moves a BIND into the aggregates, if nothing but their whole arguments reads it. */
static bool
absorb_extend(regrouping *g, const relation *extend, var_list needed)
{
    arena *a = g->planner->arena;
    if (var_set_has(needed, extend->variable) ||
        !var_set_common_within(needed, relation_mentions(a, extend), extend->inputs[0]->certain))
        return false;
    FOR_EACH (t, g->totals, g->count)
        if (var_set_has(t->reads, extend->variable) && t->spec.argument->kind != EXPR_VARIABLE)
            return false;
    FOR_EACH (t, g->totals, g->count)
        if (var_set_has(t->reads, extend->variable))
            set_argument(a, t, extend->expression);
    return true;
}

/* `needed` is what anything but the aggregates reads of the relation's rows. */
static relation *
regroup(regrouping *g, relation *r, var_list needed)
{
    arena *a = g->planner->arena;
    if (r->kind == REL_JOIN && r->count != 1)
        return regroup_join(g, r, needed);
    if ((r->kind != REL_JOIN && !relation_is_step(r)) ||
        var_set_has(r->inputs[0]->possible, r->variable))
        return r;
    if (r->kind == REL_EXTEND && absorb_extend(g, r, needed))
        return regroup(g, r->inputs[0], needed);

    /* A step that only looks at the partners must move onto their side of the join. */
    relation *lowered =
        r->conditions.count
            ? NULL
            : lower_steps(&(rewriter){.arena = a, .moves_left = MAX_PARTS}, r, true);
    relation *split = lowered && lowered->conditions.count ? regroup(g, lowered, needed) : lowered;
    if (split != lowered)
        return split;

    relation *inputs[] = {r->inputs[0], r->inputs[r->count - 1]}, *joined;
    pairing pair = {inputs[0], inputs[1], .conditions = r->conditions};
    if (r->kind == REL_OPTIONAL && can_group_partners(g, &pair, needed) &&
        (joined = join_with_groups(g, &pair, needed)))
        return joined;
    inputs[0] = regroup(g, inputs[0], var_set_union(a, needed, relation_mentions(a, r)));
    return inputs[0] == r->inputs[0] ? r : relation_new(a, *r, inputs, r->count);
}

/* The grouping at the top */

/* COUNT(DISTINCT ?y) has left a DISTINCT above the join, which would have to see every pair. Gives
 * the same rows without it, if the left rows are distinct as they are. The partners can then be
 * made distinct on their own, provided that the join reads nothing else of them. */
static relation *
without_distinct(regrouping *g, relation *distinct, var_list keys)
{
    planner *p = g->planner;
    arena *a = p->arena;
    relation *r = distinct->inputs[0];
    if (rows_are_unique(p, r, distinct->variables))
        return r;
    var_list counted = var_set_minus(a, distinct->variables, keys);
    pairing pair = {0};
    if (r->kind == REL_OPTIONAL)
        pair = (pairing){r->inputs[0], r->inputs[1], .conditions = r->conditions};
    else if (r->kind != REL_JOIN || !keys.count || counted.count != 1 ||
             !pairing_of_join(a, g->original, r, keys.items[0], counted.items[0], &pair))
        return distinct;
    var_list read =
        var_set_union(a, pair.left->possible, condition_list_variables(a, pair.conditions));
    var_list shared = var_set_common(a, pair.left->possible, pair.right->possible);
    relation partners = {REL_DISTINCT, .variables = var_set_union(a, shared, counted)};
    if (pair.right->correlated || pair.right->required.count ||
        !pairing_left_decides(&pair, keys) ||
        !var_set_within(shared, var_set_common(a, pair.left->certain, pair.right->certain)) ||
        !var_set_common_within(read, pair.right->possible, partners.variables) ||
        !rows_are_unique(p, pair.left, keys))
        return distinct;
    relation model = {r->kind, .conditions = pair.conditions};
    return relation_pair(a, model, pair.left, relation_new(a, partners, &pair.right, 1));
}

static bool
is_average(const aggregate *each)
{
    return each->kind == AGGREGATE_AVG && !each->distinct;
}

static bool
list_totals(regrouping *g, const relation *group)
{
    planner *p = g->planner;
    g->totals = arena_array(p->arena, total, 2 * group->aggregate_count);
    for (size_t i = 0; g->totals && i < group->aggregate_count; i++) {
        aggregate each = group->aggregates[i];
        if (each.kind > AGGREGATE_SAMPLE ||
            (each.argument ? inspect_is_volatile(each.argument) : each.distinct))
            return false;
        if (is_average(&each)) {
            g->totals[g->count++].spec =
                (aggregate){.kind = AGGREGATE_COUNT, .result = new_variable(p, "count")};
            each.kind = AGGREGATE_SUM;
            each.result = new_variable(p, "sum");
        }
        g->totals[g->count].spec = each;
        set_argument(p->arena, &g->totals[g->count++], each.argument);
    }
    return g->count > 0;
}

/* COUNT and SUM take each row as often as its weights say. */
static aggregate
weigh_total(arena *a, total t, var_list weights, var_list certain)
{
    weights = var_set_minus(a, weights, (var_list){&t.covered_weight, 1});
    if (t.spec.kind == AGGREGATE_SUM && !t.spec.distinct) {
        t.spec.argument = weights_multiply(a, t.spec.argument, weights, certain);
    } else if (t.spec.kind == AGGREGATE_COUNT && !t.spec.distinct) {
        t.spec.kind = AGGREGATE_SUM;
        t.spec.argument =
            weight_if_counted(a, t.spec.argument, weights_multiply(a, NULL, weights, certain));
    }
    return t.spec;
}

static relation *
bind_average(arena *a, relation *input, var_id average, const total count_and_sum[2])
{
    expr *count = new_variable_expr(a, count_and_sum[0].spec.result);
    expr *sum = new_variable_expr(a, count_and_sum[1].spec.result);
    relation extend = {REL_EXTEND, .variable = average};
    extend.expression = NEW_EXPR(a, IF, count, NEW_EXPR(a, DIVIDE, sum, count), count);
    return a->failed ? NULL : relation_new(a, extend, &input, 1);
}

relation *
plan_partial_aggregates(planner *p, const relation *r, const plan *original)
{
    arena *a = p->arena;
    regrouping g = {p, .original = original};
    if (r->kind != REL_GROUP || r->is_volatile || r->correlated || r->required.count ||
        !plan_multiplies_rows(p, original) || !list_totals(&g, r))
        return NULL;
    relation *input = r->inputs[0], model = *r;
    if (input->kind == REL_DISTINCT)
        input = without_distinct(&g, input, r->variables);
    input = input ? regroup(&g, input, r->variables) : NULL;
    if (!input || !g.weights.count || !(model.aggregates = arena_array(a, aggregate, g.count)))
        return NULL;
    for (size_t i = 0; i < g.count; i++)
        model.aggregates[i] = weigh_total(a, g.totals[i], g.weights, input->certain);
    model.aggregate_count = g.count;
    model.combines_partials = true;
    relation *top = relation_new(a, model, &input, 1);
    if (top)
        top->certain = r->certain;
    for (size_t i = 0, averages = 0; i < r->aggregate_count; i++)
        if (is_average(&r->aggregates[i]))
            top = bind_average(a, top, r->aggregates[i].result, &g.totals[i + averages++]);
    return planner_ok(p) ? top : NULL;
}
