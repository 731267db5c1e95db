/* Recursion that takes one step a round, as `?x :above ?z` from `?x :parent ?y . ?y :above ?z`
 * does. Along a chain, each round adds a fact to every block of an index, and writing those blocks
 * again costs far more than the join.
 *
 * So many steps are taken in memory, and written at once. Each joins the facts of the step before
 * with the store. That misses conclusions with two unwritten premises, which the next round finds.
 */
#include "reasoning/reasoner.h"

enum {
    UNWRITTEN_MIN = 1 << 13, /* With memory for fewer, it gains little and may leave too little. */
    UNWRITTEN_MAX = 1 << 19,
    /* The next round does each join again, so a rule sits out once it finds much that is known. */
    DERIVATIONS_PER_NEW_FACT = 4,
};

typedef struct {
    reasoner *reasoner;
    unsigned stratum;
    fact_set found;
    size_t most;
    uint64_t *derivations_left; /* By rule. */
} lookahead;

static trivet_status
add_if_new(void *context, quad *facts, size_t count, trivet_error *err)
{
    lookahead *l = context;
    reasoner *r = l->reasoner;
    if (!count)
        return TRIVET_OK;
    uint64_t *left = &l->derivations_left[facts->at[GRAPH] - 1];
    *left -= MIN(*left, count);
    TRY(facts_keep(r, &layer_of(r, l->stratum)->facts, false, facts, &count, err));
    size_t before = l->found.count;
    FOR_EACH (fact, facts, count)
        TRY(fact_set_add(&l->found, fact, NULL, err));
    *left += DERIVATIONS_PER_NEW_FACT * (l->found.count - before);
    return *left && l->found.count <= l->most ? TRIVET_OK : TRIVET_DONE;
}

/* The other rules have ways of their own to take many steps, or a limit on their rounds. */
static bool
is_plain(const rule *of)
{
    return !of->is_transitive && !of->inheritance.moved && !of->equivalence.link && !of->computes;
}

static trivet_status
take_step(void *context, quad *facts, size_t count, trivet_error *err)
{
    lookahead *l = context;
    reasoner *r = l->reasoner;
    facts_sort_by_predicate(facts, count);
    FOR_EACH (of, r->rules->rules, r->rules->count) {
        if (of->stratum != l->stratum || !is_plain(of))
            continue;
        FOR_EACH (a, of->required.items, of->required.count) {
            algebra *rows, *body;
            if (!l->derivations_left[of->number - 1])
                break;
            TRY(atom_rows(r, of, a, (fact_batch){facts, count, .may_be_absent = true}, &rows, err));
            if (!rows)
                continue;
            TRY(body_without_aliases(r, of, NULL, &body, err));
            trivet_status status =
                rule_fire_on_rows(r, of, body, a, rows, (fact_sink){add_if_new, l}, err);
            if (status != TRIVET_DONE || l->found.count > l->most)
                TRY(status);
        }
    }
    return TRIVET_OK;
}

static trivet_status
take_steps(lookahead *l, quad_queue *delta, trivet_error *err)
{
    trivet_status status = quad_queue_read_in_place(delta, take_step, l, err);
    for (size_t first = 0, end; status == TRIVET_OK && (end = l->found.count) > first;
         first = end) {
        /* A step sorts its facts and adds to the set, so it takes a copy. */
        arena scratch = {.budget = l->found.budget};
        quad *facts = arena_copy(&scratch, l->found.facts + first, (end - first) * sizeof(quad));
        status = facts ? take_step(l, facts, end - first, err) : out_of_memory(scratch.budget, err);
        arena_free(&scratch);
    }
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

trivet_status
collect_ahead(collector *c, quad_queue *delta, trivet_error *err)
{
    reasoner *r = c->reasoner;
    lookahead l = {r, c->stratum, .found.budget = r->settings.budget,
                   .most = MIN(eval_spill_bytes(&r->settings) / FACT_SET_BYTES, UNWRITTEN_MAX)};
    if (l.most < UNWRITTEN_MIN)
        return TRIVET_OK;
    if (!(l.derivations_left = mem_alloc(l.found.budget, r->rules->count * sizeof(uint64_t))))
        return out_of_memory(l.found.budget, err);
    for (size_t i = 0; i < r->rules->count; i++)
        l.derivations_left[i] = DERIVATIONS_PER_NEW_FACT * quad_queue_size(delta);
    trivet_status status = take_steps(&l, delta, err);
    for (size_t i = 0; i < l.found.count && status == TRIVET_OK; i += BATCH_MAX)
        status = collector_add(c, l.found.facts + i, MIN(BATCH_MAX, l.found.count - i), err);
    mem_free(l.derivations_left);
    fact_set_free(&l.found);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}
