/* XPath's functions on durations, dates and times (Functions and Operators 3.1, sections 8 and 9).
 */
#include "sparql/functions/definitions.h"

static term_id
result_moment(function_call *c, xsd_moment m)
{
    return result_value(c, &(xsd_value){.kind = VALUE_MOMENT, .moment = m});
}

/* A field of the canonical form, with the sign of the whole. */
static term_id
duration_field(function_call *c)
{
    xsd_value room;
    const xsd_value *v = arg_value(c, 0, &room);
    if (v->kind != VALUE_DURATION)
        return ID_NONE;
    const int128 minute = (int128)60 * ATTOS_PER_SECOND;
    int64_t months = v->duration.months, minutes = (int64_t)(v->duration.attos / minute);
    xsd_number seconds = number_exact(XSD_DECIMAL, v->duration.attos % minute, ATTO_SCALE);
    switch (c->node->variant) {
    case EXPR_YEAR:
        return id_from_integer(months / 12);
    case EXPR_MONTH:
        return id_from_integer(months % 12);
    case EXPR_DAY:
        return id_from_integer(minutes / 60 / 24);
    case EXPR_HOURS:
        return id_from_integer(minutes / 60 % 24);
    case EXPR_MINUTES:
        return id_from_integer(minutes % 60);
    default:
        return result_number(c, &seconds);
    }
}

static term_id
date_with_time(function_call *c)
{
    xsd_value rooms[2];
    const xsd_value *a = arg_value(c, 0, &rooms[0]), *b = arg_value(c, 1, &rooms[1]);
    if (a->kind != VALUE_MOMENT || b->kind != VALUE_MOMENT)
        return ID_NONE;
    const xsd_moment *date = &a->moment, *time = &b->moment;
    if (date->type != XSD_DATE || time->type != XSD_TIME ||
        (date->has_zone && time->has_zone && date->zone != time->zone))
        return ID_NONE;
    return result_moment(c, (xsd_moment){.type = XSD_DATE_TIME,
                                         .has_zone = date->has_zone || time->has_zone,
                                         .zone = date->has_zone ? date->zone : time->zone,
                                         .seconds = date->seconds + moment_clock(time),
                                         .attos = time->attos});
}

/* Reads a whole number of minutes, of up to 14 hours either way. */
static bool
read_zone(const xsd_value *v, int *minutes)
{
    const int128 minute = (int128)60 * ATTOS_PER_SECOND, widest = WIDEST_ZONE_SECONDS / 60 * minute;
    if (v->kind != VALUE_DURATION || v->duration.months || v->duration.attos % minute ||
        v->duration.attos > widest || v->duration.attos < -widest)
        return false;
    *minutes = (int)(v->duration.attos / minute);
    return true;
}

/* The empty string stands for XPath's empty sequence, and removes the zone. */
static term_id
adjust_to_zone(function_call *c)
{
    xsd_value room, zone_room;
    const xsd_value *v = arg_value(c, 0, &room);
    const xsd_value *zone = c->node->count > 1 ? arg_value(c, 1, &zone_room) : NULL;
    if (v->kind != VALUE_MOMENT)
        return ID_NONE;
    bool removes = zone && zone->kind == VALUE_STRING && !zone->source->text.size;
    int minutes = removes ? v->moment.zone : 0;
    xsd_moment adjusted;
    if ((zone && !removes && !read_zone(zone, &minutes)) ||
        !moment_in_zone(&v->moment, minutes, &adjusted))
        return ID_NONE;
    adjusted.has_zone = !removes;
    return result_moment(c, adjusted);
}

static term_id
implicit_zone(function_call *c)
{
    return result_literal(c, SPAN("PT0S"), XSD_DAY_TIME_DURATION);
}

/* A part of NOW(). */
static term_id
current(function_call *c)
{
    struct timespec now = c->program->context->now;
    xsd_moment whole = {XSD_DATE_TIME, .has_zone = true, .seconds = now.tv_sec,
                        .attos = now.tv_nsec / 1000000 * (ATTOS_PER_SECOND / 1000)},
               part;
    return moment_cast(&whole, c->node->variant, &part) ? result_moment(c, part) : ID_NONE;
}

