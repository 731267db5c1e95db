/* A session reads one head, and a write session its draft on top of that. */
#include <math.h>

#include "base/hash.h"
#include "base/random_id.h"
#include "base/timed_wait.h"
#include "store/bucket/back_ends.h"
#include "store/bucket/export.h"
#include "store/bucket/garbage.h"
#include "store/bucket/turn.h"

#define POLL_SECONDS 0.02

enum {
    DEFAULT_GRACE_SECONDS = 3600,
    CACHE_BYTES_MIN = 4 << 20,
    CACHE_BYTES_MAX = 256 << 20,
    SHARE_OF_STORE_CACHE = 4,
    PREFETCH_MAX = 256,
};

typedef struct {
    block_store_options options;
    arena memory;
    bucket_client client;
    head_tracker heads;
    pack_reader reader;
    block_cache *page_cache;
    uint64_t grace_seconds;
    _Atomic double staleness;
    atomic_bool just_opened; /* The first session can use the head that opening has read. */
    bool server_is_tested;   /* For conditional writes. */

    pthread_mutex_t mutex;
    pthread_cond_t turn_is_free;
    bool writing;
} bucket_store;

typedef struct {
    pthread_mutex_t mutex; /* Guards the draft. */
    draft draft;
    write_turn turn;
    bool may_be_committed;
} session_writes;

typedef struct {
    bucket_store *store;
    bucket_head *head;
    block_map map;
    const entry_list *recent;
    session_writes *writes; /* NULL in a read session. */
} bucket_session;

/* Opening and closing */

static bool
accepts(const char *location)
{
    return location_is_bucket(location) || location_is_url(location);
}

static void
close_store(block_store *store, close_mode mode)
{
    (void)mode; /* A head is never deleted, as another writer could be about to replace it. */
    bucket_store *s = store;
    head_release(s->heads.newest);
    cache_free(s->page_cache);
    cache_free(s->reader.memory);
    disk_cache_close(&s->reader.disk);
    client_close(&s->client);
    arena_free(&s->memory);
    pthread_cond_destroy(&s->turn_is_free);
    mem_free(s);
}

/* Sets *out even if it fails, unless there is nothing to close. */
static trivet_status
new_store(const char *location, const block_store_options *options, bucket_store **out,
          trivet_error *err)
{
    bucket_store *s = *out = mem_alloc(NULL, sizeof *s);
    if (!s)
        return out_of_memory(NULL, err);
    *s = (bucket_store){
        .options = *options,
        .client = {options->name, options->budget, .mutex = PTHREAD_MUTEX_INITIALIZER},
        .heads = {.client = &s->client, .mutex = PTHREAD_MUTEX_INITIALIZER},
        .reader.client = &s->client,
        .grace_seconds = DEFAULT_GRACE_SECONDS,
        .just_opened = true,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .turn_is_free = PTHREAD_COND_INITIALIZER,
    };
    TRY(bucket_address_parse(location, &s->memory, &s->client.address, err));
    if (s->client.address.published && options->access != TRIVET_READ_ONLY)
        return error_set(err, TRIVET_FORBIDDEN, "%s is a published store, which can only be read",
                         options->name);
    return environment_number("TRIVET_COMPACT_GRACE", &s->grace_seconds, err);
}

static trivet_status
open_caches(bucket_store *s, trivet_error *err)
{
    size_t bytes =
        MAX(CACHE_BYTES_MIN, MIN(s->options.cache_bytes / SHARE_OF_STORE_CACHE, CACHE_BYTES_MAX));
    const char *url = s->client.address.store_url;
    s->reader.store_key = hash_bytes(url, strlen(url), 0);
    s->reader.memory_bytes = bytes;
    if (!(s->reader.memory = cache_new(s->options.budget, bytes)) ||
        !(s->page_cache = cache_new(s->options.budget, bytes)))
        return out_of_memory(s->options.budget, err);
    return disk_cache_open(&s->reader.disk, err);
}

static trivet_status
test_server(bucket_store *s, const watch *w, trivet_error *err)
{
    if (!s->server_is_tested)
        TRY(require_conditional_writes(&s->client, w, err));
    s->server_is_tested = true;
    return TRIVET_OK;
}

static trivet_status
read_head(bucket_store *s, const watch *w, trivet_error *err)
{
    bucket_head *head;
    TRY(head_fetch(&s->heads, 0, w, &head, err));
    head_release(head);
    return TRIVET_OK;
}

static trivet_status
put_first_head(bucket_store *s, const head_contents *first, trivet_error *err)
{
    bucket_head *head = NULL;
    TRY(head_replace(&s->heads, &head, first, err));
    head_release(head);
    return TRIVET_OK;
}

