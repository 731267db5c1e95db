/* Sorted keys in a spool. Each is two bytes of lengths, and then for each column the bytes in
 * which it differs from the key before. */
#ifndef LOADERS_BULK_KEY_CODING_H
#define LOADERS_BULK_KEY_CODING_H

#include <endian.h>

#include "loaders/bulk/spool.h"
#include "store/quad.h"

#define KEY_CODE_MAX (sizeof(uint16_t) + sizeof(index_key))

/* `last` starts as zeros, and becomes the key. */
static inline trivet_status
key_write(spool *s, index_key *last, const index_key *key, trivet_error *err)
{
    TRY(spool_reserve(s, KEY_CODE_MAX, err));
    char *start = s->at, *at = start + sizeof(uint16_t);
    uint16_t lengths = 0;
#pragma GCC unroll 4
    for (unsigned i = 0; i < QUAD_WIDTH; i++) {
        /* With the tag moved to the low end, a change of tag costs one byte and not eight. */
        uint64_t change = last->column[i] ^ key->column[i];
        change = change << 8 | change >> ID_PAYLOAD_BITS;
        unsigned length = (71 - (unsigned)__builtin_clzll(change | 1)) / 8 - !change;
        memcpy(at, &(uint64_t){htole64(change)}, sizeof change);
        at += length;
        lengths |= length << 4 * i;
    }
    memcpy(start, &lengths, sizeof lengths);
    spool_skip(s, (size_t)(at - start));
    *last = *key;
    return TRIVET_OK;
}

/* `key` starts as zeros, and is the one before. */
static inline trivet_status
key_read(spool *s, index_key *key, trivet_error *err)
{
    static const uint64_t masks[16] = {
        0,     0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF,
        ~0ULL,
    };
    TRY(spool_fetch(s, err));
    const char *start = s->at, *at = start + sizeof(uint16_t);
    uint16_t lengths;
    memcpy(&lengths, start, sizeof lengths);
#pragma GCC unroll 4
    for (unsigned i = 0; i < QUAD_WIDTH; i++) {
        unsigned length = lengths >> 4 * i & 15;
        uint64_t change;
        memcpy(&change, at, sizeof change);
        change = le64toh(change) & masks[length];
        key->column[i] ^= change >> 8 | change << ID_PAYLOAD_BITS;
        at += length;
    }
    spool_skip(s, (size_t)(at - start));
    return TRIVET_OK;
}

#endif
