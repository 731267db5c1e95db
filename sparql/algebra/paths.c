/* What the rewrites know about paths under ?, * and +. */
#include "sparql/algebra/new_expr.h"
#include "sparql/algebra/passes.h"

static bool
same_graph(slot a, slot b)
{
    if (a.constant && b.constant)
        return term_equal(a.constant, b.constant);
    return a.variable == b.variable && a.constant == b.constant;
}

/* Whether every row binds the variable to a subject or object of the graph. */
static bool
binds_to_node(const relation *r, var_id variable, slot graph)
{
    const slot *at = r->pattern.at;
    if (r->kind == REL_PATTERN || (r->kind == REL_PATH && !inspect_path_is_nullable(r->path)))
        return (at[SUBJECT].variable == variable || at[OBJECT].variable == variable) &&
               same_graph(at[GRAPH], graph);
    if (relation_is_step(r))
        return r->variable != variable && binds_to_node(r->inputs[0], variable, graph);
    for (size_t i = 0; r->kind == REL_JOIN && i < r->count; i++)
        if (var_set_has(r->inputs[i]->certain, variable) &&
            binds_to_node(r->inputs[i], variable, graph))
            return true;
    for (size_t i = 0; r->kind == REL_UNION && i < r->count; i++)
        if (!binds_to_node(r->inputs[i], variable, graph))
            return false;
    return r->kind == REL_UNION;
}

bool
path_has_end_in_graph(const relation *r, const relation *other)
{
    const slot *at = r->pattern.at;
    return r->kind == REL_PATH && at[SUBJECT].variable && at[OBJECT].variable &&
           (binds_to_node(other, at[SUBJECT].variable, at[GRAPH]) ||
            binds_to_node(other, at[OBJECT].variable, at[GRAPH]));
}

/* Triple patterns and paths have no duplicate rows. Neither has a join or an OPTIONAL of them, if
 * every row binds the variables that its inputs share. */
static bool
has_no_duplicates(const relation *r, bool *has_path)
{
    *has_path |= r->kind == REL_PATH;
    if (r->kind != REL_JOIN && r->kind != REL_OPTIONAL)
        return r->kind == REL_PATTERN || r->kind == REL_PATH;
    for (size_t i = 0; i < r->count; i++) {
        const relation *input = r->inputs[i];
        bool may_vary =
            r->kind == REL_OPTIONAL && i == 0 &&
            var_set_common_within(input->possible, r->inputs[1]->possible, input->certain);
        if (!(may_vary || var_set_within(input->possible, input->certain)) ||
            !has_no_duplicates(input, has_path))
            return false;
    }
    return true;
}

/* The route of a triple pattern or a path, read from the end at one position. NULL if it has none,
 * or if the other end is a constant that it would match by a path of length zero. */
static path *
route_from(arena *a, const relation *r, unsigned end)
{
    const slot *at = r->pattern.at;
    if (r->kind == REL_PATTERN
            ? !at[PREDICATE].constant
            : (at[SUBJECT].constant || at[OBJECT].constant) && inspect_path_is_nullable(r->path))
        return NULL;
    path link = {.kind = PATH_LINK, .iri = at[PREDICATE].constant};
    path *route = arena_copy(a, r->kind == REL_PATH ? r->path : &link, sizeof link);
    if (end == SUBJECT || !route)
        return route;
    path inverse = {PATH_INVERSE, .parts = arena_copy(a, &route, sizeof route), .count = 1};
    return arena_copy(a, &inverse, sizeof inverse);
}

/* Makes one path of two inputs that meet at a variable, if one of them is a path already. Its rows
 * are the distinct pairs of their other ends. */
