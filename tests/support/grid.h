/* Answers and data sets as tables of terms, to be compared with what a test expects. A graph has
 * the columns subject, predicate, object and graph. An ASK has the one column "boolean". */
#ifndef TESTS_SUPPORT_GRID_H
#define TESTS_SUPPORT_GRID_H

#include "rdf/term.h"

#define GRID_MAX_COLUMNS 64

/* Start with (grid){.arena = a}, and add all columns before any row. */
typedef struct {
    arena *arena;
    span names[GRID_MAX_COLUMNS];
    term **rows;
    size_t width, count, capacity;
} grid;

/* These three abort if there is no room. */
void grid_add_column(grid *g, span name);
void grid_add_row(grid *g);
/* Copies a term into the last row. */
void grid_set(grid *g, span column, term value);
void grid_set_boolean(grid *g, bool value);

/* All the quads of a store. */
trivet_status grid_from_store(grid *g, trivet_store *store, trivet_error *err);
/* The quads of an RDF file. */
trivet_status grid_from_rdf(grid *g, const trivet_input *input, trivet_error *err);
/* SPARQL results in JSON, XML, TSV or CSV. The last has only strings and blank nodes. */
trivet_status grid_from_results(grid *g, span text, trivet_format format, trivet_error *err);
/* Runs a query, has its answer written in a format for results or for RDF, and reads that. */
trivet_status grid_from_query(grid *g, trivet_store *store, const trivet_statement *statement,
                              const trivet_run_options *options, trivet_format format,
                              trivet_error *err);
/* The copy in the arena ends in a NUL. */
trivet_status grid_read_file(arena *a, const char *path, span *text, trivet_error *err);
/* The results format that a file's name stands for; TRIVET_FORMAT_AUTO for any other. */
trivet_format grid_results_format(const char *path);

typedef struct {
    bool ordered;
    bool numbers_by_value; /* Within a datatype. */
    bool ignoring_repeats;
} grid_matching;

/* TRIVET_INVALID, naming a difference, unless the two are equal up to the order of columns and
 * the labels of blank nodes. */
trivet_status grid_compare(const grid *got, const grid *wanted, grid_matching how,
                           trivet_error *err);

#endif
