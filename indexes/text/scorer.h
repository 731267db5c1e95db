/* Decides whether a literal matches a search, and scores it by BM25, given where the search's terms
 * occur in it. The index and the scan both end here, so they agree to the last bit. */
#ifndef INDEXES_TEXT_SCORER_H
#define INDEXES_TEXT_SCORER_H

#include "base/watch.h"
#include "indexes/text/query.h"

#define BM25_K1 1.2
#define BM25_B 0.75

typedef struct {
    double weight; /* The term's boost times its inverse document frequency. */

    /* In the literal at hand. The positions ascend, and are needed only in a phrase. */
    uint32_t *positions;
    size_t position_capacity;
    uint32_t frequency;
    uint32_t next; /* Scratch space for matching phrases. */
} scored_term;

typedef struct {
    const text_query *query;
    const watch *watch;
    scored_term *terms;
    double mean_length;
    uint64_t steps;
    trivet_status status; /* A failure stays here, and is described in *err. */
    trivet_error *err;
} scorer;

/* How much of its weight a term earns. It grows with the frequency, ever more slowly, and falls
 * with the length of the literal. */
static inline double
scorer_saturation(const scorer *s, double frequency, uint32_t length)
{
    double norm = 1 - BM25_B + BM25_B * length / s->mean_length;
    return frequency * (BM25_K1 + 1) / (frequency + BM25_K1 * norm);
}

/* The score is at most the sum of what each term would earn alone. If `marks` is not NULL, it gets
 * true for each word that makes the literal match; the positions of all terms are needed then. */
bool scorer_matches(scorer *s, uint32_t length, bool *marks, double *score);

#endif
