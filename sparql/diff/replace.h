/* Giving graphs new contents by the least change that can be found. */
#ifndef SPARQL_DIFF_REPLACE_H
#define SPARQL_DIFF_REPLACE_H

#include "sparql/exec/solutions.h"

typedef struct {
    bool default_graph; /* It is replaced too. */
    /* Some of the input was left out, so a graph that would lose all its quads is an error. */
    bool is_incomplete;
} replace_options;

/* Makes each named graph of `from` the same in settings->txn, which is being written. Blank nodes
 * that stay keep their ids. Prefixes are added as by a load.
 *
 * A graph that a blank node names belongs to the graphs that mention the node. If none does, it is
 * never changed. */
trivet_status replace_graphs(const eval_settings *settings, txn *from, replace_options options,
                             trivet_changes *changes, trivet_error *err);

#endif
