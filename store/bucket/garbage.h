/* Deleting packs.
 *
 * A writer names its packs after the generation of the head that it started from, or the next one
 * if it compacts, and can only commit on that head. So once a head has a later generation, no
 * commit will ever need them, whether their writer is slow, dead or long done. Only readers of old
 * snapshots may, and for them a replaced generation stays for a grace period. */
#ifndef STORE_BUCKET_GARBAGE_H
#define STORE_BUCKET_GARBAGE_H

#include "store/bucket/head.h"

/* For a head that starts a generation: notes when the last one ended, and forgets those whose grace
 * is over. */
void retire_generation(head_contents *next, uint64_t grace_seconds);
/* Deletes the packs of the generations that this head has forgotten. */
trivet_status delete_forgotten_packs(bucket_client *client, const head_contents *head,
                                     const watch *w, trivet_error *err);
/* Tries to delete the packs of a writer that is known not to have committed. */
void delete_unused_packs(bucket_client *client, const pack_writer *writer);

#endif
