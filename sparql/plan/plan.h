/* A physical plan: a tree of operators, read-only once it is made. */
#ifndef SPARQL_PLAN_PLAN_H
#define SPARQL_PLAN_PLAN_H

#include "sparql/algebra/rewrite.h"
#include "store/store.h"

/* A triple pattern or a path, with its constants as ids and its graphs as a scope. */
typedef struct {
    const relation *source;
    var_id variables[QUAD_WIDTH];
    term_id constants[QUAD_WIDTH]; /* Never the graph, which is in the scope. */
    graph_scope scope;
    /* The scope's one graph, if that is so small a part of the store that a lookup should not read
     * a node's edges in all graphs. Otherwise ID_NONE. */
    term_id small_graph;
    double rows, distinct[QUAD_WIDTH];
    double stored; /* The matching quads of all graphs, in scope or not. */
    double edges;  /* That a path can follow. */
    double reach;  /* Of a path with one constant end: the nodes found from a value of the other. */
    /* If a path is a deep closure of one predicate: that predicate. Otherwise ID_NONE. */
    term_id deep_link;
} access_path;

/* X(kind, its plan_class). operators.h has the structs of the kinds that need one. */
#define PLAN_KINDS(X)                                                                              \
    X(SCAN, scan_operator)                                                                         \
    X(COUNT, count_operator) /* A GROUP or DISTINCT answered by counting a scan's ranges. */       \
    X(VALUES, values_operator)                                                                     \
    X(ARGUMENT, argument_operator) /* The left batch of an APPLY join. */                          \
    X(LOOKUP, lookup_operator)     /* The right side of a join whose method finds the rows. */     \
    X(JOIN, join_operator)                                                                         \
    X(MULTI_SOURCE, multi_source_operator) /* A path whose starts are only counted. */             \
    X(FILTER, filter_operator)                                                                     \
    X(EXTEND, extend_operator)                                                                     \
    X(UNION, union_operator)                                                                       \
    X(GROUP, group_operator)                                                                       \
    X(DISTINCT, distinct_operator)                                                                 \
    X(SORT, sort_operator)                                                                         \
    X(SLICE, slice_operator)                                                                       \
    X(PARTITION_SLICE, partition_slice_operator) /* A slice of each value's rows. */               \
    X(EXCHANGE, exchange_operator)               /* Runs its input on several threads. */

typedef enum {
#define X(KIND, definition) PLAN_##KIND,
    PLAN_KINDS(X)
#undef X
} plan_kind;

/* What all kinds of node have in common. */
typedef struct plan {
    plan_kind kind;
    struct plan **inputs;
    size_t count;
    const relation *source; /* The relation that the node evaluates; may be NULL. */

    /* Estimates. Costs are nanoseconds on one thread, and `startup` is spent before the first row.
     */
    double rows, cost, startup;
    double random_cost; /* If not 0, plans are compared by this in place of their costs. */
    /* How many nodes of this tree go against the mode or join method that the user asked for. The
     * plan with the fewest wins, whatever it costs. */
    unsigned disabled_nodes;

    var_id order;    /* Rows ascend by this variable's id. */
    bool seekable;   /* The rows stream from a scan in that order, which can skip ahead. */
    bool correlated; /* The rows stream from an ARGUMENT. */

    /* Filled in by plan_finish. */
    unsigned number;            /* From 0, in pre-order. */
    var_list certain, possible; /* The variables that every row binds, and that some row may. */
    var_list columns;           /* The set of variables in the node's batches. */
    bool parallel; /* The rows are made on several threads, for a consumer that expects that. */
    bool spares_interning; /* Of a GROUP: no consumer compares or keeps its concatenations. */
    bool keeps_order;      /* A consumer relies on the order of the rows. */
} plan;

typedef struct {
    graph_scope defaults, named;
    graph_scope unnamed; /* The default graph, before WITH or a union replaces it. */
} dataset;

typedef struct {
    arena *arena;
    variable_pool *variables;
    txn *txn;
    const watch *watch;
    dataset dataset;
    trivet_status (*intern)(void *context, const term *t, term_id *out, trivet_error *err);
    void *context;
    const filter_indexer *indexers; /* Ends with NULL; may be NULL. */

    trivet_join join;
    bool may_expand, must_expand; /* Through the adjacency arrays. */
    bool always_parallel;
    uint64_t shuffle; /* As in eval_settings. */
    unsigned threads;
    size_t spill_bytes;
    double cost_max; /* The most work to expect of the plan, which may be INFINITY. */
} plan_settings;

/* Finds the cheapest plan. `goal` is the row goal: how many rows are likely to be pulled, or
 * INFINITY for all. */
trivet_status plan_search(const plan_settings *settings, relation *root, double goal, plan **out,
                          trivet_error *err);

typedef struct {
    plan *root;
    unsigned nodes;
    size_t columns; /* Of all nodes together. */
    bool has_transients;
} finished_plan;

/* Makes the plan ready to run: chooses columns, join keys and parallel pipelines. `kept` says that
 * the consumer compares or keeps the ids. */
trivet_status plan_finish(const plan_settings *settings, const plan *best, var_list columns,
                          bool kept, finished_plan *out, trivet_error *err);

/* The index whose keys start with the positions in the mask (1 << SUBJECT and so on). */
index_order plan_order_for(unsigned bound_positions);
/* Whether a lookup that knows these positions must choose between GSPO and the order above,
 * because neither starts with them all. */
bool plan_has_rival_orders(unsigned bound_positions);
/* Sorts ids and removes duplicates. Returns how many are left. */
size_t plan_sort_unique(term_id *ids, size_t count);

#endif
