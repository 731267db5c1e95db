/* Rules that pass facts up a hierarchy, as an instance goes to the superclasses of its class. If it
 * is in n classes of one chain or cycle already, a join finds each conclusion up to n times, though
 * the lowest class alone leads to all of them.
 *
 * So a join that repeats itself is stopped, and the rule runs on growing random samples of all its
 * facts. A fact that it concludes on the way is left out of later samples: the links are
 * transitive, so it leads to nothing that its premise does not. That leaves about log n of the n.
 */
#include "reasoning/reasoner.h"

enum {
    /* A join repeats itself if a round has more derivations than this, and this for each fact that
     * is new or that the rule could pass on. */
    FEW_DERIVATIONS = 4096,
    DERIVATIONS_PER_FACT = 16,
    FIRST_SAMPLE = 16,
    SAMPLE_GROWTH = 4,
};

#define HAS_RUN_ON_ALL UINT64_MAX

/* Sampling */

typedef struct {
    collector *collector;
    const rule *rule;
    fact_set facts; /* One that was sampled or concluded has 1 in the place of its graph. */
} sampling;

static trivet_status
mark_and_collect(void *context, quad *concluded, size_t count, trivet_error *err)
{
    sampling *s = context;
    FOR_EACH (fact, concluded, count) {
        uint32_t number = fact_set_find(&s->facts, fact);
        if (number != FACT_ABSENT)
            s->facts.facts[number].at[GRAPH] = 1;
    }
    return collector_add(s->collector, concluded, count, err);
}

/* Takes the unmarked ones among about `size` facts, which include those of any smaller size. */
static trivet_status
fire_on_sample(sampling *s, size_t size, quad *sample, trivet_error *err)
{
    size_t count = 0;
    FOR_EACH (fact, s->facts.facts, s->facts.count) {
        if (!fact->at[GRAPH] && fact_hash(fact) % s->facts.count < size) {
            sample[count++] = *fact;
            fact->at[GRAPH] = 1;
        }
    }
    reasoner *r = s->collector->reasoner;
    const rule *of = s->rule;
    algebra *rows;
    facts_sort_by_predicate(sample, count);
    TRY(atom_rows(r, of, of->inheritance.moved, (fact_batch){sample, .count = count}, &rows, err));
    return rows ? rule_fire_on_rows(r, of, of->body, of->inheritance.moved, rows,
                                    (fact_sink){mark_and_collect, s}, err)
                : TRIVET_OK;
}

static trivet_status
fire_on_samples(void *context, quad *facts, size_t count, trivet_error *err)
{
    sampling *s = context;
    fact_set_free(&s->facts);
    FOR_EACH (fact, facts, count)
        TRY(fact_set_add(&s->facts, fact, NULL, err));
    for (size_t size = FIRST_SAMPLE;; size *= SAMPLE_GROWTH) {
        TRY(fire_on_sample(s, size, facts, err));
        if (size >= s->facts.count)
            return TRIVET_OK;
    }
}

static trivet_status
fire_on_lowest(collector *c, const rule *of, trivet_error *err)
{
    /* Facts that differ only in the term that moves are neighbours in these. */
    static const index_order orders[GRAPH] = {ORDER_POS, ORDER_OSP, ORDER_PSO};
    reasoner *r = c->reasoner;
    sampling s = {c, of, .facts.budget = r->settings.budget};
    trivet_status status =
        facts_scan(r, layer_of(r, of->stratum), orders[of->inheritance.position],
                   of->inheritance.moved->ids[PREDICATE], (fact_sink){fire_on_samples, &s}, err);
    fact_set_free(&s.facts);
    return status;
}

/* Joining */

typedef struct {
    collector *collector;
    const rule *rule;
    uint64_t *derivations;
} counted_join;

static trivet_status
count_and_collect(void *context, quad *facts, size_t count, trivet_error *err)
{
    counted_join *j = context;
    TRY(collector_add(j->collector, facts, count, err));
    if ((*j->derivations += count) <= FEW_DERIVATIONS)
        return TRIVET_OK;
    txn *t = j->collector->reasoner->settings.txn;
    term_id predicate = j->rule->inheritance.moved->ids[PREDICATE];
    predicate_stats movable = {.quads = catalog_totals(t).keys};
    if (predicate)
        TRY(catalog_predicate(t, predicate, &movable, err));
    uint64_t new_or_movable = quad_queue_size(&j->collector->found) + movable.quads;
    if (*j->derivations <= FEW_DERIVATIONS + DERIVATIONS_PER_FACT * new_or_movable)
        return TRIVET_OK;
    *j->derivations = HAS_RUN_ON_ALL;
    return TRIVET_DONE;
}

trivet_status
collect_inherited(collector *c, const rule *of, const atom *a, algebra *rows, uint64_t *derivations,
                  trivet_error *err)
{
    if (*derivations == HAS_RUN_ON_ALL) {
        arena_reset(&c->reasoner->query_memory);
        return TRIVET_OK;
    }
    fact_sink sink = {count_and_collect, &(counted_join){c, of, derivations}};
    trivet_status status = rule_fire_on_rows(c->reasoner, of, of->body, a, rows, sink, err);
    return status == TRIVET_DONE && *derivations == HAS_RUN_ON_ALL ? fire_on_lowest(c, of, err)
                                                                   : status;
}
