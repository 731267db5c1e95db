/* The map from a block's address to its place in a pack: sorted pages, which are records in packs
 * themselves. */
#ifndef STORE_BUCKET_BLOCK_MAP_H
#define STORE_BUCKET_BLOCK_MAP_H

#include "store/blocks/block_store.h"
#include "store/blocks/bytes.h"
#include "store/bucket/pack_reader.h"

/* A block's record is its checksum and then its bytes. Among the head's recent entries, a size of 0
 * says that the block was removed, and a pack of 0 that the record is in the head. */
typedef struct {
    uint64_t key;
    extent at;
} map_entry;

/* Sorted by key. */
typedef struct {
    map_entry *items;
    size_t count, capacity;
} entry_list;

enum { KEY_ID_BITS = 56, PAGE_ENTRIES_MAX = 16384 };

static inline uint64_t
key_of_address(block_address at)
{
    return (uint64_t)at.segment << KEY_ID_BITS | at.id % ((uint64_t)1 << KEY_ID_BITS);
}

static inline block_address
address_of_key(uint64_t key)
{
    return (block_address){(segment_id)(key >> KEY_ID_BITS), key % ((uint64_t)1 << KEY_ID_BITS)};
}

trivet_status entries_add(entry_list *list, budget *b, map_entry entry, trivet_error *err);
/* NULL if no entry has the key. */
const map_entry *entries_find(const entry_list *list, uint64_t key);
void entries_encode(const map_entry *entries, size_t count, buffer *out);
/* Fills an empty list. Malformed input only marks the source as failed. */
trivet_status entries_decode(byte_source *in, budget *b, entry_list *out, trivet_error *err);

/* One commit's map. */
typedef struct {
    const pack_reader *reader;
    block_cache *page_cache;
    uint64_t generation;
    const entry_list *pages; /* The first key of each, and where it is. */
} block_map;

/* Gives a size of 0 if there is no such block. */
trivet_status map_find(const block_map *map, uint64_t key, extent *out, trivet_error *err);
/* Fetches the pages for these blocks together. */
void map_prefetch(const block_map *map, const block_address *at, size_t count);

typedef trivet_status (*entry_visitor)(void *context, map_entry entry, trivet_error *err);
/* Visits in order the entries that there would be after these changes. */
trivet_status map_each(const block_map *map, const entry_list *changes, entry_visitor visit,
                       void *context, trivet_error *err);
/* Writes anew the pages that the changes touch, and lists all pages in the empty `out`. */
trivet_status map_apply(const block_map *map, const entry_list *changes, pack_writer *writer,
                        entry_list *out, trivet_error *err);

#endif
