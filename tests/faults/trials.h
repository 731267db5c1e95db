/* What the tests of faults share: which trials to run, and digests of answers and stores. */
#ifndef TESTS_FAULTS_TRIALS_H
#define TESTS_FAULTS_TRIALS_H

#include "tests/support/store_testing.h"

/* Whether $TRIVET_EVERY_FAULT asks for the long run. */
bool trials_are_exhaustive(void);
/* Picks about `wanted` of `total` trials, always the same ones for a seed. */
bool trial_is_sampled(uint64_t *seed, size_t wanted, size_t total);
/* The same, times $TRIVET_TEST_ROUNDS; all of them in the long run. */
bool trial_is_due(uint64_t *seed, size_t wanted, size_t total);

/* Requests may use : for http://e/, and xsd:. */
trivet_status trial_prepare(const char *sparql, trivet_statement **out, trivet_error *err);
trivet_status trial_update(trivet_store *db, const char *sparql, const trivet_run_options *options,
                           trivet_error *err);
/* TriG of so many made-up things from `first` on, with every kind of term, and named graphs. */
void trial_put_things(buffer *out, unsigned first, unsigned count);
trivet_status trial_load(trivet_store *db, span trig, const trivet_load_options *options,
                         trivet_error *err);

/* These add to *digest. It ignores the order of lines and the numbers of blank nodes. */
void digest_text(span text, uint64_t *digest);
/* Closes the result. */
trivet_status digest_result(trivet_result *result, trivet_format format, uint64_t *digest,
                            trivet_error *err);
trivet_status digest_query(trivet_store *db, const char *sparql, const trivet_run_options *options,
                           trivet_format format, uint64_t *digest, trivet_error *err);
/* Sets it, from the quads and the names of the graphs. */
trivet_status digest_store(trivet_store *db, uint64_t *digest, trivet_error *err);
/* Of a store that passes its check. */
trivet_status digest_checked_store(trivet_store *db, uint64_t *digest, trivet_error *err);

/* Removes a store and the files beside it. */
void remove_store(const char *path);

#endif
