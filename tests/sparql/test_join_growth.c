/* Joins by comparisons, and existence tests, must do work in proportion to their input and output.
 * Each query runs on two sizes of data, and its work is the sum of the counters in its profile. */
#include "tests/support/public_api.h"

enum { SMALL = 2000, GROWTH = 4 };
#define ALLOWANCE_FOR_LOGARITHMS 1.7

static trivet_store *
store_of(int size)
{
    buffer data = {0};
    buffer_puts(&data, "@prefix xsd: <" XSD_NS "> .\n");
    for (int i = 0; i < size; i++) {
        buffer_printf(&data,
                      ":a%d a :T%d ; :name 'N%d' ; :int %d ; :end %d ; :real %d.5e0 ; :level %d ; "
                      ":unit :metre ; :at '%d-01-01T00:00:00Z'^^xsd:dateTime ; :next :a%d .\n",
                      i, i % 3, i, i, i + 2, i, i % 2, 1000 + i, i + 1);
        buffer_printf(&data,
                      ":b%d :kind :T%d ; :label 'n%d'@en ; :of :a%d ; :decimal %d.5 ; :count %d ; "
                      ":float '%d.5'^^xsd:float ; :rank %d ; "
                      ":when '%d-01-01T01:00:00+01:00'^^xsd:dateTime .\n",
                      i, i % 3, i, i, i, i, i, i * 7919 % size, 1000 + i);
        for (int place = 0, rest = i; place < 7; place++, rest /= 4)
            buffer_printf(&data, ":c%d :digit%d %d .\n", i, place, rest % 4);
        if (i % 2)
            buffer_printf(&data, ":a%d :maybe %d .\n", i, i);
    }
    trivet_store *made = api_store(buffer_string(&data));
    buffer_free(&data);
    return made;
}

static int
open_stores(void **state)
{
    static trivet_store *stores[2];
    stores[0] = store_of(SMALL);
    stores[1] = store_of(SMALL * GROWTH);
    *state = stores;
    return 0;
}

static int
close_stores(void **state)
{
    for (int i = 0; i < 2; i++)
        trivet_store_close(((trivet_store **)*state)[i]);
    return 0;
}

static double
work_in(const char *profile)
{
    static const char *const counters[] = {
        "\"probes\":", "\"blocks\":", "\"edges\":", "\"comparisons\":", "\"steps\":"};
    double work = 0;
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        for (const char *at = profile; (at = strstr(at, counters[i])); at++)
            work += strtod(at + strlen(counters[i]), NULL);
    return work;
}

/* The pattern must have size * share + extra solutions. */
static void
check_growth(void **state, const char *pattern, double share, long extra)
{
    buffer text = {0};
    buffer_printf(&text, "PREFIX xsd: <" XSD_NS "> SELECT * { %s }", pattern);
    double work[2];
    bool passes = true;
    for (int i = 0; i < 2; i++) {
        trivet_result *result = api_query(((trivet_store **)*state)[i], buffer_string(&text),
                                          &(trivet_run_options){.threads = 1, .profile = true});
        const trivet_term *row;
        trivet_error err;
        long rows = 0, wanted = (long)((i ? SMALL * GROWTH : SMALL) * share) + extra;
        while (trivet_result_step(result, &row, &err) == TRIVET_OK)
            rows++;
        work[i] = work_in(trivet_result_plan(result, TRIVET_FORMAT_JSON));
        if (rows != wanted || (i && work[1] > work[0] * GROWTH * ALLOWANCE_FOR_LOGARITHMS)) {
            print_error("%s\nhas %ld rows of %ld, and work %g after %g:\n%s", pattern, rows, wanted,
                        work[i], work[0], trivet_result_plan(result, TRIVET_FORMAT_TABLE));
            passes = false;
        }
        trivet_result_close(result);
    }
    buffer_free(&text);
    assert_true(passes);
}

#define LINEAR(pattern, share, extra) check_growth(state, pattern, share, extra)

