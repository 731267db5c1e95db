/* Compacting: the store is written anew in one transaction, from a snapshot of itself. Terms that
 * are in use keep their order, so every table keeps its order too and nothing has to be sorted. */
#include "base/parallel.h"
#include "store/dictionary_internal.h"
#include "store/maintenance.h"
#include "store/table_cursor.h"
#include "store/tree_writer.h"

enum { READER_WAIT_SECONDS = 10 };

/* The serial numbers of one tag that are in use. Each one's new number is its rank among them. */
typedef struct {
    uint64_t *used, *used_before;
} serial_map;

typedef struct {
    txn *from, *to;
    const watch *watch;
    trivet_error *err;
    serial_map maps[SERIAL_TAGS];
    table_id table;
    tree_writer *writer;
} compactor;

static trivet_status
each_batch(compactor *c, table_id table, key_visitor visit)
{
    c->table = table;
    return table_scan(c->from, table, NULL, c->watch, visit, c, c->err);
}

static bool
column_has_ids(table_id table, unsigned column)
{
    return table < (table_id)ORDER_COUNT || column == (table == TABLE_HASHES ? 1 : 0);
}

static bool
has_serial(const compactor *c, term_id id)
{
    return id_is_known(&c->from->state, id) && !id_is_inline(id);
}

static trivet_status
mark_batch(void *context, index_key *keys, size_t count, trivet_error *err)
{
    compactor *c = context;
    for (unsigned column = 0; column < QUAD_WIDTH && column_has_ids(c->table, column); column++) {
        for (size_t i = 0; i < count; i++) {
            term_id id = keys[i].column[column];
            if (has_serial(c, id))
                c->maps[id_tag_of(id)].used[id_payload(id) / 64] |= (uint64_t)1 << id % 64;
            else if (id != ID_NONE && !id_is_inline(id))
                return dictionary_check_id(c->from, id, err);
        }
    }
    return TRIVET_OK;
}

static trivet_status
find_used_terms(compactor *c)
{
    size_t words[SERIAL_TAGS];
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++) {
        words[tag] = c->from->state.serials[tag] / 64 + 1;
        if (!(c->maps[tag].used = mem_calloc(c->to->budget, 2 * words[tag], sizeof(uint64_t))))
            return out_of_memory(c->to->budget, c->err);
        c->maps[tag].used_before = c->maps[tag].used + words[tag];
    }
    TRY(each_batch(c, (table_id)ORDER_SPO, mark_batch));
    TRY(each_batch(c, TABLE_GRAPHS, mark_batch));
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++) {
        serial_map *map = &c->maps[tag];
        uint64_t count = 0;
        for (size_t word = 0; word < words[tag]; word++) {
            map->used_before[word] = count;
            count += count_ones(map->used[word]);
        }
        if (tag == TAG_BLANK)
            dictionary_new_blanks(c->to, count);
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
        if (used)
            keys[kept++] = key;
        else if (c->table != TABLE_HASHES)
            return database_damaged(c->from->db, err, "the table %s disagrees with spo",
                                    table_name(c->table));
    }
    return tree_writer_add(c->writer, keys, kept, err);
}

static trivet_status
copy_tree(compactor *c, table_id table)
{
    TRY(tree_writer_open(c->to, table, NULL, NULL, &c->writer, c->err));
    trivet_status status = each_batch(c, table, copy_batch);
    if (status == TRIVET_OK)
        status = tree_writer_finish(c->writer, c->err);
    tree_writer_close(c->writer);
    return status;
}

static trivet_status
copy_terms(compactor *c, term_pin *pin)
{
    for (id_tag tag = TAG_IRI; tag <= TAG_OTHER; tag++) {
        for (uint64_t serial = 0; tag_has_text(tag) && serial < dictionary_count(c->from, tag);
             serial++) {
            if (!bit_at(c->maps[tag].used, serial))
                continue;
            term t;
            term_id expected = id_make(tag, serial), id;
            TRY(term_pin_read(c->from, pin, expected, &t, c->err));
            TRY(dictionary_append(c->to, &t, &id, c->err));
            if (!renumber(c, &expected) || id != expected)
                return database_damaged(c->from->db, c->err, "it has a term under the wrong tag");
            if (dictionary_should_drain(c->to)) {
                TRY(watch_check(c->watch, c->err));
                TRY(dictionary_drain(c->to, parallel_cores(), c->err));
            }
        }
    }
    return TRIVET_OK;
}

static trivet_status
start_new_epoch(txn *t, trivet_error *err)
{
    for (table_id table = 0; table < TABLE_COUNT; table++)
        TRY(database_clear(t->db, table, err));
    t->state = (store_state){
        .commit = t->state.commit, .epoch = t->state.epoch + 1, .last_block = t->state.last_block};
    memset(t->writes->start.state.serials, 0, sizeof t->state.serials);
    t->writes->changes.incomplete = true;
    return TRIVET_OK;
}

static trivet_status
rewrite(compactor *c, store *s)
{
    TRY(txn_begin_write(s, c->watch, &c->to, c->err));
    TRY(txn_begin_uncached_read(s, &c->from, c->err));
    TRY(start_new_epoch(c->to, c->err));
    TRY(find_used_terms(c));
    term_pin pin = {0};
    trivet_status status = copy_terms(c, &pin);
    term_pin_release(&pin);
    TRY(status);
    for (table_id table = 0; table < TREE_COUNT; table++)
        TRY(copy_tree(c, table));
    TRY(prefixes_copy(c->from, c->to, c->err));
    txn_free(c->from); /* Its snapshot would hold back the checkpoint. */
    c->from = NULL;
    return txn_commit(c->to, c->err);
}

static trivet_status
shrink_file(store *s, const watch *w, trivet_error *err)
{
    database *db = NULL;
    TRY(write_lock_acquire(&s->writing, w, err));
    trivet_status status = store_borrow_connection(s, &db, err);
    if (status == TRIVET_OK)
        status = database_vacuum(db, err);
    if (status == TRIVET_OK)
        status = store_empty_wal(s, db, READER_WAIT_SECONDS, w, err);
    store_return_connection(s, db);
    write_lock_release(&s->writing);
    return status;
}

trivet_status
store_compact(store *s, const watch *w, trivet_error *err)
{
    if (!s->path)
        return error_set(err, TRIVET_INVALID, "a temporary store cannot be compacted");
    compactor c = {.watch = w, .err = err};
    trivet_status status = rewrite(&c, s);
    txn_free(c.from);
    txn_free(c.to);
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++)
        mem_free(c.maps[tag].used);
    return status == TRIVET_OK ? shrink_file(s, w, err) : status;
}
