/* The keys of a tree, and the ways in which a read asks for them. */
#ifndef STORE_TREE_KEY_H
#define STORE_TREE_KEY_H

#include "rdf/id.h"

enum { KEY_WIDTH = 4 };

/* Keys compare lexicographically. In an index table, the columns are a quad's terms. */
typedef struct {
    term_id column[KEY_WIDTH];
} index_key;

static inline bool
key_less(const index_key *a, const index_key *b)
{
    __extension__ typedef unsigned __int128 pair;
    pair a_head = (pair)a->column[0] << 64 | a->column[1];
    pair b_head = (pair)b->column[0] << 64 | b->column[1];
    if (a_head != b_head)
        return a_head < b_head;
    return ((pair)a->column[2] << 64 | a->column[3]) < ((pair)b->column[2] << 64 | b->column[3]);
}

static inline bool
keys_share_prefix(const index_key *a, const index_key *b, unsigned length)
{
    uint64_t different = 0;
    for (unsigned i = 0; i < length; i++)
        different |= a->column[i] ^ b->column[i];
    return !different;
}

/* In place, and in linear time. Keys that are in order but for their first columns cost least. */
void keys_sort(index_key *keys, size_t count);

/* Inclusive at both ends. */
typedef struct {
    index_key low, high;
} key_range;

/* The keys that start with the first `length` columns of the prefix. */
static inline key_range
key_range_of_prefix(const term_id *prefix, unsigned length)
{
    key_range range;
    for (unsigned i = 0; i < KEY_WIDTH; i++) {
        range.low.column[i] = i < length ? prefix[i] : 0;
        range.high.column[i] = i < length ? prefix[i] : ID_MAX;
    }
    return range;
}

enum { NOT_A_PREFIX = 0 };

/* The length of the prefix, if the range is that of one. Such a range takes one search of a leaf
 * instead of two. */
static inline unsigned
key_range_prefix_length(const key_range *range)
{
    unsigned length = 0;
    while (length < KEY_WIDTH && range->low.column[length] == range->high.column[length])
        length++;
    for (unsigned i = length; i < KEY_WIDTH; i++)
        if (range->low.column[i] != 0 || range->high.column[i] != ID_MAX)
            return NOT_A_PREFIX;
    return length;
}

/* The graphs that have no name. The default graph is ID_NONE. The others hold the conclusions of
 * rules: those that queries see and those that only rules do, for the first stratum of rules and
 * then for all later ones. */
enum {
    GRAPH_INFERRED = 1,
    GRAPH_AUXILIARY,
    GRAPH_LATER_INFERRED,
    GRAPH_LATER_AUXILIARY,
    UNNAMED_GRAPHS
};
/* Sets of them, with a bit for each. */
enum {
    INFERRED_GRAPHS = 1 << GRAPH_INFERRED | 1 << GRAPH_LATER_INFERRED,
    CONCLUSION_GRAPHS = INFERRED_GRAPHS | 1 << GRAPH_AUXILIARY | 1 << GRAPH_LATER_AUXILIARY,
};

static inline bool
graph_is_named(term_id graph)
{
    return graph >= UNNAMED_GRAPHS;
}

static inline bool
graph_has_conclusions(term_id graph)
{
    return graph != ID_NONE && !graph_is_named(graph);
}

/* The graphs that a read sees. */
typedef struct {
    enum {
        SCOPE_LISTED, /* Just `graphs`, in which ID_NONE is the default graph. */
        SCOPE_NAMED,  /* Every named graph. */
        SCOPE_ALL,    /* The unnamed graphs too, apart from those in `left_out`. */
    } kind;
    const term_id *graphs; /* Ascending; perhaps none. Borrowed for as long as the reader lives. */
    size_t count;
    bool merged;            /* A triple in several of the graphs appears once. Not for GSPO. */
    unsigned char left_out; /* A bit for each unnamed graph. */
} graph_scope;

/* For a scope that is no list: a bit for each unnamed graph that it does not see. */
static inline unsigned
scope_left_out(const graph_scope *scope)
{
    return scope->kind == SCOPE_NAMED ? (1U << UNNAMED_GRAPHS) - 1 : scope->left_out;
}

static inline bool
graph_is_left_out(term_id graph, unsigned left_out)
{
    return left_out >> (graph_is_named(graph) ? UNNAMED_GRAPHS : graph) & 1;
}

/* Many lookups at once, each of a key prefix. An id that the store lacks just matches nothing. */
typedef struct {
    size_t count;
    unsigned length;                  /* Of the prefix: 1 to 4. */
    const term_id *values[KEY_WIDTH]; /* For each lookup, or NULL for the constant below. */
    term_id constants[KEY_WIDTH];
} probe_batch;

/* What a reader has done, for profiles. */
typedef struct {
    uint64_t probes, blocks, edges;
    uint64_t comparisons; /* Of join keys, by nested-loop, merge and hash joins. */
    uint64_t steps;       /* Keys read, pairs proposed and rows passed on. */
} work_counters;

#endif
