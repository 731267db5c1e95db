/* Joins left rows with an algorithm's answers. A left row that names a vertex gets just that
 * vertex's row. Under GRAPH ?g, each graph has its own answer. */
#include "sparql/functions/algorithms/answers.h"
#include "store/catalog.h"

enum { FIELD_GRAPH = RESULT_COUNT, FIELD_UNBOUND, FIELD_COUNT };

typedef struct {
    matcher base;
    matcher_setup setup;
    const algorithm_call *call;
    arena arena;
    answer_finder finder;

    matcher_input *inputs, key, graph_input;
    term_id *starts;
    size_t *fields;     /* By column. */
    size_t graph_field; /* The result that shares the graph's variable, or else FIELD_GRAPH. */
    bool lists_steps;

    const batch *left;
    size_t left_row, next_left_row;
    term_id graph;
    bool has_more_graphs;
    uint32_t row, row_end; /* The rows of the answer that are yet to be written. */
    /* The parts of the path in hand whose last steps are yet to be written, the shortest last. */
    uint32_t *steps;
    size_t step_count, step_capacity;
    term_id values[FIELD_COUNT];
} algorithm_matcher;

/* Writing */

static void
write_match(const algorithm_matcher *m, matches *out)
{
    if (m->values[m->graph_field] != m->values[FIELD_GRAPH])
        return;
    for (size_t i = 0; i < m->setup.right.count; i++)
        matches_set(out, i, m->values[m->fields[i]]);
    out->left_rows[out->count++] = (uint32_t)m->left_row;
}

/* Writes the rows of as many vertices as fit, a column at a time. */
static void
write_vertices(algorithm_matcher *m, matches *out)
{
    term_id *const *columns = m->finder.answer->columns;
    size_t count = MIN(m->row_end - m->row, out->capacity - out->count);
    if (m->graph_field != FIELD_GRAPH) { /* Each row must be compared with its graph. */
        count = 1;
        if (columns[m->graph_field][m->row] != m->values[FIELD_GRAPH]) {
            m->row++;
            return;
        }
    }
    for (size_t i = 0; i < m->setup.right.count; i++) {
        size_t field = m->fields[i];
        for (size_t k = 0; out->columns[i] && k < count; k++)
            out->columns[i][out->count + k] =
                field < RESULT_COUNT ? columns[field][m->row + k] : m->values[field];
    }
    for (size_t k = 0; k < count; k++)
        out->left_rows[out->count++] = (uint32_t)m->left_row;
    m->row += (uint32_t)count;
}

static term_id
end_of_path(const algorithm_matcher *m, uint32_t route)
{
    return m->finder.graph->vertices.nodes[path_tree_end(&m->finder.answer->tree, route)];
}

static void
write_step(algorithm_matcher *m, uint32_t route, matches *out)
{
    const tree_path *found = &m->finder.answer->tree.paths[route];
    m->values[RESULT_STEP] = id_from_integer(found->length);
    m->values[RESULT_NODE] = end_of_path(m, route);
    m->values[RESULT_PREVIOUS] = end_of_path(m, found->previous);
    write_match(m, out);
}

/* Writes the path's row, or else lists its steps. */
static trivet_status
write_path(algorithm_matcher *m, uint32_t route, matches *out, trivet_error *err)
{
    const tree_path *paths = m->finder.answer->tree.paths;
    m->values[RESULT_TO] = end_of_path(m, route);
    m->values[RESULT_LENGTH] = id_from_integer(paths[route].length);
    if (m->call->outputs[RESULT_COST])
        TRY(projection_cost_id(m->finder.graph, m->setup.settings->terms, paths[route].cost,
                               &m->values[RESULT_COST], err));
    if (!m->lists_steps) {
        write_match(m, out);
        return TRIVET_OK;
    }
    if (!mem_reserve(m->arena.budget, &m->steps, &m->step_capacity, paths[route].length))
        return out_of_memory(m->arena.budget, err);
    for (; route; route = paths[route].previous)
        m->steps[m->step_count++] = route;
    return TRIVET_OK;
}

/* Finding the rows */

/* Gives the scope's first graph above `after`, or ID_NONE. */
static trivet_status
find_graph_after(const algorithm_matcher *m, term_id after, term_id *out, trivet_error *err)
{
    const graph_scope *scope = &m->setup.scope;
    size_t low = 0, high = scope->count;
    *out = ID_NONE;
    if (scope->kind != SCOPE_LISTED)
        return catalog_list_graphs(m->setup.settings->txn, after, out, 1, &high, err);
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (scope->graphs[middle] <= after)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < scope->count)
        *out = scope->graphs[low];
    return TRIVET_OK;
}

/* Moves to the left row's next graph, or to the next left row. */
static trivet_status
turn_to_next_graph(algorithm_matcher *m, bool *found, trivet_error *err)
{
    *found = true;
    if (!m->has_more_graphs)
        m->left_row = m->next_left_row++;
    if (!m->setup.graph_variable)
        return TRIVET_OK;
    term_id bound = matcher_input_at(m->graph_input, m->left, m->left_row);
    term_id after = bound ? bound - 1 : m->has_more_graphs ? m->graph : ID_NONE;
    if (!bound || bound != m->graph)
        TRY(find_graph_after(m, after, &m->graph, err));
    *found = bound ? m->graph == bound : m->graph != ID_NONE;
    m->has_more_graphs = !bound && *found;
    m->values[FIELD_GRAPH] = m->graph;
    return TRIVET_OK;
}

