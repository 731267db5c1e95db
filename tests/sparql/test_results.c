/* The query forms, dumps and formats, through trivet.h. */
#include "tests/support/grid.h"
#include "tests/support/public_api.h"

static void
assert_answer(const char *data, const char *query, trivet_format format, const char *wanted)
{
    trivet_store *db = api_store(data);
    assert_reads_as(api_query(db, query, NULL), format, wanted);
    trivet_store_close(db);
}

static void
assert_refused(const char *data, const char *query, trivet_format format, const char *words)
{
    trivet_store *db = api_store(data);
    buffer text = {0};
    MUST_FAIL(
        api_read(api_query(db, query, NULL), (trivet_write_options){format, 0, 0}, &text, &err),
        TRIVET_UNSUPPORTED, words);
    assert_null(strstr(text.data, "</sparql>"));
    assert_null(strstr(text.data, "</rdf:RDF>"));
    buffer_free(&text);
    trivet_store_close(db);
}

static trivet_result *
dump(trivet_store *db, trivet_dump_scope scope, const char *graph, trivet_run_options options)
{
    trivet_result *result;
    MUST(trivet_dump(db, scope, graph, &options, &result, &err));
    return result;
}

static void
assert_graph(const char *data, const char *query, const char *wanted_turtle)
{
    arena a = {0};
    grid got = {.arena = &a}, wanted = {.arena = &a};
    trivet_store *db = api_store(data), *other = api_store(wanted_turtle);
    trivet_statement *statement = api_prepare(db, query);
    MUST(grid_from_query(&got, db, statement, NULL, TRIVET_FORMAT_NTRIPLES, &err));
    MUST(grid_from_store(&wanted, other, &err));
    MUST(grid_compare(&got, &wanted, (grid_matching){0}, &err));

    size_t count = 0;
    trivet_error failure;
    trivet_result *result = api_query(db, query, NULL);
    for (const term *row; trivet_result_step(result, &row, &failure) == TRIVET_OK;)
        count++;
    assert_int_equal(count, wanted.count);
    trivet_result_close(result);
    trivet_statement_free(statement);
    trivet_store_close(db);
    trivet_store_close(other);
    arena_free(&a);
}

static void
solutions_in_each_format(void **state)
{
    (void)state;
    const char *query = "SELECT ?a ?b { VALUES (?a ?b) { (:x 'q\\\",\\n<'@en-US) (UNDEF 1.50) } }";
    assert_answer("", query, TRIVET_FORMAT_TSV,
                  "?a\t?b\n<http://e/x>\t\"q\\\",\\n<\"@en-US\n\t1.50\n");
    assert_answer("", query, TRIVET_FORMAT_CSV, "a,b\r\nhttp://e/x,\"q\"\",\n<\"\r\n,1.50\r\n");
    assert_answer("", query, TRIVET_FORMAT_JSON,
                  "{\"head\":{\"vars\":[\"a\",\"b\"]},\"results\":{\"bindings\":[\n"
                  "{\"a\":{\"type\":\"uri\",\"value\":\"http://e/x\"},"
                  "\"b\":{\"type\":\"literal\",\"value\":\"q\\\",\\n<\",\"xml:lang\":\"en-US\"}},\n"
                  "{\"b\":{\"type\":\"literal\",\"value\":\"1.50\",\"datatype\":\"" XSD_NS
                  "decimal\"}}\n]}}\n");
    assert_answer("", "SELECT * {}", TRIVET_FORMAT_JSON,
                  "{\"head\":{\"vars\":[]},\"results\":{\"bindings\":[\n{}\n]}}\n");
    assert_answer(":a :b :c .", "ASK { ?s ?p ?o }", TRIVET_FORMAT_TSV, "true\n");
    assert_answer("", "ASK { ?s ?p ?o }", TRIVET_FORMAT_JSON, "{\"head\":{},\"boolean\":false}\n");
}

static void
spreadsheet_cells_are_never_formulas(void **state)
{
    (void)state;
    assert_answer(
        "",
        "SELECT ?v { VALUES ?v { '=1+1' '+1' '-2' '@x' '\\tx' '\\rx' ' =x' '＝x' -2 -1.5e0 "
        "'-1+1'^^xsd:integer '-3'^^xsd:int 'a\"b' } }",
        TRIVET_FORMAT_SPREADSHEET,
        "\uFEFFv\r\n\"'=1+1\"\r\n\"'+1\"\r\n\"'-2\"\r\n\"'@x\"\r\n\"'\tx\"\r\n\"'\rx\"\r\n"
        "\"' =x\"\r\n\"'＝x\"\r\n-2\r\n-1.5e0\r\n\"'-1+1\"\r\n-3\r\n\"a\"\"b\"\r\n");
}

static void
assert_table(const char *query, unsigned width, const char *wanted)
{
    trivet_store *db = api_store("");
    buffer text = {0};
    trivet_write_options options = {TRIVET_FORMAT_TABLE, width, false};
    MUST(api_read(api_query(db, query, NULL), options, &text, &err));
    assert_string_equal(text.data, wanted);
    buffer_free(&text);
    trivet_store_close(db);
}

