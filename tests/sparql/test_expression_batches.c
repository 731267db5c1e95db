/* Properties that tie the quick paths to the plain definitions, over terms of every kind. */
#include "base/parallel.h"
#include "sparql/exec/expr/function.h"
#include "sparql/exec/expr/sort_key.h"
#include "tests/support/expression_rig.h"

enum { ROWS = 200, BATCHES = 3, EXPRESSIONS = 150 };

static expr_program *
compiled(expression_rig *rig, const char *text, bool kernels)
{
    expr_program *program;
    MUST(expr_compile(&rig->context, rig_parse(rig, text), rig_layout(), &program, &err));
    expr_program_use_kernels(program, kernels);
    return program;
}

/* With ?a and ?b as every pair of samples; the second program runs without kernels. */
static void
expect_same_on_all_pairs(expression_rig *rig, const char *text, const char *definition)
{
    expr_program *quick = compiled(rig, text, true), *plain = compiled(rig, definition, false);
    term_id same[RIG_SAMPLES_MAX], got[RIG_SAMPLES_MAX], wanted[RIG_SAMPLES_MAX];
    batch input = {rig->sample_count, (term_id *[]){rig->samples, same, same}};
    for (size_t b = 0; b < (strstr(text, "?b") ? rig->sample_count : 2); b++) {
        for (size_t i = 0; i < rig->sample_count; i++)
            same[i] = rig->samples[b];
        MUST(expr_evaluate(quick, &input, true, got, &err));
        MUST(expr_evaluate(plain, &input, true, wanted, &err));
        for (size_t i = 0; i < rig->sample_count; i++)
            if (got[i] != wanted[i])
                fail_msg("%s of %s and %s: %s, not %s", text, rig_show(rig, rig->samples[i]),
                         rig_show(rig, same[i]), rig_show(rig, got[i]), rig_show(rig, wanted[i]));
    }
    expr_program_free(quick);
    expr_program_free(plain);
}

