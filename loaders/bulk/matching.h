/* Merges the runs' terms by hash, and asks the dictionary about each. A stored term's id goes
 * straight to the runs that have it. A new term is owned by the run that saw it first. */
#ifndef LOADERS_BULK_MATCHING_H
#define LOADERS_BULK_MATCHING_H

#include "loaders/bulk/pipeline.h"

/* A new term in one run. The owner's entry comes before the other holders'. */
typedef struct {
    uint64_t hash;
    uint32_t run : 31, is_owner : 1;
    uint32_t number;
} log_entry;

/* Uses up each run's by_hash and writes its own_numbers. The log is in hash order. */
trivet_status pipeline_match_terms(pipeline *p, spool *log, trivet_error *err);

#endif