static void
tables_align_wrap_and_escape(void **state)
{
    (void)state;
    assert_table("PREFIX q: <http://q/> SELECT ?a ?n { VALUES (?a ?n) { ('日本語' 5) "
                 "('e\u0301\\u009B' 100) (q:x UNDEF) (:y -1) } }",
                 0,
                 "a         │   n\n"
                 "──────────┼────\n"
                 "\"日本語\"  │   5\n"
                 "\"e\u0301\\u009B\" │ 100\n"
                 "q:x       │\n"
                 ":y        │  -1\n"
                 "4 rows\n");
    assert_table("SELECT ('one two three four five' AS ?a) (1 AS ?n) {}", 18,
                 "a              │ n\n"
                 "───────────────┼──\n"
                 "\"one two       │ 1\n"
                 "three four     │\n"
                 "five\"          │\n"
                 "1 row\n");
    assert_table("SELECT ('0123456789' AS ?a) ('0123456789' AS ?b) {}", 20,
                 "──┼─────────────────\n"
                 "a │ \"0123456789\"\n"
                 "b │ \"0123456789\"\n"
                 "1 row\n");
    assert_table("SELECT ?none { ?s ?p ?o }", 80, "none\n────\n0 rows\n");
}

static void
what_a_format_cannot_carry_is_an_error(void **state)
{
    (void)state;
    const char *all = "CONSTRUCT WHERE { ?s ?p ?o }";
    assert_refused(":s :p '\\u0001' .", "SELECT * { ?s ?p ?o }", TRIVET_FORMAT_XML, "U+0001");
    assert_refused(":s :p '\\u0000' .", all, TRIVET_FORMAT_RDFXML, "U+0000");
    assert_refused(":s :123 :o .", all, TRIVET_FORMAT_RDFXML, "<http://e/123>");
    assert_refused(":s <" RDF_NS "li> :o .", all, TRIVET_FORMAT_RDFXML, "predicate");
    assert_refused("", "SELECT * {}", TRIVET_FORMAT_TURTLE, "CONSTRUCT");
}

static void
construct_gives_a_set_of_legal_triples(void **state)
{
    (void)state;
    const char *data = ":a :p :b, :c, 1 . :b :p :a, :b . :g { :a :p :b }";
    assert_graph(data, "CONSTRUCT { ?s :q :z } { ?s :p ?o }", ":a :q :z . :b :q :z .");
    assert_graph(data, "CONSTRUCT { ?s :p ?o . ?o :p ?s } { ?s :p ?o }",
                 ":a :p :b, :c, 1 . :b :p :a, :b . :c :p :a .");
    assert_graph(data, "CONSTRUCT { ?s :p ?o } { { ?s :p ?o } UNION { GRAPH ?g { ?s :p ?o } } }",
                 ":a :p :b, :c, 1 . :b :p :a, :b .");
    assert_graph(data, "CONSTRUCT { [] :q ?o, ?x } { :b :p ?o, ?x }",
                 "[] :q :a . [] :q :b . [] :q :a, :b . [] :q :a, :b .");
    assert_graph(data,
                 "CONSTRUCT { ?v :p :o . :s ?v :o . :s :p ?none } { VALUES ?v { :new 'new' } }",
                 ":new :p :o . :s :new :o .");
    assert_graph(data, "CONSTRUCT { :s :p ?v } { ?s :p ?o BIND(CONCAT('x', 'y') AS ?v) }",
                 ":s :p 'xy' .");
    assert_graph(data, "CONSTRUCT {} { ?s ?p ?o }", "");
}

static void
describe_follows_blank_nodes_only(void **state)
{
    (void)state;
    const char *data = ":a :p _:x, :b . _:x :q _:y . _:y :q _:x . :b :p 1, _:y . :g { :a :in :g }";
    assert_graph(data, "DESCRIBE :a :absent", ":a :p _:x, :b . _:x :q _:y . _:y :q _:x .");
    assert_graph(data, "DESCRIBE ?s ?o { ?s :p ?o }",
                 ":a :p _:x, :b . _:x :q _:y . _:y :q _:x . :b :p 1, _:y .");
    assert_graph(data, "DESCRIBE :a FROM :g", ":a :in :g .");
}

