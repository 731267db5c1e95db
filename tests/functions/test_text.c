/* text:query and bif:contains on small examples, with the index and without. The expected answers
 * are model-written. */
#include "tests/functions/rows.h"

#define DATA                                                                                                                          \
    ":fox :title 'The quick brown fox' ; :note 'Jumps over the lazy dog, twice: dog!' . "                                             \
    ":dog :title 'A dog' . :cub :title 'Brown cub, quick cub' ; :age 3 ; :code 'dog'^^:type . "                                       \
    ":en :title 'Running horses'@en-GB . :plain :title 'Running horses' . "                                                           \
    ":fr :title \"L'Église des élèves\"@fr . :de :title 'Die Häuser der STRAẞE'@de . "                                          \
    ":el :title 'Αθήνας'@el . :pl :title 'Łódź, Ærø' . :nfd :title 'cafe\\u0301 ﬁn' . "                                  \
    ":ja :title '東京タワーへ行く'@ja . :zh :title '京东，北京'@zh . :th :title 'ภาษาไทยง่าย'@th " \
    ". "                                                                                                                              \
    ":ko :title '서울에서'@ko . :hi :title 'किताब' . :pi :title 'pi is 3.14, air_flow, a.b' . "                         \
    ":g1 { :a :title 'red apple' . :b :title 'red red wine' . :c :note 'red' } "                                                      \
    ":g2 { :a :title 'red apple' . :d :title 'a dark red rose' } "

static trivet_store *stores[2];

static int
open_stores(void **state)
{
    (void)state;
    buffer data = {0};
    buffer_puts(&data, DATA);
    buffer_puts(&data, ":athens :title 'アテネ' . :aden :title 'アデン' . :aden3 :title 'ｱﾃﾞﾝ' . "
                       ":aden2 :title 'アテ\\u3099ン' . :water :title 'जल' . :flag :title 'கொடி' . "
                       ":land :title '\\u095Bमीन' . :my :title 'мой', 'ёлка' . "
                       ":my2 :title 'мои\\u0306' . :mine :title 'мои' . ");
    for (int i = 0; i < 70; i++) /* Enough for both kinds of string to get a segment. */
        buffer_printf(&data, ":more :number 'n%d', 'n%d'@en . ", i, i);
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        stores[i] = api_store(buffer_string(&data));
    buffer_free(&data);
    MUST(trivet_store_create_index(stores[1], "text", NULL, &err));
    return 0;
}

static int
close_stores(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        trivet_store_close(stores[i]);
    return 0;
}

static void
check(const char *sparql, const char *wanted)
{
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        check_rows(&(void *){stores[i]}, sparql, wanted);
}

static void
check_fault(const char *sparql, trivet_status status, const char *cause)
{
    for (size_t i = 0; i < COUNT_OF(stores); i++)
        check_error(&(void *){stores[i]}, sparql, status, cause);
}

#define NAME "(STRAFTER(STR(?s), '/e/') AS ?name)"

/* Each row has a search string, and the names of the subjects that it finds. */
static void
check_searches(const char *before, const char *after, const char *const rows[][2], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        buffer sparql = {0};
        buffer_printf(&sparql, "SELECT DISTINCT " NAME " { %s '''%s ''' %s } ORDER BY ?name",
                      before, rows[i][0], after);
        check(buffer_string(&sparql), rows[i][1]);
        buffer_free(&sparql);
    }
}

static void
test_the_syntax_of_lucene(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"dog", "dog fox "},
        {"cub dog", "cub dog fox "},
        {"quick AND fox", "fox "},
        {"quick && dog", ""},
        {"fox OR cub AND dog", "fox "},
        {"(fox || cub) AND brown", "cub fox "},
        {"quick NOT fox", "cub "},
        {"quick AND NOT fox", "cub "},
        {"quick AND (NOT fox)", "cub "},
        {"quick AND (-fox -cub)", ""},
        {"+quick dog !cub", "fox "},
        {"quick and nothing", "cub fox "},
        {"\"quick brown\"", "fox "},
        {"\"quick fox\"", ""},
        {"\"quick fox\"~1", "fox "},
        {"\"fox brown\"~1", ""},
        {"\"fox brown\"~2", "fox "},
        {"\"dog dog\"~1", "fox "},
        {"\"fox fox\"~9", ""},
        {"\"quick bro*\"", "fox "},
        {"quick-brown", "fox "},
        {"qui*", "cub fox "},
        {"*az?", "fox "},
        {"d?g", "dog fox "},
        {"d\\\\?g", ""},
        {"qiuck~1", "cub fox "},
        {"qck~1", ""},
        {"qck~", "cub fox "},
        {"fox^3 & - cub", "cub fox "},
    };
    check_searches("?s text:query", "", rows, COUNT_OF(rows));
}

