/* The ways to join two given sides, and what each costs. */
#include <assert.h>

#include "sparql/plan/planner.h"
#include "store/catalog.h"

static bool
allows(const planner *p, trivet_join method)
{
    return p->settings->join == TRIVET_JOIN_AUTO || p->settings->join == method;
}

static bool
prefers_lookups(const planner *p)
{
    return p->settings->must_expand || p->settings->join == TRIVET_JOIN_INDEX;
}

/* A join that streams its left side, keeping its order, at the given cost for each left row. */
static join_plan
join_model(const join_facts *facts, join_method method, plan **inputs, double per_left_row)
{
    join_plan join = {.base = plan_over(PLAN_JOIN, inputs, per_left_row)};
    join.base.count = 2;
    join.method = method;
    join.kind = facts->kind;
    join.base.rows = facts->rows;
    join.base.cost += MAX(facts->pairs, facts->rows) * COST_OUTPUT_ROW;
    join.base.disabled_nodes += inputs[1]->disabled_nodes;
    if (facts->step) {
        join.base.source = facts->step;
        join.conditions = facts->step->conditions;
        join.base.cost += facts->pairs * estimate_conditions_cost(join.conditions);
        join.variable = facts->step->variable;
    }
    return join;
}

static void
add_startup(join_plan *join, double cost)
{
    join->base.startup += cost;
    join->base.cost += cost;
}

static void
forget_order(join_plan *join)
{
    join->base.order = VAR_NONE;
    join->base.seekable = false;
}

static double
table_factor(double rows)
{
    return rows > CACHED_TABLE_ROWS ? 2 : 1;
}

/* Whether the build side is certain not to spill. A hash join that spills reorders its left rows,
 * so only then may it promise their order. */
static bool
surely_fits(const planner *p, const plan *build)
{
    enum { BYTES_PER_ROW = 64, MARGIN_FOR_GUESSES = 100 };
    double margin = build->kind == PLAN_SCAN || build->kind == PLAN_VALUES ? 2 : MARGIN_FOR_GUESSES;
    return build->rows * BYTES_PER_ROW * margin < (double)p->settings->spill_bytes;
}

/* `extra` is a further cost for each row of either side. */
static join_plan
hash_join_model(const planner *p, const join_facts *facts, plan **inputs, double extra)
{
    const plan *right = inputs[1];
    bool wide = facts->keys.count != 1;
    double factor = table_factor(right->rows);
    double lookup = (wide ? COST_LOOKUP_WIDE : COST_LOOKUP) + extra;
    double build = (wide ? COST_BUILD_WIDE : COST_BUILD) + extra;
    join_plan join = join_model(facts, METHOD_HASH, inputs, factor * lookup);
    add_startup(&join, right->cost + right->rows * factor * build);
    if (!facts->keys.count || !surely_fits(p, right))
        forget_order(&join);
    return join;
}

/* Offers a hash join that takes over the residual conditions, so that it can search by them. */
static void
offer_comparing_join(planner *p, choices *out, const join_facts *facts, plan **inputs,
                     const residual *rest)
{
    const plan *left = inputs[0], *right = inputs[1];
    join_facts narrowed = *facts;
    residual remaining = rest ? *rest : (residual){0};
    if (remaining.conditions.count)
        narrowed.rows = remaining.rows;
    bool searches = !facts->keys.count || facts->pairs > left->rows * FEW_PARTNERS;
    if (searches)
        narrowed.pairs = facts->step ? facts->pairs * facts->selectivity : narrowed.rows;
    if (searches && facts->kind > JOIN_OPTIONAL)
        narrowed.pairs = MIN(narrowed.pairs, left->rows);
    if (searches && facts->summarizes) {
        narrowed.pairs = MIN(narrowed.pairs, left->rows * SUMMARIES_PER_ROW);
        narrowed.rows = MAX(narrowed.pairs, left->rows);
    }

    bool by_ids = facts->compared == 1U << PAIR_COMPATIBLE;
    join_plan join =
        hash_join_model(p, &narrowed, inputs, searches && !by_ids ? COST_SEARCH_ROW : 0);
    if (remaining.conditions.count) {
        join.conditions = plan_keep_conditions(p, remaining.conditions);
        join.base.cost += narrowed.pairs * estimate_conditions_cost(join.conditions);
        remaining.conditions.count = 0;
    }
    if (!facts->keys.count && facts->loose.count && facts->kind <= JOIN_OPTIONAL) {
        /* A row without the variable meets every row of the other side. */
        double keyless = estimate_unbound_share(left, facts->loose.items[0]) +
                         estimate_unbound_share(right, facts->loose.items[0]);
        join.base.cost += MIN(keyless, 1) * left->rows * right->rows * COST_COMPARISON;
    }
    choices_offer(p, out, &join.base, &remaining);
}

