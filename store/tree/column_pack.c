/* Choosing a column's encoding, and its stored form: docs/file-format.md has the layout. */
#include "store/tree/column.h"

#include "base/vectorize.h"

enum { PALETTE_MAX = 64, PALETTE_SLOTS = 256, FRAME_COST_BITS = 24, TAG_COUNT = 256 };

typedef struct {
    value_frame frames[COLUMN_FRAMES_MAX];
    unsigned frame_count, offset_bits;
    uint8_t frame_of[COLUMN_ROWS_MAX]; /* Each value's frame; unset if there is only one. */
} coding;

typedef struct {
    term_id least, greatest;
    uint64_t varying; /* The bits in which some two values differ. */
} spread;

static unsigned
bits_for(uint64_t greatest)
{
    return greatest ? 64 - (unsigned)__builtin_clzll(greatest) : 0;
}

static unsigned
code_width(unsigned frame_count, unsigned offset_bits)
{
    return bits_for(frame_count - 1) + offset_bits;
}

static void
add_frame(coding *plan, spread values)
{
    unsigned shift = values.varying ? (unsigned)__builtin_ctzll(values.varying) : 0;
    unsigned bits = bits_for((values.greatest - values.least) >> shift);
    plan->frames[plan->frame_count++] = (value_frame){values.least, shift};
    plan->offset_bits = MAX(plan->offset_bits, bits);
}

static void
frame_each_tag(coding *plan, const term_id *values, unsigned count, spread all)
{
    unsigned first = id_tag_of(all.least), last = id_tag_of(all.greatest);
    if (first == last) {
        add_frame(plan, all);
        return;
    }
    struct {
        term_id least, greatest, any, every;
    } tags[TAG_COUNT];
    uint8_t frame_of_tag[TAG_COUNT];
    for (unsigned tag = first; tag <= last; tag++) {
        tags[tag].least = tags[tag].every = ID_MAX;
        tags[tag].greatest = tags[tag].any = 0;
    }
    for (unsigned i = 0; i < count; i++) {
        unsigned tag = id_tag_of(values[i]);
        tags[tag].least = MIN(tags[tag].least, values[i]);
        tags[tag].greatest = MAX(tags[tag].greatest, values[i]);
        tags[tag].any |= values[i];
        tags[tag].every &= values[i];
    }
    for (unsigned tag = first; tag <= last; tag++) {
        frame_of_tag[tag] = (uint8_t)plan->frame_count;
        if (tags[tag].least <= tags[tag].greatest)
            add_frame(plan, (spread){tags[tag].least, tags[tag].greatest,
                                     tags[tag].any ^ tags[tag].every});
    }
    for (unsigned i = 0; i < count; i++)
        plan->frame_of[i] = frame_of_tag[id_tag_of(values[i])];
}

/* Changes the plan to one frame for each distinct value, if that takes fewer bits. */
static void
try_palette(coding *plan, const term_id *values, unsigned count)
{
    unsigned to_beat = count * code_width(plan->frame_count, plan->offset_bits) +
                       plan->frame_count * FRAME_COST_BITS;
    uint8_t slots[PALETTE_SLOTS] = {0}, entry_of[COLUMN_ROWS_MAX];
    term_id palette[PALETTE_MAX];
    unsigned size = 0;
    for (unsigned i = 0; i < count; i++) {
        size_t at = values[i] * 0x9e3779b97f4a7c15U >> 56;
        while (slots[at] && palette[slots[at] - 1] != values[i])
            at = (at + 1) % PALETTE_SLOTS;
        if (!slots[at]) {
            if (size == PALETTE_MAX ||
                count * bits_for(size) + (size + 1) * FRAME_COST_BITS >= to_beat)
                return;
            palette[size] = values[i];
            slots[at] = (uint8_t)++size;
        }
        entry_of[i] = slots[at] - 1;
    }
    uint8_t rank[PALETTE_MAX];
    for (unsigned i = 0; i < size; i++) {
        unsigned below = 0;
        for (unsigned j = 0; j < size; j++)
            below += palette[j] < palette[i];
        rank[i] = (uint8_t)below;
        plan->frames[below] = (value_frame){palette[i], 0};
    }
    for (unsigned i = 0; i < count; i++)
        plan->frame_of[i] = rank[entry_of[i]];
    plan->frame_count = size;
    plan->offset_bits = 0;
}

VECTORIZED static spread
spread_of(const term_id *values, unsigned count)
{
    spread all = {ID_MAX, 0, 0};
    for (unsigned i = 0; i < count; i++) {
        all.least = MIN(all.least, values[i]);
        all.greatest = MAX(all.greatest, values[i]);
        all.varying |= values[i] ^ values[0];
    }
    return all;
}

