/* The quads in which a snapshot differs from the arrays.
 *
 * A commit adds only quads that were absent and removes only quads that were present. So a change
 * needs no sign: it flips its quad, and a quad exists if it occurs an odd number of times in the
 * arrays and the overlays together. The same changes lead back to an older snapshot too. */
#ifndef STORE_ADJACENCY_OVERLAY_H
#define STORE_ADJACENCY_OVERLAY_H

#include "base/hash.h"
#include "store/adjacency/adjacency.h"

/* Immutable. NULL is the empty overlay. */
typedef struct {
    atomic_size_t references;
    size_t count;
    index_key *edges[2]; /* By edge_direction: node, predicate, neighbour, graph; ascending. */
    uint64_t *filter[2]; /* A bit for each hash of a node that has any. */
    size_t filter_mask;
} edge_overlay;

typedef struct {
    const index_key *next, *end;
} flipped_edges;

/* These return false without memory, or if the store has forgotten a commit between the two. */
bool overlay_of_commits(store *s, budget *b, snapshot_name from, snapshot_name to,
                        edge_overlay **out);
bool overlay_combine(budget *b, edge_overlay *first, edge_overlay *second, edge_overlay **out);

edge_overlay *overlay_retain(edge_overlay *overlay);
void overlay_release(edge_overlay *overlay);

/* The edges that start with the first `length` columns of the prefix. */
flipped_edges overlay_find(const edge_overlay *overlay, edge_direction direction,
                           const index_key *prefix, unsigned length);

static inline size_t
overlay_size(const edge_overlay *overlay)
{
    return overlay ? overlay->count : 0;
}

static inline bool
overlay_may_touch(const edge_overlay *overlay, edge_direction direction, term_id node)
{
    if (!overlay)
        return false;
    size_t bit = hash_word(0, node) & overlay->filter_mask;
    return overlay->filter[direction][bit / 64] >> bit % 64 & 1;
}

static inline int
edge_compare(const index_key *a, const index_key *b, unsigned length)
{
    for (unsigned i = 0; i < length; i++)
        if (a->column[i] != b->column[i])
            return a->column[i] < b->column[i] ? -1 : 1;
    return 0;
}

#endif
