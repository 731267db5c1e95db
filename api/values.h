/* A table as the VALUES of a request. */
#ifndef API_VALUES_H
#define API_VALUES_H

#include "api/private.h"

/* Keeps the table. Free *out with given_values_free, after a failure too, and after the request
 * that borrows from it. */
trivet_status given_values_open(trivet_table *table, budget *b, given_values **out,
                                trivet_error *err);
/* Refuses values that the request would use otherwise than the caller can have meant. */
trivet_status given_values_check(const given_values *values, const request *r, bool own_blank_nodes,
                                 trivet_error *err);
void given_values_free(given_values *values);

#endif
