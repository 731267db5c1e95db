#include "http/reply.h"

#include <assert.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#define PLAIN_TEXT "text/plain; charset=utf-8"

/* nginx's status for a client that hung up before its reply. Only the log shows it. */
enum { STATUS_CLIENT_GONE = 499 };

void
reply_add_header(exchange *x, const char *name, const char *value)
{
    if (x->response && MHD_add_response_header(x->response, name, value) != MHD_YES) {
        MHD_destroy_response(x->response);
        x->response = NULL;
    }
}

void
reply_with(exchange *x, unsigned status, const char *content_type, struct MHD_Response *response)
{
    assert(status >= 200 && status < METRICS_STATUSES);
    if (x->response)
        MHD_destroy_response(x->response);
    x->status = status;
    x->response = response;
    if (content_type)
        reply_add_header(x, "Content-Type", content_type);
    reply_add_header(x, "Cache-Control", "no-cache");
    reply_add_header(x, "X-Content-Type-Options", "nosniff");
    reply_add_header(x, "Vary", "Accept, Accept-Encoding, Origin");
    if (x->origin == ORIGIN_NAMED || x->origin == ORIGIN_READER) {
        reply_add_header(x, "Access-Control-Allow-Origin",
                         x->origin == ORIGIN_NAMED ? exchange_header(x, "Origin").data : "*");
        reply_add_header(x, "Access-Control-Expose-Headers", "Location, Retry-After");
    }
}

void
reply_borrowed(exchange *x, unsigned status, const char *content_type, span body)
{
    x->sent = body.size;
    reply_with(
        x, status, content_type,
        MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_PERSISTENT));
}

void
reply_buffer(exchange *x, unsigned status, const char *content_type, buffer *body)
{
    span copy = body->failed ? (span){0} : arena_span(&x->arena, buffer_span(body));
    buffer_free(body);
    if (copy.data)
        reply_borrowed(x, status, content_type, copy);
    else
        reply_out_of_memory(x);
}

json_output *
reply_begin_json(exchange *x)
{
    x->json = (json_output){.out = &x->json_text, .spaced = true};
    return &x->json;
}

void
reply_json(exchange *x, unsigned status)
{
    buffer_put(&x->json_text, '\n');
    if (x->json_text.failed)
        reply_out_of_memory(x);
    else
        reply_borrowed(x, status, "application/json", buffer_span(&x->json_text));
}

trivet_status
reply_report(exchange *x, const char *report, trivet_error *err)
{
    span copy = report ? arena_span(&x->arena, span_of(report)) : (span){0};
    if (!copy.data)
        return out_of_memory(NULL, err);
    reply_borrowed(x, MHD_HTTP_OK, "application/json", copy);
    return TRIVET_OK;
}

void
reply_keep_warning(void *context, const trivet_error *note)
{
    exchange *x = context;
    if (x->warning_count == MAX_WARNINGS)
        return;
    char line[sizeof note->source + sizeof ": " + sizeof note->message];
    snprintf(line, sizeof line, "%s%s%s", note->source, note->source[0] ? ": " : "", note->message);
    const char *kept = arena_span(&x->arena, span_of(line)).data;
    x->warnings[x->warning_count++] = kept ? kept : "a warning was lost for lack of memory";
}

void
reply_put_warnings(exchange *x)
{
    if (!x->warning_count)
        return;
    json_begin_array(&x->json, "warnings");
    for (size_t i = 0; i < x->warning_count; i++)
        json_put_text(&x->json, NULL, span_of(x->warnings[i]));
    json_end_array(&x->json);
}

void
reply_empty(exchange *x, unsigned status)
{
    reply_borrowed(x, status, NULL, SPAN(""));
}

void
reply_out_of_memory(exchange *x)
{
    x->failure = "out of memory";
    reply_borrowed(x, MHD_HTTP_INSUFFICIENT_STORAGE, PLAIN_TEXT, SPAN("out of memory\n"));
}

static const char *
record_message(exchange *x, const char *message)
{
    const char *copy = arena_span(&x->arena, span_of(message)).data;
    return x->failure = copy ? copy : "out of memory";
}

void
reply_refusal(exchange *x, unsigned status, const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    buffer body = {0};
    buffer_printf(&body, "%s\n", record_message(x, message));
    reply_buffer(x, status, PLAIN_TEXT, &body);
}

void
reply_busy(exchange *x, const char *reason)
{
    reply_refusal(x, MHD_HTTP_SERVICE_UNAVAILABLE, "%s", reason);
    reply_add_header(x, "Retry-After", "1");
}

const char *
reply_record_failure(exchange *x, const trivet_error *err)
{
    if (err->status == TRIVET_CANCELLED)
        return x->failure = stop_reason_text(x->client->stopped);
    char position[64] = "", message[1024];
    if (err->line)
        snprintf(position, sizeof position, "line %" PRIu64 ", column %" PRIu64 ": ", err->line,
                 err->column);
    snprintf(message, sizeof message, "%s%s%s%s", err->source, err->source[0] ? ": " : "", position,
             err->message);
    return record_message(x, message);
}

static unsigned
status_for(const exchange *x, trivet_status status)
{
    switch (status) {
    case TRIVET_SYNTAX:
    case TRIVET_INVALID:
    case TRIVET_UNSUPPORTED:
    case TRIVET_LIMIT:
    case TRIVET_NOT_FOUND: /* An update names a missing graph. The URL exists, so not 404. */
        return MHD_HTTP_BAD_REQUEST;
    case TRIVET_FORBIDDEN:
        return MHD_HTTP_FORBIDDEN;
    case TRIVET_CONFLICT:
        return MHD_HTTP_CONFLICT;
    case TRIVET_NO_MEMORY:
        return MHD_HTTP_INSUFFICIENT_STORAGE;
    case TRIVET_TIMEOUT:
        return MHD_HTTP_GATEWAY_TIMEOUT;
    case TRIVET_CANCELLED:
        return x->client->stopped == STOP_HUNG_UP ? STATUS_CLIENT_GONE
                                                  : MHD_HTTP_SERVICE_UNAVAILABLE;
    case TRIVET_REMOTE:
        return MHD_HTTP_BAD_GATEWAY;
    default:
        return MHD_HTTP_INTERNAL_SERVER_ERROR;
    }
}

void
reply_failure(exchange *x, const trivet_error *err)
{
    reply_refusal(x, status_for(x, err->status), "%s", reply_record_failure(x, err));
}
