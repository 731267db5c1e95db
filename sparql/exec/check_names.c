/* Refuses a query that calls a function which does not exist, before any row is read.
 *
 * Other engines write table functions as predicates ("magic predicates"). Matched against the data,
 * such a predicate finds nothing, and the user would take that for the answer. */
#include "sparql/algebra/inspect.h"
#include "sparql/exec/evaluation.h"
#include "store/catalog.h"
#include "store/dictionary/dictionary.h"

#define RESERVED(prefix, engine)                                                                   \
    {                                                                                              \
        {prefix, sizeof(prefix) - 1}, engine                                                       \
    }

/* The IRIs that engines keep for their functions. Vocabularies for data do not belong here. */
static const struct {
    span prefix;
    const char *engine;
} reserved[] = {
    RESERVED("urn:trivet:", "Trivet"),
    RESERVED("http://jena.apache.org/ARQ/", "Jena"),
    RESERVED("http://jena.hpl.hp.com/ARQ/", "Jena"),
    RESERVED("http://jena.apache.org/text#", "Jena"),
    RESERVED("http://jena.apache.org/spatial#", "Jena"),
    RESERVED("java:", "Jena"),
    RESERVED("http://www.bigdata.com/rdf#", "Blazegraph"),
    RESERVED("http://www.bigdata.com/rdf/", "Blazegraph"),
    RESERVED("http://www.bigdata.com/queryHints#", "Blazegraph"),
    RESERVED("http://wikiba.se/ontology#label", "the Wikidata Query Service"),
    RESERVED("http://wikiba.se/ontology#around", "the Wikidata Query Service"),
    RESERVED("http://wikiba.se/ontology#box", "the Wikidata Query Service"),
    RESERVED("http://wikiba.se/ontology#mwapi", "the Wikidata Query Service"),
    RESERVED("bif:", "Virtuoso"),
    RESERVED("sql:", "Virtuoso"),
    RESERVED("http://www.openlinksw.com/schemas/bif#", "Virtuoso"),
    RESERVED("http://www.openlinksw.com/schemas/sql#", "Virtuoso"),
    RESERVED("http://www.ontotext.com/connectors/", "GraphDB"),
    RESERVED("http://www.ontotext.com/owlim/", "GraphDB"),
    RESERVED("http://www.ontotext.com/graphdb/", "GraphDB"),
    RESERVED("http://www.ontotext.com/plugins/", "GraphDB"),
    RESERVED("http://www.ontotext.com/path#", "GraphDB"),
    RESERVED("http://www.ontotext.com/fts", "GraphDB"),
    RESERVED("http://www.openrdf.org/contrib/lucenesail#", "RDF4J"),
    RESERVED("http://www.openrdf.org/schema/sesame#direct", "RDF4J"),
    RESERVED("tag:stardog:api:", "Stardog"),
    RESERVED("http://qlever.cs.uni-freiburg.de/builtin-functions/", "QLever"),
    RESERVED("https://qlever.cs.uni-freiburg.de/pathSearch/", "QLever"),
    RESERVED("https://qlever.cs.uni-freiburg.de/spatialSearch/", "QLever"),
    RESERVED("https://qlever.cs.uni-freiburg.de/textSearch/", "QLever"),
    RESERVED("http://franz.com/ns/allegrograph/", "AllegroGraph"),
    RESERVED("http://aws.amazon.com/neptune/vocab/v01/services/", "Neptune"),
    RESERVED("http://aws.amazon.com/neptune/vocab/v01/QueryHints#", "Neptune"),
    RESERVED("http://spinrdf.org/spif#", "TopBraid"),
    RESERVED("http://topbraid.org/tops#", "TopBraid"),
};

static const char *
engine_that_reserves(span iri)
{
    if (span_starts_with(iri, SPAN("http://www.w3.org/"))) /* The commonest, and no engine's. */
        return NULL;
    for (size_t i = 0; i < COUNT_OF(reserved); i++) {
        /* Most IRIs start alike, so a prefix's last byte is the quickest to rule it out. */
        span prefix = reserved[i].prefix;
        if (iri.size >= prefix.size && iri.data[prefix.size - 1] == prefix.data[prefix.size - 1] &&
            span_starts_with(iri, prefix))
            return reserved[i].engine;
    }
    return NULL;
}

typedef struct {
    const function_registry *functions;
    txn *txn;
    trivet_error *err;
} name_check;

