/* The text index against the scan, on two stores that go through the same random changes; both
 * against BM25 as its definition has it; and the work that the index saves, by counters. */
#include <math.h>

#include "api/private.h"
#include "store/tree/writer.h"
#include "tests/functions/rows.h"

enum { SCANNED, INDEXED, STORES };

static const char *const words[] = {
    "a",      "run",      "runs",  "Running", "runner", "horse",     "horses", "élève",
    "eleves", "Élèves",   "haus",  "Häuser",  "東",     "京",        "東京都", "ไทย",
    "ง่าย",    "3.14",     "l'eau", "straße",  "ÆON",    "x_y",       "ᾳδω",    "İz",
    "ﬁne",    "か\u3099", "서울",  "strasse", "か",     "мои\u0306", "мои"};

static const char *
pick(uint64_t *seed, const char *const *choices, size_t count)
{
    return choices[random_below(seed, count)];
}

#define PICK(seed, ...)                                                                            \
    pick((seed), (const char *[]){__VA_ARGS__}, COUNT_OF(((const char *[]){__VA_ARGS__})))

/* Early words are the common ones. */
static void
put_word(buffer *out, uint64_t *seed)
{
    if (random_below(seed, 4))
        buffer_puts(out, pick(seed, words, 1 + random_below(seed, COUNT_OF(words))));
    else
        buffer_printf(out, "word%d", (int)random_below(seed, 1 + random_below(seed, 300)));
}

static void
put_words(buffer *out, uint64_t *seed, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        buffer_puts(out, i ? PICK(seed, " ", " ", " ", ", ", "", "-") : "");
        put_word(out, seed);
    }
}

/* A number always gives the same string, so strings go out of use and come back. */
static void
put_quad(buffer *out, uint64_t *seed, const char *graph_keyword)
{
    uint64_t string = random_below(seed, 3000), graph = random_below(seed, 4);
    if (graph < 2)
        buffer_printf(out, "%s :g%d { ", graph_keyword, (int)graph);
    buffer_printf(out, ":s%d :p%d \"", (int)random_below(seed, 40), (int)random_below(seed, 3));
    put_words(out, &string, random_below(&string, random_below(&string, 20) ? 7 : 150));
    buffer_printf(out, "\"%s %s\n", PICK(&string, "", "", "@en", "@en", "@fr", "@de", "@ja"),
                  graph < 2 ? "}" : ".");
}

static void
put_search(buffer *out, uint64_t *seed, unsigned depth)
{
    uint64_t kind = random_below(seed, depth ? 10 : 5);
    if (kind < 2) {
        put_word(out, seed);
        buffer_puts(out, PICK(seed, "", "", "", "*", "~1", "^2.5"));
    } else if (kind == 2) {
        buffer_puts(out, PICK(seed, "word1*", "*se?", "r*", "*", "wrod2~1", "absent"));
    } else if (kind < 5) {
        buffer_put(out, '"');
        put_words(out, seed, 2);
        buffer_puts(out, PICK(seed, "\"", "\"~2", " a\"~5", " word*\""));
    } else {
        buffer_put(out, '(');
        put_search(out, seed, depth - 1);
        for (uint64_t more = 1 + random_below(seed, 2); more--;) {
            buffer_puts(out, PICK(seed, " ", " ", " AND ", " +", " -"));
            put_search(out, seed, depth - 1);
        }
        buffer_put(out, ')');
    }
}

static buffer
rows_of(trivet_store *db, const char *sparql, trivet_txn *t, uint64_t *seed)
{
    buffer rows = {0};
    trivet_run_options options = {.join = (trivet_join)random_below(seed, 5), .txn = t};
    options.union_default_graph = hash_bytes(sparql, strlen(sparql), 0) % 2;
    if (run_for_rows(db, sparql, options, &rows) != TRIVET_OK)
        fail_msg("%s\n%s", sparql, rows.data);
    return rows;
}

static void
assert_same_rows(buffer a, buffer b, const char *sparql)
{
    if (strcmp(a.data, b.data) != 0)
        fail_msg("%s\ngave\n%.600s\nand\n%.600s", sparql, a.data, b.data);
    buffer_free(&a);
    buffer_free(&b);
}

