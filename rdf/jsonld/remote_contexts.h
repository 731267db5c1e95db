/* The documents that contexts and frames name by URL, each fetched and parsed once. */
#ifndef RDF_JSONLD_REMOTE_CONTEXTS_H
#define RDF_JSONLD_REMOTE_CONTEXTS_H

#include <pthread.h>

#include "base/hash.h"
#include "base/watch.h"
#include "rdf/jsonld/json_tree.h"

/* Where such documents come from. Only the caller knows which URLs may be used. */
typedef struct {
    /* Appends the document to `text`, and its URL after redirects to `location`. May be NULL. */
    trivet_status (*fetch)(const void *context, span url, const watch *w, buffer *text,
                           buffer *location, trivet_error *err);
    const void *context;
} context_fetcher;

typedef struct {
    const json_node *root; /* NULL if it could not be had. */
    span location;
    const trivet_error *failure;
} remote_context;

/* Threads may share it. */
typedef struct {
    context_fetcher fetcher;
    const watch *watch;
    pthread_mutex_t lock;
    string_table urls; /* Its arena holds the documents too. */
    remote_context *documents;
    size_t capacity;
} remote_contexts;

void remote_contexts_init(remote_contexts *r, context_fetcher fetcher, budget *b, const watch *w);
/* `role` is "context" or "frame", for messages. `referrer` is the URL of the document that names
 * this one, and may be empty. */
trivet_status remote_contexts_get(remote_contexts *r, const char *role, span url, span referrer,
                                  remote_context *out, trivet_error *err);
void remote_contexts_free(remote_contexts *r);

#endif
