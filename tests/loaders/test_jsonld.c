/* The JSON-LD reader. Each text is also read a few bytes at a time, which defers its members. */
#include <stdio.h>

#include "rdf/jsonld/context.h"
#include "tests/loaders/checks.h"
#include "tests/support/transcript.h"

#define XSD(name) "^^<" XSD_NS name ">"
#define RDF(name) "<" RDF_NS name ">"

/* The tests write ' for ", and ` for '. */
static const char *
read_quoted(const char *text, size_t read_size, bool skip_errors)
{
    static buffer json;
    for (json.size = 0; *text; text++)
        buffer_put(&json, (char)(*text == '\'' ? '"' : *text == '`' ? '\'' : *text));
    trivet_input input = {
        .data = buffer_span(&json), .format = TRIVET_FORMAT_JSONLD, .base = "http://b/d/f"};
    static buffer out;
    out.size = 0;
    for (text = transcript_of(&input, &(reader_options){.read_size = read_size}, skip_errors);
         *text; text++)
        buffer_put(&out, (char)(*text == '"' ? '\'' : *text));
    return buffer_string(&out);
}

static void
assert_reads(const char *text, const char *wanted)
{
    for (size_t read_size = 0; read_size < 6; read_size++)
        assert_string_equal(read_quoted(text, read_size, false), wanted);
}

static void
assert_fails(const char *text, const char *part)
{
    for (size_t read_size = 0; read_size < 6; read_size++)
        assert_contains(read_quoted(text, read_size, false), part);
}

TEST(terms_and_iris_expand)
{
    assert_reads("{'@context': {'e': 'x:e/', '@vocab': 'x:v#', 'id': '@id', 'k': {'@id': 'e:k', "
                 "'@type': '@id'}}, 'id': '../s', '@type': 'T', 'k': 'e:o', 'e:p': 'x'}",
                 "@e: x:e/\n<http://b/s> " RDF("type") " <x:v#T>\n<http://b/s> <x:e/k> <x:e/o>\n"
                                                       "<http://b/s> <x:e/p> 'x'\n");
}

TEST(values_become_literals)
{
    static const char *const cases[][2] = {
        {"12345678901234567891", "'12345678901234567891'" XSD("integer")},
        {"-0.0", "'0'" XSD("integer")},
        {"2e3", "'2000'" XSD("integer")},
        {"0.1", "'1.0E-1'" XSD("double")},
        {"1e21", "'1.0E21'" XSD("double")},
        {"false", "'false'" XSD("boolean")},
        {"'\\ud83d\\ude00\\u0000'", "'\U0001F600\\u0000'"},
        {"{'@value': 'a', '@language': 'ar', '@direction': 'rtl'}", "'a'@ar--rtl"},
        {"{'@value': 'a', '@direction': 'rtl'}", "'a'"},
        {"{'@value': {'b': 1e-7, 'a': [10.0]}, '@type': '@json'}",
         "'{\\'a\\':[10],\\'b\\':1e-7}'^^" RDF("JSON")},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[200], wanted[200];
        snprintf(text, sizeof text, "{'@id': 'x:s', 'x:p': %s}", cases[i][0]);
        snprintf(wanted, sizeof wanted, "<x:s> <x:p> %s\n", cases[i][1]);
        assert_reads(text, wanted);
    }
}

TEST(the_context_and_the_name_may_follow_the_graph)
{
    assert_reads(
        "{'@graph': [{'@graph': [{'p': ['a', 'b'], '@id': 's'}], '@id': 'g'}, "
        "{'@id': 't', 'l': ['c']}], "
        "'@context': {'@base': 'x:/', 'p': 'x:p', 'l': {'@id': 'x:l', '@container': '@list'}}}",
        "<x:/s> <x:p> 'a' <x:/g>\n<x:/s> <x:p> 'b' <x:/g>\n<x:/t> <x:l> _:-0\n"
        "_:-0 " RDF("first") " 'c'\n_:-0 " RDF("rest") " " RDF("nil") "\n");
}

TEST(a_type_scope_ends_at_the_next_node)
{
    assert_reads("{'@context': {'@vocab': 'x:', 'T': {'@context': {'p': 'y:p'}}}, '@id': 'x:s', "
                 "'p': {'@id': 'x:o', 'p': 'a'}, '@type': 'T'}",
                 "<x:s> " RDF("type") " <x:T>\n<x:s> <y:p> <x:o>\n<x:o> <x:p> 'a'\n");
}