/* No digit tells many nodes apart, and the patterns are too many for the exhaustive search. */
static void
test_a_composite_key_is_compared_at_once(void **state)
{
#define DIGITS                                                                                     \
    " :digit0 ?a ; :digit1 ?b ; :digit2 ?c ; :digit3 ?d ; :digit4 ?e ; :digit5 ?f ; :digit6 ?g . "
    LINEAR("?x" DIGITS "?y" DIGITS, 1, 0);
    LINEAR("?x" DIGITS "?y" DIGITS "FILTER(?x != ?y)", 0, 0);
#undef DIGITS
}

static void
test_any_equality_is_a_key(void **state)
{
    LINEAR("?a :name ?x . ?b :label ?y FILTER(LCASE(?x) = STR(?y))", 1, 0);
    LINEAR("?a :name ?x . ?b :label ?y FILTER(sameTerm(LCASE(?x), STR(?y)))", 1, 0);
    LINEAR("?a :real ?x . ?b :decimal ?y FILTER(?x = ?y)", 1, 0);
    LINEAR("?a :real ?x . ?b :float ?y FILTER(!(?x != ?y))", 1, 0);
    LINEAR("?a :decimal ?x OPTIONAL { ?b :float ?y FILTER(?x = ?y) }", 1, 0);
    LINEAR("?a :float ?x FILTER EXISTS { ?b :decimal ?y FILTER(?x = ?y) }", 1, 0);
    LINEAR("?a :at ?x . ?b :when ?y FILTER(?x = ?y)", 1, 0);
    LINEAR("?a :int ?x . ?b :count ?y FILTER(?y - ?x = 1)", 1, -1);
    LINEAR("?a a ?t ; :int ?x . ?b :kind ?t ; :count ?y FILTER(?x + 3 = ?y)", 1, -3);
    LINEAR("?a :int ?x OPTIONAL { ?b :of ?y FILTER(?y = ?a) } FILTER(!BOUND(?b))", 0, 0);
    LINEAR("?a :int ?x ; :end ?z . ?b :count ?y FILTER(?x = ?y || ?z = ?y)", 2, -2);
    LINEAR("?a :int ?x ; :end ?z . ?b :count ?y FILTER(?y IN (?x, ?z, ?x + 0))", 2, -2);
    LINEAR("?a :int ?x . ?b :count ?y . ?c :rank ?z FILTER(?x = ?y + 0 && ?y = ?z + 0)", 1, 0);
}

static void
test_keys_are_seen_through_steps(void **state)
{
    LINEAR("?a :name ?x BIND(LCASE(?x) AS ?k) ?b :label ?y BIND(STR(?y) AS ?l) FILTER(?k = ?l)", 1,
           0);
    LINEAR("?a :int ?x . ?b :count ?y BIND(ABS(?x - ?y) AS ?d) FILTER(?d < 1)", 1, 0);
    LINEAR("?a :int ?x . ?b :of ?c BIND(?x + 1 AS ?y) ?b :count ?y", 1, -1);
    LINEAR("?a :int ?i OPTIONAL { ?a :maybe ?x } ?b :count ?y FILTER(?x = ?y)", 0.5, 0);
    LINEAR("?a a ?t ; :int ?i OPTIONAL { ?a :maybe ?x } ?b :kind ?t ; :count ?y "
           "FILTER(COALESCE(?x, ?i) = ?y)",
           1, 0);
    LINEAR("?a :int ?x . ?b :count ?y FILTER EXISTS { ?b :of/:next ?a }", 1, -1);
    LINEAR("?a :int ?x . ?b :count ?y FILTER EXISTS { ?b :of/:next ?a } "
           "FILTER NOT EXISTS { ?a :maybe ?m }",
           0.5, -1);
    LINEAR("?a :int ?x . ?b :count ?y FILTER NOT EXISTS { ?a :maybe ?m } "
           "FILTER EXISTS { ?b :of/:next ?a }",
           0.5, -1);
    LINEAR("?a :int ?x . ?b :int ?y FILTER(EXISTS { ?a :next ?b } || EXISTS { ?b :next ?a })", 2,
           -2);
    LINEAR("?a :int ?x . ?b :of ?c FILTER EXISTS { ?c :end ?y FILTER(?y = ?x) }", 1, -2);
}

