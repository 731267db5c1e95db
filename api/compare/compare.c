/* Runs a query by every strategy. The first run of each is profiled, digests the answer and warms
 * the cache; the time is that of the best of a few plain runs after it. */
#include "api/compare/comparison.h"
#include "api/private.h"

#define DEFAULT_TIME_LIMIT 10.0
#define TIMED_RUNS_MAX 9
#define TIMED_SECONDS 0.1 /* No further run starts after this long. */
#define ROWS_BETWEEN_CHECKS 1024

static const struct {
    const char *name;
    trivet_mode mode;
    trivet_join join;
} strategies[STRATEGY_COUNT] = {
    {"nested-loop", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_NESTED_LOOP},
    {"index", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_INDEX},
    {"merge", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_MERGE},
    {"hash", TRIVET_MODE_RELATIONAL, TRIVET_JOIN_HASH},
    {"native", TRIVET_MODE_NATIVE, TRIVET_JOIN_AUTO},
    {"auto", TRIVET_MODE_AUTO, TRIVET_JOIN_AUTO},
};

typedef struct {
    trivet_comparison *comparison;
    trivet_store *store;
    const trivet_statement *statement;
    trivet_run_options options; /* With the snapshot as their transaction. */
    adjacency_view *arrays;
    trivet_error arrays_failure;
} comparison_run;

/* The result's time limit is paused between steps, so `clock` enforces one that includes the time
 * spent on the digest. */
static trivet_status
pull_rows(trivet_result *result, const watch *clock, answer_digest *digest, trivet_error *err)
{
    for (size_t rows = 1;; rows++) {
        const term *row;
        TRY(trivet_result_step(result, &row, err));
        if (digest)
            answer_digest_add(digest, row);
        if (rows % ROWS_BETWEEN_CHECKS == 0)
            TRY(watch_check(clock, err));
    }
}

static trivet_status
pull_and_profile(comparison_run *c, trivet_result *result, const watch *clock,
                 strategy_outcome *out, trivet_error *err)
{
    arena *a = &c->comparison->arena;
    if (!answer_digest_init(&out->answer, trivet_result_columns(result), a))
        return out_of_memory(NULL, err);
    trivet_status status = pull_rows(result, clock, &out->answer, err);
    out->work = result_work(result);
    const char *plan = trivet_result_plan(result, TRIVET_FORMAT_JSON);
    if (!plan || !(out->plan = arena_span(a, span_of(plan))).data)
        return out_of_memory(NULL, err);
    return status;
}

/* Runs the query once, with a profile and a digest unless `profiled` is NULL. */
static trivet_status
run_once(comparison_run *c, strategy_outcome *profiled, double *seconds, trivet_error *err)
{
    double started = clock_seconds();
    watch clock = {.limit = c->options.timeout, .resumed_at = started};
    c->options.profile = profiled;
    trivet_result *result = NULL;
    trivet_status status = trivet_query(c->store, c->statement, &c->options, &result, err);
    if (status == TRIVET_OK)
        status = profiled ? pull_and_profile(c, result, &clock, profiled, err)
                          : pull_rows(result, &clock, NULL, err);
    trivet_result_close(result);
    *seconds = clock_seconds() - started;
    return status == TRIVET_DONE ? TRIVET_OK : status;
}

static trivet_status
measure(comparison_run *c, strategy_outcome *out, trivet_error *err)
{
    if (c->options.mode == TRIVET_MODE_NATIVE && !c->arrays) {
        *err = c->arrays_failure;
        return err->status;
    }
    TRY(run_once(c, out, &out->seconds, err));
    if (out->seconds > c->options.timeout / 4)
        return TRIVET_OK;
    double seconds, spent = 0;
    for (unsigned i = 0; i < TIMED_RUNS_MAX && spent < TIMED_SECONDS; i++) {
        TRY(run_once(c, NULL, &seconds, err));
        out->seconds = MIN(out->seconds, seconds);
        spent += seconds;
    }
    return TRIVET_OK;
}

/* A strategy that runs out of time or memory is reported as such. Any other failure ends the
 * comparison. */
static bool
is_reportable(trivet_status status)
{
    return status == TRIVET_OK || status == TRIVET_TIMEOUT || status == TRIVET_NO_MEMORY;
}

static trivet_status
run_strategy(comparison_run *c, size_t index, trivet_error *err)
{
    strategy_outcome *out = &c->comparison->outcomes[index];
    out->name = strategies[index].name;
    c->options.mode = strategies[index].mode;
    c->options.join = strategies[index].join;
    out->status = measure(c, out, err);
    if (!is_reportable(out->status))
        return out->status;
    if (out->status != TRIVET_OK &&
        !(out->message = arena_span(&c->comparison->arena, span_of(err->message)).data))
        return out_of_memory(NULL, err);
    return TRIVET_OK;
}

