/* Decoding and searching a packed column. */
#include "store/tree/column.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { PREFETCH_BYTES_MAX = 1024 };

static bool simd_forbidden;

void
column_forbid_simd(bool forbid)
{
    simd_forbidden = forbid;
}

#ifdef __x86_64__
/* Two codes of up to 28 bits, or one of up to 56, always lie within one unaligned word. */
enum { PAIR_WIDTH_MAX = 28, SIMD_WIDTH_MAX = 56, SIMD_GROUP = 8 };

__attribute__((target("avx2"))) static inline __m256i
load_two_pairs(const uint8_t *first, const uint8_t *second)
{
    return _mm256_blend_epi32(_mm256_set1_epi64x((long long)load_word(first)),
                              _mm256_set1_epi64x((long long)load_word(second)), 0xF0);
}

/* Decodes groups of eight codes. A group fills a whole number of bytes, so the byte offsets and
 * shifts that are worked out for the first group hold for all. */
__attribute__((target("avx2"))) static void
unpack_groups(const packed_column *c, size_t first, size_t groups, value_frame frame, term_id *out)
{
    long long width = c->width, byte[4], bit[4];
    for (int pair = 0; pair < 4; pair++) {
        long long position = ((long long)first + 2 * pair) * width;
        byte[pair] = position / 8;
        bit[pair] = position % 8;
    }
    __m256i down[2] = {_mm256_setr_epi64x(bit[0], bit[0] + width, bit[1], bit[1] + width),
                       _mm256_setr_epi64x(bit[2], bit[2] + width, bit[3], bit[3] + width)};
    __m256i mask = _mm256_set1_epi64x((long long)low_bits(c->width));
    __m256i up = _mm256_set1_epi64x(frame.shift), base = _mm256_set1_epi64x((long long)frame.base);
    for (const uint8_t *in = c->codes; groups--; in += width, out += SIMD_GROUP) {
        __m256i low = _mm256_srlv_epi64(load_two_pairs(in + byte[0], in + byte[1]), down[0]);
        __m256i high = _mm256_srlv_epi64(load_two_pairs(in + byte[2], in + byte[3]), down[1]);
        low = _mm256_add_epi64(_mm256_sllv_epi64(_mm256_and_si256(low, mask), up), base);
        high = _mm256_add_epi64(_mm256_sllv_epi64(_mm256_and_si256(high, mask), up), base);
        _mm256_storeu_si256((__m256i *)out, low);
        _mm256_storeu_si256((__m256i *)out + 1, high);
    }
}

/* The same for wider codes, each of which needs a word of its own. */
__attribute__((target("avx2"))) static void
unpack_wide_groups(const packed_column *c, size_t first, size_t groups, value_frame frame,
                   term_id *out)
{
    long long width = c->width, byte[SIMD_GROUP], bit[SIMD_GROUP];
    for (int i = 0; i < SIMD_GROUP; i++) {
        byte[i] = ((long long)first + i) * width / 8;
        bit[i] = ((long long)first + i) * width % 8;
    }
    __m256i mask = _mm256_set1_epi64x((long long)low_bits(c->width));
    __m256i up = _mm256_set1_epi64x(frame.shift), base = _mm256_set1_epi64x((long long)frame.base);
    for (const uint8_t *in = c->codes; groups--; in += width) {
#pragma GCC unroll 2
        for (int i = 0; i < SIMD_GROUP; i += 4, out += 4) {
            __m256i words =
                _mm256_blend_epi32(load_two_pairs(in + byte[i], in + byte[i + 2]),
                                   load_two_pairs(in + byte[i + 1], in + byte[i + 3]), 0xCC);
            __m256i codes = _mm256_srlv_epi64(words, _mm256_loadu_si256((const __m256i *)&bit[i]));
            codes = _mm256_sllv_epi64(_mm256_and_si256(codes, mask), up);
            _mm256_storeu_si256((__m256i *)out, _mm256_add_epi64(codes, base));
        }
    }
}
#endif

