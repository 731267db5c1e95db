#include "http/stream.h"

#include <assert.h>
#include <stdio.h>
#include <zlib.h>

#include "http/parameters.h"
#include "http/reply.h"

enum { FIRST_BLOCK = 256 << 10, GZIP_BLOCK = 64 << 10, GZIP_WINDOW = 15 + 16, GZIP_MEMORY = 8 };

struct stream {
    trivet_result *result; /* NULL once it has been read to its end, or has failed. */
    span pending;          /* Output that has been made but not yet sent. */
    bool finished;         /* No output follows `pending`. */
    bool gzip;
    z_stream zlib;
    char plain[GZIP_BLOCK]; /* The input of zlib. */
    char first[FIRST_BLOCK];
};

trivet_format
stream_negotiate(exchange *x, payload_kind kind)
{
    /* Only JSON-LD can meet these, so they choose it if the client takes it at all. */
    bool has_layout = form_find(&x->parameters, "context") || form_find(&x->parameters, "frame") ||
                      form_find(&x->parameters, "native-types");
    if (has_layout && kind != PAYLOAD_ROWS && accept_allows_jsonld(x->accept))
        return TRIVET_FORMAT_JSONLD;
    trivet_format format = accept_choose(x->accept, &x->parameters, kind);
    if (format == TRIVET_FORMAT_AUTO)
        reply_refusal(x, MHD_HTTP_NOT_ACCEPTABLE, "the Accept header must allow %s",
                      accept_offers(kind));
    return format;
}

/* Reads the result, and closes it as soon as it ends, to release its snapshot. */
static trivet_status
read_plain(stream *s, char *out, size_t capacity, size_t *size, trivet_error *err)
{
    trivet_status status = trivet_result_read(s->result, out, capacity, size, err);
    if (status != TRIVET_OK) {
        trivet_result_close(s->result);
        s->result = NULL;
    }
    return status;
}

static trivet_status
read_gzip(stream *s, char *out, size_t capacity, size_t *size, trivet_error *err)
{
    s->zlib.next_out = (Bytef *)out;
    s->zlib.avail_out = (uInt)capacity;
    int state = Z_OK;
    while (s->zlib.avail_out && state != Z_STREAM_END) {
        if (!s->zlib.avail_in && s->result) {
            size_t got = 0;
            trivet_status status = read_plain(s, s->plain, sizeof s->plain, &got, err);
            if (status != TRIVET_OK && status != TRIVET_DONE)
                return status;
            s->zlib.next_in = (Bytef *)s->plain;
            s->zlib.avail_in = (uInt)got;
        }
        state = deflate(&s->zlib, s->result ? Z_NO_FLUSH : Z_FINISH);
    }
    *size = capacity - s->zlib.avail_out;
    return state == Z_STREAM_END ? TRIVET_DONE : TRIVET_OK;
}

