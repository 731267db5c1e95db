/* Evaluating a graph pattern: rewrite, plan, then pull batches. */
#ifndef SPARQL_EXEC_SOLUTIONS_H
#define SPARQL_EXEC_SOLUTIONS_H

#include "base/batch.h"
#include "base/buffer.h"
#include "sparql/algebra/request.h"
#include "sparql/exec/terms.h"
#include "store/adjacency/adjacency.h"

/* Which URLs SERVICE and LOAD may use. */
typedef struct {
    bool any, files;
    trivet_strings allowed;
} remote_policy;

/* Bounds the work of an evaluation, for a caller that has another way to its end. */
typedef struct {
    size_t batches_max;
    atomic_size_t batches; /* Of all operators. */
} work_quota;

/* If so, the evaluation has failed with TRIVET_LIMIT, perhaps after some of its solutions. */
static inline bool
work_quota_is_exceeded(const work_quota *quota)
{
    return quota->batches > quota->batches_max;
}

/* Copied when evaluation starts; what it points to must outlive the evaluation. */
typedef struct {
    txn *txn;
    query_terms *terms;
    adjacency *adjacency; /* NULL, or a write transaction, makes the mode relational. */
    budget *budget;
    const watch *watch;
    work_quota *quota; /* May be NULL. */
    /* Unless 0, planning takes no longer than suits work of so many batches, whatever the
     * estimates. */
    size_t batches_expected;
    trivet_mode mode;
    trivet_join join;
    unsigned threads; /* At least 1. */
    bool profile;
    remote_policy remote;
    const trivet_jsonld_options *jsonld; /* May be NULL. */

    dataset_clause dataset;      /* Empty: the store's own. */
    const term *with;            /* With an empty dataset, replaces the default graph alone. */
    bool union_default_graph;    /* With neither, the default graph is the merge of all graphs. */
    bool no_inference;           /* The default graph lacks the conclusions of rules. */
    bool dumps_inferred;         /* A dump has those conclusions too. */
    const graph_scope *premises; /* For a rule: replaces the default graph. */
    const term *const *bindings; /* By var_id: constants for variables. It or any may be NULL. */

    /* The consumer compares or keeps ids, so none may be TAG_TRANSIENT. */
    bool intern_all;

    /* These let the tests compare different ways to run one query. */
    size_t batch_size;    /* 0: the default. */
    bool no_optimizing;   /* Only the rewrites that evaluation needs. */
    bool always_parallel; /* Use threads however small the work. */
    uint64_t shuffle;     /* Unless 0, a seed by which plans are chosen at random, not by cost. */
    /* The work, plus 1, after which a path is indexed; 0: by its cost. */
    size_t path_index_price;
    size_t spill_bytes; /* Spill when an operator holds more; 0: by the budget. */
} eval_settings;

/* How much an operator may hold before it spills. */
static inline size_t
eval_spill_bytes(const eval_settings *settings)
{
    /* Arrays double as they grow, and other operators want their share. */
    return settings->spill_bytes ? settings->spill_bytes : budget_available(settings->budget) / 5;
}

typedef struct solutions solutions;

/* Refuses unknown functions and malformed regular expressions, as solutions_open does first. */
trivet_status solutions_check(const request *r, const algebra *pattern,
                              const eval_settings *settings, trivet_error *err);
/* Plans the pattern, which belongs to the request. Batches have the given columns. */
trivet_status solutions_open(const request *r, const algebra *pattern, var_list columns,
                             const eval_settings *settings, solutions **out, trivet_error *err);
/* TRIVET_DONE when exhausted. The batch has 1 to BATCH_MAX rows and lasts until the next call. */
trivet_status solutions_next(solutions *s, const batch **out, trivet_error *err);
/* Whether batches may hold TAG_TRANSIENT ids, and so cannot be copied to be spelled later. */
bool solutions_are_transient(const solutions *s);
/* The default graph of the query's dataset, for DESCRIBE. */
const graph_scope *solutions_default_graph(const solutions *s);

typedef trivet_status (*batch_visitor)(void *context, const batch *rows, trivet_error *err);
/* Opens the pattern, visits each batch, and closes it. A visitor's TRIVET_DONE is passed on. */
trivet_status solutions_visit(const request *r, const algebra *pattern, var_list columns,
                              const eval_settings *settings, batch_visitor visit, void *context,
                              trivet_error *err);

/* Appends the operator tree, as indented text or as JSON. A JSON node has "operator", "detail",
 * "estimate" and "inputs", and with a profile "rows", "ms" (its inputs included), "probes",
 * "blocks", "edges", "comparisons" and "steps". */
void solutions_explain(const solutions *s, bool json, buffer *out);
/* The work of all operators so far, if they are being profiled. */
work_counters solutions_work(const solutions *s);
void solutions_close(solutions *s);

#endif
