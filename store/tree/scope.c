#include "store/tree/scope.h"

#include "base/hash.h"

enum { SHORT_LIST = 4 };

/* How many listed graphs are below this one. */
static size_t
listed_below(const graph_scope *scope, term_id graph)
{
    size_t below = 0;
    for (size_t left = scope->count + 1; left > 1; left -= left / 2)
        below += scope->graphs[below + left / 2 - 1] < graph ? left / 2 : 0;
    return below;
}

scope_verdict
scope_judge(const graph_scope *scope, const subtree *node)
{
    term_id least = node->least_graph, greatest = node->greatest_graph;
    if (!node->keys)
        return SEES_NONE;
    if (scope->kind != SCOPE_LISTED) {
        /* A bit for each unnamed graph in the range, and a last one for all named graphs. */
        unsigned range = (2U << MIN(greatest, UNNAMED_GRAPHS)) - (1U << MIN(least, UNNAMED_GRAPHS));
        unsigned unseen = range & scope_left_out(scope);
        return !unseen ? SEES_ALL : unseen == range ? SEES_NONE : SEES_SOME;
    }
    size_t listed = listed_below(scope, greatest + 1) - listed_below(scope, least);
    return !listed ? SEES_NONE : listed - 1 == greatest - least ? SEES_ALL : SEES_SOME;
}

typedef struct {
    const term_id *graphs;
    term_id wanted;
} graph_search;

static bool
is_wanted_graph(const void *context, uint32_t number)
{
    const graph_search *search = context;
    return search->graphs[number] == search->wanted;
}

static inline bool
set_has(const scope_filter *filter, term_id graph)
{
    return *hash_table_find(&filter->set, (uint32_t)hash_word(0, graph), is_wanted_graph,
                            &(graph_search){filter->scope.graphs, graph});
}

/* If memory is short there is no set, and the list is searched instead. */
static void
build_set(scope_filter *filter)
{
    if (!hash_table_reserve(&filter->set, NULL, 2 * filter->scope.count))
        return;
    for (size_t i = 0; i < filter->scope.count; i++)
        hash_table_add_new(&filter->set, (uint32_t)hash_word(0, filter->scope.graphs[i]), i);
}

void
scope_filter_test(scope_filter *filter, const term_id *graphs, size_t count, bool *visible)
{
    const graph_scope scope = filter->scope;
    if (scope.kind != SCOPE_LISTED) {
        unsigned left_out = scope_left_out(&scope);
        for (size_t i = 0; i < count; i++)
            visible[i] = !graph_is_left_out(graphs[i], left_out);
        return;
    }
    filter->tested += count;
    if (!filter->set.slots && scope.count > SHORT_LIST && filter->tested > scope.count)
        build_set(filter);
    if (filter->set.slots) {
        for (size_t i = 0; i < count; i++)
            visible[i] = set_has(filter, graphs[i]);
    } else if (scope.count == 1) {
        for (size_t i = 0; i < count; i++)
            visible[i] = graphs[i] == scope.graphs[0];
    } else {
        for (size_t i = 0; i < count; i++) {
            size_t at = listed_below(&scope, graphs[i]);
            visible[i] = at < scope.count && scope.graphs[at] == graphs[i];
        }
    }
}

void
scope_filter_free(scope_filter *filter)
{
    hash_table_free(&filter->set);
}
