/* Telling whether two runs of a query agree, from digests of constant size. */
#ifndef API_COMPARE_ANSWER_H
#define API_COMPARE_ANSWER_H

#include "sparql/algebra/request.h"

/* A multiset of rows, or of one column's terms. Floating-point values are kept out of the hash and
 * added up, each with a weight that ties it to its row, so that rounding can be allowed for. */
typedef struct {
    uint64_t hash;
    double weighted_sum, slack;
} term_multiset;

typedef struct {
    term_multiset terms;
    uint64_t sequence; /* Depends on their order. */
} column_digest;

typedef struct {
    uint64_t row_count;
    term_multiset rows;
    column_digest *columns;
    size_t width;
} answer_digest;

/* Returns false without memory. */
bool answer_digest_init(answer_digest *digest, size_t width, arena *a);
void answer_digest_add(answer_digest *digest, const term *row);

/* What SPARQL leaves to the evaluator in a query's answer. */
typedef struct {
    const char *cause;   /* NULL if the rows are fixed. */
    bool row_count;      /* Not even their number is. */
    bool *open_columns;  /* By column. */
    size_t order_column; /* Of the first key of ORDER BY; SIZE_MAX if there is none to check. */
} answer_latitude;

/* The digest, of any one run, shows whether a LIMIT cut anything off. False without memory. */
bool answer_latitude_of(const request *r, const answer_digest *digest, arena *a,
                        answer_latitude *out);

typedef enum { ANSWERS_DIFFER, ANSWERS_COMPATIBLE, ANSWERS_SAME } answer_match;

answer_match answers_match(const answer_digest *a, const answer_digest *b,
                           const answer_latitude *latitude);

#endif
