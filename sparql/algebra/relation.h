/* The algebra as the rewrites leave it and the planner takes it.
 *
 * It is smaller than the specification's. GRAPH has moved into the patterns, FILTER has become the
 * conditions of a join, and EXISTS a kind of join. Projection is gone: what a sub-select hides has
 * variables of its own, and the planner drops every column that nothing reads. */
#ifndef SPARQL_ALGEBRA_RELATION_H
#define SPARQL_ALGEBRA_RELATION_H

#include "sparql/algebra/function_registry.h"
#include "sparql/algebra/var_set.h"

/* One conjunct of a filter; free of EXISTS. */
typedef struct {
    expr *test;
    var_list variables;
    bool is_volatile;
    bool rechecks_index; /* The rows are an index's candidates for this test, so many pass. */
    /* If not 0, it keeps only a row's nearest partners, which are this share of a join's pairs. */
    double share_of_nearest;
} condition;

typedef struct {
    const condition **items;
    size_t count, capacity;
} condition_list;

typedef enum {
    /* Leaves. */
    REL_PATTERN,  /* pattern; without a graph, of the default graph. */
    REL_PATH,     /* path (a ?, * or +) between the ends of pattern. */
    REL_GRAPHS,   /* Each named graph, as pattern's graph and as its subject if it has one. */
    REL_VALUES,   /* values */
    REL_SERVICE,  /* source */
    REL_FUNCTION, /* call, in pattern's graph. */
    REL_PER_ROW,  /* source, in pattern's graph, planned anew for each left row with the
                     `required` variables as constants. `variables` is all that it mentions. */
    REL_ARGUMENT, /* The left rows of the step in whose right side it is, numbered by
                     `variable`. */

    REL_JOIN, /* Any number of inputs, and conditions. */
    REL_UNION,

    /* A "step" handles each row of inputs[0] on its own. Every step but EXTEND pairs that row with
     * the compatible rows of inputs[1] that meet the conditions. */
    REL_OPTIONAL,
    REL_LATERAL, /* An inner join whose right side is a PER_ROW. */
    REL_SEMI_JOIN,
    REL_ANTI_JOIN, /* Has `variables` if it stands for a MINUS. */
    REL_MINUS,     /* An anti-join in which a pair must share one of `variables`. */
    REL_MARK_JOIN, /* Binds `variable` to whether there is a pair; but see `witness`. */
    REL_EXTEND,    /* expression AS variable */

    /* These operators depend on their input as a whole. */
    REL_GROUP,    /* By `variables`. */
    REL_DISTINCT, /* On `variables`. */
    REL_ORDER,    /* Only the first `limit` rows are wanted. */
    REL_SLICE,    /* Of the rows of each value of `variables`, separately. */
} relation_kind;

typedef struct relation {
    relation_kind kind;
    struct relation **inputs;
    size_t count;
    condition_list conditions;
    var_id variable;
    var_list variables;
    /* May be set on a MARK_JOIN, to a variable of its right side. `variable` then gets that one's
     * value in the first pair that is found, and is unbound if there is none. */
    var_id witness;
    uint64_t offset, limit;
    union {
        struct {
            quad_pattern pattern;
            const path *path;
            const algebra *source;
            table_call *call;
            /* May be set on a PER_ROW: its rows for all values of the required variables, with
             * those as columns. The planner takes the cheaper. */
            struct relation *all_at_once;
            /* Of a PER_ROW: the constants count as the rewriter's `parameters`. */
            bool binds_parameters;
            bool ends_differ; /* Of a PATH: it leaves out the rows whose two ends are one term. */
        };
        struct {
            inline_data values;
            bool values_are_a_set; /* Repeated rows count once. */
        };
        expr *expression;
        struct {
            aggregate *aggregates;
            size_t aggregate_count;
            var_list visible; /* What COUNT(DISTINCT *) compares. */
            bool has_keys;    /* Else an empty input gives one group. */
        };
        struct {
            order_condition *order;
            size_t order_count;
        };
    };

    /* Derived by relation_refresh, or given for a leaf. */
    var_list certain;  /* Bound in every solution. */
    var_list possible; /* Bound in some. */
    var_list required; /* Whatever this is joined with must bind these first. */
    bool correlated;   /* Its rows come from an ARGUMENT. */
    bool is_volatile;
    unsigned height; /* 0 for a leaf. */

    /* Set on a join or a step if only the distinct values of the `needed` variables matter to its
     * consumer. */
    bool ignores_duplicates;
    bool counts_duplicates; /* The same, but for how many rows have each of those values. */
    var_list needed;
    /* Set on a GROUP that combines partial aggregates, and on each OPTIONAL below it whose right
     * side makes them. Nothing above such a step reads anything else of that side. */
    bool combines_partials;

    struct relation_plans *plans; /* The planner's memo. */
} relation;

static inline bool
relation_is_leaf(const relation *r)
{
    return r->kind < REL_JOIN;
}

static inline bool
relation_is_step(const relation *r)
{
    return r->kind >= REL_OPTIONAL && r->kind <= REL_EXTEND;
}

/* Whether it is a step, or a join that only filters its one input. */
static inline bool
relation_is_step_or_filter(const relation *r)
{
    return relation_is_step(r) || (r->kind == REL_JOIN && r->count == 1);
}

/* Whether the step only asks if a left row has a partner. */
static inline bool
relation_tests_existence(const relation *r)
{
    return r->kind >= REL_SEMI_JOIN && r->kind <= REL_MARK_JOIN;
}

static inline bool
relation_negates(const relation *r)
{
    return r->kind == REL_ANTI_JOIN || r->kind == REL_MINUS;
}

/* Constructors return NULL without memory, and when given a NULL relation. */

/* Copies the model, gives it the inputs (whose array is copied too), and refreshes it. The
 * copy has no plans. That of a step or a filter loses the marks about duplicates. */
relation *relation_new(arena *a, relation model, relation *const *inputs, size_t count);
relation *relation_join(arena *a, relation *left, relation *right);
/* Makes a step that has a right side. */
relation *relation_pair(arena *a, relation model, relation *left, relation *right);
/* A copy of a node that has one or two inputs, over another first input. */
relation *relation_over(arena *a, const relation *node, relation *input);
relation *relation_filter(arena *a, relation *input, condition_list conditions);
/* A VALUES of one variable. The cells are not copied. */
relation *relation_of_terms(arena *a, var_id variable, const term **cells, size_t count);

/* Derives the node's sets from those of its inputs. */
void relation_refresh(arena *a, relation *r);
/* The variables that a node reads or binds itself, and does not just pass on from its first
 * input. */
var_list relation_mentions(arena *a, const relation *r);
/* The variables whose values a step may change. None for a filter. */
var_list relation_assigned(arena *a, const relation *step);

/* Whether it is sure to give the same rows each time that a query evaluates it. */
bool relation_is_repeatable(const relation *r);

/* Whether a group's results depend only on its distinct rows and, for those aggregates that pass
 * aggregate_counts_rows, on how often each comes. */
bool relation_only_counts_duplicates(const relation *group);
bool aggregate_counts_rows(const aggregate *each);
bool aggregate_ignores_duplicates(const aggregate *each);

const condition *condition_new(arena *a, expr *test);
/* Does nothing if `c` is NULL or memory runs out. The arena records the failure. */
void condition_list_add(arena *a, condition_list *list, const condition *c);
var_list condition_list_variables(arena *a, condition_list list);

#endif
