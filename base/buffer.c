#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

char *
buffer_grow(buffer *b, size_t more)
{
    if (more > SIZE_MAX / 4 ||
        !mem_grow(b->budget, &b->data, &b->capacity, MAX(b->size + more + 1, 64), 1)) {
        b->failed = true;
        return NULL;
    }
    return b->data + b->size;
}

void
buffer_printf(buffer *b, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);

    char *end = buffer_room(b, size);
    if (!end)
        return;
    va_start(arguments, format);
    vsnprintf(end, size + 1, format, arguments);
    va_end(arguments);
    b->size += size;
}

const char *
buffer_string(buffer *b)
{
    char *end = buffer_room(b, 0);
    if (!end || b->failed)
        return NULL;
    *end = '\0';
    return b->data;
}

void
buffer_free(buffer *b)
{
    mem_free(b->data);
    *b = (buffer){.budget = b->budget};
}
