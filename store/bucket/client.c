#include "store/bucket/client.h"

#include <inttypes.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <stdio.h>
#include <unistd.h>

#include "base/http_client.h"
#include "base/random_id.h"
#include "store/bucket/refusals.h"

enum {
    PARALLEL_MAX = 16,
    ATTEMPTS_MAX = 10,
    RETRY_SECONDS_MAX = 60, /* No attempt starts later than this after the first. */
    STALL_SECONDS = 15,
    URGENT_STALL_SECONDS = 5,
    POLL_MILLISECONDS = 50, /* How soon a cancellation is noticed. */
    FIRST_BACKOFF_MICROSECONDS = 20000,
    BACKOFF_DOUBLINGS_MAX = 7,
    RESPONSE_BYTES_MAX = 1 << 30, /* A pack with the longest term. */
};

/* One request while it is sent, and sent again. */
typedef struct {
    object_request *request;
    CURL *handle;
    struct curl_slist *headers;
    CURLcode result;
    unsigned times_sent; /* In this attempt: libcurl itself repeats on a connection that died. */
    bool settled;
} transfer;

trivet_status
back_off(unsigned attempt, const watch *w, trivet_error *err)
{
    uint64_t chance, bound = FIRST_BACKOFF_MICROSECONDS << MIN(attempt, BACKOFF_DOUBLINGS_MAX);
    TRY(random_id(&chance, err));
    for (uint64_t left = bound / 2 + chance % (bound / 2), step; left; left -= step) {
        TRY(watch_check(w, err));
        usleep((useconds_t)(step = MIN(left, POLL_MILLISECONDS * 1000)));
    }
    return TRIVET_OK;
}

/* Preparing */

static size_t
receive(char *data, size_t item_size, size_t count, void *context)
{
    buffer *response = context;
    if (response->size + item_size * count > RESPONSE_BYTES_MAX)
        return 0;
    buffer_append(response, data, item_size * count);
    return response->failed ? 0 : item_size * count;
}

static int
count_sending(void *context, char *server, char *own, int server_port, int own_port)
{
    (void)server, (void)own, (void)server_port, (void)own_port;
    ((transfer *)context)->times_sent++;
    return CURL_PREREQFUNC_OK;
}

/* Adds nothing for a NULL value. This and the next two return false without memory. */
static bool
add_header(transfer *t, const char *start, const char *value)
{
    if (!value)
        return true;
    buffer line = {0};
    buffer_printf(&line, "%s%s", start, value);
    struct curl_slist *longer =
        buffer_string(&line) ? curl_slist_append(t->headers, line.data) : NULL;
    buffer_free(&line);
    if (longer)
        t->headers = longer;
    return longer;
}

/* The signature covers the body's hash, so the server refuses a body that was damaged on its way.
 */
static bool
sign(transfer *t, const bucket_address *address)
{
    struct sha256_ctx hash;
    uint8_t sum[SHA256_DIGEST_SIZE];
    char hex[2 * SHA256_DIGEST_SIZE + 1] = "";
    sha256_init(&hash);
    if (t->request->body.size)
        sha256_update(&hash, t->request->body.size, (const uint8_t *)t->request->body.data);
    sha256_digest(&hash, sizeof sum, sum);
    base16_encode_update(hex, sizeof sum, sum);
    return add_header(t, "x-amz-content-sha256: ", hex) &&
           add_header(t, "", address->token_header) &&
           !curl_easy_setopt(t->handle, CURLOPT_AWS_SIGV4, address->signing_scope) &&
           !curl_easy_setopt(t->handle, CURLOPT_USERNAME, address->key_id) &&
           !curl_easy_setopt(t->handle, CURLOPT_PASSWORD, address->secret);
}

static bool
trust_only(CURL *handle, const char *bundle)
{
    curl_easy_setopt(handle, CURLOPT_CAPATH, NULL); /* Fails where there is no such folder. */
    return !curl_easy_setopt(handle, CURLOPT_CAINFO, bundle);
}