static relation *
concatenate(arena *a, const relation *first, const relation *second, var_id middle)
{
    const slot *before = first->pattern.at, *after = second->pattern.at;
    unsigned from = before[SUBJECT].variable == middle ? OBJECT : SUBJECT;
    unsigned to = after[SUBJECT].variable == middle ? OBJECT : SUBJECT;
    if ((first->kind != REL_PATH && second->kind != REL_PATH) || before[GRAPH].variable ||
        !same_graph(before[GRAPH], after[GRAPH]) || before[from].variable == middle ||
        after[to].variable == middle)
        return NULL;
    path *parts[] = {route_from(a, first, from),
                     route_from(a, second, to == OBJECT ? SUBJECT : OBJECT)};
    if (!parts[0] || !parts[1])
        return NULL;
    path both = {PATH_SEQUENCE, .parts = arena_copy(a, parts, sizeof parts), .count = 2};
    relation model = {.kind = REL_PATH, .pattern = {{before[from], {0}, after[to], before[GRAPH]}}};
    model.path = arena_copy(a, &both, sizeof both);
    return relation_new(a, model, NULL, 0);
}

/* Removes a variable that just two of the inputs have, by concatenating them. */
static bool
remove_variable(arena *a, relation **inputs, size_t *count, var_id variable)
{
    size_t users[2] = {0}, user_count = 0;
    for (size_t i = 0; i < *count; i++)
        if (var_set_has(inputs[i]->possible, variable) && user_count++ < 2)
            users[user_count - 1] = i;
    relation *both =
        user_count == 2 ? concatenate(a, inputs[users[0]], inputs[users[1]], variable) : NULL;
    if (both) {
        inputs[users[0]] = both;
        inputs[users[1]] = inputs[--*count];
    }
    return both != NULL;
}

/* A join with the distinct rows that this one has without the given variables, or NULL. */
static relation *
join_without(arena *a, const relation *join, var_list variables)
{
    enum { INPUTS_MAX = 8 };
    relation *inputs[INPUTS_MAX];
    size_t count = join->count;
    if (count > INPUTS_MAX)
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!relation_is_leaf(inputs[i] = join->inputs[i]))
            return NULL;
    while (variables.count) {
        size_t i = 0;
        while (i < variables.count && !remove_variable(a, inputs, &count, variables.items[i]))
            i++;
        if (i == variables.count)
            return NULL;
        variables = var_set_minus(a, variables, (var_list){&variables.items[i], 1});
    }
    return count == 1 && !join->conditions.count ? inputs[0]
                                                 : relation_new(a, *join, inputs, count);
}

/* The same for any relation that has no duplicates. */
static relation *
relation_without(arena *a, relation *r, var_list variables)
{
    variables = var_set_common(a, variables, r->possible);
    if (!variables.count)
        return r;
    if (relation_is_leaf(r) ||
        var_set_overlaps(condition_list_variables(a, r->conditions), variables))
        return NULL;
    if (r->kind == REL_JOIN)
        return join_without(a, r, variables);
    if (var_set_overlaps(var_set_common(a, variables, r->inputs[0]->possible),
                         r->inputs[1]->possible))
        return NULL;
    return relation_pair(a, *r, relation_without(a, r->inputs[0], variables),
                         relation_without(a, r->inputs[1], variables));
}

/* Removes a DISTINCT from under a COUNT, which then need not list the pairs of a path. That is
 * legal if the input has no duplicates and the DISTINCT is on all its variables. It may also leave
 * out the inner variables of chains, such as :type/:subclass*, if each chain becomes one path. */
relation *
drop_distinct_over_paths(rewriter *w, relation *r)
{
    if (r->kind != REL_GROUP)
        return r;
    bool has_path = false, distinct = r->inputs[0]->kind == REL_DISTINCT;
    relation *input = distinct ? r->inputs[0]->inputs[0] : r->inputs[0];
    if (!has_no_duplicates(input, &has_path) || !has_path)
        return r;
    if (!distinct) {
        for (size_t i = 0; i < r->aggregate_count; i++)
            if (!r->aggregates[i].argument && var_set_within(input->possible, r->visible))
                r->aggregates[i].distinct = false; /* COUNT(DISTINCT *) */
        return r;
    }
    var_list kept = r->inputs[0]->variables;
    var_list dropped = var_set_minus(w->arena, input->possible, kept);
    if (dropped.count) {
        bool has_unread = !var_set_within(kept, r->variables);
        input = has_unread && relation_only_counts_duplicates(r)
                    ? relation_without(w->arena, input, dropped)
                    : NULL;
    }
    if (input)
        r->inputs[0] = input;
    return r;
}

