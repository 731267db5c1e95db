/* trivet why: proves an inferred triple. */
#include "cli/source.h"
#include "cli/terminal.h"

static int
run_why(int argc, char **argv)
{
    static const char *const formats[] = {"", "table", "json", NULL};
    enum { AS_TABLE = 1, AS_JSON } format = AS_TABLE;
    trivet_store_options opening = {0};
    trivet_run_options running = {0};
    const option options[] = {
        option_choice("format", "NAME", &format, formats, "how to write it"),
        option_timeout(&running.timeout),
        option_memory(&opening.memory),
        {0},
    };
    const char *const *operands = command_parse(&why_command, argc, argv, options).items;

    trivet_store *store;
    trivet_proof *proof = NULL;
    trivet_error err;
    trivet_status status = open_database(operands[0], opening, &store, &err);
    running.interrupt = interrupt_on_signals();
    if (status == TRIVET_OK)
        status = trivet_why(store, operands[1], operands[2], operands[3], &running, &proof, &err);
    if (status == TRIVET_OK) {
        trivet_write_options writing = {.format = format == AS_JSON ? TRIVET_FORMAT_JSON
                                                                    : TRIVET_FORMAT_TABLE};
        const char *report = trivet_proof_report(proof, &writing);
        status = report ? output_write(span_of(report), &err) : out_of_memory(NULL, &err);
    }
    trivet_proof_free(proof);
    trivet_store_close(store);
    return exit_status(status, &err);
}

const command why_command = {
    .name = "why",
    .operands = "DB SUBJECT PREDICATE OBJECT",
    .least = 4,
    .most = 4,
    .summary = "prove an inferred triple from asserted ones",
    .details =
        "The terms are written as in SPARQL, and may use the store's prefixes. A blank node\n"
        "goes by the label that a query shows.",
    .example = "trivet why books.db '<urn:isbn:1>' a schema:CreativeWork",
    .run = run_why,
};
