#include "sparql/algebra/var_set.h"

#include <stdlib.h>

size_t
var_set_rank(var_list set, var_id variable)
{
    size_t low = 0, high = set.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set.items[middle] < variable)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool
var_set_has(var_list set, var_id variable)
{
    size_t at = var_set_rank(set, variable);
    return at < set.count && set.items[at] == variable;
}

bool
var_set_within(var_list part, var_list whole)
{
    return var_set_common_within(part, part, whole);
}

bool
var_set_overlaps(var_list a, var_list b)
{
    return !var_set_common_within(a, b, (var_list){0});
}

bool
var_set_common_within(var_list a, var_list b, var_list whole)
{
    var_list small = a.count <= b.count ? a : b, large = a.count <= b.count ? b : a;
    for (size_t i = 0; i < small.count; i++)
        if (var_set_has(large, small.items[i]) && !var_set_has(whole, small.items[i]))
            return false;
    return true;
}

enum { KEEP_ONLY_A = 1, KEEP_ONLY_B = 2, KEEP_BOTH = 4 };

static size_t
merge_into(var_id *out, var_list a, var_list b, unsigned keep)
{
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        bool in_a = j == b.count || (i < a.count && a.items[i] <= b.items[j]);
        bool in_b = i == a.count || (j < b.count && b.items[j] <= a.items[i]);
        if (keep & (!in_b ? KEEP_ONLY_A : !in_a ? KEEP_ONLY_B : KEEP_BOTH)) {
            if (out)
                out[count] = in_a ? a.items[i] : b.items[j];
            count++;
        }
        i += in_a;
        j += in_b;
    }
    return count;
}

static var_list
merge(arena *memory, var_list a, var_list b, unsigned keep)
{
    size_t count = merge_into(NULL, a, b, keep);
    if (count == a.count) /* Each operation gives a subset or a superset of a. */
        return a;
    var_id *items = count ? arena_array(memory, var_id, count) : NULL;
    return (var_list){items, items ? merge_into(items, a, b, keep) : 0};
}

var_list
var_set_union(arena *memory, var_list a, var_list b)
{
    return a.count ? merge(memory, a, b, KEEP_ONLY_A | KEEP_ONLY_B | KEEP_BOTH) : b;
}

var_list
var_set_common(arena *memory, var_list a, var_list b)
{
    var_list small = a.count <= b.count ? a : b, large = a.count <= b.count ? b : a;
    return var_set_within(small, large) ? small : merge(memory, small, large, KEEP_BOTH);
}

var_list
var_set_minus(arena *memory, var_list a, var_list b)
{
    return var_set_overlaps(a, b) ? merge(memory, a, b, KEEP_ONLY_A) : a;
}

var_list
var_set_with(arena *memory, var_list set, var_id variable)
{
    return merge(memory, set, (var_list){&variable, variable != VAR_NONE},
                 KEEP_ONLY_A | KEEP_ONLY_B | KEEP_BOTH);
}

void
var_bag_add(var_bag *bag, var_id variable)
{
    if (variable != VAR_NONE && arena_grow(bag->arena, &bag->list.items, &bag->capacity,
                                           bag->list.count + 1, sizeof variable))
        bag->list.items[bag->list.count++] = variable;
}

void
var_bag_add_all(var_bag *bag, var_list variables)
{
    for (size_t i = 0; i < variables.count; i++)
        var_bag_add(bag, variables.items[i]);
}

static int
compare_variables(const void *a, const void *b)
{
    var_id x = *(const var_id *)a, y = *(const var_id *)b;
    return (x > y) - (x < y);
}

static var_list
keep_frequent(var_list list, size_t least)
{
    if (list.count > 1)
        qsort(list.items, list.count, sizeof *list.items, compare_variables);
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < list.count; start = end) {
        while (end < list.count && list.items[end] == list.items[start])
            end++;
        if (end - start >= least)
            list.items[kept++] = list.items[start];
    }
    return (var_list){list.items, kept};
}

var_list
var_bag_to_set(var_bag *bag)
{
    return keep_frequent(bag->list, 1);
}

var_list
var_bag_repeats(var_bag *bag)
{
    return keep_frequent(bag->list, 2);
}

var_list
var_set_of(arena *memory, var_list variables)
{
    var_bag bag = {.arena = memory};
    var_bag_add_all(&bag, variables);
    return var_bag_to_set(&bag);
}
