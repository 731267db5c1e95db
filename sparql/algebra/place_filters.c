/* Passes that move conditions towards the data. A condition ends up in the deepest join that it
 * can reach; the planner then tests it as soon as its variables are bound. */
#include "sparql/algebra/passes.h"

static relation *restrict_by(rewriter *w, relation *r, const condition *c);

static relation *
filter_here(rewriter *w, relation *r, const condition *c)
{
    if (r->kind == REL_JOIN) {
        condition_list_add(w->arena, &r->conditions, c);
        r->is_volatile |= c->is_volatile;
        return r;
    }
    condition_list just_one = {0};
    condition_list_add(w->arena, &just_one, c);
    return relation_filter(w->arena, r, just_one);
}

static relation *
restrict_input(rewriter *w, relation *r, size_t index, const condition *c)
{
    size_t possible = r->inputs[index]->possible.count, certain = r->inputs[index]->certain.count;
    if (!(r->inputs[index] = restrict_by(w, r->inputs[index], c)))
        return NULL;
    /* An OPTIONAL may have become a join or an anti-join. */
    if (r->inputs[index]->possible.count != possible || r->inputs[index]->certain.count != certain)
        relation_refresh(w->arena, r);
    return r;
}

/* A condition may move into an input of a join if that input always binds each of the condition's
 * variables that the join can bind. */
static relation *
restrict_join(rewriter *w, relation *r, const condition *c)
{
    if (r->count == 1 && !relation_is_leaf(r->inputs[0]))
        return restrict_input(w, r, 0, c);
    bool pushed = false, suits_leaf = false;
    for (size_t i = 0; i < r->count; i++) {
        const relation *input = r->inputs[i];
        if (!var_set_overlaps(c->variables, input->certain) ||
            !var_set_common_within(c->variables, r->possible, input->certain))
            continue;
        if (relation_is_leaf(input))
            suits_leaf = true;
        else if (restrict_input(w, r, i, c))
            pushed = true;
        else
            return NULL;
    }
    return pushed && !suits_leaf ? r : filter_here(w, r, c);
}

/* OPTIONAL { ... ?x ... } FILTER(!BOUND(?x)) keeps just the rows without a partner. */
static bool
asks_for_no_partner(const relation *optional, const expr *test)
{
    if (test->kind != EXPR_NOT || test->args[0]->kind != EXPR_BOUND)
        return false;
    const expr *tested = test->args[0]->args[0];
    return tested->kind == EXPR_VARIABLE &&
           var_set_has(optional->inputs[1]->certain, tested->variable) &&
           !var_set_has(optional->inputs[0]->possible, tested->variable);
}

/* Whether the expression is an error whenever these variables are all unbound. */
static bool
fails_without(const expr *e, var_list variables)
{
    if (e->kind == EXPR_VARIABLE)
        return var_set_has(variables, e->variable);
    bool tolerates_errors = e->kind == EXPR_BOUND || e->kind == EXPR_IF ||
                            e->kind == EXPR_COALESCE || e->kind == EXPR_AND || e->kind == EXPR_OR ||
                            e->kind == EXPR_IN || e->kind == EXPR_NOT_IN || e->kind == EXPR_CALL;
    for (size_t i = 0; !tolerates_errors && i < e->count; i++)
        if (fails_without(e->args[i], variables))
            return true;
    return false;
}

/* OPTIONAL { ... ?y ... } FILTER(?x = ?y) keeps just the rows with a partner. */
static bool
asks_for_partner(rewriter *w, const relation *optional, const expr *test)
{
    const relation *right = optional->inputs[1];
    return !optional->is_volatile && !optional->correlated && !right->correlated &&
           !right->required.count &&
           fails_without(test->kind == EXPR_BOUND ? test->args[0] : test,
                         var_set_minus(w->arena, right->possible, optional->inputs[0]->possible));
}

