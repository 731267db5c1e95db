/* The graphs and the statistics. */
#include "store/catalog.h"

#include "store/index_writer.h"
#include "store/table_cursor.h"

enum { SMALL_GRAPH_SHARE = 64 };

store_totals
catalog_totals(const txn *t)
{
    const tree_root *trees = t->state.trees;
    return (store_totals){
        .default_triples = trees[ORDER_SPO].top.keys - trees[ORDER_GSPO].top.keys,
        .named_quads = trees[ORDER_GSPO].top.keys,
        .named_graphs = trees[TABLE_GRAPHS].top.keys,
        .predicates = trees[TABLE_PREDICATES].top.keys,
    };
}

/* The counts of a row that is missing are zeros. */
static trivet_status
find_counts(txn *t, table_id table, term_id id, index_key *row, bool *found, trivet_error *err)
{
    cursor *c;
    *row = (index_key){{id}};
    TRY(table_cursor_open(t, table, false, &c, err));
    trivet_status status = table_cursor_find(c, row, 1, found, err);
    cursor_close(c);
    return status;
}

trivet_status
catalog_predicate(txn *t, term_id predicate, predicate_stats *out, trivet_error *err)
{
    index_key row;
    bool found;
    TRY(find_counts(t, TABLE_PREDICATES, predicate, &row, &found, err));
    *out = (predicate_stats){row.column[COUNT_QUADS], row.column[COUNT_SUBJECTS],
                             row.column[COUNT_OBJECTS]};
    return TRIVET_OK;
}

trivet_status
catalog_graph(txn *t, term_id graph, bool *exists, uint64_t *quads, trivet_error *err)
{
    index_key row = {{ID_NONE, catalog_totals(t).default_triples}};
    bool found = true;
    if (graph != ID_NONE)
        TRY(find_counts(t, TABLE_GRAPHS, graph, &row, &found, err));
    if (exists)
        *exists = found;
    if (quads)
        *quads = row.column[COUNT_QUADS];
    return TRIVET_OK;
}

trivet_status
catalog_list_graphs(txn *t, term_id after, term_id *graphs, size_t capacity, size_t *count,
                    trivet_error *err)
{
    key_range range = key_range_of_prefix(NULL, 0);
    range.low = key_range_of_prefix(&after, 1).high;
    cursor *c;
    TRY(table_cursor_open(t, TABLE_GRAPHS, false, &c, err));
    trivet_status status = cursor_range(c, &range, err);
    if (status == TRIVET_OK)
        status = cursor_read(c, (term_id *[QUAD_WIDTH]){graphs}, capacity, count, err);
    cursor_close(c);
    return status;
}

/* Gives an empty graph a row, or takes it away. */
static trivet_status
set_listed(txn *t, term_id graph, bool listed, trivet_error *err)
{
    bool exists;
    TRY(catalog_graph(t, graph, &exists, NULL, err));
    if (graph == ID_NONE || exists == listed)
        return TRIVET_OK;
    return txn_note_outcome(t,
                            counts_adjust(t, TABLE_GRAPHS, &(index_key){{graph}}, 1, listed, err));
}

trivet_status
catalog_create_graph(txn *t, term_id graph, trivet_error *err)
{
    TRY(txn_require_writable(t, err));
    return set_listed(t, graph, true, err);
}

/* A small graph is read from GSPO and deleted like any other quads. */
static trivet_status
delete_small_graph(txn *t, term_id graph, size_t count, trivet_error *err)
{
    index_key *keys = mem_calloc(t->budget, count, sizeof *keys);
    if (!keys)
        return out_of_memory(t->budget, err);
    key_range range = key_range_of_prefix(&graph, 1);
    cursor *c = NULL;
    trivet_status status = table_cursor_open(t, (table_id)ORDER_GSPO, true, &c, err);
    if (status == TRIVET_OK)
        status = cursor_range(c, &range, err);
    if (status == TRIVET_OK)
        status = table_cursor_read(c, keys, count, &count, err);
    cursor_close(c);
    for (size_t i = 0; i < count && status == TRIVET_OK; i++) {
        quad q = quad_of_key(&keys[i], ORDER_GSPO);
        memcpy(&keys[i], &q, sizeof q);
    }
    if (status == TRIVET_OK)
        status = txn_delete(t, (quad *)keys, count, NULL, err);
    mem_free(keys);
    return status;
}

typedef struct {
    index_writer writer;
    index_order order;
} sweep;

static trivet_status
sweep_batch(void *context, index_key *keys, size_t count, trivet_error *err)
{
    sweep *s = context;
    return index_writer_change(&s->writer, s->order, keys, count, false, err);
}

/* Anything larger is swept out of each order in one pass, which needs no sorting and no memory. */
static trivet_status
delete_scope(txn *t, const graph_scope *scope, const watch *w, trivet_error *err)
{
    sweep s = {.writer.txn = t};
    trivet_status status = TRIVET_OK;
    for (; s.order < ORDER_COUNT && status == TRIVET_OK; s.order++)
        status = table_scan(t, (table_id)s.order, scope, w, sweep_batch, &s, err);
    if (status == TRIVET_OK)
        status = index_writer_finish(&s.writer, err);
    index_writer_close(&s.writer);
    return status;
}

trivet_status
catalog_clear_graph(txn *t, term_id graph, bool drop, const watch *w, uint64_t *removed,
                    trivet_error *err)
{
    uint64_t quads;
    TRY(txn_require_writable(t, err));
    TRY(catalog_graph(t, graph, NULL, &quads, err));
    bool small = graph != ID_NONE &&
                 quads < t->state.trees[ORDER_SPO].top.keys / SMALL_GRAPH_SHARE &&
                 quads * sizeof(index_key) < budget_available(t->budget) / 2;
    graph_scope scope = {.kind = SCOPE_LISTED, .graphs = &graph, .count = 1};
    if (quads)
        TRY(txn_note_outcome(t, small ? delete_small_graph(t, graph, quads, err)
                                      : delete_scope(t, &scope, w, err)));
    *removed += quads;
    return drop ? set_listed(t, graph, false, err) : TRIVET_OK;
}

static trivet_status
remove_batch(void *writer, index_key *keys, size_t count, trivet_error *err)
{
    return tree_writer_remove(writer, keys, count, err);
}

static trivet_status
forget_graphs(txn *t, const watch *w, trivet_error *err)
{
    tree_writer *writer;
    TRY(tree_writer_open(t, TABLE_GRAPHS, NULL, NULL, &writer, err));
    trivet_status status = table_scan(t, TABLE_GRAPHS, NULL, w, remove_batch, writer, err);
    if (status == TRIVET_OK)
        status = tree_writer_finish(writer, err);
    tree_writer_close(writer);
    return status;
}

trivet_status
catalog_clear_named_graphs(txn *t, bool drop, const watch *w, uint64_t *removed, trivet_error *err)
{
    TRY(txn_require_writable(t, err));
    *removed += catalog_totals(t).named_quads;
    TRY(txn_note_outcome(t, delete_scope(t, &(graph_scope){.kind = SCOPE_NAMED}, w, err)));
    return drop ? txn_note_outcome(t, forget_graphs(t, w, err)) : TRIVET_OK;
}
