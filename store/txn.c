/* Transactions.
 *
 * 1. A snapshot is the state as read at the start, and all that can be reached from it.
 * 2. A commit writes a new state in format 2, whatever the old one was in. That is all there is to
 *    migrating from format 1, whose blocks are the same.
 * 3. The states that an open store sees follow one another. If one does not, the store has been
 *    overwritten, and is refused. If a state is too far ahead to tell, nothing that was cached
 *    before it is used again. */
#include <assert.h>

#include "base/random_id.h"
#include "store/internal.h"

enum { OWN_CACHE_BYTES = 8 << 20 };

static trivet_status
txn_new(store *s, txn **out, trivet_error *err)
{
    txn *t = *out = mem_alloc(NULL, sizeof *t);
    if (!t)
        return out_of_memory(NULL, err);
    t->store = s;
    t->writes = NULL;
    state_init(&t->state, &t->blocks);
    t->blocks = (block_txn){.back_end = s->back_end,
                            .store_name = s->name,
                            .budget = s->options.budget,
                            .leaf_keys = s->options.block_size,
                            .state = &t->state.blocks,
                            .store_cache = s->cache,
                            .cache = s->cache,
                            .mutex = PTHREAD_MUTEX_INITIALIZER};
    t->terms = (dictionary){.blocks = &t->blocks,
                            .hashes = &t->state.tables[TABLE_HASHES],
                            .triples = &t->state.tables[TABLE_TRIPLES],
                            .serials = t->state.serials,
                            .committed_serials = t->state.serials,
                            .decompressors = &s->decompressors};
    t->quads = (quad_tables){.orders = t->state.tables,
                             .graphs = &t->state.tables[TABLE_GRAPHS],
                             .conclusions = t->state.conclusions};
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

static trivet_status
new_private_cache(const txn *t, block_cache **out, trivet_error *err)
{
    *out = cache_new(t->blocks.budget, MIN(OWN_CACHE_BYTES, t->store->options.cache_bytes));
    return *out ? TRIVET_OK : out_of_memory(t->blocks.budget, err);
}

/* Records a head if it is the newest so far, and returns the newest. */
static head_summary
record_head(store *s, head_summary head)
{
    pthread_mutex_lock(&s->mutex);
    if (head.commit > s->newest.commit)
        s->newest = head;
    head_summary newest = s->newest;
    pthread_mutex_unlock(&s->mutex);
    return newest;
}

static head_summary
summarize(const txn *t, uint64_t checksum)
{
    const store_state *state = &t->state;
    return (head_summary){.identity = state->identity,
                          .commit = state->commit,
                          .checksum = checksum,
                          .writer = state->runs[0].writer,
                          .epoch = state->blocks.epoch,
                          .epoch_offset = t->blocks.epoch_offset};
}

typedef enum { FOLLOWS, MAY_FOLLOW, DOES_NOT_FOLLOW } ancestry;

static ancestry
trace_ancestry(const store_state *later, uint64_t checksum, head_summary earlier)
{
    if (!earlier.commit)
        return FOLLOWS;
    if (later->commit == earlier.commit)
        return checksum == earlier.checksum ? FOLLOWS : DOES_NOT_FOLLOW;
    if (later->commit < earlier.commit || (earlier.identity && later->identity != earlier.identity))
        return DOES_NOT_FOLLOW;
    uint64_t writer = state_writer_of(later, earlier.commit);
    return !writer ? MAY_FOLLOW : writer == earlier.writer ? FOLLOWS : DOES_NOT_FOLLOW;
}

static trivet_status
begin_in_back_end(txn *t, const watch *w, block_buffer *head, trivet_error *err)
{
    const block_store_type *back_end = t->store->back_end;
    block_store *blocks = t->store->blocks;
    if (!t->writes)
        return back_end->begin_read(blocks, &t->blocks.session, head, err);
    if (t->writes->optimistic && back_end->begin_optimistic_write)
        return back_end->begin_optimistic_write(blocks, w, &t->blocks.session, head, err);
    return back_end->begin_write(blocks, w, &t->blocks.session, head, err);
}

static trivet_status
start_session(txn *t, const watch *w, trivet_error *err)
{
    store *s = t->store;
    head_summary earlier = record_head(s, (head_summary){0});
    block_buffer head = {0};
    trivet_status status = begin_in_back_end(t, w, &head, err);
    if (status == TRIVET_OK)
        status = state_decode(&head, s->name, &t->state, err);
    uint64_t checksum = head.checksum;
    buffer_free(&head.bytes);
    TRY(status);
    ancestry found = trace_ancestry(&t->state, checksum, earlier);
    if (found == DOES_NOT_FOLLOW)
        return store_replaced(s->name, err);
    t->blocks.epoch_offset = earlier.epoch_offset + (found == MAY_FOLLOW ? earlier.epoch + 1 : 0);
    if (t->state.commit > earlier.commit)
        record_head(s, summarize(t, checksum));
    txn_sweep_cache(t);
    return indexes_require_known_tables(t, err);
}

trivet_status
txn_begin_read(store *s, txn **out, trivet_error *err)
{
    txn *t;
    TRY(txn_new(s, &t, err));
    return hand_out(t, start_session(t, NULL, err), out);
}

trivet_status
txn_begin_uncached_read(store *s, txn **out, trivet_error *err)
{
    txn *t;
    TRY(txn_new(s, &t, err));
    trivet_status status = new_private_cache(t, &t->blocks.cache, err);
    return hand_out(t, status == TRIVET_OK ? start_session(t, NULL, err) : status, out);
}

static trivet_status
choose_if_zero(uint64_t *number, trivet_error *err)
{
    return *number ? TRIVET_OK : random_id(number, err);
}

static trivet_status
start_writing(txn *t, bool optimistic, const watch *w, trivet_error *err)
{
    if (!(t->writes = mem_calloc(NULL, 1, sizeof *t->writes)))
        return out_of_memory(NULL, err);
    t->writes->optimistic = optimistic;
    TRY(start_session(t, w, err));
    TRY(choose_if_zero(&t->store->writer, err));
    TRY(choose_if_zero(&t->state.identity, err));
    TRY(indexes_begin_write(t, err));
    if (!t->state.commit) {
        /* The blocks that format 1 has written keep their unsalted checksums. */
        t->state.blocks.salt = t->state.identity;
        TRY(indexes_add_defaults(t, err));
    }
    memcpy(&t->writes->start, &t->state, sizeof t->state);
    t->terms.committed_serials = t->writes->start.serials;
    t->blocks.last_committed_id = t->state.blocks.last_id;
    return new_private_cache(t, &t->blocks.own_cache, err);
}

static trivet_status
begin_write(store *s, bool optimistic, const watch *w, txn **out, trivet_error *err)
{
    if (s->options.access == TRIVET_READ_ONLY)
        return error_set(err, TRIVET_FORBIDDEN, "%s was opened read-only", s->name);
    txn *t;
    TRY(txn_new(s, &t, err));
    return hand_out(t, start_writing(t, optimistic, w, err), out);
}

trivet_status
txn_begin_write(store *s, const watch *w, txn **out, trivet_error *err)
{
    return begin_write(s, false, w, out, err);
}

trivet_status
txn_begin_optimistic_write(store *s, const watch *w, txn **out, trivet_error *err)
{
    return begin_write(s, true, w, out, err);
}

trivet_status
txn_expect_bulk_load(txn *t, trivet_error *err)
{
    if (!t->blocks.back_end->expect_bulk_load || t->state.commit || t->writes->has_savepoint)
        return TRIVET_OK;
    return block_txn_record(&t->blocks,
                            t->blocks.back_end->expect_bulk_load(t->blocks.session, err));
}

snapshot_name
txn_snapshot(const txn *t)
{
    return (snapshot_name){t->state.commit, block_cache_epoch(&t->blocks)};
}

bool
txn_is_writing(const txn *t)
{
    return t->writes;
}

bool
txn_prefetches(const txn *t)
{
    return t->blocks.back_end->prefetch;
}

dictionary *
txn_dictionary(const txn *t)
{
    return (dictionary *)&t->terms;
}

const key_tree *
txn_order(const txn *t, index_order order)
{
    assert(!t->writes || !t->writes->deferred);
    return &t->state.tables[order];
}

key_tree *
txn_rules(const txn *t)
{
    return (key_tree *)&t->state.tables[TABLE_RULES];
}

key_tree *
txn_table(txn *t, const char *name)
{
    return state_find_table(&t->state, name);
}

static trivet_status
flush(txn *t, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    TRY(txn_apply_deferred(t, err));
    TRY(block_txn_record(&t->blocks, indexes_apply(t, err)));
    TRY(block_txn_record(&t->blocks, dictionary_flush(&t->terms, err)));
    return block_txn_record(&t->blocks, prefixes_flush(t, err));
}

static trivet_status
step_savepoint(txn *t, savepoint_step step, trivet_error *err)
{
    return block_txn_record(&t->blocks,
                            t->blocks.back_end->savepoint(t->blocks.session, step, err));
}

trivet_status
txn_savepoint(txn *t, trivet_error *err)
{
    TRY(flush(t, err));
    memcpy(&t->writes->savepoint, &t->state, sizeof t->state);
    t->writes->has_savepoint = true;
    indexes_notify(t, EVENT_SAVEPOINT);
    return step_savepoint(t, SAVEPOINT_SET, err);
}

static trivet_status
return_to_savepoint(txn *t, trivet_error *err)
{
    dictionary_discard(&t->terms);
    prefixes_discard(t);
    txn_discard_deferred(t);
    uint64_t last_id = t->state.blocks.last_id; /* An open cursor may hold a later block. */
    memcpy(&t->state, &t->writes->savepoint, sizeof t->state);
    t->state.blocks.last_id = last_id;
    t->blocks.generation++;
    t->blocks.failed = false;
    indexes_notify(t, EVENT_ROLLED_BACK);
    return step_savepoint(t, SAVEPOINT_ROLL_BACK, err);
}

trivet_status
txn_savepoint_end(txn *t, bool keep, trivet_error *err)
{
    if (!t->writes || !t->blocks.session || !t->writes->has_savepoint)
        return error_set(err, TRIVET_INVALID, "this transaction has no savepoint");
    t->writes->has_savepoint = false;
    TRY(keep ? block_txn_require_writable(&t->blocks, err) : return_to_savepoint(t, err));
    return step_savepoint(t, SAVEPOINT_RELEASE, err);
}

/* Indexes hear of a commit before readers can see it. But where writers race, the commit's number
 * may yet go to another writer's changes, so they hear only once the race is won. */
static trivet_status
publish(txn *t, stored_block head, trivet_error *err)
{
    const block_store_type *back_end = t->blocks.back_end;
    if (back_end->begin_optimistic_write) {
        TRY(back_end->commit(t->blocks.session, head, err));
        indexes_notify(t, EVENT_COMMITTING);
        return TRIVET_OK;
    }
    indexes_notify(t, EVENT_COMMITTING);
    trivet_status status = back_end->commit(t->blocks.session, head, err);
    if (status != TRIVET_OK)
        indexes_notify(t, EVENT_COMMIT_FAILED);
    return status;
}

static trivet_status
commit_changes(txn *t, trivet_error *err)
{
    state_next_commit(&t->state, t->store->writer);
    buffer encoded = {0};
    stored_block head = state_encode(&t->state, &encoded);
    trivet_status status = buffer_status(&encoded, err);
    if (status == TRIVET_OK)
        status = publish(t, head, err);
    if (status == TRIVET_OK)
        record_head(t->store, summarize(t, head.checksum));
    buffer_free(&encoded);
    return status;
}

static void
end_session(txn *t)
{
    if (t->blocks.session)
        t->blocks.back_end->end(t->blocks.session);
    t->blocks.session = NULL;
}

trivet_status
txn_commit(txn *t, trivet_error *err)
{
    if (!t->writes)
        return TRIVET_OK;
    TRY(flush(t, err));
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the one is a byte copy of the other.
     */
    if (memcmp(&t->state, &t->writes->start, sizeof t->state) != 0)
        TRY(block_txn_record(&t->blocks, commit_changes(t, err)));
    end_session(t);
    return TRIVET_OK;
}

void
txn_free(txn *t)
{
    if (!t)
        return;
    end_session(t);
    if (t->writes) {
        indexes_end_write(t);
        dictionary_discard(&t->terms);
        prefixes_discard(t);
        txn_discard_deferred(t);
        cache_free(t->blocks.own_cache);
        mem_free(t->writes);
    }
    if (t->blocks.cache != t->store->cache)
        cache_free(t->blocks.cache);
    mem_free(t);
}
