/* Sorted Turtle, canonical N-Quads, diffs and replacing, checked against each other on random data.
 * An argument gives the number of seeds. */
#include <stdlib.h>

#include "tests/diff/random_dataset.h"
#include "tests/support/failing_allocation.h"
#include "tests/support/public_api.h"

static uint64_t seeds = 150, updates_in_steps;

static trivet_changes
load_text(trivet_store *db, const buffer *text, unsigned flags)
{
    trivet_changes changes;
    MUST(trivet_load_with(db, &(trivet_input){.data = buffer_span(text)}, 1, NULL, flags, NULL,
                          &changes, &err));
    return changes;
}

static trivet_store *
store_of(const random_dataset *d, uint64_t *seed)
{
    trivet_store *db = api_store("");
    buffer text = {0};
    dataset_write(d, seed, &text);
    load_text(db, &text, 0);
    buffer_free(&text);
    return db;
}

static buffer
dump(trivet_store *db, trivet_layout layout)
{
    trivet_result *result;
    buffer text = {0};
    trivet_format format = layout == TRIVET_LAYOUT_SORTED ? TRIVET_FORMAT_TRIG : TRIVET_FORMAT_AUTO;
    MUST(trivet_dump(db, TRIVET_DUMP_ALL, NULL, NULL, &result, &err));
    MUST(trivet_result_set_layout(result, layout, &err));
    MUST(api_read(result, (trivet_write_options){.format = format}, &text, &err));
    return text;
}

static bool
dump_alike(trivet_store *a, trivet_store *b, trivet_layout layout, bool must)
{
    buffer texts[] = {dump(a, layout), dump(b, layout)};
    bool alike = span_equal(buffer_span(&texts[0]), buffer_span(&texts[1]));
    if (must)
        assert_string_equal(buffer_string(&texts[0]), buffer_string(&texts[1]));
    buffer_free(&texts[0]);
    buffer_free(&texts[1]);
    return alike;
}

/* Returns the number of changes. */
static uint64_t
diff(trivet_store *from, trivet_store *to, bool as_update, buffer *text)
{
    trivet_diff *found;
    trivet_error failure;
    MUST(trivet_diff_open(from, to, &(trivet_diff_options){.as_update = as_update}, NULL, &found,
                          &err));
    text->size = 0;
    for (trivet_status status = TRIVET_OK; status != TRIVET_DONE;) {
        char part[100];
        size_t size;
        status = trivet_diff_read(found, part, sizeof part, &size, &failure);
        assert_true(status == TRIVET_OK || status == TRIVET_DONE);
        buffer_append(text, part, size);
    }
    trivet_changes changes = trivet_diff_changes(found);
    trivet_diff_close(found);
    return changes.added + changes.removed;
}

static void
for_each_seed(void (*check)(random_dataset *d, uint64_t *seed))
{
    static random_dataset d;
    for (uint64_t number = 1; number <= seeds; number++) {
        uint64_t seed = number * 0x9e3779b97f4a7c15U;
        d.has_graphs = number % 3 == 0;
        d.has_blank_graphs = number % 6 == 0;
        d.has_triple_terms = number % 5 < 2;
        dataset_generate(&d, &seed);
        check(&d, &seed);
    }
}

static void
check_labels_and_order(random_dataset *d, uint64_t *seed)
{
    trivet_store *a = store_of(d, seed), *b = store_of(d, seed);
    buffer text = {0};
    assert_int_equal(diff(a, b, false, &text), 0);
    assert_int_equal(text.size, 0);
    dump_alike(a, b, TRIVET_LAYOUT_CANONICAL, true);
    dump_alike(a, b, TRIVET_LAYOUT_SORTED, true);
    buffer_free(&text);
    trivet_store_close(a);
    trivet_store_close(b);
}

static void
labels_and_order_make_no_difference(void **state)
{
    (void)state;
    for_each_seed(check_labels_and_order);
}

static void
check_round_trip(random_dataset *d, uint64_t *seed)
{
    trivet_store *db = store_of(d, seed), *copy = api_store("");
    buffer text = dump(db, TRIVET_LAYOUT_SORTED);
    load_text(copy, &text, 0);
    dump_alike(db, copy, TRIVET_LAYOUT_CANONICAL, true);
    buffer_free(&text);
    trivet_store_close(db);
    trivet_store_close(copy);
}

static void
sorted_trig_reads_back_as_the_same_data(void **state)
{
    (void)state;
    for_each_seed(check_round_trip);
}

static void
vary(random_dataset *d, uint64_t *seed)
{
    (random_below(seed, 4) ? dataset_edit : dataset_generate)(d, seed);
}

