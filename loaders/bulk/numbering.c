/* Gives every term of every run its id, in three sequential passes.
 *
 * 1. Match: merge the runs by hash and ask the dictionary. A stored term's id goes straight to
 *    the runs that have it. A new term belongs to the run that saw it first, and is logged with
 *    all of its holders.
 * 2. Number: go through the input's pieces in order; each run numbers and appends its own terms.
 * 3. Spread: replay the log, which is in hash order, to index each new id and to pass it on. */
#include "base/sort.h"
#include "loaders/bulk/pipeline.h"
#include "store/dictionary.h"

enum { BATCH_TERMS = 2048, BATCH_BYTES = 256 << 10 };

#define NO_HOLDER UINT32_MAX

/* A term in one run. */
typedef struct {
    uint64_t position;
    uint32_t run, number;
    uint32_t next; /* Another holder of the same term. */
} holder;

typedef struct {
    uint64_t hash;
    uint32_t run : 31, is_owner : 1; /* An owner's entry comes before the other holders'. */
    uint32_t number;
} log_entry;

/* Terms on their way to the store, with copies of their text. */
typedef struct {
    term terms[BATCH_TERMS];
    size_t count, bytes;
    arena text;
} term_batch;

typedef struct {
    pipeline *pipeline;
    spool log;
    term_batch batch;

    /* For matching. Blank nodes are in the batch, but not among what the dictionary is asked. */
    uint64_t hashes[BATCH_TERMS];
    uint32_t owners[BATCH_TERMS];
    holder *holders;
    size_t holder_count, holder_capacity;
    term asked[BATCH_TERMS];
    uint64_t asked_hashes[BATCH_TERMS];
    term_id answers[BATCH_TERMS];
    term_record *heads; /* Each run's next record... */
    keyed *heap;        /* ...and the runs by its hash. */

    /* For numbering. */
    uint64_t next_serial[TAG_OTHER + 1];
    struct open_run *open_runs;

    hashed_id entries[BATCH_TERMS];
} numbering;

static trivet_status
batch_add(term_batch *batch, const term_record *record, const char *bytes, trivet_error *err)
{
    size_t size = (size_t)record->text_size + record->suffix_size;
    char *copy = arena_bytes(&batch->text, size + 1);
    if (!copy)
        return out_of_memory(batch->text.budget, err);
    memcpy(copy, bytes, size);
    batch->terms[batch->count++] = term_record_decode(record, copy);
    batch->bytes += size;
    return TRIVET_OK;
}

static void
batch_clear(term_batch *batch)
{
    (batch->bytes > 2 * (size_t)BATCH_BYTES ? arena_free : arena_reset)(&batch->text);
    batch->count = batch->bytes = 0;
}

static trivet_status
give_id(run *r, uint32_t number, term_id id, trivet_error *err)
{
    return spool_put(&r->ids, &(keyed){id, number}, sizeof(keyed), err);
}

/* Match */

static trivet_status
settle_term(numbering *n, size_t index, term_id stored, trivet_error *err)
{
    run **runs = n->pipeline->runs;
    const holder *owner = &n->holders[n->owners[index]];
    if (stored == ID_NONE)
        TRY(spool_put(&runs[owner->run]->own_numbers, &owner->number, sizeof owner->number, err));
    for (uint32_t at = n->owners[index]; at != NO_HOLDER; at = n->holders[at].next) {
        const holder *h = &n->holders[at];
        log_entry entry = {n->hashes[index], h->run, h == owner, h->number};
        TRY(stored == ID_NONE ? spool_put(&n->log, &entry, sizeof entry, err)
                              : give_id(runs[h->run], h->number, stored, err));
    }
    return TRIVET_OK;
}

static trivet_status
settle_batch(numbering *n, trivet_error *err)
{
    const term *terms = n->batch.terms;
    size_t asked = 0;
    for (size_t i = 0; i < n->batch.count; i++) {
        n->asked[asked] = terms[i];
        n->asked_hashes[asked] = n->hashes[i];
        asked += terms[i].kind != TRIVET_BLANK;
    }
    TRY(watch_check(n->pipeline->watch, err));
    TRY(bulk_find_terms(n->pipeline->writer, n->asked, n->asked_hashes, asked, n->answers, err));
    const term_id *answer = n->answers;
    for (size_t i = 0; i < n->batch.count; i++)
        TRY(settle_term(n, i, terms[i].kind == TRIVET_BLANK ? ID_NONE : *answer++, err));
    batch_clear(&n->batch);
    n->holder_count = 0;
    return TRIVET_OK;
}

static bool
saw_it_sooner(const holder *a, const holder *b)
{
    return a->position != b->position ? a->position < b->position : a->run < b->run;
}

