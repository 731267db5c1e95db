/* What trivet_why_empty says, and how it corrects, for each cause and inside each construct. */
#include "tests/support/public_api.h"

#define DATA                                                                                       \
    ":ada a :Person ; :name 'Ada'@en ; :born '1815-12-10'^^xsd:date ; :knows :bob ; :pay 5.0 ."    \
    ":bob a :Person ; :name 'Bob'@en ; :lives :rome ; :zip '00118' ."                              \
    ":rome a :City ; :label 'Roma' ; :in :italy ; :motto '\\u001B[2Jab' ."                         \
    ":trip :stops (:rome :italy) ."                                                                \
    "<http://graphs/books> { :emma :title 'Emma' } <http://graphs/films> { :alien :year 1979 }"

typedef struct {
    const char *query, *cause, *says;
    const char *correction; /* NULL if none may be offered. */
} example;

static trivet_diagnosis *
diagnose(trivet_store *db, trivet_statement *statement, const trivet_run_options *options)
{
    trivet_diagnosis *d;
    trivet_error err;
    if (trivet_why_empty(db, statement, options, &d, &err) != TRIVET_OK)
        fail_msg("%s", err.message);
    trivet_statement_free(statement);
    return d;
}

static void
check(trivet_store *db, const example *examples, size_t count)
{
    FOR_EACH (e, examples, count) {
        trivet_diagnosis *d = diagnose(db, api_prepare(db, e->query), NULL);
        const trivet_finding *first = trivet_diagnosis_finding(d, 0);
        span correction = trivet_diagnosis_correction(d);
        if (!first || strcmp(first->cause, e->cause) != 0 || !strstr(first->message, e->says) ||
            !span_equal(correction, span_of(e->correction ? e->correction : "")))
            fail_msg("%s\n%s", e->query, trivet_diagnosis_report(d, NULL));
        trivet_diagnosis_free(d);
    }
}

#define EXAMPLES(name, ...)                                                                        \
    static void name(void **db)                                                                    \
    {                                                                                              \
        static const example examples[] = {__VA_ARGS__};                                           \
        check(*db, examples, COUNT_OF(examples));                                                  \
    }

/* clang-format off */

EXAMPLES(iris,
    {"ASK { ?s <https://e/name> ?n }", "iri", "https", "ASK { ?s <http://e/name> ?n }"},
    {"PREFIX e: <http://e#> ASK { ?s e:name ?n; e:born ?b }", "iri", "# or /",
     "PREFIX e: <http://e/> ASK { ?s e:name ?n; e:born ?b }"},
    {"ASK { ?s a :person } # :person", "iri", "letter case", "ASK { ?s a :Person } # :person"},
    {"ASK { ?a :knwos ?b . ?c :knwos ?d }", "iri", ":knows", "ASK { ?a :knows ?b . ?c :knows ?d }"},
    {"ASK { ?s rdfs:label ?l }", "iri", "another namespace", "ASK { ?s :label ?l }"},
    {"ASK { :adda (:knows|:lives)+ ?x }", "iri", ":ada", "ASK { :ada (:knows|:lives)+ ?x }"},
    {"ASK { ?s :i ?x }", "iri", ":i is not in the store. In its place", NULL},
    {"ASK { ?s :im ?x }", "iri", ":in", "ASK { ?s :in ?x }"},
    {"ASK { ?s a :Planet }", "iri", "In its place the data has :Person and :City", NULL},
    {"ASK { ?s a :City; :mayor ?m }", "iri", ":label", NULL})

