#include "base/http_client.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/span.h"

enum {
    CONNECT_SECONDS = 30,
    STALL_SECONDS = 600,    /* The longest silence, and the most that retries wait in all. */
    POLL_MILLISECONDS = 50, /* How soon a cancellation is noticed. */
    MAX_RETRIES = 6,
    MAX_ERROR_BODY = 1 << 20, /* More of an error's or a redirect's body is not read. */
};

#define FIRST_BACKOFF_SECONDS 0.25

/* The state of one request while it is sent, and sent again. */
typedef struct {
    http_client *client;
    const http_client_request *request;
    trivet_error *err;
    struct curl_slist *headers;
    char curl_message[CURL_ERROR_SIZE];

    content_decoder *decoder; /* NULL until the response's body starts. */
    uint64_t received;
    trivet_status body_status; /* Why libcurl was told to stop reading the body. */
} exchange;

const char *
http_client_nth_header(const http_client *client, const char *name, size_t index)
{
    struct curl_header *header;
    return curl_easy_header(client->transfer, name, index, CURLH_HEADER | CURLH_TRAILER, -1,
                            &header)
               ? NULL
               : header->value;
}

const char *
http_client_header(const http_client *client, const char *name)
{
    return http_client_nth_header(client, name, 0);
}

static bool
is_success(const http_client *client)
{
    return client->status_code >= 200 && client->status_code < 300;
}

/* Receiving */

static trivet_status
receive_decoded(void *context, span bytes, trivet_error *err)
{
    exchange *x = context;
    http_client *client = x->client;
    uint64_t limit = is_success(client) ? x->request->size_limit : MAX_ERROR_BODY;
    if ((x->received += bytes.size) > limit)
        return error_set(err, TRIVET_LIMIT, "it is larger than %" PRIu64 " MiB", limit >> 20);
    TRY(watch_check(client->watch, err));
    if (is_success(client))
        return x->request->receive(x->request->context, bytes, err);

    size_t kept = MIN(bytes.size, sizeof client->excerpt - client->excerpt_size);
    memcpy(client->excerpt + client->excerpt_size, bytes.data, kept);
    client->excerpt_size += kept;
    return TRIVET_OK;
}

static trivet_status
start_body(exchange *x)
{
    http_client *client = x->client;
    if (x->decoder)
        return TRIVET_OK;
    curl_easy_getinfo(client->transfer, CURLINFO_RESPONSE_CODE, &client->status_code);
    return content_decoder_open(http_client_header(client, "Content-Encoding"), receive_decoded, x,
                                client->budget, &x->decoder, x->err);
}

/* libcurl's write callback. */
static size_t
receive_encoded(char *data, size_t item_size, size_t count, void *context)
{
    exchange *x = context;
    span bytes = {data, item_size * count};
    if ((x->body_status = start_body(x)) == TRIVET_OK)
        x->body_status = content_decoder_write(x->decoder, bytes, x->err);
    return x->body_status == TRIVET_OK ? bytes.size : 0;
}

/* Sending */

static void
initialize_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

CURLM *
http_connections_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_libcurl);
    return curl_multi_init();
}

CURL *
http_transfer_new(long connect_seconds, long stall_seconds)
{
    CURL *h = curl_easy_init();
    if (h && !curl_easy_setopt(h, CURLOPT_USERAGENT, "Trivet/" TRIVET_VERSION) &&
        !curl_easy_setopt(h, CURLOPT_PROTOCOLS_STR, "http,https") &&
        !curl_easy_setopt(h, CURLOPT_NOSIGNAL, 1L) &&
        !curl_easy_setopt(h, CURLOPT_CONNECTTIMEOUT, connect_seconds) &&
        !curl_easy_setopt(h, CURLOPT_LOW_SPEED_LIMIT, 1L) &&
        !curl_easy_setopt(h, CURLOPT_LOW_SPEED_TIME, stall_seconds))
        return h;
    curl_easy_cleanup(h);
    return NULL;
}

static bool
add_header(exchange *x, const char *line)
{
    struct curl_slist *longer = curl_slist_append(x->headers, line);
    if (longer)
        x->headers = longer;
    return longer;
}

