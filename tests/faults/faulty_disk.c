#include "tests/faults/faulty_disk.h"

#include <pthread.h>
#include <sqlite3.h>
#include <stdlib.h>

#include "base/arena.h"

static struct {
    sqlite3_vfs vfs, *real;
    disk_fault fault;
    size_t first_to_fail;
    atomic_size_t operations;

    pthread_mutex_t lock;
    bool recording;
    arena arena;
    disk_event *events;
    size_t count, capacity;
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The real VFS's own file, followed by this. So only the methods that matter need wrapping. */
typedef struct {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    const char *path;
    bool syncs_folder; /* SQLite does that with the first sync of a journal or a WAL. */
} faulty_file;

static faulty_file *
wrapper_of(sqlite3_file *file)
{
    return (faulty_file *)((char *)file + disk.real->szOsFile);
}

static bool
fails(bool needs_room)
{
    size_t number = disk.operations++;
    if (disk.fault == FAULT_ONCE)
        return number == disk.first_to_fail;
    return number >= disk.first_to_fail &&
           (disk.fault == FAULT_FOR_GOOD || (disk.fault == FAULT_FULL && needs_room));
}

static void
record(disk_action action, const char *path, sqlite3_int64 offset, span data)
{
    if (!disk.recording || !path)
        return;
    pthread_mutex_lock(&disk.lock);
    disk_event event = {action, arena_span(&disk.arena, span_of(strrchr(path, '/') + 1)).data,
                        (size_t)offset, arena_span(&disk.arena, data)};
    if (!arena_grow(&disk.arena, &disk.events, &disk.capacity, disk.count + 1, sizeof event))
        abort();
    disk.events[disk.count++] = event;
    pthread_mutex_unlock(&disk.lock);
}

static int
faulty_read(sqlite3_file *file, void *data, int size, sqlite3_int64 offset)
{
    return fails(false) ? SQLITE_IOERR_READ
                        : wrapper_of(file)->real->xRead(file, data, size, offset);
}

static int
faulty_write(sqlite3_file *file, const void *data, int size, sqlite3_int64 offset)
{
    const faulty_file *f = wrapper_of(file);
    sqlite3_int64 end = 0;
    f->real->xFileSize(file, &end);
    bool failing = fails(offset + size > end);
    size = failing ? size / 2 : size;
    record(DISK_WRITE, f->path, offset, (span){data, (size_t)size});
    int result = f->real->xWrite(file, data, size, offset);
    return !failing ? result : disk.fault == FAULT_FULL ? SQLITE_FULL : SQLITE_IOERR_WRITE;
}

static int
faulty_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    if (fails(false))
        return SQLITE_IOERR_TRUNCATE;
    record(DISK_TRUNCATE, wrapper_of(file)->path, size, (span){0});
    return wrapper_of(file)->real->xTruncate(file, size);
}

static int
faulty_sync(sqlite3_file *file, int flags)
{
    (void)flags;
    faulty_file *f = wrapper_of(file);
    if (fails(false))
        return SQLITE_IOERR_FSYNC;
    record(DISK_SYNC, f->path, 0, (span){0});
    if (f->syncs_folder)
        record(DISK_SYNC_FOLDER, f->path, 0, (span){0});
    f->syncs_folder = false;
    return SQLITE_OK;
}

static int
faulty_map(sqlite3_file *file, int region, int size, int extend, void volatile **out)
{
    const sqlite3_io_methods *real = wrapper_of(file)->real;
    int result = real->xShmMap(file, region, size, false, out);
    if (result != SQLITE_OK || *out || !extend)
        return result;
    return fails(true) ? SQLITE_IOERR_SHMSIZE : real->xShmMap(file, region, size, true, out);
}

static int
faulty_open(sqlite3_vfs *vfs, const char *path, sqlite3_file *file, int flags, int *granted)
{
    (void)vfs;
    file->pMethods = NULL;
    if (fails(false))
        return SQLITE_CANTOPEN;
    int result = disk.real->xOpen(disk.real, path, file, flags, granted);
    if (result != SQLITE_OK)
        return result;
    faulty_file *f = wrapper_of(file);
    *f = (faulty_file){*file->pMethods, file->pMethods, path,
                       flags & (SQLITE_OPEN_MAIN_JOURNAL | SQLITE_OPEN_WAL)};
    f->methods.xRead = faulty_read;
    f->methods.xWrite = faulty_write;
    f->methods.xTruncate = faulty_truncate;
    f->methods.xSync = faulty_sync;
    f->methods.xShmMap = f->methods.xShmMap ? faulty_map : NULL;
    file->pMethods = &f->methods;
    record(DISK_OPEN, path, 0, (span){0});
    return SQLITE_OK;
}

static int
faulty_delete(sqlite3_vfs *vfs, const char *path, int sync_folder)
{
    (void)vfs;
    int result = fails(false) ? SQLITE_IOERR_DELETE : disk.real->xDelete(disk.real, path, false);
    if (result != SQLITE_OK)
        return result;
    record(DISK_DELETE, path, 0, (span){0});
    if (sync_folder && fails(false))
        return SQLITE_IOERR_DIR_FSYNC;
    if (sync_folder)
        record(DISK_SYNC_FOLDER, path, 0, (span){0});
    return SQLITE_OK;
}

void
faulty_disk_install(void)
{
    disk.real = sqlite3_vfs_find(NULL);
    disk.vfs = *disk.real;
    disk.vfs.zName = "faulty";
    disk.vfs.szOsFile += (int)sizeof(faulty_file);
    disk.vfs.xOpen = faulty_open;
    disk.vfs.xDelete = faulty_delete;
    sqlite3_vfs_register(&disk.vfs, true);
}

void
faulty_disk_plan(disk_fault fault, size_t first_to_fail)
{
    disk.fault = fault;
    disk.first_to_fail = first_to_fail;
    disk.operations = 0;
}

size_t
faulty_disk_operations(void)
{
    return disk.operations;
}

void
faulty_disk_start_recording(void)
{
    arena_free(&disk.arena);
    disk.count = disk.capacity = 0;
    disk.recording = true;
}

size_t
faulty_disk_recorded(void)
{
    return disk.count;
}

disk_record
faulty_disk_stop_recording(void)
{
    disk.recording = false;
    return (disk_record){disk.events, disk.count};
}
