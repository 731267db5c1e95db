/* The system calls beneath a store's files. Failures are left in errno. */
#ifndef STORE_SQLITE_FILE_IO_H
#define STORE_SQLITE_FILE_IO_H

#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Fault injection replaces these, while no store is open. */
typedef struct {
    int (*open)(const char *path, int flags, mode_t mode);
    ssize_t (*pread)(int fd, void *data, size_t size, off_t offset);
    ssize_t (*pwrite)(int fd, const void *data, size_t size, off_t offset);
    int (*ftruncate)(int fd, off_t size);
    int (*fdatasync)(int fd);
    int (*unlink)(const char *path);
} system_calls;

extern system_calls file_calls;

/* A path with a suffix. A store's path leaves room for every suffix that is used. */
typedef struct {
    char text[PATH_MAX];
} file_name;

enum { SUFFIX_MAX = 32 };

file_name name_with(const char *path, const char *suffix);
file_name folder_of(const char *path);

/* getpid, without its system call, which every snapshot would make four times. */
pid_t process_id(void);

/* These give zeros for a file that is not there. */
struct stat stat_of_name(const char *path, const char *suffix);
struct stat stat_of_file(int fd);

/* Never returns 0, 1 or 2, to which a program might print by mistake. */
int file_open(const char *path, int flags, mode_t mode);
/* Opens a file that belongs beside a store. If it is missing, it is made with the store's owner
 * and mode, so that whoever may write the store may also write this. */
int file_open_beside(const char *path, int flags, const struct stat *store);
/* Accepts -1, sets the descriptor to that, and keeps errno. */
void file_close(int *fd);

/* Returns the bytes read, or -1. What lies past the end of the file is filled with zeros. */
ssize_t file_read(int fd, void *data, size_t size, off_t offset);
bool file_write(int fd, const void *data, size_t size, off_t offset);
/* Makes the creation or removal of this file durable. */
bool file_sync_name(const char *path);
/* Removes the name only if it still belongs to the open file. */
void file_remove_if_same(const char *path, int fd);

/* Open file description locks. Unlike POSIX record locks, with which they conflict, they are not
 * dropped when the process closes some other descriptor of the file. The type is F_RDLCK, F_WRLCK
 * or F_UNLCK; errno is EAGAIN if the range is taken. */
bool file_lock(int fd, short type, off_t start, off_t size);
bool file_lock_waiting(int fd, short type, off_t start, off_t size);
/* The type of some lock that another descriptor has in the range, or F_UNLCK. */
short file_lock_of_others(int fd, off_t start, off_t size);

#endif
