/* The back ends that keep blocks in packs, under one head. docs/bucket.md describes them. */
#ifndef STORE_BUCKET_BACK_ENDS_H
#define STORE_BUCKET_BACK_ENDS_H

#include "store/blocks/block_store.h"

/* s3://BUCKET/PREFIX, and for reading, the URL of a published store. */
extern const block_store_type bucket_back_end;
/* A path that ends in a slash. It only receives copies, for a web server to publish. */
extern const block_store_type folder_back_end;

#endif
