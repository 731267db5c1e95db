/* Tables of terms that need no store.
 *
 * Rows lie in chunks. For each column, a chunk has a code for each cell, and the cells' text laid
 * out as Arrow lays out strings, so that a column of text goes to Arrow without a copy. Chunks that
 * do not fit in memory go to a temporary file, which is then mapped. */
#ifndef API_TABLE_TABLE_H
#define API_TABLE_TABLE_H

#include "base/buffer.h"
#include "base/hash.h"
#include "base/temp_file.h"
#include "rdf/id.h"

/* Stands before a blank node's label in the text. No IRI starts so. */
#define BLANK_MARK "_:"

enum { PART_CODES, PART_OFFSETS, PART_TEXT, CHUNK_PARTS };

typedef struct {
    char *data;
    uint64_t offset; /* In the file, if the part lies there. */
} chunk_part;

struct trivet_table {
    atomic_uint references;
    arena memory;
    const char **names;
    size_t width;
    string_table annotations; /* Datatypes and language tags. */

    uint64_t rows, *chunk_ends;
    size_t chunk_count, chunk_capacity;
    chunk_part *parts; /* By chunk, then by column. The first of them are in memory. */
    size_t part_count, part_capacity, parts_in_memory;
    void *mapping;
    size_t mapped_bytes;
};

/* One column of one chunk. A code is ID_NONE or an inline id, neither of which has text; or else
 * TAG_IRI, TAG_BLANK, TAG_TRIPLE or TAG_STRING; or TAG_LANGUAGE_STRING or TAG_OTHER with the number
 * of an annotation. */
typedef struct {
    const trivet_table *table;
    size_t rows;
    const term_id *codes;
    const int64_t *offsets;
    const char *text;
} column_chunk;

size_t table_chunk_rows(const trivet_table *table, size_t chunk);
column_chunk table_column(const trivet_table *table, size_t chunk, size_t column);
/* The term borrows from the table or, if it is inline, from `spelling`. */
term table_cell(const column_chunk *cells, size_t row, char spelling[ID_TEXT_MAX]);
/* As trivet_table_read, but charged to a budget. */
trivet_status table_read(const trivet_table *table, uint64_t first, size_t count, budget *b,
                         term **out, trivet_error *err);
trivet_table *table_retain(trivet_table *table);

/* Building */

typedef struct {
    buffer parts[CHUNK_PARTS];
    size_t annotation; /* The last that the column had. */
} open_column;

/* Start zeroed. */
typedef struct {
    trivet_table *table;
    open_column *columns;
    size_t open_rows;
    size_t room; /* The memory that chunks may still take. */
    bool failed;
    temp_file file;
    buffer language;
} table_builder;

/* A `memory` of 0 stands for a share of the RAM. Follow with table_builder_finish, whatever
 * happens. */
trivet_status table_builder_start(table_builder *b, const span *names, size_t width, size_t memory,
                                  trivet_error *err);
/* Appends to a column. The terms must be valid. `ids` may be NULL; inline ones save their text. */
void table_builder_add(table_builder *b, size_t column, const term *terms, const term_id *ids,
                       size_t count);
/* Checks a caller's term, and appends it. */
trivet_status table_builder_add_given(table_builder *b, size_t column, const term *given,
                                      trivet_error *err);
/* Follows once each column has been given that many more cells. */
trivet_status table_builder_end_rows(table_builder *b, size_t count, trivet_error *err);
/* Frees the builder and, if the outcome so far is TRIVET_OK, sets *out. */
trivet_status table_builder_finish(table_builder *b, trivet_status outcome, trivet_table **out,
                                   trivet_error *err);

#endif
