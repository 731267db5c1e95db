/* Changes to a request that has just been parsed, and is not shared yet. */
#ifndef SPARQL_ALGEBRA_RETARGET_H
#define SPARQL_ALGEBRA_RETARGET_H

#include "sparql/algebra/request.h"

/* Makes a CONSTRUCT the update that inserts its triples. */
trivet_status retarget_construct_to_insert(request *r, trivet_error *err);
/* Makes an update use a named graph wherever it would use the default graph. */
trivet_status retarget_default_graph(request *r, const term *graph, trivet_error *err);

#endif
