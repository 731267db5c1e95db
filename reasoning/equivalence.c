/* Rules that copy facts among equivalent terms, as those for owl:sameAs do. With n names, joining
 * each fact with each link would find every copy n times. Here a fact goes to the least of the
 * names, their representative, and only from there to the others.
 *
 * When a group gets a new representative, each of its names gets a new link to that, and so sends
 * its facts there. */
#include "reasoning/reasoner.h"

enum { FACTS_AT_ONCE = 4096 };

typedef struct {
    reasoner *reasoner;
    const rule *rule;
    fact_sink sink;
    cursor *links;
    term_id name, least_linked; /* The last lookup. */
    bool is_first_round;        /* Every link is new, and so carries every fact. */
    quad *kept, *others, *links_of_others;
    size_t room; /* Of each of those. */
} copier;

trivet_status
read_least_names(cursor *pso, term_id link, term_id name, term_id *out, size_t most, size_t *count,
                 trivet_error *err)
{
    key_range range = key_range_of_prefix((term_id[]){link, name}, 2);
    TRY(cursor_range(pso, &range, err));
    return cursor_read(pso, (term_id *[QUAD_WIDTH]){NULL, NULL, out}, most, count, err);
}

/* Gives ID_NONE if the name has no link. */
static trivet_status
find_representative(copier *c, term_id name, term_id *out, trivet_error *err)
{
    if (name != c->name) {
        size_t found;
        TRY(read_least_names(c->links, c->rule->equivalence.link->ids[PREDICATE], name,
                             &c->least_linked, 1, &found, err));
        c->least_linked = found ? c->least_linked : ID_NONE;
        c->name = name;
    }
    *out = c->least_linked ? MIN(name, c->least_linked) : ID_NONE;
    return TRIVET_OK;
}

static trivet_status
fire_on_kept(copier *c, const atom *a, size_t count, trivet_error *err)
{
    reasoner *r = c->reasoner;
    algebra *rows;
    TRY(atom_rows(r, c->rule, a, (fact_batch){c->kept, .count = count}, &rows, err));
    return rows ? rule_fire_on_rows(r, c->rule, c->rule->body, a, rows, c->sink, err) : TRIVET_OK;
}

/* Only links between a representative and another name carry facts. */
static trivet_status
follow_links(copier *c, const quad *facts, size_t count, trivet_error *err)
{
    const atom *link = c->rule->equivalence.link;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        term_id representative;
        if (facts[i].at[PREDICATE] != link->ids[PREDICATE] ||
            facts[i].at[SUBJECT] == facts[i].at[OBJECT])
            continue;
        TRY(find_representative(c, facts[i].at[SUBJECT], &representative, err));
        if (representative == facts[i].at[SUBJECT] || representative == facts[i].at[OBJECT])
            c->kept[kept++] = facts[i];
    }
    return fire_on_kept(c, link, kept, err);
}

static trivet_status
send_to_representatives(copier *c, size_t count, trivet_error *err)
{
    reasoner *r = c->reasoner;
    const rule *of = c->rule;
    arena *a = &r->query_memory;
    algebra *facts, *links;
    TRY(atom_rows(r, of, of->equivalence.copied, (fact_batch){c->others, .count = count}, &facts,
                  err));
    if (!facts)
        return TRIVET_OK;
    count = facts_sort_distinct(c->links_of_others, count);
    TRY(atom_rows(r, of, of->equivalence.link, (fact_batch){c->links_of_others, .count = count},
                  &links, err));
    algebra *pattern = pattern_join(a, facts, links);
    if (of->body->kind == ALGEBRA_FILTER)
        pattern = pattern_new(a, *of->body, &pattern, 1);
    return links ? rule_fire(r, of, pattern, c->sink, err) : TRIVET_OK;
}

static trivet_status
copy_facts(copier *c, const quad *facts, size_t count, trivet_error *err)
{
    const atom *link = c->rule->equivalence.link, *copied = c->rule->equivalence.copied;
    unsigned at = atom_position(copied, atom_variable(link, SUBJECT));
    size_t kept = 0, others = 0;
    for (size_t i = 0; i < count; i++) {
        term_id name = facts[i].at[at], representative;
        TRY(find_representative(c, name, &representative, err));
        if (representative == name) {
            c->kept[kept++] = facts[i];
        } else if (representative) {
            c->others[others] = facts[i];
            c->links_of_others[others++] = (quad){{name, link->ids[PREDICATE], representative}};
        }
    }
    TRY(fire_on_kept(c, copied, kept, err));
    return send_to_representatives(c, others, err);
}

static trivet_status
follow_and_copy(void *context, quad *facts, size_t count, trivet_error *err)
{
    copier *c = context;
    for (size_t first = 0; first < count; first += c->room) {
        size_t size = MIN(c->room, count - first);
        TRY(follow_links(c, facts + first, size, err));
        if (!c->is_first_round)
            TRY(copy_facts(c, facts + first, size, err));
    }
    return TRIVET_OK;
}

trivet_status
fire_through_representatives(reasoner *r, const rule *of, quad *facts, size_t count, fact_sink sink,
                             trivet_error *err)
{
    term_id link = of->equivalence.link->ids[PREDICATE];
    size_t links;
    TRY(facts_find(r, &(quad){.at[PREDICATE] = link}, &links, err));
    if (!links)
        return TRIVET_OK;
    size_t room = facts ? MIN(count, FACTS_AT_ONCE) : FACTS_AT_ONCE;
    quad *memory = mem_alloc(r->settings.budget, 3 * room * sizeof *memory);
    if (!memory)
        return out_of_memory(r->settings.budget, err);
    copier c = {r,
                of,
                sink,
                .is_first_round = !facts,
                .room = room,
                .kept = memory,
                .others = memory + room,
                .links_of_others = memory + 2 * room};
    const layer *in = layer_of(r, of->stratum);
    trivet_status status =
        cursor_open(txn_order(r->settings.txn, ORDER_PSO), &in->facts, NULL, &c.links, err);
    if (status == TRIVET_OK)
        status = facts ? follow_and_copy(&c, facts, count, err)
                       : facts_scan(r, in, ORDER_PSO, link, (fact_sink){follow_and_copy, &c}, err);
    cursor_close(c.links);
    mem_free(memory);
    return status;
}
