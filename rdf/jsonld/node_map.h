/* All the nodes of a dataset in memory, by graph and id. Graph 0 is the outer one. */
#ifndef RDF_JSONLD_NODE_MAP_H
#define RDF_JSONLD_NODE_MAP_H

#include "rdf/jsonld/node_source.h"

typedef struct node_referrer {
    span predicate;
    struct mapped_node *subject;
    struct node_referrer *next;
} node_referrer;

typedef struct mapped_node {
    const jsonld_item *item;
    size_t graph;
    node_referrer *referrers; /* In the order of their ids. */
    bool is_hidden; /* It is in graph 0 only to count the uses of its label in the others. */

    /* For the framer. */
    bool is_open;
    uint64_t embedded_in, uses;
} mapped_node;

/* Start zeroed. */
typedef struct {
    arena memory;
    string_table graphs;
    mapped_node **nodes, **sorted; /* The second by graph and id, and without hidden nodes. */
    size_t count, capacity;
    hash_table index;
    size_t *graph_starts; /* In `sorted`. One more follows the last graph's. */
} node_map;

/* Takes all the nodes of two sources: of one that has only the outer graph, and of one that has
 * only named graphs. A node that is only an object is in the map too. */
trivet_status node_map_fill(node_map *map, node_source *outer, node_source *named,
                            bool with_referrers, const watch *w, trivet_error *err);
/* NULL if there is none. */
mapped_node *node_map_find(const node_map *map, size_t graph, span id);
/* The number of the graph with that name, or 0. */
size_t node_map_graph(const node_map *map, span id);
void node_map_free(node_map *map);

#endif
