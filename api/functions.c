#include "api/functions.h"

#include "sparql/functions/geo/lookup.h"
#include "sparql/functions/geo/rules.h"
#include "sparql/functions/namespaces.h"
#include "sparql/functions/text/call.h"

/* One line for each array of definitions in sparql/functions/. */
#define MODULES(X)                                                                                 \
    X(cast_functions)                                                                              \
    X(xpath_string_functions)                                                                      \
    X(xpath_number_functions)                                                                      \
    X(xpath_format_functions)                                                                      \
    X(xpath_time_functions)                                                                        \
    X(jena_scalar_functions)                                                                       \
    X(jena_sprintf_functions)                                                                      \
    X(jena_list_functions)                                                                         \
    X(jena_split_functions)                                                                        \
    X(variance_functions)                                                                          \
    X(median_and_mode_functions)                                                                   \
    X(label_service_functions)                                                                     \
    X(text_functions)                                                                              \
    X(graph_algorithm_functions)                                                                   \
    X(geo_relation_functions)                                                                      \
    X(geo_scalar_functions)                                                                        \
    X(geo_aggregate_functions)                                                                     \
    X(geo_place_functions)                                                                         \
    X(shortest_path_functions)

#define DECLARE(module) extern const function_definition module[];
#define LIST(module) (module),

MODULES(DECLARE)
static const function_definition *const modules[] = {MODULES(LIST) NULL};

/* Jena answers to several names for each of its functions. */
static const namespace_alias aliases[] = {
    {ALIAS("http://jena.hpl.hp.com/ARQ/", JENA_NS)},
    {ALIAS("java:org.apache.jena.sparql.function.library.", AFN_NS)},
    {ALIAS("java:org.apache.jena.sparql.pfunction.library.", APF_NS)},
    {ALIAS(AFN_NS, AGG_NS)},
    {ALIAS("http://www.openlinksw.com/schemas/bif#", BIF_NS)},
    {.written.size = 0},
};

static const filter_indexer indexers[] = {text_filter_candidates, geo_filter_candidates, NULL};

static function_table by_iri = {.mutex = PTHREAD_MUTEX_INITIALIZER};

const function_registry built_in_functions = {.modules = modules,
                                              .aliases = aliases,
                                              .indexers = indexers,
                                              .find_rule = geo_rule_for,
                                              .by_iri = &by_iri};