static void
test_the_syntax_of_virtuoso(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"quick fox", "fox "},
        {"'quick' and not 'fox'", "cub "},
        {"'brown fox' or \"a dog\"", "dog fox "},
        {"'jum*'", "fox "},
        {"fox NEAR quick", "fox "},
        {"fox NEAR 'the quick'", "fox "},
        {"fox NEAR 'quick the'", ""},
        {"'the brown' NEAR fox", ""},
        {"'quick cub' NEAR 'brown cub'", "cub "},
        {"'quick brown' NEAR 'brown fox'", ""},
        {"'lazy dog' NEAR dog NEAR jumps", "fox "},
        {"dog NEAR 'lazy dog'", "fox "},
        {"dog NEAR 'a dog'", ""},
        {"行く NEAR 東京", "ja "},
        {"fox | cub", "cub fox "},
        {"twice:dog", "fox "},
    };
    check_searches("?s ?p ?o . ?o bif:contains", "", rows, COUNT_OF(rows));
    check_searches("?s ?p ?o FILTER(bif:contains(?o, ", "))", rows, COUNT_OF(rows));
    check("SELECT (bif:contains('Les élèves'@fr, 'eleves') AS ?a) (bif:contains(1, 'x') AS ?b) {}",
          "true, ");
    check("PREFIX bif: <http://www.openlinksw.com/schemas/bif#> SELECT ?o "
          "{ GRAPH ?g { ?s :title ?o } ?o bif:contains 'red' OPTION (score ?n) } ORDER BY ?n ?g",
          "a dark red rose red apple red apple red red wine ");
    check_fault("ASK { ?o bif:contains 'red' OPTION (score ?n, score_limit 2) }", TRIVET_SYNTAX,
                "use a FILTER");
}

static void
test_words_in_many_languages(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"running", "en plain "},
        {"run", "en "},
        {"\"runs horse\"", "en "},
        {"runn*", "en plain "},
        {"eglise", "fr "},
        {"ÉLÈVE", "fr "},
        {"l’église", "fr "},
        {"haus", "de "},
        {"strasse", "de "},
        {"αθηνα", "el "},
        {"lodz AND aero", "pl "},
        {"café AND fin", "nfd "},
        {"東京", "ja "},
        {"京", "ja zh "},
        {"ﾀﾜｰ", "ja "},
        {"東京*", "ja "},
        {"京東", ""},
        {"ไทย", "th "},
        {"서울", "ko "},
        {"서?에", "ko "},
        {"किताब", "hi "},
        {"कताब", ""},
        {"3.14", "pi "},
        {"14", ""},
        {"flow", "pi "},
    };
    check_searches("?s text:query", "", rows, COUNT_OF(rows));
}

static void
test_a_mark_that_makes_another_letter_is_no_accent(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"アテ*", "athens "},
        {"アデ*", "aden aden2 aden3 "},
        {"ア?ン", "aden aden2 aden3 "},
        {"서우*", ""},
        {"서울*", "ko "},
        {"ज*", "water "},
        {"ज़*", "land "},
        {"?मीन", "land "},
        {"ज़मी*", "land "},
        {"कमीन~1", "land "},
        {"கெ*", ""},
        {"கொ*", "flag "},
        {"мои", "mine "},
        {"мои*", "mine "},
        {"МОЙ", "my my2 "},
        {"мо?", "mine my my2 "},
        {"елка", "my "},
    };
    check_searches("?s text:query", "", rows, COUNT_OF(rows));
    check("SELECT " NAME " { ?s :title ?o FILTER(CONTAINS(?o, 'アテ')) } ORDER BY ?s",
          "aden2 athens ");
    check("SELECT " NAME " { ?s :title ?o FILTER(STRSTARTS(?o, 'мои')) } ORDER BY ?s", "mine my2 ");
}

