/* Keeps a store's newest view, and decides when to build.
 *
 * 1. `newest` only moves forward. It is dropped if overlays cannot bring it to a later snapshot.
 * 2. One build runs at a time, without the lock; others who need arrays wait for it.
 * 3. The arrays never take the whole budget, as queries have to run beside them. */
#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/parallel.h"
#include "base/timed_wait.h"
#include "store/adjacency/change_log.h"
#include "store/adjacency/view.h"
#include "store/catalog.h"

#define BUILD_NS_PER_QUAD 65.0
#define BUILD_NS_FIXED 20e3
#define BUILDER_NICENESS 10
#define WAIT_SLICE_SECONDS 0.02
#define QUIET_SECONDS_MIN 0.1
#define RETRY_SECONDS 30.0

struct adjacency {
    store *store;
    budget memory;
    unsigned cores;

    pthread_mutex_t lock;
    pthread_cond_t changed; /* Signalled when any of the next four fields changes. */
    adjacency_view *newest;
    bool building, wanted;
    trivet_interrupt closing;
    double failed_headroom; /* Free memory over likely_bytes when a build last ran out; or 0. */

    bool has_builder;
    pthread_t builder;
};

static uint64_t
quad_count(const txn *t)
{
    return catalog_totals(t).keys;
}

static size_t
likely_bytes(const txn *t)
{
    uint64_t with_graph = quad_count(t) - catalog_totals(t).default_triples;
    return 12 * quad_count(t) + 7 * with_graph + 8 * node_numbers_of(t).count;
}

/* The functions from here to adjacency_view_if_ready are called with the lock held. */

/* After a build has run out of memory, another is tried only with a tenth more headroom. */
static bool
is_known_not_to_fit(const adjacency *a, const txn *t)
{
    return (double)budget_available(&a->memory) <
           1.1 * a->failed_headroom * (double)likely_bytes(t);
}

static bool
likely_fits(const adjacency *a, const txn *t)
{
    return likely_bytes(t) <= budget_available(&a->memory) && !is_known_not_to_fit(a, t);
}

static void
set_newest(adjacency *a, adjacency_view *view)
{
    if (view)
        atomic_fetch_add(&view->references, 1);
    adjacency_view_release(a->newest);
    a->newest = view;
}

static adjacency_view *
view_without_building(adjacency *a, snapshot_name snapshot)
{
    adjacency_view *view = NULL;
    if (a->newest) {
        view = view_moved_to(a->newest, a->store, &a->memory, snapshot);
        if (snapshot.epoch > a->newest->snapshot.epoch ||
            (snapshot.epoch == a->newest->snapshot.epoch &&
             snapshot.commit > a->newest->snapshot.commit))
            set_newest(a, view);
    }
    if (a->has_builder && !a->wanted && (!a->newest || view_needs_rebuild(a->newest))) {
        a->wanted = true;
        pthread_cond_broadcast(&a->changed);
    }
    return view;
}

/* Makes new arrays the newest view, brought forward over the commits made during the build. */
static void
adopt_arrays(adjacency *a, adjacency_view *built)
{
    if (!a->newest || (built->snapshot.epoch >= a->newest->snapshot.epoch &&
                       built->snapshot.commit >= a->newest->snapshot.commit)) {
        set_newest(a, built);
    } else if (built->snapshot.commit > a->newest->arrays->snapshot.commit) {
        adjacency_view *moved = view_moved_to(built, a->store, &a->memory, a->newest->snapshot);
        if (moved)
            set_newest(a, moved);
        adjacency_view_release(moved);
    }
}

static trivet_status
build_view(adjacency *a, txn *t, unsigned threads, const watch *w, adjacency_view **out,
           trivet_error *err)
{
    change_log_start(a->store);
    a->building = true;
    double headroom = (double)budget_available(&a->memory) / (double)(likely_bytes(t) + 1);
    pthread_mutex_unlock(&a->lock);
    trivet_status status = view_from_tables(t, &a->memory, threads, w, out, err);
    pthread_mutex_lock(&a->lock);
    if (status == TRIVET_OK)
        adopt_arrays(a, *out);
    if (status == TRIVET_NO_MEMORY && atomic_exchange(&a->memory.refused, false))
        a->failed_headroom = headroom;
    else if (status == TRIVET_OK)
        a->failed_headroom = 0;
    a->building = false;
    pthread_cond_broadcast(&a->changed);
    return status;
}