TEST(each_line_has_blank_nodes_of_its_own)
{
    assert_reads("{'@id': '_:a', 'x:p': {'@id': '_:a'}}\r\n\n{'@id': '_:a', 'x:p': 'b'}",
                 "_:d0_a <x:p> _:d0_a\n_:d1_a <x:p> 'b'\n");
}

TEST(the_scripts_of_a_page_are_one_document)
{
    assert_reads(
        "<!DOCTYPE html><base href=`/o/`><!-- <script type=application/ld+json>{ -->"
        "<SCRIPT a=`>` type='application/ld+json; x'>{'@id': '_:a', 'x:p': '</b>'}</SCRIPT>"
        "<script>{</script><script type=application/ld+json> </script>"
        "<script type=application/ld+json>[{'@id': 's', 'x:p': {'@id': '_:a'}}]</script>",
        "_:d0_a <x:p> '</b>'\n<http://b/o/s> <x:p> _:d0_a\n");
    assert_fails("<html>\né<script type=application/ld+json>{'@id': 1}</script>",
                 ":2:36: invalid @id");
    assert_fails("<html>\n<p>Not found", "an HTML page");
}

#define SCRIPT(json) "<script type=application/ld+json>" json "</script>"

TEST(a_script_that_is_only_a_graph_holds_the_default_graph)
{
    assert_reads("<html>" SCRIPT("{'@graph': [{'@id': 'x:a', 'x:p': 'a'}]}")
                     SCRIPT("{'@context': {}, '@graph': {'@id': 'x:b', 'x:p': 'b'}}"),
                 "<x:a> <x:p> 'a'\n<x:b> <x:p> 'b'\n");
}

TEST(scripts_are_found_as_templates_write_them)
{
    assert_reads("<html><script type='application/ld&#x2B;json'>{'x:p': 'a'}</script>" SCRIPT(
                     "\n//<![CDATA[\n{'x:p': 'b'}\n//]]>\n")
                     SCRIPT("/* <![CDATA[ */[{'x:p': 'c'}]/* ]]> */"),
                 "_:-0 <x:p> 'a'\n_:-1 <x:p> 'b'\n_:-2 <x:p> 'c'\n");
    assert_fails("<html>" SCRIPT("<![CDATA[\n {'@id': 1}]]>"), ":2:3: invalid @id");
}

TEST(a_malformed_script_spoils_no_other)
{
    const char *page =
        "<html>\n" SCRIPT("{'x:p': ['a'") "\n" SCRIPT("{'x:p': 'b'};") "\n" SCRIPT("{'x:p': 'c'}");
    assert_contains(read_quoted(page, 0, false), ":2:46: malformed JSON");
    assert_string_equal(read_quoted(page, 0, true), "?2:46\n?3:46\n_:-0 <x:p> 'c'\n");
}

TEST(errors_have_positions)
{
    assert_fails("{'@graph': [{'x:p': 1},\n {'x:p': 2,\n  '@id': 3}]}", ":3:3: invalid @id value");
    assert_fails("{'@graph': [{'x:p': 1},\n{'x:p': 2}], '@type': 3}", ":2:14: invalid type value");
    assert_fails("{'x:p': {'@list': [1, 2, 3, 4, 5,\n {'@value': []}]}}",
                 ":2:3: invalid value object");
    assert_fails("[{'x:p': 1}\n {'x:p': 2}]", ":2:2: malformed JSON: expected ','");
    assert_fails("// A note\n{'@id': 'x:s'}", "after a comment");
    assert_fails("[{'x:p': 1},]", ":1:13: malformed JSON");
    assert_fails("{'x:p': 1,\n}", ":2:1: malformed JSON: a comma may not come last");
    assert_fails("{'x:p': NaN}", ":1:9: malformed JSON: NaN and Infinity");
    assert_fails("{'x:p': `a`}", ":1:9: malformed JSON: strings need double quotes");
    assert_fails("{'x:p': [1, 2, 3, 4, 5, 6", "malformed JSON");
    assert_fails("{'x:p': 'a\\ud800b'}", ":1:11: this escape is half of a surrogate pair");
    assert_fails("{'x:p': 'a\xE9'}", ":1:11: this is not UTF-8");
    assert_fails("{'@context': {'a': 'b:c', 'b': 'a:d'}}", "cyclic IRI mapping");
    assert_fails("{'@context': 'x:c'}", "cannot load the context <x:c>");
}

