#include "rdf/write_term.h"

#include "rdf/escape.h"

void
write_turtle_iri(buffer *out, span iri, const prefix_map *prefixes)
{
    size_t prefix = prefixes ? prefix_map_match(prefixes, iri) : STRING_ABSENT;
    if (prefix == STRING_ABSENT) {
        buffer_put(out, '<');
        buffer_put_span(out, iri);
        buffer_put(out, '>');
        return;
    }
    size_t skipped = prefixes->namespaces.strings[prefix].size;
    buffer_put_span(out, prefixes->names.strings[prefix]);
    buffer_put(out, ':');
    buffer_append(out, iri.data + skipped, iri.size - skipped);
}

static void
write_term(buffer *out, const term *t, const prefix_map *prefixes)
{
    switch (t->kind) {
    case TRIVET_UNBOUND:
        break;
    case TRIVET_IRI:
        write_turtle_iri(out, t->text, prefixes);
        break;
    case TRIVET_BLANK:
        buffer_puts(out, "_:");
        buffer_put_span(out, t->text);
        break;
    case TRIVET_LITERAL:
        escape_quoted(out, t->text);
        if (t->language.size) {
            buffer_put(out, '@');
            buffer_put_span(out, t->language);
        } else if (t->datatype.size) {
            buffer_puts(out, "^^");
            write_turtle_iri(out, t->datatype, prefixes);
        }
        break;
    }
}

void
write_ntriples_term(buffer *out, const term *t)
{
    write_term(out, t, NULL);
}

void
write_turtle_term(buffer *out, const term *t, const prefix_map *prefixes)
{
    if (turtle_is_bare(t))
        buffer_put_span(out, t->text);
    else
        write_term(out, t, prefixes);
}

static bool
skip_either(span text, size_t *at, char one, char other)
{
    bool found = *at < text.size && (text.data[*at] == one || text.data[*at] == other);
    *at += found;
    return found;
}

static bool
skip_digits(span text, size_t *at)
{
    size_t start = *at;
    while (*at < text.size && text.data[*at] >= '0' && text.data[*at] <= '9')
        ++*at;
    return *at > start;
}

span
turtle_bare_datatype(span text)
{
    size_t at = 0;
    skip_either(text, &at, '+', '-');
    bool whole = skip_digits(text, &at);
    if (whole && at == text.size)
        return SPAN(XSD_NS "integer");
    bool fraction = skip_either(text, &at, '.', '.') && skip_digits(text, &at);
    if (fraction && at == text.size)
        return SPAN(XSD_NS "decimal");
    if ((whole || fraction) && skip_either(text, &at, 'e', 'E')) {
        skip_either(text, &at, '+', '-');
        if (skip_digits(text, &at) && at == text.size)
            return SPAN(XSD_NS "double");
    }
    if (span_equal(text, SPAN("true")) || span_equal(text, SPAN("false")))
        return SPAN(XSD_NS "boolean");
    return (span){0};
}

bool
turtle_is_bare(const term *t)
{
    return t->datatype.size && span_equal(turtle_bare_datatype(t->text), t->datatype);
}
