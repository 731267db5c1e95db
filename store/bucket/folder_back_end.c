/* A published store is written as FOLDER-partial-XXXXXX, and renamed once it is on the disk. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random_id.h"
#include "store/bucket/back_ends.h"
#include "store/bucket/export.h"

typedef struct {
    char path[PATH_MAX], partial[PATH_MAX + OBJECT_NAME_MAX];
    int fd; /* Of the partial folder. */
} folder;

static bool
accepts(const char *location)
{
    return location && *location && location[strlen(location) - 1] == '/';
}

static trivet_status
write_object(void *context, const char *name, span body, trivet_error *err)
{
    const folder *f = context;
    int fd = openat(f->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    size_t done = 0;
    for (ssize_t step = 1; fd >= 0 && step > 0 && done < body.size; done += (size_t)MAX(step, 0))
        step = TEMP_FAILURE_RETRY(write(fd, body.data + done, body.size - done));
    trivet_status status = fd >= 0 && done == body.size && fsync(fd) == 0
                               ? TRIVET_OK
                               : error_errno(err, "cannot write %s/%s", f->partial, name);
    if (fd >= 0)
        close(fd);
    return status;
}

static trivet_status
sync_folder(const folder *f, const char *name, trivet_error *err)
{
    int fd = openat(f->fd, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    trivet_status status =
        fd >= 0 && fsync(fd) == 0 ? TRIVET_OK : error_errno(err, "cannot sync %s", f->path);
    if (fd >= 0)
        close(fd);
    return status;
}

static trivet_status
fill_and_rename(folder *f, const block_snapshot *from, draft *d, const watch *w, trivet_error *err)
{
    if (f->fd < 0 || mkdirat(f->fd, PACKS_FOLDER, 0777) != 0)
        return error_errno(err, "cannot write %s", f->partial);
    head_contents head;
    TRY(export_snapshot(from, d, w, &head, err));
    buffer encoded = {0};
    head_encode(&head, &encoded);
    trivet_status status = buffer_status(&encoded, err);
    if (status == TRIVET_OK)
        status = write_object(f, HEAD_NAME, buffer_span(&encoded), err);
    buffer_free(&encoded);
    TRY(status);
    TRY(sync_folder(f, PACKS_FOLDER, err));
    TRY(sync_folder(f, ".", err));
    /* This replaces no file, and no folder that holds anything. */
    return rename(f->partial, f->path) == 0 ? TRIVET_OK
                                            : error_errno(err, "cannot create %s", f->path);
}

static void
remove_partial(const folder *f, const pack_writer *writer)
{
    for (size_t i = 0; i < writer->count; i++) {
        char name[OBJECT_NAME_MAX];
        pack_name(writer->generation, writer->packs[i], name);
        unlinkat(f->fd, name, 0);
    }
    unlinkat(f->fd, HEAD_NAME, 0);
    unlinkat(f->fd, PACKS_FOLDER, AT_REMOVEDIR);
    rmdir(f->partial);
}

static trivet_status
import(const char *location, const block_store_options *options, const block_snapshot *from,
       const watch *w, trivet_error *err)
{
    folder f;
    size_t size = strlen(location);
    while (size > 1 && location[size - 1] == '/')
        size--;
    if (size >= sizeof f.path)
        return error_set(err, TRIVET_INVALID, "the name of the copy is too long");
    snprintf(f.path, size + 1, "%s", location);
    struct stat found;
    if (lstat(f.path, &found) == 0)
        return error_set(err, TRIVET_INVALID, "%s already exists", f.path);
    uint64_t chance;
    TRY(random_id(&chance, err));
    snprintf(f.partial, sizeof f.partial, "%s-partial-%06" PRIx64, f.path, chance >> 40);
    if (mkdir(f.partial, 0777) != 0)
        return error_errno(err, "cannot create %s", f.partial);
    f.fd = open(f.partial, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    draft d = {.writer = {.sink = {write_object, &f}, .open.budget = options->budget}};
    trivet_status status = fill_and_rename(&f, from, &d, w, err);
    if (status == TRIVET_OK)
        status = sync_folder(&f, "..", err);
    else
        remove_partial(&f, &d.writer);
    draft_free(&d);
    if (f.fd >= 0)
        close(f.fd);
    return status;
}

const block_store_type folder_back_end = {.accepts = accepts, .import = import};
