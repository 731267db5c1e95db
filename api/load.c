/* Loading files: adding them to graphs, or replacing those. */
#include "loaders/load.h"

#include "api/functions.h"
#include "api/reasoning.h"
#include "sparql/algebra/graph_alias.h"
#include "sparql/diff/replace.h"
#include "sparql/remote/contexts.h"
#include "store/dictionary/dictionary.h"

enum { LEAST_STAGING_MEMORY = 16 << 20 };

typedef struct {
    trivet_store *store;
    const trivet_input *inputs;
    size_t count;
    trivet_load_options options;
    watch watch;
    trivet_load_progress totals;
    trivet_changes changes;
    bool has_dropped;
    reasoning_notes notes;
} load_job;

static void
begin_phase(load_job *job, const char *phase)
{
    job->totals.phase = phase;
    if (job->options.on_progress)
        job->options.on_progress(job->options.context, &job->totals);
}

static trivet_status
choose_graph(load_job *job, txn *t, unsigned flags, trivet_error *err)
{
    const char **graph = &job->options.graph;
    if (flags & TRIVET_LOAD_GRAPH_PER_FILE) {
        if (*graph)
            return error_set(err, TRIVET_INVALID, "choose either a graph, or one for each file");
        FOR_EACH (input, job->inputs, job->count)
            if (!input->path || (input->use_fd && strcmp(input->path, "-") == 0))
                return error_set(err, TRIVET_INVALID,
                                 "input without a file's name cannot have a graph of its own");
        *graph = load_graph_per_file;
    } else if (*graph) {
        term name = term_iri(span_of(*graph));
        const term *target = &name;
        TRY(require_iri(name.text, "the graph", err));
        TRY(graph_alias_for_writing(t, &target, err));
        *graph = target ? *graph : NULL;
    }
    return TRIVET_OK;
}

static void
note_drop(void *context, const trivet_error *what)
{
    load_job *job = context;
    const trivet_jsonld_options *jsonld = &job->store->jsonld;
    job->has_dropped = true;
    if (job->options.on_skip)
        job->options.on_skip(job->options.context, what);
    else if (jsonld->on_dropped)
        jsonld->on_dropped(jsonld->context, what);
}

static trivet_status
add_inputs(load_job *job, txn *t, trivet_error *err)
{
    context_rules rules = context_rules_of(&job->store->jsonld);
    jsonld_settings jsonld = context_rules_settings(&rules);
    jsonld.on_dropped = note_drop;
    jsonld.on_dropped_context = job;
    return load_inputs(t, job->inputs, job->count, &job->options, &jsonld, &job->watch,
                       &job->totals, err);
}

static bool
has_left_out(const load_job *job)
{
    return job->has_dropped || job->totals.skipped;
}

/* The transaction is that of a temporary store. */
static trivet_status
stage_inputs(load_job *job, txn *t, trivet_error *err)
{
    const char *graph = job->options.graph;
    TRY(add_inputs(job, t, err));
    /* Any JSON is valid JSON-LD, so a wrong file would otherwise empty the graph. */
    if (!job->totals.read && has_left_out(job))
        return error_set(err, TRIVET_INVALID,
                         "all of the input was left out, so nothing is replaced");
    if (graph && graph != load_graph_per_file) { /* Even if every statement names another. */
        term name = term_iri(span_of(graph));
        term_id id;
        TRY(dictionary_intern(txn_dictionary(t), &name, &id, err));
        TRY(catalog_create_graph(t, id, err));
    }
    return txn_commit(t, err);
}

static trivet_status
replace_by_staged(load_job *job, txn *t, txn *staged, size_t memory, trivet_error *err)
{
    begin_phase(job, "comparing");
    budget b = {.limit = memory, .used = memory / 8}; /* By the temporary store's cache. */
    eval_settings settings = {.txn = t, .budget = &b, .watch = &job->watch};
    settings.threads = job->options.threads ? job->options.threads : job->store->cores;
    store_totals found = catalog_totals(staged);
    bool default_graph = !job->options.graph && (found.default_triples || !found.named_graphs);
    TRY(replace_graphs(&settings, staged, (replace_options){default_graph, has_left_out(job)},
                       &job->changes, err));
    job->totals.added = job->changes.added;
    return TRIVET_OK;
}

