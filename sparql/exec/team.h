/* Running a pipeline on one thread or, if its plan is forked, on several. */
#ifndef SPARQL_EXEC_TEAM_H
#define SPARQL_EXEC_TEAM_H

#include "sparql/exec/operator.h"

typedef struct {
    op **members; /* The top of each thread's copy of the pipeline. */
    unsigned count;
} team;

static inline unsigned
team_size(const execution *run, const plan *pipeline)
{
    return pipeline->forked ? run->settings.threads : 1;
}

/* First builds what the threads will share, which may be most of a query's work. Close the team
 * even after a failure. */
trivet_status team_open(execution *run, const plan *pipeline, team *out, trivet_error *err);
void team_close(team *t);

typedef trivet_status (*team_consumer)(void *context, unsigned member, const batch *rows,
                                       trivet_error *err);
/* Opens a team, hands every batch that is not empty to the consumer on the thread that made it,
 * and closes the team. */
trivet_status team_drain(execution *run, const plan *pipeline, team_consumer consume, void *context,
                         trivet_error *err);

/* Frees what was shared. */
void node_state_free(node_state *state);

#endif
