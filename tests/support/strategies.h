/* Checking a query's answer under every mode and join method. */
#ifndef TESTS_SUPPORT_STRATEGIES_H
#define TESTS_SUPPORT_STRATEGIES_H

#include "tests/support/grid.h"

typedef struct {
    span text;
    const char *base;
    trivet_run_options options; /* All but the mode and the join. */
    trivet_format format;       /* In which the answer is written and read back. */
    const grid *wanted;
    grid_matching matching; /* Made `ordered` by an ORDER BY on the outermost SELECT. */
} query_check;

trivet_status check_every_strategy(trivet_store *store, query_check check, trivet_error *err);
/* Prepares and runs an update. */
trivet_status run_update_text(trivet_store *store, span text, const char *base, trivet_error *err);

#endif
