/* Each function colours a set of nodes. Their neighbours outside the set are settled: they have a
 * colour of their own already, and no cell. */
#include "rdf/blank/colours.h"

#include <stdlib.h>

#define SETTLED UINT32_MAX

enum { STEPS_PER_MENTION = 100, DEPTH_MAX = 200 };

/* These keep the colours that different steps make apart. */
enum { BY_REFINING, BY_SINGLING_OUT, BY_PART };

typedef struct {
    uint32_t *nodes;
    size_t count;
} node_set;

typedef struct {
    digest key;
    uint32_t cell, node;
} keyed_node;

typedef struct {
    const blank_graph *graph;
    digest *colours;
    int64_t *allowance;
    unsigned depth, searches; /* The calls of colour_set, and of search, that are under way. */
    bool was_cut_short;

    /* A cell is the nodes of the set that have one colour. */
    uint32_t *cell_of, *cell_sizes;
    size_t cell_count;

    /* Scratch space, which no function keeps over a recursive call. */
    uint64_t pass, *quad_passes; /* The last pass that has seen each quad. */
    uint64_t *node_passes;
    uint32_t *queue, *places;
    keyed_node *keyed;
} colourer;

static int
keyed_node_order(const void *a, const void *b)
{
    const keyed_node *x = a, *y = b;
    return x->cell != y->cell ? ORDER_OF(x->cell, y->cell) : ORDER_OF(x->key, y->key);
}

static digest
coloured_quad(const colourer *c, uint32_t quad)
{
    digest words[1 + HOLES_MAX];
    size_t count = c->graph->quads[quad].hole_count;
    words[0] = quad_shape_digest(c->graph, quad);
    for (size_t i = 0; i < count; i++)
        words[1 + i] = c->colours[quad_nodes(c->graph, quad)[i]];
    *c->allowance -= c->searches > 0;
    return digest_bytes(words, (1 + count) * sizeof *words);
}

static digest
certificate_of(const colourer *c, node_set set)
{
    digest sum = 0;
    FOR_EACH (node, set.nodes, set.count)
        for (const mention *m = mentions_begin(c->graph, *node); m < mentions_end(c->graph, *node);
             m++)
            sum += coloured_quad(c, m->quad);
    return sum;
}

/* Refinement */

/* Sorts by cell, and then by key. */
static void
sort_nodes(keyed_node *nodes, size_t count)
{
    qsort(nodes, count, sizeof *nodes, keyed_node_order);
}

static size_t
run_length(const keyed_node *nodes, size_t count)
{
    size_t length = 1;
    while (length < count && keyed_node_order(nodes, nodes + length) == 0)
        length++;
    return length;
}

static void
make_cell(colourer *c, const keyed_node *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        c->cell_of[nodes[i].node] = (uint32_t)c->cell_count;
    c->cell_sizes[c->cell_count++] = (uint32_t)count;
}

static bool
is_alone(const colourer *c, uint32_t node)
{
    return c->cell_of[node] == SETTLED || c->cell_sizes[c->cell_of[node]] == 1;
}

/* Adds the quad to the keys of its nodes, which are the first `count` of c->keyed. */
static size_t
add_to_keys(colourer *c, uint32_t quad, size_t count)
{
    digest coloured = coloured_quad(c, quad);
    for (uint32_t hole = 0; hole < c->graph->quads[quad].hole_count; hole++) {
        uint32_t node = quad_nodes(c->graph, quad)[hole];
        if (is_alone(c, node))
            continue;
        if (c->node_passes[node] != c->pass) {
            c->node_passes[node] = c->pass;
            c->places[node] = (uint32_t)count;
            c->keyed[count++] = (keyed_node){0, c->cell_of[node], node};
        }
        c->keyed[c->places[node]].key += digest_of(coloured, hole);
    }
    return count;
}

/* Splits a cell by the keys of some of its nodes, and queues those that get a new colour. The nodes
 * without a key, or else the most with one key, keep theirs. That is why a long list of equal items
 * takes one step for each item, and not one pass over the list. */
