#include "loaders/jsonld/session.h"

void
jsonld_session_init(jsonld_session *s, const jsonld_settings *settings, budget *b, const watch *w)
{
    *s = (jsonld_session){.budget = b};
    if (settings)
        s->settings = *settings;
    remote_contexts_init(&s->remote, s->settings.fetcher, b, w);
    drop_counts_init(&s->dropped, b);
    pthread_mutex_init(&s->lock, NULL);
}

void
jsonld_session_free(jsonld_session *s)
{
    for (context_cache *cache; (cache = s->idle_caches);) {
        s->idle_caches = cache->next;
        context_cache_clear(cache);
        mem_free(cache);
    }
    remote_contexts_free(&s->remote);
    drop_counts_free(&s->dropped);
    pthread_mutex_destroy(&s->lock);
}

context_cache *
jsonld_session_take_cache(jsonld_session *s, span document_base)
{
    pthread_mutex_lock(&s->lock);
    context_cache *cache = s->idle_caches;
    s->idle_caches = cache ? cache->next : NULL;
    pthread_mutex_unlock(&s->lock);
    if (!cache && !(cache = mem_calloc(s->budget, 1, sizeof *cache)))
        return NULL;
    cache->budget.parent = s->budget;
    cache->remote = &s->remote;
    cache->document_base = document_base;
    return cache;
}

void
jsonld_session_return_cache(jsonld_session *s, context_cache *cache)
{
    if (cache->depends_on_base)
        context_cache_clear(cache);
    pthread_mutex_lock(&s->lock);
    cache->next = s->idle_caches;
    s->idle_caches = cache;
    pthread_mutex_unlock(&s->lock);
}

void
jsonld_session_report(jsonld_session *s)
{
    if (s->settings.on_dropped)
        drop_counts_report(&s->dropped, s->settings.on_dropped, s->settings.on_dropped_context);
}
