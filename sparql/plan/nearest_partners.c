/* A join by an inequality has quadratically many pairs, of which many queries want only each row's
 * nearest:
 *     ?a :day ?x . ?b :day ?y FILTER(?y > ?x)
 *  - with FILTER NOT EXISTS { ?c :day ?z FILTER(?z > ?x && ?z < ?y) };
 *  - under ORDER BY ?y and a LIMIT for each ?x, as a LATERAL has it;
 *  - under MIN(?y - ?x).
 *
 * Each left row first gets a "witness": some ?z or ?y that is above its ?x. No pair beyond the
 * witness can matter, so that becomes a further condition of the join, and the rest of the query
 * stays as it is. Any witness gives the right answer. A range join finds the nearest one first, and
 * then few pairs are left. */
#include "sparql/algebra/new_expr.h"
#include "sparql/algebra/passes.h"
#include "sparql/plan/pairing.h"

enum {
    MAX_RANK = 16, /* Each takes a join. */
    MAX_SPLITS = 8,
};

typedef struct {
    planner *planner;
    const plan *original; /* For estimates. */
    expr *value;          /* Of the partners. */
    bool ascending;       /* The least values are the nearest. */
    uint64_t rank;        /* How many different values are wanted. */
    expr *origin;         /* What an aggregate subtracts, or NULL. */
    var_list fixed;       /* No step between the join and the consumer may assign these. */
    var_list read;        /* By those steps. */

    /* For NOT EXISTS: its right side, its conditions but the one that reads `value`, and what that
     * one compares `value` with. */
    relation *between;
    condition_list conditions;
    expr *between_value;
} nearest;

/* Whether the expression reads variables of one relation, and none that the other may bind. */
static bool
reads_only(arena *a, const expr *e, const relation *r, const relation *other)
{
    var_list variables = inspect_variable_set(a, e);
    return var_set_overlaps(variables, r->possible) &&
           !var_set_overlaps(variables, other->possible);
}

/* Witnesses */

/* Whether the condition bounds a right value, on the side where the nearest are. */
static bool
is_near_bound(const nearest *n, const pairing *pair, const condition *c, const expr *value)
{
    const alternatives *found = pairing_comparisons(n->planner->arena, pair, c);
    const join_comparison *bound = found && found->count == 1 ? found->items[0] : NULL;
    if (!bound || (bound->kind != PAIR_ORDER && bound->kind != PAIR_SUM))
        return false;
    FOR_EACH (o, bound->operands, bound->operand_count)
        if (inspect_same_expr(o->value, value))
            return o->negated != n->ascending;
    return false;
}

/* Binds *witness in the left rows to a partner's value, before which there are rank - 1 others.
 * Returns NULL if the join would not find the nearest. */
static relation *
with_witness(const nearest *n, const pairing *pair, expr *value, var_id *witness)
{
    arena *a = n->planner->arena;
    const condition *bound = NULL;
    for (size_t i = 0; !bound && i < pair->conditions.count; i++)
        if (is_near_bound(n, pair, pair->conditions.items[i], value))
            bound = pair->conditions.items[i];
    if (!bound || pair->right->required.count || !relation_is_repeatable(pair->right) ||
        !reads_only(a, value, pair->right, pair->left))
        return NULL;

    variable_pool *pool = n->planner->settings->variables;
    relation extend = {REL_EXTEND, .variable = variable_pool_add(pool, a, "value"),
                       .expression = value};
    relation *left = pair->left, *right = relation_new(a, extend, &pair->right, 1);
    for (uint64_t i = 0; i < n->rank; i++) {
        relation mark = {REL_MARK_JOIN, .witness = extend.variable};
        for (size_t k = 0; k < pair->conditions.count; k++)
            if (pair->conditions.items[k] != bound)
                condition_list_add(a, &mark.conditions, pair->conditions.items[k]);
        condition_list_add(a, &mark.conditions, bound); /* The index is sorted by the last. */
        expr *both[] = {value, new_variable_expr(a, *witness)};
        expr *farther = new_operator_expr(a, n->ascending ? EXPR_GREATER : EXPR_LESS, both, 2);
        if (i && !a->failed)
            condition_list_add(a, &mark.conditions, condition_new(a, farther));
        *witness = mark.variable = variable_pool_add(pool, a, "nearest");
        left = relation_pair(a, mark, left, right);
    }
    return left;
}

