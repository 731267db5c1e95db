/* Sources whose rows are at hand: VALUES, and the left batch of an APPLY join. */
#include "sparql/exec/operator.h"

typedef struct {
    op base;
    size_t *cells; /* For each column, its place in a row. */
    size_t next;
} values_op;

static trivet_status
values_next(op *base, const batch **out, trivet_error *err)
{
    (void)out, (void)err;
    values_op *self = (values_op *)base;
    const plan *node = base->plan;
    size_t count = MIN(node->cell_rows - self->next, base->run->batch_size);
    size_t width = node->cell_variables.count;
    for (size_t i = 0; i < node->columns.count; i++)
        for (size_t row = 0; row < count; row++)
            base->output.columns[i][row] = node->cells[(self->next + row) * width + self->cells[i]];
    self->next += count;
    base->output.count = count;
    return count ? TRIVET_OK : TRIVET_DONE;
}

static trivet_status
values_open(op *base, trivet_error *err)
{
    (void)err;
    values_op *self = (values_op *)base;
    const plan *node = base->plan;
    size_t rows = MIN(node->cell_rows, base->run->batch_size);
    self->cells = arena_array(&base->arena, size_t, node->columns.count);
    for (size_t i = 0; self->cells && i < node->columns.count; i++) {
        self->cells[i] = column_of(node->cell_variables, node->columns.items[i]);
        base->output.columns[i] = arena_array(&base->arena, term_id, rows);
    }
    return TRIVET_OK;
}

const op_class values_class = {sizeof(values_op), values_open, {values_next, NULL, NULL}};

typedef struct {
    op base;
    size_t *sources;
    term_id *row_numbers;
    uint64_t generation; /* Of the batch last returned. */
} argument_op;

static trivet_status
argument_next(op *base, const batch **out, trivet_error *err)
{
    (void)out, (void)err;
    argument_op *self = (argument_op *)base;
    const apply_argument *given = base->lane.argument;
    if (self->generation == given->generation)
        return TRIVET_DONE;
    self->generation = given->generation;

    var_list columns = base->plan->columns;
    base->output.count = given->rows->count;
    batch_pick(given->rows, self->sources, columns.count, base->output.columns);
    for (size_t row = 0; row < given->rows->count; row++)
        self->row_numbers[row] = id_from_integer((int64_t)row);
    base->output.columns[column_in_set(columns, base->plan->variable)] = self->row_numbers;
    return TRIVET_OK;
}

static trivet_status
argument_open(op *base, trivet_error *err)
{
    (void)err;
    argument_op *self = (argument_op *)base;
    self->sources = op_map_columns(base, base->plan->columns, base->lane.argument->layout);
    self->row_numbers = op_new_column(base);
    return TRIVET_OK;
}

const op_class argument_class = {sizeof(argument_op), argument_open, {argument_next, NULL, NULL}};
