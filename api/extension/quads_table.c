/* quads(s, p, o, g): every quad, as terms in N-Triples' notation, with NULL for the default graph.
 *
 * Equality constraints become a key range of the index order that suits them. SQLite checks each
 * row against them again, so the range only ever has to include the right rows. Cursors that are
 * open at once share a snapshot, which makes a self-join consistent. */
#include "api/extension/extension.h"

#include <stdlib.h>

#include "api/private.h"
#include "store/dictionary/dictionary.h"
#include "store/tree/cursor.h"

enum { ROWS_AT_ONCE = 256 };

typedef struct {
    sqlite3_vtab base;
    trivet_store *store;
    txn *snapshot;
    unsigned scans;
} quads_table;

typedef struct {
    sqlite3_vtab_cursor base;
    quads_table *table;
    dictionary_reader *reader;
    cursor *cursor;
    index_order order;
    term_id graph; /* Borrowed by the cursor. */
    term_id rows[QUAD_WIDTH][ROWS_AT_ONCE];
    size_t count, at;
} quads_scan;

static int
quads_disconnect(sqlite3_vtab *base)
{
    trivet_store_close(((quads_table *)base)->store);
    mem_free(base);
    return SQLITE_OK;
}

static trivet_status
open_table(quads_table *table, sqlite3 *db, const char *schema, int count, const char *const *args,
           trivet_error *err)
{
    if (count > 1)
        return error_set(err, TRIVET_INVALID, "quads takes one argument: the path of a store");
    TRY(extension_open_store(db, schema, count ? args[0] : NULL, &table->store, err));
    /* The key tells SQLite when the branches of an OR have found the same row. */
    return extension_declare(
        db, "CREATE TABLE x(s TEXT, p TEXT, o TEXT, g TEXT, id HIDDEN PRIMARY KEY) WITHOUT ROWID",
        err);
}

static int
quads_connect(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out,
              char **message)
{
    (void)unused;
    quads_table *table = mem_calloc(NULL, 1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    trivet_error err;
    if (open_table(table, db, argv[1], argc - 3, argv + 3, &err) != TRIVET_OK) {
        quads_disconnect(&table->base);
        return extension_fail(message, &err);
    }
    *out = &table->base;
    return SQLITE_OK;
}

/* `known` has a bit for each position, from SUBJECT to GRAPH. */
static unsigned
prefix_length(index_order order, unsigned known)
{
    unsigned length = 0;
    while (length < QUAD_WIDTH && known >> index_orders[order].position[length] & 1)
        length++;
    return length;
}

static index_order
best_order(unsigned known)
{
    index_order best = ORDER_SPO;
    for (index_order order = ORDER_SPO; order < ORDER_COUNT; order++)
        if (prefix_length(order, known) > prefix_length(best, known))
            best = order;
    return best;
}

static int
quads_best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    /* Rough shares of the quads that have a given subject, predicate, object and graph. */
    static const double shares[QUAD_WIDTH] = {1e-5, 1e-2, 1e-4, 1e-1};
    (void)base;
    double rows = 1e6;
    int arguments = 0;
    info->idxNum = 0;
    for (int position = SUBJECT; position < QUAD_WIDTH; position++)
        for (int i = 0; i < info->nConstraint && !(info->idxNum >> position & 1); i++) {
            const struct sqlite3_index_constraint *c = &info->aConstraint[i];
            bool equality = c->op == SQLITE_INDEX_CONSTRAINT_EQ ||
                            c->op == SQLITE_INDEX_CONSTRAINT_IS ||
                            c->op == SQLITE_INDEX_CONSTRAINT_ISNULL;
            if (!c->usable || c->iColumn != position || !equality ||
                sqlite3_stricmp(sqlite3_vtab_collation(info, i), "BINARY") != 0)
                continue;
            info->aConstraintUsage[i].argvIndex = ++arguments;
            info->idxNum |= 1 << position;
            rows *= shares[position];
        }
    info->idxStr = (char *)index_orders[best_order((unsigned)info->idxNum)].name;
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = rows + 10;
    return SQLITE_OK;
}

static int
quads_close(sqlite3_vtab_cursor *base)
{
    quads_scan *scan = (quads_scan *)base;
    cursor_close(scan->cursor);
    dictionary_reader_close(scan->reader);
    if (--scan->table->scans == 0) {
        txn_free(scan->table->snapshot);
        scan->table->snapshot = NULL;
    }
    mem_free(scan);
    return SQLITE_OK;
}

static trivet_status
open_scan(quads_scan *scan, quads_table *table, trivet_error *err)
{
    scan->table = table;
    if (table->scans++ == 0)
        TRY(txn_begin_read(table->store->store, &table->snapshot, err));
    return dictionary_reader_open(txn_dictionary(table->snapshot), NULL, &scan->reader, err);
}

static int
quads_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    quads_scan *scan = mem_calloc(NULL, 1, sizeof *scan);
    if (!scan)
        return SQLITE_NOMEM;
    trivet_error err;
    if (open_scan(scan, (quads_table *)base, &err) != TRIVET_OK) {
        quads_close(&scan->base);
        return extension_fail(&base->zErrMsg, &err);
    }
    *out = &scan->base;
    return SQLITE_OK;
}

