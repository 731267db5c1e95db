/* Cursors as the store itself uses them: over any table of keys, and a whole key at a time. */
#ifndef STORE_TABLE_CURSOR_H
#define STORE_TABLE_CURSOR_H

#include "store/cursor.h"
#include "store/database.h"

/* Sees every key. With `once`, the blocks that it reads are not cached. */
trivet_status table_cursor_open(txn *t, table_id table, bool once, cursor **out, trivet_error *err);
/* The same, for the keys that a scope sees. */
trivet_status table_cursor_open_scoped(txn *t, table_id table, const graph_scope *scope, bool once,
                                       work_counters *counters, cursor **out, trivet_error *err);
/* As cursor_read. */
trivet_status table_cursor_read(cursor *c, index_key *keys, size_t capacity, size_t *count,
                                trivet_error *err);
/* Finds the first key that starts with the first `length` columns of *key, and puts it there. */
trivet_status table_cursor_find(cursor *c, index_key *key, unsigned length, bool *found,
                                trivet_error *err);

/* Hands over a table's keys in order, a batch at a time, without filling the cache. The scope may
 * be NULL. The visitor may overwrite the batch, and may pass it to a writer of this very table: a
 * writer retires only blocks that the scan has already reached. */
typedef trivet_status (*key_visitor)(void *context, index_key *keys, size_t count,
                                     trivet_error *err);
trivet_status table_scan(txn *t, table_id table, const graph_scope *scope, const watch *w,
                         key_visitor visit, void *context, trivet_error *err);

#endif