/* The inputs are loaded into a temporary store, and only its difference is written. */
static trivet_status
replace_inputs(load_job *job, txn *t, trivet_error *err)
{
    size_t memory = load_sizes_for(&job->options).memory;
    trivet_store *staging;
    trivet_store_options opening = {.memory = MAX(memory / 2, LEAST_STAGING_MEMORY)};
    TRY(trivet_store_open(NULL, &opening, &staging, err));
    txn *writing = NULL, *reading = NULL;
    trivet_status status = txn_begin_write(staging->store, &job->watch, &writing, err);
    if (status == TRIVET_OK)
        status = stage_inputs(job, writing, err);
    txn_free(writing);
    if (status == TRIVET_OK)
        status = txn_begin_read(staging->store, &reading, err);
    if (status == TRIVET_OK)
        status = replace_by_staged(job, t, reading, memory, err);
    txn_free(reading);
    trivet_store_close(staging);
    return status;
}

static trivet_status
run_load(load_job *job, txn *t, unsigned flags, trivet_error *err)
{
    if (flags & ~(unsigned)(TRIVET_LOAD_REPLACE | TRIVET_LOAD_GRAPH_PER_FILE))
        return error_set(err, TRIVET_INVALID, "a load has no flags %#x", flags);
    TRY(choose_graph(job, t, flags, err));
    store_totals stored = catalog_totals(t);
    if (flags & TRIVET_LOAD_REPLACE && job->count && (stored.default_triples || stored.named_quads))
        return replace_inputs(job, t, err);
    TRY(add_inputs(job, t, err));
    job->changes.added = job->totals.added;
    return TRIVET_OK;
}

static trivet_status
load_and_reason(load_job *job, txn *t, unsigned flags, trivet_error *err)
{
    TRY(run_load(job, t, flags, err));
    budget b = {.limit = load_sizes_for(&job->options).memory, .parent = &job->store->budget};
    eval_settings settings = {.txn = t, .budget = &b, .watch = &job->watch};
    settings.threads = job->options.threads ? job->options.threads : job->store->cores;
    reasoner *r;
    TRY(reasoner_open(&settings, &built_in_functions, &r, err));
    if (r)
        begin_phase(job, "reasoning");
    return reasoning_end_write(r, &settings, TRIVET_OK, job->options.on_skip ? &job->notes : NULL,
                               err);
}

trivet_status
trivet_load_with(trivet_store *s, const trivet_input *inputs, size_t count,
                 const trivet_load_options *options, unsigned flags, trivet_load_progress *totals,
                 trivet_changes *changes, trivet_error *err)
{
    load_job job = {s, inputs, count, .options = options ? *options : (trivet_load_options){0}};
    job.watch.interrupt = job.options.interrupt;
    txn_use use;
    trivet_status status = txn_use_for_writing(s, job.options.txn, &job.watch, &use, err);
    if (status == TRIVET_OK)
        status = txn_use_end_writing(&use, load_and_reason(&job, use.txn, flags, err), err);
    for (size_t i = 0; status == TRIVET_OK && i < job.notes.count; i++)
        job.options.on_skip(job.options.context, &job.notes.items[i]);
    if (totals)
        *totals = job.totals;
    if (changes)
        *changes = status == TRIVET_OK ? job.changes : (trivet_changes){0};
    return status;
}

trivet_status
trivet_load(trivet_store *s, const trivet_input *inputs, size_t count,
            const trivet_load_options *options, trivet_load_progress *totals, trivet_error *err)
{
    return trivet_load_with(s, inputs, count, options, 0, totals, NULL, err);
}
