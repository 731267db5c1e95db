/* `trivet path`: a query of the shortest-path service. The user's terms reach it as bindings, or
 * after the parser has read them, never as raw text. */
#include "cli/result_output.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "rdf/iri.h"
#include "rdf/write_term.h"

static const char *const direction_names[] = {"forward", "backward", "both", NULL};

typedef struct {
    const char *from, *to, *graph;
    trivet_strings via, except;
    enum { FORWARD, BACKWARD, BOTH } direction;
    unsigned max_length;
    bool all;
    trivet_format format;
    trivet_store_options opening;
    trivet_run_options running;
} path_settings;

/* A URL may go without its angle brackets, which a shell would want quoted. */
static trivet_status
bind_operand(trivet_store *store, trivet_statement *statement, const char *variable,
             const char *operand, trivet_error *err)
{
    const char *colon = strchr(operand, ':');
    if (iri_is_absolute(span_of(operand)) && strncmp(colon, "://", 3) == 0) {
        term iri = term_iri(span_of(operand));
        return trivet_statement_bind(statement, variable, &iri, err);
    }
    return trivet_statement_bind_text(statement, variable, operand, store, err);
}

/* Runs a query of ?operand. *out stays valid while the result is open, which the caller closes. */
static trivet_status
ask_about(trivet_store *store, span text, const char *operand, trivet_result **result,
          const term **out, trivet_error *err)
{
    trivet_statement *statement;
    TRY(trivet_prepare(text.data, text.size, NULL, &statement, err));
    trivet_status status = bind_operand(store, statement, "operand", operand, err);
    if (status == TRIVET_OK)
        status = trivet_query(store, statement, NULL, result, err);
    trivet_statement_free(statement);
    return status == TRIVET_OK ? trivet_result_step(*result, out, err) : status;
}

static trivet_status
write_iri(trivet_store *store, const char *operand, buffer *out, trivet_error *err)
{
    trivet_result *result = NULL;
    const term *iri;
    trivet_status status =
        ask_about(store, SPAN("SELECT (?operand AS ?term) {}"), operand, &result, &iri, err);
    if (status == TRIVET_OK && iri->kind != TRIVET_IRI)
        status = error_set(err, TRIVET_INVALID, "%.200s is not an IRI", operand);
    if (status == TRIVET_OK)
        write_ntriples_term(out, iri);
    trivet_result_close(result);
    return status;
}

/* Fails unless the node occurs in the data. A misspelled node would otherwise look unconnected. */
static trivet_status
require_stored(trivet_store *store, const char *operand, trivet_error *err)
{
    span occurs = SPAN("ASK { { ?operand ?p ?o } UNION { ?s ?p ?operand } UNION "
                       "{ GRAPH ?g { { ?operand ?p ?o } UNION { ?s ?p ?operand } } } }");
    trivet_result *result = NULL;
    const term *answer;
    trivet_status status = ask_about(store, occurs, operand, &result, &answer, err);
    if (status == TRIVET_OK && !span_equal(answer->text, SPAN("true")))
        status = error_set(err, TRIVET_NOT_FOUND, "%.200s is no subject or object in this data",
                           operand);
    trivet_result_close(result);
    return status;
}

static trivet_status
write_predicates(trivet_store *store, const char *property, trivet_strings operands, buffer *out,
                 trivet_error *err)
{
    for (size_t i = 0; i < operands.count; i++) {
        buffer_printf(out, " ; <urn:trivet:shortest-path:%s> ", property);
        TRY(write_iri(store, operands.items[i], out, err));
    }
    return TRIVET_OK;
}

/* Writes the query with full IRIs, as a prefix declared here would hide the store's of that name.
 */
