/* Looking facts up in the index tables, and writing conclusions there. */
#include "reasoning/reasoner.h"
#include "sparql/plan/plan.h"
#include "store/tree/key_scan.h"

/* A quad is laid out as a key of SPO, so this makes it one of PSO. */
static void
swap_subjects_and_predicates(quad *facts, size_t count)
{
    FOR_EACH (fact, facts, count) {
        term_id subject = fact->at[SUBJECT];
        fact->at[SUBJECT] = fact->at[PREDICATE];
        fact->at[PREDICATE] = subject;
    }
}

void
facts_sort_by_predicate(quad *facts, size_t count)
{
    size_t ascending = 1;
    while (ascending < count &&
           facts[ascending - 1].at[PREDICATE] <= facts[ascending].at[PREDICATE])
        ascending++;
    if (ascending >= count)
        return;
    swap_subjects_and_predicates(facts, count);
    keys_sort((index_key *)facts, count);
    swap_subjects_and_predicates(facts, count);
}

size_t
facts_sort_distinct(quad *facts, size_t count)
{
    swap_subjects_and_predicates(facts, count);
    keys_sort((index_key *)facts, count);
    size_t distinct = 0;
    quad previous = {0};
    FOR_EACH (swapped, facts, count) {
        const term_id *at = swapped->at;
        quad fact = {{at[PREDICATE], at[SUBJECT], at[OBJECT], at[GRAPH]}};
        if (!distinct || !same_fact(&previous, &fact))
            facts[distinct++] = previous = fact;
    }
    return distinct;
}

size_t
facts_count_first_predicate(const quad *facts, size_t count)
{
    size_t same = 1;
    while (same < count && facts[same].at[PREDICATE] == facts[0].at[PREDICATE])
        same++;
    return same;
}

/* Probes are quickest if they share their leading columns. So a batch has one predicate, and
 * just one subject if it starts with many facts of that. */
static size_t
batch_size(const quad *facts, size_t count)
{
    enum { MANY = 16 };
    count = MIN(count, BATCH_MAX);
    size_t same = 1;
    while (same < count && facts[same].at[SUBJECT] == facts->at[SUBJECT] &&
           facts[same].at[PREDICATE] == facts->at[PREDICATE])
        same++;
    return same >= MANY ? same : facts_count_first_predicate(facts, count);
}

/* The facts are one batch, sorted by subject. */
static trivet_status
find_facts(cursor *pso, const quad *facts, size_t count, bool *found, trivet_error *err)
{
    term_id subjects[BATCH_MAX], objects[BATCH_MAX];
    uint32_t origins[BATCH_MAX];
    for (size_t i = 0; i < count; i++) {
        subjects[i] = facts[i].at[SUBJECT];
        objects[i] = facts[i].at[OBJECT];
    }
    memset(found, false, count);
    bool one_subject = subjects[0] == subjects[count - 1];
    probe_batch probes = {.count = count,
                          .length = GRAPH,
                          .values = {NULL, one_subject ? NULL : subjects, objects},
                          .constants = {facts->at[PREDICATE], facts->at[SUBJECT]}};
    cursor_probe(pso, &probes);
    for (size_t read = BATCH_MAX; read == BATCH_MAX;) {
        TRY(cursor_read_matches(pso, origins, (term_id *[QUAD_WIDTH]){0}, BATCH_MAX, &read, err));
        for (size_t i = 0; i < read; i++)
            found[origins[i]] = true;
    }
    return TRIVET_OK;
}

trivet_status
facts_keep(const reasoner *r, const graph_scope *scope, bool present, quad *facts, size_t *count,
           trivet_error *err)
{
    size_t distinct = facts_sort_distinct(facts, *count), kept = 0;
    *count = 0;
    if (!distinct)
        return TRIVET_OK;

    cursor *c;
    TRY(cursor_open(txn_order(r->settings.txn, ORDER_PSO), scope, NULL, &c, err));
    trivet_status status = TRIVET_OK;
    for (size_t first = 0, size; first < distinct && status == TRIVET_OK; first += size) {
        bool found[BATCH_MAX];
        size = batch_size(facts + first, distinct - first);
        if ((status = watch_check(r->settings.watch, err)) == TRIVET_OK)
            status = find_facts(c, facts + first, size, found, err);
        for (size_t i = 0; status == TRIVET_OK && i < size; i++)
            if (found[i] == present)
                facts[kept++] = facts[first + i];
    }
    cursor_close(c);
    *count = kept;
    return status;
}

/* Points one of the reasoner's cursors at the quads that match. */
static trivet_status
seek_matches(reasoner *r, const quad *pattern, index_order *order, trivet_error *err)
{
    unsigned known = 0;
    for (unsigned at = 0; at < GRAPH; at++)
        known |= (pattern->at[at] != ID_NONE) << at;
    *order = plan_order_for(known);
    cursor **c = &r->cursors[*order];
    if (!*c)
        TRY(cursor_open(txn_order(r->settings.txn, *order), NULL, NULL, c, err));
    index_key key = key_of_quad(pattern, *order);
    key_range range = key_range_of_prefix(key.column, (unsigned)__builtin_popcount(known));
    return cursor_range(*c, &range, err);
}

