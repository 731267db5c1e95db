#include "shacl/path_graph.h"

#include "base/key_table.h"

enum { FIRST_STATE, LAST_STATE, BYTES_PER_EDGE = 128 };

typedef struct transition {
    struct transition *next;
    term_id to;
    const path *link; /* NULL if it stays at the same node. */
} transition;

typedef struct {
    transition *transitions;
    pair_list waiting; /* The nodes that have come here, and have not yet gone on. */
} state;

typedef struct {
    const eval_settings *settings;
    arena arena;
    state *states;
    size_t state_count, state_capacity;
    key_table vertices; /* Of a state and a node. */
    digraph_edge *edges;
    size_t edge_count, edge_capacity, most_edges;
    pair_list steps;
    trivet_error *err;
} builder;

/* The automaton, by Thompson's construction. A failure is left in the arena. */

static term_id
add_state(builder *b)
{
    if (!arena_grow(&b->arena, &b->states, &b->state_capacity, b->state_count + 1, sizeof(state)))
        return FIRST_STATE;
    b->states[b->state_count] = (state){.waiting.budget = b->arena.budget};
    return b->state_count++;
}

static void
add_transition(builder *b, term_id from, term_id to, const path *link)
{
    transition *added = arena_new(&b->arena, transition);
    if (b->arena.failed)
        return;
    *added = (transition){b->states[from].transitions, to, link};
    b->states[from].transitions = added;
}

static const path *
inverse_of(arena *a, const path *link)
{
    path inverse = {PATH_INVERSE, .parts = arena_copy(a, &link, sizeof(path *)), .count = 1};
    return arena_copy(a, &inverse, sizeof inverse);
}

static void
add_path(builder *b, const path *route, bool inverse, term_id from, term_id to)
{
    if (route->kind == PATH_ZERO_OR_ONE || route->kind == PATH_ZERO_OR_MORE)
        add_transition(b, from, to, NULL);
    switch (route->kind) {
    case PATH_LINK:
        add_transition(b, from, to, inverse ? inverse_of(&b->arena, route) : route);
        break;
    case PATH_SEQUENCE:
        for (size_t left = route->count; left--;) {
            term_id next = left ? add_state(b) : to;
            add_path(b, route->parts[inverse ? left : route->count - 1 - left], inverse, from,
                     next);
            from = next;
        }
        break;
    case PATH_ZERO_OR_MORE:
    case PATH_ONE_OR_MORE: {
        term_id before = add_state(b), after = add_state(b);
        add_transition(b, from, before, NULL);
        add_path(b, route->parts[0], inverse, before, after);
        add_transition(b, after, before, NULL);
        add_transition(b, after, to, NULL);
        break;
    }
    default:
        for (size_t i = 0; i < route->count; i++)
            add_path(b, route->parts[i], inverse != (route->kind == PATH_INVERSE), from, to);
    }
}

/* The graph */

/* A vertex that is new waits at its state. */
static trivet_status
find_vertex(builder *b, term_id at, term_id node, uint32_t *out)
{
    size_t known = b->vertices.keys.count;
    TRY(key_table_insert(&b->vertices, (term_id *[]){&at, &node}, 1, out, b->err));
    return *out < known ? TRIVET_OK : pair_list_add(&b->states[at].waiting, &node, NULL, 1, b->err);
}

static trivet_status
follow(builder *b, term_id from, const transition *t, node_set nodes)
{
    size_t room = b->most_edges - b->edge_count;
    b->steps.count = 0;
    TRY(t->link ? lookup_values(b->settings, nodes, t->link, room, &b->steps, b->err)
                : pair_list_add(&b->steps, nodes.ids, nodes.ids, nodes.count, b->err));
    if (b->steps.count > room)
        return TRIVET_DONE;
    if (!mem_reserve(b->arena.budget, &b->edges, &b->edge_capacity, b->edge_count + b->steps.count))
        return out_of_memory(b->arena.budget, b->err);
    for (size_t i = 0; i < b->steps.count; i++) {
        digraph_edge *edge = &b->edges[b->edge_count++];
        TRY(digraph_check_watch(b->settings->watch, i, b->err));
        TRY(find_vertex(b, from, b->steps.items[i].key, &edge->from));
        TRY(find_vertex(b, t->to, b->steps.items[i].value, &edge->to));
    }
    return TRIVET_OK;
}

/* Goes round the states until no node waits at any but the last. */
static trivet_status
explore(builder *b, arena *scratch)
{
    for (size_t at = 0, idle = 0; idle < b->state_count; at = (at + 1) % b->state_count, idle++) {
        if (at == LAST_STATE || !b->states[at].waiting.count)
            continue;
        node_set nodes;
        arena_reset(scratch);
        TRY(pair_list_take_keys(&b->states[at].waiting, scratch, &nodes, b->err));
        for (const transition *t = b->states[at].transitions; t; t = t->next)
            TRY(follow(b, at, t, nodes));
        idle = 0;
    }
    return TRIVET_OK;
}

