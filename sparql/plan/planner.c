/* Plans each kind of relation.
 *
 * A relation is planned on its own. As the right side of an APPLY join, it is also planned from a
 * "seed": an ARGUMENT that stands for the left rows. A seeded plan computes the join of the two,
 * which is always legal, so cost alone decides. The seed is pushed as deep as the rule in
 * merge_joins.c allows. */
#include "sparql/plan/planner.h"

#include "sparql/plan/path_counts.h"

enum { MAX_APPLIES = 200, MAX_REGROUPINGS = 32, MAX_REORDERINGS = 100, BATCH_OF_ARGUMENTS = 1000 };

typedef struct applied_plan {
    struct applied_plan *next;
    const plan *seed;
    plan *plan;
} applied_plan;

struct relation_plans {
    access_path *access;
    bool planned;
    choices own;
    applied_plan *applied;
};

static struct relation_plans *
memo_of(planner *p, relation *r)
{
    if (!r->plans)
        r->plans = arena_new(p->arena, struct relation_plans);
    return r->plans;
}

const access_path *
plan_access(planner *p, relation *leaf)
{
    struct relation_plans *memo = memo_of(p, leaf);
    if (memo && !memo->access)
        memo->access = access_resolve(p, leaf);
    return memo ? memo->access : NULL;
}

void
plan_copy_distinct(planner *p, relation *leaf, const access_path *from)
{
    if (from && leaf && plan_access(p, leaf))
        memcpy(leaf->plans->access->distinct, from->distinct, sizeof from->distinct);
}

static choices
just(plan *only)
{
    return (choices){.items = {only}, .count = only != NULL};
}

plan *
plan_argument(planner *p, const relation *argument, const plan *origin)
{
    argument_plan model = {{.kind = PLAN_ARGUMENT, .source = argument, .correlated = true}, NULL};
    model.base.rows = origin ? MAX(origin->rows, 1) : BATCH_OF_ARGUMENTS;
    if (!argument)
        return NULL;
    /* Going back to the origin for each estimate would take exponential time in a series of them.
     */
    double *distinct = origin ? arena_array(p->arena, double, argument->possible.count) : NULL;
    for (size_t i = 0; distinct && i < argument->possible.count; i++)
        distinct[i] = estimate_distinct(origin, argument->possible.items[i]);
    model.distinct = distinct;
    return plan_keep(p, &model.base);
}

/* Removes from the seed the variables that the relation may leave unbound, unless they are
 * required. */
static plan *
narrow_seed(planner *p, plan *seed, const relation *r, var_list required)
{
    var_list usable = var_set_union(p->arena, r->certain, required);
    if (!seed || var_set_within(seed->source->possible, usable))
        return seed;
    relation model = *seed->source;
    model.certain = var_set_common(p->arena, model.certain, usable);
    model.possible = var_set_common(p->arena, model.possible, usable);
    return plan_argument(p, relation_new(p->arena, model, NULL, 0), seed);
}

static choices plan_seeded(planner *p, relation *r, plan *seed, double goal);

/* Leaves */

/* Plans the left side for a path that stands alone. For `?a :p+ ?b` that is a scan of the start
 * nodes, which threads can share; otherwise it is the one empty solution. */
static choices
path_starts(planner *p, relation *r)
{
    const slot *ends = r->pattern.at;
    if (!path_is_plain_closure(r->path) || !ends[SUBJECT].variable || !ends[OBJECT].variable ||
        ends[GRAPH].variable)
        return just(access_unit(p));
    relation *starts = path_end_values(p, r, ends[SUBJECT].variable);
    return starts ? *plan_relation(p, starts, INFINITY) : (choices){0};
}

/* Plans a path, function, service or per-row leaf on its own. Only a join method can find its rows,
 * so it is joined with a left side that restricts nothing. */
static choices
plan_call(planner *p, relation *r)
{
    const access_path *access = r->kind == REL_PATH ? plan_access(p, r) : NULL;
    choices left = access ? path_starts(p, r) : just(access_unit(p)), out = {0};
    join_facts facts = {0};
    if (r->kind == REL_FUNCTION)
        facts.rows = estimate_call(p, r->call, (var_list){0}).rows;
    else
        facts.rows = access ? access->rows : r->kind == REL_SERVICE ? 1000 : 4;
    facts.pairs = facts.rows;
    if (left.count && choices_best(&left)->kind != PLAN_VALUES)
        facts.left_certain = facts.left_possible = (var_list){&r->pattern.at[SUBJECT].variable, 1};
    offer_dependent_joins(p, &out, &facts, &left, r, NULL);
    return out;
}

