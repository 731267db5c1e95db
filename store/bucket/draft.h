/* The changes of a write session, and the head that they lead to.
 *
 * Blocks wait in memory until there are enough for a pack. Those of a small commit go into the head
 * itself, until the head has gathered enough. Likewise, the head lists recent changes to the block
 * map until they are worth new pages. So most commits are one PUT, and no pack is tiny. */
#ifndef STORE_BUCKET_DRAFT_H
#define STORE_BUCKET_DRAFT_H

#include "base/hash_table.h"
#include "store/bucket/head.h"

typedef struct {
    map_entry entry;
    char *record;   /* While it is in no pack. */
    bool not_paged; /* The pages do not have this block, so its removal needs no entry. */
} block_change;

/* Set `base` and `writer`, and zero the others. For one thread at a time. */
typedef struct {
    const head_contents *base;
    pack_writer writer;
    bool cleared; /* None of the base's blocks is left. */

    block_change *log;
    size_t count, capacity, savepoint;
    hash_table latest;   /* The last change for each key. */
    size_t waiting_from; /* No earlier change has a record in memory. */
    size_t waiting_bytes;
    trivet_error failure; /* After a failed upload, the log names a pack that is not there. */

    entry_list recent, pages; /* These three hold parts of the new head. */
    buffer records;
} draft;

/* NULL if the block has not been changed. */
const block_change *draft_find(const draft *d, uint64_t key);
trivet_status draft_put(draft *d, uint64_t key, stored_block block, trivet_error *err);
trivet_status draft_remove(draft *d, uint64_t key, trivet_error *err);
void draft_savepoint(draft *d, savepoint_step step);
/* Comes before any change, and starts a new generation. */
void draft_clear(draft *d);

/* Uploads what the head will not hold, and describes that head. It borrows from the draft and its
 * base. `map` is the base's, or an empty one after draft_clear. */
trivet_status draft_finish(draft *d, const block_map *map, stored_block state, head_contents *out,
                           trivet_error *err);
void draft_free(draft *d);

#endif
