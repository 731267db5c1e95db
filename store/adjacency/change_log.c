#include "store/adjacency/change_log.h"

#include <stdlib.h>

#include "store/adjacency/adjacency.h"
#include "store/quads/derived_index.h"

enum { COMMIT_CHANGES_MAX = 1 << 16, LOG_CHANGES_MAX = 1 << 17, CHANGE_LOG_COMMITS = 1024 };

typedef struct {
    index_key key; /* In ORDER_SPO. */
    bool added;
} quad_change;

/* One transaction's changes. With too many, or without memory, the list is incomplete, and the
 * arrays are built anew instead. */
typedef struct {
    quad_change *items;
    size_t count, capacity, count_at_savepoint;
    bool incomplete;
} change_list;

typedef struct {
    size_t count;
    quad_change changes[];
} logged_commit;

/* Consecutive commits of one epoch. */
typedef struct {
    atomic_bool is_started;
    pthread_mutex_t lock;
    snapshot_name newest;
    size_t commits, changes;
    logged_commit *by_commit[CHANGE_LOG_COMMITS]; /* Modulo the size. */
} change_log;

static trivet_status
quads_changed(derived_context *c, index_order order, const key_run *run, trivet_error *err)
{
    (void)order, (void)err;
    const change_log *log = c->shared;
    change_list *list = c->pending;
    size_t total = list->count + run->count;
    list->incomplete = list->incomplete || !log->is_started || total > COMMIT_CHANGES_MAX ||
                       !mem_reserve(NULL, &list->items, &list->capacity, total);
    for (size_t i = 0; !list->incomplete && i < run->count; i++)
        list->items[list->count++] = (quad_change){run->keys[i], run->added};
    return TRIVET_OK;
}

static int
compare_changes(const void *a, const void *b)
{
    const index_key *x = &((const quad_change *)a)->key, *y = &((const quad_change *)b)->key;
    return key_less(x, y) ? -1 : key_less(y, x);
}

/* A quad's changes alternate, so they come to one addition, one removal or nothing. */
static logged_commit *
net_changes(change_list *list)
{
    logged_commit *net = mem_alloc(NULL, sizeof *net + list->count * sizeof(quad_change));
    if (!net)
        return NULL;
    if (list->count)
        qsort(list->items, list->count, sizeof *list->items, compare_changes);
    net->count = 0;
    int balance = 0;
    for (size_t i = 0; i < list->count; i++) {
        const quad_change *change = &list->items[i];
        balance += change->added ? 1 : -1;
        if (i + 1 < list->count && keys_share_prefix(&change->key, &change[1].key, QUAD_WIDTH))
            continue;
        if (balance)
            net->changes[net->count++] = (quad_change){change->key, balance > 0};
        balance = 0;
    }
    return net;
}

static void
drop_oldest(change_log *log)
{
    uint64_t commit = log->newest.commit - --log->commits;
    logged_commit *oldest = log->by_commit[commit % CHANGE_LOG_COMMITS];
    log->changes -= oldest->count;
    mem_free(oldest);
}

/* Comes before the commit can be seen, so that no reader finds it missing. */
static void
record_commit(change_log *log, snapshot_name commit, change_list *changes)
{
    logged_commit *net = changes->incomplete ? NULL : net_changes(changes);
    pthread_mutex_lock(&log->lock);
    bool follows =
        net && commit.epoch == log->newest.epoch && commit.commit == log->newest.commit + 1;
    while (log->commits && (!follows || log->commits == CHANGE_LOG_COMMITS ||
                            log->changes + net->count > LOG_CHANGES_MAX))
        drop_oldest(log);
    log->newest = commit;
    if (net) {
        log->by_commit[commit.commit % CHANGE_LOG_COMMITS] = net;
        log->commits++;
        log->changes += net->count;
    }
    pthread_mutex_unlock(&log->lock);
}

static void
clear_log(void *shared)
{
    change_log *log = shared;
    pthread_mutex_lock(&log->lock);
    while (log->commits)
        drop_oldest(log);
    pthread_mutex_unlock(&log->lock);
}

static void
open_log(void *shared)
{
    pthread_mutex_init(&((change_log *)shared)->lock, NULL);
}

static void
notify(derived_context *c, txn_event event)
{
    change_list *list = c->pending;
    switch (event) {
    case EVENT_SAVEPOINT:
        list->count_at_savepoint = list->count;
        break;
    case EVENT_ROLLED_BACK:
        list->count = list->count_at_savepoint;
        break;
    case EVENT_COMMITTING:
        record_commit(c->shared, txn_snapshot(c->txn), list);
        break;
    case EVENT_COMMIT_FAILED:
        clear_log(c->shared);
        break;
    case EVENT_ENDED:
        mem_free(list->items);
        break;
    }
}

const derived_index adjacency_index = {
    .orders = 1 << ORDER_SPO,
    .shared_size = sizeof(change_log),
    .pending_size = sizeof(change_list),
    .open = open_log,
    .close = clear_log,
    .quads_changed = quads_changed,
    .notify = notify,
};

void
change_log_start(store *s)
{
    change_log *log = store_index_memory(s, &adjacency_index);
    log->is_started = true;
}

bool
change_log_visit(store *s, snapshot_name from, snapshot_name to, change_visitor visit,
                 void *context)
{
    if (from.epoch != to.epoch || from.commit >= to.commit)
        return from.epoch == to.epoch && from.commit == to.commit;
    change_log *log = store_index_memory(s, &adjacency_index);
    pthread_mutex_lock(&log->lock);
    bool known = to.epoch == log->newest.epoch && to.commit <= log->newest.commit &&
                 from.commit >= log->newest.commit - log->commits;
    for (uint64_t commit = from.commit + 1; known && commit <= to.commit; commit++) {
        const logged_commit *net = log->by_commit[commit % CHANGE_LOG_COMMITS];
        for (size_t i = 0; i < net->count; i++) {
            quad changed = quad_of_key(&net->changes[i].key, ORDER_SPO);
            visit(context, &changed, net->changes[i].added);
        }
    }
    pthread_mutex_unlock(&log->lock);
    return known;
}
