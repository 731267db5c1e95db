/* The hierarchy index against a plain search from each vertex. */
#include "indexes/hierarchy/hierarchy.h"
#include "tests/support/failing_allocation.h"
#include "tests/support/store_testing.h"

enum { VERTICES_MAX = 1500, EDGES_MAX = 6 * VERTICES_MAX };

typedef enum { TREE, INVERTED_TREE, ACYCLIC, LAYERED, FEW_CYCLES, ANY, SHAPE_COUNT } graph_shape;

typedef struct {
    uint32_t count;
    size_t edge_count;
    digraph_edge edges[EDGES_MAX];
    bool reaches[VERTICES_MAX][VERTICES_MAX];
} test_graph;

static digraph_edge
random_edge(uint64_t *seed, graph_shape shape, uint32_t count, size_t number)
{
    uint32_t child = 1 + (uint32_t)(number % (count - 1)), width = count / 5 + 1;
    uint32_t parent = (uint32_t)random_below(seed, shape == ANY ? count : child);
    if (shape == LAYERED && child >= width)
        parent = child - child % width - 1 - (uint32_t)random_below(seed, width);
    bool inverted = shape == INVERTED_TREE || (shape == FEW_CYCLES && !random_below(seed, 20));
    return inverted ? (digraph_edge){child, parent} : (digraph_edge){parent, child};
}

static void
search_from_each_vertex(test_graph *g)
{
    arena a = {0};
    digraph lists;
    MUST(
        digraph_from_edges(&a, g->count, g->edges, NULL, g->edge_count, false, NULL, &lists, &err));
    for (uint32_t from = 0; from < g->count; from++) {
        uint32_t queue[VERTICES_MAX + 1] = {from};
        for (size_t next = 0, end = 1; next < end; next++) {
            for (uint32_t i = lists.first[queue[next]]; i < lists.first[queue[next] + 1]; i++) {
                uint32_t to = lists.successors[i];
                if (!g->reaches[from][to])
                    queue[end++] = to;
                g->reaches[from][to] = true;
            }
        }
    }
    arena_free(&a);
}

/* The vertices are renumbered at random, so that their order tells nothing. */
static test_graph *
random_graph(uint64_t *seed, graph_shape shape, uint32_t count, size_t edge_count)
{
    test_graph *g = calloc(1, sizeof *g);
    uint32_t names[VERTICES_MAX] = {0};
    for (uint32_t v = 0; v < count; v++) {
        uint64_t other = random_below(seed, v + 1);
        names[v] = names[other];
        names[other] = v;
    }
    for (g->count = count; g->edge_count < edge_count; g->edge_count++) {
        digraph_edge edge = random_edge(seed, shape, count, g->edge_count);
        g->edges[g->edge_count] = (digraph_edge){names[edge.from], names[edge.to]};
    }
    search_from_each_vertex(g);
    return g;
}

/* Returns how many pairs the index cannot decide. */
static size_t
check_pairs(const test_graph *g, const hierarchy *h)
{
    size_t unknown = 0;
    for (uint32_t from = 0; from < g->count; from++) {
        for (uint32_t to = 0; to < g->count; to++) {
            reach_verdict verdict = hierarchy_reaches(h, from, to);
            if (verdict == REACH_UNKNOWN && from != to)
                unknown++;
            else if (verdict != (g->reaches[from][to] ? REACH_YES : REACH_NO))
                fail_msg("the verdict from %u to %u is %d", from, to, verdict);
        }
    }
    return unknown;
}

static void
check_sums(uint64_t *seed, const test_graph *g, const hierarchy *h, sum_kind kind, bool reflexive)
{
    uint64_t weights[VERTICES_MAX], sums[VERTICES_MAX];
    uint64_t bound = (uint64_t)2 << random_below(seed, 40);
    for (uint32_t v = 0; v < g->count; v++)
        sums[v] = weights[v] = random_below(seed, 4) ? random_below(seed, bound) : 0;
    MUST(hierarchy_sum(h, kind, reflexive, sums, NULL, &err));
    for (uint32_t v = 0; v < g->count; v++) {
        uint64_t expected = 0;
        for (uint32_t other = 0; other < g->count; other++)
            if ((reflexive && other == v) ||
                (kind == SUM_OF_REACHED ? g->reaches[v][other] : g->reaches[other][v]))
                expected += weights[other];
        assert_int_equal(sums[v], expected);
    }
}