static choices
plan_leaf(planner *p, relation *r)
{
    choices out = {0};
    switch (r->kind) {
    case REL_PATTERN:
        if (plan_access(p, r))
            access_offer_scans(p, &out, r->plans->access, NULL);
        return out;
    case REL_VALUES:
    case REL_GRAPHS:
        return just(access_values(p, r));
    case REL_ARGUMENT:
        return just(plan_argument(p, r, p->left_of_step));
    default:
        return plan_call(p, r);
    }
}

/* Steps */

static join_kind
join_kind_of(const relation *step)
{
    static const join_kind kinds[] = {
        [REL_OPTIONAL] = JOIN_OPTIONAL, [REL_SEMI_JOIN] = JOIN_SEMI, [REL_ANTI_JOIN] = JOIN_ANTI,
        [REL_MINUS] = JOIN_MINUS,       [REL_MARK_JOIN] = JOIN_MARK, [REL_LATERAL] = JOIN_INNER,
    };
    return kinds[step->kind];
}

typedef struct {
    const plan *left, *right;
    var_list left_variables;
} step_sides;

static double
distinct_in_step(const void *context, var_id variable)
{
    const step_sides *sides = context;
    bool on_left = !sides->right || var_set_has(sides->left_variables, variable);
    return estimate_distinct(on_left ? sides->left : sides->right, variable);
}

static void
estimate_step(join_facts *facts, const plan *left, const plan *right)
{
    var_list shared = facts->keys.count ? facts->keys : facts->loose;
    double partners = right ? right->rows : 1, matched = right ? 1 : 0.5;
    for (size_t i = 0; right && i < shared.count; i++) {
        double ours = estimate_distinct(left, shared.items[i]);
        double theirs = estimate_distinct(right, shared.items[i]);
        partners = MIN(partners, right->rows / MAX(ours, theirs));
        matched = MIN(matched, theirs / ours);
    }
    facts->pairs = left->rows * partners;
    facts->selectivity = 1;
    step_sides sides = {left, right, facts->left_possible};
    for (size_t i = 0; i < facts->step->conditions.count; i++)
        facts->selectivity *=
            estimate_pair_selectivity(facts->step->conditions.items[i], distinct_in_step, &sides);
    if (facts->kind == JOIN_INNER)
        facts->rows = facts->pairs;
    else if (facts->kind == JOIN_OPTIONAL)
        facts->rows = MAX(facts->pairs * facts->selectivity, left->rows);
    else if (facts->kind == JOIN_MARK)
        facts->rows = left->rows;
    else
        facts->rows = left->rows * MAX(facts->kind == JOIN_SEMI ? matched : 1 - matched, 0.2);
}

/* An uncorrelated existence test needs only one row of its right side. */
static choices
first_row_of(planner *p, const choices *all)
{
    plan *input = choices_best(all);
    slice_plan slice = {plan_over(PLAN_SLICE, &input, 0), .limit = 1};
    plan *first = &slice.base;
    first->cost = first->startup + (first->cost - first->startup) / MAX(first->rows, 1);
    first->rows = 1;
    return just(plan_keep(p, first));
}

