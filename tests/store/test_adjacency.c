/* The arrays and their overlays, against what a scan of the tables shows. */
#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "api/store_modules.h"
#include "store/adjacency/overlay.h"
#include "store/tree/cursor.h"
#include "tests/support/failing_allocation.h"
#include "tests/support/small_graph.h"

enum { TERMS = 60, LITERALS = 10, PREDICATES = 6, GRAPHS = 4, QUADS_MAX = 20000, LOOKUPS = 150 };

enum { SPOKES = 4500 };

typedef struct {
    void *folder;
    const char *path;
    store *store;
    budget budget;
    adjacency *adjacency;
    term_id terms[TERMS], predicates[PREDICATES], graphs[GRAPHS];
    uint64_t seed;
} fixture;

static store *
open_store(const fixture *f)
{
    store *s;
    MUST(store_open_standard(f->path, &(store_options){.access = TRIVET_CREATE, .block_size = 32},
                             &s, &err));
    return s;
}

static int
set_up(void **state)
{
    fixture *f = *state = calloc(1, sizeof *f);
    assert_int_equal(test_folder_make(&f->folder), 0);
    f->path = test_path(&f->folder, "db");
    f->store = open_store(f);
    txn *t;
    MUST(txn_begin_write(f->store, NULL, &t, &err));
    small_graph_terms(t, f->terms, TERMS, LITERALS);
    for (size_t i = 0; i < PREDICATES; i++)
        f->predicates[i] = small_graph_iri(t, "predicate", i);
    for (size_t i = 1; i < GRAPHS; i++)
        f->graphs[i] = i + 1 < GRAPHS ? small_graph_iri(t, "graph", i) : f->terms[4];
    MUST(txn_commit(t, &err));
    txn_free(t);
    MUST(adjacency_open(f->store, &f->budget, false, &f->adjacency, &err));
    return 0;
}

static int
tear_down(void **state)
{
    fixture *f = *state;
    adjacency_close(f->adjacency);
    store_close(f->store);
    assert_int_equal(f->budget.used, 0);
    test_folder_remove(&f->folder);
    free(f);
    return 0;
}

static void
reopen_adjacency(fixture *f, size_t limit, bool background)
{
    adjacency_close(f->adjacency);
    f->budget.limit = limit;
    MUST(adjacency_open(f->store, &f->budget, background, &f->adjacency, &err));
}

static txn *
begin_read(const fixture *f)
{
    txn *t;
    MUST(txn_begin_read(f->store, &t, &err));
    return t;
}

static quad
random_quad(fixture *f, size_t predicates, size_t graphs)
{
    quad q;
    q.at[SUBJECT] = f->terms[random_below(&f->seed, TERMS - LITERALS)];
    q.at[PREDICATE] = f->predicates[random_below(&f->seed, predicates)];
    q.at[OBJECT] = f->terms[random_below(&f->seed, TERMS)];
    q.at[GRAPH] = f->graphs[random_below(&f->seed, graphs)];
    return q;
}

/* As node, predicate, neighbour and graph. */
static size_t
scan_edges(txn *t, edge_direction direction, index_key *edges)
{
    cursor *c;
    key_range all = key_range_of_prefix(NULL, 0);
    MUST(cursor_open(txn_order(t, ORDER_SPO), &(graph_scope){.kind = SCOPE_ALL}, NULL, &c, &err));
    MUST(cursor_range(c, &all, &err));
    size_t count = 0;
    for (size_t read = 1; read; count += read) {
        assert_true(count < QUADS_MAX);
        term_id *at = edges[count].column;
        size_t subject = direction == EDGES_OUT ? 0 : 2;
        term_id *columns[] = {&at[subject], &at[1], &at[2 - subject], &at[3]};
        MUST(cursor_read(c, columns, 1, &read, &err));
    }
    cursor_close(c);
    return count;
}

/* With the lookup's number mixed in; a merged scope may show a triple in any of its graphs. */
static uint64_t
hash_match(size_t lookup, const index_key *edge, bool merged)
{
    return hash_bytes(edge, (merged ? 3 : 4) * sizeof(term_id), lookup);
}

static uint64_t
expected_matches(const index_key *edges, size_t count, const graph_scope *scope,
                 const index_key *prefix, unsigned length, size_t lookup)
{
    uint64_t sum = 0;
    const index_key *last = NULL;
    FOR_EACH (edge, edges, count) {
        if (edge->column[0] != prefix->column[0] || edge_compare(edge, prefix, length) ||
            !id_is_node(edge->column[0]) || !small_graph_in_scope(scope, edge->column[3]) ||
            (scope->merged && last && edge_compare(edge, last, 3) == 0))
            continue;
        sum += hash_match(lookup, edge, scope->merged);
        last = edge;
    }
    return sum;
}

