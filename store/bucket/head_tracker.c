#include "store/bucket/head_tracker.h"

#include "base/random_id.h"

#define PROBE_NAME "probe"

bucket_head *
head_newest(head_tracker *tracker)
{
    pthread_mutex_lock(&tracker->mutex);
    bucket_head *newest = head_retain(tracker->newest);
    pthread_mutex_unlock(&tracker->mutex);
    return newest;
}

double
head_age(head_tracker *tracker, const bucket_head *head)
{
    pthread_mutex_lock(&tracker->mutex);
    bool newest = tracker->newest->contents.serial == head->contents.serial;
    double age = newest ? clock_seconds() - tracker->first_seen : 0;
    pthread_mutex_unlock(&tracker->mutex);
    return age;
}

/* The head was the store's at some time after `asked_at`. Answers may come out of order. */
static void
record(head_tracker *tracker, bucket_head *head, double asked_at)
{
    pthread_mutex_lock(&tracker->mutex);
    bucket_head *old = tracker->newest;
    if (!old || head->contents.serial > old->contents.serial)
        tracker->first_seen = clock_seconds();
    if (!old || head->contents.serial >= old->contents.serial) {
        tracker->newest = head_retain(head);
        head_release(old);
    }
    tracker->confirmed_at = MAX(tracker->confirmed_at, asked_at);
    pthread_mutex_unlock(&tracker->mutex);
}

/* Reading */

static trivet_status
interpret(const bucket_client *client, object_request *r, bucket_head *known, bucket_head **out,
          trivet_error *err)
{
    if (r->status_code == HTTP_NOT_FOUND)
        return known ? store_replaced(client->name, err)
                     : error_set(err, TRIVET_NOT_FOUND, "there is no store at %s", client->name);
    if (r->status_code == HTTP_NOT_MODIFIED) {
        *out = head_retain(known);
        return TRIVET_OK;
    }
    bucket_head *head;
    TRY(head_decode(&r->response, client->name, &head, err));
    memcpy(head->etag, r->etag, sizeof head->etag);
    if (known && (head->contents.origin != known->contents.origin ||
                  head->contents.serial < known->contents.serial)) {
        head_release(head);
        return store_replaced(client->name, err);
    }
    *out = head;
    return TRIVET_OK;
}

static trivet_status
ask_for_head(head_tracker *tracker, bucket_head *known, const watch *w, bucket_head **out,
             trivet_error *err)
{
    double asked_at = clock_seconds();
    object_request r = {.name = HEAD_NAME,
                        .if_none_match = known && *known->etag ? known->etag : NULL};
    trivet_status status = client_send(tracker->client, &r, 1, w, err);
    if (status == TRIVET_OK)
        status = interpret(tracker->client, &r, known, out, err);
    buffer_free(&r.response);
    if (status == TRIVET_OK)
        record(tracker, *out, asked_at);
    return status;
}

trivet_status
head_fetch(head_tracker *tracker, double staleness, const watch *w, bucket_head **out,
           trivet_error *err)
{
    pthread_mutex_lock(&tracker->mutex);
    bucket_head *known = head_retain(tracker->newest);
    bool fresh = known && clock_seconds() - tracker->confirmed_at < staleness;
    pthread_mutex_unlock(&tracker->mutex);
    if (fresh) {
        *out = known;
        return TRIVET_OK;
    }
    trivet_status status = ask_for_head(tracker, known, w, out, err);
    head_release(known);
    return status;
}

/* Replacing */

/* PUT_UNKNOWN also stands for a PUT that has not been applied, but may still be on its way. */
static put_outcome
find_out(head_tracker *tracker, receipt attempt)
{
    bucket_head *latest;
    trivet_error ignored;
    if (head_fetch(tracker, 0, NULL, &latest, &ignored) != TRIVET_OK)
        return PUT_UNKNOWN;
    put_outcome outcome = latest->contents.serial < attempt.serial
                              ? PUT_UNKNOWN
                              : head_trace(&latest->contents, attempt);
    head_release(latest);
    return outcome;
}

static trivet_status
report_conflict(bucket_client *client, trivet_error *err)
{
    client->traffic.conflicts++;
    return error_set(err, TRIVET_CONFLICT,
                     "another writer changed %s first, so nothing was written; try again",
                     client->name);
}

