/* The writer takes the old tree apart from the left while it builds the new one. A subtree in which
 * nothing changes moves over whole; any other is opened, and its block retired. Keys and subtrees
 * wait at each height until they fill a block. When too few wait to make a decent one, the next old
 * subtree is opened as well, which is all the merging there is. */
#include "store/tree_writer.h"

typedef struct {
    subtree *copy; /* A block that stayed pinned could not be dropped from the cache. */
    const subtree *next, *end;
} old_level;

/* Blocks are cut at `usual` items once `most` are waiting; fewer than `least` get company. */
typedef struct {
    unsigned least, usual, most;
} fill_rule;

struct tree_writer {
    txn *txn;
    table_id table;
    key_tally *tally;
    change_list *changes;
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

    unsigned key_count, waiting_count[TREE_HEIGHT_MAX];
    subtree *waiting[TREE_HEIGHT_MAX];
    index_key rows[BLOCK_ROWS_MAX], keys[BLOCK_ROWS_MAX];
    uint8_t encoded[BLOCK_BYTES_MAX];
};

static fill_rule
fill_around(unsigned usual)
{
    return (fill_rule){MAX(2, usual / 4), usual, usual + usual / 2};
}

trivet_status
tree_writer_open(txn *t, table_id table, key_tally *tally, change_list *changes, tree_writer **out,
                 trivet_error *err)
{
    tree_writer *w = mem_alloc(t->budget, sizeof *w);
    if (!w)
        return out_of_memory(t->budget, err);
    memset(w, 0, offsetof(tree_writer, rows));
    w->txn = t;
    w->table = table;
    w->tally = tally;
    w->changes = changes;
    w->leaves = fill_around(t->store->options.block_size);
    w->directories = fill_around(MAX(4, t->store->options.block_size * 3 / 8));
    w->old_root = t->state.trees[table];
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
        mem_free(w->waiting[height]);
    }
    mem_free(w);
}

/* Building the new tree */

static trivet_status cut_directory(tree_writer *w, unsigned height, unsigned count,
                                   trivet_error *err);

static trivet_status
push_subtree(tree_writer *w, const subtree *tree, unsigned height, trivet_error *err)
{
    budget *b = w->txn->budget;
    if (height == TREE_HEIGHT_MAX)
        return error_set(err, TRIVET_LIMIT, "the table %s is too deep", table_name(w->table));
    if (!w->waiting[height] &&
        !(w->waiting[height] = mem_alloc(b, w->directories.most * sizeof(subtree))))
        return out_of_memory(b, err);
    w->waiting[height][w->waiting_count[height]++] = *tree;
    if (w->waiting_count[height] < w->directories.most)
        return TRIVET_OK;
    return cut_directory(w, height, w->directories.usual, err);
}

static trivet_status
store_encoded(tree_writer *w, size_t size, subtree *tree, unsigned height, trivet_error *err)
{
    TRY(txn_add_block(w->txn, w->table, (span){(char *)w->encoded, size}, &tree->block, err));
    return push_subtree(w, tree, height, err);
}

/* Makes a directory of the first subtrees that wait at a height. */
static trivet_status
cut_directory(tree_writer *w, unsigned height, unsigned count, trivet_error *err)
{
    subtree *children = w->waiting[height], tree = children[0];
    for (unsigned i = 1; i < count; i++) {
        tree.keys += children[i].keys;
        tree.least_graph = MIN(tree.least_graph, children[i].least_graph);
        tree.greatest_graph = MAX(tree.greatest_graph, children[i].greatest_graph);
    }
    size_t size = directory_encode(children, count, w->encoded);
    w->waiting_count[height] -= count;
    memmove(children, children + count, w->waiting_count[height] * sizeof *children);
    return store_encoded(w, size, &tree, height + 1, err);
}

static trivet_status
cut_leaf(tree_writer *w, unsigned count, trivet_error *err)
{
    subtree tree = {.first = w->keys[0], .keys = count, .least_graph = ID_MAX};
    unsigned graph = tree_graph_column(w->table);
    for (unsigned i = 0; i < count; i++) {
        tree.least_graph = MIN(tree.least_graph, w->keys[i].column[graph]);
        tree.greatest_graph = MAX(tree.greatest_graph, w->keys[i].column[graph]);
    }
    size_t size = leaf_encode(w->keys, count, w->encoded);
    w->key_count -= count;
    memmove(w->keys, w->keys + count, w->key_count * sizeof *w->keys);
    return store_encoded(w, size, &tree, 0, err);
}

