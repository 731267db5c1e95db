/* Builds the arrays from the SPO and OSP tables. Pages are independent, so workers take them in
 * turn: each scans a page's key range into scratch space and copies the result into a slab. */
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/huge_pages.h"
#include "base/parallel.h"
#include "store/adjacency/arrays.h"
#include "store/catalog.h"
#include "store/tree/key_scan.h"

#define SCAN_ROWS 1024
#define SHORT_RECORD_BITS 12
#define PREDICATES_MAX (1U << 28)
#define SLAB_WORDS_MAX ((size_t)16 << 20)

static const uint32_t page_without_edges[EDGE_PAGE_NODES + 1];

struct edge_slab {
    struct edge_slab *next;
    uint32_t words[];
};

typedef struct {
    edge_arrays *arrays;
    txn *txn;
    budget *budget;
    const watch *watch;
    size_t page_count;       /* In each direction. */
    atomic_size_t next_page; /* Counts through both directions. */

    pthread_mutex_t slab_lock;
    uint32_t *room;
    size_t room_words;
} array_build;

typedef struct {
    term_id neighbour;
    uint32_t predicate, graph;
} gathered_edge;

/* The group that the present node will have for one predicate. */
typedef struct {
    size_t edges, position;
    unsigned form;
} group_layout;

typedef struct {
    array_build *build;
    cursor *cursors[2];
    term_id rows[QUAD_WIDTH][SCAN_ROWS];

    gathered_edge *edges; /* Of the present node. */
    size_t edge_count, edge_capacity;
    group_layout *layouts; /* By predicate number. */
    uint32_t *groups;      /* The numbers of the present node's predicates. */
    size_t group_count;

    uint32_t *page;
    size_t page_size, page_capacity;
} page_writer;

static trivet_status
too_large(trivet_error *err)
{
    return error_set(err, TRIVET_NO_MEMORY, "the graph is too large for 32-bit numbers");
}

static uint32_t *
add_slab(array_build *build, size_t words)
{
    struct edge_slab *slab = mem_alloc(build->budget, sizeof *slab + words * sizeof(uint32_t));
    if (!slab)
        return NULL;
    advise_huge_pages(slab->words, words * sizeof(uint32_t));
    slab->next = build->arrays->slabs;
    build->arrays->slabs = slab;
    return slab->words;
}

static uint32_t *
take_words(array_build *build, size_t words)
{
    size_t slab_words = MIN(build->arrays->quads / 3, SLAB_WORDS_MAX);
    if (words > build->room_words) {
        if (words > slab_words / 8)
            return add_slab(build, words);
        uint32_t *room = add_slab(build, slab_words);
        if (!room)
            return NULL;
        build->room = room;
        build->room_words = slab_words;
    }
    assert(words <= build->room_words);
    build->room += words;
    build->room_words -= words;
    return build->room - words;
}