static trivet_status
prepare_arrays(comparison_run *c, txn *snapshot, trivet_error *err)
{
    adjacency *shared_arrays = c->store->adjacency;
    trivet_comparison *found = c->comparison;
    double started = clock_seconds();
    if (!(c->arrays = adjacency_view_if_ready(shared_arrays, snapshot))) {
        watch clock = {c->options.interrupt, MAX(found->time_limit, DEFAULT_TIME_LIMIT), 0,
                       started};
        trivet_status status =
            adjacency_view_build(shared_arrays, snapshot, &clock, &c->arrays, err);
        if (status != TRIVET_OK) {
            c->arrays_failure = *err;
            return is_reportable(status) ? TRIVET_OK : status;
        }
        found->arrays.built = true;
        found->arrays.seconds = clock_seconds() - started;
    }
    found->arrays.available = true;
    found->arrays.bytes = adjacency_bytes(shared_arrays);
    return TRIVET_OK;
}

/* Returns how many finished strategies agree with the reference. */
static size_t
match_against(trivet_comparison *found, const strategy_outcome *reference)
{
    size_t agreeing = 0;
    FOR_EACH (o, found->outcomes, STRATEGY_COUNT)
        if (o->status == TRIVET_OK) {
            o->match = answers_match(&reference->answer, &o->answer, &found->allowed);
            agreeing += o->match != ANSWERS_DIFFER;
        }
    return agreeing;
}

static trivet_status
match_answers(trivet_comparison *found, const request *r, trivet_error *err)
{
    const strategy_outcome *reference = NULL;
    size_t most = 0;
    FOR_EACH (o, found->outcomes, STRATEGY_COUNT) {
        if (o->status != TRIVET_OK)
            continue;
        if (!reference && !nondeterminism_analyse(r, &o->answer, &found->arena, &found->allowed))
            return out_of_memory(NULL, err);
        size_t agreeing = match_against(found, o);
        if (!reference || agreeing > most) {
            most = agreeing;
            reference = o;
        }
    }
    if (reference)
        match_against(found, reference);
    return TRIVET_OK;
}

static trivet_status
run_comparison(comparison_run *c, trivet_txn *snapshot, trivet_error *err)
{
    if (trivet_statement_form(c->statement) == TRIVET_UPDATE)
        return error_set(err, TRIVET_INVALID, "only a query can be compared, not an update");
    if (c->options.txn)
        return error_set(err, TRIVET_INVALID,
                         "strategies cannot be compared inside a transaction, as the native mode "
                         "reads committed data only");
    if (!(c->options.timeout > 0))
        c->options.timeout = DEFAULT_TIME_LIMIT;
    c->comparison->time_limit = c->options.timeout;
    TRY(txn_begin_read(c->store->store, &snapshot->txn, err));
    c->options.txn = snapshot;
    TRY(prepare_arrays(c, snapshot->txn, err));
    for (size_t i = 0; i < STRATEGY_COUNT; i++)
        TRY(run_strategy(c, i, err));
    return match_answers(c->comparison, c->statement->shared->request, err);
}

trivet_status
trivet_compare(trivet_store *s, const trivet_statement *statement,
               const trivet_run_options *options, trivet_comparison **out, trivet_error *err)
{
    comparison_run c = {.comparison = *out = mem_calloc(NULL, 1, sizeof **out),
                        .store = s,
                        .statement = statement,
                        .options = options ? *options : (trivet_run_options){0}};
    if (!c.comparison)
        return out_of_memory(NULL, err);
    trivet_txn snapshot = {.owner = s};
    trivet_status status = run_comparison(&c, &snapshot, err);
    adjacency_view_release(c.arrays);
    txn_free(snapshot.txn);
    if (status != TRIVET_OK) {
        trivet_comparison_free(*out);
        *out = NULL;
    }
    return status;
}

bool
trivet_comparison_agrees(const trivet_comparison *comparison)
{
    for (size_t i = 0; i < STRATEGY_COUNT; i++)
        if (comparison->outcomes[i].status == TRIVET_OK &&
            comparison->outcomes[i].match == ANSWERS_DIFFER)
            return false;
    return true;
}

void
trivet_comparison_free(trivet_comparison *comparison)
{
    if (!comparison)
        return;
    arena_free(&comparison->arena);
    buffer_free(&comparison->report);
    mem_free(comparison);
}