static void
compare_searches(trivet_store **stores, trivet_txn **txns, uint64_t *seed)
{
    /* The search string goes between the two parts. */
    static const char *const shapes[][2] = {
        {"SELECT ?s ?n ?p ?at { (?s ?n ?o ?g ?p ?at) text:query '''", "''' } ORDER BY ?o ?s ?p ?g"},
        {"SELECT ?s ?n ?o { (?s ?n ?o) text:query ('''", "''' 5) }"},
        {"SELECT ?s ?n ?o { (?s ?n ?o) text:query (:p0 :p2 '''", "''' 2 'lang:en') }"},
        {"SELECT ?n { (?s ?n) text:query '''", "''' } ORDER BY DESC(?n) LIMIT 20"},
        {"SELECT * { GRAPH ?g { (?s ?n) text:query ('''", "''' 3) } } ORDER BY ?g ?n ?s"},
        {"SELECT * { VALUES ?s { :s1 :s2 } (?s ?n) text:query '''", "''' } ORDER BY ?s ?n"},
        {"SELECT * { ?s :p1 ?o . ?o bif:contains '''", "''' OPTION (score ?n) } ORDER BY ?s ?o"},
        {"SELECT * { (?o ?n) bif:contains '''a-run* NEAR horse OR ", "''' } ORDER BY ?o"},
        {"SELECT * { ?s :p1 ?o FILTER(bif:contains(?o, '''", "''')) } ORDER BY ?s ?o"},
    };
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        buffer sparql = {0};
        buffer_puts(&sparql, shapes[i][0]);
        put_search(&sparql, seed, (unsigned)random_below(seed, 3));
        buffer_puts(&sparql, shapes[i][1]);
        const char *text = buffer_string(&sparql);
        buffer scanned = rows_of(stores[SCANNED], text, txns[SCANNED], seed);
        assert_same_rows(scanned, rows_of(stores[INDEXED], text, txns[INDEXED], seed), text);
        buffer_free(&sparql);
    }
}

static void
put_update(buffer *out, uint64_t *seed)
{
    int subject = (int)random_below(seed, 40);
    switch (random_below(seed, 12)) {
    case 0:
        buffer_printf(out, "CLEAR SILENT %s", PICK(seed, "GRAPH :g0", "DEFAULT"));
        break;
    case 1:
    case 2:
        buffer_printf(out, "DELETE WHERE { :s%d ?p ?o }; DELETE WHERE { GRAPH ?g { :s%d ?p ?o } }",
                      subject, subject);
        break;
    case 3:
        buffer_printf(out,
                      "INSERT { ?s :p2 ?new } WHERE { ?s :p0 ?o BIND(CONCAT(?o, ' a') AS ?new) "
                      "FILTER(STRLEN(?o) = %d) }",
                      subject);
        break;
    case 4: /* These strings never get a quad. */
        buffer_printf(out, "INSERT DATA { :x :p0 'run %d' }; DELETE DATA { :x :p0 'run %d' }",
                      subject, subject);
        break;
    default:
        buffer_puts(out, "INSERT DATA {");
        for (uint64_t count = 1 + random_below(seed, 90); count--;)
            put_quad(out, seed, "GRAPH");
        buffer_puts(out, "}");
    }
}

static void
change_both(trivet_store **stores, trivet_txn **txns, uint64_t *seed)
{
    buffer text = {0};
    bool is_load = random_below(seed, 8) == 0;
    buffer_puts(&text, "PREFIX : <http://e/> ");
    for (uint64_t count = is_load ? random_below(seed, 900) : 0; count--;)
        put_quad(&text, seed, "");
    if (!is_load)
        put_update(&text, seed);
    trivet_input input = {.data = buffer_span(&text), .format = TRIVET_FORMAT_TRIG};
    for (int i = 0; i < STORES; i++)
        MUST(is_load ? trivet_load(stores[i], &input, 1, &(trivet_load_options){.txn = txns[i]},
                                   NULL, &err)
                     : api_update(stores[i], buffer_string(&text),
                                  &(trivet_run_options){.txn = txns[i]}, &err));
    buffer_free(&text);
}

static void
compact_both(trivet_store **stores, uint64_t *seed)
{
    const char *sparql = "SELECT * { (?s ?n ?o) text:query 'run horse' } ORDER BY ?o ?s";
    for (int i = 0; i < STORES; i++) {
        buffer before = rows_of(stores[i], sparql, NULL, seed);
        MUST(trivet_store_compact(stores[i], NULL, &err));
        assert_same_rows(before, rows_of(stores[i], sparql, NULL, seed), sparql);
    }
}

