/* Any bytes as a form and as a multipart body, whose parts must not depend on how it arrives. */
#include <stdlib.h>

#include "http/form.h"
#include "tests/http/split_parts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void
check_form(span body)
{
    buffer text = {0};
    form f = {0};
    trivet_error err;
    buffer_put_span(&text, body);
    if (form_parse(&f, text.data, text.size, &err) == TRIVET_OK)
        FOR_EACH (field, f.fields, f.count)
            if (field->name.data[field->name.size] || field->value.data[field->value.size])
                abort();
    form_free(&f);
    buffer_free(&text);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const span body = {(const char *)data, size};
    check_form(body);

    buffer whole = {0}, pieces = {0};
    trivet_status status = split_parts(body, size, &whole);
    if (split_parts(body, 1 + size % 7, &pieces) != status ||
        (status == TRIVET_OK && !span_equal(buffer_span(&whole), buffer_span(&pieces))))
        abort();
    buffer_free(&whole);
    buffer_free(&pieces);
    return 0;
}
