/* Request bodies: forms, and multipart uploads cut into pieces of every size. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#include "http/form.h"
#include "tests/http/split_parts.h"

static void
assert_field(const form *f, const char *name, span value)
{
    const form_field *field = form_find(f, name);
    assert_true(field && span_equal(field->value, value) && !field->value.data[value.size]);
}

static void
decodes_forms_as_users_type_them(void **state)
{
    (void)state;
    char text[] = "query=ASK{FILTER(?o=1)}\n&&a+b=c+%2B%2531&flag&nul=x%00y&twice=1&twice=2&"
                  "bad=%zz%4&%65nd=100%";
    form f = {0};
    trivet_error err;
    assert_int_equal(form_parse(&f, text, sizeof text - 1, &err), TRIVET_OK);
    assert_field(&f, "query", SPAN("ASK{FILTER(?o=1)}\n"));
    assert_field(&f, "a b", SPAN("c +%31"));
    assert_field(&f, "flag", SPAN(""));
    assert_field(&f, "nul", SPAN("x\0y"));
    assert_field(&f, "twice", SPAN("1"));
    assert_field(&f, "bad", SPAN("%zz%4"));
    assert_field(&f, "end", SPAN("100%"));
    assert_int_equal(form_count(&f, "twice"), 2);
    assert_null(form_find(&f, "QUERY"));
    form_free(&f);
}

static void
bounds_the_number_of_fields(void **state)
{
    (void)state;
    buffer text = {0};
    for (int i = 0; i <= FORM_MAX_FIELDS; i++)
        buffer_puts(&text, "a&");
    form f = {0};
    trivet_error err;
    assert_int_equal(form_parse(&f, text.data, text.size, &err), TRIVET_LIMIT);
    form_free(&f);
    buffer_free(&text);
}

static const char three_parts[] =
    "preamble\r\n--cut \r\n"
    "content-disposition: form-data; name=\"f\"; filename=\"a;b.ttl\"\r\n"
    "Content-Type: text/turtle; charset=utf-8\r\n\r\n"
    "one --cut\r\n--cu\r\n"
    "\r\n--cut\r\n\r\n"
    "\r\n--cut\r\nContent-Type: text/plain\r\n\r\nthree\r\n--cut--";

static void
splits_parts_however_they_arrive(void **state)
{
    (void)state;
    for (size_t step = 1; step < sizeof three_parts; step++) {
        buffer seen = {0};
        assert_int_equal(split_parts(span_of(three_parts), step, &seen), TRIVET_OK);
        assert_string_equal(buffer_string(&seen),
                            "[text/turtle|a;b.ttl]one --cut\r\n--cu\r\n[|][text/plain|]three");
        buffer_free(&seen);
    }
}

static void
refuses_a_body_cut_short_anywhere(void **state)
{
    (void)state;
    buffer seen = {0};
    for (size_t size = 0; size < strlen(three_parts); size++)
        assert_int_equal(split_parts((span){three_parts, size}, 7, &seen), TRIVET_INVALID);
    assert_int_equal(split_parts(SPAN("--cut\r\n\r\na\r\n--cutlery\r\n\r\nb\r\n--cut--"), 7, &seen),
                     TRIVET_INVALID);
    buffer_free(&seen);
}

static void
bounds_the_headers_of_a_part(void **state)
{
    (void)state;
    buffer body = {0}, seen = {0};
    buffer_printf(&body, "--cut\r\nX: %20000s", "");
    assert_int_equal(split_parts(buffer_span(&body), 1000, &seen), TRIVET_LIMIT);
    buffer_free(&body);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(decodes_forms_as_users_type_them),
        cmocka_unit_test(bounds_the_number_of_fields),
        cmocka_unit_test(splits_parts_however_they_arrive),
        cmocka_unit_test(refuses_a_body_cut_short_anywhere),
        cmocka_unit_test(bounds_the_headers_of_a_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
