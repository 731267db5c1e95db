/* Runs the queries of the shapes, each once for all its focus nodes. */
#include "rdf/write_term.h"
#include "shacl/evaluation.h"
#include "shacl/wording.h"

static trivet_status
run_query(validator *v, const shape_query *sparql, batch_visitor visit, void *context)
{
    eval_settings settings = *v->settings;
    settings.bindings = sparql->bindings;
    return lookup_solutions(&settings, sparql->request, sparql->pattern, sparql->columns, visit,
                            context, v->err);
}

static trivet_status
add_targets(void *list, const batch *found, trivet_error *err)
{
    for (size_t i = 0; i < found->count; i++)
        if (found->columns[0][i] != ID_NONE)
            TRY(pair_list_add(list, &found->columns[0][i], NULL, 1, err));
    return TRIVET_OK;
}

trivet_status
run_target_query(validator *v, const shape_query *sparql)
{
    return run_query(v, sparql, add_targets, &v->found);
}

/* One solution */

typedef struct {
    evaluation *evaluation;
    const constraint *constraint;
    term_id *solution; /* A value for each of the query's columns. */
    buffer text;
} query_check;

static bool
has_name(const query_check *q, var_id variable, span name)
{
    return span_equal(span_of(q->constraint->query->request->variables.items[variable].name), name);
}

static term_id
value_of(const query_check *q, span name)
{
    var_list columns = q->constraint->query->columns;
    for (size_t i = 0; i < columns.count; i++)
        if (has_name(q, columns.items[i], name))
            return q->solution[i];
    return ID_NONE;
}

/* Leaves *out unbound if neither the solution nor a parameter has the variable. */
static trivet_status
read_variable(const query_check *q, span name, term *out)
{
    validator *v = q->evaluation->validator;
    const shape_query *sparql = q->constraint->query;
    term_id id = value_of(q, name);
    TRY(term_reader_read(v->reader, &id, 1, out, v->err));
    for (var_id variable = 1; variable < sparql->request->variables.count; variable++)
        if (sparql->bindings[variable] && has_name(q, variable, name))
            *out = *sparql->bindings[variable];
    return TRIVET_OK;
}

/* Replaces each {?name} and {$name}. What is put in is not looked at again. */
static trivet_status
fill_template(query_check *q, const term *template, term_id *out)
{
    validator *v = q->evaluation->validator;
    const char *at = template->text.data, *end = at + template->text.size;
    for (q->text.size = 0; at < end;) {
        bool opens = end - at > 2 && at[0] == '{' && (at[1] == '?' || at[1] == '$');
        /* The text ends in a NUL. */
        const char *close = opens ? at + 1 + strcspn(at + 1, "{}") : at;
        term value = {0};
        if (opens && *close == '}')
            TRY(read_variable(q, (span){at + 2, (size_t)(close - at - 2)}, &value));
        if (value.kind == TRIVET_UNBOUND)
            buffer_put(&q->text, *at);
        else if (value.kind == TRIVET_LITERAL)
            buffer_put_span(&q->text, value.text);
        else
            write_turtle_term(&q->text, &value, v->report->shapes.prefixes);
        at = (value.kind == TRIVET_UNBOUND ? at : close) + 1;
    }
    term_reader_release(v->reader);
    TRY(buffer_status(&q->text, v->err));
    term message = term_language_string(buffer_span(&q->text), template->language);
    return query_terms_intern(v->settings->terms, &message, out, v->err);
}

static trivet_status
make_messages(query_check *q, const term_id **out)
{
    validator *v = q->evaluation->validator;
    node_list templates = q->constraint->messages;
    term_id given = value_of(q, SPAN("message"));
    if (!id_is_in(given, CLASSES_STRING))
        given = ID_NONE;
    if (given == ID_NONE && !templates.count)
        return TRIVET_OK;
    term_id *messages = arena_array(v->report->shapes.arena, term_id, MAX(templates.count, 1) + 1);
    if (!messages)
        return out_of_memory(v->settings->budget, v->err);
    *out = messages;
    messages[0] = given;
    for (size_t i = 0; i < templates.count && given == ID_NONE; i++)
        TRY(fill_template(q, &templates.items[i]->term, &messages[i]));
    return TRIVET_OK;
}

static trivet_status
fail_solution(query_check *q)
{
    evaluation *e = q->evaluation;
    validator *v = e->validator;
    term_id focus = q->solution[0], predicate = value_of(q, SPAN("path"));
    if (value_of(q, SPAN("failure")) == id_from_boolean(true))
        return error_set(v->err, TRIVET_INVALID, "the query of %s reports a ?failure",
                         wording_name(&v->report->shapes, e->shape->node));
    validation_result result = {.value = value_of(q, SPAN("value")), .constraint = q->constraint};
    if (result.value == ID_NONE && !e->shape->path)
        result.value = focus;
    if (id_class(predicate) == TAG_IRI)
        result.predicate = predicate;
    if (!e->verdicts)
        TRY(make_messages(q, &result.messages));
    return evaluation_fail(e, node_set_find(e->focus, focus), result);
}

/* All solutions. Each is a failure, for an ASK has been turned around. */

static trivet_status
fail_solutions(void *context, const batch *found, trivet_error *err)
{
    (void)err;
    query_check *q = context;
    for (size_t row = 0; row < found->count; row++) {
        for (size_t i = 0; i < q->constraint->query->columns.count; i++)
            q->solution[i] = found->columns[i][row];
        TRY(fail_solution(q));
    }
    return TRIVET_OK;
}

/* Each focus node with each of its values. NULL without memory. */
static const term_id *
list_pairs(evaluation *e)
{
    term_id *pairs = arena_array(&e->arena, term_id, 2 * e->values.count);
    for (size_t i = 0; pairs && i < e->focus.count; i++)
        for (size_t at = e->values.first[i]; at < e->values.first[i + 1]; at++) {
            pairs[2 * at] = e->focus.ids[i];
            pairs[2 * at + 1] = e->values.values[at];
        }
    return pairs;
}

trivet_status
check_by_query(evaluation *e, const constraint *k)
{
    inline_data *table = &k->query->table.values;
    bool is_ask = k->query->request->form == TRIVET_ASK;
    table->ids = is_ask ? list_pairs(e) : e->focus.ids;
    table->rows = is_ask ? e->values.count : e->focus.count;
    query_check q = {e, k, arena_array(&e->arena, term_id, k->query->columns.count),
                     .text.budget = e->arena.budget};
    if (e->arena.failed)
        return evaluation_no_memory(e);
    trivet_status status =
        table->rows ? run_query(e->validator, k->query, fail_solutions, &q) : TRIVET_OK;
    buffer_free(&q.text);
    return status;
}
