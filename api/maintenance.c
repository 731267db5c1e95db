/* Checking, backing up and compacting a store. */
#include "store/maintenance/maintenance.h"

#include "api/reasoning.h"
#include "store/bucket/back_ends.h"
#include "store/quads/derived_index.h"

trivet_status
trivet_store_check(trivet_store *s, trivet_interrupt *interrupt, trivet_error *err)
{
    TRY(store_check(s->store, &(watch){.interrupt = interrupt}, err));
    return check_conclusions(s, interrupt, err);
}

static trivet_status
fill_with_compacted(store *copy, txn *from, const watch *w, trivet_error *err)
{
    txn *to = NULL;
    trivet_status status = txn_begin_write(copy, w, &to, err);
    for (const derived_index *const *each = store_indexes(copy); *each; each++)
        if (status == TRIVET_OK && (*each)->name && txn_table(from, (*each)->tables[0]))
            status = txn_create_index(to, *each, w, err);
    if (status == TRIVET_OK)
        status = store_copy_snapshot(from, to, w, err);
    if (status == TRIVET_OK)
        status = txn_commit(to, err);
    txn_free(to);
    return status;
}

static trivet_status
back_up_compacted(trivet_store *s, const char *location, const watch *w, trivet_error *err)
{
    trivet_store *copy;
    trivet_store_options opening = {.memory = budget_available(&s->budget) / 2 + 1};
    TRY(trivet_store_open(NULL, &opening, &copy, err));
    txn *from = NULL;
    trivet_status status = txn_begin_read(s->store, &from, err);
    if (status == TRIVET_OK)
        status = fill_with_compacted(copy->store, from, w, err);
    txn_free(from);
    if (status == TRIVET_OK)
        status = store_backup(copy->store, location, w, err);
    trivet_store_close(copy);
    return status;
}

trivet_status
trivet_store_backup(trivet_store *s, const char *copy, trivet_interrupt *interrupt,
                    trivet_error *err)
{
    watch w = {.interrupt = interrupt};
    /* A dictionary keeps the terms of deleted triples, which the public must not get. And only a
     * new temporary store can list its blocks. */
    bool is_published = folder_back_end.accepts(copy) && !bucket_back_end.accepts(copy);
    return is_published || s->is_temporary ? back_up_compacted(s, copy, &w, err)
                                           : store_backup(s->store, copy, &w, err);
}

trivet_status
trivet_store_compact(trivet_store *s, trivet_interrupt *interrupt, trivet_error *err)
{
    return store_compact(s->store, &(watch){.interrupt = interrupt}, err);
}
