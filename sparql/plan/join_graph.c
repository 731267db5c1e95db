/* Estimates the rows of sets of a join's inputs, and offers the ways to join two such sets. */
#include "sparql/plan/join_graph.h"

#include <assert.h>
#include <stdlib.h>

#define MAX_ROWS 1e30 /* Keeps products of estimates finite. */

static size_t
words_for(size_t bits)
{
    return bits / 64 + 1;
}

static bool
allocate_bits(join_graph *g, input_set *set)
{
    set->members = arena_array(g->planner->arena, uint64_t, words_for(g->count));
    set->tested = arena_array(g->planner->arena, uint64_t, words_for(g->conditions.count));
    return set->members && set->tested;
}

static void
set_bit(uint64_t *bits, size_t index)
{
    bits[index / 64] |= (uint64_t)1 << index % 64;
}

static size_t
first_member(const input_set *set)
{
    size_t word = 0;
    while (!set->members[word])
        word++;
    return word * 64 + (size_t)__builtin_ctzll(set->members[word]);
}

/* Variables */

static int
compare_occurrences(const void *x, const void *y)
{
    const occurrence *a = x, *b = y;
    if (a->variable != b->variable)
        return a->variable < b->variable ? -1 : 1;
    if (a->distinct != b->distinct)
        return a->distinct < b->distinct ? -1 : 1;
    return (a->input > b->input) - (a->input < b->input);
}

/* Finds the variable's first occurrence in an input inside the set or, if `inside` is false,
 * outside. */
static occurrence *
find_occurrence(const join_graph *g, var_id variable, const input_set *set, bool inside)
{
    if (inside && set->uses && var_set_has(set->possible, variable))
        return set->uses[var_set_rank(set->possible, variable)];
    size_t low = 0, high = g->occurrence_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (g->occurrences[middle].variable < variable)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < g->occurrence_count && g->occurrences[low].variable == variable; low++)
        if (bit_is_set(set->members, g->occurrences[low].input) == inside)
            return &g->occurrences[low];
    return NULL;
}

static void
sort_occurrences(join_graph *g)
{
    if (g->occurrence_count > 1)
        qsort(g->occurrences, g->occurrence_count, sizeof *g->occurrences, compare_occurrences);
}

/* Indexes each input's occurrences. Searching for them instead would take cubic time in a star
 * join. */
static void
list_uses(join_graph *g)
{
    for (size_t i = 0; i < g->occurrence_count; i++) {
        occurrence *use = &g->occurrences[i];
        input_set *alone = &g->inputs[use->input].alone;
        if (!alone->uses &&
            !(alone->uses = arena_array(g->planner->arena, occurrence *, alone->possible.count)))
            return;
        alone->uses[var_set_rank(alone->possible, use->variable)] = use;
    }
}

/* Conditions */

/* A condition can be tested once no further input can change what it sees. */
static bool
can_test(const join_graph *g, const condition *c, const input_set *set)
{
    if (c->is_volatile)
        return set->size == g->count;
    for (size_t i = 0; i < c->variables.count; i++)
        if (!var_set_has(set->certain, c->variables.items[i]) &&
            find_occurrence(g, c->variables.items[i], set, false))
            return false;
    return true;
}

static void
test_new_conditions(join_graph *g, input_set *set, double rows)
{
    set->rows = rows;
    for (size_t i = 0; i < g->conditions.count; i++) {
        if (!bit_is_set(set->tested, i) && can_test(g, g->conditions.items[i], set)) {
            set_bit(set->tested, i);
            set->rows *= g->selectivities[i];
        }
    }
    set->rows_with_duplicates = set->rows = MAX(set->rows, MIN(rows, 1));
}

/* The conditions that `whole` tests and its two sides, which may be NULL, do not. The result is
 * valid until the next call. */
static residual
residual_of(join_graph *g, const input_set *whole, const input_set *a, const input_set *b)
{
    g->scratch.count = 0;
    for (size_t i = 0; i < g->conditions.count; i++)
        if (bit_is_set(whole->tested, i) && !(a && bit_is_set(a->tested, i)) &&
            !(b && bit_is_set(b->tested, i)))
            condition_list_add(g->planner->arena, &g->scratch, g->conditions.items[i]);
    return (residual){g->scratch, whole->rows_with_duplicates, whole->distinct, whole->rows};
}

