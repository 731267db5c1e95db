/* RDF 1.2 in each reader, wherever its buffers end. */
#include "rdf/triple_term.h"
#include "tests/loaders/checks.h"
#include "tests/support/transcript.h"

#define NT TRIVET_FORMAT_NTRIPLES
#define NQ TRIVET_FORMAT_NQUADS
#define TTL TRIVET_FORMAT_TURTLE
#define TRIG TRIVET_FORMAT_TRIG
#define XML TRIVET_FORMAT_RDFXML

#define SP "<x:s> <x:p> "
#define SPO SP "<x:o>"
#define TERM "<<( " SPO " )>>"
#define REIFIES " <" RDF_NS "reifies> "
#define KEPT SP "<x:k>\n"

#define ABOUT "<r:Description xmlns:r='" RDF_NS "' xmlns='x:' r:about='x:s'"
#define ABOUT_12 ABOUT " r:version='1.2' xmlns:i='" ITS_NS "'>"
#define END "</r:Description>"
#define NAMESPACES "@r: " RDF_NS "\n@i: " ITS_NS "\n"
#define TRIPLE(inside) "<p r:parseType='Triple'><r:Description r:about='x:s'>" inside END "</p>"

typedef struct {
    trivet_format format;
    const char *text, *expected;
} example;

static void
check(const example *examples, size_t count, bool skip_errors)
{
    FOR_EACH (e, examples, count) {
        trivet_input input = {.data = span_of(e->text), .format = e->format};
        for (size_t size = 0; size <= (e->format == XML ? 0 : input.data.size); size++) {
            const char *read =
                transcript_of(&input, &(reader_options){.read_size = size}, skip_errors);
            if (e->expected[0] == '!')
                assert_contains(read, e->expected + 1);
            else
                assert_string_equal(read, e->expected);
        }
    }
}

TEST(reads_valid_text)
{
    static const example examples[] = {
        {NQ,
         "VERSION \"1.2\"\n" SP "<<(<x:\\u0073><x:p><<(_:b<x:\\u0070>\"\\\"\"@AR--rtl)>>)>> <x:g>.",
         SP "<<( " SP "<<( _:b <x:p> \"\\\"\"@ar--rtl )>> )>> <x:g>\n"},
        {TTL, "@version '1.2'. version \"2\" " SP "<<(" SP "<<([] a '')>>)>>.",
         SP "<<( " SP "<<( _:-1 <" RDF_NS "type> \"\" )>> )>>\n"},
        {TTL, "<<" SPO ">> <x:q> <<" SPO "~_:r>>.",
         "_:-1" REIFIES TERM "\n_:r" REIFIES TERM "\n_:-1 <x:q> _:r\n"},
        {TRIG, "<x:g>{" SPO "~<x:r>{|<x:q>'a'@en--ltr|}{|<x:q><x:z>;|}~}",
         SPO " <x:g>\n<x:r>" REIFIES TERM
             " <x:g>\n<x:r> <x:q> \"a\"@en--ltr <x:g>\n_:-1" REIFIES TERM
             " <x:g>\n_:-1 <x:q> <x:z> <x:g>\n_:-2" REIFIES TERM " <x:g>\n"},
        {TTL, "PREFIX :<x:>:s :p :o~:r{|:q :z|}.",
         "@: x:\n" SPO "\n<x:r>" REIFIES TERM "\n<x:r> <x:q> <x:z>\n"},
        {XML, ABOUT_12 TRIPLE(TRIPLE("<p xml:lang='ar' i:dir='rtl'>a</p>")) END,
         NAMESPACES SP "<<( " SP "<<( " SP "\"a\"@ar--rtl )>> )>>\n"},
        {XML, ABOUT_12 "<p r:annotationNodeID='r' r:parseType='Collection'/>" END,
         NAMESPACES SP "<" RDF_NS "nil>\n_:r" REIFIES "<<( " SP "<" RDF_NS "nil> )>>\n"},
        {XML, ABOUT "><p r:parseType='Triple'>text</p>" END,
         "@r: " RDF_NS "\n" SP "\"text\"^^<" RDF_NS "XMLLiteral>\n"},
        {XML, ABOUT " xmlns:i='" ITS_NS "' i:dir='rtl'/>",
         NAMESPACES "<x:s> <" ITS_NS "dir> \"rtl\"\n"},
    };
    check(examples, COUNT_OF(examples), false);
    check(examples, COUNT_OF(examples), true);
}

