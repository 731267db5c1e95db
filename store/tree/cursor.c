/* A cursor stands in one leaf, with the rows of its range that are left there. Long runs of rows
 * are decoded straight into the caller's columns. Short ones, and rows that have to be filtered by
 * graph, go into a selection vector and are gathered a column at a time before the cursor leaves
 * the leaf. */
#include "store/tree/cursor.h"

#include "store/tree/probe_group.h"
#include "store/tree/scope.h"

enum { JUMPS_FOR_GROUP = 2, SHORTEST_DECODE = 16, SELECTION_MAX = 2 * BLOCK_ROWS_MAX };

struct cursor {
    scope_filter filter;
    scope_verdict whole_table;
    bool merged; /* The scope is a merge, and the table has graphs to merge. */
    work_counters *counters, unused_counters;

    index_key high;
    const leaf_block *leaf; /* NULL if the scope sees nothing of it. */
    row_range rows;
    bool more; /* The range goes on in later leaves. */
    bool test_graphs, must_filter;

    bool triple_seen;      /* The latest triple has been handed out for one of its graphs. */
    index_key last_passed; /* That triple, when the cursor moves on to another leaf. */

    probe_batch probes;
    size_t next_probe;
    unsigned first_varying; /* The columns before it are the same in all probes. */
    /* How many probes in a row have each fallen in another leaf than the one before. */
    unsigned jumps;
    bool from_group; /* The leaf is one of the group's, and not the walk's. */

    tree_walk walk;
    probe_group group;
    uint16_t selection[SELECTION_MAX];
};

typedef struct {
    term_id *const *columns;
    uint32_t *origins; /* NULL in a scan. */
    size_t count, capacity;
    size_t selected; /* The last so many rows are in the selection, and not yet in the columns. */
} output;

static void
forget_position(cursor *c)
{
    c->leaf = NULL;
    c->rows = (row_range){0};
    c->more = false;
    c->probes.count = c->next_probe = 0;
    probe_group_release(&c->group);
}

static void
attach(cursor *c, const key_tree *t, bool once)
{
    tree_walk_start(&c->walk, t);
    c->walk.once = once;
    const graph_scope *scope = &c->filter.scope;
    const subtree *top = &c->walk.root.top;
    c->whole_table = scope_judge(scope, top);
    c->merged = scope->merged && t->graph_column == KEY_WIDTH - 1 &&
                top->least_graph != top->greatest_graph &&
                (scope->kind != SCOPE_LISTED || scope->count > 1);
}

/* A cursor that starts over sees what the transaction has written by then. */
static void
start_over(cursor *c)
{
    const key_tree *t = c->walk.tree;
    forget_position(c);
    if (t->root.top.block != c->walk.root.top.block || t->root.delta != c->walk.root.delta) {
        tree_walk_end(&c->walk);
        attach(c, t, c->walk.once);
    }
}

trivet_status
cursor_open(const key_tree *t, const graph_scope *scope, work_counters *counters, cursor **out,
            trivet_error *err)
{
    cursor *c = mem_alloc(NULL, sizeof *c);
    if (!c)
        return out_of_memory(NULL, err);
    memset(c, 0, offsetof(cursor, walk));
    c->group.first = c->group.count = 0;
    c->filter.scope = scope ? *scope : (graph_scope){.kind = SCOPE_ALL};
    c->counters = counters ? counters : &c->unused_counters;
    attach(c, t, false);
    *out = c;
    return TRIVET_OK;
}

void
cursor_bypass_cache(cursor *c)
{
    c->walk.once = true;
}

void
cursor_close(cursor *c)
{
    if (!c)
        return;
    probe_group_release(&c->group);
    tree_walk_end(&c->walk);
    scope_filter_free(&c->filter);
    mem_free(c);
}

/* Moving */

static scope_verdict
judge_leaf(const cursor *c, const subtree *leaf)
{
    return c->whole_table == SEES_SOME ? scope_judge(&c->filter.scope, leaf) : c->whole_table;
}

static bool
range_goes_on(const cursor *c)
{
    const index_key *limit = c->walk.steps[0].limit;
    return limit && !key_less(&c->high, limit);
}

