#include "store/sqlite/vfs.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/temp_file.h"
#include "store/sqlite/wal_guard.h"
#include "store/sqlite/wal_pairing.h"

enum { SECTOR_BYTES = 4096 };

static _Thread_local int last_errno;

int
vfs_take_errno(void)
{
    int cause = last_errno;
    last_errno = 0;
    return cause;
}

/* Turns the outcome of a system call into a result code. */
static int
result_of(bool succeeded, int failure)
{
    if (succeeded)
        return SQLITE_OK;
    last_errno = errno;
    return errno == ENOSPC ? SQLITE_FULL : failure;
}

/* Any file */

static int
any_close(sqlite3_file *file)
{
    file_close(&((open_file *)file)->fd);
    return SQLITE_OK;
}

static int
any_read(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    ssize_t got = file_read(((open_file *)file)->fd, data, (size_t)size, offset);
    return got >= 0 && got < size ? SQLITE_IOERR_SHORT_READ
                                  : result_of(got >= 0, SQLITE_IOERR_READ);
}

static int
any_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    return result_of(file_write(((open_file *)file)->fd, data, (size_t)size, offset),
                     SQLITE_IOERR_WRITE);
}

static int
any_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    return result_of(file_calls.ftruncate(((open_file *)file)->fd, size) == 0,
                     SQLITE_IOERR_TRUNCATE);
}

static int
any_sync(sqlite3_file *file, int flags)
{
    (void)flags;
    open_file *f = (open_file *)file;
    bool synced =
        file_calls.fdatasync(f->fd) == 0 && (f->name_is_synced || file_sync_name(f->path));
    f->name_is_synced |= synced;
    return result_of(synced, SQLITE_IOERR_FSYNC);
}

static int
any_size(sqlite3_file *file, sqlite3_int64 *size)
{
    struct stat found = {0};
    int fd = ((open_file *)file)->fd;
    int result = result_of(fd < 0 || fstat(fd, &found) == 0, SQLITE_IOERR_FSTAT);
    *size = found.st_size;
    return result;
}

static int
no_lock(sqlite3_file *file, int level)
{
    (void)file, (void)level;
    return SQLITE_OK;
}

static int
no_reserved_lock(sqlite3_file *file, int *reserved)
{
    (void)file;
    *reserved = false;
    return SQLITE_OK;
}

static int
no_control(sqlite3_file *file, int operation, void *argument)
{
    (void)file, (void)operation, (void)argument;
    return SQLITE_NOTFOUND;
}

static int
any_sector_size(sqlite3_file *file)
{
    (void)file;
    return SECTOR_BYTES;
}

static int
any_characteristics(sqlite3_file *file)
{
    (void)file;
    return SQLITE_IOCAP_POWERSAFE_OVERWRITE;
}

/* The log. Its descriptor belongs to the main file. */

static int
log_close(sqlite3_file *file)
{
    (void)file;
    return SQLITE_OK;
}

static int
log_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    main_file *m = ((open_file *)file)->main;
    m->log_is_synced = false;
    if (offset >= WAL_HEADER_BYTES && guard_before_frames(m, &m->refusal) != TRIVET_OK)
        return SQLITE_IOERR_WRITE;
    return any_write(file, data, size, offset);
}

static int
log_sync(sqlite3_file *file, int flags)
{
    int result = any_sync(file, flags);
    ((open_file *)file)->main->log_is_synced = result == SQLITE_OK;
    return result;
}

static int
log_size(sqlite3_file *file, sqlite3_int64 *size)
{
    int result = any_size(file, size);
    off_t most = ((open_file *)file)->main->log_bytes_max;
    if (most && *size > most)
        *size = most;
    return result;
}

/* The main file */

static int
main_read(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    int result = any_read(file, data, size, offset);
    if (result == SQLITE_OK && offset == 0 && size >= FILE_HEADER_BYTES)
        stamp_replace_by_token(data);
    return result;
}

