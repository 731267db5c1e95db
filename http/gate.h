/* A number of slots, handed out in order of arrival, with a bounded queue for them. */
#ifndef HTTP_GATE_H
#define HTTP_GATE_H

#include <pthread.h>
#include <sys/queue.h>

#include "base/watch.h"

typedef struct {
    unsigned running, waiting;
} gate_load;

typedef struct {
    pthread_mutex_t lock;
    unsigned slots, queue_limit;
    gate_load load;
    TAILQ_HEAD(, gate_waiter) queue;
} gate;

void gate_init(gate *g, unsigned slots, unsigned queue_limit);
void gate_destroy(gate *g);

/* Takes a slot. TRIVET_LIMIT if the queue is full, or no slot came free in `patience` seconds
 * (0: any time). */
trivet_status gate_enter(gate *g, double patience, const trivet_interrupt *interrupt,
                         trivet_error *err);
/* The same for work that was let in before and cannot be turned away now. */
trivet_status gate_reenter(gate *g, const trivet_interrupt *interrupt, trivet_error *err);
void gate_leave(gate *g);
gate_load gate_get_load(gate *g);

#endif
