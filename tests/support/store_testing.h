/* What the tests of store/ share: checked calls, seeded numbers and a folder for each test. */
#ifndef TESTS_SUPPORT_STORE_TESTING_H
#define TESTS_SUPPORT_STORE_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "api/store_modules.h"
#include "base/buffer.h"
#include "base/hash.h"
#include "store/store.h"

/* The call names its error `err`. The abort only tells analysers that cmocka does not return. */
#define MUST(call)                                                                                 \
    do {                                                                                           \
        trivet_error err;                                                                          \
        if ((call) != TRIVET_OK) {                                                                 \
            fail_msg("%s: %s", #call, err.message);                                                \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define MUST_FAIL(call, status, words)                                                             \
    do {                                                                                           \
        trivet_error err = {0};                                                                    \
        assert_int_equal((call), (status));                                                        \
        if (!strstr(err.message, (words)))                                                         \
            fail_msg("\"%s\" lacks \"%s\"", err.message, (words));                                 \
    } while (0)

static inline uint64_t
random_below(uint64_t *seed, uint64_t bound)
{
    *seed += 0x9e3779b97f4a7c15U;
    return hash_word(hash_word(0, *seed), 1) % (bound ? bound : 1);
}

/* A test with an empty folder of its own, which is removed afterwards. */
#define FOLDER_TEST(test)                                                                          \
    cmocka_unit_test_setup_teardown(test, test_folder_make, test_folder_remove)
int test_folder_make(void **state);
int test_folder_remove(void **state);
/* A path in that folder, valid until the test ends. */
const char *test_path(void **state, const char *name);
buffer read_whole_file(const char *path);
void write_whole_file(const char *path, span contents);
/* $TRIVET_TEST_ROUNDS, for a longer run of a seeded test. */
unsigned test_rounds(unsigned usual);

uint64_t size_of(const char *path);
size_t files_in_folder(void **state);
/* Runs SQL on a file, through SQLite's own VFS. */
void run_sql(const char *path, const char *sql);

/* Opens a store that also knows the tests' back end and index. */
trivet_status test_store_open(const char *location, const store_options *options, store **out,
                              trivet_error *err);
/* The same, with small blocks. */
store *open_test_store(const char *location, trivet_access access);

typedef enum { ON_FILE, TEMPORARY, IN_MEMORY, BACK_END_COUNT } test_back_end;
/* With $TRIVET_TEST_BUCKET, a bucket stands in for the file. */
const char *test_location(void **state, test_back_end back_end, const char *name);

txn *must_begin_write(store *s);
/* Frees the transaction too. */
void must_commit(txn *t);

/* Inserts or deletes distinct quads, each made from its number. */
trivet_status change_numbers(txn *t, unsigned first, unsigned count, bool add, trivet_error *err);
/* A hash of the latest snapshot's quads as text, read through every order. */
trivet_status store_digest(store *s, uint64_t *digest, trivet_error *err);

/* The same, for calls that must succeed. */
void commit_numbers(store *s, unsigned first, unsigned count, bool add);
uint64_t digest_of_store(store *s);
/* These take `count` for the numbered quads from 0 on. */
uint64_t digest_of_numbers(unsigned count);
const char *make_store(void **state, const char *name, unsigned count);
void assert_numbers(const char *path, unsigned count);

#endif
