/* The shapes graph in memory: the nodes that have a property of SHACL's, and all that they lead to.
 * The rest of the graph, which may be all the data, is not read. */
#ifndef SHACL_SHAPES_GRAPH_H
#define SHACL_SHAPES_GRAPH_H

#include "base/key_table.h"
#include "shacl/lookups.h"
#include "shacl/vocabulary.h"

typedef struct shape_node shape_node;

typedef struct {
    shape_node **items;
    size_t count;
} node_list;

/* One term of the graph, with the triples of which it is the subject. */
struct shape_node {
    term term;
    term_id id; /* The validation's own, whichever store the shapes are in. */
    term_id source_id;
    unsigned key; /* Its shacl_word, or else a number from WORD_COUNT on that no other node has. */
    shape_node **predicates, **objects; /* By the predicate's key. */
    size_t triple_count;
    shape_node *parent;    /* Of a blank node: a subject that has it, for messages. */
    node_list property_of; /* The subjects that have it as a sh:property. */
    bool is_described;     /* Its triples have been asked for. */
    bool is_version;       /* It is an ontology's owl:versionIRI. */
    bool is_parameter;     /* It is the property of a component's parameter. */
    uint64_t last_walk;    /* Keeps a walk from passing it twice. */
    struct shape *shape;
};

/* Start with the first three fields. */
typedef struct {
    arena *arena;
    const eval_settings *source; /* Reads the graph. */
    query_terms *terms;          /* The validation's. They are the source's if the store is. */
    node_list nodes;
    key_table numbers; /* From the source's ids to `nodes`. */
    uint64_t walks;
} shapes_graph;

trivet_status shapes_graph_read(shapes_graph *g, trivet_error *err);
/* Gives the nodes for up to BATCH_MAX of the source's ids. */
trivet_status shapes_graph_find(shapes_graph *g, term_id *ids, size_t count, shape_node **out,
                                trivet_error *err);
/* The nodes stay, in the arena. */
void shapes_graph_close(shapes_graph *g);

node_list node_values(const shape_node *subject, unsigned predicate_key);
/* The first value, or NULL. */
shape_node *node_value(const shape_node *subject, unsigned predicate_key);
bool node_is_true(const shape_node *node);
/* Whether it is an xsd:string. */
bool node_is_string(const shape_node *node);

/* These return no items without memory, and the arena records the failure. */

/* The starts, and all that the predicate leads to from them in any number of steps. */
node_list shapes_graph_closure(shapes_graph *g, node_list starts, shacl_word predicate);
/* The node's types and their superclasses. */
node_list shapes_graph_classes(shapes_graph *g, const shape_node *node);
/* False unless a well-formed list starts at the head. */
bool shapes_graph_list(shapes_graph *g, const shape_node *head, node_list *members);

bool node_list_has(node_list list, unsigned key);
void node_list_add(arena *a, node_list *list, shape_node *node);

#endif
