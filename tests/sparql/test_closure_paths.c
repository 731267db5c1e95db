/* The closure matcher, in both modes, against relations worked out as bit matrices. */
#include "api/store_modules.h"
#include "sparql/exec/matcher.h"
#include "tests/support/failing_allocation.h"
#include "tests/support/small_graph.h"

enum { TERMS_MAX = 512, WORDS = TERMS_MAX / 64, PREDICATES = 3, GRAPHS = 4, QUADS_MAX = 2000 };
enum { FROM = 1, TO, IN };

static const var_list all_variables = {(var_id[]){FROM, TO, IN}, IN};

typedef struct {
    uint64_t rows[TERMS_MAX][WORDS];
} relation_matrix;

typedef struct {
    size_t subject, predicate, object, graph;
} numbered_quad;

/* Graph 0 is the default graph. The last term is in no graph. */
typedef struct {
    uint64_t seed;
    size_t term_count, quad_count;
    term_id terms[TERMS_MAX], graphs[GRAPHS];
    numbered_quad quads[QUADS_MAX];
    store *store;
    adjacency *adjacency;
    adjacency_view *view;
    eval_settings settings;
    arena arena;
} world;

static const term predicate_iris[PREDICATES + 1] = {
    {.kind = TRIVET_IRI, .text = {"urn:test:p:0", 12}},
    {.kind = TRIVET_IRI, .text = {"urn:test:p:1", 12}},
    {.kind = TRIVET_IRI, .text = {"urn:test:p:2", 12}},
    {.kind = TRIVET_IRI, .text = {"urn:test:p:3", 12}}, /* Not in the store. */
};

static size_t
below(world *w, size_t limit)
{
    return random_below(&w->seed, limit);
}

static void
open_world(world *w, size_t literals)
{
    txn *t;
    quad quads[QUADS_MAX];
    MUST(store_open_standard(NULL, &(store_options){.access = TRIVET_CREATE, .block_size = 16},
                             &w->store, &err));
    MUST(txn_begin_write(w->store, NULL, &t, &err));
    small_graph_terms(t, w->terms, w->term_count - 1, literals);
    w->terms[w->term_count - 1] = id_make(TAG_LOCAL, 0);
    for (size_t i = 1; i < GRAPHS; i++)
        w->graphs[i] = w->terms[i];
    for (size_t i = 0; i < w->quad_count; i++) {
        numbered_quad q = w->quads[i];
        quads[i] = (quad){{w->terms[q.subject], small_graph_iri(t, "p", q.predicate),
                           w->terms[q.object], w->graphs[q.graph]}};
    }
    MUST(txn_commit(t, &err));
    txn_free(t);
    small_graph_commit(w->store, quads, w->quad_count, NULL, 0);
    MUST(txn_begin_read(w->store, &w->settings.txn, &err));
    MUST(adjacency_open(w->store, NULL, false, &w->adjacency, &err));
    MUST(adjacency_view_build(w->adjacency, w->settings.txn, NULL, &w->view, &err));
}

static void
open_random_world(world *w)
{
    enum { LITERALS = 3 };
    for (size_t i = 0; i < w->quad_count; i++) {
        w->quads[i].subject = below(w, w->term_count - 2 - LITERALS);
        w->quads[i].predicate = below(w, PREDICATES);
        w->quads[i].object = below(w, w->term_count - 1);
        w->quads[i].graph = i % (GRAPHS + 1) % GRAPHS;
    }
    open_world(w, LITERALS);
}

static void
close_world(world *w)
{
    adjacency_view_release(w->view);
    adjacency_close(w->adjacency);
    txn_free(w->settings.txn);
    store_close(w->store);
    arena_free(&w->arena);
}

static path *
make_path(world *w, path_kind kind, size_t count)
{
    path *p = arena_new(&w->arena, path);
    *p = (path){.kind = kind, .count = count, .parts = arena_array(&w->arena, path *, count + 1)};
    return p;
}

static path *
make_link(world *w, size_t predicate)
{
    path *p = make_path(w, PATH_LINK, 0);
    p->iri = &predicate_iris[predicate];
    return p;
}

static path *
random_path(world *w, path_kind kind, unsigned depth)
{
    if (kind == PATH_LINK)
        return make_link(w, below(w, 10) ? below(w, PREDICATES) : PREDICATES);
    bool list = kind == PATH_SEQUENCE || kind == PATH_ALTERNATIVE;
    path *p = make_path(w, kind, kind == PATH_NEGATED ? below(w, 3) : list ? 2 + below(w, 2) : 1);
    for (size_t i = 0; i < p->count; i++) {
        bool link = kind == PATH_NEGATED || !depth || !below(w, 4);
        p->parts[i] = random_path(w, link ? PATH_LINK : below(w, PATH_NEGATED + 1), depth - 1);
    }
    return p;
}

