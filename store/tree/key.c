#include "store/tree/key.h"

#include <string.h>

#include "base/sort.h"
#include "base/vectorize.h"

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

/* Packing. Most bits are the same in all keys, so the others usually fit in half a key. The other
 * half is then the scratch space of a stable sort, which has half the bytes to move. */

/* A word for each column of a key. */
typedef uint64_t lanes __attribute__((vector_size(sizeof(index_key)), aligned(8), may_alias));

/* Some bits of each column: where the lowest of them is, and where it goes in a packed word. */
typedef struct {
    lanes mask, from, to;
} bit_fields;

typedef struct {
    lanes common; /* The bits that are in no field. */
    bit_fields tags, payloads;
    unsigned leading; /* So many columns make the key of an item, and the rest its value. */
} packing;

static unsigned
field_width(uint64_t varying)
{
    return varying ? 64 - (unsigned)(__builtin_clzll(varying) + __builtin_ctzll(varying)) : 0;
}

/* Takes the highest of the `room` low bits that a word has left. */
static void
place_field(bit_fields *fields, unsigned column, uint64_t varying, unsigned *room)
{
    if (!varying)
        return;
    fields->mask[column] = varying;
    fields->from[column] = (unsigned)__builtin_ctzll(varying);
    fields->to[column] = *room -= field_width(varying);
}

static bool
plan_packing(const index_key *sample, const index_key *varying, packing *out)
{
    *out = (packing){.leading = KEY_WIDTH};
    for (unsigned i = 0, room = 64; i < KEY_WIDTH; i++) {
        uint64_t payload = id_payload(varying->column[i]), tag = varying->column[i] ^ payload;
        if (field_width(tag) + field_width(payload) > room) {
            if (out->leading < KEY_WIDTH)
                return false;
            out->leading = i;
            room = 64;
        }
        place_field(&out->tags, i, tag, &room);
        place_field(&out->payloads, i, payload, &room);
        out->common[i] = sample->column[i] & ~varying->column[i];
    }
    return true;
}

/* Sorts by the leading columns only. The items overlay the keys, so packing must go forwards and
 * unpacking backwards. */
VECTORIZED static void
sort_packed(lanes *keys, size_t count, const packing *p)
{
    _Static_assert(sizeof *keys == 2 * sizeof(keyed), "the items and their scratch fill the keys");
    keyed *items = (keyed *)keys;
    const bit_fields tags = p->tags, payloads = p->payloads;
    const lanes common = p->common, leads = (lanes)((lanes){0, 1, 2, 3} < p->leading);
    for (size_t i = 0; i < count; i++) {
        lanes bits = (keys[i] & tags.mask) >> tags.from << tags.to |
                     (keys[i] & payloads.mask) >> payloads.from << payloads.to;
        lanes key = bits & leads, value = bits & ~leads;
        items[i] = (keyed){key[0] | key[1] | key[2] | key[3], value[1] | value[2] | value[3]};
    }
    sort_keyed(items, items + count, count);
    for (size_t i = count; i-- > 0;) {
        lanes bits = (items[i].key & leads) | (items[i].value & ~leads);
        keys[i] = common | (bits >> tags.to << tags.from & tags.mask) |
                  (bits >> payloads.to << payloads.from & payloads.mask);
    }
}

static void
sort_ties(index_key *keys, size_t count, unsigned sorted_columns)
{
    for (size_t begin = 0, end; begin < count; begin = end) {
        for (end = begin + 1;
             end < count && keys_share_prefix(&keys[begin], &keys[end], sorted_columns);)
            end++;
        if (end - begin > 1)
            keys_sort(keys + begin, end - begin);
    }
}

/* One step of an MSD radix sort, on the highest 8 bits in which the keys differ. */
static void
sort_by_digits(index_key *keys, size_t count, const index_key *varying)
{
    unsigned column = 0;
    while (!varying->column[column])
        column++;
    unsigned bits = 64 - (unsigned)__builtin_clzll(varying->column[column]);
    size_t ends[DIGITS], begin = 0;
    distribute(keys, count, column, bits > DIGIT_BITS ? bits - DIGIT_BITS : 0, ends);
    for (unsigned digit = 0; digit < DIGITS; begin = ends[digit++])
        if (ends[digit] - begin > 1)
            keys_sort(keys + begin, ends[digit] - begin);
}

VECTORIZED static index_key
varying_bits(const lanes *keys, size_t count)
{
    lanes varying = {0};
    for (size_t i = 1; i < count; i++)
        varying |= keys[i] ^ keys[0];
    return (index_key){{varying[0], varying[1], varying[2], varying[3]}};
}

/* Each level of its recursion settles a digit or a column, so there are at most 32. */
void
keys_sort(index_key *keys, size_t count)
{
    if (count <= INSERTION_SORT_MAX) {
        insertion_sort(keys, count);
        return;
    }
    size_t ascending = 1;
    while (ascending < count && !key_less(&keys[ascending], &keys[ascending - 1]))
        ascending++;
    if (ascending == count)
        return;
    index_key varying = varying_bits((const lanes *)keys, count);
    packing p;
    if (!plan_packing(keys, &varying, &p)) {
        sort_by_digits(keys, count, &varying);
        return;
    }
    sort_packed((lanes *)keys, count, &p);
    if (p.leading < KEY_WIDTH)
        sort_ties(keys, count, p.leading);
}
