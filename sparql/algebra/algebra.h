/* The algebra of SPARQL 1.1, section 18, as the parser builds it. Trees live in an arena. */
#ifndef SPARQL_ALGEBRA_ALGEBRA_H
#define SPARQL_ALGEBRA_ALGEBRA_H

#include "sparql/algebra/expr.h"
#include "store/quads/quad.h"

/* A variable, a constant, or (in a graph position) neither. A blank node in a WHERE clause is a
 * hidden variable; in a template or a DATA block it is a constant, whose label is distinct from
 * that of every other blank node of the request. */
typedef struct {
    var_id variable;
    const term *constant;
} slot;

/* The parser fills at[GRAPH] in templates only; a WHERE clause has ALGEBRA_GRAPH nodes. */
typedef struct {
    slot at[QUAD_WIDTH];
} quad_pattern;

typedef struct {
    quad_pattern *items;
    size_t count;
} quad_patterns;

typedef struct {
    var_id *items;
    size_t count;
} var_list;

typedef enum {
    PATH_LINK,
    PATH_INVERSE,
    PATH_SEQUENCE, /* SEQUENCE and ALTERNATIVE have two or more parts. */
    PATH_ALTERNATIVE,
    PATH_ZERO_OR_ONE,
    PATH_ZERO_OR_MORE,
    PATH_ONE_OR_MORE,
    PATH_NEGATED, /* Forward, by any predicate but its parts: zero or more LINKs. */
} path_kind;

typedef struct path {
    path_kind kind;
    const term *iri; /* Of a LINK. */
    struct path **parts;
    size_t count;
} path;

/* The table of a VALUES clause. Cells are stored row after row, and NULL is UNDEF. */
typedef struct {
    var_list variables;
    const term **cells;
    size_t rows;
    const term_id *ids; /* If set, it takes the place of the cells, and none is unbound. */
    /* The rows are given each time that the plan is run, and `rows` is only an estimate. */
    bool is_parameter;
} inline_data;

typedef struct {
    slot endpoint;
    bool silent;
    span prologue; /* The BASE and PREFIX declarations in force, as SPARQL. */
    span text;     /* The group as it was written, braces included. */
} service_call;

#define NO_LIMIT UINT64_MAX

typedef enum {
    ALGEBRA_BGP,  /* patterns; with none, the one empty solution. */
    ALGEBRA_PATH, /* path, between ends.at[SUBJECT] and ends.at[OBJECT]. */
    /* Each of the store's triple terms as `variable`, with its parts as `ends`. It is joined with
     * the patterns that have the variable. */
    ALGEBRA_TRIPLE_TERM,
    ALGEBRA_VALUES,    /* values */
    ALGEBRA_JOIN,      /* Two or more inputs. */
    ALGEBRA_UNION,     /* Two or more inputs. */
    ALGEBRA_LEFT_JOIN, /* Two inputs; expression, which may be NULL. */
    ALGEBRA_MINUS,     /* Two inputs. */
    ALGEBRA_LATERAL,   /* Two inputs; the second is evaluated for each row of the first. */
    ALGEBRA_FILTER,    /* From here on, one input. expression */
    ALGEBRA_EXTEND,    /* expression AS variable */
    ALGEBRA_GRAPH,     /* graph */
    ALGEBRA_SERVICE,   /* service; the input is its group, parsed. */
    ALGEBRA_GROUP,     /* variables (the keys; an EXTEND below computes any other), aggregates */
    ALGEBRA_ORDER,     /* order */
    ALGEBRA_PROJECT,   /* variables. What a sub-select hides is numbered apart from the outside. */
    ALGEBRA_DISTINCT,
    ALGEBRA_REDUCED,
    ALGEBRA_SLICE, /* offset, limit */
} algebra_kind;

typedef struct algebra {
    algebra_kind kind;
    struct algebra **inputs;
    size_t count;
    expr *expression;
    var_id variable;
    var_list variables;
    union {
        quad_patterns patterns;
        struct {
            const path *path;
            quad_pattern ends;
        };
        inline_data values;
        slot graph;
        service_call service;
        struct {
            aggregate *aggregates;
            size_t aggregate_count;
        };
        struct {
            order_condition *order;
            size_t order_count;
        };
        struct {
            uint64_t offset, limit;
        };
    };
} algebra;

#endif
