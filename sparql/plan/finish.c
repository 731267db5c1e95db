/* From the cheapest plan to one that can run. The search shares nodes between candidates, so the
 * winner is first copied into a tree of its own; then each node learns what is asked of it. */
#include "sparql/algebra/inspect.h"
#include "sparql/plan/fork.h"

static var_list
common(arena *a, var_list x, var_list y, var_list z)
{
    return var_set_common(a, var_set_common(a, x, y), z);
}

/* The search works with sets of variables that may be larger than a plan's own turn out to be. */
static void
settle_loose_key(plan *join)
{
    if (join->keys.count)
        join->loose_left = join->loose_right = VAR_NONE;
    else if (!var_set_has(join->inputs[0]->possible, join->loose_left) ||
             !var_set_has(join->inputs[1]->possible, join->loose_right))
        join->loose_left = join->loose_right =
            join->checks.count ? join->checks.items[0] : VAR_NONE;
    if (!join->keys.count && !join->loose_left)
        join->method = METHOD_NESTED_LOOP;
}

static void
derive_join_sets(arena *a, plan *node)
{
    const plan *left = node->inputs[0], *right = node->inputs[1];
    if (node->method == METHOD_INTERSECT) {
        node->certain = var_set_with(a, left->certain, node->variable);
        node->possible = var_set_with(a, left->possible, node->variable);
        for (size_t i = 1; i < node->count; i++)
            node->keys = var_set_with(a, node->keys, node->inputs[i]->order);
        return;
    }

    var_list shared = var_set_common(a, left->possible, right->possible);
    if (node->method == METHOD_MERGE)
        node->keys = var_set_with(a, var_set_with(a, node->keys, left->order),
                                  var_set_has(left->certain, right->then) ? right->then : VAR_NONE);
    else if (node->method <= METHOD_HASH || node->method == METHOD_INDEX ||
             node->method == METHOD_EXPAND)
        node->keys = common(a, shared, left->certain, right->certain);
    node->checks = var_set_minus(a, shared, node->keys);
    if (node->method == METHOD_HASH)
        settle_loose_key(node);

    if (node->join == JOIN_INNER)
        node->certain = var_set_union(a, left->certain, right->certain);
    if (node->join <= JOIN_OPTIONAL)
        node->possible = var_set_union(a, left->possible, right->possible);
    if (node->join == JOIN_MARK) {
        node->certain = var_set_with(a, left->certain, node->variable);
        node->possible = var_set_with(a, left->possible, node->variable);
    }
}

static void
derive_union_sets(arena *a, plan *node)
{
    var_bag possible = {.arena = a};
    for (size_t i = 0; i < node->count; i++) {
        node->certain = var_set_common(a, node->certain, node->inputs[i]->certain);
        var_bag_add_all(&possible, node->inputs[i]->possible);
    }
    node->possible = var_bag_to_set(&possible);
}

/* A row's number is bound within an APPLY join's right side, and nowhere else. */
static void
hide_row_number(arena *a, plan *join)
{
    var_id row = plan_argument_of(join)->variable;
    join->certain = var_set_minus(a, join->certain, (var_list){&row, 1});
    join->possible = var_set_minus(a, join->possible, (var_list){&row, 1});
}

static void
derive_sets(arena *a, plan *node)
{
    const relation *source = node->kind == PLAN_SCAN ? node->access->source : node->source;
    if (node->count && node->kind != PLAN_COUNT && node->kind != PLAN_GROUP &&
        node->kind != PLAN_DISTINCT) {
        node->certain = node->inputs[0]->certain;
        node->possible = node->inputs[0]->possible;
    } else if (source) {
        node->certain = source->certain;
        node->possible = source->possible;
    }

    if (node->kind == PLAN_JOIN) {
        derive_join_sets(a, node);
        if (node->method == METHOD_APPLY)
            hide_row_number(a, node);
    } else if (node->kind == PLAN_DISTINCT) {
        node->possible = var_set_common(a, node->possible, node->inputs[0]->possible);
    } else if (node->kind == PLAN_UNION) {
        derive_union_sets(a, node);
    } else if (source && (node->kind == PLAN_EXTEND || node->kind == PLAN_ARGUMENT)) {
        node->possible = var_set_with(a, node->possible, node->variable);
        node->certain = node->kind == PLAN_ARGUMENT || var_set_has(source->certain, node->variable)
                            ? var_set_with(a, node->certain, node->variable)
                            : var_set_minus(a, node->certain, (var_list){&node->variable, 1});
    }
}

static plan *
copy_tree(arena *a, const plan *original)
{
    plan *node = arena_copy(a, original, sizeof *original);
    if (!node || !(node->inputs = arena_array(a, plan *, node->count)))
        return NULL;
    for (size_t i = 0; i < node->count; i++)
        if (!(node->inputs[i] = copy_tree(a, original->inputs[i])))
            return NULL;
    derive_sets(a, node);
    return node;
}

const plan *
plan_argument_of(const plan *apply)
{
    const plan *node = apply->inputs[1];
    while (node->kind != PLAN_ARGUMENT)
        node = node->inputs[0];
    return node;
}

/* What a consumer asks of its input. */
typedef struct {
    var_list columns;
    var_list compared; /* Variables whose ids must be interned. */
    bool all_kept;     /* All must be, as rows outlive their batch. */
    bool order;
    bool count_only;
} demand;

static void assign(arena *a, plan *node, demand wanted, finished_plan *out);

