/* Keeping the conclusions up: from a transaction's changes to the work on each stratum. */
#include "reasoning/reasoner.h"

#include "store/tree/key_scan.h"

enum {
    LIMIT_BASE = 10 * 1000 * 1000,
    LIMIT_PER_PREMISE = 20,
    DERIVATIONS_PER_FACT = 100,
    SMALL_CHANGE = 1024
};

static uint64_t
premise_count(const reasoner *r)
{
    store_totals totals = catalog_totals(r->settings.txn);
    return totals.default_triples + (r->rules->all_graphs ? totals.named_quads : 0);
}

/* A store that has lost premises may keep as many conclusions as it had. */
uint64_t
reasoner_limit(const reasoner *r)
{
    uint64_t chosen = r->rules->max_conclusions;
    return MAX(chosen ? chosen : LIMIT_BASE + LIMIT_PER_PREMISE * premise_count(r),
               conclusion_count(r));
}

static void
set_limits(reasoner *r)
{
    r->limit = reasoner_limit(r);
    r->derivations = 0;
    r->is_redoing = false;
    if (__builtin_mul_overflow(MAX(r->limit, premise_count(r)), DERIVATIONS_PER_FACT,
                               &r->derivations_max))
        r->derivations_max = UINT64_MAX;
}

const rule_set *
reasoner_rules(const reasoner *r)
{
    return r->rules;
}

static const term_id unnamed[] = {ID_NONE, GRAPH_INFERRED, GRAPH_AUXILIARY, GRAPH_LATER_INFERRED,
                                  GRAPH_LATER_AUXILIARY};

/* The asserted triples, and the conclusions in the graphs below `end`. */
static graph_scope
facts_below(const reasoner *r, unsigned end)
{
    if (r->rules->all_graphs)
        return (graph_scope){SCOPE_ALL, .merged = true,
                             .left_out = CONCLUSION_GRAPHS >> end << end};
    return (graph_scope){SCOPE_LISTED, unnamed, .count = end};
}

static void
choose_scopes(reasoner *r)
{
    r->asserted = facts_below(r, GRAPH_INFERRED);
    r->concluded = (graph_scope){SCOPE_LISTED, unnamed + GRAPH_INFERRED, .count = 2 * LAYERS};
    for (unsigned i = 0, first = GRAPH_INFERRED; i < LAYERS; i++, first += 2)
        r->layers[i] = (layer){first,
                               first + 1,
                               {SCOPE_LISTED, unnamed + first, .count = 2},
                               facts_below(r, first + 2)};
}

/* Takes over the rules, which may be NULL. */
static trivet_status
open_with_rules(const eval_settings *settings, rule_set *rules, reasoner **out, trivet_error *err)
{
    *out = NULL;
    if (!rules)
        return TRIVET_OK;
    reasoner *r = *out = mem_calloc(NULL, 1, sizeof *r + rules->count * sizeof *r->first_atoms);
    if (!r) {
        rules_release(rules);
        return out_of_memory(NULL, err);
    }
    *r = (reasoner){
        .settings = {.txn = settings->txn,
                     .budget = settings->budget,
                     .watch = settings->watch,
                     .mode = TRIVET_MODE_RELATIONAL,
                     .threads = settings->threads,
                     .no_inference = true,
                     .intern_all = true,
                     .shuffle = settings->shuffle,
                     .spill_bytes = settings->spill_bytes},
        .rules = rules,
        .query_memory.budget = settings->budget,
        .results.budget = settings->budget,
    };
    choose_scopes(r);
    r->changed = r->deletions = quad_queue_start(&r->settings);
    return TRIVET_OK;
}

trivet_status
reasoner_open(const eval_settings *settings, const function_registry *functions, reasoner **out,
              trivet_error *err)
{
    rule_set *rules;
    *out = NULL;
    TRY(rules_acquire(settings->txn, functions, &rules, err));
    return open_with_rules(settings, rules, out, err);
}

void
reasoner_close(reasoner *r)
{
    if (!r)
        return;
    for (size_t i = 0; i < COUNT_OF(r->cursors); i++)
        cursor_close(r->cursors[i]);
    query_terms_close(r->settings.terms);
    quad_queue_free(&r->changed);
    quad_queue_free(&r->deletions);
    arena_free(&r->query_memory);
    arena_free(&r->results);
    plan_cache_release(r);
    rules_release(r->rules);
    mem_free(r);
}

