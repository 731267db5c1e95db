/* Each pass takes some hundreds of the weighted vertices as sources, gives each a bit, and pushes
 * the bits along the edges in topological order. A pass visits only what its sources reach. */
#include "indexes/hierarchy/bit_parallel.h"

#include <string.h>

#include "base/vectorize.h"

enum { WORDS = 8, SOURCES = 64 * WORDS };

typedef struct {
    uint64_t words[WORDS];
} source_set;

/* A vertex's rank is its place in the order of the pass, in which edges lead to higher ranks. */
typedef struct {
    digraph edges;
    bool descending; /* Ranks run against the vertices' numbers. */
    const uint64_t *weights;
    uint64_t *sums;
    source_set *reached_by; /* By rank. It is empty between passes. */
    uint64_t *pending;      /* A bit for each rank that has been reached and not yet visited. */
    /* planes[i] has the sources whose weight has bit i. */
    source_set planes[64];
    unsigned plane_count;
} pass;

/* Also turns a rank into its vertex. */
static inline uint32_t
rank_of(const pass *p, uint32_t vertex)
{
    return p->descending ? p->edges.count - 1 - vertex : vertex;
}

static inline void
set_bit(uint64_t *words, uint32_t index)
{
    words[index / 64] |= (uint64_t)1 << index % 64;
}

/* Takes the next sources from the given rank on, and returns the rank after them. */
static uint32_t
take_sources(pass *p, uint32_t rank)
{
    memset(p->planes, 0, sizeof p->planes);
    p->plane_count = 0;
    for (uint32_t source = 0; source < SOURCES && rank < p->edges.count; rank++) {
        uint64_t weight = p->weights[rank_of(p, rank)];
        if (!weight)
            continue;
        for (unsigned plane = 0; weight; plane++, weight >>= 1) {
            if (weight & 1)
                set_bit(p->planes[plane].words, source);
            p->plane_count = MAX(p->plane_count, plane + 1);
        }
        set_bit(p->reached_by[rank].words, source++);
        set_bit(p->pending, rank);
    }
    return rank;
}

static inline void
visit(pass *p, uint32_t rank)
{
    uint32_t vertex = rank_of(p, rank);
    source_set sources = p->reached_by[rank];
    p->reached_by[rank] = (source_set){0};
    uint64_t sum = 0;
    for (unsigned plane = 0; plane < p->plane_count; plane++)
        for (unsigned i = 0; i < WORDS; i++)
            sum += (uint64_t)__builtin_popcountll(sources.words[i] & p->planes[plane].words[i])
                   << plane;
    p->sums[vertex] += sum;
    for (uint32_t edge = p->edges.first[vertex]; edge < p->edges.first[vertex + 1]; edge++) {
        uint32_t next = rank_of(p, p->edges.successors[edge]);
        for (unsigned i = 0; i < WORDS; i++)
            p->reached_by[next].words[i] |= sources.words[i];
        set_bit(p->pending, next);
    }
}

VECTORIZED static void
visit_pending(pass *p, uint32_t first_rank)
{
    for (uint32_t word = first_rank / 64; word <= p->edges.count / 64; word++) {
        while (p->pending[word]) {
            uint32_t bit = (uint32_t)__builtin_ctzll(p->pending[word]);
            p->pending[word] &= p->pending[word] - 1;
            visit(p, word * 64 + bit);
        }
    }
}

static trivet_status
run_passes(pass *p, const watch *w, trivet_error *err)
{
    for (uint32_t first = 0, end; first < p->edges.count; first = end) {
        TRY(watch_check(w, err));
        end = take_sources(p, first);
        visit_pending(p, first);
    }
    return TRIVET_OK;
}

trivet_status
bit_parallel_sum(const digraph *dag, bool backward, uint64_t *weights, budget *b, const watch *w,
                 trivet_error *err)
{
    arena scratch = {.budget = b};
    size_t size = (size_t)dag->count + 1;
    pass p = {
        .edges = *dag,
        .descending = backward,
        .weights = weights,
        .sums = arena_array(&scratch, uint64_t, size),
        .reached_by = arena_array(&scratch, source_set, size),
        .pending = arena_array(&scratch, uint64_t, size / 64 + 1),
    };
    trivet_status status =
        backward ? TRIVET_OK : digraph_transpose(&scratch, dag, w, &p.edges, err);
    if (status == TRIVET_OK)
        status = scratch.failed ? out_of_memory(b, err) : run_passes(&p, w, err);
    if (status == TRIVET_OK)
        memcpy(weights, p.sums, dag->count * sizeof *weights);
    arena_free(&scratch);
    return status;
}
