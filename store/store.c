/* Opening and closing a store, and its pool of connections. */
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/catalog.h"
#include "store/internal.h"

enum {
    DEFAULT_BLOCK_SIZE = 512,
    BLOCK_SIZE_MIN = 2,
    BLOCK_SIZE_MAX = BLOCK_ROWS_MAX * 2 / 3, /* A block may grow by half before it is split. */
    DEFAULT_CACHE_BYTES = 512 << 20,
    CACHE_SHARE_OF_BUDGET = 3,
};

static store_options
with_defaults(const store_options *given)
{
    store_options options = given ? *given : (store_options){0};
    unsigned size = options.block_size ? options.block_size : DEFAULT_BLOCK_SIZE;
    options.block_size = MAX(BLOCK_SIZE_MIN, MIN(size, BLOCK_SIZE_MAX));
    if (!options.cache_bytes)
        options.cache_bytes =
            MIN(DEFAULT_CACHE_BYTES, budget_available(options.budget) / CACHE_SHARE_OF_BUDGET);
    return options;
}

static bool
keep_name(store *s, const char **out, const char *name, const char *suffix)
{
    if (!name)
        return true;
    size_t size = strlen(name) + strlen(suffix) + 1;
    char *copy = arena_bytes(&s->names, size);
    if (copy)
        snprintf(copy, size, "%s%s", name, suffix);
    *out = copy;
    return copy;
}

trivet_status
store_check_identity(const store *s, trivet_error *err)
{
    if (!s->path || stat_with_suffix(s->path, "").st_ino == s->inode)
        return TRIVET_OK;
    return error_set(err, TRIVET_IO, "%s was removed or replaced while it was open", s->name);
}

void
catalog_file_sizes(const txn *t, uint64_t *file_bytes, uint64_t *wal_bytes)
{
    *file_bytes = t->store->path ? (uint64_t)stat_with_suffix(t->store->path, "").st_size : 0;
    *wal_bytes = t->store->path ? (uint64_t)stat_with_suffix(t->store->path, "-wal").st_size : 0;
}

/* Another process may be about to do the same. */
static trivet_status
create_in_turn(store *s, database *db, trivet_error *err)
{
    TRY(write_lock_acquire(&s->writing, NULL, err));
    database_content content;
    trivet_status status = store_check_identity(s, err);
    if (status == TRIVET_OK)
        status = database_identify(db, &content, err);
    if (status == TRIVET_OK && content == CONTENT_NONE) {
        status = state_create(db, err);
        s->half_created = status != TRIVET_OK;
    }
    s->has_written = true;
    if (!s->half_created)
        write_lock_release(&s->writing);
    return status;
}

static trivet_status
open_temporary(store *s, trivet_error *err)
{
    database_content content;
    s->options.access = TRIVET_CREATE;
    TRY(database_open(NULL, NULL, &s->options, &s->temporary.db, &content, err));
    return state_create(s->temporary.db, err);
}

static trivet_status
open_file(store *s, trivet_error *err)
{
    database_content content;
    bool was_missing = access(s->name, F_OK) != 0;
    TRY(database_open(s->name, s->name, &s->options, s->idle, &content, err));
    database *db = s->idle[s->idle_count++];
    if (!keep_name(s, &s->path, database_path(db), "") ||
        !keep_name(s, &s->writing.path, database_path(db), "-lock"))
        return out_of_memory(NULL, err);
    s->inode = stat_with_suffix(s->path, "").st_ino;
    if (content == CONTENT_STORE)
        return state_read(db, &(store_state){0}, err);
    if (s->options.access != TRIVET_CREATE)
        return error_set(err, TRIVET_CORRUPT, "%s is empty, not a Trivet store", s->name);
    s->created = was_missing;
    return create_in_turn(s, db, err);
}

static trivet_status
set_up(store *s, const char *path, trivet_error *err)
{
    s->writing.on_wait = s->options.on_wait;
    s->writing.context = s->options.context;
    if (!keep_name(s, &s->name, path, "") || !keep_name(s, &s->options.vfs, s->options.vfs, ""))
        return out_of_memory(NULL, err);
    if (!(s->cache = cache_new(s->options.budget, s->options.cache_bytes)))
        return out_of_memory(s->options.budget, err);
    return path ? open_file(s, err) : open_temporary(s, err);
}

