#include "sparql/algebra/retarget.h"

trivet_status
retarget_construct_to_insert(request *r, trivet_error *err)
{
    if (r->form != TRIVET_CONSTRUCT)
        return error_set(err, TRIVET_INVALID, "only the triples of a CONSTRUCT can be inserted");
    update_operation insert = {UPDATE_MODIFY, .insert = r->query.construct,
                               .where = r->query.pattern, .using = r->query.dataset};
    if (!(r->operations = arena_copy(&r->arena, &insert, sizeof insert)))
        return out_of_memory(r->arena.budget, err);
    r->operation_count = 1;
    r->form = TRIVET_UPDATE;
    r->query = (query){0};
    return TRIVET_OK;
}

static void
retarget_quads(quad_patterns quads, const term *graph)
{
    FOR_EACH (pattern, quads.items, quads.count)
        if (!pattern->at[GRAPH].constant)
            pattern->at[GRAPH].constant = graph;
}

static void
retarget_operation(update_operation *op, const term *graph)
{
    graph_target named = {TARGET_GRAPH, graph};
    if (op->kind == UPDATE_MODIFY) {
        op->with = op->with ? op->with : graph;
    } else if (op->kind == UPDATE_INSERT_DATA || op->kind == UPDATE_DELETE_DATA) {
        retarget_quads(op->kind == UPDATE_INSERT_DATA ? op->insert : op->remove, graph);
    } else {
        bool empties = op->kind == UPDATE_CLEAR || op->kind == UPDATE_DROP;
        bool transfers = op->kind >= UPDATE_ADD;
        /* A default graph always exists, so the lack of this one is no error. */
        op->silent |= (empties && op->to.kind == TARGET_DEFAULT) ||
                      (transfers && op->from.kind == TARGET_DEFAULT);
        if (op->to.kind == TARGET_DEFAULT)
            op->to = named;
        if (transfers && op->from.kind == TARGET_DEFAULT)
            op->from = named;
    }
}

trivet_status
retarget_default_graph(request *r, const term *graph, trivet_error *err)
{
    if (r->form != TRIVET_UPDATE)
        return error_set(err, TRIVET_INVALID, "a query gets its default graph when it is run");
    if (!(graph = term_copy(&r->arena, graph)))
        return out_of_memory(r->arena.budget, err);
    FOR_EACH (op, r->operations, r->operation_count)
        retarget_operation(op, graph);
    return TRIVET_OK;
}
