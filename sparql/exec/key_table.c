#include "sparql/exec/key_table.h"

#include "base/hash.h"
#include "base/huge_pages.h"
#include "base/vectorize.h"

enum { ALWAYS_ARRAY = 2048, SLOTS_A_KEY = 8, SLOTS_A_USE = 8, PREFETCH_DISTANCE = 16 };

key_table
key_table_make(budget *b, size_t width, double uses, size_t most_bytes)
{
    double widest = MIN(uses * SLOTS_A_USE, (double)most_bytes / 4 / sizeof(uint32_t));
    return (key_table){.keys = {.budget = b, .width = width},
                       .widest = ALWAYS_ARRAY + (size_t)MIN(widest, 1 << 22)};
}

void
key_hashes(term_id *const *columns, size_t width, size_t first, size_t count, uint64_t seed,
           uint64_t *hashes)
{
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_word(seed, width ? columns[0][first + i] : 0);
    for (size_t column = 1; column < width; column++)
        for (size_t i = 0; i < count; i++)
            hashes[i] = hash_word(hashes[i], columns[column][first + i]);
}

/* The hash table */

static uint64_t
slot_value(uint64_t hash, size_t number)
{
    return hash >> 32 << 32 | (number + 1);
}

static inline uint64_t *
find_slot(const key_table *table, term_id *const *columns, size_t row, uint64_t hash)
{
    for (size_t at = (hash >> 32) & table->mask;; at = (at + 1) & table->mask) {
        uint64_t slot = table->slots[at];
        bool equal = slot && (slot ^ hash) >> 32 == 0;
        for (size_t i = 0; equal && i < table->keys.width; i++)
            equal = table->keys.columns[i][(uint32_t)slot - 1] == columns[i][row];
        if (equal || !slot)
            return &table->slots[at];
    }
}

static void
prefetch_slot(const key_table *table, const uint64_t *hashes, size_t at, size_t count)
{
    if (at < count)
        __builtin_prefetch(&table->slots[(hashes[at] >> 32) & table->mask]);
}

static void
place(uint64_t *slots, size_t mask, uint64_t value)
{
    size_t at = (value >> 32) & mask;
    while (slots[at])
        at = (at + 1) & mask;
    slots[at] = value;
}

static trivet_status
reserve_slots(key_table *table, size_t more, trivet_error *err)
{
    size_t needed = (table->keys.count + more) * 2, size = 16;
    if (table->slots && needed <= table->mask + 1)
        return TRIVET_OK;
    while (size < needed)
        size *= 2;
    uint64_t *slots = mem_calloc(table->keys.budget, size, sizeof *slots);
    if (!slots)
        return out_of_memory(table->keys.budget, err);

    advise_huge_pages(slots, size * sizeof *slots);
    for (size_t old = 0; table->slots && old <= table->mask; old++)
        if (table->slots[old])
            place(slots, size - 1, table->slots[old]);
    for (size_t number = 0; !table->slots && number < table->keys.count; number++) {
        uint64_t hash;
        key_hashes(table->keys.columns, table->keys.width, number, 1, 0, &hash);
        place(slots, size - 1, slot_value(hash, number));
    }
    mem_free(table->slots);
    mem_free(table->array);
    table->array = NULL;
    table->extent = 0;
    table->slots = slots;
    table->mask = size - 1;
    return TRIVET_OK;
}

static void
insert_hashed(key_table *table, term_id *const *columns, size_t count, uint32_t *numbers)
{
    row_store *keys = &table->keys;
    uint64_t hashes[BATCH_MAX];
    key_hashes(columns, keys->width, 0, count, 0, hashes);
    for (size_t row = 0; row < count; row++) {
        prefetch_slot(table, hashes, row + PREFETCH_DISTANCE, count);
        uint64_t *slot = find_slot(table, columns, row, hashes[row]);
        if (!*slot) {
            for (size_t i = 0; i < keys->width; i++)
                keys->columns[i][keys->count] = columns[i][row];
            *slot = slot_value(hashes[row], keys->count++);
        }
        numbers[row] = (uint32_t)*slot - 1;
    }
}

/* The array */

