/* Rows that are known before the plan is run: VALUES, or the list of named graphs. */
#include <assert.h>

#include "sparql/exec/operator.h"
#include "sparql/plan/describe.h"

typedef struct {
    op base;
    const term_id *cells;
    size_t row_count, next;
    size_t *places; /* For each column, its place in a row. */
} values_op;

static trivet_status
values_next(op *base, const batch **out, trivet_error *err)
{
    (void)out, (void)err;
    values_op *self = (values_op *)base;
    size_t count = MIN(self->row_count - self->next, base->run->batch_size);
    size_t width = as_values(base->plan)->variables.count;
    for (size_t i = 0; i < base->plan->columns.count; i++)
        for (size_t row = 0; row < count; row++)
            base->output.columns[i][row] =
                self->cells[(self->next + row) * width + self->places[i]];
    self->next += count;
    base->output.count = count;
    return count ? TRIVET_OK : TRIVET_DONE;
}

static trivet_status
values_open(op *base, trivet_error *err)
{
    (void)err;
    values_op *self = (values_op *)base;
    const values_plan *node = as_values(base->plan);
    const relation *source = base->plan->source;
    bool is_parameter = source && source->kind == REL_VALUES && source->values.is_parameter;
    assert(!is_parameter || base->run->parameter_rows);
    self->cells = is_parameter ? base->run->parameter_rows->ids : node->cells;
    self->row_count = is_parameter ? base->run->parameter_rows->rows : node->row_count;
    size_t rows = MIN(self->row_count, base->run->batch_size);
    self->places = arena_array(&base->arena, size_t, base->plan->columns.count);
    for (size_t i = 0; self->places && i < base->plan->columns.count; i++) {
        self->places[i] = column_of(node->variables, base->plan->columns.items[i]);
        base->output.columns[i] = arena_array(&base->arena, term_id, rows);
    }
    return TRIVET_OK;
}

static const op_class values_class = {sizeof(values_op), values_open, {values_next, NULL, NULL}};

static void
values_describe(const printer *p, const plan *node)
{
    if (node->source)
        describe_variables(p, "", node->source->possible);
}

const plan_class values_operator = {
    .name = "values",
    .size = sizeof(values_plan),
    .execution = &values_class,
    .describe = values_describe,
};
