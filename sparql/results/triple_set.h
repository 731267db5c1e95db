/* Removes repeats from a stream of triples, in bounded memory.
 *
 * While the table has room, a triple is judged at once. After that, one that the table lacks is put
 * off: it goes to a file chosen by its hash. When the stream has ended, each file in turn is a new
 * stream, for an emptied table. */
#ifndef SPARQL_RESULTS_TRIPLE_SET_H
#define SPARQL_RESULTS_TRIPLE_SET_H

#include "base/watch.h"
#include "store/quad.h"

/* Its subject is never ID_NONE. */
typedef struct {
    term_id at[GRAPH];
} triple;

/* Start with (triple_set){.budget = b, .table_limit = bytes}. */
typedef struct {
    budget *budget;
    size_t table_limit;
    triple *slots;
    size_t count, capacity;
    struct overflow *writing, *reading;
    unsigned round;
} triple_set;

/* *fresh is false for a repeat, and for a triple that was put off. */
trivet_status triple_set_add(triple_set *set, const triple *t, bool *fresh, trivet_error *err);
/* After the last add: each triple that was put off, once, and then TRIVET_DONE. */
trivet_status triple_set_next_put_off(triple_set *set, const watch *w, triple *out,
                                      trivet_error *err);
void triple_set_free(triple_set *set);

#endif
