/* Merges the sorted runs of each order into its index table, several orders at once. */
#include "base/parallel.h"
#include "loaders/bulk/key_coding.h"
#include "loaders/bulk/pipeline.h"

enum { BATCH_KEYS = 1024, KEYS_WORTH_A_THREAD = 10000 };

typedef struct {
    spool *rest;
    const index_key *end;
    key_packet packet;
} run_head;

/* A run's least key. */
typedef struct {
    const index_key *key;
    run_head *run;
} heap_item;

typedef struct {
    pipeline *pipeline;
    run_head *heads;
    heap_item *heap;
    size_t heap_size;
    index_key batch[BATCH_KEYS + PACKET_KEYS];
} merger;

static inline void
sift_down(heap_item *heap, size_t size, size_t at, heap_item item)
{
    for (size_t child; (child = 2 * at + 1) < size; at = child) {
        child += child + 1 < size && key_less(heap[child + 1].key, heap[child].key);
        if (!key_less(heap[child].key, item.key))
            break;
        heap[at] = heap[child];
    }
    heap[at] = item;
}

static trivet_status
read_packet(heap_item *item, trivet_error *err)
{
    run_head *head = item->run;
    TRY(key_packet_read(head->rest, &head->packet, err));
    item->key = head->packet.keys;
    head->end = item->key + head->packet.count;
    return TRIVET_OK;
}

static trivet_status
build_heap(merger *m, index_order order, trivet_error *err)
{
    for (size_t i = 0; i < m->pipeline->run_count; i++) {
        m->heads[i].rest = &m->pipeline->runs[i]->keys[order];
        m->heap[m->heap_size].run = &m->heads[i];
        if (spool_has_more(m->heads[i].rest))
            TRY(read_packet(&m->heap[m->heap_size++], err));
    }
    for (size_t at = m->heap_size / 2; at--;)
        sift_down(m->heap, m->heap_size, at, m->heap[at]);
    return TRIVET_OK;
}

/* Ids follow the input, so one run mostly stays the least for many keys. Those are copied without
 * a visit to the heap. */
static trivet_status
fill_batch(merger *m, size_t *count, trivet_error *err)
{
    heap_item *heap = m->heap;
    index_key *out = m->batch;
    while (out < m->batch + BATCH_KEYS && m->heap_size) {
        heap_item least = heap[0];
        const index_key *end = least.run->end, *bound = m->heap_size > 1 ? heap[1].key : end - 1;
        if (m->heap_size > 2 && key_less(heap[2].key, bound))
            bound = heap[2].key;
        do
            *out++ = *least.key++;
        while (least.key < end && !key_less(bound, least.key));

        if (least.key == end && spool_has_more(least.run->rest)) {
            TRY(read_packet(&least, err));
        } else if (least.key == end) {
            spool_free(least.run->rest);
            least = heap[--m->heap_size];
        }
        sift_down(heap, m->heap_size, 0, least);
    }
    *count = (size_t)(out - m->batch);
    return TRIVET_OK;
}

static trivet_status
merge_order(merger *m, index_order order, trivet_error *err)
{
    TRY(build_heap(m, order, err));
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
    m->heap = (heap_item *)(m->heads + p->run_count);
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
        p->sizes.work_bytes / (p->run_count * (p->sizes.block_size + sizeof(run_head)));
    size_t useful = MIN(ORDER_COUNT, 1 + p->quads_read / KEYS_WORTH_A_THREAD);
    size_t threads = MIN(MIN(p->sizes.threads, useful), MAX(affordable, 1));
    merging shared = {.pipeline = p};
    return parallel_run((unsigned)threads, merge_some_orders, &shared, err);
}
