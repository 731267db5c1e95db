/* The W3C suites for RDF syntaxes and for SPARQL's syntax, queries, updates and result formats,
 * from the checkout of w3c/rdf-tests at $W3C_TESTS. No test is excluded, and one of an unknown
 * type fails. An argument picks the tests whose IRIs contain it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

#include "sparql/parse/parse.h"
#include "tests/support/bucket_location.h"
#include "tests/support/strategies.h"

/* Where the suites are published, and so the base of their relative IRIs. */
#define WEB "https://w3c.github.io/rdf-tests/"

static const char *checkout, *only = "";

/* Looking things up in an RDF file, by the local names of predicates */

static bool
has_local_name(span iri, const char *name)
{
    size_t size = strlen(name);
    return iri.size > size && strchr("#/", iri.data[iri.size - size - 1]) &&
           memcmp(iri.data + iri.size - size, name, size) == 0;
}

/* The next object from row *at onwards, or NULL. A NULL subject stands for any. */
static const term *
next_object(const grid *file, const term *subject, const char *predicate, size_t *at)
{
    while (*at < file->count) {
        const term *row = file->rows[(*at)++];
        if ((!subject || term_equal(&row[SUBJECT], subject)) &&
            has_local_name(row[PREDICATE].text, predicate))
            return &row[OBJECT];
    }
    return NULL;
}

static const term *
object_of(const grid *file, const term *subject, const char *predicate)
{
    size_t at = 0;
    return next_object(file, subject, predicate, &at);
}

typedef struct {
    const grid *manifest;
    const term *action, *result, *entry;
    arena arena;
    trivet_store *store, *wanted_store;
} w3c_test;

/* The text as a C string; empty for a term that is missing. */
static const char *
string_of(arena *a, const term *t)
{
    return t ? arena_span(a, t->text).data : "";
}

static trivet_input
input_at(arena *a, const term *iri)
{
    const char *base = string_of(a, iri);
    size_t size = strlen(checkout) + strlen(base) + 2;
    char *local = arena_bytes(a, size);
    snprintf(local, size, "%s/%s", checkout, base + MIN(strlen(base), strlen(WEB)));
    return (trivet_input){.path = local, .base = base};
}

static trivet_status
read_text(w3c_test *t, const term *iri, span *text, trivet_error *err)
{
    return grid_read_file(&t->arena, input_at(&t->arena, iri).path, text, err);
}

static trivet_status
load_file(w3c_test *t, trivet_store *store, const term *file, const term *graph, trivet_error *err)
{
    trivet_input input = input_at(&t->arena, file);
    trivet_load_options options = {.graph = graph ? string_of(&t->arena, graph) : NULL};
    return trivet_load(store, &input, 1, &options, NULL, err);
}

static trivet_status
load_dataset(w3c_test *t, const term *description, trivet_store **store, trivet_error *err)
{
    const char *location = store == &t->store ? test_bucket_location() : NULL;
    TRY(trivet_store_open(location, &(trivet_store_options){.access = TRIVET_CREATE}, store, err));
    const term *item;
    for (size_t at = 0; (item = next_object(t->manifest, description, "data", &at));)
        TRY(load_file(t, *store, item, NULL, err));
    for (size_t at = 0; (item = next_object(t->manifest, description, "graphData", &at));) {
        bool own_name = item->kind == TRIVET_IRI;
        TRY(load_file(t, *store, own_name ? item : object_of(t->manifest, item, "graph"),
                      own_name ? item : object_of(t->manifest, item, "label"), err));
    }
    return TRIVET_OK;
}

/* The kinds of test */

static trivet_status
rdf_is_read(w3c_test *t, trivet_error *err)
{
    grid got = {.arena = &t->arena}, wanted = got;
    trivet_input input = input_at(&t->arena, t->action), result = input_at(&t->arena, t->result);
    TRY(grid_from_rdf(&got, &input, err));
    if (!t->result)
        return TRIVET_OK;
    TRY(grid_from_rdf(&wanted, &result, err));
    return grid_compare(&got, &wanted, (grid_matching){0}, err);
}