EXAMPLES(literals,
    {"ASK { ?s :name 'Ada' }", "literal", "language tag", "ASK { ?s :name \"Ada\"@en }"},
    {"ASK { ?s :label 'Roma'@it }", "literal", "no tag", "ASK { ?s :label \"Roma\" }"},
    {"ASK { ?s :born '1815-12-10' }", "literal", "datatype",
     "ASK { ?s :born \"1815-12-10\"^^xsd:date }"},
    {"ASK { ?s :pay 5 }", "literal", "same value", "ASK { ?s :pay 5.0 }"},
    {"ASK { ?s :lives 'http://e/rome' }", "literal", "an IRI", "ASK { ?s :lives :rome }"},
    {"ASK { ?s :name ?n FILTER(?n IN ('Bob')) }", "literal", "@en",
     "ASK { ?s :name ?n FILTER(?n IN (\"Bob\"@en)) }"},
    {"ASK { ?s :name ?n FILTER(LANG(?n) = 'EN') }", "literal", "letter case",
     "ASK { ?s :name ?n FILTER(LANG(?n) = \"en\") }"},
    {"ASK { ?s :pay 6 }", "no-match", "5.0", NULL})

EXAMPLES(directions,
    {"ASK { :rome :lives ?p }", "backwards", "?p :lives :rome", "ASK { ?p :lives :rome }"},
    {"ASK { ?c a :City; :lives ?p }", "backwards", "?p :lives ?c", "ASK { ?c a :City; ^:lives ?p }"},
    {"ASK { :bob ^:lives/:in ?c }", "backwards", "round", "ASK { :bob :lives/:in ?c }"},
    {"ASK { ?p :pay ?s FILTER(?p > 1) }", "backwards", "?p is :ada, an IRI",
     "ASK { ?s :pay ?p FILTER(?p > 1) }"},
    {"ASK { :italy :in+ ?c }", "backwards", "round", "ASK { :italy ^:in+ ?c }"},
    {"ASK { :rome :lives|:knows ?p }", "backwards", "round", "ASK { :rome ^:lives|:knows ?p }"})

EXAMPLES(graphs,
    {"ASK{ ?s :title ?t }", "graph", "named graph <http://graphs/books>",
     "ASK{ GRAPH <http://graphs/books> { ?s :title ?t } }"},
    {"ASK { ?s :title ?t GRAPH ?g { ?f :year ?y } }", "graph", "default graph",
     "ASK { GRAPH <http://graphs/books> { ?s :title ?t } GRAPH ?g { ?f :year ?y } }"},
    {"ASK { GRAPH ?g { ?s :name ?n } }", "graph", "default graph", "ASK { { ?s :name ?n } }"},
    {"ASK { GRAPH <http://graphs/films> { ?s :title ?t } }", "graph", "books",
     "ASK { GRAPH <http://graphs/books> { ?s :title ?t } }"},
    {"ASK FROM <http://graphs/book> { ?s :title ?t }", "iri", "no graph",
     "ASK FROM <http://graphs/books> { ?s :title ?t }"},
    {"ASK FROM <http://graphs/books> { ?s :name ?n }", "graph", "FROM", "ASK { ?s :name ?n }"},
    {"ASK { ?s :title|:year ?g }", "graph", "named graphs",
     "ASK { GRAPH ?g2 { ?s :title|:year ?g } }"},
    {"DESCRIBE :emma", "graph", "books",
     "DESCRIBE :emma FROM <urn:x-arq:DefaultGraph> FROM <urn:x-arq:UnionGraph>"})

