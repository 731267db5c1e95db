/* A difference as text: lines of N-Quads, or a SPARQL update. */
#ifndef SPARQL_DIFF_REPORT_H
#define SPARQL_DIFF_REPORT_H

#include "sparql/diff/difference.h"
#include "sparql/results/sorted_text.h"

/* Finds the difference. The text is ready to be read afterwards, and needs neither source. */
trivet_status report_as_lines(difference *d, sorted_text *text, trivet_error *err);
trivet_status report_as_update(difference *d, sorted_text *text, trivet_error *err);

/* The rest is what the two share. */

/* A report is sorted by group. The changes to blank nodes that are linked, in either version, are
 * one group. Quads without blank nodes come before, in groups below this. */
enum { FIRST_BLANK_GROUP = VERSIONS };

typedef struct {
    difference *difference;
    sorted_text *text;
    buffer record;
    uint32_t *groups; /* Disjoint sets: the old nodes, and then the new. */
} report;

/* Finds the difference, calls `add_blank` once the groups are known, and finishes the text. */
trivet_status report_run(difference *d, sorted_text *text, change_visitor add_ground,
                         trivet_status (*add_blank)(report *r, trivet_error *err),
                         trivet_error *err);
uint32_t report_group(const report *r, unsigned version, uint32_t node);

/* Starts a record in r->record. The caller may add to its key, and then adds a NUL and a line. */
buffer *report_start_record(report *r, uint32_t group);
trivet_status report_end_record(report *r, trivet_error *err);

#endif
