#include "cli/query.h"

#include <math.h>

#include "base/watch.h"
#include "cli/result_output.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "cli/why_empty.h"

static trivet_status
print_plan(trivet_result *result, bool json, trivet_error *err)
{
    const char *plan = trivet_result_plan(result, json ? TRIVET_FORMAT_JSON : TRIVET_FORMAT_TABLE);
    if (!plan)
        return out_of_memory(NULL, err);
    return output_lines(plan, err);
}

static void
print_traffic(trivet_store *store)
{
    trivet_traffic t;
    if (trivet_store_get_traffic(store, &t))
        printf("Since opening: %s request%s in %s round trip%s, %s received; chunks: %s fetched, "
               "%s from disk, %s hit%s in memory\n",
               spell_count(t.requests).text, plural(t.requests), spell_count(t.round_trips).text,
               plural(t.round_trips), spell_bytes(t.bytes_received).text,
               spell_count(t.misses).text, spell_count(t.disk_hits).text,
               spell_count(t.memory_hits).text, plural(t.memory_hits));
}

/* The result is formatted and discarded, so that the total time is that of a real run. */
static trivet_status
print_profile(trivet_result *result, trivet_format format, double started, trivet_error *err)
{
    trivet_error failure;
    bool json = format == TRIVET_FORMAT_JSON;
    trivet_status status =
        discard_result(result, format == TRIVET_FORMAT_AUTO ? TRIVET_FORMAT_TSV : format, &failure);
    double elapsed = clock_seconds() - started;
    /* The profile is printed after a timeout too, when it is most useful. */
    if (status == TRIVET_OK || status == TRIVET_TIMEOUT || status == TRIVET_CANCELLED)
        TRY(print_plan(result, json, err));
    uint64_t rows = trivet_result_rows(result);
    if (status != TRIVET_OK)
        *err = failure;
    else if (!json)
        printf("%s row%s in %s\n", spell_count(rows).text, plural(rows),
               spell_seconds(elapsed).text);
    return status;
}

trivet_status
query_and_print(trivet_store *store, const trivet_statement *statement, trivet_run_options options,
                query_view view, trivet_format format, const char *how_to_ask, trivet_error *err)
{
    bool json = format == TRIVET_FORMAT_JSON;
    if (view == SHOW_WHY_EMPTY)
        return why_empty_print(store, statement, &options, json, err);
    double started = clock_seconds();
    trivet_result *result;
    options.profile = view == SHOW_PROFILE;
    TRY(trivet_query(store, statement, &options, &result, err));
    result_summary summary = {0};
    bool shows_result = view == SHOW_RESULT || view == SHOW_STREAM;
    trivet_layout layout = view == SHOW_STREAM ? TRIVET_LAYOUT_STREAM : TRIVET_LAYOUT_SORTED;
    trivet_status status = shows_result
                               ? output_result(store, result, format, layout, &summary, err)
                           : view == SHOW_PLAN ? print_plan(result, json, err)
                                               : print_profile(result, format, started, err);
    if (status == TRIVET_OK && view == SHOW_PROFILE && !json)
        print_traffic(store);
    if (!shows_result)
        trivet_result_close(result);
    if (status == TRIVET_OK && how_to_ask)
        why_empty_remark(store, statement, &options, summary.found_nothing, how_to_ask);
    return status;
}

static int
prepare_and_answer(query_job *job, trivet_store *store, sparql_text *text)
{
    /* The store was opened for this query, so its head is as fresh as the query needs. */
    trivet_store_set_staleness(store, INFINITY);
    job->preparing.prefixes_from = store;
    trivet_statement *statement = sparql_text_prepare(text, job->preparing, job->bindings);
    if (!statement)
        return EXIT_FAILURE;
    job->running.interrupt = interrupt_on_signals();
    trivet_error err;
    trivet_status status = job->answer(job, store, statement, &err);
    trivet_statement_free(statement);
    return exit_status(status, &err);
}