/* Decodes `count` codes that all belong to the given frame. */
static void
unpack(const packed_column *c, size_t first, size_t count, value_frame frame, term_id *out)
{
    const uint8_t *codes = c->codes;
    unsigned width = c->width;
    size_t done = 0;
#ifdef __x86_64__
    if (count >= SIMD_GROUP && width <= SIMD_WIDTH_MAX && !simd_forbidden &&
        __builtin_cpu_supports("avx2")) {
        (width <= PAIR_WIDTH_MAX ? unpack_groups : unpack_wide_groups)(c, first, count / SIMD_GROUP,
                                                                       frame, out);
        done = count - count % SIMD_GROUP;
    }
#endif
    if (width == 64 && !frame.base && !frame.shift) {
        memcpy(out, codes + first * sizeof *out, count * sizeof *out);
        for (; done < count; done++)
            out[done] = le64toh(out[done]);
    }
    for (uint64_t mask = low_bits(width); done < count; done++)
        out[done] = frame.base + (code_at(codes, width, mask, first + done) << frame.shift);
}

static void
decode_codes(const packed_column *c, size_t first, size_t count, term_id *out)
{
    if (!c->frames) {
        unpack(c, first, count, (value_frame){c->base, c->shift}, out);
        return;
    }
    const packed_column local = *c; /* Writes to `out` cannot alias a local copy. */
    if (local.offset_bits) {
        uint64_t mask = low_bits(local.width);
        for (size_t i = 0; i < count; i++)
            out[i] = value_of_code(&local, code_at(local.codes, local.width, mask, first + i));
        return;
    }
    unpack(c, first, count, (value_frame){0}, out);
    for (size_t i = 0; i < count; i++)
        out[i] = local.frames[out[i]].base;
}

/* Expands runs into rows by stepping through the bitmap of run starts. A loop for each run would
 * end at a branch that the processor cannot predict. */
static void
decode_runs(const packed_column *c, row_range rows, term_id *out)
{
    term_id values[COLUMN_ROWS_MAX];
    unsigned first = run_of_row(c->runs, rows.begin);
    decode_codes(c, first, run_of_row(c->runs, rows.end - 1) - first + 1, values);
    /* If the first row starts a run, counting from -1 brings it to values[0] all the same. */
    size_t run = -(size_t)bit_at(c->runs->heads, rows.begin);
    for (unsigned row = rows.begin; row < rows.end;) {
        unsigned count = MIN(rows.end - row, 64 - row % 64);
        uint64_t heads = c->runs->heads[row / 64] >> row % 64;
        row += count;
#pragma GCC unroll 4
        for (; count; count--, heads >>= 1) {
            run += heads & 1;
            *out++ = values[run];
        }
    }
}

void
column_decode(const packed_column *c, row_range rows, term_id *out)
{
    if (rows.begin >= rows.end)
        return;
    if (c->runs)
        decode_runs(c, rows, out);
    else
        decode_codes(c, rows.begin, rows.end - rows.begin, out);
}

size_t
column_decode_runs(const packed_column *c, row_range rows, term_id *values, uint16_t *lengths)
{
    if (rows.begin >= rows.end)
        return 0;
    size_t count = rows.end - rows.begin;
    if (!c->runs && !c->width) {
        *values = column_value(c, rows.begin);
        *lengths = (uint16_t)count;
        return 1;
    }
    if (!c->runs) {
        decode_codes(c, rows.begin, count, values);
        for (size_t i = 0; i < count; i++)
            lengths[i] = 1;
        return count;
    }
    unsigned first = run_of_row(c->runs, rows.begin);
    const uint16_t *starts = c->runs->starts + first;
    count = run_of_row(c->runs, rows.end - 1) - first + 1;
    decode_codes(c, first, count, values);
    for (size_t i = 0; i < count; i++)
        lengths[i] = starts[i + 1] - starts[i];
    lengths[0] -= rows.begin - starts[0];
    lengths[count - 1] -= starts[count] - rows.end;
    return count;
}

void
column_gather(const packed_column *c, const uint16_t *rows, size_t count, term_id *out)
{
    const packed_column local = *c;
    if (local.runs || local.frames) {
        for (size_t i = 0; i < count; i++)
            out[i] = column_value(&local, rows[i]);
        return;
    }
    uint64_t mask = low_bits(local.width);
    for (size_t i = 0; i < count; i++)
        out[i] = local.base + (code_at(local.codes, local.width, mask, rows[i]) << local.shift);
}

/* Returns the least code that stands for `value` or more, and sets *exact if it stands for `value`
 * itself. The value must not be below the column's base. */
