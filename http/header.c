#include "http/header.h"

static span
trim(span text)
{
    while (text.size && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = (span){text.data + 1, text.size - 1};
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

span
header_next(span *rest, char separator)
{
    size_t end = 0;
    for (bool quoted = false; end < rest->size && (quoted || rest->data[end] != separator); end++) {
        if (rest->data[end] == '"')
            quoted = !quoted;
        else if (quoted && rest->data[end] == '\\' && end + 1 < rest->size)
            end++;
    }
    span item = trim((span){rest->data, end});
    size_t used = MIN(end + 1, rest->size);
    if (used)
        *rest = (span){rest->data + used, rest->size - used};
    return item;
}

span
header_value(span element)
{
    return header_next(&element, ';');
}

bool
header_is(span element, const char *word)
{
    return span_equal_ignoring_case(header_value(element), span_of(word));
}

span
header_parameter(span element, const char *name)
{
    header_next(&element, ';');
    while (element.size) {
        span value = header_next(&element, ';');
        if (!span_equal_ignoring_case(header_next(&value, '='), span_of(name)))
            continue;
        value = trim(value);
        if (value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"')
            return (span){value.data + 1, value.size - 2};
        return value;
    }
    return (span){0};
}

unsigned
header_quality(span element)
{
    span q = header_parameter(element, "q");
    size_t at = q.size && q.data[0] == '0'; /* Java sends q=.2 */
    if (!q.size || (at < q.size && q.data[at] != '.'))
        return FULL_QUALITY;
    unsigned quality = 0;
    at++;
    for (unsigned weight = 100; at < q.size && q.data[at] >= '0' && q.data[at] <= '9'; weight /= 10)
        quality += weight * (unsigned)(q.data[at++] - '0');
    return quality;
}
