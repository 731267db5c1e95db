/* Fetches the whole of a document or of an endpoint's answer, for LOAD and SERVICE. Every URL that
 * a redirect leads to is checked against the remote_policy. */
#ifndef SPARQL_REMOTE_FETCH_H
#define SPARQL_REMOTE_FETCH_H

#include "base/http_client.h"
#include "sparql/remote/policy.h"

typedef struct {
    const remote_policy *policy;
    http_client http;
    buffer iri;      /* The last one requested, after redirects, as it was written. */
    bool is_partial; /* The last fetch failed because its response was marked as incomplete. */
} remote_client;

typedef struct {
    span iri;
    const char *accept; /* The whole header line. */
    span query;         /* If not empty, sent as the `query` field of a form. */
    uint64_t size_limit;
    content_sink receive; /* After a failure, what it was given must be discarded. */
    void *context;
} remote_request;

/* The settings must outlive the client. */
remote_client remote_client_new(const eval_settings *settings);
void remote_client_close(remote_client *client);

trivet_status remote_fetch(remote_client *client, const remote_request *wanted, trivet_error *err);
/* The Content-Type of the last response, or "". It lasts until the next call on the client. */
const char *remote_media_type(const remote_client *client);
/* Appends the target of the last response's Link with that relation, and says whether there is one.
 * `type`, unless it is NULL, is the media type that the link must state. */
bool remote_find_link(const remote_client *client, const char *relation, const char *type,
                      buffer *target);
/* Whether the last response is application/json, or has a type that ends in +json. */
bool remote_is_json(const remote_client *client);

#endif
