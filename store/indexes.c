/* Telling a store's derived indexes what a write transaction does. */
#include <assert.h>

#include "store/internal.h"

static bool
owns_table(const derived_index *index, const char *name)
{
    for (size_t i = 0; i < DERIVED_TABLES_MAX && index->tables[i]; i++)
        if (strcmp(index->tables[i], name) == 0)
            return true;
    return false;
}

trivet_status
indexes_require_known_tables(txn *t, trivet_error *err)
{
    const store *s = t->store;
    for (unsigned i = TABLE_PREDICATES; i < TABLES_MAX; i++) {
        const char *name = t->state.tables[i].name;
        bool is_data = t->state.kinds[i] == TABLE_DATA;
        bool harmless =
            !*name || (!is_data && !t->writes) || (i >= CORE_TABLES && i < FIXED_TABLES);
        for (size_t k = 0; !harmless && k < s->index_count; k++)
            harmless = owns_table(s->options.indexes[k], name);
        if (!harmless)
            return error_set(err, TRIVET_UNSUPPORTED,
                             "cannot %s %s: it has the table %s, which this Trivet does not know",
                             is_data ? "read" : "write", s->name, name);
    }
    return TRIVET_OK;
}

static void
find_tables(txn *t, index_in_txn *attached)
{
    const char *const *names = attached->index->tables;
    attached->active = true;
    for (size_t i = 0; i < DERIVED_TABLES_MAX && names[i]; i++)
        if (!(attached->context.tables[i] = state_find_table(&t->state, names[i])))
            attached->active = false;
}

trivet_status
index_attach(txn *t, size_t number, index_in_txn *out, trivet_error *err)
{
    const derived_index *index = t->store->options.indexes[number];
    void *pending = mem_calloc(NULL, 1, index->pending_size);
    if (!pending)
        return out_of_memory(NULL, err);
    *out = (index_in_txn){.index = index,
                          .context = {.txn = t,
                                      .budget = t->blocks.budget,
                                      .orders = t->state.tables,
                                      .terms = &t->terms,
                                      .shared = t->store->index_memory[number],
                                      .pending = pending}};
    find_tables(t, out);
    return TRIVET_OK;
}

static void
notify(index_in_txn *attached, txn_event event)
{
    if (attached->index->notify)
        attached->index->notify(&attached->context, event);
}

void
index_detach(index_in_txn *attached)
{
    if (!attached->index)
        return;
    notify(attached, EVENT_ENDED);
    mem_free(attached->context.pending);
}

/* Comes after anything that may have added or dropped a table. */
static void
find_active_indexes(txn *t)
{
    t->quads.observed_orders = 0;
    FOR_EACH (each, t->writes->indexes, t->store->index_count) {
        find_tables(t, each);
        t->quads.observed_orders |= each->active ? each->index->orders : 0;
    }
}

static trivet_status
quads_changed(void *context, index_order order, const key_run *run, trivet_error *err)
{
    const txn *t = context;
    FOR_EACH (each, t->writes->indexes, t->store->index_count)
        if (each->active && each->index->orders >> order & 1)
            TRY(each->index->quads_changed(&each->context, order, run, err));
    return TRIVET_OK;
}

static trivet_status
term_appended(void *context, term_id id, const term *appended, trivet_error *err)
{
    const txn *t = context;
    FOR_EACH (each, t->writes->indexes, t->store->index_count)
        if (each->active && each->index->term_appended)
            TRY(each->index->term_appended(&each->context, id, appended, err));
    return TRIVET_OK;
}

static trivet_status
announce_terms_and_apply(index_in_txn *attached, const uint64_t *from, const uint64_t *to,
                         trivet_error *err)
{
    const derived_index *index = attached->index;
    for (unsigned tag = 0; index->terms_added && tag < SERIAL_TAGS; tag++)
        if (from[tag] < to[tag])
            TRY(index->terms_added(&attached->context, id_make((id_tag)tag, from[tag]),
                                   to[tag] - from[tag], err));
    return index->apply ? index->apply(&attached->context, err) : TRIVET_OK;
}

trivet_status
indexes_apply(txn *t, trivet_error *err)
{
    uint64_t from[SERIAL_TAGS], *to = t->writes->announced_serials;
    memcpy(from, to, sizeof from);
    memcpy(to, t->state.serials, sizeof from);
    FOR_EACH (each, t->writes->indexes, t->store->index_count)
        if (each->active)
            TRY(announce_terms_and_apply(each, from, to, err));
    return TRIVET_OK;
}

