/* Builds relations, and derives the variables that each binds and requires. */
#include "sparql/algebra/relation.h"

#include <assert.h>

#include "sparql/algebra/inspect.h"

const condition *
condition_new(arena *a, expr *test)
{
    assert(!inspect_has_exists(test));
    condition *c = test ? arena_new(a, condition) : NULL;
    if (!c)
        return NULL;
    *c = (condition){test, inspect_variable_set(a, test), .is_volatile = inspect_is_volatile(test)};
    return c;
}

void
condition_list_add(arena *a, condition_list *list, const condition *c)
{
    if (c && arena_grow(a, &list->items, &list->capacity, list->count + 1, sizeof c))
        list->items[list->count++] = c;
}

var_list
condition_list_variables(arena *a, condition_list list)
{
    var_bag bag = {.arena = a};
    for (size_t i = 0; i < list.count; i++)
        var_bag_add_all(&bag, list.items[i]->variables);
    return var_bag_to_set(&bag);
}

static void
refresh_pattern(arena *a, relation *r)
{
    var_bag bag = {.arena = a};
    for (unsigned at = 0; at < QUAD_WIDTH; at++)
        var_bag_add(&bag, r->pattern.at[at].variable);
    r->certain = r->possible = var_bag_to_set(&bag);
}

static void
refresh_values(arena *a, relation *r)
{
    var_list columns = r->values.variables;
    var_bag certain = {.arena = a};
    for (size_t column = 0; column < columns.count; column++) {
        size_t row = r->values.ids || r->values.is_parameter ? r->values.rows : 0;
        while (row < r->values.rows && r->values.cells[row * columns.count + column])
            row++;
        if (row == r->values.rows)
            var_bag_add(&certain, columns.items[column]);
    }
    r->certain = var_bag_to_set(&certain);
    r->possible = var_set_of(a, columns);
}

static void
refresh_join_or_union(arena *a, relation *r)
{
    var_bag certain = {.arena = a}, possible = {.arena = a}, required = {.arena = a};
    r->correlated = false;
    r->certain = r->count ? r->inputs[0]->certain : (var_list){0};
    for (size_t i = 0; i < r->count; i++) {
        const relation *input = r->inputs[i];
        if (r->kind == REL_JOIN)
            var_bag_add_all(&certain, input->certain);
        else
            r->certain = var_set_common(a, r->certain, input->certain);
        var_bag_add_all(&possible, input->possible);
        var_bag_add_all(&required, input->required);
        r->correlated |= input->correlated;
    }
    r->possible = var_bag_to_set(&possible);
    r->required = var_bag_to_set(&required);
    if (r->kind == REL_JOIN) {
        r->certain = var_bag_to_set(&certain);
        r->required = var_set_minus(a, r->required, r->possible);
    }
}

static void
refresh_group(arena *a, relation *r)
{
    var_bag certain = {.arena = a}, possible = {.arena = a};
    var_bag_add_all(&certain, var_set_common(a, r->variables, r->inputs[0]->certain));
    var_bag_add_all(&possible, r->variables);
    for (size_t i = 0; i < r->aggregate_count; i++) {
        var_bag_add(&possible, r->aggregates[i].result);
        if (r->aggregates[i].kind == AGGREGATE_COUNT)
            var_bag_add(&certain, r->aggregates[i].result);
    }
    r->certain = var_bag_to_set(&certain);
    r->possible = var_bag_to_set(&possible);
}

static bool
cannot_fail(const expr *e, var_list certain)
{
    return e->kind == EXPR_CONSTANT || e->kind == EXPR_BOUND ||
           (e->kind == EXPR_VARIABLE && var_set_has(certain, e->variable));
}

static void
refresh_from_first_input(arena *a, relation *r)
{
    const relation *left = r->inputs[0];
    r->certain = left->certain;
    r->possible = var_set_with(a, left->possible, r->variable);
    r->required = left->required;
    r->correlated = left->correlated;
    if (r->count == 2)
        r->required =
            var_set_union(a, r->required, var_set_minus(a, r->inputs[1]->required, left->possible));

    if (r->kind == REL_OPTIONAL) {
        r->possible = var_set_union(a, r->possible, r->inputs[1]->possible);
    } else if (r->kind == REL_LATERAL) {
        r->certain = var_set_union(a, r->certain, r->inputs[1]->certain);
        r->possible = var_set_union(a, r->possible, r->inputs[1]->possible);
    } else if (r->kind == REL_MARK_JOIN && !r->witness) {
        r->certain = var_set_with(a, r->certain, r->variable);
    } else if (r->kind == REL_EXTEND) {
        r->is_volatile |= inspect_is_volatile(r->expression);
        /* GROUP BY (STR(?x) AS ?x) replaces a value. */
        r->certain = cannot_fail(r->expression, left->certain)
                         ? var_set_with(a, r->certain, r->variable)
                         : var_set_minus(a, r->certain, (var_list){&r->variable, 1});
    } else if (r->kind == REL_GROUP) {
        refresh_group(a, r);
    } else if (r->kind == REL_DISTINCT) {
        r->certain = var_set_common(a, r->certain, r->variables);
        r->possible = var_set_common(a, r->possible, r->variables);
    }
}