static choices
plan_paired_step(planner *p, relation *step, const choices *left, const plan *seed, double goal)
{
    const relation *left_side = step->inputs[0];
    relation *right_side = step->inputs[1];
    join_facts facts = {.kind = join_kind_of(step), .step = step};
    facts.left_certain = left_side->certain;
    facts.left_possible = left_side->possible;
    if (seed) /* The left rows carry what the right side requires of the seed. */
        facts.left_possible =
            var_set_union(p->arena, left_side->possible,
                          var_set_common(p->arena, seed->source->possible, step->required));
    var_list shared = var_set_common(p->arena, left_side->possible, right_side->possible);
    facts.keys = var_set_common(p->arena, var_set_common(p->arena, shared, left_side->certain),
                                right_side->certain);
    facts.loose = var_set_minus(p->arena, shared, facts.keys);
    if (step->conditions.count || facts.loose.count)
        facts.compared = comparisons_find_kinds(
            p->arena, step->conditions, (side_variables){left_side->certain, left_side->possible},
            (side_variables){right_side->certain, right_side->possible});
    if (step->combines_partials) {
        const alternatives *found = comparisons_find(
            p->arena, step->conditions, (side_variables){left_side->certain, left_side->possible},
            (side_variables){right_side->certain, right_side->possible}, (var_list){0});
        facts.summarizes = found && found->are_complete;
    }

    bool needs_left = right_side->correlated || right_side->kind == REL_PER_ROW ||
                      var_set_overlaps(right_side->required, facts.left_possible);
    bool any_row_will_do =
        relation_tests_existence(step) && !shared.count && !step->conditions.count;
    choices right = {0};
    if (!needs_left)
        right = *plan_relation(p, right_side, any_row_will_do ? 1 : INFINITY);
    if (right.count && any_row_will_do)
        right = first_row_of(p, &right);

    plan *driver = choices_best(left);
    relation *all_at_once = right_side->kind == REL_PER_ROW ? right_side->all_at_once : NULL;
    estimate_step(&facts, driver,
                  choices_best(all_at_once ? plan_relation(p, all_at_once, INFINITY) : &right));
    choices out = {.fraction = goal / MAX(facts.rows, 1)};
    if (step->conditions.count || relation_negates(step))
        out.fraction = MAX(out.fraction, LEAST_FRACTION_TESTED);
    /* If no row passes, a search of a path from each may be quadratic. */
    if (relation_negates(step) && right.count && plan_has_path(choices_best(&right)))
        out.fraction = 1;
    offer_independent_joins(p, &out, &facts, left, &right, NULL);
    if (needs_left || !any_row_will_do)
        offer_dependent_joins(p, &out, &facts, left, right_side, NULL);
    if (right.count)
        offer_conditions_inside(p, &out, facts, driver, choices_best(&right));
    if (!out.count) /* No dependent join is possible, so the right side runs on its own. */
        offer_independent_joins(p, &out, &facts, left, plan_relation(p, right_side, INFINITY),
                                NULL);
    return out;
}

/* The left side must not see the seed's variables that only the right side requires, so a seed that
 * has any is joined with it. */
static choices
plan_left_side(planner *p, relation *step, plan *seed, double goal)
{
    relation *left = step->inputs[0];
    seed = narrow_seed(p, seed, left, step->required);
    if (!seed || var_set_common_within(seed->source->possible, step->required, left->required))
        return plan_seeded(p, left, seed, goal);
    return plan_join(p, &(relation){.kind = REL_JOIN, .inputs = &left, .count = 1}, seed, goal);
}

static choices
plan_step(planner *p, relation *step, plan *seed, double goal)
{
    p->negations += relation_negates(step);
    choices left = plan_left_side(p, step, seed, goal);
    p->negations -= relation_negates(step);
    if (!left.count || !planner_ok(p))
        return (choices){0};
    if (step->kind != REL_EXTEND)
        return plan_paired_step(p, step, &left, seed, goal);

    choices out = {.fraction = left.fraction};
    for (unsigned i = 0; i < left.count; i++) {
        extend_plan extend = {
            plan_over(PLAN_EXTEND, &left.items[i], estimate_expr_cost(step->expression)),
            .variable = step->variable, .expression = step->expression};
        extend.base.source = step;
        extend.base.seekable &= !step->is_volatile; /* Threads may each read the same rows. */
        if (extend.base.order == step->variable)
            extend.base.order = VAR_NONE;
        choices_offer(p, &out, &extend.base, NULL);
    }
    return out;
}

/* An equivalent relation in which a test removes rows before a path or a join multiplies them, or
 * NULL. */
static relation *
with_earlier_test(planner *p, relation *r, double goal)
{
    relation *other = test_starts_first(p, r);
    if (other || r->kind == REL_JOIN)
        return other;
    const plan *left = choices_best(plan_relation(p, r->inputs[0], goal));
    return r->kind == REL_ANTI_JOIN ? nearest_for_not_exists(p, r, left)
                                    : exists_within_join(p, r, left);
}

