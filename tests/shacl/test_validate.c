/* trivet_validate as a program uses it: snapshots, limits and failures. */
#include "tests/support/failing_allocation.h"
#include "tests/support/public_api.h"

#define SH                                                                                         \
    "PREFIX sh: <http://www.w3.org/ns/shacl#> PREFIX rdfs: "                                       \
    "<http://www.w3.org/2000/01/rdf-schema#> "
#define NEEDS_NAME SH ":S sh:targetClass :C ; sh:property [ sh:path :name ; sh:minCount 1 ] ."

static trivet_validation
summary_of(trivet_store *db, trivet_store *shapes, const trivet_run_options *run)
{
    trivet_validation summary;
    MUST(trivet_validate(db, &(trivet_validate_options){.shapes = shapes}, run, &summary, NULL,
                         &err));
    return summary;
}

static void
a_transaction_can_be_validated_before_it_commits(void **state)
{
    (void)state;
    trivet_store *db = api_store(":a a :C ; :name 'A' ."), *shapes = api_store(NEEDS_NAME);
    trivet_run_options within = {0};
    MUST(trivet_txn_begin(db, NULL, &within.txn, &err));
    MUST(api_update(db, "INSERT DATA { :b a :C }", &within, &err));
    trivet_validation changed = summary_of(db, shapes, &within);
    assert_false(changed.conforms);
    assert_int_equal(changed.violations, 1);
    assert_int_equal(changed.focus_nodes, 2);
    assert_true(summary_of(db, shapes, NULL).conforms);
    trivet_txn_free(within.txn);
    trivet_store_close(shapes);
    trivet_store_close(db);
}

static void
the_report_keeps_its_snapshot(void **state)
{
    (void)state;
    trivet_store *db = api_store(NEEDS_NAME ":a a :C ; rdfs:label 'before' .");
    trivet_result *report;
    buffer text = {0};
    MUST(trivet_validate(db, NULL, NULL, NULL, &report, &err));
    MUST(api_update(db, "DELETE WHERE { :a ?p ?o }", NULL, &err));
    MUST(api_read(report, (trivet_write_options){.format = TRIVET_FORMAT_TABLE}, &text, &err));
    assert_non_null(strstr(text.data, ":a (before) │ :name │"));
    buffer_free(&text);
    trivet_store_close(db);
}

static trivet_store *
store_of_chain(unsigned links)
{
    buffer text = {0};
    for (unsigned i = 0; i < links; i++)
        buffer_printf(&text, ":n%u :next :n%u . ", i, i + 1);
    trivet_store *db = api_store(buffer_string(&text));
    buffer_free(&text);
    return db;
}

/* The last node fails, and so each of the others does. */
static void
a_long_chain_is_solved_in_little_memory_too(void **state)
{
    (void)state;
    enum { LINKS = 10000 };
    trivet_store *db = store_of_chain(LINKS);
    trivet_store *shapes =
        api_store(SH ":S sh:targetSubjectsOf :next ; "
                     "sh:property [ sh:path :next ; sh:minCount 1 ; sh:node :S ] .");
    assert_int_equal(summary_of(db, shapes, NULL).violations, LINKS);
    assert_int_equal(summary_of(db, shapes, &(trivet_run_options){.memory = 6 << 20}).violations,
                     LINKS);
    trivet_error failure;
    assert_int_equal(trivet_validate(db, &(trivet_validate_options){.shapes = shapes},
                                     &(trivet_run_options){.memory = 256 << 10}, NULL, NULL,
                                     &failure),
                     TRIVET_NO_MEMORY);
    trivet_store_close(shapes);
    trivet_store_close(db);
}

/* Two million pairs of a focus node and a value would take far more than the limit. */
static void
many_values_are_taken_in_slices(void **state)
{
    (void)state;
    enum { NODES = 2000 };
    trivet_store *db = store_of_chain(NODES - 1);
    trivet_store *shapes =
        api_store(SH ":S sh:targetSubjectsOf :next ; sh:node [ sh:property :P ] ;"
                     "  sh:property :P . :P sh:path [ sh:oneOrMorePath :next ] ;"
                     "  sh:nodeKind sh:IRI ; sh:maxCount 1500 .");
    assert_int_equal(summary_of(db, shapes, &(trivet_run_options){.memory = 16 << 20}).violations,
                     2 * (NODES - 1 - 1500));
    trivet_store_close(shapes);
    trivet_store_close(db);
}

/* Each node reaches all that come after it, and only the last has no :next. */
static void
recursion_along_a_long_path_does_not_list_each_nodes_values(void **state)
{
    (void)state;
    enum { LINKS = 4000 };
    trivet_store *db = store_of_chain(LINKS);
    trivet_store *shapes = api_store(
        SH ":S sh:targetSubjectsOf :next ; sh:node :All, :Some . _:later sh:oneOrMorePath :next ."
           ":All sh:property [ sh:path _:later ; sh:node :All ] ."
           ":Some sh:property [ sh:path _:later ; sh:qualifiedValueShape :Some ;"
           "                    sh:qualifiedMinCount 1 ] .");
    assert_int_equal(summary_of(db, shapes, &(trivet_run_options){.memory = 16 << 20}).violations,
                     LINKS);
    trivet_store_close(shapes);
    trivet_store_close(db);
}

