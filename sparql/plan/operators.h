/* The kinds of plan node: what each stores, and how the passes over a plan treat it.
 *
 * An operator is one file in sparql/exec/, which defines a plan_class, and one line in PLAN_KINDS.
 * A kind that needs fields of its own has a struct that starts with a `plan`, as in PostgreSQL. */
#ifndef SPARQL_PLAN_OPERATORS_H
#define SPARQL_PLAN_OPERATORS_H

#include <assert.h>

#include "sparql/algebra/print.h"
#include "sparql/plan/comparisons.h"
#include "sparql/plan/plan.h"

typedef struct {
    plan base;
    const access_path *access;
    index_order index;
    const key_range *ranges;
    size_t range_count;
    var_id second_order; /* Rows that agree on base.order ascend by this variable. */
    bool whole_keys;     /* Threads must not split the rows of one value of base.order. */
} scan_plan;

typedef struct {
    plan base;
    var_list variables;
    const term_id *cells; /* Row after row, with a cell for each variable. */
    size_t row_count;
    /* For each variable, how often its cell is that of the row before. NULL without cells. */
    const size_t *repeats;
} values_plan;

typedef struct {
    plan base;
    const access_path *access;  /* NULL for a remote SERVICE. */
    var_id counted_end, weight; /* Of a path; see matcher_setup. */
} lookup_plan;

typedef struct {
    plan base;
    /* The estimated distinct values of each possible variable; NULL if the left rows are unknown.
     */
    const double *distinct;
} argument_plan;

/* Joins its input with a path from `start`, whose value it loses. Rows that then agree may come
 * as one, whose `weight` is the number of rows that it stands for. */
typedef struct {
    plan base;
    const access_path *access;
    var_id start, end;
    var_id weight;          /* VAR_NONE if duplicates do not matter. */
    var_list input_weights; /* An input row stands for the product of those that it binds. */
    var_list unread;        /* Lost with `start`. All are bound, and come out as arbitrary terms. */
} multi_source_plan;

typedef enum { JOIN_INNER, JOIN_OPTIONAL, JOIN_SEMI, JOIN_ANTI, JOIN_MINUS, JOIN_MARK } join_kind;

typedef enum {
    /* These methods run the right side as a plan. */
    METHOD_NESTED_LOOP,
    METHOD_HASH,
    METHOD_MERGE,
    METHOD_INTERSECT, /* Several right sides, each a scan of a left variable and `variable`. */
    METHOD_APPLY,     /* The right side starts from the left batch. */
    /* These methods find the right rows themselves, so their right side is a LOOKUP. */
    METHOD_INDEX,
    METHOD_EXPAND,
    METHOD_PATH,
    METHOD_FUNCTION,
    METHOD_SERVICE,
    METHOD_PER_ROW,
} join_method;

/* The first input is the left side, which streams through the join. */
typedef struct {
    plan base;
    join_kind kind;
    join_method method;
    condition_list conditions;
    var_id variable; /* The variable that a mark join or an intersection binds. */

    /* Filled in by plan_finish. */
    var_list keys;   /* The shared variables that the method matches. */
    var_list checks; /* The other shared variables, which the join operator compares. */
    const alternatives *comparisons; /* What a hash join searches by besides its keys, or NULL. */
    var_list memo_keys;              /* The left variables on which an existence test depends. */
    bool counts_only; /* The consumer needs only the number of rows, in batches of any size. */
} join_plan;

typedef struct {
    plan base;
    condition_list conditions;
} filter_plan;

typedef struct {
    plan base;
    var_id variable;
    const expr *expression;
    bool interns; /* The values will be compared or kept, so they need lasting ids. */
} extend_plan;

typedef struct {
    plan base;
    const order_condition *keys; /* Without keys, rows are sorted by the id of base.order. */
    size_t key_count;
    uint64_t limit; /* Only this many rows are wanted; NO_LIMIT for all. */
} sort_plan;

typedef struct {
    plan base;
    uint64_t offset, limit;
} slice_plan;

