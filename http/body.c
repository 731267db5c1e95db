#include "http/body.h"

#include <stdlib.h>

#include "http/header.h"
#include "http/reply.h"
#include "http/routes.h"

/* Up to this much of a refused body is read and dropped, so that the client sees the refusal. */
#define MAX_DISCARDED ((uint64_t)1 << 30)

static uint64_t
declared_size(const exchange *x)
{
    return strtoull(exchange_header(x, "Content-Length").data, NULL, 10);
}

static bool
refuse_if_too_large(exchange *x, uint64_t size)
{
    const server_limits *limits = &x->server->options.limits;
    /* RDF that any reader may send, such as shapes, is limited as a query is. */
    bool is_write = x->uploading && x->route->to_change == RIGHT_WRITE;
    size_t limit = is_write ? limits->upload : limits->body;
    if (size > limit)
        reply_refusal(x, MHD_HTTP_CONTENT_TOO_LARGE, "the body is over %zu bytes: see %s", limit,
                      is_write ? "--max-upload" : "--max-body");
    return size > limit;
}

static void
refuse_upload(exchange *x, const trivet_error *err)
{
    if (err->status == TRIVET_UNSUPPORTED)
        reply_refusal(x, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE, "%s", err->message);
    else
        reply_failure(x, err);
}

void
body_begin(exchange *x)
{
    trivet_error err;
    if (x->status)
        return;
    x->uploading = x->route->takes_rdf && (x->method & (METHOD_POST | METHOD_PUT));
    if (refuse_if_too_large(x, declared_size(x)))
        return;
    if (x->uploading && upload_begin(&x->upload, x->content_type, &err) != TRIVET_OK) {
        refuse_upload(x, &err);
        return;
    }
    /* The loader detects compression itself, so such a body needs no decoding here. */
    span encoding = exchange_header(x, "Content-Encoding");
    bool loadable = x->uploading && !x->upload.is_multipart &&
                    (header_is(encoding, "gzip") || header_is(encoding, "zstd"));
    if (encoding.size && !header_is(encoding, "identity") && !loadable)
        reply_refusal(x, MHD_HTTP_UNSUPPORTED_MEDIA_TYPE,
                      "cannot read this body in the Content-Encoding \"%.*s\"",
                      SPAN_ARGS(encoding));
}

static void
store_piece(exchange *x, span data)
{
    trivet_error err;
    if (x->uploading) {
        if (upload_feed(&x->upload, data, &err) != TRIVET_OK)
            refuse_upload(x, &err);
        return;
    }
    buffer_put_span(&x->body, data);
    if (x->body.failed)
        reply_busy(x, "the server is busy: too many large requests at once");
}

bool
body_feed(exchange *x, span data)
{
    x->received += data.size;
    if (x->status)
        return x->received <= MAX_DISCARDED;
    if (!refuse_if_too_large(x, x->received))
        store_piece(x, data);
    if (x->status) {
        x->received = 0;
        buffer_free(&x->body);
    }
    return true;
}

void
body_finish(exchange *x)
{
    trivet_error err;
    if (!x->status && x->uploading && upload_finish(&x->upload, &err) != TRIVET_OK)
        refuse_upload(x, &err);
}

bool
body_can_be_skipped(const exchange *x)
{
    return exchange_header(x, "Expect").size || declared_size(x) > MAX_DISCARDED;
}
