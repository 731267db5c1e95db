/* SUM and AVG. Integers and decimals are added without any rounding or overflow, and only the total
 * has to fit, so the order of the rows makes no difference. Floats and doubles are added apart. */
#include "sparql/exec/expr/aggregator.h"
#include "sparql/exec/expr/inline_order.h"

/* What few groups need. */
typedef struct {
    wide exact; /* At a scale of DECIMAL_DIGITS. */
    double real;
} sum_excess;

typedef struct {
    int128 coefficient;
    sum_excess *excess;
    uint64_t count : 48;
    uint64_t scale : 7;
    uint64_t failed : 1;
    uint64_t type : 8; /* The widest xsd_type so far. */
} sum_state;

static sum_excess *
excess_of(aggregator *a, sum_state *s)
{
    return s->excess ? s->excess : (s->excess = arena_new(&a->memory, sum_excess));
}

static void
add_wide(wide *total, int128 coefficient, unsigned scale)
{
    wide addend = wide_from(coefficient);
    wide_shift(&addend, DECIMAL_DIGITS - scale);
    wide_add(total, &addend);
}

static bool
add_rescaled(aggregator *a, sum_state *s, int128 coefficient, unsigned scale)
{
    unsigned finest = MAX(scale, (unsigned)s->scale);
    int128 left, right, total;
    if (__builtin_mul_overflow(s->coefficient, decimal_power(finest - s->scale), &left) ||
        __builtin_mul_overflow(coefficient, decimal_power(finest - scale), &right) ||
        __builtin_add_overflow(left, right, &total)) {
        if (!excess_of(a, s))
            return false;
        add_wide(&s->excess->exact, s->coefficient, s->scale);
        total = coefficient;
        finest = scale;
    }
    s->coefficient = total;
    s->scale = finest;
    return true;
}

/* These return false without memory. */
static inline bool
add_exact(aggregator *a, sum_state *s, int128 coefficient, unsigned scale)
{
    int128 total;
    if (scale != s->scale || __builtin_add_overflow(s->coefficient, coefficient, &total))
        return add_rescaled(a, s, coefficient, scale);
    s->coefficient = total;
    return true;
}

static inline void
note_values(sum_state *s, unsigned type, uint64_t count)
{
    s->type = MAX((unsigned)s->type, type);
    s->count += count;
}

static bool
add_value(aggregator *a, sum_state *s, const xsd_value *v)
{
    if (v->kind != VALUE_NUMBER || v->number.too_large) {
        s->failed = true;
        return true;
    }
    note_values(s, v->number.type, 1);
    if (number_is_exact(&v->number))
        return add_exact(a, s, v->number.exact.coefficient, v->number.exact.scale);
    if (!excess_of(a, s))
        return false;
    s->excess->real += v->number.real;
    return true;
}

static trivet_status
add_others(aggregator *a, const uint32_t *groups, const term_id *values, size_t count,
           trivet_error *err)
{
    sum_state *states = a->states;
    TRY(aggregator_read(a, values, count, CLASS(TAG_NUMBER), err));
    for (size_t i = 0; i < count; i++) {
        xsd_value v = {.kind = VALUE_UNBOUND};
        if (id_is_in(values[i], CLASS(TAG_NUMBER) | CLASS(CLASS_UNSPELT_NUMBER)))
            id_value(values[i], &a->terms[i], &v);
        if (!id_is_number(values[i]) && !add_value(a, &states[group_at(groups, i)], &v))
            return out_of_memory(a->context->budget, err);
    }
    return TRIVET_OK;
}

_Static_assert(AGGREGATE_SLICE <= 1 << (64 - ID_PAYLOAD_BITS), "a slice's sum must fit 64 bits");

static trivet_status
sum_add(aggregator *a, const uint32_t *groups, const term_id *values, size_t count,
        trivet_error *err)
{
    sum_state *states = a->states;
    bool others = false;
    for (size_t i = 0; i < count;) {
        size_t start = i;
        term_id first = values[i++];
        if (!id_is_number(first)) {
            others = true;
            continue;
        }
        int64_t run = id_number(first);
        while (!groups && i < count && ids_share_tag(values[i], first))
            run += id_number(values[i++]);
        sum_state *s = &states[group_at(groups, start)];
        note_values(s, number_from_id(first).type, i - start);
        if (!add_exact(a, s, run, id_scale(first)))
            return out_of_memory(a->context->budget, err);
    }
    return others ? add_others(a, groups, values, count, err) : TRIVET_OK;
}

static trivet_status
sum_merge(aggregator *into, const uint32_t *groups, const aggregator *from, size_t first,
          size_t count, trivet_error *err)
{
    for (size_t i = 0; i < count; i++) {
        sum_state *s = (sum_state *)into->states + group_at(groups, i);
        const sum_state *more = (const sum_state *)from->states + first + i;
        s->failed |= more->failed;
        note_values(s, more->type, more->count);
        if (!add_exact(into, s, more->coefficient, more->scale) ||
            (more->excess && !excess_of(into, s)))
            return out_of_memory(into->context->budget, err);
        if (more->excess) {
            wide_add(&s->excess->exact, &more->excess->exact);
            s->excess->real += more->excess->real;
        }
    }
    return TRIVET_OK;
}

static bool
total_of(const sum_state *s, xsd_number *out)
{
    xsd_type type = MAX((xsd_type)s->type, XSD_INTEGER);
    *out = number_exact(MIN(type, XSD_DECIMAL), s->coefficient, s->scale);
    if (s->excess || !id_holds_number(s->coefficient)) {
        wide total = s->excess ? s->excess->exact : wide_from(0);
        add_wide(&total, s->coefficient, s->scale);
        if (!decimal_from_wide(total, DECIMAL_DIGITS, &out->exact))
            return false;
        out->exact = decimal_trim(out->exact);
    }
    if (type >= XSD_FLOAT && s->excess)
        *out = number_real(type, number_to_real(out, XSD_DOUBLE) + s->excess->real);
    return !s->failed;
}

static trivet_status
sum_finish(aggregator *a, size_t first, size_t count, term_id *out, trivet_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const sum_state *s = (const sum_state *)a->states + first + i;
        xsd_number result, divisor = number_exact(XSD_INTEGER, s->count, 0);
        bool divide = a->spec.kind == AGGREGATE_AVG && s->count;
        out[i] = ID_NONE;
        if (total_of(s, &result) &&
            (!divide || number_apply(NUMBER_DIVIDE, &result, &divisor, &result)))
            TRY(aggregator_intern_number(a, &result, &out[i], err));
    }
    return TRIVET_OK;
}

const aggregate_methods sum_methods = {sizeof(sum_state), sum_add, sum_merge, sum_finish, NULL};
