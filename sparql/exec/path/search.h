/* Breadth-first search over pairs of a node and an automaton's state, from one start or from a wave
 * of starts whose steps are taken together. It advances a batch of edges at a time, so its user can
 * stop it, or run another in turns with it. */
#ifndef SPARQL_EXEC_PATH_SEARCH_H
#define SPARQL_EXEC_PATH_SEARCH_H

#include "sparql/exec/path/automaton.h"
#include "sparql/exec/path/stepper.h"
#include "sparql/exec/path/visit_set.h"

typedef struct {
    visit_set visits; /* In a wave, tagged with the index of the start. */
    size_t expanded;  /* The visits from here on are the frontier. */
} search_state;

/* Start with (path_search){.setup = s, .automaton = a}. */
typedef struct {
    const matcher_setup *setup;
    const automaton *automaton;

    search_state *states;
    const visit_set *answers; /* Reached in an accepting state, by one step or more. */
    size_t visited, frontier; /* In all states. */
    size_t work;              /* Roughly, in edges. */

    /* The last advance added visits to this state, from this index on. */
    size_t grown_state, grown_from;

    stepper *stepper;
    visit_set merged_answers; /* Unless just one state accepts. */
    term_id *graphs;          /* Of the starts, then of the part of the frontier in hand. */
    size_t start_count, graph_capacity;
    size_t state, move, taken; /* The next `taken` of a state's frontier are making this move. */
} path_search;

/* `graphs` is read only if there is a graph variable. At most BATCH_MAX starts. */
trivet_status search_begin(path_search *s, const term_id *starts, const term_id *graphs,
                           size_t count, trivet_error *err);
/* Only while there is a frontier. */
trivet_status search_advance(path_search *s, trivet_error *err);
/* Tells for each start of a wave whether it still has a frontier. */
void search_mark_unfinished(const path_search *s, bool *unfinished);
void search_free(path_search *s);

#endif
