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

static inline void
start_groups_init(start_groups *groups, const eval_settings *settings)
{
    groups->starts = visit_set_make(settings->txn, settings->budget);
}

static inline trivet_status
start_groups_fill(start_groups *groups, const term_id *nodes, const term_id *graphs, size_t count,
                  trivet_error *err)
{
    visit_set_reset(&groups->starts, true);
    if (!visit_set_reserve(&groups->starts, count))
        return out_of_memory(groups->starts.budget, err);
    uint32_t last[BATCH_MAX];
    for (uint32_t i = 0; i < count; i++) {
        size_t known = groups->starts.count;
        size_t group = visit_set_add(&groups->starts, nodes[i], graphs[i]);
        *(group == known ? &groups->first[group] : &groups->next[last[group]]) = i;
        groups->next[i] = GROUP_END;
        last[group] = i;
    }
    return TRIVET_OK;
}

#endif
