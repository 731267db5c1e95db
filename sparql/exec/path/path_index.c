#include "sparql/exec/path/path_index.h"

#include <pthread.h>

#include "sparql/exec/path/product_graph.h"
#include "sparql/exec/path/tasks.h"
#include "store/catalog.h"

/* A pattern that is planned for each row may search another graph each time. */
#define INDEXES_MAX 32
/* What building costs, in the units of a search's work: for each edge, and to begin with. It is
 * counted twice over, as one thread builds while searches use them all. */
#define WORK_PER_EDGE 12
#define WORK_TO_BEGIN 4096

typedef enum { INDEX_UNBUILT, INDEX_READY, INDEX_TOO_LARGE } index_state;

struct path_index {
    buffer signature; /* Equal signatures mean equal indexes. */
    pthread_mutex_t building;
    _Atomic index_state state;
    atomic_size_t spent, price; /* The price is 0 until it is needed. */

    budget budget;
    bool counting, may_be_empty;
    product_graph graph;
    hierarchy *hierarchy; /* Unless counting. */
    uint64_t *end_counts; /* By vertex, if counting. */
};

struct path_indexes {
    pthread_mutex_t lock;
    path_index *items[INDEXES_MAX];
    size_t count;
};

path_indexes *
path_indexes_new(budget *b)
{
    path_indexes *all = mem_alloc(b, sizeof *all);
    if (all)
        *all = (path_indexes){.lock = PTHREAD_MUTEX_INITIALIZER};
    return all;
}

static void
discard_contents(path_index *index)
{
    product_graph_free(&index->graph);
    hierarchy_free(index->hierarchy);
    mem_free(index->end_counts);
    index->hierarchy = NULL;
    index->end_counts = NULL;
}

void
path_indexes_free(path_indexes *all)
{
    for (size_t i = 0; all && i < all->count; i++) {
        discard_contents(all->items[i]);
        buffer_free(&all->items[i]->signature);
        mem_free(all->items[i]);
    }
    mem_free(all);
}

/* Finding */

static void
sign_list(buffer *out, const uint64_t *words, size_t count)
{
    buffer_put_span(out, (span){(const char *)&count, sizeof count});
    if (count)
        buffer_put_span(out, (span){(const char *)words, count * sizeof *words});
}

static void
sign(buffer *out, const matcher_setup *setup, const automaton *a, bool counting)
{
    const graph_scope *scope = &setup->scope;
    sign_list(
        out,
        (uint64_t[]){counting, scope->kind, scope->left_out, setup->graph_variable != VAR_NONE}, 4);
    sign_list(out, scope->graphs, scope->kind == SCOPE_LISTED ? scope->count : 0);
    FOR_EACH (state, a->states, a->count) {
        sign_list(out, (uint64_t[]){state->accepting, state->move_count}, 2);
        for (size_t i = 0; i < state->move_count; i++) {
            const path_move *move = &state->moves[i];
            sign_list(out, (uint64_t[]){state->targets[i], move->direction, move->predicate}, 3);
            sign_list(out, move->excluded, move->excluded_count);
        }
    }
}

/* A new index takes the signature. */
static path_index *
find_or_add(path_indexes *all, buffer *signature, bool counting)
{
    for (size_t i = 0; i < all->count; i++)
        if (span_equal(buffer_span(&all->items[i]->signature), buffer_span(signature)))
            return all->items[i];
    path_index *index =
        all->count < INDEXES_MAX ? mem_alloc(signature->budget, sizeof *index) : NULL;
    if (index) {
        *index = (path_index){*signature, PTHREAD_MUTEX_INITIALIZER, .counting = counting};
        *signature = (buffer){0};
        all->items[all->count++] = index;
    }
    return index;
}

trivet_status
path_index_find(const matcher_setup *setup, const automaton *a, bool counting, path_index **out,
                trivet_error *err)
{
    path_indexes *all = setup->indexes;
    *out = NULL;
    if (!all)
        return TRIVET_OK;
    buffer signature = {.budget = setup->settings->budget};
    sign(&signature, setup, a, counting);
    trivet_status status = buffer_status(&signature, err);
    if (status == TRIVET_OK) {
        pthread_mutex_lock(&all->lock);
        *out = find_or_add(all, &signature, counting);
        pthread_mutex_unlock(&all->lock);
    }
    buffer_free(&signature);
    return status;
}

/* Building */

