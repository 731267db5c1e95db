/* What each format adds to the cost of a query's answer, in CPU time on one thread.
 *
 * usage: writers DB QUERY [RUNS]
 *
 * The baseline steps through the rows, so it has the evaluation and the fetching of text. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/error.h"
#include "base/span.h"

static double
cpu_nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* TRIVET_FORMAT_AUTO steps. */
static trivet_status
consume(trivet_result *result, trivet_format format, trivet_error *err)
{
    static char text[64 << 10];
    const trivet_term *row;
    size_t size;
    if (format != TRIVET_FORMAT_AUTO)
        TRY(trivet_result_set_format(result, &(trivet_write_options){.format = format}, err));
    for (;;)
        TRY(format == TRIVET_FORMAT_AUTO
                ? trivet_result_step(result, &row, err)
                : trivet_result_read(result, text, sizeof text, &size, err));
}

static trivet_status
time_best_run(trivet_store *store, const trivet_statement *statement, trivet_format format,
              long runs, double *best, double *cells, trivet_error *err)
{
    for (long run = 0; run < runs; run++) {
        double started = cpu_nanoseconds();
        trivet_result *result;
        TRY(trivet_query(store, statement, &(trivet_run_options){.threads = 1}, &result, err));
        trivet_status status = consume(result, format, err);
        *cells = (double)MAX(trivet_result_rows(result) * trivet_result_columns(result), 1);
        trivet_result_close(result);
        if (status != TRIVET_DONE)
            return status;
        double taken = cpu_nanoseconds() - started;
        *best = run ? MIN(*best, taken) : taken;
    }
    return TRIVET_OK;
}

static trivet_status
report(trivet_store *store, const trivet_statement *statement, long runs, trivet_error *err)
{
    double baseline = 0, taken = 0, cells = 1;
    TRY(time_best_run(store, statement, TRIVET_FORMAT_AUTO, runs, &baseline, &cells, err));
    printf("%-12s %12s %10s %8s\n", "", "us a query", "ns a cell", "ratio");
    printf("%-12s %12.1f %10.1f\n", "stepping", baseline / 1e3, baseline / cells);
    for (trivet_format f = TRIVET_FORMAT_TABLE; f <= TRIVET_FORMAT_RDFXML; f++)
        if (time_best_run(store, statement, f, runs, &taken, &cells, err) == TRIVET_OK)
            printf("%-12s %12.1f %10.1f %8.2f\n", trivet_format_name(f), taken / 1e3, taken / cells,
                   taken / baseline);
    return TRIVET_OK;
}

int
main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: writers DB QUERY [RUNS]\n", stderr);
        return 2;
    }
    trivet_store *store;
    trivet_statement *statement = NULL;
    trivet_error err;
    trivet_status status = trivet_store_open(argv[1], NULL, &store, &err);
    trivet_prepare_options options = {.prefixes_from = store};
    if (status == TRIVET_OK)
        status = trivet_prepare(argv[2], strlen(argv[2]), &options, &statement, &err);
    if (status == TRIVET_OK)
        status = report(store, statement, argc > 3 ? strtol(argv[3], NULL, 10) : 3, &err);
    if (status != TRIVET_OK)
        fprintf(stderr, "%s\n", err.message);
    trivet_statement_free(statement);
    trivet_store_close(store);
    return status != TRIVET_OK;
}
