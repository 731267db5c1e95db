/* Comparing strategies and showing the outcome, for `compare` and the shell. */
#ifndef CLI_COMPARE_H
#define CLI_COMPARE_H

#include "trivet.h"

/* Answers that disagree are printed, and then reported as a failure. */
trivet_status compare_and_print(trivet_store *store, const trivet_statement *statement,
                                trivet_run_options options, bool json, trivet_error *err);

#endif
