#include "sparql/exec/path/stepper.h"

#include <stdlib.h>

#include "store/cursor.h"

#define WORK_BETWEEN_CHECKS 1024

/* The arrays have no edges for literals, so even the native mode may need both sources. */
typedef enum { SOURCE_ARRAYS, SOURCE_INDEX, SOURCE_COUNT } edge_source;

/* The nodes that go to one source. */
typedef struct {
    term_id *nodes;
    uint32_t *positions; /* Where each was in the caller's array. */
    size_t count, capacity;
    bool in_callers_order;

    /* With graphs, a node is looked up once however many graphs it is followed in: nodes[i] then
     * stands for the entries from firsts[i] to firsts[i + 1], which ascend by graph. */
    term_id *graphs;
    uint32_t *firsts;
} lookup_list;

struct stepper {
    const matcher_setup *setup;
    bool by_graph;
    edge_cursor *edge_cursors[2];
    cursor *cursors[ORDER_COUNT];
    size_t unchecked_work;

    path_move move;
    lookup_list lists[SOURCE_COUNT], sorting;
    edge_source source;
    size_t probed_from; /* The lookup at which the source's probe began. */
    bool source_ended;

    step_batch read;
    /* With graphs: what was read, handed on to the entries that follow each edge's graph. */
    size_t next_edge, next_entry;
    term_id read_graphs[BATCH_MAX];
    step_batch dealt;
};

static void
list_free(lookup_list *list)
{
    mem_free(list->nodes);
}

/* Keeps nothing of the contents. */
static bool
list_reserve(lookup_list *list, budget *b, size_t count)
{
    if (count < list->capacity)
        return true;
    size_t capacity = 2 * count + 2;
    term_id *ids = mem_alloc(b, capacity * 2 * (sizeof(term_id) + sizeof(uint32_t)));
    if (!ids)
        return false;
    list_free(list);
    uint32_t *numbers = (uint32_t *)(ids + 2 * capacity);
    *list = (lookup_list){.nodes = ids,
                          .graphs = ids + capacity,
                          .positions = numbers,
                          .firsts = numbers + capacity,
                          .capacity = capacity};
    return true;
}

static void
insertion_sort(lookup_list *list)
{
    for (size_t i = 1; i < list->count; i++) {
        term_id node = list->nodes[i];
        uint32_t position = list->positions[i];
        size_t at = i;
        for (; at && list->nodes[at - 1] > node; at--) {
            list->nodes[at] = list->nodes[at - 1];
            list->positions[at] = list->positions[at - 1];
        }
        list->nodes[at] = node;
        list->positions[at] = position;
    }
}

static void
radix_pass(const lookup_list *from, lookup_list *to, unsigned shift, unsigned bits)
{
    uint32_t starts[1 << 11], mask = (1U << bits) - 1, total = 0;
    memset(starts, 0, sizeof *starts << bits);
    for (size_t i = 0; i < from->count; i++)
        starts[from->nodes[i] >> shift & mask]++;
    for (uint32_t digit = 0; digit <= mask; digit++) {
        total += starts[digit];
        starts[digit] = total - starts[digit];
    }
    for (size_t i = 0; i < from->count; i++) {
        uint32_t at = starts[from->nodes[i] >> shift & mask]++;
        to->nodes[at] = from->nodes[i];
        to->positions[at] = from->positions[i];
    }
    to->count = from->count;
}

/* Stable. The ids of a frontier differ in few bits, and a pass from the bottom for each digit of
 * those beats sort_keyed by enough to show in a whole search. */
