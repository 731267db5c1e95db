/* A store in a file without a name, which only one connection can reach. Readers share that with
 * the writer, and so see its uncommitted changes. Their snapshots stay whole all the same: the head
 * is kept in memory, and a committed block is deleted only when every reader that could reach it
 * has ended. */
#include <assert.h>

#include "store/sqlite/back_ends.h"
#include "store/sqlite/connection.h"
#include "store/sqlite/write_lock.h"

typedef struct {
    block_address at;
    uint64_t last_commit; /* The last that has the block. */
} removed_block;

typedef struct temporary_session temporary_session;

typedef struct {
    connection *connection;
    write_lock writing;

    pthread_mutex_t mutex; /* Guards the rest. */
    block_buffer head;
    uint64_t commit;
    temporary_session *sessions;
    removed_block *removed; /* Oldest first. */
    size_t removed_count, removed_capacity;
} temporary_store;

struct temporary_session {
    temporary_store *store;
    temporary_session *next, **link;
    uint64_t commit;

    bool writing;
    uint64_t first_put[SEGMENT_COUNT]; /* The lowest id of the session's own blocks, or 0. */
    size_t deleted;                    /* Of the store's removed blocks, by this session. */
    size_t removed_at_begin, removed_at_savepoint;
};

static bool
accepts(const char *location)
{
    return !location;
}

static trivet_status
copy_block(stored_block block, block_buffer *out, trivet_error *err)
{
    out->checksum = block.checksum;
    buffer_put_span(&out->bytes, block.bytes);
    return buffer_status(&out->bytes, err);
}

static void
close_store(block_store *store, close_mode mode)
{
    (void)mode;
    temporary_store *s = store;
    assert(!s->sessions);
    connection_close(s->connection, false);
    buffer_free(&s->head.bytes);
    mem_free(s->removed);
    mem_free(s);
}

