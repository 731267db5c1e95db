/* The quads that recent small commits changed, from which the adjacency arrays catch up. */
#ifndef STORE_CHANGE_LOG_H
#define STORE_CHANGE_LOG_H

#include <pthread.h>

#include "store/store.h"

typedef struct {
    index_key key; /* In ORDER_SPO. */
    bool added;
} quad_change;

/* One transaction's changes. Too many, or a lack of memory, makes it incomplete: no failure. */
typedef struct {
    quad_change *items;
    size_t count, capacity;
    bool incomplete;
} change_list;

void change_list_add(change_list *list, const index_key *key, bool added);

enum { CHANGE_LOG_COMMITS = 1024 };

/* Consecutive commits of one epoch. */
typedef struct {
    pthread_mutex_t lock;
    snapshot_name newest;
    size_t commits, changes;
    struct logged_commit *by_commit[CHANGE_LOG_COMMITS]; /* Modulo the size. */
} change_log;

/* Called before the commit can be seen, so that no reader finds it missing. */
void change_log_record(change_log *log, snapshot_name commit, change_list *changes);
void change_log_clear(change_log *log);
bool change_log_visit(change_log *log, snapshot_name from, snapshot_name to, change_visitor visit,
                      void *context);

#endif