/* `low` is NULL if the range began before this leaf. */
static row_range
rows_in_range(const cursor *c, const index_key *low, unsigned prefix_length)
{
    if (prefix_length != NOT_A_PREFIX)
        return leaf_find(c->leaf, 0, low, prefix_length);
    row_range rows = {low ? leaf_find(c->leaf, 0, low, KEY_WIDTH).begin : 0, c->leaf->rows};
    if (!c->more)
        rows.end = leaf_find(c->leaf, rows.begin, &c->high, KEY_WIDTH).end;
    return rows;
}

static trivet_status
enter_leaf(cursor *c, const index_key *low, unsigned prefix_length, trivet_error *err)
{
    const tree_step *step = &c->walk.steps[0];
    scope_verdict verdict = judge_leaf(c, step->at);
    c->from_group = false;
    c->more = range_goes_on(c);
    c->leaf = NULL;
    c->rows = (row_range){0};
    if (verdict == SEES_NONE || key_less(&c->high, &step->at->first))
        return TRIVET_OK;
    c->counters->blocks += !step->block.data;
    if (c->more && c->walk.tree->blocks->back_end->prefetch &&
        (low || step->at == ((const directory_block *)step[1].block.data)->children))
        tree_walk_prefetch(&c->walk, &c->high);
    TRY(tree_walk_leaf(&c->walk, &c->leaf, err));
    c->rows = rows_in_range(c, low, prefix_length);
    c->must_filter = c->test_graphs = verdict == SEES_SOME;
    if (!c->merged)
        return TRIVET_OK;

    c->triple_seen = c->triple_seen && keys_share_prefix(&c->last_passed, &step->at->first, 3);
    c->last_passed = c->leaf->last;
    c->must_filter |= c->triple_seen || c->leaf->repeats;
    if (!c->must_filter)
        c->triple_seen = c->rows.begin < c->rows.end;
    return TRIVET_OK;
}

static trivet_status
move_to(cursor *c, const index_key *low, unsigned prefix_length, trivet_error *err)
{
    c->leaf = NULL;
    c->rows = (row_range){0};
    c->more = c->triple_seen = false;
    if (c->whole_table == SEES_NONE)
        return TRIVET_OK;
    TRY(tree_walk_seek(&c->walk, low, err));
    return enter_leaf(c, low, prefix_length, err);
}

static trivet_status
next_leaf(cursor *c, trivet_error *err)
{
    c->leaf = NULL;
    c->more = false;
    TRY(tree_walk_next(&c->walk, err));
    return enter_leaf(c, NULL, NOT_A_PREFIX, err);
}

trivet_status
cursor_range(cursor *c, const key_range *range, trivet_error *err)
{
    start_over(c);
    if (key_less(&range->high, &range->low))
        return TRIVET_OK;
    c->high = range->high;
    c->counters->probes++;
    return move_to(c, &range->low, key_range_prefix_length(range), err);
}

trivet_status
cursor_seek(cursor *c, const index_key *key, trivet_error *err)
{
    index_key target = *key;
    if (c->merged) /* A merged triple has no graph to go by. */
        target.column[KEY_WIDTH - 1] = 0;
    c->counters->probes++;
    if (c->leaf && !key_less(&c->leaf->last, &target)) {
        unsigned row = leaf_find(c->leaf, c->rows.begin, &target, KEY_WIDTH).begin;
        c->rows.begin = MIN(row, c->rows.end);
        return TRIVET_OK;
    }
    c->rows.begin = c->rows.end;
    c->more = c->more && !key_less(&c->high, &target);
    if (!c->more || !key_less(c->walk.steps[0].limit, &target))
        return TRIVET_OK;
    return move_to(c, &target, NOT_A_PREFIX, err);
}

/* Reading */

static void
gather_selected(const cursor *c, output *out)
{
    for (unsigned i = 0; out->selected && i < KEY_WIDTH; i++)
        if (out->columns[i])
            column_gather(&c->leaf->columns[i], c->selection, out->selected,
                          out->columns[i] + out->count - out->selected);
    out->selected = 0;
}

/* Lists the rows that the scope sees, each triple of a merge once, and returns their number. */
static size_t
select_visible(cursor *c, row_range rows, uint16_t *selection)
{
    bool visible[BLOCK_ROWS_MAX];
    unsigned count = rows.end - rows.begin;
    if (c->test_graphs) {
        term_id graphs[BLOCK_ROWS_MAX];
        column_decode(&c->leaf->columns[c->walk.tree->graph_column], rows, graphs);
        scope_filter_test(&c->filter, graphs, count, visible);
    } else {
        memset(visible, true, count);
    }
    const uint64_t *repeats = c->merged ? c->leaf->repeats : NULL;
    bool seen = c->triple_seen;
    size_t selected = 0;
    for (unsigned row = rows.begin; row < rows.end; row++) {
        seen &= row == 0 || (repeats && bit_at(repeats, row));
        selection[selected] = (uint16_t)row;
        selected += visible[row - rows.begin] & !seen;
        seen |= visible[row - rows.begin];
    }
    c->triple_seen = seen && c->merged;
    return selected;
}

