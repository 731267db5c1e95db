/* Expressions, filters and the conditions of OPTIONAL. No EXISTS is left in an expression.
 *
 * EXISTS means: put the row's values in place of its variables, and see if the pattern matches.
 * It becomes the cheapest of three things that mean the same:
 *  1. a semi-, anti- or mark join with the pattern, whose outermost filter is the join's condition;
 *  2. the same with the left rows fed in as an ARGUMENT, if an inner filter, BIND, OPTIONAL or
 *     EXISTS needs them;
 *  3. the definition itself, PER_ROW, where substituting is not the same as joining. */
#include "sparql/algebra/passes.h"

/* The parser limits the depth of the algebra, but sees each EXISTS of a group at the same depth.
 * As joins they lie on top of one another, and the planner recurses through them. */
enum { MAX_HEIGHT = 2000 };

expr *
translate_new_expr(rewriter *w, expr model, expr *const *args, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!args[i])
            return NULL;
    model.args = count ? arena_copy(w->arena, args, count * sizeof *args) : NULL;
    model.count = count;
    return w->arena->failed ? NULL : arena_copy(w->arena, &model, sizeof model);
}

/* Triple patterns cannot tell joining from substituting. Anything that looks at a variable can,
 * unless its own input binds that variable anyway: in
 *     EXISTS { ?a :p ?b OPTIONAL { ?b :q ?outer } }
 * substitution always succeeds given ?a and ?b, while a join fails if ?b has another :q. */
bool
translate_joins_like_substitution(rewriter *w, const relation *r, const relation *left,
                                  var_list outer)
{
    for (size_t i = 0; i < r->count; i++)
        if (!(r->kind == REL_JOIN && path_has_end_in_graph(r->inputs[i], r)) &&
            !translate_joins_like_substitution(w, r->inputs[i], left, outer))
            return false;

    var_list mentioned = relation_mentions(w->arena, r);
    switch (r->kind) {
    case REL_PATH: {
        /* A constant is connected to itself even when the graph lacks it. */
        var_id from = r->pattern.at[SUBJECT].variable, to = r->pattern.at[OBJECT].variable;
        return !(from && to && (var_set_has(outer, from) || var_set_has(outer, to)) &&
                 inspect_path_is_nullable(r->path) && !path_has_end_in_graph(r, left));
    }
    case REL_JOIN:
        return var_set_common_within(mentioned, outer, r->certain);
    case REL_OPTIONAL:
    case REL_LATERAL:
    case REL_SEMI_JOIN:
    case REL_MARK_JOIN:
    case REL_EXTEND:
    case REL_ORDER:
        return var_set_common_within(mentioned, outer, r->inputs[0]->certain);
    case REL_ANTI_JOIN:
        /* It may stand for a MINUS, for which a substituted variable is not a shared one. */
        if (!r->variables.count)
            return var_set_common_within(mentioned, outer, r->inputs[0]->certain);
        return !var_set_overlaps(mentioned, outer);
    case REL_MINUS:
    case REL_PER_ROW:
        return !var_set_overlaps(mentioned, outer) && !var_set_overlaps(r->required, outer);
    case REL_GROUP:
    case REL_DISTINCT:
    case REL_SLICE: {
        /* Fixing the value of a key leaves the rows of that value as they were. */
        const relation *input = r->inputs[0];
        var_list keys = var_set_common(w->arena, r->variables, input->certain);
        return var_set_common_within(mentioned, outer, keys) &&
               var_set_common_within(input->possible, outer, keys) &&
               !var_set_overlaps(input->required, outer);
    }
    default:
        return true;
    }
}

/* Whether a test on joined rows gives the same result on their right halves alone. */
static bool
needs_only_right(rewriter *w, const expr *test, const relation *left, const relation *right)
{
    return var_set_common_within(inspect_variable_set(w->arena, test), left->possible,
                                 right->certain);
}

relation *
translate_argument(rewriter *w, const relation *left, var_list wanted)
{
    relation model = {.kind = REL_ARGUMENT, .correlated = true};
    model.variable = variable_pool_add(w->variables, w->arena, "row");
    model.certain = var_set_common(w->arena, left->certain, wanted);
    model.possible = var_set_common(w->arena, left->possible, wanted);
    return relation_new(w->arena, model, NULL, 0);
}

static bool
is_minus(const relation *r)
{
    return r->kind == REL_MINUS || (r->kind == REL_ANTI_JOIN && r->variables.count);
}

/* Joins r with the argument as substituting does: first, so that every expression in r sees the
 * outer variables. Returns NULL if r needs them in a place that the argument's rows do not flow
 * through. */
