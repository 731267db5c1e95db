/* Making a failed trial small enough to read. */
#ifndef TESTS_DIFFERENTIAL_SHRINK_H
#define TESTS_DIFFERENTIAL_SHRINK_H

#include "tests/differential/trial.h"

/* Drops settings, tokens and quads for as long as the trial, which has one setting, still fails on
 * a new store, and reports what is left. One that crashes is tried in child processes. False, with
 * no report, if it never fails on a new store. */
bool shrink_and_report(const model *data, unsigned block_size, const trial *failed, bool crashing,
                       buffer *report);

#endif
