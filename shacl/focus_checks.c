/* The constraints that look at all the value nodes of a focus node together. */
#include <stdlib.h>

#include "shacl/evaluation.h"

static trivet_status
fail(evaluation *e, const constraint *k, size_t focus, term_id value)
{
    return evaluation_fail(e, focus, (validation_result){.value = value, .constraint = k});
}

static trivet_status
check_count(evaluation *e, const constraint *k)
{
    for (size_t i = 0; i < e->focus.count; i++) {
        int64_t count = (int64_t)value_lists_at(&e->values, i).count;
        if (count < k->least || count > k->most)
            TRY(fail(e, k, i, ID_NONE));
    }
    return TRIVET_OK;
}

static trivet_status
check_has_value(evaluation *e, const constraint *k)
{
    for (size_t i = 0; i < e->focus.count; i++)
        if (node_set_find(value_lists_at(&e->values, i), k->value->id) == NOT_IN_SET)
            TRY(fail(e, k, i, ID_NONE));
    return TRIVET_OK;
}

/* Languages */

/* Gives each value node the id of its language as a string, or ID_NONE. */
static trivet_status
find_languages(evaluation *e, term_id *languages)
{
    validator *v = e->validator;
    for (size_t i = 0; i < e->distinct.count; i++) {
        term value;
        if (i % BATCH_MAX == 0) {
            TRY(watch_check(v->settings->watch, v->err));
            term_reader_release(v->reader);
        }
        if (!id_is_in(e->distinct.ids[i], CLASSES_LANGUAGE))
            continue;
        TRY(term_reader_read(v->reader, &e->distinct.ids[i], 1, &value, v->err));
        term tag = term_literal(value.language, (span){0});
        TRY(query_terms_intern(v->settings->terms, &tag, &languages[i], v->err));
    }
    return TRIVET_OK;
}

/* There is a result for each language that is repeated. */
static trivet_status
check_unique_language(evaluation *e, const constraint *k)
{
    TRY(evaluation_rank_values(e));
    term_id *languages = arena_array(&e->arena, term_id, e->distinct.count);
    term_id *own = arena_array(&e->arena, term_id, e->distinct.count);
    if (!languages || !own)
        return evaluation_no_memory(e);
    TRY(find_languages(e, languages));
    for (size_t i = 0; i < e->focus.count; i++) {
        size_t count = 0;
        for (size_t at = e->values.first[i]; at < e->values.first[i + 1]; at++)
            if (languages[e->places[at]] != ID_NONE)
                own[count++] = languages[e->places[at]];
        qsort(own, count, sizeof *own, id_sort_order);
        for (size_t n = 1; n < count; n++)
            if (own[n] == own[n - 1] && (n == 1 || own[n] != own[n - 2]))
                TRY(fail(e, k, i, ID_NONE));
    }
    return TRIVET_OK;
}

/* Comparing with another property */

/* Fails each of `these` that is among `those` or, unless `if_among`, each that is not. */
static trivet_status
fail_by_membership(evaluation *e, const constraint *k, size_t focus, node_set these, node_set those,
                   bool if_among)
{
    for (size_t i = 0; i < these.count; i++)
        if ((node_set_find(those, these.ids[i]) != NOT_IN_SET) == if_among)
            TRY(fail(e, k, focus, these.ids[i]));
    return TRIVET_OK;
}

typedef struct {
    size_t count;
    term_id values[BATCH_MAX], others[BATCH_MAX];
    uint32_t focus[BATCH_MAX];
    verdict verdicts[BATCH_MAX];
} pairs_to_compare;

static trivet_status
compare_pairs(evaluation *e, const constraint *k, pairs_to_compare *p)
{
    TRY(compare_values(e->validator, k, p->values, p->others, p->count, p->verdicts));
    for (size_t i = 0; i < p->count; i++)
        if (p->verdicts[i] == FAILS)
            TRY(fail(e, k, p->focus[i], p->values[i]));
    p->count = 0;
    return TRIVET_OK;
}

