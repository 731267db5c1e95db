#include "store/quads/quad.h"

const order_layout index_orders[ORDER_COUNT] = {
    [ORDER_SPO] = {"spo", {SUBJECT, PREDICATE, OBJECT, GRAPH}},
    [ORDER_POS] = {"pos", {PREDICATE, OBJECT, SUBJECT, GRAPH}},
    [ORDER_OSP] = {"osp", {OBJECT, SUBJECT, PREDICATE, GRAPH}},
    [ORDER_PSO] = {"pso", {PREDICATE, SUBJECT, OBJECT, GRAPH}},
    [ORDER_GSPO] = {"gspo", {GRAPH, SUBJECT, PREDICATE, OBJECT}},
};

void
keys_of_quads(const quad *quads, size_t count, index_order order, index_key *out)
{
    const order_layout layout = index_orders[order];
    for (size_t i = 0; i < count; i++) {
        const term_id *at = quads[i].at;
        out[i] = (index_key){{at[layout.position[0]], at[layout.position[1]],
                              at[layout.position[2]], at[layout.position[3]]}};
    }
}
