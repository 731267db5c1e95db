/* The insides of a store and of a transaction, for the files of store/ and the folders above it. */
#ifndef STORE_INTERNAL_H
#define STORE_INTERNAL_H

#include "store/quads/derived_index.h"
#include "store/state.h"
#include "store/store.h"

/* Tells one commit of one store from every other. */
typedef struct {
    uint64_t identity, commit, writer, checksum;
    uint64_t epoch, epoch_offset; /* As in block_state and block_txn. */
} head_summary;

struct store {
    store_options options;
    const char *name; /* For messages. */
    stored_block empty_head;
    arena memory; /* Holds those two and the indexes' shared memory. */

    const block_store_type *back_end;
    block_store *blocks;
    block_cache *cache;
    text_decompressors decompressors;
    uint64_t writer; /* As in commit_run; chosen by the first write transaction. */
    size_t index_count;
    void **index_memory; /* For each of options.indexes. */

    pthread_mutex_t mutex; /* Guards the rest. */
    head_summary newest;   /* That any transaction has seen. */
    struct {
        bool running;
        uint64_t commit;
        size_t bytes_left;
    } sweep; /* The latest sweep of the cache. */
};

typedef struct {
    const derived_index *index;
    derived_context context;
    bool active;
} index_in_txn;

typedef struct {
    store_state start, savepoint;
    bool has_savepoint, optimistic;
    struct prefix_edits *prefixes;
    struct deferred_changes *deferred;
    index_in_txn *indexes;                   /* For each of the store's. */
    uint64_t announced_serials[SERIAL_TAGS]; /* How many terms the indexes have been told of. */
} txn_writes;

struct txn {
    store *store;
    txn_writes *writes; /* NULL in a read transaction. */
    /* These three are views of the state. */
    block_txn blocks;
    dictionary terms;
    quad_tables quads;
    store_state state;
};

/* store.c */

block_store_options store_back_end_options(const store *s, const char *name, trivet_access access);

/* txn.c */

/* For maintenance, which has to see what is in the file and should not crowd out the queries. */
trivet_status txn_begin_uncached_read(store *s, txn **out, trivet_error *err);
/* Tells the back end that a large load is coming, if the store is still empty. */
trivet_status txn_expect_bulk_load(txn *t, trivet_error *err);

/* indexes.c */

/* Refuses a store with a table that this program does not know and would get wrong: a data table,
 * or in a write transaction any. */
trivet_status indexes_require_known_tables(txn *t, trivet_error *err);
/* Sets up one of the store's indexes for this transaction. */
trivet_status index_attach(txn *t, size_t number, index_in_txn *out, trivet_error *err);
void index_detach(index_in_txn *attached);
trivet_status indexes_begin_write(txn *t, trivet_error *err);
/* Activates the default indexes in a store that has no terms and no quads. */
trivet_status indexes_add_defaults(txn *t, trivet_error *err);
/* Tells the indexes of new terms, and has them apply all that they have been told. */
trivet_status indexes_apply(txn *t, trivet_error *err);
/* Lets the indexes be cancelled during a long write. Set it back to NULL afterwards. */
void indexes_set_watch(txn *t, const watch *w);
void indexes_notify(txn *t, txn_event event);
void indexes_end_write(txn *t);

/* cache_sweep.c */

/* Now and then, drops from the store's cache the blocks that this new snapshot no longer has. */
void txn_sweep_cache(txn *t);

/* write.c */

void txn_discard_deferred(txn *t);

/* prefixes.c */

/* Writes what waits in memory, and frees it. */
trivet_status prefixes_flush(txn *t, trivet_error *err);
void prefixes_discard(txn *t);
/* Replaces the prefixes of one transaction by those of another. */
trivet_status prefixes_copy(txn *from, txn *to, trivet_error *err);

#endif