static trivet_status
find_next_rows(algorithm_matcher *m, trivet_error *err)
{
    bool found;
    TRY(turn_to_next_graph(m, &found, err));
    for (size_t i = 0; found && i < m->call->request.start_count; i++)
        found = (m->starts[i] = matcher_input_at(m->inputs[i], m->left, m->left_row)) != ID_NONE;
    if (found)
        TRY(answer_finder_find(&m->finder, m->graph, m->starts, &found, err));
    if (!found)
        return TRIVET_OK;

    const path_tree *tree = m->call->algorithm->answers_with_tree ? &m->finder.answer->tree : NULL;
    term_id key = matcher_input_at(m->key, m->left, m->left_row);
    if (key) {
        uint32_t vertex = vertex_map_find(&m->finder.graph->vertices, key);
        m->row = tree ? path_tree_find(tree, vertex) : vertex;
        m->row_end = m->row + (m->row != UINT32_MAX);
    } else {
        m->row = 0;
        m->row_end = tree ? (uint32_t)tree->ends.keys.count : m->finder.graph->edges.vertex_count;
    }
    return TRIVET_OK;
}

static void
leave_left_row(algorithm_matcher *m)
{
    m->row = m->row_end;
    m->step_count = 0;
    m->has_more_graphs = false;
}

static trivet_status
algorithm_next(matcher *base, matches *out, trivet_error *err)
{
    algorithm_matcher *m = (algorithm_matcher *)base;
    if (m->next_left_row && matches_is_settled(out, m->left_row))
        leave_left_row(m);
    for (size_t i = 0; i < out->capacity && out->count < out->capacity; i++) {
        if (m->step_count)
            write_step(m, m->steps[--m->step_count], out);
        else if (m->row < m->row_end && m->call->algorithm->answers_with_tree)
            TRY(write_path(m, m->row++, out, err));
        else if (m->row < m->row_end)
            write_vertices(m, out);
        else if (m->has_more_graphs || m->next_left_row < m->left->count)
            TRY(find_next_rows(m, err));
        else
            return out->count ? TRIVET_OK : TRIVET_DONE;
    }
    return watch_check(m->setup.settings->watch, err);
}

static trivet_status
algorithm_start(matcher *base, const batch *left, trivet_error *err)
{
    (void)err;
    algorithm_matcher *m = (algorithm_matcher *)base;
    m->left = left;
    m->next_left_row = 0;
    leave_left_row(m);
    return TRIVET_OK;
}

static void
algorithm_close(matcher *base)
{
    algorithm_matcher *m = (algorithm_matcher *)base;
    answer_finder_close(&m->finder);
    mem_free(m->steps);
    arena_free(&m->arena);
    mem_free(m);
}

/* Opening */

static trivet_status
map_columns(algorithm_matcher *m, const table_call *call, trivet_error *err)
{
    const algorithm_request *wanted = &m->call->request;
    const matcher_setup *setup = &m->setup;
    m->inputs = arena_array(&m->arena, matcher_input, wanted->start_count);
    m->starts = arena_array(&m->arena, term_id, wanted->start_count);
    m->fields = arena_array(&m->arena, size_t, setup->right.count);
    if (m->arena.failed)
        return out_of_memory(m->arena.budget, err);
    for (size_t i = 0; i < wanted->start_count; i++)
        TRY(matcher_input_open(setup, call, wanted->starts[i], &m->inputs[i], err));
    m->key = (matcher_input){column_of(setup->left, wanted->results[m->call->key].variable),
                             m->finder.goal};
    m->graph_input = (matcher_input){.column = column_of(setup->left, setup->graph_variable)};

    var_id variables[FIELD_UNBOUND] = {[FIELD_GRAPH] = setup->graph_variable};
    memcpy(variables, m->call->outputs, sizeof m->call->outputs);
    var_list known = {variables, COUNT_OF(variables)};
    for (size_t i = 0; i < setup->right.count; i++)
        m->fields[i] = MIN(column_of(known, setup->right.items[i]), FIELD_UNBOUND);
    m->graph_field = setup->graph_variable ? column_of(known, setup->graph_variable) : FIELD_GRAPH;
    m->lists_steps = variables[RESULT_STEP] || variables[RESULT_NODE] || variables[RESULT_PREVIOUS];
    return TRIVET_OK;
}

trivet_status
algorithm_matcher_open(const table_call *call, const matcher_setup *setup, matcher **out,
                       trivet_error *err)
{
    budget *b = setup->settings->budget;
    algorithm_matcher *m = mem_alloc(b, sizeof *m);
    if (!m)
        return out_of_memory(b, err);
    *m = (algorithm_matcher){
        .base = {.start = algorithm_start, .next = algorithm_next, .close = algorithm_close},
        .setup = *setup,
        .call = call->state,
        .arena.budget = b,
    };
    *out = &m->base;
    TRY(answer_finder_open(&m->finder, &m->setup, call, &m->arena, err));
    return map_columns(m, call, err);
}
