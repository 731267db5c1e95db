/* Lookups in a view. Records are located a window at a time, so that their cache misses overlap.
 * A lookup is then answered in one of three ways, from fastest to most general:
 *
 *   read_whole_groups  one predicate for the batch, nothing to filter, and room for the group
 *   read_group         any group, in pieces, filtered by graph
 *   read_flipped       edge by edge, merged with the overlays */
#include "store/adjacency/view.h"

#define WINDOW 256
#define LAG 16 /* In lookups, between a prefetch and the read that needs it. */

enum { NODE, EDGE_PREDICATE, NEIGHBOUR, IN_GRAPH }; /* The key columns. */

typedef struct {
    uint32_t *origins;
    term_id *const *columns;
    size_t count, capacity;
} edge_output;

static const uint32_t no_words[2];

/* A lookup's edges, as read_whole_groups needs them. */
typedef struct {
    const uint32_t *first; /* Can be read even if the count is 0. */
    uint32_t count;
    unsigned form;
} whole_group;

struct edge_cursor {
    const adjacency_view *view;
    const edge_arrays *arrays;
    edge_direction direction;
    graph_scope scope;
    bool sees_default, has_overlays;
    work_counters *counters;

    probe_batch probes;
    size_t next, located; /* The lookups before these have been begun, and located. */
    bool by_one_predicate;

    /* The lookup before `next`, while it is being read. */
    bool reading, is_flipped;
    index_key prefix;
    edge_directory directory;
    uint32_t next_group, end_group;
    edge_group group;
    flipped_edges flipped[OVERLAY_COUNT];
    term_id last_predicate, last_neighbour; /* For a merged scope. */

    edge_record window[WINDOW];
    whole_group groups[WINDOW];
};

static bool
scope_has(const graph_scope *scope, term_id graph)
{
    if (scope->kind != SCOPE_LISTED)
        return !graph_is_left_out(graph, scope_left_out(scope));
    if (!scope->count)
        return false;
    const term_id *at = scope->graphs;
    for (size_t left = scope->count; left > 1; left -= left / 2)
        at += at[left / 2] <= graph ? left / 2 : 0;
    return *at == graph;
}

static inline term_id
probed(const edge_cursor *c, unsigned column, size_t lookup)
{
    const term_id *values = c->probes.values[column];
    return values ? values[lookup] : c->probes.constants[column];
}

static inline whole_group
find_whole_group(const edge_arrays *arrays, edge_record record, uint32_t predicate)
{
    if (!record.size)
        return (whole_group){.first = no_words};
    edge_directory directory = directory_of(arrays, record);
    edge_group group = directory_group(&directory, directory_search(&directory, predicate));
    uint32_t count = (uint32_t)(group.end - group.next) >> (group.form & FORM_WIDE);
    uint32_t found = -(uint32_t)(group.predicate == predicate);
    return (whole_group){group.next, count & found, group.form & found};
}

/* A lookup reads where its record starts, then the directory, then the edges. Each stage runs LAG
 * lookups behind the one that prefetches for it; prefetches issued in a burst would be dropped. */
static void
locate_window(edge_cursor *c)
{
    const edge_arrays *arrays = c->arrays;
    node_numbers nodes = arrays->nodes;
    const uint32_t *const *pages = arrays->pages[c->direction];
    const uint32_t *starts[WINDOW];
    uint32_t predicate = edge_predicate_number(arrays, c->probes.constants[EDGE_PREDICATE]);
    size_t first = c->located, count = MIN(c->probes.count - first, WINDOW);
    size_t lag = MIN(count, LAG);
    size_t grouped =
        c->probes.length > EDGE_PREDICATE && !c->probes.values[EDGE_PREDICATE] ? count : 0;
    for (size_t i = 0; i < count + 2 * lag; i++) {
        if (i < count) {
            uint64_t number = node_number(nodes, probed(c, NODE, first + i));
            bool known = number < nodes.count;
            c->window[i].words = known ? pages[number >> EDGE_PAGE_BITS] : no_words;
            starts[i] = c->window[i].words + (known ? number % EDGE_PAGE_NODES : 0);
            __builtin_prefetch(starts[i]);
        }
        if (i - lag < count) {
            edge_record *record = &c->window[i - lag];
            record->words += starts[i - lag][0];
            record->size = starts[i - lag][1] - starts[i - lag][0];
            __builtin_prefetch(record->words);
            __builtin_prefetch(record->words + MIN(record->size, 12));
        }
        if (i - 2 * lag < grouped) {
            whole_group group = find_whole_group(arrays, c->window[i - 2 * lag], predicate);
            c->groups[i - 2 * lag] = group;
            __builtin_prefetch(group.first);
            __builtin_prefetch(group.first + group.count);
        }
    }
    c->located += count;
}

static inline void
fill_column(term_id *column, size_t from, size_t to, term_id value)
{
    if (column)
        for (size_t i = from; i < to; i++)
            column[i] = value;
}

