/* Finding one's way in a table of sorted keys.
 *
 * The keys lie in leaves, and directories list the blocks below them with their first keys, counts
 * and graphs. All are immutable blocks, so a commit replaces one path from a leaf to the top and
 * leaves the rest of the directory cached; and counting a range of any length takes two descents.
 */
#ifndef STORE_TREE_H
#define STORE_TREE_H

#include "store/internal.h"

/* The key column whose least and greatest value a directory records. */
static inline unsigned
tree_graph_column(table_id table)
{
    return table == (table_id)ORDER_GSPO ? 0 : QUAD_WIDTH - 1;
}

static inline block_name
tree_block_name(const txn *t, table_id table, const subtree *tree, unsigned height)
{
    return txn_numbered_block(t, table, tree->block, height > 0);
}

/* Gives a leaf_block at height 0 and a directory_block above. With `once`, a block that has to be
 * read is not cached. */
trivet_status tree_fetch(txn *t, table_id table, const subtree *tree, unsigned height, bool once,
                         cache_ref *out, trivet_error *err);

/* A place among the subtrees of one height. */
typedef struct {
    const subtree *at;
    const index_key *limit; /* The first key after `at`; NULL at the end of the table. */
    cache_ref block;        /* What `at` names, once it has been needed. */
} tree_step;

/* The path from the top to one leaf. */
typedef struct {
    txn *txn;
    table_id table;
    bool once;
    tree_root root;
    unsigned valid; /* The steps from this height up are set. */
    tree_step steps[TREE_HEIGHT_MAX];
} tree_walk;

/* The walk must not move in memory afterwards. */
void tree_walk_start(tree_walk *walk, txn *t, table_id table);
void tree_walk_end(tree_walk *walk);

/* Counts the keys in a range, and those before it. */
trivet_status tree_walk_count(tree_walk *walk, const key_range *range, uint64_t *before,
                              uint64_t *count, trivet_error *err);

/* These need a table that is not empty. */

/* Moves to the last leaf that does not start above the key, or to the first leaf. */
trivet_status tree_walk_seek(tree_walk *walk, const index_key *key, trivet_error *err);
/* There has to be a next leaf. */
trivet_status tree_walk_next(tree_walk *walk, trivet_error *err);
/* Moves to the leaf with the key that has `rank` keys before it. */
trivet_status tree_walk_to_rank(tree_walk *walk, uint64_t rank, trivet_error *err);
/* The keys before the leaf. */
uint64_t tree_walk_rank(const tree_walk *walk);
trivet_status tree_walk_leaf(tree_walk *walk, const leaf_block **out, trivet_error *err);

#endif
