/* A bounded cache of chunks in one sparse file, which all of a user's processes share.
 *
 * It takes no locks. Each slot has a checksum that covers its key, so one that is torn, damaged or
 * half overwritten is a miss. Any failure to read or write is a miss too. */
#ifndef STORE_BUCKET_DISK_CACHE_H
#define STORE_BUCKET_DISK_CACHE_H

#include "base/error.h"
#include "base/span.h"

enum { CHUNK_BYTES = 32 << 10 };

/* Zeroed, it holds nothing. */
typedef struct {
    int fd;
    uint64_t slots;
} disk_cache;

/* A key stands for the same bytes for ever. */
typedef struct {
    uint64_t store, pack, chunk;
} disk_key;

/* Takes its folder and size from the environment. If the file cannot be made, or is not the user's
 * alone, there is no cache. */
trivet_status disk_cache_open(disk_cache *cache, trivet_error *err);
void disk_cache_close(disk_cache *cache);

/* Returns the chunk's size, or 0. */
size_t disk_cache_get(const disk_cache *cache, disk_key key, char out[CHUNK_BYTES]);
void disk_cache_put(const disk_cache *cache, disk_key key, span chunk);

#endif
