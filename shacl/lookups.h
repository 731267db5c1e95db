/* What validation asks of a graph. Each question is a pattern for the planner and the executor, on
 * the default graph of the settings. It is built as algebra, so no term is ever read as syntax, and
 * no predicate as a function. */
#ifndef SHACL_LOOKUPS_H
#define SHACL_LOOKUPS_H

#include "shacl/node_sets.h"
#include "sparql/exec/solutions.h"

/* Runs a pattern of the request to its end, or until the visitor returns TRIVET_DONE. */
trivet_status lookup_solutions(const eval_settings *settings, const request *r,
                               const algebra *pattern, var_list columns, batch_visitor visit,
                               void *context, trivet_error *err);

/* Adds each start with each node that the path leads to from it. It stops early once the list has
 * more than `most` pairs. */
trivet_status lookup_values(const eval_settings *settings, node_set starts, const path *route,
                            size_t most, pair_list *out, trivet_error *err);

/* These add keys alone. Unless `among` is NULL, they look only at its nodes. */

/* The nodes whose rdf:type is the class, or leads to it by rdfs:subClassOf. */
trivet_status lookup_instances(const eval_settings *settings, const term *class,
                               const node_set *among, pair_list *out, trivet_error *err);
/* The nodes at one position, SUBJECT or OBJECT, of the triples that have this predicate. */
trivet_status lookup_ends(const eval_settings *settings, const term *predicate, unsigned position,
                          const node_set *among, pair_list *out, trivet_error *err);

trivet_status lookup_predicates(const eval_settings *settings, pair_list *out, trivet_error *err);
/* Visits the triples of the subjects, as three columns. */
trivet_status lookup_triples(const eval_settings *settings, node_set subjects, batch_visitor visit,
                             void *context, trivet_error *err);

#endif
