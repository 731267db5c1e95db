/* Merges the sorted runs of each order into its index table, several orders at once. */
#include "base/parallel.h"
#include "loaders/bulk/key_coding.h"
#include "loaders/bulk/pipeline.h"

enum { BATCH_KEYS = 1024, KEYS_WORTH_A_THREAD = 10000 };

typedef struct {
    index_key key;
    spool *rest;
} run_head;

typedef struct {
    pipeline *pipeline;
    index_order order;
    run_head *heads, **heap;
    size_t heap_size;
    index_key batch[BATCH_KEYS];
} merger;

static inline bool
comes_before(const run_head *a, const run_head *b)
{
    const term_id *x = a->key.column, *y = b->key.column;
    if (x[0] != y[0])
        return x[0] < y[0];
    if (x[1] != y[1])
        return x[1] < y[1];
    return x[2] != y[2] ? x[2] < y[2] : x[3] < y[3];
}

static inline void
sift_down(run_head **heap, size_t size, size_t at)
{
    run_head *item = heap[at];
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], item))
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static trivet_status
build_heap(merger *m, trivet_error *err)
{
    for (size_t i = 0; i < m->pipeline->run_count; i++) {
        run_head *head = &m->heads[i];
        *head = (run_head){.rest = &m->pipeline->runs[i]->keys[m->order]};
        if (!spool_has_more(head->rest))
            continue;
        TRY(key_read(head->rest, &head->key, err));
        m->heap[m->heap_size++] = head;
    }
    for (size_t at = m->heap_size / 2; at--;)
        sift_down(m->heap, m->heap_size, at);
    return TRIVET_OK;
}

static trivet_status
fill_batch(merger *m, size_t *count, trivet_error *err)
{
    run_head **heap = m->heap;
    size_t filled = 0;
    while (filled < BATCH_KEYS && m->heap_size) {
        run_head *least = heap[0];
        m->batch[filled++] = least->key;
        if (spool_has_more(least->rest)) {
            TRY(key_read(least->rest, &least->key, err));
        } else {
            spool_free(least->rest);
            heap[0] = heap[--m->heap_size];
        }
        sift_down(heap, m->heap_size, 0);
    }
    *count = filled;
    return TRIVET_OK;
}

static trivet_status
merge_order(merger *m, index_order order, trivet_error *err)
{
    m->order = order;
    TRY(build_heap(m, err));
    while (m->heap_size) {
        size_t count;
        TRY(watch_check(m->pipeline->watch, err));
        TRY(fill_batch(m, &count, err));
        TRY(bulk_merge_keys(m->pipeline->writer, order, m->batch, count, err));
    }
    return TRIVET_OK;
}

typedef struct {
    pipeline *pipeline;
    atomic_uint next_order;
} merging;

static trivet_status
merge_some_orders(void *context, unsigned thread, trivet_error *err)
{
    (void)thread;
    merging *shared = context;
    pipeline *p = shared->pipeline;
    merger *m =
        mem_alloc(&p->budget, sizeof *m + p->run_count * (sizeof *m->heads + sizeof *m->heap));
    if (!m)
        return out_of_memory(&p->budget, err);
    m->pipeline = p;
    m->heads = (run_head *)(m + 1);
    m->heap = (run_head **)(m->heads + p->run_count);
    m->heap_size = 0;

    trivet_status status = TRIVET_OK;
    for (unsigned order; (order = shared->next_order++) < ORDER_COUNT;)
        if ((status = merge_order(m, order, err)) != TRIVET_OK)
            shared->next_order = ORDER_COUNT;
    mem_free(m);
    return status;
}

trivet_status
pipeline_merge_runs(pipeline *p, trivet_error *err)
{
    /* Each thread holds a block of every run, in the memory that sorting has given back. */
    size_t affordable =
        p->sizes.threads * p->sizes.run_bytes / (p->run_count * p->sizes.block_size);
    size_t useful = MIN(ORDER_COUNT, 1 + p->quads_read / KEYS_WORTH_A_THREAD);
    size_t threads = MIN(MIN(p->sizes.threads, useful), MAX(affordable, 1));
    merging shared = {.pipeline = p};
    return parallel_run((unsigned)threads, merge_some_orders, &shared, err);
}