static void
offer_table_join(planner *p, choices *out, const join_facts *facts, plan *left, plan *right,
                 const residual *rest)
{
    plan *inputs[] = {left, right};
    if (p->settings->join == TRIVET_JOIN_NESTED_LOOP || (!facts->keys.count && !facts->compared)) {
        join_plan join =
            join_model(facts, METHOD_NESTED_LOOP, inputs, right->rows * COST_COMPARISON);
        add_startup(&join, right->cost + right->rows * COST_BUILD);
        choices_offer(p, out, &join.base, rest);
        return;
    }
    if (facts->compared) {
        offer_comparing_join(p, out, facts, inputs, rest);
        return;
    }
    join_plan join = hash_join_model(p, facts, inputs, 0);
    choices_offer(p, out, &join.base, rest);
}

static plan *
ordered_by(const choices *set, var_id variable)
{
    for (unsigned i = 0; i < set->count; i++)
        if (set->items[i]->order == variable)
            return set->items[i];
    return NULL;
}

/* Sorting for a merge join never beats hashing, so it is done only when merging is asked for. */
static plan *
in_order(planner *p, const choices *set, var_id variable)
{
    plan *input = ordered_by(set, variable);
    if (input || p->settings->join != TRIVET_JOIN_MERGE)
        return input;
    input = choices_best(set);
    if (input->correlated)
        return NULL;
    sort_plan sort = {plan_over(PLAN_SORT, &input, COST_SORT_ROW), .limit = NO_LIMIT};
    sort.base.startup = sort.base.cost;
    sort.base.order = variable;
    sort.base.seekable = false;
    return plan_keep(p, &sort.base);
}

/* Estimates the right rows for each value of the key. Without a constant predicate there is no
 * statistic, so the key is assumed to repeat as often on the right as on the left. One node is
 * often described in every graph, so a join on the graph assumes the worst that the statistics
 * allow. */
static double
rows_per_key(const join_facts *facts, var_id key, const plan *left, const plan *right)
{
    const access_path *access = access_of(right);
    double rows = right->rows, distinct = estimate_distinct(right, key);
    if (plan_has_graph_among(right, facts->keys)) {
        bool counted = access && access->constants[PREDICATE] && !access->constants[SUBJECT] &&
                       !access->constants[OBJECT] && key != access->variables[GRAPH];
        return counted ? MAX(access->stored - distinct, 0) + 1 : rows;
    }
    if (!access || access->constants[PREDICATE])
        return rows / distinct;
    return MAX(rows / distinct, MIN(left->rows, rows) / estimate_distinct(left, key));
}

