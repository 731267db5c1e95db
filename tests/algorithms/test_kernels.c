/* The graph algorithms against plain ones on adjacency matrices, and against themselves on other
 * numbers of threads and other orders of the edges. */
#include <math.h>

#include "sparql/functions/algorithms/kernels/dijkstra.h"
#include "sparql/functions/algorithms/kernels/kernels.h"
#include "tests/support/store_testing.h"

enum { SMALL = 40, GROUP_SIZE = 50 };

static const pagerank_settings usual_pagerank = {0.85, 1e-12, UINT64_MAX};

/* Graphs */

static edge_array
new_graph(arena *a, uint32_t vertices, size_t edges, bool weighted)
{
    return (edge_array){vertices, .edges = arena_array(a, digraph_edge, edges),
                        .weights = weighted ? arena_array(a, double, edges) : NULL};
}

static void
add_edge(edge_array *g, uint64_t from, uint64_t to, double weight)
{
    if (g->weights)
        g->weights[g->count] = weight;
    g->edges[g->count++] = (digraph_edge){(uint32_t)from, (uint32_t)to};
}

/* It has loops, repeated edges, weights of 0 and vertices without edges. */
static edge_array
small_graph(arena *a, uint64_t *seed)
{
    uint32_t vertices = 1 + (uint32_t)random_below(seed, SMALL);
    size_t edges = random_below(seed, vertices << random_below(seed, 4));
    edge_array g = new_graph(a, vertices, edges, random_below(seed, 2));
    while (g.count < edges) {
        uint64_t from = random_below(seed, vertices), to = random_below(seed, vertices);
        add_edge(&g, from, to, (double)random_below(seed, 12) / 4);
    }
    return g;
}

/* Nine in ten edges stay within a group of consecutive vertices. */
static edge_array
grouped_graph(arena *a, uint64_t *seed, uint32_t groups, size_t degree)
{
    uint32_t vertices = groups * GROUP_SIZE;
    edge_array g = new_graph(a, vertices, vertices * degree, true);
    while (g.count < vertices * degree) {
        uint64_t from = random_below(seed, vertices);
        uint64_t near = from - from % GROUP_SIZE + random_below(seed, GROUP_SIZE);
        uint64_t to = random_below(seed, 10) ? near : random_below(seed, vertices);
        add_edge(&g, from, to, 1 + (double)random_below(seed, 100) / 97);
    }
    return g;
}

static edge_array
both_ways(arena *a, const edge_array *g)
{
    edge_array both = new_graph(a, g->vertex_count, 2 * g->count, g->weights);
    for (size_t i = 0; i < g->count; i++) {
        add_edge(&both, g->edges[i].from, g->edges[i].to, weight_at(g->weights, i));
        add_edge(&both, g->edges[i].to, g->edges[i].from, weight_at(g->weights, i));
    }
    return both;
}

static digraph
predecessors_of(arena *a, const edge_array *g)
{
    digraph lists;
    MUST(edge_array_list_predecessors(g, a, NULL, &lists, &err));
    return lists;
}

static digraph
successors_of(arena *a, const edge_array *g)
{
    digraph lists;
    MUST(digraph_from_edges(a, g->vertex_count, g->edges, g->weights, g->count, false, NULL, &lists,
                            &err));
    return lists;
}

typedef void (*graph_check)(const kernel_context *k, const edge_array *g, uint64_t *seed);

static void
check_small_graphs(graph_check check)
{
    for (uint64_t round = 0; round < test_rounds(300); round++) {
        uint64_t seed = round;
        arena a = {0};
        edge_array g = small_graph(&a, &seed);
        check(&(kernel_context){&a, NULL, 2}, &g, &seed);
        arena_free(&a);
    }
}

/* The plain algorithms */

