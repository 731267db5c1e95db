/* Takes a query from algebra to batches: rewrites it, plans it, chooses the mode, and opens the
 * operators. */
#include <assert.h>

#include "sparql/algebra/inspect.h"
#include "sparql/exec/evaluation.h"
#include "sparql/exec/expr/regex_check.h"
#include "sparql/exec/path/path_index.h"
#include "sparql/exec/prepared.h"
#include "sparql/exec/workers.h"
#include "sparql/plan/costs.h"

/* A plan with very many columns gets shorter batches, so that its buffers stay within this. */
enum { BUFFER_BYTES = 16 << 20, MIN_BATCH = 8 };
/* A prepared plan is for little work. Short batches have buffers that are quick to set up. */
enum { PREPARED_BATCH = 64 };

/* What the rewriter and the planner ask of the executor */

static trivet_status
intern_constant(void *context, const term *t, term_id *out, trivet_error *err)
{
    return query_terms_intern(((solutions *)context)->run.settings.terms, t, out, err);
}

static trivet_status
evaluate_constant(void *context, const expr *constant, const term **out, trivet_error *err)
{
    solutions *s = context;
    expr_program *program = NULL;
    term_reader *reader = NULL;
    term_id id = ID_NONE;
    term value;
    trivet_status status =
        expr_compile(&s->run.expressions, constant, (var_list){0}, &program, err);
    if (status == TRIVET_OK)
        status = expr_evaluate(program, &(batch){.count = 1}, false, &id, err);
    if (status == TRIVET_OK && id != ID_NONE &&
        (status = term_reader_open(s->run.settings.terms, &reader, err)) == TRIVET_OK &&
        (status = term_reader_read(reader, &id, 1, &value, err)) == TRIVET_OK)
        *out = term_copy(&s->arena, &value);
    term_reader_close(reader);
    expr_program_free(program);
    return status;
}

/* Planning */

static trivet_status
build_arrays(solutions *s, trivet_error *err)
{
    const eval_settings *settings = &s->run.settings;
    TRY(adjacency_view_build(settings->adjacency, settings->txn, settings->watch, &s->own_arrays,
                             err));
    s->run.arrays = s->own_arrays;
    return TRIVET_OK;
}

/* In the automatic mode, builds the arrays if this one query would repay it. */
static trivet_status
search_with_arrays_if_cheaper(solutions *s, plan_settings *how, relation *root, double goal,
                              plan **best, trivet_error *err)
{
    const eval_settings *settings = &s->run.settings;
    double building = adjacency_build_cost(settings->adjacency, settings->txn);
    if ((*best)->cost <= building)
        return TRIVET_OK;
    plan *expanding;
    how->may_expand = true;
    TRY(plan_search(how, root, goal, &expanding, err));
    if (expanding->cost + building >= (*best)->cost)
        return TRIVET_OK;
    trivet_status status = build_arrays(s, err);
    if (status == TRIVET_OK)
        *best = expanding;
    return status == TRIVET_NO_MEMORY ? TRIVET_OK : status;
}

static trivet_status
make_plan(solutions *s, arena *a, const algebra *pattern, slot graph, var_list columns, double goal,
          trivet_error *err)
{
    execution *run = &s->run;
    const eval_settings *settings = &run->settings;
    run->expressions.batch_size = 1; /* For constants. */
    rewriter rewriting = {
        .arena = a,
        .variables = &run->variables,
        .bindings = settings->bindings,
        .binding_count = run->binding_count,
        .parameters = run->parameters,
        .user_bound = run->outermost->parameters,
        .optimize = !settings->no_optimizing,
        .no_rules = settings->no_inference,
        .evaluate = evaluate_constant,
        .functions = run->request->functions,
        .context = s,
    };
    relation *root;
    TRY(rewrite_pattern(&rewriting, pattern, graph, &root, err));

    plan_settings how = {
        .arena = a,
        .variables = &run->variables,
        .txn = settings->txn,
        .watch = settings->watch,
        .dataset = run->dataset,
        .intern = intern_constant,
        .context = s,
        .indexers = function_registry_indexers(run->request->functions),
        .join = settings->join,
        .may_expand = run->arrays != NULL,
        .must_expand = settings->mode == TRIVET_MODE_NATIVE,
        .always_parallel = settings->always_parallel,
        .shuffle = settings->shuffle,
        .threads = settings->threads,
        .spill_bytes = eval_spill_bytes(&run->settings),
        .cost_max =
            settings->batches_expected ? (double)settings->batches_expected * COST_BATCH : INFINITY,
    };
    plan *best;
    TRY(plan_search(&how, root, goal, &best, err));
    if (settings->mode == TRIVET_MODE_AUTO && !run->arrays && settings->adjacency)
        TRY(search_with_arrays_if_cheaper(s, &how, root, goal, &best, err));
    return plan_finish(&how, best, columns, settings->intern_all, &s->plan, err);
}

/* Opening */