static void
add_argument_variables(const plan *node, var_bag *bag)
{
    if (node->kind == PLAN_ARGUMENT)
        var_bag_add_all(bag, node->source->possible);
    for (size_t i = 0; i < (node->kind == PLAN_UNION ? node->count : MIN(node->count, 1)); i++)
        add_argument_variables(node->inputs[i], bag);
}

static void
assign_join(arena *a, plan *node, demand wanted, finished_plan *out)
{
    plan *right = node->inputs[1];
    var_list tested = var_set_union(a, condition_list_variables(a, node->conditions), node->checks);
    var_list loose =
        var_set_with(a, var_set_with(a, node->keys, node->loose_left), node->loose_right);
    var_bag inputs = {.arena = a};
    var_bag_add_all(&inputs, loose);
    var_bag_add_all(&inputs, node->checks);
    if (node->method == METHOD_APPLY)
        add_argument_variables(right, &inputs);
    if (right->kind == PLAN_LOOKUP)
        var_bag_add_all(&inputs, right->source->required);
    var_list matched = var_bag_to_set(&inputs);
    node->counts_only = wanted.count_only && node->join == JOIN_INNER && !tested.count &&
                        (node->method == METHOD_HASH || node->method == METHOD_MERGE);

    demand of_left = {
        .columns = var_set_union(a, var_set_union(a, wanted.columns, tested), matched),
        .compared = var_set_union(a, wanted.compared, matched),
        .all_kept = wanted.all_kept || node->method == METHOD_HASH,
        .order = wanted.order || node->method == METHOD_MERGE,
    };
    assign(a, node->inputs[0], of_left, out);

    demand of_right = {.columns = tested, .all_kept = true, .order = node->method == METHOD_MERGE};
    if (node->join <= JOIN_OPTIONAL)
        of_right.columns = var_set_union(a, tested, var_set_minus(a, wanted.columns, node->keys));
    if (node->method == METHOD_APPLY)
        of_right.columns = var_set_with(a, of_right.columns, plan_argument_of(node)->variable);
    else if (node->method == METHOD_INTERSECT)
        of_right.columns = var_set_with(a, loose, node->variable);
    else if (!plan_has_lookup(node))
        of_right.columns = var_set_union(a, of_right.columns, loose);
    for (size_t i = 1; i < node->count; i++)
        assign(a, node->inputs[i], of_right, out);
}

static demand
demand_of_group(arena *a, const plan *node)
{
    const relation *group = node->source;
    demand wanted = {.columns = relation_mentions(a, group),
                     .all_kept = group->variables.count > 0};
    wanted.count_only = !wanted.columns.count;
    for (size_t i = 0; i < group->aggregate_count; i++) {
        wanted.all_kept |= group->aggregates[i].distinct;
        wanted.count_only &= !group->aggregates[i].argument && !group->aggregates[i].distinct;
    }
    return wanted;
}

static demand
demand_of_extend(arena *a, plan *node, demand wanted, finished_plan *out)
{
    var_bag bag = {.arena = a};
    if (var_set_has(wanted.columns, node->variable))
        inspect_expr_variables(node->source->expression, &bag);
    var_list arguments = var_bag_to_set(&bag);
    node->interns = wanted.all_kept || var_set_has(wanted.compared, node->variable);
    out->has_transients |= !node->interns;
    wanted.columns = var_set_union(a, wanted.columns, arguments);
    return wanted;
}

static demand
demand_of(arena *a, plan *node, demand wanted, finished_plan *out)
{
    wanted.count_only = false;
    switch (node->kind) {
    case PLAN_FILTER:
        wanted.columns =
            var_set_union(a, wanted.columns, condition_list_variables(a, node->conditions));
        return wanted;
    case PLAN_EXTEND:
        return demand_of_extend(a, node, wanted, out);
    case PLAN_GROUP:
        return demand_of_group(a, node);
    case PLAN_COUNT:
    case PLAN_DISTINCT:
        /* The order of ORDER BY is not one of ids, so the planner has not told us of it. */
        node->keeps_order |= node->inputs[0]->kind == PLAN_SORT;
        return (demand){node->source->variables, {0}, true, node->order != VAR_NONE, false};
    case PLAN_SORT:
        wanted.columns = node->source
                             ? var_set_union(a, wanted.columns, relation_mentions(a, node->source))
                             : var_set_with(a, wanted.columns, node->order);
        return (demand){.columns = wanted.columns, .all_kept = true};
    case PLAN_EXCHANGE:
        wanted.all_kept = true;
        return wanted;
    default:
        return wanted;
    }
}

static void
assign(arena *a, plan *node, demand wanted, finished_plan *out)
{
    node->number = out->nodes++;
    node->columns = wanted.columns = var_set_common(a, wanted.columns, node->possible);
    node->keeps_order = wanted.order;
    out->columns += node->columns.count;
    if (node->kind == PLAN_JOIN) {
        assign_join(a, node, wanted, out);
    } else if (node->count) {
        demand passed = demand_of(a, node, wanted, out);
        for (size_t i = 0; i < node->count; i++)
            assign(a, node->inputs[i], passed, out);
    }
}

trivet_status
plan_finish(const plan_settings *settings, const plan *best, var_list columns, bool kept,
            finished_plan *out, trivet_error *err)
{
    arena *a = settings->arena;
    *out = (finished_plan){.root = copy_tree(a, best)};
    if (out->root && settings->threads > 1)
        fork_pipelines(settings, &out->root);
    if (out->root && !a->failed)
        assign(a, out->root, (demand){.columns = var_set_of(a, columns), .all_kept = kept}, out);
    return a->failed ? out_of_memory(a->budget, err) : TRIVET_OK;
}
