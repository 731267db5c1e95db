/* A store in a file: a pool of connections, of which each session borrows one.
 *
 * 1. Every write and every checkpoint holds the write lock.
 * 2. A session starts only on the file that was opened, while that still has its name. Otherwise
 *    the idle connections are closed, so that the file gets its log wherever it now is.
 * 3. A large first load goes without the log, under SQLite's rollback journal, and so writes each
 *    page once instead of twice. Meanwhile readers of this process get the empty head without a
 *    connection, and other processes wait. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "store/sqlite/back_ends.h"
#include "store/sqlite/backup.h"
#include "store/sqlite/checkpoints.h"
#include "store/sqlite/write_lock.h"

enum { IDLE_CONNECTIONS_MAX = 16, VACUUM_WAIT_SECONDS = 10 };

typedef struct {
    block_store_options options;
    file_name path; /* Absolute, and free of symbolic links. */
    ino_t inode;
    bool created, has_written;
    bool half_created; /* Creation failed, and keeps the write lock until its files are gone. */
    atomic_bool in_first_load;

    write_lock writing;
    checkpoint_history checkpoints; /* Belongs to the writer. */

    pthread_mutex_t mutex;
    connection *idle[IDLE_CONNECTIONS_MAX];
    size_t idle_count;
} file_store;

typedef struct {
    file_store *store;
    connection *connection; /* NULL for a reader during the first load. */
    bool holds_write_lock;
    uint64_t log_bytes_before;
} file_session;

/* The pool */

static connection *
take_idle(file_store *s)
{
    pthread_mutex_lock(&s->mutex);
    connection *c = s->idle_count ? s->idle[--s->idle_count] : NULL;
    pthread_mutex_unlock(&s->mutex);
    return c;
}

static void
close_idle(file_store *s, bool tidy)
{
    for (connection *c; (c = take_idle(s));)
        connection_close(c, tidy);
}

static void
give_back(file_store *s, connection *c)
{
    if (!c)
        return;
    guard_release(c->file);
    pthread_mutex_lock(&s->mutex);
    bool kept = s->idle_count < IDLE_CONNECTIONS_MAX;
    if (kept)
        s->idle[s->idle_count++] = c;
    pthread_mutex_unlock(&s->mutex);
    if (!kept)
        connection_close(c, false);
}

static bool
has_its_name(const file_store *s)
{
    return stat_of_name(s->path.text, "").st_ino == s->inode;
}

static trivet_status
borrow(file_store *s, connection **out, trivet_error *err)
{
    if ((*out = take_idle(s))) {
        main_file *file = (*out)->file;
        file_condition condition = FILE_STALE;
        trivet_status status =
            guard_hold_for_reading(file) ? guard_inspect(file, &condition, err) : TRIVET_OK;
        if (status == TRIVET_OK && condition == FILE_INTACT)
            return TRIVET_OK;
        give_back(s, *out);
        *out = NULL;
        TRY(status);
        close_idle(s, true);
        if (condition == FILE_REPLACED)
            return store_replaced(s->options.name, err);
    }
    if (!has_its_name(s))
        return store_replaced(s->options.name, err);
    TRY(connection_open(s->path.text, &s->options, out, err));
    return (*out)->file->seen.file.inode == s->inode ? TRIVET_OK
                                                     : store_replaced(s->options.name, err);
}

/* Opening and closing */

static bool
accepts(const char *location)
{
    return location;
}

static trivet_status
find_or_make_file(file_store *s, const char *location, trivet_error *err)
{
    const char *name = s->options.name;
    struct stat found;
    if (stat(location, &found) != 0) {
        if (errno != ENOENT)
            return error_errno(err, "cannot open %s", name);
        if (s->options.access != TRIVET_CREATE || !*location)
            return error_set(err, TRIVET_NOT_FOUND, "there is no store at %s", name);
        int fd = file_open(location, O_RDWR | O_CREAT, 0644);
        if (!(s->created = fd >= 0))
            return error_errno(err, "cannot open %s", name);
        found = stat_of_file(fd);
        file_close(&fd);
    }
    if (!S_ISREG(found.st_mode))
        return error_set(err, TRIVET_CORRUPT, "%s is %s, not a Trivet store", name,
                         S_ISDIR(found.st_mode) ? "a folder" : "a special file");
    s->inode = found.st_ino;
    s->writing.store = found;
    if (!realpath(location, s->path.text))
        return error_errno(err, "cannot open %s", name);
    if (strlen(s->path.text) >= PATH_MAX - SUFFIX_MAX ||
        strlen(strrchr(s->path.text, '/')) > NAME_MAX - strlen("-journal") + 1)
        return error_set(err, TRIVET_IO,
                         "cannot open %s: its name is too long for the files that go beside it",
                         name);
    return TRIVET_OK;
}