static relation *
feed_argument(rewriter *w, relation *r, relation *argument, const relation *left, var_list outer)
{
    if (r->correlated || r->is_volatile)
        return NULL;
    if (translate_joins_like_substitution(w, r, left, outer))
        return relation_join(w->arena, relation_new(w->arena, *argument, NULL, 0), r);
    if (r->kind != REL_JOIN && r->kind != REL_UNION && !relation_is_step(r))
        return NULL;
    if (var_set_has(outer, r->variable))
        return NULL;
    relation model = *r;
    if (is_minus(r) && var_set_overlaps(r->variables, outer)) {
        /* A substituted variable is not a shared one, so it must be known which are substituted. */
        if (!var_set_common_within(r->variables, outer, argument->certain))
            return NULL;
        model.kind = REL_MINUS;
        model.variables = var_set_minus(w->arena, r->variables, outer);
        if (!model.variables.count)
            return feed_argument(w, r->inputs[0], argument, left, outer);
    }

    relation **inputs = arena_array(w->arena, relation *, r->count + 1);
    size_t count = r->count, fed = 0;
    for (size_t i = 0; inputs && i < r->count; i++) {
        inputs[i] = r->inputs[i];
        bool carries = r->kind == REL_UNION || (relation_is_step(r) && i == 0);
        if (!carries && translate_joins_like_substitution(w, inputs[i], left, outer))
            continue;
        if (!carries && (fed || r->kind != REL_JOIN))
            return NULL;
        inputs[i] = feed_argument(w, inputs[i], argument, left, outer);
        fed++;
    }
    if (inputs && !fed)
        inputs[count++] = relation_new(w->arena, *argument, NULL, 0);
    return inputs ? relation_new(w->arena, model, inputs, count) : NULL;
}

typedef struct {
    const expr **items;
    size_t count, capacity;
} conjuncts;

static void
split_conjuncts(rewriter *w, const expr *test, conjuncts *out)
{
    if (test && test->kind == EXPR_AND) {
        for (size_t i = 0; i < test->count; i++)
            split_conjuncts(w, test->args[i], out);
    } else if (test &&
               arena_grow(w->arena, &out->items, &out->capacity, out->count + 1, sizeof test)) {
        out->items[out->count++] = test;
    }
}

/* Pairs left and right under a test, which sees the variables of both. */
static relation *
pair_under(rewriter *w, relation model, relation *left, relation *right, const expr *test,
           slot graph)
{
    conjuncts parts = {0};
    split_conjuncts(w, test, &parts);
    if (test && (inspect_has_exists(test) || inspect_is_volatile(test)))
        right = translate_bind_graph(w, right, graph);
    left = translate_match_graph(w, left, right, graph);

    bool has_argument = right && right->correlated;
    for (size_t i = 0; left && right && i < parts.count; i++) {
        const expr *part = parts.items[i];
        if (!inspect_has_exists(part)) {
            expr *plain = translate_expr(w, part, &right, graph);
            condition_list_add(w->arena, &model.conditions, condition_new(w->arena, plain));
            continue;
        }
        if (!has_argument && !needs_only_right(w, part, left, right)) {
            var_list wanted =
                var_set_union(w->arena, inspect_variable_set(w->arena, test), right->possible);
            right = relation_join(w->arena, translate_argument(w, left, wanted), right);
            has_argument = true;
        }
        right = right ? translate_filter(w, right, part, graph) : NULL;
    }
    return relation_pair(w->arena, model, left, right);
}

relation *
translate_optional(rewriter *w, relation *left, relation *right, const expr *test, slot graph)
{
    return pair_under(w, (relation){.kind = REL_OPTIONAL}, left, right, test, graph);
}

static relation *
translate_exists(rewriter *w, relation model, relation *left, const algebra *pattern, slot graph)
{
    bool filtered = pattern->kind == ALGEBRA_FILTER;
    relation *right = translate_pattern(w, filtered ? pattern->inputs[0] : pattern, graph);
    if (!right)
        return NULL;
    if (MAX(left->height, right->height) >= MAX_HEIGHT) {
        w->status = error_set(
            w->err, TRIVET_LIMIT,
            "the request is more than %d operators deep; each EXISTS adds a level", MAX_HEIGHT);
        return NULL;
    }
    /* The graph's variable is not substituted: the pattern keeps the graphs apart by itself. */
    var_list outer = var_set_minus(w->arena, left->possible, (var_list){&graph.variable, 1});
    const expr *test = filtered ? pattern->expression : NULL;
    if (w->optimize && translate_joins_like_substitution(w, right, left, outer))
        return pair_under(w, model, left, right, test, graph);

    var_bag bag = {.arena = w->arena};
    inspect_pattern_variables(pattern, &bag);
    var_list mentioned = var_bag_to_set(&bag);
    relation *argument =
        w->optimize && !graph.variable ? translate_argument(w, left, mentioned) : NULL;
    if (argument && (right = feed_argument(w, right, argument, left, outer)))
        return pair_under(w, model, left, right, test, graph);

    relation per_row = {.kind = REL_PER_ROW, .source = pattern};
    per_row.pattern.at[GRAPH] = graph;
    per_row.variables = mentioned;
    per_row.required = var_set_with(
        w->arena, var_set_common(w->arena, per_row.variables, left->possible), graph.variable);
    right = relation_new(w->arena, per_row, NULL, 0);
    return relation_pair(w->arena, model, translate_match_graph(w, left, right, graph), right);
}

