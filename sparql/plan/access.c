/* The leaves of a plan: which index and which ranges answer a triple pattern. */
#include <stdlib.h>

#include "rdf/id_range.h"
#include "sparql/algebra/graph_alias.h"
#include "sparql/plan/planner.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"
#include "store/tree/cursor.h"
#include "store/tree/walk.h"

index_order
plan_order_for(unsigned bound_positions)
{
    static const index_order orders[] = {
        [0] = ORDER_PSO,
        [1 << SUBJECT] = ORDER_SPO,
        [1 << PREDICATE] = ORDER_PSO,
        [1 << OBJECT] = ORDER_OSP,
        [1 << SUBJECT | 1 << PREDICATE] = ORDER_PSO, /* One predicate's blocks lie together. */
        [1 << SUBJECT | 1 << OBJECT] = ORDER_OSP,
        [1 << PREDICATE | 1 << OBJECT] = ORDER_POS,
        [1 << SUBJECT | 1 << PREDICATE | 1 << OBJECT] = ORDER_PSO,
    };
    return orders[bound_positions & ~(1U << GRAPH)];
}

bool
plan_has_rival_orders(unsigned bound_positions)
{
    unsigned triple = bound_positions & ~(1U << GRAPH);
    bool all_lead =
        !triple || triple == 1 << SUBJECT || (triple & 1 << SUBJECT && triple & 1 << PREDICATE);
    return bound_positions & 1 << GRAPH && !all_lead;
}

const access_path *
access_of(const plan *node)
{
    return node->kind == PLAN_SCAN     ? as_scan(node)->access
           : node->kind == PLAN_LOOKUP ? as_lookup(node)->access
                                       : NULL;
}

unsigned
access_position(const access_path *access, var_id variable)
{
    unsigned at = 0;
    while (at < QUAD_WIDTH && access->variables[at] != variable)
        at++;
    return at;
}

static term_id
intern(planner *p, const term *constant)
{
    term_id id = ID_NONE;
    if (constant && planner_ok(p))
        planner_check(p, p->settings->intern(p->settings->context, constant, &id, p->err));
    return id;
}

static double
count_range(planner *p, index_order order, const key_range *range)
{
    uint64_t count = 0;
    if (planner_ok(p))
        planner_check(p, tree_count(txn_order(p->settings->txn, order), range, &count, p->err));
    return (double)count;
}

static bool
is_named_graph(planner *p, term_id graph)
{
    const graph_scope *named = &p->settings->dataset.named;
    bool exists = false;
    uint64_t quads;
    for (size_t i = 0; i < named->count; i++)
        exists |= named->graphs[i] == graph;
    if (named->kind != SCOPE_LISTED && id_is_node(graph) && planner_ok(p))
        planner_check(p, catalog_graph(p->settings->txn, graph, &exists, &quads, p->err));
    return exists;
}

static graph_alias
alias_of(planner *p, slot graph)
{
    graph_alias alias = ALIAS_NONE;
    if (planner_ok(p))
        planner_check(p, graph_alias_find(p->settings->txn, graph.constant, &alias, p->err));
    return alias;
}

static graph_scope
scope_of(planner *p, slot graph)
{
    if (!graph.constant)
        return graph.variable ? p->settings->dataset.named : p->settings->dataset.defaults;
    graph_alias alias = alias_of(p, graph);
    if (alias != ALIAS_NONE) {
        graph_scope all_named = p->settings->dataset.named;
        all_named.merged = true;
        return alias == ALIAS_UNION_GRAPH ? all_named : p->settings->dataset.unnamed;
    }
    term_id id = intern(p, graph.constant);
    const term_id *just_one = is_named_graph(p, id) ? arena_copy(p->arena, &id, sizeof id) : NULL;
    return (graph_scope){.kind = SCOPE_LISTED, .graphs = just_one, .count = just_one != NULL};
}

static double
quads_in_scope(planner *p, const graph_scope *scope)
{
    store_totals totals = catalog_totals(p->settings->txn);
    if (scope->kind != SCOPE_LISTED)
        return (double)(scope->kind == SCOPE_ALL ? totals.keys : totals.named_quads);
    double sum = 0;
    for (size_t i = 0; i < scope->count && planner_ok(p); i++) {
        uint64_t quads = totals.default_triples;
        bool exists = true;
        if (scope->graphs[i] != ID_NONE)
            planner_check(
                p, catalog_graph(p->settings->txn, scope->graphs[i], &exists, &quads, p->err));
        sum += exists ? (double)quads : 0;
    }
    return sum;
}