static trivet_status
find_or_create(bucket_store *s, trivet_error *err)
{
    trivet_status status = read_head(s, NULL, err);
    if (status != TRIVET_NOT_FOUND || s->options.access != TRIVET_CREATE)
        return status;
    head_contents first = {.state = s->options.empty_head};
    TRY(test_server(s, NULL, err));
    TRY(random_id(&first.origin, err));
    status = put_first_head(s, &first, err);
    return status == TRIVET_CONFLICT ? TRIVET_OK : status; /* Another process has made it. */
}

static trivet_status
open_store(const char *location, const block_store_options *options, block_store **out,
           trivet_error *err)
{
    bucket_store *s;
    trivet_status status = new_store(location, options, &s, err);
    if (status == TRIVET_OK)
        status = open_caches(s, err);
    if (status == TRIVET_OK)
        status = find_or_create(s, err);
    if (status == TRIVET_OK)
        *out = s;
    else if (s)
        close_store(s, CLOSE_UNTOUCHED);
    return status;
}

/* Sessions */

static trivet_status
new_session(bucket_store *s, block_session **out, trivet_error *err)
{
    bucket_session *session = *out = mem_calloc(NULL, 1, sizeof *session);
    if (!session)
        return out_of_memory(NULL, err);
    session->store = s;
    return TRIVET_OK;
}

static trivet_status
enter_head(bucket_session *session, block_buffer *state, trivet_error *err)
{
    const head_contents *head = &session->head->contents;
    bucket_store *s = session->store;
    session->map = (block_map){&s->reader, s->page_cache, head->generation, &head->pages};
    session->recent = &head->recent;
    state->checksum = head->state.checksum;
    state->bytes.size = 0;
    buffer_put_span(&state->bytes, head->state.bytes);
    return buffer_status(&state->bytes, err);
}

static trivet_status
begin_read(block_store *store, block_session **out, block_buffer *state, trivet_error *err)
{
    bucket_store *s = store;
    TRY(new_session(s, out, err));
    bucket_session *session = *out;
    double staleness = atomic_exchange(&s->just_opened, false) ? INFINITY : s->staleness;
    TRY(head_fetch(&s->heads, staleness, NULL, &session->head, err));
    return enter_head(session, state, err);
}

static trivet_status
await_other_threads(bucket_store *s, const watch *w, trivet_error *err)
{
    trivet_status status = TRIVET_OK;
    pthread_mutex_lock(&s->mutex);
    if (s->writing && s->options.on_wait) {
        pthread_mutex_unlock(&s->mutex);
        s->options.on_wait(s->options.context);
        pthread_mutex_lock(&s->mutex);
    }
    while (s->writing && (status = watch_check(w, err)) == TRIVET_OK)
        timed_wait(&s->turn_is_free, &s->mutex, POLL_SECONDS);
    s->writing = true;
    pthread_mutex_unlock(&s->mutex);
    return status;
}

static trivet_status
upload(void *client, const char *name, span body, trivet_error *err)
{
    return client_put(client, name, body, err);
}

static pack_writer
uploading_writer(bucket_store *s)
{
    return (pack_writer){.sink = {upload, &s->client}, .open.budget = s->options.budget};
}

static trivet_status
begin_turn(bucket_store *s, bool with_claim, const watch *w, block_session **out,
           block_buffer *state, trivet_error *err)
{
    TRY(new_session(s, out, err));
    bucket_session *session = *out;
    session_writes *writes = mem_alloc(NULL, sizeof *writes);
    trivet_status status = writes ? await_other_threads(s, w, err) : out_of_memory(NULL, err);
    if (status != TRIVET_OK) {
        mem_free(writes);
        return status;
    }
    *writes =
        (session_writes){.mutex = PTHREAD_MUTEX_INITIALIZER, .draft.writer = uploading_writer(s)};
    session->writes = writes;
    TRY(test_server(s, w, err));
    TRY(turn_begin(&writes->turn, &s->heads, with_claim, &s->options, w, &session->head, err));
    writes->draft.base = &session->head->contents;
    writes->draft.writer.generation = session->head->contents.generation;
    return enter_head(session, state, err);
}

static trivet_status
begin_write(block_store *store, const watch *w, block_session **out, block_buffer *state,
            trivet_error *err)
{
    return begin_turn(store, true, w, out, state, err);
}

static trivet_status
begin_optimistic_write(block_store *store, const watch *w, block_session **out, block_buffer *state,
                       trivet_error *err)
{
    return begin_turn(store, false, w, out, state, err);
}

static trivet_status
commit(block_session *opaque, stored_block state, trivet_error *err)
{
    bucket_session *session = opaque;
    session_writes *writes = session->writes;
    head_contents next;
    TRY(draft_finish(&writes->draft, &session->map, state, &next, err));
    if (writes->draft.cleared)
        retire_generation(&next, session->store->grace_seconds);
    trivet_status status = turn_commit(&writes->turn, &next, err);
    writes->may_be_committed = status != TRIVET_CONFLICT;
    return status;
}

