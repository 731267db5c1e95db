/* The cases of expressions.txt, and the limits on expressions. */
#include <stdio.h>

#include "sparql/exec/expr/function.h"
#include "tests/support/expression_rig.h"

enum { CONSTANTS_MAX = 16, FIRST_LIFTED = 100 };

typedef struct {
    var_id variables[CONSTANTS_MAX];
    term_id ids[CONSTANTS_MAX], *columns[CONSTANTS_MAX];
    size_t count;
} lifted_row;

static void
lift_constants(expression_rig *rig, expr *e, lifted_row *row)
{
    for (size_t k = 0; k < e->count; k++)
        lift_constants(rig, e->args[k], row);
    if (e->kind != EXPR_CONSTANT)
        return;
    size_t at = row->count++;
    assert_true(at < CONSTANTS_MAX);
    row->ids[at] = rig_intern(rig, e->constant);
    row->columns[at] = &row->ids[at];
    row->variables[at] = FIRST_LIFTED + (var_id)at;
    *e = (expr){.kind = EXPR_VARIABLE, .variable = row->variables[at]};
}

static trivet_status
run(expression_rig *rig, const expr *e, lifted_row *row, bool kernels, term_id *out,
    trivet_error *err)
{
    expr_program *program;
    TRY(expr_compile(&rig->context, e, (var_list){row->variables, row->count}, &program, err));
    expr_program_use_kernels(program, kernels);
    trivet_status status = expr_evaluate(program, &(batch){1, row->columns}, true, out, err);
    expr_program_free(program);
    return status;
}

/* Folded, then from columns by the kernels, then by the scalar forms alone. */
static bool
check_case(expression_rig *rig, const char *text, const char *answer)
{
    term_id wanted = strcmp(answer, "error") == 0 ? ID_NONE : rig_value(rig, answer), got;
    expr *e = rig_parse(rig, text);
    lifted_row row = {.count = 0};
    for (int way = 0; way < 3; way++) {
        if (way == 1)
            lift_constants(rig, e, &row);
        MUST(run(rig, e, &row, way < 2, &got, &err));
        if (got != wanted) {
            print_error("%s gave %s, not %s (way %d)\n", text, rig_show(rig, got), answer, way);
            return false;
        }
    }
    return true;
}

static void
gives_the_listed_answers(void **state)
{
    char line[1024];
    const char *source = getenv("TRIVET_SOURCE");
    snprintf(line, sizeof line, "%s/tests/sparql/expressions.txt", source ? source : ".");
    FILE *file = fopen(line, "r");
    assert_non_null(file);
    size_t cases = 0, failures = 0;
    while (fgets(line, sizeof line, file)) {
        char *arrow = strstr(line, " => ");
        if (!arrow)
            continue;
        line[strcspn(line, "\n")] = '\0';
        *arrow = '\0';
        failures += !check_case(*state, line, arrow + strlen(" => "));
        cases++;
    }
    fclose(file);
    assert_true(cases > 0);
    assert_int_equal(failures, 0);
}

/* Evaluates with ?a bound to `count` copies of a piece of text. */
static trivet_status
run_on_text(expression_rig *rig, const char *text, const char *piece, size_t count, term_id *out,
            trivet_error *err)
{
    buffer subject = {0};
    while (count--)
        buffer_puts(&subject, piece);
    term t = term_literal(buffer_span(&subject), (span){0});
    lifted_row row = {.variables = {1}, .ids = {rig_intern(rig, &t)}, .count = 1};
    row.columns[0] = row.ids;
    buffer_free(&subject);
    return run(rig, rig_parse(rig, text), &row, true, out, err);
}

static void
names_an_unknown_function(void **state)
{
    trivet_error err;
    term_id id;
    assert_int_equal(run_on_text(*state, "IF(true, 1, :nothing(?a))", "", 0, &id, &err),
                     TRIVET_UNSUPPORTED);
    assert_non_null(strstr(err.message, "<urn:x:nothing>"));
    assert_int_equal(run_on_text(*state, "xsd:integer(1, 2)", "", 0, &id, &err),
                     TRIVET_UNSUPPORTED);
}

static void
a_runaway_pattern_fails_the_query(void **state)
{
    trivet_error err;
    term_id id;
    assert_int_equal(run_on_text(*state, "REGEX(?a, '^(a+)+[^a]')", "a", 60, &id, &err),
                     TRIVET_LIMIT);
    assert_non_null(strstr(err.message, "work limit"));
}

static void
long_texts_are_within_the_work_limit(void **state)
{
    static const char *const true_of_long_text[] = {
        "REGEX(?a, '^(a|b| )*$')", "!REGEX(?a, '.*[xy]')", "!REGEX(?a, '\\\\w+[xy]')",
        "REPLACE(?a, '[ab]+ ', '') = ''", "!CONTAINS(?a, 'ba')"};
    for (size_t i = 0; i < COUNT_OF(true_of_long_text); i++) {
        term_id id;
        MUST(run_on_text(*state, true_of_long_text[i], "ab ", 20000, &id, &err));
        assert_true(id == ID_TRUE);
    }
}

