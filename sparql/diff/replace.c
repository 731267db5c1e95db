#include "sparql/diff/replace.h"

#include "sparql/diff/difference.h"
#include "sparql/update/quad_queue.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"

enum { RECENT_TERMS = 1024 };

typedef struct {
    difference difference;
    replace_options options;
    txn *txn;
    budget *budget;
    trivet_changes *changes;
    term_id *targets; /* The store's graphs that are compared. */
    size_t target_count, target_capacity;

    quad_queue removals, insertions;
    quad_queue arrivals; /* Quads that the difference does not hold. They still have the new
                            version's ids. */

    term_reader *reader;
    struct {
        term_id from, to;
    } recent[RECENT_TERMS];
    term_id *blank_ids;    /* The store's id for each new node. */
    const uint32_t *nodes; /* Those of the quad that is being translated, from the next on. */
    term_id first_blank;   /* Used instead of those two if no nodes were paired. */
    buffer triple;
    char label[ID_TEXT_MAX];
} replacement;

/* Ids of the new version to ids of the store */

static term_id
translate_blank(replacement *r, term_id id)
{
    return r->difference.is_unpaired ? r->first_blank + id_payload(id) : r->blank_ids[*r->nodes++];
}

static trivet_status
relabel(void *context, term *part, trivet_error *err)
{
    (void)err;
    replacement *r = context;
    if (part->kind == TRIVET_BLANK)
        *part = id_decode(translate_blank(r, id_from_blank_label(part->text)), r->label);
    return TRIVET_OK;
}

static trivet_status
translate(replacement *r, term_id *id, trivet_error *err)
{
    size_t place = hash_word(0, *id) % RECENT_TERMS;
    if (*id == ID_NONE || id_is_inline(*id))
        return TRIVET_OK;
    if (id_tag_of(*id) == TAG_BLANK || r->recent[place].from == *id) {
        *id = id_tag_of(*id) == TAG_BLANK ? translate_blank(r, *id) : r->recent[place].to;
        return TRIVET_OK;
    }
    term t;
    term_reader_release(r->reader);
    TRY(term_reader_read(r->reader, id, 1, &t, err));
    r->recent[place].from = t.kind == TRIVET_TRIPLE ? ID_NONE : *id;
    if (t.kind == TRIVET_TRIPLE)
        TRY(triple_term_map(&t, relabel, r, &r->triple, &t, err));
    TRY(dictionary_intern(txn_dictionary(r->txn), &t, id, err));
    r->recent[place].to = *id;
    return TRIVET_OK;
}

static trivet_status
translate_quad(replacement *r, quad *q, trivet_error *err)
{
    for (unsigned i = 0; i < QUAD_WIDTH; i++)
        TRY(translate(r, &q->at[i], err));
    return TRIVET_OK;
}

/* Graphs */

static trivet_status
add_target(replacement *r, term_id graph, trivet_error *err)
{
    if (!mem_reserve(r->budget, &r->targets, &r->target_capacity, r->target_count + 1))
        return out_of_memory(r->budget, err);
    r->targets[r->target_count++] = graph;
    return TRIVET_OK;
}

static trivet_status
refuse_to_empty(replacement *r, term_id graph, trivet_error *err)
{
    term name;
    TRY(term_reader_read(r->reader, &graph, 1, &name, err));
    return error_set(err, TRIVET_INVALID,
                     "some of the input was left out, and <%.*s> would be emptied, so nothing is "
                     "replaced; to empty it, load its file alone",
                     (int)name.text.size, name.text.data);
}

static trivet_status
target_named_graph(void *context, term_id graph, uint64_t quads, trivet_error *err)
{
    replacement *r = context;
    if (id_tag_of(graph) == TAG_BLANK)
        return TRIVET_OK;
    term_id stored = graph;
    uint64_t lost = 0;
    TRY(translate(r, &stored, err));
    if (!quads && r->options.is_incomplete)
        TRY(catalog_graph(r->txn, stored, NULL, &lost, err));
    if (lost)
        return refuse_to_empty(r, graph, err);
    TRY(catalog_create_graph(r->txn, stored, err));
    return add_target(r, stored, err);
}

static trivet_status
target_blank_graph(void *r, term_id graph, uint64_t quads, trivet_error *err)
{
    return quads && id_tag_of(graph) == TAG_BLANK ? add_target(r, graph, err) : TRIVET_OK;
}

/* Nothing could name such a graph again. */
static trivet_status
drop_emptied_blank_graphs(replacement *r, const watch *w, trivet_error *err)
{
    FOR_EACH (graph, r->targets, r->target_count) {
        uint64_t quads = 1;
        if (id_tag_of(*graph) == TAG_BLANK)
            TRY(catalog_graph(r->txn, *graph, NULL, &quads, err));
        if (!quads)
            TRY(catalog_clear_graph(r->txn, *graph, true, w, &quads, err));
    }
    return TRIVET_OK;
}

/* Quads */

static trivet_status
queue_change(void *context, unsigned version, span shape, const quad *ids, trivet_error *err)
{
    (void)shape;
    replacement *r = context;
    return quad_queue_add(version == OLD ? &r->removals : &r->arrivals, *ids, err);
}

static trivet_status
choose_blank_ids(replacement *r, trivet_error *err)
{
    graph_version *versions = r->difference.versions;
    blank_graph *g = &versions[NEW].graph;
    if (!(r->blank_ids = arena_array(&g->arena, term_id, g->node_count)))
        return out_of_memory(r->budget, err);
    for (uint32_t node = 0; node < g->node_count; node++) {
        uint32_t partner = versions[NEW].partners[node];
        r->blank_ids[node] = partner == NO_NODE ? dictionary_new_blanks(txn_dictionary(r->txn), 1)
                                                : versions[OLD].graph.node_ids[partner];
    }
    return TRIVET_OK;
}

