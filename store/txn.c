/* Transactions.
 *
 * 1. A snapshot is the state block as read at the start, and all that can be reached from it.
 * 2. A committed block never changes its meaning within an epoch. A block of keys is replaced under
 *    a new id, and a block of terms only grows. So one cache serves all snapshots.
 * 3. What an open transaction has written is cached apart, as a rollback gives its ids out again.
 * 4. Every write and every checkpoint holds the write lock: in SQLite before 3.51.3, a checkpoint
 *    that races a write can lose commits.
 * 5. A commit writes the state block last, in the same SQLite transaction as all that it names, and
 *    returns once the WAL is synced.
 * 6. A transaction in which a write has failed cannot commit, unless it has gone back to a
 *    savepoint from before.
 * 7. A large first load goes without the WAL, under SQLite's rollback journal. Meanwhile readers of
 *    this process get the empty store without a connection, and other processes wait. */
#include "store/catalog.h"
#include "store/internal.h"

enum {
    OWN_CACHE_BYTES = 8 << 20,
    CHECKPOINT_BYTES = 8 << 20,
    WAL_LIMIT_BYTES = 64 << 20,
    WAIT_DOUBLINGS_MAX = 6,
};

static trivet_status
txn_new(store *s, txn **out, trivet_error *err)
{
    txn *t = mem_alloc(NULL, sizeof *t);
    if (!t)
        return out_of_memory(NULL, err);
    *t = (txn){.store = s, .budget = s->options.budget, .cache = s->cache};
    *out = t;
    return TRIVET_OK;
}

static trivet_status
hand_out(txn *t, trivet_status status, txn **out)
{
    if (status == TRIVET_OK)
        *out = t;
    else
        txn_free(t);
    return status;
}

static void
join_temporary_readers(txn *t)
{
    temporary_store *temporary = &t->store->temporary;
    pthread_mutex_lock(&t->store->mutex);
    t->state = temporary->committed;
    t->link = &temporary->readers;
    if ((t->next = temporary->readers))
        t->next->link = &t->next;
    temporary->readers = t;
    pthread_mutex_unlock(&t->store->mutex);
}

static void
leave_temporary_readers(txn *t)
{
    pthread_mutex_lock(&t->store->mutex);
    if ((*t->link = t->next))
        t->next->link = t->link;
    pthread_mutex_unlock(&t->store->mutex);
}

static trivet_status
start_reading(txn *t, trivet_error *err)
{
    if (t->store->first_load)
        return TRIVET_OK;
    TRY(store_borrow_connection(t->store, &t->db, err));
    if (!t->store->path) {
        join_temporary_readers(t);
        return TRIVET_OK;
    }
    TRY(database_step(t->db, BEGIN_READ, err));
    return state_read(t->db, &t->state, err);
}

trivet_status
txn_begin_read(store *s, txn **out, trivet_error *err)
{
    txn *t;
    TRY(txn_new(s, &t, err));
    return hand_out(t, start_reading(t, err), out);
}

trivet_status
txn_begin_uncached_read(store *s, txn **out, trivet_error *err)
{
    txn *t;
    TRY(txn_new(s, &t, err));
    t->cache = cache_new(t->budget, MIN(OWN_CACHE_BYTES, s->options.cache_bytes));
    trivet_status status = t->cache ? start_reading(t, err) : out_of_memory(t->budget, err);
    if (status == TRIVET_OK && !t->db)
        status = error_set(err, TRIVET_INVALID, "%s is being loaded for the first time", s->name);
    return hand_out(t, status, out);
}

/* A reader may be waiting for this very write, so the wait for readers is limited. It doubles each
 * time that it was in vain, and so the WAL stops growing once it outlasts the longest query. */
static trivet_status
bound_wal(txn *t, const watch *w, trivet_error *err)
{
    store *s = t->store;
    uint64_t file_bytes, wal_bytes; /* Other processes may have written it. */
    catalog_file_sizes(t, &file_bytes, &wal_bytes);
    if (wal_bytes < WAL_LIMIT_BYTES)
        s->wal = (wal_growth){0};
    if (wal_bytes < s->wal.bytes_at_last_wait + WAL_LIMIT_BYTES)
        return TRIVET_OK;
    s->wal.bytes_at_last_wait = wal_bytes;
    s->wal.vain_waits = MIN(s->wal.vain_waits + 1, WAIT_DOUBLINGS_MAX);
    return store_empty_wal(s, t->db, 1 << s->wal.vain_waits, w, err);
}