static bool
offer_merge_join(planner *p, choices *out, const join_facts *facts, var_id key, const choices *left,
                 const choices *right, const residual *rest)
{
    plan *inputs[] = {in_order(p, left, key), in_order(p, right, key)};
    if (!inputs[0] || !inputs[1])
        return false;
    const plan *probe = inputs[0], *other = inputs[1];
    assert(probe->order == key && other->order == key);
    join_plan join = join_model(facts, METHOD_MERGE, inputs, COST_MERGE_LEFT);
    add_startup(&join, other->startup);

    double reading = other->cost - other->startup + other->rows * COST_MERGE_RIGHT;
    if (other->seekable && other->kind == PLAN_SCAN)
        reading = MIN(reading, probe->rows * COST_MERGE_SEEK + facts->pairs * COST_MERGE_RIGHT);
    join.base.cost += reading;
    /* A second key is searched for within the first one's rows. Pairs that differ in any other are
     * made and thrown away. */
    var_id second = other->kind == PLAN_SCAN ? as_scan(other)->second_order : VAR_NONE;
    bool searched = second != key && var_set_has(facts->keys, second);
    if (searched)
        join.base.cost += probe->rows * COST_MERGE_SEARCH;
    bool discards = facts->keys.count > 1U + searched;
    /* All rows of a VALUES may have the same key, and hashing them costs little. */
    if (discards && other->kind == PLAN_VALUES && p->settings->join != TRIVET_JOIN_MERGE)
        return false;
    if (discards)
        join.base.cost +=
            probe->rows * 3 * COST_OUTPUT_ROW * rows_per_key(facts, key, probe, other);
    choices_offer(p, out, &join.base, rest);
    return true;
}

void
offer_independent_joins(planner *p, choices *out, const join_facts *facts, const choices *left,
                        const choices *right, const residual *rest)
{
    if (!left->count || !right->count)
        return;
    bool merged = false;
    for (size_t i = 0; allows(p, TRIVET_JOIN_MERGE) && i < facts->keys.count; i++)
        merged |= offer_merge_join(p, out, facts, facts->keys.items[i], left, right, rest);
    if (merged && p->settings->join == TRIVET_JOIN_MERGE)
        return;

    /* A table is built from all its rows, however few of the join's are pulled. */
    choices whole = *right;
    whole.fraction = 1;
    plan *build = choices_best(&whole);
    for (unsigned i = 0; i < left->count; i++)
        offer_table_join(p, out, facts, left->items[i], build, rest);
}

static plan *
new_lookup(planner *p, relation *right, const access_path *access, double rows)
{
    lookup_plan lookup = {{.kind = PLAN_LOOKUP, .source = right, .rows = rows}, .access = access};
    return plan_keep(p, &lookup.base);
}

static unsigned
bound_positions(const access_path *access, var_list bound)
{
    unsigned mask = 0;
    for (unsigned at = 0; at < QUAD_WIDTH; at++)
        mask |= (unsigned)var_set_has(bound, access->variables[at]) << at;
    return mask;
}

/* Whether the left rows come in the order of the index that they probe. */
static bool
probes_ascend(const access_path *access, unsigned bound, const plan *left)
{
    for (unsigned at = 0; at < GRAPH; at++)
        bound |= (access->constants[at] != ID_NONE) << at;
    const order_layout *order = &index_orders[plan_order_for(bound)];
    unsigned column = 0;
    while (column < GRAPH && access->constants[order->position[column]])
        column++;
    return left->order && access->variables[order->position[column]] == left->order;
}

/* What a lookup within one graph costs beyond finding its matches. Where two orders could serve, it
 * counts both ranges and reads the shorter. */
static double
cost_within_graph(const planner *p, const access_path *access, unsigned bound)
{
    unsigned known = bound | 1U << GRAPH;
    for (unsigned at = 0; at < GRAPH; at++)
        known |= (access->constants[at] != ID_NONE) << at;
    if (!plan_has_rival_orders(known))
        return 0;
    double graph_size =
        (double)catalog_totals(p->settings->txn).named_quads / MAX(access->distinct[GRAPH], 1);
    double in_all_graphs = access->stored / (bound & 1 << OBJECT ? access->distinct[OBJECT] : 1);
    return COST_RANGE_COUNT + MIN(graph_size, in_all_graphs) * COST_PROBE_MATCH;
}

