/* Helpers for writing scalar functions: they read arguments and make results. A helper that fails
 * records the failure in the program, and returns ID_NONE or NULL. */
#ifndef SPARQL_EXEC_EXPR_FUNCTION_H
#define SPARQL_EXEC_EXPR_FUNCTION_H

#include "sparql/algebra/function_registry.h"
#include "sparql/exec/expr/program.h"

typedef struct {
    const term_id *ids;
    const term *terms;
    size_t mask; /* Masks a row's index. It is 0 for a constant, which has one id and term. */
    const xsd_value *constant;
} call_operand;

struct function_call {
    expr_program *program;
    expr_node *node;
    row_set set;
    size_t at; /* The current row of the scalar form, as an index into `set`. */
    call_operand *args;
};

enum { EXPR_KIND_COUNT = EXPR_SHA512 + 1 };

/* Each table is indexed by expr_kind, and has the functions of one file. */
extern const expr_function comparison_functions[EXPR_KIND_COUNT];
extern const expr_function number_functions[EXPR_KIND_COUNT];
extern const expr_function time_functions[EXPR_KIND_COUNT];
extern const expr_function term_functions[EXPR_KIND_COUNT];
extern const expr_function triple_functions[EXPR_KIND_COUNT];
extern const expr_function volatile_functions[EXPR_KIND_COUNT];
extern const expr_function string_functions[EXPR_KIND_COUNT];
extern const expr_function pattern_functions[EXPR_KIND_COUNT];
extern const expr_function truth_function; /* The effective boolean value. */

/* Arithmetic on dates, times and durations. */
term_id time_arithmetic(function_call *c, number_operator op, const xsd_value *a,
                        const xsd_value *b);
void named_blanks_clear(struct named_blanks *blanks);

/* Arguments */

static inline term_id
arg_id(const function_call *c, size_t k)
{
    return c->args[k].ids[c->at & c->args[k].mask];
}

/* NULL unless the argument is in these classes, which the function must read. */
static inline const term *
arg_term(const function_call *c, size_t k, class_set classes)
{
    return id_is_in(arg_id(c, k), classes) ? &c->args[k].terms[c->at & c->args[k].mask] : NULL;
}

/* With or without a language. */
static inline const term *
arg_string(const function_call *c, size_t k)
{
    return arg_term(c, k, CLASSES_STRING);
}

static inline const term *
arg_simple_string(const function_call *c, size_t k)
{
    return arg_term(c, k, CLASS(TAG_STRING));
}

/* For a function that reads only CLASSES_TYPED, strings and IRIs are opaque. */
const xsd_value *arg_value(const function_call *c, size_t k, xsd_value *room);
/* False unless the argument is a number; the function must read CLASS(TAG_NUMBER). */
bool arg_number(const function_call *c, size_t k, xsd_number *out);
/* Gives any argument as a term with text; the function must read CLASSES_TEXT. Returns false for an
 * unbound argument, and on failure. */
bool arg_spell(function_call *c, size_t k, term *out);

/* Results. They borrow their text, which must last as long as the batch. */

char *call_bytes(function_call *c, size_t size);
/* call_draft gives an empty buffer for text of unknown length. call_keep_draft returns a copy of
 * its contents that lasts as long as the batch. */
buffer *call_draft(function_call *c);
span call_keep_draft(function_call *c);
term_id result_term(function_call *c, const term *t);
term_id result_string(function_call *c, span text, span language);
/* The draft as a string without a language. */
term_id result_draft(function_call *c);
/* These copy the text. */
term_id result_literal(function_call *c, span text, xsd_type type);
term_id result_number(function_call *c, const xsd_number *n);
/* The canonical form of a number, boolean, moment or duration. */
term_id result_value(function_call *c, const xsd_value *v);
/* Returns the term's unique id, which later nodes can compare without reading text. */
term_id result_interned(function_call *c, term t);

/* Kernels. Inlining turns each use into a loop of its own around the operation. */

#define KERNEL_LOOP static inline __attribute__((always_inline)) size_t

KERNEL_LOOP
kernel_unary(const function_call *c, size_t count, term_id *restrict out,
             term_id (*operation)(term_id, int), int variant)
{
    const term_id *ids = c->args[0].ids;
    size_t unsettled = 0;
    for (size_t i = 0; i < count; i++)
        unsettled += (out[i] = operation(ids[i], variant)) == ID_UNSETTLED;
    return unsettled;
}

KERNEL_LOOP
kernel_binary(const function_call *c, size_t first, size_t count, term_id *restrict out,
              term_id (*operation)(term_id, term_id, int), int variant)
{
    const term_id *left = c->args[0].ids, *right = c->args[1].ids;
    size_t unsettled = 0, mask = c->args[0].mask;
    if (c->args[1].mask) {
        for (size_t i = first; i < count; i++)
            unsettled += (out[i] = operation(left[i & mask], right[i], variant)) == ID_UNSETTLED;
    } else { /* Two constants are folded, on a batch of one row. */
        term_id constant = right[0];
        for (size_t i = first; i < count; i++)
            unsettled += (out[i] = operation(left[i], constant, variant)) == ID_UNSETTLED;
    }
    return unsettled;
}

/* For tests: with false, every row takes the scalar form of every function that has one. */
void expr_program_use_kernels(expr_program *p, bool use);

#endif
