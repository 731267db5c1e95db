/* What the files of store/ share: the insides of a store and of a transaction. */
#ifndef STORE_INTERNAL_H
#define STORE_INTERNAL_H

#include <sys/types.h>

#include "store/cache.h"
#include "store/change_log.h"
#include "store/state.h"
#include "store/text_block.h"
#include "store/write_lock.h"

enum { IDLE_CONNECTIONS_MAX = 16 };

/* A temporary store has a file without a name, and so a single connection. Its snapshots stay whole
 * because a replaced block is deleted only when every reader that could reach it has ended. */
typedef struct {
    database *db;
    store_state committed; /* This and the readers are guarded by the store's mutex. */
    txn *readers;
    struct retired_block {
        block_address at;
        uint64_t last_commit; /* The last that has it. */
    } * retired;              /* Oldest first. These belong to the writer. */
    size_t retired_count, retired_capacity;
} temporary_store;

/* Zeros while checkpoints keep up. */
typedef struct {
    uint64_t bytes_at_last_wait;
    unsigned vain_waits;
} wal_growth;

struct store {
    store_options options;
    const char *name, *path; /* As given, and absolute; NULL for a temporary store. */
    arena names;
    ino_t inode;
    bool created, has_written;
    bool half_created; /* Creation failed, and keeps the write lock until its files are gone. */
    atomic_bool first_load; /* Has the file to itself; the last commit is the empty store. */

    block_cache *cache;
    text_decompressors decompressors;
    change_log changes;
    write_lock writing;
    wal_growth wal; /* Belongs to the writer. */

    pthread_mutex_t mutex;
    database *idle[IDLE_CONNECTIONS_MAX];
    size_t idle_count;
    temporary_store temporary;
};

trivet_status store_borrow_connection(store *s, database **out, trivet_error *err);
void store_return_connection(store *s, database *db);
void store_close_idle_connections(store *s);
/* With the write lock held, gives older readers so long to end. Giving up is no failure. */
trivet_status store_empty_wal(store *s, database *db, double seconds, const watch *w,
                              trivet_error *err);

/* How far a transaction had come. */
typedef struct {
    store_state state;
    size_t changes, retired;
} txn_mark;

typedef struct {
    txn_mark start, savepoint;
    size_t purged; /* The retired blocks that this transaction has deleted. */
    bool open, failed, has_savepoint;
    pthread_mutex_t mutex; /* Lets the threads of a bulk load add and retire blocks. */
    block_cache *cache;    /* For the transaction's own blocks. */
    uint32_t generation;   /* Of those; a rollback to the savepoint raises it. */
    change_list changes;
    struct dictionary_writer *dictionary;
    struct prefix_edits *prefixes;
} txn_writes;

struct txn {
    store *store;
    budget *budget;
    database *db;
    block_cache *cache; /* For committed blocks: the store's, unless maintenance has its own. */
    txn_writes *writes; /* NULL in a read transaction. */
    txn *next, **link;  /* Among the readers of a temporary store. */
    store_state state;
};

/* For maintenance, which has to see what is in the file and should not crowd out the queries. */
trivet_status txn_begin_uncached_read(store *s, txn **out, trivet_error *err);

/* Lets the first transaction of a new store write each page once instead of twice, if it has not
 * written yet and no one else has the file open. */
trivet_status txn_bypass_wal(txn *t, trivet_error *err);

/* Brackets a change: the first refuses a transaction that may not write, and the second keeps one
 * that was left half changed from committing. */
trivet_status txn_require_writable(const txn *t, trivet_error *err);
trivet_status txn_note_outcome(txn *t, trivet_status status);

/* Names a block as decoded. The variant tells apart decodings of one row. */
typedef struct {
    table_id table;
    uint64_t id;
    unsigned variant;
    bool uncommitted;
} block_name;

typedef trivet_status (*block_decoder)(txn *t, block_name name, span stored, void **out,
                                       size_t *size);

enum { BLOCK_ID_BITS = 48, VARIANT_BITS = 12 };

static inline cache_key
txn_cache_key(const txn *t, block_name name)
{
    uint64_t kind = (uint64_t)(name.table + 1) << VARIANT_BITS | name.variant;
    return (cache_key){kind << BLOCK_ID_BITS | (name.id & low_bits(BLOCK_ID_BITS)),
                       name.uncommitted ? t->writes->generation : (uint32_t)t->state.epoch};
}

static inline block_cache *
txn_cache_for(const txn *t, block_name name)
{
    return name.uncommitted ? t->writes->cache : t->cache;
}

/* Names a block whose id came from txn_add_block. */
static inline block_name
txn_numbered_block(const txn *t, table_id table, uint64_t id, unsigned variant)
{
    return (block_name){table, id, variant, t->writes && id > t->writes->start.state.last_block};
}

/* Reads a block that its cache lacks, and keeps it in `keep_in` unless that is NULL. */
trivet_status txn_load_block(txn *t, block_name name, block_decoder decode, block_cache *keep_in,
                             cache_ref *out, trivet_error *err);

static inline trivet_status
txn_fetch_block(txn *t, block_name name, block_decoder decode, cache_ref *out, trivet_error *err)
{
    block_cache *cache = txn_cache_for(t, name);
    if (cache_find(cache, txn_cache_key(t, name), out))
        return TRIVET_OK;
    return txn_load_block(t, name, decode, cache, out, err);
}

/* Stores a block under a new id. */
trivet_status txn_add_block(txn *t, table_id table, span block, uint64_t *id, trivet_error *err);
trivet_status txn_retire_block(txn *t, block_name name, trivet_error *err);

/* Writes what waits in memory, and forgets it. The discards only forget. */
trivet_status dictionary_flush(txn *t, trivet_error *err);
void dictionary_discard(txn *t);
trivet_status prefixes_flush(txn *t, trivet_error *err);
void prefixes_discard(txn *t);
/* Replaces the prefixes of one transaction by those of another. */
trivet_status prefixes_copy(txn *from, txn *to, trivet_error *err);

#endif
