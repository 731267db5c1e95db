/* Checking a whole snapshot in one pass over each table and in constant memory. Two tables hold the
 * same things if the sums of those things' hashes are equal. */
#include <inttypes.h>

#include "store/catalog.h"
#include "store/dictionary_internal.h"
#include "store/index_writer.h"
#include "store/maintenance.h"

typedef struct {
    txn *txn;
    const watch *watch;
    trivet_error *err;

    /* The table at hand. */
    table_id table;
    uint64_t blocks, keys;
    index_key previous, group; /* The group is a row of counts for one first column. */
    term_id *ties;             /* In the hashes table, the ids so far with the latest fragment. */
    size_t tie_count, tie_capacity;

    uint64_t sums[TREE_COUNT], named_sum, term_sum;
    /* Of the rows that the predicates and graphs tables should have, and of those that they do. */
    uint64_t counted[ORDER_COUNT], recorded[ORDER_COUNT];
    index_key leaf[BLOCK_ROWS_MAX];
} checker;

static trivet_status
require(const checker *c, bool sound, const char *fault)
{
    return sound ? TRIVET_OK
                 : database_damaged(c->txn->db, c->err, "the table %s %s", table_name(c->table),
                                    fault);
}

static uint64_t
hash_key(const term_id words[QUAD_WIDTH])
{
    return hash_bytes(words, QUAD_WIDTH * sizeof *words, 0);
}

static void
end_group(checker *c)
{
    if (c->table < (table_id)ORDER_COUNT && c->keys)
        c->counted[c->table] += hash_key(c->group.column);
    c->group = (index_key){0};
}

static trivet_status
check_quad(checker *c, const index_key *key)
{
    quad q = quad_of_key(key, (index_order)c->table);
    bool known = true, named = q.at[GRAPH] != ID_NONE;
    for (unsigned position = 0; position < (named ? QUAD_WIDTH : GRAPH); position++)
        known &= id_is_known(&c->txn->state, q.at[position]);
    uint64_t hash = hash_key(q.at);
    c->sums[c->table] += hash;
    if (c->table == (table_id)ORDER_SPO && named)
        c->named_sum += hash;

    if (c->group.column[COUNTED_ID] != key->column[0])
        end_group(c);
    c->group.column[COUNTED_ID] = key->column[0];
    c->group.column[COUNT_QUADS]++;
    if (c->table != (table_id)ORDER_GSPO)
        c->group.column[COUNT_SUBJECTS] += !c->keys || !keys_share_prefix(&c->previous, key, 2);
    return require(c, known, "uses a term that the dictionary lacks");
}

static trivet_status
check_terms_differ(checker *c, term_id a, term_id b)
{
    term_pin pins[2] = {{0}};
    term terms[2];
    trivet_status status = term_pin_read(c->txn, &pins[0], a, &terms[0], c->err);
    if (status == TRIVET_OK)
        status = term_pin_read(c->txn, &pins[1], b, &terms[1], c->err);
    if (status == TRIVET_OK)
        status = require(c, !term_equal(&terms[0], &terms[1]), "has one term under two ids");
    term_pin_release(&pins[0]);
    term_pin_release(&pins[1]);
    return status;
}

static trivet_status
check_hash(checker *c, const index_key *key)
{
    c->sums[c->table] += hash_key(key->column);
    if (!keys_share_prefix(&c->previous, key, 1))
        c->tie_count = 0;
    for (size_t i = 0; i < c->tie_count; i++)
        TRY(check_terms_differ(c, c->ties[i], key->column[1]));
    if (!mem_reserve(c->txn->budget, &c->ties, &c->tie_capacity, c->tie_count + 1))
        return out_of_memory(c->txn->budget, c->err);
    c->ties[c->tie_count++] = key->column[1];
    return TRIVET_OK;
}

static trivet_status
check_counts(checker *c, const index_key *key)
{
    const term_id *row = key->column;
    if (c->table == TABLE_PREDICATES) {
        c->recorded[ORDER_PSO] += hash_key((term_id[]){row[0], row[1], row[COUNT_SUBJECTS], 0});
        c->recorded[ORDER_POS] += hash_key((term_id[]){row[0], row[1], row[COUNT_OBJECTS], 0});
    } else if (row[COUNT_QUADS]) {
        c->recorded[ORDER_GSPO] += hash_key(row);
    }
    TRY(require(c, !c->keys || !keys_share_prefix(&c->previous, key, 1), "has a row twice"));
    return require(c, id_is_known(&c->txn->state, row[0]),
                   "names a term that the dictionary lacks");
}

/* Works out what the directory should say of the leaf. */
static trivet_status
check_leaf(checker *c, const leaf_block *leaf, subtree *found)
{
    leaf_keys(leaf, c->leaf);
    found->first = c->leaf[0];
    found->keys = leaf->rows;
    for (unsigned row = 0; row < leaf->rows; row++) {
        const index_key *key = &c->leaf[row];
        bool repeats = row && keys_share_prefix(key - 1, key, QUAD_WIDTH - 1);
        TRY(require(c, !c->keys || key_less(&c->previous, key), "has keys out of order"));
        TRY(require(c, repeats == (leaf->repeats && bit_at(leaf->repeats, row)),
                    "marks the wrong triples as repeated"));
        TRY(c->table < (table_id)ORDER_COUNT ? check_quad(c, key)
            : c->table == TABLE_HASHES       ? check_hash(c, key)
                                             : check_counts(c, key));
        found->least_graph = MIN(found->least_graph, key->column[tree_graph_column(c->table)]);
        found->greatest_graph =
            MAX(found->greatest_graph, key->column[tree_graph_column(c->table)]);
        c->previous = *key;
        c->keys++;
    }
    return TRIVET_OK;
}

