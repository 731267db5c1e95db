/* Blocks and transactions in SQL. */
#include "store/sqlite/connection.h"

#include <errno.h>
#include <stdio.h>

#include "store/sqlite/vfs.h"

enum { SQL_MAX = 128 };
#define SPIN_SECONDS 50e-6

trivet_status
connection_status(const connection *c, int result, trivet_error *err)
{
    const char *name = c->options.name;
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return TRIVET_OK;
    errno = vfs_take_errno();
    if (c->file && c->file->refusal.status != TRIVET_OK) {
        *err = c->file->refusal;
        c->file->refusal.status = TRIVET_OK;
        return err->status;
    }
    switch (result & 0xFF) {
    case SQLITE_NOMEM:
        return out_of_memory(NULL, err);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return store_damaged(name, err, "its pages are malformed, or the file is truncated");
    case SQLITE_ERROR: /* Our SQL is fixed, so the schema is not what it should be. */
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
        return store_damaged(name, err, "%s", sqlite3_errmsg(c->sql));
    case SQLITE_TOOBIG:
        return error_set(err, TRIVET_LIMIT, "a term is too long to be stored");
    case SQLITE_READONLY:
        if (sqlite3_extended_errcode(c->sql) == SQLITE_READONLY_ROLLBACK)
            return error_set(err, TRIVET_IO,
                             "%s has an unfinished first load, and cannot be read where it is "
                             "read-only",
                             name);
        return error_set(err, TRIVET_FORBIDDEN, "cannot write %s: it is read-only", name);
    case SQLITE_FULL:
        return error_set(err, TRIVET_IO, "cannot write %s: the disk is full", name);
    case SQLITE_BUSY:
        return error_set(err, TRIVET_IO, "%s is locked by another program", name);
    default:
        if (!errno)
            return error_set(err, TRIVET_IO, "%s: %s", name, sqlite3_errstr(result));
        return error_errno(err, "%s: %s", name, sqlite3_errstr(result));
    }
}

trivet_status
connection_run(connection *c, const char *sql, trivet_error *err)
{
    return connection_status(c, sqlite3_exec(c->sql, sql, NULL, NULL, NULL), err);
}

static trivet_status
prepare(connection *c, const char *sql, sqlite3_stmt **statement, trivet_error *err)
{
    if (*statement)
        return TRIVET_OK;
    return connection_status(c, sqlite3_prepare_v2(c->sql, sql, -1, statement, NULL), err);
}

static trivet_status
execute(connection *c, sqlite3_stmt *statement, trivet_error *err)
{
    trivet_status status = connection_status(c, sqlite3_step(statement), err);
    sqlite3_reset(statement);
    return status;
}

trivet_status
connection_query(connection *c, const char *sql, int64_t *out, trivet_error *err)
{
    sqlite3_stmt *query = NULL;
    pthread_mutex_lock(&c->lock);
    trivet_status status = prepare(c, sql, &query, err);
    if (status == TRIVET_OK)
        status = connection_status(c, sqlite3_step(query), err);
    *out = status == TRIVET_OK ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    pthread_mutex_unlock(&c->lock);
    return status;
}

/* After some failures SQLite rolls back by itself, and would commit each later write on its own. */
static trivet_status
require_transaction(const connection *c, trivet_error *err)
{
    if (sqlite3_get_autocommit(c->sql))
        return error_set(err, TRIVET_IO, "%s: a failed write ended the transaction",
                         c->options.name);
    return TRIVET_OK;
}

static trivet_status
step_locked(connection *c, transaction_step step, trivet_error *err)
{
    static const char *const sql[STEP_COUNT] = {[STEP_SAVEPOINT] = "SAVEPOINT part",
                                                [STEP_ROLL_BACK_TO_SAVEPOINT] = "ROLLBACK TO part",
                                                [STEP_RELEASE_SAVEPOINT] = "RELEASE part",
                                                [STEP_BEGIN_READ] = "BEGIN",
                                                [STEP_BEGIN_WRITE] = "BEGIN IMMEDIATE",
                                                [STEP_COMMIT] = "COMMIT",
                                                [STEP_ROLL_BACK] = "ROLLBACK"};
    if (step == STEP_ROLL_BACK && sqlite3_get_autocommit(c->sql))
        return TRIVET_OK;
    if (step == STEP_BEGIN_READ || step == STEP_BEGIN_WRITE)
        c->has_changes = false;
    else
        TRY(require_transaction(c, err));
    TRY(prepare(c, sql[step], &c->steps[step], err));
    return execute(c, c->steps[step], err);
}

trivet_status
connection_step(connection *c, transaction_step step, trivet_error *err)
{
    pthread_mutex_lock(&c->lock);
    trivet_status status = step_locked(c, step, err);
    pthread_mutex_unlock(&c->lock);
    return status;
}

/* Another thread mostly needs the connection for microseconds, and sleeping costs more. */
static void
lock_for_row(connection *c)
{
    if (pthread_mutex_trylock(&c->lock) == 0)
        return;
    for (double until = clock_seconds() + SPIN_SECONDS; clock_seconds() < until;)
        if (pthread_mutex_trylock(&c->lock) == 0)
            return;
    pthread_mutex_lock(&c->lock);
}

