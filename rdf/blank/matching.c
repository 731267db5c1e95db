/* A clue is a hash of one mention of a node. A shallow clue has the quad's shape. A deep one also
 * has all that lies below the quad's nodes, following quads from subject to object. */
#include "rdf/blank/matching.h"

#include <stdlib.h>

enum { SHALLOW, DEEP, DEPTHS };
enum {
    WINDOW = 16,       /* Of the nodes with one clue, each is compared with this many. */
    CLUES_SCORED = 256 /* Nodes with more clues are compared by their least ones. */
};

typedef struct {
    uint64_t hash;
    uint32_t version, node;
} clue;

typedef struct {
    clue *items;
    size_t count, capacity;
} clue_list;

typedef struct {
    uint32_t nodes[VERSIONS];
    float score;
} candidate;

typedef struct {
    graph_version *versions;
    arena arena;
    uint64_t *below[VERSIONS];          /* By node. */
    uint64_t *hashes[VERSIONS][DEPTHS]; /* By mention. The clues of each node are sorted. */
    clue_list all, nearby;
    uint32_t *paired; /* The old nodes, in the order in which they were paired. */
    size_t paired_count, spread_count;
} matcher;

static bool
has_blank_subject(const blank_graph *g, uint32_t quad)
{
    return quad_shape(g, quad).data[0] == HOLE;
}

/* Clues */

static uint64_t
hash_with(const blank_graph *g, const mention *m, uint32_t first_hole, const uint64_t *below)
{
    uint64_t hash = mention_hash(g, m);
    for (uint32_t hole = first_hole; hole < g->quads[m->quad].hole_count; hole++)
        hash = hash_word(hash, below[quad_nodes(g, m->quad)[hole]]);
    return hash;
}

/* Goes up from the leaves. A node that leads to a cycle is never reached, and keeps 0. */
static void
hash_what_is_below(const blank_graph *g, uint32_t *waiting, uint32_t *queue, uint64_t *below)
{
    size_t queued = 0;
    for (uint32_t quad = 0; quad < g->quad_count; quad++)
        if (has_blank_subject(g, quad))
            waiting[quad_nodes(g, quad)[0]] += g->quads[quad].hole_count - 1;
    for (uint32_t node = 0; node < g->node_count; node++)
        if (!waiting[node])
            queue[queued++] = node;
    for (size_t next = 0; next < queued; next++) {
        uint32_t node = queue[next];
        for (const mention *m = mentions_begin(g, node); m < mentions_end(g, node); m++) {
            if (!has_blank_subject(g, m->quad))
                continue;
            uint32_t subject = quad_nodes(g, m->quad)[0];
            if (m->hole == 0)
                below[node] += hash_with(g, m, 1, below);
            else if (--waiting[subject] == 0)
                queue[queued++] = subject;
        }
    }
}

static uint64_t
clue_hash(const matcher *m, unsigned version, const mention *at, unsigned depth)
{
    const blank_graph *g = &m->versions[version].graph;
    return depth == DEEP ? hash_with(g, at, 0, m->below[version]) : mention_hash(g, at);
}

static trivet_status
prepare_version(matcher *m, unsigned version, trivet_error *err)
{
    graph_version *v = &m->versions[version];
    blank_graph *g = &v->graph;
    uint32_t *waiting = arena_array(&m->arena, uint32_t, g->node_count);
    m->below[version] = arena_array(&m->arena, uint64_t, g->node_count);
    for (unsigned depth = 0; depth < DEPTHS; depth++)
        m->hashes[version][depth] = arena_array(&m->arena, uint64_t, g->hole_count);
    v->partners = arena_array(&g->arena, uint32_t, g->node_count);
    v->changed = arena_array(&g->arena, bool, g->quad_count);
    if (m->arena.failed || g->arena.failed)
        return out_of_memory(m->arena.budget, err);

    hash_what_is_below(g, waiting, v->partners, m->below[version]);
    for (uint32_t node = 0; node < g->node_count; node++) {
        TRY(blank_graph_tick(g, node, err));
        v->partners[node] = NO_NODE;
        size_t first = g->first_mention[node], count = g->first_mention[node + 1] - first;
        for (unsigned depth = 0; depth < DEPTHS; depth++) {
            uint64_t *hashes = m->hashes[version][depth] + first;
            for (size_t i = 0; i < count; i++)
                hashes[i] = clue_hash(m, version, g->mentions + first + i, depth);
            qsort(hashes, count, sizeof *hashes, id_sort_order);
        }
    }
    return TRIVET_OK;
}

