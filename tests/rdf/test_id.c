/* Inline ids, and comparisons as ranges of them. */
#include <stdio.h>

#include "rdf/id_range.h"
#include "rdf/xsd/value.h"
#include "tests/support/store_testing.h"

typedef struct {
    xsd_type type;
    const char *text;
} literal;

static term
term_of(literal l)
{
    return term_literal(span_of(l.text), xsd_type_iri(l.type));
}

/* An inline id must give back the spelling, and the value that the text has. */
static term_id
encode_and_check(literal l)
{
    char text[ID_TEXT_MAX];
    term t = term_of(l);
    term_id id = id_encode_inline(&t);
    if (id == ID_NONE)
        return id;
    term back = id_decode(id, text);
    xsd_value from_text, from_id;
    value_from_term(&t, &from_text);
    value_from_id(id, &from_id);
    if (!term_equal(&t, &back) || value_equal(&from_text, &from_id) != ORDER_EQUAL)
        fail_msg("%s came back as %.*s", l.text, SPAN_ARGS(back.text));
    return id;
}

static const literal inline_literals[] = {
    {XSD_INTEGER, "0"},
    {XSD_INTEGER, "36028797018963967"},
    {XSD_INTEGER, "-36028797018963968"},
    {XSD_DECIMAL, "12"},
    {XSD_DECIMAL, "12.50"},
    {XSD_DECIMAL, "-0.000000000000001"},
    {XSD_DECIMAL, "-3602879701896396.8"},
    {XSD_BOOLEAN, "true"},
    {XSD_BOOLEAN, "false"},
    {XSD_DATE, "2024-02-29"},
    {XSD_DATE, "0000-01-01+14:00"},
    {XSD_DATE, "9999-12-31-14:00"},
    {XSD_DATE, "1970-01-01Z"},
    {XSD_DATE_TIME, "1969-12-31T23:59:59"},
    {XSD_DATE_TIME, "2020-01-01T01:02:03+00:00"},
    {XSD_DATE_TIME, "2020-01-01T01:02:03.040"},
    {XSD_DATE_TIME, "2020-01-01T01:02:03+05:45"},
    {XSD_DATE_TIME, "9999-12-31T23:59:59.999-14:00"},
};

static void
only_spellings_that_survive_are_inline(void **state)
{
    static const literal stored[] = {
        {XSD_INTEGER, ""},
        {XSD_INTEGER, "-"},
        {XSD_INTEGER, "007"},
        {XSD_INTEGER, "+7"},
        {XSD_INTEGER, "-0"},
        {XSD_INTEGER, "36028797018963968"},
        {XSD_INTEGER, "18446744073709551617"},
        {XSD_INT, "7"},
        {XSD_DECIMAL, ".5"},
        {XSD_DECIMAL, "5."},
        {XSD_DECIMAL, "-0.0"},
        {XSD_DECIMAL, "0.0000000000000001"},
        {XSD_BOOLEAN, "1"},
        {XSD_DATE, "2023-02-29"},
        {XSD_DATE, "2020-01-01-00:00"},
        {XSD_DATE, "2020-01-01+01:10"},
        {XSD_DATE_TIME, "2020-01-01T24:00:00"},
        {XSD_DATE_TIME, "2020-01-01T00:00:00.5"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(inline_literals); i++)
        assert_true(encode_and_check(inline_literals[i]) != ID_NONE);
    for (size_t i = 0; i < COUNT_OF(stored); i++)
        assert_true(encode_and_check(stored[i]) == ID_NONE);
}

static void
altered_spellings_survive_or_are_refused(void **state)
{
    static const char alphabet[] = "00112345699+-.:TZ ";
    uint64_t seed = 0;
    (void)state;
    for (int round = 0; round < 50000; round++) {
        literal l = inline_literals[random_below(&seed, COUNT_OF(inline_literals))];
        char text[ID_TEXT_MAX];
        size_t size = (size_t)snprintf(text, sizeof text, "%s", l.text);
        for (int change = 0; change < 1 + round % 2; change++)
            text[random_below(&seed, size)] = alphabet[random_below(&seed, sizeof alphabet)];
        encode_and_check((literal){l.type, text});
    }
}

static void
the_calendar_counts_every_day(void **state)
{
    calendar_date date = {-401, 1, 1};
    (void)state;
    for (int64_t day = calendar_day_of(date); date.year < 401; day++) {
        calendar_date got = calendar_date_of(day);
        assert_true(got.year == date.year && got.month == date.month && got.day == date.day);
        date.day++;
        if (!calendar_is_valid(date))
            date = (calendar_date){date.year + (date.month == 12), date.month % 12 + 1, 1};
    }
    assert_int_equal(calendar_day_of((calendar_date){1970, 1, 1}), 0);
}

static const id_range *
range_with(const id_ranges *ranges, term_id id)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (id >= ranges->items[i].low && id <= ranges->items[i].high)
            return &ranges->items[i];
    return NULL;
}

