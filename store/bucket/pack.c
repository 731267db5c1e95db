#include "store/bucket/pack.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/hash.h"
#include "base/random_id.h"
#include "store/blocks/bytes.h"

void
pack_name(uint64_t generation, uint64_t pack, char out[OBJECT_NAME_MAX])
{
    snprintf(out, OBJECT_NAME_MAX, PACKS_FOLDER "%08" PRIx64 "-%016" PRIx64, generation, pack);
}

bool
pack_parse_name(span name, uint64_t *generation, uint64_t *pack)
{
    char given[OBJECT_NAME_MAX + 1] = "", expected[OBJECT_NAME_MAX], *end;
    memcpy(given, name.data, MIN(name.size, OBJECT_NAME_MAX - 1));
    *generation = strtoull(given + strlen(PACKS_FOLDER), &end, 16);
    *pack = strtoull(end + 1, NULL, 16);
    pack_name(*generation, *pack, expected);
    return span_equal(name, span_of(expected));
}

static uint64_t
chunk_checksum(uint64_t pack, uint64_t number, const char *payload, size_t size)
{
    return hash_bytes(payload, size, hash_word(pack, number));
}

bool
chunk_is_intact(uint64_t pack, uint64_t number, span chunk)
{
    size_t size = chunk.size - sizeof(uint64_t);
    return chunk.size > sizeof(uint64_t) &&
           load_word(chunk.data + size) == chunk_checksum(pack, number, chunk.data, size);
}

static void
end_chunk(pack_writer *writer)
{
    buffer *open = &writer->open;
    size_t size = open->size % CHUNK_BYTES;
    if (!size || open->failed)
        return;
    char word[sizeof(uint64_t)];
    store_word(word, chunk_checksum(writer->next.pack, open->size / CHUNK_BYTES,
                                    open->data + open->size - size, size));
    buffer_append(open, word, sizeof word);
}

trivet_status
pack_append(pack_writer *writer, span record, extent *out, trivet_error *err)
{
    buffer *open = &writer->open;
    if (!writer->next.pack) {
        if (!mem_reserve(open->budget, &writer->packs, &writer->capacity, writer->count + 1))
            return out_of_memory(open->budget, err);
        TRY(random_id(&writer->next.pack, err));
        writer->packs[writer->count++] = writer->next.pack;
    }
    *out = (extent){writer->next.pack, writer->next.offset, (uint32_t)record.size};
    writer->next.offset += out->size;
    for (size_t at = 0, step; at < record.size && !open->failed; at += step) {
        step = MIN(record.size - at, CHUNK_PAYLOAD - open->size % CHUNK_BYTES);
        buffer_append(open, record.data + at, step);
        if (open->size % CHUNK_BYTES == CHUNK_PAYLOAD)
            end_chunk(writer);
    }
    TRY(buffer_status(open, err));
    return open->size < PACK_BYTES ? TRIVET_OK : pack_finish(writer, err);
}

trivet_status
pack_finish(pack_writer *writer, trivet_error *err)
{
    if (!writer->next.pack)
        return TRIVET_OK;
    end_chunk(writer);
    TRY(buffer_status(&writer->open, err));
    char name[OBJECT_NAME_MAX];
    pack_name(writer->generation, writer->next.pack, name);
    TRY(writer->sink.put(writer->sink.context, name, buffer_span(&writer->open), err));
    writer->bytes += writer->open.size;
    writer->open.size = 0;
    writer->next = (extent){0};
    return TRIVET_OK;
}

void
pack_writer_free(pack_writer *writer)
{
    buffer_free(&writer->open);
    mem_free(writer->packs);
}
