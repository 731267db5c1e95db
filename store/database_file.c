/* The SQLite file as a whole: its journal, checkpoints and copies. */
#include "store/database_internal.h"

enum { COPY_PAGES_AT_ONCE = 1024 };

trivet_status
database_leave_wal(database *db, trivet_error *err)
{
    if (sqlite3_total_changes64(db->sql) != db->changes_at_begin)
        return TRIVET_OK;
    TRY(database_step(db, ROLLBACK, err));
    db->impatient = true;
    int result = sqlite3_exec(db->sql, "PRAGMA journal_mode = DELETE", NULL, NULL, NULL);
    db->impatient = false;
    if ((result & 0xFF) == SQLITE_BUSY)
        return database_step(db, BEGIN_WRITE, err);
    db->journal = JOURNAL_DIRECT;
    TRY(database_status(db, result, err));
    /* The lock is kept past the commit, so that no reader can delay the return to the WAL. */
    return database_run(db, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE", err);
}

bool
database_has_left_wal(const database *db)
{
    return db->journal == JOURNAL_DIRECT;
}

trivet_status
database_use_wal(database *db, trivet_error *err)
{
    if (db->journal == JOURNAL_WAL || !*database_path(db))
        return TRIVET_OK;
    /* Reading opens the WAL, which shows other processes that the file is in use. */
    TRY(database_run(
        db, "PRAGMA locking_mode = NORMAL; PRAGMA journal_mode = WAL; PRAGMA schema_version", err));
    db->journal = JOURNAL_WAL;
    return TRIVET_OK;
}

uint64_t
database_wal_bytes(const database *db)
{
    return db->wal_bytes;
}

bool
database_checkpoint(database *db, bool truncate)
{
    db->impatient = true;
    int result = sqlite3_wal_checkpoint_v2(
        db->sql, NULL, truncate ? SQLITE_CHECKPOINT_TRUNCATE : SQLITE_CHECKPOINT_RESTART, NULL,
        NULL);
    db->impatient = false;
    if (result == SQLITE_OK)
        db->wal_bytes = 0;
    return result == SQLITE_OK;
}

trivet_status
database_vacuum(database *db, trivet_error *err)
{
    return database_run(db, "VACUUM", err);
}

trivet_status
database_verify(database *db, trivet_error *err)
{
    int64_t tables, sound;
    /* SQLite reads past some damage to its schema, and stumbles on it only in VACUUM. */
    TRY(database_ask(db,
                     "SELECT count(*) FROM sqlite_schema WHERE type = 'table' AND tbl_name = name "
                     "AND sql = 'CREATE TABLE ' || name || "
                     "iif(name = 'languages', '" LANGUAGE_COLUMNS "', '" BLOCK_COLUMNS "')",
                     &tables, err));
    if (tables <= TABLE_COUNT)
        return database_damaged(db, err, "the definition of a table is altered or missing");
    TRY(database_ask(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check(1)", &sound,
                     err));
    return sound ? TRIVET_OK : database_damaged(db, err, "it fails SQLite's integrity check");
}

static trivet_status
copy_pages(database *from, database *to, const watch *w, trivet_error *err)
{
    /* The caller gives the copy its name only once it is whole, so it needs no journal. */
    TRY(database_run(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL", err));
    sqlite3_backup *copy = sqlite3_backup_init(to->sql, "main", from->sql, "main");
    if (!copy)
        return database_status(to, sqlite3_errcode(to->sql), err);
    trivet_status status = TRIVET_OK;
    int result = SQLITE_OK;
    while (result == SQLITE_OK && (status = watch_check(w, err)) == TRIVET_OK) {
        pthread_mutex_lock(&from->lock);
        result = sqlite3_backup_step(copy, COPY_PAGES_AT_ONCE);
        pthread_mutex_unlock(&from->lock);
    }
    sqlite3_backup_finish(copy);
    return status == TRIVET_OK ? database_status(to, result, err) : status;
}

trivet_status
database_copy(database *db, const char *path, const watch *w, trivet_error *err)
{
    database copy = {.name = path};
    int result = sqlite3_open_v2(path, &copy.sql, SQLITE_OPEN_READWRITE, db->options.vfs);
    trivet_status status = database_status(&copy, result, err);
    if (status == TRIVET_OK)
        status = copy_pages(db, &copy, w, err);
    sqlite3_close(copy.sql);
    return status;
}
