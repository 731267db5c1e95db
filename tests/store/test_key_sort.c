/* keys_sort against qsort, on keys that pack into one word, into two, and not at all. */
#include <stdlib.h>

#include "tests/support/store_testing.h"

#include "base/hash.h"
#include "store/tree/key.h"

enum { MOST = 3000, TRIALS = 600 };

static int
key_order(const void *a, const void *b)
{
    return key_less(a, b) ? -1 : key_less(b, a);
}

static void
sorts_whichever_bits_vary(void **state)
{
    (void)state;
    static const uint64_t masks[] = {0,
                                     1,
                                     0x7FFF0,
                                     0x03000000000FFFFF,
                                     0x8000000000000001,
                                     0x0080000000000001,
                                     0xFF00000000000000,
                                     ID_PAYLOAD_MAX,
                                     ID_MAX};
    static index_key keys[MOST], expected[MOST];
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < TRIALS; trial++) {
        size_t count = random_below(&seed, trial % 2 ? MOST : 60);
        for (unsigned column = 0; column < KEY_WIDTH; column++) {
            uint64_t mask = masks[random_below(&seed, COUNT_OF(masks))];
            uint64_t common = hash_word(trial, column) & ~mask;
            uint64_t values = random_below(&seed, 2) ? 3 : MOST;
            for (size_t i = 0; i < count; i++)
                keys[i].column[column] =
                    common | (hash_word(column, random_below(&seed, values)) & mask);
        }
        if (trial % 3 == 0) /* Two runs that are in order. */
            for (size_t half = 0; half < 2; half++)
                qsort(keys + half * (count / 2), count / 2, sizeof *keys, key_order);
        memcpy(expected, keys, count * sizeof *keys);
        qsort(expected, count, sizeof *expected, key_order);
        keys_sort(keys, count);
        assert_memory_equal(keys, expected, count * sizeof *keys);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sorts_whichever_bits_vary)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
