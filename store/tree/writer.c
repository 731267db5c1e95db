/* The writer merges the old tree and the changes into a new tree, from left to right. A subtree in
 * which nothing changes moves over whole; any other is opened, and its block removed. Keys and
 * subtrees are buffered at each height until they fill a block. If a block would be underfull, the
 * next old subtree is opened as well, which is the only rebalancing that is needed.
 * Subtrees with pending changes are always written anew, so the new tree has no delta. */
#include "store/tree/writer.h"

#include <assert.h>

#include "store/tree/delta.h"

typedef struct {
    subtree *copy; /* Of the directory: if that stayed pinned, the cache could not drop it. */
    const subtree *next, *end;
} old_level;

/* Once `most` items are buffered, `usual` of them make a block. Fewer than `least` are underfull.
 */
typedef struct {
    unsigned least, usual, most;
} fill_rule;

struct tree_writer {
    key_tree *tree;
    budget *budget;
    tree_listener listener;
    fill_rule leaves, directories;

    tree_root old_root;
    old_level old[TREE_HEIGHT_MAX]; /* At each height, the subtrees still to come. */
    const index_key *limit;         /* The first key of those; NULL if there are none. */

    /* The open leaf. Its rows are copied only from its first change on. */
    subtree leaf;
    bool leaf_open, leaf_changed;
    unsigned row, row_count;
    index_key previous; /* The greatest key seen that stays. */
    bool has_previous;

    unsigned key_count, buffered_count[TREE_HEIGHT_MAX];
    subtree *buffered[TREE_HEIGHT_MAX];
    index_key rows[BLOCK_ROWS_MAX], keys[BLOCK_ROWS_MAX];
    uint8_t encoded[BLOCK_BYTES_MAX];
};

static fill_rule
fill_around(unsigned usual)
{
    return (fill_rule){MAX(2, usual / 4), usual, usual + usual / 2};
}

trivet_status
tree_writer_open(key_tree *t, const tree_listener *listener, tree_writer **out, trivet_error *err)
{
    tree_writer *w = mem_alloc(t->blocks->budget, sizeof *w);
    if (!w)
        return out_of_memory(t->blocks->budget, err);
    memset(w, 0, offsetof(tree_writer, rows));
    w->tree = t;
    w->budget = t->blocks->budget;
    if (listener)
        w->listener = *listener;
    w->leaves = fill_around(t->blocks->leaf_keys);
    w->directories = fill_around(MAX(4, t->blocks->leaf_keys * 3 / 8));
    assert(w->leaves.most <= BLOCK_ROWS_MAX);
    w->old_root = t->root;
    if (w->old_root.top.keys)
        w->old[w->old_root.height] =
            (old_level){.next = &w->old_root.top, .end = &w->old_root.top + 1};
    *out = w;
    return TRIVET_OK;
}

void
tree_writer_close(tree_writer *w)
{
    for (unsigned height = 0; w && height < TREE_HEIGHT_MAX; height++) {
        mem_free(w->old[height].copy);
        mem_free(w->buffered[height]);
    }
    mem_free(w);
}

/* Building the new tree */

static trivet_status emit_directory(tree_writer *w, unsigned height, unsigned count,
                                    trivet_error *err);

static trivet_status
push_subtree(tree_writer *w, const subtree *node, unsigned height, trivet_error *err)
{
    budget *b = w->budget;
    if (height == TREE_HEIGHT_MAX)
        return error_set(err, TRIVET_LIMIT, "the table %s is too deep", w->tree->name);
    if (!w->buffered[height] &&
        !(w->buffered[height] = mem_alloc(b, w->directories.most * sizeof(subtree))))
        return out_of_memory(b, err);
    w->buffered[height][w->buffered_count[height]++] = *node;
    if (w->buffered_count[height] < w->directories.most)
        return TRIVET_OK;
    return emit_directory(w, height, w->directories.usual, err);
}

static trivet_status
store_encoded(tree_writer *w, size_t size, subtree *node, unsigned height, trivet_error *err)
{
    TRY(block_add(w->tree->blocks, w->tree->segment, (span){(char *)w->encoded, size}, &node->block,
                  err));
    return push_subtree(w, node, height, err);
}