static uint64_t
found_matches(edge_cursor *c, size_t capacity, bool merged)
{
    static term_id cells[QUAD_WIDTH][2000];
    static uint32_t origins[2000];
    term_id *columns[] = {cells[0], cells[1], cells[2], cells[3]};
    uint64_t sum = 0;
    uint32_t last = 0;
    for (size_t count = capacity; count == capacity;) {
        count = edge_cursor_read_matches(c, origins, columns, capacity);
        for (size_t i = 0; i < count; last = origins[i++]) {
            assert_true(origins[i] >= last);
            index_key edge = {{cells[0][i], cells[1][i], cells[2][i], cells[3][i]}};
            sum += hash_match(origins[i], &edge, merged);
        }
    }
    return sum;
}

static void
check_random_probe(fixture *f, edge_cursor *c, const graph_scope *scope, const index_key *edges,
                   size_t count, unsigned length)
{
    term_id values[QUAD_WIDTH][LOOKUPS];
    probe_batch probes = {.count = 1 + random_below(&f->seed, LOOKUPS),
                          .length = length,
                          .values = {values[0], values[1], values[2], values[3]}};
    if (random_below(&f->seed, 3)) {
        probes.values[1] = NULL;
        probes.constants[1] = f->predicates[random_below(&f->seed, PREDICATES)];
    }
    uint64_t expected = 0;
    for (size_t i = 0; i < probes.count; i++) {
        index_key prefix;
        quad made_up = random_quad(f, PREDICATES, GRAPHS);
        memcpy(&prefix, count && i % 2 ? &edges[random_below(&f->seed, count)] : (void *)&made_up,
               sizeof prefix);
        if (i % 17 == 16)
            prefix.column[0] = i % 2 ? ID_NONE : id_make(TAG_IRI, 1 << 30);
        for (unsigned column = 0; column < QUAD_WIDTH; column++) {
            if (!probes.values[column])
                prefix.column[column] = probes.constants[column];
            values[column][i] = prefix.column[column];
        }
        expected += expected_matches(edges, count, scope, &prefix, length, i);
    }
    edge_cursor_probe(c, &probes);
    size_t capacity = 1 + random_below(&f->seed, random_below(&f->seed, 2) ? 7 : 2000);
    assert_int_equal(found_matches(c, capacity, scope->merged), expected);
}

static void
check_view(fixture *f, const adjacency_view *view, txn *t)
{
    static index_key edges[QUADS_MAX];
    const graph_scope *scopes[] = {
        &(graph_scope){.kind = SCOPE_LISTED, .graphs = f->graphs, .count = 1},
        &(graph_scope){.kind = SCOPE_ALL, .merged = true},
        &(graph_scope){.kind = SCOPE_NAMED},
        &(graph_scope){.kind = SCOPE_LISTED, .graphs = f->graphs + 1, .count = 3, .merged = true},
        &(graph_scope){.kind = SCOPE_ALL},
        &(graph_scope){.kind = SCOPE_LISTED},
    };
    assert_non_null(view);
    for (edge_direction direction = EDGES_OUT; direction <= EDGES_IN; direction++) {
        size_t count = scan_edges(t, direction, edges);
        keys_sort(edges, count);
        const graph_scope *scope = scopes[random_below(&f->seed, COUNT_OF(scopes))];
        edge_cursor *c;
        MUST(edge_cursor_open(view, direction, scope, NULL, &c, &err));
        for (unsigned length = 1; length <= QUAD_WIDTH; length++)
            check_random_probe(f, c, scope, edges, count, length);
        edge_cursor_close(c);
    }
}

static void
commit_random_changes(fixture *f, store *s, size_t count, size_t predicates, size_t graphs)
{
    static index_key present[QUADS_MAX];
    quad added[400], removed[400];
    txn *t = begin_read(f);
    size_t stored = scan_edges(t, EDGES_OUT, present), removals = stored ? count * 3 / 4 : 0;
    txn_free(t);
    for (size_t i = 0; i < count; i++)
        added[i] = random_quad(f, predicates, graphs);
    for (size_t i = 0; i < removals; i++)
        memcpy(&removed[i], &present[random_below(&f->seed, stored)], sizeof(quad));
    small_graph_commit(s, added, count, removed, removals);
}

static void
build_and_check(fixture *f, unsigned rounds)
{
    txn *t = begin_read(f);
    adjacency_view *view;
    MUST(adjacency_view_build(f->adjacency, t, NULL, &view, &err));
    while (rounds--)
        check_view(f, view, t);
    adjacency_view_release(view);
    txn_free(t);
}

static bool
is_ready(fixture *f)
{
    txn *t = begin_read(f);
    adjacency_view *view = adjacency_view_if_ready(f->adjacency, t);
    if (view)
        check_view(f, view, t);
    adjacency_view_release(view);
    txn_free(t);
    return view;
}