/* The reference */

static bool
related(const relation_matrix *m, size_t a, size_t b)
{
    return m->rows[a][b / 64] >> b % 64 & 1;
}

static void
relate(relation_matrix *m, size_t a, size_t b)
{
    m->rows[a][b / 64] |= (uint64_t)1 << b % 64;
}

/* Adds `first` followed by `second`; with all three the same, that is Warshall's closure. */
static void
compose(const world *w, relation_matrix *out, const relation_matrix *first,
        const relation_matrix *second)
{
    for (size_t middle = 0; middle < w->term_count; middle++)
        for (size_t a = 0; a < w->term_count; a++)
            for (size_t i = 0; i <= (w->term_count - 1) / 64 && related(first, a, middle); i++)
                out->rows[a][i] |= second->rows[middle][i];
}

static bool
step_matches(const path *p, size_t predicate)
{
    bool listed = p->iri == &predicate_iris[predicate];
    for (size_t i = 0; i < p->count; i++)
        listed |= p->parts[i]->iri == &predicate_iris[predicate];
    return listed == (p->kind == PATH_LINK);
}

/* Between two variables, in the union of a set of graphs. */
static relation_matrix *
evaluate_path(const world *w, const path *p, unsigned graphs)
{
    relation_matrix *out = calloc(1, sizeof *out);
    bool is_step = p->kind == PATH_LINK || p->kind == PATH_NEGATED;
    FOR_EACH (q, w->quads, w->quad_count) {
        if (graphs >> q->graph & 1 && is_step && step_matches(p, q->predicate))
            relate(out, q->subject, q->object);
        if (graphs >> q->graph & 1 &&
            (p->kind == PATH_ZERO_OR_ONE || p->kind == PATH_ZERO_OR_MORE)) {
            relate(out, q->subject, q->subject);
            relate(out, q->object, q->object);
        }
    }
    for (size_t i = 0; !is_step && i < p->count; i++) {
        relation_matrix *part = evaluate_path(w, p->parts[i], graphs), *before = out;
        if (p->kind == PATH_SEQUENCE && i) {
            compose(w, out = calloc(1, sizeof *out), before, part);
            free(before);
        } else {
            for (size_t a = 0; a < w->term_count; a++)
                for (size_t b = 0; b < w->term_count; b++)
                    if (p->kind == PATH_INVERSE ? related(part, b, a) : related(part, a, b))
                        relate(out, a, b);
        }
        free(part);
    }
    if (p->kind == PATH_ZERO_OR_MORE || p->kind == PATH_ONE_OR_MORE)
        compose(w, out, out, out);
    return out;
}

static bool
matches_any_constant(const path *p)
{
    bool any = p->kind == PATH_ZERO_OR_ONE || p->kind == PATH_ZERO_OR_MORE;
    for (size_t i = 0; p->kind != PATH_SEQUENCE && i < p->count; i++)
        any |= matches_any_constant(p->parts[i]);
    return any;
}

/* A trial */

typedef struct {
    const path *route;
    path_end from, to;
    matcher_setup setup;
    relation_matrix *relations[GRAPHS]; /* For each graph searched; NULL for the others. */
    term_id cells[IN][BATCH_MAX];
    size_t rows;
} path_trial;

/* Hashes a match, unless the row or a repeated variable rules it out. */
static uint64_t
hash_solution(const path_trial *t, size_t row, term_id from, term_id to, term_id graph)
{
    term_id values[IN + 1] = {row, t->cells[0][row], t->cells[1][row], t->cells[2][row]};
    const var_id variables[] = {t->from.variable, t->to.variable, t->setup.graph_variable};
    const term_id found[] = {from, to, graph};
    for (size_t i = 0; i < COUNT_OF(found); i++) {
        if (variables[i] && values[variables[i]] && values[variables[i]] != found[i])
            return 0;
        if (variables[i])
            values[variables[i]] = found[i];
    }
    return hash_bytes(values, sizeof values, 0);
}

static bool
end_allows(const path_trial *t, path_end end, size_t row, term_id id)
{
    term_id known = end.variable ? t->cells[end.variable - 1][row] : end.constant;
    return !known || known == id;
}

