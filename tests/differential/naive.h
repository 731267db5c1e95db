/* SPARQL by the definitions of its specification: lists of solutions, nested loops, no indexes and
 * no rewrites. It is written to be read against section 18, never to be fast. */
#ifndef TESTS_DIFFERENTIAL_NAIVE_H
#define TESTS_DIFFERENTIAL_NAIVE_H

#include "sparql/algebra/request.h"
#include "tests/differential/model.h"

typedef struct {
    size_t rank; /* Under ORDER BY, the position of the first solution that ties with this one. */
    atom of[];   /* By var_id. */
} solution;

typedef struct {
    solution **items;
    size_t count, capacity;
} sequence;

/* Every right answer is `count` solutions from position `offset` of some ordering of `all` by rank.
 */
typedef struct {
    sequence all;
    size_t offset, count;
} naive_answer;

typedef enum {
    NAIVE_DONE,
    NAIVE_REFUSED,   /* An update that must fail. */
    NAIVE_UNDECIDED, /* The specification allows several outcomes, or the work is too great. */
} naive_outcome;

/* `bindings` is by var_id. The answer lives in the arena. */
naive_outcome naive_select(arena *a, const model *data, const request *r, const atom *bindings,
                           bool union_default_graph, naive_answer *out);
/* Only after NAIVE_DONE is *data of any use. */
naive_outcome naive_update(arena *a, model *data, const request *r);

#endif
