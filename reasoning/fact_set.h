/* Numbers distinct facts from 0, in order of arrival. Their graphs are kept, but not compared. A
 * set of single terms has them as subjects. */
#ifndef REASONING_FACT_SET_H
#define REASONING_FACT_SET_H

#include "base/hash.h"
#include "store/quads/quad.h"

#define FACT_ABSENT UINT32_MAX

/* For each fact, with the room that arrays and hash tables keep. */
enum { FACT_SET_BYTES = 4 * sizeof(quad) };

/* Start with (fact_set){.budget = b}. */
typedef struct {
    budget *budget;
    quad *facts;
    size_t count, capacity;
    hash_table index;
} fact_set;

static inline bool
same_fact(const quad *a, const quad *b)
{
    return !((a->at[SUBJECT] ^ b->at[SUBJECT]) | (a->at[PREDICATE] ^ b->at[PREDICATE]) |
             (a->at[OBJECT] ^ b->at[OBJECT]));
}

static inline uint64_t
fact_hash(const quad *fact)
{
    return hash_word(hash_word(hash_word(0, fact->at[SUBJECT]), fact->at[PREDICATE]),
                     fact->at[OBJECT]);
}

uint32_t fact_set_find(const fact_set *set, const quad *fact);
/* `number` may be NULL. */
trivet_status fact_set_add(fact_set *set, const quad *fact, uint32_t *number, trivet_error *err);
/* The set can be used again afterwards. */
void fact_set_free(fact_set *set);

#endif
