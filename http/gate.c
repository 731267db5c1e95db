/* A slot that is given up goes straight to the first waiter, so none is free while any waits. */
#include "http/gate.h"

#include "http/pause.h"

/* An interrupt cannot wake a thread, so a waiter looks at its own this often. */
#define GLANCE_SECONDS 0.05

typedef struct gate_waiter {
    pthread_cond_t wake;
    bool admitted;
    TAILQ_ENTRY(gate_waiter) link;
} gate_waiter;

void
gate_init(gate *g, unsigned slots, unsigned queue_limit)
{
    *g = (gate){.lock = PTHREAD_MUTEX_INITIALIZER, .slots = slots, .queue_limit = queue_limit};
    TAILQ_INIT(&g->queue);
}

void
gate_destroy(gate *g)
{
    pthread_mutex_destroy(&g->lock);
}

static void
dequeue(gate *g, gate_waiter *waiter)
{
    TAILQ_REMOVE(&g->queue, waiter, link);
    g->load.waiting--;
}

static trivet_status
wait_in_queue(gate *g, watch patience, trivet_error *err)
{
    gate_waiter waiter = {.wake = PTHREAD_COND_INITIALIZER};
    TAILQ_INSERT_TAIL(&g->queue, &waiter, link);
    g->load.waiting++;
    watch_resume(&patience);

    trivet_status status = TRIVET_OK;
    while (!waiter.admitted && (status = watch_check(&patience, err)) == TRIVET_OK)
        pause_for_signal(&waiter.wake, &g->lock, GLANCE_SECONDS);
    if (!waiter.admitted)
        dequeue(g, &waiter);
    pthread_cond_destroy(&waiter.wake);
    if (status == TRIVET_TIMEOUT)
        return error_set(err, TRIVET_LIMIT, "the server is busy: no turn came in %g s",
                         patience.limit);
    return status;
}

static trivet_status
enter(gate *g, watch patience, bool may_refuse, trivet_error *err)
{
    trivet_status status = TRIVET_OK;
    pthread_mutex_lock(&g->lock);
    if (g->load.running < g->slots)
        g->load.running++;
    else if (may_refuse && g->load.waiting >= g->queue_limit)
        status = error_set(err, TRIVET_LIMIT, "the server is busy: %u running and %u waiting",
                           g->load.running, g->load.waiting);
    else
        status = wait_in_queue(g, patience, err);
    pthread_mutex_unlock(&g->lock);
    return status;
}

trivet_status
gate_enter(gate *g, double patience, const trivet_interrupt *interrupt, trivet_error *err)
{
    return enter(g, (watch){.interrupt = interrupt, .limit = patience}, true, err);
}

trivet_status
gate_reenter(gate *g, const trivet_interrupt *interrupt, trivet_error *err)
{
    return enter(g, (watch){.interrupt = interrupt}, false, err);
}

void
gate_leave(gate *g)
{
    pthread_mutex_lock(&g->lock);
    gate_waiter *next = TAILQ_FIRST(&g->queue);
    if (next) {
        dequeue(g, next);
        next->admitted = true;
        pthread_cond_signal(&next->wake);
    } else {
        g->load.running--;
    }
    pthread_mutex_unlock(&g->lock);
}

gate_load
gate_get_load(gate *g)
{
    pthread_mutex_lock(&g->lock);
    gate_load load = g->load;
    pthread_mutex_unlock(&g->lock);
    return load;
}
