/* One SQLite connection to a store, in which each segment is a table of blocks. Threads may share
 * a connection within one transaction. */
#ifndef STORE_SQLITE_CONNECTION_H
#define STORE_SQLITE_CONNECTION_H

#include <pthread.h>

#include "store/blocks/block_store.h"
#include "store/sqlite/wal_guard.h"

/* Kept in `user_version`. Format 1 had a table of language tags, and no shared segment. */
#define SCHEMA_VERSION 2
#define BLOCK_COLUMNS "(id INTEGER PRIMARY KEY, checksum INTEGER, block BLOB)"

typedef enum {
    STEP_SAVEPOINT = SAVEPOINT_SET,
    STEP_ROLL_BACK_TO_SAVEPOINT = SAVEPOINT_ROLL_BACK,
    STEP_RELEASE_SAVEPOINT = SAVEPOINT_RELEASE,
    STEP_BEGIN_READ, /* The first get fixes the snapshot. */
    STEP_BEGIN_WRITE,
    STEP_COMMIT,
    STEP_ROLL_BACK,
    STEP_COUNT
} transaction_step;

typedef enum { ROW_GET, ROW_PUT, ROW_DELETE, ROW_OPERATIONS } row_operation;

typedef struct {
    sqlite3 *sql;
    main_file *file; /* NULL for a temporary store. */
    block_store_options options;
    pthread_mutex_t lock; /* Held over each use of a statement. */
    sqlite3_stmt *steps[STEP_COUNT], *rows[SEGMENT_COUNT][ROW_OPERATIONS];
    uint32_t wal_frames; /* In the log after this connection's last commit. */
    bool has_changes;    /* The open transaction has put or removed a block. */
    enum { JOURNAL_UNKNOWN, JOURNAL_WAL, JOURNAL_ROLLBACK } journal;
    bool never_wait; /* Gives up at once where it would have to wait for a lock. */
} connection;

/* connection_open.c */

/* The path is absolute, and the file exists. Refuses, without changing it, a file that is neither
 * a store nor empty. A NULL path makes a private file that has no name and is never synced. */
trivet_status connection_open(const char *path, const block_store_options *options,
                              connection **out, trivet_error *err);
/* Opens an empty file as it is, with nothing set up. */
trivet_status connection_open_bare(const char *path, const char *name, connection **out,
                                   trivet_error *err);
/* With `tidy`, the last connection of all folds the log into the file and removes it. */
void connection_close(connection *c, bool tidy);
/* Removes the store unless another connection has it open. Only closing may follow, and the caller
 * holds the write lock until then. */
void connection_remove_if_alone(connection *c);
/* The format of the store; 0 for an empty file, or one whose creation was cut short. */
trivet_status connection_format(connection *c, int64_t *out, trivet_error *err);
/* Makes a file of format 0 an empty store. */
trivet_status connection_create(connection *c, trivet_error *err);

/* connection.c */

/* Turns a SQLite result into a status and a message. */
trivet_status connection_status(const connection *c, int result, trivet_error *err);
trivet_status connection_run(connection *c, const char *sql, trivet_error *err);
/* Runs a query for one number. */
trivet_status connection_query(connection *c, const char *sql, int64_t *out, trivet_error *err);
trivet_status connection_step(connection *c, transaction_step step, trivet_error *err);

/* As the methods of a block_store_type. */
trivet_status connection_get(connection *c, block_address at, block_buffer *out, trivet_error *err);
trivet_status connection_get_head(connection *c, block_buffer *out, trivet_error *err);
trivet_status connection_put(connection *c, block_address at, stored_block block,
                             trivet_error *err);
trivet_status connection_remove(connection *c, block_address at, trivet_error *err);
trivet_status connection_clear(connection *c, trivet_error *err);
trivet_status connection_count(connection *c, segment_id segment, uint64_t *blocks,
                               trivet_error *err);
trivet_status connection_each(connection *c, address_visitor visit, void *context,
                              trivet_error *err);

/* connection_file.c. Those that write or checkpoint need the write lock. */

/* Brings the tables up to SCHEMA_VERSION within the transaction that it begins. */
trivet_status connection_begin_write(connection *c, trivet_error *err);
trivet_status connection_commit(connection *c, stored_block head, trivet_error *err);
/* Starts the open write transaction over so that it writes straight into the file, which shuts out
 * all other connections until it ends. Does nothing if it has written, or there are others. */
trivet_status connection_leave_wal(connection *c, trivet_error *err);
/* Comes between transactions. Costs nothing if the connection already uses the log. */
trivet_status connection_use_wal(connection *c, trivet_error *err);
/* Copies what it can from the log without waiting, and returns true if that was all and the next
 * commit can start the log anew. *copied, unless NULL, counts the frames that the file now has. */
bool connection_checkpoint(connection *c, bool truncate, int *copied);
trivet_status connection_vacuum(connection *c, trivet_error *err);
trivet_status connection_verify(connection *c, trivet_error *err);

#endif