static int
main_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    if (((main_file *)file)->overwritten)
        return SQLITE_IOERR_WRITE;
    if (offset != 0 || size < FILE_HEADER_BYTES)
        return any_write(file, data, size, offset);
    /* The first page is written around the stamp. */
    int rest = AT_STAMP + STAMP_BYTES, result = any_write(file, data, AT_STAMP, 0);
    return result ? result : any_write(file, (const char *)data + rest, size - rest, rest);
}

static int
main_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    return ((main_file *)file)->overwritten ? SQLITE_IOERR_TRUNCATE : any_truncate(file, size);
}

/* With a log, SQLite syncs the file only at the end of a checkpoint that has copied all frames. */
static int
main_sync(sqlite3_file *file, int flags)
{
    main_file *m = (main_file *)file;
    int result = result_of(m->log_fd < 0 || guard_after_checkpoint(m), SQLITE_IOERR_WRITE);
    return result ? result : any_sync(file, flags);
}

static int
main_control(sqlite3_file *file, int operation, void *argument)
{
    if (operation != SQLITE_FCNTL_CKPT_START)
        return no_control(file, operation, argument);
    guard_before_checkpoint((main_file *)file);
    return SQLITE_OK;
}

/* A store that uses a log has no use for a rollback journal. One that lies beside it was left by
 * the first load of another file, and SQLite would roll this one back to that one's start. */
static bool
remove_stray_journal(const main_file *m)
{
    file_header header;
    if (!stat_of_name(m->file.path, "-journal").st_ino)
        return true;
    if (!file_header_read(m->file.fd, &header))
        return false;
    if (file_header_uses_wal(&header) && stat_of_file(m->file.fd).st_size > PAGE_BYTES)
        file_calls.unlink(name_with(m->file.path, "-journal").text);
    return true;
}

/* The protocol is SQLite's: a reader passes through PENDING_BYTE, so a writer that holds it waits
 * only for the readers that are already in. */
static bool
raise_lock(main_file *m, int level)
{
    int fd = m->file.fd;
    if (level == SQLITE_LOCK_RESERVED)
        return file_lock(fd, F_WRLCK, RESERVED_BYTE, 1);
    if (!file_lock(fd, level == SQLITE_LOCK_SHARED ? F_RDLCK : F_WRLCK, PENDING_BYTE, 1))
        return false;
    if (level == SQLITE_LOCK_EXCLUSIVE) {
        m->lock = SQLITE_LOCK_PENDING;
        return file_lock(fd, F_WRLCK, SHARED_START, SHARED_BYTES);
    }
    bool locked = file_lock(fd, F_RDLCK, SHARED_START, SHARED_BYTES) && remove_stray_journal(m);
    file_lock(fd, F_UNLCK, PENDING_BYTE, locked ? 1 : SQLITE_LOCK_BYTES);
    return locked;
}

static int
main_lock(sqlite3_file *file, int level)
{
    main_file *m = (main_file *)file;
    if (level <= m->lock)
        return SQLITE_OK;
    if (m->isolated || is_inherited(m))
        return SQLITE_BUSY;
    if (!raise_lock(m, level))
        return errno == EAGAIN ? SQLITE_BUSY : result_of(false, SQLITE_IOERR_LOCK);
    m->lock = level;
    return SQLITE_OK;
}

static int
main_unlock(sqlite3_file *file, int level)
{
    main_file *m = (main_file *)file;
    if (level >= m->lock || m->isolated || is_inherited(m))
        return SQLITE_OK;
    m->lock = level;
    bool unlocked = level == SQLITE_LOCK_NONE
                        ? file_lock(m->file.fd, F_UNLCK, PENDING_BYTE, SQLITE_LOCK_BYTES)
                        : file_lock(m->file.fd, F_RDLCK, SHARED_START, SHARED_BYTES) &&
                              file_lock(m->file.fd, F_UNLCK, PENDING_BYTE, 2);
    return result_of(unlocked, SQLITE_IOERR_UNLOCK);
}