static void
test_keys_may_be_unbound(void **state)
{
    LINEAR("?a a ?t OPTIONAL { ?a :maybe ?x } MINUS { ?b :count ?x }", 0.5, 0);
    LINEAR("?a a ?t OPTIONAL { ?a :maybe ?x } MINUS { ?b :kind ?t ; :count ?x }", 0, 0);
    LINEAR("?a :int ?i OPTIONAL { ?a :maybe ?x } MINUS { ?c :end ?e OPTIONAL { ?c :maybe ?x } }",
           0.5, 0);
    LINEAR("{ ?a a ?t ; :name ?x BIND(LCASE(?x) AS ?k) } "
           "{ ?b :kind ?t ; :label ?y BIND(STR(?y) AS ?k) }",
           1, 0);
    LINEAR("?a a ?t OPTIONAL { ?a :maybe ?x } "
           "FILTER NOT EXISTS { ?b :count ?y FILTER(!BOUND(?x) || ?x = ?y + 0.5) }",
           0.5, 0);
}

static void
test_exists_stops_at_the_first_partner(void **state)
{
    LINEAR("?a a ?t FILTER NOT EXISTS { ?b a ?t FILTER(?a != ?b) }", 0, 0);
    LINEAR("?a a ?t ; :unit ?u FILTER EXISTS { ?b a ?t ; :unit ?v FILTER(?u != ?v) }", 0, 0);
    LINEAR("?a :name ?x FILTER EXISTS { ?b :name ?y FILTER(STRSTARTS(?y, SUBSTR(?x, 1, 1))) }", 1,
           0);
    LINEAR("?a a ?t OPTIONAL { ?a :maybe ?q } FILTER(!BOUND(?q) || EXISTS { ?b :count ?q })", 1, 0);
    LINEAR("?a a ?t BIND(IF(EXISTS { ?b a ?t . ?c :kind ?t }, 1, 0) AS ?e)", 1, 0);
    LINEAR("?a :int ?x FILTER EXISTS { ?b :count ?y . ?c :rank ?z FILTER(?y >= ?x && ?z >= ?x) }",
           1, 0);
}

static void
test_exists_compares_with_the_extreme(void **state)
{
    LINEAR("?a a ?t ; :int ?x FILTER NOT EXISTS { ?b a ?t ; :int ?y FILTER(?y > ?x) }", 0, 3);
    LINEAR("?a :level ?x FILTER NOT EXISTS { ?b :level ?y FILTER(?y > ?x && ?a != ?b) }", 0.5, 0);
    LINEAR("?a :name ?x FILTER NOT EXISTS { ?b :name ?y FILTER(?y < ?x) }", 0, 1);
    LINEAR("?a :at ?x FILTER NOT EXISTS { ?b ?p ?y FILTER(?y > ?x) }", 0, 1);
    LINEAR("?a :int ?x ; :real ?z FILTER NOT EXISTS { ?b :int ?y ; :real ?w FILTER(?y > ?x && ?w < "
           "?z) }",
           1, 0);
    LINEAR("SELECT ?a { ?a :int ?x } GROUP BY ?a ?x HAVING NOT EXISTS { ?b :count ?y FILTER(?y > "
           "?x) }",
           0, 1);
    LINEAR("SELECT ?a { ?a :int ?x } ORDER BY (EXISTS { ?b :count ?y FILTER(?y > ?x) })", 1, 0);
}

