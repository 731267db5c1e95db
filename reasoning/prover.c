/* Finding proofs. The search goes backwards from a fact, and lists the instances of rules that
 * conclude it. A fact is proved once all the premises of one instance are, so no proof goes in a
 * circle. The search is breadth-first at the start, which finds the shortest proofs, and then
 * depth-first, which does not have to look at every way to reach a distant fact. */
#include "reasoning/reasoner.h"

enum { BREADTH_FIRST_FACTS = 128, BATCHES_PER_INSTANCE = 64 };
#define NONE UINT32_MAX

/* Instances */

typedef struct {
    reasoner *reasoner;
    const rule *rule;
    var_list columns;
    instance_visitor visit;
    void *context;
} instance_reader;

static trivet_status
read_instances(void *context, const batch *rows, trivet_error *err)
{
    const instance_reader *reader = context;
    const rule *of = reader->rule;
    for (size_t row = 0; row < rows->count; row++) {
        quad premises[ATOMS_MAX];
        derivation d = {of->name, .premises = premises};
        for (size_t i = 0; i < of->required.count + of->optional.count; i++) {
            const atom *a = i < of->required.count ? &of->required.items[i]
                                                   : &of->optional.items[i - of->required.count];
            quad premise = atom_fill(a, reader->columns, rows, row);
            bool is_wanted;
            TRY(fact_locate(reader->reasoner, &premise, &is_wanted, err));
            for (size_t k = 0; k < d.premise_count; k++)
                is_wanted &= !same_fact(&premises[k], &premise);
            if (is_wanted)
                premises[d.premise_count++] = premise;
        }
        TRY(reader->visit(reader->context, &d, err));
    }
    return TRIVET_OK;
}

trivet_status
rule_each_instance(reasoner *r, const rule *of, const algebra *pattern, instance_visitor visit,
                   void *context, trivet_error *err)
{
    arena *a = &r->query_memory;
    var_list columns = var_set_union(a, atom_variables(a, of->required.items, of->required.count),
                                     atom_variables(a, of->optional.items, of->optional.count));
    instance_reader reader = {r, of, columns, visit, context};
    return rule_solve(r, of, pattern, columns, read_instances, &reader, err);
}

/* The search */

typedef struct {
    uint32_t instance; /* By which it was proved; until then, any that concludes it, or NONE. */
    uint32_t last_use; /* The latest premise that waits for it, or NONE. */
    bool is_proved, is_expanded, is_listed;
} goal;

typedef struct {
    const char *rule;
    uint32_t conclusion, first_premise, premise_count, unproved;
} instance;

typedef struct {
    uint32_t fact, instance;
    uint32_t earlier_use; /* Of the same fact. */
} premise;

typedef struct {
    uint32_t *items;
    size_t count, capacity;
} number_list;

struct prover {
    reasoner *reasoner;
    proof_limits limits;
    bool was_limited;
    /* A query has taken too much work, so later ones leave out aliases. That makes proofs longer,
     * and leaves a few to a prover with wider limits. */
    bool has_given_up;
    fact_set facts; /* With their graphs. */
    goal *goals;    /* By the number of the fact. */
    instance *instances;
    premise *premises;
    size_t goal_capacity, instance_count, instance_capacity, premise_count, premise_capacity;
    number_list agenda; /* Premises that may have to be expanded. */
    number_list hinted; /* Those of them that a hint has found, which come first. */
    number_list stack;
    uint32_t expanding;
    size_t instances_left;
};

static trivet_status
push(prover *p, number_list *list, uint32_t number, trivet_error *err)
{
    if (!mem_reserve(p->facts.budget, &list->items, &list->capacity, list->count + 1))
        return out_of_memory(p->facts.budget, err);
    list->items[list->count++] = number;
    return TRIVET_OK;
}

static trivet_status
add_goal(prover *p, const quad *fact, uint32_t *number, trivet_error *err)
{
    size_t known = p->facts.count;
    if (!mem_reserve(p->facts.budget, &p->goals, &p->goal_capacity, known + 1))
        return out_of_memory(p->facts.budget, err);
    TRY(fact_set_add(&p->facts, fact, number, err));
    if (*number == known)
        p->goals[known] = (goal){NONE, NONE, .is_proved = !graph_has_conclusions(fact->at[GRAPH])};
    return TRIVET_OK;
}

/* Takes an instance whose premises are proved, and proves all that has waited for it. */
static trivet_status
propagate(prover *p, uint32_t complete, trivet_error *err)
{
    TRY(push(p, &p->stack, complete, err));
    while (p->stack.count) {
        uint32_t by = p->stack.items[--p->stack.count];
        goal *g = &p->goals[p->instances[by].conclusion];
        if (g->is_proved)
            continue;
        g->is_proved = true;
        g->instance = by;
        for (uint32_t use = g->last_use; use != NONE; use = p->premises[use].earlier_use)
            if (--p->instances[p->premises[use].instance].unproved == 0)
                TRY(push(p, &p->stack, p->premises[use].instance, err));
    }
    return TRIVET_OK;
}

