/* Within an inline tag, the ids that are less than the constant come first, and those that are
 * greater last. So two bounds for each tag describe every comparison. */
#include "rdf/id_range.h"

#include <math.h>

#include "rdf/digits.h"
#include "rdf/xsd/value.h"

typedef struct {
    term_id not_less; /* The first id that is not less than the constant. */
    term_id greater;  /* The first that is greater. */
    bool equal;       /* Those between are equal to it; otherwise they have no order with it. */
} bounds;

static void
add_range(id_ranges *out, term_id low, term_id end, bool exact)
{
    if (low < end)
        out->items[out->count++] = (id_range){low, end - 1, exact};
}

static void
add_tag(id_ranges *out, id_tag tag, comparison op, bounds b)
{
    bool with_equal = b.equal && op != COMPARE_LESS && op != COMPARE_GREATER;
    term_id low = with_equal ? b.not_less : b.greater, end = with_equal ? b.greater : b.not_less;
    add_range(out, op < COMPARE_EQUAL ? id_make(tag, 0) : low,
              op > COMPARE_EQUAL ? id_make(tag + 1, 0) : end, true);
}

static bool
reaches(term_id id, const xsd_number *constant, ordering wanted)
{
    xsd_number n = number_from_id(id);
    return number_compare(&n, constant) >= wanted;
}

/* Searches outwards from a guess with the evaluator's own comparison, so that the two agree however
 * promotion rounds. */
static term_id
first_reaching(id_tag tag, term_id guess, const xsd_number *constant, ordering wanted)
{
    term_id low = id_make(tag, 0), end = id_make(tag + 1, 0), probe = guess;
    for (uint64_t step = 1; low < end; step = MIN(step * 2, ID_PAYLOAD_MAX)) {
        if (probe < low || probe >= end)
            probe = low + (end - low) / 2;
        if (reaches(probe, constant, wanted)) {
            end = probe;
            probe -= step;
        } else {
            low = probe + 1;
            probe += step;
        }
    }
    return low;
}

static void
add_number_tag(id_ranges *out, id_tag tag, comparison op, const xsd_number *constant)
{
    double scaled =
        number_to_real(constant, XSD_DOUBLE) * (double)power_of_ten(id_scale(id_make(tag, 0)));
    int64_t nearest = (int64_t)fmin(fmax(scaled, -0x1p55), 0x1p55);
    term_id guess = id_make(tag, (uint64_t)(MIN(nearest, ID_NUMBER_BIAS - 1) + ID_NUMBER_BIAS));
    add_tag(out, tag, op,
            (bounds){first_reaching(tag, guess, constant, ORDER_EQUAL),
                     first_reaching(tag, guess, constant, ORDER_GREATER), true});
}

static void
add_numbers(id_ranges *out, comparison op, const xsd_number *constant)
{
    if (!number_is_exact(constant) && isnan(constant->real))
        return;
    add_range(out, id_make(TAG_NUMBER, 0), id_make(TAG_NUMBER + 1, 0), false);
    add_number_tag(out, TAG_INTEGER, op, constant);
    for (id_tag tag = TAG_DECIMAL; tag <= TAG_DECIMAL_LAST; tag++)
        add_number_tag(out, tag, op, constant);
}

static void
add_moments(id_ranges *out, comparison op, const xsd_moment *constant)
{
    const int64_t far = INT64_MAX / 4000, attos_per_milli = ATTOS_PER_SECOND / 1000;
    int64_t seconds = MIN(MAX(moment_instant(constant), -far), far);
    int64_t below = seconds * 1000 + constant->attos / attos_per_milli;
    int64_t above = below + (constant->attos % attos_per_milli != 0);

    bool date = constant->type == XSD_DATE;
    add_range(out, id_make(TAG_TEMPORAL, 0), id_make(TAG_TEMPORAL + 1, 0), false);
    for (id_tag tag = date ? TAG_DATE_LOCAL : TAG_DATETIME_LOCAL;
         tag <= (date ? TAG_DATE : TAG_DATETIME_MILLIS); tag++) {
        int64_t doubt =
            date && id_tag_has_zone(tag) != constant->has_zone ? WIDEST_ZONE_SECONDS * 1000 : 0;
        add_tag(out, tag, op,
                (bounds){id_first_from_instant(tag, above - doubt),
                         id_first_from_instant(tag, below + doubt + 1), doubt == 0});
    }
}

bool
id_ranges_for_comparison(comparison op, const term *constant, id_ranges *out)
{
    xsd_value v;
    value_from_term(constant, &v);
    out->count = 0;
    if (v.kind == VALUE_NUMBER)
        add_numbers(out, op, &v.number);
    else if (v.kind == VALUE_MOMENT &&
             (v.moment.type == XSD_DATE || v.moment.type == XSD_DATE_TIME))
        add_moments(out, op, &v.moment);
    else
        return false;
    return true;
}

void
id_ranges_intersect(id_ranges *a, const id_ranges *b)
{
    id_ranges both = {.count = 0};
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const id_range *x = &a->items[i], *y = &b->items[j];
        id_range common = {MAX(x->low, y->low), MIN(x->high, y->high), x->exact && y->exact};
        if (common.low <= common.high && both.count < ID_RANGES_MAX) {
            both.items[both.count++] = common;
        } else if (common.low <= common.high) { /* Out of room: cover more than is needed. */
            both.items[both.count - 1].high = common.high;
            both.items[both.count - 1].exact = false;
        }
        if (x->high < y->high)
            i++;
        else
            j++;
    }
    *a = both;
}