/* Fails only for a value that is beyond the witness, and of the same class. */
static const condition *
not_beyond(const nearest *n, var_id witness, double left_rows)
{
    arena *a = n->planner->arena;
    expr *both[] = {n->value, new_variable_expr(a, witness)};
    expr *zero = new_integer_expr(a, SPAN("0")), *negative = new_integer_expr(a, SPAN("-1"));
    expr *ours = NEW_EXPR(a, ORDER_CLASS, both[0]), *theirs = NEW_EXPR(a, ORDER_CLASS, both[1]);
    if (n->origin)
        theirs = NEW_EXPR(a, IF, NEW_EXPR(a, EQUAL, theirs, NEW_EXPR(a, ORDER_CLASS, n->origin)),
                          theirs, negative);
    expr *same_class = NEW_EXPR(a, SAME_TERM, NEW_EXPR(a, COALESCE, ours, zero),
                                NEW_EXPR(a, COALESCE, theirs, negative));
    expr *within =
        new_operator_expr(a, n->ascending ? EXPR_LESS_EQUAL : EXPR_GREATER_EQUAL, both, 2);
    expr *test = NEW_EXPR(a, OR, within, NEW_EXPR(a, NOT, same_class));
    condition *c = a->failed ? NULL : (condition *)condition_new(a, test);
    if (c)
        c->share_of_nearest =
            MIN((double)n->rank * MAX(left_rows, 1) / MAX(n->original->rows, 1), 1);
    return c;
}

/* The join without the pairs beyond a witness, or NULL. The consumer tells rows apart by `keys`. */
static relation *
restrict_pairs(const nearest *n, const pairing *pair, var_list keys)
{
    arena *a = n->planner->arena;
    if (!pairing_left_decides(pair, keys) || pair->right->correlated ||
        !reads_only(a, n->value, pair->right, pair->left))
        return NULL;
    relation model = {.kind = pair->is_inner ? REL_JOIN : REL_OPTIONAL};
    for (size_t i = 0; i < pair->conditions.count; i++) {
        if (pair->conditions.items[i]->share_of_nearest > 0)
            return NULL;
        condition_list_add(a, &model.conditions, pair->conditions.items[i]);
    }
    var_id witness = VAR_NONE;
    pairing with_between = {pair->left, n->between, .conditions = n->conditions};
    relation *left = n->between ? with_witness(n, &with_between, n->between_value, &witness)
                                : with_witness(n, pair, n->value, &witness);
    const plan *rows = left ? choices_best(plan_relation(n->planner, left, INFINITY)) : NULL;
    if (!rows)
        return NULL;
    condition_list_add(a, &model.conditions, not_beyond(n, witness, rows->rows));
    if (!n->origin)
        return relation_pair(a, model, left, pair->right);
    /* A MIN or a MAX needs only one of the partners that tie. */
    var_list read = var_set_union(a, condition_list_variables(a, model.conditions), left->possible);
    relation distinct = {
        REL_DISTINCT,
        .variables = var_set_common(a, var_set_union(a, read, n->read), pair->right->possible)};
    return relation_pair(a, model, left, relation_new(a, distinct, &pair->right, 1));
}

/* The way down to the join */

/* The left side may grow from any of the keys. The sides should meet at the weakest link. */
static relation *
restrict_join(const nearest *n, const relation *join, var_list keys)
{
    arena *a = n->planner->arena;
    var_list of_right = inspect_variable_set(a, n->value);
    pairing pair, best = {0};
    for (size_t i = 0; of_right.count && i < MIN(keys.count, MAX_SPLITS); i++)
        if (pairing_of_join(a, n->original, join, keys.items[i], of_right.items[0], &pair) &&
            pairing_left_decides(&pair, keys) && (!best.left || pair.link < best.link))
            best = pair;
    return best.left ? restrict_pairs(n, &best, keys) : NULL;
}

static bool
keeps_every_row(const relation *step)
{
    return step->kind == REL_EXTEND || step->kind == REL_OPTIONAL || step->kind == REL_MARK_JOIN;
}

static relation *
restrict_relation(nearest n, relation *r, var_list keys)
{
    arena *a = n.planner->arena;
    if (r->kind == REL_JOIN && r->count > 1)
        return restrict_join(&n, r, keys);
    if (r->kind == REL_DISTINCT && !n.between && !n.origin && var_set_within(n.fixed, r->variables))
        return relation_over(a, r, restrict_relation(n, r->inputs[0], keys));
    if (!relation_is_step_or_filter(r) || r->combines_partials)
        return NULL;
    if (r->kind == REL_OPTIONAL && !n.between) {
        pairing pair = {r->inputs[0], r->inputs[1], .conditions = r->conditions};
        relation *restricted = restrict_pairs(&n, &pair, keys);
        if (restricted)
            return restricted;
    }

    var_list assigned = relation_assigned(a, r), mentioned = relation_mentions(a, r);
    if (var_set_overlaps(assigned, n.fixed)) {
        rewriter w = {.arena = a, .moves_left = MAX_SPLITS};
        relation *join = n.between ? lower_steps(&w, r, true) : NULL;
        return join ? restrict_join(&n, join, keys) : NULL;
    }
    /* A step that drops rows or makes keys must treat a pair as it does the witness's pair. */
    if (!n.between && (!keeps_every_row(r) || var_set_overlaps(assigned, keys)))
        keys = var_set_union(a, keys, mentioned);
    n.read = var_set_union(a, n.read, mentioned);
    return relation_over(a, r, restrict_relation(n, r->inputs[0], keys));
}

/* Consumers */

