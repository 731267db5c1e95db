/* Spelling batches of ids. The reader pins each block once, until it is released, and hands out
 * pointers into it. Ids are taken a chunk at a time and in stages, so that the memory latency of
 * one overlaps that of the others. */
#include "store/dictionary_internal.h"

enum { CHUNK_IDS = 64, HELD_SLOTS_MIN = 64, HELD_SLOTS_KEPT = 8192 };

typedef struct {
    uint64_t name;
    const void *data;
} held_slot;

typedef struct {
    cache_ref ref;
    size_t slot;
} held_block;

struct dictionary_reader {
    txn *txn;
    arena text;       /* For inline values, and for copies of uncommitted terms. */
    held_slot *slots; /* A hash table of the pinned blocks, by cache name. */
    size_t mask;
    held_block *held;
    size_t held_count, held_capacity;
    index_key *misses; /* Ids, and their places in the batch, whose blocks have to be read. */
    size_t miss_count, miss_capacity;
};

trivet_status
dictionary_reader_open(txn *t, budget *b, dictionary_reader **out, trivet_error *err)
{
    if (!(*out = mem_alloc(b, sizeof **out)))
        return out_of_memory(b, err);
    **out = (dictionary_reader){.txn = t, .text.budget = b};
    return TRIVET_OK;
}

void
dictionary_reader_release(dictionary_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->held_count; i++) {
        reader->slots[reader->held[i].slot].name = 0;
        cache_release(&reader->held[i].ref);
    }
    reader->held_count = 0;
    if (reader->mask >= HELD_SLOTS_KEPT) {
        mem_free(reader->slots);
        reader->slots = NULL;
        reader->mask = 0;
    }
    arena_reset(&reader->text);
}

void
dictionary_reader_close(dictionary_reader *reader)
{
    if (!reader)
        return;
    dictionary_reader_release(reader);
    arena_free(&reader->text);
    mem_free(reader->slots);
    mem_free(reader->held);
    mem_free(reader->misses);
    mem_free(reader);
}

static inline held_slot *
slot_for(held_slot *slots, size_t mask, uint64_t name)
{
    size_t at = (name * 0x9e3779b97f4a7c15U >> 32) & mask;
    while (slots[at].name && slots[at].name != name)
        at = (at + 1) & mask;
    return &slots[at];
}

/* Makes room for so many more blocks to be held. */
static trivet_status
reserve_held(dictionary_reader *reader, size_t more, trivet_error *err)
{
    budget *b = reader->text.budget;
    size_t needed = reader->held_count + more, slot_count = MAX(HELD_SLOTS_MIN, reader->mask + 1);
    if (!mem_reserve(b, &reader->held, &reader->held_capacity, needed))
        return out_of_memory(b, err);
    if (needed * 4 <= reader->mask)
        return TRIVET_OK;
    while (needed * 4 >= slot_count)
        slot_count *= 2;
    held_slot *slots = mem_calloc(b, slot_count, sizeof *slots);
    if (!slots)
        return out_of_memory(b, err);
    for (size_t i = 0; i < reader->held_count; i++) {
        held_slot moved = reader->slots[reader->held[i].slot];
        held_slot *slot = slot_for(slots, slot_count - 1, moved.name);
        *slot = moved;
        reader->held[i].slot = (size_t)(slot - slots);
    }
    mem_free(reader->slots);
    reader->slots = slots;
    reader->mask = slot_count - 1;
    return TRIVET_OK;
}

static inline void
hold(dictionary_reader *reader, held_slot *slot, uint64_t name, cache_ref ref)
{
    *slot = (held_slot){name, ref.data};
    reader->held[reader->held_count++] = (held_block){ref, (size_t)(slot - reader->slots)};
}

/* A write may move or drop what the transaction has not committed. */
static trivet_status
read_copy(dictionary_reader *reader, term_id id, term *out, trivet_error *err)
{
    term_pin pin = {0};
    term found;
    trivet_status status = term_pin_read(reader->txn, &pin, id, &found, err);
    const term *copy = status == TRIVET_OK ? term_copy(&reader->text, &found) : NULL;
    term_pin_release(&pin);
    if (!copy)
        return status == TRIVET_OK ? out_of_memory(reader->text.budget, err) : status;
    *out = *copy;
    return TRIVET_OK;
}

