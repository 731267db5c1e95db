/* SPARQL 1.1 Update. */
#ifndef SPARQL_UPDATE_UPDATE_H
#define SPARQL_UPDATE_UPDATE_H

#include "sparql/exec/solutions.h"

/* For whoever keeps conclusions up with the quads. */
typedef struct {
    /* Comes before each WHERE clause is evaluated. */
    trivet_status (*before_reading)(void *context, trivet_error *err);
    /* Is shown the quads that an operation asks to delete, whether the store has them or not. */
    trivet_status (*deleting)(void *context, const quad *quads, size_t count, trivet_error *err);
    void *context;
} update_observer;

/* Runs every operation in settings->txn, which the caller then commits or, after a failure, rolls
 * back. Its last changes may be deferred (txn_defer). settings->terms is not used, as each
 * operation has its own; settings->dataset is the protocol's using-graph-uri and
 * using-named-graph-uri. The observer may be NULL. */
trivet_status update_run(const request *r, const eval_settings *settings,
                         const update_observer *observer, trivet_changes *changes,
                         trivet_error *err);
/* Whether the request reads nothing but the store, so that running it twice costs only time. */
bool update_is_repeatable(const request *r);

#endif