static bool
is_free(const matcher *m, unsigned version, uint32_t node)
{
    return m->versions[version].partners[node] == NO_NODE;
}

static trivet_status
add_clue(matcher *m, clue_list *list, clue c, trivet_error *err)
{
    if (!mem_reserve(m->arena.budget, &list->items, &list->capacity, list->count + 1))
        return out_of_memory(m->arena.budget, err);
    list->items[list->count++] = c;
    return TRIVET_OK;
}

static int
clue_order(const void *a, const void *b)
{
    const clue *x = a, *y = b;
    return x->hash != y->hash         ? ORDER_OF(x->hash, y->hash)
           : x->version != y->version ? ORDER_OF(x->version, y->version)
                                      : ORDER_OF(x->node, y->node);
}

/* Sorts, and drops repeats. */
static void
sort_clues(clue_list *list)
{
    if (!list->count)
        return;
    qsort(list->items, list->count, sizeof *list->items, clue_order);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++)
        if (clue_order(&list->items[kept - 1], &list->items[i]))
            list->items[kept++] = list->items[i];
    list->count = kept;
}

/* The clues from `at` on that have its hash. */
static size_t
group_size(const clue_list *list, size_t at)
{
    size_t end = at + 1;
    while (end < list->count && list->items[end].hash == list->items[at].hash)
        end++;
    return end - at;
}

/* Makes m->all the clues of the free nodes, from the quads with at least so many holes. */
static trivet_status
gather_all(matcher *m, unsigned depth, unsigned least_holes, trivet_error *err)
{
    m->all.count = 0;
    for (uint32_t version = 0; version < VERSIONS; version++) {
        const blank_graph *g = &m->versions[version].graph;
        TRY(watch_check(g->watch, err));
        FOR_EACH (at, g->mentions, g->hole_count) {
            uint32_t node = quad_nodes(g, at->quad)[at->hole];
            if (is_free(m, version, node) && g->quads[at->quad].hole_count >= least_holes)
                TRY(add_clue(m, &m->all, (clue){clue_hash(m, version, at, depth), version, node},
                             err));
        }
    }
    sort_clues(&m->all);
    return TRIVET_OK;
}

/* Adds to m->nearby the clues of a paired node's free neighbours. These clues also say which pairs
 * are in the quad. */
static trivet_status
gather_nearby(matcher *m, uint32_t version, uint32_t paired, unsigned depth, trivet_error *err)
{
    const blank_graph *g = &m->versions[version].graph;
    for (const mention *at = mentions_begin(g, paired); at < mentions_end(g, paired); at++) {
        const uint32_t *nodes = quad_nodes(g, at->quad), count = g->quads[at->quad].hole_count;
        uint64_t hash = mention_hash(g, at);
        for (uint32_t hole = 0; hole < count; hole++) {
            uint32_t partner = m->versions[version].partners[nodes[hole]];
            hash = hash_word(hash, version == OLD && partner != NO_NODE ? nodes[hole] : partner);
        }
        for (uint32_t hole = 0; hole < count; hole++) {
            uint64_t below = depth == DEEP ? m->below[version][nodes[hole]] : 0;
            clue c = {hash_word(hash_word(hash, hole), below), version, nodes[hole]};
            if (is_free(m, version, c.node))
                TRY(add_clue(m, &m->nearby, c, err));
        }
    }
    return TRIVET_OK;
}

/* Pairing */

/* The share of their clues that two nodes have in common. It is negative if that is less than half
 * of the shallow clues of each, so that they are better taken for different nodes. */
