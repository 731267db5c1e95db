/* Evaluates a shape: finds its value nodes, runs its constraints, and records what fails. */
#include "shacl/evaluation.h"

#include <assert.h>

/* The results of a recursive sh:property, which are reported once the stack has unwound. */
typedef struct deferred_report {
    struct deferred_report *next;
    const shape *shape;
    size_t count;
    term_id nodes[];
} deferred_report;

/* The values that one shape holds at a time. Each takes about a quarter of these bytes while it is
 * sorted, and the rest is left for queries and for the shapes that this one refers to. */
enum { BYTES_PER_VALUE = 512, LEAST_SLICE = 256, MOST_SLICE = 4 << 20 };
/* With more values than this for each focus node, a path's graph is cheaper than their lists. */
enum { FEW_VALUES = 8 };

/* Recording failures */

trivet_status
evaluation_fail(evaluation *e, size_t focus, validation_result result)
{
    if (e->verdicts) {
        e->verdicts[focus] = FAILS;
        return TRIVET_OK;
    }
    report *r = e->validator->report;
    uint64_t copies = e->repeats ? e->repeats[focus] : 1;
    if (!mem_reserve(e->arena.budget, &r->results, &r->capacity, r->count + copies))
        return out_of_memory(e->arena.budget, e->validator->err);
    result.focus = e->focus.ids[focus];
    while (copies--)
        r->results[r->count++] = result;
    return TRIVET_OK;
}

trivet_status
evaluation_record(evaluation *e, const constraint *k, size_t focus, term_id value, verdict found)
{
    assert(e->verdicts || verdict_is_known(found));
    if (found == FAILS)
        return evaluation_fail(e, focus, (validation_result){.value = value, .constraint = k});
    if (e->verdicts)
        e->verdicts[focus] = circuit_and(e->circuit, e->verdicts[focus], found);
    return TRIVET_OK;
}

/* The results of sh:property */

static trivet_status
defer_report(evaluation *e, const shape *property, node_set failing)
{
    validator *v = e->validator;
    verdicts_keep_unreported(v, property, &failing);
    deferred_report *later =
        mem_alloc(e->arena.budget, sizeof *later + failing.count * sizeof(term_id));
    if (!later)
        return evaluation_no_memory(e);
    *later = (deferred_report){v->deferred, property, failing.count};
    memcpy(later->nodes, failing.ids, failing.count * sizeof(term_id));
    v->deferred = later;
    return TRIVET_OK;
}

/* A value node's results are reported once for each focus node that has it. Only the nodes that
 * fail are followed, so the work is in proportion to the report. */
static trivet_status
report_nested_property(evaluation *e, const shape *property)
{
    size_t count = e->distinct.count;
    verdict *found = evaluation_new_verdicts(e, count);
    uint64_t *repeats = arena_array(&e->arena, uint64_t, count);
    node_set failing = {arena_array(&e->arena, term_id, count), 0};
    if (e->arena.failed)
        return evaluation_no_memory(e);
    TRY(verdicts_find(e->validator, property, e->distinct, found));
    for (size_t i = 0; i < e->focus.count; i++)
        for (size_t at = e->values.first[i]; at < e->values.first[i + 1]; at++) {
            uint64_t *sum = &repeats[e->places[at]];
            *sum = MIN(*sum + (e->repeats ? e->repeats[i] : 1), (uint64_t)1 << 48);
        }
    for (size_t i = 0; i < count; i++) {
        repeats[failing.count] = repeats[i];
        failing.ids[failing.count] = e->distinct.ids[i];
        failing.count += found[i] == FAILS;
    }
    if (property->is_recursive)
        return defer_report(e, property, failing);
    return evaluate_shape((evaluation){e->validator, property, failing, .repeats = repeats});
}

/* One shape */

trivet_status
evaluation_rank_values(evaluation *e)
{
    return e->places ? TRIVET_OK
                     : value_lists_rank(&e->values, &e->arena, &e->distinct, &e->places,
                                        e->validator->err);
}

trivet_status
check_distinct_values(evaluation *e, const constraint *k, verdict *out)
{
    return k->shapes ? check_shapes(e, k, out)
                     : check_values(e->validator, k, e->distinct, &e->arena, out);
}

static trivet_status
check_each_value(evaluation *e, const constraint *k)
{
    verdict *found = evaluation_new_verdicts(e, e->distinct.count);
    if (!found)
        return evaluation_no_memory(e);
    TRY(check_distinct_values(e, k, found));
    for (size_t i = 0; i < e->focus.count; i++)
        for (size_t at = e->values.first[i]; at < e->values.first[i + 1]; at++)
            if (found[e->places[at]] != CONFORMS)
                TRY(evaluation_record(e, k, i, e->values.values[at], found[e->places[at]]));
    return TRIVET_OK;
}

