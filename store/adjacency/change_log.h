/* The quads that recent small commits changed, from which the adjacency arrays catch up. */
#ifndef STORE_ADJACENCY_CHANGE_LOG_H
#define STORE_ADJACENCY_CHANGE_LOG_H

#include "store/store.h"

/* Changes made before this are not remembered, so a program without arrays does not pay for them.
 */
void change_log_start(store *s);

/* Visits, oldest first, the net changes of each commit after `from` up to `to`. Only recent small
 * commits of this process are remembered: returns false, without a visit, if any is not. */
typedef void (*change_visitor)(void *context, const quad *changed, bool added);
bool change_log_visit(store *s, snapshot_name from, snapshot_name to, change_visitor visit,
                      void *context);

#endif
