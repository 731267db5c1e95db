/* Cursors as the store itself uses them: over any table of keys, and a whole key at a time. */
#ifndef STORE_TABLE_CURSOR_H
#define STORE_TABLE_CURSOR_H

#include "store/cursor.h"
#include "store/database.h"

/* Sees every key. With `once`, the blocks that it reads are not cached. */
trivet_status table_cursor_open(txn *t, table_id table, bool once, cursor **out, trivet_error *err);
/* As cursor_read. */
trivet_status table_cursor_read(cursor *c, index_key *keys, size_t capacity, size_t *count,
                                trivet_error *err);
/* Finds the first key that starts with the first `length` columns of *key, and puts it there. */
trivet_status table_cursor_find(cursor *c, index_key *key, unsigned length, bool *found,
                                trivet_error *err);

#endif
