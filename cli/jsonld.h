/* The options for JSON-LD, which hold for the whole run of the program. */
#ifndef CLI_JSONLD_H
#define CLI_JSONLD_H

#include "cli/command.h"

/* What each store gets when it is opened. At first any context may be fetched. */
extern trivet_jsonld_options jsonld_options;

option option_context_map(void);
/* Gives a URL, JSON or NULL as it is, and the file: URL of a path, which lasts until exit. */
trivet_status url_of_operand(const char *operand, const char **out, trivet_error *err);

/* The options of the commands that write JSON-LD. */
option option_context(void);
option option_frame(void);
option option_native_types(void);
option option_expanded(void);
/* If any of those was given, makes the format JSON-LD and lets the run fetch what they name. Exits
 * if another format was chosen. */
void jsonld_settle_format(const command *c, trivet_format *format, trivet_run_options *running);
trivet_status jsonld_set_layout(trivet_result *result, trivet_error *err);

#endif
