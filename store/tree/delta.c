/* Reading a delta, and applying it to the blocks that it changes. */
#include "store/tree/delta.h"

#define delta_damaged(t, err) tree_damaged(t, err, "disagrees with its delta")

static trivet_status
decode_delta(void *context, block_name name, span stored, budget *b, void **out, size_t *size)
{
    (void)context, (void)name;
    return delta_decode(stored, b, out, size);
}

void
delta_cache(const key_tree *t, change_list all)
{
    size_t size = sizeof(delta_block) + all.count * sizeof(key_change);
    delta_block *delta = mem_alloc(t->blocks->budget, size);
    if (!delta)
        return;
    delta->count = (unsigned)all.count;
    memcpy(delta->changes, all.changes, all.count * sizeof(key_change));
    cache_ref pin = cache_add(t->blocks->own_cache, block_cache_key(t->blocks, tree_delta_name(t)),
                              delta, size);
    cache_release(&pin);
}

change_list
changes_from(change_list list, const index_key *key)
{
    size_t below = 0;
    for (size_t left = list.count + 1; left > 1; left -= left / 2)
        below += key_less(&list.changes[below + left / 2 - 1].key, key) ? left / 2 : 0;
    return (change_list){list.changes + below, list.count - below};
}

trivet_status
delta_find(const key_tree *t, const subtree *node, cache_ref *pin, change_list *out,
           trivet_error *err)
{
    *pin = (cache_ref){0};
    *out = (change_list){NULL, subtree_pending(node)};
    if (!out->count)
        return TRIVET_OK;
    TRY(block_fetch(t->blocks, tree_delta_name(t), (block_decoder){decode_delta, NULL}, pin, err));
    const delta_block *delta = pin->data;
    change_list rest = changes_from((change_list){delta->changes, delta->count}, &node->first);
    out->changes = rest.changes;
    if (delta->count == subtree_pending(&t->root.top) && rest.count >= out->count)
        return TRIVET_OK;
    cache_release(pin);
    return delta_damaged(t, err);
}

void
subtree_add_pending(subtree *node, const key_change *change, unsigned graph_column)
{
    node->block += (uint64_t)1 << BLOCK_ID_BITS;
    node->keys += change->added ? 1 : UINT64_MAX;
    node->least_graph = MIN(node->least_graph, change->key.column[graph_column]);
    node->greatest_graph = MAX(node->greatest_graph, change->key.column[graph_column]);
}

subtree
subtree_without(const subtree *node, change_list pending)
{
    subtree stored = *node;
    stored.block = subtree_stored_id(node);
    for (size_t i = 0; i < pending.count; i++)
        stored.keys -= pending.changes[i].added ? 1 : UINT64_MAX;
    return stored;
}

/* A block as it is stored, and the changes that it lacks. */
typedef struct {
    cache_ref block, delta;
    change_list pending;
} stored_node;

static trivet_status
fetch_stored(const key_tree *t, const subtree *node, unsigned height, bool once, stored_node *out,
             trivet_error *err)
{
    TRY(delta_find(t, node, &out->delta, &out->pending, err));
    subtree stored = subtree_without(node, out->pending);
    trivet_status status = tree_fetch(t, &stored, height, once, &out->block, err);
    if (status != TRIVET_OK)
        cache_release(&out->delta);
    return status;
}

static void
release_stored(stored_node *stored)
{
    cache_release(&stored->block);
    cache_release(&stored->delta);
}

/* Leaves. A changed leaf seldom outlasts a few commits, so its columns are left unpacked. */

typedef struct {
    leaf_block leaf;
    uint64_t repeats[COLUMN_WORDS_MAX];
    term_id values[]; /* Column after column. */
} unpacked_leaf;

typedef struct {
    const leaf_block *stored;
    unsigned passed, rows, room; /* The stored rows dealt with, and the new ones written. */
    term_id *columns[KEY_WIDTH];
} leaf_merge;

static bool
copy_rows(leaf_merge *m, unsigned end)
{
    if (end - m->passed > m->room - m->rows)
        return false;
    for (unsigned i = 0; i < KEY_WIDTH; i++)
        column_decode(&m->stored->columns[i], (row_range){m->passed, end}, m->columns[i] + m->rows);
    m->rows += end - m->passed;
    m->passed = end;
    return true;
}

/* False if a change adds a key that is there or removes one that is not, or if the rows do not fill
 * the room exactly. */
