/* The shortest-path table function. It joins each left row with the steps of the shortest paths
 * between that row's ends. */
#include "sparql/exec/path/tasks.h"
#include "sparql/functions/shortest_path/request.h"
#include "sparql/functions/shortest_path/search.h"

/* What a column of the matches can hold, besides the fields of a step. */
enum { FIELD_FROM = STEP_FIELD_COUNT, FIELD_TO, FIELD_GRAPH, FIELD_UNBOUND, FIELD_COUNT };

typedef struct {
    matcher base;
    matcher_setup setup;
    arena arena;
    unsigned char *fields; /* By column. */
    size_t graph_result;   /* The field of a step that shares the graph's variable, if any. */
    task_source *source;
    shortest_search *search;

    const search_tasks *tasks;
    size_t task, task_count; /* The paths being written are those of the task before `task`. */
    int64_t path;
    size_t step, length; /* The length is 0 when there is no path to write. */
} shortest_matcher;

static void
write_step(shortest_matcher *m, matches *out)
{
    size_t task = m->task - 1;
    path_step step = shortest_search_step(m->search, m->step++);
    const term_id values[FIELD_COUNT] = {
        [STEP_PATH] = id_from_integer(m->path),
        [STEP_LENGTH] = id_from_integer((int64_t)m->length),
        [STEP_NUMBER] = id_from_integer((int64_t)m->step),
        [STEP_SUBJECT] = step.subject,
        [STEP_PREDICATE] = step.predicate,
        [STEP_OBJECT] = step.object,
        [STEP_NODE] = step.node,
        [FIELD_FROM] = m->tasks->ends[SIDE_FROM][task],
        [FIELD_TO] = m->tasks->ends[SIDE_TO][task],
        [FIELD_GRAPH] = m->tasks->graphs[task],
    };
    if (values[m->graph_result] != values[FIELD_GRAPH])
        return;
    for (size_t i = 0; i < m->setup.right.count; i++)
        if (out->columns[i])
            out->columns[i][out->count] = values[m->fields[i]];
    out->left_rows[out->count++] = m->tasks->rows[task];
}

static trivet_status
search_next_task(shortest_matcher *m, trivet_error *err)
{
    while (m->task == m->task_count) {
        TRY(task_source_next(m->source, &m->tasks, err));
        m->task = 0;
        m->task_count = m->tasks->count;
    }
    size_t task = m->task++;
    m->path = 1;
    m->step = 0;
    return shortest_search_run(m->search, m->tasks->ends[SIDE_FROM][task],
                               m->tasks->ends[SIDE_TO][task], m->tasks->graphs[task], &m->length,
                               err);
}

static trivet_status
shortest_next(matcher *base, matches *out, trivet_error *err)
{
    shortest_matcher *m = (shortest_matcher *)base;
    out->count = 0;
    while (!m->length)
        TRY(search_next_task(m, err));
    for (size_t i = 0; i < out->capacity && m->length; i++) {
        write_step(m, out);
        if (m->step < m->length)
            continue;
        m->path++;
        m->step = 0;
        if (!shortest_search_next_path(m->search))
            m->length = 0;
    }
    return watch_check(m->setup.settings->watch, err);
}

static trivet_status
shortest_start(matcher *base, const batch *left, trivet_error *err)
{
    (void)err;
    shortest_matcher *m = (shortest_matcher *)base;
    task_source_start(m->source, left);
    m->task = m->task_count = m->length = 0;
    return TRIVET_OK;
}

static void
shortest_close(matcher *base)
{
    shortest_matcher *m = (shortest_matcher *)base;
    shortest_search_close(m->search);
    task_source_close(m->source);
    arena_free(&m->arena);
    mem_free(m);
}