static bool
prepare(transfer *t, const bucket_client *client)
{
    static const char *const methods[] = {"GET", "PUT", "DELETE"};
    const bucket_address *address = &client->address;
    object_request *r = t->request;
    r->response.budget = client->budget;
    char range[48];
    snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, r->offset, r->offset + r->size - 1);
    buffer url = {0};
    buffer_printf(&url, "%s%s", r->query ? address->bucket_url : address->store_url,
                  r->query ? r->query : r->name);
    long stall = r->urgent ? URGENT_STALL_SECONDS : STALL_SECONDS;
    CURL *h = t->handle = http_transfer_new(stall, stall);
    bool has_url = h && buffer_string(&url) && !curl_easy_setopt(h, CURLOPT_URL, url.data);
    buffer_free(&url);
    return has_url && add_header(t, "If-Match: ", r->if_match) &&
           add_header(t, "If-None-Match: ", r->if_none_match) &&
           add_header(t, "Cache-Control: ", address->published && !r->size ? "no-cache" : NULL) &&
           (!address->key_id || sign(t, address)) &&
           (r->method != OBJECT_PUT ||
            (add_header(t, "Content-Type: ", "application/octet-stream") &&
             !curl_easy_setopt(h, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)r->body.size) &&
             !curl_easy_setopt(h, CURLOPT_POSTFIELDS, r->body.data))) &&
           (!address->ca_bundle || trust_only(h, address->ca_bundle)) &&
           !curl_easy_setopt(h, CURLOPT_CUSTOMREQUEST, methods[r->method]) &&
           !curl_easy_setopt(h, CURLOPT_RANGE, r->size ? range : NULL) &&
           !curl_easy_setopt(h, CURLOPT_HTTPHEADER, t->headers) &&
           !curl_easy_setopt(h, CURLOPT_PRIVATE, t) &&
           !curl_easy_setopt(h, CURLOPT_PREREQFUNCTION, count_sending) &&
           !curl_easy_setopt(h, CURLOPT_PREREQDATA, t) &&
           !curl_easy_setopt(h, CURLOPT_WRITEFUNCTION, receive) &&
           !curl_easy_setopt(h, CURLOPT_WRITEDATA, &r->response);
}

/* Sending */

static trivet_status
await_responses(CURLM *pool, const watch *w, trivet_error *err)
{
    for (int running = 1, queued; running;) {
        TRY(watch_check(w, err));
        if (curl_multi_perform(pool, &running) ||
            (running && curl_multi_poll(pool, NULL, 0, POLL_MILLISECONDS, NULL)))
            return out_of_memory(NULL, err);
        for (const CURLMsg *done; (done = curl_multi_info_read(pool, &queued));) {
            char *t;
            curl_easy_getinfo(done->easy_handle, CURLINFO_PRIVATE, &t);
            ((transfer *)t)->result = done->data.result;
        }
    }
    return TRIVET_OK;
}

static void
record_response(bucket_client *client, transfer *t)
{
    object_request *r = t->request;
    struct curl_header *etag;
    curl_easy_getinfo(t->handle, CURLINFO_RESPONSE_CODE, &r->status_code);
    bool has_etag = !curl_easy_header(t->handle, "ETag", 0, CURLH_HEADER, -1, &etag) &&
                    strlen(etag->value) < sizeof r->etag;
    snprintf(r->etag, sizeof r->etag, "%s", has_etag ? etag->value : "");
    r->maybe_applied |= t->times_sent > 1 || (t->times_sent && r->status_code / 100 != 4);
    client->traffic.requests++;
    client->traffic.bytes_sent += r->body.size;
    client->traffic.bytes_received += r->response.size;
}

static trivet_status
attempt_unsettled(bucket_client *client, CURLM *pool, transfer *transfers, size_t count,
                  const watch *w, trivet_error *err)
{
    bool added = true;
    for (transfer *t = transfers; t < transfers + count; t++) {
        if (!t->settled) {
            t->request->response.size = 0;
            t->result = CURLE_FAILED_INIT;
            t->times_sent = 0;
            added &= !curl_multi_add_handle(pool, t->handle);
        }
    }
    client->traffic.round_trips++;
    trivet_status status = added ? await_responses(pool, w, err) : out_of_memory(NULL, err);
    for (transfer *t = transfers; t < transfers + count; t++) {
        if (!t->settled) {
            curl_multi_remove_handle(pool, t->handle);
            record_response(client, t);
        }
    }
    return status;
}