static unsigned
constant_positions(const access_path *access)
{
    unsigned mask = 0;
    for (unsigned at = 0; at < GRAPH; at++)
        mask |= (access->constants[at] != ID_NONE) << at;
    return mask;
}

/* The key range that the pattern's leading constants select. In GSPO, the scope's one graph
 * leads. */
static key_range
prefix_range(const access_path *access, index_order order, unsigned *length)
{
    term_id prefix[QUAD_WIDTH];
    for (*length = 0; *length < QUAD_WIDTH; ++*length) {
        unsigned at = index_orders[order].position[*length];
        bool fixed_graph = order == ORDER_GSPO && at == GRAPH && !access->variables[GRAPH];
        if (!(prefix[*length] = fixed_graph ? access->scope.graphs[0] : access->constants[at]))
            break;
    }
    return key_range_of_prefix(prefix, *length);
}

static void
estimate_pattern(planner *p, access_path *access)
{
    txn *t = p->settings->txn;
    store_totals totals = catalog_totals(t);
    double all = (double)totals.keys;
    unsigned constants = constant_positions(access), length;
    index_order order = plan_order_for(constants);
    key_range range = prefix_range(access, order, &length);
    access->stored = constants ? count_range(p, order, &range) : all;

    /* Users mostly query graphs that have the pattern, so a scope is taken to hold more than its
     * proportional share: the square root of it. */
    double in_scope = quads_in_scope(p, &access->scope);
    access->rows = MIN(access->stored * sqrt(in_scope / MAX(all, 1)), in_scope);
    if (access->stored > 0 && in_scope > 0)
        access->rows = MAX(access->rows, 1);

    double nodes = (double)(dictionary_count(txn_dictionary(t), TAG_IRI) +
                            dictionary_count(txn_dictionary(t), TAG_BLANK));
    double distinct[QUAD_WIDTH] = {nodes, (double)totals.predicates, MAX(nodes, all / 4),
                                   (double)totals.named_graphs};
    predicate_stats stats = {0};
    if (constants == 1 << PREDICATE && access->stored > 0 && planner_ok(p)) {
        planner_check(p, catalog_predicate(t, access->constants[PREDICATE], &stats, p->err));
        distinct[SUBJECT] = (double)stats.subjects;
        distinct[OBJECT] = (double)stats.objects;
    }
    for (unsigned at = 0; at < QUAD_WIDTH; at++)
        access->distinct[at] = MAX(MIN(distinct[at], access->rows), 1);
}

static bool
is_one_named_graph(const graph_scope *scope)
{
    return scope->kind == SCOPE_LISTED && scope->count == 1 && scope->graphs[0] != ID_NONE &&
           !scope->merged;
}

static term_id
small_graph_of(planner *p, const graph_scope *scope)
{
    enum { SMALL_SHARE = 256 };
    if (!is_one_named_graph(scope))
        return ID_NONE;
    double all = (double)catalog_totals(p->settings->txn).named_quads;
    bool small = quads_in_scope(p, scope) * SMALL_SHARE < all || planner_random(p, 2) == 2;
    return small ? scope->graphs[0] : ID_NONE;
}

static void
prefetch_patterns(planner *p, const relation *const *patterns, size_t count)
{
    const term *constants[PREFETCH_KEYS_MAX] = {0};
    size_t constant_count = 0;
    for (size_t i = 0; i < count; i++)
        for (unsigned at = 0; at < GRAPH; at++)
            if (patterns[i]->pattern.at[at].constant)
                constants[constant_count++] = patterns[i]->pattern.at[at].constant;
    dictionary_prefetch(txn_dictionary(p->settings->txn), constants, constant_count);

    tree_key ends[PREFETCH_KEYS_MAX] = {0};
    size_t end_count = 0;
    for (size_t i = 0; i < count; i++) {
        access_path access = {0};
        for (unsigned at = 0; at < GRAPH; at++)
            access.constants[at] = intern(p, patterns[i]->pattern.at[at].constant);
        unsigned length;
        index_order order = plan_order_for(constant_positions(&access));
        key_range range = prefix_range(&access, order, &length);
        if (length) {
            ends[end_count++] = (tree_key){txn_order(p->settings->txn, order), range.low};
            ends[end_count++] = (tree_key){txn_order(p->settings->txn, order), range.high};
        }
    }
    trees_prefetch(ends, end_count);
}

