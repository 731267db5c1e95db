/* The functions that a program adds to a store.
 *
 * Each is a registry of one definition, whose fallback is the registry that the store had before.
 * So adding one changes nothing that a running query reads, and needs no lock. */
#include "api/functions.h"
#include "api/private.h"
#include "rdf/language_tag.h"
#include "rdf/triple_term.h"
#include "sparql/algebra/inspect.h"
#include "sparql/exec/expr/function.h"
#include "sparql/functions/aggregates/kept_values.h"
#include "sparql/functions/row_function.h"

typedef struct own_function {
    function_registry registry;
    const function_definition *modules[2];
    function_definition definitions[2];
    union {
        expr_function as_scalar;
        table_function as_table;
    };
    union {
        trivet_scalar_function scalar;
        trivet_aggregate_function aggregate;
        trivet_table_function table;
    };
    char iri[];
} own_function;

#define OWNER(pointer, field)                                                                      \
    ((const own_function *)((const char *)(pointer)-offsetof(own_function, field)))

/* Calls */

struct trivet_call {
    const own_function *function;
    void *context;
    const term *arguments;
    size_t argument_count;
    arena *memory; /* For the text of the results. */
    term *results;
    size_t result_count, results_allowed;
    trivet_status status;
    trivet_error *err;
};

void *
trivet_call_context(const trivet_call *call)
{
    return call->context;
}

static void
fail(trivet_call *call, trivet_status status, const char *message)
{
    if (call->status == TRIVET_OK)
        call->status = error_set(call->err, status, "the function <%.200s> failed: %s",
                                 call->function->iri, message);
}

void
trivet_call_fail(trivet_call *call, const char *message)
{
    fail(call, TRIVET_INVALID, message);
}

static bool
is_same_label(const void *wanted, span label)
{
    return span_equal(*(const span *)wanted, label);
}

static bool
is_in_no_argument(const void *context, span label)
{
    const trivet_call *call = context;
    for (size_t i = 0; i < call->argument_count; i++)
        if (term_has_such_blank(&call->arguments[i], is_same_label, &label))
            return false;
    return true;
}

void
trivet_call_return(trivet_call *call, const trivet_term *value)
{
    term valid = {.kind = TRIVET_UNBOUND};
    trivet_error fault;
    if (call->result_count == call->results_allowed)
        fail(call, TRIVET_INVALID, "it returned too many terms");
    else if (value && value->kind != TRIVET_UNBOUND &&
             validate_term(value, &valid, &fault) != TRIVET_OK)
        fail(call, fault.status, fault.message);
    else if (term_has_such_blank(&valid, is_in_no_argument, call))
        fail(call, TRIVET_INVALID, "it returned a blank node that is none of its arguments");
    if (call->status != TRIVET_OK)
        return;
    term *copy = term_copy(call->memory, &valid);
    if (!copy) {
        call->status = out_of_memory(call->memory->budget, call->err);
        return;
    }
    language_tag_normalize((char *)copy->language.data, copy->language.size);
    call->results[call->result_count++] = *copy;
}

static void
return_number(trivet_call *call, xsd_number n)
{
    char text[NUMBER_TEXT_MAX];
    term t = term_literal(number_spell(&n, text), xsd_type_iri(n.type));
    trivet_call_return(call, &t);
}

void
trivet_call_return_integer(trivet_call *call, int64_t value)
{
    return_number(call, number_exact(XSD_INTEGER, value, 0));
}

void
trivet_call_return_double(trivet_call *call, double value)
{
    return_number(call, number_real(XSD_DOUBLE, value));
}

void
trivet_call_return_boolean(trivet_call *call, bool value)
{
    term t = term_literal(value ? SPAN("true") : SPAN("false"), xsd_type_iri(XSD_BOOLEAN));
    trivet_call_return(call, &t);
}

bool
trivet_term_to_double(const trivet_term *t, double *out)
{
    xsd_value v;
    value_from_term(t, &v);
    if (v.kind == VALUE_NUMBER)
        *out = number_to_real(&v.number, XSD_DOUBLE);
    return v.kind == VALUE_NUMBER;
}

