/* Building the patterns by which rules are evaluated. */
#include "reasoning/rule.h"
#include "sparql/algebra/var_set.h"

algebra *
pattern_new(arena *a, algebra model, algebra *const *inputs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!inputs[i])
            return NULL;
    model.count = count;
    model.inputs = count ? arena_copy(a, inputs, count * sizeof(algebra *)) : NULL;
    return a->failed ? NULL : arena_copy(a, &model, sizeof model);
}

algebra *
pattern_join(arena *a, algebra *left, algebra *right)
{
    return pattern_new(a, (algebra){.kind = ALGEBRA_JOIN}, (algebra *[]){left, right}, 2);
}

algebra *
pattern_distinct(arena *a, algebra *input, var_list variables)
{
    input = pattern_new(a, (algebra){ALGEBRA_PROJECT, .variables = variables}, &input, 1);
    return pattern_new(a, (algebra){.kind = ALGEBRA_DISTINCT}, &input, 1);
}

algebra *
pattern_of_atoms(arena *a, const atom *atoms, size_t count)
{
    quad_patterns patterns = {arena_array(a, quad_pattern, count), count};
    for (size_t i = 0; patterns.items && i < count; i++)
        patterns.items[i] = *atoms[i].pattern;
    return pattern_new(a, (algebra){.kind = ALGEBRA_BGP, .patterns = patterns}, NULL, 0);
}

static algebra *
replace_in_bgp(arena *a, algebra *bgp, const atom *replaced, algebra *rows)
{
    quad_patterns all = bgp->patterns;
    size_t at = 0;
    while (at < all.count && &all.items[at] != replaced->pattern)
        at++;
    if (at == all.count)
        return bgp;
    if (all.count == 1)
        return rows;
    quad_patterns rest = {arena_copy(a, all.items, all.count * sizeof *all.items), all.count - 1};
    if (rest.items)
        rest.items[at] = all.items[rest.count];
    return pattern_join(a, rows,
                        pattern_new(a, (algebra){.kind = ALGEBRA_BGP, .patterns = rest}, NULL, 0));
}

algebra *
pattern_replace_atom(arena *a, algebra *body, const atom *replaced, algebra *rows)
{
    if (body->kind == ALGEBRA_BGP)
        return replace_in_bgp(a, body, replaced, rows);
    for (size_t i = 0; i < body->count; i++) {
        algebra *input = pattern_replace_atom(a, body->inputs[i], replaced, rows);
        if (input == body->inputs[i])
            continue;
        algebra *copy = input ? pattern_new(a, *body, body->inputs, body->count) : NULL;
        if (copy)
            copy->inputs[i] = input;
        return copy;
    }
    return body;
}

var_list
atom_variables(arena *a, const atom *atoms, size_t count)
{
    var_bag bag = {.arena = a};
    for (size_t i = 0; i < count; i++)
        for (unsigned at = 0; at < GRAPH; at++)
            var_bag_add(&bag, atom_variable(&atoms[i], at));
    return var_bag_to_set(&bag);
}
