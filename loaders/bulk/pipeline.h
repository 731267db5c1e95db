/* What the stages of a bulk load share.
 *
 *   intake     Threads parse pieces of the input and intern them into runs.
 *   numbering  The runs' terms are merged with one another and the dictionary by hash. New ones
 *              get their ids in the order in which the input first has them, however the pieces
 *              fell to the threads, so neighbours in the file are neighbours in the indexes.
 *   sorting    Each run's quads get their ids and are sorted into every order.
 *   merging    Each order's runs are merged into its index table.
 *
 * Everything that grows with the input lies in spools. A stage holds only one run for each thread,
 * or a few blocks for each run. */
#ifndef LOADERS_BULK_PIPELINE_H
#define LOADERS_BULK_PIPELINE_H

#include "base/hash.h"
#include "loaders/bulk/run.h"
#include "loaders/load.h"
#include "store/bulk.h"

typedef struct {
    txn *txn;
    const trivet_load_options *options;
    const watch *watch;
    load_sizes sizes;
    budget budget;
    spool_space space;
    bulk_writer *writer;

    atomic_uint_least64_t bytes_read, quads_read;

    pthread_mutex_t lock; /* Guards the rest, and the calls to the options' functions. */
    run **runs;
    size_t run_count, run_capacity;
    string_table prefixes; /* Each a name, a colon and an IRI. */
    trivet_load_progress progress;
} pipeline;

trivet_status pipeline_add_run(pipeline *p, run **out, trivet_error *err);
trivet_status pipeline_add_prefix(pipeline *p, span name, span iri, trivet_error *err);
/* A NULL phase stays as it is. */
void pipeline_report(pipeline *p, const char *phase);
void pipeline_report_skip(pipeline *p, const trivet_error *cause);

trivet_status pipeline_intake(pipeline *p, const trivet_input *inputs, size_t count,
                              trivet_error *err);
trivet_status pipeline_number_terms(pipeline *p, trivet_error *err);
trivet_status pipeline_sort_runs(pipeline *p, trivet_error *err);
trivet_status pipeline_merge_runs(pipeline *p, trivet_error *err);

#endif
