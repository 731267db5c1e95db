/* The function registry: everything that a query can call by IRI.
 *
 * An implementation is an array of function_definition, usually in sparql/functions/, and one line
 * in the list in api/functions.c. A request is parsed with a registry and keeps it, so the
 * definitions must outlive the request and never change. The parser, the planner and the executor
 * know this interface, and no function by name. A definition is of one of three kinds.
 *
 * A scalar function, `<iri>(?a, ?b)`, is an expr_function; sparql/exec/expr/function.h has the
 * helpers to write one. It returns ID_NONE for an expression error. Unless it is declared volatile,
 * equal arguments must give equal results, because calls are folded, memoized and moved.
 *
 * An aggregate, `<iri>(?a)` or `<iri>(DISTINCT ?a)`, is an aggregate_methods; see
 * sparql/exec/expr/aggregator.h. The engine applies DISTINCT. Each thread has states of its own,
 * which are merged, so the result should not depend on how the rows were divided.
 *
 * A table function stands for a set of solutions, which is joined with the rest of its group. It is
 * written as a predicate, with a term, a variable or a list of those on either side, or as a
 * SERVICE, whose group it reads for itself:
 *
 *     (?s ?score) <iri> ("word" 10)        SERVICE <iri> { ... }
 *
 *  1. `bind` runs when the query is rewritten. It checks the arguments, and declares the inputs,
 *     which the rest of the query must bind first, and the outputs, which the function binds.
 *  2. `estimate` tells the planner what a call costs. It is called many times, so it must be quick.
 *  3. `open` gives a matcher (sparql/exec/matcher.h), which turns each batch of left rows into
 *     batches of matches. Each thread opens its own, so the call's state is read-only by then.
 *
 * The solutions may depend only on the inputs, the snapshot and the active graph. The planner is
 * free to bind outputs beforehand too. A function may use those values to do less work, or ignore
 * them, because the join drops every match that contradicts its left row. A left row in which an
 * input is unbound has no matches. The ids of matches must be interned (query_terms_intern). Memory
 * is charged to the query's budget, and a long loop checks the query's watch. */
#ifndef SPARQL_ALGEBRA_FUNCTION_REGISTRY_H
#define SPARQL_ALGEBRA_FUNCTION_REGISTRY_H

#include <pthread.h>

#include "sparql/algebra/algebra.h"
#include "store/store.h"

/* The executor defines these. */
struct aggregate_methods;
struct expr_function;
struct matcher;
struct matcher_setup;

/* Table functions */

/* One side of a predicate: a single term or variable, or the members of a list. */
typedef struct {
    const slot *items;
    size_t count;
    bool is_list;
} call_arguments;

/* One use of a table function in a query. */
typedef struct {
    const struct function_definition *function;
    const algebra *group;           /* The group of a SERVICE; NULL for a predicate. */
    call_arguments subject, object; /* The arguments of a predicate. */
    /* The variables that the query gives to the call: mainly those that its text may bind first.
     * Other engines run a group in that order, and the meaning of some functions depends on it. Set
     * after `bind`. */
    var_list given;
    /* If set, the query keeps only so many solutions, with the greatest values of this output. The
     * function may leave out the others. Set after `bind`. */
    var_id greatest;
    uint64_t greatest_count;
    const void *state; /* What `bind` keeps for `estimate` and `open`. */
} table_call;

/* Whether the argument is a constant, or is a given variable. */
bool table_call_is_given(const table_call *call, slot argument);

/* Collects what `bind` declares. Inputs are declared before outputs. */
typedef struct table_binder table_binder;

/* The argument's constant, or the term that the user has bound it to; otherwise NULL. */
const term *table_binder_constant(const table_binder *binder, slot argument);
void table_bind_input(table_binder *binder, slot argument);
/* Returns the variable under which matches carry this output. If the argument is a constant, or a
 * variable that was declared before, the result is a new variable, and the engine compares the two.
 * `always_bound` promises that no match leaves the output unbound. */
var_id table_bind_output(table_binder *binder, slot argument, bool always_bound);

/* For one left row. The cost is in nanoseconds, as in sparql/plan/costs.h. */
typedef struct {
    double rows, cost;
} table_estimate;

typedef struct {
    const char *text;
    term property;
} name_suffix;

/* A SERVICE that annotates adds values to the rows of its group, and drops none. Its own group is a
 * list of triples. Those about `settings` go to every call, and each other one is an optional call
 * of its own: `bind` sees the settings and then that triple. If there is no other one, a variable
 * such as ?xLabel, whose name is another's with a suffix, stands for `?x property ?xLabel`.
 * Under GRAPH ?g, the graph is one more input. */
typedef struct {
    term settings;
    const name_suffix *suffixes; /* Ends with a zeroed one. */
} annotation_rules;

typedef struct {
    const char *name; /* For plans and messages. */
    bool is_service;  /* It is written as a SERVICE, and not as a predicate. */
    /* It reads the active graph, which its matcher_setup then describes. Under GRAPH ?g, every
     * match must bind the setup's graph variable. */
    bool reads_graph;
    const annotation_rules *annotates; /* For a SERVICE; may be NULL. */
    bool uses_all_cores;               /* So the pipeline that calls it leaves them free. */

    /* The arena lasts as long as the query. */
    trivet_status (*bind)(table_call *call, table_binder *binder, arena *a, trivet_error *err);
    /* `bound` is the set of variables that left rows will bind. */
    trivet_status (*estimate)(const table_call *call, txn *snapshot, var_list bound,
                              table_estimate *out, trivet_error *err);
    /* Sets *out as soon as there is something to close, even if it then fails. */
    trivet_status (*open)(const table_call *call, const struct matcher_setup *setup,
                          struct matcher **out, trivet_error *err);
} table_function;

