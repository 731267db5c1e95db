/* Decimals against the laws of arithmetic, and floating point against the C library. */
#include <math.h>
#include <stdio.h>

#include "rdf/xsd/floating.h"
#include "tests/support/store_testing.h"

enum { ROUNDS = 10000 };

static xsd_decimal
random_decimal(uint64_t *seed, unsigned whole_digits, unsigned scale)
{
    xsd_decimal d = {0, (unsigned)random_below(seed, scale + 1)};
    for (size_t left = d.scale + random_below(seed, whole_digits + 1); left > 0; left--)
        d.coefficient = d.coefficient * 10 + (int)random_below(seed, 10);
    d.coefficient *= random_below(seed, 2) ? 1 : -1;
    return d;
}

static void
decimals_of_18_digits_each_side_are_exact(void **state)
{
    uint64_t seed = 0;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        xsd_decimal a = random_decimal(&seed, 18, 18), b = random_decimal(&seed, 18, 18), sum, back;
        assert_true(decimal_add(a, b, &sum));
        assert_true(decimal_add(sum, (xsd_decimal){-b.coefficient, b.scale}, &back));
        assert_int_equal(decimal_compare(a, back), 0);

        char text[DECIMAL_TEXT_MAX];
        numeral digits;
        span spelt = {text, (size_t)(decimal_write(text, a) - text)};
        assert_int_equal(numeral_scan(spelt, &digits), spelt.size);
        assert_true(decimal_from_numeral(&digits, &back));
        assert_int_equal(decimal_compare(a, back), 0);
    }
}

static void
division_undoes_multiplication(void **state)
{
    uint64_t seed = 0;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        xsd_decimal a = random_decimal(&seed, 12, 10), b = random_decimal(&seed, 6, 10), product,
                    back;
        assert_true(decimal_multiply(a, b, &product));
        assert_true(decimal_divide(product, b, &back) ? decimal_compare(a, back) == 0
                                                      : b.coefficient == 0);
    }
}

static void
floating_point_reads_back_the_same(void **state)
{
    uint64_t seed = 0;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        bool single = round % 2;
        int spread = round % 4 < 2 ? 30 : single ? 140 : 1070;
        double real = ldexp((double)random_below(&seed, (size_t)1 << 53) * 0x1p-53,
                            (int)random_below(&seed, 2 * spread) - spread);
        real = single ? (float)real : real;
        char text[FLOATING_TEXT_MAX];
        double back;
        assert_true(floating_parse(
            (span){text, (size_t)(floating_write(text, real, single) - text)}, single, &back));
        assert_true(back == real);
    }
}

static void
parsing_rounds_as_strtod_does(void **state)
{
    uint64_t seed = 0;
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        char text[2 * DECIMAL_TEXT_MAX],
            *end = decimal_write(text, random_decimal(&seed, 8, 1 + round % 30));
        snprintf(end, DECIMAL_TEXT_MAX, "e%d", (int)random_below(&seed, 60) - 30);
        double real = 0, single = 0;
        assert_true(floating_parse(span_of(text), false, &real) &&
                    floating_parse(span_of(text), true, &single));
        assert_true(real == strtod(text, NULL) && single == strtof(text, NULL));
    }

    /* Halfway between two doubles, but for a digit far out. */
    char text[1100];
    double real;
    snprintf(text, sizeof text, "9007199254740993.%01000d", 1);
    assert_true(floating_parse(span_of(text), false, &real) && real == 9007199254740994.0);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decimals_of_18_digits_each_side_are_exact),
        cmocka_unit_test(division_undoes_multiplication),
        cmocka_unit_test(floating_point_reads_back_the_same),
        cmocka_unit_test(parsing_rounds_as_strtod_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