static void
end_session(block_session *opaque)
{
    bucket_session *session = opaque;
    bucket_store *s = session->store;
    session_writes *writes = session->writes;
    if (writes) {
        turn_end(&writes->turn);
        pthread_mutex_lock(&s->mutex);
        s->writing = false;
        pthread_cond_signal(&s->turn_is_free);
        pthread_mutex_unlock(&s->mutex);
        if (!writes->may_be_committed)
            delete_unused_packs(&s->client, &writes->draft.writer);
        draft_free(&writes->draft);
        mem_free(writes);
    }
    head_release(session->head);
    mem_free(session);
}

/* Blocks */

/* Finds a block's place, which has a size of 0 if there is no such block. A record that is in no
 * pack is appended to `record`, unless that is NULL. */
static trivet_status
locate(const bucket_session *session, uint64_t key, extent *at, buffer *record, trivet_error *err)
{
    session_writes *writes = session->writes;
    if (writes) {
        pthread_mutex_lock(&writes->mutex);
        const block_change *change = draft_find(&writes->draft, key);
        if (change)
            *at = change->entry.at;
        if (change && change->record && record)
            buffer_append(record, change->record, at->size);
        pthread_mutex_unlock(&writes->mutex);
        if (change)
            return TRIVET_OK;
    }
    const map_entry *recent = entries_find(session->recent, key);
    if (!recent)
        return map_find(&session->map, key, at, err);
    *at = recent->at;
    if (!at->pack && record)
        buffer_append(record, session->head->contents.records.data + at->offset, at->size);
    return TRIVET_OK;
}

static trivet_status
get(block_session *opaque, block_address address, block_buffer *out, trivet_error *err)
{
    const bucket_session *session = opaque;
    buffer *record = &out->bytes;
    extent at;
    record->size = 0;
    TRY(locate(session, key_of_address(address), &at, record, err));
    if (!at.size)
        return TRIVET_DONE;
    if (at.pack)
        TRY(pack_read(session->map.reader, session->map.generation, at, record, err));
    TRY(buffer_status(record, err));
    out->checksum = load_word(record->data);
    record->size -= sizeof out->checksum;
    memmove(record->data, record->data + sizeof out->checksum, record->size);
    return TRIVET_OK;
}

static void
prefetch(block_session *opaque, const block_address *addresses, size_t count)
{
    const bucket_session *session = opaque;
    extent wanted[PREFETCH_MAX];
    size_t found = 0;
    trivet_error ignored;
    map_prefetch(&session->map, addresses, count);
    for (size_t i = 0; i < MIN(count, PREFETCH_MAX); i++) {
        if (locate(session, key_of_address(addresses[i]), &wanted[found], NULL, &ignored) !=
            TRIVET_OK)
            return;
        found += wanted[found].pack != 0;
    }
    pack_prefetch(session->map.reader, session->map.generation, wanted, found);
}

static trivet_status
put(block_session *session, block_address at, stored_block block, trivet_error *err)
{
    session_writes *writes = ((bucket_session *)session)->writes;
    pthread_mutex_lock(&writes->mutex);
    trivet_status status = draft_put(&writes->draft, key_of_address(at), block, err);
    pthread_mutex_unlock(&writes->mutex);
    return status;
}

static trivet_status
remove_block(block_session *session, block_address at, trivet_error *err)
{
    session_writes *writes = ((bucket_session *)session)->writes;
    pthread_mutex_lock(&writes->mutex);
    trivet_status status = draft_remove(&writes->draft, key_of_address(at), err);
    pthread_mutex_unlock(&writes->mutex);
    return status;
}

static trivet_status
savepoint(block_session *session, savepoint_step step, trivet_error *err)
{
    (void)err;
    draft_savepoint(&((bucket_session *)session)->writes->draft, step);
    return TRIVET_OK;
}

/* Figures and settings */

static void
sizes(block_store *store, uint64_t *data_bytes, uint64_t *log_bytes)
{
    bucket_head *head = head_newest(&((bucket_store *)store)->heads);
    *data_bytes = head->contents.pack_bytes + head->encoded.size;
    *log_bytes = 0;
    head_release(head);
}

static void
traffic(block_store *store, trivet_traffic *out)
{
    const traffic_counters *t = &((bucket_store *)store)->client.traffic;
    *out = (trivet_traffic){t->requests,       t->retries,    t->round_trips,
                            t->bytes_received, t->bytes_sent, t->memory_hits,
                            t->disk_hits,      t->misses,     t->conflicts};
}

static void
set_staleness(block_store *store, double seconds)
{
    ((bucket_store *)store)->staleness = seconds;
}

/* Maintenance */