static void
live(trivet_store **stores, uint64_t seed)
{
    for (int step = 0; step < 40; step++) {
        trivet_txn *txns[STORES] = {0};
        uint64_t kind = random_below(&seed, 16);
        if (kind == 0)
            compact_both(stores, &seed);
        if (kind == 1)
            MUST(trivet_store_drop_index(stores[INDEXED], "text", NULL, &err));
        MUST(trivet_store_create_index(stores[INDEXED], "text", NULL, &err));
        for (int i = 0; kind >= 12 && i < STORES; i++)
            MUST(trivet_txn_begin(stores[i], NULL, &txns[i], &err));
        for (uint64_t changes = 1 + random_below(&seed, 3); changes--;)
            change_both(stores, txns, &seed);
        compare_searches(stores, txns, &seed);
        for (int i = 0; i < STORES; i++) {
            if (kind == 12)
                MUST(trivet_txn_commit(txns[i], &err));
            trivet_txn_free(txns[i]);
        }
        if (step % 4 == 3)
            MUST(trivet_store_check(stores[INDEXED], NULL, &err));
    }
}

static void
test_index_and_scan_agree_after_random_changes(void **state)
{
    for (unsigned round = 0; round < test_rounds(2); round++) {
        trivet_store *stores[STORES];
        for (int i = 0; i < STORES; i++) {
            char name[32];
            snprintf(name, sizeof name, "%u-%d.db", round, i);
            MUST(trivet_store_open(test_path(state, name),
                                   &(trivet_store_options){.access = TRIVET_CREATE}, &stores[i],
                                   &err));
        }
        live(stores, round);
        for (int i = 0; i < STORES; i++)
            trivet_store_close(stores[i]);
    }
}

static bool
plan_has(trivet_store *db, const char *sparql, const char *operator)
{
    trivet_result *result = api_query(db, sparql, NULL);
    bool found = strstr(trivet_result_plan(result, TRIVET_FORMAT_TABLE), operator);
    trivet_result_close(result);
    return found;
}

/* Any part of a text, from one character's start to another's. */
static void
put_needle(buffer *out, uint64_t *seed)
{
    buffer text = {0};
    put_words(&text, seed, 1 + random_below(seed, 2));
    size_t start = random_below(seed, 3), end = text.size - random_below(seed, MIN(text.size, 3));
    const char *bytes = buffer_string(&text);
    for (start = MIN(start, end - 1); (bytes[start] & 0xC0) == 0x80;)
        start--;
    while ((bytes[end] & 0xC0) == 0x80)
        end++;
    buffer_append(out, bytes + start, end - start);
    buffer_free(&text);
}

static void
test_filters_keep_their_answers_through_the_index(void **state)
{
    (void)state;
    static const char *const tests[][2] = {
        {"CONTAINS(?o, \"", "\")"},
        {"STRSTARTS(STR(?o), \"", "\")"},
        {"STRENDS(?o, \" ", "\")"},
        {"CONTAINS(LCASE(?o), LCASE(\"", "\"))"},
        {"CONTAINS(UCASE(?o), UCASE(\"", "\"))"},
        {"REGEX(?o, \"^", "\", 'i')"},
        {"REGEX(?o, \"a?", "?s\")"},
        {"REGEX(?o, \"\\\\w ?", "{0,1}\")"},
        {"REGEX(?o, \"\\\\x20", "\")"},
        {"REGEX(?o, \"", "\\\\u0020horse\")"},
        {"REGEX(?o, \"", "|horse\")"},
        {"REGEX(?o, \"", "\", 'qi')"},
    };
    uint64_t seed = 1;
    buffer text = {0};
    for (int i = 0; i < 8000; i++)
        put_quad(&text, &seed, "");
    buffer_puts(&text, ":s0 :p1 :running, 3.14 .");
    trivet_store *stores[STORES] = {api_store(buffer_string(&text)), api_store(text.data)};
    MUST(trivet_store_create_index(stores[INDEXED], "text", NULL, &err));
    unsigned rounds = 150 * test_rounds(2), served = 0;
    for (unsigned i = 0; i < rounds; i++) {
        text.size = 0;
        buffer_printf(&text, "SELECT ?s ?o { ?s %s ?o FILTER(%s", PICK(&seed, ":p0", ":p1", "?p"),
                      tests[i % COUNT_OF(tests)][0]);
        put_needle(&text, &seed);
        buffer_printf(&text, "%s) } ORDER BY ?s ?o", tests[i % COUNT_OF(tests)][1]);
        const char *sparql = buffer_string(&text);
        buffer scanned = rows_of(stores[SCANNED], sparql, NULL, &seed);
        assert_same_rows(scanned, rows_of(stores[INDEXED], sparql, NULL, &seed), sparql);
        served += plan_has(stores[INDEXED], sparql, "text candidates");
    }
    assert_true(served > rounds / 4);
    buffer_free(&text);
    for (int i = 0; i < STORES; i++)
        trivet_store_close(stores[i]);
}