/* There is a result for each pair that is out of order. */
static trivet_status
check_order(evaluation *e, const constraint *k, const value_lists *others)
{
    pairs_to_compare *p = arena_reserve(&e->arena, sizeof *p);
    if (!p)
        return evaluation_no_memory(e);
    p->count = 0;
    for (size_t i = 0; i < e->focus.count; i++) {
        node_set own = value_lists_at(&e->values, i), other = value_lists_at(others, i);
        for (size_t pair = 0; pair < own.count * other.count; pair++) {
            p->values[p->count] = own.ids[pair / other.count];
            p->others[p->count] = other.ids[pair % other.count];
            p->focus[p->count] = (uint32_t)i;
            if (++p->count == BATCH_MAX)
                TRY(compare_pairs(e, k, p));
        }
    }
    return compare_pairs(e, k, p);
}

static trivet_status
check_against_property(evaluation *e, const constraint *k)
{
    validator *v = e->validator;
    value_lists others;
    if (!e->values.count && k->check != CHECK_EQUALS)
        return TRIVET_OK;
    TRY(lookup_values(v->settings, e->focus, &(path){PATH_LINK, .iri = &k->value->term}, SIZE_MAX,
                      &v->found, v->err));
    TRY(pair_list_take_lists(&v->found, e->focus, &e->arena, &others, v->err));
    if (k->check == CHECK_ORDER)
        return check_order(e, k, &others);
    for (size_t i = 0; i < e->focus.count; i++) {
        node_set own = value_lists_at(&e->values, i), other = value_lists_at(&others, i);
        TRY(fail_by_membership(e, k, i, own, other, k->check == CHECK_DISJOINT));
        if (k->check == CHECK_EQUALS)
            TRY(fail_by_membership(e, k, i, other, own, false));
    }
    return TRIVET_OK;
}

/* sh:closed */

typedef struct {
    node_set allowed;
    pair_list *by_subject; /* Gives each subject its places in `triples`. */
    pair_list triples;     /* The predicates and objects of those that are not allowed. */
} stray_triples;

static trivet_status
add_strays(void *context, const batch *found, trivet_error *err)
{
    stray_triples *strays = context;
    for (size_t i = 0; i < found->count; i++) {
        if (node_set_find(strays->allowed, found->columns[PREDICATE][i]) != NOT_IN_SET)
            continue;
        uint64_t place = strays->triples.count;
        TRY(pair_list_add(strays->by_subject, &found->columns[SUBJECT][i], &place, 1, err));
        TRY(pair_list_add(&strays->triples, &found->columns[PREDICATE][i],
                          &found->columns[OBJECT][i], 1, err));
    }
    return TRIVET_OK;
}

static trivet_status
check_closed(evaluation *e, const constraint *k, stray_triples *strays)
{
    validator *v = e->validator;
    value_lists places;
    TRY(evaluation_rank_values(e));
    TRY(lookup_triples(v->settings, e->distinct, add_strays, strays, v->err));
    TRY(pair_list_take_lists(strays->by_subject, e->distinct, &e->arena, &places, v->err));
    for (size_t i = 0; i < e->focus.count; i++)
        for (size_t at = e->values.first[i]; at < e->values.first[i + 1]; at++) {
            node_set own = value_lists_at(&places, e->places[at]);
            for (size_t n = 0; n < (e->verdicts ? MIN(own.count, 1) : own.count); n++) {
                keyed stray = strays->triples.items[own.ids[n]];
                TRY(evaluation_fail(e, i,
                                    (validation_result){.value = stray.value,
                                                        .predicate = stray.key,
                                                        .constraint = k}));
            }
        }
    return TRIVET_OK;
}

trivet_status
check_focus_nodes(evaluation *e, const constraint *k)
{
    switch (k->check) {
    case CHECK_COUNT:
        return check_count(e, k);
    case CHECK_HAS_VALUE:
        return check_has_value(e, k);
    case CHECK_UNIQUE_LANGUAGE:
        return check_unique_language(e, k);
    case CHECK_CLOSED: {
        stray_triples strays = {k->nodes, &e->validator->found, {.budget = e->arena.budget}};
        trivet_status status = check_closed(e, k, &strays);
        pair_list_free(&strays.triples);
        return status;
    }
    default:
        return check_against_property(e, k);
    }
}
