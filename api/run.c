/* Turns a caller's options into the engine's settings, and runs updates. */
#include "api/functions.h"
#include "api/reasoning.h"
#include "sparql/update/update.h"

trivet_status
copy_graph_names(arena *a, trivet_strings names, const term ***out, trivet_error *err)
{
    const term **graphs = *out = arena_array(a, const term *, names.count);
    if (!graphs)
        return out_of_memory(a->budget, err);
    for (size_t i = 0; i < names.count; i++) {
        term iri = term_iri(span_of(names.items[i]));
        TRY(require_iri(iri.text, "a graph of the dataset", err));
        if (!(graphs[i] = term_copy(a, &iri)))
            return out_of_memory(a->budget, err);
    }
    return TRIVET_OK;
}

static trivet_status
copy_dataset(request_run *r, const trivet_run_options *options, trivet_error *err)
{
    dataset_clause *dataset = &r->settings.dataset;
    *dataset = (dataset_clause){.default_count = options->default_graphs.count,
                                .named_count = options->named_graphs.count};
    TRY(copy_graph_names(&r->arena, options->default_graphs, &dataset->defaults, err));
    return copy_graph_names(&r->arena, options->named_graphs, &dataset->named, err);
}

static trivet_status
copy_remotes(request_run *r, trivet_strings urls, trivet_error *err)
{
    const char **copies = arena_array(&r->arena, const char *, urls.count);
    if (!copies)
        return out_of_memory(&r->budget, err);
    for (size_t i = 0; i < urls.count; i++)
        if (!(copies[i] = arena_span(&r->arena, span_of(urls.items[i])).data))
            return out_of_memory(&r->budget, err);
    r->settings.remote.allowed = (trivet_strings){copies, urls.count};
    return TRIVET_OK;
}

static trivet_status
copy_bindings(request_run *r, const trivet_statement *statement, trivet_error *err)
{
    size_t count = statement->shared->request->variables.count;
    const term **copies = arena_array(&r->arena, const term *, count);
    if (!copies)
        return out_of_memory(&r->budget, err);
    for (size_t i = 0; i < count; i++)
        if (statement->bindings[i] && !(copies[i] = term_copy(&r->arena, statement->bindings[i])))
            return out_of_memory(&r->budget, err);
    r->settings.bindings = copies;
    return TRIVET_OK;
}

trivet_status
request_run_start(request_run *r, trivet_store *s, const trivet_statement *statement,
                  const trivet_run_options *options, trivet_error *err)
{
    *r = (request_run){
        .budget = {.limit = options->memory, .parent = &s->budget},
        .arena.budget = &r->budget,
        .watch = {.interrupt = options->interrupt, .limit = options->timeout},
        .settings =
            {
                .adjacency = s->adjacency,
                .budget = &r->budget,
                .watch = &r->watch,
                .mode = options->join == TRIVET_JOIN_AUTO ? options->mode : TRIVET_MODE_RELATIONAL,
                .join = options->join,
                .threads = options->threads ? options->threads : s->cores,
                .profile = options->profile,
                .remote = {.any = options->allow_any_remote, .files = options->allow_files},
                .jsonld = &s->jsonld,
                .union_default_graph = options->union_default_graph,
                .no_inference = statement && statement->no_inference,
            },
    };
    watch_resume(&r->watch);
    if ((unsigned)options->mode > TRIVET_MODE_NATIVE || (unsigned)options->join > TRIVET_JOIN_HASH)
        return error_set(err, TRIVET_INVALID, "there is no such mode or join method");
    if (statement)
        TRY(own_functions_check(s, statement->shared->request, err));
    if (options->default_graphs.count || options->named_graphs.count)
        TRY(copy_dataset(r, options, err));
    else if (statement)
        r->settings.dataset = statement->shared->request->query.dataset;
    if (options->allowed_remotes.count)
        TRY(copy_remotes(r, options->allowed_remotes, err));
    return statement && statement->bindings ? copy_bindings(r, statement, err) : TRIVET_OK;
}

void
request_run_free(request_run *r)
{
    arena_free(&r->arena);
}

typedef struct {
    request_run *run;
    const request *update;
    trivet_changes *changes;
    reasoning_notes *notes; /* NULL if no one wants them. */
} update_job;

static trivet_status
catch_up(void *context, trivet_error *err)
{
    return reasoner_catch_up(context, err);
}

static trivet_status
note_deletions(void *context, const quad *quads, size_t count, trivet_error *err)
{
    return reasoner_note_deletions(context, quads, count, err);
}

static trivet_status
run_update(void *context, txn *t, const watch *w, trivet_error *err)
{
    const update_job *job = context;
    eval_settings settings = job->run->settings;
    settings.txn = t;
    settings.watch = w;
    reasoner *r;
    TRY(reasoner_open(&settings, &built_in_functions, &r, err));
    update_observer observer = {catch_up, note_deletions, r};
    trivet_status status =
        update_run(job->update, &settings, r ? &observer : NULL, job->changes, err);
    return reasoning_end_write(r, &settings, status, job->notes, err);
}

static trivet_status
apply_update(update_job *job, trivet_store *s, trivet_txn *within, trivet_error *err)
{
    const watch *w = &job->run->watch;
    if (!within && update_is_repeatable(job->update)) {
        bool led;
        TRY(write_queue_commit(&s->updates, run_update, job, w, &led, err));
        if (led)
            adjacency_catch_up(s->adjacency);
        return TRIVET_OK;
    }
    txn_use use;
    TRY(txn_use_for_writing(s, within, w, &use, err));
    trivet_status status = run_update(job, use.txn, w, err);
    if (status == TRIVET_OK)
        status = txn_apply_deferred(use.txn, err);
    return txn_use_end_writing(&use, status, err);
}

trivet_status
trivet_update_with(trivet_store *s, const trivet_statement *statement,
                   const trivet_run_options *options,
                   void (*on_note)(void *context, const trivet_error *note), void *context,
                   trivet_changes *changes, trivet_error *err)
{
    reasoning_notes notes;
    trivet_run_options given = options ? *options : (trivet_run_options){0};
    trivet_changes made = {0};
    request_run r;
    trivet_status status = request_run_start(&r, s, statement, &given, err);
    if (status == TRIVET_OK && trivet_statement_form(statement) != TRIVET_UPDATE)
        status = error_set(err, TRIVET_INVALID, "this is a query, not an update");
    if (status == TRIVET_OK)
        status = apply_update(
            &(update_job){&r, statement->shared->request, &made, on_note ? &notes : NULL}, s,
            given.txn, err);
    request_run_free(&r);
    for (size_t i = 0; status == TRIVET_OK && on_note && i < notes.count; i++)
        on_note(context, &notes.items[i]);
    if (changes)
        *changes = status == TRIVET_OK ? made : (trivet_changes){0};
    return status;
}

trivet_status
trivet_update(trivet_store *s, const trivet_statement *statement, const trivet_run_options *options,
              trivet_changes *changes, trivet_error *err)
{
    return trivet_update_with(s, statement, options, NULL, NULL, changes, err);
}