/* Numbered strings: the n-th has "all" once, "third" n % 3 times, "rare" if n % 1000 is 7, and
 * n % 11 words of padding. */

enum { NUMBERED = 30000 };

static int
open_numbered_store(void **state)
{
    buffer text = {0};
    for (int n = 0; n < NUMBERED; n++)
        buffer_printf(&text, ":s%d :p 'all n%d%.*s%s%.*s' .\n", n, n, n % 3 * 6, " third third",
                      n % 1000 == 7 ? " rare" : "", n % 11 * 2, " x x x x x x x x x x");
    buffer_puts(&text, ":s1007 :chosen true .");
    *state = api_store(buffer_string(&text));
    buffer_free(&text);
    MUST(trivet_store_create_index(*state, "text", NULL, &err));
    return 0;
}

static double
length_of(int n)
{
    return 2 + n % 3 + (n % 1000 == 7) + n % 11;
}

static double
bm25(double frequency, double having, double length, double mean_length)
{
    return log(1 + (NUMBERED - having + 0.5) / (having + 0.5)) * frequency * 2.2 /
           (frequency + 1.2 * (0.25 + 0.75 * length / mean_length));
}

#define SEARCH "<http://jena.apache.org/text#query>"

static void
test_scores_are_those_of_bm25(void **state)
{
    double mean = 0;
    for (int n = 0; n < NUMBERED; n++)
        mean += length_of(n) / NUMBERED;
    trivet_result *result =
        api_query(*state, "SELECT ?s ?n { (?s ?n) " SEARCH " 'rare^2 third' }", NULL);
    const trivet_term *row;
    trivet_error err;
    double previous = INFINITY;
    while (trivet_result_step(result, &row, &err) == TRIVET_OK) {
        char text[2][40];
        for (int i = 0; i < 2; i++)
            snprintf(text[i], sizeof text[i], "%.*s", SPAN_ARGS(row[i].text));
        int n = (int)strtol(strrchr(text[0], 's') + 1, NULL, 10);
        double score = strtod(text[1], NULL);
        double wanted = 2 * bm25(n % 1000 == 7, NUMBERED / 1e3, length_of(n), mean) +
                        bm25(n % 3, NUMBERED * 2 / 3.0, length_of(n), mean);
        assert_true(fabs(score / wanted - 1) < 1e-6 && score <= previous);
        previous = score;
    }
    assert_int_equal(trivet_result_rows(result), NUMBERED * 2 / 3 + 10);
    trivet_result_close(result);
}

/* A text search counts each string that it looks at as a comparison. */
static void
assert_work_below(trivet_store *db, const char *sparql, uint64_t rows, const char *counter,
                  long most)
{
    trivet_result *result = api_query(db, sparql, &(trivet_run_options){.profile = true});
    const trivet_term *row;
    trivet_error err;
    while (trivet_result_step(result, &row, &err) == TRIVET_OK)
        continue;
    if (trivet_result_rows(result) != rows || api_profile_total(result, counter) >= most)
        fail_msg("%s\n%s", sparql, trivet_result_plan(result, TRIVET_FORMAT_TABLE));
    trivet_result_close(result);
}

static void
test_the_best_few_are_found_without_scoring_all(void **state)
{
    assert_work_below(*state, "SELECT * { ?s " SEARCH " ('all' 10) }", 10, "comparisons", 1000);
    assert_work_below(*state, "SELECT * { ?s " SEARCH " ('all third rare' 3) }", 3, "comparisons",
                      5000);
    assert_work_below(*state, "SELECT * { (?s ?n) " SEARCH " 'third' } ORDER BY DESC(?n) LIMIT 5",
                      5, "comparisons", 1000);
    assert_work_below(*state, "SELECT * { ?s " SEARCH " 'all AND rare' }", 30, "comparisons", 100);
}

static void
test_cost_decides_whether_the_search_comes_first(void **state)
{
    assert_work_below(*state, "SELECT * { ?s " SEARCH " 'all' ; :chosen true }", 1, "comparisons",
                      10);
    assert_work_below(*state, "SELECT * { ?s :p ?o ; :chosen true . ?o bif:contains 'all' }", 1,
                      "comparisons", 10);
    assert_work_below(*state, "SELECT * { ?s :p ?o . ?o bif:contains 'rare' }", 30, "steps", 3000);
    assert_work_below(*state, "SELECT * { ?s :p ?o FILTER(CONTAINS(?o, 'd rar')) }", 20, "steps",
                      3000);
    assert_work_below(*state, "SELECT * { ?s :p ?o FILTER(REGEX(STR(?o), '^ALL N1007 ', 'i')) }", 1,
                      "steps", 3000);
    assert_false(plan_has(*state, "SELECT * { ?s :p ?o FILTER(STRSTARTS(?o, 'all')) }", "text"));
}