static trivet_status
assign_fields(shortest_matcher *m, const shortest_request *wanted, trivet_error *err)
{
    var_id variables[FIELD_UNBOUND] = {[FIELD_FROM] = wanted->ends[SIDE_FROM].variable,
                                       [FIELD_TO] = wanted->ends[SIDE_TO].variable,
                                       [FIELD_GRAPH] = m->setup.graph_variable};
    memcpy(variables, wanted->results, sizeof wanted->results);
    var_list known = {variables, COUNT_OF(variables)};
    if (!(m->fields = arena_array(&m->arena, unsigned char, m->setup.right.count + 1)))
        return out_of_memory(m->arena.budget, err);
    for (size_t i = 0; i < m->setup.right.count; i++) {
        size_t field = column_of(known, m->setup.right.items[i]);
        m->fields[i] = (unsigned char)MIN(field, FIELD_UNBOUND);
    }
    var_id graph = m->setup.graph_variable;
    m->graph_result = graph ? column_of(known, graph) : FIELD_GRAPH;
    return TRIVET_OK;
}

static trivet_status
prepare_search(shortest_matcher *m, const table_call *call, trivet_error *err)
{
    const shortest_request *wanted = call->state;
    TRY(assign_fields(m, wanted, err));
    shortest_rules rules = {.max_length = wanted->max_length, .all = wanted->all};
    TRY(edge_choice_list_moves(&wanted->edges, m->setup.settings->terms, &m->arena, &rules.moves,
                               &rules.move_count, err));
    task_rules tasks = {.first_moves[SIDE_FROM] = rules.moves,
                        .first_move_counts[SIDE_FROM] = rules.move_count,
                        .needs_both_ends = true};
    for (path_side side = 0; side < SIDE_COUNT; side++) {
        matcher_input end;
        TRY(matcher_input_open(&m->setup, call, wanted->ends[side], &end, err));
        tasks.ends[side] = (path_end){wanted->ends[side].variable, end.constant};
    }
    TRY(task_source_open(&m->setup, &tasks, &m->source, err));
    return shortest_search_open(&m->setup, &rules, &m->search, err);
}

static trivet_status
shortest_open(const table_call *call, const matcher_setup *setup, matcher **out, trivet_error *err)
{
    budget *b = setup->settings->budget;
    shortest_matcher *m = mem_alloc(b, sizeof *m);
    if (!m)
        return out_of_memory(b, err);
    *m = (shortest_matcher){
        .base = {.start = shortest_start, .next = shortest_next, .close = shortest_close},
        .setup = *setup,
        .arena.budget = b,
    };
    *out = &m->base;
    return prepare_search(m, call, err);
}

static trivet_status
shortest_bind(table_call *call, table_binder *binder, arena *a, trivet_error *err)
{
    shortest_request *wanted = arena_new(a, shortest_request);
    if (!wanted)
        return out_of_memory(a->budget, err);
    TRY(shortest_request_read(call->group, binder, a, wanted, err));
    for (path_side side = 0; side < SIDE_COUNT; side++)
        table_bind_input(binder, wanted->ends[side]);
    FOR_EACH (result, wanted->results, STEP_FIELD_COUNT)
        if (*result)
            *result = table_bind_output(binder, (slot){.variable = *result}, true);
    call->state = wanted;
    return TRIVET_OK;
}

/* No statistic tells how far apart two nodes are, so this assumes one short path. */
static trivet_status
shortest_estimate(const table_call *call, txn *snapshot, var_list bound, table_estimate *out,
                  trivet_error *err)
{
    (void)call, (void)snapshot, (void)bound, (void)err;
    *out = (table_estimate){.rows = 4, .cost = 100e3};
    return TRIVET_OK;
}

static const table_function shortest_path = {
    .name = "shortest path",
    .is_service = true,
    .reads_graph = true,
    .bind = shortest_bind,
    .estimate = shortest_estimate,
    .open = shortest_open,
};

const function_definition shortest_path_functions[] = {
    {FUNCTION_IRI(SHORTEST_PATH_SERVICE), .table = &shortest_path},
    END_OF_FUNCTIONS,
};
