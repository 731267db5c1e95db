#include "store/tree/walk.h"

#include <assert.h>

void
tree_walk_start(tree_walk *walk, const key_tree *t)
{
    assert(t->root.height < TREE_HEIGHT_MAX);
    walk->tree = t;
    walk->once = false;
    walk->root = t->root;
    walk->valid = (unsigned)walk->root.height;
    walk->steps[walk->valid] = (tree_step){.at = &walk->root.top};
}

static void
climb(tree_walk *walk)
{
    cache_release(&walk->steps[walk->valid++].block);
}

void
tree_walk_end(tree_walk *walk)
{
    while (walk->valid <= walk->root.height)
        climb(walk);
}

/* Fetches the block of the lowest step that is set. */
static inline trivet_status
fetch_lowest(tree_walk *walk, trivet_error *err)
{
    tree_step *step = &walk->steps[walk->valid];
    if (step->block.data)
        return TRIVET_OK;
    assert(!subtree_pending(step->at) || walk->root.delta == walk->tree->root.delta);
    return tree_fetch(walk->tree, step->at, walk->valid, walk->once, &step->block, err);
}

static const directory_block *
directory_at(const tree_walk *walk, unsigned height)
{
    return walk->steps[height].block.data;
}

static unsigned
index_in_parent(const tree_walk *walk, unsigned height)
{
    return (unsigned)(walk->steps[height].at - directory_at(walk, height + 1)->children);
}

static void
descend(tree_walk *walk, unsigned child)
{
    const directory_block *directory = directory_at(walk, walk->valid);
    const index_key *limit = child + 1 < directory->count ? &directory->children[child + 1].first
                                                          : walk->steps[walk->valid].limit;
    walk->steps[--walk->valid] = (tree_step){.at = &directory->children[child], .limit = limit};
}

static bool
covers(const tree_step *step, const index_key *key)
{
    return (!step->limit || key_less(key, step->limit)) && !key_less(key, &step->at->first);
}

static unsigned
child_for_key(const directory_block *directory, const index_key *key)
{
    unsigned child = 0;
    for (unsigned left = directory->count; left > 1; left -= left / 2)
        child += -(unsigned)!key_less(key, &directory->children[child + left / 2].first) & left / 2;
    return child;
}

trivet_status
tree_walk_seek(tree_walk *walk, const index_key *key, trivet_error *err)
{
    while (walk->valid < walk->root.height && !covers(&walk->steps[walk->valid], key))
        climb(walk);
    while (walk->valid) {
        TRY(fetch_lowest(walk, err));
        descend(walk, child_for_key(directory_at(walk, walk->valid), key));
    }
    return TRIVET_OK;
}

/* A scan reads a leaf in less time than memory takes to deliver it, so it asks for the next one. */
static void
prefetch_sibling(const tree_walk *walk)
{
    if (index_in_parent(walk, 0) + 1 == directory_at(walk, 1)->count)
        return;
    const key_tree *t = walk->tree;
    block_name name = tree_block_name(t, walk->steps[0].at + 1, 0);
    cache_prefetch_block(block_cache_for(t->blocks, name), block_cache_key(t->blocks, name));
}

trivet_status
tree_walk_next(tree_walk *walk, trivet_error *err)
{
    assert(walk->steps[walk->valid].limit);
    unsigned child;
    do {
        child = index_in_parent(walk, walk->valid) + 1;
        climb(walk);
    } while (child == directory_at(walk, walk->valid)->count);
    for (descend(walk, child); walk->valid; descend(walk, 0))
        TRY(fetch_lowest(walk, err));
    prefetch_sibling(walk);
    return TRIVET_OK;
}

trivet_status
tree_walk_to_rank(tree_walk *walk, uint64_t rank, trivet_error *err)
{
    while (walk->valid < walk->root.height)
        climb(walk);
    while (walk->valid) {
        TRY(fetch_lowest(walk, err));
        const directory_block *directory = directory_at(walk, walk->valid);
        unsigned child = 0;
        for (unsigned left = directory->count; left > 1; left -= left / 2)
            child += directory->keys_before[child + left / 2] <= rank ? left / 2 : 0;
        rank -= directory->keys_before[child];
        descend(walk, child);
    }
    return TRIVET_OK;
}

