/* Lets a join start from the candidates that an index finds for one of its conditions.
 *
 * The candidates become one more input of the join. That changes no answer if a triple pattern
 * binds their variable: its values are then stored terms, and each that can pass is a candidate
 * once. */
#include "sparql/plan/planner.h"

enum { LOOKUPS_TRIED_MAX = 8 };

/* Whether every row binds the variable to the object of a triple. */
static bool
binds_to_object(const relation *r, var_id variable)
{
    if (r->kind != REL_JOIN && r->kind != REL_UNION)
        return r->kind == REL_PATTERN && r->pattern.at[OBJECT].variable == variable;
    size_t binding = 0;
    for (size_t i = 0; i < r->count; i++)
        binding += binds_to_object(r->inputs[i], variable);
    return binding >= (r->kind == REL_UNION ? r->count : 1);
}

/* NULL if the indexer has no candidates, or the join cannot supply the inputs of their call. */
static relation *
candidates_from(planner *p, filter_indexer indexer, const filter_site *site)
{
    table_call call = {0};
    if (!planner_check(p, indexer(site, &call, p->err)) || !call.function)
        return NULL;
    relation leaf = {.kind = REL_FUNCTION};
    for (size_t i = 0; i < call.object.count; i++) {
        var_id input = call.object.items[i].variable;
        if (input && (input == site->variable || !var_set_has(site->join->certain, input)))
            return NULL;
        leaf.required = var_set_with(p->arena, leaf.required, input);
    }
    slot output = {.variable = site->variable};
    call.subject = (call_arguments){arena_copy(p->arena, &output, sizeof output), 1, false};
    leaf.call = arena_copy(p->arena, &call, sizeof call);
    leaf.certain = leaf.possible = var_set_with(p->arena, (var_list){0}, site->variable);
    return planner_ok(p) ? relation_new(p->arena, leaf, NULL, 0) : NULL;
}

/* The candidates for one variable of a condition, or NULL. */
static relation *
candidates_for(planner *p, const relation *join, const condition *c, var_id variable)
{
    if (!binds_to_object(join, variable))
        return NULL;
    filter_site site = {join, c->test, variable, p->settings->txn, p->arena};
    relation *found = NULL;
    for (const filter_indexer *i = p->settings->indexers; *i && !found && planner_ok(p); i++)
        found = candidates_from(p, *i, &site);
    return found;
}

static relation *
join_with_candidates(planner *p, const relation *join, size_t tested, relation *candidates)
{
    relation **inputs = arena_array(p->arena, relation *, join->count + 1);
    condition *recheck = arena_copy(p->arena, join->conditions.items[tested], sizeof *recheck);
    if (!inputs || !recheck)
        return NULL;
    memcpy(inputs, join->inputs, join->count * sizeof *inputs);
    inputs[join->count] = candidates;
    recheck->rechecks_index = true;
    relation model = *join;
    model.plans = NULL;
    model.conditions = (condition_list){0};
    for (size_t i = 0; i < join->conditions.count; i++)
        condition_list_add(p->arena, &model.conditions,
                           i == tested ? recheck : join->conditions.items[i]);
    return relation_new(p->arena, model, inputs, join->count + 1);
}

void
offer_index_candidates(planner *p, choices *out, const relation *join, plan *seed, double goal)
{
    if (!p->settings->indexers || join->correlated || join->required.count || join->is_volatile)
        return;
    unsigned tried = 0;
    for (size_t i = 0; i < join->conditions.count; i++) {
        const relation *before = join;
        const condition *c = join->conditions.items[i];
        for (size_t v = 0; v < c->variables.count && tried < LOOKUPS_TRIED_MAX; v++) {
            relation *candidates = candidates_for(p, before, c, c->variables.items[v]);
            const relation *other =
                candidates ? join_with_candidates(p, before, i, candidates) : NULL;
            if (!other)
                continue;
            tried++;
            const plan *best = choices_best(out);
            choices found = plan_join(p, other, seed, goal);
            for (unsigned k = 0; k < found.count; k++)
                choices_offer(p, out, found.items[k], NULL);
            if (choices_best(out) != best)
                join = other; /* A lookup that pays stays while the next conditions are tried. */
        }
    }
}
