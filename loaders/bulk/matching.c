#include "loaders/bulk/matching.h"

#include "store/dictionary.h"

enum {
    SMALLEST_BATCH = 1024,
    COLLISION_ROOM = 1024, /* A batch ends only between hashes. */
    BYTES_PER_TERM = 384,  /* In a batch: the arrays here and in the store, and the text. */
    TEXT_PER_TERM = 96,
};

#define NO_HOLDER UINT32_MAX

/* A term in one run. */
typedef struct {
    uint64_t position;
    uint32_t run, number;
    uint32_t next; /* Another holder of the same term. */
} holder;

typedef struct {
    pipeline *pipeline;
    spool *log;
    term_record *heads; /* Each run's next record... */
    keyed *heap;        /* ...and the runs by its hash. */

    /* The distinct terms that the dictionary is about to be asked for. */
    size_t batch_size, count, text_size;
    arena text;
    term *terms;
    uint64_t *hashes;
    term_id *stored;
    uint32_t *owners;
    holder *holders;
    size_t holder_count, holder_capacity;
} matcher;

static trivet_status
settle_term(matcher *m, size_t index, trivet_error *err)
{
    run **runs = m->pipeline->runs;
    const holder *owner = &m->holders[m->owners[index]];
    term_id stored = m->stored[index];
    if (stored == ID_NONE)
        TRY(spool_put(&runs[owner->run]->own_numbers, &owner->number, sizeof owner->number, err));
    for (uint32_t at = m->owners[index]; at != NO_HOLDER; at = m->holders[at].next) {
        const holder *h = &m->holders[at];
        log_entry entry = {m->hashes[index], h->run, h == owner, h->number};
        TRY(stored == ID_NONE ? spool_put(m->log, &entry, sizeof entry, err)
                              : run_put_id(runs[h->run], h->number, stored, err));
    }
    return TRIVET_OK;
}

/* Blank nodes are asked for too, and never found. */
static trivet_status
settle_batch(matcher *m, trivet_error *err)
{
    TRY(watch_check(m->pipeline->watch, err));
    TRY(bulk_find_terms(m->pipeline->writer, m->terms, m->hashes, m->count, m->stored, err));
    for (size_t i = 0; i < m->count; i++)
        TRY(settle_term(m, i, err));
    arena_reset(&m->text);
    m->count = m->text_size = m->holder_count = 0;
    return TRIVET_OK;
}

static bool
saw_it_sooner(const holder *a, const holder *b)
{
    return a->position != b->position ? a->position < b->position : a->run < b->run;
}

/* Finds the record's term among the batch's last, which have its hash, or adds it. */
static trivet_status
find_in_batch(matcher *m, const term_record *record, const char *bytes, size_t *index,
              trivet_error *err)
{
    size_t first = m->count;
    for (; first && m->hashes[first - 1] == record->hash; first--) {
        term wanted = term_record_decode(record, bytes);
        *index = first - 1;
        if (term_equal(&m->terms[*index], &wanted))
            return TRIVET_OK;
    }
    bool full = m->count >= m->batch_size || m->holder_count >= 2 * m->batch_size ||
                m->text_size >= m->batch_size * TEXT_PER_TERM;
    if (full && first == m->count)
        TRY(settle_batch(m, err));
    if (m->count == m->batch_size + COLLISION_ROOM)
        return error_set(err, TRIVET_LIMIT, "more than %d terms have one hash", COLLISION_ROOM);

    span copy =
        arena_span(&m->text, (span){bytes, (size_t)record->text_size + record->suffix_size});
    if (!copy.data)
        return out_of_memory(m->text.budget, err);
    m->text_size += copy.size;
    *index = m->count++;
    m->terms[*index] = term_record_decode(record, copy.data);
    m->hashes[*index] = record->hash;
    m->owners[*index] = NO_HOLDER;
    return TRIVET_OK;
}

