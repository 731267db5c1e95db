#include "cli/compare.h"

#include "cli/query.h"
#include "cli/source.h"
#include "cli/terminal.h"
#include "cli/why_empty.h"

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
    query_job job;
    enum { AS_TABLE, AS_JSON } format;
} compare_settings;

static trivet_status
answer(const query_job *job, trivet_store *store, const trivet_statement *statement,
       trivet_error *err)
{
    bool json = ((const compare_settings *)job)->format == AS_JSON;
    why_empty_remark(store, statement, &job->running, false, NULL);
    return compare_and_print(store, statement, job->running, json, err);
}

static int
run_compare(int argc, char **argv)
{
    static const char *const formats[] = {"table", "json", NULL};
    compare_settings s = {.job.answer = answer};
    const option options[] = {
        option_file(&s.job.file),
        option_choice("format", "NAME", &s.format, formats, "json has the profiled plans too"),
        option_base(&s.job.preparing.base),
        option_bind(&s.job.bindings),
        option_seconds("timeout", &s.job.running.timeout,
                       "the limit for each strategy (default: 10)"),
        option_memory(&s.job.opening.memory),
        option_threads(&s.job.running.threads),
        option_union_default_graph(&s.job.running.union_default_graph),
        option_no_inference(),
        {0},
    };
    trivet_strings operands = command_parse(&compare_command, argc, argv, options);
    return query_job_run(&s.job, &compare_command, operands);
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
