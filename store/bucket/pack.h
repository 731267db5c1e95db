/* A pack is an object that never changes: records one after another, cut into chunks that each end
 * in a checksum. A chunk is the unit that is fetched and cached. */
#ifndef STORE_BUCKET_PACK_H
#define STORE_BUCKET_PACK_H

#include "store/bucket/client.h"
#include "store/bucket/disk_cache.h"

#define PACKS_FOLDER "packs/"

enum { CHUNK_PAYLOAD = CHUNK_BYTES - sizeof(uint64_t), PACK_BYTES = 8 << 20 };

/* Where a record is. Offsets leave the chunks' checksums out. */
typedef struct {
    uint64_t pack; /* Random, and never 0. */
    uint32_t offset, size;
} extent;

void pack_name(uint64_t generation, uint64_t pack, char out[OBJECT_NAME_MAX]);
/* False for a name that is not a pack's. */
bool pack_parse_name(span name, uint64_t *generation, uint64_t *pack);
bool chunk_is_intact(uint64_t pack, uint64_t number, span chunk);

/* Where finished objects go: a bucket, or a folder. */
typedef struct {
    trivet_status (*put)(void *context, const char *name, span body, trivet_error *err);
    void *context;
} object_sink;

/* Set `sink`, `generation` and the budget of `open`, and zero the others. */
typedef struct {
    object_sink sink;
    uint64_t generation;
    buffer open;
    extent next; /* In the open pack, if its `pack` is set. */
    uint64_t *packs;
    size_t count, capacity; /* Of all the packs that were started. */
    uint64_t bytes;         /* Of those that were finished. */
} pack_writer;

/* The record cannot be read until its pack is finished, which a full one is by itself. */
trivet_status pack_append(pack_writer *writer, span record, extent *out, trivet_error *err);
trivet_status pack_finish(pack_writer *writer, trivet_error *err);
void pack_writer_free(pack_writer *writer);

#endif
