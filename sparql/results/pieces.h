/* The rows of a document as text, piece by piece.
 *
 * At first one piece is written at a time, straight from the engine's batch, so a small result
 * pays nothing for threads. Once the result has proved large, each round copies the ids of several
 * batches for each thread, and all write at once. A piece stops when its text is long enough and
 * goes on after that has been taken, so memory is bounded by the longest row. */
#ifndef SPARQL_RESULTS_PIECES_H
#define SPARQL_RESULTS_PIECES_H

#include "rdf/writer.h"
#include "sparql/results/rows.h"

/* Start zeroed but for the first four. */
typedef struct {
    rows *source;
    const writer *writer;
    const document *document;
    const eval_settings *settings;

    struct piece **items;
    unsigned count, filled, current; /* How many there are, this round has, and are finished. */
    size_t text_limit;
    bool source_ended;
    uint64_t rows_pulled, rows_written, bytes_written;
    row_key last; /* Of the rows pulled. */
} pieces;

/* The text of one or more whole rows, valid until the next call; TRIVET_DONE after the last. */
trivet_status pieces_next(pieces *p, span *text, trivet_error *err);
void pieces_free(pieces *p);

#endif
