/* Random writes and reads of the index tables, against a plain array of quads. */
#include "tests/support/store_testing.h"

#include <stdlib.h>

#include "store/adjacency/change_log.h"
#include "store/bulk.h"
#include "store/catalog.h"
#include "store/tree/column.h"
#include "store/tree/cursor.h"
#include "store/tree/tree.h"

enum { QUADS_MAX = 6000, GRAPHS = 9, PROBES_MAX = 40, CHANGES_MAX = 1500 };

typedef struct {
    index_key keys[QUADS_MAX + CHANGES_MAX]; /* In ORDER_SPO, sorted. */
    size_t count;
} quad_set;

typedef struct {
    store *store;
    uint64_t seed;
    unsigned spread; /* How many values of each kind there are. */
    bool named_graphs;
    bool small_writes; /* Hardly any others, so that the deltas fill up. */
    quad_set set;
} model;

static uint64_t
below(model *m, uint64_t bound)
{
    return random_below(&m->seed, bound);
}

static term_id
some_graph(model *m)
{
    uint64_t number = m->named_graphs ? below(m, GRAPHS + 3) : GRAPHS;
    if (number == 0 && below(m, 10)) /* This graph stays small. */
        number++;
    return number < GRAPHS ? id_make(TAG_IRI, number) : ID_NONE;
}

static term_id
some_value(model *m, unsigned position)
{
    if (position == GRAPH)
        return some_graph(m);
    if (position == PREDICATE)
        return id_make(TAG_IRI, below(m, 4) * 1001);
    uint64_t number = below(m, 1 + below(m, m->spread));
    switch (below(m, position == SUBJECT ? 4 : 7)) {
    case 0:
        return id_make(TAG_BLANK, number);
    case 4:
        return id_from_integer((int64_t)number - 3);
    case 5:
        return id_make(TAG_DATETIME, number * 86400 << 11 | 5);
    case 6:
        return id_make(TAG_DECIMAL, number % 2 ? number : ID_PAYLOAD_MAX - number);
    default:
        return id_make(TAG_IRI, number);
    }
}

static quad
some_quad(model *m)
{
    quad q;
    for (unsigned position = 0; position < QUAD_WIDTH; position++)
        q.at[position] = some_value(m, position);
    if (m->set.count && below(m, 2)) {
        term_id graph = q.at[GRAPH];
        q = quad_of_key(&m->set.keys[below(m, m->set.count)], ORDER_SPO);
        if (below(m, 3) == 0)
            q.at[GRAPH] = graph;
    }
    return q;
}

static int
compare_keys(const void *a, const void *b)
{
    const index_key *x = a, *y = b;
    for (unsigned i = 0; i < QUAD_WIDTH; i++)
        if (x->column[i] != y->column[i])
            return x->column[i] < y->column[i] ? -1 : 1;
    return 0;
}

/* Returns how many quads really changed. */
static uint64_t
set_change(quad_set *set, const quad *quads, size_t count, bool add)
{
    static index_key given[QUADS_MAX];
    for (size_t i = 0; i < count; i++)
        given[i] = key_of_quad(&quads[i], ORDER_SPO);
    qsort(given, count, sizeof *given, compare_keys);
    size_t before = set->count, total = before;
    if (add) {
        memcpy(set->keys + total, given, count * sizeof *given);
        qsort(set->keys, total += count, sizeof *given, compare_keys);
    }
    set->count = 0;
    for (size_t i = 0; i < total; i++) {
        bool repeat = set->count && !compare_keys(&set->keys[set->count - 1], &set->keys[i]);
        if (!repeat && (add || !bsearch(&set->keys[i], given, count, sizeof *given, compare_keys)))
            set->keys[set->count++] = set->keys[i];
    }
    return add ? set->count - before : before - set->count;
}

