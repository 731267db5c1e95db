/* What users are told: proofs, contradictions, and why a deleted fact is still there. */
#include "reasoning/reasoner.h"

enum { FIRST_INSTANCES = 16, NOTE_SEARCHES = 64 };

/* Proofs */

/* TRIVET_DONE says that the prover's limits were too narrow. */
static trivet_status
prove_all(prover *p, const quad *facts, size_t count, derivation_list *out, trivet_error *err)
{
    for (size_t i = 0; i < count; i++) {
        bool proved;
        TRY(prover_prove(p, &facts[i], &proved, err));
        if (!proved && !prover_was_limited(p))
            return error_set(err, TRIVET_CORRUPT,
                             "the store has a conclusion that does not follow from its rules");
        TRY(proved ? prover_list(p, &facts[i], true, out, err) : TRIVET_DONE);
    }
    return TRIVET_OK;
}

/* A fact may have millions of derivations, and one of the first few nearly always does. */
trivet_status
reasoner_prove(reasoner *r, const quad *facts, size_t count, derivation_list *out,
               trivet_error *err)
{
    trivet_status status = TRIVET_DONE;
    for (size_t instances = FIRST_INSTANCES; status == TRIVET_DONE; instances *= FIRST_INSTANCES) {
        prover *p;
        out->count = 0;
        TRY(prover_open(r, (proof_limits){instances, .facts = SIZE_MAX, .hints = SIZE_MAX}, &p,
                        err));
        status = prove_all(p, facts, count, out, err);
        prover_close(p);
    }
    return status;
}

/* Contradictions */

typedef struct {
    reasoner *reasoner;
    size_t most;
    derivation_list *found;
    /* Has sums of hashes, since a constraint may match the same facts in two orders. */
    fact_set seen;
} contradiction_search;

static trivet_status
add_contradiction(void *context, const derivation *d, trivet_error *err)
{
    contradiction_search *s = context;
    quad key = {{hash_bytes(d->rule, strlen(d->rule), 0)}};
    for (size_t i = 0; i < d->premise_count; i++)
        key.at[1] += fact_hash(&d->premises[i]);
    if (fact_set_find(&s->seen, &key) != FACT_ABSENT)
        return TRIVET_OK;
    if (s->found->count == s->most) {
        s->found->left_out = 1;
        return TRIVET_DONE;
    }
    TRY(fact_set_add(&s->seen, &key, NULL, err));
    return derivation_list_add(s->reasoner, s->found, *d, err);
}

static trivet_status
search_with_changes(contradiction_search *s, const rule *of, fact_batch given, trivet_error *err)
{
    reasoner *r = s->reasoner;
    for (size_t i = 0; i < of->required.count + of->guard_count; i++) {
        const guard *g = i < of->required.count ? NULL : &of->guards[i - of->required.count];
        algebra *rows;
        TRY(atom_rows(r, of, g ? &g->atom : &of->required.items[i], given, &rows, err));
        /* The atom stays in the body, as the rows also have facts that are gone. */
        if (rows)
            TRY(rule_each_instance(r, of, guard_pattern(r, g ? g : &(guard){0}, rows, of->body),
                                   add_contradiction, s, err));
    }
    return TRIVET_OK;
}

static trivet_status
search_store(contradiction_search *s, const rule *of, trivet_error *err)
{
    bool may_match;
    TRY(rule_may_match(s->reasoner, of, &may_match, err));
    return may_match ? rule_each_instance(s->reasoner, of, of->body, add_contradiction, s, err)
                     : TRIVET_OK;
}

/* With no facts, it searches the whole store. */
static trivet_status
search_constraints(void *context, quad *facts, size_t count, trivet_error *err)
{
    contradiction_search *s = context;
    const rule_set *set = s->reasoner->rules;
    facts_sort_by_predicate(facts, count);
    for (size_t i = 0; i < set->count; i++) {
        const rule *of = &set->rules[i];
        if (!of->head.count)
            TRY(facts ? search_with_changes(s, of, (fact_batch){facts, .count = count}, err)
                      : search_store(s, of, err));
    }
    return TRIVET_OK;
}

trivet_status
reasoner_find_contradictions(reasoner *r, size_t most, derivation_list *out, trivet_error *err)
{
    contradiction_search s = {r, most, out, .seen.budget = r->settings.budget};
    trivet_status status = !r->changed_all
                               ? quad_queue_read(&r->changed, search_constraints, &s, err)
                               : search_constraints(&s, NULL, 0, err);
    fact_set_free(&s.seen);
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

trivet_status
reasoner_prove_contradictions(reasoner *r, size_t most, derivation_list *out, trivet_error *err)
{
    derivation_list found = {0};
    r->changed_all = true;
    TRY(reasoner_find_contradictions(r, most, &found, err));
    size_t count = 0;
    for (size_t i = 0; i < found.count; i++)
        count += found.items[i].premise_count;
    quad *premises = arena_array(&r->results, quad, count);
    if (!premises)
        return out_of_memory(r->settings.budget, err);
    for (size_t i = 0, at = 0; i < found.count; at += found.items[i++].premise_count)
        memcpy(premises + at, found.items[i].premises, found.items[i].premise_count * sizeof(quad));
    TRY(reasoner_prove(r, premises, count, out, err));
    for (size_t i = 0; i < found.count; i++)
        TRY(derivation_list_add(r, out, found.items[i], err));
    out->left_out = found.left_out;
    return TRIVET_OK;
}

/* Deletions that leave a conclusion */

trivet_status
reasoner_note_deletions(reasoner *r, const quad *quads, size_t count, trivet_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (quads[i].at[GRAPH] == ID_NONE || r->rules->all_graphs)
            TRY(quad_queue_add(&r->deletions, quads[i], err));
    return TRIVET_OK;
}

typedef struct {
    reasoner *reasoner;
    size_t most;
    derivation_list *found;
    prover *prover;
} undeleted_search;

static trivet_status
add_undeleted(void *context, quad *facts, size_t count, trivet_error *err)
{
    undeleted_search *s = context;
    TRY(facts_keep(s->reasoner, &s->reasoner->concluded, true, facts, &count, err));
    size_t listed = MIN(count, s->most - s->found->count);
    s->found->left_out += count - listed;
    for (size_t i = 0; i < listed; i++) {
        bool proved;
        prover_close(s->prover);
        TRY(prover_open(s->reasoner, (proof_limits){FIRST_INSTANCES, .facts = NOTE_SEARCHES},
                        &s->prover, err));
        TRY(prover_prove(s->prover, &facts[i], &proved, err));
        TRY(prover_list(s->prover, &facts[i], false, s->found, err));
    }
    return TRIVET_OK;
}

trivet_status
reasoner_find_undeleted(reasoner *r, size_t most, derivation_list *out, trivet_error *err)
{
    undeleted_search s = {r, most, out, NULL};
    trivet_status status = quad_queue_drain(&r->deletions, add_undeleted, &s, err);
    prover_close(s.prover);
    return status;
}