static bool
may_pass(CURLcode fault)
{
    return fault != CURLE_PEER_FAILED_VERIFICATION && fault != CURLE_SSL_CACERT_BADFILE &&
           fault != CURLE_URL_MALFORMAT && fault != CURLE_WRITE_ERROR;
}

/* Leaves the transfer unsettled if it is worth another attempt, and there is one. */
static trivet_status
settle(bucket_client *client, transfer *t, bool last_attempt, trivet_error *err)
{
    const object_request *r = t->request;
    TRY(buffer_status(&r->response, err));
    if (t->result != CURLE_OK && (last_attempt || !may_pass(t->result)))
        return error_set(err, TRIVET_IO, "cannot reach %s: %s", client->name,
                         curl_easy_strerror(t->result));
    t->settled = t->result == CURLE_OK && (last_attempt || !refusal_may_pass(r));
    client->traffic.retries += !t->settled;
    return t->settled ? refusal_status(client, r, err) : TRIVET_OK;
}

static trivet_status
send_with_retries(bucket_client *client, CURLM *pool, transfer *transfers, size_t count,
                  const watch *w, trivet_error *err)
{
    double deadline = clock_seconds() + RETRY_SECONDS_MAX;
    for (unsigned attempt = 0;; attempt++) {
        TRY(attempt_unsettled(client, pool, transfers, count, w, err));
        bool last = attempt + 1 == ATTEMPTS_MAX || clock_seconds() > deadline, all_settled = true;
        for (transfer *t = transfers; t < transfers + count; t++) {
            if (!t->settled)
                TRY(settle(client, t, last, err));
            all_settled &= t->settled;
        }
        if (all_settled)
            return TRIVET_OK;
        TRY(back_off(attempt, w, err));
    }
}

static trivet_status
send_together(bucket_client *client, CURLM *pool, object_request *requests, size_t count,
              const watch *w, trivet_error *err)
{
    transfer transfers[PARALLEL_MAX] = {0};
    bool prepared = true;
    for (size_t i = 0; i < count && prepared; i++) {
        transfers[i].request = &requests[i];
        prepared = prepare(&transfers[i], client);
    }
    trivet_status status = prepared ? send_with_retries(client, pool, transfers, count, w, err)
                                    : out_of_memory(NULL, err);
    for (size_t i = 0; i < count; i++) {
        curl_easy_cleanup(transfers[i].handle);
        curl_slist_free_all(transfers[i].headers);
    }
    return status;
}

/* Connections */

/* NULL without memory. */
static CURLM *
borrow_pool(bucket_client *client)
{
    pthread_mutex_lock(&client->mutex);
    CURLM *pool = client->idle_count ? client->idle_pools[--client->idle_count] : NULL;
    pthread_mutex_unlock(&client->mutex);
    if (!pool && (pool = http_connections_new()))
        curl_multi_setopt(pool, CURLMOPT_MAXCONNECTS, (long)PARALLEL_MAX);
    return pool;
}

static void
return_pool(bucket_client *client, CURLM *pool)
{
    pthread_mutex_lock(&client->mutex);
    bool kept = client->idle_count < IDLE_POOLS_MAX;
    if (kept)
        client->idle_pools[client->idle_count++] = pool;
    pthread_mutex_unlock(&client->mutex);
    if (!kept)
        curl_multi_cleanup(pool);
}

trivet_status
client_send(bucket_client *client, object_request *requests, size_t count, const watch *w,
            trivet_error *err)
{
    CURLM *pool = borrow_pool(client);
    if (!pool)
        return out_of_memory(NULL, err);
    trivet_status status = TRIVET_OK;
    for (size_t at = 0; at < count && status == TRIVET_OK; at += PARALLEL_MAX)
        status = send_together(client, pool, requests + at, MIN(count - at, PARALLEL_MAX), w, err);
    return_pool(client, pool);
    return status;
}

trivet_status
client_put(bucket_client *client, const char *name, span body, trivet_error *err)
{
    object_request r = {.method = OBJECT_PUT, .body = body};
    snprintf(r.name, sizeof r.name, "%s", name);
    trivet_status status = client_send(client, &r, 1, NULL, err);
    buffer_free(&r.response);
    return status;
}

void
client_close(bucket_client *client)
{
    while (client->idle_count)
        curl_multi_cleanup(client->idle_pools[--client->idle_count]);
}
