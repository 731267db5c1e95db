#include "shacl/node_sets.h"

#include <assert.h>
#include <stdlib.h>

size_t
node_set_find(node_set set, term_id id)
{
    const term_id *found =
        set.count ? bsearch(&id, set.ids, set.count, sizeof id, id_sort_order) : NULL;
    return found ? (size_t)(found - set.ids) : NOT_IN_SET;
}

trivet_status
pair_list_add(pair_list *list, const term_id *keys, const term_id *values, size_t count,
              trivet_error *err)
{
    if (list->count + count > INT32_MAX)
        return error_set(err, TRIVET_LIMIT, "a shape has more than %d focus or value nodes at once",
                         INT32_MAX);
    if (!mem_reserve(list->budget, &list->items, &list->capacity, list->count + count))
        return out_of_memory(list->budget, err);
    for (size_t i = 0; i < count; i++)
        list->items[list->count++] = (keyed){keys[i], values ? values[i] : ID_NONE};
    return TRIVET_OK;
}

void
pair_list_free(pair_list *list)
{
    mem_free(list->items);
    *list = (pair_list){.budget = list->budget};
}

static trivet_status
sort_by_key(pair_list *list, trivet_error *err)
{
    size_t sorted = 1;
    while (sorted < list->count && list->items[sorted - 1].key <= list->items[sorted].key)
        sorted++;
    if (sorted >= list->count)
        return TRIVET_OK;
    keyed *scratch = mem_alloc(list->budget, list->count * sizeof *scratch);
    if (!scratch)
        return out_of_memory(list->budget, err);
    sort_keyed(list->items, scratch, list->count);
    mem_free(scratch);
    return TRIVET_OK;
}

static bool
starts_key(const pair_list *list, size_t i)
{
    return i == 0 || list->items[i].key != list->items[i - 1].key;
}

trivet_status
pair_list_take_keys(pair_list *list, arena *a, node_set *out, trivet_error *err)
{
    TRY(sort_by_key(list, err));
    size_t distinct = 0;
    for (size_t i = 0; i < list->count; i++)
        distinct += starts_key(list, i);
    *out = (node_set){arena_array(a, term_id, distinct), 0};
    if (!out->ids)
        return out_of_memory(a->budget, err);
    for (size_t i = 0; i < list->count; i++)
        if (starts_key(list, i))
            out->ids[out->count++] = list->items[i].key;
    list->count = 0;
    return TRIVET_OK;
}

/* Returns how many ids are left. */
static size_t
make_set(term_id *ids, size_t count)
{
    size_t kept = MIN(count, 1);
    while (kept < count && ids[kept - 1] < ids[kept])
        kept++;
    if (kept == count)
        return count;
    qsort(ids, count, sizeof *ids, id_sort_order);
    kept = 1;
    for (size_t i = 1; i < count; i++)
        if (ids[i] != ids[kept - 1])
            ids[kept++] = ids[i];
    return kept;
}

trivet_status
pair_list_take_lists(pair_list *list, node_set keys, arena *a, value_lists *out, trivet_error *err)
{
    TRY(sort_by_key(list, err));
    *out = (value_lists){arena_array(a, uint32_t, keys.count + 1),
                         arena_array(a, term_id, list->count), 0};
    if (!out->first || !out->values)
        return out_of_memory(a->budget, err);
    size_t next = 0;
    for (size_t i = 0; i < keys.count; i++) {
        term_id *own = out->values + out->count;
        size_t count = 0;
        for (; next < list->count && list->items[next].key == keys.ids[i]; next++)
            own[count++] = list->items[next].value;
        out->count += make_set(own, count);
        out->first[i + 1] = (uint32_t)out->count;
    }
    assert(next == list->count);
    list->count = 0;
    return TRIVET_OK;
}

trivet_status
value_lists_rank(const value_lists *lists, arena *a, node_set *distinct, uint32_t **places,
                 trivet_error *err)
{
    pair_list ranked = {.budget = a->budget};
    *places = arena_array(a, uint32_t, lists->count);
    trivet_status status = *places ? pair_list_add(&ranked, lists->values, NULL, lists->count, err)
                                   : out_of_memory(a->budget, err);
    for (size_t i = 0; i < ranked.count; i++)
        ranked.items[i].value = i;
    if (status == TRIVET_OK)
        status = sort_by_key(&ranked, err);
    for (size_t i = 0, seen = 0; status == TRIVET_OK && i < ranked.count; i++) {
        seen += starts_key(&ranked, i);
        (*places)[ranked.items[i].value] = (uint32_t)seen - 1;
    }
    if (status == TRIVET_OK)
        status = pair_list_take_keys(&ranked, a, distinct, err);
    pair_list_free(&ranked);
    return status;
}
