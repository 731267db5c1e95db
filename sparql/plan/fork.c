/* A pipeline is a source and the streaming operators above it. A forked one runs once on each
 * thread, and the threads share out the source's rows. Grouping, sorting and the building of hash
 * tables take rows from all threads at once; any other consumer gets them through an EXCHANGE. */
#include "sparql/plan/fork.h"

#include "sparql/plan/costs.h"

/* Copying rows from thread to thread is worth it only if making them costs more. */
#define COST_WORTH_COPYING 12.0

bool
plan_is_streaming(const plan *node)
{
    return node->kind == PLAN_JOIN || node->kind == PLAN_FILTER || node->kind == PLAN_EXTEND ||
           node->kind == PLAN_UNION || (node->kind == PLAN_DISTINCT && node->order);
}

static plan *
source_of(plan *node)
{
    while (plan_is_streaming(node) && node->kind != PLAN_UNION)
        node = node->inputs[0];
    return node;
}

/* Whether each thread can have its own copy of the operators, outside the pipeline's spine. */
static bool
can_be_copied(const plan *node)
{
    if (!plan_is_streaming(node))
        return node->kind == PLAN_SCAN || node->kind == PLAN_ARGUMENT;
    if (node->kind == PLAN_JOIN &&
        (node->method == METHOD_SERVICE || node->method == METHOD_PER_ROW))
        return false;
    if (node->kind == PLAN_JOIN && (node->method == METHOD_MERGE || node->method == METHOD_APPLY) &&
        !can_be_copied(node->inputs[1]))
        return false;
    for (size_t i = 0; i < (node->kind == PLAN_UNION ? node->count : 1); i++)
        if (!can_be_copied(node->inputs[i]))
            return false;
    return true;
}

static bool
can_fork(plan *node)
{
    if (node->correlated)
        return false;
    if (!plan_is_streaming(node)) {
        /* Users count on the order of a sub-select, though the specification does not. */
        const plan *below = node;
        while (below->kind == PLAN_SLICE || below->kind == PLAN_DISTINCT)
            below = below->inputs[0];
        return below->kind != PLAN_SORT;
    }
    if (node->kind == PLAN_DISTINCT && source_of(node)->kind != PLAN_SCAN)
        return false;
    if (node->kind == PLAN_JOIN) {
        const plan *right = node->inputs[1];
        if (node->method == METHOD_SERVICE || node->method == METHOD_PER_ROW ||
            (node->method == METHOD_MERGE && !(right->seekable && can_be_copied(right))) ||
            (node->method == METHOD_APPLY && !can_be_copied(right)))
            return false;
    }
    for (size_t i = 0; i < (node->kind == PLAN_UNION ? node->count : 1); i++)
        if (!can_fork(node->inputs[i]))
            return false;
    return true;
}

static void
keep_keys_whole(plan *node)
{
    if (node->kind == PLAN_DISTINCT && node->order)
        source_of(node)->whole_keys = true;
    for (size_t i = 0; plan_is_streaming(node) && i < (node->kind == PLAN_UNION ? node->count : 1);
         i++)
        keep_keys_whole(node->inputs[i]);
}

/* `extra` is the consumer's own cost for each row, if the threads can share that too. */
static bool
try_to_fork(const plan_settings *settings, plan *top, double extra, bool copied)
{
    const plan *source = source_of(top);
    bool shared_source = source->kind == PLAN_SCAN || source->kind == PLAN_UNION;
    double work = top->cost - top->startup + top->rows * extra -
                  (shared_source ? 0 : source->cost - source->startup);
    bool pays = work > COST_WORTH_THREADS && source->rows > 1 &&
                (!copied || work > top->rows * COST_WORTH_COPYING);
    top->forked = (pays || settings->always_fork) && can_fork(top);
    if (top->forked)
        keep_keys_whole(top);
    return top->forked;
}

static void visit(const plan_settings *settings, plan *node, bool repeatable);

/* For a consumer that takes one stream of rows. */
static void
visit_stream(const plan_settings *settings, plan **top, bool repeatable)
{
    /* Computed text is best written where it is made, without being interned. */
    while ((*top)->kind == PLAN_EXTEND && !settings->always_fork)
        top = &(*top)->inputs[0];
    plan *pipeline = *top;
    visit(settings, pipeline, repeatable);
    if (repeatable || !plan_is_streaming(pipeline) || !try_to_fork(settings, pipeline, 0, true))
        return;
    plan exchange = {.kind = PLAN_EXCHANGE, .count = 1, .rows = pipeline->rows};
    exchange.inputs = arena_copy(settings->arena, &pipeline, sizeof pipeline);
    exchange.certain = pipeline->certain;
    exchange.possible = pipeline->possible;
    plan *kept = arena_copy(settings->arena, &exchange, sizeof exchange);
    if (!settings->arena->failed)
        *top = kept;
}

/* `repeatable`: the rows must come in the same order every time, as LIMIT and OFFSET without
 * ORDER BY are used for paging. */
static void
visit(const plan_settings *settings, plan *node, bool repeatable)
{
    switch (node->kind) {
    case PLAN_SLICE:
        visit_stream(settings, &node->inputs[0], true);
        return;
    case PLAN_DISTINCT:
        if (node->order)
            break;
        visit_stream(settings, &node->inputs[0], repeatable);
        return;
    case PLAN_SORT:
        repeatable = false; /* It breaks ties by id. */
        try_to_fork(settings, node->inputs[0], COST_SORT_ROW / 10, false);
        break;
    case PLAN_GROUP: {
        bool has_distinct = false;
        for (size_t i = 0; i < node->source->aggregate_count; i++)
            has_distinct |= node->source->aggregates[i].distinct;
        repeatable &= node->source->variables.count > 0;
        if (has_distinct) {
            visit_stream(settings, &node->inputs[0], repeatable);
            return;
        }
        const plan *input = node->inputs[0];
        if (!repeatable)
            try_to_fork(settings, node->inputs[0], (node->cost - input->cost) / MAX(input->rows, 1),
                        false);
        break;
    }
    case PLAN_JOIN:
        if (!repeatable && node->method <= METHOD_HASH)
            try_to_fork(settings, node->inputs[1], 0, true);
        break;
    default:
        break;
    }
    for (size_t i = 0; i < node->count; i++)
        visit(settings, node->inputs[i], repeatable);
}

void
fork_pipelines(const plan_settings *settings, plan **root)
{
    visit_stream(settings, root, false);
}
