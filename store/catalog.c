/* The graphs and the statistics. */
#include "store/catalog.h"

#include <assert.h>

#include "store/internal.h"
#include "store/tree/key_scan.h"

enum { SMALL_GRAPH_SHARE = 64 };

store_totals
catalog_totals(const txn *t)
{
    assert(!t->writes || !t->writes->deferred);
    const key_tree *tables = t->state.tables;
    uint64_t keys = tree_size(&tables[ORDER_SPO]), named = tree_size(&tables[ORDER_GSPO]);
    const uint64_t *conclusions = t->state.conclusions;
    uint64_t inferred = conclusions[GRAPH_INFERRED] + conclusions[GRAPH_LATER_INFERRED];
    uint64_t auxiliary = conclusions[GRAPH_AUXILIARY] + conclusions[GRAPH_LATER_AUXILIARY];
    return (store_totals){
        .default_triples = keys - named - inferred - auxiliary,
        .named_quads = named,
        .inferred = inferred,
        .auxiliary = auxiliary,
        .keys = keys,
        .named_graphs = tree_size(&tables[TABLE_GRAPHS]),
        .predicates = tree_size(&tables[TABLE_PREDICATES]),
    };
}

trivet_status
catalog_predicate(txn *t, term_id predicate, predicate_stats *out, trivet_error *err)
{
    index_key row;
    bool found;
    TRY(counts_find(&t->state.tables[TABLE_PREDICATES], predicate, &row, &found, err));
    *out = (predicate_stats){row.column[COUNT_QUADS], row.column[COUNT_SUBJECTS],
                             row.column[COUNT_OBJECTS]};
    return TRIVET_OK;
}

trivet_status
catalog_graph(txn *t, term_id graph, bool *exists, uint64_t *quads, trivet_error *err)
{
    index_key row = {{ID_NONE, graph_has_conclusions(graph) ? t->state.conclusions[graph]
                                                            : catalog_totals(t).default_triples}};
    bool found = true;
    if (graph_is_named(graph))
        TRY(counts_find(&t->state.tables[TABLE_GRAPHS], graph, &row, &found, err));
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
    TRY(cursor_open(t->quads.graphs, NULL, NULL, &c, err));
    trivet_status status = cursor_range(c, &range, err);
    if (status == TRIVET_OK)
        status = cursor_read(c, (term_id *[QUAD_WIDTH]){graphs}, capacity, count, err);
    cursor_close(c);
    return status;
}

trivet_status
catalog_each_graph(txn *t, const watch *w, graph_visitor visit, void *context, trivet_error *err)
{
    term_id graphs[256], last = ID_NONE;
    for (size_t count = COUNT_OF(graphs); count == COUNT_OF(graphs);) {
        TRY(watch_check(w, err));
        TRY(catalog_list_graphs(t, last, graphs, COUNT_OF(graphs), &count, err));
        for (size_t i = 0; i < count; i++) {
            uint64_t quads;
            TRY(catalog_graph(t, last = graphs[i], NULL, &quads, err));
            TRY(visit(context, last, quads, err));
        }
    }
    return TRIVET_OK;
}

/* Gives an empty graph a row, or takes it away. */
static trivet_status
set_listed(txn *t, term_id graph, bool listed, trivet_error *err)
{
    bool exists;
    TRY(catalog_graph(t, graph, &exists, NULL, err));
    if (graph == ID_NONE || exists == listed)
        return TRIVET_OK;
    return block_txn_record(&t->blocks,
                            counts_adjust(t->quads.graphs, &(index_key){{graph}}, 1, listed, err));
}

trivet_status
catalog_create_graph(txn *t, term_id graph, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    return set_listed(t, graph, true, err);
}

