/* The state of one update request.
 *
 * An operation reads all that it needs before it writes, so it never sees its own changes: it fills
 * the two queues, and the removals are applied before the insertions. Between operations the queues
 * are empty, except that a series of INSERT DATA and LOAD, or of DELETE DATA, shares a single
 * write. */
#ifndef SPARQL_UPDATE_UPDATER_H
#define SPARQL_UPDATE_UPDATER_H

#include "sparql/update/quad_queue.h"
#include "sparql/update/update.h"

typedef struct {
    const request *request;
    const eval_settings *settings;
    const update_observer *observer; /* May be NULL. */
    trivet_changes changes;
    quad_queue removals, insertions;
    size_t *column_numbers; /* For template_compiler; all 0 between operations. */
} updater;

/* Two quad_consumers, for quads of stored ids. Their context is the updater. */
trivet_status updater_remove(void *context, quad *quads, size_t count, trivet_error *err);
trivet_status updater_insert(void *context, quad *quads, size_t count, trivet_error *err);
/* Applies both queues, which must hold stored ids only. */
trivet_status updater_flush(updater *u, trivet_error *err);

/* Runs INSERT DATA or DELETE DATA, and leaves the quads queued for the next flush. */
trivet_status updater_queue_data(updater *u, const update_operation *op, trivet_error *err);
trivet_status updater_modify(updater *u, const update_operation *op, trivet_error *err);
trivet_status updater_load(updater *u, const update_operation *op, trivet_error *err);
/* CLEAR, DROP, CREATE, ADD, MOVE and COPY. */
trivet_status updater_manage_graphs(updater *u, const update_operation *op, trivet_error *err);

#endif