static void
split_cell(colourer *c, const keyed_node *nodes, size_t count, size_t round, size_t *queued)
{
    uint32_t cell = nodes->cell;
    size_t kept_at = count, kept = 0;
    for (size_t at = 0, length; count == c->cell_sizes[cell] && at < count; at += length)
        if ((length = run_length(nodes + at, count - at)) > kept)
            kept_at = at, kept = length;

    for (size_t at = 0, length; at < count; at += length) {
        length = run_length(nodes + at, count - at);
        if (at == kept_at)
            continue;
        digest colour =
            digest_of(BY_REFINING, c->depth, round, c->colours[nodes[at].node], nodes[at].key);
        c->cell_sizes[cell] -= length;
        make_cell(c, nodes + at, length);
        for (size_t i = at; i < at + length; i++)
            c->colours[c->queue[(*queued)++] = nodes[i].node] = colour;
    }
}

/* Afterwards, nodes of one colour have the same shapes and the same colours around them. */
static trivet_status
refine(colourer *c, node_set set, trivet_error *err)
{
    const blank_graph *g = c->graph;
    for (size_t i = 0; i < set.count; i++)
        c->keyed[i] = (keyed_node){c->colours[set.nodes[i]], 0, c->queue[i] = set.nodes[i]};
    sort_nodes(c->keyed, set.count);
    c->cell_count = 0;
    for (size_t at = 0, length; at < set.count; at += length)
        make_cell(c, c->keyed + at, length = run_length(c->keyed + at, set.count - at));

    for (size_t round = 0, queued = set.count; queued && c->cell_count < set.count; round++) {
        TRY(watch_check(g->watch, err));
        size_t count = 0;
        c->pass++;
        FOR_EACH (node, c->queue, queued)
            for (const mention *m = mentions_begin(g, *node); m < mentions_end(g, *node); m++)
                if (c->quad_passes[m->quad] != c->pass) {
                    c->quad_passes[m->quad] = c->pass;
                    count = add_to_keys(c, m->quad, count);
                }
        sort_nodes(c->keyed, count);
        queued = 0;
        for (size_t at = 0, end = 0; at < count; at = end) {
            while (end < count && c->keyed[end].cell == c->keyed[at].cell)
                end++;
            split_cell(c, c->keyed + at, end - at, round, &queued);
        }
    }
    return TRIVET_OK;
}

/* Parts */

static trivet_status colour_set(colourer *c, node_set set, trivet_error *err);

typedef struct {
    digest certificate;
    node_set set;
} part;

static int
part_order(const void *a, const void *b)
{
    return ORDER_OF(((const part *)a)->certificate, ((const part *)b)->certificate);
}

/* Queues all the unsettled nodes that are connected to the one at `at`. Returns the queue's end. */
static size_t
queue_connected(colourer *c, size_t at)
{
    const blank_graph *g = c->graph;
    size_t end = at + 1;
    for (c->node_passes[c->queue[at]] = c->pass; at < end; at++)
        for (const mention *m = mentions_begin(g, c->queue[at]); m < mentions_end(g, c->queue[at]);
             m++)
            for (uint32_t hole = 0; hole < g->quads[m->quad].hole_count; hole++) {
                uint32_t node = quad_nodes(g, m->quad)[hole];
                if (c->cell_of[node] != SETTLED && c->node_passes[node] != c->pass)
                    c->node_passes[c->queue[end++] = node] = c->pass;
            }
    return end;
}

/* Reorders the set, in which no node is settled, into its connected parts. Returns their number. */
static size_t
find_parts(colourer *c, node_set set, part *parts)
{
    size_t count = 0;
    c->pass++;
    for (size_t i = 0, start = 0, end; i < set.count; i++) {
        if (c->node_passes[set.nodes[i]] == c->pass)
            continue;
        c->queue[start] = set.nodes[i];
        end = queue_connected(c, start);
        parts[count++].set = (node_set){set.nodes + start, end - start};
        start = end;
    }
    memcpy(set.nodes, c->queue, set.count * sizeof *set.nodes);
    return count;
}

