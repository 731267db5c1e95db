/* Runs the operations of an update request in order. */
#include "sparql/update/update.h"

#include <assert.h>

#include "sparql/algebra/graph_alias.h"
#include "sparql/algebra/inspect.h"
#include "sparql/update/updater.h"

trivet_status
updater_remove(void *context, quad *quads, size_t count, trivet_error *err)
{
    updater *u = context;
    if (u->observer)
        TRY(u->observer->deleting(u->observer->context, quads, count, err));
    return txn_defer(u->settings->txn, quads, count, false, &u->changes.removed, err);
}

trivet_status
updater_insert(void *context, quad *quads, size_t count, trivet_error *err)
{
    updater *u = context;
    return txn_defer(u->settings->txn, quads, count, true, &u->changes.added, err);
}

trivet_status
updater_flush(updater *u, trivet_error *err)
{
    TRY(quad_queue_drain(&u->removals, updater_remove, u, err));
    return quad_queue_drain(&u->insertions, updater_insert, u, err);
}

/* The queue in which an operation may leave its quads; NULL for one that reads the store. */
static const quad_queue *
queue_of(const updater *u, const update_operation *op)
{
    if (op->kind == UPDATE_INSERT_DATA || op->kind == UPDATE_LOAD)
        return &u->insertions;
    return op->kind == UPDATE_DELETE_DATA ? &u->removals : NULL;
}

static trivet_status
resolve_target(txn *t, graph_target *target, trivet_error *err)
{
    TRY(graph_alias_for_writing(t, &target->iri, err));
    if (target->kind == TARGET_GRAPH && !target->iri)
        target->kind = TARGET_DEFAULT;
    return TRIVET_OK;
}

/* LOAD, and the operations on whole graphs. */
static trivet_status
run_on_graphs(updater *u, update_operation op, trivet_error *err)
{
    TRY(resolve_target(u->settings->txn, &op.to, err));
    if (op.kind == UPDATE_LOAD)
        return updater_load(u, &op, err);
    TRY(resolve_target(u->settings->txn, &op.from, err));
    return updater_manage_graphs(u, &op, err);
}

static trivet_status
run_operations(updater *u, trivet_error *err)
{
    const update_operation *operations = u->request->operations;
    for (size_t i = 0; i < u->request->operation_count; i++) {
        const update_operation *op = &operations[i];
        TRY(watch_check(u->settings->watch, err));
        if (i > 0 && queue_of(u, op) != queue_of(u, op - 1))
            TRY(updater_flush(u, err));
        assert(queue_of(u, op) == &u->insertions || u->insertions.count == 0);
        assert(queue_of(u, op) == &u->removals || u->removals.count == 0);

        if (op->kind == UPDATE_INSERT_DATA || op->kind == UPDATE_DELETE_DATA) {
            TRY(updater_queue_data(u, op, err));
            continue;
        }
        TRY(txn_apply_deferred(u->settings->txn, err));
        if (op->kind == UPDATE_MODIFY && u->observer)
            TRY(u->observer->before_reading(u->observer->context, err));
        if (op->kind == UPDATE_MODIFY)
            TRY(updater_modify(u, op, err));
        else
            TRY(run_on_graphs(u, *op, err));
    }
    return updater_flush(u, err);
}

trivet_status
update_run(const request *r, const eval_settings *settings, const update_observer *observer,
           trivet_changes *changes, trivet_error *err)
{
    updater u = {
        .request = r,
        .settings = settings,
        .observer = observer,
        .removals = quad_queue_start(settings),
        .insertions = quad_queue_start(settings),
    };
    trivet_status status = run_operations(&u, err);
    *changes = u.changes;
    quad_queue_free(&u.removals);
    quad_queue_free(&u.insertions);
    mem_free(u.column_numbers);
    return status;
}

static bool
is_service(const algebra *node, void *context)
{
    (void)context;
    return node->kind == ALGEBRA_SERVICE;
}

bool
update_is_repeatable(const request *r)
{
    FOR_EACH (op, r->operations, r->operation_count)
        if (op->kind == UPDATE_LOAD ||
            (op->where && inspect_find_node(op->where, is_service, NULL)))
            return false;
    return true;
}
