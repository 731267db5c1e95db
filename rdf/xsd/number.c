#include "rdf/xsd/number.h"

#include <math.h>

#include "rdf/xsd/floating.h"

#define UNBOUNDED ((int128)(~(uint128)0 >> 1))

static const struct {
    int128 least, greatest;
} integer_ranges[] = {
    [XSD_INTEGER] = {-UNBOUNDED, UNBOUNDED},   [XSD_INT] = {INT32_MIN, INT32_MAX},
    [XSD_LONG] = {INT64_MIN, INT64_MAX},       [XSD_SHORT] = {INT16_MIN, INT16_MAX},
    [XSD_BYTE] = {INT8_MIN, INT8_MAX},         [XSD_NON_NEGATIVE_INTEGER] = {0, UNBOUNDED},
    [XSD_POSITIVE_INTEGER] = {1, UNBOUNDED},   [XSD_NON_POSITIVE_INTEGER] = {-UNBOUNDED, 0},
    [XSD_NEGATIVE_INTEGER] = {-UNBOUNDED, -1}, [XSD_UNSIGNED_LONG] = {0, UINT64_MAX},
    [XSD_UNSIGNED_INT] = {0, UINT32_MAX},      [XSD_UNSIGNED_SHORT] = {0, UINT16_MAX},
    [XSD_UNSIGNED_BYTE] = {0, UINT8_MAX},
};

bool
number_is_in_range(const xsd_number *n, xsd_type type)
{
    int128 integer = n->exact.coefficient;
    if (n->too_large)
        integer = n->long_form.data[0] == '-' ? -UNBOUNDED : UNBOUNDED;
    return integer >= integer_ranges[type].least && integer <= integer_ranges[type].greatest;
}

bool
number_parse(span text, xsd_type type, xsd_number *out)
{
    number_set_exact(out, xsd_is_integer(type) ? XSD_INTEGER : type, 0, 0);
    if (!number_is_exact(out))
        return floating_parse(text, type == XSD_FLOAT, &out->real);

    numeral n;
    if (text.size == 0 || numeral_scan(text, &n) != text.size)
        return false;
    if (n.whole.size + n.fraction.size > DECIMAL_DIGITS)
        out->long_form = text;
    out->too_large = !decimal_from_numeral(&n, &out->exact);
    return type == XSD_DECIMAL || (!n.has_point && number_is_in_range(out, type));
}

span
number_spell(const xsd_number *n, char text[NUMBER_TEXT_MAX])
{
    char *end;
    if (number_is_exact(n)) {
        xsd_decimal trimmed = decimal_trim(n->exact);
        end = decimal_write(text, trimmed);
        if (n->type == XSD_DECIMAL && trimmed.scale == 0)
            end = stpcpy(end, ".0");
    } else {
        end = floating_write(text, n->real, n->type == XSD_FLOAT);
    }
    return (span){text, (size_t)(end - text)};
}

term_id
number_to_id(const xsd_number *n)
{
    if (!number_is_exact(n))
        return ID_NONE;
    xsd_decimal d = decimal_trim(n->exact);
    if (!id_holds_number(d.coefficient))
        return ID_NONE;
    return n->type == XSD_INTEGER ? id_from_integer((int64_t)d.coefficient)
                                  : id_from_decimal((int64_t)d.coefficient, d.scale);
}

numeral
number_digits(const xsd_number *n, char text[NUMBER_TEXT_MAX])
{
    numeral digits;
    numeral_scan(n->long_form.size ? n->long_form : number_spell(n, text), &digits);
    return digits;
}

static double
exact_to_real(const xsd_number *n, bool single)
{
    if (n->long_form.size == 0)
        return floating_from_decimal(n->exact, single);
    double real = 0;
    floating_parse(n->long_form, single, &real);
    return real;
}

static inline double
promote(const xsd_number *n, xsd_type type)
{
    if (!number_is_exact(n))
        return type == XSD_FLOAT ? (float)n->real : n->real;
    int64_t small = (int64_t)n->exact.coefficient;
    if (n->long_form.size || n->exact.scale || small != n->exact.coefficient)
        return exact_to_real(n, type == XSD_FLOAT);
    return type == XSD_FLOAT ? (float)small : (double)small;
}

double
number_to_real(const xsd_number *n, xsd_type type)
{
    return promote(n, type);
}

