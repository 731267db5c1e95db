/* Quads that wait to be written: in memory up to a share of the budget, and on disk past it. */
#ifndef SPARQL_UPDATE_QUAD_QUEUE_H
#define SPARQL_UPDATE_QUAD_QUEUE_H

#include "base/temp_file.h"
#include "sparql/exec/solutions.h"

typedef struct {
    const eval_settings *settings;
    quad *items;
    size_t count, capacity, limit;
    temp_file spilled; /* Runs of `limit` quads. */
} quad_queue;

quad_queue quad_queue_start(const eval_settings *settings);
trivet_status quad_queue_add(quad_queue *queue, quad q, trivet_error *err);
trivet_status quad_queue_add_all(quad_queue *queue, const quad *quads, size_t count,
                                 trivet_error *err);

static inline uint64_t
quad_queue_size(const quad_queue *queue)
{
    return queue->count + queue->spilled.size / sizeof(quad);
}

/* A consumer may overwrite the quads that it is given. */
typedef trivet_status (*quad_consumer)(void *context, quad *quads, size_t count, trivet_error *err);

/* Hands over all the quads, in runs and in no particular order, and leaves the queue empty. */
trivet_status quad_queue_drain(quad_queue *queue, quad_consumer consume, void *context,
                               trivet_error *err);
/* The same, but the queue keeps them. */
trivet_status quad_queue_read(const quad_queue *queue, quad_consumer consume, void *context,
                              trivet_error *err);
/* A quicker quad_queue_read, for a consumer that at most changes their order. */
trivet_status quad_queue_read_in_place(quad_queue *queue, quad_consumer consume, void *context,
                                       trivet_error *err);
void quad_queue_clear(quad_queue *queue);
void quad_queue_free(quad_queue *queue);

#endif