/* Starting anew */

static trivet_status
materialize(reasoner *r, trivet_error *err)
{
    r->changed_all = true;
    TRY(catalog_clear_conclusions(r->settings.txn, r->settings.watch, err));
    for (unsigned stratum = 0; stratum < r->rules->strata; stratum++)
        TRY(saturate(r, stratum, NULL, NULL, err));
    return TRIVET_OK;
}

static trivet_status
materialize_again(reasoner *r, trivet_error *err)
{
    r->is_redoing = true;
    return materialize(r, err);
}

static trivet_status
check_functions(reasoner *r, const rule *of, trivet_error *err)
{
    trivet_error fault;
    trivet_status status = solutions_check(of->request, of->body, &r->settings, &fault);
    return status == TRIVET_OK
               ? TRIVET_OK
               : error_set(err, status, "in the rule %.100s: %.380s", of->name, fault.message);
}

trivet_status
reasoning_set_rules(const eval_settings *settings, const function_registry *functions,
                    const rule_choice *choice, trivet_error *err)
{
    rule_set *rules;
    reasoner *r;
    TRY(rules_store(settings->txn, functions, choice, settings->watch, &rules, err));
    TRY(open_with_rules(settings, rules, &r, err));
    trivet_status status = catalog_clear_conclusions(settings->txn, settings->watch, err);
    if (!r)
        return status;
    set_limits(r);
    for (size_t i = 0; i < r->rules->count && status == TRIVET_OK; i++)
        status = check_functions(r, &r->rules->rules[i], err);
    if (status == TRIVET_OK)
        status = materialize(r, err);
    reasoner_close(r);
    return status;
}

static trivet_status
add_hashes(void *sum, index_key *keys, size_t count, trivet_error *err)
{
    (void)err;
    for (size_t i = 0; i < count; i++)
        *(uint64_t *)sum += hash_bytes(&keys[i], sizeof *keys, 0);
    return TRIVET_OK;
}

trivet_status
reasoner_check(reasoner *r, trivet_error *err)
{
    const key_tree *table = txn_order(r->settings.txn, ORDER_SPO);
    uint64_t stored = 0, fresh = 0;
    set_limits(r);
    TRY(tree_scan(table, &r->concluded, r->settings.watch, add_hashes, &stored, err));
    TRY(materialize_again(r, err));
    TRY(tree_scan(table, &r->concluded, r->settings.watch, add_hashes, &fresh, err));
    if (stored != fresh)
        return error_set(
            err, TRIVET_CORRUPT,
            "the conclusions are not those of the rules; 'trivet reason --rules' works "
            "them out anew");
    return TRIVET_OK;
}

/* Following the changes */

typedef struct {
    reasoner *reasoner;
    /* `gained` may have facts that were there before, and `lost` facts that were not. */
    quad_queue gained;
    fact_set lost;
    fact_set removed; /* All that was ever in `lost`. */
} net_changes;

/* Whether a quad was added or removed is told by whether the store has it now. */
static trivet_status
sort_out_changes(void *context, quad *quads, size_t count, trivet_error *err)
{
    net_changes *c = context;
    reasoner *r = c->reasoner;
    size_t premises = 0;
    for (size_t i = 0; i < count; i++)
        if (r->rules->all_graphs || quads[i].at[GRAPH] == ID_NONE)
            quads[premises++] =
                (quad){{quads[i].at[SUBJECT], quads[i].at[PREDICATE], quads[i].at[OBJECT]}};
    quad *absent = arena_copy(&r->query_memory, quads, premises * sizeof *quads);
    size_t absent_count = premises;
    if (!absent)
        return out_of_memory(r->settings.budget, err);
    TRY(facts_keep(r, &r->asserted, false, absent, &absent_count, err));
    for (size_t i = 0; i < absent_count; i++)
        TRY(fact_set_add(&c->lost, &absent[i], NULL, err));
    arena_reset(&r->query_memory);
    if (c->lost.count * sizeof(quad) > eval_spill_bytes(&r->settings) / 4 + SMALL_CHANGE)
        return TRIVET_DONE;

    TRY(facts_keep(r, &r->asserted, true, quads, &premises, err));
    TRY(quad_queue_add_all(&c->gained, quads, premises, err));
    for (unsigned i = 0; i < LAYERS; i++)
        TRY(facts_remove_if_concluded(r, &r->layers[i], quads, premises, err));
    return TRIVET_OK;
}