static inline trivet_status
push_key(tree_writer *w, const index_key *key, trivet_error *err)
{
    w->keys[w->key_count++] = *key;
    return w->key_count < w->leaves.most ? TRIVET_OK : cut_leaf(w, w->leaves.usual, err);
}

/* Whether making way for a subtree of this height would write a block that is too small. */
static bool
too_few_below(const tree_writer *w, unsigned height)
{
    unsigned count = w->key_count;
    if (count && count < w->leaves.least)
        return true;
    for (unsigned below = 0; below < height; below++) {
        count = w->waiting_count[below] + (count > 0);
        if (count && count < w->directories.least)
            return true;
    }
    return false;
}

static trivet_status
keep_subtree(tree_writer *w, const subtree *tree, unsigned height, trivet_error *err)
{
    if (w->key_count)
        TRY(cut_leaf(w, w->key_count, err));
    for (unsigned below = 0; below < height; below++)
        if (w->waiting_count[below])
            TRY(cut_directory(w, below, w->waiting_count[below], err));
    return push_subtree(w, tree, height, err);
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
retire(tree_writer *w, const subtree *tree, unsigned height, trivet_error *err)
{
    return txn_retire_block(w->txn, tree_block_name(w->txn, w->table, tree, height), err);
}

static trivet_status
open_directory(tree_writer *w, const subtree *tree, unsigned height, trivet_error *err)
{
    cache_ref block;
    TRY(tree_fetch(w->txn, w->table, tree, height, true, &block, err));
    const directory_block *directory = block.data;
    size_t count = directory->count;
    subtree *copy = mem_alloc(w->txn->budget, count * sizeof *copy);
    if (copy)
        memcpy(copy, directory->children, count * sizeof *copy);
    cache_release(&block);
    if (!copy)
        return out_of_memory(w->txn->budget, err);
    mem_free(w->old[height - 1].copy);
    w->old[height - 1] = (old_level){copy, copy, copy + count};
    return retire(w, tree, height, err);
}

static trivet_status
open_leaf(tree_writer *w, const subtree *tree, trivet_error *err)
{
    cache_ref block;
    TRY(tree_fetch(w->txn, w->table, tree, 0, true, &block, err));
    leaf_keys(block.data, w->rows);
    w->row_count = ((const leaf_block *)block.data)->rows;
    cache_release(&block);
    w->leaf = *tree;
    w->leaf_open = true;
    w->leaf_changed = false;
    w->row = 0;
    return TRIVET_OK;
}

static trivet_status
change_leaf(tree_writer *w, trivet_error *err)
{
    w->leaf_changed = true;
    for (unsigned row = 0; row < w->row; row++)
        TRY(push_key(w, &w->rows[row], err));
    return retire(w, &w->leaf, 0, err);
}

static inline trivet_status
pass_rows(tree_writer *w, unsigned end, trivet_error *err)
{
    if (w->row == end)
        return TRIVET_OK;
    for (unsigned row = w->row; w->leaf_changed && row < end; row++)
        TRY(push_key(w, &w->rows[row], err));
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
    return too_few_below(w, 0) ? change_leaf(w, err) : keep_subtree(w, &w->leaf, 0, err);
}

/* Opens the leaf where the key belongs; without a key, passes all that is left. The leaf before one
 * that starts with the very key is opened too, for the sake of `previous`. */
static trivet_status
open_leaf_for(tree_writer *w, const index_key *key, trivet_error *err)
{
    old_level *level = next_old_level(w);
    while (level && (!key || !w->leaf_open || !key_less(key, &level->next->first))) {
        TRY(close_leaf(w, err));
        unsigned height = (unsigned)(level - w->old);
        const subtree *tree = level->next++;
        const old_level *after = next_old_level(w);
        bool passed = !key || (after && key_less(&after->next->first, key));
        if (passed && !too_few_below(w, height))
            TRY(keep_subtree(w, tree, height, err));
        else
            TRY(height ? open_directory(w, tree, height, err) : open_leaf(w, tree, err));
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
    *present = row < w->row_count && keys_share_prefix(&w->rows[row], key, QUAD_WIDTH);
    return pass_rows(w, row, err);
}

/* Changing */

static inline void
count_in_tally(key_tally *tally, uint64_t keys, uint64_t pairs)
{
    term_id *counts = tally->rows[tally->count - 1].column;
    counts[1] += keys;
    if (tally->pairs_column)
        counts[tally->pairs_column] += pairs;
}

/* A key starts or ends a pair of leading columns if neither neighbour has that pair. */
static inline trivet_status
tally_change(tree_writer *w, const index_key *key, uint64_t step, trivet_error *err)
{
    key_tally *tally = w->tally;
    if (!tally->count || tally->rows[tally->count - 1].column[0] != key->column[0]) {
        if (!mem_reserve(w->txn->budget, &tally->rows, &tally->capacity, tally->count + 1))
            return out_of_memory(w->txn->budget, err);
        tally->rows[tally->count++] = (index_key){{key->column[0]}};
    }
    const index_key *next = w->row < w->row_count ? &w->rows[w->row] : w->limit;
    bool shared = (w->has_previous & keys_share_prefix(&w->previous, key, 2)) |
                  (next && keys_share_prefix(next, key, 2));
    count_in_tally(tally, step, step * !shared);
    return TRIVET_OK;
}

static inline trivet_status
note_change(tree_writer *w, const index_key *key, bool added, trivet_error *err)
{
    if (w->changes && !w->changes->incomplete)
        change_list_add(w->changes, key, added);
    return w->tally ? tally_change(w, key, added ? 1 : UINT64_MAX, err) : TRIVET_OK;
}

static trivet_status
add_key(tree_writer *w, const index_key *key, bool *added, trivet_error *err)
{
    *added = false;
    if (w->has_previous && !key_less(&w->previous, key))
        return key_less(key, &w->previous)
                   ? error_set(err, TRIVET_INVALID, "keys for %s are out of order",
                               table_name(w->table))
                   : TRIVET_OK;
    bool present;
    TRY(move_to(w, key, &present, err));
    if (present)
        return TRIVET_OK;
    if (w->leaf_open && !w->leaf_changed)
        TRY(change_leaf(w, err));
    TRY(note_change(w, key, true, err));
    w->previous = *key;
    w->has_previous = *added = true;
    return push_key(w, key, err);
}

/* Most keys of a load simply follow the one that was added before them, in the same gap between old
 * keys. Takes those that do, as far as the leaf has room, and returns how many they were. */
static size_t
add_followers(tree_writer *w, const index_key *added, size_t count)
{
    if (w->changes && !w->changes->incomplete)
        return 0;
    const index_key *next = w->row < w->row_count ? &w->rows[w->row] : w->limit, *last = added;
    const index_key *end = added + MIN(count, w->leaves.most - 1 - w->key_count);
    index_key *out = w->keys + w->key_count;
    uint64_t pairs = 0;
    bool tallied = w->tally;
    for (; last < end && key_less(last, last + 1) && (!next || key_less(last + 1, next)); last++) {
        /* A key that would need more of the tally than a count goes the long way. */
        if (tallied && (last[1].column[0] != last->column[0] ||
                        (next && keys_share_prefix(last + 1, next, 2))))
            break;
        pairs += last[1].column[1] != last->column[1];
        *out++ = last[1];
    }
    size_t taken = (size_t)(last - added);
    w->key_count += (unsigned)taken;
    w->previous = *last;
    if (tallied)
        count_in_tally(w->tally, taken, pairs);
    return taken;
}

trivet_status
tree_writer_add(tree_writer *w, const index_key *keys, size_t count, trivet_error *err)
{
    for (size_t i = 0; i < count; i++) {
        bool added;
        TRY(add_key(w, &keys[i], &added, err));
        if (added)
            i += add_followers(w, &keys[i], count - i - 1);
    }
    return TRIVET_OK;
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
        TRY(note_change(w, key, false, err));
    }
    return TRIVET_OK;
}

static bool
waits_above(const tree_writer *w, unsigned height)
{
    while (++height < TREE_HEIGHT_MAX)
        if (w->waiting_count[height])
            return true;
    return false;
}

trivet_status
tree_writer_finish(tree_writer *w, trivet_error *err)
{
    TRY(open_leaf_for(w, NULL, err));
    if (w->key_count)
        TRY(cut_leaf(w, w->key_count, err));
    unsigned height = 0;
    for (; w->waiting_count[height] > 1 || waits_above(w, height); height++)
        if (w->waiting_count[height])
            TRY(cut_directory(w, height, w->waiting_count[height], err));
    w->txn->state.trees[w->table] =
        w->waiting_count[height] ? (tree_root){w->waiting[height][0], height} : (tree_root){0};
    return TRIVET_OK;
}