static trivet_status
row_statement(connection *c, row_operation operation, block_address at, sqlite3_stmt **out,
              trivet_error *err)
{
    static const char *const around_table[ROW_OPERATIONS][2] = {
        [ROW_GET] = {"SELECT checksum, block FROM", "WHERE id = ?"},
        [ROW_PUT] = {"REPLACE INTO", "VALUES (?, ?, ?)"},
        [ROW_DELETE] = {"DELETE FROM", "WHERE id = ?"}};
    sqlite3_stmt **statement = &c->rows[at.segment][operation];
    if (operation != ROW_GET) {
        TRY(require_transaction(c, err));
        c->has_changes = true;
    }
    if (!*statement) {
        char sql[SQL_MAX];
        snprintf(sql, sizeof sql, "%s %s %s", around_table[operation][0], segment_names[at.segment],
                 around_table[operation][1]);
        TRY(prepare(c, sql, statement, err));
    }
    *out = *statement;
    return connection_status(c, sqlite3_bind_int64(*out, 1, (int64_t)at.id), err);
}

static trivet_status
get_locked(connection *c, block_address at, block_buffer *out, trivet_error *err)
{
    sqlite3_stmt *get;
    TRY(row_statement(c, ROW_GET, at, &get, err));
    int result = sqlite3_step(get);
    if (result == SQLITE_ROW) {
        out->checksum = (uint64_t)sqlite3_column_int64(get, 0);
        const void *block = sqlite3_column_blob(get, 1);
        buffer_append(&out->bytes, block, block ? (size_t)sqlite3_column_bytes(get, 1) : 0);
    }
    trivet_status status = result == SQLITE_DONE ? TRIVET_DONE : connection_status(c, result, err);
    sqlite3_reset(get);
    return status == TRIVET_OK ? buffer_status(&out->bytes, err) : status;
}

trivet_status
connection_get(connection *c, block_address at, block_buffer *out, trivet_error *err)
{
    out->bytes.size = 0;
    lock_for_row(c);
    trivet_status status = get_locked(c, at, out, err);
    pthread_mutex_unlock(&c->lock);
    return status;
}

trivet_status
connection_get_head(connection *c, block_buffer *out, trivet_error *err)
{
    trivet_status status = connection_get(c, HEAD_ADDRESS, out, err);
    return status == TRIVET_DONE ? store_damaged(c->options.name, err, "its state is missing")
                                 : status;
}

trivet_status
connection_put(connection *c, block_address at, stored_block block, trivet_error *err)
{
    sqlite3_stmt *put;
    lock_for_row(c);
    trivet_status status = row_statement(c, ROW_PUT, at, &put, err);
    if (status == TRIVET_OK) {
        sqlite3_bind_int64(put, 2, (int64_t)block.checksum);
        int result = sqlite3_bind_blob64(put, 3, block.bytes.data, block.bytes.size, SQLITE_STATIC);
        status = result == SQLITE_OK ? execute(c, put, err) : connection_status(c, result, err);
    }
    pthread_mutex_unlock(&c->lock);
    return status;
}

trivet_status
connection_remove(connection *c, block_address at, trivet_error *err)
{
    sqlite3_stmt *delete;
    lock_for_row(c);
    trivet_status status = row_statement(c, ROW_DELETE, at, &delete, err);
    if (status == TRIVET_OK)
        status = execute(c, delete, err);
    pthread_mutex_unlock(&c->lock);
    return status;
}

trivet_status
connection_clear(connection *c, trivet_error *err)
{
    c->has_changes = true;
    for (segment_id segment = 0; segment < SEGMENT_COUNT; segment++) {
        char sql[SQL_MAX];
        snprintf(sql, sizeof sql, "DELETE FROM %s", segment_names[segment]);
        TRY(require_transaction(c, err));
        TRY(connection_run(c, sql, err));
    }
    return TRIVET_OK;
}

trivet_status
connection_count(connection *c, segment_id segment, uint64_t *blocks, trivet_error *err)
{
    int64_t format, rows = 0;
    char sql[SQL_MAX];
    snprintf(sql, sizeof sql, "SELECT count(*) FROM %s", segment_names[segment]);
    TRY(connection_format(c, &format, err));
    if (segment != SEGMENT_SHARED || format == SCHEMA_VERSION)
        TRY(connection_query(c, sql, &rows, err));
    *blocks = (uint64_t)rows - (segment == HEAD_ADDRESS.segment);
    return TRIVET_OK;
}

static trivet_status
each_in_segment(connection *c, segment_id segment, address_visitor visit, void *context,
                trivet_error *err)
{
    char sql[SQL_MAX];
    snprintf(sql, sizeof sql, "SELECT id FROM %s ORDER BY id", segment_names[segment]);
    sqlite3_stmt *ids;
    TRY(connection_status(c, sqlite3_prepare_v2(c->sql, sql, -1, &ids, NULL), err));
    trivet_status status = TRIVET_OK;
    int result;
    while (status == TRIVET_OK && (result = sqlite3_step(ids)) == SQLITE_ROW) {
        block_address at = {segment, (uint64_t)sqlite3_column_int64(ids, 0)};
        if (segment != HEAD_ADDRESS.segment || at.id != HEAD_ADDRESS.id)
            status = visit(context, at, err);
    }
    if (status == TRIVET_OK)
        status = connection_status(c, result, err);
    sqlite3_finalize(ids);
    return status;
}

trivet_status
connection_each(connection *c, address_visitor visit, void *context, trivet_error *err)
{
    int64_t format;
    TRY(connection_format(c, &format, err));
    for (segment_id segment = 0; segment < SEGMENT_COUNT; segment++)
        if (segment != SEGMENT_SHARED || format == SCHEMA_VERSION)
            TRY(each_in_segment(c, segment, visit, context, err));
    return TRIVET_OK;
}
