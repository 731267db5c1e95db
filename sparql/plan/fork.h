/* Where a plan uses several threads. */
#ifndef SPARQL_PLAN_FORK_H
#define SPARQL_PLAN_FORK_H

#include "sparql/plan/plan.h"

/* Marks the pipelines that are worth forking, adding an EXCHANGE where the consumer needs one. */
void fork_pipelines(const plan_settings *settings, plan **root);

#endif
