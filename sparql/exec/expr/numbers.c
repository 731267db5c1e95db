/* Arithmetic, and the functions on numbers. */
#include "rdf/digits.h"
#include "sparql/exec/expr/function.h"

static term_id
arithmetic(function_call *c)
{
    xsd_value a_room, b_room;
    const xsd_value *a = arg_value(c, 0, &a_room), *b = arg_value(c, 1, &b_room);
    xsd_number result;
    if (a->kind != VALUE_NUMBER || b->kind != VALUE_NUMBER)
        return time_arithmetic(c, c->node->variant, a, b);
    return number_apply(c->node->variant, &a->number, &b->number, &result)
               ? result_number(c, &result)
               : ID_NONE;
}

static inline term_id
settled_integer(int64_t integer)
{
    return id_holds_number(integer) ? id_from_integer(integer) : ID_UNSETTLED;
}

static inline term_id
settled_decimal(int128 coefficient, unsigned scale)
{
    term_id id = coefficient == (int64_t)coefficient ? id_from_decimal((int64_t)coefficient, scale)
                                                     : ID_NONE;
    return id == ID_NONE ? ID_UNSETTLED : id;
}

static inline __attribute__((always_inline)) term_id
arithmetic_on_ids(term_id a, term_id b, int op)
{
    if (id_tag_of(a) == TAG_INTEGER && id_tag_of(b) == TAG_INTEGER) {
        int64_t integer =
            op == NUMBER_ADD ? id_number(a) + id_number(b) : id_number(a) - id_number(b);
        bool overflow =
            op == NUMBER_MULTIPLY && __builtin_mul_overflow(id_number(a), id_number(b), &integer);
        return overflow ? ID_UNSETTLED : settled_integer(integer);
    }
    if (!id_is_number(a) || !id_is_number(b))
        return a == ID_NONE || b == ID_NONE ? ID_NONE : ID_UNSETTLED;
    if (op == NUMBER_MULTIPLY)
        return settled_decimal((int128)id_number(a) * id_number(b), id_scale(a) + id_scale(b));
    unsigned scale = MAX(id_scale(a), id_scale(b));
    int128 left = (int128)id_number(a) * (int64_t)power_of_ten(scale - id_scale(a));
    int128 right = (int128)id_number(b) * (int64_t)power_of_ten(scale - id_scale(b));
    return settled_decimal(op == NUMBER_ADD ? left + right : left - right, scale);
}

/* Settles the quotients that end within a few digits. */
static inline term_id
quotient_of_ids(term_id a, term_id b, int variant)
{
    enum { PLACES = 6 };
    int64_t dividend;
    (void)variant;
    if (!id_is_number(a) || !id_is_number(b) || id_number(b) == 0 || id_scale(b) > PLACES ||
        __builtin_mul_overflow(id_number(a), (int64_t)power_of_ten(PLACES), &dividend) ||
        dividend % id_number(b) != 0)
        return ID_UNSETTLED;
    return settled_decimal(dividend / id_number(b), id_scale(a) + PLACES - id_scale(b));
}

static size_t
arithmetic_kernel(function_call *c, size_t count, term_id *restrict out)
{
    switch (c->node->variant) {
    case NUMBER_ADD:
        return kernel_binary(c, 0, count, out, arithmetic_on_ids, NUMBER_ADD);
    case NUMBER_SUBTRACT:
        return kernel_binary(c, 0, count, out, arithmetic_on_ids, NUMBER_SUBTRACT);
    case NUMBER_MULTIPLY:
        return kernel_binary(c, 0, count, out, arithmetic_on_ids, NUMBER_MULTIPLY);
    default:
        return kernel_binary(c, 0, count, out, quotient_of_ids, 0);
    }
}

static bool
apply_unary(const xsd_number *n, expr_kind kind, xsd_number *out)
{
    switch (kind) {
    case EXPR_PLUS:
        return number_cast(n, n->type, out);
    case EXPR_NEGATE:
        return number_negate(n, out);
    case EXPR_ABS:
        return number_absolute(n, out);
    case EXPR_ROUND:
        return number_round(n, ROUND_HALF_UP, out);
    default:
        return number_round(n, kind == EXPR_CEIL ? ROUND_UP : ROUND_DOWN, out);
    }
}

static term_id
unary(function_call *c)
{
    xsd_value room;
    xsd_number result;
    const xsd_value *v = arg_value(c, 0, &room);
    bool valid = v->kind == VALUE_NUMBER && apply_unary(&v->number, c->node->variant, &result);
    return valid ? result_number(c, &result) : ID_NONE;
}

static inline term_id
sign_of_id(term_id id, int kind)
{
    int64_t n = id_number(id);
    if (kind == EXPR_NEGATE || (kind == EXPR_ABS && n < 0))
        n = -n;
    if (id_tag_of(id) == TAG_INTEGER)
        return settled_integer(n);
    return id_is_number(id) ? settled_decimal(n, id_scale(id)) : ID_UNSETTLED;
}

static size_t
sign_kernel(function_call *c, size_t count, term_id *restrict out)
{
    return kernel_unary(c, count, out, sign_of_id, c->node->variant);
}

static inline term_id
whole_of_id(term_id id, int kind)
{
    if (id_tag_of(id) == TAG_INTEGER)
        return id;
    if (!id_is_number(id))
        return ID_UNSETTLED;
    int64_t unit = (int64_t)power_of_ten(id_scale(id));
    int64_t lift = kind == EXPR_CEIL ? unit - 1 : kind == EXPR_ROUND ? unit / 2 : 0;
    return settled_decimal(floor_divide(id_number(id) + lift, unit), 0);
}

static size_t
whole_kernel(function_call *c, size_t count, term_id *restrict out)
{
    return kernel_unary(c, count, out, whole_of_id, c->node->variant);
}

const expr_function number_functions[EXPR_KIND_COUNT] = {
    [EXPR_ADD] = {arithmetic, arithmetic_kernel, CLASSES_TYPED, NUMBER_ADD},
    [EXPR_SUBTRACT] = {arithmetic, arithmetic_kernel, CLASSES_TYPED, NUMBER_SUBTRACT},
    [EXPR_MULTIPLY] = {arithmetic, arithmetic_kernel, CLASSES_TYPED, NUMBER_MULTIPLY},
    [EXPR_DIVIDE] = {arithmetic, arithmetic_kernel, CLASSES_TYPED, NUMBER_DIVIDE},
    [EXPR_PLUS] = {unary, sign_kernel, CLASS(TAG_NUMBER), EXPR_PLUS},
    [EXPR_NEGATE] = {unary, sign_kernel, CLASS(TAG_NUMBER), EXPR_NEGATE},
    [EXPR_ABS] = {unary, sign_kernel, CLASS(TAG_NUMBER), EXPR_ABS},
    [EXPR_ROUND] = {unary, whole_kernel, CLASS(TAG_NUMBER), EXPR_ROUND},
    [EXPR_CEIL] = {unary, whole_kernel, CLASS(TAG_NUMBER), EXPR_CEIL},
    [EXPR_FLOOR] = {unary, whole_kernel, CLASS(TAG_NUMBER), EXPR_FLOOR},
};
