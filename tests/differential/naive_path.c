/* Property paths: section 18.4. */
#include "tests/differential/naive_private.h"

static void
add_pair(context c, pair_list *list, atom start, atom end)
{
    naive_append(c.run, list, ((node_pair){start, end}));
}

static void
add_new_pair(context c, pair_list *list, atom start, atom end)
{
    naive_pass(c.run, list->count);
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].start == start && list->items[i].end == end)
            return;
    add_pair(c, list, start, end);
}

static pair_list
reversed(pair_list list)
{
    for (size_t i = 0; i < list.count; i++)
        list.items[i] = (node_pair){list.items[i].end, list.items[i].start};
    return list;
}

static pair_list
one_edge(context c, atom start, const path *route, atom end)
{
    size_t count = route->kind == PATH_LINK ? 1 : route->count;
    atom *listed = allocated(arena_array(c.run->arena, atom, count + 1));
    listed[0] = atom_of(route->iri);
    naive_pass(c.run, c.graph->count);
    for (size_t j = 0; j < route->count; j++)
        listed[j] = atom_of(route->parts[j]->iri);
    pair_list out = {0};
    for (size_t i = 0; i < c.graph->count; i++) {
        const atom *at = c.graph->triples[i].at;
        bool found = false;
        for (size_t j = 0; j < count; j++)
            found = found || listed[j] == at[PREDICATE];
        if (found == (route->kind == PATH_LINK) && (!start || start == at[SUBJECT]) &&
            (!end || end == at[OBJECT]))
            add_pair(c, &out, at[SUBJECT], at[OBJECT]);
    }
    return out;
}

/* A join over a fresh variable between each part and the next. */
static pair_list
in_sequence(context c, atom start, path *const *parts, size_t count, atom end)
{
    if (count == 1)
        return naive_path(c, start, parts[0], end);
    pair_list first = naive_path(c, start, parts[0], ATOM_NONE), out = {0};
    pair_list rest = in_sequence(c, ATOM_NONE, parts + 1, count - 1, end);
    naive_pass(c.run, first.count * rest.count);
    for (size_t i = 0; i < first.count; i++)
        for (size_t j = 0; j < rest.count; j++)
            if (first.items[i].end == rest.items[j].start)
                add_pair(c, &out, first.items[i].start, rest.items[j].end);
    return out;
}

static pair_list
alternatives(context c, atom start, const path *route, atom end)
{
    pair_list out = {0};
    for (size_t i = 0; i < route->count; i++) {
        pair_list part = naive_path(c, start, route->parts[i], end);
        for (size_t j = 0; j < part.count; j++)
            add_pair(c, &out, part.items[j].start, part.items[j].end);
    }
    return out;
}

/* Adds (origin, n) for each n that is one step from `node`. */
static void
add_steps(context c, pair_list *reached, atom origin, atom node, const path *step, bool backward)
{
    pair_list next = backward ? reversed(naive_path(c, ATOM_NONE, step, node))
                              : naive_path(c, node, step, ATOM_NONE);
    for (size_t i = 0; i < next.count; i++)
        add_new_pair(c, reached, origin, next.items[i].end);
}

/* The specification's ALP, with the list of results as its set of visited nodes. */
static pair_list
reach(context c, atom origin, const path *route, bool backward)
{
    pair_list reached = {0};
    if (route->kind != PATH_ONE_OR_MORE)
        add_pair(c, &reached, origin, origin);
    add_steps(c, &reached, origin, origin, route->parts[0], backward);
    for (size_t i = 0; route->kind != PATH_ZERO_OR_ONE && i < reached.count; i++)
        add_steps(c, &reached, origin, reached.items[i].end, route->parts[0], backward);
    return reached;
}

static pair_list
repetition(context c, atom start, const path *route, atom end)
{
    if (!start && end)
        return reversed(reach(c, end, route, true));
    pair_list origins = {0}, out = {0};
    if (start)
        add_pair(c, &origins, start, start);
    for (size_t i = 0; !start && i < c.graph->count; i++) {
        const atom *at = c.graph->triples[i].at;
        add_new_pair(c, &origins, at[SUBJECT], at[SUBJECT]);
        add_new_pair(c, &origins, at[OBJECT], at[OBJECT]);
    }
    for (size_t i = 0; i < origins.count; i++) {
        pair_list reached = reach(c, origins.items[i].start, route, false);
        for (size_t j = 0; j < reached.count; j++)
            if (!end || reached.items[j].end == end)
                add_pair(c, &out, reached.items[j].start, reached.items[j].end);
    }
    return out;
}

pair_list
naive_path(context c, atom start, const path *route, atom end)
{
    naive_step(c.run);
    switch (route->kind) {
    case PATH_LINK:
    case PATH_NEGATED:
        return one_edge(c, start, route, end);
    case PATH_INVERSE:
        return reversed(naive_path(c, end, route->parts[0], start));
    case PATH_SEQUENCE:
        return in_sequence(c, start, route->parts, route->count, end);
    case PATH_ALTERNATIVE:
        return alternatives(c, start, route, end);
    default:
        return repetition(c, start, route, end);
    }
}
