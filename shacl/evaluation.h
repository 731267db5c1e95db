/* Shared by the files that evaluate shapes. A shape is evaluated for a set of focus nodes at once,
 * either for a verdict on each, or for the results that go into the report. */
#ifndef SHACL_EVALUATION_H
#define SHACL_EVALUATION_H

#include "shacl/circuit.h"
#include "shacl/report.h"

typedef struct {
    report *report;
    const eval_settings *settings;
    pair_list found; /* Empty between lookups. */
    term_reader *reader;
    struct verdict_memo *memos;   /* By the shape's number. */
    struct recursion *recursions; /* By the shape's `recursion`. */
    struct deferred_report *deferred;
    uint32_t round; /* Counts the shapes whose targets have been validated, from 1. */
    trivet_error *err;
} validator;

/* One shape at work on its focus nodes. */
typedef struct {
    validator *validator;
    const shape *shape;
    node_set focus;
    verdict *verdicts;       /* By focus node. NULL: failures go into the report. */
    const uint64_t *repeats; /* By focus node: in how many ways it was reached. NULL: in one. */
    circuit *circuit;        /* The one for the shape's recursion. */

    arena arena;
    value_lists values;
    /* The value nodes of all focus nodes together, and where each of `values` is among them. They
     * are set by evaluation_rank_values. */
    node_set distinct;
    uint32_t *places;
} evaluation;

static inline verdict *
evaluation_new_verdicts(evaluation *e, size_t count)
{
    return arena_array(&e->arena, verdict, count);
}

static inline trivet_status
evaluation_no_memory(const evaluation *e)
{
    return out_of_memory(e->arena.budget, e->validator->err);
}

/* evaluation.c */

/* Takes an evaluation with the fields up to `repeats`. */
trivet_status evaluate_shape(evaluation e);
/* Adds the shape's results for these focus nodes to the report. */
trivet_status report_shape(validator *v, const shape *s, node_set focus);

trivet_status evaluation_rank_values(evaluation *e);
/* Checks each focus node with its list of values. */
trivet_status check_constraint(evaluation *e, const constraint *k);
/* Sets a verdict for each distinct value, by a constraint up to CHECK_PROPERTY. */
trivet_status check_distinct_values(evaluation *e, const constraint *k, verdict *out);
/* Records that a focus node, given by its place, fails a constraint. The result needs no focus. */
trivet_status evaluation_fail(evaluation *e, size_t focus, validation_result result);
/* The same for any verdict, even one that is not yet known. */
trivet_status evaluation_record(evaluation *e, const constraint *k, size_t focus, term_id value,
                                verdict found);

/* path_graph_checks.c */

/* Whether the shape's path has several steps, and its constraints need no lists of values. */
bool suits_path_graph(const shape *s);
/* TRIVET_DONE, with nothing recorded, if memory is too short for the graph. */
trivet_status evaluate_on_path_graph(evaluation *e);

/* verdicts.c */

trivet_status verdicts_open(validator *v);
void verdicts_close(validator *v);
/* The verdicts are constants, unless the caller is a shape of the same recursion. */
trivet_status verdicts_find(validator *v, const shape *s, node_set nodes, verdict *out);
circuit *verdicts_circuit(validator *v, const shape *s);
/* For a recursive shape that has verdicts on the nodes: keeps those that this round has not yet
 * asked about, so that the report ends. */
void verdicts_keep_unreported(validator *v, const shape *s, node_set *nodes);

/* shape_checks.c: these need the values ranked. */

/* Sets a verdict for each distinct value, by CHECK_SHAPES or CHECK_PROPERTY. */
trivet_status check_shapes(evaluation *e, const constraint *k, verdict *out);
/* Gives for each distinct value whether CHECK_QUALIFIED counts it, and the opposite. */
trivet_status find_qualified_values(evaluation *e, const constraint *k, verdict **counted,
                                    verdict **passed_over);
trivet_status check_qualified(evaluation *e, const constraint *k);

/* value_checks.c */

/* Sets a verdict for each value, by how it compares with the other beside it. Without `others`,
 * that is the constraint's own value. */
trivet_status compare_values(validator *v, const constraint *k, const term_id *values,
                             const term_id *others, size_t count, verdict *out);
/* Sets a verdict for each node, by a constraint from CHECK_CLASS to CHECK_IN. */
trivet_status check_values(validator *v, const constraint *k, node_set nodes, arena *a,
                           verdict *out);

/* focus_checks.c: the constraints from CHECK_COUNT to CHECK_CLOSED. */
trivet_status check_focus_nodes(evaluation *e, const constraint *k);

/* query_checks.c */
trivet_status check_by_query(evaluation *e, const constraint *k);
/* Adds the nodes that a sh:target selects to v->found. */
trivet_status run_target_query(validator *v, const shape_query *sparql);

#endif
