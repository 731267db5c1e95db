/* xsd:double and, where `single` is set, xsd:float, to and from text. Both directions are correctly
 * rounded, and neither depends on the locale. */
#ifndef RDF_XSD_FLOATING_H
#define RDF_XSD_FLOATING_H

#include "rdf/xsd/decimal.h"

enum { FLOATING_TEXT_MAX = 32 };

bool floating_parse(span text, bool single, double *out);
double floating_from_decimal(xsd_decimal d, bool single);
/* The decimal that the shortest spelling stands for. False if there is none, or it is too large. */
bool floating_to_decimal(double real, bool single, xsd_decimal *out);
/* The canonical form, such as 1.5E3, in the fewest digits that read back the same. Returns the end.
 */
char *floating_write(char out[FLOATING_TEXT_MAX], double real, bool single);

#endif