bool
trivet_term_to_integer(const trivet_term *t, int64_t *out)
{
    xsd_value v;
    value_from_term(t, &v);
    bool fits = v.kind == VALUE_NUMBER && v.number.type == XSD_INTEGER && !v.number.too_large &&
                number_is_in_range(&v.number, XSD_LONG);
    if (fits)
        *out = (int64_t)v.number.exact.coefficient;
    return fits;
}

/* Scalar functions */

static term_id
call_scalar(function_call *c)
{
    const own_function *f = OWNER(c->node->function, as_scalar);
    expr_program *p = c->program;
    term arguments[CALL_ARGS_MAX], result = {.kind = TRIVET_UNBOUND};
    for (size_t k = 0; k < c->node->count; k++)
        if (!arg_spell(c, k, &arguments[k]))
            return ID_NONE;
    trivet_call call = {f,       f->scalar.context,    arguments,    c->node->count, &p->scratch,
                        &result, .results_allowed = 1, .err = p->err};
    f->scalar.call(&call, arguments, c->node->count);
    /* Nothing is known of what a call costs, so the time limit is checked often. */
    if (!program_check(p, call.status) || !program_spend(p, 4096) || result.kind == TRIVET_UNBOUND)
        return ID_NONE;
    return result.kind == TRIVET_BLANK ? result_interned(c, result) : result_term(c, &result);
}

/* Aggregates. The values are kept, and each group is given to the program in one go at the end. */

typedef struct {
    aggregator *aggregator;
    trivet_call call;
    void *state;
} group_run;

static trivet_status
keep_values(aggregator *a, const uint32_t *groups, const term_id *values, size_t count,
            trivet_error *err)
{
    return kept_values_add(a, groups, values, NULL, count, err);
}

static trivet_status
give_value(void *context, keyed item, trivet_error *err)
{
    group_run *run = context;
    aggregator *a = run->aggregator;
    TRY(aggregator_read(a, &item.value, 1, ~(class_set)0, err));
    run->call.function->aggregate.add(&run->call, run->state, a->terms);
    return run->call.status;
}

static trivet_status
aggregate_group(aggregator *a, const kept_values *group, arena *memory, term_id *out,
                trivet_error *err)
{
    const own_function *f = OWNER(a->spec.function, definitions);
    term result = {.kind = TRIVET_UNBOUND};
    group_run run = {a,
                     {f, f->aggregate.context, .memory = memory, .results = &result, .err = err},
                     arena_alloc(memory, 1, f->aggregate.state_size)};
    if (!run.state)
        return out_of_memory(memory->budget, err);
    run.call.status = kept_values_visit(a, group, IN_ANY_ORDER, give_value, &run, err);
    run.call.results_allowed = 1;
    f->aggregate.finish(&run.call, run.state);
    TRY(run.call.status);
    return query_terms_intern(a->context->terms, &result, out, err);
}

static trivet_status
aggregate_groups(aggregator *a, size_t first, size_t count, term_id *out, trivet_error *err)
{
    arena memory = {.budget = a->context->budget};
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; status == TRIVET_OK && i < count; i++) {
        arena_reset(&memory);
        status = aggregate_group(a, kept_values_of(a, first + i), &memory, &out[i], err);
    }
    arena_free(&memory);
    return status;
}

static const aggregate_methods own_aggregate = {sizeof(kept_values), keep_values, kept_values_merge,
                                                aggregate_groups, kept_values_close};

/* Table functions */

typedef struct {
    row_matcher base;
    trivet_call call;
    arena memory;
    void *state; /* NULL unless the program has been started and not yet stopped. */
    term results[CALL_ARGS_MAX];
} table_run;

static void
stop_table(table_run *run)
{
    if (run->state && run->call.function->table.stop)
        run->call.function->table.stop(run->call.context, run->state);
    mem_free(run->state);
    run->state = NULL;
}