static void
test_exists_is_decorrelated_at_any_depth(void **state)
{
    LINEAR("?a :int ?x FILTER NOT EXISTS { { ?b :count ?y FILTER(?y > ?x) } UNION "
           "{ ?b :rank ?y FILTER(?y = ?x + 1) } }",
           0, 1);
    LINEAR("?a :name ?x FILTER EXISTS { ?b :label ?y BIND(LCASE(?x) AS ?k) FILTER(?k = STR(?y)) }",
           1, 0);
    LINEAR("?a :int ?x FILTER EXISTS { ?b :count ?y FILTER(?y = ?x) "
           "FILTER NOT EXISTS { ?c :rank ?z FILTER(?z > ?x) } }",
           0, 1);
    LINEAR("?a :int ?i OPTIONAL { ?a :maybe ?x } FILTER EXISTS { ?b :count ?y FILTER(?y = ?x) "
           "FILTER NOT EXISTS { ?c :rank ?z FILTER(?z > ?x) } }",
           0, 1);
    LINEAR(
        "?a :int ?x FILTER EXISTS { { SELECT (MAX(?y) AS ?m) { ?b :count ?y } } FILTER(?x = ?m) }",
        0, 1);
    LINEAR("?a a ?t ; :int ?x FILTER EXISTS { { SELECT ?t (MAX(?y) AS ?m) { ?b a ?t ; :int ?y } "
           "GROUP BY ?t } FILTER(?x = ?m) }",
           0, 3);
    LINEAR("?a a ?t FILTER EXISTS { ?b :of ?c OPTIONAL { ?c a ?u FILTER(STR(?u) = ?t) } "
           "FILTER(BOUND(?u)) }",
           0, 0);
}

static void
test_bands_and_intervals(void **state)
{
    LINEAR("?a :int ?s ; :end ?e . ?b :count ?t FILTER(?s <= ?t && ?t <= ?e)", 3, -3);
    LINEAR("?b :count ?t OPTIONAL { ?a :int ?s ; :end ?e FILTER(?s <= ?t && ?t < ?e) }", 2, -1);
    LINEAR("?a :int ?s ; :end ?e . ?b :int ?t ; :end ?f FILTER(?s < ?f && ?t < ?e && ?a != ?b)", 2,
           -2);
    LINEAR("?a :real ?x . ?b :count ?y FILTER(ABS(?x - ?y) < 1)", 2, -1);
    LINEAR("?a :float ?x FILTER EXISTS { ?b :count ?y FILTER(ABS(?x - ?y) < 0.25) }", 0, 0);
    LINEAR("?a :at ?x . ?b :when ?y FILTER(?y > ?x && ?y - ?x < 'P400D'^^xsd:dayTimeDuration)", 1,
           -1);
    LINEAR("?a :count ?x ; :rank ?u . ?b :count ?y ; :rank ?v "
           "FILTER(ABS(?x - ?y) + ABS(?u - ?v) < 1)",
           1, 0);
    LINEAR("?a a ?t ; :int ?x . ?b :kind ?t ; :count ?y FILTER(ABS(?x - ?y) <= 2)", 1, 0);
    /* Too many patterns for the exhaustive search. */
    LINEAR(
        "?a :int ?s ; :end ?e ; :name [] ; :real [] ; :level [] ; :unit [] ; :at [] ; :next [] . "
        "?b :count ?t ; :kind [] ; :label [] ; :of [] ; :decimal [] ; :rank [] ; :when [] "
        "FILTER(?s <= ?t && ?t <= ?e)",
        3, -3);
    LINEAR("?a :int ?x . ?b :level ?y FILTER(?x < ?y)", 0.5, 0);
}

static void
test_distances_and_prefixes(void **state)
{
    LINEAR("?a :count ?x ; :rank ?u . ?b :count ?y ; :rank ?v "
           "FILTER((?x - ?y) * (?x - ?y) + (?u - ?v) * (?u - ?v) < 0.5)",
           1, 0);
    LINEAR("?a :int ?x . ?b :count ?y FILTER(ABS(?x - ?y) * 111 < 200)", 3, -2);
    LINEAR("?a :name ?x . ?b :name ?y FILTER(STRSTARTS(CONCAT(?x, '/a'), CONCAT(?y, '/')))", 1, 0);
    LINEAR("?a :name ?x . ?b :label ?y FILTER(STRSTARTS(CONCAT(?y, '.'), CONCAT(LCASE(?x), '.')))",
           1, 0);
    LINEAR("?a :name ?x . ?b :label ?y FILTER(STRENDS(?y, LCASE(?x)))", 1, 0);
}