static bool
holds(comparison op, term_id id, const xsd_value *constant)
{
    xsd_value v;
    value_from_id(id, &v);
    ordering order = op == COMPARE_EQUAL ? value_equal(&v, constant) : value_compare(&v, constant);
    if (order == ORDER_EQUAL)
        return op != COMPARE_LESS && op != COMPARE_GREATER;
    return order == ORDER_LESS ? op < COMPARE_EQUAL : order == ORDER_GREATER && op > COMPARE_EQUAL;
}

/* Skips bit patterns that no literal has. */
static void
check_id(comparison op, const xsd_value *constant, const id_ranges *ranges, term_id id)
{
    char text[ID_TEXT_MAX];
    if (!id_is_number(id) &&
        (!id_is_moment(id) || id > id_first_from_instant(id_tag_of(id), INT64_MAX)))
        return;
    term t = id_decode(id, text);
    const id_range *range = range_with(ranges, id);
    if (id_encode_inline(&t) == id &&
        (holds(op, id, constant) != (range != NULL) || (range && !range->exact)))
        fail_msg("%.*s, comparison %d, %.*s", SPAN_ARGS(t.text), op,
                 SPAN_ARGS(constant->source->text));
}

static void
check_constant(comparison op, literal l, uint64_t *seed)
{
    term t = term_of(l);
    xsd_value constant;
    id_ranges ranges, edges;
    value_from_term(&t, &constant);
    assert_true(id_ranges_for_comparison(op, &t, &ranges));
    assert_true(id_ranges_for_comparison(COMPARE_LESS, &t, &edges));
    for (size_t i = 1; i < ranges.count; i++)
        assert_true(ranges.items[i - 1].high < ranges.items[i].low);

    const id_range *stored = range_with(&ranges, id_make(id_dictionary_tag(&t), 0));
    assert_true(stored && !stored->exact);
    for (size_t i = 0; i < ranges.count + edges.count; i++) {
        id_range r = i < ranges.count ? ranges.items[i] : edges.items[i - ranges.count];
        for (int probe = 0; probe < 60; probe++) {
            uint64_t reach = (uint64_t)1 << (probe < 12 ? 0 : random_below(seed, 24));
            check_id(op, &constant, &ranges,
                     (probe % 2 ? r.low : r.high) - reach + random_below(seed, 2 * reach + 1));
        }
    }
    for (size_t i = 0; i < COUNT_OF(inline_literals); i++)
        check_id(op, &constant, &ranges, encode_and_check(inline_literals[i]));
}

static void
ranges_hold_exactly_the_ids_that_compare_true(void **state)
{
    static const literal constants[] = {
        {XSD_INTEGER, "0"},
        {XSD_INT, "-7"},
        {XSD_INTEGER, "36028797018963967"},
        {XSD_INTEGER, "-1000000000000000000000000000000000000000001"},
        {XSD_DECIMAL, "2.5"},
        {XSD_DECIMAL, "-0.0000000000000000001"},
        {XSD_DECIMAL, "0.10000000000000000000000000000000000000000001"},
        {XSD_DOUBLE, "0.1"},
        {XSD_DOUBLE, "9007199254740996"},
        {XSD_DOUBLE, "-INF"},
        {XSD_DOUBLE, "NaN"},
        {XSD_FLOAT, "0.1"},
        {XSD_FLOAT, "-1e15"},
        {XSD_DATE, "2020-03-01"},
        {XSD_DATE, "2020-03-01Z"},
        {XSD_DATE, "2020-03-01-10:00"},
        {XSD_DATE, "2020-03-01+00:07"},
        {XSD_DATE, "-0044-03-15"},
        {XSD_DATE, "99999999999-01-01"},
        {XSD_DATE_TIME, "1969-12-31T23:59:59"},
        {XSD_DATE_TIME, "2020-01-01T01:02:03.040+05:45"},
        {XSD_DATE_TIME_STAMP, "2020-01-01T01:02:03.0001Z"},
    };
    uint64_t seed = 0;
    id_ranges ranges;
    (void)state;
    for (size_t i = 0; i < COUNT_OF(constants); i++)
        for (comparison op = COMPARE_LESS; op <= COMPARE_GREATER; op++)
            check_constant(op, constants[i], &seed);
    term ill_formed = term_of((literal){XSD_INTEGER, "x"});
    assert_false(id_ranges_for_comparison(COMPARE_LESS, &ill_formed, &ranges));
}

static void
an_intersection_is_exact_where_both_are(void **state)
{
    id_ranges a = {{{1, 10, true}, {20, 30, true}}, 2}, b = {{{5, 22, true}, {30, 40, false}}, 2};
    const id_range wanted[] = {{5, 10, true}, {20, 22, true}, {30, 30, false}};
    (void)state;
    id_ranges_intersect(&a, &b);
    assert_int_equal(a.count, COUNT_OF(wanted));
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        assert_true(a.items[i].low == wanted[i].low && a.items[i].high == wanted[i].high &&
                    a.items[i].exact == wanted[i].exact);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_spellings_that_survive_are_inline),
        cmocka_unit_test(altered_spellings_survive_or_are_refused),
        cmocka_unit_test(the_calendar_counts_every_day),
        cmocka_unit_test(ranges_hold_exactly_the_ids_that_compare_true),
        cmocka_unit_test(an_intersection_is_exact_where_both_are),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
