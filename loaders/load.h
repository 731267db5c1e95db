/* The bulk-load pipeline: RDF files into a write transaction. */
#ifndef LOADERS_LOAD_H
#define LOADERS_LOAD_H

#include "store/store.h"

/* Ignores options->txn and options->interrupt in favour of t and w. After a failure the caller
 * must roll back. */
trivet_status load_inputs(txn *t, const trivet_input *inputs, size_t count,
                          const trivet_load_options *options, const watch *w,
                          trivet_load_progress *totals, trivet_error *err);

#endif