static void
offer_probes(planner *p, choices *out, const join_facts *facts, const choices *left,
             relation *right, const residual *rest)
{
    const access_path *access = plan_access(p, right);
    unsigned bound = access ? bound_positions(access, facts->left_possible) : 0;
    plan *lookup =
        bound && allows(p, TRIVET_JOIN_INDEX) ? new_lookup(p, right, access, facts->pairs) : NULL;
    if (!lookup)
        return;
    /* The adjacency arrays cannot find a node's edges in one graph. */
    bool in_graph = bound & 1 << GRAPH || access->small_graph;
    bool from_node = bound & (1 << SUBJECT | 1 << OBJECT) && !in_graph;
    double wasted = in_graph ? cost_within_graph(p, access, bound) : 0;

    for (unsigned i = 0; i < left->count; i++) {
        plan *inputs[] = {left->items[i], lookup};
        /* Sorted probes share blocks, or cache lines, only if there are enough of them. */
        bool dense =
            probes_ascend(access, bound, inputs[0]) && inputs[0]->rows * 100 > access->rows;
        if (from_node && p->settings->may_expand) {
            join_plan join =
                join_model(facts, METHOD_EXPAND, inputs, dense ? COST_EXPAND_SORTED : COST_EXPAND);
            join.base.cost += facts->pairs * COST_EXPAND_MATCH;
            choices_offer(p, out, &join.base, rest);
        }
        if (from_node && p->settings->must_expand)
            continue;
        double per_probe = (dense ? COST_PROBE_SORTED : COST_PROBE_RANDOM) + wasted;
        join_plan join = join_model(facts, METHOD_INDEX, inputs, per_probe);
        join.base.cost += facts->pairs * COST_PROBE_MATCH;
        join.base.disabled_nodes += p->settings->must_expand;
        choices_offer(p, out, &join.base, rest);
    }
}

static void
offer_call(planner *p, choices *out, const join_facts *facts, plan *left, relation *right,
           const residual *rest)
{
    const access_path *access = right->kind == REL_SERVICE ? NULL : plan_access(p, right);
    plan *inputs[] = {left, new_lookup(p, right, access, facts->pairs)};
    if (!planner_ok(p))
        return;
    join_plan join;
    if (access && right->kind == REL_PATH) {
        unsigned bound = bound_positions(access, facts->left_possible);
        join = join_model(facts, METHOD_PATH, inputs,
                          estimate_path_cost(p, access, bound, left->rows, facts));
        join.base.disabled_nodes += prefers_lookups(p) && !(bound & (1 << SUBJECT | 1 << OBJECT));
    } else if (right->kind == REL_FUNCTION) {
        double cost = estimate_call(p, right->call, facts->left_certain).cost;
        join = join_model(facts, METHOD_FUNCTION, inputs, cost);
    } else if (right->kind == REL_PER_ROW) {
        join = join_model(facts, METHOD_PER_ROW, inputs, COST_PLANNING);
        /* The plans for single rows need the scans that a plan for all of them does. */
        const plan *all = right->all_at_once
                              ? choices_best(plan_relation(p, right->all_at_once, INFINITY))
                              : NULL;
        join.base.disabled_nodes += all ? all->disabled_nodes : 0;
    } else {
        join = join_model(facts, METHOD_SERVICE, inputs, COST_REMOTE_ROW);
        if (!facts->keys.count && !facts->loose.count)
            join.base.cost += REMOTE_ROWS * COST_REMOTE_ROW;
    }
    forget_order(&join);
    choices_offer(p, out, &join.base, rest);
}

void
offer_apply(planner *p, choices *out, const join_facts *facts, plan *left, plan *seeded,
            const residual *rest)
{
    plan *inputs[] = {left, seeded};
    if (!seeded)
        return;
    const plan *argument = plan_argument_of(inputs[1]);
    double per_row = (inputs[1]->cost - inputs[1]->startup) / MAX(argument->rows, 1);
    join_plan join = join_model(facts, METHOD_APPLY, inputs, per_row + COST_OUTPUT_ROW);
    add_startup(&join, inputs[1]->startup);
    forget_order(&join);
    choices_offer(p, out, &join.base, rest);
}