/* Whether each walk of one or more steps begins, or going `backward` ends, at the subject of a
 * triple. That is never a literal, so `=` on it is the same as sameTerm. */
static bool
begins_at_subject(const path *route, bool backward)
{
    if (route->kind == PATH_LINK || route->kind == PATH_NEGATED)
        return !backward;
    for (size_t i = 0; i < route->count; i++) {
        const path *part = route->parts[backward ? route->count - 1 - i : i];
        if (!begins_at_subject(part, backward != (route->kind == PATH_INVERSE)))
            return false;
        if (route->kind == PATH_SEQUENCE && !inspect_path_is_nullable(part))
            break;
    }
    return true;
}

static bool
has_subject_at_an_end(const path *route)
{
    return begins_at_subject(route, false) || begins_at_subject(route, true);
}

/* Whether the test is an operator of this kind on the two variables at the ends of a path. */
static bool
compares_ends(const expr *test, expr_kind kind, const relation *r)
{
    var_id from = r->pattern.at[SUBJECT].variable, to = r->pattern.at[OBJECT].variable;
    if (r->kind != REL_PATH || !from || !to || from == to || r->pattern.at[GRAPH].variable == to ||
        test->kind != kind || test->args[0]->kind != EXPR_VARIABLE ||
        test->args[1]->kind != EXPR_VARIABLE)
        return false;
    var_id first = test->args[0]->variable, second = test->args[1]->variable;
    return (first == from && second == to) || (first == to && second == from);
}

/* Whether the condition holds just where the path's two ends are one term. */
static bool
equates_ends(const condition *c, const relation *r)
{
    return compares_ends(c->test, EXPR_SAME_TERM, r) ||
           (compares_ends(c->test, EXPR_EQUAL, r) && has_subject_at_an_end(r->path));
}

/* The path from its subject back to its subject. */
static relation *
as_cycle(arena *a, const relation *r)
{
    relation model = *r;
    model.pattern.at[OBJECT] = model.pattern.at[SUBJECT];
    return relation_new(a, model, NULL, 0);
}

/* The path's rows in which both ends are one term. */
static relation *
with_same_ends(arena *a, const relation *r)
{
    relation extend = {.kind = REL_EXTEND, .variable = r->pattern.at[OBJECT].variable};
    extend.expression = new_variable_expr(a, r->pattern.at[SUBJECT].variable);
    relation *cycle = extend.expression ? as_cycle(a, r) : NULL;
    return relation_new(a, extend, &cycle, 1);
}

/* Turns ?a :p+ ?b FILTER(?a = ?b) into ?a :p+ ?a BIND(?a AS ?b), which needs no list of pairs. The
 * condition stays, and always holds. */
relation *
close_path_cycles(rewriter *w, relation *r)
{
    for (size_t i = 0; r->kind == REL_JOIN && i < r->count; i++) {
        for (size_t k = 0; r->inputs[i]->kind == REL_PATH && k < r->conditions.count; k++) {
            if (equates_ends(r->conditions.items[k], r->inputs[i]) &&
                !(r->inputs[i] = with_same_ends(w->arena, r->inputs[i])))
                return NULL;
        }
    }
    return r;
}

static bool
has_subject_among(const relation *join, var_list variables)
{
    for (size_t i = 0; i < join->count; i++)
        if (join->inputs[i]->kind == REL_PATTERN &&
            var_set_has(variables, join->inputs[i]->pattern.at[SUBJECT].variable))
            return true;
    return false;
}

