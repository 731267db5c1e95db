/* Statements, and the terms bound to their variables. */
#include "api/functions.h"
#include "api/values.h"
#include "rdf/iri.h"
#include "rdf/triple_term.h"
#include "sparql/algebra/inspect.h"
#include "sparql/algebra/print.h"
#include "sparql/algebra/retarget.h"

shared_request *
shared_request_retain(shared_request *shared)
{
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void
shared_request_release(shared_request *shared)
{
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1) {
        request_free(shared->request);
        given_values_free(shared->values);
        mem_free(shared);
    }
}

/* Preparing */

static trivet_status
parse_request(shared_request *shared, span text, const trivet_prepare_options *options,
              const trivet_statement_options *more, parse_options parsing, trivet_error *err)
{
    if (more->values)
        TRY(given_values_open(more->values, parsing.parent_budget, &shared->values, err));
    parsing.values = shared->values;
    TRY(parse_with_prefixes(text, options, parsing, NULL, &shared->request, err));
    if (more->insert)
        TRY(retarget_construct_to_insert(shared->request, err));
    if (more->default_graph) {
        term graph = term_iri(span_of(more->default_graph));
        TRY(require_iri(graph.text, "the graph", err));
        TRY(retarget_default_graph(shared->request, &graph, err));
    }
    return shared->values
               ? given_values_check(shared->values, shared->request, more->own_blank_nodes, err)
               : TRIVET_OK;
}

static trivet_status
prepare(parse_options parsing, const char *text, size_t size, const trivet_prepare_options *options,
        const trivet_statement_options *more, trivet_statement **out, trivet_error *err)
{
    trivet_statement *statement = *out = mem_calloc(NULL, 1, sizeof *statement);
    shared_request *shared = statement ? mem_calloc(NULL, 1, sizeof *shared) : NULL;
    trivet_status status = shared ? TRIVET_OK : out_of_memory(NULL, err);
    if (shared) {
        statement->shared = shared_request_retain(shared);
        status = parse_request(shared, without_byte_order_mark((span){size ? text : "", size}),
                               options ? options : &(trivet_prepare_options){0},
                               more ? more : &(trivet_statement_options){0}, parsing, err);
    }
    if (status != TRIVET_OK) {
        trivet_statement_free(statement);
        *out = NULL;
    }
    return status;
}

trivet_status
trivet_prepare(const char *text, size_t size, const trivet_prepare_options *options,
               trivet_statement **out, trivet_error *err)
{
    return prepare((parse_options){.functions = &built_in_functions}, text, size, options, NULL,
                   out, err);
}

trivet_status
trivet_prepare_with(trivet_store *s, const char *text, size_t size,
                    const trivet_prepare_options *options, const trivet_statement_options *more,
                    trivet_statement **out, trivet_error *err)
{
    parse_options parsing = {.functions = atomic_load(&s->functions), .parent_budget = &s->budget};
    return prepare(parsing, text, size, options, more, out, err);
}

trivet_status
trivet_prepare_within(trivet_store *s, const char *text, size_t size,
                      const trivet_prepare_options *options, trivet_statement **out,
                      trivet_error *err)
{
    return trivet_prepare_with(s, text, size, options, NULL, out, err);
}

trivet_form
trivet_statement_form(const trivet_statement *statement)
{
    return statement->shared->request->form;
}

bool
trivet_statement_reads_default_graph(const trivet_statement *statement)
{
    const request *r = statement->shared->request;
    if (r->form == TRIVET_UPDATE || r->query.dataset.default_count || r->query.dataset.named_count)
        return false;
    return r->form == TRIVET_DESCRIBE ||
           inspect_reads_default_graph(r->query.pattern, r->functions);
}

void
trivet_statement_set_inference(trivet_statement *statement, bool on)
{
    statement->no_inference = !on;
}

const char *
trivet_statement_algebra(trivet_statement *statement)
{
    if (statement->algebra.failed)
        buffer_free(&statement->algebra);
    if (!statement->algebra.size)
        print_request(&statement->algebra, statement->shared->request);
    return buffer_string(&statement->algebra);
}

void
trivet_statement_free(trivet_statement *statement)
{
    if (!statement)
        return;
    for (size_t i = 0; statement->bindings && i < statement->shared->request->variables.count; i++)
        mem_free(statement->bindings[i]);
    mem_free(statement->bindings);
    buffer_free(&statement->algebra);
    shared_request_release(statement->shared);
    mem_free(statement);
}

