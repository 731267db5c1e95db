/* Tables, to Arrow and back. python/tests/ checks them against Arrow's own readers. */
#include "api/table/arrow.h"
#include "tests/support/failing_allocation.h"
#include "tests/support/public_api.h"

#define EVERY_TYPE                                                                                 \
    "SELECT * { VALUES (?int ?dec ?real ?bool ?date ?when ?span ?text ?mixed) { "                  \
    "(-1 1.25 1.5E0 true '1815-12-10'^^xsd:date '1969-12-31T23:59:59.5Z'^^xsd:dateTime "           \
    "'PT1S'^^xsd:dayTimeDuration 'a'@en--ltr <<( :a :b 'c' )>>) "                                  \
    "(UNDEF UNDEF UNDEF UNDEF UNDEF UNDEF UNDEF UNDEF UNDEF) "                                     \
    "(9223372036854775807 -0.5 'NaN'^^xsd:double false UNDEF UNDEF UNDEF '' 7) } }"

static trivet_status
take_table(trivet_store *db, trivet_statement *query, trivet_table **out, trivet_error *err)
{
    trivet_result *result;
    TRY(trivet_query(db, query, NULL, &result, err));
    trivet_status status = trivet_result_to_table(result, 0, out, err);
    trivet_result_close(result);
    return status;
}

/* Replaces the table by what comes back from Arrow. */
static trivet_status
pass_through_arrow(trivet_table **table, trivet_error *err)
{
    struct ArrowArrayStream stream;
    TRY(trivet_table_to_arrow(*table, &stream, err));
    trivet_table_free(*table);
    return trivet_table_from_arrow(&stream, (trivet_strings){0}, NULL, table, err);
}

static trivet_status
prepare_from_arrow(trivet_store *db, trivet_statement *query, trivet_statement **out,
                   trivet_error *err)
{
    static const char text[] = "SELECT * {}";
    trivet_table *table = NULL;
    trivet_status status = take_table(db, query, &table, err);
    if (status == TRIVET_OK)
        status = pass_through_arrow(&table, err);
    if (status == TRIVET_OK)
        status = trivet_prepare_with(db, text, strlen(text), NULL,
                                     &(trivet_statement_options){.values = table}, out, err);
    trivet_table_free(table);
    return status;
}

static void
every_type_comes_back_or_memory_is_missed(void **state)
{
    trivet_store *db = *state = api_store("");
    trivet_statement *query = api_prepare(db, EVERY_TYPE), *again = NULL;
    buffer wanted = {0};
    MUST(api_read(api_query(db, EVERY_TYPE, NULL), (trivet_write_options){0}, &wanted, &err));
    for (size_t successes = 0; !again; successes++) {
        trivet_error failure;
        fail_allocation_after(successes);
        trivet_status status = prepare_from_arrow(db, query, &again, &failure);
        stop_failing_allocations();
        if (status != TRIVET_OK)
            assert_non_null(strstr(failure.message, "out of memory"));
    }
    trivet_result *result;
    MUST(trivet_query(db, again, NULL, &result, &err));
    assert_reads_as(result, TRIVET_FORMAT_TSV, wanted.data);
    buffer_free(&wanted);
    trivet_statement_free(query);
    trivet_statement_free(again);
}

static void
a_table_in_a_file_outlives_its_store(void **state)
{
    (void)state;
    enum { SIDE = 300, FIRST_ROWS = 5 };
    buffer text = {0};
    buffer_puts(&text, "SELECT (?a * 1000 + ?b AS ?n) (CONCAT('n', STR(?n)) AS ?name) {");
    for (const char *variable = "ab"; *variable; variable++) {
        buffer_printf(&text, " VALUES ?%c {", *variable);
        for (int i = 0; i < SIDE; i++)
            buffer_printf(&text, " %d", i);
        buffer_puts(&text, " }");
    }
    buffer_puts(&text, " }");
    trivet_store *db = api_store("");
    trivet_result *result =
        api_query(db, buffer_string(&text), &(trivet_run_options){.memory = 4 << 20});
    trivet_table *first, *rest;
    MUST(trivet_result_to_table(result, FIRST_ROWS, &first, &err));
    MUST(trivet_result_to_table(result, 0, &rest, &err));
    trivet_result_close(result);
    trivet_store_close(db);

    MUST(pass_through_arrow(&rest, &err));
    size_t rows = trivet_table_rows(rest);
    assert_int_equal(trivet_table_rows(first), FIRST_ROWS);
    assert_int_equal(rows, SIDE * SIDE - FIRST_ROWS);
    trivet_term *cells;
    MUST_FAIL(trivet_table_read(rest, 1, rows, &cells, &err), TRIVET_INVALID, "has only");
    MUST(trivet_table_read(rest, 0, rows, &cells, &err));
    for (const trivet_term *row = cells; row < cells + 2 * rows; row += 2)
        assert_true(span_equal(row[0].text, (span){row[1].text.data + 1, row[1].text.size - 1}));
    trivet_term_free(cells);
    trivet_table_free(first);
    trivet_table_free(rest);
    buffer_free(&text);
}

static void
an_array_outlives_its_batch_and_its_stream(void **state)
{
    (void)state;
    trivet_term cell = {TRIVET_IRI, .text = SPAN("a:b")};
    trivet_table *table;
    struct ArrowArrayStream stream;
    struct ArrowArray batch;
    MUST(trivet_table_new((trivet_strings){(const char *[]){"x"}, 1}, &cell, 1, &table, &err));
    MUST(trivet_table_to_arrow(table, &stream, &err));
    trivet_table_free(table);
    assert_int_equal(stream.get_next(&stream, &batch), 0);
    stream.release(&stream);
    struct ArrowArray moved = *batch.children[0];
    batch.children[0]->release = NULL;
    batch.release(&batch);
    assert_memory_equal(moved.buffers[BUFFER_TEXT], "a:b", 3);
    moved.release(&moved);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(every_type_comes_back_or_memory_is_missed, api_close_store),
        cmocka_unit_test(a_table_in_a_file_outlives_its_store),
        cmocka_unit_test(an_array_outlives_its_batch_and_its_stream),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
