/* Deletion, by delete and rederive (Gupta, Mumick and Subrahmanian, 1993).
 *
 * 1. The lost facts are put back, so that the store has every premise of every old conclusion.
 *    A few need not be, if no derivation had two of them: each is then given to the rules in turn.
 * 2. Each conclusion that has a derivation from a lost fact, or that a change under a guard
 *    may have spoiled, is a suspect. So is whatever follows from a suspect.
 * 3. The suspects are removed, apart from any that support.c clears. Those that follow in one step
 *    from what is left are written again, and the caller finds their consequences as it does
 *    those of any new fact.
 *
 * Suspicion can spread over a whole graph from a fact that has other derivations. If it spreads,
 * step 2 starts over, and clears the first suspects by finding proofs for them, as the
 * backward/forward algorithm does (Motik, Nenov, Piro and Horrocks, 2015). */
#include "reasoning/reasoner.h"

enum {
    /* Suspicion has spread once there are more derivations than this, and this for each change. */
    LOCAL_WORK = 512,
    LOCAL_WORK_PER_CHANGE = 64,
    /* Starting anew costs about as much as this many derivations for each fact of the store, and as
     * a search for proofs of one fact in this many. */
    WORK_PER_FACT = 2,
    FACTS_PER_SEARCH = 4096,
    LEAST_SEARCHES = 64,
    INSTANCES_TRIED = 16,
    HINTS_TAKEN = 32,
    FEW_LOST = 8, /* Each pair of them is compared with each rule. */
};

typedef struct {
    reasoner *reasoner;
    unsigned stratum;
    const layer *layer;
    const quad_queue *gained;
    const fact_set *lost;
    bool has_put_back;
    fact_set suspects;
    /* What a rule concludes where a guard has changed. They are rederived like suspects, whether
     * the store has them or not. */
    quad_queue candidates;
    uint64_t work, most_work;
    size_t most_suspects, most_proved;
    prover *prover; /* NULL in the first attempt. */
    quad *scratch;
    size_t scratch_capacity;
    collector collector;
} retraction;

static trivet_status
copy_to_scratch(retraction *x, const fact_set *set, size_t first, trivet_error *err)
{
    size_t count = set->count - first;
    if (!mem_reserve(set->budget, &x->scratch, &x->scratch_capacity, count))
        return out_of_memory(set->budget, err);
    if (count)
        memcpy(x->scratch, set->facts + first, count * sizeof(quad));
    return TRIVET_OK;
}

static trivet_status
write_all(retraction *x, const fact_set *set, fact_change change, trivet_error *err)
{
    TRY(copy_to_scratch(x, set, 0, err));
    return facts_write(x->reasoner, x->layer, x->scratch, set->count, change, err);
}

/* Putting the lost facts back */

static trivet_status
put_back(retraction *x, trivet_error *err)
{
    if (x->has_put_back)
        return TRIVET_OK;
    x->has_put_back = true;
    return write_all(x, x->lost, FACTS_ADD, err);
}

static trivet_status
put_back_if_needed(retraction *x, trivet_error *err)
{
    const rule_set *set = x->reasoner->rules;
    bool is_needed = x->lost->count > FEW_LOST || has_rule(set, x->stratum, true);
    FOR_EACH (of, set->rules, set->count)
        if (!is_needed && of->stratum == x->stratum)
            TRY(rule_may_join_lost(x->reasoner, of, x->lost, &is_needed, err));
    return is_needed ? put_back(x, err) : TRIVET_OK;
}

/* Finding suspects */

static trivet_status
add_suspects(void *context, quad *facts, size_t count, trivet_error *err)
{
    retraction *x = context;
    size_t unseen = 0;
    x->work += count;
    for (size_t i = 0; i < count; i++)
        if (fact_set_find(&x->suspects, &facts[i]) == FACT_ABSENT)
            facts[unseen++] =
                (quad){{facts[i].at[SUBJECT], facts[i].at[PREDICATE], facts[i].at[OBJECT]}};
    TRY(facts_keep(x->reasoner, &x->layer->concluded, true, facts, &unseen, err));
    for (size_t i = 0; i < unseen; i++)
        TRY(fact_set_add(&x->suspects, &facts[i], NULL, err));
    return x->work > x->most_work || x->suspects.count > x->most_suspects ? TRIVET_DONE : TRIVET_OK;
}

