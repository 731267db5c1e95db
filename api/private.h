/* What lies behind the handles of trivet.h, for the files that implement it. */
#ifndef API_PRIVATE_H
#define API_PRIVATE_H

#include "sparql/exec/solutions.h"

struct trivet_store {
    budget budget; /* Charged for the cache and the arrays, and the parent of every run's. */
    store *store;
    adjacency *adjacency;
};

struct trivet_txn {
    trivet_store *owner;
    txn *txn;         /* NULL once it has been committed. */
    bool doomed;      /* A write has failed in it. */
    unsigned readers; /* Its open results, which a write would pull the ground from under. */
};

/* One call's use of a transaction: the caller's, or else one of its own. */
typedef struct {
    txn *txn;
    trivet_txn *lender;
} txn_use;

trivet_status txn_use_for_reading(trivet_store *s, trivet_txn *given, txn_use *out,
                                  trivet_error *err);
/* Accepts a zeroed use. */
void txn_use_end_reading(txn_use *use);
trivet_status txn_use_for_writing(trivet_store *s, trivet_txn *given, const watch *w, txn_use *out,
                                  trivet_error *err);
/* By the outcome, commits or rolls back its own transaction, or dooms the caller's. */
trivet_status txn_use_end_writing(txn_use *use, trivet_status outcome, trivet_error *err);

/* A request, shared by its statement and the results that come of it. */
typedef struct {
    atomic_uint references;
    request *request;
} shared_request;

shared_request *shared_request_retain(shared_request *shared);
void shared_request_release(shared_request *shared);

struct trivet_statement {
    shared_request *shared;
    term **bindings; /* By var_id; NULL until something is bound. */
    buffer algebra;
};

/* The work of the result's operators so far. */
work_counters result_work(const trivet_result *result);

#endif