trivet_status
facts_find(reasoner *r, quad *pattern, size_t *matches, trivet_error *err)
{
    index_order order;
    index_key found[2];
    TRY(seek_matches(r, pattern, &order, err));
    TRY(cursor_read_keys(r->cursors[order], found, COUNT_OF(found), matches, err));
    if (*matches)
        *pattern = quad_of_key(found, order);
    return TRIVET_OK;
}

trivet_status
facts_all_pass(reasoner *r, const quad *pattern, bool (*test)(const void *, const quad *),
               const void *context, bool *out, trivet_error *err)
{
    index_order order;
    index_key key;
    size_t found = 1;
    TRY(seek_matches(r, pattern, &order, err));
    for (*out = true; *out && found;) {
        TRY(cursor_read_keys(r->cursors[order], &key, 1, &found, err));
        quad match = found ? quad_of_key(&key, order) : (quad){0};
        *out = !found || test(context, &match);
    }
    return TRIVET_OK;
}

static trivet_status
read_facts(cursor *c, index_order order, index_key *keys, size_t capacity, fact_sink sink,
           trivet_error *err)
{
    quad *facts = (quad *)keys;
    for (size_t count = capacity; count == capacity;) {
        TRY(cursor_read_keys(c, keys, capacity, &count, err));
        for (size_t i = 0; i < count; i++) {
            facts[i] = quad_of_key(&keys[i], order);
            facts[i].at[GRAPH] = 0;
        }
        if (count)
            TRY(sink.consume(sink.context, facts, count, err));
    }
    return TRIVET_OK;
}

trivet_status
facts_scan(reasoner *r, const layer *in, index_order order, term_id predicate, fact_sink sink,
           trivet_error *err)
{
    enum { AT_ONCE = 1 << 15, SHARE_OF_MEMORY = 8 };
    size_t capacity =
        MIN(AT_ONCE, 1 + eval_spill_bytes(&r->settings) / SHARE_OF_MEMORY / sizeof(quad));
    index_key *keys = mem_alloc(r->settings.budget, capacity * sizeof *keys);
    if (!keys)
        return out_of_memory(r->settings.budget, err);
    key_range range = key_range_of_prefix(&predicate, predicate != ID_NONE);
    cursor *c = NULL;
    trivet_status status =
        cursor_open(txn_order(r->settings.txn, order), &in->facts, NULL, &c, err);
    if (status == TRIVET_OK)
        status = cursor_range(c, &range, err);
    if (status == TRIVET_OK)
        status = read_facts(c, order, keys, capacity, sink, err);
    cursor_close(c);
    mem_free(keys);
    return status;
}

/* A fact's keys ascend by graph, so those that are no premises come last. */
trivet_status
fact_locate(reasoner *r, quad *fact, bool *found, trivet_error *err)
{
    size_t matches = 0;
    if (fact->at[SUBJECT] && fact->at[PREDICATE] && fact->at[OBJECT])
        TRY(facts_find(r, fact, &matches, err));
    *found = matches && (r->rules->all_graphs || !graph_is_named(fact->at[GRAPH]));
    return TRIVET_OK;
}

/* Rules may also conclude a blank node or a literal as a predicate, which RDF does not allow. */
static bool
is_auxiliary(const rule_set *set, term_id predicate)
{
    return id_tag_of(predicate) != TAG_IRI ||
           fact_set_find(&set->auxiliary, &(quad){{predicate}}) != FACT_ABSENT;
}

trivet_status
facts_remove_if_concluded(reasoner *r, const layer *in, const quad *facts, size_t count,
                          trivet_error *err)
{
    if (!count || (in == &r->layers[LATER_LAYER] && r->rules->strata < 2))
        return TRIVET_OK;
    quad *found = mem_alloc(r->settings.budget, count * sizeof *found);
    if (!found)
        return out_of_memory(r->settings.budget, err);
    memcpy(found, facts, count * sizeof *found);
    trivet_status status = facts_keep(r, &in->concluded, true, found, &count, err);
    if (status == TRIVET_OK)
        status = facts_write(r, in, found, count, FACTS_REMOVE, err);
    mem_free(found);
    return status;
}

trivet_status
facts_write(reasoner *r, const layer *in, quad *facts, size_t count, fact_change change,
            trivet_error *err)
{
    if (!count)
        return TRIVET_OK;
    if (change != FACTS_REMOVE)
        forget_first_atoms(r);
    if (change != FACTS_REMOVE && in == &r->layers[FIRST_LAYER])
        TRY(facts_remove_if_concluded(r, &r->layers[LATER_LAYER], facts, count, err));
    for (size_t i = 0; i < count; i++)
        facts[i].at[GRAPH] =
            is_auxiliary(r->rules, facts[i].at[PREDICATE]) ? in->auxiliary : in->inferred;
    if (change == FACTS_ADD_NEW)
        return txn_insert_new(r->settings.txn, facts, count, r->settings.threads, err);
    return (change == FACTS_ADD ? txn_insert : txn_delete)(r->settings.txn, facts, count, NULL,
                                                           err);
}
