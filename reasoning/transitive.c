/* The transitive closure of one predicate, all at once. Joining a chain of n links with itself
 * would find each pair up to n times. This finds it about once, and counts the pairs before it
 * lists any. */
#include "base/key_table.h"
#include "indexes/hierarchy/components.h"
#include "reasoning/reasoner.h"
#include "store/dictionary/dictionary.h"

typedef struct {
    collector *collector;
    const rule *rule;
    term_id predicate;
    arena arena;
    key_table vertices;
    digraph_edge *edges;
    size_t edge_count, edge_capacity;

    /* The graph of the strongly connected components. A link that a longer path makes needless is
     * replaced by NO_VERTEX. */
    components components;
    digraph members;
    uint32_t *reached, *seen_from;
    quad facts[BATCH_MAX];
    size_t fact_count;
} closure;

static trivet_status
read_edges(closure *c, cursor *links, trivet_error *err)
{
    key_range range = key_range_of_prefix(&c->predicate, 1);
    TRY(cursor_range(links, &range, err));
    for (size_t count = BATCH_MAX; count == BATCH_MAX;) {
        term_id ends[2][BATCH_MAX];
        uint32_t numbers[2][BATCH_MAX];
        TRY(watch_check(c->collector->reasoner->settings.watch, err));
        TRY(cursor_read(links, (term_id *[QUAD_WIDTH]){NULL, ends[0], ends[1]}, BATCH_MAX, &count,
                        err));
        for (unsigned end = 0; count && end < 2; end++)
            TRY(key_table_insert(&c->vertices, (uint64_t *[]){ends[end]}, count, numbers[end],
                                 err));
        if (!mem_reserve(c->arena.budget, &c->edges, &c->edge_capacity, c->edge_count + count))
            return out_of_memory(c->arena.budget, err);
        for (size_t i = 0; i < count; i++)
            c->edges[c->edge_count++] = (digraph_edge){numbers[0][i], numbers[1][i]};
    }
    return TRIVET_OK;
}

/* If another rule would reverse every pair, doing so first makes each group one component. */
static bool
add_reversed_edges(closure *c)
{
    const rule_set *set = c->collector->reasoner->rules;
    size_t count = rule_set_has_symmetry(set, c->rule->stratum, c->predicate) ? c->edge_count : 0;
    if (!mem_reserve(c->arena.budget, &c->edges, &c->edge_capacity, c->edge_count + count))
        return false;
    for (size_t i = 0; i < count; i++)
        if (id_is_node(c->vertices.keys.columns[0][c->edges[i].to]))
            c->edges[c->edge_count++] = (digraph_edge){c->edges[i].to, c->edges[i].from};
    return true;
}

static trivet_status
find_components(closure *c, trivet_error *err)
{
    arena *a = &c->arena;
    uint32_t count = (uint32_t)c->vertices.keys.count;
    digraph graph, reversed;
    const watch *w = c->collector->reasoner->settings.watch;
    if (!add_reversed_edges(c))
        return out_of_memory(a->budget, err);
    TRY(digraph_from_edges(a, count, c->edges, NULL, c->edge_count, false, w, &graph, err));
    TRY(components_find(&graph, true, a, w, &c->components, err));
    digraph *dag = &c->components.dag;
    digraph_edge *membership = arena_array(a, digraph_edge, count);
    for (uint32_t v = 0; membership && v < count; v++)
        membership[v] = (digraph_edge){c->components.of_vertex[v], v};
    c->reached = arena_array(a, uint32_t, dag->count);
    c->seen_from = arena_array(a, uint32_t, dag->count);
    if (a->failed)
        return out_of_memory(a->budget, err);
    TRY(digraph_from_edges(a, dag->count, membership, NULL, count, false, w, &c->members, err));
    /* Transposing twice puts the nearest successors first. */
    TRY(digraph_transpose(a, dag, w, &reversed, err));
    return digraph_transpose(a, &reversed, w, dag, err);
}

/* Lists the components that one reaches, and returns their number. Components must be taken in
 * ascending order, as each search leaves only the links that later ones need. */
