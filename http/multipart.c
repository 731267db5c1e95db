#include "http/multipart.h"

#include "http/header.h"

enum { MAX_BOUNDARY = 200, MAX_HEAD = 16 << 10 };

static span
skip(span text, size_t count)
{
    return (span){text.data + count, text.size - count};
}

/* The offset of `word`, or text.size. */
static size_t
find(span text, span word)
{
    const char *found = memmem(text.data, text.size, word.data, word.size);
    return found ? (size_t)(found - text.data) : text.size;
}

trivet_status
multipart_init(multipart *m, span boundary, multipart_sink sink, trivet_error *err)
{
    *m = (multipart){.sink = sink};
    if (!boundary.size || boundary.size > MAX_BOUNDARY)
        return error_set(err, TRIVET_INVALID, "the multipart Content-Type has no usable boundary");
    buffer_puts(&m->delimiter, "\r\n--");
    buffer_put_span(&m->delimiter, boundary);
    buffer_puts(&m->pending, "\r\n"); /* So that the first boundary looks like the others. */
    TRY(buffer_status(&m->delimiter, err));
    return buffer_status(&m->pending, err);
}

/* Passes on the text up to the next delimiter. TRIVET_DONE: there is none yet. */
static trivet_status
read_data(multipart *m, span *text, trivet_error *err)
{
    size_t end = find(*text, buffer_span(&m->delimiter));
    bool found = end < text->size;
    if (!found)
        end -= MIN(end, m->delimiter.size - 1);
    if (m->state == MULTIPART_DATA && end)
        TRY(m->sink.add_data(m->sink.context, (span){text->data, end}, err));
    *text = skip(*text, found ? end + m->delimiter.size : end);
    if (!found)
        return TRIVET_DONE;
    m->state = MULTIPART_HEAD;
    return TRIVET_OK;
}

/* `head` is the rest of the boundary's line and the header lines, each ending in CRLF. */
static trivet_status
begin_part(multipart *m, span head, trivet_error *err)
{
    span type = SPAN(""), filename = SPAN("");
    for (bool first = true; head.size; first = false) {
        span line = {head.data, find(head, SPAN("\r\n"))};
        head = skip(head, line.size + 2);
        span name = header_next(&line, ':');
        if (first && name.size)
            return error_set(err, TRIVET_INVALID, "the multipart boundary occurs inside a part");
        if (header_is(name, "Content-Type"))
            type = header_value(line);
        else if (header_is(name, "Content-Disposition"))
            filename = header_parameter(line, "filename");
    }
    return m->sink.begin_part(m->sink.context, type, filename, err);
}

/* Reads what follows a delimiter. TRIVET_DONE: it is not all there yet. */
static trivet_status
read_head(multipart *m, span *text, trivet_error *err)
{
    if (span_starts_with(*text, SPAN("--"))) {
        m->state = MULTIPART_CLOSED;
        return TRIVET_OK;
    }
    size_t end = find(*text, SPAN("\r\n\r\n"));
    if (end > MAX_HEAD + (end == text->size ? 3 : 0))
        return error_set(err, TRIVET_LIMIT, "the headers of a part are over %d bytes", MAX_HEAD);
    if (end == text->size)
        return TRIVET_DONE;
    TRY(begin_part(m, (span){text->data, end + 2}, err));
    *text = skip(*text, end + 4);
    m->state = MULTIPART_DATA;
    return TRIVET_OK;
}

trivet_status
multipart_feed(multipart *m, span data, trivet_error *err)
{
    if (m->state == MULTIPART_CLOSED)
        return TRIVET_OK;
    buffer_put_span(&m->pending, data);
    TRY(buffer_status(&m->pending, err));

    span text = buffer_span(&m->pending);
    trivet_status status = TRIVET_OK;
    while (status == TRIVET_OK && m->state != MULTIPART_CLOSED)
        status = m->state == MULTIPART_HEAD ? read_head(m, &text, err) : read_data(m, &text, err);
    memmove(m->pending.data, text.data, text.size);
    m->pending.size = text.size;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

trivet_status
multipart_finish(const multipart *m, trivet_error *err)
{
    if (m->state != MULTIPART_CLOSED)
        return error_set(err, TRIVET_INVALID, "the multipart body ends before its last boundary");
    return TRIVET_OK;
}

void
multipart_free(multipart *m)
{
    buffer_free(&m->delimiter);
    buffer_free(&m->pending);
}
