#include "reasoning/fact_set.h"

typedef struct {
    const quad *facts, *wanted;
} fact_search;

static bool
is_wanted_fact(const void *context, uint32_t number)
{
    const fact_search *search = context;
    return same_fact(&search->facts[number], search->wanted);
}

static uint64_t *
find_slot(const fact_set *set, const quad *fact)
{
    return hash_table_find(&set->index, (uint32_t)fact_hash(fact), is_wanted_fact,
                           &(fact_search){set->facts, fact});
}

uint32_t
fact_set_find(const fact_set *set, const quad *fact)
{
    return set->count ? hash_slot_number(find_slot(set, fact)) : FACT_ABSENT;
}

trivet_status
fact_set_add(fact_set *set, const quad *fact, uint32_t *number, trivet_error *err)
{
    if (!mem_reserve(set->budget, &set->facts, &set->capacity, set->count + 1) ||
        !hash_table_reserve(&set->index, set->budget, set->count + 1))
        return out_of_memory(set->budget, err);
    uint64_t *place = find_slot(set, fact);
    if (!*place) {
        set->facts[set->count] = *fact;
        hash_slot_fill(place, (uint32_t)fact_hash(fact), set->count++);
    }
    if (number)
        *number = hash_slot_number(place);
    return TRIVET_OK;
}

void
fact_set_free(fact_set *set)
{
    mem_free(set->facts);
    hash_table_free(&set->index);
    *set = (fact_set){.budget = set->budget};
}