static float
score(const matcher *m, const uint32_t nodes[VERSIONS])
{
    size_t first[VERSIONS], count[VERSIONS], common[DEPTHS] = {0};
    for (unsigned version = 0; version < VERSIONS; version++) {
        const uint32_t *starts = m->versions[version].graph.first_mention + nodes[version];
        first[version] = starts[0];
        count[version] = MIN(starts[1] - starts[0], CLUES_SCORED);
    }
    for (unsigned depth = 0; depth < DEPTHS; depth++)
        for (size_t i = 0, j = 0; i < count[OLD] && j < count[NEW];) {
            uint64_t a = m->hashes[OLD][depth][first[OLD] + i];
            uint64_t b = m->hashes[NEW][depth][first[NEW] + j];
            common[depth] += a == b;
            i += a <= b;
            j += b <= a;
        }
    float share = (float)(common[SHALLOW] + common[DEEP]) / (float)(count[OLD] + count[NEW]);
    return 2 * common[SHALLOW] >= MIN(count[OLD], count[NEW]) ? share : share - 1;
}

static int
candidate_order(const void *a, const void *b)
{
    const candidate *x = a, *y = b;
    return x->score != y->score ? ORDER_OF(y->score, x->score)
                                : memcmp(x->nodes, y->nodes, sizeof x->nodes);
}

static bool
pair_if_free(matcher *m, const candidate *c)
{
    if (!is_free(m, OLD, c->nodes[OLD]) || !is_free(m, NEW, c->nodes[NEW]))
        return false;
    m->versions[OLD].partners[c->nodes[OLD]] = c->nodes[NEW];
    m->versions[NEW].partners[c->nodes[NEW]] = c->nodes[OLD];
    m->paired[m->paired_count++] = c->nodes[OLD];
    return true;
}

/* Pairs the nodes that are the only two with some clue, the most alike first. */
static trivet_status
pair_by_unique_clues(matcher *m, unsigned depth, trivet_error *err)
{
    TRY(gather_all(m, depth, 1, err));
    candidate *candidates = mem_calloc(m->arena.budget, m->all.count / 2 + 1, sizeof *candidates);
    if (!candidates)
        return out_of_memory(m->arena.budget, err);
    size_t count = 0;
    for (size_t at = 0, size; at < m->all.count; at += size) {
        const clue *group = m->all.items + at;
        if ((size = group_size(&m->all, at)) != 2 || group[0].version == group[1].version)
            continue;
        candidates[count] = (candidate){{group[0].node, group[1].node}, 0};
        candidates[count].score = score(m, candidates[count].nodes);
        count += candidates[count].score >= 0;
    }
    qsort(candidates, count, sizeof *candidates, candidate_order);
    for (size_t i = 0; i < count; i++)
        pair_if_free(m, &candidates[i]);
    mem_free(candidates);
    return TRIVET_OK;
}

/* Goes through the nodes that share a clue, a window of each version at a time. */
typedef struct {
    const clue *next[VERSIONS], *end[VERSIONS];
    candidate candidates[WINDOW * WINDOW];
    size_t count;
} windows;

static void
windows_start(windows *w, const clue *group, size_t size)
{
    const clue *middle = group;
    while (middle < group + size && middle->version == OLD)
        middle++;
    w->next[OLD] = group;
    w->next[NEW] = w->end[OLD] = middle;
    w->end[NEW] = group + size;
}

/* Lists the pairs of the next windows, the most alike first. Returns false if there are none. */
static bool
windows_next(windows *w, const matcher *m)
{
    uint32_t nodes[VERSIONS][WINDOW];
    size_t counts[VERSIONS] = {0};
    for (unsigned version = 0; version < VERSIONS; version++)
        for (; w->next[version] < w->end[version] && counts[version] < WINDOW; w->next[version]++)
            if (is_free(m, version, w->next[version]->node))
                nodes[version][counts[version]++] = w->next[version]->node;
    w->count = 0;
    for (size_t i = 0; i < counts[OLD]; i++)
        for (size_t j = 0; j < counts[NEW]; j++) {
            candidate *c = &w->candidates[w->count++];
            *c = (candidate){{nodes[OLD][i], nodes[NEW][j]}, 0};
            c->score = score(m, c->nodes);
        }
    qsort(w->candidates, w->count, sizeof *w->candidates, candidate_order);
    return w->count > 0;
}

