/* Estimates for what no index can count: conditions, functions and distinct values. */
#include "sparql/plan/planner.h"

double
estimate_selectivity(const expr *test)
{
    double product = 1;
    if (spatial_test_of(test, false, &(spatial_test){0}))
        return SHARE_NEARBY;
    if (test->function && test->function->selectivity > 0)
        return test->function->selectivity;
    switch (test->kind) {
    case EXPR_NOT:
        return MAX(1 - estimate_selectivity(test->args[0]), 0.1);
    case EXPR_AND:
    case EXPR_OR:
        for (size_t i = 0; i < test->count; i++) {
            double part = estimate_selectivity(test->args[i]);
            product *= test->kind == EXPR_AND ? part : 1 - part;
        }
        return test->kind == EXPR_AND ? product : 1 - product;
    case EXPR_SAME_TERM:
    case EXPR_EQUAL:
        return test->args[0]->kind == EXPR_LANG ? 0.3 : 0.05;
    case EXPR_IN:
    case EXPR_CONTAINS:
    case EXPR_STRSTARTS:
    case EXPR_STRENDS:
    case EXPR_REGEX:
        return 0.1;
    case EXPR_NOT_EQUAL:
    case EXPR_NOT_IN:
    case EXPR_BOUND:
        return 0.9;
    default:
        return 0.4;
    }
}

/* The distinct values of an expression. Functions that keep a small part of a value have few. */
static double
distinct_results(const expr *e, double (*distinct)(const void *, var_id), const void *context)
{
    enum { FEW = 20 };
    double most = e->kind == EXPR_VARIABLE ? distinct(context, e->variable) : 1;
    for (size_t i = 0; i < e->count; i++) {
        double of_argument = distinct_results(e->args[i], distinct, context);
        most = MAX(most, of_argument);
    }
    bool has_few = e->kind == EXPR_LANG || e->kind == EXPR_DATATYPE || e->kind == EXPR_STRLEN ||
                   (e->kind >= EXPR_YEAR && e->kind <= EXPR_TZ);
    return has_few ? MIN(most, FEW) : most;
}

static double
share_of_pairs(const expr *test, double (*distinct)(const void *, var_id), const void *context)
{
    if (test->kind == EXPR_EQUAL || test->kind == EXPR_SAME_TERM)
        return 1 / distinct_results(test, distinct, context);
    if (test->kind != EXPR_OR && test->kind != EXPR_AND)
        return estimate_selectivity(test);
    double share = test->kind == EXPR_AND;
    for (size_t i = 0; i < test->count; i++) {
        double part = share_of_pairs(test->args[i], distinct, context);
        share = test->kind == EXPR_AND ? share * part : share + part - share * part;
    }
    return share;
}

double
estimate_pair_selectivity(const condition *c, double (*distinct)(const void *, var_id),
                          const void *context)
{
    return c->share_of_nearest > 0 ? c->share_of_nearest
                                   : share_of_pairs(c->test, distinct, context);
}

double
estimate_conditions_cost(condition_list conditions)
{
    double cost = 0;
    for (size_t i = 0; i < conditions.count; i++)
        cost += estimate_expr_cost(conditions.items[i]->test);
    return cost;
}

double
estimate_expr_cost(const expr *e)
{
    double cost = COST_TEST_IDS;
    if (e->kind == EXPR_VARIABLE || e->kind == EXPR_CONSTANT)
        return 0;
    if (e->kind == EXPR_REGEX || e->kind == EXPR_REPLACE || e->kind >= EXPR_MD5)
        cost = COST_TEST_REGEX;
    else if (e->kind == EXPR_CALL && e->function && e->function->cost > 0)
        cost = e->function->cost;
    else if (e->kind == EXPR_CALL && e->function && e->function->spatial)
        cost = COST_TEST_SPATIAL;
    else if (e->kind == EXPR_CALL || (e->kind >= EXPR_STR && e->kind <= EXPR_LANG_MATCHES))
        cost = COST_TEST_TEXT;
    for (size_t i = 0; i < e->count; i++)
        cost += estimate_expr_cost(e->args[i]);
    return cost;
}

/* The fewest distinct values that any source of the variable has; INFINITY if none tells. */
static double
fewest_values(const plan *node, var_id variable)
{
    double fewest = INFINITY;
    const access_path *access = access_of(node);
    if (access) {
        unsigned at = access_position(access, variable);
        return at < QUAD_WIDTH ? access->distinct[at] : INFINITY;
    }
    const double *known =
        node->kind == PLAN_ARGUMENT ? ((const argument_plan *)node)->distinct : NULL;
    if (known && var_set_has(node->source->possible, variable))
        return known[var_set_rank(node->source->possible, variable)];
    const values_plan *table = node->kind == PLAN_VALUES ? as_values(node) : NULL;
    for (size_t i = 0; table && table->repeats && i < table->variables.count; i++)
        if (table->variables.items[i] == variable)
            return (double)(table->row_count - table->repeats[i]);
    if (node->kind == PLAN_VALUES || node->kind == PLAN_UNION || node->kind == PLAN_ARGUMENT)
        return node->source && var_set_has(node->source->possible, variable) ? node->rows
                                                                             : INFINITY;
    size_t binding =
        node->kind == PLAN_JOIN && as_join(node)->kind > JOIN_OPTIONAL ? 1 : node->count;
    for (size_t i = 0; i < binding; i++) {
        double values = fewest_values(node->inputs[i], variable);
        fewest = MIN(fewest, values);
    }
    return isinf(fewest) ? fewest : MIN(fewest, node->rows);
}

double
estimate_distinct(const plan *node, var_id variable)
{
    double fewest = fewest_values(node, variable);
    return MAX(MIN(fewest, node->rows), 1);
}

bool
plan_has_graph_among(const plan *node, var_list variables)
{
    const access_path *access = access_of(node);
    bool found = access && var_set_has(variables, access->variables[GRAPH]);
    for (size_t i = 0; !found && i < node->count; i++)
        found = plan_has_graph_among(node->inputs[i], variables);
    return found;
}

static double
undefined_share(const values_plan *values, var_id variable)
{
    size_t width = values->variables.count, undefined = 0;
    for (size_t column = 0; column < width; column++)
        if (values->variables.items[column] == variable)
            for (size_t row = 0; row < values->row_count; row++)
                undefined += values->cells[row * width + column] == ID_NONE;
    return (double)undefined / (double)MAX(values->row_count, 1);
}

double
estimate_unbound_share(const plan *node, var_id variable)
{
    if (node->kind == PLAN_VALUES)
        return undefined_share(as_values(node), variable);
    if (node->kind == PLAN_UNION && var_set_has(node->source->possible, variable)) {
        double rows = 0;
        for (size_t i = 0; i < node->count; i++)
            if (!var_set_has(node->source->inputs[i]->possible, variable))
                rows += node->inputs[i]->rows;
        return rows / MAX(node->rows, 1);
    }
    bool is_inner_join = node->kind == PLAN_JOIN && as_join(node)->kind == JOIN_INNER;
    double share = 0;
    for (size_t i = 0; i < (is_inner_join ? node->count : MIN(node->count, 1)); i++) {
        double of_input = estimate_unbound_share(node->inputs[i], variable);
        share = MAX(share, of_input);
    }
    return share;
}

table_estimate
estimate_call(planner *p, const table_call *call, var_list bound)
{
    table_estimate found = {0};
    if (planner_ok(p))
        planner_check(
            p, call->function->table->estimate(call, p->settings->txn, bound, &found, p->err));
    return found;
}
