/* Closes a cycle by intersecting lists: for ?a :knows ?b, the ?c that ?b knows and that know ?a.
 * Each row costs as much as its shortest list, so a hub's neighbours are never enumerated just to
 * be thrown away, which is what makes a pair of binary joins slow on triangles. */
#include "sparql/exec/join/methods.h"
#include "sparql/exec/join/table.h"

enum {
    PREFETCH_ROWS = 4,
    MARKS = 8192,
    MARKS_PER_VALUE = 8, /* A longer list would let too many other values through. */
    MARKS_PER_SEARCH = 6 /* Testing this many marks costs as much as searching a list once. */
};

typedef struct {
    const join_table *table;
    join_table *own;
    const term_id *values; /* Ascending within each key. */
    size_t left_key;
    uint32_t *begins, *ends; /* By left row. */

    /* While left rows share a list, the low bits of its values are marked, which rules out most
     * candidates without a search. */
    uint32_t marked_begin, marked_end;
    bool marks[MARKS];
} value_lists;

typedef struct {
    matcher base;
    op *join;
    value_lists *lists;
    size_t list_count, row, row_count, output;
    size_t tried;      /* The candidates of the current row so far. */
    term_id *unwanted; /* Receives the values if nothing reads them. */
} intersect_matcher;

static trivet_status
intersect_start(matcher *m, const batch *left, trivet_error *err)
{
    intersect_matcher *self = (intersect_matcher *)m;
    const plan *node = self->join->plan;
    for (size_t i = 0; i < self->list_count; i++) {
        value_lists *lists = &self->lists[i];
        const plan *side = node->inputs[i + 1];
        if (!lists->table) {
            TRY(join_table_get(self->join, side, &lists->table, &lists->own, err));
            lists->values =
                lists->table->rows.columns[column_in_set(side->columns, as_join(node)->variable)];
        }
        join_table_find(lists->table, &left->columns[lists->left_key], left->count, lists->begins,
                        lists->ends);
    }
    self->row = self->tried = 0;
    self->row_count = left->count;
    return TRIVET_OK;
}

/* Keeps the candidates that a list has. The searches have no branch to mispredict and do not
 * depend on one another, so the processor overlaps them. */
static size_t
keep_common(const term_id *candidates, size_t count, const value_lists *lists, size_t row,
            term_id *out)
{
    const term_id *list = lists->values + lists->begins[row];
    size_t size = lists->ends[row] - lists->begins[row], kept = 0;
    for (size_t i = 0; size && i < count; i++) {
        term_id candidate = out[kept] = candidates[i];
        size_t at = 0;
        for (size_t length = size; length > 1; length -= length / 2)
            at = list[at + length / 2] <= candidate ? at + length / 2 : at;
        kept += list[at] == candidate;
    }
    return kept;
}

static size_t
list_size(const value_lists *lists, size_t row)
{
    return lists->ends[row] - lists->begins[row];
}

static bool
is_marked(const value_lists *lists, size_t row)
{
    return lists->marked_begin == lists->begins[row] && lists->marked_end == lists->ends[row];
}

static void
set_marks(value_lists *lists, bool mark)
{
    for (size_t i = lists->marked_begin; i < lists->marked_end; i++)
        lists->marks[lists->values[i] % MARKS] = mark;
}

static void
mark_if_shared(value_lists *lists, size_t row, size_t row_count)
{
    if (is_marked(lists, row) || row + 2 >= row_count || lists->ends[row + 2] != lists->ends[row] ||
        list_size(lists, row) > MARKS / MARKS_PER_VALUE)
        return;
    set_marks(lists, false);
    lists->marked_begin = lists->begins[row];
    lists->marked_end = lists->ends[row];
    set_marks(lists, true);
}

static size_t
keep_marked(const term_id *candidates, size_t count, const value_lists *lists, term_id *out)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        term_id candidate = out[kept] = candidates[i];
        kept += lists->marks[candidate % MARKS];
    }
    return kept;
}

/* The list whose values are the row's candidates: the shortest, though a marked list is more useful
 * for testing those of another. */
static const value_lists *
choose_candidates(intersect_matcher *self)
{
    size_t row = self->row, least = SIZE_MAX;
    const value_lists *chosen = self->lists;
    FOR_EACH (each, self->lists, self->list_count) {
        mark_if_shared(each, row, self->row_count);
        size_t cost = list_size(each, row) * (is_marked(each, row) ? MARKS_PER_SEARCH : 1);
        chosen = cost < least ? each : chosen;
        least = MIN(cost, least);
        if (row + PREFETCH_ROWS < self->row_count) {
            __builtin_prefetch(each->values + each->begins[row + PREFETCH_ROWS]);
            __builtin_prefetch(each->values + each->ends[row + PREFETCH_ROWS]);
        }
    }
    return chosen;
}

/* Tries up to `room` of the row's candidates; moves on to the next row after the last. */
static size_t
intersect_row(intersect_matcher *self, term_id *out, size_t room)
{
    size_t row = self->row;
    const value_lists *source = choose_candidates(self);
    const term_id *candidates = source->values + source->begins[row] + self->tried;
    size_t left = list_size(source, row) - self->tried, count = MIN(left, room);
    self->join->work.comparisons += count;
    self->tried = count == left ? 0 : self->tried + count;
    self->row += count == left;

    FOR_EACH (each, self->lists, self->list_count) {
        if (each == source)
            continue;
        if (is_marked(each, row)) {
            count = keep_marked(candidates, count, each, out);
            candidates = out;
        }
        count = keep_common(candidates, count, each, row, out);
        candidates = out;
    }
    return count;
}

static trivet_status
intersect_next(matcher *m, matches *out, trivet_error *err)
{
    (void)err;
    intersect_matcher *self = (intersect_matcher *)m;
    if (self->row == self->row_count)
        return TRIVET_DONE;
    term_id *values = out->columns[self->output] ? out->columns[self->output] : self->unwanted;
    for (size_t steps = 0; steps < BATCH_MAX && self->row < self->row_count; steps++) {
        uint32_t row = (uint32_t)self->row;
        size_t found = intersect_row(self, values + out->count, out->capacity - out->count);
        while (found--)
            out->left_rows[out->count++] = row;
        if (out->count == out->capacity)
            break;
    }
    return TRIVET_OK;
}

static void
intersect_close(matcher *m)
{
    intersect_matcher *self = (intersect_matcher *)m;
    for (size_t i = 0; i < self->list_count; i++)
        join_table_free(self->lists[i].own);
}

trivet_status
intersect_matcher_open(op *join, matcher **out, trivet_error *err)
{
    const plan *node = join->plan;
    intersect_matcher *self = arena_new(&join->arena, intersect_matcher);
    value_lists *lists = arena_array(&join->arena, value_lists, node->count - 1);
    if (!self || !lists)
        return out_of_memory(join->arena.budget, err);
    *self = (intersect_matcher){
        {.start = intersect_start, .next = intersect_next, .close = intersect_close},
        .join = join,
        .lists = lists,
        .list_count = node->count - 1};
    *out = &self->base;
    self->output = column_in_set(node->inputs[1]->columns, as_join(node)->variable);
    self->unwanted = op_new_column(join);
    for (size_t i = 0; i < self->list_count; i++) {
        lists[i].left_key = column_in_set(node->inputs[0]->columns, node->inputs[i + 1]->order);
        lists[i].begins = op_new_indexes(join);
        lists[i].ends = op_new_indexes(join);
    }
    return TRIVET_OK;
}
