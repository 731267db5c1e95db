/* A fact in a closure, or about one of many equal names, has very many derivations, and nearly all
 * of them go in circles. These hints point the prover to those that lead to asserted facts. */
#include "reasoning/reasoner.h"
#include "sparql/plan/plan.h"
#include "store/tree/key_scan.h"

enum { NEIGHBOURS_TRIED = 32, NODES_SEARCHED = 1 << 14, SOURCES_TRIED = 16 };

static trivet_status
rows_of_terms(reasoner *r, var_id variable, term_id *ids, size_t count, algebra **out,
              trivet_error *err)
{
    arena *a = &r->query_memory;
    count = plan_sort_unique(ids, count);
    inline_data rows = {.variables = {arena_copy(a, &variable, sizeof variable), 1},
                        .rows = count,
                        .ids = arena_copy(a, ids, count * sizeof *ids)};
    *out = pattern_new(a, (algebra){ALGEBRA_VALUES, .values = rows}, NULL, 0);
    return *out ? TRIVET_OK : out_of_memory(r->settings.budget, err);
}

/* Transitive rules */

/* A breadth-first search along asserted links. */
typedef struct {
    cursor *forward, *backward; /* The second is NULL unless the predicate is symmetric. */
    /* Each has a node as its subject, and the number of the one before it as its graph. */
    fact_set reached;
} chain_search;

static trivet_status
reach_from(chain_search *s, cursor *links, term_id predicate, uint32_t from, trivet_error *err)
{
    key_range range =
        key_range_of_prefix((term_id[]){predicate, s->reached.facts[from].at[SUBJECT]}, 2);
    TRY(cursor_range(links, &range, err));
    while (s->reached.count < NODES_SEARCHED) {
        term_id node;
        size_t read;
        TRY(cursor_read(links, (term_id *[QUAD_WIDTH]){NULL, NULL, &node}, 1, &read, err));
        if (!read)
            break;
        TRY(fact_set_add(&s->reached, &(quad){{[SUBJECT] = node, [GRAPH] = from}}, NULL, err));
    }
    return TRIVET_OK;
}

static trivet_status
search_chain(reasoner *r, chain_search *s, const rule *of, const quad *fact, uint32_t *end,
             trivet_error *err)
{
    txn *t = r->settings.txn;
    term_id predicate = fact->at[PREDICATE];
    TRY(cursor_open(txn_order(t, ORDER_PSO), &r->asserted, NULL, &s->forward, err));
    if (rule_set_has_symmetry(r->rules, of->stratum, predicate))
        TRY(cursor_open(txn_order(t, ORDER_POS), &r->asserted, NULL, &s->backward, err));
    TRY(fact_set_add(&s->reached, &(quad){{fact->at[SUBJECT]}}, NULL, err));
    for (uint32_t from = 0; from < s->reached.count && *end == FACT_ABSENT; from++) {
        if (!id_is_node(s->reached.facts[from].at[SUBJECT])) /* A literal can only end a chain. */
            continue;
        TRY(reach_from(s, s->forward, predicate, from, err));
        if (s->backward)
            TRY(reach_from(s, s->backward, predicate, from, err));
        *end = fact_set_find(&s->reached, &(quad){{fact->at[OBJECT]}});
    }
    return TRIVET_OK;
}

/* ID_NONE if the chain from the first node has none between its ends. */
static term_id
middle_of_chain(const quad *reached, uint32_t end)
{
    uint32_t middle = end;
    for (uint32_t at = end; at && reached[at].at[GRAPH];) {
        at = (uint32_t)reached[reached[at].at[GRAPH]].at[GRAPH];
        middle = (uint32_t)reached[middle].at[GRAPH];
    }
    return middle == end ? ID_NONE : reached[middle].at[SUBJECT];
}

trivet_status
hint_at_chain(reasoner *r, const rule *of, const quad *fact, algebra **out, trivet_error *err)
{
    chain_search s = {.reached.budget = r->settings.budget};
    uint32_t end = FACT_ABSENT;
    trivet_status status = search_chain(r, &s, of, fact, &end, err);
    term_id middle = end == FACT_ABSENT ? ID_NONE : middle_of_chain(s.reached.facts, end);
    cursor_close(s.forward);
    cursor_close(s.backward);
    fact_set_free(&s.reached);
    *out = NULL;
    return status == TRIVET_OK && middle ? rows_of_terms(r, of->middle, &middle, 1, out, err)
                                         : status;
}

