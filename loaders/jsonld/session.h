/* What the JSON-LD documents of one load share: contexts, and the count of what was dropped. */
#ifndef LOADERS_JSONLD_SESSION_H
#define LOADERS_JSONLD_SESSION_H

#include "loaders/jsonld/drop_counts.h"

/* Any field may be zero. */
typedef struct {
    context_fetcher fetcher;
    span context; /* A URL or JSON, which is applied before each document's own context. */
    void (*on_dropped)(void *context, const trivet_error *what);
    void *on_dropped_context;
} jsonld_settings;

/* Threads may share it. */
typedef struct jsonld_session {
    jsonld_settings settings;
    budget *budget;
    remote_contexts remote;
    drop_counts dropped;
    pthread_mutex_t lock; /* Guards the idle caches. */
    context_cache *idle_caches;
} jsonld_session;

/* `settings` may be NULL. */
void jsonld_session_init(jsonld_session *s, const jsonld_settings *settings, budget *b,
                         const watch *w);
void jsonld_session_free(jsonld_session *s);

/* A cache that earlier documents may have filled, or NULL without memory. */
context_cache *jsonld_session_take_cache(jsonld_session *s, span document_base);
void jsonld_session_return_cache(jsonld_session *s, context_cache *cache);

/* Tells on_dropped what was dropped. Call it once, at the end. */
void jsonld_session_report(jsonld_session *s);

#endif