/* Finds the id of a term in N-Triples' notation, or ID_NONE. A blank node's label holds its id. */
static trivet_status
find_id(txn *snapshot, sqlite3_value *value, term_id *id, trivet_error *err)
{
    buffer scratch = {0};
    term wanted;
    bool is_term = sql_to_term(value, &scratch, &wanted);
    trivet_status status = buffer_status(&scratch, err);
    *id = ID_NONE;
    if (is_term && wanted.kind == TRIVET_BLANK && wanted.text.size)
        *id = id_make(TAG_BLANK, strtoull(wanted.text.data + 1, NULL, 10) & ID_PAYLOAD_MAX);
    else if (status == TRIVET_OK && is_term && wanted.kind != TRIVET_BLANK)
        status = dictionary_find(txn_dictionary(snapshot), &wanted, id, err);
    buffer_free(&scratch);
    return status;
}

static trivet_status
read_rows(quads_scan *scan, trivet_error *err)
{
    term_id *columns[QUAD_WIDTH];
    for (int i = 0; i < QUAD_WIDTH; i++)
        columns[i] = scan->rows[index_orders[scan->order].position[i]];
    scan->at = 0;
    return cursor_read(scan->cursor, columns, ROWS_AT_ONCE, &scan->count, err);
}

static trivet_status
start_scan(quads_scan *scan, unsigned known, sqlite3_value **args, trivet_error *err)
{
    txn *snapshot = scan->table->snapshot;
    term_id ids[QUAD_WIDTH] = {0}, prefix[QUAD_WIDTH];
    scan->at = scan->count = 0;
    for (int position = SUBJECT; position < QUAD_WIDTH; position++) {
        if (!(known >> position & 1))
            continue;
        sqlite3_value *value = *args++;
        TRY(find_id(snapshot, value, &ids[position], err));
        if (!ids[position] && (position != GRAPH || sqlite3_value_type(value) != SQLITE_NULL))
            return TRIVET_OK;
    }
    scan->graph = ids[GRAPH];
    graph_scope scope = {known >> GRAPH & 1 ? SCOPE_LISTED : SCOPE_ALL, &scan->graph, 1,
                         .left_out = CONCLUSION_GRAPHS};
    if (!scan->graph)
        known &= ~(1U << GRAPH); /* The order that starts with the graph has named ones only. */
    scan->order = best_order(known);
    for (int i = 0; i < QUAD_WIDTH; i++)
        prefix[i] = ids[index_orders[scan->order].position[i]];
    key_range range = key_range_of_prefix(prefix, prefix_length(scan->order, known));
    cursor_close(scan->cursor);
    scan->cursor = NULL;
    TRY(cursor_open(txn_order(snapshot, scan->order), &scope, NULL, &scan->cursor, err));
    TRY(cursor_range(scan->cursor, &range, err));
    return read_rows(scan, err);
}

static int
quads_filter(sqlite3_vtab_cursor *base, int known, const char *order, int argc,
             sqlite3_value **argv)
{
    (void)order, (void)argc;
    trivet_error err;
    if (start_scan((quads_scan *)base, (unsigned)known, argv, &err) != TRIVET_OK)
        return extension_fail(&base->pVtab->zErrMsg, &err);
    return SQLITE_OK;
}

static int
quads_next(sqlite3_vtab_cursor *base)
{
    quads_scan *scan = (quads_scan *)base;
    trivet_error err;
    if (++scan->at == ROWS_AT_ONCE && read_rows(scan, &err) != TRIVET_OK)
        return extension_fail(&base->pVtab->zErrMsg, &err);
    return SQLITE_OK;
}

static int
quads_eof(sqlite3_vtab_cursor *base)
{
    return ((quads_scan *)base)->at >= ((quads_scan *)base)->count;
}

static int
quads_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    quads_scan *scan = (quads_scan *)base;
    if (column == QUAD_WIDTH) {
        quad key;
        for (int i = 0; i < QUAD_WIDTH; i++)
            key.at[i] = scan->rows[i][scan->at];
        sqlite3_result_blob(context, &key, sizeof key, SQLITE_TRANSIENT);
        return SQLITE_OK;
    }
    term spelled;
    trivet_error err;
    if (dictionary_read(scan->reader, &scan->rows[column][scan->at], 1, &spelled, &err) !=
        TRIVET_OK)
        return extension_fail(&base->pVtab->zErrMsg, &err);
    sql_result_term(context, &spelled);
    dictionary_reader_release(scan->reader);
    return SQLITE_OK;
}

const sqlite3_module quads_module = {
    .xCreate = quads_connect,
    .xConnect = quads_connect,
    .xBestIndex = quads_best_index,
    .xDisconnect = quads_disconnect,
    .xDestroy = quads_disconnect,
    .xOpen = quads_open,
    .xClose = quads_close,
    .xFilter = quads_filter,
    .xNext = quads_next,
    .xEof = quads_eof,
    .xColumn = quads_column,
};