static inline void
take_rows(cursor *c, output *out)
{
    size_t count = MIN(c->rows.end - c->rows.begin, out->capacity - out->count);
    row_range rows = {c->rows.begin, c->rows.begin + (unsigned)count};
    c->rows.begin = rows.end;
    if (out->selected > SELECTION_MAX - BLOCK_ROWS_MAX)
        gather_selected(c, out);
    size_t passing = c->must_filter ? select_visible(c, rows, c->selection + out->selected) : count;
    if (passing == count && count >= SHORTEST_DECODE) {
        gather_selected(c, out);
        for (unsigned i = 0; i < KEY_WIDTH; i++)
            if (out->columns[i])
                column_decode(&c->leaf->columns[i], rows, out->columns[i] + out->count);
    } else {
        for (size_t i = 0; !c->must_filter && i < count; i++)
            c->selection[out->selected + i] = (uint16_t)(rows.begin + i);
        out->selected += passing;
    }
    uint32_t origin = (uint32_t)c->next_probe - 1;
    for (size_t i = 0; out->origins && i < passing; i++)
        out->origins[out->count + i] = origin;
    out->count += passing;
}

/* Takes the next probe's rows from the group, if they are there. */
static bool
take_from_group(cursor *c)
{
    probe_group *group = &c->group;
    if (c->next_probe >= group->first + group->count) {
        if (c->jumps < JUMPS_FOR_GROUP || c->whole_table == SEES_NONE)
            return false;
        probe_group_locate(group, &c->walk, &c->probes, c->next_probe);
        c->counters->blocks += group->jumps;
        c->jumps = group->jumps * 4 > group->count ? JUMPS_FOR_GROUP : 0;
    }
    const located_probe *probe = &group->probes[c->next_probe - group->first];
    if (!probe->leaf.data)
        return false;
    c->leaf = probe->leaf.data;
    c->rows = probe->rows;
    c->test_graphs = judge_leaf(c, probe->entry) != SEES_ALL;
    c->must_filter = c->test_graphs || (c->merged && c->leaf->repeats);
    c->triple_seen = false;
    c->from_group = true;
    c->next_probe++;
    return true;
}

static trivet_status
start_probe(cursor *c, trivet_error *err)
{
    if (take_from_group(c))
        return TRIVET_OK;
    key_range range = probe_range(&c->probes, c->next_probe++);
    c->high = range.high;
    c->jumps += c->jumps < JUMPS_FOR_GROUP;
    return move_to(c, &range.low, c->probes.length, err);
}

/* Answers the next probes for as long as their matches can lie nowhere but in this leaf, in which
 * the probe before has ended. Such a probe costs one search of one column, from where the last
 * search ended if they ascend. */
static void
probe_within_leaf(cursor *c, output *out)
{
    unsigned varying = c->first_varying, length = c->probes.length;
    const index_key *first = &c->walk.steps[0].at->first, *limit = c->walk.steps[0].limit;
    const term_id *values = c->probes.values[varying];
    term_id least = keys_share_prefix(first, &c->high, varying) ? first->column[varying] + 1 : 0;
    term_id bound =
        limit && keys_share_prefix(limit, &c->high, varying) ? limit->column[varying] : ID_MAX;
    term_id value = values[c->next_probe], previous = ID_MAX;
    if (value < least || value >= bound)
        return;

    c->jumps = 0;
    const packed_column *columns = c->leaf->columns;
    row_range all = leaf_find(c->leaf, 0, &c->high, varying), found = {0};
    do {
        if (value != previous) {
            row_range left = {value > previous ? found.end : all.begin, all.end};
            found = column_find(&columns[varying], left, value);
        }
        c->rows = found;
        for (unsigned i = varying + 1; i < length; i++)
            c->rows = column_find(&columns[i], c->rows, probe_value(&c->probes, i, c->next_probe));
        c->next_probe++;
        c->triple_seen = false;
        if (c->rows.begin < c->rows.end)
            take_rows(c, out);
        if (c->next_probe == c->probes.count || c->rows.begin < c->rows.end)
            return;
        previous = value;
        value = values[c->next_probe];
    } while (value >= least && value < bound);
}

