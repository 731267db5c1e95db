/* Builds the table of a join's right side, and spills it if it is too large. A hash table
 * spills into partitions. The rows of a cross product, or of a partition that a frequent key
 * has made too large, go to a file from which each left row reads its partners. */
#include "sparql/exec/join/table.h"

#include <assert.h>

#include "base/vectorize.h"
#include "sparql/exec/join/comparison_index.h"
#include "sparql/exec/workers.h"

/* The peak memory that indexing takes for each row. */
enum { INDEX_BYTES_PER_ROW = 24, COMPARISON_BYTES_PER_ROW = 96 };
/* Files and blocks are slow, so a partition may take this many times an operator's share first. */
enum { LAST_RESORT = 2 };

static var_list
key_variables(const join_table *table)
{
    const join_plan *join = table->join;
    if (join->method == METHOD_INTERSECT)
        return (var_list){(var_id *)&table->side->order, 1};
    return join->keys;
}

/* Points `keys` at the key columns, from row `first` on. */
static void
pick_keys(const join_table *table, term_id *const *columns, size_t first, term_id **keys)
{
    var_list variables = key_variables(table);
    for (size_t i = 0; i < variables.count; i++)
        keys[i] = columns[column_in_set(table->side->columns, variables.items[i])] + first;
}

static trivet_status
number_keys(const execution *run, join_table *table, term_id **keys, uint32_t *numbers,
            trivet_error *err)
{
    const row_store *rows = &table->rows;
    pick_keys(table, rows->columns, 0, keys);
    TRY(key_table_expect(&table->keys, keys, rows->count, err));
    for (size_t first = 0; first < rows->count; first += BATCH_MAX) {
        TRY(watch_check(run->settings.watch, err));
        size_t count = MIN(rows->count - first, BATCH_MAX);
        pick_keys(table, rows->columns, first, keys);
        TRY(key_table_insert(&table->keys, keys, count, numbers + first, err));
    }
    return TRIVET_OK;
}

VECTORIZED static bool
ascends(const uint32_t *numbers, size_t count)
{
    uint32_t descents = 0;
    for (size_t i = 1; i < count; i++)
        descents |= numbers[i - 1] > numbers[i];
    return !descents;
}

/* A counting sort by key number, which turns `numbers` into each row's new place. */
static trivet_status
gather_rows_by_key(join_table *table, uint32_t *numbers, trivet_error *err)
{
    row_store *rows = &table->rows;
    size_t key_count = table->keys.keys.count;
    uint32_t *starts = table->starts = mem_calloc(rows->budget, key_count + 3, sizeof *starts);
    if (!starts)
        return out_of_memory(rows->budget, err);
    if (ascends(numbers, rows->count)) {
        for (size_t row = 0; row < rows->count; row++)
            starts[numbers[row] + 2] = (uint32_t)row + 1;
        return TRIVET_OK;
    }

    for (size_t row = 0; row < rows->count; row++)
        starts[numbers[row] + 3]++;
    for (size_t key = 3; key < key_count + 3; key++)
        starts[key] += starts[key - 1];
    for (size_t row = 0; row < rows->count; row++)
        numbers[row] = starts[numbers[row] + 2]++;

    for (size_t i = 0; i < rows->width; i++) {
        if (var_set_has(table->join->keys, table->side->columns.items[i]) &&
            !table->join->comparisons)
            continue; /* The join takes keys from the left, and only a comparison reads them here.
                       */
        term_id *moved = mem_alloc(rows->budget, (rows->count + 1) * sizeof *moved);
        if (!moved)
            return out_of_memory(rows->budget, err);
        for (size_t row = 0; row < rows->count; row++)
            moved[numbers[row]] = rows->columns[i][row];
        mem_free(rows->columns[i]);
        rows->columns[i] = moved;
        rows->capacity = rows->count + 1;
    }
    return TRIVET_OK;
}

static trivet_status
index_rows(const execution *run, join_table *table, trivet_error *err)
{
    row_store *rows = &table->rows;
    if (table->join->method == METHOD_NESTED_LOOP || !table->join->keys.count || !rows->count)
        return ranges_add_padding(rows, err);
    uint32_t *numbers = mem_alloc(rows->budget, rows->count * sizeof *numbers);
    term_id **keys = mem_calloc(rows->budget, table->keys.keys.width, sizeof *keys);
    trivet_status status = numbers && keys ? number_keys(run, table, keys, numbers, err)
                                           : out_of_memory(rows->budget, err);
    if (status == TRIVET_OK && table->keys.keys.count < rows->count)
        status = gather_rows_by_key(table, numbers, err);
    mem_free(numbers);
    mem_free(keys);
    TRY(status);
    const uint32_t *starts = table->join->comparisons ? table->starts : NULL;
    for (size_t key = 0; starts && key < table->keys.keys.count; key++)
        table->most_rows_per_key = MAX(table->most_rows_per_key, starts[key + 2] - starts[key + 1]);
    return ranges_add_padding(rows, err);
}