static trivet_status
add_instance(void *context, const derivation *d, trivet_error *err)
{
    prover *p = context;
    budget *b = p->facts.budget;
    if (!p->instances_left)
        return TRIVET_DONE;
    p->instances_left--;
    if (!mem_reserve(b, &p->instances, &p->instance_capacity, p->instance_count + 1) ||
        !mem_reserve(b, &p->premises, &p->premise_capacity, p->premise_count + d->premise_count))
        return out_of_memory(b, err);
    uint32_t number = (uint32_t)p->instance_count++;
    instance *added = &p->instances[number];
    *added = (instance){d->rule, p->expanding, (uint32_t)p->premise_count,
                        (uint32_t)d->premise_count, 0};
    for (size_t i = 0; i < d->premise_count; i++) {
        uint32_t fact;
        TRY(add_goal(p, &d->premises[i], &fact, err));
        p->premises[p->premise_count] = (premise){fact, number, p->goals[fact].last_use};
        p->goals[fact].last_use = (uint32_t)p->premise_count++;
        added->unproved += !p->goals[fact].is_proved;
    }
    p->goals[p->expanding].instance = number;
    if (added->unproved)
        return TRIVET_OK;
    TRY(propagate(p, number, err));
    return TRIVET_DONE;
}

/* The query is about one fact, so it should look things up, whatever the estimates say. */
static trivet_status
add_instances_of_pattern(prover *p, const rule *of, const algebra *pattern, trivet_error *err)
{
    reasoner *r = p->reasoner;
    size_t callers_limit = r->batches_max;
    trivet_join callers_join = r->settings.join;
    r->batches_max = p->limits.instances * BATCHES_PER_INSTANCE;
    r->settings.join = TRIVET_JOIN_INDEX;
    trivet_status status = rule_each_instance(r, of, pattern, add_instance, p, err);
    r->settings.join = callers_join;
    r->batches_max = callers_limit;

    bool is_cut_short = status == TRIVET_DONE && !p->goals[p->expanding].is_proved;
    p->was_limited |= is_cut_short;
    p->has_given_up |= is_cut_short && p->instances_left;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

typedef enum { NO_HINT, ASSERTED_FACTS, NEIGHBOURS } hint_kind;

static trivet_status
find_hint(prover *p, const rule *of, hint_kind kind, algebra **out, trivet_error *err)
{
    const quad *fact = &p->facts.facts[p->expanding];
    if (kind == NEIGHBOURS)
        return hint_at_neighbours(p->reasoner, of, fact, out, err);
    return of->is_transitive
               ? hint_at_chain(p->reasoner, of, fact, out, err)
               : hint_at_sources(p->reasoner, of, fact, p->limits.instances, out, err);
}

/* Adds nothing if there is no hint of that kind. */
static trivet_status
add_instances_of_head(prover *p, const rule *of, const atom *head, hint_kind kind,
                      trivet_error *err)
{
    reasoner *r = p->reasoner;
    quad fact = p->facts.facts[p->expanding];
    algebra *rows, *hint = NULL, *body = of->body;
    p->instances_left = p->limits.instances;
    if (p->goals[p->expanding].is_proved)
        return TRIVET_OK;
    TRY(atom_rows(r, of, head, (fact_batch){&fact, .count = 1}, &rows, err));
    if (rows && kind != NO_HINT)
        TRY(find_hint(p, of, kind, &hint, err));
    if (!rows || (kind != NO_HINT && !hint))
        return TRIVET_OK;
    if (p->has_given_up)
        TRY(body_without_aliases(r, of, head, &body, err));
    algebra *pattern = head_pattern(r, of, rows, body);
    return add_instances_of_pattern(
        p, of, hint ? pattern_join(&r->query_memory, hint, pattern) : pattern, err);
}

static trivet_status
add_instances(prover *p, const rule *of, trivet_error *err)
{
    size_t first = p->premise_count;
    if (p->limits.hints && (of->is_transitive || of->equivalence.link))
        TRY(add_instances_of_head(p, of, of->head.items, ASSERTED_FACTS, err));
    for (size_t i = first; i < p->premise_count; i++)
        TRY(push(p, &p->hinted, (uint32_t)i, err));
    if (first < p->premise_count) {
        /* An asserted chain is enough, but the link to a source may rest on the copy. */
        p->was_limited |= !of->is_transitive;
        return TRIVET_OK;
    }
    FOR_EACH (head, of->head.items, of->head.count) {
        bool had_given_up = p->has_given_up;
        TRY(add_instances_of_head(p, of, head, NO_HINT, err));
        if (p->has_given_up && !had_given_up && of->equality.count)
            TRY(add_instances_of_head(p, of, head, NO_HINT, err));
    }
    if (of->is_transitive && !p->instances_left)
        TRY(add_instances_of_head(p, of, of->head.items, NEIGHBOURS, err));
    return TRIVET_OK;
}

static trivet_status
expand(prover *p, uint32_t fact, trivet_error *err)
{
    if (p->goals[fact].is_proved || p->goals[fact].is_expanded)
        return TRIVET_OK;
    if (!p->limits.facts) {
        p->was_limited = true;
        return TRIVET_OK;
    }
    const rule_set *set = p->reasoner->rules;
    size_t first = p->premise_count;
    p->limits.facts--;
    p->goals[p->expanding = fact].is_expanded = true;
    term_id graph = p->facts.facts[fact].at[GRAPH];
    for (size_t i = 0; i < set->count; i++) {
        const rule *of = &set->rules[i];
        const layer *in = layer_of(p->reasoner, of->stratum);
        if ((graph == in->inferred || graph == in->auxiliary) &&
            (!of->guard_count || !p->limits.skips_guarded_rules))
            TRY(add_instances(p, of, err));
    }
    p->limits.hints -= p->limits.hints > 0;

    /* Instances that lack just one premise come last, so a depth-first search takes them first. */
    for (int lacks_one = 0; lacks_one < 2; lacks_one++)
        for (size_t i = first; i < p->premise_count; i++)
            if ((p->instances[p->premises[i].instance].unproved == 1) == lacks_one)
                TRY(push(p, &p->agenda, (uint32_t)i, err));
    return watch_check(p->reasoner->settings.watch, err);
}

/* `next` is where the breadth-first search stands. */
static premise
take_premise(prover *p, bool breadth_first, size_t *next)
{
    if (p->hinted.count)
        return p->premises[p->hinted.items[--p->hinted.count]];
    size_t at = breadth_first && *next < p->agenda.count ? (*next)++ : --p->agenda.count;
    *next = MIN(*next, p->agenda.count);
    return p->premises[p->agenda.items[at]];
}

trivet_status
prover_prove(prover *p, const quad *fact, bool *proved, trivet_error *err)
{
    quad located = *fact;
    uint32_t wanted;
    TRY(fact_locate(p->reasoner, &located, proved, err));
    if (!*proved)
        return TRIVET_NOT_FOUND;
    TRY(add_goal(p, &located, &wanted, err));
    size_t allowed = p->limits.facts, own_start = p->agenda.count;
    TRY(expand(p, wanted, err));
    /* What earlier searches have left on the agenda may be needed too, but comes last. */
    for (size_t next = own_start; !p->goals[wanted].is_proved && p->agenda.count;) {
        premise needed = take_premise(p, allowed - p->limits.facts < BREADTH_FIRST_FACTS, &next);
        if (!p->goals[p->instances[needed.instance].conclusion].is_proved)
            TRY(expand(p, needed.fact, err));
    }
    *proved = p->goals[wanted].is_proved;
    return TRIVET_OK;
}

bool
prover_was_limited(const prover *p)
{
    return p->was_limited;
}

trivet_status
prover_open(reasoner *r, proof_limits limits, prover **out, trivet_error *err)
{
    if (!(*out = mem_alloc(NULL, sizeof **out)))
        return out_of_memory(NULL, err);
    **out = (prover){r, limits, .facts.budget = r->settings.budget};
    return TRIVET_OK;
}

void
prover_close(prover *p)
{
    if (!p)
        return;
    fact_set_free(&p->facts);
    mem_free(p->goals);
    mem_free(p->instances);
    mem_free(p->premises);
    mem_free(p->agenda.items);
    mem_free(p->hinted.items);
    mem_free(p->stack.items);
    mem_free(p);
}

/* Listing a proof */

trivet_status
derivation_list_add(reasoner *r, derivation_list *list, derivation d, trivet_error *err)
{
    d.rule = d.rule ? arena_span(&r->results, span_of(d.rule)).data : NULL;
    d.premises = arena_copy(&r->results, d.premises, d.premise_count * sizeof(quad));
    if (r->results.failed ||
        !arena_grow(&r->results, &list->items, &list->capacity, list->count + 1, sizeof d))
        return out_of_memory(r->settings.budget, err);
    list->items[list->count++] = d;
    return TRIVET_OK;
}

trivet_status
prover_list(prover *p, const quad *fact, bool whole, derivation_list *out, trivet_error *err)
{
    TRY(push(p, &p->stack, fact_set_find(&p->facts, fact), err));
    while (p->stack.count) {
        size_t depth = p->stack.count;
        uint32_t number = p->stack.items[depth - 1];
        goal *g = &p->goals[number];
        instance by = g->instance == NONE ? (instance){0} : p->instances[g->instance];
        quad premises[ATOMS_MAX];
        for (uint32_t i = by.premise_count; i-- > 0;) {
            uint32_t needed = p->premises[by.first_premise + i].fact;
            premises[i] = p->facts.facts[needed];
            if (whole && !p->goals[needed].is_listed)
                TRY(push(p, &p->stack, needed, err));
        }
        if (p->stack.count > depth)
            continue;
        p->stack.count--;
        if (!g->is_listed)
            TRY(derivation_list_add(
                p->reasoner, out,
                (derivation){by.rule, p->facts.facts[number], premises, by.premise_count}, err));
        g->is_listed = whole;
    }
    return TRIVET_OK;
}
