/* What the planner makes of typical queries. Answers are the differential tests' business. */
#include "tests/support/public_api.h"

enum { PEOPLE = 20000, CITIES = 100 };

/* City 0 has half the people, and everyone knows the next three. */
static int
open_store(void **state)
{
    buffer data = {0};
    for (int i = 0; i < PEOPLE; i++) {
        buffer_printf(&data, ":p%d a :Person ; :age %d ; :name 'n%d' ; :city :c%d", i, i % 100, i,
                      i % 2 ? 0 : i / 2 % CITIES);
        for (int step = -2; step <= 3; step++)
            buffer_printf(&data, " ; :knows :p%d", (i + PEOPLE + step) % PEOPLE);
        buffer_puts(&data, " .\n");
    }
    for (int i = 0; i < CITIES; i++)
        buffer_printf(&data, ":c%d :code %d ; :label 'n%d' .\n", i, i, i);
    *state = api_store(buffer_string(&data));
    buffer_free(&data);
    return 0;
}

static const trivet_run_options relational = {.mode = TRIVET_MODE_RELATIONAL, .threads = 1};

/* Each of the words must be in the plan or, after a !, must not. */
static void
check_plan(void **state, const trivet_run_options *options, const char *sparql,
           const char *const *words)
{
    trivet_result *result = api_query(*state, sparql, options);
    const char *plan = trivet_result_plan(result, TRIVET_FORMAT_TABLE);
    for (; *words; words++) {
        bool unwanted = **words == '!';
        if ((strstr(plan, *words + unwanted) == NULL) != unwanted)
            fail_msg("%s\nshould have \"%s\":\n%s", sparql, *words, plan);
    }
    trivet_result_close(result);
}

#define PLAN_WITH(options, sparql, ...)                                                            \
    check_plan(state, options, sparql, (const char *[]){__VA_ARGS__, NULL})
#define PLAN(sparql, ...) PLAN_WITH(&relational, sparql, __VA_ARGS__)

static void
test_a_selective_pattern_comes_first_however_it_is_written(void **state)
{
    PLAN("SELECT * { ?p :age ?a ; :city ?c ; :name 'n7' }", "scan ?p :name", "!scan ?p :age");
    PLAN("SELECT * { ?p :age ?a OPTIONAL { ?p :city ?c } ?p :name 'n7' }", "optional index join",
         "!scan ?p :age");
    PLAN("SELECT * { ?p :age ?a BIND(?a + 1 AS ?b) } VALUES ?p { :p7 }", "!scan");
    PLAN("SELECT * { { SELECT ?p ?a { ?p :age ?a } } ?p :name 'n7' }", "!scan ?p :age");
    PLAN("SELECT * { ?p :age ?a FILTER EXISTS { ?p :name 'n7' } }", "!scan ?p :age");
    PLAN("SELECT * { ?p :age ?a FILTER(?p IN (:p1, :p2)) }", "!scan", "!filter");
    PLAN("SELECT * { ?p ?q ?t FILTER(SUBJECT(?t) = :p1) }", "triple term", "!scan", "!filter");
    PLAN("SELECT * { ?p :age ?a BIND(TRIPLE(?p, :age, ?a) AS ?t) FILTER(SUBJECT(?t) = :p1) }",
         "!triple term");
}

static void
test_few_rows_are_fed_into_unions_and_optionals(void **state)
{
    PLAN("SELECT * { { ?p :age ?x } UNION { ?p :city ?x } ?p :name 'n7' }", "apply", "argument");
    PLAN("SELECT * { ?p :name 'n7' OPTIONAL { ?p :knows ?q . ?q :age ?a } }", "optional apply");
    PLAN("SELECT * { ?p :name 'n7' { SELECT ?p (COUNT(*) AS ?n) { ?p :knows ?q } GROUP BY ?p } }",
         "apply", "!scan ?p :knows");
    PLAN("SELECT * { ?p :name 'n7' { SELECT DISTINCT ?p ?c { ?p :knows/:city ?c } } }", "apply",
         "!scan ?p :knows");
    PLAN("SELECT * { ?p :name 'n7' BIND(IRI(STR(?p)) AS ?q) ?q ?r ?o }", "index join ?q ?r ?o");
}

