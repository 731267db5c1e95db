#include "store/bucket/draft.h"

#include <assert.h>
#include <stdlib.h>

#include "base/hash.h"

enum { HEAD_RECORD_BYTES_MAX = 48 << 10, RECENT_ENTRIES_MAX = 1024 };

static budget *
budget_of(const draft *d)
{
    return d->writer.open.budget;
}

/* The log */

typedef struct {
    const draft *draft;
    uint64_t key;
} wanted_key;

static bool
has_key(const void *context, uint32_t number)
{
    const wanted_key *wanted = context;
    return wanted->draft->log[number].entry.key == wanted->key;
}

static uint64_t *
slot_for(const draft *d, uint64_t key)
{
    return hash_table_find(&d->latest, (uint32_t)hash_word(0, key), has_key, &(wanted_key){d, key});
}

static void
index_change(draft *d, size_t number)
{
    uint64_t key = d->log[number].entry.key;
    hash_slot_fill(slot_for(d, key), (uint32_t)hash_word(0, key), number);
}

const block_change *
draft_find(const draft *d, uint64_t key)
{
    size_t number = d->count ? hash_slot_number(slot_for(d, key)) : 0;
    return number < d->count ? &d->log[number] : NULL;
}

static void
drop_record(draft *d, block_change *change)
{
    if (change->record)
        d->waiting_bytes -= change->entry.at.size;
    mem_free(change->record);
    change->record = NULL;
}

/* Takes over the record, even if it fails. */
static trivet_status
log_change(draft *d, block_change change, trivet_error *err)
{
    if (!mem_reserve(budget_of(d), &d->log, &d->capacity, d->count + 1) ||
        !hash_table_reserve(&d->latest, budget_of(d), d->count + 1)) {
        mem_free(change.record);
        return out_of_memory(budget_of(d), err);
    }
    const uint64_t *earlier = slot_for(d, change.entry.key);
    if (*earlier && hash_slot_number(earlier) >= d->savepoint)
        drop_record(d, &d->log[hash_slot_number(earlier)]);
    d->waiting_bytes += change.record ? change.entry.at.size : 0;
    d->log[d->count] = change;
    index_change(d, d->count++);
    return TRIVET_OK;
}

static trivet_status
log_block(draft *d, uint64_t key, stored_block block, trivet_error *err)
{
    size_t size = sizeof block.checksum + block.bytes.size;
    char *record = mem_alloc(budget_of(d), size);
    if (!record)
        return out_of_memory(budget_of(d), err);
    store_word(record, block.checksum);
    if (block.bytes.size)
        memcpy(record + sizeof block.checksum, block.bytes.data, block.bytes.size);
    return log_change(d, (block_change){{key, {.size = (uint32_t)size}}, .record = record}, err);
}

/* Packing */

static int
compare_entries(const void *first, const void *second)
{
    const map_entry *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static int
compare_changes(const void *first, const void *second)
{
    return compare_entries(&(*(block_change *const *)first)->entry,
                           &(*(block_change *const *)second)->entry);
}

/* In the order of their keys, which puts the neighbours of a scan side by side. */
static trivet_status
pack_waiting(draft *d, trivet_error *err)
{
    block_change **waiting =
        mem_calloc(budget_of(d), d->count - d->waiting_from + 1, sizeof *waiting);
    if (!waiting)
        return out_of_memory(budget_of(d), err);
    size_t count = 0;
    for (size_t i = d->waiting_from; i < d->count; i++)
        if (d->log[i].record)
            waiting[count++] = &d->log[i];
    qsort(waiting, count, sizeof *waiting, compare_changes);
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < count && status == TRIVET_OK; i++) {
        extent *at = &waiting[i]->entry.at;
        status = pack_append(&d->writer, (span){waiting[i]->record, at->size}, at, err);
        drop_record(d, waiting[i]);
    }
    mem_free(waiting);
    TRY(status);
    d->waiting_from = d->count;
    return TRIVET_OK;
}

static trivet_status
require_no_failure(const draft *d, trivet_error *err)
{
    if (d->failure.status != TRIVET_OK)
        *err = d->failure;
    return d->failure.status;
}

trivet_status
draft_put(draft *d, uint64_t key, stored_block block, trivet_error *err)
{
    TRY(require_no_failure(d, err));
    /* The margin is for the chunks' checksums, so that these blocks make one pack. */
    if (d->waiting_bytes + block.bytes.size > PACK_BYTES - CHUNK_BYTES &&
        pack_waiting(d, &d->failure) == TRIVET_OK)
        pack_finish(&d->writer, &d->failure);
    TRY(require_no_failure(d, err));
    return log_block(d, key, block, err);
}

