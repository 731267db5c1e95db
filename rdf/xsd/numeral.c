#include "rdf/xsd/numeral.h"

#include "rdf/digits.h"

static span
leading_digits(span text, size_t from)
{
    size_t end = from;
    while (end < text.size && digit_is(text.data[end]))
        end++;
    return (span){text.data + from, end - from};
}

size_t
numeral_scan(span text, numeral *out)
{
    *out = (numeral){0};
    if (text.size == 0)
        return 0;
    out->negative = text.data[0] == '-';
    size_t at = out->negative || text.data[0] == '+';
    out->whole = leading_digits(text, at);
    at += out->whole.size;
    out->has_point = at < text.size && text.data[at] == '.';
    if (out->has_point) {
        out->fraction = leading_digits(text, at + 1);
        at += 1 + out->fraction.size;
    }
    if (out->whole.size + out->fraction.size == 0)
        return 0;

    while (out->whole.size && out->whole.data[0] == '0')
        out->whole = (span){out->whole.data + 1, out->whole.size - 1};
    while (out->fraction.size && out->fraction.data[out->fraction.size - 1] == '0')
        out->fraction.size--;
    return at;
}

int
numeral_compare(const numeral *a, const numeral *b)
{
    int sign = numeral_sign(a);
    if (sign != numeral_sign(b))
        return sign - numeral_sign(b);
    if (a->whole.size != b->whole.size)
        return a->whole.size < b->whole.size ? -sign : sign;
    int order = span_compare(a->whole, b->whole);
    return sign * (order ? order : span_compare(a->fraction, b->fraction));
}
