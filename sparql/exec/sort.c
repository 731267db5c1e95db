/* ORDER BY, top-k, and the sort by id that a forced merge join needs.
 *
 * Each row becomes one string of bytes: its keys, complemented where descending, and then its ids,
 * which break ties the same way however the rows were spread over threads. */
#include <endian.h>
#include <inttypes.h>

#include "base/parallel.h"
#include "base/sorter.h"
#include "sparql/algebra/inspect.h"
#include "sparql/exec/expr/sort_key.h"
#include "sparql/exec/workers.h"
#include "sparql/plan/costs.h"
#include "sparql/plan/describe.h"
#include "sparql/plan/parallelize.h"

typedef struct {
    expr_program *program; /* NULL if the key is a column. */
    size_t column;
    term_id *ids;
    buffer bytes;
    size_t *ends;
} key_maker;

typedef struct {
    term_reader *reader;
    key_maker *keys;
    uint32_t *candidates;
    buffer record;
} sort_worker;

typedef struct {
    op base;
    const order_condition *conditions;
    size_t key_count;
    sort_worker *workers;
    sorter *sorters;
    unsigned worker_count;
    bool consumed;
    sort_merge merge;
    size_t *sources;
} sort_op;

static trivet_status
evaluate_key(key_maker *key, const batch *rows, const term_id **out, trivet_error *err)
{
    *out = key->program ? key->ids : batch_column(rows, key->column);
    return key->program ? expr_evaluate(key->program, rows, false, key->ids, err) : TRIVET_OK;
}

/* One of the ids that end a record. */
static inline term_id
read_id(const void *ids, size_t column)
{
    uint64_t id;
    memcpy(&id, (const char *)ids + column * sizeof id, sizeof id);
    return be64toh(id);
}

/* Lists the rows that may still be among the top k. Most rows lose to the cutoff by the inline id
 * of their first key alone, so their sort keys are never made. */
static size_t
find_candidates(const sorter *s, bool descending, const term_id *ids, size_t count, uint32_t *out)
{
    term_id cutoff = s->cutoff ? s->cutoff->first_key : ID_NONE, first_loser = 0, losers = 0;
    if (id_is_inline(cutoff)) {
        first_loser = descending ? id_make(id_tag_of(cutoff), 0) : cutoff + 1;
        losers = descending ? id_payload(cutoff) : ID_PAYLOAD_MAX - id_payload(cutoff);
    }
    size_t kept = 0;
    for (size_t row = 0; row < count; row++) {
        out[kept] = (uint32_t)row;
        kept += ids[row] - first_loser >= losers;
    }
    return kept;
}

/* With a single key, a row that has the cutoff's own inline id wins or loses by its ids alone.
 * Where most rows have one value, that spares nearly all the sort keys. */
static size_t
drop_tied_losers(const sort_record *cutoff, const term_id *ids, const batch *rows, size_t width,
                 uint32_t *candidates, size_t count)
{
    const unsigned char *cutoff_ids = cutoff->bytes + cutoff->size - width * sizeof(term_id);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t row = candidates[kept] = candidates[i];
        size_t column = 0;
        while (column < width && rows->columns[column][row] == read_id(cutoff_ids, column))
            column++;
        kept += ids[row] != cutoff->first_key ||
                (column < width && rows->columns[column][row] < read_id(cutoff_ids, column));
    }
    return kept;
}

static void
append_ids(buffer *record, const batch *rows, size_t width, size_t row)
{
    for (size_t i = 0; i < width; i++) {
        uint64_t id = htobe64(rows->columns[i][row]);
        buffer_append(record, &id, sizeof id);
    }
}

static void
append_key(buffer *record, const key_maker *key, size_t index, bool descending)
{
    size_t start = index ? key->ends[index - 1] : 0, at = record->size;
    buffer_append(record, key->bytes.data + start, key->ends[index] - start);
    for (; descending && at < record->size; at++)
        record->data[at] = (char)~record->data[at];
}

