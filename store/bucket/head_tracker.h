/* Reading and replacing a store's head.
 *
 * 1. A head is only put on condition that its predecessor is still there. So the heads form one
 *    chain, and a PUT that is repeated or arrives late is applied at most once.
 * 2. A PUT without a clear success is looked for among the receipts of the latest head. Even 412
 *    proves nothing, as it may answer a repeat of a PUT that was applied. */
#ifndef STORE_BUCKET_HEAD_TRACKER_H
#define STORE_BUCKET_HEAD_TRACKER_H

#include "store/bucket/head.h"

/* Set `client` and `mutex`, and zero the others. */
typedef struct {
    bucket_client *client;
    uint64_t writer;     /* For receipts. */
    uint64_t last_claim; /* Its own, which it need not wait for. */

    pthread_mutex_t mutex; /* Guards the rest. */
    bucket_head *newest;
    double first_seen;   /* When `newest` became known. */
    double confirmed_at; /* No commit before this time is missing from it. */
} head_tracker;

/* Gives a head with every commit until `staleness` seconds ago, for the caller to release.
 * TRIVET_NOT_FOUND says that no head has ever been seen. */
trivet_status head_fetch(head_tracker *tracker, double staleness, const watch *w, bucket_head **out,
                         trivet_error *err);
/* The newest that is known, without asking; NULL if there is none. */
bucket_head *head_newest(head_tracker *tracker);
/* For how many seconds this has been known as the newest head. */
double head_age(head_tracker *tracker, const bucket_head *head);

/* Puts `next` in place of *base, or of nothing if that is NULL; one thread at a time. On success,
 * *base becomes the new head. TRIVET_CONFLICT says that the PUT never will be applied. */
trivet_status head_replace(head_tracker *tracker, bucket_head **base, const head_contents *next,
                           trivet_error *err);

/* Refuses a server that ignores the conditions of a PUT. */
trivet_status require_conditional_writes(bucket_client *client, const watch *w, trivet_error *err);

#endif
