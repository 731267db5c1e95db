#include "base/sorter.h"

#include <assert.h>
#include <endian.h>

enum { SMALL_SORT = 24, MIN_TO_TRIM = 256, RUN_BLOCK_BYTES = 32 << 10 };

void
sorter_init(sorter *s, budget *b, size_t max_bytes, uint64_t limit, const watch *w)
{
    *s = (sorter){.records.budget = b, .max_bytes = max_bytes, .limit = limit, .watch = w};
    spool_space_init(&s->space, b, RUN_BLOCK_BYTES, 0);
}

static span
bytes_of(const sort_record *record)
{
    return (span){(const char *)record->bytes, record->size};
}

static uint64_t
prefix_at(const sort_record *record, size_t depth)
{
    uint64_t word = 0;
    if (depth + sizeof word <= record->size)
        memcpy(&word, record->bytes + depth, sizeof word);
    else if (depth < record->size)
        memcpy(&word, record->bytes + depth, record->size - depth);
    return be64toh(word);
}

static bool
entry_is_less(sort_entry a, sort_entry b)
{
    return a.prefix != b.prefix ? a.prefix < b.prefix
                                : span_compare(bytes_of(a.record), bytes_of(b.record)) < 0;
}

static void
insertion_sort(sort_entry *entries, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        sort_entry moved = entries[i];
        size_t at = i;
        for (; at && entry_is_less(moved, entries[at - 1]); at--)
            entries[at] = entries[at - 1];
        entries[at] = moved;
    }
}

/* Distributes the entries into 256 buckets by eight bits of their prefixes. ends[b] is where bucket
 * b ends. */