static bool
needs_new_blank_graph(const random_dataset *d, trivet_store *from, trivet_store *to)
{
    trivet_diff *found;
    trivet_error err;
    trivet_status status =
        trivet_diff_open(from, to, &(trivet_diff_options){.as_update = true}, NULL, &found, &err);
    trivet_diff_close(found);
    return d->has_blank_graphs && status == TRIVET_UNSUPPORTED;
}

static void
apply_update(trivet_store *from, trivet_store *to, uint64_t count)
{
    buffer text = {0};
    assert_int_equal(diff(from, to, true, &text), count);
    trivet_changes made;
    trivet_statement *update = api_prepare(from, buffer_string(&text));
    trivet_error err;
    if (trivet_update(from, update, &(trivet_run_options){.timeout = 60}, &made, &err) !=
            TRIVET_OK ||
        !dump_alike(from, to, TRIVET_LAYOUT_CANONICAL, false))
        fail_msg("this update went wrong:\n%s", text.data);
    if (strstr(text.data, "<urn:trivet:marks>")) /* Those are counted too. */
        updates_in_steps++;
    else
        assert_int_equal(made.added + made.removed, count);
    trivet_statement_free(update);
    buffer_free(&text);
}

static void
check_update(random_dataset *d, uint64_t *seed)
{
    trivet_store *from = store_of(d, seed);
    vary(d, seed);
    trivet_store *to = store_of(d, seed);
    buffer text = {0};
    uint64_t count = diff(from, to, false, &text), signs = 0;
    for (size_t i = 0; i < text.size; i++)
        signs += (i == 0 || text.data[i - 1] == '\n') && text.data[i] != ' ';
    assert_int_equal(signs, count);
    assert_int_equal(count == 0, dump_alike(from, to, TRIVET_LAYOUT_CANONICAL, false));

    if (!needs_new_blank_graph(d, from, to))
        apply_update(from, to, count);
    buffer_free(&text);
    trivet_store_close(from);
    trivet_store_close(to);
}

static void
applying_a_diff_makes_two_stores_equal(void **state)
{
    (void)state;
    for_each_seed(check_update);
}

/* One node links all the copies, so none of their nodes has an anchor. */
static trivet_store *
store_of_copies(const random_dataset *d, uint64_t *seed, unsigned copies)
{
    trivet_store *db = api_store(":top :hub [] .");
    buffer text = {0};
    for (unsigned i = 0; i < copies; i++) {
        dataset_write(d, seed, &text);
        load_text(db, &text, 0);
    }
    MUST(api_update(db,
                    "INSERT { ?hub :has ?s } WHERE { :top :hub ?hub { ?s ?p ?o } UNION "
                    "{ GRAPH ?g { ?s ?p ?o } } FILTER(isBlank(?s)) }",
                    NULL, &err));
    buffer_free(&text);
    return db;
}

static void
check_update_of_copies(random_dataset *d, uint64_t *seed)
{
    trivet_store *from = store_of_copies(d, seed, 1 + random_below(seed, 4));
    vary(d, seed);
    trivet_store *to = store_of_copies(d, seed, 1 + random_below(seed, 4));
    buffer text = {0};
    if (!needs_new_blank_graph(d, from, to))
        apply_update(from, to, diff(from, to, false, &text));
    buffer_free(&text);
    trivet_store_close(from);
    trivet_store_close(to);
}

static void
so_does_a_diff_that_is_applied_in_steps(void **state)
{
    (void)state;
    for_each_seed(check_update_of_copies);
    assert_true(updates_in_steps > seeds / 4);
}

static uint64_t
last_commit(trivet_store *db)
{
    trivet_store_stats stats;
    MUST(trivet_store_get_stats(db, &stats, &err));
    return stats.commit;
}

static void
check_replacing(random_dataset *d, uint64_t *seed)
{
    trivet_store *db = store_of(d, seed);
    buffer text = {0};
    uint64_t before = last_commit(db);
    dataset_write(d, seed, &text);
    load_text(db, &text, TRIVET_LOAD_REPLACE);
    assert_int_equal(last_commit(db), before);

    /* Graphs that the text does not name would stay. */
    if (!d->has_blank_graphs) {
        vary(d, seed);
        trivet_store *wanted = store_of(d, seed);
        uint64_t count = diff(db, wanted, false, &text);
        dataset_write(d, seed, &text);
        buffer_puts(&text, "<http://e/g> { } <http://e/a> <http://e/kept> 1 .");
        trivet_changes made = load_text(db, &text, TRIVET_LOAD_REPLACE);
        MUST(api_update(db, "DELETE DATA { :a :kept 1 }", NULL, &err));
        dump_alike(db, wanted, TRIVET_LAYOUT_CANONICAL, true);
        assert_int_equal(made.added + made.removed == 1, count == 0);
        MUST(trivet_store_check(db, NULL, &err));
        trivet_store_close(wanted);
    }
    buffer_free(&text);
    trivet_store_close(db);
}

