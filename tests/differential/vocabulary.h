/* Seeded choices from a vocabulary so small that generated patterns usually match something. */
#ifndef TESTS_DIFFERENTIAL_VOCABULARY_H
#define TESTS_DIFFERENTIAL_VOCABULARY_H

#include "base/hash.h"
#include "tests/differential/model.h"

typedef struct {
    uint64_t seed, throws;
    unsigned spread; /* So many more nodes and numbers, for large data. */
} dice;

/* From 0 to sides - 1. */
static inline unsigned
roll(dice *d, size_t sides)
{
    return (unsigned)(hash_word(hash_word(0, d->seed), d->throws++) % sides);
}

static inline bool
chance(dice *d, unsigned percent)
{
    return roll(d, 100) < percent;
}

#define ONE_OF(d, array) ((array)[roll((d), COUNT_OF(array))])

enum { STORED_BLANKS = 2 };

typedef enum {
    SORT_NODE,
    SORT_LINK,      /* A predicate whose objects are mostly nodes. */
    SORT_ATTRIBUTE, /* One whose objects are mostly literals. */
    SORT_GRAPH,
    SORT_NUMBER,
    SORT_LITERAL,
} term_sort;

atom random_term(dice *d, term_sort sort);
/* In the default graph, and without blank nodes. */
fact random_triple(dice *d);
/* Large if the dice have a spread. */
void random_model(dice *d, model *out);

#endif