void
access_prefetch(planner *p, relation *const *relations, size_t count)
{
    if (!txn_prefetches(p->settings->txn))
        return;
    const relation *patterns[PREFETCH_KEYS_MAX / GRAPH];
    for (size_t i = 0, gathered = 0; i < count; i++) {
        if (relations[i]->kind == REL_PATTERN)
            patterns[gathered++] = relations[i];
        if (gathered && (gathered == COUNT_OF(patterns) || i + 1 == count)) {
            prefetch_patterns(p, patterns, gathered);
            gathered = 0;
        }
    }
}

access_path *
access_resolve(planner *p, const relation *leaf)
{
    access_path *access = arena_new(p->arena, access_path);
    if (!access)
        return NULL;
    access->source = leaf;
    for (unsigned at = 0; at < QUAD_WIDTH; at++) {
        access->variables[at] = leaf->pattern.at[at].variable;
        if (at != GRAPH)
            access->constants[at] = intern(p, leaf->pattern.at[at].constant);
    }
    access->scope = scope_of(p, leaf->pattern.at[GRAPH]);
    access->small_graph = small_graph_of(p, &access->scope);
    if (leaf->kind == REL_PATTERN && planner_ok(p))
        estimate_pattern(p, access);
    else if (leaf->kind == REL_PATH && planner_ok(p))
        estimate_path(p, access);
    return planner_ok(p) ? access : NULL;
}

/* Conditions as index ranges */

static bool
ranges_of_kind_test(const expr *test, var_id variable, id_ranges *out)
{
    bool negated = test->kind == EXPR_NOT;
    if (negated)
        test = test->args[0];
    trivet_term_kind kind = test->kind == EXPR_IS_IRI       ? TRIVET_IRI
                            : test->kind == EXPR_IS_BLANK   ? TRIVET_BLANK
                            : test->kind == EXPR_IS_LITERAL ? TRIVET_LITERAL
                            : test->kind == EXPR_IS_TRIPLE  ? TRIVET_TRIPLE
                                                            : TRIVET_UNBOUND;
    if (kind == TRIVET_UNBOUND || test->args[0]->kind != EXPR_VARIABLE ||
        test->args[0]->variable != variable)
        return false;
    id_ranges_for_kind(kind, negated, out);
    return true;
}

static bool
ranges_of_condition(const expr *test, var_id variable, id_ranges *out)
{
    static const struct {
        expr_kind kind;
        comparison forward, backward;
    } operators[] = {
        {EXPR_LESS, COMPARE_LESS, COMPARE_GREATER},
        {EXPR_LESS_EQUAL, COMPARE_LESS_EQUAL, COMPARE_GREATER_EQUAL},
        {EXPR_EQUAL, COMPARE_EQUAL, COMPARE_EQUAL},
        {EXPR_GREATER_EQUAL, COMPARE_GREATER_EQUAL, COMPARE_LESS_EQUAL},
        {EXPR_GREATER, COMPARE_GREATER, COMPARE_LESS},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (test->kind != operators[i].kind)
            continue;
        bool forward = test->args[0]->kind == EXPR_VARIABLE;
        const expr *subject = test->args[!forward], *bound = test->args[forward];
        return subject->kind == EXPR_VARIABLE && subject->variable == variable &&
               bound->kind == EXPR_CONSTANT &&
               id_ranges_for_comparison(forward ? operators[i].forward : operators[i].backward,
                                        bound->constant, out);
    }
    return ranges_of_kind_test(test, variable, out);
}

typedef struct {
    index_order order;
    key_range ranges[ID_RANGES_MAX];
    size_t count;
    double stored;
    bool exact; /* The conditions need no testing. */
} scan_ranges;

/* The index in which the subject, or else the object, follows the pattern's constants. */
static index_order
order_for_ranges(const access_path *access, unsigned at)
{
    if (at == SUBJECT && !access->constants[OBJECT])
        return access->constants[PREDICATE] ? ORDER_PSO : ORDER_SPO;
    return access->constants[PREDICATE] ? ORDER_POS : ORDER_OSP;
}

/* Turns conditions on the subject or the object into key ranges, leaving out the empty ones.
 * Returns false if no condition gives a range. */