/* Makes a directory of the first subtrees that are buffered at a height. */
static trivet_status
emit_directory(tree_writer *w, unsigned height, unsigned count, trivet_error *err)
{
    subtree *children = w->buffered[height], node = children[0];
    for (unsigned i = 1; i < count; i++) {
        node.keys += children[i].keys;
        node.least_graph = MIN(node.least_graph, children[i].least_graph);
        node.greatest_graph = MAX(node.greatest_graph, children[i].greatest_graph);
    }
    size_t size = directory_encode(children, count, w->encoded);
    w->buffered_count[height] -= count;
    memmove(children, children + count, w->buffered_count[height] * sizeof *children);
    return store_encoded(w, size, &node, height + 1, err);
}

static trivet_status
emit_leaf(tree_writer *w, unsigned count, trivet_error *err)
{
    subtree node = {.first = w->keys[0], .keys = count, .least_graph = ID_MAX};
    unsigned graph = w->tree->graph_column;
    for (unsigned i = 0; i < count; i++) {
        node.least_graph = MIN(node.least_graph, w->keys[i].column[graph]);
        node.greatest_graph = MAX(node.greatest_graph, w->keys[i].column[graph]);
    }
    size_t size = leaf_encode(w->keys, count, w->encoded);
    w->key_count -= count;
    memmove(w->keys, w->keys + count, w->key_count * sizeof *w->keys);
    return store_encoded(w, size, &node, 0, err);
}

static inline trivet_status
push_keys(tree_writer *w, const index_key *keys, unsigned count, trivet_error *err)
{
    while (count) {
        unsigned taken = MIN(count, w->leaves.most - w->key_count);
        memcpy(w->keys + w->key_count, keys, taken * sizeof *keys);
        keys += taken;
        count -= taken;
        if ((w->key_count += taken) == w->leaves.most)
            TRY(emit_leaf(w, w->leaves.usual, err));
    }
    return TRIVET_OK;
}

/* Whether flushing the buffers below this height would write an underfull block. */
static bool
is_underfull_below(const tree_writer *w, unsigned height)
{
    unsigned count = w->key_count;
    if (count && count < w->leaves.least)
        return true;
    for (unsigned below = 0; below < height; below++) {
        count = w->buffered_count[below] + (count > 0);
        if (count && count < w->directories.least)
            return true;
    }
    return false;
}

static bool
can_keep(const tree_writer *w, const subtree *node, unsigned height)
{
    return !subtree_pending(node) && !is_underfull_below(w, height);
}

static trivet_status
keep_subtree(tree_writer *w, const subtree *node, unsigned height, trivet_error *err)
{
    if (w->key_count)
        TRY(emit_leaf(w, w->key_count, err));
    for (unsigned below = 0; below < height; below++)
        if (w->buffered_count[below])
            TRY(emit_directory(w, below, w->buffered_count[below], err));
    return push_subtree(w, node, height, err);
}

/* Taking the old tree apart */

static old_level *
next_old_level(tree_writer *w)
{
    for (unsigned height = 0; height <= w->old_root.height; height++)
        if (w->old[height].next != w->old[height].end)
            return &w->old[height];
    return NULL;
}

static trivet_status
remove_node(tree_writer *w, const subtree *node, unsigned height, trivet_error *err)
{
    if (subtree_pending(node))
        block_forget(w->tree->blocks, tree_block_name(w->tree, node, height));
    return block_remove(w->tree->blocks, tree_stored_name(w->tree, node, height), err);
}

static trivet_status
open_directory(tree_writer *w, const subtree *node, unsigned height, trivet_error *err)
{
    cache_ref block;
    TRY(tree_fetch(w->tree, node, height, true, &block, err));
    const directory_block *directory = block.data;
    size_t count = directory->count;
    subtree *copy = mem_alloc(w->budget, count * sizeof *copy);
    if (copy)
        memcpy(copy, directory->children, count * sizeof *copy);
    cache_release(&block);
    if (!copy)
        return out_of_memory(w->budget, err);
    mem_free(w->old[height - 1].copy);
    w->old[height - 1] = (old_level){copy, copy, copy + count};
    return remove_node(w, node, height, err);
}