static void
distribute(sort_entry *entries, sort_entry *scratch, size_t count, unsigned shift, size_t ends[256])
{
    memset(ends, 0, 256 * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[entries[i].prefix >> shift & 255]++;
    for (size_t bucket = 0, start = 0; bucket < 256; bucket++) {
        size_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        scratch[ends[entries[i].prefix >> shift & 255]++] = entries[i];
    memcpy(entries, scratch, count * sizeof *entries);
}

typedef struct {
    sort_entry *scratch;
    const sort_entry *unwanted; /* Entries from here on may stay unsorted. */
    const watch *watch;
} sort_job;

/* An MSD radix sort that skips the bits which all entries share. It loops on the largest bucket, so
 * the recursion is no deeper than log n. The entries' prefixes start at byte `depth`. */
static trivet_status
radix_sort(const sort_job *job, sort_entry *entries, size_t count, size_t depth, trivet_error *err)
{
    while (count > SMALL_SORT && entries < job->unwanted) {
        if (count > 4096)
            TRY(watch_check(job->watch, err));
        uint64_t differing = 0;
        for (size_t i = 1; i < count; i++)
            differing |= entries[i].prefix ^ entries[0].prefix;
        if (!differing) {
            if ((depth += sizeof differing) >= entries[0].record->size)
                return TRIVET_OK;
            for (size_t i = 0; i < count; i++)
                entries[i].prefix = prefix_at(entries[i].record, depth);
            continue;
        }

        size_t ends[256], largest = 0, largest_size = 0;
        distribute(entries, job->scratch, count, (unsigned)MAX(56 - __builtin_clzll(differing), 0),
                   ends);
        for (size_t bucket = 0, start = 0; bucket < 256; start = ends[bucket++]) {
            size_t other = start, other_size = ends[bucket] - start;
            if (other_size > largest_size) {
                other = largest;
                other_size = largest_size;
                largest = start;
                largest_size = ends[bucket] - start;
            }
            if (other_size > 1)
                TRY(radix_sort(job, entries + other, other_size, depth, err));
        }
        entries += largest;
        count = largest_size;
    }
    if (entries < job->unwanted)
        insertion_sort(entries, count);
    return TRIVET_OK;
}

/* Sorts, and forgets the entries beyond the limit. */
static trivet_status
sort_entries(sorter *s, trivet_error *err)
{
    if (!s->count)
        return TRIVET_OK;
    size_t wanted = MIN(s->count, s->limit);
    sort_job job = {mem_alloc(s->records.budget, s->count * sizeof(sort_entry)),
                    s->entries + wanted, s->watch};
    if (!job.scratch)
        return out_of_memory(s->records.budget, err);
    trivet_status status = radix_sort(&job, s->entries, s->count, 0, err);
    mem_free(job.scratch);
    s->count = wanted;
    return status;
}

static bool
keep_record(sorter *s, size_t at, span bytes, uint64_t first_key)
{
    sort_record *record = arena_reserve(&s->records, sizeof *record + bytes.size);
    if (!record)
        return false;
    *record = (sort_record){first_key, bytes.size};
    memcpy(record->bytes, bytes.data, bytes.size);
    s->entries[at] = (sort_entry){prefix_at(record, 0), record};
    s->bytes += sizeof *record + bytes.size + 2 * sizeof(sort_entry);
    return true;
}

/* Keeps the least `limit` records, in a fresh arena. */
static trivet_status
trim(sorter *s, trivet_error *err)
{
    TRY(sort_entries(s, err));
    arena old = s->records;
    s->records = (arena){.budget = old.budget};
    s->bytes = 0;
    bool kept = true;
    for (size_t i = 0; kept && i < s->count; i++)
        kept = keep_record(s, i, bytes_of(s->entries[i].record), s->entries[i].record->first_key);
    arena_free(&old);
    s->cutoff = kept && s->count ? s->entries[s->count - 1].record : NULL;
    return kept ? TRIVET_OK : out_of_memory(s->records.budget, err);
}

/* In a run, a record is its size and then its bytes. */
static trivet_status
write_run(sorter *s, trivet_error *err)
{
    TRY(sort_entries(s, err));
    if (!mem_reserve(s->records.budget, &s->runs, &s->run_capacity, s->run_count + 1))
        return out_of_memory(s->records.budget, err);
    spool *run = &s->runs[s->run_count++];
    *run = (spool){.space = &s->space};
    for (size_t i = 0; i < s->count; i++) {
        const sort_record *record = s->entries[i].record;
        TRY(spool_put(run, &record->size, sizeof record->size, err));
        TRY(spool_put(run, record->bytes, record->size, err));
    }
    arena_reset(&s->records);
    s->count = s->bytes = 0;
    s->cutoff = NULL;
    return spool_finish(run, err);
}

trivet_status
sorter_add(sorter *s, span bytes, uint64_t first_key, trivet_error *err)
{
    assert(bytes.size);
    if (s->cutoff && span_compare(bytes, bytes_of(s->cutoff)) >= 0)
        return TRIVET_OK;
    if (!mem_reserve(s->records.budget, &s->entries, &s->capacity, s->count + 1) ||
        !keep_record(s, s->count, bytes, first_key))
        return out_of_memory(s->records.budget, err);
    s->count++;
    if (s->count >= MIN_TO_TRIM && s->count / 2 >= s->limit)
        return trim(s, err);
    return s->bytes > s->max_bytes ? write_run(s, err) : TRIVET_OK;
}

trivet_status
sorter_finish(sorter *s, trivet_error *err)
{
    return sort_entries(s, err);
}

void
sorter_free(sorter *s)
{
    arena_free(&s->records);
    mem_free(s->entries);
    for (size_t i = 0; i < s->run_count; i++)
        spool_free(&s->runs[i]);
    mem_free(s->runs);
    spool_space_free(&s->space);
}

/* Merging */

/* A spilled run, or else the entries that a sorter still has in memory. */
typedef struct sorted_run {
    spool *spilled;
    const sort_entry *entries;
    size_t next, count;
    span current;
} sorted_run;

static trivet_status
advance(sorted_run *run, trivet_error *err)
{
    if (run->spilled ? !spool_has_more(run->spilled) : run->next == run->count)
        return TRIVET_DONE;
    if (!run->spilled) {
        __builtin_prefetch(run->entries[MIN(run->next + 16, run->count - 1)].record->bytes);
        run->current = bytes_of(run->entries[run->next++].record);
        return TRIVET_OK;
    }
    TRY(spool_get(run->spilled, &run->current.size, sizeof run->current.size, err));
    TRY(spool_fetch(run->spilled, err));
    run->current.data = run->spilled->at;
    spool_skip(run->spilled, run->current.size);
    return TRIVET_OK;
}

static void
sift_down(sort_merge *merge, size_t at)
{
    sorted_run **heap = merge->heap, *moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < merge->heap_count; at = child) {
        child += child + 1 < merge->heap_count &&
                 span_compare(heap[child + 1]->current, heap[child]->current) < 0;
        if (span_compare(moved->current, heap[child]->current) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

trivet_status
sort_merge_open(sort_merge *merge, sorter *sorters, size_t count, trivet_error *err)
{
    budget *b = sorters[0].records.budget;
    size_t runs = count;
    for (size_t i = 0; i < count; i++)
        runs += sorters[i].run_count;
    merge->runs = mem_calloc(b, runs, sizeof *merge->runs);
    merge->heap = mem_calloc(b, runs, sizeof *merge->heap);
    if (!merge->runs || !merge->heap)
        return out_of_memory(b, err);

    FOR_EACH (s, sorters, count) {
        for (size_t i = 0; i <= s->run_count; i++) {
            sorted_run *run = &merge->runs[merge->run_count++];
            *run = i < s->run_count ? (sorted_run){.spilled = &s->runs[i]}
                                    : (sorted_run){.entries = s->entries, .count = s->count};
            trivet_status status = advance(run, err);
            if (status == TRIVET_DONE)
                continue;
            TRY(status);
            merge->heap[merge->heap_count++] = run;
        }
    }
    for (size_t at = merge->heap_count / 2; at-- > 0;)
        sift_down(merge, at);
    return TRIVET_OK;
}

trivet_status
sort_merge_next(sort_merge *merge, span *out, trivet_error *err)
{
    if (merge->started && merge->heap_count) {
        trivet_status status = advance(merge->heap[0], err);
        if (status == TRIVET_DONE)
            merge->heap[0] = merge->heap[--merge->heap_count];
        else
            TRY(status);
        sift_down(merge, 0);
    }
    merge->started = true;
    if (!merge->heap_count)
        return TRIVET_DONE;
    *out = merge->heap[0]->current;
    return TRIVET_OK;
}

void
sort_merge_close(sort_merge *merge)
{
    mem_free(merge->runs);
    mem_free(merge->heap);
}
