#include "sparql/diff/difference.h"

#include <stdlib.h>

#include "base/parallel.h"
#include "base/sorter.h"
#include "rdf/blank/colours.h"
#include "rdf/blank/components.h"
#include "sparql/results/shapes.h"
#include "store/catalog.h"

enum { QUADS_PER_BUCKET = 8, BUCKETS_MAX = 1 << 20, BYTES_MAX = 128 << 20 };
enum { PAIRING_BYTES_PER_QUAD = 400 }; /* Besides its shape, and with the slack of arrays. */

trivet_status
diff_source_scan(const diff_source *source, quad_visitor visit, void *context, trivet_error *err)
{
    arena a = {.budget = source->settings.budget};
    trivet_status status = TRIVET_OK;
    size_t count = source->is_whole_store ? 1 : source->graph_count;
    for (size_t i = 0; i < count && status == TRIVET_OK; i++) {
        term_id graph = source->is_whole_store ? ID_NONE : source->graphs[i];
        trivet_dump_scope scope = source->is_whole_store ? TRIVET_DUMP_ALL
                                  : graph == ID_NONE     ? TRIVET_DUMP_DEFAULT
                                                         : TRIVET_DUMP_NAMED;
        rows *quads = NULL;
        status = rows_open_dump(scope, graph, ALIAS_NONE, &source->settings, &a, &quads, err);
        if (status == TRIVET_OK)
            status = rows_visit_shapes(quads, &source->settings, (shape_style){.graph = graph},
                                       visit, context, err);
        rows_close(quads);
        arena_reset(&a);
    }
    arena_free(&a);
    return status;
}

typedef struct {
    digest certificate;
    uint64_t bytes; /* About what it takes to hold it and to pair its nodes. */
    uint32_t number;
    bool was_cut_short, is_ignorable;
} component;

/* The work on one source. */
typedef struct pass {
    const diff_source *source;
    const struct pass *other;
    digest *buckets;
    size_t bucket_count; /* A power of two. */

    blank_components blank;
    int64_t allowance;
    component *components;
    size_t component_count, component_capacity;

    bool differs;
    bool *lacks_equal; /* By the number of a component. */
    uint64_t unequal_bytes;
    blank_graph *held; /* NULL if nodes are not paired. */
    sorter *suspects;
    buffer record;
    char version;
} pass;

/* The first pass */

static trivet_status
summarize_quad(void *context, const shaped_quad *q, trivet_error *err)
{
    pass *p = context;
    if (q->hole_count)
        return blank_components_add(&p->blank, q, err);
    digest hash = digest_bytes(q->shape.data, q->shape.size);
    p->buckets[hash & (p->bucket_count - 1)] += hash;
    return TRIVET_OK;
}

static trivet_status
summarize_component(void *context, uint32_t number, blank_graph *g, trivet_error *err)
{
    pass *p = context;
    colouring coloured;
    TRY(blank_graph_colour(g, &p->allowance, &coloured, err));
    bool is_ignorable = p->source->ignores_unlinked_graphs;
    for (size_t i = 0; is_ignorable && i < g->quad_count; i++)
        is_ignorable = id_tag_of(g->quads[i].ids[GRAPH]) == TAG_BLANK;
    uint64_t bytes = g->quad_count * PAIRING_BYTES_PER_QUAD;
    for (size_t i = 0; i < g->shapes.count; i++)
        bytes += g->shapes.strings[i].size;
    if (!mem_reserve(g->arena.budget, &p->components, &p->component_capacity,
                     p->component_count + 1))
        return out_of_memory(g->arena.budget, err);
    p->components[p->component_count++] =
        (component){coloured.certificate, bytes, number, coloured.was_cut_short, is_ignorable};
    return TRIVET_OK;
}

static int
component_order(const void *a, const void *b)
{
    return ORDER_OF(((const component *)a)->certificate, ((const component *)b)->certificate);
}

