/* Opening, recognising and creating the SQLite file.
 *
 * The file is only ever opened through SQLite: closing a descriptor of our own would drop the
 * process's locks on it. */
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "store/database_internal.h"
#include "store/write_lock.h"

#define APPLICATION_ID 0x54525654 /* "TRVT" */

/* In pauses of about a millisecond. */
enum { PAUSES_UNANNOUNCED = 200, PAUSES_MAX = 30000 };

/* Offsets in SQLite's file header. */
enum {
    AT_WRITE_VERSION = 18,
    AT_PAGE_COUNT = 28,
    AT_USER_VERSION = 60,
    AT_APPLICATION_ID = 68,
    HEADER_BYTES = 100
};

/* Passes the path as a URI, so that no file name has a special meaning to SQLite. */
static trivet_status
connect_file(database *db, const char *path, int flags, const char *vfs, const char *parameters,
             trivet_error *err)
{
    buffer uri = {0};
    buffer_puts(&uri, !*path ? "file:" : *path == '/' ? "file://" : "file:./");
    for (; *path; path++) {
        if (strchr("%?#", *path))
            buffer_printf(&uri, "%%%02X", *path);
        else
            buffer_put(&uri, *path);
    }
    buffer_puts(&uri, parameters);
    const char *text = buffer_string(&uri);
    sqlite3_close(db->sql);
    db->sql = NULL;
    int result =
        text ? sqlite3_open_v2(text, &db->sql, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, vfs)
             : SQLITE_NOMEM;
    buffer_free(&uri);
    if (result != SQLITE_CANTOPEN)
        return database_status(db, result, err);
    errno = sqlite3_system_errno(db->sql);
    return error_errno(err, "cannot open %s", db->name);
}

const char *
database_path(const database *db)
{
    return sqlite3_db_filename(db->sql, "main");
}

struct stat
stat_with_suffix(const char *path, const char *suffix)
{
    char name[PATH_MAX];
    struct stat found;
    snprintf(name, sizeof name, "%s%s", path, suffix);
    return stat(name, &found) == 0 ? found : (struct stat){0};
}

static struct stat
stat_beside(const database *db, const char *suffix)
{
    return stat_with_suffix(database_path(db), suffix);
}

static bool
same_version(struct stat a, struct stat b)
{
    return a.st_ino == b.st_ino && a.st_size == b.st_size && a.st_mtim.tv_sec == b.st_mtim.tv_sec &&
           a.st_mtim.tv_nsec == b.st_mtim.tv_nsec;
}

bool
database_is_stale(const database *db)
{
    return db->unlocked && !(same_version(db->wal_seen, stat_beside(db, "-wal")) &&
                             same_version(db->file_seen, stat_beside(db, "")));
}

static bool
can_write_beside(const database *db)
{
    const char *path = database_path(db), *slash = strrchr(path, '/');
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%.*s/", slash ? (int)(slash - path) : 0, path);
    return !sqlite3_db_readonly(db->sql, "main") &&
           faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0;
}

/* SQLite's locking needs a -shm file. Where there is none and we can make none, no writer is at
 * work, and the file is read without locks. "immutable" would ignore a WAL, so one that a crash or
 * a copy has left is read through an index in private memory. */
static trivet_status
reconnect_unlocked(database *db, trivet_error *err)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", database_path(db));
    if (stat_beside(db, "-journal").st_size)
        return error_set(
            err, TRIVET_IO,
            "%s has an unfinished first load, and cannot be read where it is read-only", db->name);
    db->unlocked = true;
    db->wal_seen = stat_beside(db, "-wal");
    db->file_seen = stat_beside(db, "");
    if (!db->wal_seen.st_size)
        return connect_file(db, path, SQLITE_OPEN_READONLY, db->options.vfs, "?immutable=1", err);
    TRY(connect_file(db, path, SQLITE_OPEN_READONLY, "unix-none", "", err));
    return database_run(db, "PRAGMA locking_mode = EXCLUSIVE", err);
}

static trivet_status
judge(const database *db, int64_t application, int64_t version, trivet_error *err)
{
    if (application != APPLICATION_ID)
        return error_set(err, TRIVET_CORRUPT, "%s is a SQLite database, but not a Trivet store",
                         db->name);
    if (version > FORMAT_VERSION)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "%s is in the newer format %lld; this Trivet reads format %d", db->name,
                         (long long)version, FORMAT_VERSION);
    return version == FORMAT_VERSION ? TRIVET_OK : database_damaged(db, err, "it names no format");
}