static void
test_a_bad_search_names_its_position(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"", "character 1: there is no word"},
        {"NOT dog", "character 1: there is no word"},
        {"élan AND", "character 9: expected a word"},
        {"a (b", "character 3: this parenthesis is never closed"},
        {"a b)", "character 4: this parenthesis closes nothing"},
        {"a \"b", "character 3: this quote is never closed"},
        {"a OR NOT b", "character 6: each side of OR"},
        {"title:dog", "character 6: there are no fields"},
        {"[a TO b]", "character 1: ranges"},
        {"a /d.g/", "character 3: regular expressions"},
        {"dog~3", "character 4: a fuzzy word allows"},
        {"do*~", "character 4: a word with wildcards"},
        {"dog^x", "character 5: only a number"},
        {"(a b)~2", "character 6: ~ can follow only"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char sparql[200];
        snprintf(sparql, sizeof sparql, "ASK { ?s :none ?o ; text:query '%s' }", rows[i][0]);
        check_fault(sparql, TRIVET_INVALID, rows[i][1]);
    }
    check_fault("ASK { VALUES ?q { 'a' '(' } ?s text:query ?q FILTER(?s = 1) }", TRIVET_INVALID,
                "character 1");
    check_fault("ASK { ?s :none ?o FILTER(bif:contains(?o, 'a and')) }", TRIVET_INVALID,
                "character 6");

    buffer sparql = {0};
    buffer_puts(&sparql, "ASK { ?s text:query '");
    for (int i = 0; i <= 1024; i++)
        buffer_puts(&sparql, "a ");
    buffer_puts(&sparql, "' }");
    check_fault(buffer_string(&sparql), TRIVET_LIMIT, "at most 1024 words");
    buffer_free(&sparql);
}

static void
test_the_arguments_of_jena(void **state)
{
    (void)state;
    check("SELECT " NAME " { ?s text:query (:title 'dog') }", "dog ");
    check("SELECT ?p { (:fox ?n ?o ?g ?p) text:query (:note :title :note 'the') } ORDER BY ?p",
          "http://e/note http://e/title ");
    check("SELECT " NAME " { ?s text:query (:none 'dog') }", "");
    check("SELECT " NAME " { ?s text:query ('horses' 'lang:en') }", "en ");
    check("SELECT " NAME " { ?s text:query 'horses'@en-gb }", "en ");
    check("SELECT " NAME " { ?s text:query ('horses' 5 'lang:none') }", "plain ");
    check("SELECT " NAME " { (?s ?n 'A dog') text:query 'dog' }", "dog ");
    check("SELECT ?q " NAME " { VALUES ?q { 'cub' 7 'lazy' } ?s text:query (?q 1) } ORDER BY ?q",
          "cub,cub lazy,fox ");
    check("SELECT " NAME " ?o { ?s :age 3 OPTIONAL { (?s ?n ?o) text:query 'fox' } }", "cub, ");
    check_fault("ASK { ?s text:query (?p 'dog') }", TRIVET_INVALID, "can be a variable");
    check_fault("ASK { ?s text:query ('dog' ?limit) }", TRIVET_INVALID, "can be a variable");
    check_fault("ASK { ?s text:query ('dog' :title) }", TRIVET_INVALID, "only IRIs of properties");
    check("SELECT " NAME " { ?s text:query ('dog' '01'^^xsd:int) }", "dog ");
    check_fault("ASK { ?s text:query (:title) }", TRIVET_INVALID, "write a search string");
    check_fault("ASK { ?s text:query ?q }", TRIVET_INVALID, "?q is an input");
    check_fault("ASK { () text:query 'dog' }", TRIVET_INVALID, "the results are");
}

