#include "store/tree/node.h"

enum { CHANGE_WORDS = sizeof(key_change) / sizeof(uint64_t) };

static uint8_t *
pack_columns(const void *rows, unsigned width, unsigned count, uint8_t *out)
{
    out = store_varint(out, count);
    for (unsigned i = 0; i < width; i++)
        out = column_pack((const term_id *)rows + i, width, count, out);
    return out;
}

/* Returns the number of rows, and adds the memory that the columns need. */
static unsigned
parse_columns(byte_source *in, unsigned width, column_image *images, size_t *memory)
{
    unsigned rows = (unsigned)take_varint(in, BLOCK_ROWS_MAX);
    in->failed |= !rows;
    for (unsigned i = 0; i < width && !in->failed; i++) {
        column_parse(in, rows, &images[i]);
        *memory += column_memory(&images[i]);
    }
    return rows;
}

size_t
leaf_encode(const index_key *keys, unsigned count, uint8_t *out)
{
    uint8_t *repeats = pack_columns(keys, KEY_WIDTH, count, out);
    size_t bitmap_size = (count + 7) / 8;
    bool any = false;
    memset(repeats, 0, bitmap_size);
    for (unsigned row = 1; row < count; row++) {
        if (keys[row - 1].column[KEY_WIDTH - 1] != keys[row].column[KEY_WIDTH - 1] &&
            keys_share_prefix(&keys[row - 1], &keys[row], KEY_WIDTH - 1)) {
            repeats[row / 8] |= (uint8_t)(1 << row % 8);
            any = true;
        }
    }
    return (size_t)(repeats - out) + (any ? bitmap_size : 0);
}

trivet_status
leaf_decode(span stored, budget *b, void **out, size_t *size)
{
    byte_source in = byte_source_of(stored);
    column_image images[KEY_WIDTH];
    *size = sizeof(leaf_block);
    unsigned rows = parse_columns(&in, KEY_WIDTH, images, size);
    span repeats = take_bytes(&in, in.left ? (rows + 7) / 8 : 0);
    if (!byte_source_finished(&in))
        return TRIVET_CORRUPT;
    *size += roundup(repeats.size, 8);
    leaf_block *leaf = mem_alloc(b, *size);
    if (!leaf)
        return TRIVET_NO_MEMORY;

    uint8_t *memory = (uint8_t *)(leaf + 1);
    for (unsigned i = 0; i < KEY_WIDTH; i++) {
        column_load(&images[i], memory, &leaf->columns[i]);
        memory += column_memory(&images[i]);
    }
    uint64_t *words = (uint64_t *)memory;
    memset(words, 0, roundup(repeats.size, 8));
    memcpy(words, repeats.data, repeats.size);
    for (size_t i = 0; i * 8 < repeats.size; i++)
        words[i] = le64toh(words[i]);
    leaf->repeats = repeats.size ? words : NULL;
    leaf->rows = rows;
    leaf->last = leaf_key(leaf, rows - 1);
    *out = leaf;
    return TRIVET_OK;
}

index_key
leaf_key(const leaf_block *leaf, unsigned row)
{
    index_key key;
    for (unsigned i = 0; i < KEY_WIDTH; i++)
        key.column[i] = column_value(&leaf->columns[i], row);
    return key;
}

static void
decode_strided(const packed_column *column, unsigned rows, term_id *out, size_t stride)
{
    term_id values[BLOCK_ROWS_MAX];
    column_decode(column, (row_range){0, rows}, values);
    for (unsigned row = 0; row < rows; row++)
        out[row * stride] = values[row];
}

void
leaf_keys(const leaf_block *leaf, index_key *out)
{
    term_id values[KEY_WIDTH][BLOCK_ROWS_MAX];
    for (unsigned i = 0; i < KEY_WIDTH; i++)
        column_decode(&leaf->columns[i], (row_range){0, leaf->rows}, values[i]);
    for (unsigned row = 0; row < leaf->rows; row++)
        out[row] = (index_key){{values[0][row], values[1][row], values[2][row], values[3][row]}};
}

size_t
directory_encode(const subtree *children, unsigned count, uint8_t *out)
{
    return (size_t)(pack_columns(children, SUBTREE_WORDS, count, out) - out);
}

/* Writes the columns as rows of `width` words. False without memory. */
static bool
unpack_rows(const column_image *images, unsigned width, size_t scratch_size, budget *b, void *rows)
{
    void *scratch = mem_alloc(b, scratch_size);
    if (!scratch)
        return false;
    for (unsigned i = 0; i < width; i++) {
        packed_column column;
        column_load(&images[i], scratch, &column);
        decode_strided(&column, images[i].rows, (term_id *)rows + i, width);
    }
    mem_free(scratch);
    return true;
}

void
directory_count_keys(directory_block *directory)
{
    uint64_t *before = (uint64_t *)(directory->children + directory->count);
    before[0] = 0;
    for (unsigned i = 0; i < directory->count; i++)
        before[i + 1] = before[i] + directory->children[i].keys;
    directory->keys_before = before;
}

trivet_status
directory_decode(span stored, budget *b, void **out, size_t *size)
{
    byte_source in = byte_source_of(stored);
    column_image images[SUBTREE_WORDS];
    size_t scratch_size = 0;
    unsigned count = parse_columns(&in, SUBTREE_WORDS, images, &scratch_size);
    if (!byte_source_finished(&in))
        return TRIVET_CORRUPT;
    *size = directory_size(count);
    directory_block *directory = mem_alloc(b, *size);
    if (!directory || !unpack_rows(images, SUBTREE_WORDS, scratch_size, b, directory->children)) {
        mem_free(directory);
        return TRIVET_NO_MEMORY;
    }
    directory->count = count;
    directory_count_keys(directory);
    *out = directory;
    return TRIVET_OK;
}

size_t
delta_encode(const key_change *changes, unsigned count, uint8_t *out)
{
    return (size_t)(pack_columns(changes, CHANGE_WORDS, count, out) - out);
}

trivet_status
delta_decode(span stored, budget *b, void **out, size_t *size)
{
    byte_source in = byte_source_of(stored);
    column_image images[CHANGE_WORDS];
    size_t scratch_size = 0;
    unsigned count = parse_columns(&in, CHANGE_WORDS, images, &scratch_size);
    if (!byte_source_finished(&in))
        return TRIVET_CORRUPT;
    *size = sizeof(delta_block) + count * sizeof(key_change);
    delta_block *delta = mem_alloc(b, *size);
    if (!delta || !unpack_rows(images, CHANGE_WORDS, scratch_size, b, delta->changes)) {
        mem_free(delta);
        return TRIVET_NO_MEMORY;
    }
    for (unsigned i = 1; i < count; i++) {
        if (key_less(&delta->changes[i].key, &delta->changes[i - 1].key)) {
            mem_free(delta);
            return TRIVET_CORRUPT;
        }
    }
    delta->count = count;
    *out = delta;
    return TRIVET_OK;
}
