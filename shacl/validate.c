/* Validates the data graph: finds each shape's focus nodes, and gathers the results. */
#include <stdlib.h>

#include "shacl/evaluation.h"
#include "shacl/wording.h"

static trivet_status
add_target_nodes(validator *v, const shape_target *target, const node_set *only)
{
    const term *value = &target->value->term;
    switch (target->kind) {
    case SH_targetNode:
        return pair_list_add(&v->found, &target->value->id, NULL, 1, v->err);
    case SH_targetClass:
        return lookup_instances(v->settings, value, only, &v->found, v->err);
    case SH_target:
        return run_target_query(v, target->query);
    default:
        return lookup_ends(v->settings, value,
                           target->kind == SH_targetObjectsOf ? OBJECT : SUBJECT, only, &v->found,
                           v->err);
    }
}

static trivet_status
find_focus_nodes(validator *v, const shape *s, const node_set *only, arena *a, node_set *out)
{
    for (size_t i = 0; i < s->target_count; i++)
        TRY(add_target_nodes(v, &s->targets[i], only));
    TRY(pair_list_take_keys(&v->found, a, out, v->err));
    pair_list_free(&v->found);
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++)
        if (!only || node_set_find(*only, out->ids[i]) != NOT_IN_SET)
            out->ids[kept++] = out->ids[i];
    out->count = kept;
    return TRIVET_OK;
}

static int
result_order(const void *a, const void *b)
{
    const validation_result *x = a, *y = b;
    const constraint *j = x->constraint, *k = y->constraint;
    if (x->focus != y->focus)
        return id_sort_order(&x->focus, &y->focus);
    if (j->owner != k->owner)
        return j->owner->number < k->owner->number ? -1 : 1;
    if (j != k)
        return j < k ? -1 : 1;
    return x->predicate != y->predicate ? id_sort_order(&x->predicate, &y->predicate)
                                        : id_sort_order(&x->value, &y->value);
}

static trivet_status
validate_shape(validator *v, const shape *s, const node_set *only, arena *a)
{
    report *r = v->report;
    node_set focus;
    TRY(find_focus_nodes(v, s, only, a, &focus));
    r->summary.shapes += focus.count > 0;
    r->summary.focus_nodes += focus.count;
    v->round++;
    size_t first = r->count;
    TRY(report_shape(v, s, focus));
    if (r->count == first)
        return TRIVET_OK;
    qsort(r->results + first, r->count - first, sizeof *r->results, result_order);
    if (!arena_grow(r->shapes.arena, &r->groups, &r->group_capacity, r->group_count + 1,
                    sizeof *r->groups))
        return out_of_memory(a->budget, v->err);
    r->groups[r->group_count++] = (result_group){s, r->count, focus.count};
    return TRIVET_OK;
}

/* Gives the constraint what its results say of it, the first time that it has one. */
static trivet_status
describe_constraint(report *r, constraint *k, trivet_error *err)
{
    query_terms *terms = r->settings->terms;
    if (k->component_id != ID_NONE)
        return TRIVET_OK;
    TRY(query_terms_intern(terms, k->component, &k->component_id, err));
    buffer text = {.budget = r->settings->budget};
    wording_sentence(&text, k, r->shapes.prefixes);
    term sentence = term_literal(buffer_span(&text), (span){0});
    trivet_status status = buffer_status(&text, err);
    if (status == TRIVET_OK)
        status = query_terms_intern(terms, &sentence, &k->sentence, err);
    buffer_free(&text);
    return status;
}

static trivet_status
summarize(report *r, trivet_error *err)
{
    trivet_validation *summary = &r->summary;
    summary->conforms = !r->count;
    summary->partial = r->shapes.is_partial || r->shapes.missing_import;
    for (size_t i = 0; i < r->count; i++) {
        const shape_node *severity = r->results[i].constraint->owner->severity;
        summary->warnings += severity && severity->key == SH_Warning;
        summary->infos += severity && severity->key == SH_Info;
        TRY(describe_constraint(r, (constraint *)r->results[i].constraint, err));
    }
    summary->violations = r->count - summary->warnings - summary->infos;
    /* The shapes that are missing might have found a violation. */
    if (!summary->violations && r->shapes.missing_import && !r->shapes.options->lenient)
        return error_set(err, TRIVET_UNSUPPORTED,
                         "no violation was found, but the shapes import %s, which was not given; "
                         "imports are never fetched",
                         r->shapes.missing_import);
    return TRIVET_OK;
}

/* Named shapes come first, by their IRIs. */
static int
shape_order(const void *a, const void *b)
{
    const shape *x = *(shape *const *)a, *y = *(shape *const *)b;
    if (x->node->term.kind != y->node->term.kind)
        return x->node->term.kind == TRIVET_IRI ? -1 : 1;
    return x->node->term.kind == TRIVET_IRI ? span_compare(x->node->term.text, y->node->term.text)
                                            : id_sort_order(&x->node->id, &y->node->id);
}

static trivet_status
validate_all(validator *v, const node_set *only)
{
    shape_set *shapes = &v->report->shapes;
    shape **targeted = arena_array(shapes->arena, shape *, shapes->count);
    if (!targeted)
        return out_of_memory(v->settings->budget, v->err);
    size_t count = 0;
    for (size_t i = 0; i < shapes->count; i++)
        if (shapes->items[i]->target_count)
            targeted[count++] = shapes->items[i];
    qsort(targeted, count, sizeof(shape *), shape_order);
    for (size_t i = 0; i < count; i++) {
        arena scratch = {.budget = v->settings->budget};
        trivet_status status = validate_shape(v, targeted[i], only, &scratch);
        arena_free(&scratch);
        TRY(status);
    }
    if (!v->report->summary.focus_nodes)
        shape_set_warn(shapes, "nothing was validated: %s",
                       !count ? "no shape has a target"
                       : only ? "no shape targets the nodes that were asked for"
                              : "the targets of the shapes match no node of the data graph");
    return shapes->arena->failed ? out_of_memory(v->settings->budget, v->err) : TRIVET_OK;
}

trivet_status
report_validate(report *r, const node_set *only, trivet_error *err)
{
    validator v = {r, r->settings, .found.budget = r->settings->budget, .err = err};
    TRY(term_reader_open(r->settings->terms, &v.reader, err));
    trivet_status status = verdicts_open(&v);
    if (status == TRIVET_OK)
        status = validate_all(&v, only);
    verdicts_close(&v);
    term_reader_close(v.reader);
    pair_list_free(&v.found);
    return status == TRIVET_OK ? summarize(r, err) : status;
}

void
report_free(report *r)
{
    if (!r)
        return;
    shape_set_free(&r->shapes);
    prefix_map_free(r->shapes.prefixes);
    mem_free(r->results);
}