static trivet_status
make_block(stream *s, char *out, size_t capacity, size_t *size, trivet_error *err)
{
    trivet_status status = (s->gzip ? read_gzip : read_plain)(s, out, capacity, size, err);
    s->finished = status != TRIVET_OK;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

/* Ends a failed result with a line that gives the cause. Its unclosed quote makes the line a syntax
 * error in every format. */
static void
abort_stream(exchange *x, const trivet_error *err)
{
    stream *s = x->stream;
    const char *cause = reply_record_failure(x, err);
    int size = snprintf(s->first, sizeof s->first, "\n\"INCOMPLETE RESULT: %s\n", cause);
    s->pending = (span){s->first, s->gzip ? 0 : (size_t)size};
    s->finished = x->truncated = true;
}

/* Takes a slot for the next block. The reply has a time limit even if the client reads steadily,
 * because its snapshot keeps the write-ahead log from being reused. */
static trivet_status
resume(exchange *x, trivet_error *err)
{
    double limit = x->server->options.limits.reply_seconds;
    if (limit > 0 && clock_seconds() - x->started > limit)
        return error_set(err, TRIVET_TIMEOUT, "not read within %g s: see --max-reply-time", limit);
    return admission_reenter(&x->server->readers, &x->client->interrupt, err);
}

static size_t
make_next_block(exchange *x, char *out, size_t capacity)
{
    trivet_error err;
    size_t size = 0;
    x->client->working = true;
    trivet_status status = resume(x, &err);
    if (status == TRIVET_OK) {
        status = make_block(x->stream, out, capacity, &size, &err);
        admission_leave(&x->server->readers);
    }
    x->client->working = false;
    if (status == TRIVET_OK)
        return size;
    abort_stream(x, &err);
    return 0;
}

static ssize_t
send_more(void *context, uint64_t position, char *out, size_t capacity)
{
    exchange *x = context;
    stream *s = x->stream;
    size_t size = 0;
    if (!s->pending.size && !s->finished)
        size = make_next_block(x, out, capacity);
    if (s->pending.size) {
        size = MIN(s->pending.size, capacity);
        memcpy(out, s->pending.data, size);
        s->pending = (span){s->pending.data + size, s->pending.size - size};
    }
    x->sent = position + size;
    if (size || !s->finished)
        return (ssize_t)size;
    if (x->is_http_1_0 && x->truncated)
        client_reset(x->client);
    else if (x->is_http_1_0)
        client_reset_on_close(x->client, false); /* The kernel has the whole result by now. */
    return x->truncated ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
}

static trivet_status
set_format(const exchange *x, trivet_result *result, trivet_format format, trivet_error *err)
{
    if (format != TRIVET_FORMAT_JSONLD)
        return trivet_result_set_format(result, &(trivet_write_options){.format = format}, err);
    trivet_jsonld_layout layout;
    TRY(parameters_jsonld_layout(x, &layout, err));
    return trivet_result_set_jsonld(result, &layout, err);
}

static trivet_status
begin(exchange *x, trivet_result *result, trivet_format format, trivet_error *err)
{
    stream *s = x->stream = mem_alloc(NULL, sizeof *s);
    if (!s) {
        trivet_result_close(result);
        return out_of_memory(NULL, err);
    }
    memset(s, 0, offsetof(stream, plain));
    s->result = result;
    if (accept_wants_gzip(exchange_header(x, "Accept-Encoding"))) {
        if (deflateInit2(&s->zlib, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                         Z_DEFAULT_STRATEGY) != Z_OK)
            return out_of_memory(NULL, err);
        s->gzip = true;
    }
    TRY(set_format(x, result, format, err));
    s->pending.data = s->first;
    return make_block(s, s->first, sizeof s->first, &s->pending.size, err);
}

static struct MHD_Response *
streamed_response(exchange *x)
{
    struct MHD_Response *response =
        MHD_create_response_from_callback(MHD_SIZE_UNKNOWN, FIRST_BLOCK, send_more, x, NULL);
    /* The library would send a last chunk even after HEAD, so it must not use chunks at all. */
    if (response && strcmp(x->method_name, "HEAD") == 0)
        MHD_set_response_options(response, MHD_RF_HTTP_VERSION_1_0_ONLY, MHD_RO_END);
    else if (x->is_http_1_0)
        client_reset_on_close(x->client, true);
    return response;
}

void
stream_reply(exchange *x, trivet_result *result, trivet_format format)
{
    assert(x->slot == &x->server->readers && !x->stream);
    trivet_error err;
    if (begin(x, result, format, &err) != TRIVET_OK) {
        reply_failure(x, &err);
        return;
    }
    if (x->stream->finished)
        reply_borrowed(x, MHD_HTTP_OK, accept_content_type(format), x->stream->pending);
    else
        reply_with(x, MHD_HTTP_OK, accept_content_type(format), streamed_response(x));
    if (x->stream->gzip)
        reply_add_header(x, "Content-Encoding", "gzip");
}

void
stream_free(stream *s)
{
    if (!s)
        return;
    trivet_result_close(s->result);
    if (s->gzip)
        deflateEnd(&s->zlib);
    mem_free(s);
}
