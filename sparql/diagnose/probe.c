/* The small queries by which a diagnosis looks at the data. */
#include "sparql/diagnose/diagnoser.h"
#include "store/dictionary/dictionary.h"

/* Building. The trees share nodes with the query, and nothing changes them once they are built. */

static const algebra empty_pattern = {.kind = ALGEBRA_BGP};

algebra *
node_with_inputs(diagnoser *d, algebra model, const algebra *const *inputs, size_t count)
{
    model.count = count;
    model.inputs = count ? arena_copy(&d->arena, inputs, count * sizeof(algebra *)) : NULL;
    return d->arena.failed ? NULL : arena_copy(&d->arena, &model, sizeof model);
}

/* The model's first input is replaced, and a second one is kept. */
algebra *
node_new(diagnoser *d, algebra model, const algebra *input)
{
    if (model.kind == ALGEBRA_BGP || model.kind == ALGEBRA_PATH || model.kind == ALGEBRA_VALUES ||
        model.kind == ALGEBRA_TRIPLE_TERM)
        return node_with_inputs(d, model, NULL, 0);
    const algebra *inputs[] = {input ? input : &empty_pattern,
                               model.count == 2 ? model.inputs[1] : NULL};
    return node_with_inputs(d, model, inputs, inputs[1] ? 2 : 1);
}

const algebra *
node_triple(diagnoser *d, slot subject, slot predicate, slot object)
{
    quad_pattern triple = {{subject, predicate, object}};
    quad_patterns one = {arena_copy(&d->arena, &triple, sizeof triple), 1};
    return node_new(d, (algebra){.kind = ALGEBRA_BGP, .patterns = one}, NULL);
}

const algebra *
node_join(diagnoser *d, const algebra *left, const algebra *right)
{
    if (!left || !right)
        return left ? left : right;
    return node_with_inputs(d, (algebra){.kind = ALGEBRA_JOIN}, (const algebra *[]){left, right},
                            2);
}

const algebra *
node_filter(diagnoser *d, const expr *condition, const algebra *input)
{
    return node_new(d, (algebra){.kind = ALGEBRA_FILTER, .expression = (expr *)condition}, input);
}

const algebra *
node_in_graph(diagnoser *d, slot graph, const algebra *input)
{
    if (!graph.variable && !graph.constant)
        return input;
    return node_new(d, (algebra){.kind = ALGEBRA_GRAPH, .graph = graph}, input);
}

const expr *
expr_of_variable(diagnoser *d, var_id variable)
{
    return arena_copy(&d->arena, &(expr){EXPR_VARIABLE, .variable = variable}, sizeof(expr));
}

const expr *
expr_of_call(diagnoser *d, expr_kind kind, const expr *first, const expr *second)
{
    const expr *arguments[] = {first, second};
    expr call = {kind, .args = arena_copy(&d->arena, arguments, sizeof arguments),
                 .count = second ? 2 : 1};
    return arena_copy(&d->arena, &call, sizeof call);
}

const algebra *
node_requiring(diagnoser *d, var_id variable, const algebra *input)
{
    return node_filter(d, expr_of_call(d, EXPR_BOUND, expr_of_variable(d, variable), NULL), input);
}

const algebra *
node_limit(diagnoser *d, uint64_t limit, const algebra *input)
{
    if (limit == NO_LIMIT)
        return input;
    return node_new(d, (algebra){.kind = ALGEBRA_SLICE, .limit = limit}, input);
}

/* Running */

/* The diagnosis's own watch, with a shorter limit if the work is not essential. */
static watch
watch_for(const diagnoser *d, bool essential)
{
    watch w = *d->settings->watch;
    double limit = w.spent + clock_seconds() - w.resumed_at + d->search_seconds;
    if (!essential && (!w.limit || limit < w.limit))
        w.limit = limit;
    return w;
}

/* A probe may pass its own time limit, or lack an input of a table function, without harm. */
static void
note_status(diagnoser *d, trivet_status status)
{
    if (status == TRIVET_TIMEOUT || status == TRIVET_INVALID)
        status = watch_check(d->settings->watch, d->err);
    if (status != TRIVET_DONE && d->status == TRIVET_OK)
        d->status = status;
}

/* Receives a batch, and returns TRIVET_DONE if it wants no more. */
typedef trivet_status (*probe_visitor)(diagnoser *d, const batch *rows, void *context);

static probe_outcome
run(diagnoser *d, probe p, var_list columns, probe_visitor visit, void *context)
{
    if (diagnoser_is_done(d) || !p.pattern)
        return PROBE_UNKNOWN;
    const query_version *version = p.query ? p.query : &d->query;
    eval_settings settings = p.settings ? *p.settings : version->settings;
    watch limit = watch_for(d, p.essential);
    settings.watch = &limit;

    solutions *s = NULL;
    bool matched = false;
    trivet_status status = watch_check(&limit, d->err);
    if (status == TRIVET_OK)
        status = solutions_open(version->request, p.pattern, columns, &settings, &s, d->err);
    for (const batch *rows; status == TRIVET_OK;) {
        if ((status = solutions_next(s, &rows, d->err)) != TRIVET_OK)
            break;
        matched = true;
        status = visit ? visit(d, rows, context) : TRIVET_DONE;
    }
    solutions_close(s);
    note_status(d, status);
    return matched ? PROBE_MATCHES : status == TRIVET_DONE ? PROBE_EMPTY : PROBE_UNKNOWN;
}

