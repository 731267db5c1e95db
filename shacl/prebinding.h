/* Pre-binding (SHACL, appendix A) for many values at once. */
#ifndef SHACL_PREBINDING_H
#define SHACL_PREBINDING_H

#include "sparql/algebra/algebra.h"

/* Rewrites a pattern, in place, to give for each row of the table the solutions that pre-binding
 * that row would give, joined with the row. The table is a VALUES without repeats, whose rows may
 * be set later. The pattern has no MINUS and no SERVICE, and assigns none of the table's variables.
 * A failure is left in the arena. */
algebra *prebind_all_rows(arena *a, algebra *pattern, algebra *table);
/* For ASK: gives the rows of the table with which the pattern has no solution. */
algebra *prebind_failing_rows(arena *a, algebra *pattern, algebra *table);

#endif