/* Widens the array to cover the ids, or gives it up for the hash table. */
VECTORIZED static trivet_status
reserve_array(key_table *table, const term_id *ids, size_t count, trivet_error *err)
{
    term_id low = table->extent ? table->base : ID_MAX;
    term_id high = table->extent ? table->base + table->extent - 1 : 0;
    for (size_t i = 0; i < count; i++) {
        low = MIN(low, ids[i]);
        high = MAX(high, ids[i]);
    }
    if (high - low + 1 == table->extent)
        return TRIVET_OK;
    if (high - low >= table->widest + (table->keys.count + count) * SLOTS_A_KEY * 2)
        return reserve_slots(table, count, err);

    /* Room to grow, on the sides that have grown. */
    size_t margin = table->extent ? (high - low) / 2 : 0;
    if (low < table->base)
        low -= MIN(margin, id_payload(low));
    if (high >= table->base + table->extent)
        high += margin;
    uint32_t *array = mem_calloc(table->keys.budget, high - low + 2, sizeof *array);
    if (!array)
        return out_of_memory(table->keys.budget, err);
    if (table->array)
        memcpy(array + (table->base - low), table->array, table->extent * sizeof *array);
    mem_free(table->array);
    table->array = array;
    table->base = low;
    table->extent = high - low + 1;
    return TRIVET_OK;
}

/* Stops at the first id that the array does not cover, and returns its row. */
static size_t
insert_in_array(key_table *table, const term_id *ids, size_t count, uint32_t *restrict numbers)
{
    term_id *keys = table->keys.columns[0], base = table->base;
    uint32_t *array = table->array, next = (uint32_t)table->keys.count;
    size_t row = 0;
    for (size_t extent = table->extent; row < count && ids[row] - base < extent; row++) {
        uint32_t *entry = &array[ids[row] - base];
        if (!*entry) {
            keys[next] = ids[row];
            *entry = ++next;
        }
        numbers[row] = *entry - 1;
    }
    table->keys.count = next;
    return row;
}

static trivet_status
reserve(key_table *table, term_id *const *columns, size_t count, trivet_error *err)
{
    if (table->keys.width == 1 && !table->slots)
        return reserve_array(table, columns[0], count, err);
    return reserve_slots(table, count, err);
}

trivet_status
key_table_expect(key_table *table, term_id *const *columns, size_t count, trivet_error *err)
{
    return count ? reserve(table, columns, count, err) : TRIVET_OK;
}

trivet_status
key_table_insert(key_table *table, term_id *const *columns, size_t count, uint32_t *numbers,
                 trivet_error *err)
{
    TRY(row_store_reserve(&table->keys, count, err));
    if (table->array && insert_in_array(table, columns[0], count, numbers) == count)
        return TRIVET_OK;
    TRY(reserve(table, columns, count, err));
    if (table->slots)
        insert_hashed(table, columns, count, numbers);
    else
        insert_in_array(table, columns[0], count, numbers);
    return TRIVET_OK;
}

void
key_table_find(const key_table *table, term_id *const *columns, size_t count, uint32_t *numbers)
{
    if (!table->keys.count) {
        memset(numbers, 0xFF, count * sizeof *numbers);
    } else if (!table->slots) {
        const term_id *ids = columns[0], base = table->base;
        const uint32_t *array = table->array;
        for (size_t row = 0, extent = table->extent; row < count; row++) {
            size_t at = ids[row] - base;
            numbers[row] = array[MIN(at, extent)] - 1;
        }
    } else {
        uint64_t hashes[BATCH_MAX];
        key_hashes(columns, table->keys.width, 0, count, 0, hashes);
        for (size_t row = 0; row < count; row++) {
            prefetch_slot(table, hashes, row + PREFETCH_DISTANCE, count);
            numbers[row] = (uint32_t)*find_slot(table, columns, row, hashes[row]) - 1;
        }
    }
}

size_t
key_table_bytes(const key_table *table)
{
    return row_store_bytes(&table->keys) + table->extent * sizeof *table->array +
           (table->slots ? (table->mask + 1) * sizeof *table->slots : 0);
}

void
key_table_free(key_table *table)
{
    row_store_free(&table->keys);
    mem_free(table->array);
    mem_free(table->slots);
    *table = (key_table){.keys = table->keys, .widest = table->widest};
}