static void
replacing_gives_the_new_data_and_commits_no_other_change(void **state)
{
    (void)state;
    for_each_seed(check_replacing);
}

/* Failures */

enum { SORT, CANONICALIZE, COMPARE, COMPARE_AS_UPDATE, REPLACE, JOBS };

/* Returns TRIVET_DONE if all went well. Text goes into `out`, which is large enough. */
static trivet_status
run_job(unsigned job, trivet_store *from, trivet_store *to, span new_text, trivet_interrupt *stop,
        char *out, size_t capacity, size_t *size)
{
    trivet_error failure, *err = &failure;
    trivet_run_options running = {.threads = 1, .interrupt = stop};
    trivet_result *result = NULL;
    trivet_diff *found = NULL;
    trivet_txn *within = NULL;
    trivet_status status;
    if (job == REPLACE) {
        TRY(trivet_txn_begin(from, NULL, &within, err));
        trivet_load_options loading = {.threads = 1, .txn = within, .interrupt = stop};
        status = trivet_load_with(from, &(trivet_input){.data = new_text}, 1, &loading,
                                  TRIVET_LOAD_REPLACE, NULL, (trivet_changes *)out, err);
        *size = sizeof(trivet_changes);
        status = status == TRIVET_OK ? TRIVET_DONE : status;
    } else if (job >= COMPARE) {
        trivet_diff_options options = {.as_update = job == COMPARE_AS_UPDATE};
        if ((status = trivet_diff_open(from, to, &options, &running, &found, err)) == TRIVET_OK)
            status = trivet_diff_read(found, out, capacity, size, err);
    } else {
        TRY(trivet_dump(from, TRIVET_DUMP_ALL, NULL, &running, &result, err));
        trivet_write_options writing = {.format = job == SORT ? TRIVET_FORMAT_TRIG : 0};
        trivet_result_set_layout(result,
                                 job == SORT ? TRIVET_LAYOUT_SORTED : TRIVET_LAYOUT_CANONICAL, err);
        if ((status = trivet_result_set_format(result, &writing, err)) == TRIVET_OK)
            status = trivet_result_read(result, out, capacity, size, err);
    }
    trivet_result_close(result);
    trivet_diff_close(found);
    trivet_txn_free(within);
    return status;
}

static void
a_job_without_memory_or_time_fails_cleanly(void **state)
{
    (void)state;
    static _Alignas(trivet_changes) char wanted[1 << 16], got[sizeof wanted];
    trivet_store *from = api_store(
        ":s :p (1 [ :q 2 ] 1), 'two\\nlines' {| :by [] |} . _:a :p _:b, _:c . "
        "_:b :p _:c, _:a . _:c :p _:a, _:b . :g { [] :p [], [] ~ :r } << :x :y [] >> :z 1 .");
    span new_text =
        SPAN("PREFIX : <http://e/> :s :p (1 [ :q 3 ] 1), 4 . :g { [] :p [], <<( [] :q 1 )>> }");
    trivet_store *to = api_store(new_text.data);
    trivet_interrupt *stop = trivet_interrupt_new();
    for (unsigned job = 0; job < JOBS; job++) {
        size_t wanted_size = 0, size = 0;
        assert_int_equal(
            run_job(job, from, to, new_text, NULL, wanted, sizeof wanted, &wanted_size),
            TRIVET_DONE);
        for (size_t successes = 0, left = SIZE_MAX; left > SIZE_MAX / 2; successes++) {
            fail_allocation_after(successes);
            trivet_status status = run_job(job, from, to, new_text, NULL, got, sizeof got, &size);
            left = stop_failing_allocations();
            if (status == TRIVET_NO_MEMORY)
                continue;
            assert_int_equal(status, TRIVET_DONE);
            assert_int_equal(size, wanted_size);
            assert_memory_equal(got, wanted, size);
        }
        trivet_interrupt_raise(stop);
        assert_int_equal(run_job(job, from, to, new_text, stop, got, sizeof got, &size),
                         TRIVET_CANCELLED);
    }
    trivet_interrupt_free(stop);
    trivet_store_close(from);
    trivet_store_close(to);
}

int
main(int argc, char **argv)
{
    if (argc > 1)
        seeds = strtoull(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(labels_and_order_make_no_difference),
        cmocka_unit_test(sorted_trig_reads_back_as_the_same_data),
        cmocka_unit_test(applying_a_diff_makes_two_stores_equal),
        cmocka_unit_test(so_does_a_diff_that_is_applied_in_steps),
        cmocka_unit_test(replacing_gives_the_new_data_and_commits_no_other_change),
        cmocka_unit_test(a_job_without_memory_or_time_fails_cleanly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
