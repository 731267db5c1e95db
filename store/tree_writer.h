/* Changing a table of sorted keys: one pass in key order, for one key as for a billion. */
#ifndef STORE_TREE_WRITER_H
#define STORE_TREE_WRITER_H

#include "store/tree.h"

/* What changed under each first column, as rows of: that column, the change in the number of keys,
 * and, at `pairs_column` unless that is 0, the change in the number of distinct second columns.
 * Decreases wrap around. */
typedef struct {
    unsigned pairs_column;
    index_key *rows;
    size_t count, capacity;
} key_tally;

typedef struct tree_writer tree_writer;

/* The table cannot be read until the writer has finished. The tally and the list may be NULL. */
trivet_status tree_writer_open(txn *t, table_id table, key_tally *tally, change_list *changes,
                               tree_writer **out, trivet_error *err);
/* Keys ascend, from call to call too, and may repeat. Adding a key that is there, or removing one
 * that is not, does nothing. */
trivet_status tree_writer_add(tree_writer *w, const index_key *keys, size_t count,
                              trivet_error *err);
trivet_status tree_writer_remove(tree_writer *w, const index_key *keys, size_t count,
                                 trivet_error *err);
trivet_status tree_writer_finish(tree_writer *w, trivet_error *err);
void tree_writer_close(tree_writer *w);

#endif