static void
check_iterations(const kernel_context *k, const edge_array *g, uint64_t iterations, uint64_t *seed)
{
    uint32_t n = g->vertex_count, starts[SMALL];
    size_t start_count = 0;
    double restart[SMALL] = {0}, leaving[SMALL] = {0}, wanted[SMALL], *ranks;
    for (uint32_t v = (uint32_t)random_below(seed, 2 * n); v < n; v += 7)
        starts[start_count++] = v;
    for (size_t i = 0; i < (start_count ? start_count : n); i++)
        restart[start_count ? starts[i] : i] = 1.0 / (double)(start_count ? start_count : n);
    for (size_t i = 0; i < g->count; i++)
        leaving[g->edges[i].from] += weight_at(g->weights, i);

    pagerank_settings settings = {(double)random_below(seed, 10) / 10, 1e-13, iterations};
    memcpy(wanted, restart, sizeof wanted);
    for (uint64_t step = 0; step < settings.max_iterations; step++) {
        double next[SMALL] = {0}, followed = 0;
        for (size_t i = 0; i < g->count; i++) {
            digraph_edge e = g->edges[i];
            double weight = weight_at(g->weights, i);
            double flow =
                weight > 0 ? settings.damping * wanted[e.from] * weight / leaving[e.from] : 0;
            next[e.to] += flow;
            followed += flow;
        }
        for (uint32_t v = 0; v < n; v++)
            wanted[v] = next[v] + (1 - followed) * restart[v];
    }

    digraph lists = predecessors_of(k->scratch, g);
    MUST(pagerank_find(k, &lists, &settings, starts, start_count, &ranks, &err));
    for (uint32_t v = 0; v < n; v++)
        assert_true(fabs(ranks[v] - wanted[v]) < 1e-11);
}

/* Iterations are counted in each strong component, so a ring makes the graph into one. */
static void
check_pagerank(const kernel_context *k, const edge_array *g, uint64_t *seed)
{
    check_iterations(k, g, 400, seed);
    edge_array ringed = new_graph(k->scratch, g->vertex_count, g->count + g->vertex_count, true);
    for (size_t i = 0; i < g->count; i++)
        add_edge(&ringed, g->edges[i].from, g->edges[i].to, weight_at(g->weights, i));
    for (uint32_t v = 0; v < g->vertex_count; v++)
        add_edge(&ringed, v, (v + 1) % g->vertex_count, (double)random_below(seed, 2));
    check_iterations(k, &ringed, random_below(seed, 4), seed);
}

/* Rank reaches the end of a chain of any length without an iteration. */
static void
test_pagerank_needs_no_iteration_without_cycles(void **state)
{
    (void)state;
    enum { LENGTH = 60 };
    arena a = {0};
    edge_array chain = new_graph(&a, LENGTH, LENGTH, false);
    for (uint32_t v = 1; v < LENGTH; v++)
        add_edge(&chain, v, v - 1, 1);
    digraph lists = predecessors_of(&a, &chain);
    double *ranks;
    MUST(pagerank_find(&(kernel_context){&a, NULL, 1}, &lists, &(pagerank_settings){0.5, 1, 0},
                       &(uint32_t){LENGTH - 1}, 1, &ranks, &err));
    for (int v = 0; v < LENGTH; v++)
        assert_true(fabs(ldexp(ranks[v], LENGTH - v) - 1) < 1e-12);
    arena_free(&a);
}

/* Plain power iteration would still be off by a fifth. */
static void
test_pagerank_does_not_swing_in_a_star(void **state)
{
    (void)state;
    enum { LEAVES = 99 };
    arena a = {0};
    edge_array star = new_graph(&a, LEAVES + 1, LEAVES, false);
    for (uint32_t v = 1; v <= LEAVES; v++)
        add_edge(&star, 0, v, 1);
    star = both_ways(&a, &star);
    digraph lists = predecessors_of(&a, &star);
    double *ranks;
    MUST(pagerank_find(&(kernel_context){&a, NULL, 1}, &lists,
                       &(pagerank_settings){0.85, 1e-15, 10}, NULL, 0, &ranks, &err));
    assert_true(fabs(ranks[0] - (0.85 + 0.15 / (LEAVES + 1)) / 1.85) < 1e-12);
    arena_free(&a);
}

