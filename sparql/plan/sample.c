/* Join sizes by sampling. Statistics assume that values are equally frequent and that two patterns
 * range over the same ones; looking up a few real values assumes neither. */
#include "sparql/plan/planner.h"
#include "store/tree/cursor.h"

static const graph_scope every_graph = {.kind = SCOPE_ALL};

static void
take_evenly(sample *out, size_t size, const term_id *values, size_t count, size_t stride)
{
    size_t wanted = MIN(count, size);
    for (size_t i = 0; i < wanted; i++)
        out->values[out->count++] = values[(2 * i + 1) * count / (2 * wanted) * stride];
}

/* Reads a short range whole, and a long one at the keys that cut it into equal parts. */
static trivet_status
sample_scan(txn *t, cursor *c, const scan_plan *scan, unsigned column, size_t size, sample *out,
            trivet_error *err)
{
    enum { SHORT_RANGE = 4096, JITTER = 16 };
    term_id values[SHORT_RANGE], *columns[QUAD_WIDTH] = {0};
    columns[column] = values;
    const key_range *range = &scan->ranges[0];
    size_t count, got;
    TRY(cursor_range(c, range, err));
    if (scan->base.rows <= SHORT_RANGE) {
        TRY(cursor_read(c, columns, SHORT_RANGE, &count, err));
        take_evenly(out, size, values, count, 1);
        return TRIVET_OK;
    }
    index_key cuts[SAMPLE_SIZE];
    TRY(tree_split(txn_order(t, scan->index), range, cuts, size, &count, err));
    for (size_t i = 0; i < count; i++) {
        TRY(cursor_seek(c, &cuts[i], err));
        /* The cuts are evenly spaced, and so could all miss a value that recurs regularly. */
        TRY(cursor_read(c, columns, 1 + hash_word(0, i) % JITTER, &got, err));
        if (got)
            out->values[out->count++] = values[got - 1];
    }
    return TRIVET_OK;
}

static sample
sample_column(planner *p, const scan_plan *scan, unsigned column, size_t size)
{
    sample out = {0};
    txn *t = p->settings->txn;
    cursor *c = NULL;
    if (planner_check(p, cursor_open(txn_order(t, scan->index), &every_graph, NULL, &c, p->err)))
        planner_check(p, sample_scan(t, c, scan, column, size, &out, p->err));
    cursor_close(c);
    return out;
}

sample
sample_ends(planner *p, term_id predicate, unsigned end, double quads, size_t size)
{
    key_range range = key_range_of_prefix(&predicate, 1);
    scan_plan scan = {
        {.rows = quads}, .index = end == SUBJECT ? ORDER_PSO : ORDER_POS, .ranges = &range};
    return sample_column(p, &scan, 1, size);
}

sample
sample_values(planner *p, const plan *node, var_id variable)
{
    sample out = {0};
    if (node->kind == PLAN_FILTER)
        node = node->inputs[0];
    const values_plan *values = node->kind == PLAN_VALUES ? as_values(node) : NULL;
    for (size_t i = 0; values && i < values->variables.count; i++)
        if (values->variables.items[i] == variable && values->row_count && !out.count)
            take_evenly(&out, SAMPLE_SIZE, values->cells + i, values->row_count,
                        values->variables.count);
    if (node->kind != PLAN_SCAN || !as_scan(node)->range_count || !planner_ok(p))
        return out;

    const scan_plan *scan = as_scan(node);
    unsigned column = 0;
    while (scan->access->variables[index_orders[scan->index].position[column]] != variable)
        column++;
    return sample_column(p, scan, column, SAMPLE_SIZE);
}

double
sample_matches(planner *p, const sample *values, const access_path *access, var_id variable,
               condition_list conditions)
{
    bool *used = arena_array(p->arena, bool, conditions.count);
    unsigned position = access_position(access, variable), bound = 1U << position;
    for (unsigned at = 0; at < GRAPH; at++)
        bound |= (access->constants[at] != ID_NONE) << at;
    index_order order = plan_order_for(bound);
    unsigned length = (unsigned)__builtin_popcount(bound);

    double total = 0;
    for (size_t i = 0; i < values->count && planner_ok(p); i++) {
        term_id prefix[QUAD_WIDTH];
        for (unsigned column = 0; column < length; column++) {
            unsigned at = index_orders[order].position[column];
            prefix[column] = at == position ? values->values[i] : access->constants[at];
        }
        key_range range = key_range_of_prefix(prefix, length);
        uint64_t count = 0;
        planner_check(p, tree_count(txn_order(p->settings->txn, order), &range, &count, p->err));
        access_path of_value = *access;
        of_value.variables[position] = VAR_NONE;
        of_value.constants[position] = values->values[i];
        of_value.stored = (double)count;
        if (count && planner_ok(p))
            total += (double)count * access_range_selectivity(p, &of_value, conditions, used);
    }
    return total / (double)values->count * access->rows / MAX(access->stored, 1);
}
