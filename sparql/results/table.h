/* Lays out lines of tab-separated terms as a table for a terminal.
 *
 * Nothing is cut: a cell that is too wide wraps. The lines come in parts, and the first sets the
 * widths; where a later part has use for spare room, the columns widen under a new heading. When
 * there are too many columns for the terminal, each row becomes a list of names and values. */
#ifndef SPARQL_RESULTS_TABLE_H
#define SPARQL_RESULTS_TABLE_H

#include "rdf/writer.h"

typedef struct table table;

/* NULL without memory. The document must outlive the table. */
table *table_new(const document *d, const trivet_write_options *options, budget *b);
/* Takes whole lines. Call it at least once. */
void table_add_lines(table *t, span lines, buffer *out);
void table_finish(const table *t, buffer *out);
void table_free(table *t);

#endif