static int
main_check_reserved(sqlite3_file *file, int *reserved)
{
    main_file *m = (main_file *)file;
    *reserved = m->lock > SQLITE_LOCK_SHARED ||
                file_lock_of_others(m->file.fd, RESERVED_BYTE, 1) != F_UNLCK;
    return SQLITE_OK;
}

static int
index_map(sqlite3_file *file, int region, int size, int extend, void volatile **out)
{
    if (size != WAL_INDEX_REGION_BYTES)
        return SQLITE_IOERR_SHMMAP;
    int result = wal_index_map(&((main_file *)file)->index, (size_t)region, extend, out);
    return (result & 0xFF) == SQLITE_IOERR ? result_of(false, result) : result;
}

static int
index_lock(sqlite3_file *file, int first, int count, int flags)
{
    main_file *m = (main_file *)file;
    if (is_inherited(m))
        return SQLITE_BUSY;
    if (first == WAL_WRITE_LOCK)
        m->log_is_stamped = false;
    return wal_index_lock(&m->index, first, count, flags);
}

static void
index_barrier(sqlite3_file *file)
{
    (void)file;
    static atomic_int full_barrier; /* ThreadSanitizer does not support a fence. */
    atomic_fetch_add(&full_barrier, 1);
}

static int
index_unmap(sqlite3_file *file, int remove)
{
    main_file *m = (main_file *)file;
    if (remove)
        guard_before_checkpoint(m);
    wal_detach(m, remove);
    return SQLITE_OK;
}

static int
main_close(sqlite3_file *file)
{
    wal_detach((main_file *)file, false);
    main_unlock(file, SQLITE_LOCK_NONE);
    return any_close(file);
}

#define UNLOCKED_METHODS(close, write, sync, size)                                                 \
    {                                                                                              \
        .iVersion = 1, .xClose = (close), .xRead = any_read, .xWrite = (write),                    \
        .xTruncate = any_truncate, .xSync = (sync), .xFileSize = (size), .xLock = no_lock,         \
        .xUnlock = no_lock, .xCheckReservedLock = no_reserved_lock, .xFileControl = no_control,    \
        .xSectorSize = any_sector_size, .xDeviceCharacteristics = any_characteristics              \
    }

static const sqlite3_io_methods plain_methods =
    UNLOCKED_METHODS(any_close, any_write, any_sync, any_size);
static const sqlite3_io_methods log_methods =
    UNLOCKED_METHODS(log_close, log_write, log_sync, log_size);
static const sqlite3_io_methods main_methods = {
    .iVersion = 2,
    .xClose = main_close,
    .xRead = main_read,
    .xWrite = main_write,
    .xTruncate = main_truncate,
    .xSync = main_sync,
    .xFileSize = any_size,
    .xLock = main_lock,
    .xUnlock = main_unlock,
    .xCheckReservedLock = main_check_reserved,
    .xFileControl = main_control,
    .xSectorSize = any_sector_size,
    .xDeviceCharacteristics = any_characteristics,
    .xShmMap = index_map,
    .xShmLock = index_lock,
    .xShmBarrier = index_barrier,
    .xShmUnmap = index_unmap,
};

/* Names */

static int
open_log(open_file *f, int *flags)
{
    main_file *m = f->main = (main_file *)sqlite3_database_file_object(f->path);
    /* An isolated reader must notice a change that comes between its looks at the two files. */
    if (guard_remember(m, &m->refusal) != TRIVET_OK || wal_attach(m, &m->refusal) != TRIVET_OK ||
        (!m->isolated && guard_remember(m, &m->refusal) != TRIVET_OK)) {
        wal_detach(m, false);
        return SQLITE_CANTOPEN;
    }
    m->refusal.status = TRIVET_OK;
    if (m->isolated || m->index.read_only)
        *flags = (*flags & ~SQLITE_OPEN_READWRITE) | SQLITE_OPEN_READONLY;
    f->fd = m->log_fd;
    f->base.pMethods = &log_methods;
    return SQLITE_OK;
}

