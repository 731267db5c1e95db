#include "store/state.h"

#include "store/blocks/bytes.h"

enum { STATE_FORMAT = 2, ROOT_WORDS = SUBTREE_WORDS + 1 /* With the height. */ };

/* A state of format 1 starts with a varint, and no varint is written as these two bytes. */
static const span versioned_start = {"\x80\x00", 2};

key_tree *
state_add_table(store_state *state, span name, table_kind kind)
{
    key_tree *table = state_find_table(state, "");
    if (!table || name.size > TREE_NAME_MAX)
        return NULL;
    *table = (key_tree){.blocks = state->tables[0].blocks,
                        .segment = SEGMENT_SHARED,
                        .graph_column = KEY_WIDTH - 1};
    memcpy(table->name, name.data, name.size);
    state->kinds[table - state->tables] = kind;
    return table;
}

void
state_init(store_state *state, block_txn *blocks)
{
    memset(state, 0, sizeof *state);
    /* Each of these has the segment of its name and number to itself. */
    for (unsigned i = 0; i < CORE_TABLES; i++) {
        key_tree *table = &state->tables[i];
        table->blocks = blocks;
        table->segment = (segment_id)i;
        table->graph_column = i == ORDER_GSPO ? 0 : KEY_WIDTH - 1;
        memcpy(table->name, segment_names[i], strlen(segment_names[i]));
    }
    state->kinds[TABLE_PREDICATES] = TABLE_DERIVED;

    static const char names[][TREE_NAME_MAX + 1] = {"triples_spo", "triples_pos", "triples_osp",
                                                    "triples", "rules"};
    for (unsigned i = CORE_TABLES; i < FIXED_TABLES; i++) {
        key_tree *table = &state->tables[i];
        table->blocks = blocks;
        table->segment = SEGMENT_SHARED;
        table->graph_column = KEY_WIDTH - 1;
        memcpy(table->name, names[i - CORE_TABLES], sizeof table->name);
    }
}

static key_tree *
find_table(store_state *state, span name)
{
    /* Two bytes spare most comparisons, in every snapshot. */
    size_t last = name.size ? MIN(name.size, TREE_NAME_MAX) - 1 : 0;
    int initial = name.size ? *name.data : 0, final = name.size ? name.data[last] : 0;
    for (unsigned i = 0; i < TABLES_MAX; i++)
        if (*state->tables[i].name == initial && state->tables[i].name[last] == final &&
            span_equal(span_of(state->tables[i].name), name))
            return &state->tables[i];
    return NULL;
}

key_tree *
state_find_table(store_state *state, const char *name)
{
    return find_table(state, span_of(name));
}

void
state_next_commit(store_state *state, uint64_t writer)
{
    state->commit++;
    if (state->runs[0].writer == writer)
        return;
    memmove(state->runs + 1, state->runs, (RECENT_RUNS - 1) * sizeof *state->runs);
    state->runs[0] = (commit_run){state->commit, writer};
}

uint64_t
state_writer_of(const store_state *state, uint64_t commit)
{
    FOR_EACH (run, state->runs, RECENT_RUNS)
        if (run->first_commit <= commit)
            return run->writer;
    return 0;
}

static uint64_t
head_checksum(span head)
{
    return block_checksum(&(block_state){0}, HEAD_ADDRESS, head);
}

static void
put_words(buffer *out, const uint64_t *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_put_varint(out, words[i]);
}