trivet_status
draft_remove(draft *d, uint64_t key, trivet_error *err)
{
    /* A block that can be removed is put only once, so it is not both here and in the pages. */
    bool not_paged = d->cleared || draft_find(d, key) || entries_find(&d->base->recent, key);
    return log_change(d, (block_change){.entry.key = key, .not_paged = not_paged}, err);
}

void
draft_savepoint(draft *d, savepoint_step step)
{
    if (step != SAVEPOINT_ROLL_BACK) {
        d->savepoint = step == SAVEPOINT_SET ? d->count : 0;
        return;
    }
    if (d->count == d->savepoint)
        return;
    while (d->count > d->savepoint)
        drop_record(d, &d->log[--d->count]);
    d->waiting_from = MIN(d->waiting_from, d->count);
    hash_table_clear(&d->latest);
    for (size_t i = 0; i < d->count; i++)
        index_change(d, i);
}

void
draft_clear(draft *d)
{
    assert(!d->count && !d->cleared);
    d->cleared = true;
    d->writer.generation++;
}

/* The new head */

static trivet_status
inherit_recent(draft *d, trivet_error *err)
{
    for (size_t i = 0; !d->cleared && i < d->base->recent.count; i++) {
        map_entry entry = d->base->recent.items[i];
        if (draft_find(d, entry.key))
            continue;
        if (entry.at.pack || !entry.at.size) {
            TRY(log_change(d, (block_change){.entry = entry}, err));
            continue;
        }
        const char *record = d->base->records.data + entry.at.offset;
        span bytes = {record + sizeof(uint64_t), entry.at.size - sizeof(uint64_t)};
        TRY(log_block(d, entry.key, (stored_block){bytes, load_word(record)}, err));
    }
    return TRIVET_OK;
}

/* Drops the records that were only kept for a savepoint, and counts the entries to come. */
static size_t
keep_latest(draft *d)
{
    size_t count = 0;
    for (size_t i = 0; i < d->count; i++) {
        if (draft_find(d, d->log[i].entry.key) == &d->log[i])
            count += !d->log[i].not_paged;
        else
            drop_record(d, &d->log[i]);
    }
    return count;
}

static trivet_status
list_recent(draft *d, trivet_error *err)
{
    d->records.budget = budget_of(d);
    for (size_t i = 0; i < d->count; i++) {
        const block_change *change = &d->log[i];
        map_entry entry = change->entry;
        if (change->not_paged || draft_find(d, entry.key) != change)
            continue;
        if (change->record) {
            entry.at.offset = (uint32_t)d->records.size;
            buffer_append(&d->records, change->record, entry.at.size);
        }
        TRY(entries_add(&d->recent, budget_of(d), entry, err));
    }
    if (d->recent.count)
        qsort(d->recent.items, d->recent.count, sizeof(map_entry), compare_entries);
    return buffer_status(&d->records, err);
}

trivet_status
draft_finish(draft *d, const block_map *map, stored_block state, head_contents *out,
             trivet_error *err)
{
    TRY(require_no_failure(d, err));
    TRY(inherit_recent(d, err));
    bool new_pages = keep_latest(d) > RECENT_ENTRIES_MAX;
    if (new_pages || d->waiting_bytes > HEAD_RECORD_BYTES_MAX)
        TRY(pack_waiting(d, err));
    TRY(list_recent(d, err));
    if (new_pages)
        TRY(map_apply(map, &d->recent, &d->writer, &d->pages, err));
    TRY(pack_finish(&d->writer, err));
    *out = *d->base;
    out->generation = d->writer.generation;
    out->pack_bytes = (d->cleared ? 0 : d->base->pack_bytes) + d->writer.bytes;
    out->state = state;
    out->pages = new_pages ? d->pages : *map->pages;
    out->recent = new_pages ? (entry_list){0} : d->recent;
    out->records = buffer_span(&d->records);
    return TRIVET_OK;
}

void
draft_free(draft *d)
{
    for (size_t i = d->waiting_from; i < d->count; i++)
        mem_free(d->log[i].record);
    mem_free(d->log);
    hash_table_free(&d->latest);
    mem_free(d->recent.items);
    mem_free(d->pages.items);
    buffer_free(&d->records);
    pack_writer_free(&d->writer);
}