static uint32_t
header_field(const char *header, size_t at)
{
    uint32_t field;
    memcpy(&field, header + at, sizeof field);
    return be32toh(field);
}

/* Comes before any SQL, which would recover another program's journal. */
static trivet_status
check_header(database *db, trivet_error *err)
{
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    char header[HEADER_BYTES];
    sqlite3_file_control(db->sql, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    TRY(database_status(db, file->pMethods->xFileSize(file, &size), err));
    int result = file->pMethods->xRead(file, header, sizeof header, 0);
    if (result != SQLITE_IOERR_SHORT_READ)
        TRY(database_status(db, result, err));

    /* While a store is being created, its first page is incomplete or lies in the WAL. */
    if (!size || (size <= PAGE_BYTES && stat_beside(db, "-journal").st_size))
        return TRIVET_OK;
    if (memcmp(header, "SQLite format 3", 16) != 0)
        return error_set(err, TRIVET_CORRUPT, "%s is not a Trivet store", db->name);
    if (size < HEADER_BYTES)
        return database_damaged(db, err, "the file is truncated");
    if (header_field(header, AT_PAGE_COUNT) <= 1 && !header_field(header, AT_APPLICATION_ID))
        return TRIVET_OK;
    if ((unsigned char)header[AT_WRITE_VERSION] > 2) /* SQLite would only call it read-only. */
        return database_damaged(db, err, "its header is malformed");
    return judge(db, header_field(header, AT_APPLICATION_ID), header_field(header, AT_USER_VERSION),
                 err);
}

trivet_status
database_identify(database *db, database_content *content, trivet_error *err)
{
    int64_t changes, application, version;
    TRY(database_ask(db, "PRAGMA schema_version", &changes, err));
    *content = changes ? CONTENT_STORE : CONTENT_NONE;
    if (!changes)
        return TRIVET_OK;
    TRY(database_ask(db, "PRAGMA application_id", &application, err));
    TRY(database_ask(db, "PRAGMA user_version", &version, err));
    return judge(db, application, version, err);
}

/* Being set, this also keeps SQLite from checkpointing by itself. */
static int
note_wal_size(void *context, sqlite3 *sql, const char *schema, int pages)
{
    (void)sql, (void)schema;
    ((database *)context)->wal_bytes = (uint64_t)pages * PAGE_BYTES;
    return SQLITE_OK;
}

/* A first load has the file to itself, and a journal beside it, for as long as it takes to write.
 */
static int
wait_for_lock(void *context, int pauses)
{
    const database *db = context;
    if (db->impatient || (pauses >= PAUSES_MAX && !stat_beside(db, "-journal").st_ino))
        return false;
    if (pauses == PAUSES_UNANNOUNCED && db->options.on_wait)
        db->options.on_wait(db->options.context);
    write_lock_pause();
    return true;
}

static trivet_status
configure(database *db, trivet_error *err)
{
    sqlite3_db_config(db->sql, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    /* A file may come from anyone, so nothing in its schema gets to run. */
    sqlite3_db_config(db->sql, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_db_config(db->sql, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(db->sql, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_busy_handler(db->sql, wait_for_lock, db);
    sqlite3_wal_hook(db->sql, note_wal_size, db);
    /* With a WAL, EXTRA is FULL; without, it also syncs the removal of the journal. */
    return database_run(db,
                        "PRAGMA cell_size_check = ON; PRAGMA secure_delete = OFF;"
                        "PRAGMA synchronous = EXTRA; PRAGMA journal_size_limit = 16777216",
                        err);
}

static trivet_status
start_using(database *db, database_content *content, trivet_error *err)
{
    TRY(configure(db, err));
    return database_identify(db, content, err);
}

static bool
lacks_room_to_lock(const database *db)
{
    int result = sqlite3_extended_errcode(db->sql), cause = sqlite3_system_errno(db->sql);
    return result == SQLITE_IOERR_SHMSIZE ||
           (result == SQLITE_CANTOPEN && (cause == ENOSPC || cause == EDQUOT));
}

static trivet_status
open_named(database *db, const char *path, trivet_access access, trivet_error *err)
{
    struct stat found;
    if (stat(path, &found) != 0) {
        if (errno != ENOENT)
            return error_errno(err, "cannot open %s", path);
        if (access != TRIVET_CREATE || !*path)
            return error_set(err, TRIVET_NOT_FOUND, "there is no store at %s", path);
    } else if (!S_ISREG(found.st_mode)) {
        return error_set(err, TRIVET_CORRUPT, "%s is %s, not a Trivet store", path,
                         S_ISDIR(found.st_mode) ? "a folder" : "a special file");
    }
    /* A reader asks to write too, so that it can remove the WAL if it is the last to leave. */
    int flags = SQLITE_OPEN_READWRITE | (access == TRIVET_CREATE ? SQLITE_OPEN_CREATE : 0);
    TRY(connect_file(db, path, flags, db->options.vfs, "", err));
    TRY(check_header(db, err));
    if (can_write_beside(db))
        return TRIVET_OK;
    if (access != TRIVET_READ_ONLY)
        return error_set(err, TRIVET_FORBIDDEN, "cannot write %s: it or its folder is read-only",
                         path);
    bool can_lock = stat_beside(db, "-shm").st_ino && stat_beside(db, "-wal").st_ino;
    return can_lock ? TRIVET_OK : reconnect_unlocked(db, err);
}

trivet_status
database_open(const char *path, const char *name, const store_options *options, database **out,
              database_content *content, trivet_error *err)
{
    database *db = mem_alloc(NULL, sizeof *db);
    if (!db)
        return out_of_memory(NULL, err);
    *db = (database){.name = path ? name : "the temporary store",
                     .options = *options,
                     .lock = PTHREAD_MUTEX_INITIALIZER};
    trivet_status status = path ? open_named(db, path, options->access, err)
                                : connect_file(db, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE,
                                               options->vfs, "", err);
    if (status == TRIVET_OK && (status = start_using(db, content, err)) != TRIVET_OK &&
        options->access == TRIVET_READ_ONLY && lacks_room_to_lock(db) &&
        (status = reconnect_unlocked(db, err)) == TRIVET_OK)
        status = start_using(db, content, err);
    if (status == TRIVET_OK)
        *out = db;
    else
        database_close(db, false);
    return status;
}

void
database_close(database *db, bool tidy)
{
    if (!db)
        return;
    for (sqlite3_stmt *next; db->sql && (next = sqlite3_next_stmt(db->sql, NULL));)
        sqlite3_finalize(next);
    /* SQLite does this only while it has the file to itself, so it cannot race a write. An empty
     * WAL is always worth removing, as that changes nothing. */
    if (db->sql && database_path(db) && !db->unlocked && (tidy || !stat_beside(db, "-wal").st_size))
        sqlite3_db_config(db->sql, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    sqlite3_close(db->sql);
    mem_free(db);
}

void
database_remove_if_alone(database *db)
{
    /* Every connection to a file with a WAL holds a shared lock on it. */
    sqlite3_file *file = NULL;
    sqlite3_file_control(db->sql, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) != SQLITE_OK ||
        file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE) != SQLITE_OK)
        return;
    static const char *const suffixes[] = {"", "-wal", "-shm", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%s", database_path(db), suffixes[i]);
        unlink(path);
    }
}

trivet_status
database_create(database *db, block_address first_at, span first, trivet_error *err)
{
    buffer sql = {0};
    /* An empty store is not worth a sync of its own: the first commit's covers it. */
    buffer_puts(&sql, "PRAGMA synchronous = NORMAL;");
    buffer_printf(&sql, "PRAGMA page_size = %d; %s BEGIN IMMEDIATE;", PAGE_BYTES,
                  *database_path(db) ? "PRAGMA journal_mode = WAL;" : "");
    buffer_printf(&sql, "PRAGMA application_id = %d; PRAGMA user_version = %d;", APPLICATION_ID,
                  FORMAT_VERSION);
    for (table_id table = 0; table < TABLE_COUNT; table++)
        buffer_printf(&sql, "CREATE TABLE %s" BLOCK_COLUMNS ";", table_name(table));
    buffer_puts(&sql, "CREATE TABLE languages" LANGUAGE_COLUMNS);
    const char *text = buffer_string(&sql);
    trivet_status status = text ? database_run(db, text, err) : out_of_memory(NULL, err);
    buffer_free(&sql);
    if (status == TRIVET_OK)
        status = database_put(db, first_at, first, err);
    return status == TRIVET_OK ? database_run(db, "COMMIT; PRAGMA synchronous = EXTRA", err)
                               : status;
}