static size_t
keys_in_order(const index_key *spo, size_t count, index_order order, index_key *out)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        quad q = quad_of_key(&spo[i], ORDER_SPO);
        if (order != ORDER_GSPO || q.at[GRAPH] != ID_NONE)
            out[kept++] = key_of_quad(&q, order);
    }
    qsort(out, kept, sizeof *out, compare_keys);
    return kept;
}

static uint64_t
bulk_add(model *m, txn *t, const quad *quads, size_t count)
{
    static index_key spo[CHANGES_MAX], keys[CHANGES_MAX];
    for (size_t i = 0; i < count; i++)
        spo[i] = key_of_quad(&quads[i], ORDER_SPO);
    bulk_writer *writer;
    MUST(bulk_open(t, NULL, 2, NULL, &writer, &err));
    for (index_order order = 0; order < ORDER_COUNT; order++) {
        size_t total = keys_in_order(spo, count, order, keys);
        for (size_t done = 0, part; done < total; done += part) {
            part = 1 + below(m, total - done);
            MUST(bulk_merge_keys(writer, order, keys + done, part, &err));
        }
    }
    uint64_t added;
    MUST(bulk_finish(writer, &added, &err));
    bulk_close(writer);
    return added;
}

static void
write_something(model *m, txn *t)
{
    static quad quads[QUADS_MAX];
    bool small = m->small_writes && m->set.count > 300 && below(m, 25);
    size_t count =
        small || below(m, 3) ? 1 + below(m, 5) : below(m, MIN(CHANGES_MAX, m->spread * 20));
    for (size_t i = 0; i < count; i++)
        quads[i] = some_quad(m);
    uint64_t changed = 0, kind = m->set.count > QUADS_MAX - CHANGES_MAX ? 8
                                 : small                                ? 3 + below(m, 5)
                                                                        : below(m, 10);
    if (kind == 8) { /* A stretch of neighbours, which empties whole blocks. */
        size_t first = below(m, m->set.count + 1);
        count = below(m, m->set.count - first + 1);
        for (size_t i = 0; i < count; i++)
            quads[i] = quad_of_key(&m->set.keys[first + i], ORDER_SPO);
    }
    term_id graph = m->named_graphs && below(m, 2) ? id_make(TAG_IRI, 0) : some_graph(m);
    bool all_named = !below(m, 4);
    if (kind == 9) {
        count = 0;
        for (size_t i = 0; i < m->set.count; i++)
            if (all_named ? m->set.keys[i].column[3] != ID_NONE : m->set.keys[i].column[3] == graph)
                quads[count++] = quad_of_key(&m->set.keys[i], ORDER_SPO);
    }
    uint64_t expected = set_change(&m->set, quads, count, kind < 6);
    if (kind < 3)
        changed = bulk_add(m, t, quads, count);
    else if (kind < 6)
        MUST(txn_insert(t, quads, count, &changed, &err));
    else if (kind < 9)
        MUST(txn_delete(t, quads, count, &changed, &err));
    else if (all_named)
        MUST(catalog_clear_named_graphs(t, below(m, 2), NULL, &changed, &err));
    else
        MUST(catalog_clear_graph(t, graph, below(m, 2), NULL, &changed, &err));
    assert_int_equal(changed, expected);
}

/* One order as the model has it, and a cursor on it. */
typedef struct {
    model *model;
    index_order order;
    graph_scope scope;
    term_id graphs[GRAPHS + 1];
    index_key keys[QUADS_MAX];
    size_t count;
    cursor *cursor;
} view;

static void
choose_scope(view *v)
{
    model *m = v->model;
    v->scope = (graph_scope){.kind = below(m, 2) ? SCOPE_LISTED : SCOPE_NAMED + below(m, 2),
                             .graphs = v->graphs,
                             .merged = v->order != ORDER_GSPO && below(m, 2)};
    uint64_t odds = 1 + below(m, 5);
    if (below(m, 2))
        v->graphs[v->scope.count++] = ID_NONE;
    for (unsigned number = 0; number < GRAPHS; number++)
        if (!below(m, odds))
            v->graphs[v->scope.count++] = id_make(TAG_IRI, number);
}

