/* From the parser's algebra to the relations that the planner takes. Needs no store. */
#ifndef SPARQL_ALGEBRA_REWRITE_H
#define SPARQL_ALGEBRA_REWRITE_H

#include "sparql/algebra/relation.h"
#include "sparql/algebra/request.h"

/* A request's variables, and those that rewrites and plans add. */
typedef struct {
    variable_table table;
    size_t capacity; /* 0 while the items are still the request's. */
} variable_pool;

/* A new hidden variable; VAR_NONE without memory. */
var_id variable_pool_add(variable_pool *pool, arena *a, const char *role);

typedef struct {
    arena *arena;
    variable_pool *variables;
    const function_registry *functions;
    const term *const *bindings; /* By var_id: variables to be taken as constants. May be NULL. */
    size_t binding_count;
    var_list parameters; /* Those of them that the user or a LATERAL bound, but not an EXISTS. */
    var_list user_bound; /* Those that the user bound, which are the same for every row. */
    bool optimize;
    bool no_rules; /* A predicate that has a rule matches only its triples. */

    /* Evaluates a constant expression, which only the executor can do. Leaves *out NULL for an
     * expression error. */
    trivet_status (*evaluate)(void *context, const expr *constant, const term **out,
                              trivet_error *err);
    void *context;

    /* The state of the passes. */
    bool has_calls; /* A table function has been translated. */
    trivet_status status;
    trivet_error *err;
    size_t moves_left; /* Bounds optional work, so that huge queries stay cheap. */
} rewriter;

/* `graph` is the active graph: empty for the default graph. */
trivet_status rewrite_pattern(rewriter *w, const algebra *pattern, slot graph, relation **out,
                              trivet_error *err);

#endif
