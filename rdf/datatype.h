/* The XML Schema datatypes that have a meaning here. */
#ifndef RDF_DATATYPE_H
#define RDF_DATATYPE_H

#include "rdf/term.h"

/* X(constant, local name), the commonest first within each family. */
#define XSD_TYPES(X)                                                                               \
    X(INTEGER, "integer")                                                                          \
    X(INT, "int")                                                                                  \
    X(LONG, "long")                                                                                \
    X(SHORT, "short")                                                                              \
    X(BYTE, "byte")                                                                                \
    X(NON_NEGATIVE_INTEGER, "nonNegativeInteger")                                                  \
    X(POSITIVE_INTEGER, "positiveInteger")                                                         \
    X(NON_POSITIVE_INTEGER, "nonPositiveInteger")                                                  \
    X(NEGATIVE_INTEGER, "negativeInteger")                                                         \
    X(UNSIGNED_LONG, "unsignedLong")                                                               \
    X(UNSIGNED_INT, "unsignedInt")                                                                 \
    X(UNSIGNED_SHORT, "unsignedShort")                                                             \
    X(UNSIGNED_BYTE, "unsignedByte")                                                               \
    X(DECIMAL, "decimal")                                                                          \
    X(FLOAT, "float")                                                                              \
    X(DOUBLE, "double")                                                                            \
    X(DATE, "date")                                                                                \
    X(DATE_TIME, "dateTime")                                                                       \
    X(DATE_TIME_STAMP, "dateTimeStamp")                                                            \
    X(G_YEAR, "gYear")                                                                             \
    X(G_YEAR_MONTH, "gYearMonth")                                                                  \
    X(G_MONTH_DAY, "gMonthDay")                                                                    \
    X(G_MONTH, "gMonth")                                                                           \
    X(G_DAY, "gDay")                                                                               \
    X(TIME, "time")                                                                                \
    X(DURATION, "duration")                                                                        \
    X(DAY_TIME_DURATION, "dayTimeDuration")                                                        \
    X(YEAR_MONTH_DURATION, "yearMonthDuration")                                                    \
    X(BOOLEAN, "boolean")                                                                          \
    X(STRING, "string")

typedef enum {
    XSD_UNKNOWN,
#define X(constant, name) XSD_##constant,
    XSD_TYPES(X)
#undef X
        XSD_TYPE_COUNT
} xsd_type;

xsd_type xsd_type_of(span iri);
span xsd_type_iri(xsd_type type);

static inline bool
xsd_is_integer(xsd_type type)
{
    return type >= XSD_INTEGER && type <= XSD_UNSIGNED_BYTE;
}

static inline bool
xsd_is_numeric(xsd_type type)
{
    return type >= XSD_INTEGER && type <= XSD_DOUBLE;
}

static inline bool
xsd_is_moment(xsd_type type)
{
    return type >= XSD_DATE && type <= XSD_TIME;
}

static inline bool
xsd_is_duration(xsd_type type)
{
    return type >= XSD_DURATION && type <= XSD_YEAR_MONTH_DURATION;
}

#endif
