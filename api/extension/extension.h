/* The loadable SQLite extension: two read-only virtual tables, and functions that convert between
 * SQL values and terms. docs/embedding.md describes them. */
#ifndef API_EXTENSION_EXTENSION_H
#define API_EXTENSION_EXTENSION_H

#include <sqlite3ext.h>

#include "base/buffer.h"
#include "rdf/term.h"

SQLITE_EXTENSION_INIT3

extern const sqlite3_module quads_module, sparql_module;

/* The entry point, which SQLite finds by the name of the file, trivet.so. */
TRIVET_API int sqlite3_trivet_init(sqlite3 *db, char **message, const sqlite3_api_routines *api);

/* Replaces *message by the error's, and returns SQLite's code for it. */
int extension_fail(char **message, const trivet_error *err);
/* An argument of CREATE VIRTUAL TABLE, without any quotes. sqlite3_free it; NULL without memory. */
char *extension_unquote(const char *argument);
/* Opens the store that the argument names or, if that is NULL, the connection's own file. `schema`
 * is that of the table. */
trivet_status extension_open_store(sqlite3 *db, const char *schema, const char *argument,
                                   trivet_store **out, trivet_error *err);
/* Declares a table's columns. The table reads other files, so stored views and triggers are not
 * allowed to use it. */
trivet_status extension_declare(sqlite3 *db, const char *definition, trivet_error *err);

/* Reads a term in N-Triples' notation. It borrows from the value and from `scratch`. */
bool sql_to_term(sqlite3_value *value, buffer *scratch, term *out);
/* In N-Triples' notation; NULL if unbound. */
void sql_result_term(sqlite3_context *context, const term *t);
/* A number, or 0 or 1, where SQL has one for the literal; otherwise the bare text. */
void sql_result_value(sqlite3_context *context, const term *t);
int sql_register_functions(sqlite3 *db);

#endif