/* Adds a few of the terms that asserted triples link to a node, in one direction. */
static trivet_status
read_neighbours(reasoner *r, term_id node, bool outgoing, term_id *ids, size_t *count,
                trivet_error *err)
{
    cursor *c;
    size_t found = 0;
    term_id *columns[QUAD_WIDTH] = {0};
    columns[outgoing ? 2 : 1] = ids + *count; /* The object in SPO, or the subject in OSP. */
    key_range range = key_range_of_prefix(&node, 1);
    TRY(cursor_open(txn_order(r->settings.txn, outgoing ? ORDER_SPO : ORDER_OSP), &r->asserted,
                    NULL, &c, err));
    trivet_status status = cursor_range(c, &range, err);
    if (status == TRIVET_OK)
        status = cursor_read(c, columns, NEIGHBOURS_TRIED, &found, err);
    cursor_close(c);
    *count += found;
    return status;
}

trivet_status
hint_at_neighbours(reasoner *r, const rule *of, const quad *fact, algebra **out, trivet_error *err)
{
    term_id ids[4 * NEIGHBOURS_TRIED];
    size_t count = 0;
    for (unsigned i = 0; i < 4; i++)
        TRY(read_neighbours(r, fact->at[i / 2 ? OBJECT : SUBJECT], i % 2, ids, &count, err));
    return rows_of_terms(r, of->middle, ids, count, out, err);
}

/* Rules that copy facts. A source is an asserted fact with equal names in place of the copy's. */

typedef struct {
    reasoner *reasoner;
    const quad *copy;
    term_id link;
    unsigned position; /* Of the term that the rule exchanges. */
    cursor *names, *asserted;
    term_id found[SOURCES_TRIED];
    size_t count;
} source_search;

static trivet_status
add_sources_about(source_search *s, term_id subject, trivet_error *err)
{
    key_range range = key_range_of_prefix(&subject, 1);
    TRY(watch_check(s->reasoner->settings.watch, err));
    TRY(cursor_range(s->asserted, &range, err));
    while (s->count < SOURCES_TRIED) {
        index_key key;
        size_t matches;
        TRY(cursor_read_keys(s->asserted, &key, 1, &matches, err));
        if (!matches)
            break;
        for (unsigned at = PREDICATE; matches && at < GRAPH; at++)
            if (key.column[at] != s->copy->at[at])
                TRY(facts_find(s->reasoner, &(quad){{key.column[at], s->link, s->copy->at[at]}},
                               &matches, err));
        if (matches)
            s->found[s->count++] = key.column[s->position];
    }
    return TRIVET_OK;
}

static trivet_status
find_sources(source_search *s, const graph_scope *facts, trivet_error *err)
{
    txn *t = s->reasoner->settings.txn;
    term_id subject = s->copy->at[SUBJECT], name;
    key_range range = key_range_of_prefix((term_id[]){s->link, subject}, 2);
    TRY(cursor_open(txn_order(t, ORDER_SPO), &s->reasoner->asserted, NULL, &s->asserted, err));
    TRY(cursor_open(txn_order(t, ORDER_PSO), facts, NULL, &s->names, err));
    TRY(cursor_range(s->names, &range, err));
    TRY(add_sources_about(s, subject, err));
    for (size_t read = 1; read && s->count < SOURCES_TRIED;) {
        TRY(cursor_read(s->names, (term_id *[QUAD_WIDTH]){NULL, NULL, &name}, 1, &read, err));
        if (read && name != subject)
            TRY(add_sources_about(s, name, err));
    }
    return TRIVET_OK;
}

trivet_status
hint_at_sources(reasoner *r, const rule *of, const quad *fact, size_t few, algebra **out,
                trivet_error *err)
{
    const atom *link = of->equivalence.link;
    var_id from = atom_variable(link, SUBJECT);
    source_search s = {r, fact, link->ids[PREDICATE],
                       .position = atom_position(of->equivalence.copied, from)};
    uint64_t names;
    key_range range = key_range_of_prefix((term_id[]){s.link, fact->at[s.position]}, 2);
    *out = NULL;
    TRY(tree_count(txn_order(r->settings.txn, ORDER_PSO), &range, &names, err));
    if (names <= few || fact->at[PREDICATE] == s.link)
        return TRIVET_OK;
    trivet_status status = find_sources(&s, &layer_of(r, of->stratum)->facts, err);
    cursor_close(s.names);
    cursor_close(s.asserted);
    return status == TRIVET_OK && s.count ? rows_of_terms(r, from, s.found, s.count, out, err)
                                          : status;
}