static trivet_status
read_rows(cursor *c, output *out, trivet_error *err)
{
    while (out->count < out->capacity) {
        size_t next_probe = c->next_probe;
        if (c->rows.begin < c->rows.end) {
            take_rows(c, out);
            continue;
        }
        if (!c->more && next_probe == c->probes.count)
            break;
        if (!c->more && c->leaf && !c->from_group && c->first_varying < c->probes.length)
            probe_within_leaf(c, out);
        if (c->next_probe == next_probe) {
            gather_selected(c, out);
            TRY(c->more ? next_leaf(c, err) : start_probe(c, err));
        }
    }
    gather_selected(c, out);
    return TRIVET_OK;
}

trivet_status
cursor_read_matches(cursor *c, uint32_t *origins, term_id *const columns[KEY_WIDTH],
                    size_t capacity, size_t *count, trivet_error *err)
{
    output out = {.columns = columns, .origins = origins, .capacity = capacity};
    size_t probes_before = c->next_probe;
    for (unsigned i = 0; i < KEY_WIDTH; i++)
        c->group.wanted[i] =
            columns[i] || (i == c->walk.tree->graph_column && c->whole_table != SEES_ALL);
    trivet_status status = read_rows(c, &out, err);
    c->counters->probes += c->next_probe - probes_before;
    c->counters->steps += out.count;
    *count = status == TRIVET_OK ? out.count : 0;
    return status;
}

trivet_status
cursor_read(cursor *c, term_id *const columns[KEY_WIDTH], size_t capacity, size_t *count,
            trivet_error *err)
{
    return cursor_read_matches(c, NULL, columns, capacity, count, err);
}

_Static_assert((int)BLOCK_ROWS_MAX <= CURSOR_RUNS_MAX, "the runs of a leaf are read at once");

trivet_status
cursor_read_runs(cursor *c, unsigned column, term_id *values, uint16_t *lengths, size_t *count,
                 trivet_error *err)
{
    for (*count = 0; !*count && (c->rows.begin < c->rows.end || c->more);) {
        row_range rows = c->rows;
        c->rows.begin = rows.end;
        if (rows.begin >= rows.end) {
            TRY(next_leaf(c, err));
        } else if (c->must_filter) {
            *count = select_visible(c, rows, c->selection);
            column_gather(&c->leaf->columns[column], c->selection, *count, values);
            for (size_t i = 0; i < *count; i++)
                lengths[i] = 1;
        } else {
            *count = column_decode_runs(&c->leaf->columns[column], rows, values, lengths);
        }
    }
    c->counters->steps += *count;
    return TRIVET_OK;
}

void
cursor_probe(cursor *c, const probe_batch *probes)
{
    start_over(c);
    c->probes = *probes;
    c->first_varying = 0;
    while (c->first_varying < probes->length && !probes->values[c->first_varying])
        c->first_varying++;
}

/* Counting */

static trivet_status
count_leaf_by_leaf(cursor *c, const key_range *range, uint64_t *count, trivet_error *err)
{
    TRY(cursor_range(c, range, err));
    for (;;) {
        bool must_filter = c->must_filter && c->rows.begin < c->rows.end;
        *count +=
            must_filter ? select_visible(c, c->rows, c->selection) : c->rows.end - c->rows.begin;
        if (!c->more)
            return TRIVET_OK;
        TRY(tree_walk_next(&c->walk, err));
        while (!c->merged && range_goes_on(c) && judge_leaf(c, c->walk.steps[0].at) == SEES_ALL) {
            *count += c->walk.steps[0].at->keys;
            TRY(tree_walk_next(&c->walk, err));
        }
        TRY(enter_leaf(c, NULL, NOT_A_PREFIX, err));
    }
}

trivet_status
cursor_count(cursor *c, const key_range *range, uint64_t *count, trivet_error *err)
{
    start_over(c);
    *count = 0;
    if (c->whole_table == SEES_ALL && !c->merged) {
        uint64_t first;
        c->counters->probes++;
        return tree_walk_count(&c->walk, range, &first, count, err);
    }
    trivet_status status = count_leaf_by_leaf(c, range, count, err);
    forget_position(c);
    return status;
}
