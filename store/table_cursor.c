#include "store/table_cursor.h"

enum { CHUNK_ROWS = 256 };

static const graph_scope everything = {.kind = SCOPE_ALL};

trivet_status
table_cursor_open(txn *t, table_id table, bool once, cursor **out, trivet_error *err)
{
    return table_cursor_open_scoped(t, table, &everything, once, NULL, out, err);
}

trivet_status
table_cursor_read(cursor *c, index_key *keys, size_t capacity, size_t *count, trivet_error *err)
{
    term_id values[QUAD_WIDTH][CHUNK_ROWS];
    term_id *const columns[QUAD_WIDTH] = {values[0], values[1], values[2], values[3]};
    size_t read = CHUNK_ROWS;
    for (*count = 0; read == CHUNK_ROWS && *count < capacity; *count += read) {
        TRY(cursor_read(c, columns, MIN(CHUNK_ROWS, capacity - *count), &read, err));
        for (size_t i = 0; i < read; i++)
            keys[*count + i] =
                (index_key){{values[0][i], values[1][i], values[2][i], values[3][i]}};
    }
    return TRIVET_OK;
}

trivet_status
table_cursor_find(cursor *c, index_key *key, unsigned length, bool *found, trivet_error *err)
{
    key_range range = key_range_of_prefix(key->column, length);
    size_t count;
    TRY(cursor_range(c, &range, err));
    TRY(table_cursor_read(c, key, 1, &count, err));
    *found = count;
    return TRIVET_OK;
}

static trivet_status
visit_all(cursor *c, const watch *w, key_visitor visit, void *context, trivet_error *err)
{
    index_key keys[CHUNK_ROWS];
    key_range all = key_range_of_prefix(NULL, 0);
    TRY(cursor_range(c, &all, err));
    for (size_t count = CHUNK_ROWS; count == CHUNK_ROWS;) {
        TRY(watch_check(w, err));
        TRY(table_cursor_read(c, keys, CHUNK_ROWS, &count, err));
        TRY(visit(context, keys, count, err));
    }
    return TRIVET_OK;
}

trivet_status
table_scan(txn *t, table_id table, const graph_scope *scope, const watch *w, key_visitor visit,
           void *context, trivet_error *err)
{
    cursor *c;
    TRY(table_cursor_open_scoped(t, table, scope ? scope : &everything, true, NULL, &c, err));
    trivet_status status = visit_all(c, w, visit, context, err);
    cursor_close(c);
    return status;
}
