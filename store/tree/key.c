#include "store/tree/key.h"

#include <string.h>

enum { INSERTION_SORT_MAX = 24, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void
insertion_sort(index_key *keys, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        index_key moved = keys[i];
        size_t at = i;
        for (; at && key_less(&moved, &keys[at - 1]); at--)
            keys[at] = keys[at - 1];
        keys[at] = moved;
    }
}

/* Moves each key into the bucket of its digit, and tells where the buckets end. */
static void
distribute(index_key *keys, size_t count, unsigned column, unsigned shift, size_t ends[DIGITS])
{
    size_t next[DIGITS], total = 0;
    memset(ends, 0, DIGITS * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(keys[i].column[column] >> shift) % DIGITS]++;
    for (unsigned digit = 0; digit < DIGITS; digit++) {
        next[digit] = total;
        ends[digit] = total += ends[digit];
    }
    for (unsigned digit = 0; digit < DIGITS; digit++) {
        while (next[digit] < ends[digit]) {
            index_key moved = keys[next[digit]];
            size_t *home = &next[(moved.column[column] >> shift) % DIGITS];
            keys[next[digit]] = keys[*home];
            keys[(*home)++] = moved;
        }
    }
}

/* An MSD radix sort, on the highest 8 bits in which the keys differ. It recurses at most 32 deep.
 */
static void
sort_from_column(index_key *keys, size_t count, unsigned column)
{
    if (count <= INSERTION_SORT_MAX) {
        insertion_sort(keys, count);
        return;
    }
    uint64_t varying = 0;
    for (; !varying && column < KEY_WIDTH; column += !varying)
        for (size_t i = 1; i < count; i++)
            varying |= keys[i].column[column] ^ keys[0].column[column];
    if (!varying)
        return;
    unsigned bits = 64 - (unsigned)__builtin_clzll(varying);
    size_t ends[DIGITS], begin = 0;
    distribute(keys, count, column, bits > DIGIT_BITS ? bits - DIGIT_BITS : 0, ends);
    for (unsigned digit = 0; digit < DIGITS; begin = ends[digit++])
        if (ends[digit] - begin > 1)
            sort_from_column(keys + begin, ends[digit] - begin, column);
}

void
keys_sort(index_key *keys, size_t count)
{
    size_t ascending = 1;
    while (ascending < count && !key_less(&keys[ascending], &keys[ascending - 1]))
        ascending++;
    if (ascending < count)
        sort_from_column(keys, count, 0);
}

index_key *
keys_sort_by_column(index_key *keys, index_key *scratch, size_t count, unsigned column)
{
    enum { WIDE_BITS = 11, WIDE_DIGITS = 1 << WIDE_BITS };
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= keys[i].column[column] ^ keys[0].column[column];
    while (varying) {
        unsigned shift = (unsigned)__builtin_ctzll(varying);
        size_t next[WIDE_DIGITS] = {0};
        for (size_t i = 0; i < count; i++)
            next[(keys[i].column[column] >> shift) % WIDE_DIGITS]++;
        for (size_t digit = 0, total = 0; digit < WIDE_DIGITS; digit++) {
            total += next[digit];
            next[digit] = total - next[digit];
        }
        for (size_t i = 0; i < count; i++)
            scratch[next[(keys[i].column[column] >> shift) % WIDE_DIGITS]++] = keys[i];
        index_key *sorted = scratch;
        scratch = keys;
        keys = sorted;
        varying &= ~((uint64_t)(WIDE_DIGITS - 1) << shift);
    }
    return keys;
}
