/* An open database file, with the log and the index that go with it. vfs.c, wal_pairing.c and
 * wal_guard.c share it. */
#ifndef STORE_SQLITE_MAIN_FILE_H
#define STORE_SQLITE_MAIN_FILE_H

#include <sqlite3.h>
#include <unistd.h>

#include "base/error.h"
#include "store/sqlite/file_io.h"
#include "store/sqlite/wal_index.h"
#include "store/sqlite/wal_stamp.h"

/* SQLite's locks lie in the 512 bytes from here, and Trivet's own after them. */
#define PENDING_BYTE ((off_t)1 << 30)
#define RESERVED_BYTE (PENDING_BYTE + 1)
#define SHARED_START (PENDING_BYTE + 2)
enum { SQLITE_LOCK_BYTES = 512, SHARED_BYTES = SQLITE_LOCK_BYTES - 2 };
/* Held while a connection finds and opens its log. */
#define ATTACHING_BYTE (PENDING_BYTE + SQLITE_LOCK_BYTES)
/* Shared by the isolated connections that are reading. No checkpoint starts meanwhile. */
#define ISOLATED_READER_BYTE (ATTACHING_BYTE + 1)

/* A file that the VFS has open: a database, a log, a journal or a temporary file. */
typedef struct {
    sqlite3_file base;
    int fd;
    const char *path;    /* Absolute, and owned by SQLite; NULL for a temporary file. */
    bool name_is_synced; /* False until the folder of a new journal or log has been synced. */
    struct main_file *main;
} open_file;

/* Changes whenever a file does. */
typedef struct {
    ino_t inode;
    off_t size;
    struct timespec modified;
} file_version;

typedef struct main_file {
    open_file file;
    int lock; /* SQLITE_LOCK_NONE to SQLITE_LOCK_EXCLUSIVE. */
    pid_t process;

    /* The connection sets these before its first statement. */
    const char *name; /* For messages. */
    bool read_only;   /* The connection will not write, although the descriptor may be able to. */
    bool can_write;   /* Both the file and its folder. */

    int log_fd;          /* -1 without a log. */
    off_t log_bytes_max; /* If not 0, the rest of the log is another file's. */
    wal_index index;
    /* Cannot share the index, and has built its own. So it does not see later commits, and has to
     * be opened anew when the files change. */
    bool isolated;
    bool log_is_stamped; /* The open write transaction has made the stamp name this log. */
    bool log_is_synced;
    bool holds_checkpoint_lock;
    bool overwritten; /* Holds another store's contents now, and must not be written. */
    struct {
        file_header header;
        file_version file, log;
    } seen;

    trivet_error refusal; /* Why the VFS failed, where SQLite has no result code for it. */
} main_file;

/* After a fork, the descriptors and their locks are still the parent's, and the child leaves them
 * alone. */
static inline bool
is_inherited(const main_file *m)
{
    return m->process != process_id();
}

#endif