TEST(says_why_text_is_bad)
{
    static const example examples[] = {
        {NT, "<< " SPO " >> <x:q> <x:z> .", "!:1:1: << s p o >> is the older RDF-star syntax"},
        {NT, TERM " <x:q> <x:z> .", "!:1:1: a triple term, <<( )>>, can only be an object"},
        {TTL, TERM " <x:q> <x:z> .", "!:1:1: a triple term, <<( )>>, can only be an object"},
        {TTL, SP "<<( " SP "<< " SPO " >> )>> .", "!:1:29: a reified triple"},
        {TTL, SP "<<( " SP "[ <x:p> 1 ] )>> .", "!expected ']'"},
        {TTL, SPO " {| |} .", "!:1:22: expected a predicate"},
        {NT, SP "\"a\"@en--LTR .", "!:1:19: a base direction is --ltr or --rtl"},
        {TTL, "@versoin '1.2' .", "!:1:1: expected @prefix, @base or @version"},
        {TTL, "VERSION 1.2", "!:1:9: expected a version in quotes"},
        {XML, ABOUT_12 TRIPLE("") END, "!needs exactly one triple"},
        {XML, ABOUT_12 TRIPLE("<p>a</p><p>b</p>") END, "!needs exactly one triple"},
        {XML, ABOUT_12 "<p i:dir='up'/>" END, "!its:dir is ltr or rtl"},
    };
    check(examples, COUNT_OF(examples), false);
}

TEST(a_skipped_error_leaves_no_triple_that_was_not_meant)
{
    static const example examples[] = {
        {TTL, SP "<<( <x:a b> <x:p> 1 )>>, <x:k> .", "?1:21\n" KEPT},
        {TTL, SP "<x:a b> {| <x:q> <x:z> |} .", "?1:17\n_:-1 <x:q> <x:z>\n"},
        {TTL, "PREFIX :<x:> :s :p :a~b, :k .", "@: x:\n?1:22\n" KEPT},
        {TTL, "<< " SP "'a 'b' >c' >> <x:q> 1 .\n" SP "<x:k> .", "?1:20\n" KEPT},
        {TRIG, "{ " SP "<x:k> {| junk 1 |} ; <x:q> <x:lost> . " SP "<x:k> }",
         KEPT "_:-1" REIFIES "<<( " SP "<x:k> )>>\n?1:24\n" KEPT},
        {XML, ABOUT_12 "<p r:parseType='Triple'/>\n<p r:resource='x:k'/>" END, "!\n" KEPT},
    };
    check(examples, COUNT_OF(examples), true);
}

TEST(nesting_has_a_limit)
{
    static const example shapes[] = {
        {NT, SP "|<<( " SP "|<x:o>| )>>|.", ""},
        {TTL, SP "|<<( " SP "|<x:o>| )>>|.", ""},
        {XML, ABOUT_12 "|<p r:parseType='Triple'><r:Description>|<p/>|" END "</p>|" END, ""}};
    FOR_EACH (e, shapes, COUNT_OF(shapes)) {
        const char *read = transcript_of_text(e->format, text_repeating(e->text, TRIPLE_MAX_DEPTH));
        assert_null(strchr(read, '!'));
        read = transcript_of_text(e->format, text_repeating(e->text, TRIPLE_MAX_DEPTH + 1));
        assert_contains(read, "triple terms are nested more than 64 deep");
    }
}

static void
record_note(void *out, const trivet_error *note)
{
    assert_int_equal(note->status, TRIVET_OK);
    buffer_printf(out, "%s:%d %s\n", note->source, (int)note->line, note->message);
}

TEST(text_that_may_be_rdf_star_gets_one_note)
{
    static const example examples[] = {
        {TTL, "\n<<" SPO ">> <x:q> 1, <<" SPO ">> .", "f:2 note: << s p o >> is read as RDF 1.2"},
        {TTL, "VERSION '1.2' <<" SPO ">> <x:q> 1 .", ""},
        {TTL, "<<" SPO "~>> <x:q> <<" SPO ">> .", ""},
        {XML, ABOUT ">" TRIPLE("<p/>") TRIPLE("<p/>") END, "f:1 note: rdf:parseType=\"Triple\""}};
    FOR_EACH (e, examples, COUNT_OF(examples)) {
        trivet_store *db;
        trivet_error err;
        trivet_load_progress totals;
        buffer notes = {0};
        trivet_input input = {"f", .data = span_of(e->text), .format = e->format};
        trivet_load_options options = {.on_skip = record_note, .context = &notes};
        assert_int_equal(trivet_store_open(NULL, NULL, &db, &err), TRIVET_OK);
        assert_int_equal(
            trivet_load(db, (trivet_input[]){input, input}, 2, &options, &totals, &err), TRIVET_OK);
        const char *text = buffer_string(&notes);
        assert_contains(text, e->expected);
        assert_int_equal(notes.size, *e->expected ? strcspn(text, "\n") + 1 : 0);
        assert_int_equal(totals.skipped, 0);
        buffer_free(&notes);
        trivet_store_close(db);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_valid_text),
        cmocka_unit_test(says_why_text_is_bad),
        cmocka_unit_test(a_skipped_error_leaves_no_triple_that_was_not_meant),
        cmocka_unit_test(nesting_has_a_limit),
        cmocka_unit_test(text_that_may_be_rdf_star_gets_one_note),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