static choices
plan_join_with_indexes(planner *p, const relation *join, plan *seed, double goal)
{
    choices out = plan_join(p, join, seed, goal);
    if (out.count)
        offer_index_candidates(p, &out, join, seed, goal);
    return out;
}

/* Plans a step or a join as it is written and, if a test can come earlier, that way too. */
static choices
plan_either_way(planner *p, relation *r, double goal)
{
    choices out = r->kind == REL_JOIN ? plan_join_with_indexes(p, r, NULL, goal)
                                      : plan_step(p, r, NULL, goal);
    relation *other = out.count && p->reorderings_left ? with_earlier_test(p, r, goal) : NULL;
    p->reorderings_left -= other != NULL;
    const choices *others = other ? plan_relation(p, other, goal) : NULL;
    for (unsigned i = 0; others && i < others->count; i++)
        choices_offer(p, &out, others->items[i], NULL);
    return out;
}

static choices
plan_union(planner *p, relation *r, plan *seed, double goal)
{
    plan all = {
        .kind = PLAN_UNION, .source = r, .count = r->count, .correlated = seed || r->correlated};
    all.inputs = arena_array(p->arena, plan *, r->count);
    for (size_t i = 0; all.inputs && i < r->count; i++) {
        choices branch = plan_seeded(p, r->inputs[i], seed, goal);
        if (!(all.inputs[i] = choices_best(&branch)))
            return (choices){0};
        all.rows += all.inputs[i]->rows;
        all.cost += all.inputs[i]->cost;
        all.startup += all.inputs[i]->startup;
        all.disabled_nodes += all.inputs[i]->disabled_nodes;
    }
    return planner_ok(p) ? just(plan_keep(p, &all)) : (choices){0};
}

static choices
plan_filtered_unit(planner *p, const relation *r)
{
    choices out = {0};
    plan *unit = access_unit(p);
    if (unit)
        choices_offer(p, &out, unit, &(residual){.conditions = r->conditions, .rows = 1});
    return out;
}

/* Whether the relation groups by all these variables. Restricting its input to some of their values
 * then leaves the remaining groups whole. */
static bool
is_grouped_by(const relation *r, var_list variables)
{
    return (r->kind == REL_GROUP || r->kind == REL_DISTINCT) && variables.count &&
           var_set_within(variables, r->variables) && var_set_within(variables, r->certain) &&
           r->inputs[0]->kind != REL_ORDER;
}

static choices
plan_unmemoized(planner *p, relation *r, plan *seed, double goal)
{
    if (r->kind == REL_UNION)
        return plan_union(p, r, seed, goal);
    if (relation_is_step(r))
        return seed ? plan_step(p, r, seed, goal) : plan_either_way(p, r, goal);
    if (r->kind == REL_JOIN && !r->count && !seed)
        return plan_filtered_unit(p, r);

    seed = narrow_seed(p, seed, r, r->required);
    if (!planner_ok(p))
        return (choices){0};
    if (r->kind == REL_JOIN)
        return seed ? plan_join_with_indexes(p, r, seed, goal) : plan_either_way(p, r, goal);
    if (seed && is_grouped_by(r, seed->source->possible)) {
        choices input = plan_unmemoized(p, r->inputs[0], seed, INFINITY);
        return just(plan_seeded_grouping(p, r, choices_best(&input), seed));
    }
    if (seed)
        return plan_join(p, &(relation){.kind = REL_JOIN, .inputs = &r, .count = 1}, seed, goal);
    return relation_is_leaf(r) ? plan_leaf(p, r) : plan_modifier(p, r, goal);
}

static choices
plan_seeded(planner *p, relation *r, plan *seed, double goal)
{
    return seed ? plan_unmemoized(p, r, seed, goal) : *plan_relation(p, r, goal);
}

const choices *
plan_relation(planner *p, relation *r, double goal)
{
    static const choices none;
    struct relation_plans *memo = planner_ok(p) ? memo_of(p, r) : NULL;
    if (memo && !memo->planned) {
        memo->own = plan_unmemoized(p, r, NULL, goal);
        memo->planned = true;
    }
    return memo && planner_ok(p) ? &memo->own : &none;
}

/* APPLY */

