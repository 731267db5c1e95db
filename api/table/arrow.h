/* The binary layout of Arrow's C data and stream interfaces, which their specification fixes, and
 * what the two directions share. */
#ifndef API_TABLE_ARROW_H
#define API_TABLE_ARROW_H

#include <stdint.h>

enum { ARROW_NULLABLE = 2 };

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *schema);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *array);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *stream, struct ArrowSchema *out);
    int (*get_next)(struct ArrowArrayStream *stream, struct ArrowArray *out);
    const char *(*get_last_error)(struct ArrowArrayStream *stream);
    void (*release)(struct ArrowArrayStream *stream);
    void *private_data;
};

/* The places in an array's `buffers`. */
enum { BUFFER_VALIDITY, BUFFER_VALUES, BUFFER_TEXT, BUFFERS_MAX };

/* These end the names of the columns that complete a column of text. */
#define DATATYPE_SUFFIX ".datatype"
#define LANGUAGE_SUFFIX ".language"

#endif
