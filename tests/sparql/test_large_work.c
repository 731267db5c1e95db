/* Operators on more rows than the differential tests have: dense and sparse keys, hubs, several
 * threads, too little memory, and very long queries. Every answer is known from arithmetic. */
#include "tests/support/public_api.h"

#include <unistd.h>

#include "store/sqlite/file_io.h"

enum { NODES = 60000, STEP = 7919 };

/* :next is a permutation, :mod has 1,000 values, :far is sparse, and :hub has one value. */
static int
open_store(void **state)
{
    buffer data = {0};
    for (long i = 0; i < NODES; i++)
        buffer_printf(&data, ":n%ld :next :n%ld ; :id %ld ; :mod %ld ; :far %ld ; :hub :n0 .\n", i,
                      (i * STEP + 1) % NODES, i, i % 1000, i * 1000003);
    buffer_puts(&data, ":loop :self :loop .");
    *state = api_store(buffer_string(&data));
    buffer_free(&data);
    return 0;
}

static long
number_in(const trivet_term *cell)
{
    char digits[32] = {0};
    memcpy(digits, cell->text.data, MIN(cell->text.size, sizeof digits - 1));
    return strtol(digits, NULL, 10);
}

static void
check_number(void **state, trivet_run_options options, const char *sparql, long wanted)
{
    trivet_result *result = api_query(*state, sparql, &options);
    const trivet_term *row;
    trivet_error err;
    if (trivet_result_step(result, &row, &err) != TRIVET_OK) {
        fail_msg("%.300s\nfails: %s", sparql, err.message);
        abort();
    }
    if (number_in(row) != wanted)
        fail_msg("%.300s\ngives %ld, not %ld", sparql, number_in(row), wanted);
    trivet_result_close(result);
}

static void
test_every_method_agrees_on_dense_sparse_and_skewed_keys(void **state)
{
    static const trivet_join methods[] = {TRIVET_JOIN_AUTO, TRIVET_JOIN_INDEX, TRIVET_JOIN_MERGE,
                                          TRIVET_JOIN_HASH};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        trivet_run_options options = {.join = methods[i], .threads = 1 + i % 3};
        check_number(state, options, "SELECT (SUM(?i) AS ?n) { ?a :next ?b . ?b :id ?i }",
                     (long)NODES * (NODES - 1) / 2);
        check_number(state, options,
                     "SELECT (COUNT(DISTINCT ?k) AS ?n) { ?a :hub ?h . ?b :hub ?h ; :mod ?m . ?c "
                     ":id ?m ; :far ?k . ?a :id 1 }",
                     1000);
        check_number(state, options, "SELECT (COUNT(*) AS ?n) { ?a :mod ?m ; :id ?m }", 1000);
        check_number(state, options, "SELECT (COUNT(*) AS ?n) { ?a :far ?f . ?b :far ?f }", NODES);
        check_number(state, options, "SELECT (COUNT(*) AS ?n) { ?a :mod ?m . ?b :id ?m }", NODES);
        check_number(state, options,
                     "SELECT (COUNT(?b) AS ?n) { ?a :id ?i OPTIONAL { ?b :mod ?i } }", NODES);
        check_number(state, options, "SELECT (COUNT(*) AS ?n) { ?a :id ?i MINUS { ?b :mod ?i } }",
                     NODES - 1000);
        check_number(state, options, "SELECT (COUNT(*) AS ?n) { ?a :mod 7 ; :hub ?h . ?b :hub ?h }",
                     (long)NODES / 1000 * NODES);
    }
}

/* Ties fall by id, and the ids of integers are in their order. The rows come in another. */
static void
test_the_first_few_of_many_ties_are_those_of_a_whole_sort(void **state)
{
    for (unsigned threads = 1; threads <= 2; threads++)
        check_number(state, (trivet_run_options){.threads = threads},
                     "SELECT ?i { ?a :id ?j BIND(60000 - ?j AS ?i) BIND(?j < 59995 AS ?tied) } "
                     "ORDER BY ?tied OFFSET 11 LIMIT 1",
                     12);
}