EXAMPLES(errors,
    {"ASK { ?s :born ?b FILTER(?b < '1900-01-01') }", "error", "xsd:date",
     "ASK { ?s :born ?b FILTER(?b < \"1900-01-01\"^^xsd:date) }"},
    {"ASK { ?s :born ?b FILTER(CONTAINS(?s, 'ad')) }", "error", "?s is :ada, an IRI",
     "ASK { ?s :born ?b FILTER(CONTAINS(STR(?s), 'ad')) }"},
    {"ASK { ?s :zip ?z FILTER(?z > 100) }", "error", "a string",
     "ASK { ?s :zip ?z FILTER(xsd:decimal(?z) > 100) }"},
    {"ASK { ?s :pay ?p BIND(?p / 0 AS ?q) FILTER(?q > 1) }", "error", "divides by zero", NULL},
    {"ASK { ?s :pay ?pay FILTER(?pya > 1) }", "unbound", "?pya",
     "ASK { ?s :pay ?pay FILTER(?pay > 1) }"},
    {"ASK { { SELECT ?s { ?s :pay ?pay } } FILTER(?pay > 1) }", "unbound", "sub-select", NULL},
    {"ASK { ?s :pay ?p FILTER(IF(?p < 0, ?none, ?p / 0)) }", "error", "divides by zero", NULL},
    {"ASK { ?s :pay ?p FILTER(IF(?p > 0, ?none, ?p / 0)) }", "unbound", "?none", NULL},
    {"ASK { ?s :zip ?z FILTER(SUBSTR(?z, '1') = '0') }", "error", "then integers", NULL},
    {"ASK { ?s :pay ?p FILTER(-?s) }", "error", "-?s needs numbers", NULL},
    {"ASK { ?s :born ?b FILTER(YEAR(?s)) }", "error", "needs a date", NULL},
    {"ASK { ?s :pay ?\u00E9 FILTER(?\u00E8 > 1) }", "unbound", "Nothing binds", NULL},
    {"ASK { ?s :knows ?o FILTER(?s < ?o) }", "error", "no order", NULL},
    {"ASK { ?s :name ?n FILTER('Ms ' + ?n = 'Ms Ada') }", "error", "without a language", NULL},
    {"ASK { ?s :born ?b FILTER(TIMEZONE(?b) = 1) }", "error", "not defined", NULL},
    {"ASK { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?n ?o "
     "FILTER(LANG(COALESCE(?b, ?e, ?h, ?k, ?n))) }", "error", "first million rows", NULL})

EXAMPLES(table_functions,
    {"ASK { (?s ?score) text:query 'Roma', 'Oslo' }", "no-match", "(?s ?score) text:query", NULL},
    {"ASK { ?s text:query 'emma' }", "graph", "books",
     "ASK { GRAPH <http://graphs/books> { ?s text:query 'emma' } }"},
    {"PREFIX w: <http://wikiba.se/ontology#> ASK { ?c a :City SERVICE w:label { "
     "<http://www.bigdata.com/rdf#serviceParam> w:language 'en' . ?c :label ?l } FILTER(BOUND(?l)) }",
     "no-match", "SERVICE w:label { ... ?c :label ?l } finds nothing", NULL},
    {"ASK { ?t :stops/list:member :nothing }", "iri", "has :rome and :italy", NULL},
    {"ASK { ?t :stops/list:member :itayl }", "iri", "", "ASK { ?t :stops/list:member :italy }"},
    {"ASK { ?t :stops/list:member :bob }", "no-match", "has :rome and :italy", NULL},
    {"ASK { ?t :stops ?l . ?l list:index (7 ?m) }", "no-match", "has 0 and 1", NULL},
    {"ASK { ?t :stops ?l . ?l list:member ?m . ?m :zip ?z }", "disjoint", ":rome and :italy", NULL},
    {"ASK { ?s text:query (:lable 'Roma') }", "iri", "", "ASK { ?s text:query (:label 'Roma') }"},
    {"ASK { (?s ?score) text:query (:label 'Oslo') . ?t :stops ?l . ?l list:member ?s }",
     "no-match", "(?s ?score) text:query (:label \"Oslo\") finds nothing.", NULL})

#define DEGREE(group) "ASK { SERVICE <urn:trivet:degree> { [] alg:degree ?d ; " group " } }"
#define EDGES(pattern) "alg:edgeFrom ?a ; alg:edgeTo ?b { " pattern " }"
#define PATH(from, via)                                                                            \
    "PREFIX sp: <urn:trivet:shortest-path:> ASK { VALUES ?to { :bob } "                            \
    "SERVICE <urn:trivet:shortest-path> { [] sp:from " from " ; sp:to ?to ; sp:via " via " } }"

