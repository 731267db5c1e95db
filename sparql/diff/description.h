/* SPARQL that describes a blank node in full, for an update that has no other way to find it.
 *
 * The node's quads, as patterns, also match a node that has more. The filters here rule that out.
 */
#ifndef SPARQL_DIFF_DESCRIPTION_H
#define SPARQL_DIFF_DESCRIPTION_H

#include "rdf/blank/graph.h"

/* Writes a node as ?b and its number. It needs no context. */
void write_node_variable(const void *context, uint32_t node, buffer *out);
extern const node_writer node_variables;

typedef struct {
    hole_place place;
    bool in_named_graph;
} store_place;

enum { PLACES_MAX = 2 * (2 * (TRIPLE_MAX_DEPTH + 1) + 1) };

/* Start with the first two fields. */
typedef struct {
    const blank_graph *graph;
    bool is_whole_store;            /* Otherwise only the one graph that the quads are in counts. */
    store_place places[PLACES_MAX]; /* Where the store may have blank nodes. */
    size_t place_count;
} describer;

/* Must be given the shape of each quad that the store may hold, before any node is described. */
void describer_note_shape(describer *d, span shape, unsigned hole_count);
/* Writes filters which say that the node is in no quad but those that the graph has. */
void describer_rule_out_other_quads(const describer *d, uint32_t node, buffer *out);
/* Two descriptions can fit one node only if they are of the same kind. */
uint64_t describer_kind_of(const describer *d, uint32_t node);

#endif
