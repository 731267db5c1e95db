#include "sparql/exec/expr/aggregate.h"
#include "sparql/exec/expr/sort_key.h"
#include "tests/support/expression_rig.h"

#define HUGE_INTEGER "99999999999999999999999999999999999999"

static aggregator *
opened(expression_rig *rig, aggregate_kind kind, size_t groups)
{
    aggregator *a;
    MUST(aggregator_open(&rig->context, &(aggregate){.kind = kind, .separator = SPAN("|")}, &a,
                         &err));
    MUST(aggregator_reserve(a, groups, &err));
    return a;
}

/* Each value is computed by a program that is freed at once, so transients must have been copied.
 */
static void
add_computed(expression_rig *rig, aggregator *a, expr *value)
{
    expr never = {.kind = EXPR_VARIABLE, .variable = 1};
    expr unfolded = {.kind = EXPR_COALESCE, .args = (expr *[]){&never, value}, .count = 2};
    term_id none = ID_NONE, id;
    expr_program *program;
    MUST(expr_compile(&rig->context, &unfolded, rig_layout(), &program, &err));
    MUST(expr_evaluate(program, &(batch){1, (term_id *[]){&none, &none, &none}}, false, &id, &err));
    MUST(aggregator_add(a, NULL, &id, 1, &err));
    expr_program_free(program);
}

static void
gives_the_listed_answers(void **state)
{
    static const struct {
        aggregate_kind kind;
        const char *values, *answer;
    } cases[] = {
        {AGGREGATE_COUNT, "COALESCE()", "0"},
        {AGGREGATE_COUNT, "COALESCE(1, ?z, 'a')", "2"},
        {AGGREGATE_SUM, "COALESCE()", "0"},
        {AGGREGATE_SUM, "COALESCE(01, '2'^^xsd:int)", "3"},
        {AGGREGATE_SUM, "COALESCE(1, 0.10, 0.2, 1/3)", "1.633333333333333333"},
        {AGGREGATE_SUM, "COALESCE(1, '1.5'^^xsd:float)", "'2.5E0'^^xsd:float"},
        {AGGREGATE_SUM, "COALESCE(0.5, 1e0, '1'^^xsd:float)", "2.5E0"},
        {AGGREGATE_SUM, "COALESCE(1, 'a')", "?z"},
        {AGGREGATE_SUM, "COALESCE(1, ?z)", "?z"},
        {AGGREGATE_SUM, "COALESCE(" HUGE_INTEGER ", 1)", "?z"},
        {AGGREGATE_SUM, "COALESCE(" HUGE_INTEGER ", 1e0)", "1.0E38"},
        {AGGREGATE_SUM,
         "COALESCE(" HUGE_INTEGER ", " HUGE_INTEGER ", 0.5, -" HUGE_INTEGER ", -" HUGE_INTEGER ")",
         "0.5"},
        {AGGREGATE_AVG, "COALESCE()", "0"},
        {AGGREGATE_AVG, "COALESCE(1, 2, 3)", "2.0"},
        {AGGREGATE_AVG, "COALESCE(1, 1, 0)", "0.666666666666666667"},
        {AGGREGATE_AVG, "COALESCE(1, 2e0)", "1.5E0"},
        {AGGREGATE_MIN, "COALESCE()", "?z"},
        {AGGREGATE_MIN, "COALESCE(10, 02, 2.5, 3e0)", "02"},
        {AGGREGATE_MIN, "COALESCE(1, ?z, 0)", "?z"},
        {AGGREGATE_MIN, "COALESCE(1, :b, :a, 'a')", ":a"},
        {AGGREGATE_MAX, "COALESCE(1, ?z, 2.50, 2)", "2.50"},
        {AGGREGATE_MAX, "COALESCE(1, COALESCE(?a, 2e0) * 2, 3)", "4.0E0"},
        {AGGREGATE_MAX, "COALESCE('a', UCASE(COALESCE(?a, 'é'@fr)), 'b')", "'É'@fr"},
        {AGGREGATE_SAMPLE, "COALESCE(?z, 007)", "007"},
        {AGGREGATE_GROUP_CONCAT, "COALESCE()", "''"},
        {AGGREGATE_GROUP_CONCAT, "COALESCE('', 'a'@en, 1.50, :b, '')", "'|a|1.50|urn:x:b|'"},
        {AGGREGATE_GROUP_CONCAT, "COALESCE('a', BNODE(), 'b')", "?z"},
    };
    expression_rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const expr *list = rig_parse(rig, cases[i].values);
        for (size_t split = 0; split <= list->count; split++) {
            aggregator *halves[2] = {opened(rig, cases[i].kind, 1), opened(rig, cases[i].kind, 1)};
            term_id got;
            for (size_t k = 0; k < list->count; k++)
                add_computed(rig, halves[k >= split], list->args[k]);
            MUST(aggregator_merge(halves[0], (uint32_t[]){0}, halves[1], 0, 1, &err));
            aggregator_close(halves[1]);
            MUST(aggregator_finish(halves[0], 0, 1, &got, &err));
            aggregator_close(halves[0]);
            if (got != rig_value(rig, cases[i].answer))
                fail_msg("%s gave %s, not %s", cases[i].values, rig_show(rig, got),
                         cases[i].answer);
        }
    }
}

