/* The difference between two snapshots, of one store or of two.
 *
 * A first pass over each adds the digests of its quads without blank nodes into buckets, and works
 * out a certificate for each component of the others. If all of those agree, that is the end. A
 * second pass picks out the quads whose bucket or certificate does not. The first kind are sorted
 * and compared as text. The second kind are held in memory, and their nodes are paired. So
 * temporary files and memory mostly follow the size of the difference. */
#ifndef SPARQL_DIFF_DIFFERENCE_H
#define SPARQL_DIFF_DIFFERENCE_H

#include "rdf/blank/matching.h"
#include "sparql/exec/solutions.h"

typedef struct {
    eval_settings settings;
    bool is_whole_store;
    const term_id *graphs; /* Otherwise these, where ID_NONE is the default graph. */
    size_t graph_count;
    /* Leaves out a component that is only in graphs named by blank nodes, and has no equal. */
    bool ignores_unlinked_graphs;
} diff_source;

trivet_status diff_source_scan(const diff_source *source, quad_visitor visit, void *context,
                               trivet_error *err);

/* Start with the sources and may_leave_unpaired, and all else zero. */
typedef struct {
    diff_source sources[VERSIONS];
    /* If the components that have no equal would not fit in memory, they may count as removed and
     * added as a whole. `versions` is then empty, and the visitor gets their quads too. */
    bool may_leave_unpaired, is_unpaired;
    graph_version versions[VERSIONS]; /* The components that have no equal in the other source. */
    uint64_t counts[VERSIONS];        /* Of the quads that the other source lacks. */
    bool is_in_doubt; /* The sources may be isomorphic, although differences were found. */
} difference;

/* Is given each quad without blank nodes that only this version has. */
typedef trivet_status (*change_visitor)(void *context, unsigned version, span shape,
                                        const quad *ids, trivet_error *err);

trivet_status difference_find(difference *d, change_visitor visit, void *context,
                              trivet_error *err);
void difference_free(difference *d);

#endif