static trivet_status
does_not_fit(const adjacency *a, const txn *t, trivet_error *err)
{
    size_t room = budget_available(&a->memory);
    return error_set(err, TRIVET_NO_MEMORY,
                     "the adjacency arrays do not fit in the %.3g MB that are free for them "
                     "(they take about 14 bytes for each of %" PRIu64 " triples); raise the "
                     "memory limit, or use the auto or relational mode",
                     (double)room / (1 << 20), quad_count(t));
}

static trivet_status
wait_for_or_build_view(adjacency *a, txn *t, const watch *w, adjacency_view **out,
                       trivet_error *err)
{
    while (!(*out = view_without_building(a, txn_snapshot(t))) && a->building) {
        TRY(watch_check(w, err));
        timed_wait(&a->changed, &a->lock, WAIT_SLICE_SECONDS);
    }
    if (*out)
        return TRIVET_OK;
    if (likely_bytes(t) / 3 > budget_available(&a->memory) || is_known_not_to_fit(a, t))
        return does_not_fit(a, t, err);
    trivet_status status = build_view(a, t, a->cores, w, out, err);
    return status == TRIVET_NO_MEMORY && a->memory.limit ? does_not_fit(a, t, err) : status;
}

adjacency_view *
adjacency_view_if_ready(adjacency *a, txn *t)
{
    if (txn_is_writing(t))
        return NULL;
    pthread_mutex_lock(&a->lock);
    adjacency_view *view = view_without_building(a, txn_snapshot(t));
    pthread_mutex_unlock(&a->lock);
    return view;
}

trivet_status
adjacency_view_build(adjacency *a, txn *t, const watch *w, adjacency_view **out, trivet_error *err)
{
    if (txn_is_writing(t))
        return error_set(err, TRIVET_INVALID, "the adjacency arrays hold committed data only");
    pthread_mutex_lock(&a->lock);
    trivet_status status = wait_for_or_build_view(a, t, w, out, err);
    pthread_mutex_unlock(&a->lock);
    return status;
}

double
adjacency_build_cost(adjacency *a, txn *t)
{
    pthread_mutex_lock(&a->lock);
    bool possible = !a->has_builder && !txn_is_writing(t) && likely_fits(a, t);
    pthread_mutex_unlock(&a->lock);
    if (!possible)
        return INFINITY;
    return BUILD_NS_FIXED + BUILD_NS_PER_QUAD * (double)quad_count(t) / a->cores;
}

void
adjacency_catch_up(adjacency *a)
{
    pthread_mutex_lock(&a->lock);
    bool in_use = a->newest || a->has_builder;
    pthread_mutex_unlock(&a->lock);
    txn *t;
    trivet_error ignored; /* The next query catches up, or rebuilds. */
    if (in_use && txn_begin_read(a->store, &t, &ignored) == TRIVET_OK) {
        adjacency_view_release(adjacency_view_if_ready(a, t));
        txn_free(t);
    }
}

size_t
adjacency_bytes(adjacency *a)
{
    return atomic_load(&a->memory.used);
}

/* The background builder */

typedef struct {
    bool has_polled;
    snapshot_name seen;
    double build_seconds;
} builder_state;

static void
ignore_change(void *context, const quad *changed, bool added)
{
    (void)context, (void)changed, (void)added;
}

/* Whether arrays built at the last poll would still serve. While other processes keep writing they
 * would not, and building is a waste. */
static bool
can_keep_up(adjacency *a, builder_state *state, snapshot_name now)
{
    snapshot_name before = state->has_polled ? state->seen : now;
    state->has_polled = true;
    state->seen = now;
    return before.epoch == now.epoch &&
           (before.commit == now.commit ||
            change_log_visit(a->store, before, now, ignore_change, NULL));
}

