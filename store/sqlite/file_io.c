#include "store/sqlite/file_io.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static int
open_with_mode(const char *path, int flags, mode_t mode)
{
    return open(path, flags, mode);
}

system_calls file_calls = {open_with_mode, pread, pwrite, ftruncate, fdatasync, unlink};

file_name
name_with(const char *path, const char *suffix)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "%s%s", path, suffix);
    return name;
}

file_name
folder_of(const char *path)
{
    file_name folder;
    const char *slash = strrchr(path, '/');
    snprintf(folder.text, sizeof folder.text, "%.*s", slash ? (int)(slash - path) + 1 : 2,
             slash ? path : "./");
    return folder;
}

static pid_t known_process;

static void
note_process(void)
{
    known_process = getpid();
}

static void
follow_forks(void)
{
    if (pthread_atfork(NULL, NULL, note_process) == 0)
        note_process();
}

pid_t
process_id(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, follow_forks);
    return known_process ? known_process : getpid();
}

struct stat
stat_of_name(const char *path, const char *suffix)
{
    struct stat found;
    return stat(*suffix ? name_with(path, suffix).text : path, &found) == 0 ? found
                                                                            : (struct stat){0};
}

struct stat
stat_of_file(int fd)
{
    struct stat found;
    return fd >= 0 && fstat(fd, &found) == 0 ? found : (struct stat){0};
}

int
file_open(const char *path, int flags, mode_t mode)
{
    int fd = (int)TEMP_FAILURE_RETRY(file_calls.open(path, flags | O_CLOEXEC, mode));
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    int higher = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    file_close(&fd);
    return higher;
}

int
file_open_beside(const char *path, int flags, const struct stat *store)
{
    mode_t mode = store->st_mode & 0666;
    int fd;
    do {
        if ((fd = file_open(path, flags | O_NOFOLLOW, 0)) >= 0 || errno != ENOENT)
            return fd;
    } while ((fd = file_open(path, flags | O_CREAT | O_EXCL, mode)) < 0 && errno == EEXIST);
    /* Only root can give a file away, and some file systems have no owners or modes at all. */
    if (fd >= 0) {
        fchmod(fd, mode);
        (void)!fchown(fd, geteuid() == 0 ? store->st_uid : (uid_t)-1, store->st_gid);
    }
    return fd;
}

void
file_close(int *fd)
{
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
}

ssize_t
file_read(int fd, void *data, size_t size, off_t offset)
{
    size_t done = 0;
    for (ssize_t got = 1; got && done < size; done += (size_t)got) {
        got = TEMP_FAILURE_RETRY(
            file_calls.pread(fd, (char *)data + done, size - done, offset + (off_t)done));
        if (got < 0)
            return -1;
    }
    memset((char *)data + done, 0, size - done);
    return (ssize_t)done;
}

bool
file_write(int fd, const void *data, size_t size, off_t offset)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(
            file_calls.pwrite(fd, (const char *)data + done, size - done, offset + (off_t)done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

bool
file_sync_name(const char *path)
{
    /* A folder may be writable but not readable, and some file systems cannot sync one. */
    int fd = file_open(folder_of(path).text, O_RDONLY | O_DIRECTORY, 0);
    bool synced = fd < 0 ? errno == EACCES : file_calls.fdatasync(fd) == 0 || errno == EINVAL;
    file_close(&fd);
    return synced;
}

void
file_remove_if_same(const char *path, int fd)
{
    if (fd >= 0 && stat_of_name(path, "").st_ino == stat_of_file(fd).st_ino)
        file_calls.unlink(path);
}

static struct flock
lock_range(short type, off_t start, off_t size)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = start, .l_len = size};
}

bool
file_lock(int fd, short type, off_t start, off_t size)
{
    struct flock range = lock_range(type, start, size);
    return fcntl(fd, F_OFD_SETLK, &range) == 0;
}

bool
file_lock_waiting(int fd, short type, off_t start, off_t size)
{
    struct flock range = lock_range(type, start, size);
    return TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &range)) == 0;
}

short
file_lock_of_others(int fd, off_t start, off_t size)
{
    struct flock range = lock_range(F_WRLCK, start, size);
    return fcntl(fd, F_OFD_GETLK, &range) == 0 ? range.l_type : F_UNLCK;
}
