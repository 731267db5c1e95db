#include "sparql/results/pieces.h"

#include "base/parallel.h"
#include "sparql/results/speller.h"

enum {
    FIRST_TEXT = 2 << 10,
    SERIAL_TEXT = 64 << 10,    /* Stays in the cache until it is copied out. */
    PARALLEL_TEXT = 512 << 10, /* Takes long enough to be worth waking a thread for. */
    PARALLEL_MEMORY = 16 * PARALLEL_TEXT,
    PIECE_IDS = 32 << 10,
    THREADS_MAX = 16,
};

typedef struct piece {
    speller speller;
    written_row row; /* The next to write, as far as it is known. */
    buffer text;
    size_t text_rows;
    bool text_taken;
    term_id *copied; /* Column after column, rows_per_piece of each. */
    term_id *columns[];
} piece;

static size_t
rows_per_piece(const pieces *p)
{
    return MAX(PIECE_IDS / MAX(p->source->width, 1), BATCH_MAX);
}

static row_key
key_at(const batch *ids, size_t width, size_t row)
{
    row_key key = {0};
    for (size_t column = 0; column < width; column++)
        key.at[column] = ids->columns[column][row];
    return key;
}

/* Writing */

static trivet_status
write_piece(void *context, unsigned index, trivet_error *err)
{
    const pieces *p = context;
    piece *item = p->items[index];
    speller *s = &item->speller;
    written_row *row = &item->row;
    item->text.size = item->text_rows = 0;
    item->text_taken = false;
    while (speller_has_rows(s) && item->text.size < p->text_limit && !item->text.failed) {
        if (p->writer->groups) {
            row->previous = row->key;
            row->key = key_at(&s->ids, s->width, s->row);
        }
        TRY(speller_next(s, &row->cells, &row->stride, err));
        TRY(p->writer->row(p->document, row, &item->text, err));
        row->first = false;
        item->text_rows++;
    }
    return buffer_status(&item->text, err);
}

/* Filling */

static trivet_status
add_pieces(pieces *p, unsigned count, trivet_error *err)
{
    budget *b = p->settings->budget;
    if (!p->items && !(p->items = mem_calloc(b, THREADS_MAX, sizeof *p->items)))
        return out_of_memory(b, err);
    while (p->count < count) {
        piece *item = mem_calloc(b, 1, sizeof *item + p->source->width * sizeof(term_id *));
        if (!item)
            return out_of_memory(b, err);
        p->items[p->count++] = item;
        item->speller = (speller){.settings = p->settings, .width = p->source->width};
        item->text.budget = b;
        buffer_room(&item->text, FIRST_TEXT);
    }
    return TRIVET_OK;
}

static void
begin_piece(const pieces *p, piece *item)
{
    item->row = (written_row){.first = p->rows_pulled == 0, .key = p->last};
}

static trivet_status
pull(pieces *p, const batch **out, trivet_error *err)
{
    trivet_status status = p->source_ended ? TRIVET_DONE : p->source->next(p->source, out, err);
    p->source_ended = status != TRIVET_OK;
    TRY(status);
    p->rows_pulled += (*out)->count;
    if (p->writer->groups)
        p->last = key_at(*out, p->source->width, (*out)->count - 1);
    return TRIVET_OK;
}

static trivet_status
borrow_batch(pieces *p, trivet_error *err)
{
    const batch *ids;
    TRY(add_pieces(p, 1, err));
    begin_piece(p, p->items[0]);
    TRY(pull(p, &ids, err));
    speller_start(&p->items[0]->speller, ids);
    p->filled = 1;
    p->text_limit = SERIAL_TEXT;
    return TRIVET_OK;
}

static trivet_status
copy_batches(pieces *p, piece *item, size_t wanted, trivet_error *err)
{
    size_t width = p->source->width, capacity = rows_per_piece(p), count = 0;
    if (!item->copied &&
        !(item->copied = mem_alloc(p->settings->budget, width * capacity * sizeof(term_id))))
        return out_of_memory(p->settings->budget, err);
    for (size_t column = 0; column < width; column++)
        item->columns[column] = item->copied + column * capacity;

    begin_piece(p, item);
    /* A trickle of short batches is not held back for long. */
    for (size_t pulls = 0; pulls < 64 && count < wanted && count + BATCH_MAX <= capacity; pulls++) {
        const batch *ids;
        trivet_status status = pull(p, &ids, err);
        if (status == TRIVET_DONE)
            break;
        TRY(status);
        for (size_t column = 0; column < width; column++)
            memcpy(item->columns[column] + count, ids->columns[column],
                   ids->count * sizeof(term_id));
        count += ids->count;
    }
    speller_start(&item->speller, &(batch){count, item->columns});
    return TRIVET_OK;
}

static trivet_status
copy_for_threads(pieces *p, unsigned threads, trivet_error *err)
{
    size_t wanted = PARALLEL_TEXT * p->rows_written / p->bytes_written + 1;
    TRY(add_pieces(p, threads, err));
    while (p->filled < threads && !p->source_ended)
        TRY(copy_batches(p, p->items[p->filled++], wanted, err));
    p->text_limit = 4 * PARALLEL_TEXT;
    return p->filled ? TRIVET_OK : TRIVET_DONE;
}

static unsigned
threads_worth_using(const pieces *p)
{
    const eval_settings *settings = p->settings;
    if (p->source->transient || p->bytes_written < (settings->always_fork ? 1 : PARALLEL_TEXT / 2))
        return 1;
    size_t affordable = p->count + budget_available(settings->budget) / 4 / PARALLEL_MEMORY;
    return (unsigned)MIN(MIN(settings->threads, THREADS_MAX), affordable);
}

static trivet_status
start_round(pieces *p, trivet_error *err)
{
    unsigned threads = threads_worth_using(p);
    p->filled = p->current = 0;
    TRY(threads > 1 ? copy_for_threads(p, threads, err) : borrow_batch(p, err));
    return parallel_run(p->filled, write_piece, p, err);
}

trivet_status
pieces_next(pieces *p, span *text, trivet_error *err)
{
    for (;;) {
        if (p->current == p->filled)
            TRY(start_round(p, err));
        piece *item = p->items[p->current];
        if (!item->text_taken && item->text_rows) {
            item->text_taken = true;
            p->rows_written += item->text_rows;
            p->bytes_written += item->text.size;
            *text = buffer_span(&item->text);
            return TRIVET_OK;
        }
        if (speller_has_rows(&item->speller))
            TRY(write_piece(p, p->current, err));
        else
            p->current++;
    }
}

void
pieces_free(pieces *p)
{
    for (unsigned i = 0; i < p->count; i++) {
        speller_free(&p->items[i]->speller);
        buffer_free(&p->items[i]->text);
        mem_free(p->items[i]->copied);
        mem_free(p->items[i]);
    }
    mem_free(p->items);
}