/* A small graph is read from GSPO and deleted like any other quads. */
static trivet_status
delete_small_graph(txn *t, term_id graph, size_t count, trivet_error *err)
{
    index_key *keys = mem_calloc(t->blocks.budget, count, sizeof *keys);
    if (!keys)
        return out_of_memory(t->blocks.budget, err);
    key_range range = key_range_of_prefix(&graph, 1);
    cursor *c = NULL;
    trivet_status status = cursor_open(txn_order(t, ORDER_GSPO), NULL, NULL, &c, err);
    if (status == TRIVET_OK) {
        cursor_bypass_cache(c);
        status = cursor_range(c, &range, err);
    }
    if (status == TRIVET_OK)
        status = cursor_read_keys(c, keys, count, &count, err);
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
} deletion;

static trivet_status
delete_batch(void *context, index_key *keys, size_t count, trivet_error *err)
{
    deletion *s = context;
    return index_writer_change(&s->writer, s->order, keys, count, false, err);
}

/* Anything larger is deleted in one scan of each order, which needs no sorting and no memory. */
static trivet_status
delete_scope(txn *t, const graph_scope *scope, const watch *w, trivet_error *err)
{
    deletion s = {.writer.tables = &t->quads};
    trivet_status status = TRIVET_OK;
    for (; s.order < ORDER_COUNT && status == TRIVET_OK; s.order++)
        status = tree_scan(txn_order(t, s.order), scope, w, delete_batch, &s, err);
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
    TRY(block_txn_require_writable(&t->blocks, err));
    TRY(catalog_graph(t, graph, NULL, &quads, err));
    bool small = graph != ID_NONE &&
                 quads < tree_size(&t->state.tables[ORDER_SPO]) / SMALL_GRAPH_SHARE &&
                 quads * sizeof(index_key) < budget_available(t->blocks.budget) / 2;
    graph_scope scope = {.kind = SCOPE_LISTED, .graphs = &graph, .count = 1};
    if (quads)
        TRY(block_txn_record(&t->blocks, small ? delete_small_graph(t, graph, quads, err)
                                               : delete_scope(t, &scope, w, err)));
    *removed += quads;
    return drop ? set_listed(t, graph, false, err) : TRIVET_OK;
}

trivet_status
catalog_clear_named_graphs(txn *t, bool drop, const watch *w, uint64_t *removed, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    *removed += catalog_totals(t).named_quads;
    TRY(block_txn_record(&t->blocks, delete_scope(t, &(graph_scope){.kind = SCOPE_NAMED}, w, err)));
    return drop ? block_txn_record(&t->blocks, tree_clear(t->quads.graphs, w, err)) : TRIVET_OK;
}

trivet_status
catalog_clear_conclusions(txn *t, const watch *w, trivet_error *err)
{
    static const term_id graphs[] = {GRAPH_INFERRED, GRAPH_AUXILIARY, GRAPH_LATER_INFERRED,
                                     GRAPH_LATER_AUXILIARY};
    TRY(block_txn_require_writable(&t->blocks, err));
    store_totals totals = catalog_totals(t);
    if (!totals.inferred && !totals.auxiliary)
        return TRIVET_OK;
    graph_scope scope = {.kind = SCOPE_LISTED, .graphs = graphs, .count = COUNT_OF(graphs)};
    return block_txn_record(&t->blocks, delete_scope(t, &scope, w, err));
}

graph_scope
catalog_default_graph(const txn *t, bool all_graphs, bool inferred)
{
    static const term_id visible[] = {ID_NONE, GRAPH_INFERRED, GRAPH_LATER_INFERRED};
    /* A scope that need not tell graphs apart is the quickest to read, so empty ones don't count.
     */
    unsigned stored = 0;
    for (unsigned graph = GRAPH_INFERRED; graph < UNNAMED_GRAPHS; graph++)
        stored |= (t->state.conclusions[graph] > 0) << graph;
    unsigned seen = inferred ? stored & INFERRED_GRAPHS : 0;
    if (all_graphs && catalog_totals(t).named_quads)
        return (graph_scope){.kind = SCOPE_ALL, .merged = true, .left_out = stored & ~seen};
    /* No triple is in two of these, so they need no merging. */
    size_t count = seen >> GRAPH_LATER_INFERRED ? 3 : seen ? 2 : 1;
    return (graph_scope){.kind = SCOPE_LISTED, .graphs = visible, .count = count};
}
