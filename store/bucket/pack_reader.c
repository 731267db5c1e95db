#include "store/bucket/pack_reader.h"

#include <stdlib.h>

#include "base/hash.h"
#include "store/blocks/block_store.h"
#include "store/blocks/bytes.h"

enum {
    RANGES_MAX = 32,
    GAP_CHUNKS_MAX = 2, /* So many unwanted chunks cost less than another request. */
    WINDOW_CHUNKS = 32,
    VISITS_FOR_WINDOW = 3,
    CHUNKS_BEFORE_WINDOWS = 64, /* A process that only looks something up fetches no more. */
    SHARE_OF_MEMORY = 4, /* One fetch fills no more of the cache than one part in this many. */
};

typedef struct {
    size_t size;
    char payload[];
} cached_chunk;

typedef struct {
    uint64_t pack, first, end;
} chunk_range;

/* Ranges that are requested together. */
typedef struct {
    const pack_reader *reader;
    uint64_t generation;
    chunk_range ranges[RANGES_MAX];
    size_t count, chunks;
    /* If `out` is set, the chunks' part in this record is appended to it. */
    extent record;
    buffer *out;
} fetch;

static chunk_range
chunks_of(extent at)
{
    return (chunk_range){at.pack, at.offset / CHUNK_PAYLOAD,
                         ((uint64_t)at.offset + at.size + CHUNK_PAYLOAD - 1) / CHUNK_PAYLOAD};
}

static size_t
fetch_limit(const pack_reader *reader)
{
    return reader->memory_bytes / SHARE_OF_MEMORY / CHUNK_BYTES;
}

/* The caches */

static cache_key
memory_key(uint64_t pack, uint64_t number)
{
    return (cache_key){(pack | (uint64_t)1 << 63) ^ number,
                       (uint32_t)(pack >> 32) ^ (uint32_t)pack};
}

static bool
is_in_memory(const pack_reader *reader, uint64_t pack, uint64_t number)
{
    cache_ref ref = {0};
    bool found = cache_find(reader->memory, memory_key(pack, number), &ref);
    cache_release(&ref);
    return found;
}

/* Zeroed without memory. */
static cache_ref
keep_in_memory(const pack_reader *reader, uint64_t pack, uint64_t number, span payload)
{
    size_t size = sizeof(cached_chunk) + payload.size;
    cached_chunk *chunk = mem_alloc(reader->client->budget, size);
    if (!chunk) {
        cache_shrink(reader->memory);
        return (cache_ref){0};
    }
    chunk->size = payload.size;
    memcpy(chunk->payload, payload.data, payload.size);
    return cache_add(reader->memory, memory_key(pack, number), chunk, size);
}

static bool
find_cached(const pack_reader *reader, uint64_t pack, uint64_t number, cache_ref *out)
{
    if (cache_find(reader->memory, memory_key(pack, number), out))
        return true;
    char payload[CHUNK_BYTES];
    size_t size =
        disk_cache_get(&reader->disk, (disk_key){reader->store_key, pack, number}, payload);
    *out = size ? keep_in_memory(reader, pack, number, (span){payload, size}) : (cache_ref){0};
    reader->client->traffic.disk_hits += out->data != NULL;
    return out->data;
}

/* Fetching */

static void
append_overlap(buffer *out, extent record, uint64_t number, span payload)
{
    uint64_t start = number * CHUNK_PAYLOAD, from = MAX(start, record.offset);
    uint64_t to = MIN(start + payload.size, (uint64_t)record.offset + record.size);
    if (from < to)
        buffer_append(out, payload.data + (from - start), to - from);
}

static trivet_status
receive_range(const fetch *f, chunk_range wanted, const object_request *r, trivet_error *err)
{
    const pack_reader *reader = f->reader;
    const char *store_name = reader->client->name;
    if (r->status_code == HTTP_NOT_FOUND)
        return error_set(
            err, TRIVET_IO,
            "%s has no %s; if the store was compacted or replaced meanwhile, try again", store_name,
            r->name);
    if (r->status_code == HTTP_RANGE_NOT_SATISFIABLE)
        return store_damaged(store_name, err, "%s is cut short", r->name);
    /* A plain web server may send the whole object. */
    uint64_t number = r->status_code == HTTP_PARTIAL_CONTENT ? r->offset / CHUNK_BYTES : 0;
    for (byte_source in = byte_source_of(buffer_span(&r->response)); in.left; number++) {
        span chunk = take_bytes(&in, MIN(in.left, CHUNK_BYTES));
        if (!chunk_is_intact(wanted.pack, number, chunk)) {
            if (number < wanted.first || number >= wanted.end)
                continue;
            return store_damaged(store_name, err, "%s fails its checksum", r->name);
        }
        chunk.size -= CHUNK_BYTES - CHUNK_PAYLOAD;
        if (f->out && number >= wanted.first)
            append_overlap(f->out, f->record, number, chunk);
        disk_cache_put(&reader->disk, (disk_key){reader->store_key, wanted.pack, number}, chunk);
        cache_ref kept = keep_in_memory(reader, wanted.pack, number, chunk);
        cache_release(&kept);
        reader->client->traffic.misses++;
    }
    return number < wanted.end ? store_damaged(store_name, err, "%s is cut short", r->name)
                               : TRIVET_OK;
}

/* A request costs as much time as a megabyte does. So a reader that has been to a few places around
 * here gets the whole window, and one that has come through all of the last gets the next too. */