static trivet_status
begin_rows(row_matcher *m, const term *inputs, trivet_error *err)
{
    table_run *run = (table_run *)m;
    const own_function *f = OWNER(m->call->function, definitions);
    stop_table(run);
    run->memory.budget = m->settings->budget;
    if (!(run->state = mem_calloc(m->settings->budget, 1, f->table.state_size)))
        return out_of_memory(m->settings->budget, err);
    run->call = (trivet_call){
        f, f->table.context, inputs, m->call->object.count, &run->memory, run->results, .err = err};
    f->table.start(&run->call, run->state, inputs, m->call->object.count);
    run->call.results_allowed = f->table.outputs;
    return run->call.status;
}

static trivet_status
next_row(row_matcher *m, term_id *outputs, trivet_error *err)
{
    table_run *run = (table_run *)m;
    trivet_call *call = &run->call;
    arena_reset(&run->memory);
    call->result_count = 0;
    call->err = err;
    call->function->table.next(call, run->state);
    if (call->result_count && call->result_count < call->results_allowed)
        fail(call, TRIVET_INVALID, "it returned too few terms for a row");
    TRY(call->status);
    if (!call->result_count) {
        stop_table(run);
        return TRIVET_DONE;
    }
    for (size_t i = 0; i < m->call->subject.count; i++)
        TRY(query_terms_intern(m->settings->terms, &run->results[i], &outputs[i], err));
    return TRIVET_OK;
}

static void
close_rows(row_matcher *m)
{
    stop_table((table_run *)m);
    arena_free(&((table_run *)m)->memory);
}

static trivet_status
bind_table(table_call *call, table_binder *binder, arena *a, trivet_error *err)
{
    const own_function *f = OWNER(call->function, definitions);
    const trivet_table_function *table = &f->table;
    if (call->subject.count > table->outputs)
        return error_set(err, TRIVET_INVALID,
                         "the function <%.200s> has %zu output%s on its left, not %zu", f->iri,
                         table->outputs, table->outputs == 1 ? "" : "s", call->subject.count);
    TRY(function_check_argument_count(call->function, call->object.count, err));
    return row_function_bind(call, binder, false, a, err);
}

static trivet_status
estimate_table(const table_call *call, txn *snapshot, var_list bound, table_estimate *out,
               trivet_error *err)
{
    (void)snapshot, (void)bound, (void)err;
    double rows = OWNER(call->function, definitions)->table.rows;
    rows = rows > 0 ? MIN(rows, 1e18) : 10;
    *out = (table_estimate){rows, 1000 * (1 + rows)};
    return TRIVET_OK;
}

static trivet_status
open_table(const table_call *call, const matcher_setup *setup, matcher **out, trivet_error *err)
{
    static const row_methods methods = {sizeof(table_run), begin_rows, next_row, close_rows};
    return row_function_open(&methods, call, setup, out, err);
}

/* Adding */

static trivet_status
new_function(const char *iri, bool has_callbacks, size_t least, size_t most, own_function **out,
             trivet_error *err)
{
    span name = span_of(iri ? iri : "");
    TRY(require_iri(name, "the name of a function", err));
    if (!has_callbacks)
        return error_set(err, TRIVET_INVALID, "the function <%.200s> lacks a callback", iri);
    if (least > most || most > CALL_ARGS_MAX)
        return error_set(err, TRIVET_INVALID,
                         "the function <%.200s> needs min_arguments <= max_arguments <= %d", iri,
                         CALL_ARGS_MAX);
    own_function *f = *out = mem_calloc(NULL, 1, sizeof *f + name.size + 1);
    if (!f)
        return out_of_memory(NULL, err);
    name.data = memcpy(f->iri, name.data, name.size);
    f->definitions[0] = (function_definition){name, .min_arguments = least, .max_arguments = most};
    f->modules[0] = f->definitions;
    f->registry.modules = f->modules;
    return TRIVET_OK;
}

static trivet_status
publish(trivet_store *s, own_function *f)
{
    f->registry.fallback = atomic_load(&s->functions);
    while (!atomic_compare_exchange_weak(&s->functions, &f->registry.fallback, &f->registry))
        continue;
    return TRIVET_OK;
}

