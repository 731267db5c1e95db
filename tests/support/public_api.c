#include "tests/support/public_api.h"

trivet_error api_error;

void
check_outcome(trivet_status got, trivet_status wanted, const char *words, int line)
{
    if (got != wanted || (*words && !strstr(api_error.message, words)))
        fail_msg("line %d: status %d, not %d; last message: %s", line, got, wanted,
                 api_error.message);
}

trivet_store *
api_store(const char *trig)
{
    trivet_store *store;
    buffer text = {0};
    buffer_printf(&text, "PREFIX : <http://e/> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> %s",
                  trig);
    trivet_input input = {.data = buffer_span(&text), .format = TRIVET_FORMAT_TRIG};
    assert_done(trivet_store_open(NULL, NULL, &store, &api_error));
    assert_done(trivet_load(store, &input, 1, NULL, NULL, &api_error));
    buffer_free(&text);
    return store;
}

trivet_statement *
api_prepare(trivet_store *store, const char *sparql)
{
    trivet_statement *statement;
    trivet_prepare_options options = {TRIVET_EXPECT_EITHER, .prefixes_from = store};
    assert_done(trivet_prepare(sparql, strlen(sparql), &options, &statement, &api_error));
    return statement;
}

trivet_result *
api_query(trivet_store *store, const char *sparql, const trivet_run_options *options)
{
    trivet_result *result;
    trivet_statement *statement = api_prepare(store, sparql);
    assert_done(trivet_query(store, statement, options, &result, &api_error));
    trivet_statement_free(statement);
    return result;
}

trivet_status
api_update(trivet_store *store, const char *sparql, const trivet_run_options *options)
{
    trivet_statement *statement = api_prepare(store, sparql);
    trivet_status status = trivet_update(store, statement, options, NULL, &api_error);
    trivet_statement_free(statement);
    return status;
}

trivet_status
api_read(trivet_result *result, trivet_write_options options, buffer *out)
{
    trivet_status status = trivet_result_set_format(result, &options, &api_error);
    for (size_t capacity = 1, size; status == TRIVET_OK; capacity = MIN(capacity * 3, 99991)) {
        char *room = buffer_room(out, capacity);
        assert_non_null(room);
        status = trivet_result_read(result, room, capacity, &size, &api_error);
        out->size += size;
    }
    trivet_result_close(result);
    assert_non_null(buffer_string(out));
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

void
assert_reads_as(trivet_result *result, trivet_format format, const char *wanted)
{
    buffer text = {0};
    assert_done(api_read(result, (trivet_write_options){.format = format}, &text));
    assert_string_equal(text.data, wanted);
    buffer_free(&text);
}
