/* Replies that are made in one piece. Each sets x->status, and x->response unless memory ran out,
 * in which case the connection is closed. */
#ifndef HTTP_REPLY_H
#define HTTP_REPLY_H

#include "http/exchange.h"

/* Takes ownership of the response, which may be NULL, and adds the headers that every reply has. */
void reply_with(exchange *x, unsigned status, const char *content_type,
                struct MHD_Response *response);
/* Adds a header to the reply that has just been made. */
void reply_add_header(exchange *x, const char *name, const char *value);

/* The body must last as long as the exchange. */
void reply_borrowed(exchange *x, unsigned status, const char *content_type, span body);
/* Copies the body and frees the buffer. */
void reply_buffer(exchange *x, unsigned status, const char *content_type, buffer *body);
/* Gives a writer for a JSON body, which reply_json then sends. */
json_output *reply_begin_json(exchange *x);
void reply_json(exchange *x, unsigned status);
/* Sends a JSON document that the library has written, or fails if it had no memory for one. */
trivet_status reply_report(exchange *x, const char *report, trivet_error *err);
/* The first is a callback for the notes of a write, with the exchange as its context. The second
 * adds those to the JSON object that is being written. */
void reply_keep_warning(void *context, const trivet_error *note);
void reply_put_warnings(exchange *x);
void reply_empty(exchange *x, unsigned status);

/* Replies with a line of plain text, which goes into the log as well. */
void reply_refusal(exchange *x, unsigned status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Replies with the error's message, and the status that fits the error. */
void reply_failure(exchange *x, const trivet_error *err);
void reply_out_of_memory(exchange *x);
/* Replies 503, with Retry-After. */
void reply_busy(exchange *x, const char *reason);

/* Returns the error as a message for the client, and keeps that for the log. */
const char *reply_record_failure(exchange *x, const trivet_error *err);

#endif
