/* The rows for which a node has no value yet, and on which its next argument is evaluated. */
#ifndef SPARQL_EXEC_EXPR_OPEN_ROWS_H
#define SPARQL_EXEC_EXPR_OPEN_ROWS_H

#include "sparql/exec/expr/program.h"

typedef struct {
    uint32_t *rows;   /* In the input. */
    uint32_t *places; /* In the node's result. */
    size_t count;
} open_rows;

/* Starts with none. */
static inline bool
open_rows_begin(expr_program *p, open_rows *open)
{
    open->rows = program_vector(p);
    open->places = open->rows ? open->rows + p->width : NULL;
    open->count = 0;
    return open->rows != NULL;
}

static inline void
open_rows_add_if(open_rows *open, uint32_t row, size_t place, bool wanted)
{
    open->rows[open->count] = row;
    open->places[open->count] = (uint32_t)place;
    open->count += wanted;
}

static inline row_set
open_rows_set(const open_rows *open)
{
    return (row_set){open->rows, open->count};
}

/* Takes in one more operand of || or &&: a decisive value closes its row, and an error stands
 * unless a later operand is decisive. */
static inline void
open_rows_combine(open_rows *open, const term_id *truths, term_id decisive, term_id *result)
{
    open_rows still = {open->rows, open->places, 0};
    for (size_t i = 0; i < open->count; i++) {
        uint32_t place = open->places[i];
        result[place] = truths[i] == (decisive ^ 1) ? result[place] : truths[i];
        open_rows_add_if(&still, open->rows[i], place, truths[i] != decisive);
    }
    *open = still;
}

#endif