/* Another process may be about to do the same. */
static trivet_status
create_in_turn(file_store *s, connection *c, trivet_error *err)
{
    TRY(write_lock_acquire(&s->writing, NULL, err));
    int64_t format = 0;
    trivet_status status =
        has_its_name(s) ? connection_format(c, &format, err) : store_replaced(s->options.name, err);
    if (status == TRIVET_OK && !format) {
        status = connection_create(c, err);
        s->half_created = status != TRIVET_OK;
    }
    s->has_written = true;
    if (!s->half_created)
        write_lock_release(&s->writing);
    return status;
}

static trivet_status
connect_first(file_store *s, const char *location, trivet_error *err)
{
    TRY(find_or_make_file(s, location, err));
    connection *c;
    TRY(connection_open(s->path.text, &s->options, &c, err));
    int64_t format;
    trivet_status status = connection_format(c, &format, err);
    give_back(s, c);
    TRY(status);
    if (format)
        return TRIVET_OK;
    if (s->options.access != TRIVET_CREATE)
        return error_set(err, TRIVET_CORRUPT, "%s is empty, not a Trivet store", s->options.name);
    return create_in_turn(s, c, err);
}

static bool
has_no_commit(const file_store *s, connection *c)
{
    block_buffer head = {0};
    trivet_error ignored;
    bool empty = s->half_created || (connection_get_head(c, &head, &ignored) == TRIVET_OK &&
                                     head.checksum == s->options.empty_head.checksum);
    buffer_free(&head.bytes);
    return empty;
}

static void
close_store(block_store *store, close_mode mode)
{
    file_store *s = store;
    connection *last = take_idle(s);
    close_idle(s, false);
    bool locked = s->half_created || (s->has_written && write_lock_try(&s->writing));
    if (locked && last && has_its_name(s)) {
        connection_checkpoint(last, true, NULL);
        if (mode != CLOSE_NORMALLY && s->created && has_no_commit(s, last))
            connection_remove_if_alone(last);
    }
    connection_close(last, mode != CLOSE_UNTOUCHED);
    write_lock_close(&s->writing);
    mem_free(s);
}

static trivet_status
open_store(const char *location, const block_store_options *options, block_store **out,
           trivet_error *err)
{
    file_store *s = mem_alloc(NULL, sizeof *s);
    if (!s)
        return out_of_memory(NULL, err);
    *s = (file_store){
        .options = *options, .writing = WRITE_LOCK_INITIALIZER, .mutex = PTHREAD_MUTEX_INITIALIZER};
    s->writing.path = s->path.text;
    s->writing.name = options->name;
    s->writing.on_wait = options->on_wait;
    s->writing.context = options->context;
    trivet_status status = connect_first(s, location, err);
    if (status == TRIVET_OK) {
        *out = s;
        return status;
    }
    if (s->created && !s->has_written && !stat_of_name(location, "").st_size)
        unlink(location);
    close_store(s, CLOSE_UNTOUCHED);
    return status;
}

/* Sessions */

static trivet_status
new_session(file_store *s, block_session **out, trivet_error *err)
{
    file_session *session = *out = mem_alloc(NULL, sizeof *session);
    if (!session)
        return out_of_memory(NULL, err);
    *session = (file_session){.store = s};
    return TRIVET_OK;
}

static connection *
connection_of(block_session *session)
{
    return ((file_session *)session)->connection;
}

