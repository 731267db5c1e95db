#include "api/group_commit.h"

#include <assert.h>

#include "base/timed_wait.h"

/* A group takes no more writes once it is this old, and none of them may run for longer. */
#define GROUP_SECONDS 0.025
#define POLL_SECONDS 0.02

/* After losing so many races to other machines, a write asks them to wait. */
enum { OPTIMISTIC_ATTEMPTS = 3 };

typedef struct queued_write {
    TAILQ_ENTRY(queued_write) link;
    write_action action;
    void *context;
    const watch *watch;
    trivet_error *err;
    pthread_cond_t wake;

    bool in_group; /* It cannot leave the queue now. */
    bool must_lead;
    bool done;
    unsigned conflicts;
    trivet_status status;
} queued_write;

void
write_queue_init(write_queue *q, store *s, void (*on_wait)(void *), void *context)
{
    *q = (write_queue){s, on_wait, context, .mutex = PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&q->writes);
}

/* Returns the write after `last` if that can join the group, and otherwise NULL. */
static queued_write *
admit_next(write_queue *q, queued_write *last)
{
    pthread_mutex_lock(&q->mutex);
    queued_write *next = TAILQ_NEXT(last, link);
    if (next && next->must_lead)
        next = NULL;
    if (next)
        next->in_group = true;
    pthread_mutex_unlock(&q->mutex);
    return next;
}

/* Returns false if the group has to be run again, without the write that spoiled it. */
static bool
run_followers(write_queue *q, queued_write *leader, txn *t, double deadline)
{
    for (queued_write *w = leader; clock_seconds() < deadline && (w = admit_next(q, w));) {
        watch brief = {.interrupt = w->watch->interrupt, .limit = GROUP_SECONDS};
        watch_resume(&brief);
        if (w->action(w->context, t, &brief, w->err) != TRIVET_OK) {
            w->must_lead = true;
            return false;
        }
    }
    return true;
}

/* Returns false if the group has to be run again. Otherwise the leader's status is the group's. */
static bool
run_group(write_queue *q, queued_write *leader)
{
    txn *t;
    leader->status = (leader->conflicts < OPTIMISTIC_ATTEMPTS
                          ? txn_begin_optimistic_write
                          : txn_begin_write)(q->store, leader->watch, &t, leader->err);
    if (leader->status != TRIVET_OK)
        return true;
    double deadline = clock_seconds() + GROUP_SECONDS;
    leader->status = leader->action(leader->context, t, leader->watch, leader->err);
    bool whole = leader->status != TRIVET_OK || run_followers(q, leader, t, deadline);
    if (whole && leader->status == TRIVET_OK)
        leader->status = txn_commit(t, leader->err);
    txn_free(t);
    leader->conflicts += leader->status == TRIVET_CONFLICT;
    return whole && leader->status != TRIVET_CONFLICT;
}

/* The next three functions are called with the mutex held. */

static void
leave_queue(write_queue *q, queued_write *w, trivet_status status)
{
    TAILQ_REMOVE(&q->writes, w, link);
    w->done = true;
    w->status = status;
    pthread_cond_signal(&w->wake);
}

static void
lead(write_queue *q, queued_write *leader)
{
    pthread_mutex_unlock(&q->mutex);
    bool whole = run_group(q, leader);
    pthread_mutex_lock(&q->mutex);
    for (queued_write *w = TAILQ_NEXT(leader, link), *next; w && w->in_group; w = next) {
        next = TAILQ_NEXT(w, link);
        w->in_group = false;
        if (whole && leader->status != TRIVET_OK)
            *w->err = *leader->err;
        if (whole)
            leave_queue(q, w, leader->status);
    }
    if (whole)
        leave_queue(q, leader, leader->status);
}

static void
follow(write_queue *q, queued_write *self)
{
    trivet_status status = self->in_group ? TRIVET_OK : watch_check(self->watch, self->err);
    if (status == TRIVET_OK)
        timed_wait(&self->wake, &q->mutex, POLL_SECONDS);
    else
        leave_queue(q, self, status);
}

trivet_status
write_queue_commit(write_queue *q, write_action action, void *context, const watch *w, bool *led,
                   trivet_error *err)
{
    queued_write self = {.action = action,
                         .context = context,
                         .watch = w,
                         .err = err,
                         .wake = PTHREAD_COND_INITIALIZER};
    pthread_mutex_lock(&q->mutex);
    TAILQ_INSERT_TAIL(&q->writes, &self, link);
    if (q->on_wait && TAILQ_FIRST(&q->writes) != &self) {
        pthread_mutex_unlock(&q->mutex);
        q->on_wait(q->context);
        pthread_mutex_lock(&q->mutex);
    }
    for (*led = false; !self.done;) {
        *led = TAILQ_FIRST(&q->writes) == &self;
        (*led ? lead : follow)(q, &self);
    }
    assert(!self.in_group);
    if (*led && !TAILQ_EMPTY(&q->writes))
        pthread_cond_signal(&TAILQ_FIRST(&q->writes)->wake);
    pthread_mutex_unlock(&q->mutex);
    pthread_cond_destroy(&self.wake);
    return self.status;
}
