/* The constraints that count the shapes to which a value conforms, or the values that do. */
#include "shacl/evaluation.h"

/* Whether between k->least and k->most of the inputs conform. `negations` has their opposites. */
static verdict
count_within(evaluation *e, const constraint *k, const verdict *inputs, const verdict *negations,
             size_t count)
{
    return circuit_and(e->circuit, circuit_at_least(e->circuit, k->least, inputs, count),
                       circuit_at_least(e->circuit, (int64_t)count - k->most, negations, count));
}

/* sh:or and sh:and. Each shape gets only the nodes that those before it have left undecided. */
static trivet_status
check_any_or_all(evaluation *e, const constraint *k, bool any, verdict *out)
{
    size_t count = e->distinct.count;
    node_set open = {arena_copy(&e->arena, e->distinct.ids, count * sizeof(term_id)), count};
    uint32_t *places = arena_array(&e->arena, uint32_t, count);
    verdict *found = evaluation_new_verdicts(e, count);
    if (e->arena.failed)
        return evaluation_no_memory(e);
    for (size_t i = 0; i < count; i++) {
        out[i] = any ? FAILS : CONFORMS;
        places[i] = (uint32_t)i;
    }
    for (size_t n = 0; n < k->shape_count; n++) {
        TRY(verdicts_find(e->validator, k->shapes[n], open, found));
        size_t kept = 0;
        for (size_t i = 0; i < open.count; i++) {
            verdict *whole = &out[places[i]];
            *whole = circuit_at_least(e->circuit, any ? 1 : 2, (verdict[]){*whole, found[i]}, 2);
            open.ids[kept] = open.ids[i];
            places[kept] = places[i];
            kept += *whole != (any ? CONFORMS : FAILS);
        }
        open.count = kept;
    }
    return TRIVET_OK;
}

/* Gives the verdicts of all the constraint's shapes, one value node after another, and their
 * opposites. */
static trivet_status
find_all_verdicts(evaluation *e, const constraint *k, verdict **all, verdict **negations)
{
    size_t count = e->distinct.count;
    verdict *found = evaluation_new_verdicts(e, count);
    *all = evaluation_new_verdicts(e, count * k->shape_count);
    *negations = evaluation_new_verdicts(e, count * k->shape_count);
    if (e->arena.failed)
        return evaluation_no_memory(e);
    for (size_t n = 0; n < k->shape_count; n++) {
        TRY(verdicts_find(e->validator, k->shapes[n], e->distinct, found));
        for (size_t i = 0; i < count; i++) {
            (*all)[i * k->shape_count + n] = found[i];
            (*negations)[i * k->shape_count + n] = verdict_not(found[i]);
        }
    }
    return TRIVET_OK;
}

trivet_status
check_shapes(evaluation *e, const constraint *k, verdict *out)
{
    if (k->most == INT64_MAX)
        return check_any_or_all(e, k, k->parameter == SH_or, out);
    verdict *all, *negations;
    TRY(find_all_verdicts(e, k, &all, &negations));
    for (size_t i = 0, at = 0; i < e->distinct.count; i++, at += k->shape_count)
        out[i] = count_within(e, k, all + at, negations + at, k->shape_count);
    return TRIVET_OK;
}

trivet_status
find_qualified_values(evaluation *e, const constraint *k, verdict **counted, verdict **passed_over)
{
    verdict *all, *negations;
    size_t shapes = k->shape_count;
    *counted = evaluation_new_verdicts(e, e->distinct.count);
    *passed_over = evaluation_new_verdicts(e, e->distinct.count);
    TRY(find_all_verdicts(e, k, &all, &negations));
    for (size_t i = 0; i < e->distinct.count; i++) {
        /* A value must conform to the first shape, and to none of its siblings. */
        verdict *needs = negations + i * shapes, *obstacles = all + i * shapes;
        needs[0] = verdict_not(needs[0]);
        obstacles[0] = verdict_not(obstacles[0]);
        (*counted)[i] = circuit_at_least(e->circuit, (int64_t)shapes, needs, shapes);
        (*passed_over)[i] = circuit_at_least(e->circuit, 1, obstacles, shapes);
    }
    return TRIVET_OK;
}

trivet_status
check_qualified(evaluation *e, const constraint *k)
{
    verdict *is_counted, *is_passed_over;
    TRY(find_qualified_values(e, k, &is_counted, &is_passed_over));
    verdict *counted = evaluation_new_verdicts(e, e->values.count),
            *passed_over = evaluation_new_verdicts(e, e->values.count);
    if (e->arena.failed)
        return evaluation_no_memory(e);
    for (size_t i = 0; i < e->values.count; i++) {
        counted[i] = is_counted[e->places[i]];
        passed_over[i] = is_passed_over[e->places[i]];
    }
    for (size_t i = 0; i < e->focus.count; i++) {
        size_t first = e->values.first[i], count = e->values.first[i + 1] - first;
        TRY(evaluation_record(e, k, i, ID_NONE,
                              count_within(e, k, counted + first, passed_over + first, count)));
    }
    return TRIVET_OK;
}
