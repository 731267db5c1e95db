/* A validation and its results, which can be read as the standard graph or as a table. */
#ifndef SHACL_REPORT_H
#define SHACL_REPORT_H

#include "shacl/shapes.h"
#include "sparql/results/rows.h"

typedef struct {
    term_id focus, value; /* The value may be ID_NONE. */
    term_id predicate;    /* Unless it is ID_NONE, this is the path, and not the shape's. */
    const constraint *constraint;
    const term_id *messages; /* Those that a query made, up to an ID_NONE; or NULL. */
} validation_result;

/* The result's messages, by their index; ID_NONE after the last. There is at least one. */
static inline term_id
result_message(const validation_result *result, size_t index)
{
    node_list written = result->constraint->messages;
    if (result->messages)
        return result->messages[index];
    if (index < written.count)
        return written.items[index]->id;
    return index == 0 ? result->constraint->sentence : ID_NONE;
}

/* The results that came of one shape's targets, sorted by focus node. */
typedef struct {
    const shape *shape;
    size_t end; /* They start where those of the group before end. */
    size_t focus_nodes;
} result_group;

/* Start with the settings, and with `shapes` as it asks. */
typedef struct report {
    const eval_settings *settings; /* They read the data graph, and intern all terms. */
    shape_set shapes;
    validation_result *results;
    size_t count, capacity;
    result_group *groups;
    size_t group_count, group_capacity;
    trivet_validation summary;
} report;

/* validate.c: fills the report, once its shapes have been read. `only` may be NULL. */
trivet_status report_validate(report *r, const node_set *only, trivet_error *err);
void report_free(report *r);

/* data_warnings.c: warns of what the data graph lacks, for shapes that are not in it. */
trivet_status report_warn_of_data(report *r, trivet_error *err);

/* report_graph.c */
trivet_status report_open_graph(const report *r, rows **out, trivet_error *err);

/* report_table.c */
typedef struct report_table report_table;

trivet_status report_table_open(const report *r, const trivet_write_options *options,
                                report_table **out, trivet_error *err);
/* As trivet_result_read. */
trivet_status report_table_read(report_table *t, char *bytes, size_t capacity, size_t *size,
                                trivet_error *err);
void report_table_free(report_table *t);

#endif
