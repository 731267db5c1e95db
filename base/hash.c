#include "base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t
hash_bytes(const void *data, size_t size, uint64_t seed)
{
    return size ? XXH3_64bits_withSeed(data, size, seed) : XXH3_64bits_withSeed("", 0, seed);
}

/* A slot holds 32 bits of hash above the string's number plus one; 0 is empty. */
static uint64_t *
find_slot(const string_table *table, span string, uint32_t hash)
{
    for (size_t at = hash & table->mask;; at = (at + 1) & table->mask) {
        uint64_t slot = table->slots[at];
        if (!slot || (slot >> 32 == hash && span_equal(table->strings[(uint32_t)slot - 1], string)))
            return &table->slots[at];
    }
}

bool
hash_slots_grow(budget *b, uint64_t **slots, size_t *mask)
{
    size_t wider = *slots ? *mask * 2 + 1 : 15;
    uint64_t *grown = mem_calloc(b, wider + 1, sizeof *grown);
    if (!grown)
        return false;
    for (size_t old = 0; *slots && old <= *mask; old++) {
        if (!(*slots)[old])
            continue;
        size_t at = ((*slots)[old] >> 32) & wider;
        while (grown[at])
            at = (at + 1) & wider;
        grown[at] = (*slots)[old];
    }
    mem_free(*slots);
    *slots = grown;
    *mask = wider;
    return true;
}

size_t
string_table_find(const string_table *table, span string)
{
    if (!table->slots)
        return STRING_ABSENT;
    uint64_t slot = *find_slot(table, string, (uint32_t)hash_bytes(string.data, string.size, 0));
    return slot ? (uint32_t)slot - 1 : STRING_ABSENT;
}

size_t
string_table_add(string_table *table, span string)
{
    if (table->count >= INT32_MAX ||
        (table->count * 2 >= table->mask &&
         !hash_slots_grow(table->text.budget, &table->slots, &table->mask)))
        return STRING_ABSENT;
    uint32_t hash = (uint32_t)hash_bytes(string.data, string.size, 0);
    uint64_t *slot = find_slot(table, string, hash);
    if (*slot)
        return (uint32_t)*slot - 1;

    span copy = arena_span(&table->text, string);
    if (!copy.data ||
        !mem_reserve(table->text.budget, &table->strings, &table->capacity, table->count + 1))
        return STRING_ABSENT;
    table->strings[table->count++] = copy;
    *slot = (uint64_t)hash << 32 | table->count;
    return table->count - 1;
}

void
string_table_free(string_table *table)
{
    arena_free(&table->text);
    mem_free(table->strings);
    mem_free(table->slots);
    *table = (string_table){.text = table->text};
}
