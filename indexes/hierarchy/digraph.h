/* A directed graph in compressed sparse rows. Its vertices are numbered from 0. */
#ifndef INDEXES_HIERARCHY_DIGRAPH_H
#define INDEXES_HIERARCHY_DIGRAPH_H

#include "base/arena.h"
#include "base/watch.h"

#define NO_VERTEX UINT32_MAX

typedef struct {
    uint32_t from, to;
} digraph_edge;

/* The successors of v are successors[first[v]] to successors[first[v + 1] - 1]. */
typedef struct {
    uint32_t count;
    uint32_t *first, *successors;
    double *weights; /* Beside the successors; may be NULL. */
} digraph;

/* These allocate in the arena. `weights` may be NULL. */
trivet_status digraph_from_edges(arena *a, uint32_t count, const digraph_edge *edges,
                                 const double *weights, size_t edge_count, bool reversed,
                                 const watch *w, digraph *out, trivet_error *err);
/* Each list of the result descends. */
trivet_status digraph_transpose(arena *a, const digraph *g, const watch *w, digraph *out,
                                trivet_error *err);

/* Checks the watch at some of a loop's steps. */
static inline trivet_status
digraph_check_watch(const watch *w, size_t step, trivet_error *err)
{
    return step % 16384 ? TRIVET_OK : watch_check(w, err);
}

#endif
