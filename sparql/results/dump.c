/* A dump, straight from the index tables: the default graph from SPO, then named ones from GSPO. */
#include "sparql/results/rows.h"
#include "store/catalog.h"
#include "store/tree/cursor.h"

typedef struct {
    graph_rows graph;
    const eval_settings *settings;
    term_id name; /* Of the one graph to dump, or ID_NONE. */
    bool named_graphs_follow;
    index_order order;
    cursor *cursor; /* NULL once its scan has ended. */
} dump;

static trivet_status
start_scan(dump *d, index_order order, graph_scope scope, trivet_error *err)
{
    d->order = order;
    TRY(cursor_open(txn_order(d->settings->txn, order), &scope, NULL, &d->cursor, err));
    key_range range = key_range_of_prefix(&d->name, d->name != ID_NONE);
    return cursor_range(d->cursor, &range, err);
}

static trivet_status
start_named_graphs(dump *d, trivet_error *err)
{
    d->named_graphs_follow = false;
    return start_scan(d, ORDER_GSPO, (graph_scope){.kind = SCOPE_NAMED}, err);
}

static void
dump_close(rows *r)
{
    dump *d = (dump *)r;
    cursor_close(d->cursor);
    d->cursor = NULL;
}

static trivet_status
dump_next(rows *r, const batch **out, trivet_error *err)
{
    dump *d = (dump *)r;
    batch *found = &d->graph.batch;
    for (found->count = 0; !found->count;) {
        TRY(watch_check(d->settings->watch, err));
        if (!d->cursor)
            TRY(d->named_graphs_follow ? start_named_graphs(d, err) : TRIVET_DONE);
        term_id *in_key_order[QUAD_WIDTH];
        for (size_t i = 0; i < QUAD_WIDTH; i++)
            in_key_order[i] = d->graph.columns[index_orders[d->order].position[i]];
        TRY(cursor_read(d->cursor, in_key_order, BATCH_MAX, &found->count, err));
        /* Conclusions are written as part of the default graph. */
        if (d->order == ORDER_SPO && in_key_order[GRAPH])
            memset(in_key_order[GRAPH], 0, found->count * sizeof(term_id));
        if (found->count < BATCH_MAX)
            dump_close(r);
    }
    *out = found;
    return TRIVET_OK;
}

trivet_status
rows_open_dump(trivet_dump_scope scope, term_id graph, graph_alias alias,
               const eval_settings *settings, arena *a, rows **out, trivet_error *err)
{
    dump *d = arena_new(a, dump);
    if (!d)
        return out_of_memory(a->budget, err);
    *d = (dump){
        .graph.rows = {.next = dump_next,
                       .close = dump_close,
                       .is_whole_store = scope == TRIVET_DUMP_ALL},
        .settings = settings,
        .name = graph,
        .named_graphs_follow =
            scope == TRIVET_DUMP_ALL && catalog_totals(settings->txn).named_quads,
    };
    *out = &d->graph.rows;
    TRY(graph_rows_init(&d->graph, d->named_graphs_follow ? QUAD_WIDTH : GRAPH, a, err));
    if (alias == ALIAS_UNION_GRAPH)
        return start_scan(d, ORDER_SPO, (graph_scope){.kind = SCOPE_NAMED, .merged = true}, err);
    if (graph != ID_NONE)
        return start_named_graphs(d, err);
    bool all_graphs = scope == TRIVET_DUMP_DEFAULT && settings->union_default_graph;
    return start_scan(d, ORDER_SPO,
                      catalog_default_graph(settings->txn, all_graphs, settings->dumps_inferred),
                      err);
}
