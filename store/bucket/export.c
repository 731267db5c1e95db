#include "store/bucket/export.h"

#include "base/random_id.h"

static trivet_status
put(block_session *to, block_address at, stored_block block, trivet_error *err)
{
    return draft_put(to, key_of_address(at), block, err);
}

trivet_status
export_snapshot(const block_snapshot *from, draft *to, const watch *w, head_contents *out,
                trivet_error *err)
{
    static const head_contents nothing;
    to->base = &nothing;
    TRY(copy_blocks(from, &(block_store_type){.put = put}, to, w, err));
    TRY(draft_finish(to, &(block_map){.pages = &nothing.pages}, from->head, out, err));
    return random_id(&out->origin, err);
}