static uint64_t
expected_for_row(const world *w, const path_trial *t, size_t row, size_t graph)
{
    bool reflexive = matches_any_constant(t->route) && (!t->from.variable || !t->to.variable);
    uint64_t sum = 0;
    for (size_t a = 0; a < w->term_count; a++)
        for (size_t b = 0; end_allows(t, t->from, row, w->terms[a]) && b < w->term_count; b++)
            if ((related(t->relations[graph], a, b) || (reflexive && a == b)) &&
                end_allows(t, t->to, row, w->terms[b]))
                sum += hash_solution(t, row, w->terms[a], w->terms[b], w->graphs[graph]);
    return sum;
}

static uint64_t
pull_matches(world *w, path_trial *t, matcher *m, size_t most_reads)
{
    static term_id cells[IN + 1][BATCH_MAX];
    uint32_t rows[BATCH_MAX];
    batch left = {t->rows, (term_id *[]){t->cells[0], t->cells[1], t->cells[2]}};
    matches out = {.capacity = below(w, 2) ? 1 + below(w, 9) : BATCH_MAX,
                   .left_rows = rows,
                   .columns = (term_id *[]){cells[FROM], cells[TO], cells[IN]}};
    MUST(m->start(m, &left, &err));
    uint64_t sum = 0;
    trivet_error err;
    for (trivet_status status; most_reads-- && (status = m->next(m, &out, &err)) != TRIVET_DONE;) {
        assert_int_equal(status, TRIVET_OK);
        for (size_t i = 0; i < out.count; i++)
            sum += hash_solution(t, rows[i], cells[t->from.variable][i], cells[t->to.variable][i],
                                 cells[t->setup.graph_variable][i]);
    }
    return sum;
}

typedef void (*row_maker)(world *w, path_trial *t);

/* One matcher gets several batches, and one of them is abandoned. */
static void
run_trial(world *w, path_trial *t, row_maker make_rows, size_t batches)
{
    t->setup.settings = &w->settings;
    t->setup.left = t->setup.right = all_variables;
    matcher *matchers[2];
    work_counters work[2] = {0};
    for (size_t native = 0; native < 2; native++) {
        t->setup.arrays = native ? w->view : NULL;
        t->setup.counters = &work[native];
        MUST(path_matcher_open(&t->setup, t->route, t->from, t->to, &matchers[native], &err));
    }
    while (batches--) {
        make_rows(w, t);
        uint64_t expected = 0;
        for (size_t graph = 0; graph < GRAPHS; graph++)
            for (size_t row = 0; t->relations[graph] && row < t->rows; row++)
                expected += expected_for_row(w, t, row, graph);
        for (size_t native = 0; native < 2; native++) {
            if (batches == 1)
                pull_matches(w, t, matchers[native], 2);
            assert_int_equal(pull_matches(w, t, matchers[native], SIZE_MAX), expected);
        }
    }
    assert_int_equal(work[0].edges, 0);
    for (size_t i = 0; i < COUNT_OF(matchers); i++)
        matchers[i]->close(matchers[i]);
    for (size_t graph = 0; graph < GRAPHS; graph++)
        free(t->relations[graph]);
}

static void
make_random_rows(world *w, path_trial *t)
{
    t->rows = 1 + below(w, below(w, 3) ? 4 : 30);
    for (size_t column = 0; column < IN; column++) {
        size_t bound = below(w, 4), choices = column + 1 == IN ? GRAPHS + 1 : w->term_count;
        for (size_t row = 0; row < t->rows; row++)
            t->cells[column][row] = below(w, 2) < bound ? w->terms[below(w, choices)] : ID_NONE;
    }
}

static path_end
random_end(world *w, var_id usual)
{
    if (!below(w, 4))
        return (path_end){.constant = w->terms[below(w, w->term_count)]};
    return (path_end){.variable = below(w, 6) ? usual : FROM + below(w, IN)};
}

static void
choose_graphs(world *w, path_trial *t)
{
    size_t choice = below(w, 4), listed = choice == 3 ? GRAPHS - 2 : GRAPHS - 1;
    graph_scope *scope = &t->setup.scope;
    if (choice < 2) {
        *scope = choice ? (graph_scope){.kind = SCOPE_ALL, .merged = true}
                        : (graph_scope){.graphs = w->graphs, .count = 1};
        t->relations[0] = evaluate_path(w, t->route, choice ? ~0U : 1);
        return;
    }
    *scope = choice == 3 ? (graph_scope){.graphs = w->graphs + 1, .count = listed}
                         : (graph_scope){.kind = SCOPE_NAMED};
    t->setup.graph_variable = IN;
    for (size_t graph = 1; graph <= listed; graph++)
        t->relations[graph] = evaluate_path(w, t->route, 1U << graph);
}

