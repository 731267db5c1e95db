/* The specification joins each triple pattern with the one row that is pre-bound. Here it is joined
 * with all rows, so every solution carries its row, and operators that compare solutions keep the
 * rows apart by themselves. A group gets the row's variables as keys. Only a slice, and a group
 * without keys, must be told of each row, which is what LATERAL does. An EXISTS stays as it is,
 * because it already sees the solution that it tests. */
#include "shacl/prebinding.h"

#include "sparql/algebra/inspect.h"
#include "sparql/algebra/new_expr.h"

static algebra *
pair_with_table(arena *a, algebra_kind kind, algebra *table, algebra *node)
{
    algebra *inputs[] = {table, node};
    algebra pair = {kind, .inputs = arena_copy(a, inputs, sizeof inputs), .count = 2};
    return arena_copy(a, &pair, sizeof pair);
}

/* Whether joining the node with a row gives the same as pre-binding the row. */
static bool
joins_like_prebinding(arena *a, const algebra *node, const algebra *table)
{
    if (!node->count)
        return true;
    if (node->kind == ALGEBRA_JOIN || node->kind == ALGEBRA_UNION || node->kind == ALGEBRA_GRAPH) {
        for (size_t i = 0; i < node->count; i++)
            if (!joins_like_prebinding(a, node->inputs[i], table))
                return false;
        return true;
    }
    var_bag mentioned = {.arena = a};
    inspect_pattern_variables(node, &mentioned);
    return !var_set_overlaps(var_bag_to_set(&mentioned), var_set_of(a, table->values.variables));
}

/* For an input whose solutions are paired with others that already carry their row. */
static algebra *
prebind_partner(arena *a, algebra *node, algebra *table)
{
    return joins_like_prebinding(a, node, table) ? node : prebind_all_rows(a, node, table);
}

algebra *
prebind_all_rows(arena *a, algebra *pattern, algebra *table)
{
    if (joins_like_prebinding(a, pattern, table))
        return pair_with_table(a, ALGEBRA_JOIN, table, pattern);
    switch (pattern->kind) {
    case ALGEBRA_JOIN:
        for (size_t i = 0; i < pattern->count; i++)
            pattern->inputs[i] = prebind_partner(a, pattern->inputs[i], table);
        return pattern;
    case ALGEBRA_UNION:
        for (size_t i = 0; i < pattern->count; i++)
            pattern->inputs[i] = prebind_all_rows(a, pattern->inputs[i], table);
        return pattern;
    case ALGEBRA_LEFT_JOIN:
        pattern->inputs[1] = prebind_partner(a, pattern->inputs[1], table);
        break;
    case ALGEBRA_SLICE:
        return pair_with_table(a, ALGEBRA_LATERAL, table, pattern);
    case ALGEBRA_GROUP:
    case ALGEBRA_PROJECT:
        if (pattern->kind == ALGEBRA_GROUP && !pattern->variables.count)
            return pair_with_table(a, ALGEBRA_LATERAL, table, pattern);
        pattern->variables = var_set_union(a, var_set_of(a, pattern->variables),
                                           var_set_of(a, table->values.variables));
        break;
    default:
        break;
    }
    pattern->inputs[0] = prebind_all_rows(a, pattern->inputs[0], table);
    return pattern;
}

algebra *
prebind_failing_rows(arena *a, algebra *pattern, algebra *table)
{
    expr *exists = arena_copy(a, &(expr){EXPR_EXISTS, .pattern = pattern}, sizeof(expr));
    algebra filter = {ALGEBRA_FILTER, arena_copy(a, &table, sizeof(algebra *)), 1,
                      .expression = NEW_EXPR(a, NOT, exists)};
    return arena_copy(a, &filter, sizeof filter);
}
