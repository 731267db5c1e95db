/* Writing a snapshot of any store as packs. */
#ifndef STORE_BUCKET_EXPORT_H
#define STORE_BUCKET_EXPORT_H

#include "store/bucket/draft.h"

/* Sends the packs through a draft that has only its writer set, and describes the first head of the
 * new store. */
trivet_status export_snapshot(const block_snapshot *from, draft *to, const watch *w,
                              head_contents *out, trivet_error *err);

#endif
