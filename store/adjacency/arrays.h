/* The layout of the adjacency arrays, which never change once built. All of it is 32-bit words.
 *
 *   page       for 4,096 consecutive nodes, in one direction: where each record starts (and where
 *              the last one ends), then the records
 *   record     a directory with an entry for each of the node's predicates, ascending, then a
 *              group for each
 *   entry      predicate number, the group's form, and the group's start within the record; one
 *              word in a short record and two in a long one
 *   group      edges, ascending by neighbour and then by graph
 *   edge       the neighbour's node number (a whole id in a group that has literals), then the
 *              graph (only in a group that has an edge outside the default graph)
 *
 * So a lookup costs two cache misses however large the graph is, and a search of the directory
 * however many edges the node has. */
#ifndef STORE_ADJACENCY_ARRAYS_H
#define STORE_ADJACENCY_ARRAYS_H

#include <assert.h>

#include "base/hash.h"
#include "base/hash_table.h"
#include "store/adjacency/adjacency.h"
#include "store/adjacency/node_numbers.h"

#define EDGE_PAGE_BITS 12
#define EDGE_PAGE_NODES (1U << EDGE_PAGE_BITS)

/* A group's form: whether its neighbours are whole ids, and whether its edges have graphs. */
enum { FORM_WIDE = 1, FORM_GRAPHS = 2, FORM_MASK = 3, FORM_BITS = 2 };

#define NO_PREDICATE UINT32_MAX

typedef struct {
    atomic_size_t references;
    snapshot_name snapshot;
    uint64_t quads;
    node_numbers nodes;
    const uint32_t **pages[2]; /* By edge_direction. */
    unsigned start_bits; /* For a start in a one-word entry; a record is short if its size fits. */

    term_id *predicates; /* By number, ascending. */
    size_t predicate_count;
    hash_table predicate_numbers;

    struct edge_slab *slabs; /* The memory of the pages. */
} edge_arrays;

/* The result has one reference. */
trivet_status edge_arrays_build(txn *t, budget *b, unsigned threads, const watch *w,
                                edge_arrays **out, trivet_error *err);
void edge_arrays_release(edge_arrays *arrays);

typedef struct {
    const term_id *predicates;
    term_id wanted;
} predicate_search;

static inline bool
is_wanted_predicate(const void *context, uint32_t number)
{
    const predicate_search *search = context;
    return search->predicates[number] == search->wanted;
}

/* NO_PREDICATE for one that the arrays lack. */
static inline uint32_t
edge_predicate_number(const edge_arrays *arrays, term_id predicate)
{
    return hash_slot_number(hash_table_find(&arrays->predicate_numbers,
                                            (uint32_t)hash_word(0, predicate), is_wanted_predicate,
                                            &(predicate_search){arrays->predicates, predicate}));
}

static inline unsigned
edge_words(unsigned form)
{
    return 1 + (form & FORM_WIDE) + (form >> 1);
}

static inline uint64_t
load_two_words(const uint32_t *words)
{
    uint64_t value;
    memcpy(&value, words, sizeof value);
    return value;
}

static inline term_id
edge_neighbour(const edge_arrays *arrays, const uint32_t *edge, unsigned form)
{
    return form & FORM_WIDE ? load_two_words(edge) : node_with_number(arrays->nodes, *edge);
}

/* The word is the id of an unnamed graph, or else the node number plus UNNAMED_GRAPHS. */
static inline term_id
edge_graph(const edge_arrays *arrays, const uint32_t *edge, unsigned form)
{
    uint32_t word = form & FORM_GRAPHS ? edge[1 + (form & FORM_WIDE)] : 0;
    return graph_is_named(word) ? node_with_number(arrays->nodes, word - UNNAMED_GRAPHS) : word;
}

typedef struct {
    const uint32_t *words;
    uint32_t size;
} edge_record;

typedef struct {
    const uint32_t *next, *end;
    uint32_t predicate;
    unsigned form;
} edge_group;

/* A record's entries, whichever their width. */
typedef struct {
    edge_record record;
    uint32_t count;
    unsigned start_bits;
} edge_directory;

static inline uint64_t
directory_entry(const edge_directory *d, size_t index)
{
    return d->start_bits == 32 ? load_two_words(d->record.words + 2 * index)
                               : d->record.words[index];
}

static inline uint32_t
directory_start(const edge_directory *d, size_t index)
{
    return (uint32_t)(directory_entry(d, index) & (((uint64_t)1 << d->start_bits) - 1));
}

static inline edge_directory
directory_of(const edge_arrays *arrays, edge_record record)
{
    bool is_long = record.size >> arrays->start_bits;
    edge_directory d = {record, 0, is_long ? 32 : arrays->start_bits};
    if (record.size)
        d.count = directory_start(&d, 0) >> is_long; /* The first group follows the entries. */
    return d;
}

/* The predicate's entry, or else one beside where it would be. There must be entries. */
static inline uint32_t
directory_search(const edge_directory *d, uint32_t predicate)
{
    assert(d->count);
    uint64_t bound = ((uint64_t)predicate + 1) << (d->start_bits + FORM_BITS);
    uint32_t at = 0;
    for (uint32_t left = d->count; left > 1; left -= left / 2)
        at += directory_entry(d, at + left / 2) < bound ? left / 2 : 0;
    return at;
}

static inline edge_group
directory_group(const edge_directory *d, uint32_t index)
{
    uint32_t key = (uint32_t)(directory_entry(d, index) >> d->start_bits);
    uint32_t end = index + 1 < d->count ? directory_start(d, index + 1) : d->record.size;
    return (edge_group){.next = d->record.words + directory_start(d, index),
                        .end = d->record.words + end,
                        .predicate = key >> FORM_BITS,
                        .form = key & FORM_MASK};
}

#endif