static trivet_status
read_starts(product_graph *graph, task_source *source, trivet_error *err)
{
    const search_tasks *tasks;
    uint32_t numbers[BATCH_MAX];
    trivet_status status;
    while ((status = task_source_next(source, &tasks, err)) == TRIVET_OK)
        TRY(product_graph_add_starts(graph, tasks->ends[SIDE_FROM], tasks->graphs, tasks->count,
                                     numbers, err));
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

/* The starts are the tasks of a row that binds nothing. Its variables need only be distinct. */
static trivet_status
read_graph(product_graph *graph, const matcher_setup *setup, const automaton *a, trivet_error *err)
{
    matcher_setup unbound = *setup;
    unbound.left = (var_list){0};
    task_rules rules = {
        .ends = {{.variable = setup->graph_variable + 1}, {.variable = setup->graph_variable + 2}},
        .first_moves = {a->states[0].moves},
        .first_move_counts = {a->states[0].move_count},
    };
    task_source *source = NULL;
    stepper *steps = NULL;
    const batch one_row = {.count = 1};
    trivet_status status = task_source_open(&unbound, &rules, &source, err);
    if (status == TRIVET_OK) {
        task_source_start(source, &one_row);
        status = read_starts(graph, source, err);
    }
    task_source_close(source);
    if (status == TRIVET_OK && (status = stepper_open(setup, &steps, err)) == TRIVET_OK)
        status = product_graph_explore(graph, a, steps, err);
    stepper_close(steps);
    return status;
}

static trivet_status
count_ends(path_index *index, const watch *w, trivet_error *err)
{
    const product_graph *graph = &index->graph;
    uint32_t size = product_graph_size(graph);
    if (!(index->end_counts = mem_calloc(&index->budget, (size_t)size + 1, sizeof(uint64_t))))
        return out_of_memory(&index->budget, err);
    for (uint32_t v = 0; v < size; v++)
        index->end_counts[v] = product_graph_is_end(graph, v);
    TRY(hierarchy_sum(index->hierarchy, SUM_OF_REACHED, graph->reflexive, index->end_counts, w,
                      err));
    hierarchy_free(index->hierarchy);
    index->hierarchy = NULL;
    return TRIVET_OK;
}

static trivet_status
build(path_index *index, const matcher_setup *setup, const automaton *a, trivet_error *err)
{
    const watch *w = setup->settings->watch;
    product_graph *graph = &index->graph;
    index->budget = path_index_budget(setup->settings);
    index->may_be_empty = a->states[0].accepting;
    *graph = product_graph_make(a, setup->graph_variable != VAR_NONE, &index->budget);
    TRY(read_graph(graph, setup, a, err));
    TRY(hierarchy_build(product_graph_size(graph), graph->edges, graph->edge_count, &index->budget,
                        w, &index->hierarchy, err));
    product_graph_drop_edges(graph);
    return index->counting ? count_ends(index, w, err) : TRIVET_OK;
}

static trivet_status
build_once(path_index *index, const matcher_setup *setup, const automaton *a, trivet_error *err)
{
    trivet_status status = TRIVET_OK;
    pthread_mutex_lock(&index->building);
    if (index->state == INDEX_UNBUILT) {
        if ((status = build(index, setup, a, err)) == TRIVET_OK)
            index->state = INDEX_READY;
        else
            discard_contents(index);
        if (status == TRIVET_NO_MEMORY)
            index->state = INDEX_TOO_LARGE;
    }
    pthread_mutex_unlock(&index->building);
    return status == TRIVET_NO_MEMORY ? TRIVET_OK : status;
}

/* The first state's moves are left out of a closure's price, as a later state repeats them. */
static trivet_status
set_price(path_index *index, txn *t, const automaton *a, trivet_error *err)
{
    store_totals totals = catalog_totals(t);
    size_t first_edges = 0, later_edges = 0;
    for (size_t state = 0; state < a->count; state++) {
        for (size_t i = 0; i < a->states[state].move_count; i++) {
            predicate_stats stats = {.quads = totals.keys};
            term_id predicate = a->states[state].moves[i].predicate;
            if (predicate)
                TRY(catalog_predicate(t, predicate, &stats, err));
            *(state ? &later_edges : &first_edges) += stats.quads;
        }
    }
    index->price = WORK_TO_BEGIN + WORK_PER_EDGE * MAX(first_edges, later_edges);
    return TRIVET_OK;
}

trivet_status
path_index_charge(path_index *index, const matcher_setup *setup, const automaton *a, size_t work,
                  bool *ready, trivet_error *err)
{
    if (index->state == INDEX_UNBUILT) {
        size_t spent = atomic_fetch_add(&index->spent, work) + work;
        if (spent > WORK_TO_BEGIN && !index->price)
            TRY(set_price(index, setup->settings->txn, a, err));
        size_t price = setup->settings->path_index_price ? setup->settings->path_index_price - 1
                       : index->price                    ? index->price
                                                         : SIZE_MAX;
        if (spent >= price)
            TRY(build_once(index, setup, a, err));
    }
    *ready = index->state == INDEX_READY;
    return TRIVET_OK;
}

/* Reading */

void
path_index_test(const path_index *index, const term_id *starts, const term_id *ends,
                const term_id *graphs, size_t count, reach_verdict *verdicts)
{
    const product_graph *graph = &index->graph;
    uint32_t from[BATCH_MAX], to[BATCH_MAX];
    product_graph_find(graph, graph->start_state, starts, graphs, count, from);
    product_graph_find(graph, graph->end_state, ends, graphs, count, to);
    for (size_t i = 0; i < count; i++)
        verdicts[i] = from[i] == KEY_ABSENT || to[i] == KEY_ABSENT
                          ? REACH_NO
                          : hierarchy_reaches(index->hierarchy, from[i], to[i]);
}

void
path_index_count(const path_index *index, const term_id *starts, const term_id *graphs,
                 size_t count, uint64_t *end_counts)
{
    uint32_t from[BATCH_MAX];
    product_graph_find(&index->graph, index->graph.start_state, starts, graphs, count, from);
    for (size_t i = 0; i < count; i++)
        end_counts[i] =
            from[i] == KEY_ABSENT ? 0 : index->end_counts[from[i]] - index->may_be_empty;
}