/* Places the conditions that merge_joins has lifted above a join. */
static relation *
place_lifted_filters(rewriter *w, relation *r)
{
    if (!r || !relation_is_step_or_filter(r) || !rewriter_may_move(w))
        return r;
    if (!(r->inputs[0] = place_lifted_filters(w, r->inputs[0])))
        return NULL;
    relation_refresh(w->arena, r);
    return r->kind == REL_JOIN ? place_filters(w, r) : r;
}

static relation *
optional_to_join(rewriter *w, const relation *optional)
{
    relation *join = relation_join(w->arena, optional->inputs[0], optional->inputs[1]);
    join = join ? place_lifted_filters(w, merge_joins(w, join)) : NULL;
    for (size_t i = 0; join && i < optional->conditions.count; i++)
        join = restrict_by(w, join, optional->conditions.items[i]);
    return join;
}

/* Whether the condition sees the same values in the node's first input as in its output. */
static bool
passes_through(const relation *r, const condition *c)
{
    switch (r->kind) {
    case REL_OPTIONAL:
    case REL_LATERAL:
        return var_set_common_within(c->variables, r->inputs[1]->possible, r->inputs[0]->certain);
    case REL_MARK_JOIN:
    case REL_EXTEND:
        return !var_set_has(c->variables, r->variable);
    case REL_GROUP:
        return r->has_keys && var_set_within(c->variables, r->variables);
    case REL_DISTINCT:
        return var_set_common_within(c->variables, r->inputs[0]->possible, r->variables);
    default:
        return relation_is_step(r) || r->kind == REL_ORDER;
    }
}

static relation *
restrict_by(rewriter *w, relation *r, const condition *c)
{
    if (c->is_volatile || !rewriter_may_move(w))
        return filter_here(w, r, c);
    if (r->kind == REL_JOIN)
        return restrict_join(w, r, c);
    if (r->kind == REL_UNION) {
        for (size_t i = 0; i < r->count; i++)
            if (!restrict_input(w, r, i, c))
                return NULL;
        return r;
    }
    if (r->kind == REL_OPTIONAL && asks_for_no_partner(r, c->test)) {
        r->kind = REL_ANTI_JOIN;
        relation_refresh(w->arena, r);
        return r;
    }
    if (r->kind == REL_OPTIONAL && asks_for_partner(w, r, c->test)) {
        relation *join = optional_to_join(w, r);
        return join ? restrict_by(w, join, c) : NULL;
    }
    if (passes_through(r, c))
        return restrict_input(w, r, 0, c);
    const condition *below = r->kind == REL_EXTEND ? condition_below_extend(w, r, c) : NULL;
    if (below)
        return restrict_input(w, r, 0, below);
    relation *join = relation_is_step(r) ? lower_steps_for(w, r, c) : NULL;
    return filter_here(w, join ? join : r, c);
}

relation *
place_filters(rewriter *w, relation *r)
{
    condition_list conditions = r->conditions;
    if (!conditions.count)
        return r;
    r->conditions = (condition_list){0};

    if (r->kind == REL_JOIN) {
        if (r->count == 1)
            r = r->inputs[0];
        for (size_t i = 0; r && i < conditions.count; i++)
            r = restrict_by(w, r, conditions.items[i]);
        return r;
    }

    /* A step's condition moves into its right side if the left row cannot change what it sees, as
     * when that side starts from the left row. */
    for (size_t i = 0; r && i < conditions.count; i++) {
        const condition *c = conditions.items[i];
        const relation *right = r->inputs[1];
        if (!c->is_volatile && !right->required.count &&
            var_set_common_within(c->variables, r->inputs[0]->possible,
                                  right->correlated ? right->possible : right->certain))
            r = restrict_input(w, r, 1, c);
        else
            condition_list_add(w->arena, &r->conditions, c);
    }
    return r;
}

typedef struct {
    var_id variable;
    expr_kind kind; /* EXPR_VARIABLE, or the function that takes a part of the variable's value. */
    const term **items;
    size_t count, capacity;
} candidates;

