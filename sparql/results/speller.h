/* Turns a batch of ids into terms, a column at a time, in slices of about a megabyte of text. */
#ifndef SPARQL_RESULTS_SPELLER_H
#define SPARQL_RESULTS_SPELLER_H

#include "sparql/exec/solutions.h"

/* Start with (speller){.settings = s, .width = w}. Belongs to one thread at a time. */
typedef struct {
    const eval_settings *settings;
    size_t width;
    term_reader *reader;
    batch ids;
    size_t row; /* The next to hand out. */

    term *slice; /* Rows `first` to `end` of the batch, column after column. */
    size_t first, end, capacity;
    size_t slice_rows; /* How many the next slice may have. */
} speller;

/* The columns are borrowed, and may be longer than BATCH_MAX. */
static inline void
speller_start(speller *s, const batch *ids)
{
    s->ids = *ids;
    s->row = s->first = s->end = 0;
}

static inline bool
speller_has_rows(const speller *s)
{
    return s->row < s->ids.count;
}

trivet_status speller_read_slice(speller *s, trivet_error *err);

/* The next row, which there must be: its cells lie *stride apart and last until the next call. */
static inline trivet_status
speller_next(speller *s, const term **cells, size_t *stride, trivet_error *err)
{
    if (s->row == s->end)
        TRY(speller_read_slice(s, err));
    *cells = s->slice + (s->row++ - s->first);
    *stride = s->end - s->first;
    return TRIVET_OK;
}

void speller_free(speller *s);

#endif
