/* A store and its transactions. */
#ifndef STORE_STORE_H
#define STORE_STORE_H

#include "base/watch.h"
#include "store/quad.h"

typedef struct store store;

/* A snapshot, perhaps with writes. While it is not being written to, any number of threads may
 * read through it at once, each with cursors and dictionary readers of its own. A write sees the
 * transaction's earlier writes, and so does a cursor opened after them. */
typedef struct txn txn;

typedef struct {
    trivet_access access;
    budget *budget;      /* Charged for the caches; may be NULL. */
    size_t cache_bytes;  /* 0: the default. */
    unsigned block_size; /* Quads in a newly written block; 0: the default. */
    const char *vfs;     /* A SQLite VFS; NULL: the default. */
    void (*on_wait)(void *context);
    void *context;
} store_options;

/* A NULL path opens a temporary store. */
trivet_status store_open(const char *path, const store_options *options, store **out,
                         trivet_error *err);
void store_close(store *s);
/* Fails if the store's name has been removed, or given to another file. */
trivet_status store_check_identity(const store *s, trivet_error *err);
/* Closes, and removes the file if this opening made it, nothing has been committed to it and no one
 * else has it open. */
void store_discard_if_new(store *s);

trivet_status txn_begin_read(store *s, txn **out, trivet_error *err);
/* Waits for its turn, or until the watch says to stop. */
trivet_status txn_begin_write(store *s, const watch *w, txn **out, trivet_error *err);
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

/* One level of savepoint, so that a SILENT operation can fail without a trace. After any other
 * failed write, the transaction can only be freed. */
trivet_status txn_savepoint(txn *t, trivet_error *err);
trivet_status txn_savepoint_end(txn *t, bool keep, trivet_error *err);

/* Any number of quads in any order, repeats included; the array is used as scratch space. These
 * keep the graphs table and the statistics in step, and add the real changes to *changed. */
trivet_status txn_insert(txn *t, quad *quads, size_t count, uint64_t *changed, trivet_error *err);
trivet_status txn_delete(txn *t, quad *quads, size_t count, uint64_t *changed, trivet_error *err);

/* Visits, oldest first, the net changes of each commit after `from` up to `to`. Only recent small
 * commits of this process are remembered: returns false, without a visit, if any is not. */
typedef void (*change_visitor)(void *context, const quad *changed, bool added);
bool store_each_change(store *s, snapshot_name from, snapshot_name to, change_visitor visit,
                       void *context);

#endif
