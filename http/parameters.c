#include "http/parameters.h"

#include <stdlib.h>

#include "http/accept.h"
#include "http/header.h"
#include "rdf/iri.h"

/* Leaves *choice alone if the parameter is absent. `names` is a list such as "a, b, c". */
static trivet_status
read_choice(const exchange *x, const char *name, const char *names, unsigned *choice,
            trivet_error *err)
{
    const form_field *field = form_find(&x->parameters, name);
    if (!field)
        return TRIVET_OK;
    span rest = span_of(names);
    for (unsigned index = 0; rest.size; index++) {
        if (span_equal_ignoring_case(header_next(&rest, ','), field->value)) {
            *choice = index;
            return TRIVET_OK;
        }
    }
    return error_set(err, TRIVET_INVALID, "%s=%.*s is none of %s", name, SPAN_ARGS(field->value),
                     names);
}

trivet_status
parameters_flag(const exchange *x, const char *name, bool *out, trivet_error *err)
{
    unsigned choice = 0;
    TRY(read_choice(x, name, "false, true", &choice, err));
    *out = choice;
    return TRIVET_OK;
}

trivet_status
parameters_inference(const exchange *x, bool *out, trivet_error *err)
{
    unsigned choice = true;
    TRY(read_choice(x, "infer", "false, true", &choice, err));
    *out = choice;
    return TRIVET_OK;
}

trivet_status
parameters_check_iri(const char *what, span iri, trivet_error *err)
{
    if (iri_is_absolute(iri) && iri_is_writable(iri))
        return TRIVET_OK;
    return error_set(err, TRIVET_INVALID, "%s must be an absolute IRI, which \"%.*s\" is not", what,
                     SPAN_ARGS(iri));
}

trivet_status
parameters_graphs(exchange *x, const char *name, trivet_strings *out, trivet_error *err)
{
    size_t count = form_count(&x->parameters, name);
    if (!count)
        return TRIVET_OK;
    const char **graphs = arena_array(&x->arena, const char *, count);
    if (!graphs)
        return out_of_memory(NULL, err);
    *out = (trivet_strings){graphs, 0};
    for (size_t i = 0; i < x->parameters.count; i++) {
        const form_field *field = &x->parameters.fields[i];
        if (!field->value.size || !span_equal(field->name, span_of(name)))
            continue; /* Web forms send their blank fields too. */
        TRY(parameters_check_iri(name, field->value, err));
        graphs[out->count++] = field->value.data;
    }
    return TRIVET_OK;
}

/* A request may shorten its time, but not lengthen it. */
static trivet_status
read_timeout(const exchange *x, double *timeout, trivet_error *err)
{
    const form_field *field = form_find(&x->parameters, "timeout");
    if (!field)
        return TRIVET_OK;
    char *end;
    double seconds = strtod(field->value.data, &end);
    if (*end && strcmp(end, "s") != 0)
        return error_set(err, TRIVET_INVALID, "timeout=%.*s is not a number of seconds",
                         SPAN_ARGS(field->value));
    if (seconds > 0 && (*timeout <= 0 || seconds < *timeout))
        *timeout = seconds;
    return TRIVET_OK;
}

trivet_status
parameters_run_options(exchange *x, bool is_update, trivet_run_options *out, trivet_error *err)
{
    *out = exchange_run_options(x);
    if (is_update && (form_count(&x->parameters, "default-graph-uri") ||
                      form_count(&x->parameters, "named-graph-uri")))
        return error_set(err, TRIVET_INVALID,
                         "default-graph-uri and named-graph-uri do not confine an update: use WITH "
                         "or GRAPH, or using-graph-uri for its WHERE clause");
    unsigned mode = out->mode, join = out->join, merges = out->union_default_graph;
    if (!is_update)
        TRY(read_choice(x, "union-default-graph", "false, true", &merges, err));
    TRY(read_choice(x, "mode", "auto, relational, native", &mode, err));
    TRY(read_choice(x, "join", "auto, nested-loop, index, merge, hash", &join, err));
    out->union_default_graph = merges;
    out->mode = (trivet_mode)mode;
    out->join = (trivet_join)join;
    TRY(read_timeout(x, &out->timeout, err));
    TRY(parameters_graphs(x, is_update ? "using-graph-uri" : "default-graph-uri",
                          &out->default_graphs, err));
    return parameters_graphs(x, is_update ? "using-named-graph-uri" : "named-graph-uri",
                             &out->named_graphs, err);
}

static trivet_status
bind_parameter(const exchange *x, const form_field *field, trivet_statement *statement,
               trivet_error *err)
{
    const char *name = field->name.data, *variable = name + 1;
    if (strlen(name) != field->name.size || strlen(field->value.data) != field->value.size)
        return error_set(err, TRIVET_INVALID, "the parameter %.100s holds a NUL character", name);

    /* Unbinding is invalid only if the statement has no such variable. */
    trivet_status status = trivet_statement_bind(statement, variable, NULL, err);
    if (status == TRIVET_INVALID && trivet_statement_form(statement) != TRIVET_UPDATE)
        return TRIVET_OK;
    TRY(status);
    if (form_count(&x->parameters, name) > 1)
        return error_set(err, TRIVET_INVALID, "the parameter %.100s is given twice", name);
    status =
        trivet_statement_bind_text(statement, variable, field->value.data, x->server->store, err);
    return status == TRIVET_OK ? status : error_set(err, status, "%.100s: %s", name, err->message);
}

trivet_status
parameters_bind(const exchange *x, trivet_statement *statement, trivet_error *err)
{
    /* Each binding searches the statement's variables, which is slow if both are very many. */
    watch deadline = {.interrupt = &x->client->interrupt, .limit = x->server->options.run.timeout};
    watch_resume(&deadline);
    for (size_t i = 0; i < x->parameters.count; i++) {
        if (!span_starts_with(x->parameters.fields[i].name, SPAN("$")))
            continue;
        TRY(watch_check(&deadline, err));
        TRY(bind_parameter(x, &x->parameters.fields[i], statement, err));
    }
    return TRIVET_OK;
}

static const char *
text_of(const exchange *x, const char *name)
{
    const form_field *field = form_find(&x->parameters, name);
    return field ? field->value.data : NULL;
}

trivet_status
parameters_jsonld_layout(const exchange *x, trivet_jsonld_layout *out, trivet_error *err)
{
    *out = (trivet_jsonld_layout){text_of(x, "context"), text_of(x, "frame"),
                                  .expanded = accept_wants_expanded(x->accept)};
    return parameters_flag(x, "native-types", &out->native_types, err);
}
