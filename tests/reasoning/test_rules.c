/* The standard rules one by one, what a rule may not be, and the limits. */
#include "tests/support/public_api.h"

#define PREFIXES                                                                                   \
    "@prefix rdfs: <" RDFS_NS "> . @prefix owl: <" OWL_NS "> . @prefix rdf: <" RDF_NS "> . "

static trivet_status
set_rules(trivet_store *db, const char *rules, uint64_t max_conclusions, trivet_error *err)
{
    buffer text = {0};
    buffer_printf(&text, "PREFIX : <http://e/>\n%s", rules);
    trivet_rule_source source = {rules, .text.data = NULL};
    if (strchr(rules, '{'))
        source = (trivet_rule_source){"r.rq", buffer_span(&text)};
    trivet_status status = trivet_store_set_rules(db, &source, 1, max_conclusions, NULL, err);
    buffer_free(&text);
    return status;
}

static trivet_store *
store_with(const char *turtle, const char *rules)
{
    buffer text = {0};
    buffer_printf(&text, PREFIXES "%s", turtle);
    trivet_store *db = api_store(buffer_string(&text));
    buffer_free(&text);
    MUST(set_rules(db, rules, 0, &err));
    return db;
}

static bool
holds(trivet_store *db, const char *pattern)
{
    buffer text = {0};
    const trivet_term *row;
    buffer_printf(&text, "ASK { %s }", pattern);
    trivet_result *result = api_query(db, buffer_string(&text), NULL);
    MUST(trivet_result_step(result, &row, &err));
    bool answer = row->text.data[0] == 't';
    trivet_result_close(result);
    buffer_free(&text);
    return answer;
}

static uint64_t
count_conclusions(trivet_store *db)
{
    trivet_reasoning_stats stats;
    MUST(trivet_store_get_reasoning(db, &stats, &err));
    return stats.conclusions;
}

static void
owl_concludes_what_it_should_and_no_more(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {":a owl:sameAs :b . :c owl:sameAs :b . :a :p :a . :p owl:sameAs :q .",
         ":c :q :b . :b owl:sameAs :c", ":a owl:sameAs :p"},
        {":p a owl:FunctionalProperty . :a :p :b, :c, 1 . :d :p :e .", ":b owl:sameAs :c",
         "{ ?x owl:sameAs 1 } UNION { :e owl:sameAs ?x }"},
        {":p a owl:InverseFunctionalProperty . :a :p 1 . :b :p 1 . :c :p 2 .", ":a owl:sameAs :b",
         ":a owl:sameAs :c"},
        {":p a owl:SymmetricProperty ; owl:equivalentProperty :q . :a :q :b .", ":b :p :a ; :q :a",
         ":a :p :a"},
        {":p rdfs:subPropertyOf [ owl:inverseOf :q ] . :a :p :b .", ":b :q :a",
         "?s ?p ?o FILTER(!isIRI(?p))"},
        {":r owl:propertyChainAxiom (:p :q :p :q) . :a :p :b . :b :q :c . :c :p :d . :d :q :e .",
         ":a :r :e", "?s :r ?o FILTER(?s != :a || ?o != :e)"},
        {":r owl:propertyChainAxiom :l1 . :l1 rdf:first :p ; rdf:rest :l2 . :l2 rdf:first :p ; "
         "rdf:rest (:q) . "
         ":a :p :b . :b :p :c . :c :q :d .",
         ":a :r :d", ":b ?p :d"},
        {":r owl:propertyChainAxiom (:p) . :s owl:propertyChainAxiom (:p :p) . :a :p :b .",
         ":a :r :b", ":a :s :b"},
        {":C owl:hasKey (:p) . :a a :C ; :p 1 . :b a :C ; :p 1 . :c :p 1 .", ":a owl:sameAs :b",
         ":a owl:sameAs :c"},
        {":C owl:hasKey (:p :q :r :s :t) . :a a :C ; :p 1 ; :q 1 ; :r 1 ; :s 1 ; :t 1 . "
         ":b a :C ; :p 1 ; :q 1 ; :r 1 ; :s 1 ; :t 1 . :c a :C ; :p 1 ; :q 2 ; :r 1 ; :s 1 ; :t 1 "
         ".",
         ":a owl:sameAs :b", ":a ?p :c"},
        {":C owl:hasKey (:p :q :q :q :q :q :q :q) . :a a :C ; :p 1 ; :q 1 . "
         ":b a :C ; :p 1 ; :q 1 . :c a :C ; :p 2 ; :q 1 .",
         ":a owl:sameAs :b", ":a ?p :c"},
        {":C owl:hasKey [ rdf:first :p ; rdf:rest _:tail ] . :D owl:hasKey _:tail . "
         "_:tail rdf:first :q ; rdf:rest (:q :q :q :q :q) . "
         ":a a :C ; :p 1 ; :q 1 . :b a :C ; :p 1 ; :q 1 . :c a :C ; :p 2 ; :q 1 .",
         ":a owl:sameAs :b", ":a ?p :c"},
        {":C owl:intersectionOf (:X :Y :Z) . :a a :X, :Y, :Z . :b a :Y, :Z . :c a :C .",
         ":a a :C . :c a :Y", ":b a :C"},
        {":C owl:intersectionOf (:X) . :D owl:intersectionOf (:Y :X) . :a a :X .", ":a a :C",
         ":a a :D"},
        {":C owl:unionOf (:X :Y) . :a a :Y . :b a :C .", ":a a :C", ":b a :Y"},
        {":C owl:oneOf (:a :b) .", ":a a :C . :b a :C", "rdf:nil a :C"},
        {":R owl:onProperty :p ; owl:someValuesFrom :C . :S owl:onProperty :p ; owl:someValuesFrom "
         "owl:Thing . "
         ":a :p [ a :C ] . :b :p :c .",
         ":a a :R . :b a :S", ":b a :R"},
        {":R owl:onProperty :p ; owl:someValuesFrom xsd:string . :a :p 'x' . :b :p 1 . :q "
         "rdfs:range :T . "
         ":S owl:onProperty :q ; owl:someValuesFrom :T . :b :q 1 .",
         ":a a :R . :b a :S", ":b a :R"},
        {":R owl:onProperty :p ; owl:allValuesFrom :C . :a a :R ; :p :b . :c :p :d .", ":b a :C",
         ":d a :C"},
        {":R owl:onProperty :p ; owl:hasValue 7 . :a a :R . :b :p 7 . :c :p 8 .",
         ":a :p 7 . :b a :R", ":c a :R"},
        {":R owl:onProperty :p ; owl:maxCardinality 1 . :a a :R ; :p :b, :c .", ":b owl:sameAs :c",
         ":a owl:sameAs ?x"},
        {":R owl:onProperty :p ; owl:maxQualifiedCardinality 1 ; owl:onClass :C . :a a :R ; :p :b, "
         ":c, :d . :b a :C . :c a :C .",
         ":b owl:sameAs :c", ":b owl:sameAs :d"},
        {":p rdfs:subPropertyOf :q . :q rdfs:domain :C ; rdfs:range :C . :C rdfs:subClassOf :D .",
         ":p rdfs:domain :D ; rdfs:range :D", ":D rdfs:subClassOf :C"},
        {":R owl:onProperty :p ; owl:allValuesFrom :C . :S owl:onProperty :q ; owl:allValuesFrom "
         ":C . :p rdfs:subPropertyOf :q .",
         ":S rdfs:subClassOf :R", ":R rdfs:subClassOf :S"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trivet_store *db = store_with(cases[i][0], "owl-rl");
        if (!holds(db, cases[i][1]) || holds(db, cases[i][2]) ||
            holds(db, "?s ?p ?o FILTER(CONTAINS(STR(?p), 'aux'))"))
            fail_msg("%s", cases[i][0]);
        trivet_store_close(db);
    }
}

