/* A backup is written as PATH-partial and renamed once it is on the disk. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/internal.h"
#include "store/maintenance.h"

/* SQLite would apply another store's leftover WAL or journal to the copy. */
static trivet_status
require_unused(const char *path, trivet_error *err)
{
    static const char *const suffixes[] = {"", "-wal", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char name[PATH_MAX];
        struct stat found;
        snprintf(name, sizeof name, "%s%s", path, suffixes[i]);
        if (lstat(name, &found) == 0)
            return error_set(err, TRIVET_INVALID, "%s already exists", name);
    }
    return TRIVET_OK;
}

/* Takes over what a killed backup has left, but not the file of one that is running. The copy is
 * open to no more people than the store. */
static trivet_status
claim_partial(const store *s, const char *partial, int *fd, trivet_error *err)
{
    struct stat source, ours, named;
    mode_t mode = stat(s->path, &source) == 0 ? (source.st_mode & 0666) | 0600 : 0600;
    if ((*fd = open(partial, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode)) < 0)
        return error_errno(err, "cannot create %s", partial);
    if (flock(*fd, LOCK_EX | LOCK_NB) != 0 || fstat(*fd, &ours) != 0 ||
        stat(partial, &named) != 0 || ours.st_ino != named.st_ino || ours.st_ino == s->inode)
        return error_set(err, TRIVET_INVALID, "%s is in use", partial);
    return ftruncate(*fd, 0) == 0 ? TRIVET_OK : error_errno(err, "cannot write %s", partial);
}

static trivet_status
sync_folder_of(const char *path, trivet_error *err)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = dirname(copy);
    int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    trivet_status status =
        fd >= 0 && fsync(fd) == 0 ? TRIVET_OK : error_errno(err, "cannot sync %s", folder);
    if (fd >= 0)
        close(fd);
    return status;
}

static trivet_status
copy_snapshot(store *s, const char *partial, const char *path, const watch *w, trivet_error *err)
{
    txn *t;
    TRY(txn_begin_uncached_read(s, &t, err));
    trivet_status status = database_copy(t->db, partial, w, err);
    if (status == TRIVET_OK && database_is_stale(t->db))
        status =
            error_set(err, TRIVET_IO, "%s changed while it was being read; try again", s->name);
    txn_free(t);
    TRY(status);
    TRY(require_unused(path, err));
    return rename(partial, path) == 0 ? TRIVET_OK : error_errno(err, "cannot create %s", path);
}

trivet_status
store_backup(store *s, const char *path, const watch *w, trivet_error *err)
{
    char partial[PATH_MAX];
    if (!s->path)
        return error_set(err, TRIVET_INVALID, "a temporary store cannot be backed up");
    /* With a folder in front, SQLite cannot take the name for a URI. */
    int size = snprintf(partial, sizeof partial, "%s%s-partial", *path == '/' ? "" : "./", path);
    if (!*path || size >= (int)sizeof partial)
        return error_set(err, TRIVET_INVALID, "the name of the copy is empty or too long");
    TRY(require_unused(path, err));
    int fd;
    trivet_status status = claim_partial(s, partial, &fd, err);
    if (status == TRIVET_OK && (status = copy_snapshot(s, partial, path, w, err)) != TRIVET_OK)
        unlink(partial);
    if (fd >= 0)
        close(fd);
    return status == TRIVET_OK ? sync_folder_of(path, err) : status;
}