EXAMPLES(services,
    {DEGREE("alg:via :knwos"), "iri", "The data has :knows", DEGREE("alg:via :knows")},
    {DEGREE("alg:via :orbits"), "iri", ":orbits is not in the store.", NULL},
    {DEGREE("alg:via :zip"), "no-match", "finds nothing", NULL},
    {DEGREE("alg:via :knows, :knwos } FILTER(?d > 5) {"), "filter", "?d is 1", NULL},
    {DEGREE(EDGES("?a :livs ?b")), "iri", "inside a SERVICE", DEGREE(EDGES("?a :lives ?b"))},
    {DEGREE(EDGES("?a :year ?b")), "graph", "films", DEGREE(EDGES("GRAPH <http://graphs/films> { ?a :year ?b }"))},
    {PATH(":ada", ":nows"), "iri", ":knows", PATH(":ada", ":knows")},
    {PATH(":adda", ":knows"), "iri", ":ada", PATH(":ada", ":knows")})

EXAMPLES(exclusions,
    {"ASK { ?s :pay ?p FILTER NOT EXISTS { ?s :name ?n } }", "negation", "every row", NULL},
    {"ASK { ?s :pay ?p MINUS { ?s :name ?n } }", "negation", "every row", NULL},
    {"ASK { ?s :pay ?p OPTIONAL { ?s :name ?n } FILTER(!BOUND(?n)) }", "filter", "Ada", NULL},
    {"ASK { ?s :pay ?p FILTER(?s != :ada) }", "filter", "?s is :ada", NULL})

EXAMPLES(correlated_groups,
    {"ASK { ?s :pay ?p LATERAL { BIND(?p + 1 AS ?q) FILTER(?q > 9) } }", "filter", "?q is 6", NULL},
    {"ASK { ?s :pay ?p FILTER EXISTS { BIND(?p + 1 AS ?q) FILTER(?q > 9) } }", "filter", "?q is 6",
     NULL},
    {"ASK { ?s :pay ?p LATERAL { { FILTER(?p > 9) } UNION { FILTER(?p < 0) } } }", "filter",
     "?p is 5", NULL})

EXAMPLES(no_mistake,
    {"ASK { ?s :born ?b . ?s :name ?n . ?s :label ?l }", "disjoint", ":rome", NULL},
    {"ASK { ?s :name ?n FILTER(STRLEN(?n) > 7) }", "filter", "STRLEN(?n) is 3", NULL},
    {"SELECT ?t { ?s a ?t } GROUP BY ?t HAVING(COUNT(*) > 9)", "filter",
     "COUNT(*) ranges from 1 to 2", NULL},
    {"ASK { ?s a :Person MINUS { ?s :name ?n } }", "negation", "every row", NULL},
    {"ASK { ?s a :City FILTER NOT EXISTS { ?z :name ?n } }", "negation", "no variable", NULL},
    {"SELECT * { ?s :name ?n } OFFSET 2", "slice", "OFFSET 2", "SELECT * { ?s :name ?n } "},
    {"CONSTRUCT { ?n :of ?s } { ?s :name ?n }", "template", "subject", NULL},
    {"ASK { ?s :name ?n SERVICE <x:s> { ?s :nmae ?m } }", "service", "No SERVICE", NULL},
    {"ASK { ?s :nmae ?n SERVICE <x:s> { ?s ?p ?o } }", "iri", ":name", NULL})