static bool
find_ranges(planner *p, const access_path *access, unsigned at, condition_list conditions,
            bool *used, scan_ranges *out)
{
    if (!access->variables[at] || access->constants[SUBJECT])
        return false;
    id_ranges allowed, next;
    bool any = false;
    for (size_t i = 0; i < conditions.count; i++) {
        if (!ranges_of_condition(conditions.items[i]->test, access->variables[at],
                                 any ? &next : &allowed))
            continue;
        if (any)
            id_ranges_intersect(&allowed, &next);
        any = used[i] = true;
    }
    if (!any)
        return false;

    unsigned column;
    out->order = order_for_ranges(access, at);
    out->count = 0;
    out->stored = 0;
    out->exact = true;
    key_range range = prefix_range(access, out->order, &column);
    for (size_t i = 0; i < allowed.count; i++) {
        range.low.column[column] = allowed.items[i].low;
        range.high.column[column] = allowed.items[i].high;
        double stored = count_range(p, out->order, &range);
        if (stored > 0) {
            out->ranges[out->count++] = range;
            out->stored += stored;
            out->exact &= allowed.items[i].exact;
        }
    }
    return true;
}

double
access_range_selectivity(planner *p, const access_path *access, condition_list conditions,
                         bool *used)
{
    double share = 1;
    scan_ranges found;
    for (unsigned at = SUBJECT; at <= OBJECT; at += OBJECT - SUBJECT)
        if (find_ranges(p, access, at, conditions, used, &found))
            share *= MIN(found.stored / MAX(access->stored, 1), 1);
    return share;
}

/* Scans */

static scan_plan
scan_model(const planner *p, const access_path *access, index_order order, double stored)
{
    scan_plan scan = {{.kind = PLAN_SCAN, .source = access->source, .rows = access->rows},
                      .access = access,
                      .index = order};
    unsigned columns = 0, first_free;
    prefix_range(access, order, &first_free);
    for (unsigned at = 0; at < QUAD_WIDTH; at++)
        columns += access->variables[at] != VAR_NONE;
    if (first_free < QUAD_WIDTH)
        scan.base.order = access->variables[index_orders[order].position[first_free]];
    if (first_free + 1 < GRAPH && !access->constants[index_orders[order].position[first_free + 1]])
        scan.second_order = access->variables[index_orders[order].position[first_free + 1]];
    scan.base.seekable = scan.base.order != VAR_NONE;
    scan.base.startup = COST_OPEN;
    scan.base.cost = COST_OPEN + stored * COST_SCAN_COLUMN * MAX(columns, 1);
    /* When the user asks for lookups, the fewer scans the better. */
    scan.base.disabled_nodes = p->settings->must_expand || p->settings->join == TRIVET_JOIN_INDEX;
    return scan;
}

static void
offer_range_scan(planner *p, choices *out, const access_path *access, unsigned at,
                 const residual *rest)
{
    bool *used = arena_array(p->arena, bool, rest->conditions.count);
    scan_ranges found;
    if (!used || !find_ranges(p, access, at, rest->conditions, used, &found))
        return;
    scan_plan scan = scan_model(p, access, found.order, found.stored);
    scan.base.rows *= MIN(found.stored / MAX(access->stored, 1), 1);
    scan.range_count = found.count;
    scan.ranges = arena_copy(p->arena, found.ranges, found.count * sizeof *found.ranges);

    residual remaining = {.rows = MIN(rest->rows, scan.base.rows)};
    for (size_t i = 0; i < rest->conditions.count; i++)
        if (!used[i] || !found.exact)
            condition_list_add(p->arena, &remaining.conditions, rest->conditions.items[i]);
    choices_offer(p, out, &scan.base, &remaining);
}

static bool
suits_gspo(const access_path *access)
{
    return access->variables[GRAPH] ? !constant_positions(access)
                                    : is_one_named_graph(&access->scope);
}

void
access_offer_scans(planner *p, choices *out, const access_path *access, const residual *rest)
{
    if (rest && rest->conditions.count) {
        offer_range_scan(p, out, access, OBJECT, rest);
        offer_range_scan(p, out, access, SUBJECT, rest);
    }

    /* Among scans of equal cost the first wins, and users expect subject order. */
    static const index_order orders[] = {ORDER_SPO, ORDER_PSO, ORDER_POS, ORDER_OSP, ORDER_GSPO};
    unsigned constants = (unsigned)__builtin_popcount(constant_positions(access));
    for (size_t i = 0; i < COUNT_OF(orders); i++) {
        bool by_graph = orders[i] == ORDER_GSPO;
        if (by_graph && !suits_gspo(access))
            continue;
        unsigned length;
        key_range range = prefix_range(access, orders[i], &length);
        if (!by_graph && length < constants)
            continue;
        scan_plan scan = scan_model(p, access, orders[i],
                                    by_graph ? count_range(p, ORDER_GSPO, &range) : access->stored);
        scan.range_count = 1;
        scan.ranges = arena_copy(p->arena, &range, sizeof range);
        choices_offer(p, out, &scan.base, rest);
    }
}