static double
rows_before(const join_graph *g, const input_set *whole, const input_set *a, const input_set *b)
{
    double rows = whole->rows_with_duplicates;
    for (size_t i = 0; i < g->conditions.count; i++)
        if (bit_is_set(whole->tested, i) && !bit_is_set(a->tested, i) &&
            !(b && bit_is_set(b->tested, i)))
            rows /= MAX(g->selectivities[i], 1e-15);
    return MIN(rows, MAX_ROWS);
}

/* Estimates each condition's selectivity. Range conditions on one variable are counted together in
 * the index; the first gets their joint selectivity, and the others get 1. */
static void
estimate_conditions(join_graph *g)
{
    planner *p = g->planner;
    size_t count = g->conditions.count;
    bool *counted = arena_array(p->arena, bool, count), *used = arena_array(p->arena, bool, count);
    if (!counted || !used)
        return;
    for (size_t i = 0; i < count; i++)
        g->selectivities[i] = g->conditions.items[i]->rechecks_index
                                  ? SHARE_OF_CANDIDATES
                                  : estimate_selectivity(g->conditions.items[i]->test);
    for (size_t input = 0; count && input < g->count; input++) {
        if (!g->inputs[input].access)
            continue;
        memset(used, 0, count * sizeof *used);
        double share = access_range_selectivity(p, g->inputs[input].access, g->conditions, used);
        for (size_t i = 0; i < count; i++) {
            if (used[i] && !counted[i]) {
                g->selectivities[i] = share;
                share = 1;
                counted[i] = true;
            }
        }
    }
}

static double
distinct_values(const void *graph, var_id variable)
{
    const join_graph *g = graph;
    for (size_t i = 0; i < g->occurrence_count; i++)
        if (g->occurrences[i].variable == variable)
            return g->occurrences[i].distinct;
    return 1;
}

/* The number of graphs, if all the variables come from patterns under one GRAPH ?g; else 1. */
static double
graphs_in_common(const join_graph *g, var_list variables)
{
    const access_path *first = NULL;
    FOR_EACH (use, g->occurrences, g->occurrence_count) {
        const access_path *access = g->inputs[use->input].access;
        if (!var_set_has(variables, use->variable))
            continue;
        first = first ? first : access;
        if (!access || !access->variables[GRAPH] ||
            access->variables[GRAPH] != first->variables[GRAPH])
            return 1;
    }
    return first ? first->distinct[GRAPH] : 1;
}

/* Estimates again the conditions that span several inputs, now that their sizes are known. */
static void
estimate_join_conditions(join_graph *g)
{
    for (size_t i = 0; i < g->conditions.count; i++) {
        const condition *c = g->conditions.items[i];
        bool spans = c->variables.count > 1;
        for (size_t input = 0; spans && input < g->count; input++)
            spans = !bit_is_set(g->inputs[input].alone.tested, i);
        g->compares_inputs |= spans && c->test->kind != EXPR_NOT_EQUAL;
        if (!spans || c->rechecks_index)
            continue;
        double share = estimate_pair_selectivity(c, distinct_values, g);
        /* Equal values tend to be in the same graph, which the join has already asked for. */
        double within_graphs = MIN(share * graphs_in_common(g, c->variables), 0.3);
        g->selectivities[i] = MAX(share, within_graphs);
    }
}

/* Whether a condition that may remove most pairs needs variables of both sets, and no others. */
static bool
has_join_condition(const join_graph *g, const input_set *a, const input_set *b)
{
    for (size_t i = 0; i < g->conditions.count; i++) {
        var_list variables = g->conditions.items[i]->variables;
        bool links = g->conditions.items[i]->test->kind != EXPR_NOT_EQUAL &&
                     var_set_overlaps(variables, a->possible) &&
                     var_set_overlaps(variables, b->possible);
        for (size_t k = 0; links && k < variables.count; k++)
            links = var_set_has(a->possible, variables.items[k]) ||
                    var_set_has(b->possible, variables.items[k]);
        if (links)
            return true;
    }
    return false;
}