static size_t
check_random_graph(uint64_t *seed, graph_shape shape, uint32_t count, size_t edge_count)
{
    test_graph *g = random_graph(seed, shape, count, edge_count);
    budget memory = {0};
    hierarchy *h;
    MUST(hierarchy_build(count, g->edges, edge_count, &memory, NULL, &h, &err));
    size_t unknown = check_pairs(g, h);
    for (unsigned i = 0; i < 4; i++)
        check_sums(seed, g, h, i % 2 ? SUM_OF_REACHED : SUM_OF_REACHING, i / 2);
    hierarchy_free(h);
    assert_int_equal(memory.used, 0);
    free(g);
    return unknown;
}

static void
small_graphs_of_every_shape(void **state)
{
    (void)state;
    uint64_t seed = 1;
    check_random_graph(&seed, ANY, 0, 0);
    check_random_graph(&seed, ANY, 1, 0);
    for (unsigned round = 0; round < test_rounds(300); round++) {
        graph_shape shape = round % SHAPE_COUNT;
        uint32_t count = 2 + (uint32_t)random_below(&seed, 60);
        size_t edge_count = random_below(&seed, shape <= INVERTED_TREE ? count : 4 * count);
        assert_int_equal(check_random_graph(&seed, shape, count, edge_count), 0);
    }
}

static void
a_tree_has_labels_whichever_way_it_points(void **state)
{
    (void)state;
    uint64_t seed = 2;
    assert_int_equal(check_random_graph(&seed, TREE, VERTICES_MAX, VERTICES_MAX - 1), 0);
    assert_int_equal(check_random_graph(&seed, INVERTED_TREE, VERTICES_MAX, VERTICES_MAX - 1), 0);
}

/* There are more vertices than one bit-parallel pass takes. */
static void
a_tangled_graph_goes_without_labels(void **state)
{
    (void)state;
    uint64_t seed = 3;
    assert_true(check_random_graph(&seed, LAYERED, VERTICES_MAX, EDGES_MAX) > 0);
}

static void
a_long_cycle_needs_no_deep_recursion_and_can_be_cancelled(void **state)
{
    (void)state;
    enum { LENGTH = 500000 };
    static digraph_edge edges[LENGTH];
    for (uint32_t v = 0; v < LENGTH; v++)
        edges[v] = (digraph_edge){v, (v + 1) % LENGTH};
    hierarchy *h;
    for (size_t closed = 0; closed < 2; closed++) {
        MUST(hierarchy_build(LENGTH, edges, LENGTH - 1 + closed, NULL, NULL, &h, &err));
        assert_int_equal(hierarchy_reaches(h, 0, LENGTH - 1), REACH_YES);
        assert_int_equal(hierarchy_reaches(h, LENGTH - 1, 0), closed ? REACH_YES : REACH_NO);
        hierarchy_free(h);
    }
    budget memory = {0};
    const watch cancelled = {.interrupt = &(trivet_interrupt){true}};
    MUST_FAIL(hierarchy_build(LENGTH, edges, LENGTH, &memory, &cancelled, &h, &err),
              TRIVET_CANCELLED, "cancel");
    assert_int_equal(memory.used, 0);
}

/* A failure while labelling leaves an index without labels, which must still be right. */
static void
any_allocation_may_fail(void **state)
{
    (void)state;
    uint64_t seed = 4;
    test_graph *g = random_graph(&seed, FEW_CYCLES, 80, 160);
    size_t without_labels = 0;
    for (size_t fault = 0, spare = SIZE_MAX; spare > fault; fault++) {
        budget memory = {0};
        hierarchy *h = NULL;
        trivet_error err;
        fail_allocation_after(fault);
        trivet_status status =
            hierarchy_build(g->count, g->edges, g->edge_count, &memory, NULL, &h, &err);
        spare = stop_failing_allocations();
        assert_int_equal(status, h ? TRIVET_OK : TRIVET_NO_MEMORY);
        if (h) {
            without_labels += check_pairs(g, h) > 0;
            check_sums(&seed, g, h, fault % 2 ? SUM_OF_REACHED : SUM_OF_REACHING, fault / 2 % 2);
        }
        hierarchy_free(h);
        assert_int_equal(memory.used, 0);
    }
    assert_true(without_labels > 0);
    free(g);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_graphs_of_every_shape),
        cmocka_unit_test(a_tree_has_labels_whichever_way_it_points),
        cmocka_unit_test(a_tangled_graph_goes_without_labels),
        cmocka_unit_test(a_long_cycle_needs_no_deep_recursion_and_can_be_cancelled),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
