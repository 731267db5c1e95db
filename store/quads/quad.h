/* Quads, and the orders in which the index tables hold them. */
#ifndef STORE_QUADS_QUAD_H
#define STORE_QUADS_QUAD_H

#include "store/tree/key.h"

enum { SUBJECT, PREDICATE, OBJECT, GRAPH, QUAD_WIDTH };
_Static_assert((int)QUAD_WIDTH == (int)KEY_WIDTH, "a quad is a key");

/* Indexed by SUBJECT to GRAPH. */
typedef struct {
    term_id at[QUAD_WIDTH];
} quad;

/* The first four end in the graph. GSPO holds the quads of named graphs only. */
typedef enum { ORDER_SPO, ORDER_POS, ORDER_OSP, ORDER_PSO, ORDER_GSPO, ORDER_COUNT } index_order;

typedef struct {
    const char *name;
    unsigned char position[QUAD_WIDTH]; /* What each key column holds: SUBJECT to GRAPH. */
} order_layout;

extern const order_layout index_orders[ORDER_COUNT];

static inline index_key
key_of_quad(const quad *q, index_order order)
{
    index_key key;
    for (unsigned i = 0; i < QUAD_WIDTH; i++)
        key.column[i] = q->at[index_orders[order].position[i]];
    return key;
}

void keys_of_quads(const quad *quads, size_t count, index_order order, index_key *out);

static inline quad
quad_of_key(const index_key *key, index_order order)
{
    quad q = {0};
    for (unsigned i = 0; i < QUAD_WIDTH; i++)
        q.at[index_orders[order].position[i]] = key->column[i];
    return q;
}

#endif
