/* Takes one step from many nodes at once. This is the only place where the modes differ: it follows
 * the adjacency arrays, or sorts the nodes and probes an index. */
#ifndef SPARQL_EXEC_PATH_STEPPER_H
#define SPARQL_EXEC_PATH_STEPPER_H

#include "sparql/exec/matcher.h"
#include "sparql/exec/path/move.h"

typedef struct stepper stepper;

typedef struct {
    size_t count;
    uint32_t origins[BATCH_MAX]; /* Which of the nodes each edge leaves. */
    term_id neighbours[BATCH_MAX];
    term_id predicates[BATCH_MAX]; /* Only for a move that has no predicate of its own. */
} step_batch;

/* The setup is borrowed. */
trivet_status stepper_open(const matcher_setup *setup, stepper **out, trivet_error *err);
void stepper_close(stepper *s);

/* With a graph variable, `graphs` has the graph to follow for each node. Both arrays are copied. */
trivet_status stepper_start(stepper *s, const path_move *move, const term_id *nodes,
                            const term_id *graphs, size_t count, trivet_error *err);
bool stepper_has_more(const stepper *s);
/* The batch may be empty, and lasts until the next call. Checks the watch now and then. */
trivet_status stepper_next(stepper *s, const step_batch **out, trivet_error *err);

/* Sets found[i] if nodes[i] is a subject or an object. At most BATCH_MAX nodes. */
trivet_status stepper_find_in_graph(stepper *s, const term_id *nodes, const term_id *graphs,
                                    size_t count, bool *found, trivet_error *err);

#endif
