/* The overview of a store, for `stats` and the shell. */
#ifndef CLI_STATS_H
#define CLI_STATS_H

#include "trivet.h"

enum { OVERVIEW_ROWS = 20 };

/* Lists up to `limit` graphs, classes and properties; 0: all. */
trivet_status print_overview(trivet_store *store, unsigned limit, bool json,
                             trivet_interrupt *interrupt, trivet_error *err);

#endif