static void
test_joins_see_the_steps_around_them(void **state)
{
    LINEAR("?a :int ?x FILTER NOT EXISTS { ?a a ?t . ?b a ?t ; :int ?y FILTER(?y > ?x) }", 0, 3);
    LINEAR("?a a ?t ; :int ?x MINUS { ?a a ?t ; :int ?x . ?b a ?t ; :int ?y FILTER(?y > ?x) }", 0,
           3);
    LINEAR("?a :int ?x OPTIONAL { ?a :next ?c . ?b :count ?y FILTER(?x = ?y) }", 1, 0);
    LINEAR("?a :int ?x OPTIONAL { ?b :count ?y } FILTER(?x = ?y)", 1, 0);
    LINEAR("?a :int ?i OPTIONAL { ?a :maybe ?x } ?b :count ?y FILTER(?x = ?y) "
           "{ ?a :end ?e . ?c :count ?z FILTER(?e = ?z + 2) }",
           0.5, 0);
    LINEAR("?a a ?t ; :int ?x FILTER EXISTS { { ?b a ?t ; :int ?y MINUS { ?b :of ?c } FILTER(?y > "
           "?x) } "
           "UNION { ?a :of ?c } }",
           1, -3);
    LINEAR("?a a ?t . ?b :kind ?t FILTER EXISTS { ?b :of ?c . ?c :next ?d . ?a :next ?d }", 1, 0);
    LINEAR("?a :int ?x FILTER EXISTS { ?b :count ?y MINUS { ?b :of ?a } FILTER(?x = ?y * 2) }", 0.5,
           -1);
    LINEAR("?a a ?t FILTER EXISTS { { ?b a ?t FILTER(?a != ?b) } UNION { ?a :maybe ?m } }", 1, 0);
}

static void
test_one_partner_suffices_without_duplicates(void **state)
{
    LINEAR("SELECT DISTINCT ?a { ?a a ?t . ?b a ?t OPTIONAL { ?b :maybe ?m } FILTER(?a != ?b) }", 1,
           0);
    LINEAR("SELECT DISTINCT ?a { ?a a ?t . ?b a ?t FILTER(?a != ?b) }", 1, 0);
    LINEAR("SELECT ?t (MAX(?x) AS ?m) { ?a a ?t ; :int ?x . ?b a ?t ; :int ?y FILTER(?x < ?y) } "
           "GROUP BY ?t",
           0, 3);
}

/* Each aggregate is checked against its value, so that every group must pass. */
#define PER_ROW(pattern, keys, test, share, extra)                                                 \
    LINEAR("SELECT " keys " { " pattern " } GROUP BY " keys " HAVING(" test ")", share, extra)

