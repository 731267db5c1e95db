/* A backup is written as PATH-partial and renamed once it is on the disk. */
#include "store/sqlite/backup.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>

enum { PAGES_AT_ONCE = 1024 };

/* A log or journal there is another store's, and a copy of format 1 could not tell. */
static trivet_status
require_unused(const char *path, trivet_error *err)
{
    static const char *const suffixes[] = {"", "-wal", "-journal"};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        struct stat found;
        if (lstat(name_with(path, suffixes[i]).text, &found) == 0)
            return error_set(err, TRIVET_INVALID, "%s%s already exists", path, suffixes[i]);
    }
    return TRIVET_OK;
}

/* Takes over what a killed backup has left, but not the file of one that is running. The copy is
 * open to no more people than the store. */
static trivet_status
claim_partial(struct stat store, const char *partial, int *fd, trivet_error *err)
{
    if ((*fd = file_open(partial, O_RDWR | O_CREAT | O_NOFOLLOW, (store.st_mode & 0666) | 0600)) <
        0)
        return error_errno(err, "cannot create %s", partial);
    ino_t inode = stat_of_file(*fd).st_ino;
    if (flock(*fd, LOCK_EX | LOCK_NB) != 0 || inode != stat_of_name(partial, "").st_ino ||
        inode == store.st_ino)
        return error_set(err, TRIVET_INVALID, "%s is in use", partial);
    return file_calls.ftruncate(*fd, 0) == 0 ? TRIVET_OK
                                             : error_errno(err, "cannot write %s", partial);
}

static trivet_status
copy_pages(connection *from, connection *to, const watch *w, trivet_error *err)
{
    /* The copy gets its name only once it is whole, so it needs no journal. */
    TRY(connection_run(to, "PRAGMA journal_mode = OFF; PRAGMA synchronous = FULL", err));
    sqlite3_backup *copy = sqlite3_backup_init(to->sql, "main", from->sql, "main");
    if (!copy)
        return connection_status(to, sqlite3_errcode(to->sql), err);
    trivet_status status = TRIVET_OK;
    int result = SQLITE_OK;
    while (result == SQLITE_OK && (status = watch_check(w, err)) == TRIVET_OK)
        result = sqlite3_backup_step(copy, PAGES_AT_ONCE);
    sqlite3_backup_finish(copy);
    return status == TRIVET_OK ? connection_status(to, result, err) : status;
}

typedef struct {
    connection *from;
    const watch *watch;
} page_source;

static trivet_status
fill_with_pages(void *context, const char *partial, trivet_error *err)
{
    const page_source *source = context;
    file_name absolute;
    if (!realpath(partial, absolute.text))
        return error_errno(err, "cannot open %s", partial);
    connection *to;
    TRY(connection_open_bare(absolute.text, partial, &to, err));
    trivet_status status = copy_pages(source->from, to, source->watch, err);
    connection_close(to, false);
    TRY(status);
    /* Pages are copied without a look at their checksums. */
    return guard_require_intact(source->from->file, err);
}

static trivet_status
fill_and_rename(backup_filler fill, void *context, const char *partial, const char *path,
                trivet_error *err)
{
    TRY(fill(context, partial, err));
    if (stat_of_name(partial, "-wal").st_size)
        return error_set(err, TRIVET_IO, "cannot move the log of %s into it", partial);
    TRY(require_unused(path, err));
    return rename(partial, path) == 0 ? TRIVET_OK : error_errno(err, "cannot create %s", path);
}

static trivet_status
create_copy(struct stat store, const char *path, backup_filler fill, void *context,
            trivet_error *err)
{
    if (!*path || strlen(path) >= PATH_MAX - SUFFIX_MAX)
        return error_set(err, TRIVET_INVALID, "the name of the copy is empty or too long");
    TRY(require_unused(path, err));
    file_name partial = name_with(path, "-partial");
    int fd;
    trivet_status status = claim_partial(store, partial.text, &fd, err);
    if (status == TRIVET_OK &&
        (status = fill_and_rename(fill, context, partial.text, path, err)) != TRIVET_OK)
        file_remove_if_same(partial.text, fd);
    file_close(&fd);
    TRY(status);
    return file_sync_name(path) ? TRIVET_OK
                                : error_errno(err, "cannot sync the folder of %s", path);
}

trivet_status
backup_snapshot(connection *from, const char *path, const watch *w, trivet_error *err)
{
    return create_copy(stat_of_file(from->file->file.fd), path, fill_with_pages,
                       &(page_source){from, w}, err);
}

/* Nothing says who else may read the source, so the copy is its owner's alone. */
trivet_status
backup_create(const char *path, backup_filler fill, void *context, trivet_error *err)
{
    return create_copy((struct stat){0}, path, fill, context, err);
}
