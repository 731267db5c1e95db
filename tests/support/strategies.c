#include "tests/support/strategies.h"

#include "sparql/parse/parse.h"

static const struct {
    const char *name;
    trivet_mode mode;
    trivet_join join;
} strategies[] = {
    {"auto", TRIVET_MODE_AUTO, TRIVET_JOIN_AUTO},
    {"relational", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_AUTO},
    {"native", TRIVET_MODE_NATIVE, TRIVET_JOIN_AUTO},
    {"nested-loop", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_NESTED_LOOP},
    {"index", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_INDEX},
    {"merge", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_MERGE},
    {"hash", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_HASH},
};

static trivet_status
note_ordering(query_check *check, trivet_error *err)
{
    request *r;
    TRY(sparql_parse(check->text, &(parse_options){.base = span_of(check->base)}, &r, err));
    const algebra *top = r->query.pattern;
    while (r->form == TRIVET_SELECT && top->kind != ALGEBRA_PROJECT)
        top = top->inputs[0];
    check->matching.ordered = r->form == TRIVET_SELECT && top->inputs[0]->kind == ALGEBRA_ORDER;
    request_free(r);
    return TRIVET_OK;
}

trivet_status
check_every_strategy(trivet_store *store, query_check check, trivet_error *err)
{
    TRY(note_ordering(&check, err));
    trivet_statement *statement;
    trivet_prepare_options preparing = {.base = check.base};
    TRY(trivet_prepare(check.text.data, check.text.size, &preparing, &statement, err));
    trivet_status status = TRIVET_OK;
    for (size_t i = 0; status == TRIVET_OK && i < COUNT_OF(strategies); i++) {
        check.options.mode = strategies[i].mode;
        check.options.join = strategies[i].join;
        grid got = {.arena = check.wanted->arena};
        trivet_error cause;
        status = grid_from_query(&got, store, statement, &check.options, check.format, &cause);
        if (status == TRIVET_OK)
            status = grid_compare(&got, check.wanted, check.matching, &cause);
        if (status != TRIVET_OK)
            error_describe(err, status, "%s: %s", strategies[i].name, cause.message);
    }
    trivet_statement_free(statement);
    return status;
}

trivet_status
run_update_text(trivet_store *store, span text, const char *base, trivet_error *err)
{
    trivet_statement *statement;
    trivet_prepare_options preparing = {.expect = TRIVET_EXPECT_UPDATE, .base = base};
    TRY(trivet_prepare(text.data, text.size, &preparing, &statement, err));
    trivet_status status = trivet_update(store, statement, NULL, NULL, err);
    trivet_statement_free(statement);
    return status;
}
