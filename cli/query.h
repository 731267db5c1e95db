/* Running a statement and showing what comes of it, for `query`, `update` and the shell. */
#ifndef CLI_QUERY_H
#define CLI_QUERY_H

#include "trivet.h"

typedef enum { SHOW_RESULT, SHOW_PLAN, SHOW_PROFILE } query_view;

/* With a plan or a profile, TRIVET_FORMAT_JSON gives JSON and any other format text. */
trivet_status query_and_print(trivet_store *store, const trivet_statement *statement,
                              trivet_run_options options, query_view view, trivet_format format,
                              trivet_error *err);
trivet_status update_and_print(trivet_store *store, const trivet_statement *statement,
                               trivet_run_options options, trivet_error *err);

#endif