/* Rows that are known when the plan is made */

static const size_t *
count_repeats(arena *a, const term_id *cells, size_t width, size_t rows)
{
    size_t *repeats = cells ? arena_array(a, size_t, width) : NULL;
    for (size_t row = 1; repeats && row < rows; row++)
        for (size_t i = 0; i < width; i++)
            repeats[i] += cells[row * width + i] == cells[(row - 1) * width + i];
    return repeats;
}

static plan *
new_values(planner *p, const relation *source, var_list variables, const term_id *cells,
           size_t rows)
{
    values_plan model = {{.kind = PLAN_VALUES, .source = source},
                         variables,
                         cells,
                         rows,
                         count_repeats(p->arena, cells, variables.count, rows)};
    model.base.rows = (double)rows;
    model.base.cost = COST_OPEN + model.base.rows * COST_OUTPUT_ROW;
    return planner_ok(p) ? plan_keep(p, &model.base) : NULL;
}

plan *
access_unit(planner *p)
{
    return new_values(p, NULL, (var_list){0}, NULL, 1);
}

size_t
plan_sort_unique(term_id *ids, size_t count)
{
    if (count > 1)
        qsort(ids, count, sizeof *ids, id_sort_order);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    return kept;
}

static plan *
named_graphs(planner *p, const relation *leaf)
{
    slot graph = leaf->pattern.at[GRAPH];
    if (graph.constant)
        return new_values(p, leaf, (var_list){0}, NULL,
                          alias_of(p, graph) != ALIAS_NONE || scope_of(p, graph).count);

    const graph_scope *named = &p->settings->dataset.named;
    bool listed = named->kind == SCOPE_LISTED;
    size_t count = listed ? named->count : catalog_totals(p->settings->txn).named_graphs;
    size_t width = leaf->possible.count;
    term_id *cells = arena_array(p->arena, term_id, count * MAX(width, 1));
    if (!cells)
        return NULL;
    if (!listed)
        planner_check(p,
                      catalog_list_graphs(p->settings->txn, ID_NONE, cells, count, &count, p->err));
    for (size_t cell = count * width; cell-- > 0;)
        cells[cell] = listed ? named->graphs[cell / width] : cells[cell / width];
    return new_values(p, leaf, leaf->possible, cells, count);
}

/* Such rows are often sorted, which suits a merge join and makes probes cheaper. */
static plan *
values_of_ids(planner *p, const relation *leaf)
{
    const inline_data *table = &leaf->values;
    size_t width = table->variables.count, sorted = 1;
    while (width && sorted < table->rows &&
           table->ids[(sorted - 1) * width] <= table->ids[sorted * width])
        sorted++;
    plan *values = new_values(p, leaf, table->variables, table->ids, table->rows);
    if (values && width && sorted >= table->rows)
        values->order = table->variables.items[0];
    return values;
}

static plan *
values_of_parameter(planner *p, const relation *leaf)
{
    plan *values = new_values(p, leaf, leaf->values.variables, NULL, 0);
    if (values)
        values->rows = (double)leaf->values.rows;
    return values;
}

plan *
access_values(planner *p, const relation *leaf)
{
    if (leaf->kind == REL_GRAPHS)
        return named_graphs(p, leaf);
    if (leaf->values.is_parameter)
        return values_of_parameter(p, leaf);
    size_t rows = leaf->values.rows, count = rows * leaf->values.variables.count;
    if (leaf->values.ids)
        return values_of_ids(p, leaf);
    term_id *cells = arena_array(p->arena, term_id, count);
    for (size_t i = 0; cells && i < count; i++) {
        cells[i] = intern(p, leaf->values.cells[i]);
        if (i % 1024 == 1023 && !planner_check(p, watch_check(p->settings->watch, p->err)))
            break;
    }
    if (cells && leaf->values_are_a_set)
        rows = plan_sort_unique(cells, count);
    return new_values(p, leaf, leaf->values.variables, cells, rows);
}
