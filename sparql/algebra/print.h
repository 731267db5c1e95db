/* The algebra as text, for `trivet parse` and for plans. */
#ifndef SPARQL_ALGEBRA_PRINT_H
#define SPARQL_ALGEBRA_PRINT_H

#include "base/buffer.h"
#include "sparql/algebra/request.h"

typedef struct {
    buffer *out;
    const variable_table *variables;
    const prefix_binding *prefixes; /* Used to shorten IRIs. */
    size_t prefix_count;
    /* If set, variables appear as the user wrote them in this pattern: aggregates and triple terms
     * are spelled out, and the variables of sub-selects have no numbers. */
    const algebra *as_written;
} printer;

/* An indented tree. */
void print_request(buffer *out, const request *r);

/* On one line, in SPARQL's own notation. */
void print_variable(const printer *p, var_id variable);
void print_slot(const printer *p, slot s);
void print_expr(const printer *p, const expr *e);
void print_aggregate(const printer *p, const aggregate *a);
/* Of an ALGEBRA_TRIPLE_TERM. */
void print_triple_term(const printer *p, const algebra *node);
void print_path(const printer *p, const path *route);

#endif