void
indexes_set_watch(txn *t, const watch *w)
{
    FOR_EACH (each, t->writes->indexes, t->store->index_count)
        each->context.watch = w;
}

static trivet_status
quads_finished(void *t, trivet_error *err)
{
    return indexes_apply(t, err);
}

static trivet_status
add_tables(txn *t, const derived_index *index, trivet_error *err)
{
    for (size_t i = 0; i < DERIVED_TABLES_MAX && index->tables[i]; i++)
        if (!txn_table(t, index->tables[i]) &&
            !state_add_table(&t->state, span_of(index->tables[i]), TABLE_DERIVED))
            return error_set(err, TRIVET_LIMIT, "a store has at most %d tables", TABLES_MAX);
    find_active_indexes(t);
    return TRIVET_OK;
}

trivet_status
indexes_add_defaults(txn *t, trivet_error *err)
{
    FOR_EACH (each, t->writes->indexes, t->store->index_count)
        if (each->index->is_default)
            TRY(add_tables(t, each->index, err));
    return TRIVET_OK;
}

trivet_status
indexes_begin_write(txn *t, trivet_error *err)
{
    size_t count = t->store->index_count;
    if (!(t->writes->indexes = mem_calloc(NULL, count, sizeof *t->writes->indexes)))
        return out_of_memory(NULL, err);
    for (size_t i = 0; i < count; i++)
        TRY(index_attach(t, i, &t->writes->indexes[i], err));
    memcpy(t->writes->announced_serials, t->state.serials, sizeof t->state.serials);
    t->quads.changed = quads_changed;
    t->quads.finished = quads_finished;
    t->terms.appended = term_appended;
    t->quads.context = t->terms.context = t;
    find_active_indexes(t);
    return TRIVET_OK;
}

void
indexes_notify(txn *t, txn_event event)
{
    if (event == EVENT_ROLLED_BACK) {
        memcpy(t->writes->announced_serials, t->state.serials, sizeof t->state.serials);
        find_active_indexes(t);
    }
    FOR_EACH (each, t->writes->indexes, t->store->index_count)
        notify(each, event);
}

void
indexes_end_write(txn *t)
{
    for (size_t i = 0; t->writes->indexes && i < t->store->index_count; i++)
        index_detach(&t->writes->indexes[i]);
    mem_free(t->writes->indexes);
}

static size_t
number_of(const store *s, const derived_index *index)
{
    size_t number = 0;
    for (; s->options.indexes[number] != index; number++)
        assert(s->options.indexes[number]);
    return number;
}

const derived_index *const *
store_indexes(const store *s)
{
    return s->options.indexes;
}

void *
store_index_memory(const store *s, const derived_index *index)
{
    return s->index_memory[number_of(s, index)];
}

void *
txn_index_memory(const txn *t, const derived_index *index)
{
    return store_index_memory(t->store, index);
}

void *
txn_index_pending(const txn *t, const derived_index *index)
{
    return t->writes->indexes[number_of(t->store, index)].context.pending;
}

static trivet_status
create_index(txn *t, index_in_txn *attached, const watch *w, trivet_error *err)
{
    const derived_index *index = attached->index;
    TRY(indexes_apply(t, err));
    TRY(add_tables(t, index, err));
    TRY(derived_replay_quads(index, &attached->context, w, err));
    return announce_terms_and_apply(attached, (uint64_t[SERIAL_TAGS]){0},
                                    t->writes->announced_serials, err);
}

trivet_status
txn_create_index(txn *t, const derived_index *index, const watch *w, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    index_in_txn *attached = &t->writes->indexes[number_of(t->store, index)];
    if (attached->active)
        return TRIVET_OK;
    indexes_set_watch(t, w);
    trivet_status status = create_index(t, attached, w, err);
    indexes_set_watch(t, NULL);
    return block_txn_record(&t->blocks, status);
}

trivet_status
txn_drop_index(txn *t, const derived_index *index, const watch *w, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    for (size_t i = 0; i < DERIVED_TABLES_MAX && index->tables[i]; i++) {
        key_tree *table = txn_table(t, index->tables[i]);
        if (!table)
            continue;
        assert(table >= t->state.tables + CORE_TABLES);
        TRY(block_txn_record(&t->blocks, tree_clear(table, w, err)));
        memset(table, 0, sizeof *table);
    }
    find_active_indexes(t);
    return TRIVET_OK;
}
