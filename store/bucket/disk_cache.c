#include "store/bucket/disk_cache.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/hash.h"
#include "store/bucket/address.h"

/* A key may lie in one of WAYS slots. */
enum { WAYS = 4, DEFAULT_MEGABYTES = 1024 };

typedef struct {
    disk_key key;
    uint64_t size, checksum;
} slot_header;

enum { SLOT_BYTES = sizeof(slot_header) + CHUNK_BYTES };

/* Returns -1 on failure. */
static int
open_file(void)
{
    const char *own = environment_text("TRIVET_CACHE_DIR"),
               *caches = environment_text("XDG_CACHE_HOME"), *home = environment_text("HOME");
    const char *start = own ? own : caches ? caches : home;
    char path[PATH_MAX];
    if (!start || snprintf(path, sizeof path, "%s%s%s/chunks", start,
                           own || caches ? "" : "/.cache", own ? "" : "/trivet") >= PATH_MAX)
        return -1;
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    return open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
}

trivet_status
disk_cache_open(disk_cache *cache, trivet_error *err)
{
    uint64_t megabytes = DEFAULT_MEGABYTES;
    TRY(environment_number("TRIVET_CACHE_MB", &megabytes, err));
    uint64_t slots = (megabytes << 20) / SLOT_BYTES;
    int fd = slots ? open_file() : -1;
    if (fd < 0)
        return TRIVET_OK;
    struct stat found;
    off_t limit = (off_t)(slots * SLOT_BYTES);
    if (fstat(fd, &found) == 0 && S_ISREG(found.st_mode) && found.st_uid == geteuid() &&
        !(found.st_mode & 077) && found.st_nlink == 1 &&
        (found.st_size <= limit || ftruncate(fd, limit) == 0))
        *cache = (disk_cache){fd, slots};
    else
        close(fd);
    return TRIVET_OK;
}

void
disk_cache_close(disk_cache *cache)
{
    if (cache->slots)
        close(cache->fd);
    *cache = (disk_cache){0};
}

/* Neighbours in a pack are neighbours in the file. */
static off_t
slot_offset(const disk_cache *cache, disk_key key, unsigned way)
{
    uint64_t start = hash_word(hash_word(key.store, key.pack), way) % cache->slots;
    return (off_t)((start + key.chunk) % cache->slots * SLOT_BYTES);
}

/* Zeros for an empty slot. */
static slot_header
read_header(const disk_cache *cache, off_t offset)
{
    slot_header header;
    return pread(cache->fd, &header, sizeof header, offset) == sizeof header ? header
                                                                             : (slot_header){0};
}

static bool
has_key(const slot_header *header, disk_key key)
{
    return header->key.store == key.store && header->key.pack == key.pack &&
           header->key.chunk == key.chunk;
}

static uint64_t
checksum_of(disk_key key, span chunk)
{
    return hash_bytes(chunk.data, chunk.size, hash_bytes(&key, sizeof key, 0));
}

size_t
disk_cache_get(const disk_cache *cache, disk_key key, char out[CHUNK_BYTES])
{
    for (unsigned way = 0; cache->slots && way < WAYS; way++) {
        off_t offset = slot_offset(cache, key, way);
        slot_header header = read_header(cache, offset);
        if (has_key(&header, key) && header.size <= CHUNK_BYTES &&
            pread(cache->fd, out, header.size, offset + (off_t)sizeof header) ==
                (ssize_t)header.size &&
            header.checksum == checksum_of(key, (span){out, header.size}))
            return header.size;
    }
    return 0;
}

void
disk_cache_put(const disk_cache *cache, disk_key key, span chunk)
{
    if (!cache->slots)
        return;
    slot_header header = {key, chunk.size, checksum_of(key, chunk)};
    unsigned chosen = 0;
    uint64_t chance = header.checksum;
    for (; chosen < WAYS; chosen++) {
        slot_header found = read_header(cache, slot_offset(cache, key, chosen));
        if (!found.size || has_key(&found, key))
            break;
        chance = hash_word(chance, found.checksum);
    }
    struct iovec parts[] = {{&header, sizeof header}, {(void *)chunk.data, chunk.size}};
    off_t offset = slot_offset(cache, key, chosen < WAYS ? chosen : chance % WAYS);
    ssize_t ignored = pwritev(cache->fd, parts, COUNT_OF(parts), offset);
    (void)ignored;
}
