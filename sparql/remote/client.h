/* HTTP requests under a remote_policy, bounded in size and time, and cancellable. */
#ifndef SPARQL_REMOTE_CLIENT_H
#define SPARQL_REMOTE_CLIENT_H

#include "sparql/remote/policy.h"

/* Keeps its connections open between requests. Start with (remote_client){.settings = s}. */
typedef struct {
    const eval_settings *settings;
    void *connections;
    /* Of the last successful request, after any redirects; they last until the next. */
    const char *url, *media_type;
    buffer storage;
} remote_client;

typedef struct {
    span url;
    const char *accept; /* The whole header line. */
    span query;         /* If not empty, sent as the `query` field of a form. */
    uint64_t size_limit;
    /* Receives the body of the successful response only, decompressed. */
    trivet_status (*receive)(void *context, span bytes, trivet_error *err);
    void *context;
} remote_request;

trivet_status remote_fetch(remote_client *client, const remote_request *wanted, trivet_error *err);
void remote_client_close(remote_client *client);

#endif
