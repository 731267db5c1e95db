/* Chooses the type of Arrow's that holds every value of a column unchanged. docs/python.md has the
 * rules. */
#ifndef API_TABLE_COLUMN_TYPE_H
#define API_TABLE_COLUMN_TYPE_H

#include "api/table/table.h"
#include "rdf/xsd/value.h"

typedef enum {
    COLUMN_TEXT,
    COLUMN_BOOLEAN,
    COLUMN_INTEGER,
    COLUMN_DECIMAL,
    COLUMN_FLOAT,
    COLUMN_DOUBLE,
    COLUMN_DATE,
    COLUMN_TIME,
    COLUMN_LOCAL_TIMESTAMP,
    COLUMN_TIMESTAMP,
    COLUMN_DURATION,
} column_kind;

typedef struct {
    column_kind kind;
    unsigned scale; /* Of decimals. */
    /* Text alone does not tell its terms apart, so it needs these beside it. */
    bool needs_datatypes, needs_languages;
} column_type;

column_type column_type_of(const trivet_table *table, size_t column);

/* The value of a cell that is an inline id or has a datatype. */
void cell_value(const column_chunk *cells, size_t row, xsd_value *out);

#define MICROS_PER_SECOND 1000000
#define ATTOS_PER_MICRO (ATTOS_PER_SECOND / MICROS_PER_SECOND)

#endif