static trivet_status
sparql_is_parsed(w3c_test *t, trivet_error *err)
{
    span text;
    TRY(read_text(t, t->action, &text, err));
    trivet_prepare_options options = {.base = string_of(&t->arena, t->action)};
    options.expect = strstr(options.base, ".ru") ? TRIVET_EXPECT_UPDATE : TRIVET_EXPECT_QUERY;
    trivet_statement *statement;
    TRY(trivet_prepare(text.data, text.size, &options, &statement, err));
    trivet_statement_free(statement);
    return TRIVET_OK;
}

static trivet_status
update_is_right(w3c_test *t, trivet_error *err)
{
    const term *file = object_of(t->manifest, t->action, "request");
    span text;
    TRY(read_text(t, file, &text, err));
    TRY(load_dataset(t, t->action, &t->store, err));
    TRY(load_dataset(t, t->result, &t->wanted_store, err));
    TRY(run_update_text(t->store, text, string_of(&t->arena, file), err));
    grid got = {.arena = &t->arena}, wanted = got;
    TRY(grid_from_store(&got, t->store, err));
    TRY(grid_from_store(&wanted, t->wanted_store, err));
    return grid_compare(&got, &wanted, (grid_matching){0}, err);
}

/* FROM names a graph of the store, so the runner fetches it. */
static trivet_status
load_mentioned_graphs(w3c_test *t, const dataset_clause *d, trivet_error *err)
{
    for (size_t i = 0; i < d->default_count + d->named_count; i++) {
        const term *iri = i < d->default_count ? d->defaults[i] : d->named[i - d->default_count];
        bool loaded;
        TRY(trivet_store_has_graph(t->store, NULL, string_of(&t->arena, iri), &loaded, err));
        if (!loaded)
            TRY(load_file(t, t->store, iri, iri, err));
    }
    return TRIVET_OK;
}

static void
add_solution(grid *out, const grid *file, const term *solution)
{
    const term *binding;
    grid_add_row(out);
    for (size_t at = 0; (binding = next_object(file, solution, "binding", &at));)
        grid_set(out, span_of(string_of(out->arena, object_of(file, binding, "variable"))),
                 *object_of(file, binding, "value"));
}

/* Solutions written as RDF, in the suites' result-set vocabulary. */
static void
read_result_set(grid *out, const grid *file)
{
    const term *item = object_of(file, NULL, "boolean");
    if (item)
        grid_set_boolean(out, span_equal(item->text, SPAN("true")));
    for (size_t at = 0; (item = next_object(file, NULL, "resultVariable", &at));)
        grid_add_column(out, item->text);
    for (size_t index = 0; index <= out->count + 1; index++)
        for (size_t at = 0; (item = next_object(file, NULL, "solution", &at));)
            if (strtoul(string_of(out->arena, object_of(file, item, "index")), NULL, 10) == index)
                add_solution(out, file, item);
}

static trivet_status
read_expected_answer(w3c_test *t, bool graph, grid *wanted, trivet_format *format,
                     trivet_error *err)
{
    trivet_input input = input_at(&t->arena, t->result);
    *format = grid_results_format(input.path);
    if (*format != TRIVET_FORMAT_AUTO) {
        span text;
        TRY(read_text(t, t->result, &text, err));
        return grid_from_results(wanted, text, *format, err);
    }
    *format = graph ? TRIVET_FORMAT_TURTLE : TRIVET_FORMAT_JSON;
    grid file = {.arena = &t->arena};
    TRY(grid_from_rdf(graph ? wanted : &file, &input, err));
    read_result_set(wanted, &file);
    return TRIVET_OK;
}