static inline bool
may_be_flipped(const edge_cursor *c, term_id node)
{
    return overlay_may_touch(c->view->overlays[OVERLAY_OLDER], c->direction, node) ||
           overlay_may_touch(c->view->overlays[OVERLAY_RECENT], c->direction, node);
}

/* Writes one row even if there is no edge, and does not count it: a branch on whether there are
 * edges would often be mispredicted. */
static inline void
copy_group(node_numbers nodes, whole_group group, uint32_t origin, uint32_t *origins,
           term_id *neighbours)
{
    size_t i = 0;
    if (!neighbours)
        do
            origins[i] = origin;
        while (++i < group.count);
    else if (group.form & FORM_WIDE)
        do {
            origins[i] = origin;
            neighbours[i] = load_two_words(group.first + 2 * i);
        } while (++i < group.count);
    else
        do {
            origins[i] = origin;
            neighbours[i] = node_with_number(nodes, group.first[i]);
        } while (++i < group.count);
}

/* Answers lookups until the window ends, or one comes that needs a slower way. */
static void
read_whole_groups(edge_cursor *c, edge_output *out)
{
    node_numbers nodes = c->arrays->nodes;
    uint32_t *origins = out->origins;
    term_id *neighbours = out->columns[NEIGHBOUR];
    size_t lookup = c->next, located = c->located, count = out->count, capacity = out->capacity;
    for (bool has_overlays = c->has_overlays; lookup < located; lookup++) {
        whole_group group = c->groups[lookup % WINDOW];
        if (group.form & FORM_GRAPHS || group.count >= capacity - count ||
            (has_overlays && may_be_flipped(c, probed(c, NODE, lookup))))
            break;
        copy_group(nodes, group, (uint32_t)lookup, origins + count,
                   neighbours ? neighbours + count : NULL);
        count += group.count;
    }
    if (out->columns[NODE])
        for (size_t i = out->count; i < count; i++)
            out->columns[NODE][i] = probed(c, NODE, out->origins[i]);
    fill_column(out->columns[EDGE_PREDICATE], out->count, count,
                c->probes.constants[EDGE_PREDICATE]);
    fill_column(out->columns[IN_GRAPH], out->count, count, ID_NONE);
    out->count = count;
    c->next = lookup;
}

static index_key
group_head(const edge_cursor *c, const uint32_t *edge)
{
    return (index_key){{c->prefix.column[NODE], c->arrays->predicates[c->group.predicate],
                        edge_neighbour(c->arrays, edge, c->group.form),
                        edge_graph(c->arrays, edge, c->group.form)}};
}

/* The first edge of the group that compares to the prefix as `order` or higher. */
static const uint32_t *
search_group(const edge_cursor *c, int order)
{
    size_t words = edge_words(c->group.form);
    const uint32_t *first = c->group.next;
    for (size_t left = (size_t)(c->group.end - first) / words; left;) {
        index_key middle = group_head(c, first + left / 2 * words);
        if (edge_compare(&middle, &c->prefix, c->probes.length) < order) {
            first += (left / 2 + 1) * words;
            left -= left / 2 + 1;
        } else {
            left /= 2;
        }
    }
    return first;
}

/* Moves on to a group that has edges left, if the lookup has one. */
static inline bool
has_stored_edge(edge_cursor *c)
{
    if (c->group.next == c->group.end && c->next_group < c->end_group) {
        c->group = directory_group(&c->directory, c->next_group++);
        if (c->probes.length > NEIGHBOUR) {
            c->group.next = search_group(c, 0);
            c->group.end = search_group(c, 1);
        }
    }
    return c->group.next != c->group.end;
}

static void
begin_lookup(edge_cursor *c)
{
    size_t lookup = c->next++;
    for (unsigned i = 0; i < c->probes.length; i++)
        c->prefix.column[i] = probed(c, i, lookup);
    c->directory = directory_of(c->arrays, c->window[lookup % WINDOW]);
    c->next_group = 0;
    c->end_group = c->directory.count;
    if (c->probes.length > EDGE_PREDICATE && c->directory.count) {
        uint32_t predicate = edge_predicate_number(c->arrays, c->prefix.column[EDGE_PREDICATE]);
        c->next_group = directory_search(&c->directory, predicate);
        bool found = directory_group(&c->directory, c->next_group).predicate == predicate;
        c->end_group = c->next_group + found;
    }
    c->group.next = c->group.end;
    c->last_predicate = ID_NONE;
    c->reading = true;
    c->is_flipped = false;
    if (!c->has_overlays || !id_is_node(c->prefix.column[NODE]))
        return;
    for (size_t i = 0; i < OVERLAY_COUNT; i++) {
        c->flipped[i] =
            overlay_find(c->view->overlays[i], c->direction, &c->prefix, c->probes.length);
        c->is_flipped |= c->flipped[i].next != c->flipped[i].end;
    }
}