static trivet_status
add_candidates(void *context, quad *facts, size_t count, trivet_error *err)
{
    retraction *x = context;
    TRY(quad_queue_add_all(&x->candidates, facts, count, err));
    return quad_queue_size(&x->candidates) > x->most_work ? TRIVET_DONE : TRIVET_OK;
}

static trivet_status
follow_guards(void *context, quad *facts, size_t count, trivet_error *err)
{
    retraction *x = context;
    reasoner *r = x->reasoner;
    facts_sort_by_predicate(facts, count);
    for (size_t i = 0; i < r->rules->count; i++) {
        const rule *of = &r->rules->rules[i];
        for (size_t k = 0; of->stratum == x->stratum && k < of->guard_count; k++) {
            algebra *rows;
            TRY(atom_rows(r, of, &of->guards[k].atom, (fact_batch){facts, .count = count}, &rows,
                          err));
            if (rows)
                TRY(rule_fire(r, of, guard_pattern(r, &of->guards[k], rows, of->monotone_body),
                              (fact_sink){add_candidates, x}, err));
        }
    }
    return TRIVET_OK;
}

static trivet_status
follow_suspects(retraction *x, quad *facts, size_t count, trivet_error *err)
{
    reasoner *r = x->reasoner;
    facts_sort_by_predicate(facts, count);
    fact_batch given = {facts, count, .may_be_absent = !x->has_put_back};
    for (size_t i = 0; i < r->rules->count; i++) {
        const rule *of = &r->rules->rules[i];
        for (size_t k = 0; of->stratum == x->stratum && k < of->required.count; k++) {
            const atom *a = &of->required.items[k];
            algebra *rows;
            TRY(atom_rows(r, of, a, given, &rows, err));
            if (rows)
                TRY(rule_fire_on_rows(r, of, of->monotone_body, a, rows,
                                      (fact_sink){add_suspects, x}, err));
        }
    }
    return TRIVET_OK;
}

static trivet_status
clear_by_proofs(retraction *x, size_t first, size_t *count, trivet_error *err)
{
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        bool proved;
        TRY(prover_prove(x->prover, &x->scratch[i], &proved, err));
        if (proved)
            x->suspects.facts[first + i].at[GRAPH] = SUSPECT_CLEARED;
        else
            x->scratch[kept++] = x->scratch[i];
    }
    *count = kept;
    return TRIVET_OK;
}

static trivet_status
find_suspects(retraction *x, trivet_error *err)
{
    fact_set_free(&x->suspects);
    x->work = 0;
    for (size_t i = 0; i < x->lost->count; i++)
        TRY(fact_set_add(&x->suspects, &x->lost->facts[i], NULL, err));
    TRY(quad_queue_read(&x->candidates, add_suspects, x, err));
    for (size_t first = 0, end; (end = x->suspects.count) > first; first = end) {
        size_t count = end - first;
        TRY(watch_check(x->reasoner->settings.watch, err));
        TRY(copy_to_scratch(x, &x->suspects, first, err));
        if (x->prover && count <= x->most_proved)
            TRY(clear_by_proofs(x, first, &count, err));
        TRY(follow_suspects(x, x->scratch, count, err));
    }
    return TRIVET_OK;
}

static trivet_status
find_suspects_in_two_attempts(retraction *x, trivet_error *err)
{
    uint64_t facts = catalog_totals(x->reasoner->settings.txn).keys;
    uint64_t most_work = x->most_work = LOCAL_WORK + WORK_PER_FACT * facts;
    TRY(copy_to_scratch(x, x->lost, 0, err));
    TRY(follow_guards(x, x->scratch, x->lost->count, err));
    TRY(quad_queue_read(x->gained, follow_guards, x, err));

    uint64_t changes = x->lost->count + quad_queue_size(&x->candidates);
    x->most_proved = LEAST_SEARCHES + facts / FACTS_PER_SEARCH;
    if (changes <= x->most_proved)
        x->most_work = MIN(most_work, LOCAL_WORK + LOCAL_WORK_PER_CHANGE * changes);
    trivet_status status = find_suspects(x, err);
    if (status != TRIVET_DONE || changes > x->most_proved)
        return status;
    x->most_work = most_work;
    proof_limits limits = {INSTANCES_TRIED, x->most_proved, HINTS_TAKEN,
                           .skips_guarded_rules = true};
    TRY(put_back(x, err));
    TRY(prover_open(x->reasoner, limits, &x->prover, err));
    return find_suspects(x, err);
}

