/* Bytes from a file or from memory, read once from start to end. */
#ifndef LOADERS_BYTE_STREAM_H
#define LOADERS_BYTE_STREAM_H

#include "base/span.h"
#include "base/watch.h"

#define STREAM_HEAD_SIZE 4096

/* Gives at least one byte, or none at the end. */
typedef trivet_status (*byte_stream_source)(void *context, char *into, size_t capacity,
                                            size_t *size, trivet_error *err);

/* Start with (byte_stream){.source = f, .context = c}. */
typedef struct {
    byte_stream_source source;
    void *context;
    bool ended;
    size_t head_size, head_taken;
    char head[STREAM_HEAD_SIZE];
} byte_stream;

/* The first bytes, left unread. Only before the first read. */
trivet_status byte_stream_peek(byte_stream *s, span *head, trivet_error *err);
/* Gives less than `capacity` only at the end. */
trivet_status byte_stream_read(byte_stream *s, char *into, size_t capacity, size_t *size,
                               trivet_error *err);

/* The context of byte_stream_from_input. */
typedef struct {
    int fd;
    bool owns_fd, may_block;
    span data;
    const watch *watch;
    atomic_uint_least64_t *bytes_read; /* May be NULL. */
} input_source;

trivet_status input_source_open(input_source *source, const trivet_input *input, trivet_error *err);
trivet_status byte_stream_from_input(void *source, char *into, size_t capacity, size_t *size,
                                     trivet_error *err);
void input_source_close(input_source *source);

#define INPUT_SIZE_UNKNOWN UINT64_MAX

/* The size as stored. Fails for a file that is missing or a folder. */
trivet_status input_size(const trivet_input *input, uint64_t *size, trivet_error *err);

#endif