int
query_job_run(query_job *job, const command *caller, trivet_strings operands)
{
    const char *source = operands.items[0], *given = job->file ? job->file : operands.items[1];
    if (strcmp(source, "-") == 0 && (!given || strcmp(given, "-") == 0))
        command_misused(caller, "standard input cannot hold both the data and the query");
    job->running.allow_any_remote = true;

    sparql_text text;
    trivet_store *store = NULL;
    trivet_error err;
    trivet_status status = sparql_text_read(caller, operands.items[1], job->file, &text, &err);
    if (status == TRIVET_OK)
        status = open_source(source, job->preparing.base, job->opening, &store, NULL, &err);
    int outcome =
        status == TRIVET_OK ? prepare_and_answer(job, store, &text) : exit_status(status, &err);
    trivet_store_close(store);
    sparql_text_free(&text);
    return outcome;
}

typedef struct {
    query_job job;
    trivet_format format;
    bool stream, explain, profile, why_empty;
} query_settings;

static trivet_status
answer(const query_job *job, trivet_store *store, const trivet_statement *statement,
       trivet_error *err)
{
    const query_settings *s = (const query_settings *)job;
    query_view view = s->explain     ? SHOW_PLAN
                      : s->profile   ? SHOW_PROFILE
                      : s->why_empty ? SHOW_WHY_EMPTY
                      : s->stream    ? SHOW_STREAM
                                     : SHOW_RESULT;
    return query_and_print(store, statement, job->running, view, s->format, "--why-empty", err);
}

static int
run_query(int argc, char **argv)
{
    query_settings s = {.job.answer = answer};
    const option options[] = {
        option_file(&s.job.file),
        option_choice("format", "NAME", &s.format, format_names, "how to write the result"),
        option_stream(&s.stream),
        option_base(&s.job.preparing.base),
        option_bind(&s.job.bindings),
        option_mode(&s.job.running.mode),
        option_choice("join", "METHOD", &s.job.running.join, join_names, "force a join method"),
        option_flag("explain", &s.explain, "show the plan with its estimates; run nothing"),
        option_flag("profile", &s.profile, "run it, and show each operator's rows, time and work"),
        option_flag("why-empty", &s.why_empty, "say why it finds nothing, and try to correct it"),
        option_timeout(&s.job.running.timeout),
        option_memory(&s.job.opening.memory),
        option_threads(&s.job.running.threads),
        option_union_default_graph(&s.job.running.union_default_graph),
        option_no_inference(),
        option_context(),
        option_frame(),
        option_native_types(),
        option_expanded(),
        option_context_map(),
        {0},
    };
    trivet_strings operands = command_parse(&query_command, argc, argv, options);
    jsonld_settle_format(&query_command, &s.format, &s.job.running);
    if (s.explain + s.profile + s.why_empty > 1)
        command_misused(&query_command, "choose one of --explain, --profile and --why-empty");
    if (s.job.running.join != TRIVET_JOIN_AUTO && s.job.running.mode == TRIVET_MODE_NATIVE)
        command_misused(&query_command, "--join is for the relational mode, not for --mode native");
    return query_job_run(&s.job, &query_command, operands);
}

const command query_command = {
    .name = "query",
    .operands = "SOURCE [QUERY]",
    .least = 1,
    .most = 2,
    .summary = "answer a SPARQL query",
    .details = "SOURCE is a store, or an RDF file. Without QUERY or --file, the query is read\n"
               "from standard input. It may use the prefixes of the loaded files, and rdf,\n"
               "rdfs, xsd and owl, without declaring them. The result is a table on a terminal;\n"
               "in a pipe it is tsv, or nquads for CONSTRUCT and DESCRIBE.",
    .example = "trivet query books.ttl 'SELECT * { ?s ?p ?o } LIMIT 10'\n"
               "trivet query books.db --file by-author.rq --bind name='\"Ada\"' --format csv",
    .run = run_query,
};
