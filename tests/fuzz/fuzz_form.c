/* Any bytes as a form and as a multipart body, whose parts must not depend on how it arrives. */
#include <stdlib.h>

#include "http/form.h"
#include "http/multipart.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
check_form(span body)
{
    buffer text = {0};
    form f = {0};
    trivet_error err;
    buffer_put_span(&text, body);
    if (form_parse(&f, text.data, text.size, &err) == TRIVET_OK)
        for (const form_field *field = f.fields; f.count && field < f.fields + f.count; field++)
            if (field->name.data[field->name.size] || field->value.data[field->value.size])
                abort();
    form_free(&f);
    buffer_free(&text);
}

static trivet_status
note_data(void *seen, span data, trivet_error *err)
{
    buffer_put_span(seen, data);
    return buffer_status(seen, err);
}

static trivet_status
note_part(void *seen, span content_type, span filename, trivet_error *err)
{
    buffer_put(seen, '|');
    buffer_put_span(seen, content_type);
    return note_data(seen, filename, err);
}

static trivet_status
split(span body, size_t step, buffer *seen)
{
    multipart m;
    trivet_error err;
    trivet_status status =
        multipart_init(&m, SPAN("b"), (multipart_sink){note_part, note_data, seen}, &err);
    for (size_t at = 0; at < body.size && status == TRIVET_OK; at += step)
        status = multipart_feed(&m, (span){body.data + at, MIN(step, body.size - at)}, &err);
    if (status == TRIVET_OK)
        status = multipart_finish(&m, &err);
    multipart_free(&m);
    return status;
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const span body = {(const char *)data, size};
    check_form(body);

    buffer whole = {0}, pieces = {0};
    trivet_status status = split(body, size, &whole);
    if (split(body, 1 + size % 7, &pieces) != status ||
        (status == TRIVET_OK && !span_equal(buffer_span(&whole), buffer_span(&pieces))))
        abort();
    buffer_free(&whole);
    buffer_free(&pieces);
    return 0;
}
