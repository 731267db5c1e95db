/* What lies behind the handles of trivet.h, for the files that implement it. */
#ifndef API_PRIVATE_H
#define API_PRIVATE_H

#include "api/group_commit.h"
#include "sparql/exec/solutions.h"
#include "sparql/parse/parse.h"
#include "store/catalog.h"

struct trivet_store {
    budget budget; /* Charged for the cache and the arrays, and the parent of every run's. */
    store *store;
    adjacency *adjacency;
    write_queue updates;
    unsigned cores;
    bool is_temporary;
    const struct function_registry *_Atomic functions; /* Its own, and then the built-in ones. */
    trivet_jsonld_options jsonld;
    arena jsonld_text;
};

struct trivet_txn {
    trivet_store *owner;
    txn *txn;         /* NULL once it has been committed. */
    bool aborted;     /* A write has failed in it. */
    unsigned readers; /* Its open results; it may not write while there are any. */
};

/* The transaction that one call runs in: the caller's, or else one that the call has begun. */
typedef struct {
    txn *txn;
    trivet_txn *caller_txn; /* NULL if the call has its own. */
    trivet_store *owner;
} txn_use;

trivet_status txn_use_for_reading(trivet_store *s, trivet_txn *given, txn_use *out,
                                  trivet_error *err);
/* Accepts a txn_use that is zeroed. */
void txn_use_end_reading(txn_use *use);
trivet_status txn_use_for_writing(trivet_store *s, trivet_txn *given, const watch *w, txn_use *out,
                                  trivet_error *err);
/* Commits or rolls back the call's own transaction, according to the outcome. A failure aborts the
 * caller's. */
trivet_status txn_use_end_writing(txn_use *use, trivet_status outcome, trivet_error *err);

/* A request, shared by its statement and the results that come of it. */
typedef struct {
    atomic_uint references;
    request *request;
    given_values *values; /* NULL without any. */
} shared_request;

shared_request *shared_request_retain(shared_request *shared);
void shared_request_release(shared_request *shared);

struct trivet_statement {
    shared_request *shared;
    term **bindings; /* By var_id; NULL until something is bound. */
    buffer algebra;
    bool no_inference;
};

/* What a query or an update runs with. It borrows nothing from the statement or the options, and
 * must not move. */
typedef struct {
    budget budget;
    arena arena;
    watch watch;
    eval_settings settings; /* The caller sets its transaction and terms. */
} request_run;

/* Starts the time limit. `statement` may be NULL. Call request_run_free after a failure too. */
trivet_status request_run_start(request_run *r, trivet_store *s, const trivet_statement *statement,
                                const trivet_run_options *options, trivet_error *err);
void request_run_free(request_run *r);

/* Copies the IRIs of a dataset's graphs, and checks them. */
trivet_status copy_graph_names(arena *a, trivet_strings names, const term ***out,
                               trivet_error *err);
/* TRIVET_INVALID unless the text is an absolute IRI; `role` names it in the message. */
trivet_status require_iri(span text, const char *role, trivet_error *err);
/* Checks a caller's term, and clears the fields that its kind does not use. Which blank nodes it
 * may have is left to the caller. */
trivet_status validate_term(const term *given, term *out, trivet_error *err);
/* TRIVET_INVALID for a blank node, at any depth, whose label is not that of a stored one. */
trivet_status require_stored_blanks(const term *t, trivet_error *err);
/* Copies a term into one allocation, with its language tag normalized. NULL without memory. */
term *clone_term(const term *t);
/* Reads a term in SPARQL's notation, as clone_term would give it. The prefixes are those of the
 * request and the store, either of which may be NULL. */
trivet_status parse_term_text(const char *text, const request *inherited,
                              trivet_store *prefixes_from, term **out, trivet_error *err);
/* The id of a named graph, or ID_NONE if there is none of that name. */
trivet_status find_named_graph(txn *t, const char *name, term_id *out, trivet_error *err);

/* The snapshot's prefixes, then the standard ones. One that was bound in two ways is ambiguous. */
trivet_status each_known_prefix(txn *t, prefix_visitor visit, void *context, trivet_error *err);
/* Those such as xsd:, which output can declare and use even if a file has made them ambiguous. */
void each_fixed_prefix(prefix_visitor visit, void *context);
/* Parses with `inherited` prefixes (may be NULL) and then the store's as a fallback. `parsing` has
 * what the options do not give: the budget, the functions and any values. */
trivet_status parse_with_prefixes(span text, const trivet_prepare_options *options,
                                  parse_options parsing, const request *inherited, request **out,
                                  trivet_error *err);

/* TRIVET_INVALID if the request names a function of the store's own, but was parsed without it. */
trivet_status own_functions_check(trivet_store *s, const request *r, trivet_error *err);
void own_functions_free(trivet_store *s);

/* Validates, within a result's run. *out is in the run's arena, and needs report_free even after a
 * failure. */
struct report;
trivet_status validation_run(trivet_store *s, request_run *run,
                             const trivet_validate_options *options, struct report **out,
                             trivet_error *err);

/* Whether the next trivet_result_step has its row ready, and so evaluates nothing. */
bool result_has_ready_row(const trivet_result *result);
/* The work of the result's operators so far. */
work_counters result_work(const trivet_result *result);

#endif
