/* xsd:duration, xsd:dayTimeDuration and xsd:yearMonthDuration. */
#ifndef RDF_XSD_DURATION_H
#define RDF_XSD_DURATION_H

#include "rdf/datatype.h"
#include "rdf/xsd/ordering.h"
#include "rdf/xsd/wide.h"

/* Times are kept in attoseconds, which is to 18 digits after the point. */
enum { ATTO_SCALE = 18, DURATION_TEXT_MAX = 96 };
#define ATTOS_PER_SECOND INT64_C(1000000000000000000)

/* The two parts never have opposite signs. */
typedef struct {
    xsd_type type;
    int64_t months;
    int128 attos;
} xsd_duration;

/* False if the text is ill-formed or has a field of more than 14 digits. */
bool duration_parse(span text, xsd_type type, xsd_duration *out);
/* The canonical form. */
span duration_spell(const xsd_duration *d, char text[DURATION_TEXT_MAX]);
/* Months have no length in seconds, so durations that differ in both parts have no order. */
ordering duration_compare(const xsd_duration *a, const xsd_duration *b);
xsd_duration duration_negate(xsd_duration d);
/* False if the parts of the sum have opposite signs, or it is too long to spell. */
bool duration_add(const xsd_duration *a, const xsd_duration *b, xsd_duration *out);

/* The attoseconds in the digits after a point. */
int64_t attos_parse(span digits);
/* Writes a point and digits, or nothing for zero. Returns the end. */
char *attos_write(char *out, int64_t attos);

#endif