static trivet_status
open_store(const char *location, const block_store_options *options, block_store **out,
           trivet_error *err)
{
    temporary_store *s = mem_alloc(NULL, sizeof *s);
    if (!s)
        return out_of_memory(NULL, err);
    *s = (temporary_store){.writing = WRITE_LOCK_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    s->writing.on_wait = options->on_wait;
    s->writing.context = options->context;
    trivet_status status = connection_open(location, options, &s->connection, err);
    if (status == TRIVET_OK)
        status = connection_create(s->connection, err);
    if (status == TRIVET_OK)
        status = copy_block(options->empty_head, &s->head, err);
    if (status == TRIVET_OK)
        *out = s;
    else
        close_store(s, CLOSE_NORMALLY);
    return status;
}

static trivet_status
begin_read(block_store *store, block_session **out, block_buffer *head, trivet_error *err)
{
    temporary_store *s = store;
    temporary_session *session = *out = mem_alloc(NULL, sizeof *session);
    if (!session)
        return out_of_memory(NULL, err);
    pthread_mutex_lock(&s->mutex);
    *session = (temporary_session){s, s->sessions, &s->sessions, .commit = s->commit};
    if (session->next)
        session->next->link = &session->next;
    s->sessions = session;
    trivet_status status =
        copy_block((stored_block){buffer_span(&s->head.bytes), s->head.checksum}, head, err);
    pthread_mutex_unlock(&s->mutex);
    return status;
}

static trivet_status
delete_unreachable(temporary_session *session, trivet_error *err)
{
    temporary_store *s = session->store;
    uint64_t oldest = UINT64_MAX;
    pthread_mutex_lock(&s->mutex);
    for (const temporary_session *other = s->sessions; other; other = other->next)
        oldest = MIN(oldest, other->commit);
    pthread_mutex_unlock(&s->mutex);
    while (session->deleted < s->removed_count && s->removed[session->deleted].last_commit < oldest)
        TRY(connection_remove(s->connection, s->removed[session->deleted++].at, err));
    return TRIVET_OK;
}

static trivet_status
begin_write(block_store *store, const watch *w, block_session **out, block_buffer *head,
            trivet_error *err)
{
    temporary_store *s = store;
    *out = NULL;
    TRY(write_lock_acquire(&s->writing, w, err));
    trivet_status status = begin_read(s, out, head, err);
    temporary_session *session = *out;
    if (!session) {
        write_lock_release(&s->writing);
        return status;
    }
    session->writing = true;
    session->removed_at_begin = s->removed_count;
    TRY(status);
    TRY(connection_step(s->connection, STEP_BEGIN_WRITE, err));
    return delete_unreachable(session, err);
}

static trivet_status
commit(block_session *opaque, stored_block head, trivet_error *err)
{
    temporary_session *session = opaque;
    temporary_store *s = session->store;
    block_buffer copy = {0};
    trivet_status status = copy_block(head, &copy, err);
    if (status == TRIVET_OK)
        status = connection_step(s->connection, STEP_COMMIT, err);
    if (status != TRIVET_OK) {
        buffer_free(&copy.bytes);
        return status;
    }
    pthread_mutex_lock(&s->mutex);
    buffer_free(&s->head.bytes);
    s->head = copy;
    s->commit++;
    session->removed_at_begin = s->removed_count -= session->deleted;
    if (session->deleted)
        memmove(s->removed, s->removed + session->deleted, s->removed_count * sizeof *s->removed);
    pthread_mutex_unlock(&s->mutex);
    return TRIVET_OK;
}

static void
end_session(block_session *opaque)
{
    temporary_session *session = opaque;
    temporary_store *s = session->store;
    pthread_mutex_lock(&s->mutex);
    if ((*session->link = session->next))
        session->next->link = session->link;
    pthread_mutex_unlock(&s->mutex);
    if (session->writing) {
        trivet_error ignored;
        connection_step(s->connection, STEP_ROLL_BACK, &ignored);
        s->removed_count = session->removed_at_begin;
        write_lock_release(&s->writing);
    }
    mem_free(session);
}

static trivet_status
get(block_session *session, block_address at, block_buffer *out, trivet_error *err)
{
    return connection_get(((temporary_session *)session)->store->connection, at, out, err);
}

static trivet_status
put(block_session *opaque, block_address at, stored_block block, trivet_error *err)
{
    temporary_session *session = opaque;
    uint64_t *first = &session->first_put[at.segment];
    pthread_mutex_lock(&session->store->mutex);
    *first = *first ? MIN(*first, at.id) : at.id;
    pthread_mutex_unlock(&session->store->mutex);
    return connection_put(session->store->connection, at, block, err);
}

static trivet_status
remove_block(block_session *opaque, block_address at, trivet_error *err)
{
    temporary_session *session = opaque;
    temporary_store *s = session->store;
    pthread_mutex_lock(&s->mutex);
    bool is_own = session->first_put[at.segment] && at.id >= session->first_put[at.segment];
    bool deferred =
        !is_own && mem_reserve(NULL, &s->removed, &s->removed_capacity, s->removed_count + 1);
    if (deferred)
        s->removed[s->removed_count++] = (removed_block){at, session->commit};
    pthread_mutex_unlock(&s->mutex);
    if (is_own)
        return connection_remove(s->connection, at, err);
    return deferred ? TRIVET_OK : out_of_memory(NULL, err);
}

static trivet_status
savepoint(block_session *opaque, savepoint_step step, trivet_error *err)
{
    temporary_session *session = opaque;
    if (step == SAVEPOINT_SET)
        session->removed_at_savepoint = session->store->removed_count;
    else if (step == SAVEPOINT_ROLL_BACK)
        session->store->removed_count = session->removed_at_savepoint;
    return connection_step(session->store->connection, (transaction_step)step, err);
}

static trivet_status
verify(block_session *session, trivet_error *err)
{
    return connection_verify(((temporary_session *)session)->store->connection, err);
}

/* After a second commit, the file also holds blocks of other snapshots. */
static trivet_status
each(block_session *opaque, address_visitor visit, void *context, trivet_error *err)
{
    const temporary_store *s = ((temporary_session *)opaque)->store;
    assert(s->commit <= 1);
    return connection_each(s->connection, visit, context, err);
}

const block_store_type temporary_back_end = {
    .accepts = accepts,
    .open = open_store,
    .close = close_store,
    .begin_read = begin_read,
    .begin_write = begin_write,
    .commit = commit,
    .end = end_session,
    .get = get,
    .put = put,
    .remove = remove_block,
    .savepoint = savepoint,
    .verify = verify,
    .each = each,
};