static trivet_status
make_keys(sort_op *self, unsigned index, const batch *rows, size_t *count, trivet_error *err)
{
    sort_worker *worker = &self->workers[index];
    for (size_t k = 0; k < self->key_count && *count; k++) {
        key_maker *key = &worker->keys[k];
        const term_id *ids;
        TRY(evaluate_key(key, rows, &ids, err));
        if (k == 0)
            *count = find_candidates(&self->sorters[index], self->conditions[0].descending, ids,
                                     rows->count, worker->candidates);
        const sort_record *cutoff = self->sorters[index].cutoff;
        if (self->key_count == 1 && cutoff && id_is_inline(cutoff->first_key))
            *count = drop_tied_losers(cutoff, ids, rows, self->base.plan->inputs[0]->columns.count,
                                      worker->candidates, *count);
        column_gather(key->ids, ids, worker->candidates, *count);
        key->bytes.size = 0;
        TRY(sort_keys_append(worker->reader, key->ids, *count, &key->bytes, key->ends, err));
        TRY(buffer_status(&key->bytes, err));
    }
    return TRIVET_OK;
}

static trivet_status
consume(void *context, unsigned index, const batch *rows, trivet_error *err)
{
    sort_op *self = context;
    sort_worker *worker = &self->workers[index];
    const plan *node = self->base.plan;
    var_list layout = node->inputs[0]->columns;
    size_t count = rows->count;
    TRY(make_keys(self, index, rows, &count, err));

    buffer *record = &worker->record;
    for (size_t i = 0; i < count; i++) {
        size_t row = self->key_count ? worker->candidates[i] : i;
        record->size = 0;
        if (!self->key_count)
            append_ids(record, &(batch){0, &rows->columns[column_in_set(layout, node->order)]}, 1,
                       row);
        for (size_t k = 0; k < self->key_count; k++)
            append_key(record, &worker->keys[k], i, self->conditions[k].descending);
        append_ids(record, rows, layout.count, row);
        TRY(buffer_status(record, err));
        TRY(sorter_add(&self->sorters[index], buffer_span(record),
                       self->key_count ? worker->keys[0].ids[i] : ID_NONE, err));
    }
    return TRIVET_OK;
}

static trivet_status
finish_sorter(void *context, unsigned index, trivet_error *err)
{
    return sorter_finish(&((sort_op *)context)->sorters[index], err);
}

static trivet_status
sort_next(op *base, const batch **out, trivet_error *err)
{
    (void)out;
    sort_op *self = (sort_op *)base;
    const plan *input = base->plan->inputs[0];
    if (!self->consumed) {
        self->consumed = true;
        TRY(workers_drain(base->run, input, consume, self, err));
        TRY(parallel_run(self->worker_count, finish_sorter, self, err));
        TRY(sort_merge_open(&self->merge, self->sorters, self->worker_count, err));
    }

    for (size_t *row = &base->output.count; *row < base->run->batch_size; ++*row) {
        span record;
        trivet_status status = sort_merge_next(&self->merge, &record, err);
        if (status != TRIVET_OK)
            return status == TRIVET_DONE && *row ? TRIVET_OK : status;
        const char *ids = record.data + record.size - input->columns.count * sizeof(term_id);
        for (size_t i = 0; i < base->plan->columns.count; i++)
            base->output.columns[i][*row] = read_id(ids, self->sources[i]);
    }
    return TRIVET_OK;
}

static trivet_status
open_worker(sort_op *self, sort_worker *worker, trivet_error *err)
{
    op *base = &self->base;
    var_list layout = base->plan->inputs[0]->columns;
    worker->record.budget = base->arena.budget;
    worker->candidates = op_new_indexes(base);
    worker->keys = arena_array(&base->arena, key_maker, self->key_count);
    TRY(op_memory_status(base, err));
    for (size_t k = 0; k < self->key_count; k++) {
        key_maker *key = &worker->keys[k];
        const expr *e = self->conditions[k].key;
        key->bytes.budget = base->arena.budget;
        key->ids = op_new_column(base);
        key->ends = arena_reserve(&base->arena, base->run->batch_size * sizeof *key->ends);
        if (e->kind == EXPR_VARIABLE)
            key->column = column_in_set(layout, e->variable);
        else
            TRY(expr_compile(&base->run->expressions, e, layout, &key->program, err));
    }
    return term_reader_open(base->run->settings.terms, &worker->reader, err);
}