/* Filters that an index can serve */

typedef struct {
    const struct relation *join;
    const expr *test; /* One of the join's conditions. */
    var_id variable;  /* One of the test's, which the join binds to objects of triples. */
    txn *snapshot;
    arena *arena; /* Lasts as long as the query. */
} filter_site;

/* If an index can narrow down the variable's values, sets the `function`, `object` and `state` of a
 * call `?variable <function> (input...)`, which is not passed to `bind` and reads no graph. The
 * call must give once each stored term that may pass the test with those inputs. It may give others
 * too, because the test is still made. The planner uses it only where that costs less. */
typedef trivet_status (*filter_indexer)(const filter_site *site, table_call *out,
                                        trivet_error *err);

/* Predicates that are computed too */

/* Such a predicate links two nodes if a triple says so, or if the route leads from each to a value
 * and those two pass the test. Each pair comes once. */
typedef struct {
    const path *route;
    const struct function_definition
        *test; /* A scalar function; NULL if the predicate has no rule. */
} predicate_rule;

typedef predicate_rule (*rule_finder)(span predicate);

/* The registry */

/* One of `scalar`, `same_as`, `aggregate` and `table` is set, or else both `scalar` and `table`. */
typedef struct function_definition {
    span iri;
    const char *keyword; /* If set, an expression may also call it by this word, in any case. */
    const struct expr_function *scalar;
    size_t min_arguments, max_arguments; /* Of a scalar function; at most CALL_ARGS_MAX. */
    double cost;        /* Of a slow scalar function's call, in nanoseconds; else 0. */
    double selectivity; /* The share of its calls that are true, if that is known; else 0. */
    bool is_volatile;   /* A scalar function whose calls may all differ. */
    bool reads_clock;   /* One whose calls differ only from query to query, as those of NOW do. */
    expr_kind same_as;  /* SPARQL's own function, which the parser puts in its place. */
    const struct spatial_methods *spatial; /* See spatial_test.h; may be NULL. */
    const struct aggregate_methods *aggregate;
    const table_function *table;
    int variant; /* Tells apart the aggregates or table functions that share code. */
} function_definition;

/* Stands for a pattern inside a triple term, as `?term <function> (?s ?p ?o)` would. It is in no
 * registry, because it also finds the terms that no quad has any more. The executor defines it. */
extern const function_definition triple_term_function;

#define FUNCTION_IRI(literal) .iri = {"" literal, sizeof(literal) - 1}
#define END_OF_FUNCTIONS                                                                           \
    {                                                                                              \
        .iri.size = 0                                                                              \
    }

/* An IRI that starts with `written` also names the function that has `meant` in that place. */
typedef struct {
    span written, meant;
} namespace_alias;

#define ALIAS(from, to) .written = {"" from, sizeof(from) - 1}, .meant = {"" to, sizeof(to) - 1}

enum { FUNCTION_SLOTS = 2048 };

/* A hash table of a registry's definitions, which is filled on first use. Start with the mutex. */
typedef struct {
    pthread_mutex_t mutex;
    atomic_bool is_filled;
    const function_definition *slots[FUNCTION_SLOTS];
} function_table;

typedef struct function_registry {
    /* A list that ends with NULL, of arrays that each end with END_OF_FUNCTIONS. */
    const function_definition *const *modules;
    const struct function_registry *fallback; /* Searched next; may be NULL. */
    const namespace_alias *aliases;           /* Ends with a zeroed one; may be NULL. */
    const filter_indexer *indexers;           /* Ends with NULL; may be NULL. */
    rule_finder find_rule;                    /* May be NULL. */
    function_table *by_iri; /* Only if the modules never change. Else they are searched in turn. */
} function_registry;

/* Returns NULL for an unknown IRI. A NULL registry is an empty one. */
const function_definition *function_registry_find(const function_registry *registry, span iri);
/* Returns the table function that a predicate or a SERVICE names, or NULL. `name` may be NULL. */
const function_definition *function_registry_find_table(const function_registry *registry,
                                                        const term *name, bool is_service);
/* `predicate` may be NULL. */
predicate_rule function_registry_find_rule(const function_registry *registry,
                                           const term *predicate);
/* Those of the first registry in the chain that has any, or NULL. */
const filter_indexer *function_registry_indexers(const function_registry *registry);
const function_definition *function_registry_find_keyword(const function_registry *registry,
                                                          span word);
/* TRIVET_UNSUPPORTED unless the count lies between the definition's bounds. */
trivet_status function_check_argument_count(const function_definition *f, size_t count,
                                            trivet_error *err);
/* For an unknown IRI or keyword: the function that was most likely meant, among the table functions
 * or among the others. NULL if none is near. */
const function_definition *function_registry_suggest(const function_registry *registry, span name,
                                                     bool is_table);
/* What follows the last #, / or colon. */
span function_short_name(span iri);
/* The most edits by which a suggestion may differ from this short name. */
size_t suggestion_limit(span name);
/* Adds "; did you mean ...?" to the message, unless the function is NULL. */
void function_add_suggestion(const function_definition *meant, trivet_error *err);

#endif
