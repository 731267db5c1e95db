/* A result as a document that the caller pulls: head, rows, foot. */
#ifndef SPARQL_RESULTS_STREAM_H
#define SPARQL_RESULTS_STREAM_H

#include "sparql/results/pieces.h"
#include "sparql/results/table.h"

/* Must not move. A zeroed one can be freed. */
typedef struct {
    pieces pieces;
    document document;
    prefix_map *prefixes; /* If the format has use for any: for the caller to fill. */
    table *table;
    enum { STREAM_HEAD, STREAM_ROWS, STREAM_ENDED } stage;
    buffer lead; /* The first rows, for a format that looks at them before it writes its head. */
    buffer text;
    span unread;
} result_stream;

/* TRIVET_UNSUPPORTED if the format does not suit the rows. Free it after a failure too. */
trivet_status result_stream_open(result_stream *s, rows *source, const eval_settings *settings,
                                 const trivet_write_options *options, trivet_error *err);
/* As trivet_result_read. Not to be called again after a failure. */
trivet_status result_stream_read(result_stream *s, char *bytes, size_t capacity, size_t *size,
                                 trivet_error *err);
void result_stream_free(result_stream *s);

#endif