static void
test_partners_are_aggregated_without_listing_them(void **state)
{
    PER_ROW("?a :int ?x . ?b :rank ?y FILTER(?y < ?x)", "?a ?x", "COUNT(*) = ?x", 1, -1);
    PER_ROW("?a :int ?x OPTIONAL { ?b :rank ?y FILTER(?y < ?x) }", "?a ?x", "COUNT(?b) = ?x", 1, 0);
    PER_ROW("?a :int ?x . ?b :int ?y FILTER(?y <= ?x && ?a != ?b)", "?a ?x", "COUNT(?b) = ?x", 1,
            -1);
    PER_ROW("?a :at ?s ; :int ?x . ?b :when ?t ; :count ?v FILTER(?t <= ?s)", "?a ?x",
            "SUM(?v) = ?x * (?x + 1) / 2 && AVG(?v) = ?x / 2 && SUM(?x) = ?x * (?x + 1)", 1, 0);
    PER_ROW("?a a ?t ; :int ?x OPTIONAL { ?b a ?t ; :int ?y FILTER(?y > ?x) }", "?a ?x",
            "MIN(?y) = ?x + 3", 1, -3);
    PER_ROW("?a a ?t ; :int ?x . ?b :kind ?t ; :count ?y FILTER(?y < ?x) BIND(?y * 2 AS ?v)",
            "?a ?x", "MAX(?v) = 2 * ?x - 6", 1, -3);
    PER_ROW("?a :int ?x OPTIONAL { ?b :count ?y FILTER(?y < ?x) } "
            "OPTIONAL { ?c :count ?z FILTER(?z > ?x) }",
            "?a ?x", "MAX(?y) + 2 = MIN(?z)", 1, -2);
    PER_ROW("?a :int ?x . ?b :float ?y FILTER(?y > ?x / 2 && ?y < ?x)", "?a ?x",
            "COUNT(*) = CEIL(?x / 2) - (?x - 2 * FLOOR(?x / 2))", 1, -2);
    PER_ROW("?a :int ?x . ?b :count ?y FILTER(ABS(?x - ?y) <= ?x)", "?a ?x", "AVG(?y) = ?x", 0.5,
            0);
    PER_ROW("?a :name ?x OPTIONAL { ?b :name ?y FILTER(?y > ?x) }", "?a ?x", "MIN(?y) > ?x", 1, -1);
    PER_ROW("?a :int ?x OPTIONAL { ?b :rank ?y FILTER(?y < ?x) }", "?a ?x",
            "COUNT(DISTINCT ?b) = ?x", 1, 0);
    PER_ROW("?a :level ?x . ?b :level ?y FILTER(?y <= ?x)", "?a", "COUNT(DISTINCT ?b) > 1", 1, 0);
    PER_ROW("?a :int ?x . ?b :int ?y OPTIONAL { ?b :maybe ?m } FILTER(?y < ?x)", "?a ?x",
            "COUNT(?m) = FLOOR(?x / 2)", 1, -1);
    PER_ROW("?a :int ?x . ?b :int ?y FILTER(?y < ?x) FILTER NOT EXISTS { ?b :maybe ?m }", "?a ?x",
            "COUNT(*) = CEIL(?x / 2)", 1, -1);
    PER_ROW("?a :level ?l . ?b :level ?l FILTER(?a != ?b)", "?a", "COUNT(*) > 1", 1, 0);
    PER_ROW("?a :level ?l . ?b :level ?l ; :int ?v", "?a ?l", "MIN(?v) = ?l && SUM(?v) > 0", 1, 0);
}

static void
test_ranks_may_have_ties(void **state)
{
    PER_ROW("?a :level ?l ; :int ?x OPTIONAL { ?b :level ?k ; :int ?y "
            "FILTER(?k < ?l || ?l = ?k && ?y < ?x) }",
            "?a ?l ?x", "?l = 0 && COUNT(?b) = ?x / 2", 0.5, 0);
    PER_ROW("?a :int ?x . ?b :int ?y FILTER(?y < ?x || ?a = ?b)", "?a ?x", "COUNT(*) = ?x + 1", 1,
            0);
    PER_ROW("?a :int ?x . ?b :int|:end ?y FILTER(?y <= ?x)", "?a ?x", "COUNT(DISTINCT ?y) = ?x + 1",
            1, 0);
}

static void
test_only_the_nearest_partners_are_paired(void **state)
{
    LINEAR("?a a ?t ; :at ?x . ?b a ?t ; :at ?y FILTER(?y > ?x) "
           "FILTER NOT EXISTS { ?c a ?t ; :at ?z FILTER(?z > ?x && ?z < ?y) }",
           1, -3);
    LINEAR("?a :real ?x OPTIONAL { ?b :count ?y FILTER(?y <= ?x) "
           "FILTER NOT EXISTS { ?c :count ?z FILTER(?z <= ?x && ?z > ?y) } } FILTER(?x - ?y = 0.5)",
           1, 0);
    LINEAR("?a :label ?x . ?b :label ?y FILTER(STR(?x) < STR(?y)) FILTER NOT EXISTS "
           "{ ?c :label ?z FILTER(STR(?x) < STR(?z) && STR(?z) < STR(?y)) }",
           1, -1);
    LINEAR("?a :at ?s BIND(YEAR(?s) AS ?x) ?b :at ?t BIND(YEAR(?t) AS ?y) FILTER(?x < ?y) "
           "FILTER NOT EXISTS { ?c :at ?u BIND(YEAR(?u) AS ?z) FILTER(?x < ?z && ?z < ?y) }",
           1, -1);

    PER_ROW("?a :int ?x . ?b :rank ?y FILTER(?y > ?x)", "?a", "MIN(?y - ?x) = 1", 1, -1);
    PER_ROW("?a :level ?x OPTIONAL { ?b :level ?y FILTER(?y < ?x) }", "?a",
            "MIN(?x - ?y) = 1 && MAX(?y) = 0", 0.5, 0);
    PER_ROW("?a :at ?x . ?b :when ?y BIND(?y - ?x AS ?d) FILTER(?y > ?x)", "?a",
            "MIN(?d) <= 'P366D'^^xsd:dayTimeDuration", 1, -1);

    LINEAR("?a a ?t ; :int ?x LATERAL { SELECT ?t ?x ?y { ?b a ?t ; :int ?y FILTER(?y < ?x) } "
           "ORDER BY DESC(?y) LIMIT 2 OFFSET 1 } FILTER(?x - ?y IN (6, 9))",
           2, -15);
    LINEAR("?a :int ?x LATERAL { SELECT ?x (COUNT(*) AS ?n) { ?b :rank ?y FILTER(?y < ?x) } "
           "GROUP BY ?x } FILTER(?n = ?x)",
           1, -1);
}

