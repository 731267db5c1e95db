/* Shapes, checked and made ready to evaluate. All of it lives in one arena. */
#ifndef SHACL_SHAPES_H
#define SHACL_SHAPES_H

#include "rdf/prefix_map.h"
#include "shacl/shapes_graph.h"
#include "sparql/algebra/function_registry.h"

typedef struct shape shape;

/* A SPARQL query of the shapes. */
typedef struct shape_query {
    struct shape_query *next; /* All are listed, so that their requests can be freed. */
    request *request;
    algebra *pattern;
    const term **bindings; /* By var_id: the parameters, $currentShape and $shapesGraph. */
    /* The values of $this, and for ASK of $value, which the pattern joins with. They are set for
     * each run. A target has none. */
    algebra table;
    var_list columns; /* $this comes first. */
} shape_query;

/* How a constraint is evaluated. */
typedef enum {
    /* Of each value node alone. */
    CHECK_CLASS,
    CHECK_DATATYPE,
    CHECK_NODE_KIND,  /* classes */
    CHECK_RANGE,      /* orders */
    CHECK_EXPRESSION, /* test */
    CHECK_IN,         /* nodes */
    CHECK_SHAPES,     /* It conforms to between `least` and `most` of the shapes. */

    CHECK_PROPERTY, /* shapes[0] */
    /* Between `least` and `most` values conform to shapes[0], and to none of the other shapes. */
    CHECK_QUALIFIED,
    CHECK_COUNT, /* least, most */
    CHECK_HAS_VALUE,
    CHECK_UNIQUE_LANGUAGE,
    CHECK_EQUALS,
    CHECK_DISJOINT,
    CHECK_ORDER,  /* orders, with each value of the other property */
    CHECK_CLOSED, /* nodes: the predicates that are allowed */
    CHECK_QUERY,  /* query */
} constraint_check;

/* The variable of a constraint's test. */
enum { TESTED_VALUE = 1 };

typedef struct {
    constraint_check check;
    const shape *owner;
    shacl_word parameter; /* WORD_COUNT for a component that the shapes define. */
    const shape_node *value;
    node_list members; /* If the value is a list. */
    const term *component;
    node_list messages; /* Those of a query are templates. */

    int64_t least, most;
    class_set classes;
    unsigned orders; /* A bit for each `ordering` that passes. */
    expr *test;
    node_set nodes;
    shape **shapes;
    size_t shape_count;
    shape_query *query;

    /* For the report: the component's id, and the message if there are no others. */
    term_id component_id, sentence;
} constraint;

typedef struct {
    shacl_word kind;
    const shape_node *value;
    const shape_query *query; /* Of a sh:target. */
} shape_target;

struct shape {
    shape_node *node;
    size_t number;
    const path *path;           /* NULL for a node shape. */
    const shape_node *severity; /* NULL: sh:Violation. */
    shape_target *targets;
    size_t target_count, target_capacity;
    constraint *constraints;
    size_t constraint_count, constraint_capacity;

    size_t references;  /* From constraints. */
    bool is_recursive;  /* It refers to itself, perhaps through others. */
    uint32_t recursion; /* Shapes that refer to each other have the same number. */
};

/* Start with the fields up to `options`. */
typedef struct {
    arena *arena;
    prefix_map *prefixes; /* For messages and the report. */
    size_t own_prefixes;  /* So many come with the shapes, whose queries need not declare them. */
    const function_registry *functions;
    const trivet_validate_options *options; /* Only until the validation is done. */

    shape **items; /* Those that a target leads to. */
    size_t count, capacity;
    shape_query *queries;
    const char **warnings;
    size_t warning_count, warning_capacity;
    bool is_partial;            /* Something that bears on the verdict has been left out. */
    bool has_subclasses;        /* The shapes graph has an rdfs:subClassOf. */
    const char *missing_import; /* The first, or NULL. */
} shape_set;

/* Reads the shapes through `source`, for a validation that reads through `data`. Call
 * shape_set_free after a failure too. */
trivet_status shape_set_read(shape_set *shapes, const eval_settings *source,
                             const eval_settings *data, trivet_error *err);
void shape_set_free(shape_set *shapes);

/* A failure is left in the arena. */
void shape_set_warn(shape_set *shapes, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
