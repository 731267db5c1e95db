/* sparql(STORE, QUERY [, terms]): a SELECT as a table, with a column for each of its variables.
 * Every scan runs the query afresh. */
#include "api/extension/extension.h"

typedef struct {
    sqlite3_vtab base;
    trivet_store *store;
    trivet_statement *statement;
    bool as_terms;
} sparql_table;

typedef struct {
    sqlite3_vtab_cursor base;
    trivet_result *result;
    const term *row; /* NULL after the last. */
} sparql_scan;

static int
sparql_disconnect(sqlite3_vtab *base)
{
    sparql_table *table = (sparql_table *)base;
    trivet_statement_free(table->statement);
    trivet_store_close(table->store);
    mem_free(table);
    return SQLITE_OK;
}

static trivet_status
declare_columns(sparql_table *table, sqlite3 *db, trivet_error *err)
{
    trivet_result *result;
    TRY(trivet_query(table->store, table->statement, NULL, &result, err));
    size_t count = trivet_result_columns(result);
    buffer definition = {0};
    for (size_t i = 0; i < count; i++)
        buffer_printf(&definition, "%s\"%s\"%s", i ? "," : "CREATE TABLE x(",
                      trivet_result_column_name(result, i), i + 1 == count ? ")" : "");
    trivet_result_close(result);
    trivet_status status;
    if (!count)
        status = error_set(err, TRIVET_INVALID, "the query selects no variable");
    else if (!buffer_string(&definition))
        status = out_of_memory(NULL, err);
    else
        status = extension_declare(db, definition.data, err);
    buffer_free(&definition);
    return status;
}

static trivet_status
open_table(sparql_table *table, sqlite3 *db, int count, const char *const *args, trivet_error *err)
{
    table->as_terms = count == 3 && sqlite3_stricmp(args[2], "terms") == 0;
    if (count != 2 && !table->as_terms)
        return error_set(err, TRIVET_INVALID,
                         "write sparql('STORE', 'QUERY') or sparql('STORE', 'QUERY', terms)");
    TRY(extension_open_store(db, args[0], &table->store, err));
    char *text = extension_unquote(args[1]);
    if (!text)
        return out_of_memory(NULL, err);
    trivet_prepare_options options = {.prefixes_from = table->store};
    trivet_status status = trivet_prepare(text, strlen(text), &options, &table->statement, err);
    sqlite3_free(text);
    TRY(status);
    return declare_columns(table, db, err);
}

static int
sparql_connect(sqlite3 *db, void *unused, int argc, const char *const *argv, sqlite3_vtab **out,
               char **message)
{
    (void)unused;
    sparql_table *table = mem_calloc(NULL, 1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    trivet_error err;
    if (open_table(table, db, argc - 3, argv + 3, &err) != TRIVET_OK) {
        sparql_disconnect(&table->base);
        return extension_fail(message, &err);
    }
    *out = &table->base;
    return SQLITE_OK;
}

/* So dear that SQLite makes it the outer loop of a join wherever it may. */
static int
sparql_best_index(sqlite3_vtab *base, sqlite3_index_info *info)
{
    (void)base;
    info->estimatedCost = 1e12;
    info->estimatedRows = 1000;
    return SQLITE_OK;
}

static int
sparql_open(sqlite3_vtab *base, sqlite3_vtab_cursor **out)
{
    (void)base;
    *out = mem_calloc(NULL, 1, sizeof(sparql_scan));
    return *out ? SQLITE_OK : SQLITE_NOMEM;
}

static int
sparql_close(sqlite3_vtab_cursor *base)
{
    trivet_result_close(((sparql_scan *)base)->result);
    mem_free(base);
    return SQLITE_OK;
}

static int
sparql_next(sqlite3_vtab_cursor *base)
{
    sparql_scan *scan = (sparql_scan *)base;
    trivet_error err;
    trivet_status status = trivet_result_step(scan->result, &scan->row, &err);
    if (status == TRIVET_OK)
        return SQLITE_OK;
    scan->row = NULL;
    return status == TRIVET_DONE ? SQLITE_OK : extension_fail(&base->pVtab->zErrMsg, &err);
}

static int
sparql_filter(sqlite3_vtab_cursor *base, int plan, const char *name, int argc, sqlite3_value **argv)
{
    (void)plan, (void)name, (void)argc, (void)argv;
    sparql_scan *scan = (sparql_scan *)base;
    sparql_table *table = (sparql_table *)base->pVtab;
    trivet_result_close(scan->result);
    scan->result = NULL;
    trivet_error err;
    if (trivet_query(table->store, table->statement, NULL, &scan->result, &err) != TRIVET_OK)
        return extension_fail(&table->base.zErrMsg, &err);
    return sparql_next(base);
}

static int
sparql_eof(sqlite3_vtab_cursor *base)
{
    return !((sparql_scan *)base)->row;
}

static int
sparql_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const term *cell = &((sparql_scan *)base)->row[column];
    if (((sparql_table *)base->pVtab)->as_terms)
        sql_result_term(context, cell);
    else
        sql_result_value(context, cell);
    return SQLITE_OK;
}

static int
sparql_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = (sqlite3_int64)trivet_result_rows(((sparql_scan *)base)->result);
    return SQLITE_OK;
}

const sqlite3_module sparql_module = {
    .xCreate = sparql_connect,
    .xConnect = sparql_connect,
    .xBestIndex = sparql_best_index,
    .xDisconnect = sparql_disconnect,
    .xDestroy = sparql_disconnect,
    .xOpen = sparql_open,
    .xClose = sparql_close,
    .xFilter = sparql_filter,
    .xNext = sparql_next,
    .xEof = sparql_eof,
    .xColumn = sparql_column,
    .xRowid = sparql_rowid,
};
