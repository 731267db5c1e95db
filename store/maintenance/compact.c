/* Compacting: the store is written anew in one transaction, from a snapshot of itself. Terms that
 * are in use keep their order, so every table keeps its order too and nothing has to be sorted. The
 * derived indexes are not copied: they see a load into an empty store, and so rebuild themselves.
 */
#include "base/parallel.h"
#include "store/dictionary/internal.h"
#include "store/internal.h"
#include "store/maintenance/maintenance.h"
#include "store/tree/key_scan.h"

/* The serial numbers of one tag that are in use. Each one's new number is its rank among them. */
typedef struct {
    uint64_t *used, *used_before;
} serial_map;

typedef struct {
    txn *from, *to;
    const watch *watch;
    trivet_error *err;
    serial_map maps[SERIAL_TAGS];
    unsigned table;      /* The one that is being read. */
    tree_writer *writer; /* For the tables that hold no quads. */
    index_writer quads;
} compactor;

static trivet_status
each_batch(compactor *c, unsigned table, key_visitor visit)
{
    c->table = table;
    return tree_scan(&c->from->state.tables[table], NULL, c->watch, visit, c, c->err);
}

static bool
column_has_ids(unsigned table, unsigned column)
{
    return table < ORDER_COUNT || table_has_triple_terms(table) ||
           column == (table == TABLE_HASHES ? 1 : 0);
}

static bool
has_serial(const compactor *c, term_id id)
{
    return id_is_known(&c->from->terms, id) && !id_is_inline(id);
}

static bool
is_marked(const compactor *c, term_id id)
{
    return has_serial(c, id) && bit_at(c->maps[id_tag_of(id)].used, id_payload(id));
}

static inline trivet_status
mark(compactor *c, term_id id, trivet_error *err)
{
    if (has_serial(c, id))
        c->maps[id_tag_of(id)].used[id_payload(id) / 64] |= (uint64_t)1 << id % 64;
    else if (id >= UNNAMED_GRAPHS && !id_is_inline(id))
        return dictionary_check_id(&c->from->terms, id, err);
    return TRIVET_OK;
}

/* Marks the parts of the triple terms that are in use. The scan has already passed a triple term
 * that is inside another, so that one is looked up. */
static trivet_status
mark_parts(void *context, index_key *keys, size_t count, trivet_error *err)
{
    compactor *c = context;
    for (size_t i = 0; i < count; i++) {
        index_key row = triple_row_of_key(&keys[i], TRIPLES_BY_ID);
        for (bool more = is_marked(c, row.column[TRIPLE_ID]); more;) {
            term_id object = row.column[OBJECT];
            more = id_tag_of(object) == TAG_TRIPLE && !is_marked(c, object);
            for (unsigned part = 0; part < TRIPLE_PARTS; part++)
                TRY(mark(c, row.column[part], err));
            if (more)
                TRY(triple_terms_read(&c->from->terms, &object, 1, &row, err));
        }
    }
    return TRIVET_OK;
}

static trivet_status
mark_batch(void *context, index_key *keys, size_t count, trivet_error *err)
{
    compactor *c = context;
    for (unsigned column = 0; column < QUAD_WIDTH && column_has_ids(c->table, column); column++)
        for (size_t i = 0; i < count; i++)
            TRY(mark(c, keys[i].column[column], err));
    return TRIVET_OK;
}

static trivet_status
find_used_terms(compactor *c)
{
    size_t words[SERIAL_TAGS];
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++) {
        words[tag] = c->from->state.serials[tag] / 64 + 1;
        if (!(c->maps[tag].used =
                  mem_calloc(c->to->blocks.budget, 2 * words[tag], sizeof(uint64_t))))
            return out_of_memory(c->to->blocks.budget, c->err);
        c->maps[tag].used_before = c->maps[tag].used + words[tag];
    }
    TRY(each_batch(c, ORDER_SPO, mark_batch));
    TRY(each_batch(c, TABLE_GRAPHS, mark_batch));
    TRY(each_batch(c, TABLE_RULES, mark_batch));
    TRY(each_batch(c, TABLE_TRIPLES + TRIPLES_BY_ID, mark_parts));
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++) {
        serial_map *map = &c->maps[tag];
        uint64_t count = 0;
        for (size_t word = 0; word < words[tag]; word++) {
            map->used_before[word] = count;
            count += count_ones(map->used[word]);
        }
        if (tag == TAG_BLANK || tag == TAG_TRIPLE) /* The others are counted as they are copied. */
            c->to->state.serials[tag] = count;
    }
    return TRIVET_OK;
}

/* Returns false for a term that is not in use. */
static bool
renumber(const compactor *c, term_id *id)
{
    if (!has_serial(c, *id))
        return true;
    const serial_map *map = &c->maps[id_tag_of(*id)];
    uint64_t serial = id_payload(*id), below = map->used[serial / 64] & low_bits(serial % 64);
    *id = id_make(id_tag_of(*id), map->used_before[serial / 64] + count_ones(below));
    return bit_at(map->used, serial);
}