static trivet_status
summarize(void *passes, unsigned version, trivet_error *err)
{
    pass *p = (pass *)passes + version;
    budget *b = p->source->settings.budget;
    if (!(p->buckets = mem_calloc(b, p->bucket_count, sizeof *p->buckets)))
        return out_of_memory(b, err);
    TRY(diff_source_scan(p->source, summarize_quad, p, err));
    TRY(blank_components_visit(&p->blank, summarize_component, p, err));
    if (p->component_count)
        qsort(p->components, p->component_count, sizeof *p->components, component_order);
    p->lacks_equal = mem_calloc(b, p->blank.node_count + 1, sizeof *p->lacks_equal);
    return p->lacks_equal ? TRIVET_OK : out_of_memory(b, err);
}

/* Returns whether the search was cut short for a component that has no equal. */
static bool
compare_summaries(pass passes[VERSIONS])
{
    pass *old = &passes[OLD], *new = &passes[NEW];
    old->differs = new->differs =
        memcmp(old->buckets, new->buckets, old->bucket_count * sizeof(digest)) != 0;
    bool was_cut_short = false;
    for (size_t at[VERSIONS] = {0};
         at[OLD] < old->component_count || at[NEW] < new->component_count;) {
        int order = at[OLD] == old->component_count ? 1
                    : at[NEW] == new->component_count
                        ? -1
                        : component_order(&old->components[at[OLD]], &new->components[at[NEW]]);
        if (!order) {
            at[OLD]++, at[NEW]++;
            continue;
        }
        unsigned version = order < 0 ? OLD : NEW;
        const component *c = &passes[version].components[at[version]++];
        passes[version].differs |= passes[version].lacks_equal[c->number] = !c->is_ignorable;
        passes[version].unequal_bytes += c->is_ignorable ? 0 : c->bytes;
        was_cut_short |= c->was_cut_short;
    }
    return was_cut_short;
}

/* The second pass. A suspect's record is its shape, a NUL, its version and its ids. */

enum { RECORD_TAIL = 2 + sizeof(quad) };

static bool
is_suspect(pass *p, const shaped_quad *q)
{
    if (q->hole_count)
        return p->lacks_equal[blank_components_find(&p->blank, q)];
    size_t bucket = digest_bytes(q->shape.data, q->shape.size) & (p->bucket_count - 1);
    return p->buckets[bucket] != p->other->buckets[bucket];
}

static trivet_status
pick_quad(void *context, const shaped_quad *q, trivet_error *err)
{
    pass *p = context;
    if (!is_suspect(p, q))
        return TRIVET_OK;
    if (q->hole_count && p->held)
        return blank_graph_add(p->held, q, err);
    p->record.size = 0;
    buffer_put_span(&p->record, q->shape);
    buffer_append(&p->record, (char[]){'\0', p->version}, 2);
    buffer_append(&p->record, q->ids, sizeof(quad));
    TRY(buffer_status(&p->record, err));
    return sorter_add(p->suspects, buffer_span(&p->record), 0, err);
}

static trivet_status
pick_out(void *passes, unsigned version, trivet_error *err)
{
    pass *p = (pass *)passes + version;
    if (p->differs)
        TRY(diff_source_scan(p->source, pick_quad, p, err));
    if (p->held)
        TRY(blank_graph_finish(p->held, err));
    return sorter_finish(p->suspects, err);
}

static span
shape_in(span record)
{
    return (span){record.data, record.size - RECORD_TAIL};
}

/* `waiting` is the last record, until the next shows whether both versions have it. */
static trivet_status
visit_changes(difference *d, sort_merge *merge, buffer *waiting, change_visitor visit,
              void *context, trivet_error *err)
{
    for (uint64_t step = 0;; step++) {
        span next = {0};
        TRY(blank_graph_tick(&d->versions[OLD].graph, step, err));
        trivet_status status = sort_merge_next(merge, &next, err);
        if (status != TRIVET_OK && status != TRIVET_DONE)
            return status;
        if (waiting->size) {
            span shape = shape_in(buffer_span(waiting));
            waiting->size = 0;
            if (next.size && span_equal(shape, shape_in(next)) &&
                !memchr(shape.data, HOLE, shape.size))
                continue;
            unsigned version = (unsigned char)shape.data[shape.size + 1];
            quad ids;
            memcpy(&ids, shape.data + shape.size + 2, sizeof ids);
            d->counts[version]++;
            TRY(visit(context, version, shape, &ids, err));
        }
        if (status == TRIVET_DONE)
            return TRIVET_OK;
        buffer_put_span(waiting, next);
        TRY(buffer_status(waiting, err));
    }
}