static trivet_status
write_query(trivet_store *store, const path_settings *s, buffer *out, trivet_error *err)
{
    static const char *const variables[] = {"from",    "to",        "path",  "step",
                                            "subject", "predicate", "object"};
    buffer_printf(out, "SELECT %s ?step ?subject ?predicate ?object", s->all ? "?path" : "");
    if (s->graph) {
        buffer_puts(out, " FROM ");
        TRY(write_iri(store, s->graph, out, err));
    }
    buffer_printf(out,
                  " { BIND(?first AS ?from) BIND(?last AS ?to) SERVICE <urn:trivet:shortest-path> {"
                  " [] <urn:trivet:shortest-path:direction> '%s'"
                  " ; <urn:trivet:shortest-path:maxLength> %u"
                  " ; <urn:trivet:shortest-path:all> %s",
                  direction_names[s->direction], s->max_length, s->all ? "true" : "false");
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        buffer_printf(out, " ; <urn:trivet:shortest-path:%s> ?%s", variables[i], variables[i]);
    TRY(write_predicates(store, "via", s->via, out, err));
    TRY(write_predicates(store, "except", s->except, out, err));
    buffer_puts(out, " } }");
    return buffer_status(out, err);
}

static trivet_status
print_paths(trivet_store *store, trivet_statement *statement, const path_settings *s,
            trivet_error *err)
{
    TRY(require_stored(store, s->from, err));
    TRY(require_stored(store, s->to, err));
    TRY(bind_operand(store, statement, "first", s->from, err));
    TRY(bind_operand(store, statement, "last", s->to, err));
    trivet_result *result;
    TRY(trivet_query(store, statement, &s->running, &result, err));
    result_summary steps;
    TRY(output_result(store, result, s->format, TRIVET_LAYOUT_STREAM, &steps, err));
    if (!steps.rows)
        say("trivet: no path of one step or more leads from %s to %s%s", s->from, s->to,
            s->max_length != UINT_MAX ? " within --max-length"
            : s->direction == BOTH    ? ""
                                      : "; --direction both follows triples either way");
    return TRIVET_OK;
}

static trivet_status
find_paths(trivet_store *store, path_settings *s, trivet_error *err)
{
    if (!s->running.union_default_graph && !s->graph)
        hint_at_named_graphs(store);
    s->running.interrupt = interrupt_on_signals();
    buffer text = {0};
    trivet_statement *statement = NULL;
    trivet_status status = write_query(store, s, &text, err);
    if (status == TRIVET_OK)
        status = trivet_prepare(text.data, text.size, NULL, &statement, err);
    if (status == TRIVET_OK) {
        trivet_statement_set_inference(statement, inference_is_wanted());
        status = print_paths(store, statement, s, err);
    }
    trivet_statement_free(statement);
    buffer_free(&text);
    return status;
}

static int
run_path(int argc, char **argv)
{
    path_settings s = {.max_length = UINT_MAX};
    const option options[] = {
        option_list("via", "PREDICATE", &s.via, "follow only this predicate; may be repeated"),
        option_list("except", "PREDICATE", &s.except, "never follow this one; may be repeated"),
        option_choice("direction", "WAY", &s.direction, direction_names, "how to cross triples"),
        option_number("max-length", &s.max_length, "the greatest number of steps"),
        option_flag("all", &s.all, "show every shortest path"),
        option_text("graph", "IRI", &s.graph, "search this named graph"),
        option_choice("format", "NAME", &s.format, format_names, "how to write the steps"),
        option_mode(&s.running.mode),
        option_timeout(&s.running.timeout),
        option_memory(&s.opening.memory),
        option_union_default_graph(&s.running.union_default_graph),
        option_no_inference(),
        {0},
    };
    trivet_strings operands = command_parse(&path_command, argc, argv, options);
    s.from = operands.items[1];
    s.to = operands.items[2];

    trivet_store *store = NULL;
    trivet_error err;
    trivet_status status = open_source(operands.items[0], NULL, s.opening, &store, NULL, &err);
    if (status == TRIVET_OK)
        status = find_paths(store, &s, &err);
    trivet_store_close(store);
    return exit_status(status, &err);
}

const command path_command = {
    .name = "path",
    .operands = "SOURCE FROM TO",
    .least = 3,
    .most = 3,
    .summary = "show a shortest path between two nodes",
    .details =
        "Prints a row for each step. FROM, TO and predicates are written as in SPARQL, with\n"
        "the prefixes of the loaded files; a URL needs no angle brackets.",
    .example = "trivet path people.ttl ex:ada ex:grace --via foaf:knows --direction both\n"
               "trivet path people.db http://example.org/ada '\"Grace\"' --all --max-length 4",
    .run = run_path,
};
