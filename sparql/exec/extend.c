/* Adds a computed column. One that nothing reads is not computed. */
#include "sparql/exec/operator.h"

typedef struct {
    op base;
    expr_program *program;
    size_t *sources;
    size_t column;
    term_id *values;
} extend_op;

static trivet_status
extend_next(op *base, const batch **out, trivet_error *err)
{
    (void)out;
    extend_op *self = (extend_op *)base;
    const batch *rows;
    TRY(op_next(base->input, &rows, err));
    if (!rows->count)
        return TRIVET_OK;
    base->output.count = rows->count;
    batch_pick(rows, self->sources, base->plan->columns.count, base->output.columns);
    if (!self->program)
        return TRIVET_OK;
    base->output.columns[self->column] = self->values;
    return expr_evaluate(self->program, rows, base->plan->interns, self->values, err);
}

static trivet_status
extend_open(op *base, trivet_error *err)
{
    extend_op *self = (extend_op *)base;
    const plan *node = base->plan;
    var_list layout = node->inputs[0]->columns;
    self->sources = op_map_columns(base, node->columns, layout);
    self->column = column_in_set(node->columns, node->variable);
    if (self->column != NO_COLUMN) {
        self->values = op_new_column(base);
        TRY(expr_compile(&base->run->expressions, node->source->expression, layout, &self->program,
                         err));
    }
    TRY(op_open_input(base, err));

    /* BNODE("a") is one node in all the expressions that extend one solution. */
    for (op *below = base->input; self->program && below->methods == base->methods;
         below = below->input) {
        if (((extend_op *)below)->program) {
            expr_program_share_blanks(self->program, ((extend_op *)below)->program);
            break;
        }
    }
    return TRIVET_OK;
}

static void
extend_close(op *base)
{
    expr_program_free(((extend_op *)base)->program);
}

const op_class extend_class = {
    sizeof(extend_op), extend_open, {extend_next, op_seek_input, extend_close}};