static void
a_deletion_takes_what_no_longer_follows_and_no_more(void **state)
{
    (void)state;
    /* The rules, the data, what is deleted, what then holds, and what does not. */
    static const char *const cases[][5] = {
        {"CONSTRUCT { ?x :q ?z } { ?x :p ?y . ?y :p ?z }", ":a :p :a . :b :p :b .", ":a :p :a",
         ":b :q :b", ":a ?p ?o"},
        {"CONSTRUCT { ?x :q ?z } { ?x :p ?y . ?y :p ?z }", ":a :p :b . :b :p :c . :c :p :c .",
         ":a :p :b . :b :p :c", ":c :q :c", ":a ?p ?o"},
        {"owl-rl", ":p a owl:SymmetricProperty . :a :p :b .", ":p a owl:SymmetricProperty",
         ":a :p :b", ":b :p :a"},
        {"rdfs", ":a a :C, :D . :C rdfs:subClassOf :D . :D rdfs:subClassOf :E .", ":a a :D",
         ":a a :D, :E", ":a a rdfs:Class"},
        {("CONSTRUCT { ?x a :C } { ?x :p [] } CONSTRUCT { :a a :C } { [] :q [] } "
          "CONSTRUCT { ?x a :D } { ?x a :C }"),
         ":a :p 1 . :b :q 1 .", ":a :p 1", ":a a :C, :D", ":a :p 1"},
        {"CONSTRUCT { ?x a :C } { { ?x :p [] } UNION { ?y :q [] } }", ":a :p 1 ; :r 1 . :b :q 1 .",
         ":a :p 1", ":a :r 1", "?x a :C"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trivet_store *db = store_with(cases[i][1], cases[i][0]);
        buffer update = {0};
        buffer_printf(&update, "DELETE DATA { %s }", cases[i][2]);
        MUST(api_update(db, buffer_string(&update), NULL, &err));
        if (!holds(db, cases[i][3]) || holds(db, cases[i][4]))
            fail_msg("%s, after %s", cases[i][1], update.data);
        buffer_free(&update);
        trivet_store_close(db);
    }
}

/* More conclusions than a kept plan may find before it gives up. */
static void
one_triple_may_have_many_conclusions(void **state)
{
    enum { MANY = 30000 };
    buffer text = {0};
    for (unsigned i = 0; i < MANY; i++)
        buffer_printf(&text, ":hub :q :n%u . :m%u :q :n%u . ", i, i, i);
    trivet_store *db = *state =
        store_with(buffer_string(&text), "CONSTRUCT { ?x :out ?z } { ?x :p ?y . ?y :q ?z }");
    buffer_free(&text);
    MUST(api_update(db, "INSERT DATA { :a :p :m0 }", NULL, &err));
    MUST(api_update(db, "INSERT DATA { :b :p :hub }", NULL, &err));
    assert_int_equal(count_conclusions(db), MANY + 1);
    MUST(api_update(db, "DELETE DATA { :b :p :hub }", NULL, &err));
    assert_int_equal(count_conclusions(db), 1);
}

static void
keep_note(void *context, const trivet_error *note)
{
    buffer_printf(context, "%s\n", note->message);
}

static void
assert_notes(trivet_store *db, const char *update, const char *wanted)
{
    buffer notes = {0};
    trivet_statement *statement = api_prepare(db, update);
    MUST(trivet_update_with(db, statement, NULL, keep_note, &notes, NULL, &err));
    if (*wanted ? !strstr(buffer_string(&notes), wanted) : notes.size > 0)
        fail_msg("%s: \"%s\" is not \"%s\"", update, buffer_string(&notes), wanted);
    trivet_statement_free(statement);
    buffer_free(&notes);
}

static void
a_contradiction_is_told_when_it_comes(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {":a owl:differentFrom :b .", ":b owl:sameAs :a", "eq-diff1"},
        {"[] a owl:AllDifferent ; owl:distinctMembers (:a :b :c) .", ":a owl:sameAs :c",
         "eq-diff2"},
        {":p a owl:FunctionalProperty . :a :p 1, 1.0 .", ":a :p 2", "prp-fp-literals"},
        {":a owl:differentFrom :b .", ":a owl:differentFrom :a", "eq-diff1"},
        {":all owl:members (:a :b :a) .", ":all a owl:AllDifferent", "eq-diff2"},
        {":p a owl:FunctionalProperty . :a :p 'NaN'^^<" XSD_NS "double> .", ":b :p 1, 2",
         "prp-fp-literals"},
        {":a a [ owl:onProperty :p ; owl:maxCardinality 1 ] ; :p 1, 1.0 .", ":a :p 2",
         "cls-maxc2-literals"},
        {":p a owl:IrreflexiveProperty . :a :p :b .", ":a :p :a", "prp-irp"},
        {":p a owl:AsymmetricProperty . :a :p :b .", ":b :p :a", "prp-asyp"},
        {":a :p :b ; :q :b .", ":p owl:propertyDisjointWith :q", "prp-pdw"},
        {"[] a owl:AllDisjointProperties ; owl:members (:p :q :r) . :a :p 1 .", ":a :r 1",
         "prp-adp"},
        {"[] owl:sourceIndividual :a ; owl:assertionProperty :p ; owl:targetValue 1 .", ":a :p 1",
         "prp-npa1"},
        {":C rdfs:subClassOf owl:Nothing .", ":a a :C", "cls-nothing2"},
        {":C owl:complementOf :D . :a a :C .", ":a a :D", "cls-com"},
        {":a a [ owl:onProperty :p ; owl:maxCardinality 0 ] .", ":a :p 1", "cls-maxc1"},
        {":a a [ owl:onProperty :p ; owl:maxQualifiedCardinality 0 ; owl:onClass :C ] ; :p :b .",
         ":b a :C", "cls-maxqc1"},
        {"[] a owl:AllDisjointClasses ; owl:members (:C :D :E) . :a a :C .", ":a a :E", "cax-adc"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        trivet_store *db = store_with(cases[i][0], "owl-rl");
        trivet_proof *proof;
        MUST(trivet_contradictions(db, 1, NULL, &proof, NULL, &err));
        assert_null(trivet_proof_get_step(proof, 0));
        trivet_proof_free(proof);
        buffer update = {0};
        buffer_printf(&update, "INSERT DATA { %s }", cases[i][1]);
        assert_notes(db, buffer_string(&update), cases[i][2]);
        assert_notes(db, "INSERT DATA { :other :thing 1 }", "");
        buffer_free(&update);
        trivet_store_close(db);
    }
}

static void
a_deletion_that_leaves_a_conclusion_is_told(void **state)
{
    trivet_store *db = *state =
        store_with(":C rdfs:subClassOf :D . :a a :C, :D . :b a :C . :c a :C . :d a :C .", "rdfs");
    assert_notes(db, "DELETE DATA { :a a :D }",
                 ":a a :D is inferred, so it stays: it follows by rdfs9 from :C rdfs:subClassOf :D "
                 ". :a a :C\n");
    assert_notes(db, "DELETE WHERE { ?x a :D }", "and 1 more");
    assert_notes(db, "DELETE WHERE { :a ?p ?o }", "");
    assert_false(holds(db, ":a ?p ?o"));

    MUST(set_rules(db, "ASK { ?x a :C MINUS { ?x a :C ; :id [] } FILTER(?x = :e) }", 0, &err));
    assert_notes(db, "INSERT DATA { :e a :C ; :id 1 }", "");
    assert_notes(db, "DELETE DATA { :e :id 1 }", "a contradiction, by r.rq:2");
}

static void
a_request_and_a_transaction_see_their_own_conclusions(void **state)
{
    trivet_store *db = *state = store_with(":C rdfs:subClassOf :D .", "rdfs");
    MUST(api_update(db, "INSERT DATA { :a a :C } ; INSERT { ?x :seen true } WHERE { ?x a :D }",
                    NULL, &err));
    assert_true(holds(db, ":a :seen true"));

    trivet_run_options within = {0};
    MUST(trivet_txn_begin(db, NULL, &within.txn, &err));
    MUST(trivet_store_set_rules(
        db, &(trivet_rule_source){"r", SPAN("CONSTRUCT { ?o <x:of> ?s } { ?s a ?o }")}, 1, 0,
        &within, &err));
    MUST(api_update(db, "INSERT DATA { :b a :C }", &within, &err));
    assert_reads_as(api_query(db, "SELECT (COUNT(*) AS ?n) { :C <x:of> ?s }", &within),
                    TRIVET_FORMAT_CSV, "n\r\n2\r\n");
    trivet_txn_free(within.txn);
    MUST(api_update(db, "INSERT DATA { :c a :C }", NULL, &err));
    assert_true(holds(db, ":c a :D MINUS { :b a ?any } FILTER NOT EXISTS { ?s <x:of> ?o }"));
}

static void
a_negation_comes_after_the_standard_rules(void **state)
{
    trivet_store *db = *state =
        store_with(":T rdfs:subClassOf :Sensor . :on rdfs:subPropertyOf :in . :Lost "
                   "rdfs:subClassOf :Problem . :a a :T . :b a :T ; :on :roof .",
                   "rdfs");
    const trivet_rule_source sources[] = {
        {.name = "owl-rl"},
        {"r", SPAN("PREFIX : <http://e/> CONSTRUCT { ?x a :Lost } { ?x a :Sensor FILTER NOT EXISTS "
                   "{ ?x :in [] } }")},
    };
    MUST(trivet_store_set_rules(db, sources, COUNT_OF(sources), 0, NULL, &err));
    assert_true(holds(db, ":a a :Lost") && !holds(db, ":b a :Lost") && !holds(db, "?x a :Problem"));
    MUST(api_update(db, "INSERT DATA { :a :on :wall } ; DELETE DATA { :b :on :roof }", NULL, &err));
    assert_true(holds(db, ":b a :Lost") && !holds(db, ":a a :Lost"));

    /* The standard rules read the same triple while they conclude it too. */
    MUST(api_update(db, "INSERT DATA { :T rdfs:subClassOf :Lost }", NULL, &err));
    assert_true(holds(db, ":b a :Problem"));
    MUST(api_update(db, "DELETE DATA { :T rdfs:subClassOf :Lost }", NULL, &err));
    assert_true(holds(db, ":b a :Lost") && !holds(db, "?x a :Problem"));
    MUST(trivet_store_check(db, NULL, &err));
}

static void
searches_and_counts_pass_over_auxiliary_triples(void **state)
{
    trivet_store *db = *state =
        store_with(":a :name 'red fox' .",
                   "CONSTRUCT { ?x :label ?n ; aux:note 'hidden fox' } { ?x :name ?n }");
    assert_true(holds(db, "(?s ?score ?text ?g ?p) <http://jena.apache.org/text#query> 'fox' "
                          "FILTER(?p = :label && !BOUND(?g))"));
    assert_true(holds(db, "?text bif:contains 'red'"));
    assert_false(holds(db, "?text bif:contains 'hidden'"));
    trivet_store_stats stats;
    MUST(trivet_store_get_stats(db, &stats, &err));
    assert_int_equal(stats.predicates, 2);
}

static void
triple_terms_can_be_read_and_made(void **state)
{
    trivet_store *db = *state = store_with("_:a :p 1 . :r :says <<( :b :p 2 )>> .",
                                           "CONSTRUCT { ?s :p ?o } { :r :says <<( ?s :p ?o )>> } "
                                           "CONSTRUCT { :log :has <<( ?s :p ?o )>> } { ?s :p ?o }");
    assert_true(holds(db, ":log :has <<( :b :p 2 )>>, <<( ?a :p 1 )>> . ?a :p 1"));
    MUST(api_update(db, "DELETE WHERE { :r :says ?t }", NULL, &err));
    assert_int_equal(count_conclusions(db), 1);
}

static void
what_cannot_be_kept_up_is_refused(void **state)
{
    trivet_store *db = *state =
        store_with(":a :p :b ; :n 1 ; :s 'x' .", "CONSTRUCT { ?y :q ?x } { ?x :p ?y }");
    static const struct {
        const char *rules;
        trivet_status status;
        const char *words;
    } cases[] = {
        {"owl", TRIVET_NOT_FOUND, "owl-rl"},
        {"# { }", TRIVET_SYNTAX, "expected"},
        {"SELECT * { }", TRIVET_INVALID, "CONSTRUCT"},
        {"CONSTRUCT { ?x :p ?typo } { ?x :p ?y }", TRIVET_INVALID, "?typo"},
        {"CONSTRUCT { ?x :p [] } { ?x :p ?y }", TRIVET_UNSUPPORTED, "blank node"},
        {"CONSTRUCT { ?x :p ?y } { ?x :p+ ?y }", TRIVET_UNSUPPORTED, "recursive"},
        {"CONSTRUCT { ?x :p ?y } { ?x :p ?y FILTER NOT EXISTS { GRAPH ?g { } } }",
         TRIVET_UNSUPPORTED, "GRAPH"},
        {"CONSTRUCT { ?x :p ?y } { ?x :p ?y } LIMIT 1", TRIVET_UNSUPPORTED, "LIMIT"},
        {"CONSTRUCT { :a :p ?y } { BIND(NOW() AS ?y) }", TRIVET_UNSUPPORTED, "NOW"},
        {"ASK { FILTER(<http://www.w3.org/2005/xpath-functions#current-date>()) }",
         TRIVET_UNSUPPORTED, "NOW"},
        {"ASK { FILTER(:unknown(1)) }", TRIVET_UNSUPPORTED, "r.rq:2: unknown"},
        {"CONSTRUCT { ?x a :C } { ?x :p ?y MINUS { ?x a :C } }", TRIVET_INVALID,
         "r.rq:2 feeds a negation, EXISTS or OPTIONAL in itself"},
        {"# one\nCONSTRUCT { ?x a :A } { ?x :p ?y MINUS { ?x a :C } }\n# two: the next\nCONSTRUCT "
         "{ ?x a :B } { ?x a :A }\n"
         "# three\nCONSTRUCT { ?x a :C } { ?x a :B }",
         TRIVET_INVALID,
         "one feeds two, two feeds three, and three feeds a negation, EXISTS or OPTIONAL in one"},
        {"CONSTRUCT { ?x :n ?m } { ?x :n ?n BIND(?n + 1 AS ?m) }", TRIVET_LIMIT, "10000 rounds"},
        {"CONSTRUCT { ?x :s ?t } { ?x :s ?s BIND(CONCAT(?s, ?s) AS ?t) }", TRIVET_LIMIT, "256 KB"},
        {"CONSTRUCT { ?x :n ?a, ?b } { ?x :n ?n BIND(2 * ?n AS ?a) BIND(?a + 1 AS ?b) }",
         TRIVET_LIMIT, "limit of 20000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        MUST_FAIL(set_rules(db, cases[i].rules, 20000, &err), cases[i].status, cases[i].words);
        assert_int_equal(count_conclusions(db), 1);
    }
}

static void
put_chain(buffer *out, const char *predicate, unsigned links)
{
    for (unsigned i = 0; i < links; i++)
        buffer_printf(out, ":n%u %s :n%u . ", i, predicate, i + 1);
}

static void
long_chains_are_closed_or_refused(void **state)
{
    trivet_store *db = *state = store_with(":p a owl:TransitiveProperty .", "owl-rl");
    uint64_t at_first = count_conclusions(db);
    static const char *const predicates[] = {":p", "owl:sameAs"};
    for (size_t i = 0; i < COUNT_OF(predicates); i++) {
        buffer text = {0};
        buffer_puts(&text, "INSERT DATA { ");
        put_chain(&text, predicates[i], 5000);
        buffer_puts(&text, "}");
        MUST_FAIL(api_update(db, buffer_string(&text), NULL, &err), TRIVET_LIMIT,
                  "links too many nodes");
        buffer_free(&text);
    }
    buffer text = {0};
    buffer_puts(&text, "INSERT DATA { ");
    put_chain(&text, ":p", 300);
    buffer_puts(&text, "}");
    MUST(api_update(db, buffer_string(&text), NULL, &err));
    buffer_free(&text);
    assert_int_equal(count_conclusions(db) - at_first, 300 * 299 / 2);

    trivet_proof *proof;
    MUST(trivet_why(db, ":n0", ":p", ":n300", NULL, &proof, &err));
    assert_non_null(trivet_proof_get_step(proof, 300 + 299));
    assert_null(trivet_proof_get_step(proof, 300 + 299 + 1));
    trivet_proof_free(proof);
    MUST(api_update(db, "DELETE DATA { :n100 :p :n101 }", NULL, &err));
    assert_int_equal(count_conclusions(db) - at_first, 100 * 99 / 2 + 199 * 198 / 2);
}

static void
put_equal_names(buffer *out, char letter, unsigned count)
{
    for (unsigned i = 1; i < count; i++)
        buffer_printf(out, ":%c%u owl:sameAs :%c%u . ", letter, i - 1, letter, i);
}

static size_t
count_asserted_steps(trivet_store *db, const char *s, const char *p, const char *o)
{
    trivet_proof *proof;
    MUST(trivet_why(db, s, p, o, NULL, &proof, &err));
    size_t asserted = 0;
    const trivet_proof_step *step;
    for (size_t i = 0; (step = trivet_proof_get_step(proof, i)); i++)
        asserted += !step->rule;
    trivet_proof_free(proof);
    return asserted;
}

/* On every name, the key's join would have 80^5 solutions, which is past the limit. */
static void
equal_names_join_as_one(void **state)
{
    buffer text = {0};
    for (const char *letter = "xabc"; *letter; letter++)
        put_equal_names(&text, *letter, 80);
    buffer_puts(&text, ":C owl:hasKey (:p :q :r) . :p a owl:FunctionalProperty . "
                       ":x9 a :C ; :p :a19 ; :q :b29 ; :r :c39 . :y a :C ; :p :a79 ; :q :b0 .");
    trivet_store *db = *state = store_with(buffer_string(&text), "owl-rl");
    buffer_free(&text);
    uint64_t apart = count_conclusions(db);
    assert_true(holds(db, ":x79 :r :c79 FILTER NOT EXISTS { :y owl:sameAs ?x }"));

    MUST(api_update(db, "INSERT DATA { :y :r :c50 }", NULL, &err));
    /* Links to and from each name, one to itself, and copies of the new triple. */
    assert_int_equal(count_conclusions(db) - apart, 2 * 80 + 1 + 79);
    assert_true(holds(db, ":y owl:sameAs :x79"));
    assert_true(count_asserted_steps(db, ":y", "owl:sameAs", ":x79") > 70);
    MUST(api_update(db, "DELETE DATA { :c44 owl:sameAs :c45 }", NULL, &err));
    assert_false(holds(db, ":y owl:sameAs :x79"));
    MUST(trivet_store_check(db, NULL, &err));
}

static void
a_copy_is_proved_by_the_links_to_its_source(void **state)
{
    buffer text = {0};
    put_equal_names(&text, 'x', 200);
    put_equal_names(&text, 'a', 200);
    buffer_puts(&text, ":x150 :p :a100 . :x160 :q :b . :p a owl:FunctionalProperty .");
    trivet_store *db = *state = store_with(buffer_string(&text), "owl-rl");
    buffer_free(&text);
    assert_int_equal(count_asserted_steps(db, ":x170", ":p", ":a90"), 20 + 1 + 10);
    assert_int_equal(count_asserted_steps(db, ":a160", "owl:sameAs", ":a3"), 157);
}

static void
a_proof_does_not_pass_through_a_literal(void **state)
{
    trivet_store *db = *state = store_with(
        ":a owl:sameAs :b, 1 . :b owl:sameAs :c . :c owl:sameAs :d . :d owl:sameAs 1 .", "owl-rl");
    assert_int_equal(count_asserted_steps(db, ":a", "owl:sameAs", ":d"), 3);
}

static void
insert_links(trivet_store *db, const char *predicate, unsigned first, unsigned count)
{
    buffer text = {0};
    buffer_puts(&text, "INSERT DATA { ");
    for (unsigned i = first; i < first + count; i++)
        buffer_printf(&text, ":n%u %s :n%u . ", i, predicate, i + 1);
    buffer_puts(&text, "}");
    MUST(api_update(db, buffer_string(&text), NULL, &err));
    buffer_free(&text);
}

/* Each pair has a derivation by way of every node between its ends. */
static void
work_that_came_in_several_writes_can_be_redone(void **state)
{
    enum { LINKS = 300, AT_ONCE = 50 };
    trivet_store *db = *state = store_with(":p owl:propertyChainAxiom (:p :p) .", "rdfs");
    MUST(set_rules(db, "owl-rl", LINKS * LINKS / 2 + 1000, &err));
    for (unsigned first = 0; first < LINKS; first += AT_ONCE)
        insert_links(db, ":p", first, AT_ONCE);
    MUST(trivet_store_check(db, NULL, &err));
    MUST(api_update(db, "DELETE DATA { :n290 :p :n291 } ; INSERT DATA { GRAPH :log { :a :b :c } }",
                    NULL, &err));
    assert_true(holds(db, ":n0 :p :n290 FILTER NOT EXISTS { :n0 :p :n291 }"));
}

static void
rounds_that_came_in_several_writes_can_be_redone(void **state)
{
    enum { LINKS = 12000, AT_ONCE = 2000 };
    trivet_store *db = *state =
        store_with(":n0 :depth 0 .",
                   "CONSTRUCT { ?y :depth ?e } { ?x :depth ?d ; :next ?y BIND(?d + 1 AS ?e) }");
    for (unsigned first = 0; first < LINKS; first += AT_ONCE)
        insert_links(db, ":next", first, AT_ONCE);
    assert_true(holds(db, ":n12000 :depth 12000"));
    MUST(trivet_store_check(db, NULL, &err));
}

/* The recursion takes a round for each link. The rule for :both needs two of its conclusions, and
 * that for :p finds nothing new. */
static void
recursion_of_one_step_a_round_finds_all_pairs(void **state)
{
    enum { LINKS = 300, PAIRS = LINKS * (LINKS + 1) / 2 };
    const char *rules = "CONSTRUCT { ?x :a ?y ; :b ?y } { ?x :p ?y }\n"
                        "CONSTRUCT { ?x :a ?z } { ?x :p ?y . ?y :a ?z }\n"
                        "CONSTRUCT { ?x :b ?z } { ?x :b ?y . ?y :p ?z }\n"
                        "CONSTRUCT { ?x :p ?y } { ?x :p ?y ; :a ?z }\n"
                        "CONSTRUCT { ?x :both ?y } { ?x :a ?y ; :b ?y }";
    trivet_store *db = *state = store_with("", "rdfs");
    insert_links(db, ":p", 0, LINKS);
    MUST_FAIL(set_rules(db, rules, PAIRS, &err), TRIVET_LIMIT, "past its limit");
    MUST(set_rules(db, rules, 0, &err));
    assert_int_equal(count_conclusions(db), 3 * PAIRS);
    MUST(api_update(db, "DELETE DATA { :n0 :p :n1 }", NULL, &err));
    assert_int_equal(count_conclusions(db), 3 * (PAIRS - LINKS));
    MUST(api_update(db, "INSERT DATA { :n0 :p :n1 }", NULL, &err));
    assert_int_equal(count_conclusions(db), 3 * PAIRS);
    assert_int_equal(count_asserted_steps(db, ":n0", ":both", ":n60"), 60);
}

static void
put_member(buffer *out, unsigned number, unsigned length, unsigned odd_one, unsigned value)
{
    buffer_printf(out, ":n%u a :C ", number);
    for (unsigned i = 0; i < length; i++)
        buffer_printf(out, "; :p%u %u ", i, i == odd_one ? value : 0);
    buffer_puts(out, ". ");
}

/* One property of the key tells the members apart, but for the last two. Up to six properties, the
 * members are too many to list the pairs that agree on the others. */
static void
a_key_tells_members_apart_by_any_of_its_properties(void **state)
{
    (void)state;
    for (unsigned length = 1; length <= 8; length++)
        for (unsigned telling = 0; telling < length; telling++) {
            unsigned members = length <= 6 ? 600 : 20;
            buffer text = {0};
            buffer_puts(&text, ":D owl:hasKey (:p0) . :C owl:hasKey (");
            for (unsigned i = 0; i < length; i++)
                buffer_printf(&text, ":p%u ", i);
            buffer_puts(&text, ") . ");
            for (unsigned n = 0; n <= members; n++)
                put_member(&text, n, length, telling, MIN(n, members - 1));
            trivet_store *db = store_with(buffer_string(&text), "rdfs");
            MUST(set_rules(db, "owl-rl", 5000, &err));
            buffer_free(&text);
            buffer_printf(&text,
                          ":n%u owl:sameAs :n%u "
                          "{ SELECT (COUNT(*) AS ?n) { ?x owl:sameAs ?y } } FILTER(?n = 4)",
                          members, members - 1);
            if (!holds(db, buffer_string(&text)))
                fail_msg("property %u of %u", telling, length);
            buffer_free(&text);
            trivet_store_close(db);
        }
}

/* Pairing all members of a team is slow enough for each restriction to get a plan of its own. */
static void
each_axiom_may_have_its_own_plan(void **state)
{
    buffer text = {0};
    buffer_puts(&text,
                ":Team rdfs:subClassOf "
                "[ owl:onProperty :has ; owl:maxQualifiedCardinality 1 ; owl:onClass :Lead ],"
                "[ owl:onProperty :has ; owl:maxQualifiedCardinality 1 ; owl:onClass :Cook ]."
                ":n1 a :Lead . :n2 a :Lead . :n3 a :Cook . :n4 a :Cook . ");
    for (unsigned i = 0; i < 2000; i++)
        buffer_printf(&text, ":team :has :n%u . ", i);
    trivet_store *db = *state = store_with(buffer_string(&text), "owl-rl");
    buffer_free(&text);
    MUST(api_update(db, "INSERT DATA { :team a :Team }", NULL, &err));
    assert_true(holds(db, ":n1 owl:sameAs :n2 . :n3 owl:sameAs :n4 "
                          "{ SELECT (COUNT(*) AS ?n) { ?x owl:sameAs ?y } } FILTER(?n = 8)"));
    MUST(api_update(db, "DELETE DATA { :team a :Team }", NULL, &err));
    assert_false(holds(db, "?x owl:sameAs ?y"));
}

static void
a_bad_term_of_an_axiom_fails_only_its_own_solutions(void **state)
{
    enum { LINKS = 20000 };
    trivet_store *db = *state = store_with(":p :then :p ; :pattern 'n', '(' .", "rdfs");
    insert_links(db, ":p", 0, LINKS);
    MUST(set_rules(db,
                   "CONSTRUCT { ?x :match ?z } { ?p :then ?q ; :pattern ?re . ?x ?p ?y . ?y ?q ?z "
                   "FILTER(REGEX(STR(?z), ?re)) }",
                   0, &err));
    assert_int_equal(count_conclusions(db), LINKS - 1);
}

static void
a_deletion_does_not_lift_the_limit_on_new_work(void **state)
{
    buffer text = {0};
    put_chain(&text, ":q", 60);
    trivet_store *db = *state = store_with(buffer_string(&text), "rdfs");
    buffer_free(&text);
    MUST(set_rules(db,
                   "CONSTRUCT { ?x :q ?z } { ?x :q ?y . ?y :q ?z }\n"
                   "# pairs\nCONSTRUCT { ?x a :C } { ?x :p ?a . ?y :p ?b FILTER(?a != ?b) }",
                   3000, &err));
    uint64_t before = count_conclusions(db);
    buffer_puts(&text, "DELETE DATA { :n30 :q :n31 } ; INSERT DATA { ");
    put_chain(&text, ":p", 800);
    buffer_puts(&text, "}");
    MUST_FAIL(api_update(db, buffer_string(&text), NULL, &err), TRIVET_LIMIT, "pairs would find");
    assert_int_equal(count_conclusions(db), before);
    buffer_free(&text);
}

static void
a_join_that_repeats_itself_is_refused(void **state)
{
    buffer text = {0};
    put_chain(&text, ":p", 400);
    trivet_store *db = *state = store_with(buffer_string(&text), "rdfs");
    buffer_free(&text);
    const char *rule = "# pairs\nCONSTRUCT { ?x a :C } { ?x :p ?a . ?y :p ?b FILTER(?a != ?b) }";
    MUST_FAIL(set_rules(db, rule, 1000, &err), TRIVET_LIMIT, "pairs would find the same");
    assert_int_equal(count_conclusions(db), 0);
    MUST(set_rules(db, rule, 2000, &err));
    assert_int_equal(count_conclusions(db), 400);
}

/* Nearly every derivation of such a pair goes in a circle. */
static void
a_proof_crosses_a_long_chain_of_equivalences(void **state)
{
    buffer text = {0};
    put_chain(&text, "owl:equivalentClass", 100);
    trivet_store *db = *state = store_with(buffer_string(&text), "owl-rl");
    buffer_free(&text);
    assert_int_equal(count_asserted_steps(db, ":n100", "rdfs:subClassOf", ":n0"), 100);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(owl_concludes_what_it_should_and_no_more),
        cmocka_unit_test(a_deletion_takes_what_no_longer_follows_and_no_more),
        cmocka_unit_test_teardown(one_triple_may_have_many_conclusions, api_close_store),
        cmocka_unit_test(a_contradiction_is_told_when_it_comes),
        cmocka_unit_test_teardown(a_deletion_that_leaves_a_conclusion_is_told, api_close_store),
        cmocka_unit_test_teardown(a_request_and_a_transaction_see_their_own_conclusions,
                                  api_close_store),
        cmocka_unit_test_teardown(a_negation_comes_after_the_standard_rules, api_close_store),
        cmocka_unit_test_teardown(searches_and_counts_pass_over_auxiliary_triples, api_close_store),
        cmocka_unit_test_teardown(a_proof_crosses_a_long_chain_of_equivalences, api_close_store),
        cmocka_unit_test_teardown(triple_terms_can_be_read_and_made, api_close_store),
        cmocka_unit_test_teardown(what_cannot_be_kept_up_is_refused, api_close_store),
        cmocka_unit_test_teardown(long_chains_are_closed_or_refused, api_close_store),
        cmocka_unit_test_teardown(equal_names_join_as_one, api_close_store),
        cmocka_unit_test_teardown(a_copy_is_proved_by_the_links_to_its_source, api_close_store),
        cmocka_unit_test_teardown(a_proof_does_not_pass_through_a_literal, api_close_store),
        cmocka_unit_test_teardown(work_that_came_in_several_writes_can_be_redone, api_close_store),
        cmocka_unit_test_teardown(rounds_that_came_in_several_writes_can_be_redone,
                                  api_close_store),
        cmocka_unit_test_teardown(recursion_of_one_step_a_round_finds_all_pairs, api_close_store),
        cmocka_unit_test(a_key_tells_members_apart_by_any_of_its_properties),
        cmocka_unit_test_teardown(each_axiom_may_have_its_own_plan, api_close_store),
        cmocka_unit_test_teardown(a_bad_term_of_an_axiom_fails_only_its_own_solutions,
                                  api_close_store),
        cmocka_unit_test_teardown(a_deletion_does_not_lift_the_limit_on_new_work, api_close_store),
        cmocka_unit_test_teardown(a_join_that_repeats_itself_is_refused, api_close_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