static void
arrays_match_the_tables(void **state)
{
    fixture *f = *state;
    assert_false(is_ready(f));
    build_and_check(f, 2);
    for (size_t graphs = 1; graphs <= GRAPHS; graphs += GRAPHS - 1) {
        commit_random_changes(f, f->store, 400, PREDICATES, graphs);
        reopen_adjacency(f, 0, false);
        build_and_check(f, 12);
    }
}

/* The later commits bring predicates, graphs and nodes that the arrays have never seen. */
static void
small_commits_need_no_rebuild(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 300, PREDICATES - 2, 1);
    build_and_check(f, 1);
    txn *t;
    MUST(txn_begin_write(f->store, NULL, &t, &err));
    f->terms[0] = small_graph_iri(t, "late", 0);
    f->terms[1] = dictionary_new_blanks(txn_dictionary(t), 1);
    MUST(txn_commit(t, &err));
    txn_free(t);
    for (size_t i = 0; i < 40; i++) {
        commit_random_changes(f, f->store, i % 4 ? 5 : 150, PREDICATES, GRAPHS);
        if (i % 3)
            assert_true(is_ready(f));
    }
}

static void
views_keep_their_snapshot(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 200, PREDICATES, GRAPHS);
    build_and_check(f, 1);
    txn *holding = begin_read(f);
    adjacency_view *held = adjacency_view_if_ready(f->adjacency, holding);
    commit_random_changes(f, f->store, 100, PREDICATES, GRAPHS);
    txn *late = begin_read(f);
    commit_random_changes(f, f->store, 100, PREDICATES, GRAPHS);
    assert_true(is_ready(f));

    adjacency_view *overtaken = adjacency_view_if_ready(f->adjacency, late);
    for (size_t i = 0; i < 6; i++) {
        check_view(f, held, holding);
        check_view(f, overtaken, late);
    }
    assert_true(is_ready(f));
    adjacency_view_release(held);
    adjacency_view_release(overtaken);
    txn_free(holding);
    txn_free(late);
}

static void
commit_from_elsewhere(fixture *f)
{
    store *other = open_store(f);
    commit_random_changes(f, other, 50, PREDICATES, GRAPHS);
    store_close(other);
}

static void
foreign_commit_makes_arrays_stale(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 200, PREDICATES, GRAPHS);
    build_and_check(f, 1);
    commit_from_elsewhere(f);
    assert_false(is_ready(f));
    assert_int_equal(adjacency_bytes(f->adjacency), 0);
    build_and_check(f, 3);
    assert_true(is_ready(f));
}

static void
wait_until_ready(fixture *f)
{
    for (size_t i = 0; !is_ready(f); i++) {
        assert_true(i < 6000);
        usleep(10000);
    }
}

static void
background_builds_and_rebuilds(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 200, PREDICATES, GRAPHS);
    reopen_adjacency(f, 0, true);
    wait_until_ready(f);
    commit_from_elsewhere(f);
    wait_until_ready(f);
    reopen_adjacency(f, 0, true);
    build_and_check(f, 1);
}

/* Enough edges for two-word entries, and enough nodes for several pages. */
static void
add_hub(fixture *f)
{
    static quad quads[2 * SPOKES];
    txn *t;
    MUST(txn_begin_write(f->store, NULL, &t, &err));
    term_id first = dictionary_new_blanks(txn_dictionary(t), 3 * SPOKES);
    MUST(txn_commit(t, &err));
    txn_free(t);
    for (size_t i = 0; i < SPOKES; i++) {
        term_id spoke = first + 2 * SPOKES + i,
                predicate = f->predicates[i % 100 ? 2 : i / 100 % 6];
        quads[2 * i] = (quad){{f->terms[0], predicate, spoke, ID_NONE}};
        quads[2 * i + 1] = (quad){{spoke, predicate, f->terms[1], f->graphs[i % 2]}};
    }
    small_graph_commit(f->store, quads, COUNT_OF(quads), NULL, 0);
}

static void
hubs_have_long_records(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 200, PREDICATES, 1);
    add_hub(f);
    build_and_check(f, 3);
    commit_random_changes(f, f->store, 200, PREDICATES, GRAPHS);
    assert_true(is_ready(f));
}

typedef struct {
    fixture *fixture;
    atomic_bool stop;
    size_t faults;
} hub_reader;

