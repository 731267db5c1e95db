/* From FROM, USING, WITH and --union-default-graph to the graphs that patterns read. */
#include "sparql/algebra/graph_alias.h"
#include "sparql/exec/evaluation.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"

/* The named graphs of those names, after the unnamed ones that `start` lists. */
static trivet_status
list_graphs(txn *t, const term *const *names, size_t count, graph_scope start, arena *a,
            graph_scope *out, trivet_error *err)
{
    term_id *graphs = arena_array(a, term_id, start.count + count + 1);
    if (!graphs)
        return out_of_memory(a->budget, err);
    size_t found = 0;
    for (; found < start.count; found++)
        graphs[found] = start.graphs[found];
    for (size_t i = 0; i < count; i++) {
        bool exists = false;
        uint64_t quads;
        TRY(dictionary_find(txn_dictionary(t), names[i], &graphs[found], err));
        if (graphs[found] != ID_NONE)
            TRY(catalog_graph(t, graphs[found], &exists, &quads, err));
        found += exists;
    }
    *out = (graph_scope){
        .kind = SCOPE_LISTED, .graphs = graphs, .count = plan_sort_unique(graphs, found)};
    return TRIVET_OK;
}

/* The merge of some graphs, whose names may be aliases. */
static trivet_status
merge_graphs(const eval_settings *settings, const term *const *names, size_t count, arena *a,
             graph_scope *out, trivet_error *err)
{
    txn *t = settings->txn;
    bool has[ALIAS_UNION_GRAPH + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        graph_alias alias;
        TRY(graph_alias_find(t, names[i], &alias, err));
        has[alias] = true;
    }
    graph_scope start = {.kind = has[ALIAS_UNION_GRAPH] ? SCOPE_NAMED : SCOPE_LISTED,
                         .merged = has[ALIAS_UNION_GRAPH]};
    if (has[ALIAS_DEFAULT_GRAPH])
        start = catalog_default_graph(t, has[ALIAS_UNION_GRAPH], !settings->no_inference);
    *out = start;
    if (has[ALIAS_UNION_GRAPH])
        return TRIVET_OK;
    TRY(list_graphs(t, names, count, start, a, out, err));
    out->merged = out->count > MAX(start.count, 1);
    return TRIVET_OK;
}

trivet_status
dataset_resolve(const eval_settings *settings, arena *a, dataset *out, trivet_error *err)
{
    const dataset_clause *clause = &settings->dataset;
    txn *t = settings->txn;
    bool inferred = !settings->no_inference;
    *out =
        (dataset){.named.kind = SCOPE_NAMED, .unnamed = catalog_default_graph(t, false, inferred)};
    if (clause->default_count || clause->named_count) {
        TRY(merge_graphs(settings, clause->defaults, clause->default_count, a, &out->defaults,
                         err));
        out->unnamed = out->defaults;
        return list_graphs(t, clause->named, clause->named_count, (graph_scope){0}, a, &out->named,
                           err);
    }
    if (settings->with)
        return merge_graphs(settings, &settings->with, 1, a, &out->defaults, err);
    out->defaults = settings->premises
                        ? *settings->premises
                        : catalog_default_graph(t, settings->union_default_graph, inferred);
    return TRIVET_OK;
}
