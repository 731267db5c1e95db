/* One column of a block: up to 1,024 ids, bit-packed so that a search need not unpack them.
 *
 * A value is stored as a code of fixed width, whose high bits pick a frame and whose low bits are
 * an offset:
 *
 *     value = frame.base + (offset << frame.shift)
 *
 * With one frame this is frame-of-reference coding, and a width of 0 then gives a constant column.
 * With a frame for each id tag, a date among IRIs does not widen the codes of the IRIs. With a
 * frame for each distinct value it is dictionary coding, here called a palette.
 * Frames ascend and do not overlap, so codes compare as their values do.
 *
 * Where values repeat, there is a code for each run, and a bitmap marks the rows that start one. */
#ifndef STORE_TREE_COLUMN_H
#define STORE_TREE_COLUMN_H

#include "rdf/id.h"
#include "store/blocks/bytes.h"

enum {
    COLUMN_ROWS_MAX = 1024,
    COLUMN_WORDS_MAX = COLUMN_ROWS_MAX / 64,
    COLUMN_FRAMES_MAX = 256,
    /* A code is fetched by one unaligned load; wider ones are stored as whole words. */
    CODE_BITS_MAX = 56,
    COLUMN_BYTES_MAX = 8 + COLUMN_FRAMES_MAX * (VARINT_MAX + 1) + COLUMN_ROWS_MAX * 9,
};

typedef struct {
    term_id base;
    unsigned shift;
} value_frame;

typedef struct {
    uint64_t heads[COLUMN_WORDS_MAX];  /* The rows that start a run. */
    uint16_t before[COLUMN_WORDS_MAX]; /* The runs that start before each word of heads. */
    uint16_t starts[];                 /* Each run's first row, and then the number of rows. */
} run_index;

typedef struct {
    term_id base;              /* This and `shift` repeat the first frame. */
    const uint8_t *codes;      /* Padded, so that an 8-byte load may start at any code. */
    const value_frame *frames; /* NULL if there is just one. */
    const run_index *runs;     /* NULL if each row has a code. */
    uint16_t rows, code_count, frame_count;
    uint8_t width, offset_bits, shift;
} packed_column;

/* The rows from `begin` up to, but without, `end`. */
typedef struct {
    unsigned begin, end;
} row_range;

/* Encodes values[0], values[stride] and so on into `out`, which has room for COLUMN_BYTES_MAX.
 * Returns the end of what was written. */
uint8_t *column_pack(const term_id *values, size_t stride, unsigned rows, uint8_t *out);

/* A column's parts, found and checked but still in the stored bytes. */
typedef struct {
    unsigned rows, code_count, frame_count, width, offset_bits;
    span frames, heads, codes;
} column_image;

void column_parse(byte_source *in, unsigned rows, column_image *out);
size_t column_memory(const column_image *image);
/* Builds the column in `memory`, which has column_memory() bytes and is aligned to 8. */
void column_load(const column_image *image, void *memory, packed_column *out);
/* A column whose codes are the values themselves, which it turns to little-endian in place. */
packed_column column_of_words(term_id *values, unsigned rows);

void column_decode(const packed_column *c, row_range rows, term_id *out);
/* Gives the rows as values and how many rows in turn have each; returns the number of values. The
 * same value may come twice in a row. */
size_t column_decode_runs(const packed_column *c, row_range rows, term_id *values,
                          uint16_t *lengths);
void column_gather(const packed_column *c, const uint16_t *rows, size_t count, term_id *out);
/* Returns the rows that hold the value, or the empty range where it would be. The values of the
 * given rows must ascend. */
row_range column_find(const packed_column *c, row_range rows, term_id value);

/* Prefetches the memory that finding or decoding these rows will need. */
void column_prefetch(const packed_column *c, row_range rows);

/* Lets tests run the portable decoder on any processor. Set it while no thread runs. */
void column_forbid_simd(bool forbid);

static inline void
prefetch_bytes(const void *start, size_t size)
{
    for (uintptr_t line = (uintptr_t)start & -(uintptr_t)64; line < (uintptr_t)start + size;
         line += 64)
        __builtin_prefetch((const void *)line);
}

static inline uint64_t
low_bits(unsigned count)
{
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

/* Written by hand, because the builtin is a library call on baseline x86-64. */
static inline unsigned
count_ones(uint64_t word)
{
    word -= word >> 1 & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
    return (unsigned)(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56);
}

static inline bool
bit_at(const uint64_t *bits, size_t index)
{
    return bits[index / 64] >> index % 64 & 1;
}

static inline unsigned
run_of_row(const run_index *runs, unsigned row)
{
    return runs->before[row / 64] + count_ones(runs->heads[row / 64] << (63 - row % 64)) - 1;
}

static inline uint64_t
code_at(const uint8_t *codes, unsigned width, uint64_t mask, size_t index)
{
    size_t bit = index * width;
    return load_word(codes + bit / 8) >> bit % 8 & mask;
}

static inline term_id
value_of_code(const packed_column *c, uint64_t code)
{
    if (!c->frames)
        return c->base + (code << c->shift);
    const value_frame *frame = &c->frames[code >> c->offset_bits];
    return frame->base + ((code & (((uint64_t)1 << c->offset_bits) - 1)) << frame->shift);
}

static inline term_id
column_value(const packed_column *c, unsigned row)
{
    unsigned index = c->runs ? run_of_row(c->runs, row) : row;
    return value_of_code(c, code_at(c->codes, c->width, low_bits(c->width), index));
}

#endif