/* Single inputs */

static void
plan_alone(join_graph *g, join_input *input, plan *seed)
{
    planner *p = g->planner;
    input_set *set = &input->alone;
    if (input->waits_for.count) {
        const relation *r = input->relation;
        set->rows = r->kind == REL_FUNCTION ? estimate_call(p, r->call, r->required).rows : 4;
        return;
    }
    const choices just_seed = {.items = {seed}, .count = 1};
    const choices *own = NULL;
    if (!input->access) {
        own = input->relation ? plan_relation(p, input->relation, INFINITY) : &just_seed;
        if (!own->count)
            return;
    }
    test_new_conditions(g, set, own ? choices_best(own)->rows : input->access->rows);
    residual rest = residual_of(g, set, NULL, NULL);
    if (!own)
        access_offer_scans(p, &set->plans, input->access, &rest);
    for (unsigned i = 0; own && i < own->count; i++)
        choices_offer(p, &set->plans, own->items[i], &rest);
}

static bool
describe_inputs(join_graph *g, relation *const *relations, const plan *seed)
{
    planner *p = g->planner;
    size_t uses = 0;
    for (size_t i = 0; i < g->count; i++) {
        join_input *input = &g->inputs[i];
        bool is_seed = seed && i + 1 == g->count;
        const relation *r = is_seed ? seed->source : relations[i];
        input->relation = is_seed ? NULL : relations[i];
        input->access = r->kind == REL_PATTERN ? plan_access(p, relations[i]) : NULL;
        input->alone = (input_set){
            .size = 1, .certain = r->certain, .possible = r->possible, .correlated = r->correlated};
        if (!allocate_bits(g, &input->alone))
            return false;
        set_bit(input->alone.members, i);
        uses += r->possible.count;
    }

    if (!(g->occurrences = arena_array(p->arena, occurrence, uses)))
        return false;
    for (size_t i = 0; i < g->count; i++) {
        var_list variables = g->inputs[i].alone.possible;
        for (size_t k = 0; k < variables.count; k++)
            g->occurrences[g->occurrence_count++] = (occurrence){variables.items[k], i, 1, NULL, 0};
    }
    sort_occurrences(g);

    for (size_t i = 0; i < g->count; i++) {
        join_input *input = &g->inputs[i];
        var_list required = input->relation ? input->relation->required : (var_list){0};
        for (size_t k = 0; k < required.count; k++)
            if (find_occurrence(g, required.items[k], &input->alone, false))
                input->waits_for = var_set_with(p->arena, input->waits_for, required.items[k]);
        g->awaited = var_set_union(p->arena, g->awaited, input->waits_for);
    }
    return planner_ok(p);
}

bool
join_graph_init(join_graph *g, planner *p, const relation *join, plan *seed)
{
    *g = (join_graph){.planner = p, .join = join, .count = join->count + (seed != NULL)};
    g->conditions = join->conditions;
    access_prefetch(p, join->inputs, join->count);
    g->inputs = arena_array(p->arena, join_input, g->count);
    g->selectivities = arena_array(p->arena, double, g->conditions.count);
    if (!g->inputs || !g->selectivities || !describe_inputs(g, join->inputs, seed))
        return false;
    estimate_conditions(g);
    for (size_t i = 0; i < g->count && planner_ok(p); i++)
        plan_alone(g, &g->inputs[i], seed);

    for (size_t i = 0; i < g->occurrence_count && planner_ok(p); i++) {
        occurrence *use = &g->occurrences[i];
        const choices *plans = &g->inputs[use->input].alone.plans;
        use->distinct = plans->count ? estimate_distinct(choices_best(plans), use->variable) : 1;
        if (plans->count && !var_set_has(g->inputs[use->input].alone.certain, use->variable))
            use->unbound = estimate_unbound_share(choices_best(plans), use->variable);
    }
    sort_occurrences(g);
    list_uses(g);
    estimate_join_conditions(g);
    return planner_ok(p);
}

