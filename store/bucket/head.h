/* The head: the one object of a store that is ever replaced. docs/bucket.md has its layout. */
#ifndef STORE_BUCKET_HEAD_H
#define STORE_BUCKET_HEAD_H

#include "store/bucket/block_map.h"

#define HEAD_NAME "head"

enum { RECEIPTS_MAX = 128, RETIRED_MAX = 64 };

/* The latest head that one writer has put. */
typedef struct {
    uint64_t writer, serial;
} receipt;

typedef struct {
    uint64_t origin; /* Random, and the same for as long as the store lasts. */
    uint64_t serial; /* One more in each head, so that no two have the same ETag. */
    uint64_t claim;  /* Names the write session that has asked others to wait, or is 0. */
    size_t receipt_count;
    receipt receipts[RECEIPTS_MAX]; /* Newest first. */

    uint64_t generation; /* Of every pack that this head names. `compact` raises it. */
    uint64_t pack_bytes; /* Of all that were committed in this generation. */
    /* When each earlier generation that readers may still use was replaced, newest first. */
    size_t retired_count;
    uint64_t retired_at[RETIRED_MAX];

    stored_block state;
    entry_list pages;  /* Of the block map. */
    entry_list recent; /* Changes that the pages lack. */
    span records;      /* Of those recent blocks that are in no pack. */
} head_contents;

/* A head as it was read or written. It never changes, and threads share it. */
typedef struct {
    head_contents contents;
    buffer encoded;
    char etag[ETAG_MAX];
    atomic_uint references;
} bucket_head;

void head_encode(const head_contents *contents, buffer *out);
/* Takes over the buffer, even if it fails. */
trivet_status head_decode(buffer *encoded, const char *store_name, bucket_head **out,
                          trivet_error *err);
/* Both accept NULL. */
bucket_head *head_retain(bucket_head *head);
void head_release(bucket_head *head);

/* Raises the serial number, and records who is putting that head. */
void head_sign(head_contents *contents, uint64_t writer);

typedef enum { PUT_APPLIED, PUT_NOT_APPLIED, PUT_UNKNOWN } put_outcome;
/* Whether a writer's latest attempt became a head, according to one that is no older. */
put_outcome head_trace(const head_contents *later, receipt attempt);

#endif