static uint32_t
reach(closure *c, uint32_t from)
{
    digraph *dag = &c->components.dag;
    uint32_t count = 0, kept = dag->first[from];
    for (uint32_t i = kept; i < dag->first[from + 1] && dag->successors[i] != NO_VERTEX; i++) {
        uint32_t next = dag->successors[i];
        dag->successors[i] = NO_VERTEX;
        if (c->seen_from[next] == from)
            continue;
        dag->successors[kept++] = c->reached[count++] = next;
        c->seen_from[next] = from;
        for (uint32_t done = count - 1; done < count; done++) {
            uint32_t at = c->reached[done];
            for (uint32_t k = dag->first[at];
                 k < dag->first[at + 1] && dag->successors[k] != NO_VERTEX; k++)
                if (c->seen_from[dag->successors[k]] != from)
                    c->seen_from[c->reached[count++] = dag->successors[k]] = from;
        }
    }
    if (c->components.cyclic[from])
        c->reached[count++] = from;
    return count;
}

static uint64_t
size_of(const closure *c, uint32_t component)
{
    return c->members.first[component + 1] - c->members.first[component];
}

/* Stops soon after `most`. */
static trivet_status
count_pairs(closure *c, uint64_t most, uint64_t *pairs, trivet_error *err)
{
    memset(c->seen_from, 0xFF, c->members.count * sizeof *c->seen_from);
    for (uint32_t from = *pairs = 0; from < c->members.count && *pairs <= most; from++) {
        TRY(digraph_check_watch(c->collector->reasoner->settings.watch, from, err));
        for (uint32_t i = reach(c, from); i-- > 0;)
            *pairs += size_of(c, from) * size_of(c, c->reached[i]);
    }
    return TRIVET_OK;
}

/* The pairs have been counted, so the collector need not stop. */
static trivet_status
hand_over(closure *c, trivet_error *err)
{
    trivet_status status = collector_add(c->collector, c->facts, c->fact_count, err);
    c->fact_count = 0;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

static trivet_status
list_pairs(closure *c, trivet_error *err)
{
    const digraph *members = &c->members;
    const term_id *ids = c->vertices.keys.columns[0];
    memset(c->seen_from, 0xFF, members->count * sizeof *c->seen_from);
    for (uint32_t from = 0; from < members->count; from++) {
        uint32_t count = reach(c, from);
        for (uint32_t s = members->first[from]; s < members->first[from + 1]; s++)
            for (uint32_t i = 0; i < count; i++)
                for (uint32_t o = members->first[c->reached[i]];
                     o < members->first[c->reached[i] + 1]; o++) {
                    c->facts[c->fact_count++] =
                        (quad){{ids[members->successors[s]], c->predicate,
                                ids[members->successors[o]], c->rule->number}};
                    if (c->fact_count == BATCH_MAX)
                        TRY(hand_over(c, err));
                }
    }
    return hand_over(c, err);
}

/* Puts the predicate before the message about the limit. */
static trivet_status
name_predicate(closure *c, trivet_error *err)
{
    dictionary_reader *reader;
    term predicate;
    trivet_error limit = *err;
    TRY(dictionary_reader_open(txn_dictionary(c->collector->reasoner->settings.txn), NULL, &reader,
                               err));
    trivet_status status = dictionary_read(reader, &c->predicate, 1, &predicate, err);
    if (status == TRIVET_OK)
        status = error_set(err, TRIVET_LIMIT, "<%.*s> links too many nodes: %.280s",
                           SPAN_ARGS(predicate.text), limit.message);
    dictionary_reader_close(reader);
    return status;
}

static trivet_status
collect(closure *c, trivet_error *err)
{
    reasoner *r = c->collector->reasoner;
    cursor *links;
    TRY(cursor_open(txn_order(r->settings.txn, ORDER_PSO), &layer_of(r, c->rule->stratum)->facts,
                    NULL, &links, err));
    trivet_status status = read_edges(c, links, err);
    cursor_close(links);
    uint64_t stored = c->edge_count, pairs;
    if (status != TRIVET_OK || !stored)
        return status;
    TRY(find_components(c, err));
    TRY(count_pairs(c, stored + r->limit, &pairs, err));
    if (require_room(r, pairs - stored, c->rule, err) != TRIVET_OK)
        return name_predicate(c, err);
    return pairs > stored ? list_pairs(c, err) : TRIVET_OK;
}

trivet_status
collect_closure(collector *into, const rule *by, term_id predicate, trivet_error *err)
{
    const eval_settings *settings = &into->reasoner->settings;
    closure c = {into, by, predicate, .arena.budget = settings->budget,
                 .vertices = key_table_make(settings->budget, 1, 0, eval_spill_bytes(settings))};
    trivet_status status = collect(&c, err);
    key_table_free(&c.vertices);
    mem_free(c.edges);
    arena_free(&c.arena);
    return status;
}