/* Sets of inputs */

bool
join_graph_connects(const join_graph *g, const input_set *a, const input_set *b)
{
    return var_set_overlaps(a->possible, b->possible) ||
           (b->size == 1 && g->inputs[first_member(b)].waits_for.count) ||
           has_join_condition(g, a, b);
}

static const access_path *
deep_closure_of(const join_graph *g, const occurrence *use)
{
    relation *r = g->inputs[use->input].relation;
    const access_path *access = r && r->kind == REL_PATH ? plan_access(g->planner, r) : NULL;
    return access && access->deep_link && access->variables[GRAPH] != use->variable ? access : NULL;
}

/* Whether the relation keeps only the nodes at which the closure cannot go on past one of its ends,
 * such as the last cells of lists. */
static bool
keeps_dead_ends(planner *p, const relation *r, const access_path *closure, unsigned end)
{
    for (; r && relation_is_step_or_filter(r); r = r->inputs[0]) {
        const access_path *link = relation_negates(r) && r->inputs[1]->kind == REL_PATTERN
                                      ? plan_access(p, r->inputs[1])
                                      : NULL;
        if (link && link->constants[PREDICATE] == closure->deep_link && !link->constants[end] &&
            link->variables[end == SUBJECT ? OBJECT : SUBJECT] == closure->variables[end] &&
            !r->conditions.count)
            return true;
    }
    return false;
}

/* A pattern with very many values may have few of the nodes of a closure, as only the head of a
 * list is the value of a property. So those nodes are looked up in the pattern. */
static double
closure_selectivity(join_graph *g, const occurrence *end, const join_input *other)
{
    planner *p = g->planner;
    const access_path *closure = deep_closure_of(g, end);
    /* A search is taken to come to one dead end. */
    if (keeps_dead_ends(p, other->relation, closure, access_position(closure, end->variable)))
        return closure->edges / closure->rows / MAX(other->alone.rows, 1);
    if (!other->access || access_position(other->access, end->variable) == GRAPH)
        return 1;
    sample nodes = sample_ends(p, closure->deep_link, access_position(closure, end->variable),
                               closure->edges, SAMPLE_SIZE);
    if (!nodes.count)
        return 1;
    double matches = sample_matches(p, &nodes, other->access, end->variable, g->conditions);
    return MAX(matches, 0.5 / (double)nodes.count) / MAX(other->alone.rows, 1);
}

static double
remember_selectivity(join_graph *g, const occurrence *a, const occurrence *b, double selectivity)
{
    if (arena_grow(g->planner->arena, &g->samples, &g->sample_capacity, g->sample_count + 1,
                   sizeof *g->samples))
        g->samples[g->sample_count++] = (sampled_pair){a, b, selectivity};
    return selectivity;
}

/* The share of all pairs of two inputs' rows that agree on a variable. */
static double
pair_selectivity(join_graph *g, occurrence *a, occurrence *b)
{
    double uniform = 1 / MAX(a->distinct, b->distinct);
    const join_input *small = &g->inputs[a->input], *large = &g->inputs[b->input];
    if (small->alone.rows > large->alone.rows)
        return pair_selectivity(g, b, a);
    for (size_t i = 0; i < g->sample_count; i++)
        if ((g->samples[i].a == a && g->samples[i].b == b) ||
            (g->samples[i].a == b && g->samples[i].b == a))
            return g->samples[i].selectivity;
    if (deep_closure_of(g, a))
        return remember_selectivity(g, a, b, fmin(closure_selectivity(g, a, large), uniform));
    if (deep_closure_of(g, b))
        return remember_selectivity(g, a, b, fmin(closure_selectivity(g, b, small), uniform));
    if (g->sampling_allowance <= 0 || !large->access || !small->alone.plans.count ||
        large->access->rows < 1 || access_position(large->access, a->variable) == GRAPH)
        return uniform;

    planner *p = g->planner;
    if (!a->sample && (a->sample = arena_new(p->arena, sample)))
        *a->sample = sample_values(p, choices_best(&small->alone.plans), a->variable);
    if (!a->sample || !a->sample->count)
        return uniform;
    g->sampling_allowance -= (double)a->sample->count * COST_SAMPLE;
    double matches = sample_matches(p, a->sample, large->access, a->variable, (condition_list){0});
    /* A sample without matches shows that matches are rare, not that there are none. */
    double rare = MIN(0.5 / (double)a->sample->count, uniform * large->access->rows);
    return remember_selectivity(g, a, b, MAX(matches, rare) / large->access->rows);
}