/* The rows of a path that meet the condition, if that says that its ends differ; else NULL. */
static relation *
with_different_ends(arena *a, const relation *join, const relation *r, const condition *c)
{
    bool by_value = compares_ends(c->test, EXPR_NOT_EQUAL, r);
    if (!by_value &&
        !(c->test->kind == EXPR_NOT && compares_ends(c->test->args[0], EXPR_SAME_TERM, r)))
        return NULL;
    relation model = *r;
    model.ends_differ = true;
    if (r->path->kind == PATH_ZERO_OR_MORE) {
        path closure = *r->path;
        closure.kind = PATH_ONE_OR_MORE;
        model.path = arena_copy(a, &closure, sizeof closure);
    }
    relation *differing = relation_new(a, model, NULL, 0);
    if (!by_value || has_subject_among(join, c->variables))
        return differing;
    if (!has_subject_at_an_end(r->path))
        return NULL;
    if (!inspect_path_is_nullable(r->path))
        return differing;
    if (join->count > 1)
        return NULL;
    /* A path of length zero may be at a literal, and NaN differs from itself. */
    condition_list test = {0};
    condition_list_add(a, &test, c);
    return relation_pair(a, (relation){.kind = REL_UNION}, differing,
                         relation_filter(a, with_same_ends(a, r), test));
}

void
paths_absorb_differences(rewriter *w, relation *join, var_list needed)
{
    condition_list kept = {0};
    for (size_t k = 0; k < join->conditions.count; k++) {
        const condition *c = join->conditions.items[k];
        relation *absorbing = NULL;
        for (size_t i = 0; !absorbing && i < join->count; i++)
            if (join->inputs[i]->kind == REL_PATH && !var_set_within(c->variables, needed) &&
                (absorbing = with_different_ends(w->arena, join, join->inputs[i], c)))
                join->inputs[i] = absorbing;
        if (!absorbing)
            condition_list_add(w->arena, &kept, c);
    }
    join->conditions = kept;
}

static bool
same_route(const path *a, const path *b)
{
    bool same = a->kind == b->kind && a->count == b->count &&
                (a->kind != PATH_LINK || term_equal(a->iri, b->iri));
    for (size_t i = 0; same && i < a->count; i++)
        same = same_route(a->parts[i], b->parts[i]);
    return same;
}

/* Whether the two are ?a :p+ ?b and ?b :p+ ?a. */
static bool
is_round_trip(const relation *out, const relation *back)
{
    const slot *at = out->pattern.at;
    return out->kind == REL_PATH && back->kind == REL_PATH && out->path->kind == PATH_ONE_OR_MORE &&
           at[SUBJECT].variable && at[OBJECT].variable &&
           at[SUBJECT].variable != at[OBJECT].variable &&
           at[SUBJECT].variable == back->pattern.at[OBJECT].variable &&
           at[OBJECT].variable == back->pattern.at[SUBJECT].variable &&
           same_graph(at[GRAPH], back->pattern.at[GRAPH]) && same_route(out->path, back->path);
}

/* ?a :p+ ?b . ?b :p+ ?a implies ?a :p+ ?a. With that in the join, a plan can start from the nodes
 * that are on a cycle. */
relation *
add_implied_cycle(rewriter *w, relation *r)
{
    for (size_t i = 0; r->kind == REL_JOIN && i < r->count; i++) {
        for (size_t k = 0; r->inputs[i]->kind == REL_PATH && k < i; k++) {
            if (!is_round_trip(r->inputs[i], r->inputs[k]))
                continue;
            relation **inputs = arena_array(w->arena, relation *, r->count + 1);
            if (!inputs)
                return NULL;
            memcpy(inputs, r->inputs, r->count * sizeof *inputs);
            inputs[r->count] = as_cycle(w->arena, r->inputs[i]);
            return relation_new(w->arena, *r, inputs, r->count + 1);
        }
    }
    return r;
}
