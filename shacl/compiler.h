/* Shared by the files that turn a shapes graph into shapes. */
#ifndef SHACL_COMPILER_H
#define SHACL_COMPILER_H

#include "shacl/shapes.h"

typedef struct {
    shape_set *shapes;
    shapes_graph graph;
    const eval_settings *data;
    arena *arena;
    node_list components; /* Those that the shapes define. */
    bool is_unused;       /* No target leads to the shapes that are now being compiled. */
    size_t unused_faults;
    trivet_error first_unused_fault;
    trivet_error *err;
} compiler;

/* faults.c */

void compiler_describe_fault(compiler *c, trivet_status status, const shape_node *subject,
                             const char *format, ...) __attribute__((format(printf, 4, 5)));
/* These say what is wrong with the subject, and yield their status. */
#define ill_formed(c, ...) (compiler_describe_fault(c, TRIVET_INVALID, __VA_ARGS__), TRIVET_INVALID)
#define unsupported(c, ...)                                                                        \
    (compiler_describe_fault(c, TRIVET_UNSUPPORTED, __VA_ARGS__), TRIVET_UNSUPPORTED)
/* For something that is odd, but leaves no doubt about the verdict. */
void compiler_remark(compiler *c, const shape_node *subject, const char *remark);
/* Turns a fault into a warning if the caller is lenient, or if it cannot bear on the verdict. The
 * part that has the fault is then left out. */
trivet_status compiler_tolerate(compiler *c, trivet_status status);
/* The node as a message shows it. */
const char *compiler_name(compiler *c, const shape_node *node);
/* Sets *out to the one value, or to NULL if there is none. More are a fault. */
trivet_status compiler_single(compiler *c, const shape_node *subject, unsigned predicate_key,
                              shape_node **out);
/* The values of sh:message, which must be strings. */
trivet_status compiler_messages(compiler *c, const shape_node *subject, node_list *out);

static inline trivet_status
compiler_memory(const compiler *c)
{
    return c->arena->failed ? out_of_memory(c->arena->budget, c->err) : TRIVET_OK;
}

/* shapes.c */

/* The node's shape, which is compiled later if it is new. */
trivet_status compiler_shape(compiler *c, shape_node *node, shape **out);
/* Copies the model. It gets the owner's messages, unless it has its own. */
trivet_status compiler_add_constraint(compiler *c, shape *owner, constraint model);

/* spelling.c */

/* The predicate's word, or for an unknown one of SHACL's the likeliest; or else WORD_COUNT. */
shacl_word property_meant(const shape_node *predicate);
trivet_status check_property(compiler *c, const shape_node *node, const shape_node *predicate);
/* Checks any node's own IRI, and its types. */
trivet_status check_spelling(compiler *c, const shape_node *node);

/* requirements.c */
trivet_status check_requirements(compiler *c);

/* paths.c */
trivet_status compile_path(compiler *c, shape *owner, const shape_node *node);

/* core_constraints.c */
trivet_status compile_core_constraints(compiler *c, shape *owner);

/* sparql_constraints.c */
trivet_status compile_component(compiler *c, shape_node *component);
trivet_status compile_sparql_constraints(compiler *c, shape *owner);
trivet_status compile_sparql_target(compiler *c, const shape *owner, const shape_node *target,
                                    const shape_query **out);

/* queries.c */

typedef struct {
    span name;
    const shape_node *value; /* NULL for an optional parameter that is not given. */
} query_argument;

typedef struct {
    const shape *owner;
    const shape_node *executable; /* It has the sh:select or sh:ask, and the sh:prefixes. */
    shacl_word form;
    bool is_target;
    const query_argument *arguments;
    size_t argument_count;
} query_source;

trivet_status compile_query(compiler *c, const query_source *source, shape_query **out);

#endif
