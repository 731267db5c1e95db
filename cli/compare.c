#include "cli/compare.h"

#include "cli/source.h"
#include "cli/terminal.h"

trivet_status
compare_and_print(trivet_store *store, const trivet_statement *statement,
                  trivet_run_options options, bool json, trivet_error *err)
{
    trivet_comparison *comparison;
    TRY(trivet_compare(store, statement, &options, &comparison, err));
    trivet_write_options writing = {json ? TRIVET_FORMAT_JSON : TRIVET_FORMAT_TABLE,
                                    terminal_width(stdout), terminal_has_colour(stdout)};
    const char *report = trivet_comparison_report(comparison, &writing);
    trivet_status status = report ? output_write(span_of(report), err) : out_of_memory(NULL, err);
    if (status == TRIVET_OK && !trivet_comparison_agrees(comparison))
        status = error_set(err, TRIVET_INVALID, "the strategies' answers differ");
    trivet_comparison_free(comparison);
    return status;
}

typedef struct {
    const char *file;
    trivet_strings bindings;
    enum { AS_TABLE, AS_JSON } format;
    trivet_store_options opening;
    trivet_prepare_options preparing;
    trivet_run_options running;
} compare_settings;

static int
compare_on(trivet_store *store, sparql_text *text, compare_settings *s)
{
    s->preparing.prefixes_from = store;
    trivet_statement *statement = sparql_text_prepare(text, s->preparing, s->bindings);
    if (!statement)
        return EXIT_FAILURE;
    if (!s->running.union_default_graph)
        hint_at_named_graphs(store);
    s->running.interrupt = interrupt_on_signals();
    trivet_error err;
    trivet_status status =
        compare_and_print(store, statement, s->running, s->format == AS_JSON, &err);
    trivet_statement_free(statement);
    return exit_status(status, &err);
}

static int
run_compare(int argc, char **argv)
{
    static const char *const formats[] = {"table", "json", NULL};
    compare_settings s = {.running.allow_any_remote = true};
    const option options[] = {
        option_file(&s.file),
        option_choice("format", "NAME", &s.format, formats, "json has the profiled plans too"),
        option_base(&s.preparing.base),
        option_bind(&s.bindings),
        option_seconds("timeout", &s.running.timeout, "the limit for each strategy (default: 10)"),
        option_memory(&s.opening.memory),
        option_threads(&s.running.threads),
        option_union_default_graph(&s.running.union_default_graph),
        {0},
    };
    trivet_strings operands = command_parse(&compare_command, argc, argv, options);
    const char *source = operands.items[0], *given = s.file ? s.file : operands.items[1];
    if (strcmp(source, "-") == 0 && (!given || strcmp(given, "-") == 0))
        command_misused(&compare_command, "standard input cannot hold both the data and the query");

    sparql_text text;
    trivet_store *store = NULL;
    trivet_error err;
    trivet_status status =
        sparql_text_read(&compare_command, operands.items[1], s.file, &text, &err);
    if (status == TRIVET_OK)
        status = open_source(source, s.opening, &store, NULL, &err);
    int outcome = status == TRIVET_OK ? compare_on(store, &text, &s) : exit_status(status, &err);
    trivet_store_close(store);
    sparql_text_free(&text);
    return outcome;
}

const command compare_command = {
    .name = "compare",
    .operands = "SOURCE [QUERY]",
    .least = 1,
    .most = 2,
    .summary = "time a query by each join method, and natively",
    .details =
        "Runs the query on one snapshot by nested-loop, index, merge and hash joins, on the\n"
        "adjacency arrays, and as the automatic mode would, and checks that the answers\n"
        "agree. Each time is the best of a few warm runs.",
    .example =
        "trivet compare people.db 'SELECT (COUNT(*) AS ?n) { ?a foaf:knows/foaf:knows ?b }'\n"
        "trivet compare people.db --file friends.rq --timeout 2 --format json",
    .run = run_compare,
};