static trivet_status
new_table(const execution *run, const join_plan *join, const plan *side, join_table **out,
          trivet_error *err)
{
    budget *b = run->settings.budget;
    join_table *table = *out = mem_calloc(b, 1, sizeof *table);
    if (!table)
        return out_of_memory(b, err);
    *table = (join_table){join, side, .rows = {.budget = b, .width = side->columns.count},
                          .in_file.width = side->columns.count,
                          .indexes_lock = PTHREAD_MUTEX_INITIALIZER};
    table->keys =
        key_table_make(b, key_variables(table).count, join->base.inputs[0]->rows + side->rows,
                       eval_spill_bytes(&run->settings));
    return TRIVET_OK;
}

static size_t
rows_that_fit(const execution *run, const join_table *table)
{
    size_t overhead =
        INDEX_BYTES_PER_ROW + (table->join->comparisons ? COMPARISON_BYTES_PER_ROW : 0);
    return eval_spill_bytes(&run->settings) / (table->rows.width * sizeof(term_id) + overhead);
}

typedef struct {
    pthread_mutex_t lock;
    join_table *table;
    const execution *run;
    size_t max_rows;
    term_id **view;
    bool failed;
} collector;

static trivet_status
collect_locked(collector *c, const batch *rows, trivet_error *err)
{
    join_table *table = c->table;
    row_store *held = &table->rows;
    if (!table->spilled.rows && !table->in_file.count && held->count + rows->count <= c->max_rows)
        return row_store_append(held, rows->columns, 0, rows->count, err);
    if (table->join->method == METHOD_NESTED_LOOP) {
        TRY(row_file_append(&table->in_file, held->columns, 0, held->count, err));
        row_store_free(held);
        return row_file_append(&table->in_file, rows->columns, 0, rows->count, err);
    }
    if (!table->spilled.rows) {
        TRY(partitioner_open(&table->spilled, c->run, table->join, SIDE_RIGHT, err));
        for (size_t next = 0; next < held->count;) {
            batch view = {.columns = c->view};
            row_store_view(held, &next, c->run->batch_size, &view);
            TRY(partitioner_add(&table->spilled, &view, err));
        }
        row_store_free(held);
    }
    return partitioner_add(&table->spilled, rows, err);
}

/* A failure may leave the table half spilled, so the other workers' last rows are dropped. */
static trivet_status
collect(void *context, unsigned worker, const batch *rows, trivet_error *err)
{
    (void)worker;
    collector *c = context;
    pthread_mutex_lock(&c->lock);
    trivet_status status = c->failed ? TRIVET_OK : collect_locked(c, rows, err);
    c->failed |= status != TRIVET_OK;
    pthread_mutex_unlock(&c->lock);
    return status;
}

trivet_status
join_table_build(execution *run, const join_plan *join, const plan *side, join_table **out,
                 trivet_error *err)
{
    join_table *table;
    TRY(new_table(run, join, side, &table, err));
    size_t width = side->columns.count, max_rows = rows_that_fit(run, table);
    bool may_spill = join->method == METHOD_HASH
                         ? !join->base.keeps_order
                         : join->method == METHOD_NESTED_LOOP && !join->keys.count;
    collector c = {PTHREAD_MUTEX_INITIALIZER, table, run, may_spill ? max_rows : SIZE_MAX,
                   .view = mem_calloc(table->rows.budget, width, sizeof *c.view)};
    trivet_status status = c.view ? TRIVET_OK : out_of_memory(table->rows.budget, err);
    if (status == TRIVET_OK && side->kind == PLAN_SCAN && side->rows < (double)max_rows)
        status = row_store_reserve(&table->rows, (size_t)(side->rows * 1.05), err);
    if (status == TRIVET_OK)
        status = workers_drain(run, side, collect, &c, err);
    mem_free(c.view);
    *out = table;
    TRY(status);
    return table->spilled.rows ? partitioner_finish(&table->spilled, err)
                               : index_rows(run, table, err);
}

trivet_status
join_table_get(op *join, const plan *side, const join_table **out, join_table **own,
               trivet_error *err)
{
    *out = join->run->nodes[side->number].table;
    if (*out)
        return TRIVET_OK;
    TRY(join_table_build(join->run, as_join(join->plan), side, own, err));
    *out = *own;
    return TRIVET_OK;
}

/* A counting sort by key in two passes over a partition, which holds only the keys in memory. */
typedef struct {
    join_table *table;
    term_id **keys;
    size_t capacity; /* Of the table's `starts`. */
} file_sort;