static bool
in_scope(const view *v, const index_key *key)
{
    term_id graph = quad_of_key(key, v->order).at[GRAPH];
    bool listed = false;
    for (size_t i = 0; i < v->scope.count; i++)
        listed |= v->graphs[i] == graph;
    return v->scope.kind == SCOPE_LISTED ? listed : v->scope.kind == SCOPE_ALL || graph != ID_NONE;
}

static bool
in_range(const key_range *range, const index_key *key)
{
    return compare_keys(&range->low, key) <= 0 && compare_keys(key, &range->high) <= 0;
}

static size_t
expected_rows(const view *v, const key_range *range, index_key *out)
{
    size_t count = 0;
    FOR_EACH (key, v->keys, v->count)
        if (in_range(range, key) && in_scope(v, key) &&
            !(v->scope.merged && count && keys_share_prefix(&out[count - 1], key, 3)))
            out[count++] = *key;
    return count;
}

static index_key
some_key(view *v)
{
    quad q = some_quad(v->model);
    index_key key = key_of_quad(&q, v->order);
    if (!below(v->model, 8))
        key.column[below(v->model, QUAD_WIDTH)] += 1;
    return key;
}

static key_range
some_range(view *v)
{
    index_key a = some_key(v), b = some_key(v);
    if (below(v->model, 2))
        return key_range_of_prefix(a.column, (unsigned)below(v->model, QUAD_WIDTH + 1));
    return compare_keys(&a, &b) < 0 || !below(v->model, 9) ? (key_range){a, b} : (key_range){b, a};
}

/* Reads some of the columns of the next rows. Returns how many there were. */
static size_t
check_read(view *v, const index_key *expected, const uint32_t *origins, size_t left)
{
    static term_id values[QUAD_WIDTH][QUADS_MAX];
    static uint32_t found_origins[QUADS_MAX];
    term_id *columns[QUAD_WIDTH];
    for (unsigned i = 0; i < QUAD_WIDTH; i++)
        columns[i] = below(v->model, 5) ? values[i] : NULL;
    size_t capacity = 1 + below(v->model, below(v->model, 2) ? 6 : QUADS_MAX), count;
    if (origins)
        MUST(cursor_read_matches(v->cursor, found_origins, columns, capacity, &count, &err));
    else
        MUST(cursor_read(v->cursor, columns, capacity, &count, &err));
    assert_int_equal(count, MIN(capacity, left));
    for (size_t row = 0; row < count; row++) {
        for (unsigned i = 0; i < QUAD_WIDTH; i++)
            if (columns[i] && columns[i][row] != expected[row].column[i])
                fail_msg("column %u of row %zu differs", i, row);
        if (origins)
            assert_int_equal(found_origins[row], origins[row]);
    }
    return count;
}

static void
check_scan(view *v)
{
    static index_key expected[QUADS_MAX];
    key_range range = some_range(v);
    size_t count = expected_rows(v, &range, expected), at = 0;
    uint64_t counted;
    MUST(cursor_count(v->cursor, &range, &counted, &err));
    assert_int_equal(counted, count);
    MUST(cursor_range(v->cursor, &range, &err));
    for (size_t read = 1; read; at += read) {
        if (!below(v->model, 3)) {
            size_t near = at + below(v->model, 12);
            index_key key = near < count && below(v->model, 4) ? expected[near] : some_key(v);
            if (v->scope.merged)
                key.column[3] = 0;
            MUST(cursor_seek(v->cursor, &key, &err));
            while (at < count && compare_keys(&expected[at], &key) < 0)
                at++;
        }
        read = check_read(v, expected + at, NULL, count - at);
    }
}

