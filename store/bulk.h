/* Writing terms and quads by the million, for the load pipeline. */
#ifndef STORE_BULK_H
#define STORE_BULK_H

#include "store/store.h"

typedef struct bulk_writer bulk_writer;

/* Uses up to `threads` threads to compress and encode. No other write may come before the finish.
 */
trivet_status bulk_open(txn *t, budget *b, unsigned threads, const watch *w, bulk_writer **out,
                        trivet_error *err);

/* Before step 1, if it is known: roughly how many quads will come. */
trivet_status bulk_expect(bulk_writer *writer, uint64_t quads, trivet_error *err);

/* Step 1: the stored ids of terms, or ID_NONE, given with their term_hash in ascending order. Costs
 * nothing when the dictionary is empty. */
trivet_status bulk_find_terms(bulk_writer *writer, const term *terms, const uint64_t *hashes,
                              size_t count, term_id *ids, trivet_error *err);

/* Step 2: appends new, distinct terms, none inline or blank. Each gets the next serial number of
 * its id_dictionary_tag, so ids can be worked out beforehand from dictionary_count. */
trivet_status bulk_append_terms(bulk_writer *writer, const term *terms, size_t count,
                                trivet_error *err);

typedef struct {
    uint64_t hash;
    term_id id;
} hashed_id;

/* Step 3: makes the appended terms findable. Hashes ascend, from call to call too. */
trivet_status bulk_index_terms(bulk_writer *writer, const hashed_id *entries, size_t count,
                               trivet_error *err);

/* Step 4: merges keys into one order. They ascend, from call to call too; repeats and stored keys
 * are dropped. Every order must get the same quads (GSPO: those of named graphs). Different orders
 * may be fed by different threads at once. */
trivet_status bulk_merge_keys(bulk_writer *writer, index_order order, const index_key *keys,
                              size_t count, trivet_error *err);

/* Flushes, updates the graphs table and the statistics, and tells how many quads were new. */
trivet_status bulk_finish(bulk_writer *writer, uint64_t *added, trivet_error *err);
void bulk_close(bulk_writer *writer);

#endif
