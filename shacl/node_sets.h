/* Sets of nodes, and of pairs of nodes, as sorted arrays of ids. */
#ifndef SHACL_NODE_SETS_H
#define SHACL_NODE_SETS_H

#include "base/sort.h"
#include "rdf/id.h"

/* The ids ascend. */
typedef struct {
    term_id *ids;
    size_t count;
} node_set;

#define NOT_IN_SET SIZE_MAX

/* The id's place in the set, or NOT_IN_SET. */
size_t node_set_find(node_set set, term_id id);

/* Gathers pairs in any order, repeats included. Start with (pair_list){.budget = b}. Each function
 * that takes its pairs leaves it empty, and ready for more. */
typedef struct {
    budget *budget;
    keyed *items;
    size_t count, capacity;
} pair_list;

/* `values` may be NULL where only the keys matter. */
trivet_status pair_list_add(pair_list *list, const term_id *keys, const term_id *values,
                            size_t count, trivet_error *err);
void pair_list_free(pair_list *list);

/* Takes the set of the keys. */
trivet_status pair_list_take_keys(pair_list *list, arena *a, node_set *out, trivet_error *err);

/* A set of values for each node of a set. */
typedef struct {
    uint32_t *first; /* Node i has values[first[i]] to values[first[i + 1] - 1]. */
    term_id *values;
    size_t count; /* Of all values together. */
} value_lists;

static inline node_set
value_lists_at(const value_lists *lists, size_t node)
{
    return (node_set){lists->values + lists->first[node],
                      lists->first[node + 1] - lists->first[node]};
}

/* Takes the values of each key. Every key must be in `keys`. */
trivet_status pair_list_take_lists(pair_list *list, node_set keys, arena *a, value_lists *out,
                                   trivet_error *err);
/* Gives the set of all the values, and for each value of the lists its place in that set. */
trivet_status value_lists_rank(const value_lists *lists, arena *a, node_set *distinct,
                               uint32_t **places, trivet_error *err);

#endif
