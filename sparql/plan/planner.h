/* What the planner's files share.
 *
 * The search is System R's: for each relation, and for each connected subset of a join's inputs,
 * keep the cheapest plan for each order in which its rows can come. Candidates are built on the
 * stack and copied to the arena only if they win.
 *
 * A failure is recorded in the planner and stops the search, which then returns no plans. */
#ifndef SPARQL_PLAN_PLANNER_H
#define SPARQL_PLAN_PLANNER_H

#include <math.h>

#include "base/hash.h"
#include "sparql/plan/costs.h"
#include "sparql/plan/operators.h"

typedef struct {
    const plan_settings *settings;
    arena *arena;
    trivet_status status;
    trivet_error *err;
    unsigned applies_left;     /* Nested APPLY joins multiply the search. */
    uint64_t random_state;     /* 0 unless plans are being shuffled. */
    unsigned regroupings_left; /* Eager groupings nest, and multiply the search too. */
    unsigned reorderings_left; /* So do the ways to move a series of steps. */
    const plan *left_of_step;  /* What the ARGUMENTs in the relation at hand stand for. */
    unsigned negations;        /* How many negations the relation at hand is on the left of. */
} planner;

static inline bool
planner_ok(const planner *p)
{
    return p->status == TRIVET_OK && !p->arena->failed;
}

/* Records the status, and tells whether all is still well. */
static inline bool
planner_check(planner *p, trivet_status status)
{
    if (p->status == TRIVET_OK)
        p->status = status;
    return planner_ok(p);
}

/* A random number from 1 while plans are being shuffled, and otherwise 0. */
static inline uint64_t
planner_random(planner *p, uint64_t most)
{
    return p->random_state ? (p->random_state = hash_word(p->random_state, 1) | 1) / 2 % most + 1
                           : 0;
}

/* choices.c */

#define MAX_CHOICES 5

typedef struct {
    plan *items[MAX_CHOICES];
    unsigned count;
    double fraction; /* The share of the rows that will be pulled; 0 stands for all. */
} choices;

/* The residual work above a candidate: a filter, and then perhaps a DISTINCT. */
typedef struct {
    condition_list conditions;
    double rows;              /* The rows that pass the conditions. */
    const relation *distinct; /* If set, duplicates are removed, leaving `distinct_rows`. */
    double distinct_rows;
} residual;

double choices_expected_cost(const choices *set, const plan *candidate);
bool choices_is_better(const choices *set, const plan *a, const plan *b);
plan *choices_best(const choices *set);
/* Puts the residual work above the candidate, and keeps a copy of the result unless the set has a
 * plan that is as good. The candidate and its array of inputs may be on the stack. `rest` may be
 * NULL. */
void choices_offer(planner *p, choices *set, plan *candidate, const residual *rest);
/* Copies the conditions to the arena, the cheap ones first. */
condition_list plan_keep_conditions(planner *p, condition_list conditions);
/* Copies a node, which is the start of its kind's struct, and its array of inputs to the arena. */
plan *plan_keep(planner *p, const plan *model);
/* A streaming operator over *input that keeps its order and costs `per_row` for each input row. */
plan plan_over(plan_kind kind, plan **input, double per_row);

/* access.c */

/* Announces the blocks that resolving the patterns among these relations will read. */
void access_prefetch(planner *p, relation *const *relations, size_t count);
access_path *access_resolve(planner *p, const relation *leaf);
/* The pattern that a scan or a lookup reads; NULL for any other node. */
const access_path *access_of(const plan *node);
/* The position that holds a variable, or QUAD_WIDTH. */
unsigned access_position(const access_path *access, var_id variable);
/* Offers a scan in each order that suits, with index ranges for the conditions that allow it. */
void access_offer_scans(planner *p, choices *out, const access_path *access, const residual *rest);
/* The share of the rows that pass the conditions which are index ranges; marks those in `used`. */
double access_range_selectivity(planner *p, const access_path *access, condition_list conditions,
                                bool *used);
/* Plans VALUES, or the list of named graphs. access_unit plans the one empty solution. */
plan *access_values(planner *p, const relation *leaf);
plan *access_unit(planner *p);

/* estimate.c */

double estimate_selectivity(const expr *test);
/* The same for a test on the pairs of a join. `distinct` gives a variable's distinct values. */
double estimate_pair_selectivity(const condition *c, double (*distinct)(const void *, var_id),
                                 const void *context);
double estimate_expr_cost(const expr *e);
double estimate_conditions_cost(condition_list conditions);
double estimate_distinct(const plan *node, var_id variable);
/* Whether one of the variables is the graph of a pattern in the plan. */
bool plan_has_graph_among(const plan *node, var_list variables);
/* The share of the rows that leave the variable unbound, as far as UNDEFs in VALUES show it. */
double estimate_unbound_share(const plan *node, var_id variable);
/* What a table function expects for each left row that binds the given variables. */
table_estimate estimate_call(planner *p, const table_call *call, var_list bound);

/* path_pushdown.c */

static inline bool
path_is_plain_closure(const path *route)
{
    return route->kind == PATH_ONE_OR_MORE && route->parts[0]->kind == PATH_LINK;
}

/* The distinct values of one end of a path between two variables, with their graphs. */
relation *path_end_values(planner *p, relation *route, var_id start);
/* A relation with the same rows, in which the conditions of a join, or a step that drops rows, test
 * a path's starts before the path is searched. NULL if there is none. */
relation *test_starts_first(planner *p, relation *step);

/* sample.c */

#define SAMPLE_SIZE 32

typedef struct {
    term_id values[SAMPLE_SIZE];
    size_t count;
} sample;

