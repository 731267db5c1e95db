#include "store/state.h"

enum { STATE_WORDS = sizeof(store_state) / sizeof(uint64_t) };

static const block_address state_address = {TABLE_META, 0, 0};

static bool
is_plausible(const store_state *state)
{
    bool plausible = true;
    for (table_id table = 0; table < TREE_COUNT; table++)
        plausible &= state->trees[table].height < TREE_HEIGHT_MAX;
    for (unsigned tag = 0; tag < SERIAL_TAGS; tag++)
        plausible &= state->serials[tag] >> SERIAL_BITS == 0;
    return plausible;
}

trivet_status
state_create(database *db, trivet_error *err)
{
    static const char zeros[STATE_WORDS];
    return database_create(db, state_address, (span){zeros, sizeof zeros}, err);
}

trivet_status
state_read(database *db, store_state *out, trivet_error *err)
{
    buffer stored = {0};
    trivet_status status = database_get(db, state_address, &stored, err);
    if (status == TRIVET_OK) {
        byte_source in = byte_source_of(buffer_span(&stored));
        uint64_t words[STATE_WORDS];
        for (size_t i = 0; i < STATE_WORDS; i++)
            words[i] = take_varint(&in, UINT64_MAX);
        memcpy(out, words, sizeof *out);
        if (!byte_source_finished(&in) || !is_plausible(out))
            status = database_damaged(db, err, "its state block is malformed");
    }
    buffer_free(&stored);
    return status;
}

trivet_status
state_write(database *db, const store_state *state, trivet_error *err)
{
    uint64_t words[STATE_WORDS];
    uint8_t stored[STATE_WORDS * VARINT_MAX], *end = stored;
    memcpy(words, state, sizeof words);
    for (size_t i = 0; i < STATE_WORDS; i++)
        end = store_varint(end, words[i]);
    return database_put(db, state_address, (span){(char *)stored, (size_t)(end - stored)}, err);
}