/* With the lock held. Returns false after a failure. Queries are not told: they use the tables. */
static bool
build_if_useful(adjacency *a, txn *t, builder_state *state)
{
    adjacency_view *view = view_without_building(a, txn_snapshot(t));
    adjacency_view_release(view);
    if (a->newest && !view_needs_rebuild(a->newest)) {
        a->wanted = false;
        return true;
    }
    if (!can_keep_up(a, state, txn_snapshot(t)) || a->building || !likely_fits(a, t))
        return true;

    double start = clock_seconds();
    watch until_closed = {.interrupt = &a->closing};
    trivet_error ignored;
    if (build_view(a, t, 1, &until_closed, &view, &ignored) != TRIVET_OK)
        return false;
    adjacency_view_release(view);
    state->build_seconds = clock_seconds() - start;
    return true;
}

/* With the lock held. Returns the seconds to rest. */
static double
poll_store(adjacency *a, builder_state *state)
{
    txn *t = NULL;
    trivet_error ignored;
    pthread_mutex_unlock(&a->lock);
    bool ok = txn_begin_read(a->store, &t, &ignored) == TRIVET_OK;
    pthread_mutex_lock(&a->lock);
    if (!ok)
        return RETRY_SECONDS;
    ok = build_if_useful(a, t, state);
    bool too_large = !likely_fits(a, t);
    pthread_mutex_unlock(&a->lock);
    txn_free(t);
    pthread_mutex_lock(&a->lock);
    if (!ok)
        return RETRY_SECONDS;
    return MAX(2 * state->build_seconds, too_large ? 10 * QUIET_SECONDS_MIN : QUIET_SECONDS_MIN);
}

static void *
run_builder(void *context)
{
    adjacency *a = context;
    id_t self = (id_t)gettid(); /* Linux keeps a priority for each thread. */
    setpriority(PRIO_PROCESS, self, MAX(getpriority(PRIO_PROCESS, self), BUILDER_NICENESS));
    builder_state state = {0};
    double rest_until = 0;
    pthread_mutex_lock(&a->lock);
    while (!atomic_load(&a->closing.raised)) {
        if (!a->wanted) {
            pthread_cond_wait(&a->changed, &a->lock);
        } else if (clock_seconds() < rest_until) {
            timed_wait(&a->changed, &a->lock, rest_until - clock_seconds());
        } else {
            double rest = poll_store(a, &state);
            rest_until = clock_seconds() + rest;
        }
    }
    pthread_mutex_unlock(&a->lock);
    return NULL;
}

/* If the thread cannot start, queries build for themselves. */
static void
start_builder(adjacency *a)
{
    change_log_start(a->store);
    pthread_mutex_lock(&a->lock);
    a->wanted = a->has_builder = thread_start(&a->builder, run_builder, a);
    pthread_mutex_unlock(&a->lock);
}

trivet_status
adjacency_open(store *s, budget *b, bool background, adjacency **out, trivet_error *err)
{
    adjacency *a = mem_alloc(b, sizeof *a);
    if (!a)
        return out_of_memory(b, err);
    size_t available = budget_available(b);
    size_t limit = available == SIZE_MAX ? 0 : available / 4 * 3 + 1;
    *a =
        (adjacency){.store = s, .memory = {.limit = limit, .parent = b}, .cores = parallel_cores()};
    pthread_mutex_init(&a->lock, NULL);
    pthread_cond_init(&a->changed, NULL);
    if (background)
        start_builder(a);
    *out = a;
    return TRIVET_OK;
}

void
adjacency_close(adjacency *a)
{
    if (!a)
        return;
    if (a->has_builder) {
        pthread_mutex_lock(&a->lock);
        atomic_store(&a->closing.raised, true);
        pthread_cond_broadcast(&a->changed);
        pthread_mutex_unlock(&a->lock);
        pthread_join(a->builder, NULL);
    }
    adjacency_view_release(a->newest);
    pthread_cond_destroy(&a->changed);
    pthread_mutex_destroy(&a->lock);
    mem_free(a);
}
