/* The promises of trivet.h: lifetimes, transactions, binding, prefixes and limits. */
#include <unistd.h>

#include "rdf/term.h"
#include "tests/support/public_api.h"

static void
assert_tsv(trivet_store *db, const trivet_statement *statement, const char *wanted)
{
    trivet_result *result;
    MUST(trivet_query(db, statement, NULL, &result, &err));
    assert_reads_as(result, TRIVET_FORMAT_TSV, wanted);
}

static void
assert_holds(trivet_store *db, trivet_txn *within, const char *ask, bool wanted)
{
    assert_reads_as(api_query(db, ask, &(trivet_run_options){.txn = within}), TRIVET_FORMAT_TSV,
                    wanted ? "true\n" : "false\n");
}

static void
destructors_accept_null(void **state)
{
    (void)state;
    trivet_result_close(NULL);
    trivet_statement_free(NULL);
    trivet_txn_free(NULL);
    trivet_store_close(NULL);
    trivet_store_abandon(NULL);
    trivet_interrupt_free(NULL);
}

static void
formats_have_names_and_media_types(void **state)
{
    (void)state;
    for (trivet_format f = TRIVET_FORMAT_TABLE; f <= TRIVET_FORMAT_RDFXML; f++)
        assert_int_equal(trivet_format_from_name(trivet_format_name(f)), f);
    assert_int_equal(trivet_format_from_name("TTL"), TRIVET_FORMAT_TURTLE);
    assert_int_equal(trivet_format_from_name("yaml"), TRIVET_FORMAT_AUTO);
    assert_int_equal(trivet_format_from_media_type("Text/CSV; charset=utf-8"), TRIVET_FORMAT_CSV);
    assert_int_equal(trivet_format_from_media_type("image/png"), TRIVET_FORMAT_AUTO);
}

static void
stepping_gives_terms_and_keeps_its_snapshot(void **state)
{
    (void)state;
    trivet_store *db = api_store(":a :p 'x\\u0000y'@en-US .");
    trivet_result *result = api_query(db, "SELECT ?s ?o ?none { ?s :p ?o }", NULL);
    MUST(api_update(db, "CLEAR ALL", NULL, &err));
    assert_int_equal(trivet_result_columns(result), 3);
    assert_string_equal(trivet_result_column_name(result, 1), "o");

    const term *row, subject = term_iri(SPAN("http://e/a"));
    MUST(trivet_result_step(result, &row, &err));
    assert_true(term_equal(&row[0], &subject));
    assert_true(span_equal(row[1].text, SPAN("x\0y")) &&
                span_equal(row[1].language, SPAN("en-US")));
    assert_int_equal(row[2].kind, TRIVET_UNBOUND);
    char byte;
    size_t size;
    MUST_FAIL(trivet_result_read(result, &byte, 1, &size, &err), TRIVET_INVALID, "step");
    MUST_FAIL(trivet_result_step(result, &row, &err), TRIVET_DONE, "");
    MUST_FAIL(trivet_result_step(result, &row, &err), TRIVET_DONE, "");
    assert_int_equal(trivet_result_rows(result), 1);
    trivet_result_close(result);
    trivet_store_close(db);
}

static void
a_transaction_is_seen_whole_or_not_at_all(void **state)
{
    (void)state;
    trivet_store *db = api_store("");
    trivet_run_options in = {0};
    bool exists;
    for (int commits = 0; commits <= 1; commits++) {
        MUST(trivet_txn_begin(db, NULL, &in.txn, &err));
        MUST(api_update(db, "INSERT DATA { :a :p 1 }; CREATE GRAPH :g", &in, &err));
        assert_holds(db, in.txn, "ASK { :a :p 1 }", true);
        assert_holds(db, NULL, "ASK { :a :p 1 }", false);

        trivet_result *open = api_query(db, "ASK {}", &in);
        MUST_FAIL(api_update(db, "CLEAR ALL", &in, &err), TRIVET_INVALID, "still open");
        MUST_FAIL(trivet_txn_commit(in.txn, &err), TRIVET_INVALID, "still open");
        trivet_result_close(open);
        if (commits) {
            MUST(trivet_txn_commit(in.txn, &err));
            MUST_FAIL(api_update(db, "CLEAR ALL", &in, &err), TRIVET_INVALID, "committed");
        }
        trivet_txn_free(in.txn);
        assert_holds(db, NULL, "ASK { :a :p 1 }", commits);
        MUST(trivet_store_has_graph(db, NULL, "http://e/g", &exists, &err));
        assert_int_equal(exists, commits);
    }
    trivet_store_close(db);
}