static void
test_each_join_method_is_chosen_where_it_suits(void **state)
{
    PLAN("SELECT * { ?p :age ?a ; :name ?n ; :city ?c }", "merge join", "!hash", "!index join");
    PLAN("SELECT * { ?p :age ?a ; :city ?c . ?c :code ?k }", "hash join");
    PLAN("SELECT * { ?a :knows ?b . ?b :knows ?a }", "merge join on ?a ?b");
    PLAN("SELECT * { ?a :knows ?b . ?b :knows ?c . ?c :knows ?a }", "intersect");
    PLAN("SELECT * { ?p :name ?n . ?c :label ?l FILTER(?n = ?l) }", "hash join", "!nested-loop");
}

static void
test_the_kind_of_a_term_is_an_index_range(void **state)
{
    PLAN("SELECT (COUNT(*) AS ?n) { ?s ?p ?o FILTER(isLiteral(?o)) }", "count ranges", "!filter");
    PLAN("SELECT * { ?s :knows ?o FILTER(!isIRI(?s)) }", "in a range of ?s", "!filter");
}

static void
test_a_subject_in_many_graphs_is_joined_on_the_graph_too(void **state)
{
    (void)state;
    buffer data = {0};
    for (int i = 0; i < PEOPLE; i++)
        buffer_printf(&data, ":g%d { :s%d :p :o%d }\n", i, i % 10, i);
    void *graphs = api_store(buffer_string(&data));
    check_plan(&graphs, NULL, "SELECT * { GRAPH ?g { ?s :p ?o ; ?q ?other } }",
               (const char *[]){"on ?g ?s", "!checking ?g", "!expand", NULL});
    trivet_store_close(graphs);
    buffer_free(&data);
}

static void
test_rows_without_a_key_are_not_hashed_on_it(void **state)
{
    buffer text = {0};
    buffer_puts(&text, "SELECT * { ?p :name ?n VALUES (?p ?n) {");
    for (int i = 0; i < PEOPLE / 4; i++)
        buffer_printf(&text, " (:p%d UNDEF) (UNDEF 'n%d')", i, i);
    buffer_puts(&text, " } }");
    PLAN(buffer_string(&text), "index join", "!hash");
    buffer_free(&text);
}

static void
test_a_path_to_a_constant_starts_from_the_end_that_reaches_less(void **state)
{
    PLAN("SELECT * { ?p :name 'n7' ; :city+ :c0 }", "path ?p :city+ :c0 on ?p");
}

static void
test_a_limit_avoids_building_tables(void **state)
{
    PLAN("SELECT * { ?p :age ?a ; :knows ?q . ?q :name ?n } LIMIT 3", "!hash");
    PLAN("SELECT * { ?p :age ?a } ORDER BY ?a LIMIT 3 OFFSET 2", "top-k 5");
}

static void
test_comparisons_become_index_ranges(void **state)
{
    PLAN("SELECT * { ?p :age ?a FILTER(?a >= 10 && 6 + 6 > ?a) }", "in a range of ?a", "!filter",
         "[estimated 400]");
}

static void
test_counts_come_from_the_index(void **state)
{
    PLAN("SELECT (COUNT(?p) AS ?n) { ?p :age ?a }", "count ranges");
    PLAN("SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p", "count ranges");
    PLAN("SELECT DISTINCT ?p { ?s ?p ?o }", "count ranges");
}

static void
test_repeats_are_dropped_halfway_if_they_do_not_count(void **state)
{
    PLAN("SELECT DISTINCT ?d { ?a :age 7 ; :knows/:knows/:knows ?b . ?b :knows ?c . ?c :city ?d }",
         "─ distinct");
    PLAN("SELECT ?d { ?a :age 7 ; :knows/:knows/:knows ?b . ?b :knows ?c . ?c :city ?d }",
         "!distinct");
}

