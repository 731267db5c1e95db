/* Opens, pulls and closes operators, and has the helpers that they share. */
#include "sparql/exec/operator.h"

trivet_status
op_open(op_context context, const plan *node, op **out, trivet_error *err)
{
    execution *run = context.run;
    bool is_shared = context.shares_source && run->nodes[node->number].shared_source;
    const op_class *class = is_shared ? &shared_source_class : plan_class_of(node)->execution;
    assert(class);
    op *self = mem_calloc(run->settings.budget, 1, class->size);
    if (!self)
        return out_of_memory(run->settings.budget, err);
    *self = (op){.methods = &class->methods, .plan = node, .context = context, .run = run};
    self->arena.budget = run->settings.budget;
    self->output.columns = arena_array(&self->arena, term_id *, node->columns.count);

    trivet_status status = op_memory_status(self, err);
    if (status == TRIVET_OK)
        status = class->open(self, err);
    if (status == TRIVET_OK)
        status = op_memory_status(self, err);
    if (status != TRIVET_OK)
        op_close(self);
    *out = status == TRIVET_OK ? self : NULL;
    return status;
}

static void
add(atomic_uint_fast64_t *total, uint64_t more)
{
    atomic_fetch_add_explicit(total, more, memory_order_relaxed);
}

trivet_status
op_next(op *self, const batch **out, trivet_error *err)
{
    TRY(watch_check(self->run->settings.watch, err));
    work_quota *quota = self->run->settings.quota;
    if (quota && ++quota->batches > quota->batches_max)
        return error_set(err, TRIVET_LIMIT, "the plan takes too many batches");
    *out = &self->output;
    self->output.count = 0;
    /* The shared source itself is profiled, not the operators that read from it. */
    if (!self->run->settings.profile || self->methods == &shared_source_class.methods)
        return self->methods->next(self, out, err);

    double start = clock_seconds();
    trivet_status status = self->methods->next(self, out, err);
    node_state *state = &self->run->nodes[self->plan->number];
    add(&state->nanoseconds, (uint64_t)((clock_seconds() - start) * 1e9));
    add(&state->rows, status == TRIVET_OK ? (*out)->count : 0);
    add(&state->probes, self->work.probes);
    add(&state->blocks, self->work.blocks);
    add(&state->edges, self->work.edges);
    add(&state->comparisons, self->work.comparisons);
    add(&state->steps, self->work.steps + (status == TRIVET_OK ? batch_steps((*out)->count) : 0));
    self->work = (work_counters){0};
    return status;
}

trivet_status
op_seek(op *self, term_id least, trivet_error *err)
{
    return self->methods->seek ? self->methods->seek(self, least, err) : TRIVET_OK;
}

void
op_close(op *self)
{
    if (!self)
        return;
    if (self->methods->close)
        self->methods->close(self);
    op_close(self->input);
    arena_free(&self->arena);
    mem_free(self);
}

trivet_status
op_open_input(op *self, trivet_error *err)
{
    return op_open(self->context, self->plan->inputs[0], &self->input, err);
}

trivet_status
op_seek_input(op *self, term_id least, trivet_error *err)
{
    return op_seek(self->input, least, err);
}

term_id *
op_new_column(op *self)
{
    return arena_reserve(&self->arena, (self->run->batch_size + BATCH_SLACK) * sizeof(term_id));
}

term_id **
op_new_columns(op *self, size_t count)
{
    term_id **columns = arena_array(&self->arena, term_id *, count);
    for (size_t i = 0; columns && i < count; i++)
        columns[i] = op_new_column(self);
    return columns;
}

uint32_t *
op_new_indexes(op *self)
{
    return arena_reserve(&self->arena, (self->run->batch_size + BATCH_SLACK) * sizeof(uint32_t));
}

size_t *
op_map_columns(op *self, var_list wanted, var_list layout)
{
    size_t *map = arena_array(&self->arena, size_t, wanted.count);
    for (size_t i = 0; map && i < wanted.count; i++)
        map[i] = column_in_set(layout, wanted.items[i]);
    return map;
}

trivet_status
op_compile_conditions(op *self, condition_list conditions, var_list layout, expr_program **out,
                      trivet_error *err)
{
    expr *all = arena_new(&self->arena, expr);
    expr **tests = arena_array(&self->arena, expr *, conditions.count);
    if (!all || !tests)
        return out_of_memory(self->arena.budget, err);
    for (size_t i = 0; i < conditions.count; i++)
        tests[i] = conditions.items[i]->test;
    *all = (expr){.kind = EXPR_AND, .args = tests, .count = conditions.count};
    return expr_compile(&self->run->expressions, all->count == 1 ? tests[0] : all, layout, out,
                        err);
}

trivet_status
op_memory_status(const op *self, trivet_error *err)
{
    return self->arena.failed ? out_of_memory(self->arena.budget, err) : TRIVET_OK;
}

size_t
column_in_set(var_list layout, var_id variable)
{
    size_t at = var_set_rank(layout, variable);
    return at < layout.count && layout.items[at] == variable ? at : NO_COLUMN;
}

term_id *
batch_column(const batch *rows, size_t column)
{
    static const term_id unbound[BATCH_MAX];
    return column == NO_COLUMN ? (term_id *)unbound : rows->columns[column];
}

void
batch_pick(const batch *rows, const size_t *map, size_t count, term_id **out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = batch_column(rows, map[i]);
}