static trivet_status
begin_read(block_store *store, block_session **out, block_buffer *head, trivet_error *err)
{
    file_store *s = store;
    TRY(new_session(s, out, err));
    file_session *session = *out;
    if (s->in_first_load) {
        head->checksum = s->options.empty_head.checksum;
        buffer_put_span(&head->bytes, s->options.empty_head.bytes);
        return buffer_status(&head->bytes, err);
    }
    TRY(borrow(s, &session->connection, err));
    TRY(connection_step(session->connection, STEP_BEGIN_READ, err));
    return connection_get_head(session->connection, head, err);
}

/* Waits out another program's checkpoint, after which the connection may be stale. */
static trivet_status
borrow_for_writing(file_store *s, const watch *w, connection **out, trivet_error *err)
{
    for (;;) {
        TRY(borrow(s, out, err));
        file_condition condition = FILE_STALE;
        if (guard_hold_for_writing((*out)->file))
            TRY(guard_inspect((*out)->file, &condition, err));
        if (condition == FILE_INTACT)
            return TRIVET_OK;
        give_back(s, *out);
        *out = NULL;
        TRY(watch_check(w, err));
        write_lock_pause();
    }
}

static trivet_status
take_turn(file_store *s, const watch *w, block_session **out, trivet_error *err)
{
    TRY(new_session(s, out, err));
    file_session *session = *out;
    trivet_status status = write_lock_acquire(&s->writing, w, err);
    if (status != TRIVET_OK)
        return has_its_name(s) ? status : store_replaced(s->options.name, err);
    session->holds_write_lock = s->has_written = true;
    TRY(borrow_for_writing(s, w, &session->connection, err));
    connection *c = session->connection;
    /* A copy starts a log with new salts, or its log and the original's could be mixed up. */
    wal_stamp stamp = stamp_of(&c->file->seen.header);
    if (stamp.salts && !stamp_is_original(stamp, s->inode))
        connection_checkpoint(c, true, NULL);
    session->log_bytes_before = (uint64_t)stat_of_file(c->file->log_fd).st_size;
    return connection_use_wal(c, err);
}

static trivet_status
begin_write(block_store *store, const watch *w, block_session **out, block_buffer *head,
            trivet_error *err)
{
    TRY(take_turn(store, w, out, err));
    TRY(connection_begin_write(connection_of(*out), err));
    return connection_get_head(connection_of(*out), head, err);
}

static trivet_status
expect_bulk_load(block_session *session, trivet_error *err)
{
    file_store *s = ((file_session *)session)->store;
    if (s->in_first_load)
        return TRIVET_OK;
    s->in_first_load = true;
    close_idle(s, false);
    trivet_status status = connection_leave_wal(connection_of(session), err);
    s->in_first_load = connection_of(session)->journal == JOURNAL_ROLLBACK;
    return status;
}

static trivet_status
commit(block_session *opaque, stored_block head, trivet_error *err)
{
    file_session *session = opaque;
    connection *c = session->connection;
    TRY(connection_commit(c, head, err));
    checkpoint_after_commit(c, &session->store->checkpoints, session->log_bytes_before);
    return TRIVET_OK;
}

static void
end_session(block_session *opaque)
{
    file_session *session = opaque;
    file_store *s = session->store;
    connection *c = session->connection;
    if (session->holds_write_lock)
        s->in_first_load = false;
    /* A connection that cannot get back to normal is dropped, and the next writer tries again. */
    trivet_error ignored;
    if (c && (connection_step(c, STEP_ROLL_BACK, &ignored) != TRIVET_OK ||
              (c->journal == JOURNAL_ROLLBACK && connection_use_wal(c, &ignored) != TRIVET_OK)))
        connection_close(c, false);
    else
        give_back(s, c);
    if (session->holds_write_lock)
        write_lock_release(&s->writing);
    mem_free(session);
}

static trivet_status
get(block_session *session, block_address at, block_buffer *out, trivet_error *err)
{
    return connection_get(connection_of(session), at, out, err);
}

static trivet_status
put(block_session *session, block_address at, stored_block block, trivet_error *err)
{
    return connection_put(connection_of(session), at, block, err);
}

static trivet_status
remove_block(block_session *session, block_address at, trivet_error *err)
{
    return connection_remove(connection_of(session), at, err);
}

