/* A tree's delta: one block with its latest small changes. A commit of a few keys writes that block
 * alone, instead of a path of blocks for each key. When the delta is full, a tree_writer folds it
 * into the leaves and directories, and so writes each of those once for many commits.
 *
 * 1. A change belongs to the last leaf that starts below its key. So no pending change moves the
 *    first key of a block, or empties one, and the tree keeps its shape.
 * 2. A directory entry, as fetched, counts the changes that are pending below it. They are the
 *    delta's first so many from the entry's first key on.
 * 3. A delta only gains rows, also where one undoes another, and a fold replaces every block that
 *    has any. So a stored block and that count mean the same in every snapshot, and are cached as
 *    such.
 * 4. An entry's range of graphs may be too wide while a removal is pending. */
#ifndef STORE_TREE_DELTA_H
#define STORE_TREE_DELTA_H

#include "store/tree/writer.h"

/* So many keep the deltas of the usual tables within one page, and a fold to milliseconds. */
enum { DELTA_CHANGES_MAX = 128 };

/* Ascending by key. */
typedef struct {
    const key_change *changes;
    size_t count;
} change_list;

/* delta.c */

/* Pins the delta, and gives the changes that are pending in a subtree, if any. */
trivet_status delta_find(const key_tree *t, const subtree *node, cache_ref *pin, change_list *out,
                         trivet_error *err);
/* Spares the transaction reading back the delta that it has just written, if there is memory. */
void delta_cache(const key_tree *t, change_list all);
/* The changes whose keys are not below this one. */
change_list changes_from(change_list list, const index_key *key);
/* Records in an entry that one more change is pending below it. */
void subtree_add_pending(subtree *node, const key_change *change, unsigned graph_column);
/* The entry of the block as it is stored, apart from its range of graphs. */
subtree subtree_without(const subtree *node, change_list pending);

/* As tree_fetch, for a block with pending changes that is not cached. */
trivet_status delta_build_block(const key_tree *t, const subtree *node, unsigned height, bool once,
                                cache_ref *out, trivet_error *err);

/* delta_writer.c */

/* A tree of one leaf has no room, as a delta would be no cheaper to write than that leaf. */
bool delta_has_room(const key_tree *t, size_t changes);
/* Takes changes for which there is room, and skips those that change nothing. TRIVET_DONE says
 * that one of them would change the tree's shape, and that nothing has been done. */
trivet_status delta_append(key_tree *t, change_list list, const tree_listener *listener,
                           trivet_error *err);

#endif
