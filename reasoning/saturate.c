/* Semi-naive evaluation. In each round, a rule runs once for each of its atoms, with that atom
 * matched only by the delta: the facts that the round before has added. */
#include "reasoning/reasoner.h"

enum {
    COMPUTING_ROUNDS_MAX = 10000,
    FEW_ROUNDS = 32, /* More are a sign of recursion along a chain. */
    /* A transitive predicate is closed as a whole once the delta has so many of its facts, and this
     * share of them or this many for each subject. */
    LARGE_DELTA = 256,
    LARGE_SHARE = 8,
    LARGE_PER_SUBJECT = 4,
};

typedef struct {
    reasoner *reasoner;
    unsigned stratum;
    collector collector;
    bool takes_all; /* Every fact counts as new. */
    quad_queue delta, *gained;
    /* The predicates that are closed in this round, and those to be closed in the next. */
    fact_set closed, to_close;
    const rule *has_computed; /* In this round. */
    unsigned rounds, computing_rounds;
    inheritance_work *work; /* By rule. */
} saturation;

static trivet_status
add_to_delta(void *context, quad *facts, size_t count, trivet_error *err)
{
    saturation *s = context;
    const rule *rules = s->reasoner->rules->rules;
    for (size_t i = 0; i < count; i++)
        if (rules[facts[i].at[GRAPH] - 1].computes)
            s->has_computed = &rules[facts[i].at[GRAPH] - 1];
    TRY(quad_queue_add_all(&s->delta, facts, count, err));
    return s->gained ? quad_queue_add_all(s->gained, facts, count, err) : TRIVET_OK;
}

static trivet_status
write_conclusions(saturation *s, trivet_error *err)
{
    return collector_write(&s->collector, (fact_sink){add_to_delta, s}, err);
}

/* Transitive rules */

static trivet_status
add_predicates(void *context, const batch *rows, trivet_error *err)
{
    for (size_t row = 0; row < rows->count; row++)
        TRY(fact_set_add(context, &(quad){{rows->columns[0][row]}}, NULL, err));
    return TRIVET_OK;
}

static trivet_status
list_predicates(reasoner *r, const rule *of, const algebra *pattern, fact_set *out,
                trivet_error *err)
{
    var_id variable = atom_variable(of->head.items, PREDICATE);
    if (!variable)
        return fact_set_add(out, &(quad){{of->head.items->ids[PREDICATE]}}, NULL, err);
    return rule_solve(r, of, pattern, (var_list){&variable, 1}, add_predicates, out, err);
}

/* Counts, in the graph of each member of a set of predicates, the facts that have it. */
static trivet_status
count_by_predicate(void *context, quad *facts, size_t count, trivet_error *err)
{
    (void)err;
    fact_set *predicates = context;
    for (size_t i = 0, same; i < count; i += same) {
        same = facts_count_first_predicate(facts + i, count - i);
        uint32_t number = fact_set_find(predicates, &(quad){{facts[i].at[PREDICATE]}});
        if (number != FACT_ABSENT)
            predicates->facts[number].at[GRAPH] += same;
    }
    return TRIVET_OK;
}

static trivet_status
close_predicates(saturation *s, const rule *by, fact_set *predicates, trivet_error *err)
{
    TRY(list_predicates(s->reasoner, by, by->condition, predicates, err));
    if (predicates->count && !s->takes_all)
        TRY(quad_queue_read_in_place(&s->delta, count_by_predicate, predicates, err));
    for (size_t i = 0; i < predicates->count; i++) {
        const quad *predicate = &predicates->facts[i];
        uint64_t in_delta = predicate->at[GRAPH];
        predicate_stats all;
        TRY(catalog_predicate(s->reasoner->settings.txn, predicate->at[0], &all, err));
        bool is_due = s->takes_all || fact_set_find(&s->to_close, predicate) != FACT_ABSENT ||
                      (in_delta >= LARGE_DELTA &&
                       in_delta >= MIN(all.quads / LARGE_SHARE, all.subjects * LARGE_PER_SUBJECT));
        if (!is_due || fact_set_find(&s->closed, predicate) != FACT_ABSENT)
            continue;
        TRY(collect_closure(&s->collector, by, predicate->at[0], err));
        TRY(write_conclusions(s, err));
        TRY(fact_set_add(&s->closed, predicate, NULL, err));
    }
    return TRIVET_OK;
}

/* One closure may make another predicate meet a condition, so this goes on until none is added. */
static trivet_status
close_transitive_rules(saturation *s, trivet_error *err)
{
    const rule_set *set = s->reasoner->rules;
    fact_set_free(&s->closed);
    if (!s->takes_all && !s->to_close.count && quad_queue_size(&s->delta) < LARGE_DELTA)
        return TRIVET_OK;
    for (size_t before = SIZE_MAX; before != s->closed.count;) {
        before = s->closed.count;
        for (size_t i = 0; i < set->count; i++) {
            if (!set->rules[i].is_transitive || set->rules[i].stratum != s->stratum)
                continue;
            fact_set predicates = {.budget = s->closed.budget};
            trivet_status status = close_predicates(s, &set->rules[i], &predicates, err);
            fact_set_free(&predicates);
            TRY(status);
        }
    }
    fact_set_free(&s->to_close);
    return TRIVET_OK;
}

