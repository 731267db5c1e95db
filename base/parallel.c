#include "base/parallel.h"

#include <assert.h>
#include <math.h>
#include <sched.h>
#include <signal.h>

#include "base/machine.h"

/* One call of parallel_run. */
typedef struct job {
    struct job *next;
    parallel_task task;
    void *context;
    unsigned count, begun, running;
    trivet_status status;
    trivet_error *err;
    pthread_cond_t finished;
} job;

/* The pool's lock also guards every job in its list. The workers are never stopped. */
static struct worker_pool {
    pthread_mutex_t lock;
    pthread_cond_t work;
    job *jobs;
    bool started, follows_forks;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER, .work = PTHREAD_COND_INITIALIZER};

bool
thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

unsigned
parallel_cores(void)
{
    cpu_set_t allowed;
    int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    return (unsigned)fmin(cores, ceil(machine_cpu_quota()));
}

static bool
has_work(const job *j)
{
    return j->begun < j->count && j->status == TRIVET_OK;
}

/* The caller holds the pool's lock, which is released while the task runs. */
static void
run_one_task(job *j)
{
    assert(has_work(j));
    unsigned index = j->begun++;
    j->running++;
    pthread_mutex_unlock(&pool.lock);
    trivet_error err;
    trivet_status status = j->task(j->context, index, &err);
    pthread_mutex_lock(&pool.lock);
    if (status != TRIVET_OK && j->status == TRIVET_OK) {
        j->status = status;
        *j->err = err;
    }
    if (--j->running == 0)
        pthread_cond_signal(&j->finished);
}

static void *
run_worker(void *unused)
{
    pthread_mutex_lock(&pool.lock);
    for (;;) {
        job *j = pool.jobs;
        while (j && !has_work(j))
            j = j->next;
        if (j)
            run_one_task(j);
        else
            pthread_cond_wait(&pool.work, &pool.lock);
    }
    return unused;
}

/* The child of a fork has none of the workers, which may have held the lock. */
static void
forget_threads(void)
{
    pool = (struct worker_pool){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                .follows_forks = true};
}

/* A worker that fails to start is no error, since parallel_run's caller runs tasks too. */
static void
start_threads(void)
{
    if (!pool.follows_forks)
        pool.follows_forks = pthread_atfork(NULL, NULL, forget_threads) == 0;
    for (unsigned cores = parallel_cores(); cores > 1; cores--) {
        pthread_t thread;
        if (thread_start(&thread, run_worker, NULL))
            pthread_detach(thread);
    }
    pool.started = true;
}

trivet_status
parallel_run(unsigned count, parallel_task task, void *context, trivet_error *err)
{
    if (count <= 1)
        return count ? task(context, 0, err) : TRIVET_OK;

    trivet_error failure;
    job j = {.task = task, .context = context, .count = count, .err = &failure};
    pthread_cond_init(&j.finished, NULL);
    pthread_mutex_lock(&pool.lock);
    if (!pool.started)
        start_threads();
    j.next = pool.jobs;
    pool.jobs = &j;
    pthread_cond_broadcast(&pool.work);

    while (has_work(&j))
        run_one_task(&j);
    while (j.running)
        pthread_cond_wait(&j.finished, &pool.lock);

    job **link = &pool.jobs;
    while (*link != &j)
        link = &(*link)->next;
    *link = j.next;
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_destroy(&j.finished);
    if (j.status != TRIVET_OK)
        *err = failure;
    return j.status;
}