static trivet_status
keep_what_stays_lost(net_changes *c, trivet_error *err)
{
    fact_set before = c->lost;
    size_t count = before.count;
    c->lost = (fact_set){.budget = before.budget};
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; status == TRIVET_OK && i < count; i++)
        status = fact_set_add(&c->removed, &before.facts[i], NULL, err);
    if (status == TRIVET_OK)
        status = facts_keep(c->reasoner, &c->reasoner->layers[LATER_LAYER].facts, false,
                            before.facts, &count, err);
    for (size_t i = 0; status == TRIVET_OK && i < count; i++)
        status = fact_set_add(&c->lost, &before.facts[i], NULL, err);
    fact_set_free(&before);
    return status;
}

static trivet_status
note_gains(void *context, quad *facts, size_t count, trivet_error *err)
{
    net_changes *c = context;
    for (size_t i = 0; i < count; i++)
        if (fact_set_find(&c->removed, &facts[i]) == FACT_ABSENT)
            TRY(quad_queue_add(&c->reasoner->changed, facts[i], err));
    return TRIVET_OK;
}

/* TRIVET_DONE says that starting anew is cheaper. */
static trivet_status
follow_changes(net_changes *c, change_log *log, trivet_error *err)
{
    reasoner *r = c->reasoner;
    const rule_set *set = r->rules;
    bool has_constraints = has_rule(set, set->strata, false);
    TRY(quad_queue_drain(&log->quads, sort_out_changes, c, err));
    for (unsigned stratum = 0; stratum < set->strata; stratum++) {
        if (c->lost.count || has_rule(set, stratum, true))
            TRY(retract(r, stratum, &c->gained, &c->lost, err));
        bool is_read_again = stratum + 1 < set->strata || has_constraints;
        TRY(saturate(r, stratum, &c->gained, is_read_again ? &c->gained : NULL, err));
        if (is_read_again)
            TRY(keep_what_stays_lost(c, err));
    }
    if (!has_constraints)
        return TRIVET_OK;
    TRY(quad_queue_drain(&c->gained, note_gains, c, err));
    /* A lost fact can lead to a contradiction only through a guard. */
    size_t lost = has_rule(set, set->strata, true) ? c->lost.count : 0;
    return quad_queue_add_all(&r->changed, c->lost.facts, lost, err);
}

static bool
negates(const rule_set *set)
{
    FOR_EACH (of, set->rules, set->count)
        if (of->guard_count && of->head.count)
            return true;
    return false;
}

trivet_status
reasoner_catch_up(reasoner *r, trivet_error *err)
{
    TRY(txn_apply_deferred(r->settings.txn, err));
    forget_first_atoms(r);
    change_log *log = txn_index_pending(r->settings.txn, &reasoning_index);
    change_count premises = r->rules->all_graphs ? log->in_all_graphs : log->in_default_graph;
    uint64_t changes = premises.added + premises.removed;
    trivet_status status = changes ? TRIVET_DONE : TRIVET_OK;
    set_limits(r);
    if (changes && changes <= SMALL_CHANGE + premise_count(r) / 2) {
        budget *b = r->settings.budget;
        net_changes c = {r, quad_queue_start(&r->settings), .lost.budget = b, .removed.budget = b};
        status = follow_changes(&c, log, err);
        quad_queue_free(&c.gained);
        fact_set_free(&c.lost);
        fact_set_free(&c.removed);
    }
    change_log_clear(log);
    if (status != TRIVET_DONE)
        return status;
    r->derivations = 0; /* The attempt that was given up does not count. */
    /* Under a negation, a loss may lead to new work too. */
    return premises.added || negates(r->rules) ? materialize(r, err) : materialize_again(r, err);
}