/* Finds the record's term among the batch's last, which have its hash, or adds it. */
static trivet_status
find_in_batch(numbering *n, const term_record *record, const char *bytes, size_t *index,
              trivet_error *err)
{
    term_batch *batch = &n->batch;
    size_t first = batch->count;
    for (; first && n->hashes[first - 1] == record->hash; first--) {
        term wanted = term_record_decode(record, bytes);
        *index = first - 1;
        if (term_equal(&batch->terms[*index], &wanted))
            return TRIVET_OK;
    }
    /* A batch ends only between hashes, and keeps half of its room for those that collide. */
    if (first == batch->count &&
        (n->holder_count >= BATCH_TERMS / 2 || batch->bytes >= BATCH_BYTES))
        TRY(settle_batch(n, err));
    if (batch->count == BATCH_TERMS)
        return error_set(err, TRIVET_LIMIT, "more than %d terms have one hash", BATCH_TERMS / 2);
    *index = batch->count;
    n->hashes[*index] = record->hash;
    n->owners[*index] = NO_HOLDER;
    return batch_add(batch, record, bytes, err);
}

static trivet_status
match_record(numbering *n, run *r, trivet_error *err)
{
    const term_record *record = &n->heads[r->index];
    size_t size = (size_t)record->text_size + record->suffix_size, index;
    if (size)
        TRY(spool_fetch(&r->by_hash, err));
    TRY(find_in_batch(n, record, r->by_hash.at, &index, err));
    spool_skip(&r->by_hash, size);

    budget *b = &n->pipeline->budget;
    if (!mem_reserve(b, &n->holders, &n->holder_capacity, n->holder_count + 1))
        return out_of_memory(b, err);
    holder fresh = {r->segments[record->segment].position, r->index, record->number, NO_HOLDER};
    uint32_t *link = &n->owners[index];
    if (*link != NO_HOLDER && saw_it_sooner(&n->holders[*link], &fresh))
        link = &n->holders[*link].next;
    fresh.next = *link;
    *link = (uint32_t)n->holder_count;
    n->holders[n->holder_count++] = fresh;
    return TRIVET_OK;
}

static void
replace_least(keyed *heap, size_t size, keyed item)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && heap[child + 1].key < heap[child].key;
        if (heap[child].key >= item.key)
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static trivet_status
match_terms(numbering *n, trivet_error *err)
{
    pipeline *p = n->pipeline;
    for (size_t i = 0; i < p->run_count; i++) {
        TRY(spool_get(&p->runs[i]->by_hash, &n->heads[i], sizeof(term_record), err));
        n->heap[i] = (keyed){n->heads[i].hash, i};
    }
    sort_keyed(n->heap, n->heap + p->run_count, p->run_count);

    for (size_t left = p->run_count; left;) {
        run *r = p->runs[n->heap[0].value];
        TRY(match_record(n, r, err));
        if (spool_has_more(&r->by_hash)) {
            TRY(spool_get(&r->by_hash, &n->heads[r->index], sizeof(term_record), err));
            replace_least(n->heap, left, (keyed){n->heads[r->index].hash, r->index});
        } else {
            spool_free(&r->by_hash);
            left--;
            replace_least(n->heap, left, n->heap[left]);
        }
    }
    TRY(settle_batch(n, err));
    for (size_t i = 0; i < p->run_count; i++)
        TRY(spool_finish(&p->runs[i]->own_numbers, err));
    return spool_finish(&n->log, err);
}

/* Number */

/* A run from its first segment to its last. Only a few overlap. */
struct open_run {
    size_t next_segment, own_count;
    uint32_t *own_numbers;
    term_id *ids; /* By number; at first, just not ID_NONE for the run's own terms. */
};

static trivet_status
open_run(numbering *n, run *r, trivet_error *err)
{
    budget *b = &n->pipeline->budget;
    struct open_run *open = &n->open_runs[r->index];
    open->own_numbers = mem_alloc(b, r->term_count * sizeof *open->own_numbers);
    open->ids = mem_calloc(b, r->term_count + 1, sizeof *open->ids);
    if (!open->own_numbers || !open->ids)
        return out_of_memory(b, err);
    while (spool_has_more(&r->own_numbers)) {
        uint32_t *number = &open->own_numbers[open->own_count++];
        TRY(spool_get(&r->own_numbers, number, sizeof *number, err));
        open->ids[*number] = ID_MAX;
    }
    spool_free(&r->own_numbers);
    return TRIVET_OK;
}

static void
free_open_run(struct open_run *open)
{
    mem_free(open->own_numbers);
    mem_free(open->ids);
    *open = (struct open_run){0};
}

static trivet_status
close_run(struct open_run *open, run *r, trivet_error *err)
{
    for (size_t i = 0; i < open->own_count; i++)
        TRY(spool_put(&r->own_ids, &open->ids[open->own_numbers[i]], sizeof(term_id), err));
    free_open_run(open);
    spool_free(&r->by_number);
    return spool_finish(&r->own_ids, err);
}

static trivet_status
append_batch(numbering *n, trivet_error *err)
{
    if (n->batch.count)
        TRY(bulk_append_terms(n->pipeline->writer, n->batch.terms, n->batch.count, err));
    n->batch.count = 0;
    return TRIVET_OK;
}