static trivet_status
query_is_right(w3c_test *t, trivet_error *err)
{
    const term *file = object_of(t->manifest, t->action, "query");
    grid wanted = {.arena = &t->arena};
    query_check check = {.base = string_of(&t->arena, file), .wanted = &wanted};
    TRY(read_text(t, file, &check.text, err));
    TRY(load_dataset(t, t->action, &t->store, err));
    request *r;
    TRY(sparql_parse(check.text, &(parse_options){.base = span_of(check.base)}, &r, err));
    bool graph = r->form == TRIVET_CONSTRUCT || r->form == TRIVET_DESCRIBE;
    trivet_status status = load_mentioned_graphs(t, &r->query.dataset, err);
    request_free(r);
    TRY(status);
    TRY(read_expected_answer(t, graph, &wanted, &check.format, err));
    check.matching.numbers_by_value = true; /* The expected files respell them. */
    check.matching.ignoring_repeats = object_of(t->manifest, t->entry, "resultCardinality");
    return check_every_strategy(t->store, check, err);
}

static const struct {
    const char *type;
    trivet_status (*check)(w3c_test *t, trivet_error *err);
    bool must_be_refused;
} kinds[] = {
    {"TestNTriplesPositiveSyntax", rdf_is_read, false},
    {"TestNTriplesNegativeSyntax", rdf_is_read, true},
    {"TestNQuadsPositiveSyntax", rdf_is_read, false},
    {"TestNQuadsNegativeSyntax", rdf_is_read, true},
    {"TestTurtlePositiveSyntax", rdf_is_read, false},
    {"TestTurtleNegativeSyntax", rdf_is_read, true},
    {"TestTurtleEval", rdf_is_read, false},
    {"TestTrigPositiveSyntax", rdf_is_read, false},
    {"TestTrigNegativeSyntax", rdf_is_read, true},
    {"TestTrigEval", rdf_is_read, false},
    {"TestXMLNegativeSyntax", rdf_is_read, true},
    {"TestXMLEval", rdf_is_read, false},
    {"PositiveSyntaxTest", sparql_is_parsed, false},
    {"NegativeSyntaxTest", sparql_is_parsed, true},
    {"PositiveSyntaxTest11", sparql_is_parsed, false},
    {"NegativeSyntaxTest11", sparql_is_parsed, true},
    {"PositiveUpdateSyntaxTest11", sparql_is_parsed, false},
    {"NegativeUpdateSyntaxTest11", sparql_is_parsed, true},
    {"PositiveUpdateSyntaxTest", sparql_is_parsed, false},
    {"NegativeUpdateSyntaxTest", sparql_is_parsed, true},
    {"QueryEvaluationTest", query_is_right, false},
    {"CSVResultFormatTest", query_is_right, false},
    {"UpdateEvaluationTest", update_is_right, false},
};

static trivet_status
check_entry(w3c_test *t, trivet_error *err)
{
    span type = span_of(string_of(&t->arena, object_of(t->manifest, t->entry, "type")));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!has_local_name(type, kinds[i].type))
            continue;
        trivet_status status = kinds[i].check(t, err);
        if (!kinds[i].must_be_refused)
            return status;
        if (status == TRIVET_OK)
            return error_set(err, TRIVET_INVALID, "accepted");
        return status == TRIVET_SYNTAX && err->line ? TRIVET_OK : status;
    }
    return error_set(err, TRIVET_UNSUPPORTED, "unknown type of test %s", type.data);
}

/* Manifests */

typedef struct {
    size_t passed, failed, listed;
} tally;