static trivet_status check_subtree(checker *c, const subtree *tree, unsigned height);

static trivet_status
check_directory(checker *c, const directory_block *directory, unsigned height, subtree *found)
{
    found->first = directory->children[0].first;
    for (const subtree *child = directory->children; child < directory->children + directory->count;
         child++) {
        TRY(check_subtree(c, child, height - 1));
        found->keys += child->keys;
        found->least_graph = MIN(found->least_graph, child->least_graph);
        found->greatest_graph = MAX(found->greatest_graph, child->greatest_graph);
    }
    return TRIVET_OK;
}

static trivet_status
check_subtree(checker *c, const subtree *tree, unsigned height)
{
    cache_ref block;
    subtree found = {.block = MIN(tree->block, c->txn->state.last_block), .least_graph = ID_MAX};
    TRY(watch_check(c->watch, c->err));
    TRY(tree_fetch(c->txn, c->table, tree, height, true, &block, c->err));
    c->blocks++;
    trivet_status status =
        height ? check_directory(c, block.data, height, &found) : check_leaf(c, block.data, &found);
    cache_release(&block);
    TRY(status);
    return require(c, memcmp(&found, tree, sizeof found) == 0, "has a wrong directory entry");
}

/* A temporary store keeps blocks for older readers. */
static trivet_status
check_no_strays(checker *c, table_id table, uint64_t reached)
{
    uint64_t stored = reached;
    if (c->txn->store->path)
        TRY(database_count(c->txn->db, table, &stored, c->err));
    c->table = table;
    return require(c, stored == reached, "has blocks that nothing refers to");
}

static trivet_status
check_tree(checker *c, table_id table)
{
    const tree_root *root = &c->txn->state.trees[table];
    c->table = table;
    c->blocks = c->keys = 0;
    if (root->top.keys)
        TRY(check_subtree(c, &root->top, (unsigned)root->height));
    end_group(c);
    return check_no_strays(c, table, c->blocks);
}

static trivet_status
check_terms(checker *c, term_pin *pin)
{
    uint64_t blocks = 0, long_terms = 0;
    c->table = TABLE_TERMS;
    for (id_tag tag = TAG_IRI; tag <= TAG_OTHER; tag++) {
        for (uint64_t serial = 0; tag_has_text(tag) && serial < dictionary_count(c->txn, tag);
             serial++) {
            term_id id = id_make(tag, serial);
            term t;
            if (!place_in_block(id))
                TRY(watch_check(c->watch, c->err));
            TRY(term_pin_read(c->txn, pin, id, &t, c->err));
            TRY(require(c, id_dictionary_tag(&t) == tag && id_encode_inline(&t) == ID_NONE,
                        "has a term under the wrong tag"));
            c->term_sum += hash_key((term_id[]){hash_fragment(term_hash(&t)), id, 0, 0});
            blocks += !place_in_block(id);
            long_terms += t.text.size + t.datatype.size + t.language.size > SHORT_TERM_MAX;
        }
    }
    TRY(check_no_strays(c, TABLE_TERMS, blocks));
    return check_no_strays(c, TABLE_LONG_TERMS, long_terms);
}

static trivet_status
check_agreement(checker *c)
{
    for (c->table = 0; c->table < (table_id)ORDER_COUNT; c->table++) {
        uint64_t expected = c->table == (table_id)ORDER_GSPO ? c->named_sum : c->sums[ORDER_SPO];
        TRY(require(c, c->sums[c->table] == expected, "does not hold the same quads as spo"));
    }
    c->table = TABLE_HASHES;
    TRY(require(c, c->sums[TABLE_HASHES] == c->term_sum, "does not match the terms"));
    c->table = TABLE_PREDICATES;
    TRY(require(c,
                c->counted[ORDER_PSO] == c->recorded[ORDER_PSO] &&
                    c->counted[ORDER_POS] == c->recorded[ORDER_POS],
                "has wrong statistics"));
    c->table = TABLE_GRAPHS;
    return require(c, c->counted[ORDER_GSPO] == c->recorded[ORDER_GSPO], "has wrong sizes");
}

static trivet_status
check_snapshot(checker *c)
{
    for (table_id table = 0; table < TREE_COUNT; table++)
        TRY(check_tree(c, table));
    term_pin pin = {0};
    trivet_status status = check_terms(c, &pin);
    term_pin_release(&pin);
    TRY(status);
    TRY(check_agreement(c));
    TRY(catalog_each_prefix(c->txn, NULL, NULL, c->err));
    TRY(check_no_strays(c, TABLE_META, 1 + (c->txn->state.prefixes_block != 0)));
    return database_verify(c->txn->db, c->err);
}

trivet_status
store_check(store *s, const watch *w, trivet_error *err)
{
    checker *c = mem_calloc(s->options.budget, 1, sizeof *c);
    if (!c)
        return out_of_memory(s->options.budget, err);
    c->watch = w;
    c->err = err;
    trivet_status status = txn_begin_uncached_read(s, &c->txn, err);
    if (status == TRIVET_OK)
        status = check_snapshot(c);
    txn_free(c->txn);
    mem_free(c->ties);
    mem_free(c);
    return status;
}
