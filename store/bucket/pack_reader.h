/* Reading records from packs, through caches of chunks in memory and on disk. Threads may share a
 * reader. */
#ifndef STORE_BUCKET_PACK_READER_H
#define STORE_BUCKET_PACK_READER_H

#include "store/blocks/cache.h"
#include "store/bucket/pack.h"

typedef struct {
    bucket_client *client;
    block_cache *memory;
    size_t memory_bytes;
    disk_cache disk;
    uint64_t store_key; /* Keeps one server's chunks from passing for another's on disk. */
} pack_reader;

/* Appends the record to `out`. */
trivet_status pack_read(const pack_reader *reader, uint64_t generation, extent at, buffer *out,
                        trivet_error *err);
/* Brings records into memory, with one request for each run of neighbours, and all sent at once.
 * Sorts the extents. It reports no failure, as the read that follows will. */
void pack_prefetch(const pack_reader *reader, uint64_t generation, extent *at, size_t count);
/* Has the server send these records, whatever is cached, and checks them. Sorts the extents. */
trivet_status pack_verify(const pack_reader *reader, uint64_t generation, extent *at, size_t count,
                          trivet_error *err);

#endif