static void
kernels_agree_with_scalar_forms(void **state)
{
    static const char *const texts[] = {"?a = ?b",
                                        "?a != ?b",
                                        "?a < ?b",
                                        "?a <= ?b",
                                        "?a > ?b",
                                        "?a >= ?b",
                                        "sameTerm(?a, ?b)",
                                        "?a + ?b",
                                        "?a - ?b",
                                        "?a * ?b",
                                        "?a / ?b",
                                        "STR(?a) = ?b",
                                        "?a * 1 = ?b",
                                        "?a = :a",
                                        "?a != :b",
                                        "?a = 1",
                                        "?a != 'a'",
                                        "?a < 2.5",
                                        "2 >= ?a",
                                        "?a > '2020-02-29Z'^^xsd:date",
                                        "?a = true",
                                        "?a <= '2020-02-29T00:00:00Z'^^xsd:dateTime",
                                        "?a > 1e0",
                                        "!?a",
                                        "-?a",
                                        "+?a",
                                        "ABS(?a)",
                                        "ROUND(?a)",
                                        "CEIL(?a)",
                                        "FLOOR(?a)",
                                        "YEAR(?a)",
                                        "MONTH(?a)",
                                        "DAY(?a)",
                                        "HOURS(?a)",
                                        "MINUTES(?a)",
                                        "SECONDS(?a)",
                                        "isNumeric(?a)",
                                        "STR(?a)",
                                        "LANG(?a)",
                                        "DATATYPE(?a)",
                                        "DATATYPE(?a * 2)",
                                        "xsd:integer(?a)",
                                        "xsd:string(?a)",
                                        "xsd:date(?a)"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        expect_same_on_all_pairs(*state, texts[i], texts[i]);
}

/* Each batch is one sample over and over, but for a last row that breaks the run. */
static void
runs_of_one_tag_agree_with_scalar_forms(void **state)
{
    static const char *const operators[] = {"=", "!=", "<", "<=", ">", ">="};
    static const char *const constants[] = {"1",
                                            "2.5",
                                            "1e-1",
                                            ":a",
                                            "'a'",
                                            "'ab'",
                                            "'a'@en",
                                            "(1/0)",
                                            "'NaN'^^xsd:double",
                                            "'2020-02-29Z'^^xsd:date",
                                            "'2020-02-29T00:00:00'^^xsd:dateTime"};
    enum { RUN = 40 };
    expression_rig *rig = *state;
    for (size_t i = 0; i < COUNT_OF(operators) * COUNT_OF(constants); i++) {
        char text[100];
        snprintf(text, sizeof text, "?a %s %s", operators[i % COUNT_OF(operators)],
                 constants[i / COUNT_OF(operators)]);
        expr_program *quick = compiled(rig, text, true), *plain = compiled(rig, text, false);
        for (size_t s = 0; s < rig->sample_count; s++) {
            term_id ids[RUN], got[RUN], wanted[2], *last = ids + RUN - 2;
            for (size_t row = 0; row < RUN; row++)
                ids[row] = rig->samples[row + 1 < RUN ? s : (s + 1 + i % 7) % rig->sample_count];
            MUST(
                expr_evaluate(quick, &(batch){RUN, (term_id *[]){ids, ids, ids}}, true, got, &err));
            MUST(expr_evaluate(plain, &(batch){2, (term_id *[]){last, last, last}}, true, wanted,
                               &err));
            if (got[0] != wanted[0] || got[RUN - 1] != wanted[1])
                fail_msg("%s of %s and %s", text, rig_show(rig, last[0]), rig_show(rig, last[1]));
        }
        expr_program_free(quick);
        expr_program_free(plain);
    }
}

static void
a_list_that_is_spelt_out_means_the_same(void **state)
{
    expect_same_on_all_pairs(*state, "?a = 1 || ?a = 'a' || ?a = :b",
                             "false || ?a = 1 || ?a = 'a' || ?a = :b");
    expect_same_on_all_pairs(*state, "?a != 1 && ?a != 'a' && ?a != :b",
                             "true && ?a != 1 && ?a != 'a' && ?a != :b");
    expect_same_on_all_pairs(*state, "?a = 1 || ?b = 2 || ?a = 3",
                             "false || ?a = 1 || ?b = 2 || ?a = 3");
}

static void
in_is_a_disjunction_of_equalities(void **state)
{
    static const char *const needles[] = {"?a", "STR(?a)", "IRI(STR(?a))", "(?a * 1)"};
    static const char *const members[] = {":a",
                                          ":b",
                                          "'a'",
                                          "'1'",
                                          "'a'@en",
                                          "1",
                                          "2",
                                          "2.5",
                                          "1e0",
                                          "true",
                                          "'a'^^:t",
                                          "(1/0)",
                                          "?c",
                                          "'NaN'^^xsd:double",
                                          "'2020-02-29'^^xsd:date",
                                          "'2020-02-29T00:00:00Z'^^xsd:dateTime"};
    uint64_t seed = 0;
    for (int round = 0; round < 100; round++) {
        const char *needle = needles[random_below(&seed, COUNT_OF(needles))];
        buffer list = {0}, disjunction = {0};
        buffer_printf(&list, "%s IN (", needle);
        buffer_puts(&disjunction, "false || "); /* Or it would be compiled as an IN too. */
        for (size_t left = 1 + random_below(&seed, 3); left > 0; left--) {
            const char *member = members[random_below(&seed, COUNT_OF(members))];
            buffer_printf(&list, "%s%s", member, left > 1 ? ", " : ")");
            buffer_printf(&disjunction, "%s = %s%s", needle, member, left > 1 ? " || " : "");
        }
        expect_same_on_all_pairs(*state, buffer_string(&list), buffer_string(&disjunction));
        buffer_free(&list);
        buffer_free(&disjunction);
    }
}

/* Each _ of a form is another expression. */
static void
generate(uint64_t *seed, unsigned depth, buffer *out)
{
    static const char *const leaves[] = {"?a", "?a",  "?a",  "?b",  "?c",
                                         "1",  "2.5", "1e0", "'a'", ":a"};
    static const char *const forms[] = {
        "(_ || _ || _)",
        "(_ && _)",
        "(!_)",
        "IF(_, _, _)",
        "COALESCE(_, _, _)",
        "COALESCE(_, _)",
        "(_ = _)",
        "(_ < _)",
        "(_ IN (_, 1, 'a'))",
        "(_ + _)",
        "(_ * _ - _ + _)",
        "STR(_)",
        "STRLEN(STR(_))",
        "LANG(_)",
        "UCASE(STR(_))",
        "CONCAT(STR(_), STR(_))",
        "CONTAINS(STR(_), '1')",
        "REGEX(STR(_), LANG(_))",
        "isLiteral(_)",
    };
    if (depth == 0 || random_below(seed, 5) == 0) {
        buffer_puts(out, leaves[random_below(seed, COUNT_OF(leaves))]);
        return;
    }
    for (const char *at = forms[random_below(seed, COUNT_OF(forms))]; *at; at++) {
        if (*at == '_')
            generate(seed, depth - 1, out);
        else
            buffer_put(out, *at);
    }
}

static term_id
value_of_row(expr_program *program, term_id columns[3][ROWS], size_t row)
{
    term_id id;
    batch one = {1, (term_id *[]){&columns[0][row], &columns[1][row], &columns[2][row]}};
    MUST(expr_evaluate(program, &one, true, &id, &err));
    return id;
}

static void
check_batches(expression_rig *rig, const char *text, const char *negation, uint64_t *seed)
{
    expr_program *quick = compiled(rig, text, true), *plain = compiled(rig, text, false);
    expr_program *opposite = compiled(rig, negation, false);
    for (int round = 0; round < BATCHES; round++) {
        term_id columns[3][ROWS], got[ROWS];
        uint32_t selected[ROWS];
        size_t count, next = 0;
        for (size_t i = 0; i < 3 * ROWS; i++)
            columns[i / ROWS][i % ROWS] = rig->samples[random_below(seed, rig->sample_count)];
        batch input = {ROWS, (term_id *[]){columns[0], columns[1], columns[2]}};
        MUST(expr_select(quick, &input, selected, &count, &err));
        MUST(expr_evaluate(quick, &input, round % 2, got, &err));
        MUST(term_reader_intern(rig->reader, got, ROWS, &err));
        for (size_t i = 0; i < ROWS; i++) {
            bool chosen = next < count && selected[next] == i;
            next += chosen;
            if (got[i] != value_of_row(plain, columns, i) ||
                chosen != (value_of_row(opposite, columns, i) == ID_FALSE))
                fail_msg("%s of %s, %s and %s", text, rig_show(rig, columns[0][i]),
                         rig_show(rig, columns[1][i]), rig_show(rig, columns[2][i]));
        }
        assert_int_equal(next, count);
    }
    expr_program_free(quick);
    expr_program_free(plain);
    expr_program_free(opposite);
}

static void
a_batch_gives_what_its_rows_give_alone(void **state)
{
    uint64_t seed = 0;
    for (int i = 0; i < EXPRESSIONS; i++) {
        buffer negation = {0};
        buffer_put(&negation, '!');
        generate(&seed, 3, &negation);
        check_batches(*state, buffer_string(&negation) + 1, buffer_string(&negation), &seed);
        buffer_free(&negation);
    }
}

static void
sort_keys_agree_with_less_than(void **state)
{
    expression_rig *rig = *state;
    buffer keys = {0};
    size_t ends[RIG_SAMPLES_MAX + 1] = {0};
    MUST(sort_keys_append(rig->reader, rig->samples, rig->sample_count, &keys, ends + 1, &err));
    expr_program *less = compiled(rig, "?a < ?b", false);
    for (size_t pair = 0; pair < rig->sample_count * rig->sample_count; pair++) {
        size_t i = pair / rig->sample_count, j = pair % rig->sample_count;
        term_id a = rig->samples[i], b = rig->samples[j], is_less;
        span left = {keys.data + ends[i], ends[i + 1] - ends[i]},
             right = {keys.data + ends[j], ends[j + 1] - ends[j]};
        MUST(expr_evaluate(less, &(batch){1, (term_id *[]){&a, &b, &b}}, true, &is_less, &err));
        bool must_precede =
            is_less == ID_TRUE || (id_is_inline(a) && id_tag_of(a) == id_tag_of(b) && a < b);
        if (span_starts_with(left, right) != (a == b) ||
            (must_precede && span_compare(left, right) >= 0))
            fail_msg("keys of %s and %s", rig_show(rig, a), rig_show(rig, b));
    }
    expr_program_free(less);
    buffer_free(&keys);
}

static void
a_transient_has_the_key_of_its_term(void **state)
{
    expression_rig *rig = *state;
    expr_program *program = compiled(rig, "COALESCE(?a * 1, STR(?a))", true);
    buffer keys[2] = {{0}, {0}};
    term_id ids[RIG_SAMPLES_MAX];
    size_t ends[RIG_SAMPLES_MAX];
    batch input = {rig->sample_count, (term_id *[]){rig->samples, rig->samples, rig->samples}};
    for (int interned = 0; interned < 2; interned++) {
        MUST(expr_evaluate(program, &input, interned, ids, &err));
        MUST(sort_keys_append(rig->reader, ids, input.count, &keys[interned], ends, &err));
    }
    assert_true(span_equal(buffer_span(&keys[0]), buffer_span(&keys[1])));
    buffer_free(&keys[0]);
    buffer_free(&keys[1]);
    expr_program_free(program);
}

enum { THREADS = 4, NAMES = 3000 };

typedef struct {
    query_terms *terms;
    term_id ids[THREADS][NAMES];
} interning_race;

static trivet_status
intern_names(void *context, unsigned thread, trivet_error *err)
{
    interning_race *race = context;
    for (int i = 0; i < NAMES; i++) {
        char text[ID_TEXT_MAX];
        term t = term_iri(id_decode(id_from_integer(i), text).text);
        TRY(query_terms_intern(race->terms, &t, &race->ids[thread][i], err));
    }
    return TRIVET_OK;
}

static void
threads_intern_a_term_to_one_id(void **state)
{
    expression_rig *rig = *state;
    static interning_race race;
    race.terms = rig->context.terms;
    MUST(parallel_run(THREADS, intern_names, &race, &err));
    for (int thread = 1; thread < THREADS; thread++)
        assert_memory_equal(race.ids[0], race.ids[thread], sizeof race.ids[0]);
    for (int i = 0; i < NAMES; i++) {
        char text[ID_TEXT_MAX];
        term t;
        MUST(term_reader_read(rig->reader, &race.ids[0][i], 1, &t, &err));
        assert_true(span_equal(t.text, id_decode(id_from_integer(i), text).text));
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_agree_with_scalar_forms),
        cmocka_unit_test(runs_of_one_tag_agree_with_scalar_forms),
        cmocka_unit_test(a_list_that_is_spelt_out_means_the_same),
        cmocka_unit_test(in_is_a_disjunction_of_equalities),
        cmocka_unit_test(a_batch_gives_what_its_rows_give_alone),
        cmocka_unit_test(sort_keys_agree_with_less_than),
        cmocka_unit_test(a_transient_has_the_key_of_its_term),
        cmocka_unit_test(threads_intern_a_term_to_one_id),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
