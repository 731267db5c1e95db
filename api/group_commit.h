/* Group commit: small writes that arrive together share one transaction, and so one sync.
 *
 * The writes of a group run one after another, so each sees those before it, and none is answered
 * before all are durable. The first write's thread runs them all. If a later one fails or is slow,
 * the transaction is rolled back, the writes before it run again without it, and it starts the next
 * group. So a write only ever fails on committed data, and takes no other down with it. A group
 * that loses the race for a bucket's head runs again too. */
#ifndef API_GROUP_COMMIT_H
#define API_GROUP_COMMIT_H

#include <pthread.h>
#include <sys/queue.h>

#include "store/store.h"

/* May be called more than once, from any thread, and must have no effect outside the transaction.
 * It may leave deferred changes. */
typedef trivet_status (*write_action)(void *context, txn *t, const watch *w, trivet_error *err);

typedef struct {
    store *store;
    void (*on_wait)(void *context); /* May be NULL. */
    void *context;
    pthread_mutex_t mutex;
    TAILQ_HEAD(, queued_write) writes; /* The first is the leader's. */
} write_queue;

void write_queue_init(write_queue *q, store *s, void (*on_wait)(void *), void *context);
/* Returns once the write has been committed, or has failed and changed nothing. *led says whether
 * this call made the commit. */
trivet_status write_queue_commit(write_queue *q, write_action action, void *context, const watch *w,
                                 bool *led, trivet_error *err);

#endif
