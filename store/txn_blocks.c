/* A transaction's way to its blocks: through the caches, and under new ids. */
#include <inttypes.h>

#include "store/internal.h"

static block_address
address_of(const txn *t, table_id table, uint64_t id)
{
    return (block_address){table, id, t->state.epoch};
}

static trivet_status
read_and_decode(txn *t, block_name name, block_decoder decode, void **data, size_t *size,
                trivet_error *err)
{
    buffer stored = {.budget = t->budget};
    trivet_status status = database_get(t->db, address_of(t, name.table, name.id), &stored, err);
    if (status == TRIVET_OK) {
        status = decode(t, name, buffer_span(&stored), data, size);
        if (status == TRIVET_NO_MEMORY)
            memory_describe_failure(t->budget, err);
        else if (status != TRIVET_OK)
            database_describe_damage(t->db, err, "block %" PRIu64 " of %s is malformed", name.id,
                                     table_name(name.table));
    }
    buffer_free(&stored);
    return status;
}

trivet_status
txn_load_block(txn *t, block_name name, block_decoder decode, block_cache *keep_in, cache_ref *out,
               trivet_error *err)
{
    void *data = NULL;
    size_t size = 0;
    trivet_status status = read_and_decode(t, name, decode, &data, &size, err);
    /* The cache shares its budget with the queries, and gives way to them. */
    if (status == TRIVET_NO_MEMORY && cache_shrink(t->store->cache))
        status = read_and_decode(t, name, decode, &data, &size, err);
    if (status == TRIVET_OK)
        *out = keep_in ? cache_add(keep_in, txn_cache_key(t, name), data, size)
                       : (cache_ref){.data = data};
    return status;
}

trivet_status
txn_add_block(txn *t, table_id table, span block, uint64_t *id, trivet_error *err)
{
    pthread_mutex_lock(&t->writes->mutex);
    *id = ++t->state.last_block;
    pthread_mutex_unlock(&t->writes->mutex);
    return database_put(t->db, address_of(t, table, *id), block, err);
}

trivet_status
txn_retire_block(txn *t, block_name name, trivet_error *err)
{
    block_address at = address_of(t, name.table, name.id);
    cache_forget(txn_cache_for(t, name), txn_cache_key(t, name));
    if (t->store->path || name.uncommitted)
        return database_delete(t->db, at, err);

    temporary_store *temporary = &t->store->temporary;
    pthread_mutex_lock(&t->writes->mutex);
    bool room = mem_reserve(t->budget, &temporary->retired, &temporary->retired_capacity,
                            temporary->retired_count + 1);
    if (room)
        temporary->retired[temporary->retired_count++] =
            (struct retired_block){at, t->state.commit};
    pthread_mutex_unlock(&t->writes->mutex);
    return room ? TRIVET_OK : out_of_memory(t->budget, err);
}
