/* The state of one update request.
 *
 * An operation reads all that it needs before it writes, so it never sees its own changes: it fills
 * the two queues, and the removals are applied before the insertions. Between operations the queues
 * are empty, except that DATA operations of one kind in a row share a single write. */
#ifndef SPARQL_UPDATE_UPDATER_H
#define SPARQL_UPDATE_UPDATER_H

#include "sparql/update/quad_queue.h"

typedef struct {
    const request *request;
    const eval_settings *settings;
    trivet_changes changes;
    quad_queue removals, insertions;
    size_t *column_after; /* For modify.c, by var_id; all 0 between operations. */
} updater;

/* Consumers of stored ids, whose context is the updater. */
trivet_status updater_remove(void *context, quad *quads, size_t count, trivet_error *err);
trivet_status updater_insert(void *context, quad *quads, size_t count, trivet_error *err);
/* Applies both queues, which must hold stored ids only. */
trivet_status updater_flush(updater *u, trivet_error *err);

/* INSERT DATA and DELETE DATA; leaves the quads queued. */
trivet_status updater_queue_data(updater *u, const update_operation *op, trivet_error *err);
trivet_status updater_modify(updater *u, const update_operation *op, trivet_error *err);
trivet_status updater_load(updater *u, const update_operation *op, trivet_error *err);
/* CLEAR, DROP, CREATE, ADD, MOVE and COPY. */
trivet_status updater_manage_graphs(updater *u, const update_operation *op, trivet_error *err);

#endif
