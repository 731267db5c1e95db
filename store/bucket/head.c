#include "store/bucket/head.h"

#include "base/hash.h"

#define MAGIC SPAN("TRVTHEAD")

enum { LAYOUT_VERSION = 1 };

static void
put_sized(buffer *out, span bytes)
{
    buffer_put_varint(out, bytes.size);
    buffer_put_span(out, bytes);
}

void
head_encode(const head_contents *c, buffer *out)
{
    buffer_put_span(out, MAGIC);
    const uint64_t numbers[] = {LAYOUT_VERSION, c->origin,     c->serial,        c->claim,
                                c->generation,  c->pack_bytes, c->state.checksum};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        buffer_put_varint(out, numbers[i]);
    put_sized(out, c->state.bytes);
    buffer_put_varint(out, c->receipt_count);
    for (size_t i = 0; i < c->receipt_count; i++) {
        buffer_put_varint(out, c->receipts[i].writer);
        buffer_put_varint(out, c->receipts[i].serial);
    }
    buffer_put_varint(out, c->retired_count);
    for (size_t i = 0; i < c->retired_count; i++)
        buffer_put_varint(out, c->retired_at[i]);
    entries_encode(c->pages.items, c->pages.count, out);
    entries_encode(c->recent.items, c->recent.count, out);
    put_sized(out, c->records);
    char checksum[sizeof(uint64_t)];
    store_word(checksum, hash_bytes(buffer_span(out).data, out->size, 0));
    buffer_append(out, checksum, sizeof checksum);
}

static bool
entries_are_sound(const head_contents *c)
{
    for (size_t i = 0; i < c->pages.count; i++)
        if (!c->pages.items[i].at.pack)
            return false;
    for (size_t i = 0; i < c->recent.count; i++) {
        extent at = c->recent.items[i].at;
        if ((at.size && at.size < sizeof(uint64_t)) ||
            (!at.pack && (uint64_t)at.offset + at.size > c->records.size))
            return false;
    }
    return true;
}

static trivet_status
decode_fields(byte_source *in, budget *b, head_contents *c, trivet_error *err)
{
    uint64_t *const numbers[] = {&c->origin,     &c->serial,     &c->claim,
                                 &c->generation, &c->pack_bytes, &c->state.checksum};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        *numbers[i] = take_varint(in, UINT64_MAX);
    c->state.bytes = take_bytes(in, take_varint(in, UINT64_MAX));
    c->receipt_count = take_varint(in, RECEIPTS_MAX);
    for (size_t i = 0; i < c->receipt_count; i++) {
        c->receipts[i].writer = take_varint(in, UINT64_MAX);
        c->receipts[i].serial = take_varint(in, c->serial);
    }
    c->retired_count = take_varint(in, MIN(RETIRED_MAX, c->generation));
    for (size_t i = 0; i < c->retired_count; i++)
        c->retired_at[i] = take_varint(in, INT64_MAX);
    TRY(entries_decode(in, b, &c->pages, err));
    TRY(entries_decode(in, b, &c->recent, err));
    c->records = take_bytes(in, take_varint(in, UINT64_MAX));
    return TRIVET_OK;
}

static trivet_status
decode(bucket_head *head, const char *store_name, trivet_error *err)
{
    span bytes = buffer_span(&head->encoded);
    if (!span_starts_with(bytes, MAGIC) || bytes.size < MAGIC.size + sizeof(uint64_t))
        return error_set(err, TRIVET_CORRUPT, "%s is not a Trivet store", store_name);
    bytes.size -= sizeof(uint64_t);
    if (load_word(bytes.data + bytes.size) != hash_bytes(bytes.data, bytes.size, 0))
        return store_damaged(store_name, err, "its head fails its checksum");
    byte_source in = byte_source_of(bytes);
    take_bytes(&in, MAGIC.size);
    if (take_varint(&in, UINT64_MAX) != LAYOUT_VERSION)
        return error_set(err, TRIVET_UNSUPPORTED, "%s was written by a later version of Trivet",
                         store_name);
    TRY(decode_fields(&in, head->encoded.budget, &head->contents, err));
    return byte_source_finished(&in) && entries_are_sound(&head->contents)
               ? TRIVET_OK
               : store_damaged(store_name, err, "its head is malformed");
}

trivet_status
head_decode(buffer *encoded, const char *store_name, bucket_head **out, trivet_error *err)
{
    bucket_head *head = encoded->failed ? NULL : mem_calloc(encoded->budget, 1, sizeof *head);
    if (!head) {
        buffer_free(encoded);
        return out_of_memory(encoded->budget, err);
    }
    head->references = 1;
    head->encoded = *encoded;
    *encoded = (buffer){0};
    trivet_status status = decode(head, store_name, err);
    if (status == TRIVET_OK)
        *out = head;
    else
        head_release(head);
    return status;
}

bucket_head *
head_retain(bucket_head *head)
{
    if (head)
        head->references++;
    return head;
}

void
head_release(bucket_head *head)
{
    if (!head || --head->references)
        return;
    mem_free(head->contents.pages.items);
    mem_free(head->contents.recent.items);
    buffer_free(&head->encoded);
    mem_free(head);
}

void
head_sign(head_contents *c, uint64_t writer)
{
    size_t place = 0;
    while (place < c->receipt_count && place + 1 < RECEIPTS_MAX &&
           c->receipts[place].writer != writer)
        place++;
    c->receipt_count = MAX(c->receipt_count, place + 1);
    memmove(&c->receipts[1], &c->receipts[0], place * sizeof(receipt));
    c->receipts[0] = (receipt){writer, ++c->serial};
}

put_outcome
head_trace(const head_contents *later, receipt attempt)
{
    for (size_t i = 0; i < later->receipt_count; i++)
        if (later->receipts[i].serial <= attempt.serial)
            return later->receipts[i].serial == attempt.serial &&
                           later->receipts[i].writer == attempt.writer
                       ? PUT_APPLIED
                       : PUT_NOT_APPLIED;
    return later->receipt_count < RECEIPTS_MAX ? PUT_NOT_APPLIED : PUT_UNKNOWN;
}