/* Gives each vertex the lowest that it is connected to, within its group if there are groups. */
static void
spread_lowest(const edge_array *g, const uint32_t *groups, uint32_t *lowest)
{
    for (uint32_t v = 0; v < g->vertex_count; v++)
        lowest[v] = v;
    for (uint32_t pass = 0; pass < g->vertex_count; pass++)
        FOR_EACH (e, g->edges, g->count)
            if (!groups || groups[e->from] == groups[e->to])
                lowest[e->from] = lowest[e->to] = MIN(lowest[e->from], lowest[e->to]);
}

static void
assert_same_partition(const uint32_t *first, const uint32_t *second, uint32_t count)
{
    for (uint32_t u = 0; u < count; u++)
        for (uint32_t v = 0; v < u; v++)
            assert_int_equal(first[u] == first[v], second[u] == second[v]);
}

static void
check_weak_components(const kernel_context *k, const edge_array *g, uint64_t *seed)
{
    (void)seed;
    uint32_t wanted[SMALL], *found;
    spread_lowest(g, NULL, wanted);
    MUST(weak_components_find(k, g, &found, &err));
    assert_same_partition(found, wanted, g->vertex_count);
}

static void
check_triangles(const kernel_context *k, const edge_array *g, uint64_t *seed)
{
    (void)seed;
    bool linked[SMALL][SMALL] = {0};
    FOR_EACH (e, g->edges, g->count)
        linked[e->from][e->to] = linked[e->to][e->from] = e->from != e->to;
    _Atomic uint64_t *triangles;
    uint32_t *neighbours;
    MUST(triangles_count(k, g, &triangles, &neighbours, &err));
    for (uint32_t u = 0; u < g->vertex_count; u++) {
        uint64_t wanted = 0, degree = 0;
        for (uint32_t v = 0; v < g->vertex_count; v++) {
            degree += linked[u][v];
            for (uint32_t w = 0; w < v; w++)
                wanted += linked[u][v] && linked[u][w] && linked[v][w];
        }
        assert_int_equal(triangles[u], wanted);
        assert_int_equal(neighbours[u], degree);
    }
}

/* Of a graph that has each edge both ways. */
static double
plain_modularity(const edge_array *g, const uint32_t *communities, double resolution)
{
    double total = 0, inside = 0, expected = 0,
           *strengths = calloc(g->vertex_count, sizeof(double));
    for (size_t i = 0; i < g->count; i++) {
        double weight = weight_at(g->weights, i);
        total += weight;
        strengths[communities[g->edges[i].from]] += weight;
        inside += communities[g->edges[i].from] == communities[g->edges[i].to] ? weight : 0;
    }
    for (uint32_t c = 0; c < g->vertex_count; c++)
        expected += strengths[c] * strengths[c];
    free(strengths);
    return total > 0 ? (inside - resolution * expected / total) / total : 0;
}

/* The communities are connected, have the modularity that is claimed, and gain nothing by merging.
 */
static void
check_communities(const kernel_context *k, const edge_array *g, uint64_t *seed)
{
    edge_array both = both_ways(k->scratch, g);
    digraph lists = predecessors_of(k->scratch, &both);
    louvain_settings settings = {(double)random_below(seed, 5) / 2, *seed};
    uint32_t *found, other[SMALL], n = g->vertex_count;
    double modularity;
    MUST(louvain_find(k, &lists, &settings, &found, &modularity, &err));
    assert_true(fabs(modularity - plain_modularity(&both, found, settings.resolution)) < 1e-12);
    spread_lowest(g, found, other);
    assert_same_partition(found, other, n);
    FOR_EACH (e, g->edges, g->count) {
        for (uint32_t v = 0; v < n; v++)
            other[v] = found[v] == found[e->from] ? found[e->to] : found[v];
        assert_true(plain_modularity(&both, other, settings.resolution) < modularity + 1e-8);
    }
}

