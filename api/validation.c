/* Sets up a validation: where its shapes are, its prefixes, and the nodes that it is asked about.
 */
#include "api/functions.h"
#include "api/private.h"
#include "reasoning/reasoning.h"
#include "shacl/report.h"
#include "store/catalog.h"

typedef struct {
    request_run *run;
    const trivet_validate_options *options;
    report *report;
    txn_use other_store; /* Zeroed if the shapes are in the data's store. */
    eval_settings shapes;
    pair_list focus_nodes;
} validation;

/* A query takes a graph that is missing for an empty one, and that would conform. */
static trivet_status
require_graphs(const eval_settings *settings, trivet_error *err)
{
    for (size_t i = 0; i < settings->dataset.default_count; i++) {
        const term *name = settings->dataset.defaults[i];
        term_id graph;
        TRY(find_named_graph(settings->txn, name->text.data, &graph, err));
        if (graph == ID_NONE && graph_alias_spelled(name) == ALIAS_NONE)
            return error_set(err, TRIVET_NOT_FOUND, "there is no graph <%.*s>",
                             SPAN_ARGS(name->text));
    }
    return TRIVET_OK;
}

static trivet_status
open_shapes(validation *v, trivet_store *data, trivet_error *err)
{
    trivet_store *holder = v->options->shapes;
    trivet_strings graphs = v->options->shape_graphs;
    eval_settings *settings = &v->shapes;
    *settings = v->run->settings;
    settings->no_inference = true;
    if (holder || graphs.count) {
        settings->union_default_graph = true;
        settings->dataset = (dataset_clause){.default_count = graphs.count};
        TRY(copy_graph_names(&v->run->arena, graphs, &settings->dataset.defaults, err));
    }
    if (holder && holder != data) {
        TRY(txn_use_for_reading(holder, NULL, &v->other_store, err));
        settings->txn = v->other_store.txn;
        settings->adjacency = NULL;
        TRY(query_terms_open(settings->txn, settings->budget, &settings->terms, err));
    }
    return require_graphs(settings, err);
}

static void
add_prefix(void *context, span name, span iri, bool ambiguous)
{
    shape_set *shapes = context;
    if (!ambiguous && !prefix_map_add(shapes->prefixes, name, iri))
        shapes->arena->failed = true;
}

static trivet_status
gather_prefixes(validation *v, trivet_error *err)
{
    shape_set *shapes = &v->report->shapes;
    if (!(shapes->prefixes = prefix_map_new(&v->run->budget)))
        return out_of_memory(&v->run->budget, err);
    add_prefix(shapes, SPAN("sh"), SPAN(SH_NS), false);
    TRY(each_known_prefix(v->shapes.txn, add_prefix, shapes, err));
    shapes->own_prefixes = shapes->prefixes->names.count;
    TRY(each_known_prefix(v->run->settings.txn, add_prefix, shapes, err));
    return shapes->arena->failed ? out_of_memory(&v->run->budget, err) : TRIVET_OK;
}

typedef struct {
    span written, iri;
    arena *arena;
} name_expansion;

static void
expand_by_prefix(void *context, span name, span iri, bool ambiguous)
{
    name_expansion *e = context;
    span rest = e->written;
    if (!ambiguous && !e->iri.data && rest.size > name.size && rest.data[name.size] == ':' &&
        span_starts_with(rest, name) && rest.data[name.size + 1] != '/')
        e->iri =
            arena_join(e->arena, iri, (span){rest.data + name.size + 1, rest.size - name.size - 1});
}

static trivet_status
add_focus_node(validation *v, const char *written, trivet_error *err)
{
    name_expansion e = {span_of(written), .arena = &v->run->arena};
    TRY(watch_check(&v->run->watch, err));
    TRY(each_known_prefix(v->run->settings.txn, expand_by_prefix, &e, err));
    TRY(each_known_prefix(v->shapes.txn, expand_by_prefix, &e, err));
    if (e.arena->failed)
        return out_of_memory(e.arena->budget, err);
    term iri = term_iri(e.iri.data ? e.iri : e.written);
    term_id id;
    TRY(require_iri(iri.text, "a focus node", err));
    TRY(query_terms_intern(v->run->settings.terms, &iri, &id, err));
    return pair_list_add(&v->focus_nodes, &id, NULL, 1, err);
}

/* A triple that a named graph asserts is no conclusion, even if it follows. */
static trivet_status
warn_of_unread_premises(validation *v, trivet_error *err)
{
    const eval_settings *data = &v->run->settings;
    if (data->no_inference || data->union_default_graph || data->dataset.default_count ||
        !catalog_totals(data->txn).named_quads)
        return TRIVET_OK;
    reasoner *r;
    TRY(reasoner_open(data, &built_in_functions, &r, err));
    if (r && reasoner_rules(r)->all_graphs)
        shape_set_warn(&v->report->shapes,
                       "the rules read all graphs, but what a named graph asserts was not "
                       "validated; --union-default-graph includes it");
    reasoner_close(r);
    return TRIVET_OK;
}

static trivet_status
validate(validation *v, trivet_store *s, trivet_error *err)
{
    const eval_settings *data = &v->run->settings;
    trivet_strings asked = v->options->focus_nodes;
    node_set only;
    TRY(open_shapes(v, s, err));
    TRY(require_graphs(data, err));
    TRY(gather_prefixes(v, err));
    for (size_t i = 0; i < asked.count; i++)
        TRY(add_focus_node(v, asked.items[i], err));
    TRY(pair_list_take_keys(&v->focus_nodes, &v->run->arena, &only, err));
    TRY(shape_set_read(&v->report->shapes, &v->shapes, data, err));
    if (v->other_store.txn || v->options->shape_graphs.count)
        TRY(report_warn_of_data(v->report, err));
    TRY(warn_of_unread_premises(v, err));
    return report_validate(v->report, asked.count ? &only : NULL, err);
}

trivet_status
validation_run(trivet_store *s, request_run *run, const trivet_validate_options *options,
               report **out, trivet_error *err)
{
    report *r = *out = arena_new(&run->arena, report);
    if (!r)
        return out_of_memory(&run->budget, err);
    run->settings.intern_all = true;
    run->settings.no_inference = options->no_inference;
    *r = (report){&run->settings, .shapes = {&run->arena, .functions = atomic_load(&s->functions),
                                             .options = options}};
    validation v = {run, options, r, .focus_nodes.budget = &run->budget};
    trivet_status status = validate(&v, s, err);
    if (v.shapes.terms != run->settings.terms)
        query_terms_close(v.shapes.terms);
    txn_use_end_reading(&v.other_store);
    pair_list_free(&v.focus_nodes);
    r->shapes.options = NULL;
    return status;
}