static trivet_status
open_leaf(tree_writer *w, const subtree *node, trivet_error *err)
{
    cache_ref leaf;
    TRY(tree_fetch(w->tree, node, 0, true, &leaf, err));
    leaf_keys(leaf.data, w->rows);
    cache_release(&leaf);
    w->row_count = (unsigned)node->keys;
    w->leaf = *node;
    w->leaf_open = true;
    w->leaf_changed = false;
    w->row = 0;
    return TRIVET_OK;
}

static trivet_status
change_leaf(tree_writer *w, trivet_error *err)
{
    w->leaf_changed = true;
    TRY(push_keys(w, w->rows, w->row, err));
    return remove_node(w, &w->leaf, 0, err);
}

static inline trivet_status
pass_rows(tree_writer *w, unsigned end, trivet_error *err)
{
    if (w->row == end)
        return TRIVET_OK;
    if (w->leaf_changed)
        TRY(push_keys(w, w->rows + w->row, end - w->row, err));
    w->row = end;
    w->previous = w->rows[end - 1];
    w->has_previous = true;
    return TRIVET_OK;
}

static trivet_status
close_leaf(tree_writer *w, trivet_error *err)
{
    if (!w->leaf_open)
        return TRIVET_OK;
    w->leaf_open = false;
    TRY(pass_rows(w, w->row_count, err));
    if (w->leaf_changed)
        return TRIVET_OK;
    return can_keep(w, &w->leaf, 0) ? keep_subtree(w, &w->leaf, 0, err) : change_leaf(w, err);
}

/* Opens the leaf where the key belongs; without a key, passes all that is left. The leaf before one
 * that starts with the very key is opened too, so that `previous` is known. */
static trivet_status
open_leaf_for(tree_writer *w, const index_key *key, trivet_error *err)
{
    old_level *level = next_old_level(w);
    while (level && (!key || !w->leaf_open || !key_less(key, &level->next->first))) {
        TRY(close_leaf(w, err));
        unsigned height = (unsigned)(level - w->old);
        const subtree *node = level->next++;
        const old_level *after = next_old_level(w);
        bool passed = !key || (after && key_less(&after->next->first, key));
        if (passed && can_keep(w, node, height))
            TRY(keep_subtree(w, node, height, err));
        else
            TRY(height ? open_directory(w, node, height, err) : open_leaf(w, node, err));
        level = next_old_level(w);
    }
    w->limit = level ? &level->next->first : NULL;
    return key ? TRIVET_OK : close_leaf(w, err);
}

/* Passes the old keys below this one, and tells whether it comes next. */
static inline trivet_status
move_to(tree_writer *w, const index_key *key, bool *present, trivet_error *err)
{
    if (w->leaf_open ? w->limit && !key_less(key, w->limit) : w->old_root.top.keys)
        TRY(open_leaf_for(w, key, err));
    unsigned row = w->row;
    while (row < w->row_count && key_less(&w->rows[row], key))
        row++;
    *present = row < w->row_count && keys_share_prefix(&w->rows[row], key, KEY_WIDTH);
    return pass_rows(w, row, err);
}

/* Changing */

/* The old key that comes next, if there is one. */
static inline const index_key *
next_old_key(const tree_writer *w)
{
    return w->row < w->row_count ? &w->rows[w->row] : w->limit;
}

/* A pair of leading columns comes or goes with a key if neither neighbour has that pair. */
static inline key_run
run_of_key(const tree_writer *w, const index_key *key, bool added)
{
    const index_key *next = next_old_key(w);
    bool shared =
        w->listener.grouped && ((w->has_previous & keys_share_prefix(&w->previous, key, 2)) |
                                (next && keys_share_prefix(next, key, 2)));
    return (key_run){key, 1, added, !shared};
}

static trivet_status
report_run(const tree_writer *w, key_run run, trivet_error *err)
{
    return run.count && w->listener.changed ? w->listener.changed(w->listener.context, &run, err)
                                            : TRIVET_OK;
}