/* Joins with the rows for all values, in place of running the pattern for each left row. */
static void
offer_all_at_once(planner *p, choices *out, join_facts facts, const choices *left, relation *right,
                  const residual *rest)
{
    var_list shared = var_set_common(p->arena, facts.left_possible, right->possible);
    facts.keys = var_set_common(p->arena, var_set_common(p->arena, shared, facts.left_certain),
                                right->certain);
    facts.loose = var_set_minus(p->arena, shared, facts.keys);
    offer_independent_joins(p, out, &facts, left, plan_relation(p, right, INFINITY), rest);
}

void
offer_dependent_joins(planner *p, choices *out, const join_facts *facts, const choices *left,
                      relation *right, const residual *rest)
{
    if (!left->count)
        return;
    if (right->kind == REL_PER_ROW && right->all_at_once)
        offer_all_at_once(p, out, *facts, left, right->all_at_once, rest);
    switch (right->kind) {
    case REL_PATTERN:
        offer_probes(p, out, facts, left, right, rest);
        break;
    case REL_PATH:
    case REL_FUNCTION:
    case REL_SERVICE:
    case REL_PER_ROW:
        offer_call(p, out, facts, choices_best(left), right, rest);
        break;
    default:
        offer_apply(p, out, facts, choices_best(left),
                    plan_applied(p, right, facts, choices_best(left)), rest);
    }
}

/* The pattern's scan in which the values of `variable` ascend for each value of the other one. */
static plan *
scan_for_lists(planner *p, const access_path *access, var_id variable)
{
    choices scans = {0};
    access_offer_scans(p, &scans, access, NULL);
    for (unsigned i = 0; i < scans.count; i++)
        if (scans.items[i]->order && scans.items[i]->order != variable)
            return scans.items[i];
    return NULL;
}

void
offer_intersection(planner *p, choices *out, const choices *left,
                   const access_path *const *patterns, size_t count, var_id variable, double rows,
                   const residual *rest)
{
    plan **inputs = arena_array(p->arena, plan *, count + 1);
    if (!inputs || !left->count || p->settings->join != TRIVET_JOIN_AUTO ||
        p->settings->must_expand)
        return;
    double building = 0, shortest = INFINITY, longest = 0, listed = 0;
    var_id key_of_longest = VAR_NONE;
    for (size_t i = 0; i < count; i++) {
        const plan *scan = inputs[i + 1] = scan_for_lists(p, patterns[i], variable);
        if (!scan)
            return;
        double length = scan->rows / estimate_distinct(scan, scan->order);
        shortest = MIN(shortest, length);
        key_of_longest = length > longest ? scan->order : key_of_longest;
        longest = MAX(longest, length);
        building += scan->cost + scan->rows * COST_BUILD;
        listed += scan->rows;
    }
    if (listed * 4 * sizeof(term_id) > (double)p->settings->spill_bytes)
        return; /* The lists cannot spill. */

    join_facts facts = {.pairs = rows, .rows = rows};
    /* Rows that come in the order of a list's key share that list, which spares searching it. */
    plan *best = choices_best(left), *ordered = ordered_by(left, key_of_longest);
    inputs[0] =
        ordered && ordered->cost < best->cost + best->rows * COST_INTERSECT_ITEM ? ordered : best;
    join_plan join =
        join_model(&facts, METHOD_INTERSECT, inputs,
                   (double)count * (2 * COST_LOOKUP + shortest * COST_INTERSECT_ITEM / 2));
    join.base.count = count + 1;
    join.variable = variable;
    add_startup(&join, building);
    choices_offer(p, out, &join.base, rest);
}
