/* Changing the index tables together, with the sizes of the graphs. */
#ifndef STORE_QUADS_INDEX_WRITER_H
#define STORE_QUADS_INDEX_WRITER_H

#include "store/quads/counts.h"
#include "store/quads/quad.h"

/* The tables that hold a transaction's quads, and who is told when they change. */
typedef struct {
    key_tree *orders; /* By index_order. */
    key_tree *graphs;
    uint64_t *conclusions; /* Their numbers, by graph. */

    unsigned observed_orders; /* A bit for each order whose changes go to `changed`. */
    trivet_status (*changed)(void *context, index_order order, const key_run *run,
                             trivet_error *err);
    /* Called once all orders have been changed and can be read again. */
    trivet_status (*finished)(void *context, trivet_error *err);
    void *context;
} quad_tables;

/* The runs of these orders are grouped by their first column: a predicate or a graph. */
static inline bool
order_is_grouped(index_order order)
{
    return order == ORDER_POS || order == ORDER_PSO || order == ORDER_GSPO;
}

/* Start with (index_writer){.tables = ...}, and do not move it afterwards. */
typedef struct index_writer {
    quad_tables *tables;
    struct order_writer {
        struct index_writer *parent;
        tree_writer *writer;
    } orders[ORDER_COUNT];
    count_changes graph_sizes;
} index_writer;

/* As tree_writer_add and tree_writer_remove. Every order gets the same quads; different orders may
 * be written by different threads at once. */
trivet_status index_writer_change(index_writer *w, index_order order, const index_key *keys,
                                  size_t count, bool add, trivet_error *err);
/* As tree_apply, for an order that gets no other call. */
trivet_status index_writer_apply(index_writer *w, index_order order, sorted_keys added,
                                 sorted_keys removed, trivet_error *err);
trivet_status index_writer_finish(index_writer *w, trivet_error *err);
void index_writer_close(index_writer *w);

#endif