static void
test_sampling_sees_skew(void **state)
{
    PLAN("SELECT * { ?c :code 0 . ?p :city ?c ; :age ?a }", "[estimated 10100]");
}

static void
test_repeated_cells_of_values_count_as_one_value(void **state)
{
    PLAN("SELECT * { VALUES (?a ?k) { (1 0) (2 0) (3 0) (4 0) } "
         "VALUES (?b ?k) { (5 0) (6 0) (7 0) } }",
         "[estimated 12]");
}

static void
test_negation_becomes_an_anti_join(void **state)
{
    PLAN("SELECT * { ?p :age ?a FILTER NOT EXISTS { ?p :city ?c FILTER(?c != ?a) } }", "anti");
    PLAN("SELECT * { ?p :age ?a OPTIONAL { ?p :city ?c } FILTER(!BOUND(?c)) }", "anti", "!filter");
    PLAN("SELECT * { ?p :age ?a FILTER EXISTS { ?c :code 1 OPTIONAL { ?c :code ?a } } }",
         "semi apply", "!each row");
    PLAN("SELECT * { ?p :age ?a FILTER EXISTS { SELECT ?a { ?c :code ?a } OFFSET 1 } }",
         "each row");
}

static void
test_forced_methods_and_modes_are_obeyed(void **state)
{
    const char *chain = "SELECT * { ?p :age 7 ; :knows ?q . ?q :city ?c }";
    PLAN_WITH(&(trivet_run_options){.join = TRIVET_JOIN_NESTED_LOOP}, chain, "nested-loop", "!hash",
              "!merge", "!index");
    PLAN_WITH(&(trivet_run_options){.join = TRIVET_JOIN_HASH}, chain, "hash", "!merge", "!index");
    PLAN_WITH(&(trivet_run_options){.join = TRIVET_JOIN_MERGE}, chain, "merge", "!hash", "!index");
    PLAN_WITH(&(trivet_run_options){.join = TRIVET_JOIN_INDEX}, chain, "index", "!hash", "!merge");
    PLAN_WITH(&(trivet_run_options){.mode = TRIVET_MODE_NATIVE}, chain, "expand", "!join");
    PLAN(chain, "!expand");
}

static void
test_only_large_work_is_forked(void **state)
{
    const trivet_run_options two = {.mode = TRIVET_MODE_RELATIONAL, .threads = 2};
    PLAN_WITH(&two, "SELECT (COUNT(*) AS ?n) { ?a :knows/:knows/:name ?n2 }", "(2 threads)");
    PLAN_WITH(&two, "SELECT (COUNT(*) AS ?n) { :p1 :knows/:knows ?b }", "!threads");
    PLAN_WITH(&two, "SELECT * { ?p :name ?n FILTER(REGEX(?n, '7$')) } LIMIT 5000", "!threads");
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_selective_pattern_comes_first_however_it_is_written),
        cmocka_unit_test(test_few_rows_are_fed_into_unions_and_optionals),
        cmocka_unit_test(test_each_join_method_is_chosen_where_it_suits),
        cmocka_unit_test(test_the_kind_of_a_term_is_an_index_range),
        cmocka_unit_test(test_a_subject_in_many_graphs_is_joined_on_the_graph_too),
        cmocka_unit_test(test_rows_without_a_key_are_not_hashed_on_it),
        cmocka_unit_test(test_a_path_to_a_constant_starts_from_the_end_that_reaches_less),
        cmocka_unit_test(test_a_limit_avoids_building_tables),
        cmocka_unit_test(test_comparisons_become_index_ranges),
        cmocka_unit_test(test_counts_come_from_the_index),
        cmocka_unit_test(test_repeats_are_dropped_halfway_if_they_do_not_count),
        cmocka_unit_test(test_sampling_sees_skew),
        cmocka_unit_test(test_repeated_cells_of_values_count_as_one_value),
        cmocka_unit_test(test_negation_becomes_an_anti_join),
        cmocka_unit_test(test_forced_methods_and_modes_are_obeyed),
        cmocka_unit_test(test_only_large_work_is_forked),
    };
    return cmocka_run_group_tests(tests, open_store, api_close_store);
}
