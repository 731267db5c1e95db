/* The prefixes that a request may leave undeclared. */
#include "api/private.h"
#include "base/hash.h"
#include "rdf/token.h"
#include "sparql/functions/namespaces.h"
#include "sparql/parse/parse.h"

/* Every store knows these. One that is not fixed gives way to a store's prefix of the same name. */
static const struct {
    const char *name, *iri;
    bool is_fixed;
} standard[] = {
    {"rdf", RDF_NS, true},          {"rdfs", RDFS_NS, true},
    {"xsd", XSD_NS, true},          {"owl", OWL_NS, true},
    {"fn", FN_NS, false},           {"math", MATH_NS, false},
    {"afn", AFN_NS, false},         {"agg", AGG_NS, false},
    {"list", LIST_NS, false},       {"apf", APF_NS, false},
    {"text", TEXT_NS, false},       {"geof", GEOF_NS, false},
    {"spatial", SPATIAL_NS, false}, {"spatialF", SPATIALF_NS, false},
    {"alg", ALGORITHM_NS, false},
};

typedef struct {
    prefix_visitor visit;
    void *context;
    bool stored[COUNT_OF(standard)];
} prefix_walk;

static void
visit_stored(void *context, span name, span iri, bool ambiguous)
{
    prefix_walk *walk = context;
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        if (span_equal(name, span_of(standard[i].name))) {
            walk->stored[i] = true;
            ambiguous |= standard[i].is_fixed && !span_equal(iri, span_of(standard[i].iri));
        }
    }
    walk->visit(walk->context, name, iri, ambiguous);
}

trivet_status
each_known_prefix(txn *t, prefix_visitor visit, void *context, trivet_error *err)
{
    prefix_walk walk = {.visit = visit, .context = context};
    TRY(catalog_each_prefix(t, visit_stored, &walk, err));
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (!walk.stored[i])
            visit(context, span_of(standard[i].name), span_of(standard[i].iri), false);
    return TRIVET_OK;
}

void
each_fixed_prefix(prefix_visitor visit, void *context)
{
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (standard[i].is_fixed)
            visit(context, span_of(standard[i].name), span_of(standard[i].iri), false);
}

static trivet_status
each_current_prefix(trivet_store *s, prefix_visitor visit, void *context, trivet_error *err)
{
    txn *t;
    TRY(txn_begin_read(s->store, &t, err));
    trivet_status status = each_known_prefix(t, visit, context, err);
    txn_free(t);
    return status;
}

typedef struct {
    void (*visit)(void *context, trivet_text name, trivet_text iri);
    void *context;
} public_visitor;

static void
visit_if_unambiguous(void *context, span name, span iri, bool ambiguous)
{
    const public_visitor *visitor = context;
    if (!ambiguous)
        visitor->visit(visitor->context, name, iri);
}

trivet_status
trivet_store_each_prefix(trivet_store *s,
                         void (*visit)(void *context, trivet_text name, trivet_text iri),
                         void *context, trivet_error *err)
{
    return each_current_prefix(s, visit_if_unambiguous, &(public_visitor){visit, context}, err);
}

static trivet_status
set_prefix(txn *t, span name, const char *iri, trivet_error *err)
{
    if (utf8_find_invalid(name) || !token_is_prefix_name(name))
        return error_set(err, TRIVET_INVALID, "\"%.*s\" cannot be the name of a prefix",
                         SPAN_ARGS(name));
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (standard[i].is_fixed && span_equal(name, span_of(standard[i].name)) &&
            (!iri || strcmp(iri, standard[i].iri) != 0))
            return error_set(err, TRIVET_INVALID, "the prefix '%s:' can only stand for <%s>",
                             standard[i].name, standard[i].iri);
    if (!iri)
        return catalog_remove_prefix(t, name, err);
    TRY(require_iri(span_of(iri), "the prefix's IRI", err));
    return catalog_set_prefix(t, name, span_of(iri), err);
}

trivet_status
trivet_store_set_prefix(trivet_store *s, trivet_txn *within, const char *name, const char *iri,
                        trivet_error *err)
{
    txn_use use;
    TRY(txn_use_for_writing(s, within, &(watch){0}, &use, err));
    return txn_use_end_writing(&use, set_prefix(use.txn, span_of(name), iri, err), err);
}

/* Reads the store's prefixes when the parser first asks for one, which most requests never do. */
typedef struct {
    const request *inherited;
    trivet_store *unread;
    string_table names;
    span *iris; /* By the name's number; empty if ambiguous. */
    size_t capacity;
    trivet_status status;
    trivet_error *failure;
} prefix_finder;

static void
remember_prefix(void *context, span name, span iri, bool ambiguous)
{
    prefix_finder *f = context;
    span copy = arena_span(&f->names.text, ambiguous ? SPAN("") : iri);
    if (copy.data && mem_reserve(NULL, &f->iris, &f->capacity, f->names.count + 1) &&
        string_table_add(&f->names, name) != STRING_ABSENT)
        f->iris[f->names.count - 1] = copy;
    else
        f->status = out_of_memory(NULL, f->failure);
}

static prefix_lookup
find_prefix(void *context, span name, span *iri)
{
    prefix_finder *f = context;
    for (size_t i = 0; f->inherited && i < f->inherited->prefix_count; i++) {
        if (span_equal(f->inherited->prefixes[i].name, name)) {
            *iri = f->inherited->prefixes[i].iri;
            return PREFIX_FOUND;
        }
    }
    if (f->unread) {
        trivet_status status = each_current_prefix(f->unread, remember_prefix, f, f->failure);
        f->status = status == TRIVET_OK ? f->status : status;
        f->unread = NULL;
    }
    size_t number = string_table_find(&f->names, name);
    if (f->status != TRIVET_OK || number == STRING_ABSENT)
        return PREFIX_UNKNOWN;
    *iri = f->iris[number];
    return iri->size ? PREFIX_FOUND : PREFIX_AMBIGUOUS;
}

trivet_status
parse_with_prefixes(span text, const trivet_prepare_options *options, parse_options parsing,
                    const request *inherited, request **out, trivet_error *err)
{
    trivet_error failure;
    prefix_finder finder = {inherited, options->prefixes_from, .failure = &failure};
    parsing.expect = options->expect;
    parsing.base = span_of(options->base ? options->base : "");
    parsing.max_depth = options->max_depth;
    parsing.find_prefix = inherited || options->prefixes_from ? find_prefix : NULL;
    parsing.context = &finder;
    if (parsing.base.size)
        TRY(require_iri(parsing.base, "the base", err));
    trivet_status status = sparql_parse(text, &parsing, out, err);
    if (status != TRIVET_OK && finder.status != TRIVET_OK) {
        status = finder.status;
        *err = failure;
    }
    string_table_free(&finder.names);
    mem_free(finder.iris);
    return status;
}
