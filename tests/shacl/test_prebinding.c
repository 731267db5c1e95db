/* A SPARQL constraint is run once for all its focus nodes. On random queries and data, that must
 * give what running the query for each node gives, with $this as a constant. */
#include <stdlib.h>

#include "tests/support/public_api.h"

enum { NODES = 5, MOST_FAILURES = 4096, FAILURE_BYTES = 160 };

static uint64_t seeds = 400;

typedef struct {
    uint64_t seed;
    buffer text;
    unsigned assigned; /* Each BIND has a variable of its own. */
} generator;

static void
put_one_of(generator *g, const char *const *choices, size_t count)
{
    buffer_printf(&g->text, "%s ", choices[random_below(&g->seed, count)]);
}

#define PUT_ONE_OF(g, ...)                                                                         \
    put_one_of(g, (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

static void
put_term(generator *g)
{
    PUT_ONE_OF(g, "$this", "$this", "?value", "?value", "?x", ":n1");
}

static void put_group(generator *g, unsigned depth);

static void
put_subquery(generator *g, unsigned depth)
{
    static const char *const forms[][2] = {
        {"SELECT $this ?value", ""},
        {"SELECT DISTINCT $this ?value", ""},
        {"SELECT $this (COUNT(*) AS ?value)", "GROUP BY $this"},
        {"SELECT $this ?value", "GROUP BY $this ?value HAVING (COUNT(*) > 1)"},
        {"SELECT $this ?value", "ORDER BY ?value LIMIT 2"},
    };
    const char *const *form = forms[random_below(&g->seed, COUNT_OF(forms))];
    buffer_printf(&g->text, "{ %s { ", form[0]);
    /* So that ?value is not assigned where it is in scope. */
    if (strstr(form[0], "AS"))
        PUT_ONE_OF(g, "$this :p ?x", "?x :q ?y FILTER (?y != $this)", "OPTIONAL { $this :q ?x }");
    else
        put_group(g, depth);
    buffer_printf(&g->text, "} %s } ", form[1]);
}

static void
put_part(generator *g, unsigned depth)
{
    switch (random_below(&g->seed, depth ? 10 : 5)) {
    case 0:
        buffer_puts(&g->text, "FILTER (");
        PUT_ONE_OF(g, "$this != ?value", "$this = ?x", "!BOUND(?x)", "BOUND($this)",
                   "$this != :n2");
        buffer_puts(&g->text, ") ");
        break;
    case 1:
        g->assigned++;
        buffer_printf(&g->text, "BIND ($this AS ?b%u) ?b%u :p ?value . ", g->assigned, g->assigned);
        break;
    case 5:
    case 6:
        PUT_ONE_OF(g, "OPTIONAL", "OPTIONAL", "FILTER EXISTS", "FILTER NOT EXISTS", "");
        put_group(g, depth - 1);
        break;
    case 7:
    case 8:
        put_group(g, depth - 1);
        buffer_puts(&g->text, "UNION ");
        put_group(g, depth - 1);
        break;
    case 9:
        put_subquery(g, depth - 1);
        break;
    default:
        put_term(g);
        PUT_ONE_OF(g, ":p", ":p", ":q", "^:q", ":p+", ":p/:q");
        put_term(g);
        buffer_puts(&g->text, ". ");
    }
}

static void
put_group(generator *g, unsigned depth)
{
    buffer_puts(&g->text, "{ ");
    for (uint64_t parts = 1 + random_below(&g->seed, 3); parts; parts--)
        put_part(g, depth);
    buffer_puts(&g->text, "} ");
}

typedef struct {
    char items[MOST_FAILURES][FAILURE_BYTES];
    size_t count;
} failures;

static void
add_failure(failures *list, span focus, span value)
{
    assert_true(list->count < MOST_FAILURES);
    snprintf(list->items[list->count++], FAILURE_BYTES, "%.*s %.*s", (int)MIN(focus.size, 60),
             focus.data, (int)MIN(value.size, 60), value.data);
}

static void
fail_node_by_node(trivet_store *db, const char *sparql, failures *out)
{
    trivet_statement *statement = api_prepare(db, sparql);
    for (unsigned n = 0; n < NODES; n++) {
        char iri[32];
        snprintf(iri, sizeof iri, "http://e/n%u", n);
        trivet_term focus = {TRIVET_IRI, .text = span_of(iri)};
        trivet_result *result;
        const trivet_term *row;
        trivet_error failure;
        MUST(trivet_statement_bind(statement, "this", &focus, &err));
        MUST(trivet_query(db, statement, NULL, &result, &err));
        while (trivet_result_step(result, &row, &failure) == TRIVET_OK)
            add_failure(out, focus.text, row[1].kind ? row[1].text : focus.text);
        trivet_result_close(result);
    }
    trivet_statement_free(statement);
}

static void
fail_all_at_once(trivet_store *db, const char *sparql, trivet_mode mode, failures *out)
{
    buffer text = {0};
    buffer_printf(&text,
                  "PREFIX sh: <http://www.w3.org/ns/shacl#> :S sh:sparql [ sh:select '%s' ] ; "
                  "sh:targetNode :n0, :n1, :n2, :n3, :n4 .",
                  sparql);
    trivet_validate_options options = {.shapes = api_store(buffer_string(&text))};
    trivet_result *report;
    MUST(trivet_validate(db, &options, &(trivet_run_options){.mode = mode}, NULL, &report, &err));
    trivet_store_close(options.shapes);
    const trivet_term *row;
    trivet_error failure;
    while (trivet_result_step(report, &row, &failure) == TRIVET_OK) {
        if (span_equal(row[1].text, SPAN("http://www.w3.org/ns/shacl#focusNode"))) {
            text.size = 0;
            buffer_put_span(&text, row[2].text);
        }
        if (span_equal(row[1].text, SPAN("http://www.w3.org/ns/shacl#value")))
            add_failure(out, buffer_span(&text), row[2].text);
    }
    trivet_result_close(report);
    buffer_free(&text);
}

static int
failure_order(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool
are_the_same(failures *a, failures *b)
{
    qsort(a->items, a->count, FAILURE_BYTES, failure_order);
    qsort(b->items, b->count, FAILURE_BYTES, failure_order);
    for (size_t i = 0; i < a->count && a->count == b->count; i++)
        if (strcmp(a->items[i], b->items[i]) != 0)
            return false;
    return a->count == b->count;
}

static void
all_nodes_at_once_fail_as_each_alone(void **state)
{
    (void)state;
    static failures wanted, got;
    size_t failing_queries = 0;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        generator g = {.seed = seed};
        /* The last focus node is not in the data. */
        for (unsigned i = 0; i < 7; i++)
            buffer_printf(&g.text, ":n%u :%c :n%u . ", (unsigned)random_below(&g.seed, NODES - 1),
                          i % 2 ? 'q' : 'p', (unsigned)random_below(&g.seed, NODES - 1));
        trivet_store *db = api_store(buffer_string(&g.text));
        g.text.size = 0;
        PUT_ONE_OF(&g, "SELECT", "SELECT DISTINCT");
        buffer_puts(&g.text, "$this ?value ");
        put_group(&g, 2);
        PUT_ONE_OF(&g, "", "", "", "ORDER BY ?value LIMIT 1", "GROUP BY $this ?value");
        wanted.count = got.count = 0;
        fail_node_by_node(db, buffer_string(&g.text), &wanted);
        fail_all_at_once(db, g.text.data, seed % 3 ? TRIVET_MODE_AUTO : TRIVET_MODE_NATIVE, &got);
        if (!are_the_same(&wanted, &got))
            fail_msg("seed %u: %zu results, not %zu, for %s", (unsigned)seed, got.count,
                     wanted.count, g.text.data);
        failing_queries += wanted.count > 0;
        trivet_store_close(db);
        buffer_free(&g.text);
    }
    assert_true(failing_queries > seeds / 3);
}

int
main(int argc, char **argv)
{
    if (argc > 1)
        seeds = strtoull(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(all_nodes_at_once_fail_as_each_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
