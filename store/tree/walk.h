/* Moving through a tree, from leaf to leaf. */
#ifndef STORE_TREE_WALK_H
#define STORE_TREE_WALK_H

#include "store/tree/tree.h"

/* Where a walk stands at one height. */
typedef struct {
    const subtree *at;
    const index_key *limit; /* The first key after `at`; NULL at the end of the table. */
    cache_ref block;        /* What `at` names, once it has been needed. */
} tree_step;

/* The path from the top to one leaf. */
typedef struct {
    const key_tree *tree;
    tree_root root; /* As it was at the start. */
    bool once;      /* As for tree_fetch. */
    unsigned valid; /* The steps from this height up are set. */
    tree_step steps[TREE_HEIGHT_MAX];
} tree_walk;

/* The walk must not move in memory afterwards. */
void tree_walk_start(tree_walk *walk, const key_tree *t);
void tree_walk_end(tree_walk *walk);

/* Counts the keys in a range, and those before it. */
trivet_status tree_walk_count(tree_walk *walk, const key_range *range, uint64_t *before,
                              uint64_t *count, trivet_error *err);

enum { PREFETCH_KEYS_MAX = 32 };

typedef struct {
    const key_tree *tree;
    index_key key;
} tree_key;

/* Announces the blocks on the way to each key, a level at a time, so that all the keys take as many
 * round trips as one. A failure is left for the read that follows. */
void trees_prefetch(const tree_key *keys, size_t count);

/* These need a table that is not empty. */

/* Moves to the last leaf that does not start above the key, or to the first leaf. */
trivet_status tree_walk_seek(tree_walk *walk, const index_key *key, trivet_error *err);
/* There has to be a next leaf. */
trivet_status tree_walk_next(tree_walk *walk, trivet_error *err);
/* Moves to the leaf with the key that has `rank` keys before it. */
trivet_status tree_walk_to_rank(tree_walk *walk, uint64_t rank, trivet_error *err);
/* Announces this leaf and the next ones in its directory, as far as they start at or below `high`.
 */
void tree_walk_prefetch(const tree_walk *walk, const index_key *high);
/* The number of keys before the leaf. */
uint64_t tree_walk_rank(const tree_walk *walk);
trivet_status tree_walk_leaf(tree_walk *walk, const leaf_block **out, trivet_error *err);

#endif