static trivet_status
report_unknown(const bucket_client *client, bool is_claim, trivet_status sent, trivet_error *err)
{
    trivet_error cause = {.message = "its head does not tell"};
    if (sent != TRIVET_OK)
        cause = *err;
    if (is_claim)
        return error_set(err, TRIVET_IO, "cannot start writing to %s: %.250s", client->name,
                         cause.message);
    return error_set(err, TRIVET_IO, "the commit to %s may or may not have been applied: %.250s",
                     client->name, cause.message);
}

static trivet_status
put_head(head_tracker *tracker, const bucket_head *base, bucket_head *next, trivet_error *err)
{
    bucket_client *client = tracker->client;
    double asked_at = clock_seconds();
    object_request r = {.method = OBJECT_PUT,
                        .name = HEAD_NAME,
                        .if_match = base ? base->etag : NULL,
                        .if_none_match = base ? NULL : "*",
                        .body = buffer_span(&next->encoded),
                        .urgent = next->contents.claim};
    trivet_status sent = client_send(client, &r, 1, NULL, err);
    buffer_free(&r.response);
    if (sent == TRIVET_OK && r.status_code / 100 == 2) {
        memcpy(next->etag, r.etag, sizeof next->etag);
        record(tracker, next, asked_at);
        return TRIVET_OK;
    }
    if (sent != TRIVET_OK && !r.maybe_applied)
        return sent;
    switch (find_out(tracker, next->contents.receipts[0])) {
    case PUT_APPLIED:
        return TRIVET_OK;
    case PUT_NOT_APPLIED:
        return report_conflict(client, err);
    default:
        /* If that PUT lands later, its receipt must not pass for that of the next. */
        tracker->writer = 0;
        return report_unknown(client, next->contents.claim, sent, err);
    }
}

/* A head whose PUT got no answer has no ETag until it is read back. */
static trivet_status
learn_etag(head_tracker *tracker, bucket_head **base, trivet_error *err)
{
    bucket_head *latest;
    TRY(head_fetch(tracker, 0, NULL, &latest, err));
    if (latest->contents.serial != (*base)->contents.serial) {
        head_release(latest);
        return report_conflict(tracker->client, err);
    }
    head_release(*base);
    *base = latest;
    return *latest->etag
               ? TRIVET_OK
               : error_set(err, TRIVET_UNSUPPORTED, "cannot write to %s: the server gives no ETag",
                           tracker->client->name);
}

trivet_status
head_replace(head_tracker *tracker, bucket_head **base, const head_contents *contents,
             trivet_error *err)
{
    if (!tracker->writer)
        TRY(random_id(&tracker->writer, err));
    head_contents signed_contents = *contents;
    head_sign(&signed_contents, tracker->writer);
    buffer encoded = {.budget = tracker->client->budget};
    head_encode(&signed_contents, &encoded);
    bucket_head *next;
    TRY(head_decode(&encoded, tracker->client->name, &next, err));
    trivet_status status = *base && !*(*base)->etag ? learn_etag(tracker, base, err) : TRIVET_OK;
    if (status == TRIVET_OK)
        status = put_head(tracker, *base, next, err);
    head_release(status == TRIVET_OK ? *base : next);
    if (status == TRIVET_OK)
        *base = next;
    return status;
}

static trivet_status
probe(bucket_client *client, object_request r, const watch *w, bool *refused, trivet_error *err)
{
    r.method = OBJECT_PUT;
    r.body = SPAN("Tests conditional writes.\n");
    trivet_status status = client_send(client, &r, 1, w, err);
    buffer_free(&r.response);
    *refused = r.status_code == HTTP_PRECONDITION_FAILED;
    return status;
}

trivet_status
require_conditional_writes(bucket_client *client, const watch *w, trivet_error *err)
{
    const object_request if_absent = {.name = PROBE_NAME, .if_none_match = "*"},
                         if_other = {.name = PROBE_NAME,
                                     .if_match = "\"00000000000000000000000000000000\""};
    bool refused;
    TRY(probe(client, if_absent, w, &refused, err));
    if (!refused) /* That may have created the object. */
        TRY(probe(client, if_absent, w, &refused, err));
    if (refused)
        TRY(probe(client, if_other, w, &refused, err));
    return refused ? TRIVET_OK
                   : error_set(err, TRIVET_UNSUPPORTED,
                               "cannot write to %s: the server ignores conditional writes, so "
                               "commits could be lost",
                               client->name);
}