/* Rounds */

/* Without an atom, on all facts. */
static trivet_status
fire(saturation *s, const rule *of, const atom *a, algebra *rows, trivet_error *err)
{
    reasoner *r = s->reasoner;
    if (of->is_transitive && a && !a->is_link) /* A predicate may have become transitive. */
        return list_predicates(r, of, pattern_join(&r->query_memory, rows, of->condition),
                               &s->to_close, err);
    if (of->inheritance.moved)
        return collect_inherited(&s->collector, of, a, rows, &s->work[of->number - 1], err);
    algebra *body;
    TRY(body_without_aliases(r, of, NULL, &body, err));
    return rule_fire_on_rows(r, of, body, a, rows, (fact_sink){collector_add, &s->collector}, err);
}

static trivet_status
fire_on_delta(void *context, quad *facts, size_t count, trivet_error *err)
{
    saturation *s = context;
    const rule_set *set = s->reasoner->rules;
    facts_sort_by_predicate(facts, count);
    for (size_t i = 0; i < set->count; i++) {
        const rule *of = &set->rules[i];
        if (of->stratum != s->stratum)
            continue;
        if (of->equivalence.link)
            TRY(fire_through_representatives(s->reasoner, of, facts, count,
                                             (fact_sink){collector_add, &s->collector}, err));
        for (size_t k = 0; !of->equivalence.link && k < of->required.count; k++) {
            const atom *a = &of->required.items[k];
            algebra *rows;
            TRY(atom_rows(s->reasoner, of, a,
                          (fact_batch){facts, count, .skipped_links = &s->closed}, &rows, err));
            if (rows)
                TRY(fire(s, of, a, rows, err));
        }
    }
    return TRIVET_OK;
}

static trivet_status
fire_on_all(saturation *s, trivet_error *err)
{
    reasoner *r = s->reasoner;
    FOR_EACH (of, r->rules->rules, r->rules->count) {
        bool may_match = false;
        if (of->stratum == s->stratum && !of->is_transitive)
            TRY(rule_may_match(r, of, &may_match, err));
        if (may_match && of->equivalence.link)
            TRY(fire_through_representatives(r, of, NULL, 0,
                                             (fact_sink){collector_add, &s->collector}, err));
        else if (may_match)
            TRY(fire(s, of, NULL, NULL, err));
    }
    return TRIVET_OK;
}

static trivet_status
run_round(saturation *s, trivet_error *err)
{
    TRY(watch_check(s->reasoner->settings.watch, err));
    TRY(close_transitive_rules(s, err));
    FOR_EACH (of, s->reasoner->rules->rules, s->reasoner->rules->count)
        if (of->inheritance.moved)
            s->work[of->number - 1] = (inheritance_work){0};
    trivet_status status = s->takes_all
                               ? fire_on_all(s, err)
                               : quad_queue_read_in_place(&s->delta, fire_on_delta, s, err);
    /* A round that stops early has found more than the limit, unless many of those are repeats.
     * Writing them tells which, and the round is then run again. */
    if (status != TRIVET_DONE) {
        TRY(status);
        if (++s->rounds > FEW_ROUNDS)
            TRY(collect_ahead(&s->collector, &s->delta, err));
        s->takes_all = false;
        quad_queue_clear(&s->delta);
    }
    s->has_computed = NULL;
    TRY(write_conclusions(s, err));
    if (s->has_computed && ++s->computing_rounds > COMPUTING_ROUNDS_MAX && !s->reasoner->is_redoing)
        return error_set(err, TRIVET_LIMIT,
                         "the rule %s may never end: it feeds itself, and still computes new terms "
                         "after %d rounds",
                         s->has_computed->name, COMPUTING_ROUNDS_MAX);
    return TRIVET_OK;
}

/* A seed's origin may be a rule of this stratum, but its consequences are still to be found. */
static trivet_status
add_seeds(void *context, quad *facts, size_t count, trivet_error *err)
{
    for (size_t i = 0; i < count; i++)
        facts[i].at[GRAPH] = 0;
    return quad_queue_add_all(context, facts, count, err);
}

trivet_status
saturate(reasoner *r, unsigned stratum, const quad_queue *seeds, quad_queue *gained,
         trivet_error *err)
{
    inheritance_work *work = mem_alloc(r->settings.budget, r->rules->count * sizeof *work);
    if (!work)
        return out_of_memory(r->settings.budget, err);
    saturation s = {r,
                    stratum,
                    collector_start(r, stratum),
                    .takes_all = !seeds,
                    .delta = quad_queue_start(&r->settings),
                    .gained = gained,
                    .closed.budget = r->settings.budget,
                    .to_close.budget = r->settings.budget,
                    .work = work};
    trivet_status status = seeds ? quad_queue_read(seeds, add_seeds, &s.delta, err) : TRIVET_OK;
    while (status == TRIVET_OK && (s.takes_all || quad_queue_size(&s.delta) || s.to_close.count))
        status = run_round(&s, err);
    collector_free(&s.collector);
    quad_queue_free(&s.delta);
    fact_set_free(&s.closed);
    fact_set_free(&s.to_close);
    mem_free(work);
    return status;
}