static void
choose_coding(coding *plan, const term_id *values, unsigned count)
{
    plan->frame_count = plan->offset_bits = 0;
    frame_each_tag(plan, values, count, spread_of(values, count));
    if (code_width(plan->frame_count, plan->offset_bits) > CODE_BITS_MAX) {
        plan->frames[0] = (value_frame){0};
        plan->frame_count = 1;
        plan->offset_bits = 64;
    }
    if (plan->offset_bits > 1)
        try_palette(plan, values, count);
}

VECTORIZED static void
turn_into_codes(const coding *plan, term_id *values, unsigned count)
{
    if (plan->frame_count == 1) {
        value_frame only = plan->frames[0];
        for (unsigned i = 0; i < count; i++)
            values[i] = (values[i] - only.base) >> only.shift;
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        const value_frame *frame = &plan->frames[plan->frame_of[i]];
        values[i] = (uint64_t)plan->frame_of[i] << plan->offset_bits |
                    (values[i] - frame->base) >> frame->shift;
    }
}

/* Each code waits for the one before it, so narrow ones are first joined in pairs. That takes room
 * for one more. */
VECTORIZED static uint8_t *
write_codes(uint64_t *codes, size_t count, unsigned width, uint8_t *out)
{
    uint8_t *end = out + (count * width + 7) / 8;
    for (; width * 2 <= CODE_BITS_MAX && count > 1; width *= 2) {
        codes[count] = 0;
        count = (count + 1) / 2;
        for (size_t i = 0; i < count; i++)
            codes[i] = codes[2 * i] | codes[2 * i + 1] << width;
    }
    uint64_t pending = 0;
    unsigned filled = 0;
    for (size_t i = 0; i < count; i++) {
        pending |= codes[i] << filled;
        filled += width;
        store_word(out, pending);
        out += filled / 8;
        pending = width < 64 ? pending >> (filled & ~7U) : 0;
        filled %= 8;
    }
    return end;
}

/* Finds the runs of equal values and returns their number. `firsts` gets each run's value, and
 * needs room for one more; `heads` gets a bit for each row that starts a run. */
static unsigned
find_runs(const term_id *values, size_t stride, unsigned rows, term_id *firsts, uint64_t *heads)
{
    unsigned runs = 0;
    term_id previous = ~values[0];
    for (unsigned start = 0; start < rows; start += 64) {
        const term_id *chunk = values + start * stride;
        unsigned count = MIN(64, rows - start);
        uint64_t word = 0;
#pragma GCC unroll 4
        for (unsigned i = 0; i < count; i++) {
            bool starts = chunk[i * stride] != previous;
            firsts[runs] = previous = chunk[i * stride];
            runs += starts;
            word = word >> 1 | (uint64_t)starts << 63;
        }
        heads[start / 64] = word >> (64 - count);
    }
    return runs;
}

static bool
is_constant(const term_id *values, size_t stride, unsigned rows)
{
    if (values[0] != values[(rows - 1) * stride])
        return false;
    uint64_t varying = 0;
    for (unsigned i = 0; i < rows; i++)
        varying |= values[i * stride] ^ values[0];
    return !varying;
}

uint8_t *
column_pack(const term_id *values, size_t stride, unsigned rows, uint8_t *out)
{
    term_id firsts[COLUMN_ROWS_MAX + 1];
    uint64_t heads[COLUMN_WORDS_MAX] = {0};
    unsigned runs =
        find_runs(values, stride, is_constant(values, stride, rows) ? 1 : rows, firsts, heads);
    coding plan;
    choose_coding(&plan, firsts, runs);
    unsigned width = code_width(plan.frame_count, plan.offset_bits);
    /* Run-length coding is slower to read, so it is used only if it saves a quarter. */
    bool by_runs = (runs * width + rows) * 4 < rows * width * 3;

    out = store_varint(out, (plan.frame_count - 1) * 2 + by_runs);
    out = store_varint(out, plan.offset_bits);
    for (unsigned i = 0; i < plan.frame_count; i++) {
        out = store_varint(out, plan.frames[i].base - (i ? plan.frames[i - 1].base : 0));
        if (plan.offset_bits)
            out = store_varint(out, plan.frames[i].shift);
    }
    if (!width)
        return out;
    turn_into_codes(&plan, firsts, runs);
    if (!by_runs && runs < rows) { /* Each row gets its run's code. */
        uint64_t codes[COLUMN_ROWS_MAX + 1];
        for (unsigned row = 0, seen = 0; row < rows; row++) {
            seen += bit_at(heads, row);
            /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): row 0 starts a run. */
            codes[row] = firsts[seen - 1];
        }
        return write_codes(codes, rows, width, out);
    }
    if (!by_runs)
        return write_codes(firsts, runs, width, out);
    for (unsigned word = 0; word * 64 < rows; word++)
        store_word(out + word * 8, heads[word]);
    return write_codes(firsts, runs, width, out + (rows + 7) / 8);
}