static void
test_ranks_and_limits_count_only_the_dataset(void **state)
{
    (void)state;
    check("SELECT " NAME " { ?s text:query 'red' }", "");
    check("SELECT ?o FROM :g1 { (?s ?n ?o) text:query 'red' }", "red red red wine red apple ");
    check("SELECT ?o FROM :g1 { (?s ?n ?o) text:query (:title 'red' 1) }", "red red wine ");
    check("SELECT ?o FROM :g2 { (?s ?n ?o) text:query ('red' 1) }", "red apple ");
    check("SELECT ?o FROM :g2 { (?s ?n ?o) text:query 'red' } ORDER BY DESC(?n) LIMIT 1 OFFSET 1",
          "a dark red rose ");
    check("SELECT ?o FROM :g1 { (:a ?n ?o) text:query ('red' 2) }", "");
    check("SELECT ?o { GRAPH ?g { (?s ?n ?o) text:query ('red' 1) } } ORDER BY ?g",
          "red red apple ");
    check("SELECT ?o FROM :g1 FROM :g2 { (?s ?n ?o) text:query 'apple' }", "red apple ");
    check("SELECT ?g FROM :g1 FROM :g2 { (?s ?n ?o ?g) text:query 'apple' } ORDER BY ?g",
          "http://e/g1 http://e/g2 ");
    check("SELECT " NAME " { ?s text:query ('cub cab~1 fox^0.1' 1) }", "cub ");
    check("SELECT (DATATYPE(?n) AS ?t) { (?s ?n) text:query 'cub' }",
          "http://www.w3.org/2001/XMLSchema#float ");
}

static void
test_snippets_and_offsets(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"'quick brown -cub' 'highlight:'", "The ↦quick brown↤ fox "},
        {"'quick brown -cub' 'highlight: s:[ | e:] | jh:n'", "The [quick] [brown] fox "},
        {"'\"quick cub\"' 'highlight:s:*|e:*'", "\"Brown cub, *quick cub*\" "},
        {"'jumps twice' 'highlight:z:10|f:…'", "\"↦Jumps↤ over …dog, ↦twice↤: \" "},
        {"'twice AND dog' 'highlight:z:10|m:1'", "\"↦dog↤, ↦twice↤: ↦dog↤!\" "},
        {"'the AND quick AND brown AND fox' 'highlight:z:5|m:1'", "↦The quick↤  "},
        {"'東京' 'highlight:jh:n'", "↦東京↤タワーへ行く "},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        char sparql[200];
        snprintf(sparql, sizeof sparql, "SELECT ?o { (?s ?n ?o) text:query (%s) }", rows[i][0]);
        check(sparql, rows[i][1]);
    }
    check("SELECT ?at (SUBSTR(?o, 14, 6) AS ?word) { (?s ?n ?o ?g ?p ?at) text:query 'eglise "
          "élève' }",
          "\"[[3,6],[14,6]]\",élèves ");
    check_fault("ASK { ?s text:query ('dog' 'highlight:s:<b>') }", TRIVET_INVALID, "not markup");
    check_fault("ASK { ?s text:query ('dog' 'highlight:m:0') }", TRIVET_INVALID, "'m:0'");
}

static void
note_index(void *names, const char *name)
{
    buffer_puts(names, name);
}

static void
test_an_index_is_created_listed_and_dropped(void **state)
{
    (void)state;
    trivet_store *db = api_store("");
    buffer names = {0};
    MUST(trivet_store_create_index(db, "text", NULL, &err));
    MUST(trivet_store_create_index(db, "text", NULL, &err));
    MUST(trivet_store_each_index(db, note_index, &names, &err));
    MUST(trivet_store_drop_index(db, "text", NULL, &err));
    MUST(trivet_store_drop_index(db, "text", NULL, &err));
    MUST(trivet_store_each_index(db, note_index, &names, &err));
    assert_string_equal(buffer_string(&names), "text");
    MUST_FAIL(trivet_store_create_index(db, "words", NULL, &err), TRIVET_UNSUPPORTED, "text");
    buffer_free(&names);
    trivet_store_close(db);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_syntax_of_lucene),
        cmocka_unit_test(test_the_syntax_of_virtuoso),
        cmocka_unit_test(test_words_in_many_languages),
        cmocka_unit_test(test_a_mark_that_makes_another_letter_is_no_accent),
        cmocka_unit_test(test_a_bad_search_names_its_position),
        cmocka_unit_test(test_the_arguments_of_jena),
        cmocka_unit_test(test_ranks_and_limits_count_only_the_dataset),
        cmocka_unit_test(test_snippets_and_offsets),
        cmocka_unit_test(test_an_index_is_created_listed_and_dropped),
    };
    return cmocka_run_group_tests(tests, open_stores, close_stores);
}