bool
number_is_true(const xsd_number *n)
{
    if (number_is_exact(n))
        return n->too_large || n->exact.coefficient != 0;
    return n->real < 0 || n->real > 0;
}

ordering
number_compare(const xsd_number *a, const xsd_number *b)
{
    xsd_type type = MAX(a->type, b->type);
    if (type >= XSD_FLOAT) {
        double left = promote(a, type), right = promote(b, type);
        return isunordered(left, right) ? ORDER_DIFFERENT : ORDERING_OF(left, right);
    }
    int order;
    if (a->long_form.size || b->long_form.size) {
        char left_text[NUMBER_TEXT_MAX], right_text[NUMBER_TEXT_MAX];
        numeral left = number_digits(a, left_text), right = number_digits(b, right_text);
        order = numeral_compare(&left, &right);
    } else {
        order = decimal_compare(a->exact, b->exact);
    }
    return ORDERING_OF(order, 0);
}

static double
apply_to_reals(number_operator op, double a, double b)
{
    switch (op) {
    case NUMBER_ADD:
        return a + b;
    case NUMBER_SUBTRACT:
        return a - b;
    case NUMBER_MULTIPLY:
        return a * b;
    default:
        return a / b;
    }
}

static bool
apply_to_decimals(number_operator op, xsd_decimal a, xsd_decimal b, xsd_decimal *out)
{
    switch (op) {
    case NUMBER_ADD:
        return decimal_add(a, b, out);
    case NUMBER_SUBTRACT:
        return decimal_add(a, (xsd_decimal){-b.coefficient, b.scale}, out);
    case NUMBER_MULTIPLY:
        return decimal_multiply(a, b, out);
    default:
        return decimal_divide(a, b, out);
    }
}

bool
number_apply(number_operator op, const xsd_number *a, const xsd_number *b, xsd_number *out)
{
    xsd_type type = MAX(a->type, b->type);
    if (type >= XSD_FLOAT) {
        number_set_real(out, type, apply_to_reals(op, promote(a, type), promote(b, type)));
        return true;
    }
    xsd_decimal result;
    if (a->too_large || b->too_large || !apply_to_decimals(op, a->exact, b->exact, &result))
        return false;
    number_set_exact(out, op == NUMBER_DIVIDE ? XSD_DECIMAL : type, result.coefficient,
                     result.scale);
    return true;
}

bool
number_cast(const xsd_number *n, xsd_type type, xsd_number *out)
{
    if (type >= XSD_FLOAT) {
        number_set_real(out, type, number_to_real(n, type));
        return true;
    }
    xsd_decimal d;
    if (n->too_large)
        return false;
    if (number_is_exact(n))
        d = n->exact;
    else if (type == XSD_INTEGER && fabs(n->real) < 1e38)
        d = (xsd_decimal){(int128)n->real, 0};
    else if (!floating_to_decimal(n->real, n->type == XSD_FLOAT, &d))
        return false;
    *out = type == XSD_DECIMAL ? number_exact(type, d.coefficient, d.scale)
                               : number_exact(type, decimal_round(d, ROUND_TO_ZERO), 0);
    return true;
}

bool
number_negate(const xsd_number *n, xsd_number *out)
{
    if (n->too_large)
        return false;
    *out = number_is_exact(n) ? number_exact(n->type, -n->exact.coefficient, n->exact.scale)
                              : number_real(n->type, -n->real);
    return true;
}

bool
number_absolute(const xsd_number *n, xsd_number *out)
{
    bool negative = number_is_exact(n) ? n->exact.coefficient < 0 : signbit(n->real) != 0;
    return negative ? number_negate(n, out) : number_cast(n, n->type, out);
}

static double
round_real(double real, rounding mode)
{
    double below = floor(real);
    switch (mode) {
    case ROUND_DOWN:
        return below;
    case ROUND_UP:
        return ceil(real);
    case ROUND_HALF_UP:
        return copysign(real - below >= 0.5 ? below + 1 : below, real);
    default:
        return trunc(real);
    }
}

bool
number_round(const xsd_number *n, rounding mode, xsd_number *out)
{
    if (n->too_large)
        return false;
    *out = number_is_exact(n) ? number_exact(n->type, decimal_round(n->exact, mode), 0)
                              : number_real(n->type, round_real(n->real, mode));
    return true;
}