static trivet_status
purge_retired(txn *t, trivet_error *err)
{
    temporary_store *temporary = &t->store->temporary;
    uint64_t oldest = UINT64_MAX;
    pthread_mutex_lock(&t->store->mutex);
    for (const txn *reader = temporary->readers; reader; reader = reader->next)
        oldest = MIN(oldest, reader->state.commit);
    pthread_mutex_unlock(&t->store->mutex);
    size_t *purged = &t->writes->purged;
    while (*purged < temporary->retired_count && temporary->retired[*purged].last_commit < oldest)
        TRY(database_delete(t->db, temporary->retired[(*purged)++].at, err));
    return TRIVET_OK;
}

static txn_mark
mark_of(const txn *t)
{
    return (txn_mark){t->state, t->writes->changes.count, t->store->temporary.retired_count};
}

static trivet_status
start_writing(txn *t, const watch *w, trivet_error *err)
{
    store *s = t->store;
    if (!(t->writes = mem_alloc(NULL, sizeof *t->writes)))
        return out_of_memory(NULL, err);
    *t->writes = (txn_writes){.mutex = PTHREAD_MUTEX_INITIALIZER};
    TRY(write_lock_acquire(&s->writing, w, err));
    t->writes->open = s->has_written = true;
    t->writes->start = mark_of(t);
    if (!(t->writes->cache = cache_new(t->budget, MIN(OWN_CACHE_BYTES, s->options.cache_bytes))))
        return out_of_memory(t->budget, err);
    TRY(store_check_identity(s, err));
    TRY(store_borrow_connection(s, &t->db, err));
    TRY(database_use_wal(t->db, err));
    TRY(bound_wal(t, w, err));
    TRY(database_step(t->db, BEGIN_WRITE, err));
    TRY(state_read(t->db, &t->state, err));
    t->writes->start = mark_of(t);
    return purge_retired(t, err);
}

trivet_status
txn_begin_write(store *s, const watch *w, txn **out, trivet_error *err)
{
    if (s->options.access == TRIVET_READ_ONLY)
        return error_set(err, TRIVET_FORBIDDEN, "%s was opened read-only", s->name);
    txn *t;
    TRY(txn_new(s, &t, err));
    return hand_out(t, start_writing(t, w, err), out);
}

trivet_status
txn_bypass_wal(txn *t, trivet_error *err)
{
    store *s = t->store;
    if (!s->path || t->state.commit || t->writes->has_savepoint || s->first_load)
        return TRIVET_OK;
    s->first_load = true;
    store_close_idle_connections(s);
    trivet_status status = database_leave_wal(t->db, err);
    s->first_load = database_has_left_wal(t->db);
    return txn_note_outcome(t, status);
}

/* Should the way back to the WAL fail, the next writer takes it. */
static void
end_turn(txn *t)
{
    trivet_error ignored;
    if (t->db && database_has_left_wal(t->db) && database_use_wal(t->db, &ignored) != TRIVET_OK) {
        database_close(t->db, false);
        t->db = NULL;
    }
    t->store->first_load = t->writes->open = false;
    write_lock_release(&t->store->writing);
}

snapshot_name
txn_snapshot(const txn *t)
{
    return (snapshot_name){t->state.commit, t->state.epoch};
}

bool
txn_is_writing(const txn *t)
{
    return t->writes;
}

trivet_status
txn_require_writable(const txn *t, trivet_error *err)
{
    if (!t->writes || !t->writes->open)
        return error_set(err, TRIVET_FORBIDDEN, "this transaction cannot write");
    if (t->writes->failed)
        return error_set(err, TRIVET_INVALID, "an earlier write of this transaction failed");
    return TRIVET_OK;
}

trivet_status
txn_note_outcome(txn *t, trivet_status status)
{
    if (status != TRIVET_OK) {
        pthread_mutex_lock(&t->writes->mutex);
        t->writes->failed = true;
        pthread_mutex_unlock(&t->writes->mutex);
    }
    return status;
}

static trivet_status
flush(txn *t, trivet_error *err)
{
    TRY(txn_require_writable(t, err));
    TRY(txn_note_outcome(t, dictionary_flush(t, err)));
    return txn_note_outcome(t, prefixes_flush(t, err));
}

