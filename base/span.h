/* Borrowed text, and the small helpers that every file wants. */
#ifndef BASE_SPAN_H
#define BASE_SPAN_H

#include <string.h>
#include <sys/param.h> /* MIN and MAX */

#include "trivet.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Points `item` at each of the items in turn. With none, they may be NULL, to which C allows no
 * offset, not even 0. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the first is a name. */
#define FOR_EACH(item, items, count)                                                               \
    for (__typeof__(*(items)) *item = (items); (count) > 0 && item < (items) + (count); item++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef trivet_text span;

#define SPAN(literal) ((span){"" literal, sizeof(literal) - 1})
/* The two arguments for "%.*s", cut to suit a message. */
#define SPAN_ARGS(text) (int)MIN((text).size, 200), (text).size ? (text).data : ""

static inline span
span_of(const char *string)
{
    return (span){string, strlen(string)};
}

static inline bool
span_equal(span a, span b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

/* Compares by bytes, which for UTF-8 is the order of code points. */
static inline int
span_compare(span a, span b)
{
    size_t common = MIN(a.size, b.size);
    int order = common ? memcmp(a.data, b.data, common) : 0;
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static inline bool
span_starts_with(span text, span prefix)
{
    return text.size >= prefix.size && span_equal((span){text.data, prefix.size}, prefix);
}

static inline span
without_byte_order_mark(span text)
{
    span mark = SPAN("\uFEFF");
    return span_starts_with(text, mark) ? (span){text.data + mark.size, text.size - mark.size}
                                        : text;
}

static inline char
ascii_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline bool
span_equal_ignoring_case(span a, span b)
{
    if (a.size != b.size)
        return false;
    for (size_t i = 0; i < a.size; i++)
        if (ascii_lower(a.data[i]) != ascii_lower(b.data[i]))
            return false;
    return true;
}

#endif
