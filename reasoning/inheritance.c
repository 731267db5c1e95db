/* Rules that pass facts up a hierarchy, as an instance goes to the superclasses of its class. If it
 * is in n classes of one chain or cycle already, a join finds each conclusion up to n times, though
 * the lowest class alone leads to all of them.
 *
 * So a join that repeats itself is stopped, and the rule runs on all its facts in a few steps, each
 * with a larger sample. A fact that it concludes on the way is left out of later samples: the links
 * are transitive, so it leads to nothing that its premise does not. About log n of the n remain. */
#include "reasoning/reasoner.h"

enum {
    /* A join repeats itself if a round has more derivations than this, and this for each fact that
     * it has concluded or that sampling would read. */
    FEW_DERIVATIONS = 4096,
    DERIVATIONS_PER_FACT = 8,
    FIRST_SAMPLE = 16,
    SAMPLE_GROWTH = 4,
};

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
sample_all_facts(collector *c, const rule *of, trivet_error *err)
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

/* Of n hashes that are spread over b buckets, each bucket's highest falls short of the top by b/n.
 */
static double
estimate_conclusions(const inheritance_work *work)
{
    double shortfall = 0;
    FOR_EACH (highest, work->highest_hashes, HASH_BUCKETS)
        shortfall += 1 - *highest / 0x1p32;
    return HASH_BUCKETS * HASH_BUCKETS / shortfall;
}

typedef struct {
    collector *collector;
    const rule *rule;
    inheritance_work *work;
} counted_join;

static trivet_status
count_and_collect(void *context, quad *facts, size_t count, trivet_error *err)
{
    counted_join *j = context;
    const reasoner *r = j->collector->reasoner;
    inheritance_work *work = j->work;
    TRY(collector_add(j->collector, facts, count, err));
    if ((work->derivations += count) <= FEW_DERIVATIONS)
        return TRIVET_OK;
    FOR_EACH (fact, facts, count) {
        uint64_t hash = fact_hash(fact);
        uint32_t *highest = &work->highest_hashes[hash % HASH_BUCKETS];
        *highest = MAX(*highest, (uint32_t)(hash >> 32));
    }
    term_id predicate = j->rule->inheritance.moved->ids[PREDICATE];
    predicate_stats stored = {.quads = catalog_totals(r->settings.txn).keys};
    if (predicate)
        TRY(catalog_predicate(r->settings.txn, predicate, &stored, err));
    /* The catalog also counts graphs that the rules do not read. Those must not put sampling off
     * until the limit on derivations is met. */
    double sampling_work = estimate_conclusions(work) + (double)MIN(stored.quads, r->limit);
    work->takes_samples |=
        (double)work->derivations > FEW_DERIVATIONS + DERIVATIONS_PER_FACT * sampling_work;
    return work->takes_samples ? TRIVET_DONE : TRIVET_OK;
}

trivet_status
collect_inherited(collector *c, const rule *of, const atom *a, algebra *rows,
                  inheritance_work *work, trivet_error *err)
{
    if (work->takes_samples) { /* The samples have covered every fact of this round. */
        arena_reset(&c->reasoner->query_memory);
        return TRIVET_OK;
    }
    fact_sink sink = {count_and_collect, &(counted_join){c, of, work}};
    trivet_status status = rule_fire_on_rows(c->reasoner, of, of->body, a, rows, sink, err);
    return status == TRIVET_DONE && work->takes_samples ? sample_all_facts(c, of, err) : status;
}
