#include "tests/support/store_testing.h"

#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>

typedef struct {
    char path[PATH_MAX];
    arena names;
} test_folder;

int
test_folder_make(void **state)
{
    test_folder *folder = *state = calloc(1, sizeof *folder);
    const char *parent = getenv("TMPDIR");
    if (!folder)
        return -1;
    snprintf(folder->path, sizeof folder->path, "%s/trivet-XXXXXX", parent ? parent : "/tmp");
    return mkdtemp(folder->path) ? 0 : -1;
}

static int
remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place)
{
    (void)found, (void)kind, (void)place;
    return remove(path);
}

int
test_folder_remove(void **state)
{
    test_folder *folder = *state;
    chmod(folder->path, 0700);
    int result = nftw(folder->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_free(&folder->names);
    free(folder);
    return result;
}

const char *
test_path(void **state, const char *name)
{
    test_folder *folder = *state;
    size_t size = strlen(folder->path) + strlen(name) + 2;
    char *path = arena_bytes(&folder->names, size);
    assert_non_null(path);
    snprintf(path, size, "%s/%s", folder->path, name);
    return path;
}