static bool
is_graph(const join_graph *g, occurrence *use)
{
    const choices *plans = &g->inputs[use->input].alone.plans;
    return plans->count && plan_has_graph_among(choices_best(plans), (var_list){&use->variable, 1});
}

static bool
is_in_triple_term(const join_graph *g, const occurrence *use)
{
    const relation *r = g->inputs[use->input].relation;
    return r && r->kind == REL_FUNCTION && r->call->function == &triple_term_function;
}

double
join_graph_rows(join_graph *g, const input_set *a, const input_set *b)
{
    double rows = a->rows * b->rows, strongest = 1, others = 1, same_graph = 1;
    double of_all = 1, keyless_gain = 0;
    const input_set *narrow = a->possible.count <= b->possible.count ? a : b;
    const input_set *wide = narrow == a ? b : a;
    bool waits = b->size == 1 && !b->plans.count;
    for (size_t i = 0; i < narrow->possible.count && !waits; i++) {
        var_id variable = narrow->possible.items[i];
        if (!var_set_has(wide->possible, variable))
            continue;
        occurrence *in_a = find_occurrence(g, variable, a, true);
        occurrence *in_b = find_occurrence(g, variable, b, true);
        double selectivity = pair_selectivity(g, in_a, in_b);
        double unbound = (var_set_has(a->certain, variable) ? 0 : in_a->unbound) +
                         (var_set_has(b->certain, variable) ? 0 : in_b->unbound);
        keyless_gain = MAX(keyless_gain, MIN(unbound, 1) / MAX(selectivity, 1 / MAX_ROWS));
        of_all *= selectivity;
        if (is_graph(g, in_a) || is_graph(g, in_b)) {
            same_graph = MIN(same_graph, selectivity);
            continue;
        }
        /* Most triple terms are triples of the data too, so if one part matches, the others do. */
        if (!is_in_triple_term(g, in_a) && !is_in_triple_term(g, in_b))
            others *= MAX(selectivity, strongest);
        strongest = MIN(selectivity, strongest);
    }
    /* Users query cycles that their data has, so further shared variables are correlated with the
     * first, and their selectivities are damped. The right side of a MINUS or an EXISTS often
     * repeats patterns of the left, so there they count for nothing. Nor does the graph narrow the
     * other variables, because a node is mostly described within one graph. */
    double damped = a->correlated || b->correlated ? 1 : pow(others, 0.75);
    double estimate = rows * MIN(strongest * damped, same_graph);
    /* A row that lacks one of the variables is matched by the others alone. */
    estimate = MAX(estimate, rows * of_all * keyless_gain);
    return MIN(MAX(estimate, MIN(rows, 1)), MAX_ROWS);
}

static bool
is_still_needed(const join_graph *g, const input_set *set, var_id variable)
{
    for (size_t i = 0; i < g->conditions.count; i++)
        if (!bit_is_set(set->tested, i) && var_set_has(g->conditions.items[i]->variables, variable))
            return true;
    for (size_t i = 0; var_set_has(g->awaited, variable) && i < g->count; i++)
        if (!bit_is_set(set->members, i) && var_set_has(g->inputs[i].waits_for, variable))
            return true;
    return var_set_has(g->join->needed, variable) || find_occurrence(g, variable, set, false);
}