/* The batch borrows its text from the spool's open block. */
static trivet_status
number_segment(numbering *n, run *r, trivet_error *err)
{
    struct open_run *open = &n->open_runs[r->index];
    if (!open->ids)
        TRY(open_run(n, r, err));
    for (uint32_t left = r->segments[open->next_segment++].term_count; left; left--) {
        if (!r->by_number.left || n->batch.count == BATCH_TERMS)
            TRY(append_batch(n, err));
        TRY(spool_fetch(&r->by_number, err));
        const term_record *record = (const term_record *)r->by_number.at;
        spool_skip(&r->by_number, term_record_size(record));
        if (open->ids[record->number] == ID_NONE)
            continue;
        open->ids[record->number] = id_make(record->tag, n->next_serial[record->tag]++);
        if (record->tag != TAG_BLANK)
            n->batch.terms[n->batch.count++] =
                term_record_decode(record, (const char *)(record + 1));
    }
    TRY(append_batch(n, err));
    return open->next_segment == r->segment_count ? close_run(open, r, err) : TRIVET_OK;
}

/* Merges the runs' segments by position. A piece that several runs share was one thread's, so
 * its parts follow the order of the runs, which the stable sort keeps. */
static trivet_status
number_in_order(numbering *n, keyed *order, size_t count, trivet_error *err)
{
    pipeline *p = n->pipeline;
    keyed *next = order;
    for (size_t i = 0; i < p->run_count; i++)
        for (size_t j = 0; j < p->runs[i]->segment_count; j++)
            *next++ = (keyed){p->runs[i]->segments[j].position, i};
    sort_keyed(order, order + count, count);
    for (size_t i = 0; i < count; i++) {
        TRY(watch_check(p->watch, err));
        TRY(number_segment(n, p->runs[order[i].value], err));
    }
    return TRIVET_OK;
}

static trivet_status
number_terms(numbering *n, trivet_error *err)
{
    static const id_tag tags[] = {TAG_IRI,    TAG_BLANK,    TAG_STRING, TAG_LANGUAGE_STRING,
                                  TAG_NUMBER, TAG_TEMPORAL, TAG_OTHER};
    pipeline *p = n->pipeline;
    for (size_t i = 0; i < COUNT_OF(tags); i++)
        n->next_serial[tags[i]] = dictionary_count(p->txn, tags[i]);

    size_t count = 0;
    for (size_t i = 0; i < p->run_count; i++)
        count += p->runs[i]->segment_count;
    keyed *order = mem_alloc(&p->budget, 2 * count * sizeof *order);
    trivet_status status =
        order ? number_in_order(n, order, count, err) : out_of_memory(&p->budget, err);
    mem_free(order);
    dictionary_new_blanks(p->txn, n->next_serial[TAG_BLANK] - dictionary_count(p->txn, TAG_BLANK));
    return status;
}

/* Spread */

static trivet_status
spread_ids(numbering *n, trivet_error *err)
{
    pipeline *p = n->pipeline;
    size_t count = 0;
    for (term_id id = ID_NONE; spool_has_more(&n->log);) {
        log_entry entry;
        TRY(spool_get(&n->log, &entry, sizeof entry, err));
        run *r = p->runs[entry.run];
        if (entry.is_owner)
            TRY(spool_get(&r->own_ids, &id, sizeof id, err));
        TRY(give_id(r, entry.number, id, err));
        if (entry.is_owner && id_tag_of(id) != TAG_BLANK)
            n->entries[count++] = (hashed_id){entry.hash, id};
        if (count == BATCH_TERMS || !spool_has_more(&n->log)) {
            TRY(watch_check(p->watch, err));
            TRY(bulk_index_terms(p->writer, n->entries, count, err));
            count = 0;
        }
    }
    for (size_t i = 0; i < p->run_count; i++) {
        spool_free(&p->runs[i]->own_ids);
        TRY(spool_finish(&p->runs[i]->ids, err));
    }
    return TRIVET_OK;
}

static trivet_status
run_passes(numbering *n, trivet_error *err)
{
    pipeline *p = n->pipeline;
    n->heads = mem_calloc(&p->budget, p->run_count, sizeof *n->heads);
    n->heap = mem_calloc(&p->budget, p->run_count, 2 * sizeof *n->heap);
    n->open_runs = mem_calloc(&p->budget, p->run_count, sizeof *n->open_runs);
    if (!n->heads || !n->heap || !n->open_runs)
        return out_of_memory(&p->budget, err);
    TRY(match_terms(n, err));
    TRY(number_terms(n, err));
    return spread_ids(n, err);
}

trivet_status
pipeline_number_terms(pipeline *p, trivet_error *err)
{
    numbering *n = mem_calloc(&p->budget, 1, sizeof *n);
    if (!n)
        return out_of_memory(&p->budget, err);
    n->pipeline = p;
    n->log.space = &p->space;
    n->batch.text.budget = &p->budget;

    trivet_status status = run_passes(n, err);

    for (size_t i = 0; n->open_runs && i < p->run_count; i++)
        free_open_run(&n->open_runs[i]);
    mem_free(n->open_runs);
    mem_free(n->heap);
    mem_free(n->heads);
    mem_free(n->holders);
    arena_free(&n->batch.text);
    spool_free(&n->log);
    mem_free(n);
    return status;
}