static void
check_probes(view *v)
{
    static index_key expected[PROBES_MAX * QUADS_MAX];
    static uint32_t origins[PROBES_MAX * QUADS_MAX];
    index_key keys[PROBES_MAX];
    term_id values[QUAD_WIDTH][PROBES_MAX];
    model *m = v->model;
    probe_batch probes = {.count = below(m, PROBES_MAX), .length = 1 + (unsigned)below(m, 4)};
    size_t near = below(m, v->count + 1), count = 0;
    size_t reach = below(m, 2) ? 30 : v->count - near;
    for (size_t i = 0; i < PROBES_MAX; i++) {
        size_t row = near + below(m, reach);
        keys[i] = row < v->count && below(m, 4) ? v->keys[row] : some_key(v);
    }
    for (unsigned column = 0; column < QUAD_WIDTH; column++) {
        probes.values[column] = below(m, 3) ? values[column] : NULL;
        probes.constants[column] = keys[0].column[column];
        for (size_t i = 0; !probes.values[column] && i < probes.count; i++)
            keys[i].column[column] = probes.constants[column];
    }
    if (below(m, 2))
        qsort(keys, probes.count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < probes.count; i++) {
        for (unsigned column = 0; column < QUAD_WIDTH; column++)
            values[column][i] = keys[i].column[column];
        key_range range = key_range_of_prefix(keys[i].column, probes.length);
        for (size_t found = expected_rows(v, &range, expected + count); found; found--)
            origins[count++] = (uint32_t)i;
    }
    cursor_probe(v->cursor, &probes);
    for (size_t at = 0, read = 1; read; at += read)
        read = check_read(v, expected + at, origins + at, count - at);
}

static void
check_estimates(view *v, txn *t)
{
    key_range range = some_range(v);
    uint64_t expected = 0, estimate;
    for (size_t i = 0; i < v->count; i++)
        expected += in_range(&range, &v->keys[i]);
    MUST(tree_count(txn_order(t, v->order), &range, &estimate, &err));
    assert_int_equal(estimate, expected);

    index_key cuts[5];
    size_t count;
    MUST(tree_split(txn_order(t, v->order), &range, cuts, COUNT_OF(cuts), &count, &err));
    assert_true(count || expected < 200);
    for (size_t i = 0; i < count; i++) {
        assert_true(in_range(&range, &cuts[i]) && cuts[i].column[3] == 0);
        assert_true(compare_keys(i ? &cuts[i - 1] : &range.low, &cuts[i]) < 0);
    }
}

/* The order has to be PSO, POS or GSPO. */
static void
check_statistics(const view *v, txn *t)
{
    uint64_t groups = 0;
    for (size_t first = 0, end; first < v->count; first = end, groups++) {
        uint64_t pairs = 1, quads;
        for (end = first + 1;
             end < v->count && keys_share_prefix(v->keys + first, v->keys + end, 1); end++)
            pairs += !keys_share_prefix(&v->keys[end - 1], &v->keys[end], 2);
        predicate_stats stats;
        bool exists;
        if (v->order == ORDER_GSPO) {
            MUST(catalog_graph(t, v->keys[first].column[0], &exists, &quads, &err));
            assert_true(exists && quads == end - first);
        } else {
            MUST(catalog_predicate(t, v->keys[first].column[0], &stats, &err));
            assert_int_equal(stats.quads, end - first);
            assert_int_equal(v->order == ORDER_PSO ? stats.subjects : stats.objects, pairs);
        }
    }
    store_totals totals = catalog_totals(t);
    assert_int_equal(v->order == ORDER_GSPO ? totals.named_quads : totals.predicates,
                     v->order == ORDER_GSPO ? v->count : groups);
}

static void
check_some_order(model *m, const quad_set *set, txn *t)
{
    static view v;
    v.model = m;
    v.order = (index_order)below(m, ORDER_COUNT);
    v.count = keys_in_order(set->keys, set->count, v.order, v.keys);
    uint64_t blocks = 0;
    MUST(tree_check(txn_order(t, v.order), NULL, NULL, NULL, &blocks, &err));
    if (v.order != ORDER_SPO && v.order != ORDER_OSP)
        check_statistics(&v, t);
    for (int round = 0; round < 2; round++) {
        choose_scope(&v);
        MUST(cursor_open(txn_order(t, v.order), &v.scope, NULL, &v.cursor, &err));
        check_scan(&v);
        check_probes(&v);
        check_scan(&v);
        check_estimates(&v, t);
        cursor_close(v.cursor);
    }
}