static void
test_a_limit_does_not_count_on_early_pairs(void **state)
{
    LINEAR("SELECT * { ?a a ?t ; :int ?x . ?b a ?t ; :int ?y FILTER(?x = ?y && ?a != ?b) } LIMIT 1",
           0, 0);
}

static void
test_operators_combine(void **state)
{
    LINEAR("?a a ?t ; :int ?x FILTER EXISTS { { ?b :kind ?t ; :count ?y FILTER(?x < ?y) } "
           "UNION { ?a :end 0 } }",
           1, -3);
    LINEAR("?a :int ?i OPTIONAL { ?a :maybe ?x } ?b :count ?y FILTER(?x = ?y) "
           "{ ?a :end ?e . ?c :rank ?r FILTER(?e - 2 = ?r) }",
           0.5, 0);
    LINEAR("VALUES (?u ?x) { (:metre UNDEF) (UNDEF -1) } ?a :unit ?u ; :int ?x ; :end ?e . "
           "?b :count ?y ; :decimal ?z FILTER(?y <= ?e && ?e < ?z)",
           1, -2);
    LINEAR("?a :int ?x ; :next* ?z BIND(?x + 1 AS ?y) FILTER NOT EXISTS { ?z :next [] }", 1, 0);
    LINEAR(":a1 :next* ?a . ?a :next* ?z FILTER NOT EXISTS { ?z :next [] }", 1, 0);
    LINEAR("?a :int ?x FILTER EXISTS { ?a :next+ ?z . ?z :int ?y FILTER NOT EXISTS { ?b :rank ?r "
           "FILTER(?r > ?y) } }",
           1, -1);
    LINEAR(
        "SELECT * { ?a :int ?x FILTER NOT EXISTS { ?a :next* ?z MINUS { ?z :next [] } } } LIMIT 1",
        0, 0);
    LINEAR("?a a ?t ; :int ?x FILTER EXISTS { { ?b :kind ?t ; :count ?x } UNION { ?a :maybe ?m } }",
           1, 0);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_composite_key_is_compared_at_once),
        cmocka_unit_test(test_any_equality_is_a_key),
        cmocka_unit_test(test_keys_are_seen_through_steps),
        cmocka_unit_test(test_keys_may_be_unbound),
        cmocka_unit_test(test_exists_stops_at_the_first_partner),
        cmocka_unit_test(test_exists_compares_with_the_extreme),
        cmocka_unit_test(test_exists_is_decorrelated_at_any_depth),
        cmocka_unit_test(test_bands_and_intervals),
        cmocka_unit_test(test_distances_and_prefixes),
        cmocka_unit_test(test_joins_see_the_steps_around_them),
        cmocka_unit_test(test_one_partner_suffices_without_duplicates),
        cmocka_unit_test(test_partners_are_aggregated_without_listing_them),
        cmocka_unit_test(test_ranks_may_have_ties),
        cmocka_unit_test(test_only_the_nearest_partners_are_paired),
        cmocka_unit_test(test_a_limit_does_not_count_on_early_pairs),
        cmocka_unit_test(test_operators_combine),
    };
    return cmocka_run_group_tests(tests, open_stores, close_stores);
}
