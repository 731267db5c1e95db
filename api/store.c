/* Opening a store, and asking it about itself. */
#include "api/functions.h"
#include "api/private.h"
#include "api/store_modules.h"
#include "base/machine.h"
#include "base/parallel.h"
#include "sparql/algebra/graph_alias.h"
#include "store/dictionary/dictionary.h"
#include "store/tree/cursor.h"

trivet_status
trivet_store_open(const char *file, const trivet_store_options *options, trivet_store **out,
                  trivet_error *err)
{
    trivet_store_options given = options ? *options : (trivet_store_options){0};
    *out = NULL;
    trivet_store *s = mem_calloc(NULL, 1, sizeof *s);
    if (!s)
        return out_of_memory(NULL, err);
    s->budget.limit = given.memory ? given.memory : default_store_memory();
    s->cores = parallel_cores();
    s->is_temporary = !file;
    s->functions = &built_in_functions;
    store_options inner = {
        .access = file ? given.access : TRIVET_CREATE,
        .budget = &s->budget,
        .cache_bytes = s->budget.limit / 4,
        .on_wait = given.on_wait,
        .context = given.context,
    };
    trivet_status status = store_open_standard(file, &inner, &s->store, err);
    write_queue_init(&s->updates, s->store, given.on_wait, given.context);
    if (status == TRIVET_OK)
        status = adjacency_open(s->store, &s->budget, given.long_lived, &s->adjacency, err);
    if (status == TRIVET_OK)
        *out = s;
    else
        trivet_store_abandon(s);
    return status;
}

static void
close_with(trivet_store *s, void (*close_store)(store *))
{
    if (!s)
        return;
    adjacency_close(s->adjacency);
    close_store(s->store);
    own_functions_free(s);
    arena_free(&s->jsonld_text);
    mem_free(s);
}

void
trivet_store_close(trivet_store *s)
{
    close_with(s, store_close);
}

void
trivet_store_abandon(trivet_store *s)
{
    close_with(s, store_discard_if_new);
}

/* Takes away the predicates that only rules see. */
static trivet_status
subtract_auxiliary_predicates(txn *t, uint64_t *predicates, trivet_error *err)
{
    static const term_id graphs[] = {GRAPH_AUXILIARY, GRAPH_LATER_AUXILIARY};
    cursor *c;
    TRY(cursor_open(txn_order(t, ORDER_PSO),
                    &(graph_scope){SCOPE_LISTED, graphs, .count = COUNT_OF(graphs)}, NULL, &c,
                    err));
    key_range rest = key_range_of_prefix(NULL, 0);
    trivet_status status = TRIVET_OK;
    for (size_t found = 1; status == TRIVET_OK && found; rest.low.column[0]++) {
        if ((status = cursor_range(c, &rest, err)) == TRIVET_OK)
            status = cursor_read(c, (term_id *[KEY_WIDTH]){rest.low.column}, 1, &found, err);
        *predicates -= found;
    }
    cursor_close(c);
    return status;
}

trivet_status
trivet_store_get_stats(trivet_store *s, trivet_store_stats *out, trivet_error *err)
{
    txn *t;
    TRY(txn_begin_read(s->store, &t, err));
    store_totals totals = catalog_totals(t);
    *out = (trivet_store_stats){
        .default_triples = totals.default_triples,
        .named_quads = totals.named_quads,
        .named_graphs = totals.named_graphs,
        .predicates = totals.predicates,
        .commit = txn_snapshot(t).commit,
        .memory_used = atomic_load(&s->budget.used),
        .adjacency_bytes = adjacency_bytes(s->adjacency),
    };
    for (id_tag tag = TAG_IRI; tag <= TAG_OTHER; tag++)
        out->terms += dictionary_count(txn_dictionary(t), tag);
    store_file_sizes(s->store, &out->file_bytes, &out->wal_bytes);
    trivet_status status =
        totals.auxiliary ? subtract_auxiliary_predicates(t, &out->predicates, err) : TRIVET_OK;
    txn_free(t);
    return status;
}

bool
trivet_store_get_traffic(trivet_store *s, trivet_traffic *out)
{
    return store_traffic(s->store, out);
}

void
trivet_store_set_staleness(trivet_store *s, double seconds)
{
    store_set_staleness(s->store, seconds);
}

trivet_status
find_named_graph(txn *t, const char *name, term_id *out, trivet_error *err)
{
    term iri = term_iri(span_of(name));
    TRY(require_iri(iri.text, "the graph", err));
    TRY(dictionary_find(txn_dictionary(t), &iri, out, err));
    bool exists = false;
    uint64_t quads;
    if (*out != ID_NONE)
        TRY(catalog_graph(t, *out, &exists, &quads, err));
    if (!exists)
        *out = ID_NONE;
    return TRIVET_OK;
}

trivet_status
trivet_store_has_graph(trivet_store *s, trivet_txn *within, const char *graph, bool *out,
                       trivet_error *err)
{
    txn_use use;
    term_id id = ID_NONE;
    TRY(txn_use_for_reading(s, within, &use, err));
    term name = term_iri(span_of(graph));
    trivet_status status = find_named_graph(use.txn, graph, &id, err);
    txn_use_end_reading(&use);
    *out = id != ID_NONE || graph_alias_spelled(&name) != ALIAS_NONE;
    return status;
}