static void
a_failed_write_dooms_its_transaction(void **state)
{
    (void)state;
    trivet_store *db = api_store("");
    trivet_run_options in = {0};
    MUST(trivet_txn_begin(db, NULL, &in.txn, &err));
    MUST_FAIL(api_update(db, "INSERT DATA { :a :p 1 }; DROP GRAPH :g", &in, &err), TRIVET_NOT_FOUND,
              "http://e/g");
    MUST_FAIL(trivet_txn_commit(in.txn, &err), TRIVET_INVALID, "failed");
    trivet_txn_free(in.txn);
    assert_holds(db, NULL, "ASK { ?s ?p ?o }", false);
    trivet_store_close(db);
}

static void
bound_terms_are_constants_and_never_syntax(void **state)
{
    (void)state;
    trivet_store *db = api_store(":a :name 'Ann' . :b :name 'Bo' . :c :name '\" } #' .");
    trivet_statement *select = api_prepare(db, "SELECT ?s ?n { ?s :name ?n } ORDER BY ?s");
    term name = {TRIVET_LITERAL, SPAN("\" } #"), SPAN(XSD_NS "string"), {0}};
    MUST(trivet_statement_bind(select, "n", &name, &err));
    trivet_result *earlier;
    MUST(trivet_query(db, select, NULL, &earlier, &err));
    MUST(trivet_statement_bind_text(select, "n", "'Bo'", NULL, &err));
    assert_tsv(db, select, "?s\t?n\n<http://e/b>\t\"Bo\"\n");
    MUST(trivet_statement_bind(select, "n", NULL, &err));
    MUST(trivet_statement_bind_text(select, "s", ":a", db, &err));
    assert_tsv(db, select, "?s\t?n\n<http://e/a>\t\"Ann\"\n");
    trivet_statement_free(select);
    assert_reads_as(earlier, TRIVET_FORMAT_CSV, "s,n\r\nhttp://e/c,\"\"\" } #\"\r\n");

    trivet_statement *update = api_prepare(db, "INSERT { ?s :age ?age } WHERE { ?s :name ?n }");
    trivet_changes changes;
    MUST(trivet_statement_bind_text(update, "n", "'Ann'", NULL, &err));
    MUST(trivet_statement_bind_text(update, "age", "42", NULL, &err));
    MUST(trivet_update(db, update, NULL, &changes, &err));
    assert_int_equal(changes.added, 1);
    assert_holds(db, NULL, "ASK { :a :age 42 }", true);
    trivet_statement_free(update);
    trivet_store_close(db);
}

static void
binding_reaches_every_form(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SELECT ?o { { SELECT ?o { ?s :p ?o } } }", "?o\n1\n"},
        {"SELECT ?o { ?x :p ?o FILTER(?x != ?s) }", "?o\n2\n"},
        {"SELECT ?o { VALUES ?s { :a :b } ?s :p ?o }", "?o\n1\n"},
        {"SELECT ?s (COUNT(*) AS ?n) { ?s :p ?o } GROUP BY ?s", "?s\t?n\n<http://e/a>\t1\n"},
        {"ASK { ?s :p 2 }", "false\n"},
        {"ASK { ?s :p ?o MINUS { ?s :p 1 } }", "false\n"},
        {"CONSTRUCT { ?s ?s ?o } { :b :p ?o }",
         "?subject\t?predicate\t?object\n<http://e/a>\t<http://e/a>\t2\n"},
        {"DESCRIBE ?s", "?subject\t?predicate\t?object\n<http://e/a>\t<http://e/p>\t1\n"},
    };
    trivet_store *db = api_store(":a :p 1 . :b :p 2 .");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trivet_statement *statement = api_prepare(db, cases[i][0]);
        MUST(trivet_statement_bind_text(statement, "s", ":a", db, &err));
        assert_tsv(db, statement, cases[i][1]);
        trivet_statement_free(statement);
    }
    trivet_store_close(db);
}

