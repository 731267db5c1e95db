/* Rules, compiled from CONSTRUCT and ASK queries. The words are those of Datalog: a rule concludes
 * its head from its body, an atom is a triple pattern, and a fact is a triple. */
#ifndef REASONING_RULE_H
#define REASONING_RULE_H

#include "reasoning/fact_set.h"
#include "sparql/algebra/function_registry.h"
#include "sparql/algebra/request.h"

/* Only rules see the conclusions that have a predicate in this namespace. */
#define AUXILIARY_NS "urn:trivet-aux:"

enum { RULES_MAX = 4096, ATOMS_MAX = 64, RULE_TEXT_MAX = 4 << 20, REPRESENTATIVES_MAX = 8 };

typedef struct {
    const quad_pattern *pattern;
    term_id ids[GRAPH]; /* Of its constants; ID_NONE for a variable. */
    bool is_link; /* In the body of a transitive rule: it is one of the two that are chained. */
    bool is_in_axiom;
} atom;

typedef struct {
    atom *items;
    size_t count, capacity;
} atom_list;

/* An atom under a negation, an EXISTS or an OPTIONAL, where a new fact may cost the rule a
 * conclusion and a lost fact may gain it one. It shares with the rest of the body only the
 * variables that tie it to a solution. */
typedef struct {
    atom atom;
    algebra *context; /* The atoms that must match with it, or NULL. */
} guard;

/* A variable for which the least few of some equal names will do: one, and one
 * more for each term that it must differ from. */
typedef struct {
    var_id id;
    unsigned representatives;
} interchangeable;

/* One way to match a query's WHERE clause: a query with UNION has a rule for each branch. */
typedef struct {
    const char *name;
    const request *request;
    term_id number; /* From 1. */
    unsigned stratum;
    bool is_standard; /* It reads only the first stratum, whatever its atoms could match. */
    atom_list head;   /* Empty in a constraint, whose solutions are contradictions. */
    algebra *body;
    /* The body without its negations, and with OPTIONAL parts that may also be left out. More facts
     * only give it more solutions, and those include the body's. */
    algebra *monotone_body;
    atom_list required; /* Every solution matches these. */
    atom_list optional; /* Those of OPTIONAL parts. */
    guard *guards;
    size_t guard_count, guard_capacity;
    bool computes; /* It is recursive, and may conclude a term that no fact has. */

    /* Shapes that take less work. */
    bool is_conjunctive; /* Its body only joins atoms, which bind all of its head. */
    bool is_symmetric;   /* `?y p ?x` from `?x p ?y`, for a constant p. */
    bool is_transitive;  /* `?x p ?z` from `?x p ?y . ?y p ?z`, */
    algebra *condition;  /* if p meets this, which may be NULL. */
    var_id middle;       /* Its ?y. */
    /* If several atoms have variables as predicates, others may bind those without reading the
     * data, as `?p a owl:FunctionalProperty` does. These are the variables that they pass on. */
    var_list axiom_variables;
    /* If it moves one term of a fact along a transitive predicate, as from a class to those above.
     * Its own conclusions then lead to nothing new through that atom, so atom_rows leaves them out.
     */
    struct {
        const atom *moved;
        unsigned position;
    } inheritance;
    /* Its two atoms, if it copies facts along a symmetric and transitive predicate. */
    struct {
        const atom *link, *copied;
    } equivalence;
    /* If other rules copy every fact along a predicate, as those for owl:sameAs do. */
    struct {
        term_id link;
        interchangeable *variables;
        size_t count;
    } equality;
} rule;

typedef struct plan_cache plan_cache;

typedef struct {
    atomic_uint references;
    plan_cache *_Atomic plans; /* NULL while a reasoner has it. */
    arena arena;
    request **requests; /* One for each query. */
    size_t request_count, request_capacity;
    rule *rules;
    size_t count, capacity;
    unsigned strata;    /* Constraints have this number, which comes after those of the others. */
    fact_set auxiliary; /* The predicates in AUXILIARY_NS that a head has. */

    const char *sources;      /* Their names, with commas between. */
    bool all_graphs;          /* The premises are in any graph, and not just the default one. */
    uint64_t max_conclusions; /* 0: the default. */
} rule_set;

static inline var_id
atom_variable(const atom *a, unsigned at)
{
    return a->pattern->at[at].variable;
}

/* Where the variable first stands; GRAPH if it does not. */
static inline unsigned
atom_position(const atom *a, var_id variable)
{
    unsigned at = 0;
    while (at < GRAPH && atom_variable(a, at) != variable)
        at++;
    return at;
}

static inline bool
has_rule(const rule_set *set, unsigned stratum, bool with_guards)
{
    for (size_t i = 0; i < set->count; i++)
        if (set->rules[i].stratum == stratum && (!with_guards || set->rules[i].guard_count))
            return true;
    return false;
}

/* rule_file.c: adds the rules of a text. Errors have its name and a line. */
trivet_status rule_set_parse(rule_set *set, const char *name, span text,
                             const function_registry *functions, trivet_error *err);
/* The text of "rdfs" or "owl-rl"; for any other name, its data is NULL. */
span built_in_rules(const char *name);

/* compile.c: adds the rules of a query, which is changed and must outlive the set. */
trivet_status rule_set_compile(rule_set *set, request *r, const char *name, trivet_error *err);

/* These three need the ids of the constants, and are called in this order. */

/* stratify.c: refuses rules that depend on themselves through a guard, and names the cycle. */
trivet_status rule_set_stratify(rule_set *set, trivet_error *err);
/* rule_shapes.c: marks the rules that can be evaluated with less work than others. */
void rule_set_recognize_shapes(rule_set *set);
/* equality_shapes.c: sets each rule's `equality`. */
void rule_set_recognize_equality(rule_set *set);

/* rule_shapes.c */

bool rule_set_has_symmetry(const rule_set *set, unsigned stratum, term_id predicate);
/* How often a variable stands in the required atoms. Nothing counts for a constant. */
unsigned rule_uses_of(const rule *r, var_id variable);

/* patterns.c. These return NULL without memory, and when given a NULL pattern. */

algebra *pattern_new(arena *a, algebra model, algebra *const *inputs, size_t count);
algebra *pattern_join(arena *a, algebra *left, algebra *right);
algebra *pattern_distinct(arena *a, algebra *input, var_list variables);
algebra *pattern_of_atoms(arena *a, const atom *atoms, size_t count);
/* A copy of a body, in which `rows` takes the place of one of its required atoms. */
algebra *pattern_replace_atom(arena *a, algebra *body, const atom *replaced, algebra *rows);
/* The set of the variables of some atoms. */
var_list atom_variables(arena *a, const atom *atoms, size_t count);

#endif
