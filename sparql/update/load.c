/* LOAD: fetch the document, then queue its quads if it is small, or hand it to the bulk loader. */
#include <unistd.h>

#include "loaders/load.h"
#include "rdf/iri.h"
#include "sparql/remote/contexts.h"
#include "sparql/remote/document.h"
#include "sparql/update/small_document.h"
#include "sparql/update/updater.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"

enum { LOADER_MEMORY = 1 << 30, SMALL_FILE = 2 << 20 };

/* A NULL name stands for the default graph. */
static trivet_status
create_graph(txn *t, const term *name, term_id *id, trivet_error *err)
{
    *id = ID_NONE;
    if (name)
        TRY(dictionary_intern(txn_dictionary(t), name, id, err));
    return catalog_create_graph(t, *id, err);
}

static trivet_status
load_document(const eval_settings *settings, const trivet_input *input,
              const jsonld_settings *jsonld, const term *graph, uint64_t *added, trivet_error *err)
{
    trivet_load_options options = {
        .graph = graph ? graph->text.data : NULL,
        .triples_only = graph != NULL,
        .memory = MIN(budget_available(settings->budget) / 2 + 1, LOADER_MEMORY),
        .threads = settings->threads,
        .on_skip = jsonld->on_dropped,
        .context = jsonld->on_dropped_context,
    };
    trivet_load_progress totals = {0};
    TRY(load_inputs(settings->txn, input, 1, &options, jsonld, settings->watch, &totals, err));
    *added = totals.added;
    term_id id;
    return create_graph(settings->txn, graph, &id, err);
}

static trivet_status
unless_silenced(const update_operation *op, trivet_status status)
{
    return status != TRIVET_OK && op->silent && silent_hides(status) ? TRIVET_OK : status;
}

static trivet_status
load_in_bulk(updater *u, const update_operation *op, const trivet_input *input,
             const jsonld_settings *jsonld, trivet_error *err)
{
    txn *t = u->settings->txn;
    uint64_t added = 0;
    TRY(updater_flush(u, err));
    TRY(txn_apply_deferred(t, err));
    if (op->silent)
        TRY(txn_savepoint(t, err));
    trivet_status status = load_document(u->settings, input, jsonld, op->to.iri, &added, err);
    TRY(unless_silenced(op, status));
    u->changes.added += status == TRIVET_OK ? added : 0;
    return op->silent ? txn_savepoint_end(t, status == TRIVET_OK, err) : TRIVET_OK;
}

static trivet_status
load_if_small(updater *u, const update_operation *op, const trivet_input *input,
              const jsonld_settings *jsonld, bool *loaded, trivet_error *err)
{
    small_document small = {.text.budget = u->settings->budget};
    trivet_status status = TRIVET_OK;
    term_id graph;
    *loaded = small_document_parse(&small, input, op->to.iri != NULL, jsonld, u->settings->watch);
    if (*loaded && (status = create_graph(u->settings->txn, op->to.iri, &graph, err)) == TRIVET_OK)
        status = small_document_store(&small, graph, &u->insertions, err);
    small_document_free(&small);
    return status;
}

static trivet_status
load_file(updater *u, const update_operation *op, const trivet_input *input,
          const jsonld_settings *jsonld, trivet_error *err)
{
    bool loaded = false;
    off_t size = lseek(input->fd, 0, SEEK_END);
    if (size <= SMALL_FILE && lseek(input->fd, 0, SEEK_SET) == 0)
        TRY(load_if_small(u, op, input, jsonld, &loaded, err));
    if (loaded)
        return TRIVET_OK;
    if (lseek(input->fd, 0, SEEK_SET) != 0)
        return unless_silenced(op, error_errno(err, "cannot read %s", input->path));
    return load_in_bulk(u, op, input, jsonld, err);
}

trivet_status
updater_load(updater *u, const update_operation *op, trivet_error *err)
{
    remote_document fetched;
    trivet_status status = remote_document_open(&fetched, op->from.iri->text, u->settings, err);
    context_rules rules = context_rules_of_run(u->settings);
    /* Only a local file may have its context in another. */
    rules.policy.files &= iri_is_file(op->from.iri->text);
    jsonld_settings jsonld = context_rules_settings(&rules);
    jsonld.context = fetched.context.size ? buffer_span(&fetched.context) : jsonld.context;
    status = status == TRIVET_OK ? load_file(u, op, &fetched.input, &jsonld, err)
                                 : unless_silenced(op, status);
    remote_document_close(&fetched);
    return status;
}