enum { ROWS = 900, GROUPS = 300 };

static bool
sorts_before(expression_rig *rig, term_id a, term_id b)
{
    buffer keys = {0};
    size_t ends[2];
    MUST(sort_keys_append(rig->reader, (term_id[]){a, b}, 2, &keys, ends, &err));
    int order =
        span_compare((span){keys.data, ends[0]}, (span){keys.data + ends[0], ends[1] - ends[0]});
    buffer_free(&keys);
    return order < 0;
}

static void
min_and_max_follow_the_sort_order(void **state)
{
    expression_rig *rig = *state;
    uint64_t seed = 0;
    for (int round = 0; round < 8; round++) {
        bool greatest = round % 2, seen[GROUPS] = {false};
        term_id values[ROWS], wanted[GROUPS] = {ID_NONE}, got[GROUPS];
        uint32_t groups[ROWS];
        for (size_t i = 0; i < ROWS; i++) {
            uint32_t g = groups[i] = (uint32_t)random_below(&seed, GROUPS);
            values[i] = rig->samples[(g + random_below(&seed, 12)) % rig->sample_count];
            if (!seen[g] || sorts_before(rig, values[i], wanted[g]) != greatest)
                wanted[g] = values[i];
            seen[g] = true;
        }
        aggregator *a = opened(rig, greatest ? AGGREGATE_MAX : AGGREGATE_MIN, GROUPS);
        MUST(aggregator_add(a, groups, values, ROWS, &err));
        MUST(aggregator_finish(a, 0, GROUPS, got, &err));
        assert_memory_equal(got, wanted, sizeof got);
        aggregator_close(a);
    }
}

/* All at once into one group, against backwards into many groups that are then merged. */
static void
results_do_not_depend_on_order(void **state)
{
    static const char *const texts[] = {"36028797018963967",
                                        "-36028797018963968",
                                        "7",
                                        "0.25",
                                        "-3602879701896396.7",
                                        "0.000000000000001",
                                        "1/3",
                                        "1/3 * (1/7)",
                                        "'5'^^xsd:int",
                                        "1.0",
                                        "1"};
    expression_rig *rig = *state;
    term_id numbers[COUNT_OF(texts)], values[ROWS], results[2];
    uint32_t zeros[GROUPS] = {0};
    uint64_t seed = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        numbers[i] = rig_value(rig, texts[i]);
    for (size_t round = 0; round < 4 * COUNT_OF(texts); round++) {
        aggregate_kind kind = AGGREGATE_SUM + round % 4;
        aggregator *whole = opened(rig, kind, 1), *parts = opened(rig, kind, GROUPS),
                   *merged = opened(rig, kind, 1);
        for (size_t i = 0; i < ROWS; i++)
            values[i] = numbers[random_below(&seed, 1 + round / 4)];
        MUST(aggregator_add(whole, NULL, values, ROWS, &err));
        for (size_t i = ROWS; i-- > 0;)
            MUST(aggregator_add(parts, (uint32_t[]){(uint32_t)random_below(&seed, GROUPS)},
                                &values[i], 1, &err));
        MUST(aggregator_merge(merged, zeros, parts, 0, GROUPS, &err));
        MUST(aggregator_finish(whole, 0, 1, &results[0], &err));
        MUST(aggregator_finish(merged, 0, 1, &results[1], &err));
        assert_true(results[0] != ID_NONE && results[0] == results[1]);
        aggregator_close(whole);
        aggregator_close(parts);
        aggregator_close(merged);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_listed_answers),
        cmocka_unit_test(min_and_max_follow_the_sort_order),
        cmocka_unit_test(results_do_not_depend_on_order),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