probe_outcome
probe_run(diagnoser *d, probe p)
{
    p.pattern = node_limit(d, 1, p.pattern);
    return run(d, p, (var_list){0}, NULL, NULL);
}

typedef struct {
    const term **terms;
    size_t count, capacity;
    arena *arena;
} term_list;

static bool
keep_terms(void *context, const term *terms, size_t count)
{
    term_list *list = context;
    for (size_t i = 0; i < count && list->count < list->capacity; i++)
        list->terms[list->count++] = terms[i].kind ? term_copy(list->arena, &terms[i]) : NULL;
    return list->count < list->capacity;
}

typedef struct {
    term_visitor visit;
    void *context;
} visitor;

static trivet_status
visit_ids(diagnoser *d, const term_id *ids, size_t count, const visitor *v)
{
    term *terms = mem_alloc(d->arena.budget, count * sizeof *terms);
    if (!terms)
        return out_of_memory(d->arena.budget, d->err);
    trivet_status status = term_reader_read(d->reader, ids, count, terms, d->err);
    if (status == TRIVET_OK && !v->visit(v->context, terms, count))
        status = TRIVET_DONE;
    term_reader_release(d->reader);
    mem_free(terms);
    return status;
}

static trivet_status
visit_column(diagnoser *d, const batch *rows, void *context)
{
    return visit_ids(d, rows->columns[0], rows->count, context);
}

static trivet_status
visit_first_row(diagnoser *d, const batch *rows, void *context)
{
    term_list *row = context;
    for (size_t i = 0; i < row->capacity; i++)
        TRY(visit_ids(d, rows->columns[i], 1, &(visitor){keep_terms, row}));
    return TRIVET_DONE;
}

const term **
probe_row(diagnoser *d, probe p, var_list columns)
{
    term_list row = {arena_array(&d->arena, const term *, columns.count + 1), 0, columns.count,
                     &d->arena};
    p.pattern = node_limit(d, 1, p.pattern);
    probe_outcome outcome = run(d, p, columns, visit_first_row, &row);
    return outcome == PROBE_MATCHES && !diagnoser_is_done(d) ? row.terms : NULL;
}

void
probe_values(diagnoser *d, probe p, const expr *value, uint64_t limit, term_visitor visit,
             void *context)
{
    if (!value || !p.pattern)
        return;
    bool is_column =
        value->kind == EXPR_VARIABLE && !d->query.request->variables.items[value->variable].hidden;
    var_id column = is_column ? value->variable : d->query.spare[SPARE_VALUE];
    var_list columns = {&column, 1};
    const algebra *node = p.pattern;
    if (!is_column)
        node = node_new(
            d, (algebra){ALGEBRA_EXTEND, .expression = (expr *)value, .variable = column}, node);
    node = node_new(d, (algebra){ALGEBRA_PROJECT, .variables = columns}, node);
    p.pattern = node_limit(d, limit, node_new(d, (algebra){.kind = ALGEBRA_DISTINCT}, node));
    run(d, p, columns, visit_column, &(visitor){visit, context});
}

size_t
probe_examples(diagnoser *d, probe p, const expr *value, const term **out, size_t capacity)
{
    term_list list = {out, 0, capacity, &d->arena};
    probe_values(d, p, value, capacity, keep_terms, &list);
    size_t bound = 0;
    for (size_t i = 0; i < list.count; i++)
        if (out[i])
            out[bound++] = out[i];
    return bound;
}

void
probe_dictionary(diagnoser *d, id_tag tag, term_visitor visit, void *context)
{
    uint64_t total = dictionary_count(txn_dictionary(d->settings->txn), tag);
    watch limit = watch_for(d, false);
    trivet_status status = TRIVET_OK;
    for (uint64_t next = 0; next < total && status == TRIVET_OK && !diagnoser_is_done(d);) {
        term_id ids[BATCH_MAX];
        size_t count = 0;
        while (count < BATCH_MAX && next < total)
            ids[count++] = id_make(tag, next++);
        if ((status = watch_check(&limit, d->err)) == TRIVET_OK)
            status = visit_ids(d, ids, count, &(visitor){visit, context});
    }
    note_status(d, status);
}

bool
probe_is_stored(diagnoser *d, const term *t)
{
    term_id id = ID_NONE;
    if (t->kind == TRIVET_BLANK)
        return true;
    if (d->status == TRIVET_OK)
        d->status = dictionary_find(txn_dictionary(d->settings->txn), t, &id, d->err);
    return id != ID_NONE;
}
