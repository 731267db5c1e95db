/* Opening and closing a store. */
#include <assert.h>
#include <stdio.h>

#include "store/internal.h"

enum {
    DEFAULT_BLOCK_SIZE = 512,
    BLOCK_SIZE_MIN = 2,
    BLOCK_SIZE_MAX = BLOCK_ROWS_MAX * 2 / 3, /* A block may grow by half before it is split. */
    DEFAULT_CACHE_BYTES = 512 << 20,
    CACHE_SHARE_OF_BUDGET = 3,
    NAME_BYTES_MAX = 160, /* Leaves room in a message for its cause. */
};

static store_options
with_defaults(store_options options)
{
    unsigned size = options.block_size ? options.block_size : DEFAULT_BLOCK_SIZE;
    options.block_size = MAX(BLOCK_SIZE_MIN, MIN(size, BLOCK_SIZE_MAX));
    if (!options.cache_bytes)
        options.cache_bytes =
            MIN(DEFAULT_CACHE_BYTES, budget_available(options.budget) / CACHE_SHARE_OF_BUDGET);
    return options;
}

/* A long location is named by its end. NULL without memory. */
static const char *
name_for_messages(arena *a, const char *location)
{
    if (!location)
        return "the temporary store";
    const char *end = location + strlen(location) - MIN(strlen(location), NAME_BYTES_MAX);
    while (end > location && (*end & 0xC0) == 0x80) /* Not within a character. */
        end++;
    char name[NAME_BYTES_MAX + sizeof "..."];
    snprintf(name, sizeof name, "%s%s", end > location ? "..." : "", end);
    return arena_span(a, span_of(name)).data;
}

static stored_block
make_empty_head(arena *a)
{
    store_state state;
    buffer encoded = {0};
    state_init(&state, NULL);
    stored_block head = state_encode(&state, &encoded);
    head.bytes = encoded.failed ? (span){0} : arena_span(a, head.bytes);
    buffer_free(&encoded);
    return head;
}

static bool
open_indexes(store *s)
{
    size_t count = 0;
    while (s->options.indexes[count])
        count++;
    if (!(s->index_memory = arena_array(&s->memory, void *, count)))
        return false;
    for (; s->index_count < count; s->index_count++) {
        const derived_index *index = s->options.indexes[s->index_count];
        if (!(s->index_memory[s->index_count] = arena_alloc(&s->memory, 1, index->shared_size)))
            return false;
        if (index->open)
            index->open(s->index_memory[s->index_count]);
    }
    return true;
}

block_store_options
store_back_end_options(const store *s, const char *name, trivet_access access)
{
    const store_options *o = &s->options;
    return (block_store_options){name,       access,    s->empty_head, o->on_wait,
                                 o->context, o->budget, o->cache_bytes};
}

/* Most first queries start at several of these, and would otherwise wait for each in turn. */
static void
announce_roots(txn *t)
{
    prefetch_list list;
    list.count = 0;
    for (const key_tree *table = t->state.tables; table < t->state.tables + TABLES_MAX; table++) {
        if (tree_size(table))
            prefetch_add(&t->blocks, &list,
                         tree_stored_name(table, &table->root.top, (unsigned)table->root.height));
        if (table->root.delta)
            prefetch_add(&t->blocks, &list, tree_delta_name(table));
    }
    if (t->state.prefixes_block)
        prefetch_add(&t->blocks, &list,
                     block_numbered(&t->blocks, SEGMENT_META, t->state.prefixes_block, 0));
    prefetch_flush(&t->blocks, &list);
}

static trivet_status
set_up(store *s, const char *location, trivet_error *err)
{
    const block_store_type *const *back_end = s->options.back_ends;
    for (; !(*back_end)->open || !(*back_end)->accepts(location); back_end++)
        assert(back_end[1]);
    s->back_end = *back_end;
    if (!location)
        s->options.access = TRIVET_CREATE;
    s->name = name_for_messages(&s->memory, location);
    s->empty_head = make_empty_head(&s->memory);
    block_store_options options = store_back_end_options(s, s->name, s->options.access);
    if (!s->name || !options.empty_head.bytes.data || !open_indexes(s))
        return out_of_memory(NULL, err);
    if (!(s->cache = cache_new(s->options.budget, s->options.cache_bytes)))
        return out_of_memory(s->options.budget, err);
    TRY(s->back_end->open(location, &options, &s->blocks, err));
    /* A store whose state cannot be read is refused now, and not by the first query. */
    txn *t;
    TRY(txn_begin_read(s, &t, err));
    if (s->back_end->prefetch)
        announce_roots(t);
    txn_free(t);
    return TRIVET_OK;
}

static void
close_store(store *s, close_mode mode)
{
    if (!s)
        return;
    if (s->blocks)
        s->back_end->close(s->blocks, mode);
    for (size_t i = 0; i < s->index_count; i++)
        if (s->options.indexes[i]->close)
            s->options.indexes[i]->close(s->index_memory[i]);
    text_decompressors_free(&s->decompressors);
    cache_free(s->cache);
    arena_free(&s->memory);
    mem_free(s);
}

trivet_status
store_open(const char *location, const store_options *options, store **out, trivet_error *err)
{
    store *s = mem_alloc(NULL, sizeof *s);
    if (!s)
        return out_of_memory(NULL, err);
    *s = (store){.options = with_defaults(*options), .mutex = PTHREAD_MUTEX_INITIALIZER};
    trivet_status status = set_up(s, location, err);
    if (status == TRIVET_OK)
        *out = s;
    else
        close_store(s, CLOSE_UNTOUCHED);
    return status;
}

void
store_close(store *s)
{
    close_store(s, CLOSE_NORMALLY);
}

void
store_discard_if_new(store *s)
{
    close_store(s, CLOSE_REMOVE_IF_NEW);
}

void
store_file_sizes(const store *s, uint64_t *file_bytes, uint64_t *wal_bytes)
{
    *file_bytes = *wal_bytes = 0;
    if (s->back_end->sizes)
        s->back_end->sizes(s->blocks, file_bytes, wal_bytes);
}

bool
store_traffic(const store *s, trivet_traffic *out)
{
    *out = (trivet_traffic){0};
    if (s->back_end->traffic)
        s->back_end->traffic(s->blocks, out);
    return s->back_end->traffic;
}

void
store_set_staleness(store *s, double seconds)
{
    if (s->back_end->set_staleness)
        s->back_end->set_staleness(s->blocks, seconds);
}
