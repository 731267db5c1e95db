/* The graphs and the statistics. */
#include "store/catalog.h"

#include "store/index_writer.h"
#include "store/table_cursor.h"

enum { CLEAR_BATCH = 1 << 18 };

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

static trivet_status
delete_in_batches(txn *t, cursor *c, term_id graph, index_key *keys, size_t capacity,
                  const watch *w, uint64_t *removed, trivet_error *err)
{
    index_order order = graph == ID_NONE ? ORDER_SPO : ORDER_GSPO;
    key_range range = key_range_of_prefix(&graph, graph != ID_NONE);
    for (size_t count = capacity; count == capacity;) {
        TRY(watch_check(w, err));
        TRY(cursor_range(c, &range, err));
        TRY(table_cursor_read(c, keys, capacity, &count, err));
        for (size_t i = 0; i < count; i++) {
            range.low = keys[i];
            quad q = quad_of_key(&keys[i], order);
            memcpy(&keys[i], &q, sizeof q);
        }
        TRY(txn_delete(t, (quad *)keys, count, removed, err));
    }
    return TRIVET_OK;
}

static trivet_status
delete_quads(txn *t, term_id graph, uint64_t quads, const watch *w, uint64_t *removed,
             trivet_error *err)
{
    /* A batch rewrites every block that it touches, so larger ones are much cheaper. */
    size_t affordable = budget_available(t->budget) / 4 / sizeof(index_key);
    size_t capacity =
        MIN(quads + 1, MAX(BLOCK_ROWS_MAX, MIN(CLEAR_BATCH + quads / 16, affordable)));
    index_key *keys = mem_calloc(t->budget, capacity, sizeof *keys);
    if (!keys)
        return out_of_memory(t->budget, err);
    graph_scope scope = {.kind = SCOPE_LISTED, .graphs = &graph, .count = 1};
    cursor *c = NULL;
    trivet_status status =
        cursor_open(t, graph == ID_NONE ? ORDER_SPO : ORDER_GSPO, &scope, NULL, &c, err);
    if (status == TRIVET_OK)
        status = delete_in_batches(t, c, graph, keys, capacity, w, removed, err);
    cursor_close(c);
    mem_free(keys);
    return status;
}

trivet_status
catalog_clear_graph(txn *t, term_id graph, bool drop, const watch *w, uint64_t *removed,
                    trivet_error *err)
{
    uint64_t quads;
    TRY(txn_require_writable(t, err));
    TRY(catalog_graph(t, graph, NULL, &quads, err));
    if (quads)
        TRY(txn_note_outcome(t, delete_quads(t, graph, quads, w, removed, err)));
    return drop ? set_listed(t, graph, false, err) : TRIVET_OK;
}
