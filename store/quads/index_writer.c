#include "store/quads/index_writer.h"

enum { BUFFERED_GRAPHS_MAX = 1 << 15 };

static bool
is_observed(const quad_tables *tables, index_order order)
{
    return tables->observed_orders >> order & 1;
}

static trivet_status
order_changed(void *context, const key_run *run, trivet_error *err)
{
    struct order_writer *changed = context;
    index_writer *w = changed->parent;
    quad_tables *tables = w->tables;
    index_order order = (index_order)(changed - w->orders);
    if (order == ORDER_GSPO)
        TRY(count_changes_add(&w->graph_sizes, tables->graphs->blocks->budget, run, 0, err));
    for (size_t i = 0; order == ORDER_SPO && i < run->count; i++)
        if (graph_has_conclusions(run->keys[i].column[GRAPH]))
            tables->conclusions[run->keys[i].column[GRAPH]] += run->added ? 1 : UINT64_MAX;
    return is_observed(tables, order) ? tables->changed(tables->context, order, run, err)
                                      : TRIVET_OK;
}

static tree_listener
listener_for(index_writer *w, index_order order)
{
    w->orders[order].parent = w;
    if (order != ORDER_SPO && order != ORDER_GSPO && !is_observed(w->tables, order))
        return (tree_listener){0};
    return (tree_listener){order_changed, &w->orders[order], order_is_grouped(order)};
}

static trivet_status
record_graph_sizes(index_writer *w, trivet_error *err)
{
    size_t count = w->graph_sizes.count;
    w->graph_sizes.count = 0;
    return counts_adjust(w->tables->graphs, w->graph_sizes.rows, count, true, err);
}

trivet_status
index_writer_change(index_writer *w, index_order order, const index_key *keys, size_t count,
                    bool add, trivet_error *err)
{
    if (!count)
        return TRIVET_OK;
    if (!w->orders[order].writer) {
        tree_listener listener = listener_for(w, order);
        TRY(tree_writer_open(&w->tables->orders[order], &listener, &w->orders[order].writer, err));
    }
    if (order == ORDER_GSPO && w->graph_sizes.count >= BUFFERED_GRAPHS_MAX)
        TRY(record_graph_sizes(w, err));
    return (add ? tree_writer_add : tree_writer_remove)(w->orders[order].writer, keys, count, err);
}

trivet_status
index_writer_apply(index_writer *w, index_order order, sorted_keys added, sorted_keys removed,
                   trivet_error *err)
{
    tree_listener listener = listener_for(w, order);
    return tree_apply(&w->tables->orders[order], added, removed, &listener, err);
}

trivet_status
index_writer_finish(index_writer *w, trivet_error *err)
{
    const key_tree *orders = w->tables->orders;
    for (index_order order = 0; order < ORDER_COUNT; order++)
        if (w->orders[order].writer)
            TRY(tree_writer_finish(w->orders[order].writer, err));
    for (index_order order = ORDER_SPO; order < ORDER_GSPO; order++)
        if (tree_size(&orders[order]) != tree_size(&orders[ORDER_SPO]))
            return tree_damaged(&orders[order], err, "would disagree with spo");
    TRY(record_graph_sizes(w, err));
    return w->tables->finished(w->tables->context, err);
}

void
index_writer_close(index_writer *w)
{
    for (index_order order = 0; order < ORDER_COUNT; order++)
        tree_writer_close(w->orders[order].writer);
    mem_free(w->graph_sizes.rows);
    *w = (index_writer){.tables = w->tables};
}
