/* The suites prove nothing unless the comparison behind them tells different answers apart. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "tests/support/grid.h"

static bool
same(const char *got, const char *wanted, grid_matching how)
{
    arena a = {0};
    grid left = {.arena = &a}, right = left;
    trivet_error err;
    assert_int_equal(grid_from_results(&left, span_of(got), TRIVET_FORMAT_TSV, &err), TRIVET_OK);
    assert_int_equal(grid_from_results(&right, span_of(wanted), TRIVET_FORMAT_TSV, &err),
                     TRIVET_OK);
    bool equal = grid_compare(&left, &right, how, &err) == TRIVET_OK;
    arena_free(&a);
    return equal;
}

static const grid_matching exactly = {0};

static void
test_rows_are_a_multiset(void **state)
{
    (void)state;
    assert_true(same("?a\t?b\n1\t2\n3\t\n", "?b\t?a\n\t3\n2\t1\n", exactly));
    assert_false(same("?a\n1\n2\n", "?a\n2\n1\n", (grid_matching){.ordered = true}));
    assert_false(same("?a\n1\n1\n2\n", "?a\n1\n2\n2\n", exactly));
    assert_true(same("?a\n1\n1\n", "?a\n1\n", (grid_matching){.ignoring_repeats = true}));
    assert_false(same("?a\t?b\n", "?a\n", exactly));
}

static void
test_terms_are_exact_unless_numbers_go_by_value(void **state)
{
    (void)state;
    grid_matching by_value = {.numbers_by_value = true};
    assert_false(same("?a\n01\n", "?a\n1\n", exactly));
    assert_true(same("?a\n01\n", "?a\n1\n", by_value));
    assert_false(same("?a\n1.0\n", "?a\n1\n", by_value));
    assert_true(same("?a\n\"x\"@en-GB\n", "?a\n\"x\"@en-gb\n", exactly));
}

static void
test_blank_nodes_match_by_structure(void **state)
{
    (void)state;
    const char *chain = "?a\t?b\n_:x\t_:y\n_:y\t_:z\n";
    assert_true(same(chain, "?a\t?b\n_:2\t_:3\n_:1\t_:2\n", exactly));
    assert_false(same(chain, "?a\t?b\n_:1\t_:2\n_:1\t_:3\n", exactly));
    assert_false(same("?a\t?b\n_:x\t_:x\n", "?a\t?b\n_:x\t_:y\n", exactly));
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_rows_are_a_multiset),
        cmocka_unit_test(test_terms_are_exact_unless_numbers_go_by_value),
        cmocka_unit_test(test_blank_nodes_match_by_structure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