/* 120,000 distinct rows of ?a ?k, and twice that with repeats. */
#define PAIRS "?a :id ?i VALUES ?k { 1 2 } "
#define REPEATED PAIRS "VALUES ?twice { 1 2 } "
/* 41 characters for each node. */
#define CONCATENATED                                                                               \
    "SELECT (SUM(STRLEN(UCASE(?both))) AS ?n) { SELECT (GROUP_CONCAT(?word) AS ?both) "            \
    "{ ?a :id ?i VALUES ?word { 'twenty-one characters' 'and nineteen others' } } GROUP BY ?a }"

static void
test_threads_share_the_text_of_groups(void **state)
{
    check_number(state, (trivet_run_options){.threads = 4}, CONCATENATED, 41L * NODES);
}

static void
test_operators_spill_under_a_small_budget(void **state)
{
    for (unsigned threads = 1; threads <= 2; threads++) {
        trivet_run_options tight = {.memory = 4 << 20, .threads = threads};
        check_number(state, tight,
                     "SELECT (COUNT(*) AS ?n) { SELECT DISTINCT ?a ?k { " REPEATED "} }",
                     2 * NODES);
        check_number(state, tight,
                     "SELECT (SUM(?c * ?c) AS ?n) { SELECT (COUNT(*) AS ?c) { " REPEATED
                     "} GROUP BY ?a ?k }",
                     8 * NODES);
        check_number(state, tight, "SELECT ?i { " PAIRS "} ORDER BY DESC(?k) ?i OFFSET 61234",
                     1234);
        check_number(state, tight, CONCATENATED, 41L * NODES);
        tight.join = TRIVET_JOIN_HASH;
        check_number(state, tight,
                     "SELECT (COUNT(?f) AS ?n) { ?b :next ?a OPTIONAL { " PAIRS "?a :far ?f } }",
                     2 * NODES);
    }
}

static void
test_distinct_values_and_computed_terms_spill(void **state)
{
    for (unsigned threads = 1; threads <= 2; threads++) {
        trivet_run_options tight = {.memory = 6 << 20, .threads = threads};
        check_number(
            state, tight,
            "SELECT (COUNT(?c) AS ?n) { SELECT (STRLEN(GROUP_CONCAT(?a)) AS ?c) { " REPEATED
            "?a :mod ?m } GROUP BY ?m }",
            1000);
        check_number(state, tight,
                     "SELECT (COUNT(DISTINCT ?i * 2 + ?k) + COUNT(DISTINCT ?a) + SUM(DISTINCT ?k) "
                     "+ COUNT(*) AS ?n) { " REPEATED "}",
                     7 * NODES + 3);
        check_number(
            state, tight,
            "SELECT DISTINCT ?i ?k { " REPEATED "} ORDER BY ?twice DESC(?k) ?i OFFSET 61234", 1234);
        check_number(state, tight,
                     "SELECT (COUNT(DISTINCT CONCAT(STR(?a), '/', STR(?k))) AS ?n) { " REPEATED "}",
                     2 * NODES);
    }
}

static atomic_size_t bytes_read;

static ssize_t
counted_read(int fd, void *data, size_t size, off_t offset)
{
    bytes_read += size;
    return pread(fd, data, size, offset);
}

static void
test_spilled_groups_read_the_dictionary_few_times(void **state)
{
    enum { NAMES = 200000, MEMORY = 8 << 20 };
    buffer data = {0};
    uint64_t seed = 1;
    for (long i = 0; i < NAMES; i++) {
        buffer_printf(&data, "<urn:n%ld> <urn:name> \"", i);
        for (int letter = 0; letter < 40; letter++)
            buffer_put(&data, (char)('a' + random_below(&seed, 26)));
        buffer_puts(&data, "\" .\n");
    }
    const char *path = test_path(state, "names.db");
    trivet_input input = {.data = buffer_span(&data), .format = TRIVET_FORMAT_NTRIPLES};
    trivet_store *db;
    MUST(trivet_store_open(path, &(trivet_store_options){.access = TRIVET_CREATE}, &db, &err));
    MUST(trivet_load(db, &input, 1, NULL, NULL, &err));
    trivet_store_close(db);
    buffer_free(&data);

    system_calls real = file_calls;
    file_calls.pread = counted_read;
    MUST(trivet_store_open(path, &(trivet_store_options){.memory = MEMORY}, &db, &err));
    check_number((void *[]){db}, (trivet_run_options){.threads = 1},
                 "SELECT (COUNT(?m) AS ?n) { SELECT (MIN(?o) AS ?m) { ?s ?p ?o } GROUP BY ?s }",
                 NAMES);
    trivet_store_close(db);
    file_calls = real;
    assert_in_range(bytes_read, 1, 2 * size_of(path));
}

