/* Changing the index tables together, with the statistics and the graphs' sizes. */
#ifndef STORE_INDEX_WRITER_H
#define STORE_INDEX_WRITER_H

#include "store/tree_writer.h"

/* The columns of the predicates table and, as far as COUNT_QUADS, of the graphs table. */
enum { COUNTED_ID, COUNT_QUADS, COUNT_SUBJECTS, COUNT_OBJECTS };

/* Start with (index_writer){.txn = t}. */
typedef struct {
    txn *txn;
    tree_writer *orders[ORDER_COUNT];
    key_tally tallies[ORDER_COUNT];
} index_writer;

/* As tree_writer_add and tree_writer_remove. Every order gets the same quads; different orders may
 * be written by different threads at once. */
trivet_status index_writer_change(index_writer *w, index_order order, const index_key *keys,
                                  size_t count, bool add, trivet_error *err);
trivet_status index_writer_finish(index_writer *w, trivet_error *err);
void index_writer_close(index_writer *w);

/* Adds to the counts in the graphs or the predicates table. The ids ascend, and the array is used
 * as scratch space. A row without quads is dropped unless `keep_empty`. */
trivet_status counts_adjust(txn *t, table_id table, index_key *changes, size_t count,
                            bool keep_empty, trivet_error *err);

#endif
