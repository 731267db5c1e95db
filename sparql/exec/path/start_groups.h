/* Groups a batch of searches by their start, so that a repeated one is searched once. */
#ifndef SPARQL_EXEC_PATH_START_GROUPS_H
#define SPARQL_EXEC_PATH_START_GROUPS_H

#include "sparql/exec/path/visit_set.h"
#include "sparql/exec/solutions.h"

#define GROUP_END UINT32_MAX

typedef struct {
    visit_set starts;          /* One for each group, tagged with its graph. */
    uint32_t first[BATCH_MAX]; /* By group. */
    uint32_t next[BATCH_MAX];  /* By member: the next of its group, or GROUP_END. */
} start_groups;

void start_groups_init(start_groups *groups, const eval_settings *settings);
/* At most BATCH_MAX members. Groups are numbered in the order of their first ones. */
trivet_status start_groups_fill(start_groups *groups, const term_id *nodes, const term_id *graphs,
                                size_t count, trivet_error *err);

#endif