static trivet_status
queue_blank_changes(replacement *r, unsigned version, trivet_error *err)
{
    const graph_version *v = &r->difference.versions[version];
    for (uint32_t i = 0; i < v->graph.quad_count; i++) {
        TRY(blank_graph_tick(&v->graph, i, err));
        if (!v->changed[i])
            continue;
        quad q;
        memcpy(&q, v->graph.quads[i].ids, sizeof q);
        r->nodes = quad_nodes(&v->graph, i);
        if (version == NEW)
            TRY(translate_quad(r, &q, err));
        TRY(quad_queue_add(version == OLD ? &r->removals : &r->insertions, q, err));
    }
    return TRIVET_OK;
}

static trivet_status
remove_quads(void *context, quad *quads, size_t count, trivet_error *err)
{
    replacement *r = context;
    return txn_delete(r->txn, quads, count, &r->changes->removed, err);
}

static trivet_status
insert_quads(void *context, quad *quads, size_t count, trivet_error *err)
{
    replacement *r = context;
    return txn_insert(r->txn, quads, count, &r->changes->added, err);
}

/* In the order of their ids, the terms are read quickly, and are numbered as in the files. */
static trivet_status
insert_arrivals(void *context, quad *quads, size_t count, trivet_error *err)
{
    replacement *r = context;
    keys_sort((index_key *)quads, count);
    for (size_t i = 0; i < count; i++) {
        TRY(blank_graph_tick(&r->difference.versions[NEW].graph, i, err));
        TRY(translate_quad(r, &quads[i], err));
    }
    return insert_quads(r, quads, count, err);
}

/* Prefixes */

typedef struct {
    txn *to;
    trivet_status status;
    trivet_error *err;
} prefix_copy;

/* Any second binding makes a name ambiguous. */
static void
copy_prefix(void *context, span name, span iri, bool ambiguous)
{
    prefix_copy *copy = context;
    if (copy->status == TRIVET_OK)
        copy->status = catalog_add_prefix(copy->to, name, iri, copy->err);
    if (copy->status == TRIVET_OK && ambiguous)
        copy->status = catalog_add_prefix(copy->to, name, SPAN(""), copy->err);
}

static trivet_status
find_changes(replacement *r, trivet_error *err)
{
    diff_source *old = &r->difference.sources[OLD], *new = &r->difference.sources[NEW];
    TRY(query_terms_open(old->settings.txn, r->budget, &old->settings.terms, err));
    TRY(query_terms_open(new->settings.txn, r->budget, &new->settings.terms, err));
    TRY(term_reader_open(new->settings.terms, &r->reader, err));
    if (r->options.default_graph)
        TRY(add_target(r, ID_NONE, err));
    TRY(catalog_each_graph(new->settings.txn, old->settings.watch, target_named_graph, r, err));
    TRY(catalog_each_graph(r->txn, old->settings.watch, target_blank_graph, r, err));
    old->graphs = r->targets;
    old->graph_count = r->target_count;

    TRY(difference_find(&r->difference, queue_change, r, err));
    if (r->difference.is_unpaired) {
        uint64_t count = dictionary_count(txn_dictionary(new->settings.txn), TAG_BLANK);
        r->first_blank = dictionary_new_blanks(txn_dictionary(r->txn), count);
        return TRIVET_OK;
    }
    TRY(choose_blank_ids(r, err));
    TRY(queue_blank_changes(r, OLD, err));
    return queue_blank_changes(r, NEW, err);
}

static trivet_status
apply_changes(replacement *r, trivet_error *err)
{
    const eval_settings *from = &r->difference.sources[NEW].settings;
    difference_free(&r->difference);
    TRY(quad_queue_drain(&r->removals, remove_quads, r, err));
    TRY(quad_queue_drain(&r->insertions, insert_quads, r, err));
    TRY(quad_queue_drain(&r->arrivals, insert_arrivals, r, err));
    TRY(drop_emptied_blank_graphs(r, from->watch, err));
    prefix_copy copy = {r->txn, TRIVET_OK, err};
    TRY(catalog_each_prefix(from->txn, copy_prefix, &copy, err));
    return copy.status;
}

trivet_status
replace_graphs(const eval_settings *settings, txn *from, replace_options options,
               trivet_changes *changes, trivet_error *err)
{
    replacement r = {
        .difference.sources = {{*settings, .ignores_unlinked_graphs = true},
                               {*settings, .is_whole_store = true}},
        .difference.may_leave_unpaired = true,
        .options = options,
        .txn = settings->txn,
        .budget = settings->budget,
        .changes = changes,
        .removals = quad_queue_start(settings),
        .insertions = quad_queue_start(settings),
        .arrivals = quad_queue_start(settings),
        .triple.budget = settings->budget,
    };
    r.difference.sources[NEW].settings.txn = from;
    trivet_status status = find_changes(&r, err);
    if (status == TRIVET_OK)
        status = apply_changes(&r, err);
    term_reader_close(r.reader);
    for (unsigned v = 0; v < VERSIONS; v++)
        query_terms_close(r.difference.sources[v].settings.terms);
    difference_free(&r.difference);
    quad_queue_free(&r.removals);
    quad_queue_free(&r.insertions);
    quad_queue_free(&r.arrivals);
    mem_free(r.targets);
    buffer_free(&r.triple);
    return status;
}
