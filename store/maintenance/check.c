/* Checking a whole snapshot. Two tables hold the same things if the sums of those things' hashes
 * are equal, so each is read once, in its own order. */
#include "store/catalog.h"
#include "store/dictionary/internal.h"
#include "store/internal.h"
#include "store/maintenance/check_triple_terms.h"
#include "store/maintenance/maintenance.h"

typedef struct {
    txn *txn;
    const watch *watch;
    trivet_error *err;
    uint64_t blocks[SEGMENT_COUNT]; /* That the state leads to. */

    /* The table that is being read. */
    unsigned table;
    index_key previous;
    term_id *ties; /* In the hashes table, the ids so far with the latest fragment. */
    size_t tie_count, tie_capacity;

    uint64_t sums[CORE_TABLES], named_sum, term_sum;
    uint64_t conclusions[UNNAMED_GRAPHS];
    uint64_t graph_sum; /* Has the hash of a graph for each of its quads in GSPO. */
} checker;

static trivet_status
require(const checker *c, unsigned table, bool sound, const char *fault)
{
    return sound ? TRIVET_OK : tree_damaged(&c->txn->state.tables[table], c->err, fault);
}

static uint64_t
hash_key(const term_id words[KEY_WIDTH])
{
    return hash_bytes(words, KEY_WIDTH * sizeof *words, 0);
}

static trivet_status
check_quad(checker *c, const index_key *key)
{
    quad q = quad_of_key(key, (index_order)c->table);
    bool known = true, named = graph_is_named(q.at[GRAPH]);
    for (unsigned position = 0; position < (named ? QUAD_WIDTH : GRAPH); position++)
        known &= id_is_known(&c->txn->terms, q.at[position]);
    uint64_t hash = hash_key(q.at);
    c->sums[c->table] += hash;
    if (c->table == ORDER_SPO && named)
        c->named_sum += hash;
    if (c->table == ORDER_SPO && graph_has_conclusions(q.at[GRAPH]))
        c->conclusions[q.at[GRAPH]]++;
    if (c->table == ORDER_GSPO)
        c->graph_sum += hash_word(0, q.at[GRAPH]);
    return require(c, c->table, known, "uses a term that the dictionary lacks");
}

static trivet_status
check_terms_differ(checker *c, term_id a, term_id b)
{
    term_pin pins[2] = {{0}};
    term terms[2];
    trivet_status status = term_pin_read(&c->txn->terms, &pins[0], a, &terms[0], c->err);
    if (status == TRIVET_OK)
        status = term_pin_read(&c->txn->terms, &pins[1], b, &terms[1], c->err);
    if (status == TRIVET_OK)
        status = require(c, TABLE_HASHES, !term_equal(&terms[0], &terms[1]),
                         "has one term under two ids");
    term_pin_release(&pins[0]);
    term_pin_release(&pins[1]);
    return status;
}

static trivet_status
check_hash(checker *c, const index_key *key)
{
    budget *b = c->txn->blocks.budget;
    c->sums[TABLE_HASHES] += hash_key(key->column);
    if (!keys_share_prefix(&c->previous, key, 1))
        c->tie_count = 0;
    for (size_t i = 0; i < c->tie_count; i++)
        TRY(check_terms_differ(c, c->ties[i], key->column[1]));
    if (!mem_reserve(b, &c->ties, &c->tie_capacity, c->tie_count + 1))
        return out_of_memory(b, c->err);
    c->ties[c->tie_count++] = key->column[1];
    return TRIVET_OK;
}

static trivet_status
check_graph(checker *c, const index_key *key)
{
    term_id graph = key->column[COUNTED_ID];
    c->sums[TABLE_GRAPHS] += hash_word(0, graph) * key->column[COUNT_QUADS];
    TRY(require(c, TABLE_GRAPHS, id_is_known(&c->txn->terms, graph),
                "names a term that the dictionary lacks"));
    return require(c, TABLE_GRAPHS, c->previous.column[COUNTED_ID] != graph, "has a row twice");
}

static trivet_status
check_keys(void *context, index_key *keys, size_t count, trivet_error *err)
{
    (void)err;
    checker *c = context;
    FOR_EACH (key, keys, count) {
        TRY(c->table == TABLE_HASHES   ? check_hash(c, key)
            : c->table == TABLE_GRAPHS ? check_graph(c, key)
                                       : check_quad(c, key));
        c->previous = *key;
    }
    return TRIVET_OK;
}

