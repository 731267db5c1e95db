#include "store/quad.h"

#include <stdlib.h>

const order_layout index_orders[ORDER_COUNT] = {
    [ORDER_SPO] = {"spo", {SUBJECT, PREDICATE, OBJECT, GRAPH}},
    [ORDER_POS] = {"pos", {PREDICATE, OBJECT, SUBJECT, GRAPH}},
    [ORDER_OSP] = {"osp", {OBJECT, SUBJECT, PREDICATE, GRAPH}},
    [ORDER_PSO] = {"pso", {PREDICATE, SUBJECT, OBJECT, GRAPH}},
    [ORDER_GSPO] = {"gspo", {GRAPH, SUBJECT, PREDICATE, OBJECT}},
};

static int
compare_keys(const void *a, const void *b)
{
    return key_less(a, b) ? -1 : key_less(b, a);
}

void
keys_sort(index_key *keys, size_t count)
{
    if (count > 1)
        qsort(keys, count, sizeof *keys, compare_keys);
}