static trivet_status
suggest(const name_check *check, span iri, bool is_table)
{
    function_add_suggestion(function_registry_suggest(check->functions, iri, is_table), check->err);
    return TRIVET_UNSUPPORTED;
}

static bool
is_bad_call(const expr *e, void *context)
{
    const name_check *check = context;
    if (e->kind != EXPR_CALL || expr_check_call(e, check->err) == TRIVET_OK)
        return false;
    if (!e->function)
        suggest(check, e->constant->text, false);
    return true;
}

/* A function may be called from a path of fixed length, but not under ?, *, + or !. */
static trivet_status
check_predicate(const name_check *check, const term *predicate, bool may_call)
{
    if (!predicate)
        return TRIVET_OK;
    span iri = predicate->text;
    const function_definition *known = function_registry_find(check->functions, iri);
    const table_function *table = known ? known->table : NULL;
    const char *engine = engine_that_reserves(iri);
    if (table ? may_call && !table->is_service : !engine)
        return TRIVET_OK;

    term_id id;
    predicate_stats stats = {0};
    TRY(dictionary_find(txn_dictionary(check->txn), predicate, &id, check->err));
    if (id != ID_NONE)
        TRY(catalog_predicate(check->txn, id, &stats, check->err));
    if (stats.quads)
        return TRIVET_OK;
    if (known && !table)
        return error_set(check->err, TRIVET_UNSUPPORTED,
                         "the function <%.*s> is written in an expression, not as a predicate",
                         SPAN_ARGS(iri));
    if (table)
        return error_set(check->err, TRIVET_UNSUPPORTED, "the function <%.*s> %s", SPAN_ARGS(iri),
                         table->is_service ? "is written as a SERVICE, not as a predicate"
                                           : "cannot be used in a path under ?, * or +");
    error_describe(check->err, TRIVET_UNSUPPORTED,
                   "unknown function <%.*s>: no triple has this predicate, and %s uses such "
                   "names for its own functions",
                   SPAN_ARGS(iri), engine);
    return suggest(check, iri, true);
}

static trivet_status
check_path(const name_check *check, const path *route, bool may_call)
{
    if (route->kind == PATH_LINK)
        return check_predicate(check, route->iri, may_call);
    may_call &= route->kind == PATH_INVERSE || route->kind == PATH_SEQUENCE ||
                route->kind == PATH_ALTERNATIVE;
    /* Excluding a predicate that no triple has is harmless. */
    for (size_t i = 0; route->kind != PATH_NEGATED && i < route->count; i++)
        TRY(check_path(check, route->parts[i], may_call));
    return TRIVET_OK;
}

/* SILENT asks for failures to be ignored. */
static trivet_status
check_service(const name_check *check, const service_call *call)
{
    const term *name = call->endpoint.constant;
    if (!name || call->silent || function_registry_find_table(check->functions, name, true))
        return TRIVET_OK;
    if (function_registry_find_table(check->functions, name, false))
        return error_set(check->err, TRIVET_UNSUPPORTED,
                         "the function <%.*s> is written as a predicate, not as a SERVICE",
                         SPAN_ARGS(name->text));
    const char *engine = engine_that_reserves(name->text);
    if (!engine)
        return TRIVET_OK;
    error_describe(check->err, TRIVET_UNSUPPORTED,
                   "unknown function <%.*s>: this SERVICE is not an endpoint, as %s uses "
                   "such names for its own functions",
                   SPAN_ARGS(name->text), engine);
    return suggest(check, name->text, true);
}

static trivet_status
check_node(const name_check *check, const algebra *node)
{
    for (size_t i = 0; node->kind == ALGEBRA_BGP && i < node->patterns.count; i++)
        TRY(check_predicate(check, node->patterns.items[i].at[PREDICATE].constant, true));
    if (node->kind == ALGEBRA_PATH)
        return check_path(check, node->path, true);
    return node->kind == ALGEBRA_SERVICE ? check_service(check, &node->service) : TRIVET_OK;
}

static bool
is_bad_node(const algebra *node, void *check)
{
    return check_node(check, node) != TRIVET_OK;
}

trivet_status
check_function_names(const request *r, const algebra *pattern, txn *t, trivet_error *err)
{
    name_check check = {r->functions, t, err};
    bool found = inspect_find_in_pattern(pattern, is_bad_call, &check) ||
                 inspect_find_node(pattern, is_bad_node, &check);
    return found ? err->status : TRIVET_OK;
}