static int
open_descriptor(const char *path, int flags)
{
    int mode = flags & SQLITE_OPEN_READWRITE ? O_RDWR : O_RDONLY;
    if (!path)
        return file_open(temp_folder(), O_TMPFILE | O_RDWR, 0600);
    if (!(flags & SQLITE_OPEN_MAIN_JOURNAL && flags & SQLITE_OPEN_CREATE))
        return file_open(path, mode | O_NOFOLLOW, 0);
    struct stat store = stat_of_file(((open_file *)sqlite3_database_file_object(path))->fd);
    return file_open_beside(path, mode, &store);
}

static int
vfs_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *granted)
{
    (void)vfs;
    open_file *f = (open_file *)file;
    bool is_main = path && flags & SQLITE_OPEN_MAIN_DB;
    *f = (open_file){.path = path, .name_is_synced = !path || is_main};
    int result = flags & SQLITE_OPEN_WAL
                     ? open_log(f, &flags)
                     : result_of((f->fd = open_descriptor(path, flags)) >= 0, SQLITE_CANTOPEN);
    if (result != SQLITE_OK)
        return result;
    if (is_main)
        *(main_file *)f = (main_file){*f, .process = process_id(), .log_fd = -1, .index.fd = -1};
    if (!f->base.pMethods)
        f->base.pMethods = is_main ? &main_methods : &plain_methods;
    if (granted)
        *granted = flags;
    return SQLITE_OK;
}

/* SQLite must not find or remove a log by its name, which may be another file's. So it is told
 * that no log exists, and opens one only if the file's header asks for it. wal_detach removes it.
 */

static int
vfs_delete(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    (void)vfs;
    if (is_log_name(path))
        return SQLITE_OK;
    if (file_calls.unlink(path) != 0)
        return errno == ENOENT ? SQLITE_IOERR_DELETE_NOENT : result_of(false, SQLITE_IOERR_DELETE);
    return result_of(!sync_folder || file_sync_name(path), SQLITE_IOERR_DIR_FSYNC);
}

static int
vfs_exists(sqlite3_vfs *vfs, const char *path, int flags, int *exists)
{
    (void)vfs, (void)flags;
    *exists = !is_log_name(path) && stat_of_name(path, "").st_size > 0;
    return SQLITE_OK;
}

static int
vfs_full_path(sqlite3_vfs *vfs, const char *path, int size, char *out)
{
    (void)vfs;
    return snprintf(out, (size_t)size, "%s", path) < size ? SQLITE_OK : SQLITE_CANTOPEN;
}

static sqlite3_vfs trivet_vfs;

static void
register_vfs(void)
{
    /* A process may hold two copies of the library, as the SQLite extension has its own. */
    static char name[32];
    snprintf(name, sizeof name, "trivet-%p", (void *)name);
    const sqlite3_vfs *system = sqlite3_vfs_find("unix");
    if (!system)
        return;
    trivet_vfs = *system; /* For the clock, sleep and randomness. */
    trivet_vfs.szOsFile = sizeof(main_file);
    trivet_vfs.mxPathname = PATH_MAX;
    trivet_vfs.zName = name;
    trivet_vfs.xOpen = vfs_open;
    trivet_vfs.xDelete = vfs_delete;
    trivet_vfs.xAccess = vfs_exists;
    trivet_vfs.xFullPathname = vfs_full_path;
    sqlite3_vfs_register(&trivet_vfs, false);
}

const char *
vfs_name(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_vfs);
    return trivet_vfs.zName ? trivet_vfs.zName : "trivet";
}

main_file *
vfs_main_file(sqlite3 *sql)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(sql, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    return file && file->pMethods == &main_methods ? (main_file *)file : NULL;
}