static int
compare_numbers(const void *a, const void *b)
{
    uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static void
sort_numbers(uint32_t *numbers, size_t count)
{
    if (count > 32) {
        qsort(numbers, count, sizeof *numbers, compare_numbers);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint32_t moved = numbers[i];
        size_t at = i;
        for (; at && numbers[at - 1] > moved; at--)
            numbers[at] = numbers[at - 1];
        numbers[at] = moved;
    }
}

static void
write_directory(page_writer *w, uint32_t *record, bool is_long)
{
    size_t position = w->group_count << is_long;
    for (size_t i = 0; i < w->group_count; i++) {
        group_layout *layout = &w->layouts[w->groups[i]];
        uint64_t key = (uint64_t)w->groups[i] << FORM_BITS | layout->form;
        if (is_long)
            memcpy(record + 2 * i, &(uint64_t){key << 32 | position}, sizeof(uint64_t));
        else
            record[i] = (uint32_t)(key << w->build->arrays->start_bits | position);
        layout->position = position;
        position += layout->edges * edge_words(layout->form);
    }
}

/* A stable distribution by predicate, so each group stays in the order of the scan. */
static void
write_groups(page_writer *w, uint32_t *record)
{
    node_numbers nodes = w->build->arrays->nodes;
    for (size_t i = 0; i < w->edge_count; i++) {
        const gathered_edge *edge = &w->edges[i];
        group_layout *layout = &w->layouts[edge->predicate];
        uint32_t *at = record + layout->position;
        layout->position += edge_words(layout->form);
        if (layout->form & FORM_WIDE)
            memcpy(at++, &edge->neighbour, sizeof edge->neighbour);
        else
            *at = (uint32_t)node_number(nodes, edge->neighbour);
        if (layout->form & FORM_GRAPHS)
            at[1] = edge->graph;
    }
}

/* Appends the gathered edges to the page. */
static trivet_status
write_record(page_writer *w, trivet_error *err)
{
    sort_numbers(w->groups, w->group_count);
    size_t size = w->group_count;
    for (size_t i = 0; i < w->group_count; i++)
        size += w->layouts[w->groups[i]].edges * edge_words(w->layouts[w->groups[i]].form);
    bool is_long = size >> w->build->arrays->start_bits;
    size += is_long ? w->group_count : 0;
    if (w->page_size + size > UINT32_MAX)
        return too_large(err);
    if (!mem_reserve(w->build->budget, &w->page, &w->page_capacity, w->page_size + size))
        return out_of_memory(w->build->budget, err);

    write_directory(w, w->page + w->page_size, is_long);
    write_groups(w, w->page + w->page_size);
    w->page_size += size;
    for (size_t i = 0; i < w->group_count; i++)
        w->layouts[w->groups[i]] = (group_layout){0};
    w->group_count = w->edge_count = 0;
    return TRIVET_OK;
}

static inline bool
gather_edge(page_writer *w, term_id predicate, term_id neighbour, term_id graph)
{
    const edge_arrays *arrays = w->build->arrays;
    uint32_t number = edge_predicate_number(arrays, predicate);
    if (number == NO_PREDICATE)
        return false;
    group_layout *layout = &w->layouts[number];
    w->groups[w->group_count] = number;
    w->group_count += layout->edges++ == 0;
    layout->form |= (id_is_node(neighbour) ? 0 : FORM_WIDE) | (graph ? FORM_GRAPHS : 0);
    uint32_t graph_word =
        (uint32_t)(graph_is_named(graph) ? node_number(arrays->nodes, graph) + UNNAMED_GRAPHS
                                         : graph);
    w->edges[w->edge_count++] = (gathered_edge){neighbour, number, graph_word};
    return true;
}

/* Writes the records of the cursor's range. *started counts the nodes whose start is written. */
static trivet_status
write_records(page_writer *w, edge_direction direction, uint64_t first, size_t *started,
              trivet_error *err)
{
    term_id *const columns[] = {w->rows[0], w->rows[1], w->rows[2], w->rows[3]};
    const term_id *predicates = columns[direction == EDGES_OUT ? 1 : 2];
    const term_id *neighbours = columns[direction == EDGES_OUT ? 2 : 1];
    term_id node = ID_NONE;
    for (size_t count = SCAN_ROWS; count == SCAN_ROWS;) {
        TRY(watch_check(w->build->watch, err));
        TRY(cursor_read(w->cursors[direction], columns, SCAN_ROWS, &count, err));
        if (!mem_reserve(w->build->budget, &w->edges, &w->edge_capacity, w->edge_count + count))
            return out_of_memory(w->build->budget, err);
        for (size_t i = 0; i < count; i++) {
            if (columns[0][i] != node) {
                TRY(write_record(w, err));
                node = columns[0][i];
                while (*started <= node_number(w->build->arrays->nodes, node) - first)
                    w->page[(*started)++] = (uint32_t)w->page_size;
            }
            if (!gather_edge(w, predicates[i], neighbours[i], columns[3][i]))
                return error_set(err, TRIVET_CORRUPT, "the index tables disagree");
        }
    }
    return write_record(w, err);
}

static trivet_status
build_page(page_writer *w, edge_direction direction, size_t index, trivet_error *err)
{
    array_build *build = w->build;
    node_numbers nodes = build->arrays->nodes;
    uint64_t first = (uint64_t)index << EDGE_PAGE_BITS;
    size_t count = MIN(nodes.count - first, EDGE_PAGE_NODES), started = 0;
    key_range range = {{{node_with_number(nodes, first)}},
                       {{node_with_number(nodes, first + count - 1), ID_MAX, ID_MAX, ID_MAX}}};
    TRY(cursor_range(w->cursors[direction], &range, err));
    w->page_size = count + 1;
    if (!mem_reserve(build->budget, &w->page, &w->page_capacity, w->page_size))
        return out_of_memory(build->budget, err);
    TRY(write_records(w, direction, first, &started, err));
    if (!started) {
        build->arrays->pages[direction][index] = page_without_edges;
        return TRIVET_OK;
    }
    while (started <= count)
        w->page[started++] = (uint32_t)w->page_size;

    pthread_mutex_lock(&build->slab_lock);
    uint32_t *page = take_words(build, w->page_size);
    pthread_mutex_unlock(&build->slab_lock);
    if (!page)
        return out_of_memory(build->budget, err);
    build->arrays->pages[direction][index] = memcpy(page, w->page, w->page_size * sizeof *page);
    return TRIVET_OK;
}

static trivet_status
build_pages(page_writer *w, trivet_error *err)
{
    array_build *build = w->build;
    size_t predicates = build->arrays->predicate_count + 1;
    if (!(w->layouts = mem_calloc(build->budget, predicates, sizeof *w->layouts)) ||
        !(w->groups = mem_calloc(build->budget, predicates, sizeof *w->groups)))
        return out_of_memory(build->budget, err);
    for (edge_direction direction = EDGES_OUT; direction <= EDGES_IN; direction++) {
        const key_tree *order =
            txn_order(build->txn, direction == EDGES_OUT ? ORDER_SPO : ORDER_OSP);
        TRY(cursor_open(order, NULL, NULL, &w->cursors[direction], err));
        cursor_bypass_cache(w->cursors[direction]);
    }
    for (size_t next; (next = atomic_fetch_add(&build->next_page, 1)) < 2 * build->page_count;)
        TRY(build_page(w, next % 2 ? EDGES_IN : EDGES_OUT, next / 2, err));
    return TRIVET_OK;
}

static trivet_status
run_worker(void *context, unsigned index, trivet_error *err)
{
    (void)index;
    array_build *build = context;
    page_writer *w = mem_calloc(build->budget, 1, sizeof *w);
    if (!w)
        return out_of_memory(build->budget, err);
    w->build = build;
    trivet_status status = build_pages(w, err);
    atomic_store(&build->next_page, 2 * build->page_count); /* A failure stops the others. */
    cursor_close(w->cursors[EDGES_OUT]);
    cursor_close(w->cursors[EDGES_IN]);
    mem_free(w->edges);
    mem_free(w->layouts);
    mem_free(w->groups);
    mem_free(w->page);
    mem_free(w);
    return status;
}

/* Skips through PSO from one predicate to the next. */
static trivet_status
list_predicates(array_build *build, cursor *c, trivet_error *err)
{
    edge_arrays *arrays = build->arrays;
    key_range everything = key_range_of_prefix(NULL, 0);
    TRY(cursor_range(c, &everything, err));
    for (size_t capacity = 0, count;;) {
        term_id predicate;
        TRY(watch_check(build->watch, err));
        TRY(cursor_read(c, (term_id *[QUAD_WIDTH]){&predicate}, 1, &count, err));
        if (!count)
            return TRIVET_OK;
        if (!mem_reserve(build->budget, &arrays->predicates, &capacity,
                         arrays->predicate_count + 1))
            return out_of_memory(build->budget, err);
        arrays->predicates[arrays->predicate_count++] = predicate;
        TRY(cursor_seek(c, &(index_key){{predicate + 1}}, err));
    }
}

static trivet_status
number_predicates(array_build *build, trivet_error *err)
{
    cursor *c;
    TRY(cursor_open(txn_order(build->txn, ORDER_PSO), NULL, NULL, &c, err));
    cursor_bypass_cache(c);
    trivet_status status = list_predicates(build, c, err);
    cursor_close(c);
    TRY(status);

    edge_arrays *arrays = build->arrays;
    if (arrays->predicate_count >= PREDICATES_MAX)
        return too_large(err);
    unsigned bits = 32 - (unsigned)__builtin_clz((uint32_t)arrays->predicate_count | 1);
    arrays->start_bits = MIN(32 - FORM_BITS - bits, SHORT_RECORD_BITS);
    /* Every edge is looked up here, so the table is kept sparse. */
    if (!hash_table_reserve(&arrays->predicate_numbers, build->budget, (size_t)4 << bits))
        return out_of_memory(build->budget, err);
    for (size_t i = 0; i < arrays->predicate_count; i++)
        hash_table_add_new(&arrays->predicate_numbers,
                           (uint32_t)hash_word(0, arrays->predicates[i]), i);
    return TRIVET_OK;
}

static trivet_status
fill_arrays(array_build *build, unsigned threads, trivet_error *err)
{
    edge_arrays *arrays = build->arrays;
    if (arrays->nodes.count > UINT32_MAX - UNNAMED_GRAPHS)
        return too_large(err);
    TRY(number_predicates(build, err));
    build->page_count = (arrays->nodes.count + EDGE_PAGE_NODES - 1) >> EDGE_PAGE_BITS;
    for (size_t i = 0; i < COUNT_OF(arrays->pages); i++)
        if (!(arrays->pages[i] = mem_calloc(build->budget, build->page_count, sizeof(uint32_t *))))
            return out_of_memory(build->budget, err);
    return parallel_run((unsigned)MIN(threads, build->page_count), run_worker, build, err);
}

trivet_status
edge_arrays_build(txn *t, budget *b, unsigned threads, const watch *w, edge_arrays **out,
                  trivet_error *err)
{
    edge_arrays *arrays = mem_alloc(b, sizeof *arrays);
    if (!arrays)
        return out_of_memory(b, err);
    *arrays = (edge_arrays){.references = 1,
                            .snapshot = txn_snapshot(t),
                            .quads = catalog_totals(t).keys,
                            .nodes = node_numbers_of(t)};
    array_build build = {.arrays = arrays, .txn = t, .budget = b, .watch = w};
    pthread_mutex_init(&build.slab_lock, NULL);
    trivet_status status = fill_arrays(&build, threads, err);
    pthread_mutex_destroy(&build.slab_lock);
    if (status == TRIVET_OK)
        *out = arrays;
    else
        edge_arrays_release(arrays);
    return status;
}

void
edge_arrays_release(edge_arrays *arrays)
{
    if (!arrays || atomic_fetch_sub(&arrays->references, 1) > 1)
        return;
    for (struct edge_slab *slab = arrays->slabs, *next; slab; slab = next) {
        next = slab->next;
        mem_free(slab);
    }
    mem_free(arrays->pages[EDGES_OUT]);
    mem_free(arrays->pages[EDGES_IN]);
    mem_free(arrays->predicates);
    hash_table_free(&arrays->predicate_numbers);
    mem_free(arrays);
}
