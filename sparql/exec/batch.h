/* Solutions in bulk: a column of ids for each variable, with ID_NONE for unbound. */
#ifndef SPARQL_EXEC_BATCH_H
#define SPARQL_EXEC_BATCH_H

#include "rdf/id.h"

/* No batch that has a column is longer. */
#define BATCH_MAX 1024

typedef struct {
    size_t count;
    term_id **columns; /* In the order of the producer's list of variables. */
} batch;

#endif
