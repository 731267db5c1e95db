/* Times reasoning or validation on the terms that Jena has in bench/race/: in a process that is
 * running already, with the inputs loaded in temporary stores, whose commits are not synced. Prints
 * the seconds of the best run. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/span.h"
#include "base/watch.h"

#define USAGE "usage: warm_call RUNS DATA rdfs|owl-rl\n       warm_call RUNS DATA SHAPES REPORT\n"

static trivet_error err;

static void
check(trivet_status status)
{
    if (status != TRIVET_OK && status != TRIVET_DONE) {
        fprintf(stderr, "warm_call: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static trivet_store *
loaded(const char *path)
{
    trivet_store *db;
    check(trivet_store_open(NULL, NULL, &db, &err));
    check(trivet_load(db, &(trivet_input){.path = path}, 1, NULL, NULL, &err));
    return db;
}

static void
validate(trivet_store *db, trivet_store *shapes, const char *report_path)
{
    trivet_result *report;
    check(trivet_validate(db, &(trivet_validate_options){.shapes = shapes}, NULL, NULL, &report,
                          &err));
    check(trivet_result_set_format(
        report, &(trivet_write_options){.format = TRIVET_FORMAT_NTRIPLES}, &err));
    FILE *out = fopen(report_path, "w");
    check(out ? TRIVET_OK : error_errno(&err, "%s", report_path));
    static char text[1 << 16];
    for (trivet_status status = TRIVET_OK; status == TRIVET_OK;) {
        size_t size;
        check(status = trivet_result_read(report, text, sizeof text, &size, &err));
        check(fwrite(text, 1, size, out) == size ? TRIVET_OK
                                                 : error_errno(&err, "%s", report_path));
    }
    check(fclose(out) == 0 ? TRIVET_OK : error_errno(&err, "%s", report_path));
    trivet_result_close(report);
}

int
main(int argc, char **argv)
{
    long runs = argc == 4 || argc == 5 ? strtol(argv[1], NULL, 10) : 0;
    if (runs < 1) {
        fputs(USAGE, stderr);
        return 2;
    }
    trivet_store *shapes = argc == 5 ? loaded(argv[3]) : NULL;
    double best = INFINITY;
    for (; runs > 0; runs--) {
        trivet_store *db = loaded(argv[2]);
        double start = clock_seconds();
        if (shapes)
            validate(db, shapes, argv[4]);
        else
            check(trivet_store_set_rules(db, &(trivet_rule_source){.name = argv[3]}, 1, 0, NULL,
                                         &err));
        best = MIN(best, clock_seconds() - start);
        trivet_store_close(db);
    }
    trivet_store_close(shapes);
    printf("%f\n", best);
    return 0;
}