static void
deduplicate_if_many(join_graph *g, input_set *set)
{
    enum { MIN_ROWS = 2000 };
    arena *memory = g->planner->arena;
    bool regardless = planner_random(g->planner, 2) == 2;
    if (set->rows < MIN_ROWS && !regardless)
        return;
    var_bag live = {.arena = memory};
    double values = 1;
    for (size_t i = 0; i < set->possible.count; i++) {
        if (is_still_needed(g, set, set->possible.items[i])) {
            var_bag_add(&live, set->possible.items[i]);
            values *= find_occurrence(g, set->possible.items[i], set, true)->distinct;
        }
    }
    relation *distinct = values * 2 < set->rows || regardless ? arena_new(memory, relation) : NULL;
    if (!distinct)
        return;
    *distinct = (relation){.kind = REL_DISTINCT, .variables = live.list, .possible = live.list};
    distinct->certain = var_set_common(memory, set->certain, live.list);
    set->distinct = distinct;
    set->rows = MIN(values, set->rows);
}

/* Paths whose rows can be merged; see path_counts.c */

static bool
is_unread_end(const join_graph *g, const input_set *set, const relation *r, unsigned end)
{
    return (g->join->ignores_duplicates || g->join->counts_duplicates) && r &&
           r->kind == REL_PATH && r->pattern.at[SUBJECT].variable &&
           r->pattern.at[OBJECT].variable && !is_still_needed(g, set, r->pattern.at[end].variable);
}

/* The distinct values of those of a part's variables that are needed beyond the whole. */
static double
needed_values(const join_graph *g, const input_set *whole, const input_set *part)
{
    double values = part->correlated ? g->inputs[g->count - 1].alone.rows : 1;
    for (size_t i = 0; i < part->possible.count && values < part->rows; i++)
        if (is_still_needed(g, whole, part->possible.items[i]))
            values *= find_occurrence(g, part->possible.items[i], part, true)->distinct;
    return MIN(values, part->rows);
}

static bool
has_unread_end(const join_graph *g, const input_set *set)
{
    for (size_t i = 0; i < g->count; i++)
        if (bit_is_set(set->members, i) && (is_unread_end(g, set, g->inputs[i].relation, SUBJECT) ||
                                            is_unread_end(g, set, g->inputs[i].relation, OBJECT)))
            return true;
    return false;
}

/* Tells how the join of `left` with an input gains if that is a path with an unread end. */
static void
estimate_merging(const join_graph *g, const input_set *whole, const input_set *left,
                 const relation *r, join_facts *facts)
{
    static const unsigned ends[] = {SUBJECT, OBJECT};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (!is_unread_end(g, whole, r, ends[i]))
            continue;
        bool is_start = var_set_has(left->possible, r->pattern.at[ends[i]].variable);
        double searches = SEARCHES_PER_INDEX * (is_start ? needed_values(g, whole, left) : 1);
        facts->searches = facts->searches > 0 ? MIN(facts->searches, searches) : searches;
        facts->pairs = facts->rows = MIN(facts->rows, MAX(whole->rows, left->rows));
    }
}

input_set *
join_graph_unite(join_graph *g, const input_set *a, const input_set *b)
{
    arena *memory = g->planner->arena;
    input_set *set = arena_new(memory, input_set);
    if (!set || !allocate_bits(g, set))
        return NULL;
    for (size_t i = 0; i < words_for(g->count); i++)
        set->members[i] = a->members[i] | b->members[i];
    for (size_t i = 0; i < words_for(g->conditions.count); i++)
        set->tested[i] = a->tested[i] | b->tested[i];
    set->size = a->size + b->size;
    assert(set->size <= g->count);
    set->certain = var_set_union(memory, a->certain, b->certain);
    set->possible = var_set_union(memory, a->possible, b->possible);
    set->correlated = a->correlated || b->correlated;
    set->plans.fraction = g->fraction;
    test_new_conditions(g, set, join_graph_rows(g, a, b));
    if (g->join->ignores_duplicates && !set->correlated && set->size < g->count)
        deduplicate_if_many(g, set);
    if (has_unread_end(g, set))
        set->rows = needed_values(g, set, set);
    return planner_ok(g->planner) ? set : NULL;
}

/* Whether one partner for each left row is as good as all of them, as in
 *     SELECT DISTINCT ?a { ?a :team ?t . ?b :team ?t FILTER(?a != ?b) } */