/* Binding */

static trivet_status
validate_binding(const term *given, trivet_form form, term *out, trivet_error *err)
{
    TRY(validate_term(given, out, err));
    if (form == TRIVET_UPDATE && term_has_blank(out))
        return error_set(err, TRIVET_INVALID, "a blank node cannot be bound in an update");
    return require_stored_blanks(out, err);
}

trivet_status
trivet_statement_bind(trivet_statement *statement, const char *variable, const trivet_term *value,
                      trivet_error *err)
{
    const request *r = statement->shared->request;
    term valid;
    bool frees = !value || value->kind == TRIVET_UNBOUND, found = false;
    if (!frees)
        TRY(validate_binding(value, r->form, &valid, err));
    if (!statement->bindings &&
        !(statement->bindings = mem_calloc(NULL, r->variables.count, sizeof(term *))))
        return out_of_memory(NULL, err);

    /* Every variable of that name is bound, those that sub-selects hide too. */
    for (size_t id = 1; id < r->variables.count; id++) {
        if (r->variables.items[id].hidden || strcmp(r->variables.items[id].name, variable) != 0)
            continue;
        term *copy = frees ? NULL : clone_term(&valid);
        if (!frees && !copy)
            return out_of_memory(NULL, err);
        mem_free(statement->bindings[id]);
        statement->bindings[id] = copy;
        found = true;
    }
    return found ? TRIVET_OK
                 : error_set(err, TRIVET_INVALID, "the request has no variable ?%.200s", variable);
}

/* The object of an INSERT DATA that holds one triple and nothing else, or NULL. */
static const term *
only_object(const request *r)
{
    if (r->operation_count != 1 || r->operations[0].insert.count != 1)
        return NULL;
    const term *object = r->operations[0].insert.items[0].at[OBJECT].constant;
    return term_has_blank(object) ? NULL : object;
}

static trivet_status
refuse_text(const char *text, const char *cause, trivet_error *err)
{
    return error_set(err, TRIVET_INVALID,
                     "%.100s is not a term like <http://example.org/a>, ex:a, \"text\" or 42 (%s)",
                     *text ? text : "an empty value", cause);
}

trivet_status
parse_term_text(const char *text, const request *inherited, trivet_store *prefixes_from, term **out,
                trivet_error *err)
{
    if (span_starts_with(span_of(text), SPAN("_:"))) {
        term blank = term_blank(span_of(text + 2));
        return (*out = clone_term(&blank)) ? TRIVET_OK : out_of_memory(NULL, err);
    }

    /* The SPARQL parser reads the term, as part of a request that is never run. */
    buffer wrapped = {0};
    request *parsed = NULL;
    trivet_prepare_options options = {TRIVET_EXPECT_UPDATE, .prefixes_from = prefixes_from};
    buffer_printf(&wrapped, "INSERT DATA { <x:s> <x:p> %s\n. }", text);
    trivet_status status = buffer_status(&wrapped, err);
    if (status == TRIVET_OK)
        status = parse_with_prefixes(
            buffer_span(&wrapped), &options,
            (parse_options){.parent_budget = inherited ? inherited->arena.budget->parent : NULL},
            inherited, &parsed, err);
    bool is_bare_url = iri_is_absolute(span_of(text)) && strstr(text, "://");
    if (status == TRIVET_SYNTAX)
        status = refuse_text(text, is_bare_url ? "an IRI needs its < and >" : err->message, err);
    else if (status == TRIVET_OK && !only_object(parsed))
        status = refuse_text(text, "one is needed", err);
    else if (status == TRIVET_OK && !(*out = clone_term(only_object(parsed))))
        status = out_of_memory(NULL, err);
    request_free(parsed);
    buffer_free(&wrapped);
    return status;
}

trivet_status
trivet_statement_bind_text(trivet_statement *statement, const char *variable, const char *text,
                           trivet_store *prefixes_from, trivet_error *err)
{
    term *value;
    TRY(parse_term_text(text, statement->shared->request, prefixes_from, &value, err));
    trivet_status status = trivet_statement_bind(statement, variable, value, err);
    mem_free(value);
    return status;
}
