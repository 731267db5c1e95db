/* A store and its transactions. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/memory.h"
#include "base/watch.h"
#include "store/quads/quad.h"

typedef struct store store;
typedef struct block_store_type block_store_type;
typedef struct derived_index derived_index;
typedef struct dictionary dictionary;
typedef struct key_tree key_tree;

/* A snapshot, perhaps with writes. While it is not being written to, any number of threads may
 * read through it at once, each with cursors and dictionary readers of its own. A write sees the
 * transaction's earlier writes, and so does a cursor opened after them. */
typedef struct txn txn;

typedef struct {
    trivet_access access;
    budget *budget;      /* Charged for the caches; may be NULL. */
    size_t cache_bytes;  /* 0: the default. */
    unsigned block_size; /* Quads in a newly written block; 0: the default. */
    void (*on_wait)(void *context);
    void *context;
    /* Both lists end in NULL, and outlive the store. The first back end that accepts the location
     * is taken, and one must. */
    const block_store_type *const *back_ends;
    const derived_index *const *indexes;
} store_options;

/* A NULL location opens a temporary store. */
trivet_status store_open(const char *location, const store_options *options, store **out,
                         trivet_error *err);
void store_close(store *s);
/* Closes, and removes the store if this opening made it, nothing has been committed to it and no
 * one else has it open. */
void store_discard_if_new(store *s);
/* Zeros if the back end has no files. */
void store_file_sizes(const store *s, uint64_t *file_bytes, uint64_t *wal_bytes);
/* As trivet_store_get_traffic and trivet_store_set_staleness. */
bool store_traffic(const store *s, trivet_traffic *out);
void store_set_staleness(store *s, double seconds);
/* The indexes that the store was opened with, whether it has their tables or not; NULL ends them.
 */
const derived_index *const *store_indexes(const store *s);
/* The shared memory of one of the indexes that the store was opened with. */
void *store_index_memory(const store *s, const derived_index *index);
/* The same through a transaction, and in a write transaction the index's pending memory. */
void *txn_index_memory(const txn *t, const derived_index *index);
void *txn_index_pending(const txn *t, const derived_index *index);

/* These fail if the store has been removed or replaced since it was opened. */
trivet_status txn_begin_read(store *s, txn **out, trivet_error *err);
/* Waits for its turn, or until the watch says to stop. */
trivet_status txn_begin_write(store *s, const watch *w, txn **out, trivet_error *err);
/* The same, for a caller who will start again if the commit fails with TRIVET_CONFLICT. */
trivet_status txn_begin_optimistic_write(store *s, const watch *w, txn **out, trivet_error *err);
trivet_status txn_commit(txn *t, trivet_error *err);
/* Rolls back what was not committed. Cursors and dictionary readers are closed before this, and do
 * not read after a commit. */
void txn_free(txn *t);

/* Names a snapshot. Ids keep their meaning for as long as the epoch stays. */
typedef struct {
    uint64_t commit, epoch;
} snapshot_name;

snapshot_name txn_snapshot(const txn *t);
bool txn_is_writing(const txn *t);
/* Whether its back end gains from hearing of blocks before they are read. */
bool txn_prefetches(const txn *t);

/* The parts of a transaction, which last as long as it does. */
dictionary *txn_dictionary(const txn *t);
const key_tree *txn_order(const txn *t, index_order order);
/* The table in which reasoning/ keeps a store's rules. It is empty if there are none. */
key_tree *txn_rules(const txn *t);
/* NULL if the store has no such table. */
key_tree *txn_table(txn *t, const char *name);

/* One level of savepoint, so that a SILENT operation can fail without a trace. After any other
 * failed write, the transaction can only be freed. */
trivet_status txn_savepoint(txn *t, trivet_error *err);
trivet_status txn_savepoint_end(txn *t, bool keep, trivet_error *err);

/* Any number of quads in any order, repeats included; the array is used as scratch space. These
 * keep the graphs table and the derived indexes in step, and add the real changes to *changed. */
trivet_status txn_insert(txn *t, quad *quads, size_t count, uint64_t *changed, trivet_error *err);
trivet_status txn_delete(txn *t, quad *quads, size_t count, uint64_t *changed, trivet_error *err);
/* A quicker txn_insert, for quads that are new, distinct and in no named graph. The array is used
 * as scratch space. */
trivet_status txn_insert_new(txn *t, quad *quads, size_t count, unsigned threads,
                             trivet_error *err);

/* As txn_insert or txn_delete, but a small change waits in memory, so that many can share one pass
 * over the tables. Nothing may read the quads, graphs or statistics until the changes have been
 * applied, which those two, a savepoint and a commit also do. */
trivet_status txn_defer(txn *t, quad *quads, size_t count, bool add, uint64_t *changed,
                        trivet_error *err);
trivet_status txn_apply_deferred(txn *t, trivet_error *err);

/* The index is one of those that the store was opened with. Creating one that is there, or dropping
 * one that is not, does nothing. */
trivet_status txn_create_index(txn *t, const derived_index *index, const watch *w,
                               trivet_error *err);
trivet_status txn_drop_index(txn *t, const derived_index *index, const watch *w, trivet_error *err);

#endif
