/* Keeps the geo index up with the dictionary and the quads. */
#include "indexes/geo/geo_index.h"

#include "store/tree/writer.h"

enum { SINGLE_SUBJECTS_MAX = 1 << 16, LEAST_KEYS_PER_WRITE = 1 << 14, SHARE_OF_MEMORY = 8 };

/* The columns of a change. The dictionary cannot be read while changes are being heard, so those of
 * every predicate are noted. Past SINGLE_SUBJECTS_MAX, they grow to ranges of subjects. */
enum { CHANGE_FIRST, CHANGE_LAST, CHANGE_PREDICATE };

typedef struct {
    key_list changes, cells;
} pending_geometry;

static pending_geometry *
pending_of(const derived_context *c)
{
    pending_geometry *pending = c->pending;
    pending->changes.budget = pending->cells.budget = c->budget;
    return pending;
}

/* Swaps the keys of a list, and adds them to a table or removes them. */
static trivet_status
change_swapped(key_tree *table, key_list *list, bool add, trivet_error *err)
{
    for (size_t i = 0; i < list->count; i++)
        list->keys[i] = cell_swapped(list->keys[i]);
    keys_sort(list->keys, list->count);
    return list->count ? tree_change(table, list->keys, list->count, add, err) : TRIVET_OK;
}

static trivet_status
write_cells(derived_context *c, geo_table table, trivet_error *err)
{
    key_list *cells = &pending_of(c)->cells;
    if (!cells->count)
        return TRIVET_OK;
    keys_sort(cells->keys, cells->count);
    TRY(tree_change(c->tables[table], cells->keys, cells->count, true, err));
    if (table == GEO_POINTS)
        TRY(change_swapped(c->tables[GEO_POINTS_BY_SUBJECT], cells, true, err));
    cells->count = 0;
    return TRIVET_OK;
}

static trivet_status
add_entry(void *context, term_id id, bounding_box box, trivet_error *err)
{
    derived_context *c = context;
    key_list *cells = &pending_of(c)->cells;
    if (cells->count == cells->capacity && cells->count >= LEAST_KEYS_PER_WRITE &&
        cells->count * sizeof(index_key) > budget_available(c->budget) / SHARE_OF_MEMORY)
        TRY(write_cells(c, id_tag_of(id) == TAG_OTHER ? GEO_LITERALS : GEO_POINTS, err));
    return collect_cell(cells, id, box, err);
}

/* Literals */

static trivet_status
terms_added(derived_context *c, term_id first, uint64_t count, trivet_error *err)
{
    if (id_tag_of(first) != TAG_OTHER)
        return TRIVET_OK;
    geo_context g = geo_context_make(c->budget, c->watch);
    trivet_status status = each_literal_entry(&g, c->terms, first, count, add_entry, c, err);
    geo_context_free(&g);
    return status == TRIVET_OK ? write_cells(c, GEO_LITERALS, err) : status;
}

/* Points */

static trivet_status
quads_changed(derived_context *c, index_order order, const key_run *run, trivet_error *err)
{
    (void)order;
    key_list *changes = &pending_of(c)->changes;
    FOR_EACH (key, run->keys, run->count) {
        term_id predicate = key->column[0], subject = key->column[1];
        term_id *last = changes->count ? changes->keys[changes->count - 1].column : NULL;
        if (last && last[CHANGE_PREDICATE] == predicate &&
            (subject - last[CHANGE_LAST] <= 1 || changes->count >= SINGLE_SUBJECTS_MAX))
            last[CHANGE_LAST] = subject;
        else
            TRY(key_list_add(changes, (index_key){{subject, subject, predicate}}, err));
    }
    return TRIVET_OK;
}

/* Leaves the disjoint ranges of the subjects whose coordinates may have changed. */
static void
merge_changes(key_list *changes, const coordinate_reader *reader)
{
    size_t count = 0;
    for (size_t i = 0; i < changes->count; i++) {
        term_id predicate = changes->keys[i].column[CHANGE_PREDICATE];
        if (predicate == reader->predicates[LATITUDE] || predicate == reader->predicates[LONGITUDE])
            changes->keys[count++] = changes->keys[i];
    }
    keys_sort(changes->keys, count);
    changes->count = 0;
    for (size_t i = 0; i < count; i++) {
        const term_id *range = changes->keys[i].column;
        term_id *last = changes->count ? changes->keys[changes->count - 1].column : NULL;
        if (last && range[CHANGE_FIRST] <= last[CHANGE_LAST])
            last[CHANGE_LAST] = MAX(last[CHANGE_LAST], range[CHANGE_LAST]);
        else
            changes->keys[changes->count++] = changes->keys[i];
    }
}

static trivet_status
remove_points(derived_context *c, trivet_error *err)
{
    pending_geometry *pending = pending_of(c);
    key_list *old = &pending->cells;
    key_tree *by_subject = c->tables[GEO_POINTS_BY_SUBJECT];
    cursor *stored;
    TRY(cursor_open(by_subject, NULL, NULL, &stored, err));
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; i < pending->changes.count && status == TRIVET_OK; i++) {
        const term_id *change = pending->changes.keys[i].column;
        key_range range = key_range_of_prefix(&change[CHANGE_LAST], 1);
        range.low.column[0] = change[CHANGE_FIRST];
        status = key_list_read(old, stored, range, err);
    }
    cursor_close(stored);
    TRY(status);
    if (old->count)
        TRY(tree_change(by_subject, old->keys, old->count, false, err));
    TRY(change_swapped(c->tables[GEO_POINTS], old, false, err));
    old->count = 0;
    return TRIVET_OK;
}

static trivet_status
renew_points(derived_context *c, coordinate_reader *reader, trivet_error *err)
{
    key_list *changes = &pending_of(c)->changes;
    TRY(coordinate_reader_open(reader, c->txn, NULL, c->budget, err));
    merge_changes(changes, reader);
    if (!changes->count)
        return TRIVET_OK;
    TRY(remove_points(c, err));
    FOR_EACH (each, changes->keys, changes->count)
        TRY(each_point_entry(reader, each->column[CHANGE_FIRST], each->column[CHANGE_LAST],
                             c->watch, add_entry, c, err));
    changes->count = 0;
    return write_cells(c, GEO_POINTS, err);
}

static trivet_status
apply(derived_context *c, trivet_error *err)
{
    if (!pending_of(c)->changes.count)
        return TRIVET_OK;
    coordinate_reader reader;
    trivet_status status = renew_points(c, &reader, err);
    coordinate_reader_close(&reader);
    return status;
}

static void
notify(derived_context *c, txn_event event)
{
    pending_geometry *pending = c->pending;
    if (event != EVENT_ROLLED_BACK && event != EVENT_ENDED)
        return;
    mem_free(pending->changes.keys);
    mem_free(pending->cells.keys);
    *pending = (pending_geometry){0};
}

const derived_index geo_index = {
    .name = "geo",
    .tables = {[GEO_LITERALS] = "geo_literals",
               [GEO_POINTS] = "geo_points",
               [GEO_POINTS_BY_SUBJECT] = "geo_points_by_subject"},
    .orders = 1U << ORDER_PSO,
    .pending_size = sizeof(pending_geometry),
    .quads_changed = quads_changed,
    .terms_added = terms_added,
    .apply = apply,
    .notify = notify,
    .check = geo_index_check,
};