/* Parts with equal certificates can be swapped, so any order of them gives the same outcome. */
static trivet_status
colour_parts(colourer *c, part *parts, size_t count, trivet_error *err)
{
    FOR_EACH (p, parts, count) {
        if (p->set.count > 1)
            TRY(colour_set(c, p->set, err));
        p->certificate = certificate_of(c, p->set);
    }
    qsort(parts, count, sizeof *parts, part_order);
    for (size_t i = 0, copy = 0; i < count; i++) {
        copy = i && parts[i].certificate == parts[i - 1].certificate ? copy + 1 : 0;
        FOR_EACH (node, parts[i].set.nodes, parts[i].set.count)
            c->colours[*node] =
                digest_of(BY_PART, c->depth, copy, c->colours[*node], parts[i].certificate);
    }
    return TRIVET_OK;
}

/* The search */

static void
single_out(colourer *c, uint32_t node, size_t number)
{
    c->colours[node] = digest_of(BY_SINGLING_OUT, c->depth, number, c->colours[node]);
}

/* Whether the graph stays the same if the two nodes change places. */
static bool
are_twins(const colourer *c, uint32_t a, uint32_t b)
{
    const blank_graph *g = c->graph;
    for (const mention *m = mentions_begin(g, a); m < mentions_end(g, a); m++) {
        uint32_t swapped[HOLES_MAX];
        for (uint32_t hole = 0; hole < g->quads[m->quad].hole_count; hole++) {
            uint32_t node = quad_nodes(g, m->quad)[hole];
            swapped[hole] = node == a ? b : node == b ? a : node;
        }
        --*c->allowance;
        if (blank_graph_find(g, quad_shape(g, m->quad), swapped) == NO_QUAD)
            return false;
    }
    return true; /* Nodes of one cell have as many mentions, so b has no others. */
}

/* Moves the smallest cell to the start of the set, and returns its size. */
static size_t
choose_cell(colourer *c, node_set set)
{
    uint32_t best = set.nodes[0];
    FOR_EACH (node, set.nodes, set.count) {
        uint32_t size = c->cell_sizes[c->cell_of[*node]], least = c->cell_sizes[c->cell_of[best]];
        if (size < least || (size == least && c->colours[*node] < c->colours[best]))
            best = *node;
    }
    size_t count = 0;
    for (size_t i = 0; i < set.count; i++) {
        uint32_t node = set.nodes[i];
        if (c->cell_of[node] == c->cell_of[best]) {
            set.nodes[i] = set.nodes[count];
            set.nodes[count++] = node;
        }
    }
    return count;
}

/* In these arrays a node is named by its place in the set. */
typedef struct {
    digest *before;
    uint32_t *orbits; /* Disjoint sets of the nodes that are known to be symmetric. */
    uint32_t *reordered;
    keyed_node *outcome, *best; /* The colours, sorted. */
} search_space;

static trivet_status
try_each(colourer *c, node_set set, size_t candidates, search_space s, trivet_error *err)
{
    digest least = 0;
    for (uint32_t i = 0; i < set.count; i++)
        s.before[s.orbits[i] = i] = c->colours[set.nodes[i]];
    for (uint32_t chosen = 0; chosen < candidates; chosen++) {
        if (set_find(s.orbits, chosen) != chosen)
            continue;
        if (chosen && *c->allowance < 0) {
            c->was_cut_short = true;
            break;
        }
        for (size_t i = 0; i < set.count; i++)
            c->colours[s.reordered[i] = set.nodes[i]] = s.before[i];
        single_out(c, set.nodes[chosen], 0);
        TRY(colour_set(c, (node_set){s.reordered, set.count}, err));

        digest certificate = certificate_of(c, set);
        if (chosen && certificate > least)
            continue;
        for (uint32_t i = 0; i < set.count; i++)
            s.outcome[i] = (keyed_node){c->colours[set.nodes[i]], 0, i};
        sort_nodes(s.outcome, set.count);
        for (size_t i = 0; chosen && certificate == least && i < set.count; i++)
            set_unite(s.orbits, s.best[i].node, s.outcome[i].node);
        memcpy(s.best, s.outcome, set.count * sizeof *s.best);
        least = certificate;
    }
    for (size_t i = 0; i < set.count; i++)
        c->colours[set.nodes[s.best[i].node]] = s.best[i].key;
    return TRIVET_OK;
}