trivet_status
txn_savepoint(txn *t, trivet_error *err)
{
    TRY(flush(t, err));
    t->writes->savepoint = mark_of(t);
    t->writes->has_savepoint = true;
    return txn_note_outcome(t, database_step(t->db, SAVEPOINT, err));
}

static trivet_status
return_to_savepoint(txn *t, trivet_error *err)
{
    txn_writes *writes = t->writes;
    dictionary_discard(t);
    prefixes_discard(t);
    uint64_t last_block = t->state.last_block; /* An open cursor may hold a later block. */
    t->state = writes->savepoint.state;
    t->state.last_block = last_block;
    t->store->temporary.retired_count = writes->savepoint.retired;
    writes->changes.count = writes->savepoint.changes;
    writes->generation++;
    writes->failed = false;
    return database_step(t->db, ROLLBACK_TO_SAVEPOINT, err);
}

trivet_status
txn_savepoint_end(txn *t, bool keep, trivet_error *err)
{
    if (!t->writes || !t->writes->open || !t->writes->has_savepoint)
        return error_set(err, TRIVET_INVALID, "this transaction has no savepoint");
    t->writes->has_savepoint = false;
    if (keep)
        TRY(txn_require_writable(t, err));
    else
        TRY(txn_note_outcome(t, return_to_savepoint(t, err)));
    return txn_note_outcome(t, database_step(t->db, RELEASE_SAVEPOINT, err));
}

static void
publish_temporary(txn *t)
{
    temporary_store *temporary = &t->store->temporary;
    pthread_mutex_lock(&t->store->mutex);
    temporary->committed = t->state;
    pthread_mutex_unlock(&t->store->mutex);
    size_t purged = t->writes->purged;
    if (purged) {
        temporary->retired_count -= purged;
        memmove(temporary->retired, temporary->retired + purged,
                temporary->retired_count * sizeof *temporary->retired);
    }
}

/* The commit is safe by now, so a checkpoint that fails is only tried again later. */
static void
checkpoint_if_due(txn *t)
{
    uint64_t bytes = database_wal_bytes(t->db);
    if (bytes >= CHECKPOINT_BYTES)
        database_checkpoint(t->db, bytes >= 2 * (uint64_t)CHECKPOINT_BYTES);
}

static trivet_status
commit_changes(txn *t, trivet_error *err)
{
    t->state.commit++;
    TRY(state_write(t->db, &t->state, err));
    change_log_record(&t->store->changes, txn_snapshot(t), &t->writes->changes);
    trivet_status status = database_step(t->db, COMMIT, err);
    if (status != TRIVET_OK)
        change_log_clear(&t->store->changes);
    else if (t->store->path)
        checkpoint_if_due(t);
    else
        publish_temporary(t);
    return status;
}

trivet_status
txn_commit(txn *t, trivet_error *err)
{
    if (!t->writes)
        return TRIVET_OK;
    TRY(flush(t, err));
    bool changed = memcmp(&t->state, &t->writes->start.state, sizeof t->state) != 0;
    TRY(txn_note_outcome(t,
                         changed ? commit_changes(t, err) : database_step(t->db, ROLLBACK, err)));
    end_turn(t);
    return TRIVET_OK;
}

/* A connection that cannot end its transaction is not used again. */
static void
roll_back(txn *t)
{
    trivet_error ignored;
    if (t->db && database_step(t->db, ROLLBACK, &ignored) != TRIVET_OK && t->store->path) {
        database_close(t->db, false);
        t->db = NULL;
    }
}

static void
end_writing(txn *t)
{
    if (t->writes->open) {
        roll_back(t);
        t->store->temporary.retired_count = t->writes->start.retired;
        end_turn(t);
    }
    dictionary_discard(t);
    prefixes_discard(t);
    cache_free(t->writes->cache);
    mem_free(t->writes->changes.items);
    mem_free(t->writes);
}

void
txn_free(txn *t)
{
    if (!t)
        return;
    if (t->writes)
        end_writing(t);
    else if (t->store->path)
        roll_back(t);
    else if (t->db)
        leave_temporary_readers(t);
    if (t->cache != t->store->cache)
        cache_free(t->cache);
    store_return_connection(t->store, t->db);
    mem_free(t);
}