static trivet_status
build(builder *b, const path *route, arena *a, path_graph *g)
{
    term_id first = add_state(b), last = add_state(b);
    add_path(b, route, false, first, last);
    if (b->arena.failed)
        return out_of_memory(a->budget, b->err);
    for (size_t i = 0; i < g->starts.count; i++)
        TRY(find_vertex(b, FIRST_STATE, g->starts.ids[i], &(uint32_t){0}));
    arena scratch = {.budget = a->budget};
    trivet_status status = explore(b, &scratch);
    arena_free(&scratch);
    TRY(status);
    TRY(pair_list_take_keys(&b->states[LAST_STATE].waiting, a, &g->values, b->err));
    if (!(g->ends = arena_array(a, uint32_t, g->values.count)))
        return out_of_memory(a->budget, b->err);
    for (size_t i = 0; i < g->values.count; i++)
        TRY(find_vertex(b, LAST_STATE, g->values.ids[i], &g->ends[i]));
    return digraph_from_edges(a, (uint32_t)b->vertices.keys.count, b->edges, NULL, b->edge_count,
                              true, g->watch, &g->backward, b->err);
}

trivet_status
path_graph_build(const eval_settings *settings, node_set starts, const path *route, arena *a,
                 path_graph *out, trivet_error *err)
{
    builder b = {settings,
                 {.budget = a->budget},
                 .vertices = key_table_make(a->budget, 2, 0, eval_spill_bytes(settings)),
                 .most_edges = MIN(budget_available(a->budget) / BYTES_PER_EDGE, INT32_MAX / 2),
                 .steps.budget = a->budget,
                 .err = err};
    *out = (path_graph){starts, .watch = settings->watch};
    trivet_status status = build(&b, route, a, out);
    for (size_t i = 0; i < b.state_count; i++)
        pair_list_free(&b.states[i].waiting);
    pair_list_free(&b.steps);
    mem_free(b.edges);
    key_table_free(&b.vertices);
    arena_free(&b.arena);
    TRY(status);
    return components_find(&out->backward, true, a, out->watch, &out->cycles, err);
}

/* Each value is carried backward. It can stop at a vertex that already has `most`, for so have all
 * that lead there. */
trivet_status
path_graph_count(const path_graph *g, const uint32_t *marks, uint32_t wanted, size_t most, arena *a,
                 uint32_t **counts, pair_list *pairs, trivet_error *err)
{
    const digraph *backward = &g->backward;
    uint32_t *count = *counts = arena_array(a, uint32_t, backward->count);
    uint32_t *last_value = arena_array(a, uint32_t, backward->count); /* Its place, plus one. */
    uint32_t *stack = arena_array(a, uint32_t, backward->count);
    if (a->failed)
        return out_of_memory(a->budget, err);
    size_t steps = 0;
    for (uint32_t value = 0; value < g->values.count; value++) {
        size_t depth = 0;
        if (marks[value] == wanted)
            stack[depth++] = g->ends[value];
        while (depth) {
            uint32_t vertex = stack[--depth];
            count[vertex]++;
            TRY(digraph_check_watch(g->watch, steps++, err));
            if (pairs && vertex < g->starts.count)
                TRY(pair_list_add(pairs, &g->starts.ids[vertex], &g->values.ids[value], 1, err));
            for (uint32_t e = backward->first[vertex]; e < backward->first[vertex + 1]; e++) {
                uint32_t before = backward->successors[e];
                if (count[before] < most && last_value[before] != value + 1)
                    stack[depth++] = before;
                last_value[before] = value + 1;
            }
        }
    }
    return TRIVET_OK;
}

/* The vertices of a cycle have the same values, so they share one verdict. */
trivet_status
path_graph_any_or_all(const path_graph *g, const verdict *of_values, bool any, circuit *c, arena *a,
                      verdict *out, trivet_error *err)
{
    const digraph *dag = &g->cycles.dag;
    verdict *verdicts = arena_array(a, verdict, dag->count);
    if (!verdicts)
        return out_of_memory(a->budget, err);
    for (uint32_t v = 0; v < dag->count; v++)
        verdicts[v] = any ? FAILS : CONFORMS;
    for (size_t i = 0; i < g->values.count; i++)
        verdicts[g->cycles.of_vertex[g->ends[i]]] = of_values[i];
    for (uint32_t v = dag->count; v--;)
        for (uint32_t e = dag->first[v]; e < dag->first[v + 1]; e++) {
            verdict *before = &verdicts[dag->successors[e]];
            *before = circuit_at_least(c, any ? 1 : 2, (verdict[]){*before, verdicts[v]}, 2);
        }
    for (size_t i = 0; i < g->starts.count; i++)
        out[i] = verdicts[g->cycles.of_vertex[i]];
    return TRIVET_OK;
}