static trivet_status
map_output(solutions *s, var_list columns, trivet_error *err)
{
    execution *run = &s->run;
    s->width = columns.count;
    s->sources = arena_array(&s->arena, size_t, columns.count);
    s->constants = arena_array(&s->arena, term_id *, columns.count);
    s->output.columns = arena_array(&s->arena, term_id *, columns.count);
    for (size_t i = 0; i < columns.count && !s->arena.failed; i++) {
        var_id variable = columns.items[i];
        s->sources[i] = column_in_set(s->plan.root->columns, variable);
        const term *bound = execution_binding(run, variable);
        if (!bound || !(s->constants[i] = arena_array(&s->arena, term_id, run->batch_size)))
            continue;
        term_id id;
        TRY(intern_constant(s, bound, &id, err));
        for (size_t row = 0; row < run->batch_size; row++)
            s->constants[i][row] = id;
    }
    return s->arena.failed ? out_of_memory(s->arena.budget, err) : TRIVET_OK;
}

static trivet_status
open_operators(solutions *s, var_list columns, trivet_error *err)
{
    execution *run = &s->run;
    size_t buffers = MIN(BUFFER_BYTES, budget_available(s->arena.budget) / 8);
    size_t fitting = buffers / sizeof(term_id) / (s->plan.columns + s->plan.nodes);
    run->batch_size = run->expressions.batch_size = MIN(MAX(fitting, MIN_BATCH), run->batch_size);
    run->nodes = arena_array(&s->arena, node_state, s->plan.nodes);
    TRY(map_output(s, columns, err));
    return op_open((op_context){.run = run}, s->plan.root, &s->root, err);
}

static trivet_status
start(solutions *s, const algebra *pattern, slot graph, var_list columns, double goal,
      trivet_error *err)
{
    TRY(make_plan(s, &s->arena, pattern, graph, columns, goal, err));
    return open_operators(s, columns, err);
}

static trivet_status
choose_arrays(solutions *s, trivet_error *err)
{
    eval_settings *settings = &s->run.settings;
    if (!settings->adjacency || txn_is_writing(settings->txn) || settings->join != TRIVET_JOIN_AUTO)
        settings->mode = TRIVET_MODE_RELATIONAL;
    if (settings->mode == TRIVET_MODE_RELATIONAL)
        return TRIVET_OK;
    s->run.arrays = s->own_arrays = adjacency_view_if_ready(settings->adjacency, settings->txn);
    return settings->mode == TRIVET_MODE_NATIVE && !s->run.arrays ? build_arrays(s, err)
                                                                  : TRIVET_OK;
}

static trivet_status
finish_opening(solutions *s, trivet_status status, solutions **out)
{
    if (status != TRIVET_OK)
        solutions_close(s);
    *out = status == TRIVET_OK ? s : NULL;
    return status;
}

trivet_status
solutions_check(const request *r, const algebra *pattern, const eval_settings *settings,
                trivet_error *err)
{
    TRY(check_function_names(r, pattern, settings->txn, err));
    return regex_check_constants(pattern, settings, err);
}

/* Sets *out as soon as there is something to close. */
static trivet_status
new_outermost(const request *r, const eval_settings *settings, solutions **out, trivet_error *err)
{
    solutions *s = *out = mem_calloc(settings->budget, 1, sizeof *s);
    if (!s)
        return out_of_memory(settings->budget, err);
    s->arena.budget = settings->budget;
    s->run = (execution){
        .outermost = &s->run,
        .settings = *settings,
        .request = r,
        .variables.table = r->variables,
        .binding_count = settings->bindings ? r->variables.count : 0,
        .expressions = {.terms = settings->terms,
                        .budget = settings->budget,
                        .watch = settings->watch},
        .batch_size = settings->batch_size ? MIN(settings->batch_size, BATCH_MAX) : BATCH_MAX,
    };
    clock_gettime(CLOCK_REALTIME, &s->run.expressions.now);
    for (var_id variable = 1; variable < s->run.binding_count; variable++)
        if (execution_binding(&s->run, variable))
            s->run.parameters = var_set_with(&s->arena, s->run.parameters, variable);

    s->run.path_indexes = s->own_path_indexes = path_indexes_new(settings->budget);
    s->run.shared_values = shared_values_new(settings->budget);
    if (!s->run.path_indexes || !s->run.shared_values)
        return out_of_memory(settings->budget, err);
    TRY(dataset_resolve(settings, &s->arena, &s->run.dataset, err));
    return choose_arrays(s, err);
}

trivet_status
solutions_open(const request *r, const algebra *pattern, var_list columns,
               const eval_settings *settings, solutions **out, trivet_error *err)
{
    solutions *s = *out = NULL;
    TRY(solutions_check(r, pattern, settings, err));
    trivet_status status = new_outermost(r, settings, &s, err);
    if (status == TRIVET_OK)
        status = start(s, pattern, (slot){0}, columns, INFINITY, err);
    return finish_opening(s, status, out);
}