static bool
merge_changes(leaf_merge *m, change_list pending)
{
    for (const key_change *next = pending.changes, *end = next + pending.count; next < end;) {
        const index_key *key = &next->key;
        row_range found = leaf_find(m->stored, m->passed, key, KEY_WIDTH);
        bool present = found.begin < found.end;
        for (; next < end && keys_share_prefix(&next->key, key, KEY_WIDTH); next++)
            if ((present = !present) != (next->added != 0))
                return false;
        if (!copy_rows(m, found.begin) || (present && m->rows == m->room))
            return false;
        m->passed = found.end;
        for (unsigned i = 0; present && i < KEY_WIDTH; i++)
            m->columns[i][m->rows] = key->column[i];
        m->rows += present;
    }
    return copy_rows(m, m->stored->rows) && m->rows == m->room;
}

static void
finish_leaf(unpacked_leaf *out, const leaf_merge *m)
{
    term_id *const *c = m->columns;
    out->leaf = (leaf_block){.rows = m->rows};
    memset(out->repeats, 0, sizeof out->repeats);
    for (unsigned row = 1; row < m->rows; row++) {
        if (c[3][row - 1] != c[3][row] && c[2][row - 1] == c[2][row] &&
            c[1][row - 1] == c[1][row] && c[0][row - 1] == c[0][row]) {
            out->repeats[row / 64] |= (uint64_t)1 << row % 64;
            out->leaf.repeats = out->repeats;
        }
    }
    for (unsigned i = 0; i < KEY_WIDTH; i++)
        out->leaf.columns[i] = column_of_words(c[i], m->rows);
    out->leaf.last = leaf_key(&out->leaf, m->rows - 1);
}

static trivet_status
build_leaf(const key_tree *t, const subtree *leaf, void **out, size_t *size, trivet_error *err)
{
    if (!leaf->keys || leaf->keys > BLOCK_ROWS_MAX)
        return delta_damaged(t, err);
    stored_node stored;
    TRY(fetch_stored(t, leaf, 0, true, &stored, err));
    leaf_merge m = {stored.block.data, .room = (unsigned)leaf->keys};
    *size = sizeof(unpacked_leaf) + KEY_WIDTH * leaf->keys * sizeof(term_id);
    unpacked_leaf *built = mem_alloc(t->blocks->budget, *size);
    for (unsigned i = 0; built && i < KEY_WIDTH; i++)
        m.columns[i] = built->values + i * leaf->keys;
    bool agrees = built && merge_changes(&m, stored.pending);
    release_stored(&stored);
    if (!agrees) {
        mem_free(built);
        return built ? delta_damaged(t, err) : out_of_memory(t->blocks->budget, err);
    }
    finish_leaf(built, &m);
    *out = built;
    return TRIVET_OK;
}

/* Directories */

static void
change_entries(directory_block *directory, change_list pending, unsigned graph_column)
{
    subtree *child = directory->children, *last = child + directory->count - 1;
    for (size_t i = 0; i < pending.count; i++) {
        while (child < last && !key_less(&pending.changes[i].key, &child[1].first))
            child++;
        subtree_add_pending(child, &pending.changes[i], graph_column);
    }
    directory_count_keys(directory);
}

static trivet_status
build_directory(const key_tree *t, const subtree *node, unsigned height, bool once, void **out,
                size_t *size, trivet_error *err)
{
    stored_node stored;
    TRY(fetch_stored(t, node, height, once, &stored, err));
    const directory_block *old = stored.block.data;
    *size = directory_size(old->count);
    if ((*out = mem_alloc(t->blocks->budget, *size)))
        change_entries(memcpy(*out, old, *size), stored.pending, t->graph_column);
    release_stored(&stored);
    return *out ? TRIVET_OK : out_of_memory(t->blocks->budget, err);
}

trivet_status
delta_build_block(const key_tree *t, const subtree *node, unsigned height, bool once,
                  cache_ref *out, trivet_error *err)
{
    void *data = NULL;
    size_t size = 0;
    trivet_status status;
    do /* The cache gives way, as in block_load. */
        status = height ? build_directory(t, node, height, once, &data, &size, err)
                        : build_leaf(t, node, &data, &size, err);
    while (status == TRIVET_NO_MEMORY && cache_shrink(t->blocks->store_cache));
    TRY(status);
    block_name name = tree_block_name(t, node, height);
    *out = once ? (cache_ref){.data = data}
                : cache_add(block_cache_for(t->blocks, name), block_cache_key(t->blocks, name),
                            data, size);
    return TRIVET_OK;
}