static trivet_status
match_record(matcher *m, run *r, trivet_error *err)
{
    const term_record *record = &m->heads[r->index];
    size_t size = (size_t)record->text_size + record->suffix_size, index;
    if (size)
        TRY(spool_fetch(&r->by_hash, err));
    TRY(find_in_batch(m, record, r->by_hash.at, &index, err));
    spool_skip(&r->by_hash, size);

    budget *b = &m->pipeline->budget;
    if (!mem_reserve(b, &m->holders, &m->holder_capacity, m->holder_count + 1))
        return out_of_memory(b, err);
    holder fresh = {r->segments[record->segment].position, r->index, record->number, NO_HOLDER};
    uint32_t *link = &m->owners[index];
    if (*link != NO_HOLDER && saw_it_sooner(&m->holders[*link], &fresh))
        link = &m->holders[*link].next;
    fresh.next = *link;
    *link = (uint32_t)m->holder_count;
    m->holders[m->holder_count++] = fresh;
    return TRIVET_OK;
}

/* A new hash mostly belongs near the bottom, so the hole goes all the way down before the item
 * rises: that takes no branch that could be mispredicted until the last. */
static void
replace_least(keyed *heap, size_t size, keyed item)
{
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += heap[MIN(child + 1, size - 1)].key < heap[child].key;
        heap[at] = heap[child];
    }
    for (; at && item.key < heap[(at - 1) / 2].key; at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = item;
}

static trivet_status
match_terms(matcher *m, trivet_error *err)
{
    pipeline *p = m->pipeline;
    for (size_t i = 0; i < p->run_count; i++) {
        TRY(spool_get(&p->runs[i]->by_hash, &m->heads[i], sizeof(term_record), err));
        m->heap[i] = (keyed){m->heads[i].hash, i};
    }
    sort_keyed(m->heap, m->heap + p->run_count, p->run_count);

    for (size_t left = p->run_count; left;) {
        run *r = p->runs[m->heap[0].value];
        TRY(match_record(m, r, err));
        if (spool_has_more(&r->by_hash)) {
            TRY(spool_get(&r->by_hash, &m->heads[r->index], sizeof(term_record), err));
            __builtin_prefetch(&r->segments[m->heads[r->index].segment]);
            replace_least(m->heap, left, (keyed){m->heads[r->index].hash, r->index});
        } else {
            spool_free(&r->by_hash);
            left--;
            replace_least(m->heap, left, m->heap[left]);
        }
    }
    TRY(settle_batch(m, err));
    for (size_t i = 0; i < p->run_count; i++)
        TRY(spool_finish(&p->runs[i]->own_numbers, err));
    return spool_finish(m->log, err);
}

/* The store reads each block of its text once for a batch, so a batch should be as large as the
 * dictionary, within the memory that the interners have given back. */
static size_t
choose_batch_size(const pipeline *p)
{
    uint64_t stored = 0, read = 0;
    for (id_tag tag = TAG_IRI; tag <= TAG_OTHER; tag++)
        stored += tag == TAG_BLANK ? 0 : dictionary_count(p->txn, tag);
    for (size_t i = 0; i < p->run_count; i++)
        read += p->runs[i]->term_count;
    size_t affordable = p->sizes.work_bytes / BYTES_PER_TERM;
    return MAX(MIN(MIN(stored, read), affordable), SMALLEST_BATCH);
}

trivet_status
pipeline_match_terms(pipeline *p, spool *log, trivet_error *err)
{
    budget *b = &p->budget;
    matcher m = {.pipeline = p, .log = log, .batch_size = choose_batch_size(p), .text.budget = b};
    size_t capacity = m.batch_size + COLLISION_ROOM;
    arena arrays = {.budget = b};
    m.heads = arena_array(&arrays, term_record, p->run_count);
    m.heap = arena_array(&arrays, keyed, 2 * p->run_count);
    m.terms = arena_reserve(&arrays, capacity * sizeof *m.terms);
    m.hashes = arena_reserve(&arrays, capacity * sizeof *m.hashes);
    m.stored = arena_reserve(&arrays, capacity * sizeof *m.stored);
    m.owners = arena_reserve(&arrays, capacity * sizeof *m.owners);

    trivet_status status = arrays.failed ? out_of_memory(b, err) : match_terms(&m, err);
    mem_free(m.holders);
    arena_free(&m.text);
    arena_free(&arrays);
    return status;
}
