/* Opening a DB or a SOURCE. */
#include "cli/source.h"

#include "base/machine.h"
#include "cli/terminal.h"

static trivet_status
open_with_options(const char *path, const trivet_store_options *options, trivet_store **out,
                  trivet_error *err)
{
    TRY(trivet_store_open(path, options, out, err));
    trivet_status status = trivet_store_set_jsonld(*out, &jsonld_options, err);
    if (status != TRIVET_OK) {
        trivet_store_abandon(*out);
        *out = NULL;
    }
    return status;
}

static void
say_waiting(void *context)
{
    (void)context;
    say("trivet: waiting for another writer to finish");
}

static trivet_path_kind
classify(const char *path)
{
    return strcmp(path, "-") == 0 ? TRIVET_PATH_NAMED_RDF : trivet_classify_path(path);
}

trivet_status
open_database(const char *path, trivet_store_options options, trivet_store **out, trivet_error *err)
{
    *out = NULL;
    if (classify(path) == TRIVET_PATH_NAMED_RDF)
        return error_set(err, TRIVET_INVALID,
                         "%.200s is not a Trivet store but the name of an RDF file; to make a "
                         "store of it: trivet load DB %.200s",
                         path, path);
    options.on_wait = say_waiting;
    return open_with_options(path, &options, out, err);
}

trivet_status
open_source_into(trivet_strings paths, trivet_input template, trivet_load_options loading,
                 unsigned flags, trivet_store_options options, trivet_store **out,
                 trivet_error *err)
{
    if (paths.count == 1 && classify(paths.items[0]) == TRIVET_PATH_STORE)
        return open_database(paths.items[0], options, out, err);

    TRY(open_with_options(NULL, &options, out, err));
    trivet_status status =
        load_files(*out, paths, template, loading, flags, &(load_totals){0}, err);
    if (status != TRIVET_OK) {
        trivet_store_close(*out);
        *out = NULL;
    }
    return status;
}

trivet_status
open_source(const char *path, const char *base, trivet_store_options options, trivet_store **out,
            bool *temporary, trivet_error *err)
{
    if (temporary)
        *temporary = classify(path) != TRIVET_PATH_STORE;
    trivet_load_options loading = {.memory = MIN(options.memory, default_load_memory())};
    return open_source_into((trivet_strings){&path, 1}, (trivet_input){.base = base}, loading, 0,
                            options, out, err);
}

void
hint_at_named_graphs(trivet_store *store)
{
    trivet_store_stats stats;
    trivet_error ignored; /* The next use of the store will report the same error. */
    if (trivet_store_get_stats(store, &stats, &ignored) == TRIVET_OK && !stats.default_triples &&
        stats.named_quads)
        say("trivet: the default graph is empty, and the data is in named graphs; query with "
            "GRAPH ?g { ... } or --union-default-graph");
}