static void
nested_paths_on_random_graphs(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 8; seed++) {
        world w = {.seed = seed << 32, .term_count = 12 + 2 * seed, .quad_count = 20 + 16 * seed};
        open_random_world(&w);
        for (size_t i = 0; i < 60; i++) {
            path_trial t = {.route = random_path(&w, PATH_ZERO_OR_ONE + below(&w, 3), 2)};
            t.from = random_end(&w, FROM);
            t.to = random_end(&w, TO);
            choose_graphs(&w, &t);
            run_trial(&w, &t, make_random_rows, 3);
        }
        close_world(&w);
    }
}

static trivet_status
drain_matcher(matcher *m, path_trial *t, trivet_error *err)
{
    uint32_t rows[BATCH_MAX];
    term_id *cells[] = {t->cells[0], t->cells[1], t->cells[2]};
    batch left = {t->rows, cells};
    TRY(m->start(m, &left, err));
    for (;;)
        TRY(m->next(m, &(matches){.capacity = BATCH_MAX, .left_rows = rows}, err));
}

static void
any_allocation_may_fail(void **state)
{
    (void)state;
    world w = {.term_count = 12, .quad_count = 40};
    open_random_world(&w);
    budget memory = {0};
    w.settings.budget = &memory;
    for (size_t i = 0; i < 8; i++) {
        path_trial t = {.route = random_path(&w, PATH_ZERO_OR_MORE, 1)};
        t.setup = (matcher_setup){.settings = &w.settings,
                                  .left = all_variables,
                                  .scope.kind = SCOPE_NAMED,
                                  .graph_variable = i % 2 ? IN : VAR_NONE,
                                  .arrays = i / 2 % 2 ? w.view : NULL};
        make_random_rows(&w, &t);
        trivet_status status = TRIVET_NO_MEMORY;
        for (size_t fault = 0; status == TRIVET_NO_MEMORY; fault++) {
            matcher *m;
            trivet_error err;
            fail_allocation_after(fault);
            status = path_matcher_open(&t.setup, t.route, (path_end){.variable = FROM},
                                       (path_end){.variable = TO}, &m, &err);
            if (status == TRIVET_OK) {
                status = drain_matcher(m, &t, &err);
                m->close(m);
            }
            stop_failing_allocations();
            assert_int_equal(memory.used, 0);
        }
        assert_int_equal(status, TRIVET_DONE);
    }
    close_world(&w);
}

static void
make_open_row(world *w, path_trial *t)
{
    (void)w;
    t->rows = 1;
}

static void
make_many_pairs(world *w, path_trial *t)
{
    t->rows = 300;
    for (size_t column = 0; column < 2; column++) {
        size_t choices = below(w, 2) ? w->term_count : 3, offset = below(w, w->term_count);
        for (size_t row = 0; row < t->rows; row++)
            t->cells[column][row] = w->terms[(offset + below(w, choices)) % w->term_count];
    }
}

/* Small searches raise the number of sources, and then a large component makes a search outgrow
 * it. */
static void
small_and_large_searches_together(void **state)
{
    (void)state;
    enum { SMALL = 120, LARGE = 380 };
    world w = {.term_count = SMALL + LARGE + 1};
    for (size_t i = 0; i < SMALL; i++)
        w.quads[w.quad_count++] = (numbered_quad){i, 0, i % 7 ? i - 1 : i, 0};
    for (size_t i = 0; i < 4 * LARGE; i++)
        w.quads[w.quad_count++] =
            (numbered_quad){SMALL + i / 4, i % 2, SMALL + below(&w, LARGE), 0};
    open_world(&w, 0);
    for (size_t i = 0; i < 4; i++) {
        path *either = make_path(&w, PATH_ALTERNATIVE, 2);
        either->parts[0] = make_link(&w, 0);
        either->parts[1] = make_path(&w, i % 2 ? PATH_ZERO_OR_MORE : PATH_INVERSE, 1);
        either->parts[1]->parts[0] = make_link(&w, 1);
        path *route = make_path(&w, PATH_ONE_OR_MORE, 1);
        route->parts[0] = either;
        path_trial t = {.route = route, .from.variable = FROM, .to.variable = TO};
        t.setup.scope = (graph_scope){.graphs = w.graphs, .count = 1};
        t.relations[0] = evaluate_path(&w, route, 1);
        run_trial(&w, &t, i < 2 ? make_open_row : make_many_pairs, i < 2 ? 1 : 6);
    }
    close_world(&w);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_paths_on_random_graphs),
        cmocka_unit_test(any_allocation_may_fail),
        cmocka_unit_test(small_and_large_searches_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
