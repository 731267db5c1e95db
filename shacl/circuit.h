/* Verdicts that may depend on each other, as those of recursive shapes do.
 *
 * A verdict is a constant, or the output of a gate, which conforms if enough of its inputs do.
 * Constants are folded, so shapes without recursion make no gates. Solving gives the well-founded
 * model of failure: a gate fails only if a finite chain of reasons makes it fail. */
#ifndef SHACL_CIRCUIT_H
#define SHACL_CIRCUIT_H

#include "base/memory.h"
#include "base/watch.h"

/* Above the constants, twice a gate's number from 1, plus 1 unless it is negated. */
typedef uint32_t verdict;

enum { FAILS, CONFORMS };

static inline verdict
verdict_not(verdict v)
{
    return v ^ 1;
}

static inline bool
verdict_is_known(verdict v)
{
    return v <= CONFORMS;
}

/* Start with (circuit){.budget = b}. A failure to grow is reported by circuit_solve. */
typedef struct {
    budget *budget;
    struct gate *gates;
    size_t count, capacity;
    verdict *inputs;
    size_t input_count, input_capacity;
    bool failed;
} circuit;

verdict circuit_at_least(circuit *c, int64_t needed, const verdict *inputs, size_t count);

static inline verdict
circuit_and(circuit *c, verdict a, verdict b)
{
    return verdict_is_known(a | b) ? a & b : circuit_at_least(c, 2, (verdict[]){a, b}, 2);
}

/* A verdict that can be used before circuit_define says what it is. */
verdict circuit_declare(circuit *c);
void circuit_define(circuit *c, verdict declared, verdict meaning);

trivet_status circuit_solve(circuit *c, const watch *w, trivet_error *err);
/* After solving: a constant, unless the verdict depends on its own negation. */
verdict circuit_value(const circuit *c, verdict v);
/* The circuit can be used again afterwards. */
void circuit_free(circuit *c);

#endif