/* 600,000 rows, in which ?h has one value. */
#define HUB_ROWS "{ ?b :hub ?h ; :id ?j VALUES ?k { 0 1 2 3 4 5 6 7 8 9 } BIND(?j + ?k AS ?v) }"

static void
test_a_right_side_that_cannot_be_partitioned_spills(void **state)
{
    static const trivet_join methods[] = {TRIVET_JOIN_HASH, TRIVET_JOIN_MERGE};
    const long sum = 10L * NODES * (NODES - 1) / 2 + 45L * NODES;
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        trivet_run_options tight = {.memory = 8 << 20, .join = methods[i]};
        check_number(state, tight,
                     "SELECT (SUM(?v) AS ?n) { VALUES ?a { :n1 :n2 } OPTIONAL { " HUB_ROWS " } }",
                     2 * sum);
        check_number(
            state, tight,
            "SELECT (SUM(COALESCE(?v, 1)) AS ?n) { VALUES ?h { :n0 :n1 :n0 } OPTIONAL { " HUB_ROWS
            " } }",
            2 * sum + 1);
        check_number(state, tight,
                     "SELECT (COUNT(*) AS ?n) { VALUES ?v { 0 20 -1 UNDEF } OPTIONAL { " HUB_ROWS
                     " } }",
                     1 + 10 + 1 + 10 * NODES);
        check_number(state, tight,
                     "SELECT (COUNT(*) AS ?n) { VALUES ?x { 0 2 3 } OPTIONAL { " HUB_ROWS
                     " FILTER(?v < ?x) } }",
                     1 + 3 + 6);
    }
}

static long
steps_with_little_memory(void **state, const char *sparql, long wanted)
{
    trivet_run_options tight = {.memory = 6 << 20, .threads = 1, .profile = true};
    trivet_result *result = api_query(*state, sparql, &tight);
    const trivet_term *row;
    trivet_error err;
    assert_int_equal(trivet_result_step(result, &row, &err), TRIVET_OK);
    assert_int_equal(number_in(row), wanted);
    assert_int_equal(trivet_result_step(result, &row, &err), TRIVET_DONE);
    long steps = api_profile_total(result, "comparisons");
    trivet_result_close(result);
    return steps;
}

/* A left row that met every block of the right side would be compared once for each. */
static void
test_a_join_on_expressions_is_partitioned(void **state)
{
    assert_in_range(steps_with_little_memory(
                        state,
                        "SELECT (COUNT(*) AS ?n) { ?a :id ?i . ?b :id ?j FILTER(?i + 1 = ?j * 1) }",
                        NODES - 1),
                    1, 3 * NODES);
}

/* The join looks costly enough for a search of all its orders, which takes many megabytes. */
static void
test_the_planner_leaves_memory_for_the_query(void **state)
{
    buffer text = {0};
    buffer_puts(&text, "SELECT (?i - ?i + 1 AS ?one) { ?s0 :hub ?hub . ?other :hub ?hub . ");
    for (int i = 0; i < 10; i++)
        buffer_printf(&text, "?s%d :id ?i . ", i);
    buffer_puts(&text, "}");
    check_number(state, (trivet_run_options){.memory = 16 << 20}, buffer_string(&text), 1);
    buffer_free(&text);
}

static void
test_what_cannot_spill_fails_plainly(void **state)
{
    trivet_result *result = api_query(*state, "SELECT (GROUP_CONCAT(?a) AS ?all) { " REPEATED "}",
                                      &(trivet_run_options){.memory = 2 << 20});
    const trivet_term *row;
    trivet_error err;
    assert_int_equal(trivet_result_step(result, &row, &err), TRIVET_NO_MEMORY);
    assert_non_null(strstr(err.message, "memory limit of 2 MB"));
    trivet_result_close(result);
}

