#include "tests/geo/geo_query.h"

#define OGC "http://www.opengis.net/"

const char *
geo_expand(const char *request, buffer *out)
{
    buffer_puts(out, "PREFIX : <http://e/> PREFIX geo: <" OGC "ont/geosparql#> "
                     "PREFIX geof: <" OGC "def/function/geosparql/> "
                     "PREFIX uom: <" OGC "def/uom/OGC/1.0/> PREFIX epsg: <" OGC "def/crs/EPSG/0/> "
                     "PREFIX wgs: <http://www.w3.org/2003/01/geo/wgs84_pos#> "
                     "PREFIX spatial: <http://jena.apache.org/spatial#> "
                     "PREFIX spatialF: <http://jena.apache.org/function/spatial#> "
                     "PREFIX xsd: <http://www.w3.org/2001/XMLSchema#> ");
    bool in_literal = false;
    for (const char *c = request; *c; c++) {
        if (*c == '`') {
            buffer_puts(out, in_literal ? "'^^geo:wktLiteral" : "'");
            in_literal = !in_literal;
        } else if (*c == '@' && in_literal) {
            size_t digits = strspn(c + 1, "0123456789");
            buffer_printf(out, "<" OGC "def/crs/EPSG/0/%.*s>", (int)digits, c + 1);
            c += digits;
        } else {
            buffer_put(out, *c);
        }
    }
    return buffer_string(out);
}

trivet_status
geo_query(trivet_store *db, const char *sparql, trivet_run_options options, buffer *out)
{
    buffer text = {0};
    trivet_statement *statement = api_prepare(db, geo_expand(sparql, &text));
    trivet_result *result;
    trivet_error err;
    text.size = out->size = 0;
    trivet_status status = trivet_query(db, statement, &options, &result, &err);
    if (status == TRIVET_OK)
        status = api_read(result, (trivet_write_options){.format = TRIVET_FORMAT_TSV}, &text, &err);
    buffer_puts(out, status == TRIVET_OK ? strchr(text.data, '\n') + 1 : err.message);
    assert_non_null(buffer_string(out));
    trivet_statement_free(statement);
    buffer_free(&text);
    return status;
}

void
geo_update(trivet_store *db, trivet_txn *within, const char *sparql)
{
    buffer text = {0};
    MUST(api_update(db, geo_expand(sparql, &text), &(trivet_run_options){.txn = within}, &err));
    buffer_free(&text);
}

void
geo_load(trivet_store *db, const char *trig)
{
    buffer text = {0};
    trivet_input input = {.data = span_of(geo_expand(trig, &text)), .format = TRIVET_FORMAT_TRIG};
    MUST(trivet_load(db, &input, 1, NULL, NULL, &err));
    buffer_free(&text);
}

long
geo_work_of(trivet_store *db, const char *sparql)
{
    buffer text = {0};
    trivet_result *result =
        api_query(db, geo_expand(sparql, &text), &(trivet_run_options){.profile = true});
    const trivet_term *row;
    trivet_error fault;
    trivet_status status;
    while ((status = trivet_result_step(result, &row, &fault)) == TRIVET_OK)
        continue;
    assert_int_equal(status, TRIVET_DONE);
    long work = api_profile_total(result, "steps") + api_profile_total(result, "comparisons");
    trivet_result_close(result);
    buffer_free(&text);
    return work;
}

void
geo_assert_rows(trivet_store *db, const char *sparql, const char *wanted)
{
    buffer got = {0};
    geo_query(db, sparql, (trivet_run_options){0}, &got);
    if (strcmp(got.data, wanted) != 0)
        fail_msg("%s\ngave %s", sparql, got.data);
    buffer_free(&got);
}