/* `=` is sameTerm for IRIs and strings; 1 = 1.0 shows that it is not for other literals. */
static bool
add_candidate(rewriter *w, candidates *out, const expr *tested, const expr *constant, bool by_term)
{
    bool is_part = tested->kind == EXPR_SUBJECT || tested->kind == EXPR_PREDICATE ||
                   tested->kind == EXPR_OBJECT;
    const expr *variable = is_part ? tested->args[0] : tested;
    if (variable->kind != EXPR_VARIABLE || constant->kind != EXPR_CONSTANT ||
        (out->variable && (out->variable != variable->variable || out->kind != tested->kind)) ||
        (!by_term &&
         (constant->constant->datatype.size || constant->constant->kind == TRIVET_TRIPLE)) ||
        !arena_grow(w->arena, &out->items, &out->capacity, out->count + 1, sizeof *out->items))
        return false;
    out->variable = variable->variable;
    out->kind = tested->kind;
    out->items[out->count++] = constant->constant;
    return true;
}

/* Whether the test is true exactly when one variable, or one part of it, is one of some terms. */
static bool
collect_candidates(rewriter *w, const expr *test, candidates *out)
{
    bool by_term = test->kind == EXPR_SAME_TERM, all = test->count > 1;
    if (by_term || test->kind == EXPR_EQUAL)
        return add_candidate(w, out, test->args[0], test->args[1], by_term) ||
               add_candidate(w, out, test->args[1], test->args[0], by_term);
    for (size_t i = 0; all && i < test->count; i++)
        all = test->kind == EXPR_OR
                  ? collect_candidates(w, test->args[i], out)
                  : test->kind == EXPR_IN &&
                        (i == 0 || add_candidate(w, out, test->args[0], test->args[i], false));
    return all;
}

/* A part is looked up among the stored triple terms, so the term must come from the store. */
static bool
can_join_candidates(const relation *join, const candidates *found)
{
    if (found->kind == EXPR_VARIABLE)
        return var_set_has(join->certain, found->variable);
    for (size_t i = 0; i < join->count; i++)
        if (join->inputs[i]->kind == REL_PATTERN &&
            join->inputs[i]->pattern.at[OBJECT].variable == found->variable)
            return true;
    return false;
}

/* Makes the pattern <<( ?s ?p ?o )>> for the variable, and the candidates those of its part. */
static relation *
take_apart(rewriter *w, candidates *found)
{
    algebra node = {ALGEBRA_TRIPLE_TERM, .variable = found->variable};
    for (unsigned at = SUBJECT; at <= OBJECT; at++)
        node.ends.at[at].variable = variable_pool_add(w->variables, w->arena, "part");
    unsigned at = found->kind == EXPR_SUBJECT  ? SUBJECT
                  : found->kind == EXPR_OBJECT ? OBJECT
                                               : PREDICATE;
    found->variable = node.ends.at[at].variable;
    return translate_triple_term(w, &node);
}

/* FILTER(?x IN (:a, :b)) is a join with the distinct values, from which a plan can start, provided
 * that every row binds ?x. So is FILTER(SUBJECT(?x) = :a). */
relation *
equalities_to_values(rewriter *w, relation *r)
{
    if (r->kind != REL_JOIN || !r->conditions.count)
        return r;
    relation **inputs = arena_array(w->arena, relation *, r->count + 2 * r->conditions.count);
    if (!inputs)
        return NULL;
    size_t count = r->count;
    memcpy(inputs, r->inputs, count * sizeof *inputs);

    relation model = {.kind = REL_JOIN};
    for (size_t i = 0; i < r->conditions.count; i++) {
        candidates found = {0};
        if (!collect_candidates(w, r->conditions.items[i]->test, &found) ||
            !can_join_candidates(r, &found) || !rewriter_may_move(w)) {
            condition_list_add(w->arena, &model.conditions, r->conditions.items[i]);
            continue;
        }
        if (found.kind != EXPR_VARIABLE)
            inputs[count++] = take_apart(w, &found);
        relation *values = relation_of_terms(w->arena, found.variable, found.items, found.count);
        if (values)
            values->values_are_a_set = true;
        inputs[count++] = values;
    }
    return count == r->count ? r : relation_new(w->arena, model, inputs, count);
}
