/* OFFSET and LIMIT. */
#include "sparql/exec/operator.h"

typedef struct {
    op base;
    uint64_t to_skip, to_give;
} slice_op;

static trivet_status
slice_next(op *base, const batch **out, trivet_error *err)
{
    (void)out;
    slice_op *self = (slice_op *)base;
    if (!self->to_give)
        return TRIVET_DONE;
    const batch *rows;
    TRY(op_next(base->input, &rows, err));
    size_t skipped = MIN(self->to_skip, rows->count);
    base->output.count = MIN(rows->count - skipped, self->to_give);
    self->to_skip -= skipped;
    self->to_give -= base->output.count;
    for (size_t i = 0; base->output.count && i < base->plan->columns.count; i++)
        base->output.columns[i] = rows->columns[i] + skipped;
    return TRIVET_OK;
}

static trivet_status
slice_open(op *base, trivet_error *err)
{
    slice_op *self = (slice_op *)base;
    self->to_skip = base->plan->source->offset;
    self->to_give = base->plan->source->limit;
    return op_open_input(base, err);
}

const op_class slice_class = {sizeof(slice_op), slice_open, {slice_next, NULL, NULL}};