void
tree_walk_prefetch(const tree_walk *walk, const index_key *high)
{
    assert(walk->valid == 0 && walk->root.height > 0);
    const directory_block *directory = directory_at(walk, 1);
    prefetch_list list;
    list.count = 0;
    for (const subtree *leaf = walk->steps[0].at;
         leaf < directory->children + directory->count && !key_less(high, &leaf->first); leaf++)
        prefetch_add(walk->tree->blocks, &list, tree_block_name(walk->tree, leaf, 0));
    prefetch_flush(walk->tree->blocks, &list);
}

void
trees_prefetch(const tree_key *keys, size_t count)
{
    assert(count <= PREFETCH_KEYS_MAX);
    tree_walk walks[PREFETCH_KEYS_MAX];
    for (size_t i = 0; i < count; i++)
        tree_walk_start(&walks[i], keys[i].tree);
    for (bool descended = count; descended;) {
        prefetch_list list;
        list.count = 0;
        for (const tree_walk *walk = walks; walk < walks + count; walk++)
            if (walk->root.top.keys)
                prefetch_add(walk->tree->blocks, &list,
                             tree_block_name(walk->tree, walk->steps[walk->valid].at, walk->valid));
        prefetch_flush(keys->tree->blocks, &list);
        descended = false;
        trivet_error ignored;
        for (size_t i = 0; i < count; i++) {
            tree_walk *walk = &walks[i];
            if (!walk->valid)
                continue;
            if (!(descended = fetch_lowest(walk, &ignored) == TRIVET_OK))
                break;
            descend(walk, child_for_key(directory_at(walk, walk->valid), &keys[i].key));
        }
    }
    for (size_t i = 0; i < count; i++)
        tree_walk_end(&walks[i]);
}

uint64_t
tree_walk_rank(const tree_walk *walk)
{
    uint64_t rank = 0;
    for (unsigned height = 0; height < walk->root.height; height++)
        rank += directory_at(walk, height + 1)->keys_before[index_in_parent(walk, height)];
    return rank;
}

trivet_status
tree_walk_leaf(tree_walk *walk, const leaf_block **out, trivet_error *err)
{
    TRY(fetch_lowest(walk, err));
    *out = walk->steps[0].block.data;
    return TRIVET_OK;
}

/* Counts the keys below this one, or with `inclusive` up to it. */
static trivet_status
rank_of_key(tree_walk *walk, const index_key *key, bool inclusive, uint64_t *rank,
            trivet_error *err)
{
    static const index_key greatest = {{ID_MAX, ID_MAX, ID_MAX, ID_MAX}};
    *rank = 0;
    if (key_less(key, &walk->root.top.first))
        return TRIVET_OK;
    *rank = walk->root.top.keys;
    if (inclusive && !key_less(key, &greatest))
        return TRIVET_OK;
    const leaf_block *leaf;
    TRY(tree_walk_seek(walk, key, err));
    TRY(tree_walk_leaf(walk, &leaf, err));
    row_range rows = leaf_find(leaf, 0, key, KEY_WIDTH);
    *rank = tree_walk_rank(walk) + (inclusive ? rows.end : rows.begin);
    return TRIVET_OK;
}

trivet_status
tree_walk_count(tree_walk *walk, const key_range *range, uint64_t *before, uint64_t *count,
                trivet_error *err)
{
    *before = *count = 0;
    if (!walk->root.top.keys || key_less(&range->high, &range->low))
        return TRIVET_OK;
    unsigned length = key_range_prefix_length(range);
    if (length != NOT_A_PREFIX) {
        TRY(tree_walk_seek(walk, &range->low, err));
        const index_key *limit = walk->steps[0].limit;
        if (!limit || key_less(&range->high, limit)) {
            const leaf_block *leaf;
            TRY(tree_walk_leaf(walk, &leaf, err));
            row_range rows = leaf_find(leaf, 0, &range->low, length);
            *before = tree_walk_rank(walk) + rows.begin;
            *count = rows.end - rows.begin;
            return TRIVET_OK;
        }
    }
    uint64_t through;
    TRY(rank_of_key(walk, &range->low, false, before, err));
    TRY(rank_of_key(walk, &range->high, true, &through, err));
    *count = through - MIN(*before, through);
    return TRIVET_OK;
}