/* Removing and rederiving */

static trivet_status
rederive(void *context, quad *facts, size_t count, trivet_error *err)
{
    retraction *x = context;
    reasoner *r = x->reasoner;
    facts_sort_by_predicate(facts, count);
    for (size_t i = 0; i < r->rules->count; i++) {
        const rule *of = &r->rules->rules[i];
        if (of->stratum <= x->stratum && layer_of(r, of->stratum) == x->layer)
            TRY(rule_rederive(r, of, (fact_batch){facts, .count = count},
                              (fact_sink){collector_add, &x->collector}, err));
    }
    return TRIVET_OK;
}

static trivet_status
add_to_queue(void *queue, quad *facts, size_t count, trivet_error *err)
{
    return quad_queue_add_all(queue, facts, count, err);
}

/* A lost fact that still follows has to be in the store, and may then support others. */
static trivet_status
clear_suspects(retraction *x, bool *are_rest_false, trivet_error *err)
{
    TRY(clear_supported(x->reasoner, &x->suspects, are_rest_false, err));
    for (size_t i = 0; i < x->lost->count && !x->has_put_back; i++) {
        if (x->suspects.facts[i].at[GRAPH] == SUSPECT_CLEARED) {
            TRY(put_back(x, err));
            TRY(clear_supported(x->reasoner, &x->suspects, are_rest_false, err));
        }
    }
    return TRIVET_OK;
}

static trivet_status
run_retraction(retraction *x, quad_queue *gained, fact_set *lost, trivet_error *err)
{
    TRY(put_back_if_needed(x, err));
    TRY(find_suspects_in_two_attempts(x, err));
    bool are_all_false = false;
    if (x->stratum == 0)
        TRY(clear_suspects(x, &are_all_false, err));
    /* A lost fact may be one that a rollback took away before its consequences were found. */
    for (size_t i = 0; i < lost->count; i++)
        if (x->suspects.facts[i].at[GRAPH] == SUSPECT_CLEARED)
            TRY(quad_queue_add(gained, lost->facts[i], err));
    fact_set_free(lost);
    for (size_t i = 0; i < x->suspects.count; i++)
        if (x->suspects.facts[i].at[GRAPH] != SUSPECT_CLEARED)
            TRY(fact_set_add(lost, &x->suspects.facts[i], NULL, err));
    fact_set_free(&x->suspects);
    TRY(write_all(x, lost, FACTS_REMOVE, err));

    TRY(copy_to_scratch(x, lost, 0, err));
    if (!are_all_false)
        TRY(rederive(x, x->scratch, lost->count, err));
    TRY(quad_queue_drain(&x->candidates, rederive, x, err));
    return collector_write(&x->collector, (fact_sink){add_to_queue, gained}, err);
}

trivet_status
retract(reasoner *r, unsigned stratum, quad_queue *gained, fact_set *lost, trivet_error *err)
{
    budget *b = r->settings.budget;
    retraction x = {r,
                    stratum,
                    layer_of(r, stratum),
                    gained,
                    lost,
                    .suspects.budget = b,
                    .candidates = quad_queue_start(&r->settings),
                    .most_suspects = budget_available(b) / 4 / FACT_SET_BYTES,
                    .collector = collector_start(r, stratum)};
    /* A join among equal names can take far more, even if it finds nothing. */
    r->batches_max = batches_to_start_anew(r);
    trivet_status status = run_retraction(&x, gained, lost, err);
    r->batches_max = 0;
    fact_set_free(&x.suspects);
    quad_queue_free(&x.candidates);
    prover_close(x.prover);
    mem_free(x.scratch);
    collector_free(&x.collector);
    return status;
}