stored_block
state_encode(const store_state *state, buffer *out)
{
    buffer_put_span(out, versioned_start);
    const uint64_t start[] = {STATE_FORMAT,         state->identity,     state->blocks.salt,
                              state->commit,        state->blocks.epoch, state->blocks.last_id,
                              state->prefixes_block};
    put_words(out, start, COUNT_OF(start));
    put_words(out, state->serials, SERIAL_TAGS);
    FOR_EACH (run, state->runs, RECENT_RUNS)
        put_words(out, (uint64_t[]){run->first_commit, run->writer}, 2);
    for (unsigned i = 0; i < TABLES_MAX; i++) {
        const key_tree *table = &state->tables[i];
        uint64_t root[ROOT_WORDS];
        if (!*table->name || (i >= CORE_TABLES && i < FIXED_TABLES && !tree_size(table)))
            continue;
        buffer_put_varint(out, strlen(table->name));
        buffer_puts(out, table->name);
        buffer_put_varint(out, state->kinds[i]);
        memcpy(root, &table->root, sizeof root);
        put_words(out, root, ROOT_WORDS);
        if (table->root.delta)
            buffer_put_varint(out, table->root.delta);
        if (i == TABLE_RULES)
            put_words(out, &state->conclusions[GRAPH_INFERRED], UNNAMED_GRAPHS - GRAPH_INFERRED);
    }
    return (stored_block){buffer_span(out), head_checksum(buffer_span(out))};
}

static void
take_root(byte_source *in, tree_root *out)
{
    uint64_t words[ROOT_WORDS];
    for (size_t i = 0; i < ROOT_WORDS; i++)
        words[i] = take_varint(in, UINT64_MAX);
    memcpy(out, words, sizeof words);
    out->delta = subtree_pending(&out->top) ? take_varint(in, UINT64_MAX) : 0;
    in->failed |= out->height >= TREE_HEIGHT_MAX;
}

/* The part that both formats have. */
static void
take_counters(byte_source *in, store_state *state)
{
    state->commit = take_varint(in, UINT64_MAX);
    state->blocks.epoch = take_varint(in, UINT64_MAX);
    state->blocks.last_id = take_varint(in, UINT64_MAX);
    state->prefixes_block = take_varint(in, UINT64_MAX);
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++)
        state->serials[tag] = take_varint(in, low_bits(SERIAL_BITS));
}

static void
take_format_1(byte_source *in, store_state *state)
{
    take_counters(in, state);
    for (unsigned i = 0; i < CORE_TABLES; i++)
        take_root(in, &state->tables[i].root);
}

static void
take_format_2(byte_source *in, store_state *state)
{
    state->identity = take_varint(in, UINT64_MAX);
    state->blocks.salt = take_varint(in, UINT64_MAX);
    take_counters(in, state);
    FOR_EACH (run, state->runs, RECENT_RUNS) {
        run->first_commit = take_varint(in, UINT64_MAX);
        run->writer = take_varint(in, UINT64_MAX);
    }
    while (in->left && !in->failed) {
        span name = take_bytes(in, take_varint(in, TREE_NAME_MAX));
        table_kind kind = (table_kind)take_varint(in, TABLE_DERIVED);
        key_tree *table = find_table(state, name);
        if (!name.size || !(table || (table = state_add_table(state, name, kind))))
            in->failed = true;
        else
            take_root(in, &table->root);
        if (table == &state->tables[TABLE_RULES])
            for (unsigned graph = GRAPH_INFERRED; graph < UNNAMED_GRAPHS; graph++)
                state->conclusions[graph] = take_varint(in, UINT64_MAX);
    }
}

trivet_status
state_decode(const block_buffer *head, const char *store_name, store_state *state,
             trivet_error *err)
{
    span stored = buffer_span(&head->bytes);
    if (head->checksum != head_checksum(stored))
        return store_damaged(store_name, err, "its state fails its checksum");
    byte_source in = byte_source_of(stored);
    if (!span_starts_with(stored, versioned_start)) {
        take_format_1(&in, state);
    } else {
        take_bytes(&in, versioned_start.size);
        uint64_t format = take_varint(&in, UINT64_MAX);
        if (format > STATE_FORMAT)
            return error_set(err, TRIVET_UNSUPPORTED,
                             "%s is in the newer format %llu; this Trivet reads formats up to %d",
                             store_name, (unsigned long long)format, STATE_FORMAT);
        take_format_2(&in, state);
    }
    return byte_source_finished(&in) ? TRIVET_OK
                                     : store_damaged(store_name, err, "its state is malformed");
}
