#include "http/form.h"

static int
hex_digit(char c)
{
    c = ascii_lower(c);
    if (c >= '0' && c <= '9')
        return c - '0';
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

static span
decode_in_place(char *start, const char *end)
{
    char *out = start;
    for (const char *in = start; in < end; in++) {
        if (*in == '%' && end - in > 2 && hex_digit(in[1]) >= 0 && hex_digit(in[2]) >= 0) {
            *out++ = (char)(hex_digit(in[1]) * 16 + hex_digit(in[2]));
            in += 2;
        } else {
            *out++ = (char)(*in == '+' ? ' ' : *in);
        }
    }
    *out = '\0';
    return (span){start, (size_t)(out - start)};
}

static trivet_status
add_field(form *f, char *start, char *end, trivet_error *err)
{
    if (f->count == FORM_MAX_FIELDS)
        return error_set(err, TRIVET_LIMIT, "more than %d parameters", FORM_MAX_FIELDS);
    if (!mem_reserve(NULL, &f->fields, &f->capacity, f->count + 1))
        return out_of_memory(NULL, err);
    char *equals = memchr(start, '=', (size_t)(end - start));
    form_field *field = &f->fields[f->count++];
    field->name = decode_in_place(start, equals ? equals : end);
    field->value = equals ? decode_in_place(equals + 1, end) : SPAN("");
    return TRIVET_OK;
}

trivet_status
form_parse(form *f, char *text, size_t size, trivet_error *err)
{
    for (size_t at = 0; at < size;) {
        char *start = text + at;
        char *end = memchr(start, '&', size - at);
        if (!end)
            end = text + size;
        if (end > start)
            TRY(add_field(f, start, end, err));
        at = (size_t)(end - text) + 1;
    }
    return TRIVET_OK;
}

const form_field *
form_find(const form *f, const char *name)
{
    for (size_t i = 0; i < f->count; i++)
        if (span_equal(f->fields[i].name, span_of(name)))
            return &f->fields[i];
    return NULL;
}

size_t
form_count(const form *f, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < f->count; i++)
        count += span_equal(f->fields[i].name, span_of(name));
    return count;
}

void
form_free(form *f)
{
    mem_free(f->fields);
    *f = (form){0};
}