/* as_scan(node) and the like cast a node to its kind's struct. Like strchr, they drop a const. */
#define PLAN_CAST(name, KIND)                                                                      \
    static inline name##_plan *as_##name(const plan *node)                                         \
    {                                                                                              \
        assert(node->kind == (KIND));                                                              \
        return (name##_plan *)node;                                                                \
    }
PLAN_CAST(scan, PLAN_SCAN)
PLAN_CAST(values, PLAN_VALUES)
PLAN_CAST(lookup, PLAN_LOOKUP)
PLAN_CAST(join, PLAN_JOIN)
PLAN_CAST(multi_source, PLAN_MULTI_SOURCE)
PLAN_CAST(filter, PLAN_FILTER)
PLAN_CAST(extend, PLAN_EXTEND)
PLAN_CAST(sort, PLAN_SORT)
PLAN_CAST(slice, PLAN_SLICE)

static inline bool
plan_is_join_by(const plan *node, join_method method)
{
    return node->kind == PLAN_JOIN && as_join(node)->method == method;
}

static inline bool
plan_has_lookup(const plan *node)
{
    return node->kind == PLAN_JOIN && as_join(node)->method >= METHOD_INDEX;
}

/* The variable whose value a mark join gives in place of a truth value, or VAR_NONE. */
static inline var_id
join_witness(const join_plan *join)
{
    return join->kind == JOIN_MARK ? join->base.source->witness : VAR_NONE;
}

/* Whether the join may give one summary for many partners; see sparql/exec/join/summaries.h. */
static inline bool
join_summarizes(const join_plan *join)
{
    return join->comparisons && join->comparisons->are_complete && join->base.source &&
           join->base.source->combines_partials;
}

/* Whether the node is a join whose right side is a pipeline that every thread runs for itself. */
static inline bool
plan_streams_right_side(const plan *node)
{
    return plan_is_join_by(node, METHOD_MERGE) || plan_is_join_by(node, METHOD_APPLY);
}

/* The variable by which the ARGUMENTs in the right side of an APPLY join number the left rows. */
var_id plan_row_number(const plan *right_side);
/* The first of those ARGUMENTs. */
const plan *plan_argument_of(const plan *right_side);

/* What a consumer asks of its input. */
typedef struct {
    var_list columns;
    var_list compared; /* Variables whose ids must be interned. */
    bool all_kept;     /* Rows outlive their batch, so all ids must be interned. */
    bool order;        /* The consumer relies on the order of the rows. */
    bool count_only;   /* The consumer only counts the rows. */
} demand;

/* Every function may be NULL. The defaults suit a blocking operator that passes its input's
 * variables on, and reads none of them. */
typedef struct {
    const char *name;
    size_t size;                      /* Of the kind's struct. */
    const struct op_class *execution; /* How the executor runs it. */

    /* Whether the node needs no rows but those passing through it. Each thread of a parallel
     * pipeline then has a copy of it. */
    bool (*is_streaming)(const plan *node);
    /* Corrects `certain` and `possible`. They start as those of the first input, or of a leaf's
     * source. */
    void (*derive_variables)(arena *a, plan *node);
    /* Chooses which pipelines below the node run in parallel; see parallelize.h. */
    void (*parallelize)(const plan_settings *settings, plan *node, bool repeatable);
    /* Calls plan_demand on each input, in order. */
    void (*pass_demand)(arena *a, plan *node, demand wanted, finished_plan *out);
    /* For EXPLAIN: a name that depends on the node, and the details that follow the name. */
    void (*put_name)(buffer *out, const plan *node);
    void (*describe)(const printer *p, const plan *node);
} plan_class;

#define X(KIND, definition) extern const plan_class definition;
PLAN_KINDS(X)
#undef X

const plan_class *plan_class_of(const plan *node);
bool plan_is_streaming(const plan *node);
/* How many of a streaming node's inputs, from the first, belong to its pipeline. */
size_t plan_streamed_inputs(const plan *node);

/* For use in a plan_class. */

bool plan_always_streams(const plan *node);
/* Takes the variables from the node's source, for an operator that hides those of its input. */
void plan_variables_of_source(arena *a, plan *node);
/* Chooses the node's columns, and passes the demand on to its inputs. */
void plan_demand(arena *a, plan *node, demand wanted, finished_plan *out);

/* The scan by whose keys threads can divide the rows of a pipeline's source, or NULL. */
static inline const scan_plan *
plan_divisible_scan(const plan *source)
{
    if (source->kind == PLAN_COUNT && source->order)
        return as_scan(source->inputs[0]);
    return source->kind == PLAN_SCAN ? as_scan(source) : NULL;
}

#endif