/* Bellman and Ford's algorithm. The first pass that finds a vertex's cost is its path's length. */
static void
find_plain_paths(const edge_array *g, path_tree_limits limits, tree_path *best)
{
    for (uint32_t v = 0; v < SMALL; v++)
        best[v] = (tree_path){.cost = v == limits.start ? 0 : INFINITY};
    for (uint32_t length = 1; length < g->vertex_count; length++) {
        tree_path before[SMALL];
        memcpy(before, best, sizeof before);
        for (size_t i = 0; i < g->count; i++) {
            double cost = before[g->edges[i].from].cost + weight_at(g->weights, i);
            if (cost < best[g->edges[i].to].cost && cost <= limits.max_cost)
                best[g->edges[i].to] = (tree_path){.cost = cost, .length = length};
        }
    }
}

static bool
has_edge(const edge_array *g, uint32_t from, uint32_t to, double weight)
{
    for (size_t i = 0; i < g->count; i++)
        if (g->edges[i].from == from && g->edges[i].to == to && weight_at(g->weights, i) == weight)
            return true;
    return false;
}

static void
check_paths(const kernel_context *k, const edge_array *g, uint64_t *seed)
{
    uint32_t n = g->vertex_count;
    path_tree_limits limits = {(uint32_t)random_below(seed, n), NO_VERTEX, INFINITY};
    if (random_below(seed, 2))
        limits.goal = (uint32_t)random_below(seed, n);
    if (random_below(seed, 2))
        limits.max_cost = (double)random_below(seed, 5);
    tree_path wanted[SMALL];
    find_plain_paths(g, limits, wanted);

    digraph lists = successors_of(k->scratch, g);
    path_tree tree;
    MUST(dijkstra_search(&lists, limits, NULL, NULL, &tree, &err));
    for (uint32_t v = 0; v < n; v++) {
        if (limits.goal != NO_VERTEX && v != limits.goal)
            continue;
        uint32_t at = path_tree_find(&tree, v);
        assert_int_equal(at == KEY_ABSENT, wanted[v].cost == INFINITY);
        for (; at && at != KEY_ABSENT; at = tree.paths[at].previous) {
            tree_path found = tree.paths[at];
            uint32_t end = path_tree_end(&tree, at);
            assert_true(found.cost == wanted[end].cost && found.length == wanted[end].length);
            assert_true(has_edge(g, path_tree_end(&tree, found.previous), end,
                                 found.cost - tree.paths[found.previous].cost));
        }
    }
    path_tree_free(&tree);
}

static void
test_agree_with_plain_algorithms(void **state)
{
    (void)state;
    check_small_graphs(check_pagerank);
    check_small_graphs(check_weak_components);
    check_small_graphs(check_triangles);
    check_small_graphs(check_communities);
    check_small_graphs(check_paths);
}

static void
test_planted_communities_are_found(void **state)
{
    (void)state;
    arena a = {0};
    uint64_t seed = 1;
    edge_array g = grouped_graph(&a, &seed, 20, 10), both = both_ways(&a, &g);
    digraph lists = predecessors_of(&a, &both);
    uint32_t *found, *planted = arena_array(&a, uint32_t, g.vertex_count);
    double modularity;
    for (uint32_t v = 0; v < g.vertex_count; v++)
        planted[v] = v / GROUP_SIZE;
    MUST(louvain_find(&(kernel_context){&a, NULL, 1}, &lists, &(louvain_settings){1, 0}, &found,
                      &modularity, &err));
    assert_same_partition(found, planted, g.vertex_count);
    arena_free(&a);
}

/* Large graphs */

enum { PAGERANK, WEAK_COMPONENTS, TRIANGLES, COMMUNITIES, PATHS, KERNEL_COUNT };

typedef struct {
    edge_array edges;
    digraph predecessors, successors;
} large_graph;

static large_graph
large_graph_of(arena *a, edge_array g)
{
    return (large_graph){g, predecessors_of(a, &g), successors_of(a, &g)};
}

static trivet_status
digest_paths(const kernel_context *k, const digraph *g, uint64_t *digest, trivet_error *err)
{
    path_tree tree;
    trivet_status status =
        dijkstra_search(g, (path_tree_limits){0, NO_VERTEX, INFINITY}, NULL, k->watch, &tree, err);
    *digest = 0;
    for (uint32_t i = 0; status == TRIVET_OK && i < tree.ends.keys.count; i++)
        *digest += hash_word(hash_word(0, path_tree_end(&tree, i)),
                             path_tree_end(&tree, tree.paths[i].previous));
    path_tree_free(&tree);
    return status;
}

