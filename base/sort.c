/* A most-significant-digit radix sort. Each pass starts at the highest bit in which the bucket's
 * keys differ, so it is as quick for tagged ids, whose middle bits agree, as for hashes. */
#include "base/sort.h"

#include <assert.h>

#include "base/span.h"

enum { MAX_DIGIT_BITS = 11, INSERTION_SORT_MAX = 24 };

/* Sorts `from` into `to`, which may be the same array. */
static void
insertion_sort(const keyed *from, keyed *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        keyed item = from[i];
        size_t at = i;
        for (; at && to[at - 1].key > item.key; at--)
            to[at] = to[at - 1];
        to[at] = item;
    }
}

static unsigned
bit_width(uint64_t value)
{
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

/* Leaves the result in `result`, which is `items` or `spare`. */
static void
sort_into(keyed *items, keyed *spare, keyed *result, size_t count)
{
    assert(result == items || result == spare);
    if (count <= INSERTION_SORT_MAX) {
        insertion_sort(items, result, count);
        return;
    }
    uint64_t differing = 0;
    bool descends = false;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
        descends |= items[i].key < items[i - 1].key;
    }
    if (!descends) {
        if (result != items)
            memcpy(result, items, count * sizeof *items);
        return;
    }
    unsigned bits = MIN(MIN(MAX_DIGIT_BITS, bit_width(count)), bit_width(differing));
    unsigned shift = bit_width(differing) - bits;
    size_t digits = (size_t)1 << bits, next[1 << MAX_DIGIT_BITS];

    memset(next, 0, digits * sizeof *next);
    for (size_t i = 0; i < count; i++)
        next[items[i].key >> shift & (digits - 1)]++;
    for (size_t digit = 0, start = 0; digit < digits; digit++) {
        size_t size = next[digit];
        next[digit] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        spare[next[items[i].key >> shift & (digits - 1)]++] = items[i];

    /* One insertion sort finishes each run of small buckets, as the buckets are already in order.
     */
    size_t finished = 0;
    for (size_t digit = 0, start = 0; digit < digits; start = next[digit++]) {
        if (next[digit] - start <= INSERTION_SORT_MAX)
            continue;
        insertion_sort(spare + finished, result + finished, start - finished);
        sort_into(spare + start, items + start, result + start, next[digit] - start);
        finished = next[digit];
    }
    insertion_sort(spare + finished, result + finished, count - finished);
}

void
sort_keyed(keyed *items, keyed *scratch, size_t count)
{
    sort_into(items, scratch, items, count);
}
