#include "store/index_writer.h"

#include "store/table_cursor.h"

enum { TALLIED_GRAPHS_MAX = 1 << 15 };

/* Turns each change into the new row. An old row that does not exist is left as zeros. */
static trivet_status
look_up_counts(txn *t, table_id table, index_key *changes, index_key *old_rows, size_t count,
               trivet_error *err)
{
    cursor *c;
    TRY(table_cursor_open(t, table, false, &c, err));
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < count && status == TRIVET_OK; i++) {
        bool found = false;
        index_key row = changes[i];
        status = table_cursor_find(c, &row, 1, &found, err);
        old_rows[i] = found ? row : (index_key){0};
        for (unsigned column = COUNT_QUADS; column < QUAD_WIDTH; column++)
            changes[i].column[column] += old_rows[i].column[column];
    }
    cursor_close(c);
    return status;
}

static trivet_status
replace_rows(tree_writer *w, const index_key *old_rows, const index_key *new_rows, size_t count,
             bool keep_empty, trivet_error *err)
{
    for (size_t i = 0; i < count; i++) {
        const index_key *old = &old_rows[i], *new = &new_rows[i];
        bool add = keep_empty || new->column[COUNT_QUADS];
        bool remove = old->column[COUNTED_ID] && !(add && keys_share_prefix(old, new, QUAD_WIDTH));
        bool remove_first = key_less(old, new);
        TRY(tree_writer_remove(w, old, remove && remove_first, err));
        TRY(tree_writer_add(w, new, add, err));
        TRY(tree_writer_remove(w, old, remove && !remove_first, err));
    }
    return tree_writer_finish(w, err);
}

trivet_status
counts_adjust(txn *t, table_id table, index_key *changes, size_t count, bool keep_empty,
              trivet_error *err)
{
    if (!count)
        return TRIVET_OK;
    index_key *old_rows = mem_calloc(t->budget, count, sizeof *old_rows);
    if (!old_rows)
        return out_of_memory(t->budget, err);
    tree_writer *w = NULL;
    trivet_status status = look_up_counts(t, table, changes, old_rows, count, err);
    if (status == TRIVET_OK)
        status = tree_writer_open(t, table, NULL, NULL, &w, err);
    if (status == TRIVET_OK)
        status = replace_rows(w, old_rows, changes, count, keep_empty, err);
    tree_writer_close(w);
    mem_free(old_rows);
    return status;
}

static trivet_status
open_order(index_writer *w, index_order order, trivet_error *err)
{
    bool tallied = order == ORDER_PSO || order == ORDER_POS || order == ORDER_GSPO;
    w->tallies[order].pairs_column = order == ORDER_PSO   ? COUNT_SUBJECTS
                                     : order == ORDER_POS ? COUNT_OBJECTS
                                                          : 0;
    return tree_writer_open(w->txn, (table_id)order, tallied ? &w->tallies[order] : NULL,
                            order == ORDER_SPO ? &w->txn->writes->changes : NULL, &w->orders[order],
                            err);
}

static trivet_status
record_graph_sizes(index_writer *w, trivet_error *err)
{
    key_tally *graphs = &w->tallies[ORDER_GSPO];
    size_t count = graphs->count;
    graphs->count = 0;
    return counts_adjust(w->txn, TABLE_GRAPHS, graphs->rows, count, true, err);
}

trivet_status
index_writer_change(index_writer *w, index_order order, const index_key *keys, size_t count,
                    bool add, trivet_error *err)
{
    if (!count)
        return TRIVET_OK;
    if (!w->orders[order])
        TRY(open_order(w, order, err));
    if (order == ORDER_GSPO && w->tallies[order].count >= TALLIED_GRAPHS_MAX)
        TRY(record_graph_sizes(w, err));
    return add ? tree_writer_add(w->orders[order], keys, count, err)
               : tree_writer_remove(w->orders[order], keys, count, err);
}

static bool
orders_agree(const index_writer *w)
{
    const tree_root *trees = w->txn->state.trees;
    const key_tally *by_subject = &w->tallies[ORDER_PSO], *by_object = &w->tallies[ORDER_POS];
    bool agree = by_subject->count == by_object->count;
    for (index_order order = ORDER_SPO; order < ORDER_GSPO; order++)
        agree &= trees[order].top.keys == trees[ORDER_SPO].top.keys;
    for (size_t i = 0; agree && i < by_subject->count; i++)
        agree = keys_share_prefix(&by_subject->rows[i], &by_object->rows[i], COUNT_QUADS + 1);
    return agree;
}

trivet_status
index_writer_finish(index_writer *w, trivet_error *err)
{
    for (index_order order = 0; order < ORDER_COUNT; order++)
        if (w->orders[order])
            TRY(tree_writer_finish(w->orders[order], err));
    if (!orders_agree(w))
        return database_damaged(w->txn->db, err, "its index tables would disagree");
    key_tally *predicates = &w->tallies[ORDER_PSO];
    for (size_t i = 0; i < predicates->count; i++)
        predicates->rows[i].column[COUNT_OBJECTS] =
            w->tallies[ORDER_POS].rows[i].column[COUNT_OBJECTS];
    TRY(counts_adjust(w->txn, TABLE_PREDICATES, predicates->rows, predicates->count, false, err));
    return record_graph_sizes(w, err);
}

void
index_writer_close(index_writer *w)
{
    for (index_order order = 0; order < ORDER_COUNT; order++) {
        tree_writer_close(w->orders[order]);
        mem_free(w->tallies[order].rows);
    }
    *w = (index_writer){.txn = w->txn};
}
