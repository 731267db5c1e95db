/* Reads the cells of Arrow's arrays as literals. */
#ifndef API_TABLE_ARROW_CELL_H
#define API_TABLE_ARROW_CELL_H

#include "api/table/arrow.h"
#include "base/buffer.h"
#include "rdf/term.h"

typedef struct {
    const struct arrow_type *type;
    const struct arrow_type *indexes; /* Set if the values are in a dictionary. */
    unsigned bytes;                   /* Of a decimal. */
    int scale;
    bool has_zone;
    buffer spelling;
} cell_reader;

/* TRIVET_UNSUPPORTED for a type that has no literal. Free `spelling` afterwards. */
trivet_status cell_reader_open(cell_reader *out, const struct ArrowSchema *schema,
                               trivet_error *err);
/* A null is unbound. The term lasts as long as the array, and until the next read. */
trivet_status cell_read(cell_reader *reader, const struct ArrowArray *array, int64_t row, term *out,
                        trivet_error *err);

#endif
