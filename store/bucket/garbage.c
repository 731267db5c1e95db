#include "store/bucket/garbage.h"

#include <libxml/parser.h>
#include <time.h>

enum { DELETIONS_AT_ONCE = 16 };

void
retire_generation(head_contents *next, uint64_t grace_seconds)
{
    uint64_t now = (uint64_t)time(NULL);
    next->retired_count = MIN(next->retired_count + 1, RETIRED_MAX);
    memmove(&next->retired_at[1], &next->retired_at[0], (RETIRED_MAX - 1) * sizeof now);
    next->retired_at[0] = now;
    while (next->retired_count &&
           now - MIN(now, next->retired_at[next->retired_count - 1]) >= grace_seconds)
        next->retired_count--;
}

typedef struct {
    bucket_client *client;
    const watch *watch;
    object_request requests[DELETIONS_AT_ONCE];
    size_t count;
} deletions;

static trivet_status
send_deletions(deletions *d, trivet_error *err)
{
    trivet_status status = client_send(d->client, d->requests, d->count, d->watch, err);
    while (d->count)
        buffer_free(&d->requests[--d->count].response);
    return status;
}

static trivet_status
delete_pack(deletions *d, uint64_t generation, uint64_t pack, trivet_error *err)
{
    object_request *r = &d->requests[d->count++];
    *r = (object_request){.method = OBJECT_DELETE};
    pack_name(generation, pack, r->name);
    return d->count == DELETIONS_AT_ONCE ? send_deletions(d, err) : TRIVET_OK;
}

void
delete_unused_packs(bucket_client *client, const pack_writer *writer)
{
    deletions d = {.client = client};
    trivet_error ignored; /* `compact` gets what is left. */
    for (size_t i = 0; i < writer->count; i++)
        if (delete_pack(&d, writer->generation, writer->packs[i], &ignored) != TRIVET_OK)
            return;
    send_deletions(&d, &ignored);
}

/* Listing */

static bool
is_element(const xmlNode *node, const char *name)
{
    return node->type == XML_ELEMENT_NODE && strcmp((const char *)node->name, name) == 0;
}

/* Empty if there is no such child. */
static span
child_text(const xmlNode *parent, const char *name)
{
    for (const xmlNode *child = parent->children; child; child = child->next)
        if (is_element(child, name) && child->children && child->children->type == XML_TEXT_NODE)
            return span_of((const char *)child->children->content);
    return SPAN("");
}

/* Sets the token for the next page of the listing, or empties it after the last. */
static trivet_status
delete_listed(deletions *d, const xmlNode *listing, uint64_t oldest_kept, buffer *token,
              trivet_error *err)
{
    if (!listing || !is_element(listing, "ListBucketResult"))
        return error_set(err, TRIVET_IO, "the listing of %s is malformed", d->client->name);
    span prefix = span_of(d->client->address.prefix);
    for (const xmlNode *node = listing->children; node; node = node->next) {
        span key = is_element(node, "Contents") ? child_text(node, "Key") : SPAN("");
        uint64_t generation, pack;
        if (span_starts_with(key, prefix) &&
            pack_parse_name((span){key.data + prefix.size, key.size - prefix.size}, &generation,
                            &pack) &&
            generation < oldest_kept)
            TRY(delete_pack(d, generation, pack, err));
    }
    token->size = 0;
    if (span_equal(child_text(listing, "IsTruncated"), SPAN("true")))
        buffer_put_span(token, child_text(listing, "NextContinuationToken"));
    TRY(buffer_status(token, err));
    return send_deletions(d, err);
}

static trivet_status
sweep_page(deletions *d, uint64_t oldest_kept, buffer *token, trivet_error *err)
{
    /* libcurl signs the parameters as they are given, so they are in alphabetical order. */
    buffer query = {0};
    buffer_puts(&query, token->size ? "?continuation-token=" : "?");
    append_url_encoded(&query, buffer_span(token), false);
    buffer_printf(&query, "%slist-type=2&prefix=", token->size ? "&" : "");
    append_url_encoded(&query, span_of(d->client->address.prefix), false);
    append_url_encoded(&query, SPAN(PACKS_FOLDER), false);
    object_request r = {.query = buffer_string(&query)};
    trivet_status status =
        r.query ? client_send(d->client, &r, 1, d->watch, err) : out_of_memory(NULL, err);
    if (status == TRIVET_OK) {
        xmlDoc *page = xmlReadMemory(r.response.data, (int)r.response.size, NULL, NULL,
                                     XML_PARSE_NONET | XML_PARSE_NOERROR | XML_PARSE_NOWARNING);
        status = delete_listed(d, xmlDocGetRootElement(page), oldest_kept, token, err);
        xmlFreeDoc(page);
    }
    buffer_free(&r.response);
    buffer_free(&query);
    return status;
}

trivet_status
delete_forgotten_packs(bucket_client *client, const head_contents *head, const watch *w,
                       trivet_error *err)
{
    xmlInitParser();
    deletions d = {.client = client, .watch = w};
    buffer token = {0};
    trivet_status status;
    do
        status = sweep_page(&d, head->generation - head->retired_count, &token, err);
    while (status == TRIVET_OK && token.size);
    buffer_free(&token);
    return status;
}
