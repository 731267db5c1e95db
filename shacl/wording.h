/* Shapes, paths and constraints in words, for messages and the report. */
#ifndef SHACL_WORDING_H
#define SHACL_WORDING_H

#include "shacl/shapes.h"

/* A term as Turtle has it. A blank node is told by its path, and by the named node that holds it.
 */
void wording_node(buffer *out, const shape_node *node, const prefix_map *prefixes);
/* The same, cut to suit a message, and kept in the shapes' arena. Empty without memory. */
const char *wording_name(shape_set *shapes, const shape_node *node);
/* In SPARQL's notation. */
void wording_path(buffer *out, const path *route, const prefix_map *prefixes);
/* What the constraint asks, as in "Must have at least 1 value." */
void wording_sentence(buffer *out, const constraint *k, const prefix_map *prefixes);

/* The text without a character that its cut end has left incomplete. */
span wording_whole_characters(span text);

#endif
