#include "store/internal.h"
#include "store/maintenance/maintenance.h"

static trivet_status
copy_across(store *s, const block_store_type *to, const char *location, const watch *w,
            trivet_error *err)
{
    block_snapshot from = {.back_end = s->back_end, .name = s->name};
    block_buffer head = {0};
    trivet_status status = s->back_end->begin_read(s->blocks, &from.session, &head, err);
    from.head = (stored_block){buffer_span(&head.bytes), head.checksum};
    block_store_options options = store_back_end_options(s, location, TRIVET_CREATE);
    if (status == TRIVET_OK)
        status = to->import(location, &options, &from, w, err);
    if (from.session)
        s->back_end->end(from.session);
    buffer_free(&head.bytes);
    return status;
}

trivet_status
store_backup(store *s, const char *location, const watch *w, trivet_error *err)
{
    const block_store_type *const *to = s->options.back_ends;
    while (to[1] && !(*to)->accepts(location))
        to++;
    if (*to == s->back_end && s->back_end->backup)
        return s->back_end->backup(s->blocks, location, w, err);
    if (!s->back_end->each || !(*to)->import)
        return error_set(err, TRIVET_INVALID, "%s cannot be backed up", s->name);
    return copy_across(s, *to, location, w, err);
}
