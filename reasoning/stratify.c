/* Ordering rules into strata, so that all that a guard can match has been concluded before its rule
 * runs. A rule depends on another if one of its atoms and that one's head can match the same fact.
 * The standard rules can match any fact, which would leave no order for a negation. So they are
 * kept in the first stratum, and do not see what later ones conclude. */
#include "base/buffer.h"
#include "indexes/hierarchy/components.h"
#include "reasoning/rule.h"

typedef enum { INDEPENDENT, NEEDS_FACTS, NEEDS_ALL_FACTS } dependency;

static bool
may_match_head(const atom *a, const rule *other)
{
    for (size_t i = 0; i < other->head.count; i++) {
        const term_id *ids = other->head.items[i].ids;
        bool agree = true;
        for (unsigned at = 0; at < GRAPH; at++)
            agree &= !ids[at] || !a->ids[at] || ids[at] == a->ids[at];
        if (agree)
            return true;
    }
    return false;
}

static dependency
dependency_of(const rule *r, const rule *on)
{
    if (r->is_standard)
        return INDEPENDENT;
    for (size_t i = 0; i < r->guard_count; i++)
        if (may_match_head(&r->guards[i].atom, on))
            return NEEDS_ALL_FACTS;
    for (size_t i = 0; i < r->required.count; i++)
        if (may_match_head(&r->required.items[i], on))
            return NEEDS_FACTS;
    return INDEPENDENT;
}

static trivet_status
build_graph(const rule_set *set, arena *a, digraph *out, trivet_error *err)
{
    digraph_edge *edges = NULL;
    size_t count = 0, capacity = 0;
    for (uint32_t from = 0; from < set->count; from++)
        for (uint32_t to = 0; to < set->count; to++)
            if (dependency_of(&set->rules[from], &set->rules[to]) &&
                arena_grow(a, &edges, &capacity, count + 1, sizeof *edges))
                edges[count++] = (digraph_edge){from, to};
    return a->failed ? out_of_memory(a->budget, err)
                     : digraph_from_edges(a, (uint32_t)set->count, edges, NULL, count, false, NULL,
                                          out, err);
}

/* `from` negates what `to` concludes. A breadth-first search finds the shortest way back. */
static trivet_status
refuse_cycle(const rule_set *set, const digraph *g, uint32_t from, uint32_t to, arena *a,
             trivet_error *err)
{
    uint32_t *queue = arena_array(a, uint32_t, g->count),
             *needed_by = arena_array(a, uint32_t, g->count);
    if (a->failed)
        return out_of_memory(a->budget, err);
    memset(needed_by, 0xFF, g->count * sizeof *needed_by);
    queue[0] = needed_by[to] = to;
    for (uint32_t next = 0, count = 1; needed_by[from] == NO_VERTEX; next++) {
        for (uint32_t i = g->first[queue[next]]; i < g->first[queue[next] + 1]; i++) {
            if (needed_by[g->successors[i]] == NO_VERTEX)
                needed_by[queue[count++] = g->successors[i]] = queue[next];
        }
    }
    buffer cycle = {0};
    for (uint32_t at = from; at != to; at = needed_by[at])
        buffer_printf(&cycle, "%s feeds %s, ", set->rules[at].name, set->rules[needed_by[at]].name);
    error_describe(
        err, TRIVET_INVALID,
        "the rules cannot be stratified: %.*s%s%s feeds a negation, EXISTS or OPTIONAL in %s",
        SPAN_ARGS(buffer_span(&cycle)), cycle.size ? "and " : "", set->rules[to].name,
        from == to ? "itself" : set->rules[from].name);
    buffer_free(&cycle);
    return TRIVET_INVALID;
}

static trivet_status
assign_strata(rule_set *set, arena *a, trivet_error *err)
{
    digraph g;
    components found;
    TRY(build_graph(set, a, &g, err));
    TRY(components_find(&g, true, a, NULL, &found, err));
    bool has_standard = false;
    for (size_t i = 0; i < set->count; i++)
        has_standard |= set->rules[i].is_standard;
    /* A rule depends only on components up to its own. */
    for (uint32_t component = 0; component < found.dag.count; component++) {
        unsigned stratum = 0;
        for (uint32_t from = 0; from < g.count; from++) {
            for (uint32_t i = g.first[from];
                 found.of_vertex[from] == component && i < g.first[from + 1]; i++) {
                uint32_t to = g.successors[i];
                bool negates = dependency_of(&set->rules[from], &set->rules[to]) == NEEDS_ALL_FACTS;
                if (negates && found.of_vertex[to] == component)
                    return refuse_cycle(set, &g, from, to, a, err);
                stratum = MAX(stratum, set->rules[to].stratum + negates);
            }
        }
        for (uint32_t i = 0; i < g.count; i++) {
            if (found.of_vertex[i] == component) {
                set->rules[i].stratum = stratum;
                set->rules[i].computes &= found.cyclic[component] || (has_standard && !stratum);
            }
        }
    }
    return TRIVET_OK;
}

trivet_status
rule_set_stratify(rule_set *set, trivet_error *err)
{
    arena scratch = {.budget = set->arena.budget};
    trivet_status status = assign_strata(set, &scratch, err);
    arena_free(&scratch);
    for (size_t i = 0; i < set->count; i++)
        if (set->rules[i].head.count)
            set->strata = MAX(set->strata, set->rules[i].stratum + 1);
    for (size_t i = 0; i < set->count; i++)
        if (!set->rules[i].head.count)
            set->rules[i].stratum = set->strata;
    return status;
}
