#include "sparql/update/quad_queue.h"

#include <assert.h>

#include "base/huge_pages.h"

/* Writing a run of quads rewrites every block that it touches, so long runs cost the least for each
 * quad. A run gets only a share of the budget, which must also hold the second queue, the
 * evaluation, and the store's sorted copies of the run. */
enum { LONGEST_RUN = 1 << 22, SHORTEST_RUN = 256, BUDGET_SHARE = 16 };

quad_queue
quad_queue_start(const eval_settings *settings)
{
    size_t affordable = budget_available(settings->budget) / BUDGET_SHARE / sizeof(quad);
    size_t limit = settings->spill_bytes ? settings->spill_bytes / sizeof(quad) + 1
                                         : MAX(MIN(affordable, LONGEST_RUN), SHORTEST_RUN);
    return (quad_queue){.settings = settings, .limit = limit};
}

trivet_status
quad_queue_add_all(quad_queue *queue, const quad *quads, size_t count, trivet_error *err)
{
    for (size_t done = 0, part; done < count; done += part, queue->count += part) {
        if (queue->count == queue->limit) {
            TRY(temp_file_append(&queue->spilled, queue->items, queue->count * sizeof *quads, err));
            queue->count = 0;
        }
        part = MIN(count - done, queue->limit - queue->count);
        if (queue->count + part > queue->capacity) {
            if (!mem_reserve(queue->settings->budget, &queue->items, &queue->capacity,
                             queue->count + part))
                return out_of_memory(queue->settings->budget, err);
            advise_huge_pages(queue->items, queue->capacity * sizeof *quads);
        }
        memcpy(queue->items + queue->count, quads + done, part * sizeof *quads);
    }
    return TRIVET_OK;
}

trivet_status
quad_queue_add(quad_queue *queue, quad q, trivet_error *err)
{
    return quad_queue_add_all(queue, &q, 1, err);
}

/* `run` holds the quads that are in memory, and is then used for those on disk. */
static trivet_status
hand_over(const quad_queue *queue, quad *run, quad_consumer consume, void *context,
          trivet_error *err)
{
    if (queue->count)
        TRY(consume(context, run, queue->count, err));
    size_t run_size = queue->limit * sizeof(quad);
    assert(!queue->spilled.size || queue->spilled.size % run_size == 0);
    for (uint64_t offset = 0; offset < queue->spilled.size; offset += run_size) {
        TRY(watch_check(queue->settings->watch, err));
        TRY(temp_file_read(&queue->spilled, offset, run, run_size, err));
        TRY(consume(context, run, queue->limit, err));
    }
    return TRIVET_OK;
}

trivet_status
quad_queue_drain(quad_queue *queue, quad_consumer consume, void *context, trivet_error *err)
{
    TRY(hand_over(queue, queue->items, consume, context, err));
    quad_queue_clear(queue);
    return TRIVET_OK;
}

trivet_status
quad_queue_read(const quad_queue *queue, quad_consumer consume, void *context, trivet_error *err)
{
    if (!quad_queue_size(queue))
        return TRIVET_OK;
    quad *run =
        mem_alloc(queue->settings->budget, MIN(quad_queue_size(queue), queue->limit) * sizeof *run);
    if (!run)
        return out_of_memory(queue->settings->budget, err);
    advise_huge_pages(run, queue->count * sizeof *run);
    memcpy(run, queue->items, queue->count * sizeof *run);
    trivet_status status = hand_over(queue, run, consume, context, err);
    mem_free(run);
    return status;
}

trivet_status
quad_queue_read_in_place(quad_queue *queue, quad_consumer consume, void *context, trivet_error *err)
{
    return queue->spilled.size ? quad_queue_read(queue, consume, context, err)
                               : hand_over(queue, queue->items, consume, context, err);
}

void
quad_queue_clear(quad_queue *queue)
{
    queue->count = 0;
    temp_file_close(&queue->spilled);
}

void
quad_queue_free(quad_queue *queue)
{
    mem_free(queue->items);
    temp_file_close(&queue->spilled);
}