static void
test_a_last_test_needs_no_scan_unless_it_is_scored(void **state)
{
    MUST(trivet_store_drop_index(*state, "text", NULL, &err));
    assert_work_below(*state, "SELECT ?o { ?s :chosen true . (?s ?n ?o) " SEARCH " 'all' }", 1,
                      "comparisons", 10);
    MUST(trivet_store_create_index(*state, "text", NULL, &err));
}

static void
test_deleted_strings_do_not_slow_a_rare_word(void **state)
{
    trivet_run_options within = {.profile = true};
    MUST(trivet_txn_begin(*state, NULL, &within.txn, &err));
    MUST(api_update(*state, "DELETE { ?s :p ?o } WHERE { ?s :p ?o FILTER(?s != :s1007) }", &within,
                    &err));
    trivet_result *result = api_query(*state, "SELECT * { ?s " SEARCH " 'n1007' }", &within);
    const trivet_term *row;
    trivet_error err;
    while (trivet_result_step(result, &row, &err) == TRIVET_OK)
        continue;
    assert_int_equal(trivet_result_rows(result), 1);
    assert_in_range(api_profile_total(result, "blocks"), 1, 20);
    trivet_result_close(result);
    trivet_txn_free(within.txn);
}

static void
test_small_commits_make_few_segments(void **state)
{
    (void)state;
    trivet_store *db = api_store("");
    MUST(trivet_store_create_index(db, "text", NULL, &err));
    for (int commit = 0; commit < 100; commit++) {
        buffer text = {0};
        buffer_puts(&text, "INSERT DATA { :s :p 0");
        for (int i = 0; i < 64; i++)
            buffer_printf(&text, ", 'one %d %d'", commit, i);
        buffer_puts(&text, "}");
        MUST(api_update(db, buffer_string(&text), NULL, &err));
        buffer_free(&text);
    }
    txn *t;
    MUST(txn_begin_read(db->store, &t, &err));
    assert_in_range(tree_size(txn_table(t, "text_segments")), 1, 10);
    txn_free(t);
    MUST(trivet_store_check(db, NULL, &err));
    trivet_store_close(db);
}

static void
test_check_finds_a_stray_key_in_each_table(void **state)
{
    static const char *const tables[] = {"text_segments", "text_bytes", "text_words",
                                         "text_lengths", "text_unused"};
    trivet_store *db = *state;
    for (size_t i = 0; i < 2 * COUNT_OF(tables); i++) {
        txn *t;
        index_key stray = {{id_make(TAG_STRING, 0), 1, 2, 3}};
        MUST(txn_begin_write(db->store, NULL, &t, &err));
        MUST(tree_change(txn_table(t, tables[i / 2]), &stray, 1, i % 2 == 0, &err));
        MUST(txn_commit(t, &err));
        txn_free(t);
        if (i % 2 == 0)
            MUST_FAIL(trivet_store_check(db, NULL, &err), TRIVET_CORRUPT, tables[i / 2]);
    }
    MUST(trivet_store_check(db, NULL, &err));
}

int
main(void)
{
    const struct CMUnitTest on_numbered_strings[] = {
        cmocka_unit_test(test_scores_are_those_of_bm25),
        cmocka_unit_test(test_the_best_few_are_found_without_scoring_all),
        cmocka_unit_test(test_cost_decides_whether_the_search_comes_first),
        cmocka_unit_test(test_a_last_test_needs_no_scan_unless_it_is_scored),
        cmocka_unit_test(test_deleted_strings_do_not_slow_a_rare_word),
        cmocka_unit_test(test_check_finds_a_stray_key_in_each_table),
    };
    const struct CMUnitTest on_own_stores[] = {
        FOLDER_TEST(test_index_and_scan_agree_after_random_changes),
        cmocka_unit_test(test_filters_keep_their_answers_through_the_index),
        cmocka_unit_test(test_small_commits_make_few_segments),
    };
    return cmocka_run_group_tests(on_numbered_strings, open_numbered_store, close_test_store) +
           cmocka_run_group_tests(on_own_stores, NULL, NULL);
}
