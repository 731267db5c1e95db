/* Plans that join rows of ids, as rules do. One is kept while the store changes, and run with other
 * rows. */
#include "api/private.h"
#include "sparql/exec/prepared.h"
#include "store/dictionary/dictionary.h"
#include "tests/support/public_api.h"

typedef struct {
    trivet_store *db;
    trivet_statement *statement;
    arena memory;
    algebra parameter, join;
    prepared_plan plan;
} fixture;

static eval_settings
begin(const fixture *f)
{
    eval_settings settings = {.mode = TRIVET_MODE_RELATIONAL, .threads = 1};
    MUST(txn_begin_read(f->db->store, &settings.txn, &err));
    MUST(query_terms_open(settings.txn, NULL, &settings.terms, &err));
    return settings;
}

static void
end(const eval_settings *settings)
{
    query_terms_close(settings->terms);
    txn_free(settings->txn);
}

/* The parameter gives ?x. */
static int
set_up(void **state)
{
    fixture *f = *state = test_calloc(1, sizeof *f);
    f->db = api_store(":a :p :b . :b :q 1, 2 .");
    f->statement = api_prepare(f->db, "SELECT ?x { ?x :p ?y . ?y :q ?z }");
    const request *r = f->statement->shared->request;
    algebra *inputs[] = {&f->parameter, r->query.pattern->inputs[0]};
    f->parameter =
        (algebra){ALGEBRA_VALUES, .values = {r->query.columns, .rows = 1, .is_parameter = true}};
    f->join = (algebra){ALGEBRA_JOIN, .inputs = arena_copy(&f->memory, inputs, sizeof inputs),
                        .count = 2};
    eval_settings settings = begin(f);
    MUST(solutions_prepare(r, &f->join, r->query.columns, &settings, &f->memory, &f->plan, &err));
    end(&settings);
    return 0;
}

static int
tear_down(void **state)
{
    fixture *f = *state;
    arena_free(&f->memory);
    trivet_statement_free(f->statement);
    trivet_store_close(f->db);
    test_free(f);
    return 0;
}

static trivet_status
count_rows(void *count, const batch *rows, trivet_error *err)
{
    (void)err;
    *(size_t *)count += rows->count;
    return TRIVET_OK;
}

static size_t
solutions_for(const fixture *f, const char *iri, bool should_give_up)
{
    eval_settings settings = begin(f);
    term x = term_iri(span_of(iri));
    term_id id;
    MUST(dictionary_find(txn_dictionary(settings.txn), &x, &id, &err));
    size_t count = 0;
    trivet_error err;
    settings.quota = &(work_quota){.batches_max = 256};
    assert_int_equal(solutions_visit_prepared(&f->plan, &(inline_data){.rows = 1, .ids = &id},
                                              &settings, count_rows, &count, &err),
                     should_give_up ? TRIVET_LIMIT : TRIVET_OK);
    assert_int_equal(work_quota_is_exceeded(settings.quota), should_give_up);
    end(&settings);
    return count;
}

static void
it_sees_the_rows_and_the_snapshot_of_each_run(void **state)
{
    fixture *f = *state;
    assert_int_equal(solutions_for(f, "http://e/a", false), 2);
    assert_int_equal(solutions_for(f, "http://e/b", false), 0);
    MUST(api_update(f->db, "DELETE DATA { :b :q 1 } ; INSERT DATA { :b :p :c . :c :q 1, 2, 3 }",
                    NULL, &err));
    assert_int_equal(solutions_for(f, "http://e/a", false), 1);
    assert_int_equal(solutions_for(f, "http://e/b", false), 3);
}

static void
it_gives_up_on_much_work(void **state)
{
    enum { MANY = 50000 };
    fixture *f = *state;
    buffer update = {0};
    buffer_puts(&update, "INSERT DATA { ");
    for (unsigned i = 0; i < MANY; i++)
        buffer_printf(&update, ":b :q %u . ", i);
    buffer_puts(&update, "}");
    MUST(api_update(f->db, buffer_string(&update), NULL, &err));
    buffer_free(&update);
    assert_true(solutions_for(f, "http://e/a", true) < MANY / 2);
}

/* The rare predicates make the estimate for ?x ?p ?z far too low. */
static void
rows_that_share_their_first_id_are_not_compared_with_every_match(void **state)
{
    enum { MATCHES = 5000, ROWS = 1000, WIDTH = 3 };
    fixture *f = *state;
    buffer text = {0};
    buffer_puts(&text, "INSERT DATA { :list :first :q . ");
    for (unsigned i = 0; i < MATCHES; i++)
        buffer_printf(&text, ":x%u :q %u . :a :rare%u 1 . ", i, i, i);
    buffer_puts(&text, "}");
    MUST(api_update(f->db, buffer_string(&text), NULL, &err));
    buffer_free(&text);

    trivet_statement *statement =
        api_prepare(f->db, "SELECT ?p ?x ?y { ?list :first ?p . ?x ?p ?z BIND(?z + 0 AS ?y) }");
    const request *r = statement->shared->request;
    eval_settings settings = begin(f);
    term q = term_iri(span_of("http://e/q"));
    term_id ids[ROWS * WIDTH];
    MUST(dictionary_find(txn_dictionary(settings.txn), &q, ids, &err));
    for (size_t i = 1; i < COUNT_OF(ids); i++)
        ids[i] = ids[0];
    algebra values = {ALGEBRA_VALUES, .values = {r->query.columns, .rows = ROWS, .ids = ids}};
    algebra *inputs[] = {&values, r->query.pattern->inputs[0]};
    algebra join = {ALGEBRA_JOIN, .inputs = inputs, .count = 2};
    solutions *s;
    MUST(solutions_open(r, &join, r->query.columns, &settings, &s, &err));
    solutions_explain(s, false, &text);
    assert_non_null(strstr(buffer_string(&text), "join on ?p ?x"));
    solutions_close(s);
    buffer_free(&text);
    end(&settings);
    trivet_statement_free(statement);
}

int
main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(it_sees_the_rows_and_the_snapshot_of_each_run, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(it_gives_up_on_much_work, set_up, tear_down),
        cmocka_unit_test_setup_teardown(
            rows_that_share_their_first_id_are_not_compared_with_every_match, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
