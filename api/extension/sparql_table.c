/* sparql(STORE, QUERY [, OPTION]...): a SELECT as a table, with a column for each of its variables.
 * Every scan runs the query afresh. */
#include "api/extension/extension.h"

#include <time.h>

#include "api/private.h"
#include "base/parallel.h"

typedef struct {
    sqlite3_vtab base;
    sqlite3 *db;
    trivet_store *store;
    trivet_statement *statement;
    bool as_terms, union_default_graph;
} sparql_table;

typedef struct {
    sqlite3_vtab_cursor base;
    trivet_result *result;
    trivet_interrupt interrupt;

    /* The outcome of the last step. */
    const term *row; /* NULL after the last. */
    trivet_status status;
    trivet_error err;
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

/* Returns false for a word that is no option. */
static bool
set_option(sparql_table *table, const char *word)
{
    bool *option = sqlite3_stricmp(word, "terms") == 0                 ? &table->as_terms
                   : sqlite3_stricmp(word, "union_default_graph") == 0 ? &table->union_default_graph
                                                                       : NULL;
    if (option)
        *option = true;
    return option;
}

static trivet_status
open_table(sparql_table *table, sqlite3 *db, const char *schema, int count, const char *const *args,
           trivet_error *err)
{
    bool valid = count >= 2;
    for (int i = 2; valid && i < count; i++)
        valid = set_option(table, args[i]);
    table->db = db;
    if (!valid)
        return error_set(err, TRIVET_INVALID,
                         "write sparql('STORE', 'QUERY' [, terms] [, union_default_graph])");
    TRY(extension_open_store(db, schema, args[0], &table->store, err));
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
    if (open_table(table, db, argv[1], argc - 3, argv + 3, &err) != TRIVET_OK) {
        sparql_disconnect(&table->base);
        return extension_fail(message, &err);
    }
    *out = &table->base;
    return SQLITE_OK;
}

/* The cost is so high that SQLite makes this table the outer loop of a join wherever it may. */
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

/* Reads the next row, after starting the query if need be. It is also a thread's start routine. */
static void *
step(void *context)
{
    sparql_scan *scan = context;
    const sparql_table *table = (sparql_table *)scan->base.pVtab;
    trivet_run_options options = {.union_default_graph = table->union_default_graph,
                                  .interrupt = &scan->interrupt};
    scan->row = NULL;
    scan->status = scan->result ? TRIVET_OK
                                : trivet_query(table->store, table->statement, &options,
                                               &scan->result, &scan->err);
    if (scan->status == TRIVET_OK)
        scan->status = trivet_result_step(scan->result, &scan->row, &scan->err);
    return NULL;
}

/* SQLite before 3.41 has no sqlite3_is_interrupted, but an interrupt also fails every statement
 * that starts while the interrupted one runs. */
static bool
is_interrupted(sqlite3 *db)
{
    return sqlite3_exec(db, "SELECT 1", NULL, NULL, NULL) == SQLITE_INTERRUPT;
}

static bool
joins_soon(pthread_t thread)
{
    enum { POLL_NANOSECONDS = 50 * 1000 * 1000, NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000 };
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += POLL_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / NANOSECONDS_PER_SECOND;
    deadline.tv_nsec %= NANOSECONDS_PER_SECOND;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}

/* Only this thread may use the connection. So the query runs on another, while this one watches
 * for sqlite3_interrupt. */
static void
step_interruptibly(sparql_scan *scan, sqlite3 *db)
{
    pthread_t thread;
    if (!thread_start(&thread, step, scan)) {
        scan->status = out_of_memory(NULL, &scan->err);
        return;
    }
    while (!joins_soon(thread))
        if (is_interrupted(db))
            trivet_interrupt_raise(&scan->interrupt);
}

static int
sparql_next(sqlite3_vtab_cursor *base)
{
    sparql_scan *scan = (sparql_scan *)base;
    if (scan->result && result_has_ready_row(scan->result))
        step(scan);
    else
        step_interruptibly(scan, ((sparql_table *)base->pVtab)->db);
    if (scan->status == TRIVET_OK || scan->status == TRIVET_DONE)
        return SQLITE_OK;
    return scan->status == TRIVET_CANCELLED ? SQLITE_INTERRUPT
                                            : extension_fail(&base->pVtab->zErrMsg, &scan->err);
}

static int
sparql_filter(sqlite3_vtab_cursor *base, int index, const char *name, int argc,
              sqlite3_value **argv)
{
    (void)index, (void)name, (void)argc, (void)argv;
    sparql_scan *scan = (sparql_scan *)base;
    trivet_result_close(scan->result);
    scan->result = NULL;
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