#define MOMENT_FIELD(name, kind) SAME_AS(FN_NS name, 1, 1, kind)
#define DURATION_FIELD(name, kind)                                                                 \
    SCALAR(FN_NS name, 1, 1, duration_field, NULL, CLASSES_TYPED, kind)
#define ADJUST(iri) SCALAR(iri, 1, 2, adjust_to_zone, NULL, CLASSES_TEXT, 0)

const function_definition xpath_time_functions[] = {
    {MOMENT_FIELD("year-from-dateTime", EXPR_YEAR)},
    {MOMENT_FIELD("month-from-dateTime", EXPR_MONTH)},
    {MOMENT_FIELD("day-from-dateTime", EXPR_DAY)},
    {MOMENT_FIELD("hours-from-dateTime", EXPR_HOURS)},
    {MOMENT_FIELD("minutes-from-dateTime", EXPR_MINUTES)},
    {MOMENT_FIELD("seconds-from-dateTime", EXPR_SECONDS)},
    {MOMENT_FIELD("timezone-from-dateTime", EXPR_TIMEZONE)},
    {MOMENT_FIELD("year-from-date", EXPR_YEAR)},
    {MOMENT_FIELD("month-from-date", EXPR_MONTH)},
    {MOMENT_FIELD("day-from-date", EXPR_DAY)},
    {MOMENT_FIELD("timezone-from-date", EXPR_TIMEZONE)},
    {MOMENT_FIELD("hours-from-time", EXPR_HOURS)},
    {MOMENT_FIELD("minutes-from-time", EXPR_MINUTES)},
    {MOMENT_FIELD("seconds-from-time", EXPR_SECONDS)},
    {MOMENT_FIELD("timezone-from-time", EXPR_TIMEZONE)},
    /* Jena has these six in the plural too. */
    {MOMENT_FIELD("years-from-dateTime", EXPR_YEAR)},
    {MOMENT_FIELD("months-from-dateTime", EXPR_MONTH)},
    {MOMENT_FIELD("days-from-dateTime", EXPR_DAY)},
    {MOMENT_FIELD("years-from-date", EXPR_YEAR)},
    {MOMENT_FIELD("months-from-date", EXPR_MONTH)},
    {MOMENT_FIELD("days-from-date", EXPR_DAY)},

    {DURATION_FIELD("years-from-duration", EXPR_YEAR)},
    {DURATION_FIELD("months-from-duration", EXPR_MONTH)},
    {DURATION_FIELD("days-from-duration", EXPR_DAY)},
    {DURATION_FIELD("hours-from-duration", EXPR_HOURS)},
    {DURATION_FIELD("minutes-from-duration", EXPR_MINUTES)},
    {DURATION_FIELD("seconds-from-duration", EXPR_SECONDS)},

    {ADJUST(FN_NS "adjust-dateTime-to-timezone")},
    {ADJUST(FN_NS "adjust-date-to-timezone")},
    {ADJUST(FN_NS "adjust-time-to-timezone")},
    {ADJUST(AFN_NS "adjust-to-timezone"), .keyword = "ADJUST"},
    {SCALAR(FN_NS "implicit-timezone", 0, 0, implicit_zone, NULL, 0, 0)},
    {SCALAR(AFN_NS "timezone", 0, 0, implicit_zone, NULL, 0, 0)},
    {SCALAR(AFN_NS "system-timezone", 0, 0, implicit_zone, NULL, 0, 0)},

    {SCALAR(FN_NS "dateTime", 2, 2, date_with_time, NULL, CLASSES_TYPED, 0)},
    {SAME_AS(FN_NS "current-dateTime", 0, 0, EXPR_NOW)},
    {SCALAR(FN_NS "current-date", 0, 0, current, NULL, 0, XSD_DATE), .reads_clock = true},
    {SCALAR(FN_NS "current-time", 0, 0, current, NULL, 0, XSD_TIME), .reads_clock = true},
    END_OF_FUNCTIONS,
};