static trivet_status
hold_block(dictionary_reader *reader, block_name name, const void **data, trivet_error *err)
{
    TRY(reserve_held(reader, 1, err));
    uint64_t key = txn_cache_key(reader->txn, name).name;
    held_slot *slot = slot_for(reader->slots, reader->mask, key);
    if (!slot->name) {
        cache_ref ref;
        TRY(text_block_fetch(reader->txn, name, &ref, err));
        hold(reader, slot, key, ref);
    }
    *data = slot->data;
    return TRIVET_OK;
}

/* The way for a stored id whose block is not at hand, or whose term is long. */
static trivet_status
read_slowly(dictionary_reader *reader, term_id id, term *out, trivet_error *err)
{
    TRY(dictionary_check_id(reader->txn, id, err));
    block_name name = text_block_name(reader->txn, id);
    if (name.uncommitted)
        return read_copy(reader, id, out, err);
    const void *block;
    TRY(hold_block(reader, name, &block, err));
    text_entry entry = ((const text_entry *)block)[place_in_block(id)];
    if (entry.is_long)
        TRY(hold_block(reader, long_term_name(reader->txn, id), &block, err));
    *out = entry.is_long ? term_of_long(id, block) : term_of_entry(id_tag_of(id), block, entry);
    return TRIVET_OK;
}

static trivet_status
read_without_block(dictionary_reader *reader, term_id id, size_t place, term *out,
                   trivet_error *err)
{
    budget *b = reader->text.budget;
    if (id == ID_NONE || id_is_local(id)) {
        *out = (term){0};
    } else if (id_is_inline(id) || id_tag_of(id) == TAG_BLANK) {
        char *text = arena_bytes(&reader->text, ID_TEXT_MAX);
        if (!text)
            return out_of_memory(b, err);
        *out = id_decode(id, text);
    } else {
        if (!mem_reserve(b, &reader->misses, &reader->miss_capacity, reader->miss_count + 1))
            return out_of_memory(b, err);
        reader->misses[reader->miss_count++] = (index_key){{id, place}};
    }
    return TRIVET_OK;
}

/* The cache name of a committed block with the id's text; otherwise 0. */
static inline uint64_t
shared_name_for(const txn *t, term_id id)
{
    if (!tag_has_text(id_tag_of(id)) || id_payload(id) >= t->state.serials[id_tag_of(id)])
        return 0;
    block_name name = text_block_name(t, id);
    return name.uncommitted ? 0 : txn_cache_key(t, name).name;
}

static trivet_status
read_chunk(dictionary_reader *reader, const term_id *ids, size_t first, size_t count, term *out,
           trivet_error *err)
{
    block_cache *cache = reader->txn->cache;
    uint32_t generation = (uint32_t)reader->txn->state.epoch;
    uint64_t names[CHUNK_IDS];
    const text_entry *blocks[CHUNK_IDS];
    TRY(reserve_held(reader, count, err));
    ids += first;
    out += first;
    for (size_t i = 0; i < count; i++) {
        names[i] = shared_name_for(reader->txn, ids[i]);
        if (names[i] && !slot_for(reader->slots, reader->mask, names[i])->name)
            cache_prefetch(cache, (cache_key){names[i], generation});
    }
    for (size_t i = 0; i < count; i++) {
        blocks[i] = NULL;
        if (!names[i])
            continue;
        held_slot *slot = slot_for(reader->slots, reader->mask, names[i]);
        cache_ref ref;
        if (!slot->name && cache_find(cache, (cache_key){names[i], generation}, &ref))
            hold(reader, slot, names[i], ref);
        if (slot->name) {
            blocks[i] = slot->data;
            __builtin_prefetch(&blocks[i][place_in_block(ids[i])]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        const text_entry *entry = blocks[i] ? &blocks[i][place_in_block(ids[i])] : NULL;
        if (entry && !entry->is_long) {
            out[i] = term_of_entry(id_tag_of(ids[i]), blocks[i], *entry);
            __builtin_prefetch(out[i].text.data);
        } else {
            TRY(read_without_block(reader, ids[i], first + i, &out[i], err));
        }
    }
    return TRIVET_OK;
}

trivet_status
dictionary_read(dictionary_reader *reader, const term_id *ids, size_t count, term *out,
                trivet_error *err)
{
    reader->miss_count = 0;
    for (size_t first = 0; first < count; first += CHUNK_IDS)
        TRY(read_chunk(reader, ids, first, MIN(CHUNK_IDS, count - first), out, err));
    keys_sort(reader->misses, reader->miss_count); /* Id order is the order in the file. */
    for (size_t i = 0; i < reader->miss_count; i++)
        TRY(read_slowly(reader, reader->misses[i].column[0], &out[reader->misses[i].column[1]],
                        err));
    return TRIVET_OK;
}
