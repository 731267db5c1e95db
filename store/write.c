/* Inserting and deleting quads that come in any order. */
#include "base/hash.h"
#include "base/hash_table.h"
#include "base/huge_pages.h"
#include "base/parallel.h"
#include "store/catalog.h"
#include "store/internal.h"
#include "store/tree/key_scan.h"

_Static_assert(sizeof(quad) == sizeof(index_key), "quads are turned into keys where they lie");

enum { DEFERRED_BATCH_MAX = 1024, DEFERRED_MAX = 1 << 14 };

typedef struct {
    index_key *keys;
    size_t count;
} key_list;

/* Leaves, sorted, the SPO keys that would really be added or removed. */
static trivet_status
keep_real_changes(txn *t, key_list *list, bool add, trivet_error *err)
{
    cursor *c;
    TRY(cursor_open(&t->quads.orders[ORDER_SPO], NULL, NULL, &c, err));
    index_key *keys = list->keys;
    keys_sort(keys, list->count);
    trivet_status status = TRIVET_OK;
    size_t kept = 0;
    for (size_t i = 0; i < list->count && status == TRIVET_OK; i++) {
        index_key key = keys[i];
        bool present = false;
        status = cursor_find_key(c, &key, QUAD_WIDTH, &present, err);
        if (present != add && !(kept && keys_share_prefix(&keys[kept - 1], &key, QUAD_WIDTH)))
            keys[kept++] = key;
    }
    cursor_close(c);
    list->count = kept;
    return status;
}

/* Turns keys of one order into sorted keys of another, and drops those that do not belong there. */
static void
reorder(key_list *list, index_order from, index_order to)
{
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        quad q = quad_of_key(&list->keys[i], from);
        if (to != ORDER_GSPO || graph_is_named(q.at[GRAPH]))
            list->keys[kept++] = key_of_quad(&q, to);
    }
    keys_sort(list->keys, list->count = kept);
}

/* The lists have sorted SPO keys, each a real change, and are used as scratch space. */
static trivet_status
write_changes(txn *t, key_list added, key_list removed, trivet_error *err)
{
    index_writer w = {.tables = &t->quads};
    trivet_status status = TRIVET_OK;
    for (index_order order = ORDER_SPO; order < ORDER_COUNT && status == TRIVET_OK; order++) {
        if (order != ORDER_SPO) {
            reorder(&added, order - 1, order);
            reorder(&removed, order - 1, order);
        }
        status = index_writer_apply(&w, order, (sorted_keys){added.keys, added.count},
                                    (sorted_keys){removed.keys, removed.count}, err);
    }
    if (status == TRIVET_OK)
        status = index_writer_finish(&w, err);
    index_writer_close(&w);
    return block_txn_record(&t->blocks, status);
}

static trivet_status
change_quads(txn *t, quad *quads, size_t count, bool add, uint64_t *changed, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    TRY(txn_apply_deferred(t, err));
    key_list list = {(index_key *)quads, count}, none = {0};
    for (size_t i = 0; i < count; i++) {
        index_key key = key_of_quad(&quads[i], ORDER_SPO);
        memcpy(&list.keys[i], &key, sizeof key);
    }
    TRY(keep_real_changes(t, &list, add, err));
    TRY(write_changes(t, add ? list : none, add ? none : list, err));
    if (changed)
        *changed += list.count;
    return TRIVET_OK;
}

trivet_status
txn_insert(txn *t, quad *quads, size_t count, uint64_t *changed, trivet_error *err)
{
    return change_quads(t, quads, count, true, changed, err);
}

trivet_status
txn_delete(txn *t, quad *quads, size_t count, uint64_t *changed, trivet_error *err)
{
    return change_quads(t, quads, count, false, changed, err);
}

/* Quads that are known to be new */

typedef struct {
    const quad *quads;
    size_t count;
    budget *budget;
    index_writer writer;
    atomic_uint orders_begun;
} new_quads;

static trivet_status
insert_into_orders(void *context, unsigned thread, trivet_error *err)
{
    (void)thread;
    new_quads *s = context;
    index_key *keys = mem_alloc(s->budget, s->count * sizeof *keys);
    advise_huge_pages(keys, s->count * sizeof *keys);
    trivet_status status = keys ? TRIVET_OK : out_of_memory(s->budget, err);
    for (unsigned order; status == TRIVET_OK && (order = s->orders_begun++) < ORDER_GSPO;) {
        keys_of_quads(s->quads, s->count, order, keys);
        keys_sort(keys, s->count);
        status = index_writer_change(&s->writer, order, keys, s->count, true, err);
    }
    mem_free(keys);
    return status;
}

trivet_status
txn_insert_new(txn *t, quad *quads, size_t count, unsigned threads, trivet_error *err)
{
    TRY(block_txn_require_writable(&t->blocks, err));
    TRY(txn_apply_deferred(t, err));
    size_t affordable = budget_available(t->blocks.budget) / (2 * sizeof(quad) * (count + 1));
    if (count <= DEFERRED_BATCH_MAX || !affordable) {
        keys_sort((index_key *)quads, count);
        return write_changes(t, (key_list){(index_key *)quads, count}, (key_list){0}, err);
    }
    new_quads s = {quads, count, t->blocks.budget, .writer.tables = &t->quads};
    trivet_status status = parallel_run((unsigned)MIN(MIN(threads, ORDER_GSPO), affordable),
                                        insert_into_orders, &s, err);
    if (status == TRIVET_OK)
        status = index_writer_finish(&s.writer, err);
    index_writer_close(&s.writer);
    return block_txn_record(&t->blocks, status);
}