static trivet_status
search(colourer *c, node_set set, trivet_error *err)
{
    if (*c->allowance < 0 || c->depth > DEPTH_MAX) {
        c->was_cut_short = true;
        for (size_t i = 0; i < set.count; i++)
            single_out(c, set.nodes[i], i);
        return TRIVET_OK;
    }
    size_t candidates = choose_cell(c, set), twins = 1;
    while (twins < candidates && are_twins(c, set.nodes[0], set.nodes[twins]))
        twins++;
    if (twins == candidates) { /* As in a clique: every order of them is the same. */
        for (size_t i = 0; i < candidates; i++)
            single_out(c, set.nodes[i], i);
        return colour_set(c, set, err);
    }

    arena a = {.budget = c->graph->arena.budget};
    search_space space = {arena_array(&a, digest, set.count), arena_array(&a, uint32_t, set.count),
                          arena_array(&a, uint32_t, set.count),
                          arena_array(&a, keyed_node, set.count),
                          arena_array(&a, keyed_node, set.count)};
    c->searches++;
    trivet_status status =
        a.failed ? out_of_memory(a.budget, err) : try_each(c, set, candidates, space, err);
    c->searches--;
    arena_free(&a);
    return status;
}

/* No node of the set is settled. `may_search` says that refining has settled none of its kind. */
static trivet_status
divide(colourer *c, node_set set, bool may_search, trivet_error *err)
{
    if (!set.count)
        return TRIVET_OK;
    part *parts = mem_alloc(c->graph->arena.budget, set.count * sizeof *parts);
    if (!parts)
        return out_of_memory(c->graph->arena.budget, err);
    size_t count = find_parts(c, set, parts);
    trivet_status status = count == 1 && (may_search || c->depth > DEPTH_MAX)
                               ? search(c, set, err)
                               : colour_parts(c, parts, count, err);
    mem_free(parts);
    return status;
}

static trivet_status
colour_set(colourer *c, node_set set, trivet_error *err)
{
    c->depth++;
    TRY(refine(c, set, err));
    size_t alike = 0;
    for (size_t i = 0; i < set.count; i++) {
        uint32_t node = set.nodes[i];
        if (is_alone(c, node)) {
            c->cell_of[node] = SETTLED;
        } else {
            set.nodes[i] = set.nodes[alike];
            set.nodes[alike++] = node;
        }
    }
    TRY(divide(c, (node_set){set.nodes, alike}, alike == set.count, err));
    c->depth--;
    return TRIVET_OK;
}

trivet_status
blank_graph_colour(blank_graph *g, int64_t *allowance, colouring *out, trivet_error *err)
{
    size_t count = g->node_count;
    arena a = {.budget = g->arena.budget};
    node_set all = {arena_array(&a, uint32_t, count), count};
    colourer c = {
        .graph = g,
        .colours = arena_array(&g->arena, digest, count),
        .allowance = allowance,
        .cell_of = arena_array(&a, uint32_t, count),
        .cell_sizes = arena_array(&a, uint32_t, count),
        .quad_passes = arena_array(&a, uint64_t, g->quad_count),
        .node_passes = arena_array(&a, uint64_t, count),
        .queue = arena_array(&a, uint32_t, count),
        .places = arena_array(&a, uint32_t, count),
        .keyed = arena_array(&a, keyed_node, count),
    };
    trivet_status status = a.failed || !c.colours ? out_of_memory(a.budget, err) : TRIVET_OK;
    if (status == TRIVET_OK) {
        *allowance = MAX(*allowance, 0) + STEPS_PER_MENTION * (int64_t)g->hole_count;
        for (uint32_t node = 0; node < count; node++)
            all.nodes[node] = node;
        status = divide(&c, all, false, err);
    }
    if (status == TRIVET_OK)
        *out = (colouring){c.colours, certificate_of(&c, all), c.was_cut_short};
    arena_free(&a);
    return status;
}
