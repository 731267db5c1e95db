/* Requests to an object store or a web server: signed, sent side by side, and retried. Any number
 * of threads may share a client. */
#ifndef STORE_BUCKET_CLIENT_H
#define STORE_BUCKET_CLIENT_H

#include <pthread.h>

#include "base/watch.h"
#include "store/bucket/address.h"

enum { OBJECT_NAME_MAX = 40, ETAG_MAX = 128, IDLE_POOLS_MAX = 32 };

enum {
    HTTP_OK = 200,
    HTTP_PARTIAL_CONTENT = 206,
    HTTP_NOT_MODIFIED = 304,
    HTTP_NOT_FOUND = 404,
    HTTP_PRECONDITION_FAILED = 412,
    HTTP_RANGE_NOT_SATISFIABLE = 416,
};

typedef struct {
    atomic_uint_least64_t requests, retries, round_trips, bytes_received, bytes_sent;
    atomic_uint_least64_t memory_hits, disk_hits, misses, conflicts;
} traffic_counters;

/* Set `name`, `budget`, `address` and `mutex`, and zero the others. */
typedef struct {
    const char *name; /* Of the store, for messages. */
    budget *budget;
    bucket_address address;
    traffic_counters traffic;
    pthread_mutex_t mutex;
    void *idle_pools[IDLE_POOLS_MAX]; /* Of open connections. */
    size_t idle_count;
} bucket_client;

typedef enum { OBJECT_GET, OBJECT_PUT, OBJECT_DELETE } object_method;

/* A request may be sent more than once. Zero what does not apply. */
typedef struct {
    char name[OBJECT_NAME_MAX];
    const char *query;     /* For a listing, in place of a name: sorted and encoded. */
    uint64_t offset, size; /* The range to get, unless the size is 0. */
    const char *if_match, *if_none_match;
    span body;
    object_method method;
    bool urgent; /* Silence is waited out for less time, so a claim is renewed before it lapses. */

    bool maybe_applied; /* An attempt reached the server, and was not clearly refused. */
    long status_code;
    buffer response; /* The caller frees it. */
    char etag[ETAG_MAX];
} object_request;

/* TRIVET_OK once each has been answered with success, 304, 412, 416, or 404 for a missing object.
 */
trivet_status client_send(bucket_client *client, object_request *requests, size_t count,
                          const watch *w, trivet_error *err);
/* Stores an object, whether there is one of that name or not. */
trivet_status client_put(bucket_client *client, const char *name, span body, trivet_error *err);
void client_close(bucket_client *client);

/* Sleeps for a random time, whose bound doubles with each attempt. */
trivet_status back_off(unsigned attempt, const watch *w, trivet_error *err);

#endif