static void
test_the_time_limit_stops_endless_work(void **state)
{
    static const char *const endless[] = {
        "SELECT (SUM(?i * ?j * ?k) AS ?n) { ?a :id ?i . ?b :id ?j . ?c :id ?k }",
        "ASK { ?a :id ?i . ?b :id ?j . ?c :id ?k FILTER(?i + ?j + ?k < 0) }",
        "SELECT * { ?a :id ?i . ?b :id ?j . ?c :id ?k } ORDER BY ?k LIMIT 1",
        "SELECT DISTINCT ?h { ?a :hub ?h . ?b :hub ?h . ?c :hub ?h "
        "FILTER(CONCAT(STR(?a), STR(?b)) != STR(?c)) } OFFSET 1",
    };
    for (size_t i = 0; i < COUNT_OF(endless); i++) {
        trivet_result *result =
            api_query(*state, endless[i], &(trivet_run_options){.timeout = 0.1});
        const trivet_term *row;
        trivet_error err;
        if (trivet_result_step(result, &row, &err) != TRIVET_TIMEOUT)
            fail_msg("%s ended in time", endless[i]);
        trivet_result_close(result);
    }
}

/* COUNT(*) over `start`, then `each` with a number and its successor, then `end`. */
static void
check_long_query(void **state, const char *start, const char *each, int repeats, const char *end,
                 long wanted)
{
    buffer text = {0};
    buffer_printf(&text, "SELECT (COUNT(*) AS ?n) { %s", start);
    for (int i = 0; i < repeats; i++)
        for (const char *c = each; *c; c++)
            if (*c == '#' || *c == '+')
                buffer_printf(&text, "%d", i + (*c == '+'));
            else
                buffer_put(&text, *c);
    buffer_printf(&text, "%s }", end);
    check_number(state, (trivet_run_options){.memory = 512 << 20}, buffer_string(&text), wanted);
    buffer_free(&text);
}

static void
test_very_long_queries(void **state)
{
    check_long_query(state, "?x0 :id 5 . ", "?x# :next ?x+ . ", 1000, "", 1);
    check_long_query(state, "", "?s :self ?o# . ", 1000, "", 1);
    check_long_query(state, "?x0 :id 5 ", "OPTIONAL { ?x# :next ?x+ } ", 1500, "", 1);
    check_long_query(state, "SELECT * { ?s :id 5 ", "OPTIONAL { ?s :next ?o# } ", 1000, "} LIMIT 9",
                     1);
    check_long_query(state, "", "{ ?a :id # } UNION ", 10000, "{ ?a :id -1 }", 10000);
    check_long_query(state, "?a :id ?i VALUES ?i { ", "# ", 100000, "}", NODES);
}

static void
test_more_exists_than_the_planner_can_recurse_through_are_refused(void **state)
{
    buffer text = {0};
    buffer_puts(&text, "ASK { ?s :id 5 ");
    for (int i = 0; i < 9000; i++)
        buffer_printf(&text, "FILTER NOT EXISTS { ?s :mod %d } ", i);
    buffer_put(&text, '}');
    trivet_statement *statement = api_prepare(*state, buffer_string(&text));
    trivet_result *result;
    trivet_error err;
    assert_int_equal(trivet_query(*state, statement, NULL, &result, &err), TRIVET_LIMIT);
    assert_non_null(strstr(err.message, "each EXISTS adds a level"));
    trivet_statement_free(statement);
    buffer_free(&text);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_method_agrees_on_dense_sparse_and_skewed_keys),
        cmocka_unit_test(test_the_first_few_of_many_ties_are_those_of_a_whole_sort),
        cmocka_unit_test(test_threads_share_the_text_of_groups),
        cmocka_unit_test(test_operators_spill_under_a_small_budget),
        cmocka_unit_test(test_distinct_values_and_computed_terms_spill),
        cmocka_unit_test(test_a_right_side_that_cannot_be_partitioned_spills),
        cmocka_unit_test(test_a_join_on_expressions_is_partitioned),
        cmocka_unit_test(test_the_planner_leaves_memory_for_the_query),
        cmocka_unit_test(test_what_cannot_spill_fails_plainly),
        cmocka_unit_test(test_the_time_limit_stops_endless_work),
        cmocka_unit_test(test_very_long_queries),
        cmocka_unit_test(test_more_exists_than_the_planner_can_recurse_through_are_refused),
    };
    const struct CMUnitTest on_file[] = {
        FOLDER_TEST(test_spilled_groups_read_the_dictionary_few_times),
    };
    return cmocka_run_group_tests(tests, open_store, api_close_store) +
           cmocka_run_group_tests(on_file, NULL, NULL);
}