/* The run is empty if the key was there. */
static trivet_status
add_key(tree_writer *w, const index_key *key, key_run *added, trivet_error *err)
{
    added->count = 0;
    if (w->has_previous && !key_less(&w->previous, key))
        return key_less(key, &w->previous)
                   ? error_set(err, TRIVET_INVALID, "keys for %s are out of order", w->tree->name)
                   : TRIVET_OK;
    bool present;
    TRY(move_to(w, key, &present, err));
    if (present)
        return TRIVET_OK;
    if (w->leaf_open && !w->leaf_changed)
        TRY(change_leaf(w, err));
    *added = run_of_key(w, key, true);
    w->previous = *key;
    w->has_previous = true;
    return push_keys(w, key, 1, err);
}

/* The fast path of a load, in which most keys fall in the same gap between old keys as the one
 * before. The run has one added key; of the `count` after it, this adds those that fall in its gap,
 * as far as the leaf has room. */
static void
extend_run(tree_writer *w, key_run *run, size_t count)
{
    const index_key *next = next_old_key(w), *added = run->keys, *last = added;
    const index_key *end = added + MIN(count, w->leaves.most - 1 - w->key_count);
    index_key *out = w->keys + w->key_count;
    size_t pairs = 0;
    bool grouped = w->listener.grouped;
    for (; last < end && key_less(last, last + 1) && (!next || key_less(last + 1, next)); last++) {
        /* A key that starts a group, or shares its pair with an old key, takes the slow path. */
        if (grouped && (last[1].column[0] != last->column[0] ||
                        (next && keys_share_prefix(last + 1, next, 2))))
            break;
        pairs += last[1].column[1] != last->column[1];
        *out++ = last[1];
    }
    w->key_count += (unsigned)(last - added);
    w->previous = *last;
    run->count += (size_t)(last - added);
    run->pairs += pairs;
}

/* Old keys between the added ones do not end a run, so the listener is seldom called. */
trivet_status
tree_writer_add(tree_writer *w, const index_key *keys, size_t count, trivet_error *err)
{
    key_run unreported = {keys, .added = true}, run;
    for (size_t i = 0; i < count; i += MAX(run.count, 1)) {
        TRY(add_key(w, &keys[i], &run, err));
        if (!run.count)
            continue;
        extend_run(w, &run, count - i - 1);
        if (unreported.keys + unreported.count == run.keys &&
            (!w->listener.grouped || keys_share_prefix(unreported.keys, run.keys, 1))) {
            unreported.count += run.count;
            unreported.pairs += run.pairs;
        } else {
            TRY(report_run(w, unreported, err));
            unreported = run;
        }
    }
    return report_run(w, unreported, err);
}

trivet_status
tree_writer_remove(tree_writer *w, const index_key *keys, size_t count, trivet_error *err)
{
    for (const index_key *key = keys; count--; key++) {
        bool present;
        TRY(move_to(w, key, &present, err));
        if (!present)
            continue;
        if (!w->leaf_changed)
            TRY(change_leaf(w, err));
        w->row++;
        TRY(report_run(w, run_of_key(w, key, false), err));
    }
    return TRIVET_OK;
}

static bool
has_buffered_above(const tree_writer *w, unsigned height)
{
    while (++height < TREE_HEIGHT_MAX)
        if (w->buffered_count[height])
            return true;
    return false;
}

trivet_status
tree_writer_finish(tree_writer *w, trivet_error *err)
{
    TRY(open_leaf_for(w, NULL, err));
    if (w->key_count)
        TRY(emit_leaf(w, w->key_count, err));
    unsigned height = 0;
    for (; w->buffered_count[height] > 1 || has_buffered_above(w, height); height++)
        if (w->buffered_count[height])
            TRY(emit_directory(w, height, w->buffered_count[height], err));
    if (w->old_root.delta)
        TRY(block_remove(w->tree->blocks, tree_delta_name(w->tree), err));
    w->tree->root =
        w->buffered_count[height] ? (tree_root){w->buffered[height][0], height, 0} : (tree_root){0};
    return TRIVET_OK;
}