/* Listing the subclasses would take more than the limit. */
static void
a_few_nodes_are_tested_without_listing_a_large_hierarchy(void **state)
{
    (void)state;
    buffer text = {0};
    buffer_puts(&text, SH ":a a :c7 . :b a :Thing . :c a :Other . ");
    for (unsigned i = 0; i < 100000; i++)
        buffer_printf(&text, ":c%u rdfs:subClassOf :Thing . ", i);
    trivet_store *db = api_store(buffer_string(&text));
    trivet_store *shapes = api_store(SH ":S sh:targetNode :a, :b, :c, :d ; sh:class :Thing .");
    assert_int_equal(summary_of(db, shapes, &(trivet_run_options){.memory = 2 << 20}).violations,
                     2);
    buffer_free(&text);
    trivet_store_close(shapes);
    trivet_store_close(db);
}

static trivet_status
read_report(trivet_store *db, trivet_store *shapes, trivet_interrupt *stop, trivet_format format,
            char *text, size_t capacity)
{
    trivet_validate_options options = {shapes, .lenient = true};
    trivet_run_options run = {.threads = 1, .interrupt = stop};
    trivet_result *report;
    trivet_error failure;
    size_t size = 0;
    TRY(trivet_validate(db, &options, &run, NULL, &report, &failure));
    trivet_status status =
        trivet_result_set_format(report, &(trivet_write_options){.format = format}, &failure);
    if (status == TRIVET_OK)
        status = trivet_result_read(report, text, capacity - 1, &size, &failure);
    text[size] = '\0';
    trivet_result_close(report);
    return status;
}

static void
a_failed_allocation_is_an_error_and_never_a_verdict(void **state)
{
    (void)state;
    static char wanted[1 << 18], got[1 << 18];
    trivet_store *db = api_store(SH ":a a :C ; rdfs:label 'A' ; :p :b, 1, 'x'@en, 'y'@en ; :q 0 . "
                                    ":b :p :a .");
    trivet_store *shapes = api_store(
        SH ":S sh:targetClass :C ; sh:closed true ; sh:minCount 1 ; :least 2 ; sh:property :P ;"
           "  sh:target [ sh:select 'SELECT ?this { ?this :q 0 }' ] ;"
           "  sh:sparql [ sh:message '{$this}' ; sh:select"
           "    'SELECT $this { GRAPH $shapesGraph { $currentShape :least ?n } $this :p [] }' ] ."
           ":P sh:path [ sh:alternativePath (:p :r) ] ; sh:class :C ; sh:pattern 'b' ; sh:in (1) ;"
           "  sh:uniqueLang true ; sh:lessThan :q ; sh:or (:S [ sh:datatype xsd:integer ]) ;"
           "  sh:qualifiedValueShape :S ; sh:qualifiedMinCount 1 ; sh:property :P ."
           ":Least a sh:ConstraintComponent ; sh:parameter [ sh:path :least ] ;"
           "  sh:validator [ sh:ask 'ASK { FILTER ($value >= $least) }' ] .");
    const trivet_format formats[] = {TRIVET_FORMAT_TABLE, TRIVET_FORMAT_NTRIPLES};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        assert_int_equal(read_report(db, shapes, NULL, formats[i], wanted, sizeof wanted),
                         TRIVET_DONE);
        assert_non_null(strstr(wanted, "Must satisfy :Least."));
        for (size_t successes = 0, left = SIZE_MAX; left > SIZE_MAX / 2; successes++) {
            fail_allocation_after(successes);
            trivet_status status = read_report(db, shapes, NULL, formats[i], got, sizeof got);
            left = stop_failing_allocations();
            if (status == TRIVET_NO_MEMORY)
                continue;
            assert_int_equal(status, TRIVET_DONE);
            assert_string_equal(got, wanted);
        }
    }
    trivet_interrupt *stop = trivet_interrupt_new();
    trivet_interrupt_raise(stop);
    assert_int_equal(read_report(db, shapes, stop, TRIVET_FORMAT_TABLE, got, sizeof got),
                     TRIVET_CANCELLED);
    trivet_interrupt_free(stop);
    trivet_store_close(shapes);
    trivet_store_close(db);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transaction_can_be_validated_before_it_commits),
        cmocka_unit_test(the_report_keeps_its_snapshot),
        cmocka_unit_test(a_long_chain_is_solved_in_little_memory_too),
        cmocka_unit_test(many_values_are_taken_in_slices),
        cmocka_unit_test(recursion_along_a_long_path_does_not_list_each_nodes_values),
        cmocka_unit_test(a_few_nodes_are_tested_without_listing_a_large_hierarchy),
        cmocka_unit_test(a_failed_allocation_is_an_error_and_never_a_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