static trivet_status
copy_batch(void *context, index_key *keys, size_t count, trivet_error *err)
{
    compactor *c = context;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        index_key key = keys[i];
        bool used = true;
        for (unsigned column = 0; column < QUAD_WIDTH; column++)
            if (column_has_ids(c->table, column))
                used &= renumber(c, &key.column[column]);
        if (!used && c->table != TABLE_HASHES && !table_has_triple_terms(c->table))
            return tree_damaged(&c->from->state.tables[c->table], err, "disagrees with spo");
        /* A graph that has quads gets its row when they are copied. */
        if (used && !(c->table == TABLE_GRAPHS && key.column[COUNT_QUADS]))
            keys[kept++] = key;
    }
    if (c->table < ORDER_COUNT)
        return index_writer_change(&c->quads, (index_order)c->table, keys, kept, true, err);
    return tree_writer_add(c->writer, keys, kept, err);
}

static trivet_status
copy_table(compactor *c, unsigned table)
{
    TRY(tree_writer_open(&c->to->state.tables[table], NULL, &c->writer, c->err));
    trivet_status status = each_batch(c, table, copy_batch);
    if (status == TRIVET_OK)
        status = tree_writer_finish(c->writer, c->err);
    tree_writer_close(c->writer);
    return status;
}

static trivet_status
copy_quads(compactor *c)
{
    c->quads.tables = &c->to->quads;
    for (index_order order = 0; order < ORDER_COUNT; order++)
        TRY(each_batch(c, order, copy_batch));
    return index_writer_finish(&c->quads, c->err);
}

static trivet_status
copy_terms(compactor *c, term_pin *pin)
{
    for (id_tag tag = TAG_IRI; tag <= TAG_OTHER; tag++) {
        for (uint64_t serial = 0;
             tag_has_text(tag) && serial < dictionary_count(&c->from->terms, tag); serial++) {
            if (!bit_at(c->maps[tag].used, serial))
                continue;
            term t;
            term_id expected = id_make(tag, serial), id;
            TRY(term_pin_read(&c->from->terms, pin, expected, &t, c->err));
            TRY(dictionary_append(&c->to->terms, &t, &id, c->err));
            if (!renumber(c, &expected) || id != expected)
                return store_damaged(c->from->store->name, c->err,
                                     "it has a term under the wrong tag");
            if (dictionary_has_backlog(&c->to->terms)) {
                TRY(watch_check(c->watch, c->err));
                TRY(dictionary_write_full_blocks(&c->to->terms, parallel_cores(), c->err));
            }
        }
    }
    return dictionary_write_full_blocks(&c->to->terms, parallel_cores(), c->err);
}

/* Empties the store, keeps the names of its tables, and adds those of the default indexes. */
static trivet_status
start_new_epoch(txn *t, trivet_error *err)
{
    TRY(t->blocks.back_end->clear(t->blocks.session, err));
    t->state.blocks.epoch++;
    t->state.blocks.salt = t->state.identity;
    t->state.prefixes_block = 0;
    memset(t->state.conclusions, 0, sizeof t->state.conclusions);
    for (unsigned i = 0; i < TABLES_MAX; i++)
        t->state.tables[i].root = (tree_root){0};
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++)
        t->state.serials[tag] = t->writes->start.serials[tag] = t->writes->announced_serials[tag] =
            0;
    return indexes_add_defaults(t, err);
}

static trivet_status
copy_snapshot(compactor *c)
{
    TRY(find_used_terms(c));
    term_pin pin = {0};
    trivet_status status = copy_terms(c, &pin);
    term_pin_release(&pin);
    TRY(status);
    TRY(copy_table(c, TABLE_HASHES));
    TRY(copy_table(c, TABLE_GRAPHS));
    for (unsigned table = TABLE_TRIPLES; table < TABLE_RULES; table++)
        TRY(copy_table(c, table));
    TRY(copy_quads(c));
    /* The rules come last, so that the quads are not taken for changes that they must follow. */
    TRY(copy_table(c, TABLE_RULES));
    return prefixes_copy(c->from, c->to, c->err);
}

trivet_status
store_copy_snapshot(txn *from, txn *to, const watch *w, trivet_error *err)
{
    compactor c = {from, to, w, .err = err};
    indexes_set_watch(to, w);
    trivet_status status = copy_snapshot(&c);
    indexes_set_watch(to, NULL);
    index_writer_close(&c.quads);
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++)
        mem_free(c.maps[tag].used);
    return status;
}

static trivet_status
rewrite(store *s, txn *to, const watch *w, trivet_error *err)
{
    txn *from;
    TRY(txn_begin_uncached_read(s, &from, err));
    trivet_status status = start_new_epoch(to, err);
    if (status == TRIVET_OK)
        status = store_copy_snapshot(from, to, w, err);
    txn_free(from); /* Its snapshot would hold back the checkpoint. */
    return status == TRIVET_OK ? txn_commit(to, err) : status;
}

trivet_status
store_compact(store *s, const watch *w, trivet_error *err)
{
    if (!s->back_end->clear)
        return error_set(err, TRIVET_INVALID, "%s cannot be compacted", s->name);
    txn *to;
    TRY(txn_begin_write(s, w, &to, err));
    trivet_status status = rewrite(s, to, w, err);
    txn_free(to);
    return status == TRIVET_OK && s->back_end->vacuum ? s->back_end->vacuum(s->blocks, w, err)
                                                      : status;
}