relation *
nearest_for_not_exists(planner *p, const relation *step, const plan *left)
{
    arena *a = p->arena;
    if (step->kind != REL_ANTI_JOIN || step->conditions.count < 2 || step->is_volatile || !left ||
        !plan_multiplies_rows(p, left))
        return NULL;
    relation *pairs = step->inputs[0], *between = step->inputs[1], *restricted = NULL;
    for (size_t i = 0; !restricted && i < MIN(step->conditions.count, MAX_SPLITS); i++) {
        const expr *test = step->conditions.items[i]->test;
        if (test->kind < EXPR_LESS || test->kind > EXPR_GREATER_EQUAL)
            continue;
        bool outer_first = reads_only(a, test->args[0], pairs, between);
        nearest n = {p, left, test->args[!outer_first], .rank = 1, .between = between};
        n.ascending = (test->kind >= EXPR_GREATER) == outer_first;
        n.between_value = test->args[outer_first];
        if (!reads_only(a, n.value, pairs, between) ||
            !reads_only(a, n.between_value, between, pairs))
            continue;
        for (size_t k = 0; k < step->conditions.count; k++)
            if (k != i)
                condition_list_add(a, &n.conditions, step->conditions.items[k]);
        var_list read =
            var_set_union(a, between->possible, condition_list_variables(a, n.conditions));
        var_list keys = var_set_common(a, read, pairs->possible);
        n.fixed = var_set_union(a, keys, inspect_variable_set(a, n.value));
        restricted = restrict_relation(n, pairs, keys);
    }
    return relation_over(a, step, restricted);
}

/* The expression of the BIND that gives a variable its value; otherwise the expression itself. */
static expr *
as_bound(arena *a, const relation *r, expr *e)
{
    for (; e->kind == EXPR_VARIABLE && relation_is_step_or_filter(r); r = r->inputs[0])
        if (var_set_has(relation_assigned(a, r), e->variable))
            return r->kind == REL_EXTEND && !var_set_has(r->inputs[0]->possible, e->variable)
                       ? r->expression
                       : e;
    return e;
}

relation *
nearest_for_slice(planner *p, const relation *slice, const plan *input)
{
    arena *a = p->arena;
    const relation *order = slice->inputs[0];
    if (order->kind != REL_ORDER || slice->is_volatile || inspect_is_volatile(order->order->key) ||
        !slice->limit || slice->limit > MAX_RANK || slice->offset > MAX_RANK - slice->limit ||
        !plan_multiplies_rows(p, input))
        return NULL;
    nearest n = {p, input, as_bound(a, order->inputs[0], order->order->key),
                 !order->order->descending, .rank = slice->offset + slice->limit};
    n.fixed = inspect_variable_set(a, n.value);
    return relation_over(a, order, restrict_relation(n, order->inputs[0], slice->variables));
}

/* Takes one operand of an aggregate's difference as the partners' value, and the other as the
 * origin. Each other aggregate must want the nearest value itself, or read only the left row. */
static relation *
restrict_for_difference(nearest n, const relation *group, const aggregate *of_difference)
{
    arena *a = n.planner->arena;
    var_list keys = inspect_variable_set(a, n.origin);
    n.fixed = var_set_union(a, keys, inspect_variable_set(a, n.value));
    for (size_t i = 0; i < group->aggregate_count; i++) {
        const aggregate *each = &group->aggregates[i];
        if (!each->argument || !aggregate_ignores_duplicates(each))
            return NULL;
        bool wants_nearest =
            each->kind == (n.ascending ? AGGREGATE_MIN : AGGREGATE_MAX) &&
            inspect_same_expr(as_bound(a, group->inputs[0], each->argument), n.value);
        if (each != of_difference && !wants_nearest)
            keys = var_set_union(a, keys, inspect_variable_set(a, each->argument));
    }
    return restrict_relation(n, group->inputs[0], var_set_union(a, keys, group->variables));
}

relation *
nearest_for_group(planner *p, const relation *group, const plan *input)
{
    arena *a = p->arena;
    for (size_t i = 0; group->kind == REL_GROUP && i < group->aggregate_count; i++) {
        const aggregate *each = &group->aggregates[i];
        if (each->kind != AGGREGATE_MIN && each->kind != AGGREGATE_MAX)
            continue;
        const expr *e = as_bound(a, group->inputs[0], each->argument);
        if (e->kind != EXPR_SUBTRACT || group->is_volatile || inspect_is_volatile(e) ||
            !plan_multiplies_rows(p, input))
            continue;
        relation *restricted = NULL;
        for (size_t side = 0; !restricted && side < 2; side++) {
            nearest n = {p, input, as_bound(a, group->inputs[0], e->args[side]), .rank = 1};
            n.ascending = (each->kind == AGGREGATE_MIN) != side;
            n.origin = as_bound(a, group->inputs[0], e->args[!side]);
            restricted = restrict_for_difference(n, group, each);
        }
        return relation_over(a, group, restricted);
    }
    return NULL;
}