static trivet_status
sort_open(op *base, trivet_error *err)
{
    sort_op *self = (sort_op *)base;
    const plan *node = base->plan;
    unsigned size = workers_needed(base->run, node->inputs[0]);
    self->conditions = as_sort(node)->keys;
    self->key_count = as_sort(node)->key_count;
    base->output.columns = op_new_columns(base, node->columns.count);
    self->sources = op_map_columns(base, node->columns, node->inputs[0]->columns);
    self->workers = arena_array(&base->arena, sort_worker, size);
    self->sorters = arena_array(&base->arena, sorter, size);
    TRY(op_memory_status(base, err));

    while (self->worker_count < size) {
        sorter_init(&self->sorters[self->worker_count], base->arena.budget,
                    eval_spill_bytes(&base->run->settings) / size, as_sort(node)->limit,
                    base->run->settings.watch);
        TRY(open_worker(self, &self->workers[self->worker_count++], err));
    }
    return TRIVET_OK;
}

static void
sort_close(op *base)
{
    sort_op *self = (sort_op *)base;
    sort_merge_close(&self->merge);
    for (unsigned i = 0; i < self->worker_count; i++) {
        sort_worker *worker = &self->workers[i];
        for (size_t k = 0; worker->keys && k < self->key_count; k++) {
            expr_program_free(worker->keys[k].program);
            buffer_free(&worker->keys[k].bytes);
        }
        buffer_free(&worker->record);
        term_reader_close(worker->reader);
        sorter_free(&self->sorters[i]);
    }
}

static const op_class sort_class = {sizeof(sort_op), sort_open, {sort_next, NULL, sort_close}};

/* The sort breaks ties by id, so its result is repeatable whatever order its input has. */
static void
sort_parallelize(const plan_settings *settings, plan *node, bool repeatable)
{
    (void)repeatable;
    parallelize_pipeline(settings, node->inputs[0], COST_SORT_ROW / 10, false);
    parallelize_inputs(settings, node, false);
}

static void
sort_pass_demand(arena *a, plan *node, demand wanted, finished_plan *out)
{
    const sort_plan *sort = as_sort(node);
    var_bag read = {.arena = a};
    var_bag_add_all(&read, wanted.columns);
    var_bag_add(&read, node->order);
    for (size_t i = 0; i < sort->key_count; i++)
        inspect_expr_variables(sort->keys[i].key, &read);
    plan_demand(a, node->inputs[0], (demand){.columns = var_bag_to_set(&read), .all_kept = true},
                out);
}

static void
sort_put_name(buffer *out, const plan *node)
{
    buffer_puts(out, as_sort(node)->limit == NO_LIMIT ? sort_operator.name : "top-k");
}

static void
sort_describe(const printer *p, const plan *node)
{
    const sort_plan *sort = as_sort(node);
    if (!sort->key_count)
        describe_variable(p, "by the id of ", node->order);
    if (sort->limit != NO_LIMIT)
        buffer_printf(p->out, "%" PRIu64, sort->limit);
    for (size_t i = 0; i < sort->key_count; i++) {
        describe_word(p, i ? "" : "by ");
        print_expr(p, sort->keys[i].key);
        if (sort->keys[i].descending)
            describe_word(p, "descending");
    }
}

const plan_class sort_operator = {
    .name = "sort",
    .size = sizeof(sort_plan),
    .execution = &sort_class,
    .parallelize = sort_parallelize,
    .pass_demand = sort_pass_demand,
    .put_name = sort_put_name,
    .describe = sort_describe,
};