static void
the_watch_is_checked_inside_a_match(void **state)
{
    expression_rig *rig = *state;
    trivet_interrupt raised = {true};
    trivet_error err;
    term_id id;
    rig->context.watch = &(watch){.interrupt = &raised};
    trivet_status status = run_on_text(rig, "REGEX(?a, '^(a+)+[^a]')", "a", 60, &id, &err);
    rig->context.watch = NULL;
    assert_int_equal(status, TRIVET_CANCELLED);
}

static void
growing_strings_are_charged(void **state)
{
    expression_rig *rig = *state;
    trivet_error err;
    term_id id;
    rig->budget.limit = rig->budget.used + (4 << 20);
    trivet_status status = run_on_text(rig, "STRLEN(REPLACE(REPLACE(?a, '.', ?a, 'i'), '.', ?a))",
                                       "a", 300, &id, &err);
    rig->budget.limit = 0;
    assert_int_equal(status, TRIVET_NO_MEMORY);
}

static void
a_sum_of_any_length_needs_no_stack(void **state)
{
    enum { TERMS = 50000 };
    expression_rig *rig = *state;
    arena nodes = {0};
    expr variable = {.kind = EXPR_VARIABLE, .variable = 1}, *sum = &variable;
    for (int i = 1; i < TERMS; i++) {
        expr **args = arena_copy(&nodes, (expr *[]){sum, &variable}, 2 * sizeof *args);
        sum = arena_copy(&nodes, &(expr){.kind = EXPR_ADD, .args = args, .count = 2}, sizeof *sum);
    }
    lifted_row row = {.variables = {1}, .ids = {id_from_integer(2)}, .count = 1};
    row.columns[0] = row.ids;
    term_id id;
    MUST(run(rig, sum, &row, true, &id, &err));
    assert_true(id == id_from_integer(2 * TERMS));
    arena_free(&nodes);
}

static void
programs_share_blank_nodes_within_a_row(void **state)
{
    expression_rig *rig = *state;
    expr_program *programs[2];
    term_id ids[2][2], earlier;
    for (int i = 0; i < 2; i++)
        MUST(expr_compile(&rig->context, rig_parse(rig, "BNODE('x')"), (var_list){0}, &programs[i],
                          &err));
    expr_program_share_blanks(programs[1], programs[0]);
    for (int i = 0; i < 2; i++)
        MUST(expr_evaluate(programs[i], &(batch){.count = 2}, true, ids[i], &err));
    assert_memory_equal(ids[0], ids[1], sizeof ids[0]);
    assert_true(ids[0][0] != ids[0][1]);

    earlier = ids[0][0];
    MUST(expr_evaluate(programs[0], &(batch){.count = 1}, true, ids[0], &err));
    assert_true(ids[0][0] != earlier);
    expr_program_free(programs[0]);
    expr_program_free(programs[1]);
}

static size_t allocations_left;

static bool
fail_one_allocation(void)
{
    return allocations_left-- == 0;
}

static void
survives_every_failed_allocation(void **state)
{
    expression_rig *rig = *state;
    expr *e = rig_parse(
        rig, "IF(REGEX('ab', 'b') && 'x' IN ('y', 1e0, 'x') && isBlank(BNODE('n')),"
             "CONCAT(REPLACE(UCASE('é'), '(.)', '$1$1'), LANG('a'@en), STR(1 + 1e0 + 1)), 0)");
    term_id wanted = rig_value(rig, "'ÉÉen3.0E0'"), got = ID_NONE;
    lifted_row row = {.count = 0};
    for (int lifted = 0; lifted < 2; lifted++) {
        trivet_status status = TRIVET_NO_MEMORY;
        for (size_t turn = 0; status == TRIVET_NO_MEMORY; turn++) {
            trivet_error err;
            allocations_left = turn;
            memory_set_failure_hook(fail_one_allocation);
            status = run(rig, e, &row, true, &got, &err);
            memory_set_failure_hook(NULL);
        }
        assert_int_equal(status, TRIVET_OK);
        assert_true(got == wanted);
        lift_constants(rig, e, &row);
    }
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_listed_answers),
        cmocka_unit_test(names_an_unknown_function),
        cmocka_unit_test(a_runaway_pattern_fails_the_query),
        cmocka_unit_test(long_texts_are_within_the_work_limit),
        cmocka_unit_test(the_watch_is_checked_inside_a_match),
        cmocka_unit_test(growing_strings_are_charged),
        cmocka_unit_test(a_sum_of_any_length_needs_no_stack),
        cmocka_unit_test(programs_share_blank_nodes_within_a_row),
        cmocka_unit_test(survives_every_failed_allocation),
    };
    return cmocka_run_group_tests(tests, rig_open, rig_close);
}
