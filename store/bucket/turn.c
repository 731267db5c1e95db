#include "store/bucket/turn.h"

#include "base/parallel.h"
#include "base/random_id.h"
#include "base/timed_wait.h"

enum { CLAIM_SECONDS = 10, RENEWAL_SECONDS = 2, POLL_DOUBLINGS_MAX = 4 };

/* Moves on to a later head with the same claim, which a renewal with an unknown outcome has put. */
static bool
catch_up(write_turn *turn)
{
    bucket_head *newest = head_newest(turn->tracker);
    bool own = turn->claim && newest->contents.claim == turn->claim &&
               newest->contents.serial > turn->head->contents.serial;
    head_release(own ? turn->head : newest);
    if (own)
        turn->head = newest;
    return own;
}

/* NULL contents stay as they are. */
static trivet_status
put_with_claim(write_turn *turn, const head_contents *contents, uint64_t claim, trivet_error *err)
{
    trivet_status status;
    do {
        const head_contents *base = &turn->head->contents;
        head_contents next = contents ? *contents : *base;
        next.claim = claim;
        next.serial = base->serial;
        next.receipt_count = base->receipt_count;
        memcpy(next.receipts, base->receipts, sizeof next.receipts);
        status = head_replace(turn->tracker, &turn->head, &next, err);
    } while (status == TRIVET_CONFLICT && catch_up(turn));
    return status;
}

static void *
keep_renewing(void *context)
{
    write_turn *turn = context;
    trivet_error ignored; /* The commit will meet the same fault. */
    pthread_mutex_lock(&turn->mutex);
    for (bool lost = false; !turn->stopping && !lost;) {
        timed_wait(&turn->wake, &turn->mutex, RENEWAL_SECONDS);
        if (turn->stopping)
            break;
        pthread_mutex_unlock(&turn->mutex);
        lost = put_with_claim(turn, NULL, turn->claim, &ignored) == TRIVET_CONFLICT;
        pthread_mutex_lock(&turn->mutex);
    }
    pthread_mutex_unlock(&turn->mutex);
    return NULL;
}

static void
stop_renewing(write_turn *turn)
{
    if (!turn->renewing)
        return;
    pthread_mutex_lock(&turn->mutex);
    turn->stopping = true;
    pthread_cond_signal(&turn->wake);
    pthread_mutex_unlock(&turn->mutex);
    pthread_join(turn->renewer, NULL);
    turn->renewing = false;
}

static trivet_status
await_unclaimed(write_turn *turn, const block_store_options *options, const watch *w, bool *waited,
                trivet_error *err)
{
    for (unsigned polls = 0;; polls++) {
        head_release(turn->head);
        turn->head = NULL;
        double asked_at = clock_seconds();
        TRY(head_fetch(turn->tracker, 0, w, &turn->head, err));
        /* The time that the answer took is no proof that the claim has lapsed. */
        double unchanged_for = head_age(turn->tracker, turn->head) - (clock_seconds() - asked_at);
        uint64_t claim = turn->head->contents.claim;
        if (!claim || claim == turn->tracker->last_claim || unchanged_for > CLAIM_SECONDS)
            return TRIVET_OK;
        if (!*waited && options->on_wait)
            options->on_wait(options->context);
        *waited = true;
        TRY(back_off(MIN(polls, POLL_DOUBLINGS_MAX), w, err));
    }
}

trivet_status
turn_begin(write_turn *turn, head_tracker *tracker, bool with_claim,
           const block_store_options *options, const watch *w, bucket_head **out, trivet_error *err)
{
    *turn = (write_turn){
        .tracker = tracker, .mutex = PTHREAD_MUTEX_INITIALIZER, .wake = PTHREAD_COND_INITIALIZER};
    if (with_claim)
        TRY(random_id(&turn->claim, err));
    trivet_status status;
    bool waited = false;
    do {
        TRY(await_unclaimed(turn, options, w, &waited, err));
        status = with_claim ? put_with_claim(turn, NULL, turn->claim, err) : TRIVET_OK;
    } while (status == TRIVET_CONFLICT);
    if (with_claim)
        tracker->last_claim = turn->claim;
    TRY(status);
    *out = head_retain(turn->head);
    if (with_claim && !(turn->renewing = thread_start(&turn->renewer, keep_renewing, turn)))
        return out_of_memory(NULL, err);
    return TRIVET_OK;
}

trivet_status
turn_commit(write_turn *turn, const head_contents *next, trivet_error *err)
{
    stop_renewing(turn);
    trivet_status status = put_with_claim(turn, next, 0, err);
    if (status == TRIVET_CONFLICT)
        turn->claim = 0;
    return status;
}

void
turn_end(write_turn *turn)
{
    stop_renewing(turn);
    trivet_error ignored; /* The claim will lapse. */
    if (turn->claim && turn->head && turn->head->contents.claim == turn->claim)
        put_with_claim(turn, NULL, 0, &ignored);
    head_release(turn->head);
    pthread_cond_destroy(&turn->wake);
}
