/* Content negotiation, with the headers that real clients send. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "http/accept.h"
#include "http/header.h"

#define BROWSER "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
#define RDFLIB "application/sparql-results+xml, application/rdf+xml"

static void
chooses_a_format(void **state)
{
    (void)state;
    static const struct {
        const char *accept, *parameters;
        payload_kind kind;
        trivet_format expected;
    } cases[] = {
        {"", "", PAYLOAD_ROWS, TRIVET_FORMAT_JSON},
        {"*/*", "", PAYLOAD_TRIPLES, TRIVET_FORMAT_TURTLE},
        {"*/*", "", PAYLOAD_QUADS, TRIVET_FORMAT_NQUADS},
        {"TEXT/CSV ; charset=utf-8", "", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {"text/*", "", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {"text/*, text/csv;q=0", "", PAYLOAD_ROWS, TRIVET_FORMAT_TSV},
        {"*/*, text/csv", "", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {"text/csv;q=0.5, application/xml;q=0.501", "", PAYLOAD_ROWS, TRIVET_FORMAT_XML},
        {"text/tab-separated-values, text/csv", "", PAYLOAD_ROWS, TRIVET_FORMAT_TSV},
        {"application/sparql-results+json;q=0, */*", "", PAYLOAD_ROWS, TRIVET_FORMAT_XML},
        {"text/csv;x=\"a,b;q=0\", text/plain;q=0.9", "", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {"text/html, image/gif, *; q=.2, */*; q=.2", "", PAYLOAD_ROWS, TRIVET_FORMAT_JSON},
        {"application/json", "", PAYLOAD_ROWS, TRIVET_FORMAT_JSON},
        {"application/turtle,text/n3", "", PAYLOAD_TRIPLES, TRIVET_FORMAT_TURTLE},
        {RDFLIB, "", PAYLOAD_ROWS, TRIVET_FORMAT_XML},
        {RDFLIB, "", PAYLOAD_TRIPLES, TRIVET_FORMAT_RDFXML},
        {"text/turtle", "", PAYLOAD_ROWS, TRIVET_FORMAT_AUTO},
        {"text/turtle", "", PAYLOAD_QUADS, TRIVET_FORMAT_AUTO},
        {"*/*;q=0.000", "", PAYLOAD_ROWS, TRIVET_FORMAT_AUTO},
        {"*/*", "format=csv", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {"*/*", "format=text/csv", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {"*/*", "format=xml", PAYLOAD_TRIPLES, TRIVET_FORMAT_RDFXML},
        {"*/*", "format=json", PAYLOAD_TRIPLES, TRIVET_FORMAT_TURTLE},
        {"*/*", "format=", PAYLOAD_ROWS, TRIVET_FORMAT_JSON},
        {"*/*", "format=spreadsheet", PAYLOAD_ROWS, TRIVET_FORMAT_SPREADSHEET},
        {"text/csv", "format=json", PAYLOAD_ROWS, TRIVET_FORMAT_CSV},
        {BROWSER, "format=json", PAYLOAD_ROWS, TRIVET_FORMAT_JSON},
        {BROWSER, "", PAYLOAD_ROWS, TRIVET_FORMAT_XML},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[64];
        form parameters = {0};
        trivet_error err;
        size_t size = (size_t)snprintf(text, sizeof text, "%s", cases[i].parameters);
        assert_int_equal(form_parse(&parameters, text, size, &err), TRIVET_OK);
        trivet_format chosen = accept_choose(span_of(cases[i].accept), &parameters, cases[i].kind);
        form_free(&parameters);
        if (chosen != cases[i].expected)
            fail_msg("%s with %s gave format %d", cases[i].accept, cases[i].parameters, chosen);
    }
}

static void
knows_when_gzip_is_wanted(void **state)
{
    (void)state;
    assert_true(accept_wants_gzip(SPAN("deflate, GZIP;q=0.1")));
    assert_false(accept_wants_gzip(SPAN("gzip;q=0, deflate")));
    assert_false(accept_wants_gzip(SPAN("identity")));
    assert_false(accept_wants_gzip(SPAN("")));
}

static void
reads_content_types(void **state)
{
    (void)state;
    assert_int_equal(accept_rdf_format(SPAN("Text/Turtle; charset=UTF-8")), TRIVET_FORMAT_TURTLE);
    assert_int_equal(accept_rdf_format(SPAN("application/trig")), TRIVET_FORMAT_TRIG);
    assert_int_equal(accept_rdf_format(SPAN("text/csv")), TRIVET_FORMAT_AUTO);
    assert_int_equal(accept_rdf_format(SPAN("*/*")), TRIVET_FORMAT_AUTO);
    assert_int_equal(accept_rdf_format(SPAN("")), TRIVET_FORMAT_AUTO);

    span type = SPAN("multipart/form-data; a=1; Boundary=\"x;y=z\"");
    assert_true(span_equal(header_parameter(type, "boundary"), SPAN("x;y=z")));
    assert_null(header_parameter(type, "y").data);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(chooses_a_format),
        cmocka_unit_test(knows_when_gzip_is_wanted),
        cmocka_unit_test(reads_content_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