static chunk_range
with_read_ahead(const fetch *f, chunk_range wanted)
{
    uint64_t most = fetch_limit(f->reader) / f->count, near = 0, behind = 0;
    chunk_range window = {wanted.pack, wanted.first / WINDOW_CHUNKS * WINDOW_CHUNKS, 0};
    window.end = window.first + WINDOW_CHUNKS;
    for (uint64_t number = window.first; number < window.end; number++)
        near += is_in_memory(f->reader, wanted.pack, number);
    while (behind < MIN(WINDOW_CHUNKS, wanted.first) &&
           is_in_memory(f->reader, wanted.pack, wanted.first - behind - 1))
        behind++;
    if (most < WINDOW_CHUNKS || MAX(near, behind) < VISITS_FOR_WINDOW ||
        f->reader->client->traffic.misses < CHUNKS_BEFORE_WINDOWS)
        return wanted;
    window.end = MAX(wanted.end, window.end + (behind == WINDOW_CHUNKS ? WINDOW_CHUNKS : 0));
    while (window.first < wanted.first && is_in_memory(f->reader, wanted.pack, window.first))
        window.first++;
    while (window.end > wanted.end && is_in_memory(f->reader, wanted.pack, window.end - 1))
        window.end--;
    return window;
}

static trivet_status
send_fetch(fetch *f, trivet_error *err)
{
    object_request requests[RANGES_MAX];
    chunk_range range = {0};
    for (size_t i = 0; i < f->count; i++) {
        /* Only the first of the ranges in a window reads ahead. */
        bool covered = range.pack == f->ranges[i].pack && f->ranges[i].first < range.end;
        uint64_t covered_to = covered ? range.end : 0;
        range = covered ? f->ranges[i] : with_read_ahead(f, f->ranges[i]);
        requests[i] = (object_request){.offset = range.first * CHUNK_BYTES,
                                       .size = (range.end - range.first) * CHUNK_BYTES};
        range.end = MAX(range.end, covered_to);
        pack_name(f->generation, range.pack, requests[i].name);
    }
    trivet_status status =
        f->count ? client_send(f->reader->client, requests, f->count, NULL, err) : TRIVET_OK;
    for (size_t i = 0; i < f->count; i++) {
        if (status == TRIVET_OK)
            status = receive_range(f, f->ranges[i], &requests[i], err);
        buffer_free(&requests[i].response);
    }
    f->count = f->chunks = 0;
    return status;
}

/* Chunks come in ascending order. */
static trivet_status
want_chunk(fetch *f, uint64_t pack, uint64_t number, trivet_error *err)
{
    if (f->chunks >= fetch_limit(f->reader) || f->count == RANGES_MAX)
        TRY(send_fetch(f, err));
    chunk_range *last = f->count ? &f->ranges[f->count - 1] : NULL;
    if (!last || last->pack != pack || number > last->end + GAP_CHUNKS_MAX)
        *(last = &f->ranges[f->count++]) = (chunk_range){pack, number, number};
    f->chunks += number + 1 - last->end;
    last->end = number + 1;
    return TRIVET_OK;
}

static int
compare_extents(const void *first, const void *second)
{
    const extent *a = first, *b = second;
    if (a->pack != b->pack)
        return a->pack < b->pack ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

static trivet_status
fetch_extents(fetch *f, extent *at, size_t count, bool use_caches, trivet_error *err)
{
    if (count)
        qsort(at, count, sizeof *at, compare_extents);
    /* More would push the first chunks out of memory before they are read. */
    size_t allowance = use_caches ? 2 * fetch_limit(f->reader) : SIZE_MAX;
    chunk_range done = {0};
    for (size_t i = 0; i < count; i++) {
        chunk_range range = chunks_of(at[i]);
        uint64_t number = range.pack == done.pack ? MAX(range.first, done.end) : range.first;
        for (; number < range.end && allowance; number++, allowance--) {
            cache_ref cached = {0};
            if (!use_caches || !find_cached(f->reader, range.pack, number, &cached))
                TRY(want_chunk(f, range.pack, number, err));
            cache_release(&cached);
        }
        done = (chunk_range){.pack = range.pack, .end = number};
    }
    return send_fetch(f, err);
}

void
pack_prefetch(const pack_reader *reader, uint64_t generation, extent *at, size_t count)
{
    trivet_error ignored;
    fetch_extents(&(fetch){.reader = reader, .generation = generation}, at, count, true, &ignored);
}

trivet_status
pack_verify(const pack_reader *reader, uint64_t generation, extent *at, size_t count,
            trivet_error *err)
{
    return fetch_extents(&(fetch){.reader = reader, .generation = generation}, at, count, false,
                         err);
}

trivet_status
pack_read(const pack_reader *reader, uint64_t generation, extent at, buffer *out, trivet_error *err)
{
    size_t start = out->size;
    chunk_range left = chunks_of(at);
    for (cache_ref ref; left.first < left.end && find_cached(reader, at.pack, left.first, &ref);
         left.first++) {
        const cached_chunk *chunk = ref.data;
        append_overlap(out, at, left.first, (span){chunk->payload, chunk->size});
        cache_release(&ref);
        reader->client->traffic.memory_hits++;
    }
    if (left.first < left.end)
        TRY(send_fetch(&(fetch){reader, generation, {left}, 1, .record = at, .out = out}, err));
    TRY(buffer_status(out, err));
    return out->size - start == at.size
               ? TRIVET_OK
               : store_damaged(reader->client->name, err, "a record lies past the end of its pack");
}