trivet_status
check_constraint(evaluation *e, const constraint *k)
{
    if (k->check == CHECK_QUERY)
        return check_by_query(e, k);
    if (k->check >= CHECK_COUNT)
        return check_focus_nodes(e, k);
    bool reports_property = k->check == CHECK_PROPERTY && !e->verdicts;
    if (reports_property && !e->shape->path && !k->shapes[0]->is_recursive)
        return evaluate_shape(
            (evaluation){e->validator, k->shapes[0], e->focus, .repeats = e->repeats});
    TRY(evaluation_rank_values(e));
    if (reports_property)
        return report_nested_property(e, k->shapes[0]);
    return k->check == CHECK_QUALIFIED ? check_qualified(e, k) : check_each_value(e, k);
}

/* TRIVET_DONE if there are more than `most`, and fewer focus nodes could help. */
static trivet_status
find_value_nodes(evaluation *e, size_t most)
{
    validator *v = e->validator;
    if (e->shape->path) {
        most = e->focus.count > 1 ? most : SIZE_MAX;
        TRY(lookup_values(v->settings, e->focus, e->shape->path, most, &v->found, v->err));
        if (v->found.count <= most)
            return pair_list_take_lists(&v->found, e->focus, &e->arena, &e->values, v->err);
        v->found.count = 0;
        return TRIVET_DONE;
    }
    e->places = arena_array(&e->arena, uint32_t, e->focus.count + 1);
    if (!e->places)
        return evaluation_no_memory(e);
    for (size_t i = 0; i <= e->focus.count; i++)
        e->places[i] = (uint32_t)i;
    e->values = (value_lists){e->places, e->focus.ids, e->focus.count};
    e->distinct = e->focus;
    return TRIVET_OK;
}

static trivet_status
evaluate_on_lists(evaluation *e, size_t most_values)
{
    TRY(find_value_nodes(e, most_values));
    for (size_t i = 0; i < e->shape->constraint_count; i++) {
        TRY(watch_check(e->validator->settings->watch, e->validator->err));
        TRY(check_constraint(e, &e->shape->constraints[i]));
    }
    return TRIVET_OK;
}

static trivet_status
evaluate_slice(evaluation e, size_t first, size_t count, size_t most_values)
{
    validator *v = e.validator;
    e.focus = (node_set){e.focus.ids + first, count};
    e.verdicts = e.verdicts ? e.verdicts + first : NULL;
    e.repeats = e.repeats ? e.repeats + first : NULL;
    e.arena.budget = v->settings->budget;
    e.circuit = verdicts_circuit(v, e.shape);
    trivet_status status = TRIVET_DONE;
    if (e.shape->path && suits_path_graph(e.shape)) {
        status = evaluate_on_lists(&e, MIN(most_values, FEW_VALUES * count));
        if (status == TRIVET_DONE)
            status = evaluate_on_path_graph(&e);
    }
    if (status == TRIVET_DONE)
        status = evaluate_on_lists(&e, most_values);
    arena_free(&e.arena);
    return status;
}

/* All focus nodes are one slice, unless they or their values are too many to hold. */
trivet_status
evaluate_shape(evaluation e)
{
    for (size_t i = 0; e.verdicts && i < e.focus.count; i++)
        e.verdicts[i] = CONFORMS;
    size_t most = budget_available(e.validator->settings->budget) / BYTES_PER_VALUE;
    size_t slice = most = MIN(MAX(most, LEAST_SLICE), MOST_SLICE);
    for (size_t done = 0; done < e.focus.count && e.shape->constraint_count;) {
        slice = MIN(slice, e.focus.count - done);
        trivet_status status = evaluate_slice(e, done, slice, most);
        if (status == TRIVET_OK)
            done += slice;
        else if (status == TRIVET_DONE)
            slice = (slice + 3) / 4;
        else
            return status;
    }
    return TRIVET_OK;
}

trivet_status
report_shape(validator *v, const shape *s, node_set focus)
{
    trivet_status status = evaluate_shape((evaluation){v, s, .focus = focus});
    while (v->deferred) {
        deferred_report *next = v->deferred;
        v->deferred = next->next;
        if (status == TRIVET_OK)
            status =
                evaluate_shape((evaluation){v, next->shape, .focus = {next->nodes, next->count}});
        mem_free(next);
    }
    return status;
}