/* A variable's values in evenly spaced rows of a scan or VALUES; none for other plans. */
sample sample_values(planner *p, const plan *node, var_id variable);
/* The subjects, or the objects, of up to `size` evenly spaced quads of a predicate that has so
 * many. */
sample sample_ends(planner *p, term_id predicate, unsigned end, double quads, size_t size);
/* The mean number of the pattern's rows in which the variable has a sampled value. Those of
 * the conditions that are index ranges are applied. */
double sample_matches(planner *p, const sample *values, const access_path *access, var_id variable,
                      condition_list conditions);

/* join_methods.c */

typedef struct {
    join_kind kind;
    const relation *step; /* NULL for an inner join. */
    var_list left_certain, left_possible;
    var_list keys;      /* Both sides always bind them. */
    var_list loose;     /* The other shared variables. */
    unsigned compared;  /* The kinds of comparison that a hash join could search by. */
    double selectivity; /* The share of the pairs that meet the conditions of a step. */
    bool summarizes;    /* A hash join could give one summary for many partners. */
    /* If not 0, a path's rows can be merged (see path_counts.c), and it then costs at most this
     * many searches of all its edges. */
    double searches;
    double pairs, rows; /* The pairs that the method finds, and the join's rows. */
} join_facts;

/* Offers the joins that run a plan of the right side on its own: nested-loop, hash and merge. */
void offer_independent_joins(planner *p, choices *out, const join_facts *facts, const choices *left,
                             const choices *right, const residual *rest);
/* Offers the dependent joins, which use each left row to find its partners in the relation
 * `right`. */
void offer_dependent_joins(planner *p, choices *out, const join_facts *facts, const choices *left,
                           relation *right, const residual *rest);
/* Offers an APPLY join with a right side that starts from an ARGUMENT, unless that is NULL. */
void offer_apply(planner *p, choices *out, const join_facts *facts, plan *left, plan *seeded,
                 const residual *rest);
/* Offers a multiway intersection, which binds `variable` to the values that all the patterns allow.
 * Each pattern has one other variable, which the left side binds. */
void offer_intersection(planner *p, choices *out, const choices *left,
                        const access_path *const *patterns, size_t count, var_id variable,
                        double rows, const residual *rest);

/* path_estimate.c */

/* Sets the rows, distinct values and edges of a path. */
void estimate_path(planner *p, access_path *access);
/* What joining a path costs for each left row, if the rows bind the positions in the mask. */
double estimate_path_cost(const planner *p, const access_path *access, unsigned bound,
                          double left_rows, const join_facts *facts);

/* join_order.c */

/* `seed` is an ARGUMENT plan to start from, or NULL. */
choices plan_join(planner *p, const relation *join, plan *seed, double goal);

/* planner.c */

/* Plans a relation on its own. The result is memoized, so only the first call's goal counts. */
const choices *plan_relation(planner *p, relation *r, double goal);
/* Plans the right side of an APPLY join. Returns NULL if that is not possible, or cannot pay. */
plan *plan_applied(planner *p, relation *r, const join_facts *facts, const plan *left);
/* An ARGUMENT that stands for the rows of `origin` or, if that is NULL, for a typical batch. */
plan *plan_argument(planner *p, const relation *argument, const plan *origin);
const access_path *plan_access(planner *p, relation *leaf);
/* Gives the leaf the estimates of distinct values that another has. Accepts NULL. */
void plan_copy_distinct(planner *p, relation *leaf, const access_path *from);

/* step_pushdown.c */

/* Whether the plan has many more rows than anything that it reads. */
bool plan_multiplies_rows(planner *p, const plan *node);
/* Offers an APPLY join that tests a step's conditions inside the join on its right side. */
void offer_conditions_inside(planner *p, choices *out, join_facts facts, plan *left,
                             const plan *right);
/* A relation with the rows of a semi-join, whose right side is one more input of the join on its
 * left. NULL if there is none, or if `left`, a plan of that join, is small as it is. */
relation *exists_within_join(planner *p, const relation *step, const plan *left);

/* index_candidates.c */

/* Offers the plans of a join that find the candidates for its conditions in an index. `seed` is as
 * for plan_join. */
void offer_index_candidates(planner *p, choices *out, const relation *join, plan *seed,
                            double goal);

/* eager_grouping.c */

/* An equivalent of a GROUP or DISTINCT, in whose input some parts are grouped before they are
 * joined; NULL if there is none. `original` is a plan of the input as it stands. */
relation *plan_group_eagerly(planner *p, const relation *r, const plan *original);

/* partial_aggregates.c */

/* An equivalent of a GROUP, in which the partners of a join are aggregated before it; NULL if there
 * is none. `original` is a plan of the input as it stands. */
relation *plan_partial_aggregates(planner *p, const relation *r, const plan *original);

/* nearest_partners.c */

/* These give an equivalent in which a join by an inequality keeps only each row's nearest partners,
 * or NULL. The plan is that of the first input as it stands. For a slice, the result is its input.
 */
relation *nearest_for_not_exists(planner *p, const relation *step, const plan *left);
relation *nearest_for_slice(planner *p, const relation *slice, const plan *input);
relation *nearest_for_group(planner *p, const relation *group, const plan *input);

/* unique_rows.c */

/* True only if no two rows of the relation agree on these variables. */
bool rows_are_unique(planner *p, relation *r, var_list variables);

/* modifiers.c */

choices plan_modifier(planner *p, relation *r, double goal);
double estimate_groups(const plan *input, var_list keys);
/* A GROUP or DISTINCT over *input. */
plan plan_grouping_over(const relation *r, plan **input, double groups);
/* A GROUP or DISTINCT inside the right side of an APPLY join. The left row's number becomes a
 * key. */
plan *plan_seeded_grouping(planner *p, const relation *r, plan *input, const plan *seed);

#endif