typedef struct {
    address_visitor visit;
    void *context;
} address_walk;

static trivet_status
visit_address(void *context, map_entry entry, trivet_error *err)
{
    const address_walk *walk = context;
    return walk->visit(walk->context, address_of_key(entry.key), err);
}

static trivet_status
each(block_session *opaque, address_visitor visit, void *context, trivet_error *err)
{
    const bucket_session *session = opaque;
    return map_each(&session->map, session->recent, visit_address, &(address_walk){visit, context},
                    err);
}

static trivet_status
count_block(void *counts, block_address at, trivet_error *err)
{
    (void)err;
    ((uint64_t *)counts)[at.segment]++;
    return TRIVET_OK;
}

static trivet_status
count(block_session *session, segment_id segment, uint64_t *blocks, trivet_error *err)
{
    uint64_t counts[SEGMENT_COUNT] = {0};
    TRY(each(session, count_block, counts, err));
    *blocks = counts[segment];
    return TRIVET_OK;
}

typedef struct {
    budget *budget;
    extent *items;
    size_t count, capacity;
} extent_list;

static trivet_status
list_extent(void *context, map_entry entry, trivet_error *err)
{
    extent_list *list = context;
    if (!mem_reserve(list->budget, &list->items, &list->capacity, list->count + 1))
        return out_of_memory(list->budget, err);
    if (entry.at.pack)
        list->items[list->count++] = entry.at;
    return TRIVET_OK;
}

/* What has been checked so far may have come from a cache, and be gone from the bucket. */
static trivet_status
verify(block_session *opaque, trivet_error *err)
{
    const bucket_session *session = opaque;
    const block_map *map = &session->map;
    extent_list list = {.budget = session->store->options.budget};
    trivet_status status = map_each(map, session->recent, list_extent, &list, err);
    for (size_t i = 0; i < map->pages->count && status == TRIVET_OK; i++)
        status = list_extent(&list, map->pages->items[i], err);
    if (status == TRIVET_OK)
        status = pack_verify(map->reader, map->generation, list.items, list.count, err);
    mem_free(list.items);
    return status;
}

static trivet_status
clear(block_session *opaque, trivet_error *err)
{
    (void)err;
    static const entry_list nothing;
    bucket_session *session = opaque;
    draft_clear(&session->writes->draft);
    session->map.generation = session->writes->draft.writer.generation;
    session->map.pages = session->recent = &nothing;
    return TRIVET_OK;
}

static trivet_status
vacuum(block_store *store, const watch *w, trivet_error *err)
{
    bucket_store *s = store;
    bucket_head *head = head_newest(&s->heads);
    trivet_status status = delete_forgotten_packs(&s->client, &head->contents, w, err);
    head_release(head);
    if (status != TRIVET_IO)
        return status;
    trivet_error cause = *err;
    return error_set(err, status,
                     "the store is compacted, but its old packs are still there: %.400s",
                     cause.message);
}

static trivet_status
copy_to_unused(bucket_store *s, const block_snapshot *from, const watch *w, trivet_error *err)
{
    trivet_status status = read_head(s, w, err);
    if (status != TRIVET_NOT_FOUND)
        return status == TRIVET_OK ? TRIVET_CONFLICT : status;
    TRY(test_server(s, w, err));
    draft d = {.writer = uploading_writer(s)};
    head_contents first;
    bool exported = (status = export_snapshot(from, &d, w, &first, err)) == TRIVET_OK;
    if (exported)
        status = put_first_head(s, &first, err);
    if (!exported || status == TRIVET_CONFLICT)
        delete_unused_packs(&s->client, &d.writer);
    draft_free(&d);
    return status;
}

static trivet_status
import(const char *location, const block_store_options *options, const block_snapshot *from,
       const watch *w, trivet_error *err)
{
    bucket_store *s;
    trivet_status status = new_store(location, options, &s, err);
    if (status == TRIVET_OK)
        status = copy_to_unused(s, from, w, err);
    if (s)
        close_store(s, CLOSE_NORMALLY);
    return status == TRIVET_CONFLICT
               ? error_set(err, TRIVET_INVALID, "%s already exists", options->name)
               : status;
}

const block_store_type bucket_back_end = {
    .accepts = accepts,
    .open = open_store,
    .close = close_store,
    .begin_read = begin_read,
    .begin_write = begin_write,
    .commit = commit,
    .end = end_session,
    .get = get,
    .put = put,
    .remove = remove_block,
    .savepoint = savepoint,
    .begin_optimistic_write = begin_optimistic_write,
    .prefetch = prefetch,
    .sizes = sizes,
    .traffic = traffic,
    .set_staleness = set_staleness,
    .count = count,
    .verify = verify,
    .clear = clear,
    .vacuum = vacuum,
    .each = each,
    .import = import,
};
