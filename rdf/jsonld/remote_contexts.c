#include "rdf/jsonld/remote_contexts.h"

#include "base/escape.h"
#include "rdf/iri.h"

void
remote_contexts_init(remote_contexts *r, context_fetcher fetcher, budget *b, const watch *w)
{
    *r = (remote_contexts){fetcher, w, .urls.text.budget = b};
    pthread_mutex_init(&r->lock, NULL);
}

void
remote_contexts_free(remote_contexts *r)
{
    string_table_free(&r->urls);
    mem_free(r->documents);
    pthread_mutex_destroy(&r->lock);
}

static trivet_status
keep_document(arena *a, const buffer *text, const buffer *location, remote_context *out,
              trivet_error *err)
{
    span kept = arena_span(a, without_byte_order_mark(buffer_span(text)));
    out->location = arena_span(a, buffer_span(location));
    if (text->failed || location->failed || !kept.data || !out->location.data)
        return out_of_memory(a->budget, err);
    json_node *root;
    TRY(json_parse(kept, a, &root, err));
    out->root = root;
    return TRIVET_OK;
}

static trivet_status
fetch(remote_contexts *r, span url, remote_context *out, trivet_error *err)
{
    if (!r->fetcher.fetch)
        return error_set(err, TRIVET_FORBIDDEN, "nothing may be fetched here");
    buffer text = {.budget = r->urls.text.budget}, location = text;
    trivet_status status =
        r->fetcher.fetch(r->fetcher.context, url, r->watch, &text, &location, err);
    if (status == TRIVET_OK)
        status = keep_document(&r->urls.text, &text, &location, out, err);
    buffer_free(&text);
    buffer_free(&location);
    return status;
}

/* A failure is remembered too, so that a load which skips errors asks only once. */
static trivet_status
find_or_fetch(remote_contexts *r, span url, remote_context *out, trivet_error *err)
{
    arena *a = &r->urls.text;
    size_t known = r->urls.count, number = STRING_ABSENT;
    if (mem_reserve(a->budget, &r->documents, &r->capacity, known + 1))
        number = string_table_add(&r->urls, url);
    if (number == STRING_ABSENT)
        return out_of_memory(a->budget, err);
    remote_context *document = &r->documents[number];
    if (number == known) {
        *document = (remote_context){0};
        if (fetch(r, r->urls.strings[number], document, err) != TRIVET_OK)
            document->failure = arena_copy(a, err, sizeof *err);
    }
    *out = *document;
    if (document->root)
        return TRIVET_OK;
    if (!document->failure)
        return out_of_memory(a->budget, err);
    *err = *document->failure;
    return err->status;
}

static trivet_status
explain_failure(const char *role, span url, trivet_error *err)
{
    if (err->status == TRIVET_NO_MEMORY || err->status == TRIVET_CANCELLED ||
        err->status == TRIVET_TIMEOUT)
        return err->status;
    buffer masked = {0}, shown = {0};
    iri_mask_credentials(&masked, url, "***@");
    escape_terminal(&shown, buffer_span(&masked));
    error_describe(err, err->status, "cannot load the %s <%.*s>: %s", role,
                   SPAN_ARGS(buffer_span(&shown)), err->message);
    buffer_free(&masked);
    buffer_free(&shown);
    return err->status;
}

trivet_status
remote_contexts_get(remote_contexts *r, const char *role, span url, span referrer,
                    remote_context *out, trivet_error *err)
{
    trivet_status status;
    if (iri_is_file(url) && referrer.size && !iri_is_file(referrer)) {
        status = error_set(err, TRIVET_FORBIDDEN, "only a local file may name another");
    } else {
        pthread_mutex_lock(&r->lock);
        status = find_or_fetch(r, url, out, err);
        pthread_mutex_unlock(&r->lock);
    }
    return status == TRIVET_OK ? status : explain_failure(role, url, err);
}