/* Edges come in order, so the graphs of a triple follow one another. */
static inline void
offer_edge(edge_cursor *c, const index_key *edge, edge_output *out)
{
    if (!scope_has(&c->scope, edge->column[IN_GRAPH]) ||
        (c->scope.merged && edge->column[EDGE_PREDICATE] == c->last_predicate &&
         edge->column[NEIGHBOUR] == c->last_neighbour))
        return;
    c->last_predicate = edge->column[EDGE_PREDICATE];
    c->last_neighbour = edge->column[NEIGHBOUR];
    for (unsigned i = 0; i < QUAD_WIDTH; i++)
        if (out->columns[i])
            out->columns[i][out->count] = edge->column[i];
    out->origins[out->count++] = (uint32_t)(c->next - 1);
}

static void
read_group(edge_cursor *c, edge_output *out)
{
    edge_group *group = &c->group;
    if (group->form & FORM_GRAPHS) {
        for (; group->next < group->end && out->count < out->capacity;
             group->next += edge_words(group->form)) {
            index_key edge = group_head(c, group->next);
            offer_edge(c, &edge, out);
        }
    } else if (c->sees_default) {
        unsigned wide = group->form & FORM_WIDE;
        size_t from = out->count;
        size_t count = MIN((size_t)(group->end - group->next) >> wide, out->capacity - from);
        for (size_t i = 0; i < count; i++)
            out->origins[from + i] = (uint32_t)(c->next - 1);
        for (size_t i = 0; out->columns[NEIGHBOUR] && i < count; i++)
            out->columns[NEIGHBOUR][from + i] =
                edge_neighbour(c->arrays, group->next + (i << wide), wide);
        group->next += count << wide;
        out->count += count;
        fill_column(out->columns[NODE], from, out->count, c->prefix.column[NODE]);
        fill_column(out->columns[EDGE_PREDICATE], from, out->count,
                    c->arrays->predicates[group->predicate]);
        fill_column(out->columns[IN_GRAPH], from, out->count, ID_NONE);
    } else {
        group->next = group->end;
    }
}

/* Takes the least edge from the arrays and the overlays. Returns false if there is none. */
static bool
read_flipped(edge_cursor *c, edge_output *out)
{
    bool has_stored = has_stored_edge(c);
    index_key stored = has_stored ? group_head(c, c->group.next) : (index_key){0};
    const index_key *least = has_stored ? &stored : NULL;
    for (size_t i = 0; i < OVERLAY_COUNT; i++) {
        const flipped_edges *edges = &c->flipped[i];
        if (edges->next != edges->end &&
            (!least || edge_compare(edges->next, least, QUAD_WIDTH) < 0))
            least = edges->next;
    }
    if (!least)
        return false;

    bool exists = has_stored && edge_compare(&stored, least, QUAD_WIDTH) == 0;
    if (exists)
        c->group.next += edge_words(c->group.form);
    for (size_t i = 0; i < OVERLAY_COUNT; i++) {
        flipped_edges *edges = &c->flipped[i];
        if (edges->next != edges->end && edge_compare(edges->next, least, QUAD_WIDTH) == 0) {
            edges->next++;
            exists = !exists;
        }
    }
    if (exists)
        offer_edge(c, least, out);
    return true;
}

static void
continue_lookup(edge_cursor *c, edge_output *out)
{
    while (c->reading && out->count < out->capacity) {
        if (c->is_flipped)
            c->reading = read_flipped(c, out);
        else if ((c->reading = has_stored_edge(c)))
            read_group(c, out);
    }
}

size_t
edge_cursor_read_matches(edge_cursor *c, uint32_t *origins, term_id *const columns[QUAD_WIDTH],
                         size_t capacity)
{
    edge_output out = {origins, columns, 0, capacity};
    continue_lookup(c, &out);
    while (out.count < capacity && c->next < c->probes.count) {
        if (c->next == c->located)
            locate_window(c);
        if (c->by_one_predicate)
            read_whole_groups(c, &out);
        if (c->next < c->located) {
            begin_lookup(c);
            continue_lookup(c, &out);
        }
    }
    if (c->counters)
        c->counters->edges += out.count;
    return out.count;
}

void
edge_cursor_probe(edge_cursor *c, const probe_batch *probes)
{
    c->probes = *probes;
    c->next = c->located = 0;
    c->reading = false;
    c->by_one_predicate = probes->length == 2 && !probes->values[EDGE_PREDICATE] && c->sees_default;
}

trivet_status
edge_cursor_open(const adjacency_view *view, edge_direction direction, const graph_scope *scope,
                 work_counters *counters, edge_cursor **out, trivet_error *err)
{
    edge_cursor *c = mem_alloc(NULL, sizeof *c);
    if (!c)
        return out_of_memory(NULL, err);
    memset(c, 0, offsetof(edge_cursor, window));
    c->view = view;
    c->arrays = view->arrays;
    c->direction = direction;
    c->scope = *scope;
    c->sees_default = scope_has(scope, ID_NONE);
    c->has_overlays = view->overlays[OVERLAY_OLDER] || view->overlays[OVERLAY_RECENT];
    c->counters = counters;
    *out = c;
    return TRIVET_OK;
}

void
edge_cursor_close(edge_cursor *c)
{
    mem_free(c);
}