static inline uint64_t
code_for(const packed_column *c, term_id value, bool *exact)
{
    value_frame frame = {c->base, c->shift};
    uint64_t index = 0;
    if (c->frames) {
        for (unsigned left = c->frame_count; left > 1; left -= left / 2)
            index += c->frames[index + left / 2].base <= value ? left / 2 : 0;
        frame = c->frames[index];
    }
    uint64_t offset = (value - frame.base) >> frame.shift;
    *exact = frame.base + (offset << frame.shift) == value;
    offset += !*exact;
    if (!c->frames)
        return offset;
    if (offset >> c->offset_bits) {
        *exact = false;
        return (index + 1) << c->offset_bits;
    }
    return index << c->offset_bits | offset;
}

typedef struct {
    const uint8_t *bytes;
    unsigned width;
    uint64_t mask;
} code_array;

static inline uint64_t
code_in(code_array codes, size_t index)
{
    return code_at(codes.bytes, codes.width, codes.mask, index);
}

/* Returns the first index in (below, above] whose code is at least the target, by exponential
 * search from `guess`. The code at `above` must be such a one, or lie just past the end. */
static inline unsigned
search_from(code_array codes, unsigned below, unsigned guess, unsigned above, uint64_t target)
{
    unsigned step = 1;
    if (code_in(codes, guess) < target) {
        for (below = guess; step < above - below && code_in(codes, below + step) < target;
             step *= 2)
            below += step;
        above = MIN(above, below + step);
    } else {
        for (above = guess; step < above - below && code_in(codes, above - step) >= target;
             step *= 2)
            above -= step;
        below = step < above - below ? above - step : below;
    }
    for (unsigned left = above - below; left > 1; left -= left / 2)
        below += code_in(codes, below + left / 2) < target ? left / 2 : 0;
    return below + 1;
}

/* Returns the first index in [begin, end) whose code is at least the target, or `end`. The search
 * starts from an interpolated guess, which is mostly close because ids are serial numbers. */
static inline unsigned
first_code_from(code_array codes, unsigned begin, unsigned end, uint64_t target)
{
    uint64_t least = code_in(codes, begin);
    if (least >= target)
        return begin;
    uint64_t greatest = code_in(codes, end - 1);
    if (greatest < target)
        return end;
    unsigned others = end - 1 - begin;
    uint64_t ahead = (target - least) * others / (greatest - least);
    return search_from(codes, begin, begin + (unsigned)MAX(1, MIN(ahead, others)), end - 1, target);
}

row_range
column_find(const packed_column *c, row_range rows, term_id value)
{
    if (rows.begin >= rows.end || value < c->base)
        return (row_range){rows.begin, rows.begin};
    if (!c->width)
        return (row_range){value == c->base ? rows.begin : rows.end, rows.end};

    bool exact;
    uint64_t target = code_for(c, value, &exact);
    code_array codes = {c->codes, c->width, low_bits(c->width)};
    if (c->runs) {
        unsigned first = rows.begin ? run_of_row(c->runs, rows.begin) : 0;
        unsigned end = rows.end < c->rows ? run_of_row(c->runs, rows.end - 1) + 1 : c->code_count;
        unsigned run = first_code_from(codes, first, end, target);
        if (run == end)
            return (row_range){rows.end, rows.end};
        unsigned begin = MAX(rows.begin, c->runs->starts[run]);
        bool found = exact && code_in(codes, run) == target;
        return (row_range){begin, found ? MIN(rows.end, c->runs->starts[run + 1]) : begin};
    }
    unsigned begin = first_code_from(codes, rows.begin, rows.end, target);
    if (!exact || begin == rows.end || code_in(codes, begin) != target)
        return (row_range){begin, begin};
    if (begin + 1 == rows.end || code_in(codes, begin + 1) != target)
        return (row_range){begin, begin + 1};
    if (target == UINT64_MAX)
        return (row_range){begin, rows.end};
    return (row_range){begin, search_from(codes, begin, begin + 1, rows.end, target + 1)};
}

void
column_prefetch(const packed_column *c, row_range rows)
{
    if (!c->width || rows.begin >= rows.end)
        return;
    if (c->frames)
        prefetch_bytes(c->frames, MIN(c->frame_count * sizeof *c->frames, PREFETCH_BYTES_MAX));
    /* The run index lies just before the codes, so one range covers both. */
    const uint8_t *begin =
        c->runs ? (const uint8_t *)c->runs : c->codes + rows.begin * c->width / 8;
    const uint8_t *end = c->codes + ((c->runs ? c->code_count : rows.end) * c->width + 7) / 8;
    prefetch_bytes(begin, MIN((size_t)(end - begin), PREFETCH_BYTES_MAX));
}
