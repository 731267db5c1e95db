/* Finds what two correct evaluations of a query may differ in. A variable is open if its values
 * may differ. Once an open variable decides which rows there are, nothing is left to compare. */
#include "api/compare/answer.h"
#include "sparql/algebra/inspect.h"
#include "sparql/exec/matcher.h"

typedef struct {
    arena *arena;
    const char **open; /* By var_id: why, or NULL. */
    bool any_open;
    const char *rows_open; /* Why, or NULL. */
    const algebra *idle_limit;
} analysis;

static void analyse(analysis *a, const algebra *node);

static const char *
why_open(analysis *a, const expr *e)
{
    if (!e)
        return NULL;
    if (e->kind == EXPR_EXISTS)
        analyse(a, e->pattern);
    const char *cause = e->kind == EXPR_VARIABLE                          ? a->open[e->variable]
                        : e->kind == EXPR_RAND                            ? "RAND"
                        : e->kind == EXPR_NOW                             ? "NOW"
                        : e->kind == EXPR_UUID || e->kind == EXPR_STRUUID ? "UUID"
                                                                          : NULL;
    for (size_t i = 0; i < e->count && !cause; i++)
        cause = why_open(a, e->args[i]);
    return cause;
}

static const char *
why_any_open(const analysis *a, var_list variables)
{
    for (size_t i = 0; i < variables.count; i++)
        if (a->open[variables.items[i]])
            return a->open[variables.items[i]];
    return NULL;
}

static void
open_variable(analysis *a, var_id variable, const char *cause)
{
    if (cause) {
        a->open[variable] = cause;
        a->any_open = true;
    }
}

static void
open_rows(analysis *a, const char *cause)
{
    if (!a->rows_open)
        a->rows_open = cause;
}

static var_list
in_scope(analysis *a, const algebra *node)
{
    var_bag bag = {.arena = a->arena};
    inspect_in_scope(node, &bag);
    return var_bag_to_set(&bag);
}

static const algebra *
order_below(const algebra *node)
{
    while (node->kind == ALGEBRA_SLICE || node->kind == ALGEBRA_PROJECT ||
           node->kind == ALGEBRA_DISTINCT || node->kind == ALGEBRA_REDUCED)
        node = node->inputs[0];
    return node->kind == ALGEBRA_ORDER ? node : NULL;
}

/* Which of the tied rows a slice keeps is open, but their keys are not. */
static void
analyse_slice(analysis *a, const algebra *slice)
{
    const algebra *order = order_below(slice);
    var_list keys = {0};
    for (size_t i = 0; order && i < order->order_count && !why_open(a, order->order[i].key); i++)
        if (order->order[i].key->kind == EXPR_VARIABLE)
            keys = var_set_with(a->arena, keys, order->order[i].key->variable);
    var_list others = var_set_minus(a->arena, in_scope(a, slice), keys);
    for (size_t i = 0; i < others.count; i++)
        open_variable(a, others.items[i], slice->limit == NO_LIMIT ? "OFFSET" : "LIMIT");
}

static void
analyse_group(analysis *a, const algebra *group)
{
    open_rows(a, why_any_open(a, group->variables));
    for (size_t i = 0; i < group->aggregate_count; i++) {
        const aggregate *each = &group->aggregates[i];
        const char *cause = each->kind == AGGREGATE_SAMPLE         ? "SAMPLE"
                            : each->kind == AGGREGATE_GROUP_CONCAT ? "GROUP_CONCAT"
                                                                   : why_open(a, each->argument);
        if (!each->argument && each->distinct)
            cause = why_any_open(a, in_scope(a, group->inputs[0]));
        open_variable(a, each->result, cause);
    }
}

static void
analyse_join(analysis *a, const algebra *join)
{
    open_rows(a, why_open(a, join->expression));
    if (!a->any_open)
        return;
    var_bag bag = {.arena = a->arena};
    for (size_t i = 0; i < join->count; i++)
        var_bag_add_all(&bag, in_scope(a, join->inputs[i]));
    open_rows(a, why_any_open(a, var_bag_repeats(&bag)));
}

/* EXISTS reads the variables around it. */
static void
analyse_mentions(analysis *a, const expr *e)
{
    if (!a->any_open || !inspect_has_exists(e))
        return;
    var_bag bag = {.arena = a->arena};
    inspect_expr_variables(e, &bag);
    open_rows(a, why_any_open(a, var_bag_to_set(&bag)));
}

static void
analyse(analysis *a, const algebra *node)
{
    for (size_t i = 0; i < node->count; i++)
        analyse(a, node->inputs[i]);
    switch (node->kind) {
    case ALGEBRA_JOIN:
    case ALGEBRA_LEFT_JOIN:
    case ALGEBRA_MINUS:
        analyse_join(a, node);
        break;
    case ALGEBRA_FILTER:
        open_rows(a, why_open(a, node->expression));
        break;
    case ALGEBRA_EXTEND:
        open_variable(a, node->variable, why_open(a, node->expression));
        break;
    case ALGEBRA_GROUP:
        analyse_group(a, node);
        break;
    case ALGEBRA_DISTINCT:
        open_rows(a, why_any_open(a, in_scope(a, node)));
        break;
    case ALGEBRA_REDUCED:
        open_rows(a, "REDUCED");
        break;
    case ALGEBRA_SLICE:
        if (node != a->idle_limit)
            analyse_slice(a, node);
        break;
    default:
        break;
    }
    analyse_mentions(a, node->expression);
}

static void
describe_select(analysis *a, const query *q, answer_latitude *out)
{
    for (size_t i = 0; i < q->columns.count; i++)
        out->open_columns[i] = a->open[q->columns.items[i]];
    out->cause = a->rows_open ? a->rows_open : why_any_open(a, q->columns);
    const algebra *order = order_below(q->pattern);
    const expr *key = order ? order->order[0].key : NULL;
    if (key && key->kind == EXPR_VARIABLE && !a->open[key->variable])
        out->order_column = column_of(q->columns, key->variable);
}

bool
answer_latitude_of(const request *r, const answer_digest *digest, arena *memory,
                   answer_latitude *out)
{
    const algebra *top = r->query.pattern;
    analysis a = {.arena = memory, .open = arena_array(memory, const char *, r->variables.count)};
    *out = (answer_latitude){.open_columns = arena_array(memory, bool, digest->width + 1),
                             .order_column = SIZE_MAX};
    if (!a.open || !out->open_columns)
        return false;
    if (r->form == TRIVET_SELECT && top->kind == ALGEBRA_SLICE && !top->offset &&
        digest->row_count < top->limit)
        a.idle_limit = top;
    analyse(&a, top);

    /* A graph is a set, so open values leave its size open too. */
    if (r->form == TRIVET_CONSTRUCT || r->form == TRIVET_DESCRIBE)
        open_rows(&a, why_any_open(&a, in_scope(&a, top)));
    out->cause = a.rows_open;
    out->row_count = a.rows_open != NULL;
    if (r->form == TRIVET_SELECT)
        describe_select(&a, &r->query, out);
    return !memory->failed;
}