static bool
one_partner_suffices(const join_graph *g, const input_set *whole, const input_set *left,
                     const input_set *right)
{
    if (!g->join->ignores_duplicates || var_set_within(right->possible, left->certain))
        return false; /* Further partners matter, or are unlikely. */
    for (size_t i = 0; i < right->possible.count; i++)
        if (!var_set_has(left->certain, right->possible.items[i]) &&
            is_still_needed(g, whole, right->possible.items[i]))
            return false;
    return true;
}

/* Turns the facts of a join into those of a semi-join, which tests the residual conditions. */
static void
stop_at_first_partner(planner *p, const input_set *left, join_facts *facts, residual *rest)
{
    relation *step = arena_new(p->arena, relation);
    if (!step)
        return;
    step->kind = REL_SEMI_JOIN;
    step->conditions = plan_keep_conditions(p, rest->conditions);
    facts->kind = JOIN_SEMI;
    facts->step = step;
    facts->selectivity = facts->pairs > 0 ? rest->rows / facts->pairs : 1;
    rest->rows = facts->rows = MIN(rest->rows, left->rows);
    rest->distinct_rows = MIN(rest->distinct_rows, rest->rows);
    rest->conditions.count = 0;
}

void
join_graph_offer(join_graph *g, input_set *whole, const input_set *left, const input_set *right)
{
    planner *p = g->planner;
    if (right->correlated)
        return; /* An ARGUMENT can only be streamed. */
    join_facts facts = {.left_certain = left->certain, .left_possible = left->possible};
    var_list shared = var_set_common(p->arena, left->possible, right->possible);
    facts.keys =
        var_set_common(p->arena, var_set_common(p->arena, shared, left->certain), right->certain);
    facts.loose = var_set_minus(p->arena, shared, facts.keys);

    facts.pairs = facts.rows = rows_before(g, whole, left, right);
    residual rest = residual_of(g, whole, left, right);
    if (rest.conditions.count || facts.loose.count)
        facts.compared = comparisons_find_kinds(p->arena, rest.conditions,
                                                (side_variables){left->certain, left->possible},
                                                (side_variables){right->certain, right->possible});
    const join_facts inner = facts;
    bool is_semi_join = one_partner_suffices(g, whole, left, right);
    if (is_semi_join)
        stop_at_first_partner(p, left, &facts, &rest);
    offer_independent_joins(p, &whole->plans, &facts, &left->plans, &right->plans, &rest);

    const join_input *input = right->size == 1 ? &g->inputs[first_member(right)] : NULL;
    if (input && input->relation && var_set_within(input->waits_for, left->possible)) {
        facts = inner;
        facts.pairs = facts.rows = rows_before(g, whole, left, NULL);
        estimate_merging(g, whole, left, input->relation, &facts);
        rest = residual_of(g, whole, left, NULL);
        if (is_semi_join && input->access)
            stop_at_first_partner(p, left, &facts, &rest);
        offer_dependent_joins(p, &whole->plans, &facts, &left->plans, input->relation, &rest);
    }
}

void
join_graph_offer_intersection(join_graph *g, input_set *whole, const input_set *left)
{
    enum { MAX_LISTS = 8 };
    const access_path *patterns[MAX_LISTS];
    size_t count = 0;
    var_list added = var_set_minus(g->planner->arena, whole->possible, left->possible);
    if (added.count != 1 || whole->size - left->size > MAX_LISTS)
        return;
    for (size_t i = 0; i < g->count; i++) {
        if (!bit_is_set(whole->members, i) || bit_is_set(left->members, i))
            continue;
        const access_path *access = g->inputs[i].access;
        if (!access || !access->constants[PREDICATE] || access->variables[GRAPH])
            return;
        var_id from = access->variables[SUBJECT], to = access->variables[OBJECT];
        if (!(to == added.items[0] && var_set_has(left->certain, from)) &&
            !(from == added.items[0] && var_set_has(left->certain, to)))
            return;
        patterns[count++] = access;
    }
    double rows = rows_before(g, whole, left, NULL);
    residual rest = residual_of(g, whole, left, NULL);
    offer_intersection(g->planner, &whole->plans, &left->plans, patterns, count, added.items[0],
                       rows, &rest);
}