static trivet_status
savepoint(block_session *session, savepoint_step step, trivet_error *err)
{
    return connection_step(connection_of(session), (transaction_step)step, err);
}

static trivet_status
check_undisturbed(block_session *session, trivet_error *err)
{
    connection *c = connection_of(session);
    if (!c)
        return TRIVET_OK;
    pthread_mutex_lock(&c->lock);
    trivet_status status = guard_require_intact(c->file, err);
    pthread_mutex_unlock(&c->lock);
    return status;
}

/* Maintenance */

static void
sizes(block_store *store, uint64_t *data_bytes, uint64_t *log_bytes)
{
    const char *path = ((file_store *)store)->path.text;
    *data_bytes = (uint64_t)stat_of_name(path, "").st_size;
    *log_bytes = (uint64_t)stat_of_name(path, "-wal").st_size;
}

static trivet_status
require_connection(const file_session *session, trivet_error *err)
{
    return session->connection
               ? TRIVET_OK
               : error_set(err, TRIVET_INVALID, "%s is being loaded for the first time",
                           session->store->options.name);
}

static trivet_status
count(block_session *session, segment_id segment, uint64_t *blocks, trivet_error *err)
{
    TRY(require_connection(session, err));
    return connection_count(connection_of(session), segment, blocks, err);
}

static trivet_status
verify(block_session *session, trivet_error *err)
{
    TRY(require_connection(session, err));
    return connection_verify(connection_of(session), err);
}

static trivet_status
clear(block_session *session, trivet_error *err)
{
    return connection_clear(connection_of(session), err);
}

static trivet_status
vacuum(block_store *store, const watch *w, trivet_error *err)
{
    block_session *session;
    trivet_status status = take_turn(store, w, &session, err);
    if (status == TRIVET_OK)
        status = connection_vacuum(connection_of(session), err);
    if (status == TRIVET_OK && !checkpoint_waiting(connection_of(session), VACUUM_WAIT_SECONDS, w))
        status = watch_check(w, err);
    if (session)
        end_session(session);
    return status;
}

static trivet_status
backup(block_store *store, const char *location, const watch *w, trivet_error *err)
{
    block_session *session;
    block_buffer head = {0};
    trivet_status status = begin_read(store, &session, &head, err);
    if (status == TRIVET_OK)
        status = require_connection(session, err);
    if (status == TRIVET_OK)
        status = backup_snapshot(connection_of(session), location, w, err);
    if (session)
        end_session(session);
    buffer_free(&head.bytes);
    return status;
}

static trivet_status
each(block_session *session, address_visitor visit, void *context, trivet_error *err)
{
    TRY(require_connection(session, err));
    return connection_each(connection_of(session), visit, context, err);
}

typedef struct {
    const block_store_options *options;
    const block_snapshot *from;
    const watch *watch;
} import_job;

static trivet_status
fill_with_blocks(void *context, const char *partial, trivet_error *err)
{
    const import_job *job = context;
    block_store *store;
    TRY(open_store(partial, job->options, &store, err));
    block_session *session;
    block_buffer head = {0};
    trivet_status status = begin_write(store, job->watch, &session, &head, err);
    buffer_free(&head.bytes);
    if (status == TRIVET_OK)
        status = expect_bulk_load(session, err);
    if (status == TRIVET_OK)
        status = copy_blocks(job->from, &file_back_end, session, job->watch, err);
    if (status == TRIVET_OK)
        status = commit(session, job->from->head, err);
    if (session)
        end_session(session);
    close_store(store, CLOSE_NORMALLY);
    return status;
}

static trivet_status
import(const char *location, const block_store_options *options, const block_snapshot *from,
       const watch *w, trivet_error *err)
{
    return backup_create(location, fill_with_blocks, &(import_job){options, from, w}, err);
}

const block_store_type file_back_end = {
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
    .expect_bulk_load = expect_bulk_load,
    .check_undisturbed = check_undisturbed,
    .sizes = sizes,
    .count = count,
    .verify = verify,
    .clear = clear,
    .vacuum = vacuum,
    .backup = backup,
    .each = each,
    .import = import,
};
