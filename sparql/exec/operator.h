/* Operators: the running state of plan nodes. A consumer pulls batches from its inputs.
 *
 *  1. A batch lasts until the next call on the operator that returned it, and is never written to
 *     by anyone else, so operators pass columns on without copying them.
 *  2. A batch may be empty. An operator does a bounded amount of work for each, which is how time
 *     limits reach every pipeline.
 *  3. An operator belongs to one thread. A parallel pipeline has a copy for each worker, and the
 *     copies share only what workers.c has prepared in the node states.
 *  4. Above an ARGUMENT, TRIVET_DONE ends one left batch, and the next call starts on the next. */
#ifndef SPARQL_EXEC_OPERATOR_H
#define SPARQL_EXEC_OPERATOR_H

#include "sparql/exec/expr/evaluate.h"
#include "sparql/exec/matcher.h"
#include "sparql/plan/operators.h"

/* Loops may write this far past the end of a batch's arrays. */
#define BATCH_SLACK 8

/* The state that all threads running one plan node share. */
typedef struct {
    struct morsels *morsels;
    struct shared_source *shared_source;
    struct join_table *table; /* Of the node's rows. */
    atomic_uint_fast64_t rows, nanoseconds, probes, blocks, edges, comparisons, steps;
} node_state;

typedef struct execution {
    const struct execution *outermost; /* Itself, unless it is nested in another. */
    eval_settings settings;
    const request *request;
    variable_pool variables;
    size_t binding_count;
    var_list parameters;               /* The variables that the user or a LATERAL bound. */
    const inline_data *parameter_rows; /* For the VALUES of a prepared plan. */
    dataset dataset;
    expr_context expressions;
    const adjacency_view *arrays;
    path_indexes *path_indexes;
    shared_values *shared_values;
    size_t batch_size;
    node_state *nodes; /* By plan number. */
} execution;

/* The constant that stands for a variable, or NULL. */
static inline const term *
execution_binding(const execution *run, var_id variable)
{
    const term *const *bindings = run->settings.bindings;
    return bindings && variable < run->binding_count ? bindings[variable] : NULL;
}

/* The left batch of an APPLY join. */
typedef struct {
    const batch *rows;
    var_list layout;
    uint64_t generation;
    const bool *settled; /* As in `matches`. */
} apply_argument;

/* What an operator inherits from the operator above it. */
typedef struct {
    execution *run;
    bool shares_source; /* Its source is divided among the threads of a parallel pipeline. */
    const apply_argument *argument;
} op_context;

typedef struct op op;

typedef struct {
    trivet_status (*next)(op *self, const batch **out, trivet_error *err);
    /* A hint that rows whose ordering variable is below `least` are not wanted. May be NULL. */
    trivet_status (*seek)(op *self, term_id least, trivet_error *err);
    void (*close)(op *self); /* Frees what the arena does not own. May be NULL. */
} op_methods;

struct op {
    const op_methods *methods;
    const plan *plan;
    op_context context;
    execution *run;
    arena arena;
    op *input;    /* Closed with the operator. */
    batch output; /* Has a pointer for each of the plan's columns. */
    work_counters work;
};

trivet_status op_open(op_context context, const plan *node, op **out, trivet_error *err);
trivet_status op_next(op *self, const batch **out, trivet_error *err);
trivet_status op_seek(op *self, term_id least, trivet_error *err);
void op_close(op *self);

/* For the operators themselves. */

typedef struct op_class {
    size_t size; /* Of the struct, which starts with an op and is zeroed. */
    trivet_status (*open)(op *self, trivet_error *err);
    op_methods methods;
} op_class;

/* Takes the place of a source that the workers of a pipeline share; see workers.c. */
extern const op_class shared_source_class;

/* Opens the first input, with the same context. */
trivet_status op_open_input(op *self, trivet_error *err);
/* The seek method of an operator that keeps its input's order. */
trivet_status op_seek_input(op *self, term_id least, trivet_error *err);
/* These allocate in the operator's arena; op_open checks it for failures. */
term_id *op_new_column(op *self);
term_id **op_new_columns(op *self, size_t count);
uint32_t *op_new_indexes(op *self);
/* For each wanted variable, its column in the layout (a set) or NO_COLUMN. */
size_t *op_map_columns(op *self, var_list wanted, var_list layout);
/* Compiles one program that tests all the conditions. */
trivet_status op_compile_conditions(op *self, condition_list conditions, var_list layout,
                                    expr_program **out, trivet_error *err);
trivet_status op_memory_status(const op *self, trivet_error *err);

size_t column_in_set(var_list layout, var_id variable);
/* The batch's column, or for NO_COLUMN one of unbound values. */
term_id *batch_column(const batch *rows, size_t column);
void batch_pick(const batch *rows, const size_t *map, size_t count, term_id **out);

/* A batch that only counts rows may have any number of them, at no further cost. */
static inline size_t
batch_steps(size_t rows)
{
    return MIN(rows, BATCH_MAX);
}

/* `to` may be `from` if the rows ascend. */
static inline void
column_gather(term_id *to, const term_id *from, const uint32_t *rows, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[rows[i]];
}

#endif