static trivet_status
pair_neighbours(matcher *m, uint32_t old_node, unsigned depth, trivet_error *err)
{
    m->nearby.count = 0;
    TRY(gather_nearby(m, OLD, old_node, depth, err));
    TRY(gather_nearby(m, NEW, m->versions[OLD].partners[old_node], depth, err));
    sort_clues(&m->nearby);
    windows w;
    for (size_t at = 0, size; at < m->nearby.count; at += size)
        for (windows_start(&w, m->nearby.items + at, size = group_size(&m->nearby, at));
             windows_next(&w, m);)
            for (size_t i = 0; i < w.count; i++)
                pair_if_free(m, &w.candidates[i]);
    return TRIVET_OK;
}

/* Pairs the neighbours of the latest pairs, then theirs, and so on. With DEEP, only those that have
 * the same below them. */
static trivet_status
spread(matcher *m, unsigned depth, trivet_error *err)
{
    for (; m->spread_count < m->paired_count; m->spread_count++) {
        TRY(blank_graph_tick(&m->versions[OLD].graph, m->spread_count, err));
        TRY(pair_neighbours(m, m->paired[m->spread_count], DEEP, err));
        if (depth == SHALLOW)
            TRY(pair_neighbours(m, m->paired[m->spread_count], SHALLOW, err));
    }
    return TRIVET_OK;
}

/* Such a pair is a guess, so its neighbours follow it before the next guess is made. */
static trivet_status
guess_in_group(matcher *m, const clue *group, size_t size, unsigned depth, trivet_error *err)
{
    windows w;
    for (windows_start(&w, group, size); windows_next(&w, m);) {
        TRY(watch_check(m->versions[OLD].graph.watch, err));
        for (size_t i = 0; i < w.count && w.candidates[i].score >= 0; i++)
            if (pair_if_free(m, &w.candidates[i]))
                TRY(spread(m, depth, err));
    }
    return TRIVET_OK;
}

/* Rare clues say the most, so they go first. */
static trivet_status
pair_by_shared_clues(matcher *m, unsigned depth, unsigned least_holes, trivet_error *err)
{
    TRY(spread(m, depth, err));
    TRY(gather_all(m, depth, least_holes, err));
    for (size_t least = 2; least <= m->all.count; least *= 4)
        for (size_t at = 0, size; at < m->all.count; at += size)
            if ((size = group_size(&m->all, at)) >= least && size < 4 * least)
                TRY(guess_in_group(m, m->all.items + at, size, depth, err));
    return TRIVET_OK;
}

static trivet_status
mark_changes(graph_version *v, const blank_graph *other, trivet_error *err)
{
    const blank_graph *g = &v->graph;
    for (uint32_t quad = 0; quad < g->quad_count; quad++) {
        uint32_t partners[HOLES_MAX];
        TRY(blank_graph_tick(g, quad, err));
        for (uint32_t hole = 0; hole < g->quads[quad].hole_count; hole++)
            partners[hole] = v->partners[quad_nodes(g, quad)[hole]];
        v->changed[quad] = blank_graph_find(other, quad_shape(g, quad), partners) == NO_QUAD;
        v->changed_count += v->changed[quad];
    }
    return TRIVET_OK;
}

/* Whole subtrees are paired before mere neighbours. Otherwise, an item that was put into a list
 * would be paired with the item that had its place, and so would every later one. */
static trivet_status
match(matcher *m, trivet_error *err)
{
    if (!(m->paired = arena_array(&m->arena, uint32_t, m->versions[OLD].graph.node_count)))
        return out_of_memory(m->arena.budget, err);
    TRY(prepare_version(m, OLD, err));
    TRY(prepare_version(m, NEW, err));
    TRY(pair_by_unique_clues(m, SHALLOW, err));
    TRY(pair_by_unique_clues(m, DEEP, err));
    TRY(pair_by_shared_clues(m, DEEP, 2, err));
    m->spread_count = 0;
    TRY(pair_by_shared_clues(m, SHALLOW, 1, err));
    TRY(mark_changes(&m->versions[OLD], &m->versions[NEW].graph, err));
    return mark_changes(&m->versions[NEW], &m->versions[OLD].graph, err);
}

trivet_status
match_versions(graph_version versions[VERSIONS], trivet_error *err)
{
    matcher m = {versions, .arena.budget = versions[OLD].graph.arena.budget};
    trivet_status status = match(&m, err);
    mem_free(m.all.items);
    mem_free(m.nearby.items);
    arena_free(&m.arena);
    return status;
}
