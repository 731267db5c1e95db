/* The cost model, in nanoseconds on one core with warm caches. Only the ratios matter. */
#ifndef SPARQL_PLAN_COSTS_H
#define SPARQL_PLAN_COSTS_H

#define COST_OPEN 400.0 /* Any operator */
#define COST_SCAN_COLUMN 0.5
#define COST_OUTPUT_ROW 1.5

#define COST_PROBE_SORTED 25.0
#define COST_PROBE_RANDOM 200.0
#define COST_PROBE_MATCH 3.0
#define COST_EXPAND_SORTED 13.0
#define COST_EXPAND 30.0
#define COST_EXPAND_MATCH 2.0
#define COST_PATH_EDGE 30.0
#define COST_PATH_EDGE_NATIVE 10.0
#define SEARCHES_PER_INDEX 4.0 /* A path's index costs this many searches of all its edges. */

#define COST_MERGE_LEFT 2.0
#define COST_MERGE_RIGHT 1.5
#define COST_MERGE_SEARCH 8.0
#define COST_MERGE_SEEK 1500.0 /* Includes reading the batch that follows. */
#define COST_COMPARISON 0.7

/* A table on one variable is mostly an array indexed by id; one on several is hashed. */
#define COST_BUILD 5.0
#define COST_BUILD_WIDE 16.0
#define COST_LOOKUP 2.5
#define COST_LOOKUP_WIDE 8.0
#define CACHED_TABLE_ROWS 200e3 /* Larger tables cost twice as much. */
#define COST_SEARCH_ROW 40.0    /* To index or to look up a row by a join's comparisons. */
#define FEW_PARTNERS                                                                               \
    16 /* A hash join tests this many rows with a key, and searches among more.                    \
        */
#define SUMMARIES_PER_ROW 16 /* That stand for any number of its partners. */
#define COST_INTERSECT_ITEM 3.0

#define COST_SORT_ROW 60.0
#define COST_RANGE_COUNT 1000.0
#define COST_RUN 1.5 /* Of rows with one key, which are counted without being decoded. */
#define COST_ROW_IN_RUN 0.2
#define COST_TEST_IDS 1.5
#define COST_TEST_TEXT 25.0
#define COST_TEST_REGEX 70.0
#define COST_TEST_SPATIAL 500.0
#define SHARE_NEARBY 1e-3       /* Of the values, or the pairs, that pass a spatial test. */
#define SHARE_OF_CANDIDATES 0.7 /* Of an index's candidates that pass the test itself. */

#define COST_BATCH 10e3    /* Of a typical operator. */
#define COST_PLANNING 30e3 /* Of a pattern that is planned for each row. */
#define COST_REMOTE_ROW 20e3
#define REMOTE_ROWS 1e6 /* What a SERVICE is assumed to return when it is sent no bindings. */

/* Under a LIMIT, the rows that pass a comparison of pairs or a negation may all come late, or
 * never. So a plan with such a test is assumed to run at least this far. */
#define LEAST_FRACTION_TESTED (1.0 / 64)

#define COST_WORTH_THREADS 400e3

/* The costs of planning itself. */
#define COST_WORTH_SAMPLING 5e3
#define COST_WORTH_REGROUPING 100e3
#define COST_SAMPLE 400.0        /* For each value that is looked up. */
#define COST_SPLIT 1.5           /* For each way of splitting a join in two, */
#define COST_CONSIDER_JOIN 400.0 /* and for each whose halves are connected. */

#endif