static bool
is_unused(const store *s, database *db)
{
    store_state state;
    trivet_error ignored;
    return s->half_created || (state_read(db, &state, &ignored) == TRIVET_OK && state.commit == 0);
}

typedef enum { LEAVE_AS_FOUND, LEAVE_ONE_FILE, LEAVE_NOTHING_IF_NEW } closing;

static void
close_file(store *s, closing how)
{
    trivet_error ignored;
    while (s->idle_count > 1)
        database_close(s->idle[--s->idle_count], false);
    database *last = s->idle_count ? s->idle[0] : NULL;
    bool locked = s->half_created || (s->has_written && write_lock_try(&s->writing));
    if (locked && last && store_check_identity(s, &ignored) == TRIVET_OK) {
        database_checkpoint(last, true);
        if (how == LEAVE_NOTHING_IF_NEW && s->created && is_unused(s, last))
            database_remove_if_alone(last);
    }
    database_close(last, how != LEAVE_AS_FOUND);
    write_lock_close(&s->writing);
}

static void
close_store(store *s, closing how)
{
    if (!s)
        return;
    close_file(s, how);
    database_close(s->temporary.db, false);
    mem_free(s->temporary.retired);
    change_log_clear(&s->changes);
    text_decompressors_free(&s->decompressors);
    cache_free(s->cache);
    arena_free(&s->names);
    mem_free(s);
}

trivet_status
store_open(const char *path, const store_options *options, store **out, trivet_error *err)
{
    store *s = mem_alloc(NULL, sizeof *s);
    if (!s)
        return out_of_memory(NULL, err);
    *s = (store){.options = with_defaults(options),
                 .changes.lock = PTHREAD_MUTEX_INITIALIZER,
                 .writing = WRITE_LOCK_INITIALIZER,
                 .mutex = PTHREAD_MUTEX_INITIALIZER};
    trivet_status status = set_up(s, path, err);
    if (status == TRIVET_OK)
        *out = s;
    else
        close_store(s, s->half_created ? LEAVE_NOTHING_IF_NEW : LEAVE_AS_FOUND);
    return status;
}

void
store_close(store *s)
{
    close_store(s, LEAVE_ONE_FILE);
}

void
store_discard_if_new(store *s)
{
    close_store(s, LEAVE_NOTHING_IF_NEW);
}

static database *
take_idle(store *s)
{
    pthread_mutex_lock(&s->mutex);
    database *db = s->idle_count ? s->idle[--s->idle_count] : NULL;
    pthread_mutex_unlock(&s->mutex);
    return db;
}

trivet_status
store_borrow_connection(store *s, database **out, trivet_error *err)
{
    if ((*out = s->temporary.db))
        return TRIVET_OK;
    while ((*out = take_idle(s)) && database_is_stale(*out))
        database_close(*out, false);
    if (*out)
        return TRIVET_OK;
    /* Block ids mean the same only within one file, and the cache goes by them. */
    TRY(store_check_identity(s, err));
    database_content content;
    store_options options = s->options;
    options.access = MIN(options.access, TRIVET_READ_WRITE);
    return database_open(s->path, s->name, &options, out, &content, err);
}

void
store_close_idle_connections(store *s)
{
    for (database *db; (db = take_idle(s));)
        database_close(db, false);
}

void
store_return_connection(store *s, database *db)
{
    if (!db || db == s->temporary.db)
        return;
    pthread_mutex_lock(&s->mutex);
    bool kept = s->idle_count < IDLE_CONNECTIONS_MAX;
    if (kept)
        s->idle[s->idle_count++] = db;
    pthread_mutex_unlock(&s->mutex);
    if (!kept)
        database_close(db, false);
}

trivet_status
store_empty_wal(store *s, database *db, double seconds, const watch *w, trivet_error *err)
{
    for (double until = clock_seconds() + seconds; !database_checkpoint(db, true);) {
        if (clock_seconds() > until)
            return TRIVET_OK;
        TRY(watch_check(w, err));
        write_lock_pause();
    }
    s->wal = (wal_growth){0};
    return TRIVET_OK;
}

bool
store_each_change(store *s, snapshot_name from, snapshot_name to, change_visitor visit,
                  void *context)
{
    return change_log_visit(&s->changes, from, to, visit, context);
}
