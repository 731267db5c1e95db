/* What the operands name: stores, RDF files and the text of queries. */
#ifndef CLI_SOURCE_H
#define CLI_SOURCE_H

#include "base/buffer.h"
#include "cli/command.h"
#include "cli/jsonld.h"

/* Opens a DB. A write to it that has to wait prints "waiting for another writer". */
trivet_status open_database(const char *path, trivet_store_options options, trivet_store **out,
                            trivet_error *err);
/* Opens a SOURCE: a store, or an RDF file, a folder or "-", which is loaded into a temporary store.
 * With TRIVET_CREATE, a missing one is created unless it is named like an RDF file. *temporary,
 * which may be NULL, tells which it was. `base`, if not NULL, is for an RDF file's relative IRIs.
 */
trivet_status open_source(const char *path, const char *base, trivet_store_options options,
                          trivet_store **out, bool *temporary, trivet_error *err);
/* The same, for a caller that chooses how RDF files are loaded. Several make one source. */
trivet_status open_source_into(trivet_strings paths, trivet_input template,
                               trivet_load_options loading, unsigned flags,
                               trivet_store_options options, trivet_store **out, trivet_error *err);
/* Suggests --union-default-graph if the default graph is empty and named graphs are not. */
void hint_at_named_graphs(trivet_store *store);

typedef struct {
    trivet_load_progress progress;
    trivet_changes changes;
} load_totals;

/* Loads the files, with a progress bar on a terminal and a line for each line skipped. The
 * template gives every input its format and base. */
trivet_status load_files(trivet_store *store, trivet_strings paths, trivet_input template,
                         trivet_load_options options, unsigned flags, load_totals *totals,
                         trivet_error *err);
void say_load_totals(const load_totals *totals, unsigned flags, double seconds);

/* trivet_store_set_prefix, for a name and an IRI as the user wrote them. */
trivet_status set_written_prefix(trivet_store *store, trivet_txn *txn, span name, const char *iri,
                                 trivet_error *err);

/* SPARQL, as the user gave it. */
typedef struct {
    const char *name; /* For messages. */
    buffer text;
    buffer base; /* A file's own URL, or empty. */
} sparql_text;

/* Takes the operand, or else reads the file, or else standard input; either may be NULL. Exits if
 * both are given. Call sparql_text_free even after a failure. */
trivet_status sparql_text_read(const command *c, const char *operand, const char *file,
                               sparql_text *out, trivet_error *err);
/* Prepares the text and applies the bindings, each NAME=TERM. On failure it prints the error, with
 * the line and a caret, and returns NULL. */
trivet_statement *sparql_text_prepare(sparql_text *source, trivet_prepare_options options,
                                      trivet_strings bindings);
void sparql_text_free(sparql_text *source);

#endif
