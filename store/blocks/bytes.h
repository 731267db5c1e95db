/* The numbers of the file format: little-endian words, and varints of 7 bits a byte. */
#ifndef STORE_BLOCKS_BYTES_H
#define STORE_BLOCKS_BYTES_H

#include <endian.h>

#include "base/buffer.h"

#define VARINT_MAX 10

static inline uint64_t
load_word(const void *at)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    return le64toh(word);
}

static inline void
store_word(void *at, uint64_t word)
{
    word = htole64(word);
    memcpy(at, &word, sizeof word);
}

static inline uint8_t *
store_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

static inline void
buffer_put_varint(buffer *b, uint64_t value)
{
    uint8_t *at = (uint8_t *)buffer_room(b, VARINT_MAX);
    if (at)
        b->size += (size_t)(store_varint(at, value) - at);
}

/* Reads bytes that may be anything. A failure is remembered, so a decoder checks once. */
typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed;
} byte_source;

static inline byte_source
byte_source_of(span bytes)
{
    return (byte_source){.at = (const uint8_t *)bytes.data, .left = bytes.size};
}

/* Empty on failure. */
static inline span
take_bytes(byte_source *in, uint64_t size)
{
    if (size > in->left) {
        in->failed = true;
        size = 0;
    }
    span taken = {(const char *)in->at, size};
    in->at += size;
    in->left -= size;
    return taken;
}

/* Fails, giving 0, on a value above `most`. */
static inline uint64_t
take_varint(byte_source *in, uint64_t most)
{
    if (in->left && *in->at <= MIN(most, 0x7F)) { /* Most have one byte. */
        in->left--;
        return *in->at++;
    }
    uint64_t value = 0;
    for (unsigned shift = 0; in->left && shift < 64; shift += 7) {
        uint8_t byte = *in->at++;
        in->left--;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (value > most)
            break;
        if (byte < 0x80)
            return value;
    }
    in->failed = true;
    return 0;
}

/* Whether everything was read, and nothing more. */
static inline bool
byte_source_finished(const byte_source *in)
{
    return !in->failed && !in->left;
}

#endif
