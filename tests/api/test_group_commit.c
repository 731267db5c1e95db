/* Updates that wait together share a commit, and still behave as if each had its own. */
#include "tests/support/public_api.h"

#include <pthread.h>
#include <sched.h>

#define CROSS_PRODUCT                                                                              \
    "VALUES ?a {0 1 2 3 4 5 6 7 8 9} VALUES ?b {0 1 2 3 4 5 6 7 8 9} "                             \
    "VALUES ?c {0 1 2 3 4 5 6 7 8 9} VALUES ?d {0 1 2 3 4 5 6 7 8 9} "                             \
    "VALUES ?e {0 1 2 3 4 5 6 7 8 9} VALUES ?f {0 1 2 3 4 5 6 7 8 9} "

/* The fields are in the order in which the tests give them. */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding)
typedef struct {
    const char *update;
    trivet_status expected;
    trivet_changes expected_changes;
    double timeout;

    trivet_store *db;
    trivet_statement *statement;
    pthread_t thread;
    trivet_status status;
    trivet_changes changes;
} client;

static atomic_uint waits;

static void
count_wait(void *context)
{
    (void)context;
    waits++;
}

static void *
run_client(void *context)
{
    client *c = context;
    trivet_error err;
    c->status = trivet_update(c->db, c->statement, &(trivet_run_options){.timeout = c->timeout},
                              &c->changes, &err);
    return NULL;
}

/* Lines the clients up behind an open transaction, and returns the number of commits they make. */
static uint64_t
run_in_order(trivet_store *db, client *clients, size_t count)
{
    trivet_txn *blocker;
    trivet_store_stats before, after;
    MUST(trivet_store_get_stats(db, &before, &err));
    MUST(trivet_txn_begin(db, NULL, &blocker, &err));
    waits = 0;
    for (size_t i = 0; i < count; i++) {
        clients[i].db = db;
        clients[i].statement = api_prepare(db, clients[i].update);
        assert_int_equal(pthread_create(&clients[i].thread, NULL, run_client, &clients[i]), 0);
        while (waits <= i)
            sched_yield();
    }
    for (size_t i = 0; i < count; i++)
        if (clients[i].timeout > 0)
            pthread_join(clients[i].thread, NULL);
    trivet_txn_free(blocker);
    FOR_EACH (c, clients, count) {
        if (c->timeout <= 0)
            pthread_join(c->thread, NULL);
        trivet_statement_free(c->statement);
        assert_int_equal(c->status, c->expected);
        assert_int_equal(c->changes.added, c->expected_changes.added);
        assert_int_equal(c->changes.removed, c->expected_changes.removed);
    }
    MUST(trivet_store_check(db, NULL, &err));
    MUST(trivet_store_get_stats(db, &after, &err));
    return after.commit - before.commit;
}

static trivet_store *
open_store(void **state)
{
    trivet_store *db;
    trivet_store_options options = {.access = TRIVET_CREATE, .on_wait = count_wait};
    MUST(trivet_store_open(test_path(state, "x.db"), &options, &db, &err));
    MUST(api_update(db, "INSERT DATA { <urn:s> <urn:n> 0 }", NULL, &err));
    return db;
}

static void
assert_values(trivet_store *db, const char *csv)
{
    assert_reads_as(api_query(db, "SELECT ?o { ?s ?p ?o } ORDER BY ?o", NULL), TRIVET_FORMAT_CSV,
                    csv);
    trivet_store_close(db);
}

static void
each_update_sees_those_before_it(void **state)
{
    trivet_store *db = open_store(state);
    client clients[20];
    for (size_t i = 0; i < COUNT_OF(clients); i++)
        clients[i] = (client){"DELETE { ?s ?p ?n } INSERT { ?s ?p ?m } "
                              "WHERE { ?s ?p ?n BIND(?n + 1 AS ?m) }",
                              .expected_changes = {1, 1}};
    assert_true(run_in_order(db, clients, COUNT_OF(clients)) < COUNT_OF(clients));
    assert_values(db, "o\r\n20\r\n");
}

static void
each_update_counts_its_own_changes(void **state)
{
    trivet_store *db = open_store(state);
    client clients[] = {
        {"INSERT DATA { <urn:s> <urn:n> 0, 1, 2 }", .expected_changes = {2, 0}},
        {"INSERT DATA { <urn:s> <urn:n> 2, 3 }", .expected_changes = {1, 0}},
        {"DELETE DATA { <urn:s> <urn:n> 0, 2, 9 }", .expected_changes = {0, 2}},
        {"INSERT DATA { GRAPH <urn:g> { <urn:s> <urn:n> 4 } }", .expected_changes = {1, 0}},
        {"DELETE DATA { GRAPH <urn:g> { <urn:s> <urn:n> 4 } }", .expected_changes = {0, 1}},
        {.update = "DROP GRAPH <urn:g>"},
    };
    run_in_order(db, clients, COUNT_OF(clients));
    assert_values(db, "o\r\n1\r\n3\r\n");
}

static void
a_failed_slow_or_impatient_update_disturbs_no_other(void **state)
{
    trivet_store *db = open_store(state);
    client clients[] = {
        {"INSERT DATA { <urn:s> <urn:n> 1 }", .expected = TRIVET_TIMEOUT, .timeout = 0.2},
        {"INSERT DATA { <urn:s> <urn:n> 2 }", .expected_changes = {1, 0}},
        {"INSERT DATA { <urn:s> <urn:n> 3 } ; DROP GRAPH <urn:no>", .expected = TRIVET_NOT_FOUND},
        {"INSERT DATA { <urn:s> <urn:n> 4 }", .expected_changes = {1, 0}},
        {"INSERT DATA { <urn:s> <urn:n> 5 }", .expected = TRIVET_TIMEOUT, .timeout = 0.001},
        {"INSERT { <urn:s> <urn:n> 6 } WHERE { " CROSS_PRODUCT
         "FILTER(MD5(CONCAT(STR(?a + ?b + ?c), STR(?d + ?e + ?f))) != '') }",
         .expected_changes = {1, 0}},
        {"INSERT DATA { <urn:s> <urn:n> 7 }", .expected_changes = {1, 0}},
    };
    run_in_order(db, clients, COUNT_OF(clients));
    assert_values(db, "o\r\n0\r\n2\r\n4\r\n6\r\n7\r\n");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        FOLDER_TEST(each_update_sees_those_before_it),
        FOLDER_TEST(each_update_counts_its_own_changes),
        FOLDER_TEST(a_failed_slow_or_impatient_update_disturbs_no_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