/* Deferred changes */

typedef struct {
    index_key key; /* In ORDER_SPO. */
    bool stored;   /* The tables have it. */
    bool present;  /* They should. */
    bool was_added;
} deferred_quad;

typedef struct deferred_changes {
    deferred_quad *quads;
    size_t count, capacity;
    hash_table numbers;
} deferred_changes;

typedef struct {
    const deferred_changes *changes;
    index_key key;
} deferred_search;

static bool
is_wanted_quad(const void *context, uint32_t number)
{
    const deferred_search *search = context;
    return keys_share_prefix(&search->changes->quads[number].key, &search->key, QUAD_WIDTH);
}

/* There is room for one more. */
static trivet_status
defer_quad(deferred_changes *d, cursor *spo, const quad *q, bool add, uint64_t *changed,
           trivet_error *err)
{
    deferred_search search = {d, key_of_quad(q, ORDER_SPO)};
    uint32_t hash = (uint32_t)hash_bytes(&search.key, sizeof search.key, 0);
    uint64_t *slot = hash_table_find(&d->numbers, hash, is_wanted_quad, &search);
    if (!*slot) {
        bool stored;
        TRY(cursor_find_key(spo, &search.key, QUAD_WIDTH, &stored, err));
        d->quads[d->count] = (deferred_quad){search.key, stored, stored, false};
        hash_slot_fill(slot, hash, d->count++);
    }
    deferred_quad *entry = &d->quads[hash_slot_number(slot)];
    *changed += entry->present != add;
    entry->present = add;
    entry->was_added |= add;
    return TRIVET_OK;
}

static trivet_status
defer_quads(txn *t, const quad *quads, size_t count, bool add, uint64_t *changed, trivet_error *err)
{
    budget *b = t->blocks.budget;
    deferred_changes *d = t->writes->deferred;
    if ((!d && !(d = t->writes->deferred = mem_calloc(b, 1, sizeof *d))) ||
        !mem_reserve(b, &d->quads, &d->capacity, d->count + count) ||
        !hash_table_reserve(&d->numbers, b, d->count + count))
        return out_of_memory(b, err);
    cursor *spo;
    TRY(cursor_open(&t->quads.orders[ORDER_SPO], NULL, NULL, &spo, err));
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < count && status == TRIVET_OK; i++)
        status = defer_quad(d, spo, &quads[i], add, changed, err);
    cursor_close(spo);
    return status;
}

trivet_status
txn_defer(txn *t, quad *quads, size_t count, bool add, uint64_t *changed, trivet_error *err)
{
    if (count > DEFERRED_BATCH_MAX)
        return change_quads(t, quads, count, add, changed, err);
    TRY(block_txn_require_writable(&t->blocks, err));
    if (t->writes->deferred && t->writes->deferred->count + count > DEFERRED_MAX)
        TRY(txn_apply_deferred(t, err));
    return block_txn_record(&t->blocks, defer_quads(t, quads, count, add, changed, err));
}

static void
free_deferred(deferred_changes *d)
{
    if (!d)
        return;
    mem_free(d->quads);
    hash_table_free(&d->numbers);
    mem_free(d);
}

void
txn_discard_deferred(txn *t)
{
    free_deferred(t->writes->deferred);
    t->writes->deferred = NULL;
}

static key_list
list_changes(const deferred_changes *d, bool added, index_key *out)
{
    key_list list = {out, 0};
    FOR_EACH (q, d->quads, d->count)
        if (q->present == added && q->stored != added)
            out[list.count++] = q->key;
    keys_sort(out, list.count);
    return list;
}

static trivet_status
write_deferred(txn *t, const deferred_changes *d, index_key *scratch, trivet_error *err)
{
    if (!d->count)
        return TRIVET_OK;
    key_list added = list_changes(d, true, scratch);
    TRY(write_changes(t, added, list_changes(d, false, scratch + added.count), err));
    /* A quad that came and went has still created its graph. */
    FOR_EACH (q, d->quads, d->count)
        if (q->was_added && !q->present)
            TRY(catalog_create_graph(t, quad_of_key(&q->key, ORDER_SPO).at[GRAPH], err));
    return TRIVET_OK;
}

trivet_status
txn_apply_deferred(txn *t, trivet_error *err)
{
    TRY(triple_terms_flush(&t->terms, err));
    deferred_changes *d = t->writes->deferred;
    if (!d)
        return TRIVET_OK;
    t->writes->deferred = NULL;
    index_key *scratch = mem_calloc(t->blocks.budget, d->count, sizeof *scratch);
    trivet_status status =
        scratch ? write_deferred(t, d, scratch, err) : out_of_memory(t->blocks.budget, err);
    mem_free(scratch);
    free_deferred(d);
    return block_txn_record(&t->blocks, status);
}