static void
dumps_keep_graphs_apart(void **state)
{
    (void)state;
    trivet_store *db = api_store(":a a :C . :g { :a :p 1, 2 . :b :p 3 } :h { :a :p 1 }");
    trivet_run_options plain = {0}, merged = {.union_default_graph = true};
    assert_reads_as(dump(db, TRIVET_DUMP_NAMED, "http://e/h", plain), TRIVET_FORMAT_NQUADS,
                    "<http://e/a> <http://e/p> \"1\"^^<" XSD_NS "integer> .\n");
    assert_reads_as(dump(db, TRIVET_DUMP_DEFAULT, NULL, plain), TRIVET_FORMAT_TURTLE,
                    "@prefix : <http://e/> .\n\n:a\n    a :C .\n");
    assert_reads_as(dump(db, TRIVET_DUMP_DEFAULT, NULL, merged), TRIVET_FORMAT_TURTLE,
                    "@prefix : <http://e/> .\n\n:a\n    a :C ;\n    :p 1,\n        2 .\n\n"
                    ":b\n    :p 3 .\n");
    assert_reads_as(dump(db, TRIVET_DUMP_ALL, NULL, plain), TRIVET_FORMAT_TRIG,
                    "@prefix : <http://e/> .\n\n:a\n    a :C .\n\n"
                    ":g {\n    :a\n        :p 1,\n            2 .\n\n    :b\n        :p 3 .\n}\n\n"
                    ":h {\n    :a\n        :p 1 .\n}\n");

    trivet_result *result = dump(db, TRIVET_DUMP_ALL, NULL, plain);
    trivet_write_options triples = {.format = TRIVET_FORMAT_NTRIPLES};
    MUST_FAIL(trivet_result_set_format(result, &triples, &err), TRIVET_UNSUPPORTED, "named graphs");
    trivet_result_close(result);
    MUST_FAIL(trivet_dump(db, TRIVET_DUMP_NAMED, "http://e/a", NULL, &result, &err),
              TRIVET_NOT_FOUND, "http://e/a");
    trivet_store_close(db);
}

static void
graphs_read_back_from_every_format(void **state)
{
    (void)state;
    trivet_store *db = api_store(
        ":s :p '', ' a\\r\\n<&>\\t\\\\\"', 'x'@en-US, 007, '1'^^xsd:boolean, ''^^:t, [ :p.1 :s ], "
        "'<b  >'^^<" RDF_NS
        "XMLLiteral>, <http://e/a?b=1&c=é>, <http://e/a.> . :t <urn:x:é> 1e0 .");
    trivet_statement *all = api_prepare(db, "CONSTRUCT WHERE { ?s ?p ?o }");
    for (trivet_format f = TRIVET_FORMAT_NTRIPLES; f <= TRIVET_FORMAT_RDFXML; f++) {
        arena a = {0};
        grid got = {.arena = &a}, wanted = {.arena = &a};
        MUST(grid_from_store(&wanted, db, &err));
        MUST(grid_from_query(&got, db, all, NULL, f, &err));
        MUST(grid_compare(&got, &wanted, (grid_matching){0}, &err));
        arena_free(&a);
    }
    trivet_statement_free(all);
    trivet_store_close(db);
}

static void
threads_write_the_same_document(void **state)
{
    (void)state;
    buffer data = {0};
    for (int i = 0; i < 24000; i++)
        buffer_printf(&data, ":g%d { :s%d :p%d '%0*d' }\n", i / 9000, i / 7, i % 3,
                      i > 15000 && i < 15300 ? 9000 : 40, i);
    trivet_store *db = api_store(buffer_string(&data));
    const trivet_format formats[] = {TRIVET_FORMAT_JSON, TRIVET_FORMAT_TRIG};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        buffer alone = {0}, together = {0};
        trivet_write_options options = {.format = formats[i]};
        trivet_run_options one = {.threads = 1}, three = {.threads = 3};
        MUST(api_read(dump(db, TRIVET_DUMP_ALL, NULL, one), options, &alone, &err));
        MUST(api_read(dump(db, TRIVET_DUMP_ALL, NULL, three), options, &together, &err));
        assert_true(alone.size > 3 << 20);
        assert_true(span_equal(buffer_span(&alone), buffer_span(&together)));
        buffer_free(&alone);
        buffer_free(&together);
    }
    buffer_free(&data);
    trivet_store_close(db);
}

static void
huge_literals_are_written_in_little_memory(void **state)
{
    (void)state;
    enum { LITERAL = 1 << 20, ROWS = 40 };
    buffer data = {0}, text = {0};
    buffer_printf(&data, ":s :text '%0*d' .", LITERAL, 0);
    for (int i = 0; i < ROWS; i++)
        buffer_printf(&data, ":s :n %d .", i);
    trivet_store *db = api_store(buffer_string(&data));
    trivet_run_options options = {.memory = 8 * LITERAL};
    MUST(api_read(api_query(db, "SELECT ?t { :s :text ?t ; :n ?n }", &options),
                  (trivet_write_options){.format = TRIVET_FORMAT_CSV}, &text, &err));
    assert_int_equal(text.size, 3 + ROWS * (LITERAL + 2));
    buffer_free(&data);
    buffer_free(&text);
    trivet_store_close(db);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(solutions_in_each_format),
        cmocka_unit_test(spreadsheet_cells_are_never_formulas),
        cmocka_unit_test(tables_align_wrap_and_escape),
        cmocka_unit_test(what_a_format_cannot_carry_is_an_error),
        cmocka_unit_test(construct_gives_a_set_of_legal_triples),
        cmocka_unit_test(describe_follows_blank_nodes_only),
        cmocka_unit_test(dumps_keep_graphs_apart),
        cmocka_unit_test(graphs_read_back_from_every_format),
        cmocka_unit_test(threads_write_the_same_document),
        cmocka_unit_test(huge_literals_are_written_in_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
