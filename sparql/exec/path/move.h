/* Which edges one step of a path may follow. */
#ifndef SPARQL_EXEC_PATH_MOVE_H
#define SPARQL_EXEC_PATH_MOVE_H

#include "store/adjacency/adjacency.h"

typedef struct {
    edge_direction direction;
    term_id predicate;       /* ID_NONE: any that is not excluded. */
    const term_id *excluded; /* Ascending. */
    size_t excluded_count;
} path_move;

/* The ends of a path, and the side from which a search starts. */
typedef enum { SIDE_FROM, SIDE_TO, SIDE_COUNT } path_side;

static inline path_side
other_side(path_side side)
{
    return side == SIDE_FROM ? SIDE_TO : SIDE_FROM;
}

static inline path_move
move_reversed(path_move move)
{
    move.direction = move.direction == EDGES_OUT ? EDGES_IN : EDGES_OUT;
    return move;
}

/* The index whose keys start with the move's predicate, if it has one, and then the node. */
static inline index_order
move_order(const path_move *move)
{
    if (move->predicate)
        return move->direction == EDGES_OUT ? ORDER_PSO : ORDER_POS;
    return move->direction == EDGES_OUT ? ORDER_SPO : ORDER_OSP;
}

/* For qsort and bsearch. */
static inline int
compare_term_ids(const void *a, const void *b)
{
    term_id x = *(const term_id *)a, y = *(const term_id *)b;
    return (x > y) - (x < y);
}

#endif
