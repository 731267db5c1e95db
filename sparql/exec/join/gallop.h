/* Searching sorted ids for a value that is likely to be near. */
#ifndef SPARQL_EXEC_JOIN_GALLOP_H
#define SPARQL_EXEC_JOIN_GALLOP_H

#include "rdf/id.h"

/* The first index in [from, end) whose id is not below `wanted`, or `end`. */
static inline size_t
gallop(const term_id *ids, size_t from, size_t end, term_id wanted)
{
    size_t step = 1;
    for (; from + step <= end && ids[from + step - 1] < wanted; step *= 2)
        from += step;
    for (size_t length = MIN(step - 1, end - from); length;) {
        size_t half = length / 2;
        bool below = ids[from + half] < wanted;
        from = below ? from + half + 1 : from;
        length = below ? length - half - 1 : half;
    }
    return from;
}

#endif
