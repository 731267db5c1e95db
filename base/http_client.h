/* An HTTP client on libcurl, whose requests are bounded in size and time, and can be cancelled.
 *
 * The client follows no redirect, since only its caller knows which URLs may be used. Its error
 * messages give the cause without the URL, which may hold a password. */
#ifndef BASE_HTTP_CLIENT_H
#define BASE_HTTP_CLIENT_H

#include <curl/curl.h>

#include "base/content_decoder.h"
#include "base/watch.h"

/* Keeps its connections open between requests. Set the first two fields and zero the others. */
typedef struct {
    budget *budget;
    const watch *watch;
    CURLM *connections;
    CURL *transfer; /* The last request, which holds the headers of its response. */

    long status_code;  /* Of the last response. */
    char excerpt[200]; /* The start of its body, unless its status was 2xx. */
    size_t excerpt_size;
} http_client;

/* The request may be sent more than once, so it must be safe to repeat. */
typedef struct {
    CURLU *url;
    const char *const *headers; /* Whole lines; the list ends with NULL. */
    trivet_text body;           /* If it is not empty, the method is POST; otherwise GET. */
    uint64_t size_limit;        /* Of the response's body, once decompressed. */
    content_sink receive;       /* Is given the decompressed body of a 2xx response only. */
    void *context;
} http_client_request;

/* TRIVET_OK once a whole response has arrived, whatever its status code. A server that answers 429,
 * or 503 with Retry-After, is asked again after a wait, if that fits in the watch's time limit. */
trivet_status http_client_send(http_client *client, const http_client_request *request,
                               trivet_error *err);
/* A header of the last response, or NULL. The value lasts until the next call on the client. */
const char *http_client_header(const http_client *client, const char *name);
/* The same, for a header that may be repeated. */
const char *http_client_nth_header(const http_client *client, const char *name, size_t index);
void http_client_close(http_client *client);

/* libcurl's handles, with the settings that all of Trivet's requests have. Both are NULL without
 * memory. The first also initializes libcurl, so it comes before any transfer. */
CURLM *http_connections_new(void);
CURL *http_transfer_new(long connect_seconds, long stall_seconds);

#endif