/* Gives a hash of every bit of the result. */
static trivet_status
run_kernel(int kernel, const kernel_context *k, const large_graph *g, uint64_t *digest,
           trivet_error *err)
{
    size_t n = g->edges.vertex_count;
    double *ranks, modularity;
    _Atomic uint64_t *triangles;
    uint32_t *numbers;
    if (kernel == PATHS)
        return digest_paths(k, &g->successors, digest, err);
    if (kernel == PAGERANK) {
        TRY(pagerank_find(k, &g->predecessors, &usual_pagerank, NULL, 0, &ranks, err));
        *digest = hash_bytes(ranks, n * sizeof *ranks, 0);
    } else if (kernel == TRIANGLES) {
        TRY(triangles_count(k, &g->edges, &triangles, &numbers, err));
        *digest = hash_bytes((const void *)triangles, n * sizeof *triangles, 0);
    } else {
        TRY(kernel == COMMUNITIES ? louvain_find(k, &g->predecessors, &(louvain_settings){1, 7},
                                                 &numbers, &modularity, err)
                                  : weak_components_find(k, &g->edges, &numbers, err));
        *digest = hash_bytes(numbers, n * sizeof *numbers, 0);
    }
    return TRIVET_OK;
}

static edge_array
in_reverse_order(arena *a, const edge_array *g)
{
    edge_array other = new_graph(a, g->vertex_count, g->count, true);
    for (size_t i = g->count; i--;)
        add_edge(&other, g->edges[i].from, g->edges[i].to, g->weights[i]);
    return other;
}

static void
test_threads_and_the_order_of_edges_change_nothing(void **state)
{
    (void)state;
    for (uint64_t round = 0; round < test_rounds(2); round++) {
        arena a = {0};
        uint64_t seed = round;
        edge_array g = grouped_graph(&a, &seed, 600, 1 + round % 2 * 3), both = both_ways(&a, &g);
        large_graph first = large_graph_of(&a, both);
        large_graph second = large_graph_of(&a, in_reverse_order(&a, &both));
        for (int kernel = 0; kernel < KERNEL_COUNT; kernel++) {
            uint64_t alone, together;
            MUST(run_kernel(kernel, &(kernel_context){&a, NULL, 1}, &first, &alone, &err));
            MUST(run_kernel(kernel, &(kernel_context){&a, NULL, 5}, &second, &together, &err));
            assert_int_equal(alone, together);
        }
        arena_free(&a);
    }
}

static void
test_each_can_be_cancelled(void **state)
{
    (void)state;
    arena a = {0};
    uint64_t seed = 1, digest;
    edge_array g = grouped_graph(&a, &seed, 4, 3);
    large_graph both = large_graph_of(&a, both_ways(&a, &g));
    trivet_interrupt raised = {true};
    kernel_context k = {&a, &(watch){.interrupt = &raised}, 2};
    for (int kernel = 0; kernel < KERNEL_COUNT; kernel++)
        MUST_FAIL(run_kernel(kernel, &k, &both, &digest, &err), TRIVET_CANCELLED, "");
    digraph lists;
    MUST_FAIL(digraph_from_edges(&a, g.vertex_count, g.edges, NULL, g.count, false, k.watch, &lists,
                                 &err),
              TRIVET_CANCELLED, "");
    MUST_FAIL(digraph_transpose(&a, &both.successors, k.watch, &lists, &err), TRIVET_CANCELLED, "");
    arena_free(&a);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_pagerank_does_not_swing_in_a_star),
        cmocka_unit_test(test_pagerank_needs_no_iteration_without_cycles),
        cmocka_unit_test(test_agree_with_plain_algorithms),
        cmocka_unit_test(test_planted_communities_are_found),
        cmocka_unit_test(test_threads_and_the_order_of_edges_change_nothing),
        cmocka_unit_test(test_each_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