/* Not by cmocka's assertions, which belong to the main thread. */
static bool
hub_is_current(fixture *f, txn *t)
{
    const graph_scope scope = {.kind = SCOPE_ALL};
    key_range range = key_range_of_prefix(f->terms, 1);
    work_counters work = {0};
    uint64_t stored = 0;
    trivet_error err;
    edge_cursor *c = NULL;
    adjacency_view *view = adjacency_view_if_ready(f->adjacency, t);
    bool ok = view && tree_count(txn_order(t, ORDER_SPO), &range, &stored, &err) == TRIVET_OK &&
              edge_cursor_open(view, EDGES_OUT, &scope, &work, &c, &err) == TRIVET_OK;
    if (ok) {
        uint32_t origins[256];
        edge_cursor_probe(c, &(probe_batch){.count = 1, .length = 1, .values = {f->terms}});
        while (edge_cursor_read_matches(c, origins, (term_id *[QUAD_WIDTH]){NULL}, 256))
            continue;
    }
    edge_cursor_close(c);
    adjacency_view_release(view);
    return ok && work.edges == stored;
}

static void *
read_hub_until_stopped(void *context)
{
    hub_reader *reader = context;
    while (!atomic_load(&reader->stop)) {
        txn *t = NULL;
        trivet_error err;
        reader->faults += txn_begin_read(reader->fixture->store, &t, &err) != TRIVET_OK ||
                          !hub_is_current(reader->fixture, t);
        txn_free(t);
        usleep(2000);
    }
    return NULL;
}

static void
large_overlays_are_replaced_without_a_gap(void **state)
{
    fixture *f = *state;
    reopen_adjacency(f, 0, true);
    wait_until_ready(f);
    hub_reader reader = {.fixture = f};
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, read_hub_until_stopped, &reader), 0);
    add_hub(f);
    add_hub(f);
    adjacency_catch_up(f->adjacency);
    size_t overlay_bytes = 4 * SPOKES * 2 * sizeof(index_key);
    for (size_t i = 0; adjacency_bytes(f->adjacency) >= overlay_bytes && i < 6000; i++) {
        quad added = {{f->terms[0], f->predicates[0], id_from_integer((int64_t)(i % 100))}};
        small_graph_commit(f->store, &added, 1, NULL, 0);
        usleep(10000);
    }
    atomic_store(&reader.stop, true);
    pthread_join(thread, NULL);
    assert_int_equal(reader.faults, 0);
    assert_true(adjacency_bytes(f->adjacency) < overlay_bytes);
    assert_true(is_ready(f));
}

static void
arrays_that_do_not_fit_are_refused(void **state)
{
    fixture *f = *state;
    add_hub(f);
    for (size_t limit = 20000; limit < 400000; limit *= 4) {
        reopen_adjacency(f, limit, false);
        txn *t = begin_read(f);
        adjacency_view *view;
        trivet_error err;
        assert_int_equal(adjacency_view_build(f->adjacency, t, NULL, &view, &err),
                         TRIVET_NO_MEMORY);
        assert_non_null(strstr(err.message, "do not fit"));
        assert_int_equal(adjacency_bytes(f->adjacency), 0);
        assert_true(isinf(adjacency_build_cost(f->adjacency, t)));
        txn_free(t);
    }
}

/* A failed catch-up leaves no arrays, and a failed build leaves nothing at all. */
static void
any_allocation_may_fail(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 50, PREDICATES, GRAPHS);
    for (size_t fault = 0, reached = 1; reached; fault++) {
        reopen_adjacency(f, 0, false);
        size_t before_fault = fault;
        for (size_t round = 0; round < 3; round++) {
            commit_random_changes(f, f->store, 2, PREDICATES, GRAPHS);
            txn *t = begin_read(f);
            adjacency_view *view = NULL;
            trivet_error err;
            fail_allocation_after(before_fault);
            trivet_status status = adjacency_view_build(f->adjacency, t, NULL, &view, &err);
            before_fault = stop_failing_allocations();
            if (status == TRIVET_OK)
                check_view(f, view, t);
            else
                assert_int_equal(status, TRIVET_NO_MEMORY);
            adjacency_view_release(view);
            txn_free(t);
        }
        reached = before_fault > fault;
    }
}

static void
build_can_be_cancelled(void **state)
{
    fixture *f = *state;
    commit_random_changes(f, f->store, 200, PREDICATES, 1);
    txn *t = begin_read(f);
    adjacency_view *view;
    trivet_error err;
    watch cancelled = {.interrupt = &(trivet_interrupt){true}};
    assert_int_equal(adjacency_view_build(f->adjacency, t, &cancelled, &view, &err),
                     TRIVET_CANCELLED);
    txn_free(t);
    build_and_check(f, 1);
}

int
main(void)
{
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(arrays_match_the_tables),
        TEST(small_commits_need_no_rebuild),
        TEST(views_keep_their_snapshot),
        TEST(foreign_commit_makes_arrays_stale),
        TEST(background_builds_and_rebuilds),
        TEST(hubs_have_long_records),
        TEST(large_overlays_are_replaced_without_a_gap),
        TEST(arrays_that_do_not_fit_are_refused),
        TEST(any_allocation_may_fail),
        TEST(build_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