static bool
takes_a_seed(const relation *r, var_list variables)
{
    return !r->is_volatile && (r->kind == REL_JOIN || r->kind == REL_UNION || relation_is_step(r) ||
                               is_grouped_by(r, variables));
}

static bool
seeding_may_pay(planner *p, relation *r, double left_rows)
{
    const plan_settings *settings = p->settings;
    if (settings->must_expand || settings->join == TRIVET_JOIN_INDEX || p->random_state)
        return true;
    const plan *alone = choices_best(plan_relation(p, r, INFINITY));
    return settings->join == TRIVET_JOIN_AUTO && alone &&
           left_rows * COST_EXPAND < alone->cost + alone->rows * COST_BUILD;
}

static bool
same_set(var_list a, var_list b)
{
    return a.count == b.count && var_set_within(a, b);
}

/* Whether an earlier seed has the same variables and about the same size, so its plan can be
 * reused. */
static bool
is_like(const plan *seed, const relation *argument, double rows)
{
    return same_set(seed->source->possible, argument->possible) &&
           same_set(seed->source->certain, argument->certain) && rows < seed->rows * 8 &&
           seed->rows < rows * 8;
}

plan *
plan_applied(planner *p, relation *r, const join_facts *facts, const plan *left)
{
    if (r->correlated) {
        const plan *outer = p->left_of_step;
        p->left_of_step = left;
        plan *best = choices_best(plan_relation(p, r, INFINITY));
        p->left_of_step = outer;
        return best;
    }
    var_list needed = var_set_common(p->arena, r->required, facts->left_possible);
    bool grouping = r->kind == REL_GROUP || r->kind == REL_DISTINCT;
    var_list usable = grouping ? var_set_common(p->arena, r->variables, r->certain) : r->possible;
    var_list passed = var_set_common(p->arena, usable, facts->left_certain);
    relation model = {.kind = REL_ARGUMENT, .correlated = true};
    model.possible = var_set_union(p->arena, passed, needed);
    model.certain = var_set_common(p->arena, model.possible, facts->left_certain);
    struct relation_plans *memo = memo_of(p, r);
    if (!memo || !model.possible.count || !takes_a_seed(r, model.possible) ||
        !(needed.count || seeding_may_pay(p, r, left->rows)))
        return NULL;

    for (const applied_plan *known = memo->applied; known; known = known->next)
        if (is_like(known->seed, &model, MAX(left->rows, 1)))
            return known->plan;
    if (memo->applied && !needed.count && !p->applies_left)
        return NULL;
    p->applies_left -= p->applies_left && memo->applied;

    model.variable = variable_pool_add(p->settings->variables, p->arena, "row");
    plan *seed = plan_argument(p, relation_new(p->arena, model, NULL, 0), left);
    applied_plan *fresh = seed ? arena_new(p->arena, applied_plan) : NULL;
    if (!fresh)
        return NULL;
    choices seeded = plan_unmemoized(p, r, seed, INFINITY);
    *fresh = (applied_plan){memo->applied, seed, choices_best(&seeded)};
    memo->applied = fresh;
    /* A search from every left row can be quadratic, so saving a scan must not decide for it. */
    if (p->settings->must_expand && !needed.count && fresh->plan && plan_has_path(fresh->plan)) {
        const plan *alone = choices_best(plan_relation(p, r, INFINITY));
        if (alone)
            fresh->plan->disabled_nodes = MAX(fresh->plan->disabled_nodes, alone->disabled_nodes);
    }
    return fresh->plan;
}

static void
forget_plans(relation *r)
{
    r->plans = NULL;
    if (r->kind == REL_PER_ROW && r->all_at_once)
        forget_plans(r->all_at_once);
    for (size_t i = 0; i < r->count; i++)
        forget_plans(r->inputs[i]);
}

trivet_status
plan_search(const plan_settings *settings, relation *root, double goal, plan **out,
            trivet_error *err)
{
    planner p = {settings, settings->arena, TRIVET_OK, err, .random_state = settings->shuffle};
    p.applies_left = MAX_APPLIES;
    p.regroupings_left = MAX_REGROUPINGS;
    p.reorderings_left = MAX_REORDERINGS;
    forget_plans(root);
    *out = choices_best(plan_relation(&p, root, goal));
    TRY(p.status);
    return *out ? TRIVET_OK : out_of_memory(settings->arena->budget, err);
}