static bool
sort_list(stepper *s, lookup_list *list)
{
    uint64_t differing = 0;
    bool ascending = true;
    for (size_t i = 1; i < list->count; i++) {
        differing |= list->nodes[i] ^ list->nodes[0];
        ascending &= list->nodes[i - 1] <= list->nodes[i];
    }
    if (ascending)
        return true;
    list->in_callers_order = false;
    if (list->count <= 48) {
        insertion_sort(list);
        return true;
    }
    if (!list_reserve(&s->sorting, s->setup->settings->budget, list->count))
        return false;
    for (unsigned bits = list->count < 2048 ? 8 : 11; differing;) {
        unsigned shift = (unsigned)__builtin_ctzll(differing);
        differing &= ~((((uint64_t)1 << bits) - 1) << shift);
        radix_pass(list, &s->sorting, shift, bits);
        lookup_list sorted = s->sorting;
        s->sorting = *list;
        *list = sorted;
    }
    list->in_callers_order = false;
    return true;
}

static bool
group_by_node(stepper *s, lookup_list *list, const term_id *nodes, const term_id *graphs)
{
    const term_id *const sort_keys[] = {graphs, nodes};
    for (size_t key = 0; key < COUNT_OF(sort_keys); key++) {
        for (size_t i = 0; i < list->count; i++)
            list->nodes[i] = sort_keys[key][list->positions[i]];
        if (!sort_list(s, list))
            return false;
    }
    size_t distinct = 0;
    for (size_t i = 0; i < list->count; i++) {
        list->graphs[i] = graphs[list->positions[i]];
        if (!distinct || list->nodes[i] != list->nodes[distinct - 1]) {
            list->firsts[distinct] = (uint32_t)i;
            list->nodes[distinct++] = list->nodes[i];
        }
    }
    list->firsts[distinct] = (uint32_t)list->count;
    list->count = distinct;
    return true;
}

/* Lists the nodes whose ids lie in [low, high). */
static bool
fill_list(stepper *s, edge_source source, term_id low, term_id high, const term_id *nodes,
          const term_id *graphs, size_t count)
{
    lookup_list *list = &s->lists[source];
    if (!list_reserve(list, s->setup->settings->budget, count))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        list->nodes[kept] = nodes[i];
        list->positions[kept] = (uint32_t)i;
        kept += nodes[i] - low < high - low;
    }
    list->count = kept;
    list->in_callers_order = kept == count;
    if (s->by_graph)
        return group_by_node(s, list, nodes, graphs);
    return source == SOURCE_ARRAYS || sort_list(s, list);
}

static bool
fill_lists(stepper *s, const term_id *nodes, const term_id *graphs, size_t count)
{
    term_id low = id_make(TAG_IRI, 0), past_nodes = id_make(TAG_BLANK, ID_PAYLOAD_MAX) + 1;
    term_id high = s->move.direction == EDGES_OUT ? past_nodes : id_make(TAG_LOCAL, 0);
    s->lists[SOURCE_ARRAYS].count = s->lists[SOURCE_INDEX].count = 0;
    if (s->setup->arrays) {
        if (!fill_list(s, SOURCE_ARRAYS, low, past_nodes, nodes, graphs, count))
            return false;
        if (high == past_nodes || s->lists[SOURCE_ARRAYS].count == count)
            return true;
        low = past_nodes;
    }
    return fill_list(s, SOURCE_INDEX, low, high, nodes, graphs, count);
}

static trivet_status
probe_arrays(stepper *s, const term_id *nodes, size_t count, trivet_error *err)
{
    const matcher_setup *setup = s->setup;
    edge_cursor **c = &s->edge_cursors[s->move.direction];
    if (!*c)
        TRY(edge_cursor_open(setup->arrays, s->move.direction, &setup->scope, setup->counters, c,
                             err));
    edge_cursor_probe(*c, &(probe_batch){.count = count,
                                         .length = s->move.predicate ? 2 : 1,
                                         .values = {nodes},
                                         .constants = {ID_NONE, s->move.predicate}});
    return TRIVET_OK;
}

static trivet_status
probe_index(stepper *s, const term_id *nodes, size_t count, trivet_error *err)
{
    const matcher_setup *setup = s->setup;
    index_order order = move_order(&s->move);
    if (!s->cursors[order])
        TRY(cursor_open(setup->settings->txn, order, &setup->scope, setup->counters,
                        &s->cursors[order], err));
    probe_batch probes = {
        .count = count, .length = s->move.predicate ? 2 : 1, .constants = {s->move.predicate}};
    probes.values[probes.length - 1] = nodes;
    cursor_probe(s->cursors[order], &probes);
    return TRIVET_OK;
}

