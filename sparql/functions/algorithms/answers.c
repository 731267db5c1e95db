#include "sparql/functions/algorithms/answers.h"

#include <stdlib.h>

enum { SERIAL_WORDS = sizeof(uint64_t) / sizeof(uint32_t) };

/* Projections */

static graph_scope
scope_of(const answer_finder *f)
{
    return f->graph_name ? (graph_scope){.kind = SCOPE_LISTED, .graphs = &f->graph_name, .count = 1}
                         : f->setup->scope;
}

static trivet_status
make_projection(void *context, void *contents, budget *b, trivet_error *err)
{
    const answer_finder *f = context;
    graph_scope scope = scope_of(f);
    TRY(projection_read(f->setup, &f->call->request, &scope, b, contents, err));
    if (f->call->algorithm->reads == READS_EDGES)
        return TRIVET_OK;
    edge_direction direction = f->call->algorithm->reads == READS_SUCCESSORS ? EDGES_OUT : EDGES_IN;
    return projection_make_lists(contents, direction, f->setup->settings->watch, err);
}

static void
free_projection(void *contents)
{
    projection_free(contents);
}

static trivet_status
find_projection(answer_finder *f, term_id graph_name, trivet_error *err)
{
    static const shared_value_type type = {sizeof(projection), make_projection, free_projection};
    if (f->graph && f->graph_name == graph_name)
        return TRIVET_OK;
    answer_finder_close(f);
    f->graph_name = graph_name;

    /* A call reads single graphs, or else always the same merge. The key is shorter than those of
     * answers, so the two never clash. */
    graph_scope scope = scope_of(f);
    term_id single = scope.kind == SCOPE_LISTED && scope.count == 1 ? scope.graphs[0] : ID_MAX;
    TRY(shared_value_acquire(f->table, (span){(const char *)&single, sizeof single}, &type, f,
                             eval_spill_bytes(f->setup->settings), &f->held_graph, err));
    f->graph = shared_value_contents(f->held_graph);
    return TRIVET_OK;
}

/* Answers */

static trivet_status
make_answer(void *context, void *contents, budget *b, trivet_error *err)
{
    const answer_finder *f = context;
    algorithm_answer *answer = contents;
    answer->arena.budget = b;
    arena scratch = {.budget = b};
    algorithm_input in = {
        .request = &f->call->request,
        .graph = f->graph,
        .starts = f->key + SERIAL_WORDS,
        .start_count = f->start_count,
        .goal = vertex_map_find(&f->graph->vertices, f->goal),
        .kernel = {&scratch, f->setup->settings->watch, matcher_query_threads(f->setup)},
    };
    trivet_status status = f->call->algorithm->compute(&in, answer, err);
    arena_free(&scratch);
    TRY(status);
    answer->columns[RESULT_NODE] = f->graph->vertices.nodes;
    f->setup->counters->edges += f->call->algorithm->answers_with_tree
                                     ? answer->tree.ends.keys.count
                                     : f->graph->edges.count;
    return answer->arena.failed ? out_of_memory(b, err) : TRIVET_OK;
}

static void
free_answer(void *contents)
{
    algorithm_answer *answer = contents;
    arena_free(&answer->arena);
    path_tree_free(&answer->tree);
}

static int
compare_vertices(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

/* Leaves out repeated starts, and those that the projection lacks. NO_VERTEX ends the key. */
static span
write_key(answer_finder *f, const term_id *starts)
{
    uint64_t serial = shared_value_serial(f->held_graph);
    memcpy(f->key, &serial, sizeof serial);
    uint32_t *vertices = f->key + SERIAL_WORDS;
    size_t given = f->call->request.start_count, count = 0;
    for (size_t i = 0; i < given; i++)
        vertices[i] = vertex_map_find(&f->graph->vertices, starts[i]);
    qsort(vertices, given, sizeof *vertices, compare_vertices);
    for (size_t i = 0; i < given && vertices[i] != NO_VERTEX; i++)
        if (!count || vertices[i] != vertices[count - 1])
            vertices[count++] = vertices[i];
    vertices[f->start_count = count] = NO_VERTEX;
    return (span){(const char *)f->key, (SERIAL_WORDS + count + 1) * sizeof *f->key};
}

trivet_status
answer_finder_find(answer_finder *f, term_id graph_name, const term_id *starts, bool *has_rows,
                   trivet_error *err)
{
    static const shared_value_type type = {sizeof(algorithm_answer), make_answer, free_answer};
    TRY(find_projection(f, graph_name, err));
    span key = write_key(f, starts);
    *has_rows = f->graph->edges.count && (f->start_count || !f->call->request.start_count) &&
                (!f->goal || vertex_map_find(&f->graph->vertices, f->goal) != NO_VERTEX);
    if (!*has_rows || (f->answer && span_equal(key, shared_value_key(f->held_answer))))
        return TRIVET_OK;
    shared_value_release(&f->held_answer);
    f->answer = NULL;
    TRY(shared_value_acquire(f->table, key, &type, f, eval_spill_bytes(f->setup->settings),
                             &f->held_answer, err));
    f->answer = shared_value_contents(f->held_answer);
    return TRIVET_OK;
}

trivet_status
answer_finder_open(answer_finder *f, const matcher_setup *setup, const table_call *call, arena *a,
                   trivet_error *err)
{
    f->setup = setup;
    f->call = call->state;
    f->table = matcher_shared_table(setup, call);
    f->key = arena_array(a, uint32_t, SERIAL_WORDS + f->call->request.start_count + 1);
    if (!f->table || !f->key)
        return out_of_memory(a->budget, err);
    const term *goal = f->call->goal;
    return goal ? query_terms_intern(setup->settings->terms, goal, &f->goal, err) : TRIVET_OK;
}

void
answer_finder_close(answer_finder *f)
{
    shared_value_release(&f->held_answer);
    shared_value_release(&f->held_graph);
    f->graph = NULL;
    f->answer = NULL;
}