static value_frame
take_frame(byte_source *in, unsigned offset_bits, term_id previous_base)
{
    value_frame frame = {.base = previous_base + take_varint(in, UINT64_MAX)};
    frame.shift = offset_bits ? (unsigned)take_varint(in, 63) : 0;
    return frame;
}

/* Reads the stored bitmap of run starts into words, and clears any bits past the last row. */
static void
load_heads(const column_image *image, uint64_t heads[COLUMN_WORDS_MAX])
{
    memset(heads, 0, COLUMN_WORDS_MAX * sizeof *heads);
    memcpy(heads, image->heads.data, image->heads.size);
    for (unsigned word = 0; word * 64 < image->rows; word++)
        heads[word] = le64toh(heads[word]) & low_bits(image->rows - word * 64);
}

void
column_parse(byte_source *in, unsigned rows, column_image *out)
{
    unsigned shape = (unsigned)take_varint(in, COLUMN_FRAMES_MAX * 2 - 1);
    *out = (column_image){.rows = rows, .code_count = rows, .frame_count = shape / 2 + 1};
    out->offset_bits = (unsigned)take_varint(in, 64);
    out->width = code_width(out->frame_count, out->offset_bits);
    if (out->width > CODE_BITS_MAX && out->offset_bits != 64)
        in->failed = true;
    if (out->width > 64)
        in->failed = true;

    byte_source frames = *in;
    for (unsigned i = 0; i < out->frame_count; i++)
        take_frame(in, out->offset_bits, 0);
    out->frames = take_bytes(&frames, frames.left - in->left);

    if (shape % 2) {
        uint64_t heads[COLUMN_WORDS_MAX];
        out->heads = take_bytes(in, (rows + 7) / 8);
        load_heads(out, heads);
        in->failed |= !bit_at(heads, 0);
        out->code_count = 0;
        for (unsigned word = 0; word * 64 < rows; word++)
            out->code_count += count_ones(heads[word]);
    }
    out->codes = take_bytes(in, (out->code_count * out->width + 7) / 8);
}

/* The frames are padded to a power of two, so that even a damaged code indexes within them. */
static size_t
frames_memory(const column_image *image)
{
    return image->frame_count > 1 ? sizeof(value_frame) << bits_for(image->frame_count - 1) : 0;
}

static size_t
runs_memory(const column_image *image)
{
    size_t size = sizeof(run_index) + (image->code_count + 1) * sizeof(uint16_t);
    return image->heads.size ? roundup(size, 8) : 0;
}

static size_t
codes_memory(const column_image *image)
{
    return roundup(image->codes.size, 8) + 8;
}

size_t
column_memory(const column_image *image)
{
    return frames_memory(image) + runs_memory(image) + codes_memory(image);
}

static void
load_runs(const column_image *image, run_index *runs)
{
    load_heads(image, runs->heads);
    unsigned count = 0;
    for (unsigned word = 0; word * 64 < image->rows; word++) {
        runs->before[word] = (uint16_t)count;
        for (uint64_t bits = runs->heads[word]; bits; bits &= bits - 1)
            runs->starts[count++] = (uint16_t)(word * 64 + (unsigned)__builtin_ctzll(bits));
    }
    runs->starts[count] = (uint16_t)image->rows;
}

void
column_load(const column_image *image, void *memory, packed_column *out)
{
    byte_source in = byte_source_of(image->frames);
    value_frame first = take_frame(&in, image->offset_bits, 0), *frames = memory;
    uint8_t *after_frames = (uint8_t *)memory + frames_memory(image);
    uint8_t *codes = after_frames + runs_memory(image);
    *out = (packed_column){.base = first.base,
                           .codes = codes,
                           .rows = (uint16_t)image->rows,
                           .code_count = (uint16_t)image->code_count,
                           .frame_count = (uint16_t)image->frame_count,
                           .width = (uint8_t)image->width,
                           .offset_bits = (uint8_t)image->offset_bits,
                           .shift = (uint8_t)first.shift};
    if (image->frame_count > 1) {
        memset(frames, 0, frames_memory(image));
        frames[0] = first;
        for (unsigned i = 1; i < image->frame_count; i++)
            frames[i] = take_frame(&in, image->offset_bits, frames[i - 1].base);
        out->frames = frames;
    }
    if (image->heads.size) {
        load_runs(image, (run_index *)after_frames);
        out->runs = (run_index *)after_frames;
    }
    memcpy(codes, image->codes.data, image->codes.size);
    memset(codes + image->codes.size, 0, codes_memory(image) - image->codes.size);
}

packed_column
column_of_words(term_id *values, unsigned rows)
{
    for (unsigned row = 0; row < rows; row++)
        values[row] = htole64(values[row]);
    return (packed_column){.codes = (const uint8_t *)values,
                           .rows = (uint16_t)rows,
                           .code_count = (uint16_t)rows,
                           .frame_count = 1,
                           .width = 64,
                           .offset_bits = 64};
}