/* Returns false if memory ran out. */
static bool
prepare_transfer(exchange *x)
{
    http_client *client = x->client;
    if (!client->connections)
        client->connections = http_connections_new();
    curl_easy_cleanup(client->transfer);
    CURL *h = client->transfer = http_transfer_new(CONNECT_SECONDS, STALL_SECONDS);
    for (const char *const *line = x->request->headers; *line; line++)
        if (!add_header(x, *line))
            return false;
    span body = x->request->body;
    return client->connections && h && add_header(x, "Accept-Encoding: gzip, zstd") &&
           !curl_easy_setopt(h, CURLOPT_CURLU, x->request->url) &&
           !curl_easy_setopt(h, CURLOPT_HTTPHEADER, x->headers) &&
           !curl_easy_setopt(h, CURLOPT_ERRORBUFFER, x->curl_message) &&
           !curl_easy_setopt(h, CURLOPT_WRITEFUNCTION, receive_encoded) &&
           !curl_easy_setopt(h, CURLOPT_WRITEDATA, x) &&
           (!body.size ||
            (!curl_easy_setopt(h, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size) &&
             !curl_easy_setopt(h, CURLOPT_POSTFIELDS, body.data)));
}

static trivet_status
run_transfer(exchange *x, CURLcode *result)
{
    CURLM *multi = x->client->connections;
    for (int running = 1, queued; running;) {
        TRY(watch_check(x->client->watch, x->err));
        if (curl_multi_perform(multi, &running) ||
            (running && curl_multi_poll(multi, NULL, 0, POLL_MILLISECONDS, NULL)))
            return out_of_memory(NULL, x->err);
        const CURLMsg *message = curl_multi_info_read(multi, &queued);
        if (message)
            *result = message->data.result;
    }
    return TRIVET_OK;
}

static trivet_status
send_once(exchange *x)
{
    http_client *client = x->client;
    content_decoder_close(x->decoder);
    x->decoder = NULL;
    x->received = client->excerpt_size = 0;
    x->body_status = TRIVET_OK;
    if (curl_multi_add_handle(client->connections, client->transfer))
        return out_of_memory(NULL, x->err);
    CURLcode result = CURLE_FAILED_INIT;
    trivet_status status = run_transfer(x, &result);
    curl_multi_remove_handle(client->connections, client->transfer);
    TRY(status);

    curl_easy_getinfo(client->transfer, CURLINFO_RESPONSE_CODE, &client->status_code);
    /* The body of an error or a redirect is only quoted, so it need not have arrived whole. */
    if (client->status_code >= 300)
        return watch_check(client->watch, x->err);
    TRY(x->body_status);
    if (result != CURLE_OK)
        return error_set(x->err, TRIVET_REMOTE, "%s",
                         x->curl_message[0] ? x->curl_message : curl_easy_strerror(result));
    TRY(start_body(x));
    return content_decoder_finish(x->decoder, x->err);
}

/* Retrying */

static bool
asks_for_retry(const http_client *client)
{
    return client->status_code == 429 ||
           (client->status_code == 503 && http_client_header(client, "Retry-After"));
}

/* What Retry-After asks for, but no less than a backoff that doubles with each retry. */
static double
seconds_before_retry(const http_client *client, unsigned retries)
{
    curl_off_t asked = 0;
    curl_easy_getinfo(client->transfer, CURLINFO_RETRY_AFTER, &asked);
    return MAX((double)asked, FIRST_BACKOFF_SECONDS * (1U << retries));
}

static trivet_status
wait_until(const http_client *client, double time, trivet_error *err)
{
    while (clock_seconds() < time) {
        TRY(watch_check(client->watch, err));
        curl_multi_poll(client->connections, NULL, 0, POLL_MILLISECONDS, NULL);
    }
    return TRIVET_OK;
}

static trivet_status
send_with_retries(exchange *x)
{
    const http_client *client = x->client;
    double waited = 0;
    for (unsigned retries = 0;; retries++) {
        TRY(send_once(x));
        double delay = seconds_before_retry(client, retries);
        waited += delay;
        if (!asks_for_retry(client) || retries == MAX_RETRIES || waited > STALL_SECONDS ||
            !watch_has_time_for(client->watch, delay))
            return TRIVET_OK;
        TRY(wait_until(client, clock_seconds() + delay, x->err));
    }
}

trivet_status
http_client_send(http_client *client, const http_client_request *request, trivet_error *err)
{
    exchange x = {.client = client, .request = request, .err = err};
    trivet_status status = prepare_transfer(&x) ? send_with_retries(&x) : out_of_memory(NULL, err);
    /* The transfer outlives this call, and must keep no pointer into it. */
    curl_easy_setopt(client->transfer, CURLOPT_ERRORBUFFER, NULL);
    curl_easy_setopt(client->transfer, CURLOPT_HTTPHEADER, NULL);
    curl_easy_setopt(client->transfer, CURLOPT_CURLU, NULL);
    curl_slist_free_all(x.headers);
    content_decoder_close(x.decoder);
    return status;
}

void
http_client_close(http_client *client)
{
    curl_easy_cleanup(client->transfer);
    if (client->connections)
        curl_multi_cleanup(client->connections);
}
