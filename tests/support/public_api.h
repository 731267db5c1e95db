/* Shorthand for cmocka tests that go through trivet.h. Anything unexpected fails the test. */
#ifndef TESTS_SUPPORT_PUBLIC_API_H
#define TESTS_SUPPORT_PUBLIC_API_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/buffer.h"

/* For the calls inside these two. */
extern trivet_error api_error;

#define assert_done(call) assert_outcome((call), TRIVET_OK, "")
/* The message must hold `words`. */
#define assert_outcome(call, status, words) check_outcome((call), (status), (words), __LINE__)
void check_outcome(trivet_status got, trivet_status wanted, const char *words, int line);

/* A temporary store. The TriG may use : for http://e/, and xsd:. */
trivet_store *api_store(const char *trig);
/* May leave the store's prefixes undeclared. */
trivet_statement *api_prepare(trivet_store *store, const char *sparql);
trivet_result *api_query(trivet_store *store, const char *sparql,
                         const trivet_run_options *options);
trivet_status api_update(trivet_store *store, const char *sparql,
                         const trivet_run_options *options);
/* Reads the result in small and uneven parts, and closes it. The text ends in a NUL. */
trivet_status api_read(trivet_result *result, trivet_write_options options, buffer *out);
void assert_reads_as(trivet_result *result, trivet_format format, const char *wanted);

#endif
