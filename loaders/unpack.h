/* Takes one layer of compression or archiving off a stream. */
#ifndef LOADERS_UNPACK_H
#define LOADERS_UNPACK_H

#include "base/memory.h"
#include "loaders/byte_stream.h"

typedef enum { PACKING_NONE, PACKING_GZIP, PACKING_COMPRESSED, PACKING_ARCHIVE } packing;

/* Goes by the content, since downloads are often misnamed. */
packing packing_of(span head);

/* `member` is a regular file's path in an archive, or NULL for decompressed content. */
typedef trivet_status (*unpack_visitor)(void *context, const char *member, byte_stream *content,
                                        trivet_error *err);

trivet_status unpack(byte_stream *packed, packing kind, budget *b, const watch *w,
                     unpack_visitor visit, void *context, trivet_error *err);

#endif
