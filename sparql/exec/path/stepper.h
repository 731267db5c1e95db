/* Takes one step of a path from many nodes at once, each in its own graph if there is a graph
 * variable. */
#ifndef SPARQL_EXEC_PATH_STEPPER_H
#define SPARQL_EXEC_PATH_STEPPER_H

#include "sparql/exec/path/edge_reader.h"

typedef struct stepper stepper;

/* The setup is borrowed. */
trivet_status stepper_open(const matcher_setup *setup, stepper **out, trivet_error *err);
void stepper_close(stepper *s);

/* With a graph variable, `graphs` has the graph to follow for each node. Both arrays are copied. */
trivet_status stepper_start(stepper *s, const path_move *move, const term_id *nodes,
                            const term_id *graphs, size_t count, trivet_error *err);
bool stepper_has_more(const stepper *s);
/* The batch may be empty, and lasts until the next call. */
trivet_status stepper_next(stepper *s, const step_batch **out, trivet_error *err);

/* Sets found[i] if nodes[i] is a subject or an object. At most BATCH_MAX nodes. */
trivet_status stepper_find_in_graph(stepper *s, const term_id *nodes, const term_id *graphs,
                                    size_t count, bool *found, trivet_error *err);

#endif
