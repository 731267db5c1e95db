/* A plan that is made once and run many times, in any transaction, with other rows each time.
 *
 * The planner builds in what it knows of the snapshot, such as the ids of constants and which
 * ranges of a FILTER are empty. So the pattern may only join triple patterns, whose constants keep
 * their ids, with a VALUES that is a parameter. Only the estimates can then go out of date. */
#ifndef SPARQL_EXEC_PREPARED_H
#define SPARQL_EXEC_PREPARED_H

#include "sparql/exec/solutions.h"
#include "sparql/plan/plan.h"

typedef struct {
    const request *request;
    finished_plan plan;
    variable_table variables;
    var_list columns;
} prepared_plan;

/* The plan is put in the arena, and points to the request, the pattern and the columns. */
trivet_status solutions_prepare(const request *r, const algebra *pattern, var_list columns,
                                const eval_settings *settings, arena *a, prepared_plan *out,
                                trivet_error *err);
/* As solutions_visit, with rows of ids for the parameter, in the graphs that were planned for. A
 * plan may suit these rows badly, or the store as it is now, so the settings should have a quota.
 */
trivet_status solutions_visit_prepared(const prepared_plan *prepared, const inline_data *rows,
                                       const eval_settings *settings, batch_visitor visit,
                                       void *context, trivet_error *err);

#endif