/* Goes on from a lookup of the present source, or with the next source that has any. */
static trivet_status
probe_from(stepper *s, size_t lookup, trivet_error *err)
{
    for (; s->source < SOURCE_COUNT && lookup == s->lists[s->source].count; lookup = 0)
        s->source++;
    s->probed_from = lookup;
    s->source_ended = false;
    if (s->source == SOURCE_COUNT)
        return TRIVET_OK;
    const lookup_list *list = &s->lists[s->source];
    return s->source == SOURCE_ARRAYS
               ? probe_arrays(s, list->nodes + lookup, list->count - lookup, err)
               : probe_index(s, list->nodes + lookup, list->count - lookup, err);
}

trivet_status
stepper_start(stepper *s, const path_move *move, const term_id *nodes, const term_id *graphs,
              size_t count, trivet_error *err)
{
    s->move = *move;
    s->source = SOURCE_COUNT;
    s->read.count = s->next_edge = s->next_entry = 0;
    s->unchecked_work += count;
    if (!fill_lists(s, nodes, graphs, count))
        return out_of_memory(s->setup->settings->budget, err);
    s->source = SOURCE_ARRAYS;
    return probe_from(s, 0, err);
}

static trivet_status
read_source(stepper *s, trivet_error *err)
{
    step_batch *read = &s->read;
    term_id *predicates = s->move.predicate ? NULL : read->predicates;
    term_id *columns[QUAD_WIDTH] = {NULL, predicates, read->neighbours,
                                    s->by_graph ? s->read_graphs : NULL};
    if (s->source == SOURCE_ARRAYS) {
        read->count = edge_cursor_read_matches(s->edge_cursors[s->move.direction], read->origins,
                                               columns, BATCH_MAX);
    } else {
        index_order order = move_order(&s->move);
        if (order == ORDER_OSP) {
            columns[1] = read->neighbours;
            columns[2] = predicates;
        }
        TRY(cursor_read_matches(s->cursors[order], read->origins, columns, BATCH_MAX, &read->count,
                                err));
    }
    s->source_ended = read->count < BATCH_MAX;
    s->unchecked_work += read->count + 8;
    if (s->unchecked_work < WORK_BETWEEN_CHECKS)
        return TRIVET_OK;
    s->unchecked_work = 0;
    return watch_check(s->setup->settings->watch, err);
}

static void
drop_excluded(stepper *s)
{
    step_batch *read = &s->read;
    size_t kept = 0;
    for (size_t i = 0; i < read->count; i++) {
        if (bsearch(&read->predicates[i], s->move.excluded, s->move.excluded_count, sizeof(term_id),
                    compare_term_ids))
            continue;
        if (s->by_graph)
            s->read_graphs[kept] = s->read_graphs[i];
        read->origins[kept] = read->origins[i];
        read->neighbours[kept] = read->neighbours[i];
        read->predicates[kept++] = read->predicates[i];
    }
    read->count = kept;
}

