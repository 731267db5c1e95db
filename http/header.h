/* The grammar that header values share (RFC 9110): `value; name=parameter, value, ...`. */
#ifndef HTTP_HEADER_H
#define HTTP_HEADER_H

#include "base/span.h"

/* Cuts off the text before the next separator outside quotes, and returns it without the spaces
 * around it. */
span header_next(span *rest, char separator);
/* What stands before the parameters. */
span header_value(span element);
/* Whether that is the given word, in any case. */
bool header_is(span element, const char *word);
/* Without its quotes; the data is NULL if there is no such parameter. */
span header_parameter(span element, const char *name);

enum { FULL_QUALITY = 1000 };

/* The q parameter in thousandths, which is full if there is none. */
unsigned header_quality(span element);

#endif