EXAMPLES(constructs,
    {"SELECT (COUNT(*) AS ?n) { ?s a :Cty }", "iri", "", "SELECT (COUNT(*) AS ?n) { ?s a :City }"},
    {"SELECT (COUNT(?l) AS ?n) { ?s a :City OPTIONAL { ?s :lable ?l } }", "iri", "OPTIONAL",
     "SELECT (COUNT(?l) AS ?n) { ?s a :City OPTIONAL { ?s :label ?l } }"},
    {"ASK { ?s a :Cty OPTIONAL { ?s :nothing ?x } }", "iri", ":Cty",
     "ASK { ?s a :City OPTIONAL { ?s :nothing ?x } }"},
    {"ASK { { ?s :nothing ?x } UNION { ?s a :Cty } }", "iri", "UNION",
     "ASK { { ?s :nothing ?x } UNION { ?s a :City } }"},
    {"ASK { { SELECT ?c { ?s :livs ?c } GROUP BY ?c LIMIT 1 } ?c :in ?x }", "iri", "",
     "ASK { { SELECT ?c { ?s :lives ?c } GROUP BY ?c LIMIT 1 } ?c :in ?x }"},
    {"ASK { ?c a :City FILTER EXISTS { ?c :lives ?p } }", "backwards", "",
     "ASK { ?c a :City FILTER EXISTS { ?p :lives ?c } }"},
    {"ASK { ?c a :City LATERAL { SELECT * { ?c :lives ?p } LIMIT 1 } }", "backwards", "",
     "ASK { ?c a :City LATERAL { SELECT * { ?p :lives ?c } LIMIT 1 } }"},
    {"ASK { VALUES ?s { :Ada } ?s :born ?b }", "iri", "", "ASK { VALUES ?s { :ada } ?s :born ?b }"},
    {"CONSTRUCT { ?s :p ?nmae } { ?s :name ?name }", "unbound", "template",
     "CONSTRUCT { ?s :p ?name } { ?s :name ?name }"},
    {"CONSTRUCT { ?s :p ?u } { ?s :pay ?p BIND(UCASE(?s) AS ?u) }", "error", "The BIND",
     "CONSTRUCT { ?s :p ?u } { ?s :pay ?p BIND(UCASE(STR(?s)) AS ?u) }"},
    {"CONSTRUCT WHERE { :rome :lives ?p }", "backwards", "", "CONSTRUCT WHERE { ?p :lives :rome }"},
    {"ASK { ?s :nme 'Ada' . :bob :knows ?s }", "iri", "",
     "ASK { ?s :name \"Ada\"@en . ?s :knows :bob }"})

/* clang-format on */

static void
an_empty_default_graph_is_replaced_by_all_the_others(void **unused)
{
    (void)unused;
    trivet_store *db = api_store(":g { :a :p :b }");
    check(db, &(example){"ASK{ ?s :p ?o }", "graph", "is empty", "ASK FROM :g { ?s :p ?o }"}, 1);
    check(db,
          &(example){"ASK { SERVICE <urn:trivet:degree> { [] alg:via :p } }", "graph", "is empty",
                     "ASK FROM :g { SERVICE <urn:trivet:degree> { [] alg:via :p } }"},
          1);
    check(db, &(example){"ASK { GRAPH :g { :c :p ?o } }", "iri", "In its place", NULL}, 1);
    trivet_store_close(db);
    db = api_store(":g { :a :p :b } :h { :b :q :c }");
    check(db,
          &(example){"ASK { ?s :p/:q ?o }", "graph", ":g",
                     "ASK FROM <urn:x-arq:UnionGraph> { ?s :p/:q ?o }"},
          1);
    trivet_store_close(db);
}

static void
a_query_with_an_answer_has_no_findings(void **db)
{
    static const char *const queries[] = {
        "ASK {}",
        "SELECT (COUNT(*) AS ?n) { ?s a :City }",
        "DESCRIBE :ada",
        "ASK { ?s a :Person OPTIONAL { ?s :pay ?p } FILTER(!BOUND(?p)) }",
        "ASK { GRAPH ?g { MINUS { ?s :title ?t } } FILTER(?g = <http://graphs/books>) }",
        "CONSTRUCT { ?s :p ?unbound . ?s :q 1 } { ?s a :City }"};
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        trivet_diagnosis *d = diagnose(*db, api_prepare(*db, queries[i]), NULL);
        assert_int_equal(trivet_diagnosis_verdict(d), TRIVET_HAS_ANSWER);
        assert_null(trivet_diagnosis_finding(d, 0));
        trivet_diagnosis_free(d);
    }
}