static void
replay_change(void *context, const quad *changed, bool added)
{
    quad_set *set = context;
    index_key key = key_of_quad(changed, ORDER_SPO);
    size_t at = 0;
    for (size_t left = set->count + 1; left > 1; left -= left / 2)
        at += compare_keys(&set->keys[at + left / 2 - 1], &key) < 0 ? left / 2 : 0;
    assert_int_equal(added, at == set->count || compare_keys(&set->keys[at], &key) != 0);
    memmove(set->keys + at + added, set->keys + at + !added,
            (set->count - at - !added) * sizeof key);
    if (added)
        set->keys[at] = key;
    set->count += added ? 1 : -1;
}

/* A reader from before keeps its snapshot, and the change log leads from there to the new one. */
static void
run_transaction(model *m)
{
    static quad_set before, at_savepoint;
    before = m->set;
    txn *reader, *t;
    MUST(txn_begin_read(m->store, &reader, &err));
    MUST(txn_begin_write(m->store, NULL, &t, &err));
    write_something(m, t);
    if (!below(m, 3)) {
        bool keep = below(m, 2);
        at_savepoint = m->set;
        MUST(txn_savepoint(t, &err));
        write_something(m, t);
        check_some_order(m, &m->set, t);
        MUST(txn_savepoint_end(t, keep, &err));
        if (!keep)
            m->set = at_savepoint;
    }
    check_some_order(m, &m->set, t);
    if (below(m, 6))
        MUST(txn_commit(t, &err));
    else
        m->set = before;
    txn_free(t);

    check_some_order(m, &before, reader);
    MUST(txn_begin_read(m->store, &t, &err));
    check_some_order(m, &m->set, t);
    assert_true(
        change_log_visit(m->store, txn_snapshot(reader), txn_snapshot(t), replay_change, &before));
    assert_int_equal(before.count, m->set.count);
    assert_memory_equal(before.keys, m->set.keys, before.count * sizeof *before.keys);
    txn_free(t);
    txn_free(reader);
}

static void
run_models(void **state, unsigned rounds, int transactions, bool small_writes)
{
    static const struct {
        unsigned block_size, spread;
    } shapes[] = {{2, 4}, {3, 12}, {8, 6}, {24, 30}, {100, 12}, {0, 400}};
    static model m;
    for (unsigned seed = 0; seed < test_rounds(rounds); seed++) {
        unsigned shape = seed % COUNT_OF(shapes);
        m = (model){.seed = seed,
                    .spread = shapes[shape].spread,
                    .named_graphs = seed % 5 != 1,
                    .small_writes = small_writes};
        store_options options = {.access = TRIVET_CREATE,
                                 .block_size = shapes[shape].block_size,
                                 .cache_bytes = below(&m, 2) ? 30000 : 1 << 20};
        column_forbid_simd(below(&m, 2));
        char name[32];
        snprintf(name, sizeof name, "%u.db", seed);
        MUST(test_store_open(test_location(state, seed / COUNT_OF(shapes) % BACK_END_COUNT, name),
                             &options, &m.store, &err));
        change_log_start(m.store);
        for (int step = 0; step < transactions; step++)
            run_transaction(&m);
        store_close(m.store);
    }
}

static void
agrees_with_a_plain_set(void **state)
{
    run_models(state, 18, 14, false);
}

static void
agrees_through_many_small_commits(void **state)
{
    run_models(state, 6, 80, true);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {FOLDER_TEST(agrees_with_a_plain_set),
                                       FOLDER_TEST(agrees_through_many_small_commits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