static trivet_status
check_terms(checker *c, term_pin *pin)
{
    dictionary *d = &c->txn->terms;
    for (id_tag tag = TAG_IRI; tag <= TAG_OTHER; tag++) {
        for (uint64_t serial = 0; tag_has_text(tag) && serial < dictionary_count(d, tag);
             serial++) {
            term_id id = id_make(tag, serial);
            term t;
            if (!slot_in_block(id))
                TRY(watch_check(c->watch, c->err));
            TRY(term_pin_read(d, pin, id, &t, c->err));
            if (id_dictionary_tag(&t) != tag || id_encode_inline(&t) != ID_NONE)
                return store_damaged(c->txn->store->name, c->err,
                                     "it has a term under the wrong tag");
            c->term_sum += hash_key((term_id[]){hash_fragment(term_hash(&t)), id, 0, 0});
            c->blocks[SEGMENT_TERMS] += !slot_in_block(id);
            c->blocks[SEGMENT_LONG_TERMS] +=
                t.text.size + t.datatype.size + t.language.size > SHORT_TERM_MAX;
        }
    }
    return TRIVET_OK;
}

static trivet_status
check_agreement(const checker *c)
{
    for (unsigned order = 0; order < ORDER_COUNT; order++) {
        uint64_t expected = order == ORDER_GSPO ? c->named_sum : c->sums[ORDER_SPO];
        TRY(require(c, order, c->sums[order] == expected, "does not hold the same quads as spo"));
    }
    TRY(require(c, ORDER_SPO,
                !memcmp(c->conclusions, c->txn->state.conclusions, sizeof c->conclusions),
                "has the wrong number of conclusions"));
    TRY(require(c, TABLE_HASHES, c->sums[TABLE_HASHES] == c->term_sum, "does not match the terms"));
    return require(c, TABLE_GRAPHS, c->sums[TABLE_GRAPHS] == c->graph_sum, "has wrong sizes");
}

static trivet_status
check_indexes(const checker *c)
{
    for (size_t i = 0; i < c->txn->store->index_count; i++) {
        index_in_txn attached;
        TRY(index_attach(c->txn, i, &attached, c->err));
        trivet_status status = attached.active && attached.index->check
                                   ? attached.index->check(&attached.context, c->watch, c->err)
                                   : TRIVET_OK;
        index_detach(&attached);
        TRY(status);
    }
    return TRIVET_OK;
}

static trivet_status
check_back_end(const checker *c)
{
    const block_txn *blocks = &c->txn->blocks;
    for (segment_id segment = 0; blocks->back_end->count && segment < SEGMENT_COUNT; segment++) {
        uint64_t stored;
        TRY(blocks->back_end->count(blocks->session, segment, &stored, c->err));
        if (stored != c->blocks[segment])
            return store_damaged(blocks->store_name, c->err,
                                 "the table %s has blocks that nothing refers to",
                                 segment_names[segment]);
    }
    return blocks->back_end->verify ? blocks->back_end->verify(blocks->session, c->err) : TRIVET_OK;
}

static trivet_status
check_snapshot(checker *c)
{
    for (c->table = 0; c->table < TABLES_MAX; c->table++) {
        const key_tree *table = &c->txn->state.tables[c->table];
        c->previous = (index_key){0};
        TRY(tree_check(table, c->watch, c->table <= TABLE_GRAPHS ? check_keys : NULL, c,
                       &c->blocks[table->segment], c->err));
        c->blocks[SEGMENT_META] += table->root.delta != 0;
    }
    term_pin pin = {0};
    trivet_status status = check_terms(c, &pin);
    term_pin_release(&pin);
    TRY(status);
    TRY(check_triple_terms(&c->txn->terms, c->watch, c->err));
    TRY(check_agreement(c));
    TRY(check_indexes(c));
    TRY(catalog_each_prefix(c->txn, NULL, NULL, c->err));
    c->blocks[SEGMENT_META] += c->txn->state.prefixes_block != 0;
    return check_back_end(c);
}

trivet_status
store_check(store *s, const watch *w, trivet_error *err)
{
    checker c = {.watch = w, .err = err};
    TRY(txn_begin_uncached_read(s, &c.txn, err));
    trivet_status status = check_snapshot(&c);
    txn_free(c.txn);
    mem_free(c.ties);
    return status;
}
