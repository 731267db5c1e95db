/* Fetches JSON-LD contexts and frames: from the copies on disk that a map names, or else by the
 * rules of LOAD. */
#ifndef SPARQL_REMOTE_CONTEXTS_H
#define SPARQL_REMOTE_CONTEXTS_H

#include "loaders/jsonld/session.h"
#include "sparql/remote/fetch.h"

typedef struct {
    const trivet_jsonld_options *options;
    remote_policy policy;
} context_rules;

/* The rules that the options themselves give. */
context_rules context_rules_of(const trivet_jsonld_options *options);
/* Those of a query or an update. */
context_rules context_rules_of_run(const eval_settings *settings);
/* The rules must outlive the settings. */
jsonld_settings context_rules_settings(const context_rules *rules);

#endif