trivet_status
trivet_store_add_scalar(trivet_store *s, const trivet_scalar_function *given, trivet_error *err)
{
    own_function *f;
    TRY(new_function(given->iri, given->call, given->min_arguments, given->max_arguments, &f, err));
    f->scalar = *given;
    f->as_scalar = (expr_function){.scalar = call_scalar, .reads = CLASSES_TEXT};
    f->definitions[0].scalar = &f->as_scalar;
    f->definitions[0].is_volatile = !given->is_deterministic;
    return publish(s, f);
}

trivet_status
trivet_store_add_aggregate(trivet_store *s, const trivet_aggregate_function *given,
                           trivet_error *err)
{
    own_function *f;
    TRY(new_function(given->iri, given->add && given->finish, 1, 1, &f, err));
    f->aggregate = *given;
    f->definitions[0].aggregate = &own_aggregate;
    return publish(s, f);
}

trivet_status
trivet_store_add_table(trivet_store *s, const trivet_table_function *given, trivet_error *err)
{
    own_function *f;
    if (given->outputs < 1 || given->outputs > CALL_ARGS_MAX)
        return error_set(err, TRIVET_INVALID, "a table function has from 1 to %d outputs",
                         CALL_ARGS_MAX);
    TRY(new_function(given->iri, given->start && given->next, given->min_arguments,
                     given->max_arguments, &f, err));
    f->table = *given;
    f->as_table = (table_function){f->iri, .bind = bind_table, .estimate = estimate_table,
                                   .open = open_table};
    f->definitions[0].table = &f->as_table;
    return publish(s, f);
}

void
own_functions_free(trivet_store *s)
{
    for (const function_registry *r = s->functions, *next; r != &built_in_functions; r = next) {
        next = r->fallback;
        mem_free((void *)OWNER(r, registry));
    }
}

/* A statement that was prepared without a function would take its name for a mistake or, worse, for
 * a predicate of the data. */

typedef struct {
    const function_registry *known, *added;
    const term *missing;
} name_search;

static bool
is_missing(name_search *search, const term *name)
{
    bool missing = name && function_registry_find(search->added, name->text) &&
                   !function_registry_find(search->known, name->text);
    search->missing = missing ? name : search->missing;
    return missing;
}

static bool
call_is_missing(const expr *e, void *search)
{
    return e->kind == EXPR_CALL && is_missing(search, e->constant);
}

static bool
path_is_missing(const path *route, name_search *search)
{
    for (size_t i = 0; route->kind != PATH_LINK && i < route->count; i++)
        if (path_is_missing(route->parts[i], search))
            return true;
    return route->kind == PATH_LINK && is_missing(search, route->iri);
}

static bool
predicate_is_missing(const algebra *node, void *search)
{
    for (size_t i = 0; node->kind == ALGEBRA_BGP && i < node->patterns.count; i++)
        if (is_missing(search, node->patterns.items[i].at[PREDICATE].constant))
            return true;
    return node->kind == ALGEBRA_PATH && path_is_missing(node->path, search);
}

trivet_status
own_functions_check(trivet_store *s, const request *r, trivet_error *err)
{
    name_search search = {r->functions, atomic_load(&s->functions), NULL};
    size_t count = r->form == TRIVET_UPDATE ? r->operation_count : 1;
    for (size_t i = 0; search.known != search.added && i < count; i++) {
        const algebra *pattern =
            r->form == TRIVET_UPDATE ? r->operations[i].where : r->query.pattern;
        if (pattern && (inspect_find_in_pattern(pattern, call_is_missing, &search) ||
                        inspect_find_node(pattern, predicate_is_missing, &search)))
            return error_set(err, TRIVET_INVALID,
                             "to call <%.*s>, prepare the statement with trivet_prepare_within, "
                             "after adding the function",
                             SPAN_ARGS(search.missing->text));
    }
    return TRIVET_OK;
}