static trivet_status
count_keys(file_sort *sort, const batch *rows, trivet_error *err)
{
    join_table *table = sort->table;
    uint32_t numbers[BATCH_MAX];
    size_t counted = table->starts ? table->keys.keys.count + 3 : 0;
    TRY(row_file_extend(&table->in_file, rows->count, err));
    TRY(key_table_insert(&table->keys, sort->keys, rows->count, numbers, err));
    size_t needed = table->keys.keys.count + 3;
    if (!mem_reserve(table->rows.budget, &table->starts, &sort->capacity, needed))
        return out_of_memory(table->rows.budget, err);
    memset(table->starts + counted, 0, (needed - counted) * sizeof *table->starts);
    for (size_t row = 0; row < rows->count; row++)
        table->starts[numbers[row] + 3]++;
    return TRIVET_OK;
}

static trivet_status
place_rows(file_sort *sort, const batch *rows, trivet_error *err)
{
    join_table *table = sort->table;
    uint32_t numbers[BATCH_MAX];
    key_table_find(&table->keys, sort->keys, rows->count, numbers);
    for (size_t row = 0; row < rows->count; row++)
        numbers[row] = table->starts[numbers[row] + 2]++;
    return row_file_scatter(&table->in_file, numbers, rows, err);
}

static trivet_status
pass_over(const execution *run, const spill *from, unsigned partition, file_sort *sort,
          trivet_status (*visit)(file_sort *, const batch *, trivet_error *), trivet_error *err)
{
    row_store *rows = &sort->table->rows;
    size_t chunk = 0;
    trivet_status status;
    for (; (status = spill_read(from, partition, &chunk, rows, err)) == TRIVET_OK;
         rows->count = 0) {
        TRY(watch_check(run->settings.watch, err));
        pick_keys(sort->table, rows->columns, 0, sort->keys);
        TRY(visit(sort, &(batch){rows->count, rows->columns}, err));
    }
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

static trivet_status
sort_into_file(const execution *run, const spill *from, unsigned partition, join_table *table,
               trivet_error *err)
{
    budget *b = table->rows.budget;
    file_sort sort = {table, mem_calloc(b, table->keys.keys.width, sizeof *sort.keys), 0};
    trivet_status status =
        sort.keys ? pass_over(run, from, partition, &sort, count_keys, err) : out_of_memory(b, err);
    if (status == TRIVET_OK) {
        for (size_t key = 3; key < table->keys.keys.count + 3; key++)
            table->starts[key] += table->starts[key - 1];
        status = pass_over(run, from, partition, &sort, place_rows, err);
    }
    mem_free(sort.keys);
    return status;
}

trivet_status
join_table_load(execution *run, const join_table *whole, spilled_range range, join_table **out,
                trivet_error *err)
{
    TRY(new_table(run, whole->join, whole->side, out, err));
    join_table *table = *out;
    const spill *from = whole->spilled.rows;
    size_t most = LAST_RESORT * rows_that_fit(run, table);
    if (!table->join->comparisons && spill_rows_in(from, range.partition) > most)
        return sort_into_file(run, from, range.partition, table, err);

    while (range.partition < range.end && table->rows.count <= most) {
        TRY(watch_check(run->settings.watch, err));
        trivet_status status = spill_read(from, range.partition, &range.chunk, &table->rows, err);
        if (status == TRIVET_DONE)
            range = (spilled_range){range.partition + 1, range.end, 0};
        else
            TRY(status);
    }
    table->rest = range;
    return index_rows(run, table, err);
}

void
join_table_free(join_table *table)
{
    if (!table)
        return;
    comparison_index_free(table->indexes);
    pthread_mutex_destroy(&table->indexes_lock);
    row_store_free(&table->rows);
    row_file_free(&table->in_file);
    key_table_free(&table->keys);
    mem_free(table->starts);
    partitioner_close(&table->spilled);
    mem_free(table);
}

VECTORIZED void
join_table_find(const join_table *table, term_id *const *keys, size_t count,
                uint32_t *restrict begins, uint32_t *restrict ends)
{
    assert(!table->spilled.rows);
    key_table_find(&table->keys, keys, count, begins);
    const uint32_t *starts = table->starts;
    /* KEY_ABSENT + 1 is 0, and starts[0] and starts[1] make an empty range. */
    if (starts) {
        for (size_t i = 0; i < count; i++) {
            uint32_t at = begins[i] + 1;
            begins[i] = starts[at];
            ends[i] = starts[at + 1];
        }
        return;
    }
    for (size_t i = 0; i < count; i++) {
        ends[i] = begins[i] + 1;
        begins[i] = ends[i] ? begins[i] : 0;
    }
}
