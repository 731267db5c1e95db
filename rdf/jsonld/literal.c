#include "rdf/jsonld/literal.h"

#include <math.h>
#include <stdio.h>

#include "rdf/xsd/floating.h"

enum { INTEGER_DIGITS_MAX = 21 };

/* Such a number keeps all its digits, even those that a double would lose. */
static bool
is_plain_integer(span text)
{
    size_t start = text.data[0] == '-';
    for (size_t i = start; i < text.size; i++)
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
    return text.size - start <= INTEGER_DIGITS_MAX && !span_equal(text, SPAN("-0"));
}

static term
number_literal(span text, span datatype, arena *a)
{
    bool is_double = span_equal(datatype, SPAN(XSD_NS "double"));
    if (is_double || !is_plain_integer(text)) {
        char spelled[FLOATING_TEXT_MAX];
        double real = 0;
        floating_parse(text, false, &real);
        is_double |= real != floor(real) || fabs(real) >= 1e21;
        size_t size = is_double ? (size_t)(floating_write(spelled, real, false) - spelled)
                                : (size_t)snprintf(spelled, sizeof spelled, "%.0f", real + 0.0);
        text = arena_span(a, (span){spelled, size});
    }
    span natural = is_double ? SPAN(XSD_NS "double") : SPAN(XSD_NS "integer");
    return term_literal(text, datatype.size ? datatype : natural);
}

term
jsonld_literal(const json_node *scalar, span datatype, arena *a)
{
    if (scalar->kind == JSON_IS_NUMBER)
        return number_literal(scalar->text, datatype, a);
    bool is_boolean = scalar->kind == JSON_IS_BOOLEAN && !datatype.size;
    return term_literal(scalar->text, is_boolean ? SPAN(XSD_NS "boolean") : datatype);
}

term
jsonld_json_literal(const json_node *value, arena *a)
{
    buffer text = {.budget = a->budget};
    json_write_canonical(&text, value);
    a->failed |= text.failed;
    term literal = term_literal(arena_span(a, buffer_span(&text)), SPAN(RDF_JSON));
    buffer_free(&text);
    return literal;
}