static size_t
first_entry_in_graph(const lookup_list *list, uint32_t lookup, term_id graph)
{
    size_t low = list->firsts[lookup], high = list->firsts[lookup + 1];
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (list->graphs[middle] < graph)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* next_entry is 0 unless an edge's entries were cut short. */
static void
deal_by_graph(stepper *s)
{
    const lookup_list *list = &s->lists[s->source];
    const step_batch *read = &s->read;
    step_batch *dealt = &s->dealt;
    for (dealt->count = 0; s->next_edge < read->count; s->next_edge++, s->next_entry = 0) {
        size_t edge = s->next_edge;
        uint32_t lookup = read->origins[edge];
        term_id graph = s->read_graphs[edge];
        if (!s->next_entry)
            s->next_entry = first_entry_in_graph(list, lookup, graph);
        for (; s->next_entry < list->firsts[lookup + 1] && list->graphs[s->next_entry] == graph;
             s->next_entry++) {
            if (dealt->count == BATCH_MAX)
                return;
            if (!s->move.predicate)
                dealt->predicates[dealt->count] = read->predicates[edge];
            dealt->neighbours[dealt->count] = read->neighbours[edge];
            dealt->origins[dealt->count++] = list->positions[s->next_entry];
        }
    }
}

bool
stepper_has_more(const stepper *s)
{
    return s->source < SOURCE_COUNT;
}

trivet_status
stepper_next(stepper *s, const step_batch **out, trivet_error *err)
{
    const lookup_list *list = &s->lists[s->source];
    if (s->next_edge == s->read.count) {
        TRY(read_source(s, err));
        if (s->move.excluded_count)
            drop_excluded(s);
        s->next_edge = 0;
    }
    if (s->by_graph) {
        deal_by_graph(s);
        *out = &s->dealt;
    } else {
        if (!list->in_callers_order)
            for (size_t i = 0; i < s->read.count; i++)
                s->read.origins[i] = list->positions[s->read.origins[i]];
        s->next_edge = s->read.count;
        *out = &s->read;
    }
    if (s->source_ended && s->next_edge == s->read.count)
        return probe_from(s, list->count, err);
    return TRIVET_OK;
}

/* One edge is proof enough, so the rest of a hub's are skipped. */
static trivet_status
mark_lookups_with_edges(stepper *s, bool *has_edge, trivet_error *err)
{
    while (stepper_has_more(s)) {
        const lookup_list *list = &s->lists[s->source];
        TRY(read_source(s, err));
        for (size_t i = 0; i < s->read.count; i++)
            has_edge[list->positions[s->probed_from + s->read.origins[i]]] = true;
        size_t next =
            s->source_ended ? list->count : s->probed_from + s->read.origins[BATCH_MAX - 1] + 1;
        TRY(probe_from(s, next, err));
    }
    return TRIVET_OK;
}

static trivet_status
mark_entries_with_edges(stepper *s, bool *has_edge, trivet_error *err)
{
    while (stepper_has_more(s)) {
        const step_batch *edges;
        TRY(stepper_next(s, &edges, err));
        for (size_t i = 0; i < edges->count; i++)
            has_edge[edges->origins[i]] = true;
    }
    return TRIVET_OK;
}

trivet_status
stepper_find_in_graph(stepper *s, const term_id *nodes, const term_id *graphs, size_t count,
                      bool *found, trivet_error *err)
{
    for (edge_direction direction = EDGES_OUT; direction <= EDGES_IN; direction++) {
        term_id in_doubt[BATCH_MAX];
        for (size_t i = 0; i < count; i++)
            in_doubt[i] = found[i] ? ID_NONE : nodes[i];
        TRY(stepper_start(s, &(path_move){.direction = direction}, in_doubt, graphs, count, err));
        TRY(s->by_graph ? mark_entries_with_edges(s, found, err)
                        : mark_lookups_with_edges(s, found, err));
    }
    return TRIVET_OK;
}

trivet_status
stepper_open(const matcher_setup *setup, stepper **out, trivet_error *err)
{
    stepper *s = mem_alloc(setup->settings->budget, sizeof *s);
    if (!s)
        return out_of_memory(setup->settings->budget, err);
    memset(s, 0, offsetof(stepper, read)); /* A small search touches little of the batches. */
    s->setup = setup;
    s->by_graph = setup->graph_variable != VAR_NONE;
    s->source = SOURCE_COUNT;
    *out = s;
    return TRIVET_OK;
}

void
stepper_close(stepper *s)
{
    if (!s)
        return;
    for (size_t i = 0; i < COUNT_OF(s->edge_cursors); i++)
        edge_cursor_close(s->edge_cursors[i]);
    for (size_t i = 0; i < COUNT_OF(s->cursors); i++)
        cursor_close(s->cursors[i]);
    for (size_t i = 0; i < COUNT_OF(s->lists); i++)
        list_free(&s->lists[i]);
    list_free(&s->sorting);
    mem_free(s);
}