trivet_status
solutions_prepare(const request *r, const algebra *pattern, var_list columns,
                  const eval_settings *settings, arena *a, prepared_plan *out, trivet_error *err)
{
    solutions *s;
    trivet_status status = new_outermost(r, settings, &s, err);
    if (status == TRIVET_OK) {
        status = make_plan(s, a, pattern, (slot){0}, columns, INFINITY, err);
        *out = (prepared_plan){r, s->plan, s->run.variables.table, columns};
    }
    solutions_close(s);
    return status;
}

static solutions *
new_nested(const execution *outer)
{
    solutions *s = mem_calloc(outer->settings.budget, 1, sizeof *s);
    if (s) {
        s->arena.budget = outer->settings.budget;
        s->run = *outer;
        s->run.nodes = NULL;
        s->run.variables.capacity = 0;
        s->run.settings.adjacency = NULL;
        s->run.settings.intern_all = true;
    }
    return s;
}

trivet_status
solutions_open_nested(const execution *outer, const relation *per_row, const term *const *bindings,
                      var_list columns, double goal, solutions **out, trivet_error *err)
{
    solutions *s = new_nested(outer);
    if (!s)
        return out_of_memory(outer->settings.budget, err);
    s->run.binding_count = outer->variables.table.count;
    for (size_t i = 0; per_row->binds_parameters && i < per_row->required.count; i++)
        if (bindings[per_row->required.items[i]])
            s->run.parameters =
                var_set_with(&s->arena, s->run.parameters, per_row->required.items[i]);

    eval_settings *settings = &s->run.settings;
    settings->bindings = bindings;
    settings->threads = 1;
    return finish_opening(
        s, start(s, per_row->source, per_row->pattern.at[GRAPH], columns, goal, err), out);
}

trivet_status
matcher_open_subquery(const matcher_setup *setup, const algebra *pattern, const graph_scope *active,
                      var_list columns, solutions **out, trivet_error *err)
{
    const execution *outer = setup->query;
    *out = NULL;
    TRY(check_function_names(outer->request, pattern, outer->settings.txn, err));
    TRY(regex_check_constants(pattern, &outer->settings, err));
    solutions *s = new_nested(outer);
    if (!s)
        return out_of_memory(outer->settings.budget, err);
    s->run.dataset.defaults = *active;
    return finish_opening(s, start(s, pattern, (slot){0}, columns, INFINITY, err), out);
}

trivet_status
solutions_next(solutions *s, const batch **out, trivet_error *err)
{
    const batch *rows;
    do
        TRY(op_next(s->root, &rows, err));
    while (!rows->count);
    for (size_t i = 0; i < s->width; i++)
        s->output.columns[i] =
            s->constants[i] ? s->constants[i] : batch_column(rows, s->sources[i]);
    assert(rows->count <= BATCH_MAX);
    s->output.count = rows->count;
    *out = &s->output;
    return TRIVET_OK;
}

static trivet_status
visit_batches(solutions *s, batch_visitor visit, void *context, trivet_error *err)
{
    const batch *rows;
    trivet_status status;
    while ((status = solutions_next(s, &rows, err)) == TRIVET_OK)
        TRY(visit(context, rows, err));
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

trivet_status
solutions_visit(const request *r, const algebra *pattern, var_list columns,
                const eval_settings *settings, batch_visitor visit, void *context,
                trivet_error *err)
{
    solutions *s;
    TRY(solutions_open(r, pattern, columns, settings, &s, err));
    trivet_status status = visit_batches(s, visit, context, err);
    solutions_close(s);
    return status;
}

trivet_status
solutions_visit_prepared(const prepared_plan *prepared, const inline_data *rows,
                         const eval_settings *settings, batch_visitor visit, void *context,
                         trivet_error *err)
{
    solutions *s;
    trivet_status status = new_outermost(prepared->request, settings, &s, err);
    if (status == TRIVET_OK) {
        s->plan = prepared->plan;
        s->run.variables.table = prepared->variables;
        s->run.parameter_rows = rows;
        s->run.batch_size = MIN(s->run.batch_size, PREPARED_BATCH);
        status = open_operators(s, prepared->columns, err);
    }
    if (status == TRIVET_OK)
        status = visit_batches(s, visit, context, err);
    solutions_close(s);
    return status;
}

bool
solutions_are_transient(const solutions *s)
{
    return s->plan.has_transients;
}

const graph_scope *
solutions_default_graph(const solutions *s)
{
    return &s->run.dataset.defaults;
}

void
solutions_close(solutions *s)
{
    if (!s)
        return;
    op_close(s->root);
    for (unsigned i = 0; s->run.nodes && i < s->plan.nodes; i++)
        node_state_free(&s->run.nodes[i]);
    path_indexes_free(s->own_path_indexes);
    if (s->run.outermost == &s->run)
        shared_values_free(s->run.shared_values);
    if (s->own_arrays)
        adjacency_view_release(s->own_arrays);
    arena_free(&s->arena);
    mem_free(s);
}
