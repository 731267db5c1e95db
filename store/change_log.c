#include "store/change_log.h"

#include <stdlib.h>

enum { COMMIT_CHANGES_MAX = 1 << 16, LOG_CHANGES_MAX = 1 << 17 };

typedef struct logged_commit {
    size_t count;
    quad_change changes[];
} logged_commit;

void
change_list_add(change_list *list, const index_key *key, bool added)
{
    if (list->incomplete || list->count == COMMIT_CHANGES_MAX ||
        !mem_reserve(NULL, &list->items, &list->capacity, list->count + 1))
        list->incomplete = true;
    else
        list->items[list->count++] = (quad_change){*key, added};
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

void
change_log_record(change_log *log, snapshot_name commit, change_list *changes)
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

void
change_log_clear(change_log *log)
{
    pthread_mutex_lock(&log->lock);
    while (log->commits)
        drop_oldest(log);
    pthread_mutex_unlock(&log->lock);
}

bool
change_log_visit(change_log *log, snapshot_name from, snapshot_name to, change_visitor visit,
                 void *context)
{
    if (from.epoch != to.epoch || from.commit >= to.commit)
        return from.epoch == to.epoch && from.commit == to.commit;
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