/* Where 1.2 refuses or drops what 1.1 accepts; docs/rdf12.md lists those. These must fail. */
static bool
contradicts_version_1_1(const term *entry)
{
    static const char *const names[] = {"ntriples-langdir-bad-3", "ntriples-langdir-bad-4",
                                        "ntriples-langdir-bad-5", "rdf12-xml-tt-01", "not-not"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (has_local_name(entry->text, names[i]))
            return true;
    return false;
}

static void
run_entry(const grid *manifest, const term *entry, tally *score)
{
    if (!memmem(entry->text.data, entry->text.size, only, strlen(only)))
        return;
    w3c_test t = {manifest, object_of(manifest, entry, "action"),
                  object_of(manifest, entry, "result"), .entry = entry};
    trivet_error err;
    bool passed = check_entry(&t, &err) == TRIVET_OK, differs = contradicts_version_1_1(entry);
    if (passed == differs)
        print_error("FAIL %.*s: %s\n", SPAN_ARGS(entry->text),
                    passed ? "it is listed as failing, but passes" : err.message);
    *(passed == differs ? &score->failed : passed ? &score->passed : &score->listed) += 1;
    trivet_store_close(t.store);
    trivet_store_close(t.wanted_store);
    arena_free(&t.arena);
}

static void run_manifest(const term *iri, tally *score);

static void
run_included(const grid *manifest, const term *iri, tally *score)
{
    (void)manifest;
    run_manifest(iri, score);
}

static void
run_list(const grid *manifest, const char *predicate,
         void (*run)(const grid *, const term *, tally *), tally *score)
{
    const term *cell = object_of(manifest, NULL, predicate), *item;
    for (; cell && (item = object_of(manifest, cell, "first"));
         cell = object_of(manifest, cell, "rest"))
        run(manifest, item, score);
}

static void
run_manifest(const term *iri, tally *score)
{
    arena a = {0};
    grid manifest = {.arena = &a};
    trivet_input input = input_at(&a, iri);
    trivet_error err;
    if (grid_from_rdf(&manifest, &input, &err) != TRIVET_OK) {
        print_error("FAIL %s: %s\n", input.path, err.message);
        score->failed++;
    }
    run_list(&manifest, "include", run_included, score);
    run_list(&manifest, "entries", run_entry, score);
    arena_free(&a);
}

static void
test_suite(void **state)
{
    term iri = term_iri(span_of(*state));
    tally score = {0};
    run_manifest(&iri, &score);
    print_message("%zu of %zu W3C tests pass\n", score.passed,
                  score.passed + score.failed + score.listed);
    assert_int_equal(score.failed, 0);
    assert_true(score.passed || *only);
}

#define SUITE(manifest)                                                                            \
    {                                                                                              \
        .name = (manifest), .test_func = test_suite, .initial_state = WEB manifest                 \
    }

int
main(int argc, char **argv)
{
    checkout = getenv("W3C_TESTS");
    if (!checkout || !*checkout) {
        puts("skipped: set W3C_TESTS to a checkout of w3c/rdf-tests");
        return 77;
    }
    only = argc > 1 ? argv[1] : "";
    const struct CMUnitTest tests[] = {
        SUITE("rdf/rdf11/rdf-n-triples/manifest.ttl"),
        SUITE("rdf/rdf11/rdf-n-quads/manifest.ttl"),
        SUITE("rdf/rdf11/rdf-turtle/manifest.ttl"),
        SUITE("rdf/rdf11/rdf-trig/manifest.ttl"),
        SUITE("rdf/rdf11/rdf-xml/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-n-triples/syntax/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-n-quads/syntax/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-turtle/syntax/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-turtle/eval/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-trig/syntax/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-trig/eval/manifest.ttl"),
        SUITE("rdf/rdf12/rdf-xml/eval/manifest.ttl"),
        SUITE("sparql/sparql10/manifest-syntax.ttl"),
        SUITE("sparql/sparql10/manifest-evaluation.ttl"),
        SUITE("sparql/sparql11/manifest-sparql11-query.ttl"),
        SUITE("sparql/sparql11/manifest-sparql11-update.ttl"),
        SUITE("sparql/sparql11/syntax-fed/manifest.ttl"),
        SUITE("sparql/sparql11/json-res/manifest.ttl"),
        SUITE("sparql/sparql11/csv-tsv-res/manifest.ttl"),
        SUITE("sparql/sparql12/manifest.ttl"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
