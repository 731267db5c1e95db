/* The extension's entry point, and what its two tables share. */
#include "api/extension/extension.h"

#include "store/bucket/back_ends.h"

SQLITE_EXTENSION_INIT1

int
sqlite3_trivet_init(sqlite3 *db, char **message, const sqlite3_api_routines *api)
{
    (void)message;
    SQLITE_EXTENSION_INIT2(api)
    int code = sqlite3_create_module(db, "quads", &quads_module, NULL);
    if (code == SQLITE_OK)
        code = sqlite3_create_module(db, "sparql", &sparql_module, NULL);
    return code == SQLITE_OK ? sql_register_functions(db) : code;
}

int
extension_fail(char **message, const trivet_error *err)
{
    sqlite3_free(*message);
    if (err->line)
        *message = sqlite3_mprintf("query:%llu:%llu: %s", (sqlite3_uint64)err->line,
                                   (sqlite3_uint64)err->column, err->message);
    else
        *message = sqlite3_mprintf("%s%s%s", err->source, *err->source ? ": " : "", err->message);
    return SQLITE_ERROR;
}

char *
extension_unquote(const char *argument)
{
    char *text = sqlite3_mprintf("%s", argument), quote = argument[0];
    if (!text || (quote != '\'' && quote != '"'))
        return text;
    char *to = text;
    for (const char *at = argument + 1; *at && (*at != quote || *++at == quote); at++)
        *to++ = *at;
    *to = '\0';
    return text;
}

trivet_status
extension_open_store(sqlite3 *db, const char *schema, const char *argument, trivet_store **out,
                     trivet_error *err)
{
    const char *own = sqlite3_db_filename(db, "main");
    if (!argument && (!own || !*own))
        return error_set(err, TRIVET_INVALID,
                         "name a store: CREATE VIRTUAL TABLE temp.quads USING quads('STORE')");
    if (!argument)
        return trivet_store_open(own, NULL, out, err);
    char *named = extension_unquote(argument);
    if (!named)
        return out_of_memory(NULL, err);
    /* Any other schema is read from a file, which must not make its reader send requests. */
    trivet_status status =
        bucket_back_end.accepts(named) && sqlite3_stricmp(schema, "temp") != 0
            ? error_set(err, TRIVET_FORBIDDEN,
                        "a table over a bucket or a URL must be temporary: name it temp.NAME")
            : trivet_store_open(named, NULL, out, err);
    sqlite3_free(named);
    return status;
}

trivet_status
extension_declare(sqlite3 *db, const char *definition, trivet_error *err)
{
    if (sqlite3_declare_vtab(db, definition) != SQLITE_OK ||
        sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY) != SQLITE_OK)
        return error_set(err, TRIVET_INVALID, "%s", sqlite3_errmsg(db));
    return TRIVET_OK;
}
