/* What the two files of RDFC-1.0 share. */
#ifndef RDF_BLANK_RDFC_STATE_H
#define RDF_BLANK_RDFC_STATE_H

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

#include "rdf/blank/rdfc.h"

/* A step hashes one node. Each limit also grows with the number of mentions. */
enum {
    STEPS_IN_ALL = 100000000, /* Enough for a list of 5,000 equal items, which is quadratic. */
    STEPS_FOR_ONE_NODE = 1000000,
    STEPS_IN_PERMUTATIONS = 2000000,
    STEPS_PER_MENTION = 50,
    NESTED_CHOICES = 64,
};

typedef struct {
    unsigned char bytes[SHA384_DIGEST_SIZE]; /* A shorter hash ends in zeros. */
} sha;

typedef struct {
    sha hash;
    uint32_t node;
} hashed_node;

/* A range of the stack of related nodes. */
typedef struct {
    size_t first, end;
} related_range;

/* A call of Hash N-Degree Quads. A list can be longer than the C stack is deep. */
typedef struct {
    related_range related;
    size_t next;    /* The first related node that is not in the data to hash. */
    size_t text_at; /* Where that data starts. */
} frame;

typedef struct {
    blank_graph *graph;
    const struct nettle_hash *algorithm;
    sha *first_degree;
    const digest *colours;

    /* The issuers: each node's number, or NO_NODE. */
    uint32_t *canonical, *temporary;
    uint32_t *issued; /* The nodes by temporary number. */
    uint32_t canonical_count, issued_count;

    /* Stacks, on which each call works above its caller. */
    buffer text;
    hashed_node *related;
    frame *frames;
    size_t related_count, related_capacity, frame_count, frame_capacity;

    uint64_t steps, step_limit, permutation_steps, extra_steps;
    unsigned choices, permutations; /* Those under way. */
    uint64_t last_mark, *marks;     /* By node, for one search at a time. */
    uint32_t *queue;
} canonicalizer;

static inline span
text_from(const canonicalizer *c, size_t start)
{
    return (span){buffer_span(&c->text).data + start, c->text.size - start};
}

static inline void
issue(canonicalizer *c, uint32_t node)
{
    c->issued[c->issued_count] = node;
    c->temporary[node] = c->issued_count++;
}

static inline void
roll_back(canonicalizer *c, uint32_t count)
{
    while (c->issued_count > count)
        c->temporary[c->issued[--c->issued_count]] = NO_NODE;
}

static inline bool
same_hash(const hashed_node *a, const hashed_node *b)
{
    return memcmp(&a->hash, &b->hash, sizeof a->hash) == 0;
}

static inline size_t
count_same_hash(const hashed_node *nodes, size_t count)
{
    size_t same = 1;
    while (same < count && same_hash(nodes, nodes + same))
        same++;
    return same;
}

/* A quad that has the node twice counts once. */
static inline bool
repeats_quad(const blank_graph *g, uint32_t node, const mention *m)
{
    return m > mentions_begin(g, node) && m[-1].quad == m->quad;
}

/* rdfc.c */

trivet_status rdfc_refuse(trivet_error *err);
/* Hashes the text from `start` on, and takes it off the stack. */
sha rdfc_pop_hash(canonicalizer *c, size_t start);
void rdfc_sort_hashed(canonicalizer *c, hashed_node *nodes, size_t count);

/* rdfc_n_degree.c */

trivet_status rdfc_hash_n_degree(canonicalizer *c, uint32_t node, sha *out, trivet_error *err);

#endif