TEST(skipping_loses_one_line_or_one_element)
{
    assert_string_equal(
        read_quoted("{'@id': 'x:a', 'x:p': 'a\n{'@id': 1}\n{'@id': 'x:b', 'x:p': 'b'}", 0, true),
        "?1:23\n?2:2\n<x:b> <x:p> 'b'\n");
    assert_string_equal(
        read_quoted("[\n{'x:p': 'a', '@id': 1},\n{'@id': 'x:b', 'x:p': 'b'}]", 0, true),
        "?2:14\n<x:b> <x:p> 'b'\n");
}

TEST(nesting_has_a_limit)
{
    assert_null(strchr(read_quoted(text_repeating("|{'x:p':|1|}", 1000), 0, false), '!'));
    assert_contains(read_quoted(text_repeating("|{'x:p':|1|}", 1001), 0, false),
                    "more than 1000 deep");
}

static trivet_status
fetch_large_context(const void *context, span url, const watch *w, buffer *text, buffer *location,
                    trivet_error *err)
{
    (void)context, (void)w, (void)err;
    buffer_put_span(location, url);
    buffer_puts(text, "{\"@context\": {\"p\": \"x:p\"");
    for (int i = 0; i < 2000; i++)
        buffer_printf(text, ", \"t%d\": \"x:t%d\"", i, i);
    buffer_puts(text, "}}");
    return TRIVET_OK;
}

static const jsonld_context *
applied(context_cache *cache, const jsonld_context *active, const char *text)
{
    arena nodes = {0};
    json_node *local;
    trivet_error err;
    assert_int_equal(json_parse(span_of(text), &nodes, &local, &err), TRIVET_OK);
    assert_int_equal(context_apply(cache, active, local, &active, &err), TRIVET_OK);
    arena_free(&nodes);
    return active;
}

TEST(large_contexts_are_not_processed_again)
{
    remote_contexts remote;
    remote_contexts_init(&remote, (context_fetcher){fetch_large_context, NULL}, NULL, NULL);
    context_cache cache = {.remote = &remote};
    const jsonld_context *active = applied(&cache, &jsonld_empty_context, "[\"x:a\", \"x:b\"]");
    assert_ptr_equal(applied(&cache, &jsonld_empty_context, "[\"x:a\", \"x:b\", {}]")->parent,
                     active);
    for (int depth = 0; depth < 20; depth++)
        active = applied(&cache, active, "\"x:a\"");
    assert_false(context_cache_is_full(&cache));
    cache.budget.limit = 2 * cache.budget.used;
    assert_true(context_cache_is_full(&cache));
    context_cache_clear(&cache);
    remote_contexts_free(&remote);
}

static trivet_status
count_quad(void *count, const term terms[QUAD_WIDTH], trivet_error *err)
{
    (void)terms, (void)err;
    ++*(size_t *)count;
    return TRIVET_OK;
}

TEST(large_documents_need_little_memory)
{
    static const char *const shapes[] = {
        "[|{\"x:p\": 1},|{}]",
        "|{\"x:p\": 1}\n|",
        "{\"@graph\":[{\"@graph\":[|{\"p\":1},|{}],\"@id\":\"x:g\"}],\"@context\":{\"p\":\"x:p\"}}",
        "{\"@included\": [|{\"x:p\": 1},|{}]}",
        "{\"x:p\": [|\"a\",|null], \"@id\": \"x:s\"}",
    };
    enum { TIMES = 100000 };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        budget small = {.limit = 256 << 10};
        trivet_input input = {.data = span_of(text_repeating(shapes[i], TIMES)),
                              .format = TRIVET_FORMAT_JSONLD};
        size_t count = 0;
        trivet_error err;
        assert_int_equal(reader_read(&input, &(reader_options){&small, .read_size = 1024},
                                     &(reader_sink){count_quad, .context = &count}, &err),
                         TRIVET_OK);
        assert_int_equal(count, TIMES);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(terms_and_iris_expand),
        cmocka_unit_test(values_become_literals),
        cmocka_unit_test(the_context_and_the_name_may_follow_the_graph),
        cmocka_unit_test(a_type_scope_ends_at_the_next_node),
        cmocka_unit_test(each_line_has_blank_nodes_of_its_own),
        cmocka_unit_test(the_scripts_of_a_page_are_one_document),
        cmocka_unit_test(a_script_that_is_only_a_graph_holds_the_default_graph),
        cmocka_unit_test(scripts_are_found_as_templates_write_them),
        cmocka_unit_test(a_malformed_script_spoils_no_other),
        cmocka_unit_test(errors_have_positions),
        cmocka_unit_test(skipping_loses_one_line_or_one_element),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(large_contexts_are_not_processed_again),
        cmocka_unit_test(large_documents_need_little_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