static void
a_finding_has_the_smallest_part_and_its_place(void **db)
{
    const char *query = "ASK {\n ?s a :Person; :name ?n .\n ?s :born ?b . ?s :lives ?c }";
    trivet_diagnosis *d = diagnose(*db, api_prepare(*db, query), NULL);
    const trivet_finding *first = trivet_diagnosis_finding(d, 0);
    assert_string_equal(first->part, "?s :born ?b\n?s :lives ?c");
    assert_int_equal(first->line, 3);
    assert_int_equal(first->column, 19);
    trivet_diagnosis_free(d);
}

static void
a_bound_variable_is_a_constant(void **db)
{
    trivet_error err;
    trivet_statement *statement = api_prepare(*db, "ASK { ?s :name ?n }");
    assert_int_equal(trivet_statement_bind_text(statement, "n", "'Ada'", NULL, &err), TRIVET_OK);
    trivet_diagnosis *d = diagnose(*db, statement, NULL);
    assert_non_null(strstr(trivet_diagnosis_finding(d, 0)->message, "\"Ada\"@en"));
    assert_null(trivet_diagnosis_correction(d).data);
    trivet_diagnosis_free(d);
}

static void
controls_stay_text(void **db)
{
    trivet_diagnosis *d =
        diagnose(*db, api_prepare(*db, "ASK {\t?s :motto '[2Jab' } # \x1b]0;title\a"), NULL);
    const char *report = trivet_diagnosis_report(d, NULL);
    assert_non_null(strstr(report, "ASK {\t?s :motto \"\\u001B[2Jab\" }"));
    assert_null(strpbrk(report, "\x1b\a"));
    trivet_diagnosis_free(d);
}

static void
limits_end_the_search(void **db)
{
    const char *query = "ASK { ?s :nmae ?n }";
    trivet_diagnosis *d =
        diagnose(*db, api_prepare(*db, query), &(trivet_run_options){.timeout = 1e-9});
    assert_int_equal(trivet_diagnosis_verdict(d), TRIVET_OUT_OF_TIME);
    trivet_diagnosis_free(d);

    trivet_error err;
    trivet_statement *statement = api_prepare(*db, query);
    trivet_run_options raised = {.interrupt = trivet_interrupt_new()}, small = {.memory = 4096};
    trivet_interrupt_raise(raised.interrupt);
    assert_int_equal(trivet_why_empty(*db, statement, &raised, &d, &err), TRIVET_CANCELLED);
    assert_int_equal(trivet_why_empty(*db, statement, &small, &d, &err), TRIVET_NO_MEMORY);
    trivet_interrupt_free(raised.interrupt);
    trivet_statement_free(statement);
}

static void
parts_past_the_limit_are_left_out(void **db)
{
    buffer query = {0};
    buffer_puts(&query, "ASK {");
    for (int i = 0; i < 70; i++)
        buffer_printf(&query, " :ada :born ?b%d .", i);
    buffer_puts(&query, " :ada :nothing ?x }");
    check(*db, &(example){buffer_string(&query), "no-match", "first 64", NULL}, 1);
    buffer_free(&query);
}

static int
open_store(void **db)
{
    *db = api_store(DATA);
    return 0;
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(iris),
        cmocka_unit_test(literals),
        cmocka_unit_test(directions),
        cmocka_unit_test(graphs),
        cmocka_unit_test(errors),
        cmocka_unit_test(table_functions),
        cmocka_unit_test(services),
        cmocka_unit_test(exclusions),
        cmocka_unit_test(correlated_groups),
        cmocka_unit_test(no_mistake),
        cmocka_unit_test(constructs),
        cmocka_unit_test(an_empty_default_graph_is_replaced_by_all_the_others),
        cmocka_unit_test(a_query_with_an_answer_has_no_findings),
        cmocka_unit_test(a_finding_has_the_smallest_part_and_its_place),
        cmocka_unit_test(a_bound_variable_is_a_constant),
        cmocka_unit_test(controls_stay_text),
        cmocka_unit_test(limits_end_the_search),
        cmocka_unit_test(parts_past_the_limit_are_left_out),
    };
    return cmocka_run_group_tests(tests, open_store, api_close_store);
}
