/* One request and its reply, and the server as its routes see it.
 *
 * An exchange lives on its connection's thread, from the request line until the last byte of the
 * reply has gone or the connection has. It owns all memory allocated for it, so routes free
 * nothing.
 */
#ifndef HTTP_EXCHANGE_H
#define HTTP_EXCHANGE_H

#include <microhttpd.h>

#include "base/arena.h"
#include "base/json.h"
#include "http/access.h"
#include "http/admission.h"
#include "http/form.h"
#include "http/metrics.h"
#include "http/monitor.h"
#include "http/upload.h"

struct server {
    server_options options;
    trivet_store *store;
    int listener;
    bool loopback;
    char url[80];
    struct MHD_Daemon *daemon;

    monitor monitor;
    admission readers;
    /* Separate, so that waiting writes take no query's slot. Large writes go one at a time, which
     * bounds their memory. Small updates go to the store together, and can share a commit. */
    admission writers, small_updates;
    budget bodies; /* Limits the request bodies that are in memory at once. */
    metrics metrics;
    atomic_bool draining;
};

typedef enum {
    METHOD_GET = 1, /* And HEAD. */
    METHOD_POST = 2,
    METHOD_PUT = 4,
    METHOD_DELETE = 8,
    METHOD_OPTIONS = 16,
    METHOD_OTHER = 32,
} http_method;

enum { MAX_WARNINGS = 20 };

typedef struct exchange {
    server *server;
    client *client;
    struct MHD_Connection *connection;
    arena arena;
    double started;

    /* The request. */
    char method_name[16];
    http_method method;
    bool is_http_1_0;
    const char *path;   /* As sent, escapes and all. */
    char *query_string; /* Decoded in place into the parameters. */
    form parameters;
    span host, accept, content_type;
    origin_kind origin;
    const struct route *route;
    const char *subpath; /* What follows the route's own path. */
    uint64_t received;
    buffer body;
    upload upload; /* Receives the body instead, if `uploading` is set. */
    bool uploading;

    /* The work. */
    admission *slot;   /* Where the request holds an execution slot, or NULL. */
    span request_text; /* The SPARQL text, or the graph that /store was asked for. */
    struct stream *stream;

    /* The reply. */
    unsigned status; /* 0 until it is known. */
    struct MHD_Response *response;
    buffer json_text; /* The body of a JSON reply, while `json` writes it. */
    json_output json;
    const char *warnings[MAX_WARNINGS]; /* In the arena. */
    size_t warning_count;
    uint64_t sent;
    const char *failure; /* For the log. */
    bool truncated;      /* The reply failed after its status had been sent. */
} exchange;

/* Returns NULL without memory. */
exchange *exchange_new(server *s, client *c, struct MHD_Connection *connection, const char *target);
/* Reads the headers and the parameters of the URL. */
trivet_status exchange_read_head(exchange *x, const char *method, const char *version,
                                 trivet_error *err);
void exchange_free(exchange *x);

/* Returns the header's value, which is empty if the request has no such header. */
span exchange_header(const exchange *x, const char *name);
/* The URL at which the client sees a path of this server; NULL without memory. */
const char *exchange_url(exchange *x, const char *path);
/* The server's settings for queries, tied to this request. */
trivet_run_options exchange_run_options(const exchange *x);

/* Lists the request as a job and takes an execution slot. If it cannot, it replies and returns
 * false. The slot is released when the route returns. */
bool exchange_begin_work(exchange *x, admission *a, const char *kind, span text);
void exchange_release_slot(exchange *x);

#endif