/* EXISTS { A UNION B } is EXISTS { A } || EXISTS { B }. Each form suits other branches. */

enum { MAX_BRANCHES = 8 };

static var_list
variables_from_row(rewriter *w, const algebra *pattern, const relation *left)
{
    var_bag bag = {.arena = w->arena};
    inspect_pattern_variables(pattern, &bag);
    return var_set_common(w->arena, var_bag_to_set(&bag), left->possible);
}

/* One join serves all branches if they have the same keys. A branch's filter can only be the
 * condition of a join of its own. */
static bool
suit_one_join(rewriter *w, algebra *const *branches, size_t count, const relation *left)
{
    var_list first = variables_from_row(w, branches[0], left);
    for (size_t i = 0; i < count; i++) {
        var_list keys = variables_from_row(w, branches[i], left);
        if (branches[i]->kind == ALGEBRA_FILTER || keys.count != first.count ||
            !var_set_within(keys, first))
            return false;
    }
    return true;
}

/* Returns the expression itself if it is no such EXISTS. */
static const expr *
split_exists_of_union(rewriter *w, const expr *e, const relation *left)
{
    const algebra *all = e->kind == EXPR_EXISTS && w->optimize && left ? e->pattern : NULL;
    if (!all || all->kind != ALGEBRA_UNION || all->count > MAX_BRANCHES ||
        suit_one_join(w, all->inputs, all->count, left))
        return e;
    expr *branches[MAX_BRANCHES];
    for (size_t i = 0; i < all->count; i++)
        branches[i] =
            translate_new_expr(w, (expr){.kind = EXPR_EXISTS, .pattern = all->inputs[i]}, NULL, 0);
    const expr *any = translate_new_expr(w, (expr){.kind = EXPR_OR}, branches, all->count);
    return any ? any : e;
}

/* The reverse, for a test of several variables: one semi-join may link the inputs of a join. */
static const expr *
unite_exists(rewriter *w, const expr *e, const relation *left)
{
    if (e->kind != EXPR_OR || e->count > MAX_BRANCHES || !w->optimize)
        return e;
    algebra *branches[MAX_BRANCHES] = {0};
    for (size_t i = 0; i < e->count; i++) {
        if (e->args[i]->kind != EXPR_EXISTS)
            return e;
        branches[i] = e->args[i]->pattern;
    }
    if (variables_from_row(w, branches[0], left).count < 2 ||
        !suit_one_join(w, branches, e->count, left))
        return e;
    algebra all = {.kind = ALGEBRA_UNION, .count = e->count};
    all.inputs = arena_copy(w->arena, branches, sizeof branches);
    expr model = {.kind = EXPR_EXISTS, .pattern = arena_copy(w->arena, &all, sizeof all)};
    const expr *united = translate_new_expr(w, model, NULL, 0);
    return united ? united : e;
}

expr *
translate_expr(rewriter *w, const expr *e, relation **input, slot graph)
{
    e = split_exists_of_union(w, e, *input);
    if (e->kind == EXPR_EXISTS) {
        var_id mark = variable_pool_add(w->variables, w->arena, "exists");
        relation model = {.kind = REL_MARK_JOIN, .variable = mark};
        if (!(*input = translate_exists(w, model, *input, e->pattern, graph)))
            return NULL;
        return translate_new_expr(w, (expr){.kind = EXPR_VARIABLE, .variable = mark}, NULL, 0);
    }
    /* A function such as UUID() has a new value in each graph. */
    if (inspect_is_volatile_call(e) && !(*input = translate_bind_graph(w, *input, graph)))
        return NULL;
    const term *constant = e->kind == EXPR_VARIABLE ? translate_binding(w, e->variable) : NULL;
    if (constant)
        return translate_new_expr(w, (expr){.kind = EXPR_CONSTANT, .constant = constant}, NULL, 0);

    expr *copy = translate_new_expr(w, *e, e->args, e->count);
    for (size_t i = 0; copy && i < e->count; i++)
        if (!(copy->args[i] = translate_expr(w, e->args[i], input, graph)))
            return NULL;
    return copy;
}

relation *
translate_filter(rewriter *w, relation *input, const expr *test, slot graph)
{
    conjuncts parts = {0};
    split_conjuncts(w, test, &parts);
    condition_list conditions = {0};
    for (size_t i = 0; input && i < parts.count; i++) {
        const expr *part = unite_exists(w, parts.items[i], input);
        bool negated = part->kind == EXPR_NOT;
        const expr *core = negated ? part->args[0] : part;
        if (split_exists_of_union(w, core, input)->kind == EXPR_EXISTS) {
            relation model = {.kind = negated ? REL_ANTI_JOIN : REL_SEMI_JOIN};
            input = translate_exists(w, model, input, core->pattern, graph);
        } else {
            expr *plain = translate_expr(w, part, &input, graph);
            condition_list_add(w->arena, &conditions, condition_new(w->arena, plain));
        }
    }
    return relation_filter(w->arena, input, conditions);
}