static void
binding_refuses_what_is_no_term(void **state)
{
    (void)state;
    trivet_store *db = api_store("[] :p 1 .");
    trivet_statement *s = api_prepare(db, "SELECT ?o { ?s :p ?o }");
    const term bad[] = {
        term_iri(SPAN("relative")),
        term_iri(SPAN("http://e/> . <")),
        term_literal(SPAN("\xFF"), SPAN("")),
        term_literal(SPAN("x"), SPAN("integer")),
        term_literal(SPAN("x"), SPAN(RDF_NS "langString")),
        term_language_string(SPAN("x"), SPAN("en us")),
        {TRIVET_LITERAL, SPAN("x"), SPAN(XSD_NS "int"), SPAN("en")},
        term_blank(SPAN("mine")),
    };
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        MUST_FAIL(trivet_statement_bind(s, "s", &bad[i], &err), TRIVET_INVALID, "");
    static const char *const texts[] = {"",   "Ann", "1, 2",
                                        "?x", "[]",  "1 } ; INSERT DATA { :a :b :c"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        MUST_FAIL(trivet_statement_bind_text(s, "s", texts[i], db, &err), TRIVET_INVALID,
                  "is not a term");
    MUST_FAIL(trivet_statement_bind_text(s, "x", "1", NULL, &err), TRIVET_INVALID, "?x");

    MUST(trivet_statement_bind_text(s, "s", "_:b0", NULL, &err));
    assert_tsv(db, s, "?o\n1\n");
    MUST(trivet_statement_bind_text(s, "s", "_:b999", NULL, &err));
    assert_tsv(db, s, "?o\n");
    trivet_statement_free(s);
    trivet_store_close(db);
}

static trivet_status
try_prepare(trivet_store *prefixes_from, const char *text, trivet_error *err)
{
    trivet_statement *statement;
    trivet_prepare_options options = {.prefixes_from = prefixes_from};
    trivet_status status = trivet_prepare(text, strlen(text), &options, &statement, err);
    trivet_statement_free(statement);
    return status;
}

static void
only_unambiguous_prefixes_may_go_undeclared(void **state)
{
    (void)state;
    trivet_store *db = api_store("PREFIX two: <http://one/> PREFIX owl: <http://owls/>");
    trivet_input more = {.data = SPAN("PREFIX two: <http://two/>"), .format = TRIVET_FORMAT_TURTLE};
    MUST(trivet_load(db, &more, 1, NULL, NULL, &err));
    MUST(try_prepare(db, "\uFEFFASK { :a rdf:type rdfs:Class }", &err));
    MUST(try_prepare(db, "PREFIX two: <http://two/> ASK { two:a ?p ?o }", &err));
    MUST_FAIL(try_prepare(db, "ASK { two:a ?p ?o }", &err), TRIVET_SYNTAX, "two");
    MUST_FAIL(try_prepare(db, "ASK { owl:a ?p ?o }", &err), TRIVET_SYNTAX, "owl");
    MUST_FAIL(try_prepare(NULL, "ASK { rdf:a ?p ?o }", &err), TRIVET_SYNTAX, "rdf");
    trivet_store_close(db);
}

static void
options_replace_the_dataset_and_are_not_kept(void **state)
{
    (void)state;
    trivet_store *db = api_store(":g { :a :p 1 } :h { :a :p 2 }");
    char name[] = "http://e/h";
    trivet_run_options options = {.default_graphs = {(const char *[]){name}, 1}};
    trivet_result *result = api_query(db, "SELECT ?o FROM :g { ?s ?p ?o }", &options);
    memset(name, 'x', sizeof name - 1);
    assert_reads_as(result, TRIVET_FORMAT_TSV, "?o\n2\n");
    trivet_store_close(db);
}

static void
a_slow_reader_uses_up_no_time_and_failures_stay(void **state)
{
    (void)state;
    trivet_store *db = api_store(":a :p 1 .");
    trivet_run_options options = {.timeout = 0.5, .interrupt = trivet_interrupt_new()};
    trivet_result *result = api_query(db, "ASK { ?s ?p ?o }", &options);
    usleep(550000);
    assert_reads_as(result, TRIVET_FORMAT_TSV, "true\n");

    const term *row;
    result = api_query(db, "SELECT * { ?s ?p ?o }", &options);
    trivet_interrupt_raise(options.interrupt);
    MUST_FAIL(trivet_result_step(result, &row, &err), TRIVET_CANCELLED, "cancelled");
    trivet_interrupt_clear(options.interrupt);
    MUST_FAIL(trivet_result_step(result, &row, &err), TRIVET_CANCELLED, "cancelled");
    trivet_result_close(result);
    trivet_interrupt_free(options.interrupt);
    trivet_store_close(db);
}

static atomic_long allocations_left;

static bool
fail_in_turn(void)
{
    return atomic_fetch_sub(&allocations_left, 1) == 0;
}

static trivet_status
write_whole(trivet_store *db, const trivet_statement *statement, trivet_format format, char *text,
            size_t capacity, trivet_error *err)
{
    trivet_result *result;
    size_t size = 0;
    TRY(trivet_query(db, statement, NULL, &result, err));
    trivet_status status =
        trivet_result_set_format(result, &(trivet_write_options){.format = format}, err);
    if (status == TRIVET_OK)
        status = trivet_result_read(result, text, capacity - 1, &size, err);
    text[size] = '\0';
    trivet_result_close(result);
    return status;
}

static void
any_allocation_may_fail(void **state)
{
    (void)state;
    static const char *const queries[] = {"CONSTRUCT { ?s :q [ :r ?o ], :z } { ?s :p ?o }",
                                          "DESCRIBE ?s { ?s :p 'x' }"};
    trivet_store *db = api_store(":a :p 'x', [ :p 2 ] .");
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        trivet_statement *statement = api_prepare(db, queries[i]);
        trivet_format format = i ? TRIVET_FORMAT_TABLE : TRIVET_FORMAT_TURTLE;
        char wanted[1024], got[1024];
        MUST_FAIL(write_whole(db, statement, format, wanted, sizeof wanted, &err), TRIVET_DONE, "");
        for (long n = 0; n == 0 || allocations_left < 0; n++) {
            trivet_error failure;
            allocations_left = n;
            memory_set_failure_hook(fail_in_turn);
            trivet_status status = write_whole(db, statement, format, got, sizeof got, &failure);
            memory_set_failure_hook(NULL);
            if (status == TRIVET_DONE)
                assert_string_equal(got, wanted);
            else
                assert_int_equal(status, TRIVET_NO_MEMORY);
        }
        trivet_statement_free(statement);
    }
    trivet_store_close(db);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(destructors_accept_null),
        cmocka_unit_test(formats_have_names_and_media_types),
        cmocka_unit_test(stepping_gives_terms_and_keeps_its_snapshot),
        cmocka_unit_test(a_transaction_is_seen_whole_or_not_at_all),
        cmocka_unit_test(a_failed_write_dooms_its_transaction),
        cmocka_unit_test(bound_terms_are_constants_and_never_syntax),
        cmocka_unit_test(binding_reaches_every_form),
        cmocka_unit_test(binding_refuses_what_is_no_term),
        cmocka_unit_test(only_unambiguous_prefixes_may_go_undeclared),
        cmocka_unit_test(options_replace_the_dataset_and_are_not_kept),
        cmocka_unit_test(a_slow_reader_uses_up_no_time_and_failures_stay),
        cmocka_unit_test(any_allocation_may_fail),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
