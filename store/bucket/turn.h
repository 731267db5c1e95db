/* A write session's turn at the head.
 *
 * Work that cannot be repeated, or takes long, would lose every race to small commits. So it puts a
 * claim into the head and renews it from a thread, and other writers wait. They stop waiting for a
 * head that has not changed in ten seconds by their own clock. A claim is only a courtesy: what
 * keeps commits in order is the conditional PUT. */
#ifndef STORE_BUCKET_TURN_H
#define STORE_BUCKET_TURN_H

#include "store/bucket/head_tracker.h"

/* Start zeroed. A process has one turn at a time for each tracker. */
typedef struct {
    head_tracker *tracker;
    bucket_head *head; /* The next to be replaced. The thread owns it while it runs. */
    uint64_t claim;
    bool renewing;
    pthread_t renewer;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    bool stopping;
} write_turn;

/* Waits while another writer has a claim, and gives the latest head for the caller to release. */
trivet_status turn_begin(write_turn *turn, head_tracker *tracker, bool with_claim,
                         const block_store_options *options, const watch *w, bucket_head **out,
                         trivet_error *err);
/* As head_replace. The serial number, the receipts and the claim are filled in here. */
trivet_status turn_commit(write_turn *turn, const head_contents *next, trivet_error *err);
/* Withdraws a claim that is left. Follows turn_begin, whatever that returned. */
void turn_end(write_turn *turn);

#endif
