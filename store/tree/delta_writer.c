/* Adding to a delta. Keys are looked up in the stored blocks and in the delta apart, as the stored
 * blocks stay cached from one commit to the next. */
#include <assert.h>

#include "store/tree/delta.h"
#include "store/tree/walk.h"

typedef struct {
    key_tree *tree;
    tree_listener listener;
    subtree top;     /* With the changes so far. */
    key_tree stored; /* The tree without its delta. */
    tree_walk walk;  /* Of that. */
    size_t count;
    key_change changes[DELTA_CHANGES_MAX];
    uint8_t encoded[BLOCK_BYTES_MAX];
} delta_writer;

bool
delta_has_room(const key_tree *t, size_t changes)
{
    return t->root.height && subtree_pending(&t->root.top) + changes <= DELTA_CHANGES_MAX;
}

static change_list
written_from(const delta_writer *w, const index_key *key)
{
    return changes_from((change_list){w->changes, w->count}, key);
}

static trivet_status
read_old_delta(delta_writer *w, trivet_error *err)
{
    cache_ref pin;
    change_list old;
    TRY(delta_find(w->tree, &w->top, &pin, &old, err));
    for (w->count = 0; w->count < old.count; w->count++)
        w->changes[w->count] = old.changes[w->count];
    w->stored.root.top = subtree_without(&w->top, old);
    cache_release(&pin);
    return TRIVET_OK;
}

/* Drops from the cache the blocks on the walk's path, as they are with the old delta applied. */
static void
forget_path(const delta_writer *w)
{
    for (unsigned height = 0; height <= w->walk.root.height; height++) {
        const tree_step *step = &w->walk.steps[height];
        subtree node = *step->at;
        uint64_t pending = written_from(w, &node.first).count -
                           (step->limit ? written_from(w, step->limit).count : 0);
        node.block += pending << BLOCK_ID_BITS;
        if (pending)
            block_forget(w->tree->blocks, tree_block_name(w->tree, &node, height));
    }
}

/* TRIVET_DONE says that the key would be its leaf's first, or that the leaf might overflow. */
static trivet_status
prepare_change(delta_writer *w, const index_key *key, trivet_error *err)
{
    TRY(tree_walk_seek(&w->walk, key, err));
    const subtree *leaf = w->walk.steps[0].at;
    if (!key_less(&leaf->first, key) || leaf->keys + DELTA_CHANGES_MAX > BLOCK_ROWS_MAX)
        return TRIVET_DONE;
    forget_path(w);
    return TRIVET_OK;
}

/* Counts the keys that start with the first `length` columns of this one. */
static trivet_status
count_keys(delta_writer *w, const index_key *key, unsigned length, uint64_t *count,
           trivet_error *err)
{
    key_range range = key_range_of_prefix(key->column, length);
    uint64_t before;
    TRY(tree_walk_count(&w->walk, &range, &before, count, err));
    change_list list = written_from(w, &range.low);
    for (size_t i = 0; i < list.count && !key_less(&range.high, &list.changes[i].key); i++)
        *count += list.changes[i].added ? 1 : UINT64_MAX;
    return TRIVET_OK;
}

/* A change goes after the earlier ones of its key. */
static void
insert_change(delta_writer *w, const key_change *change)
{
    assert(w->count < DELTA_CHANGES_MAX);
    size_t at = w->count++;
    for (; at && key_less(&change->key, &w->changes[at - 1].key); at--)
        w->changes[at] = w->changes[at - 1];
    w->changes[at] = *change;
    subtree_add_pending(&w->top, change, w->tree->graph_column);
}

static trivet_status
make_change(delta_writer *w, const key_change *change, trivet_error *err)
{
    key_run run = {.keys = &change->key, .count = 1, .added = change->added};
    uint64_t count;
    TRY(count_keys(w, &change->key, KEY_WIDTH, &count, err));
    if ((count > 0) == run.added)
        return TRIVET_OK;
    if (w->listener.grouped) {
        TRY(count_keys(w, &change->key, 2, &count, err));
        run.pairs = count == (run.added ? 0 : 1);
    }
    insert_change(w, change);
    return w->listener.changed ? w->listener.changed(w->listener.context, &run, err) : TRIVET_OK;
}

static trivet_status
store_delta(delta_writer *w, trivet_error *err)
{
    key_tree *t = w->tree;
    if (t->root.delta)
        TRY(block_remove(t->blocks, tree_delta_name(t), err));
    span block = {(char *)w->encoded, delta_encode(w->changes, (unsigned)w->count, w->encoded)};
    t->root.top = w->top;
    TRY(block_add(t->blocks, SEGMENT_META, block, &t->root.delta, err));
    delta_cache(t, (change_list){w->changes, w->count});
    return TRIVET_OK;
}

static trivet_status
make_changes(delta_writer *w, change_list list, trivet_error *err)
{
    for (size_t i = 0; i < list.count; i++)
        TRY(prepare_change(w, &list.changes[i].key, err));
    size_t before = w->count;
    for (size_t i = 0; i < list.count; i++)
        TRY(make_change(w, &list.changes[i], err));
    return w->count > before ? store_delta(w, err) : TRIVET_OK;
}

trivet_status
delta_append(key_tree *t, change_list list, const tree_listener *listener, trivet_error *err)
{
    assert(delta_has_room(t, list.count));
    delta_writer *w = mem_alloc(t->blocks->budget, sizeof *w);
    if (!w)
        return out_of_memory(t->blocks->budget, err);
    w->tree = t;
    w->listener = listener ? *listener : (tree_listener){0};
    w->top = t->root.top;
    w->stored = *t;
    trivet_status status = read_old_delta(w, err);
    if (status == TRIVET_OK) {
        tree_walk_start(&w->walk, &w->stored);
        status = make_changes(w, list, err);
        tree_walk_end(&w->walk);
    }
    mem_free(w);
    return status;
}