static trivet_status
for_both(pass passes[VERSIONS], trivet_status (*work)(void *, unsigned, trivet_error *),
         trivet_error *err)
{
    if (passes->source->settings.threads > 1)
        return parallel_run(VERSIONS, work, passes, err);
    TRY(work(passes, OLD, err));
    return work(passes, NEW, err);
}

static trivet_status
run_passes(difference *d, pass passes[VERSIONS], change_visitor visit, void *context,
           trivet_error *err)
{
    TRY(for_both(passes, summarize, err));
    d->is_in_doubt = compare_summaries(passes);
    d->is_unpaired =
        d->may_leave_unpaired && passes[OLD].unequal_bytes + passes[NEW].unequal_bytes >
                                     budget_available(passes->source->settings.budget);
    for (unsigned v = 0; v < VERSIONS && !d->is_unpaired; v++)
        passes[v].held = &d->versions[v].graph;
    TRY(for_both(passes, pick_out, err));
    sort_merge merge = {0};
    trivet_status status = sort_merge_open(&merge, passes->suspects, VERSIONS, err);
    passes->record.size = 0;
    if (status == TRIVET_OK)
        status = visit_changes(d, &merge, &passes->record, visit, context, err);
    sort_merge_close(&merge);
    return status;
}

static size_t
count_buckets(const difference *d, size_t max_bytes)
{
    store_totals totals = catalog_totals(d->sources[NEW].settings.txn);
    uint64_t wanted = (totals.default_triples + totals.named_quads) / QUADS_PER_BUCKET;
    size_t count = 1;
    while (count < wanted && count < BUCKETS_MAX && 4 * count * sizeof(digest) < max_bytes)
        count *= 2;
    return count;
}

trivet_status
difference_find(difference *d, change_visitor visit, void *context, trivet_error *err)
{
    const eval_settings *settings = &d->sources[OLD].settings;
    size_t max_bytes = MIN(eval_spill_bytes(settings) / VERSIONS, BYTES_MAX);
    pass passes[VERSIONS];
    sorter suspects[VERSIONS];
    for (unsigned v = 0; v < VERSIONS; v++) {
        d->versions[v].graph = blank_graph_make(settings->budget, settings->watch);
        passes[v] = (pass){&d->sources[v],
                           &passes[!v],
                           .bucket_count = count_buckets(d, max_bytes),
                           .allowance = COLOURING_ALLOWANCE,
                           .suspects = &suspects[v],
                           .record.budget = settings->budget,
                           .version = (char)v};
        blank_components_init(&passes[v].blank, settings->budget, max_bytes, settings->watch);
        sorter_init(&suspects[v], settings->budget, max_bytes, UINT64_MAX, settings->watch);
    }
    trivet_status status = run_passes(d, passes, visit, context, err);
    FOR_EACH (p, passes, VERSIONS) {
        mem_free(p->buckets);
        blank_components_free(&p->blank);
        mem_free(p->components);
        mem_free(p->lacks_equal);
        sorter_free(p->suspects);
        buffer_free(&p->record);
    }
    if (status != TRIVET_OK || d->is_unpaired)
        return status;

    TRY(match_versions(d->versions, err));
    uint64_t removed = d->versions[OLD].changed_count, added = d->versions[NEW].changed_count;
    d->is_in_doubt &= !d->counts[OLD] && !d->counts[NEW] && removed && removed == added;
    d->counts[OLD] += removed;
    d->counts[NEW] += added;
    return TRIVET_OK;
}

void
difference_free(difference *d)
{
    for (unsigned v = 0; v < VERSIONS; v++)
        blank_graph_free(&d->versions[v].graph);
}