void
relation_refresh(arena *a, relation *r)
{
    r->is_volatile = r->kind == REL_PER_ROW && inspect_pattern_is_volatile(r->source);
    r->height = 0;
    for (size_t i = 0; i < r->count; i++) {
        r->is_volatile |= r->inputs[i]->is_volatile;
        r->height = MAX(r->height, r->inputs[i]->height + 1);
    }
    for (size_t i = 0; i < r->conditions.count; i++)
        r->is_volatile |= r->conditions.items[i]->is_volatile;

    if (r->kind == REL_PATTERN || r->kind == REL_PATH || r->kind == REL_GRAPHS)
        refresh_pattern(a, r);
    else if (r->kind == REL_VALUES)
        refresh_values(a, r);
    else if (r->kind == REL_JOIN || r->kind == REL_UNION)
        refresh_join_or_union(a, r);
    else if (r->count)
        refresh_from_first_input(a, r);
}

var_list
relation_mentions(arena *a, const relation *r)
{
    var_bag bag = {.arena = a};
    var_bag_add(&bag, r->variable);
    var_bag_add_all(&bag, r->variables);
    var_bag_add_all(&bag, condition_list_variables(a, r->conditions));
    if (relation_is_step(r) && r->count == 2) {
        var_bag_add_all(&bag, r->inputs[1]->possible);
        var_bag_add_all(&bag, r->inputs[1]->required);
    }
    if (r->kind == REL_EXTEND)
        inspect_expr_variables(r->expression, &bag);
    for (size_t i = 0; r->kind == REL_ORDER && i < r->order_count; i++)
        inspect_expr_variables(r->order[i].key, &bag);
    for (size_t i = 0; r->kind == REL_GROUP && i < r->aggregate_count; i++) {
        inspect_expr_variables(r->aggregates[i].argument, &bag);
        if (r->aggregates[i].distinct && !r->aggregates[i].argument)
            var_bag_add_all(&bag, r->visible);
    }
    return var_bag_to_set(&bag);
}

var_list
relation_assigned(arena *a, const relation *step)
{
    if (step->kind == REL_OPTIONAL || step->kind == REL_LATERAL)
        return var_set_minus(a, step->inputs[1]->possible, step->inputs[0]->certain);
    return var_set_with(a, (var_list){0}, step->variable);
}

bool
relation_is_repeatable(const relation *r)
{
    if (r->is_volatile || r->correlated || r->kind == REL_SLICE ||
        (r->kind >= REL_SERVICE && r->kind <= REL_ARGUMENT))
        return false;
    /* SAMPLE and GROUP_CONCAT depend on the order of the rows, as does the rounding of a sum. */
    for (size_t i = 0; r->kind == REL_GROUP && i < r->aggregate_count; i++)
        if (r->aggregates[i].kind != AGGREGATE_COUNT && r->aggregates[i].kind != AGGREGATE_MIN &&
            r->aggregates[i].kind != AGGREGATE_MAX)
            return false;
    for (size_t i = 0; i < r->count; i++)
        if (!relation_is_repeatable(r->inputs[i]))
            return false;
    return true;
}

bool
aggregate_counts_rows(const aggregate *each)
{
    return each->kind == AGGREGATE_COUNT && !each->distinct &&
           (!each->argument || each->argument->kind == EXPR_VARIABLE);
}

bool
aggregate_ignores_duplicates(const aggregate *each)
{
    return (each->distinct || each->kind == AGGREGATE_MIN || each->kind == AGGREGATE_MAX ||
            each->kind == AGGREGATE_SAMPLE) &&
           !(each->argument && inspect_is_volatile(each->argument));
}

bool
relation_only_counts_duplicates(const relation *group)
{
    for (size_t i = 0; i < group->aggregate_count; i++) {
        const aggregate *each = &group->aggregates[i];
        if (!(aggregate_ignores_duplicates(each) || aggregate_counts_rows(each)) ||
            each->kind == AGGREGATE_GROUP_CONCAT || each->kind == AGGREGATE_CALL)
            return false;
    }
    return !group->is_volatile;
}

relation *
relation_new(arena *a, relation model, relation *const *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!inputs || !inputs[i])
            return NULL;
    model.inputs = arena_copy(a, inputs, count * sizeof *inputs);
    model.count = count;
    model.plans = NULL;
    if (relation_is_step_or_filter(&model))
        model.ignores_duplicates = model.counts_duplicates = false;
    relation *r = a->failed ? NULL : arena_copy(a, &model, sizeof model);
    if (r)
        relation_refresh(a, r);
    return r;
}

relation *
relation_pair(arena *a, relation model, relation *left, relation *right)
{
    return relation_new(a, model, (relation *[]){left, right}, 2);
}

relation *
relation_over(arena *a, const relation *node, relation *input)
{
    assert(node->count <= 2);
    return relation_new(a, *node, (relation *[]){input, node->inputs[node->count - 1]},
                        node->count);
}

relation *
relation_join(arena *a, relation *left, relation *right)
{
    return relation_pair(a, (relation){.kind = REL_JOIN}, left, right);
}

relation *
relation_filter(arena *a, relation *input, condition_list conditions)
{
    if (!conditions.count)
        return input;
    return relation_new(a, (relation){.kind = REL_JOIN, .conditions = conditions}, &input, 1);
}

relation *
relation_of_terms(arena *a, var_id variable, const term **cells, size_t count)
{
    inline_data values = {var_set_with(a, (var_list){0}, variable), cells, .rows = count};
    return relation_new(a, (relation){.kind = REL_VALUES, .values = values}, NULL, 0);
}
