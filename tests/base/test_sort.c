#include <stdlib.h>

#include "base/hash.h"
#include "base/sort.h"
#include "tests/loaders/checks.h"

static int
compare(const void *a, const void *b)
{
    const keyed *x = a, *y = b;
    if (x->key != y->key)
        return x->key < y->key ? -1 : 1;
    return (x->value > y->value) - (x->value < y->value);
}

TEST(sorts_stably_whichever_bits_vary)
{
    enum { MOST = 20000 };
    static keyed items[MOST], scratch[MOST], expected[MOST];
    const uint64_t masks[] = {0, 1, 0xFFF, 0x0300000000000FFF, 0x8080808080808080, UINT64_MAX};
    const size_t counts[] = {0, 1, 24, 25, 1000, MOST};
    for (size_t trial = 0; trial < COUNT_OF(masks) * COUNT_OF(counts); trial++) {
        size_t count = counts[trial / COUNT_OF(masks)];
        for (size_t i = 0; i < count; i++)
            items[i] = expected[i] =
                (keyed){hash_word(trial, i) & masks[trial % COUNT_OF(masks)], i};
        qsort(expected, count, sizeof *expected, compare);
        sort_keyed(items, scratch, count);
        assert_memory_equal(items, expected, count * sizeof *items);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_stably_whichever_bits_vary)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
